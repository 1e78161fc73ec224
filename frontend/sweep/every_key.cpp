#include "frontend/sweep/every_key.h"

#include <cmath>

#include "sim/config/load.h"
#include "support/number.h"
#include "support/text.h"

namespace warpsim {
namespace {

// Of the layout, the number of SMs stands for the rest.
bool is_worth_varying(const std::string& key) {
  if (key.starts_with("layout.")) return key == "layout.sms";
  if (key.starts_with("energy.") || key.starts_with("power.")) return key == "power.limit_w";
  return !key.starts_with("host.") && !key.starts_with("pcie.") && key != "compute_capability" && key != "dram.size";
}

// Nothing unless it is a number or a size.
std::optional<std::string> scaled_text(const Parameter& parameter, double factor) {
  if (double* const* real = std::get_if<double*>(&parameter.field)) return number_text(**real * factor);
  if (u32* const* whole = std::get_if<u32*>(&parameter.field)) return number_text(std::round(**whole * factor));
  if (Bytes* const* size = std::get_if<Bytes*>(&parameter.field))
    return size_text(static_cast<u64>(static_cast<double>((*size)->count) * factor));
  return std::nullopt;
}

bool is_valid(const Config& config, const std::string& override) {
  try {
    with_overrides(config, {&override, 1});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::vector<Variation> halve_and_double_every_key(const Config& config) {
  Config usual = config;
  usual.layout.sms = usual.layout.sm_count();
  Schema schema;
  describe(schema, usual);
  std::vector<Variation> variations;
  for (const Parameter& parameter : schema.parameters()) {
    if (!is_worth_varying(parameter.key)) continue;
    const std::string start = parameter.key + '=';
    std::vector<std::string> values;
    for (const double factor : {0.5, 1.0, 2.0}) {
      const auto text = scaled_text(parameter, factor);
      if (!text || (!values.empty() && values.back() == *text)) continue;
      if (factor == 1 || is_valid(config, start + *text)) values.push_back(*text);
    }
    if (values.size() > 1) variations.push_back(parse_variation("--vary", start + join(values, ", ")));
  }
  return variations;
}

}  // namespace warpsim
