#include <algorithm>

#include "frontend/sweep/plan.h"
#include "support/text_file.h"

namespace warpsim {
namespace {

std::vector<YamlEntry> entries_of(const Yaml& root, std::string_view key) {
  const auto node = root.find(key);
  return node ? std::vector(node->entries().begin(), node->entries().end()) : std::vector<YamlEntry>{};
}

std::vector<std::string> paths_of(const Yaml& root, std::string_view key) {
  std::vector<std::string> paths;
  if (const auto node = root.find(key)) {
    for (const Yaml& item : node->one_or_more()) paths.push_back(path_beside(root.file(), item.text()));
  }
  return paths;
}

// The later of two settings wins.
void prepend_settings(const Yaml& root, std::string_view key, std::vector<std::string>& settings) {
  auto at = settings.begin();
  for (const auto& [name, value] : entries_of(root, key))
    at = settings.insert(at, name.text() + '=' + value.flow_text()) + 1;
}

void prepend_variations(const Yaml& root, std::string_view key, std::vector<Variation>& variations) {
  auto at = variations.begin();
  for (const auto& [name, values] : entries_of(root, key)) {
    if (std::ranges::find(at, variations.end(), name.text(), &Variation::key) != variations.end()) continue;
    at = variations.insert(at, read_variation(name.text(), values)) + 1;
  }
}

}  // namespace

bool is_sweep_file(const Yaml& root) {
  return root.is_map() && (root.find("vary") || root.find("workloads") || root.find("program"));
}

void add_sweep_file(const Yaml& root, SweepRequest& request) {
  root.check_format();
  root.allow_keys({"format",           "workloads",  "program",     "inputs",        "gpu",         "set",
                   "params",           "vary",       "together",    "baseline",      "sample",      "sample_seed",
                   "skip_invalid",     "mode",       "cold_caches", "sanitize",      "stray_reads", "seed",
                   "max_instructions", "max_cycles", "registers",   "one_at_a_time", "sustained",   "plugins"},
                  "a sweep");
  if (request.workloads.empty() && request.program.empty()) {
    request.workloads = paths_of(root, "workloads");
    if (const auto program = root.find("program")) {
      for (const Yaml& word : program->one_or_more()) request.program.push_back(word.text());
      if (request.program.empty()) throw program->error("expected a program and its arguments");
      std::string& path = request.program[0];
      if (path.find('/') != std::string::npos) path = path_beside(root.file(), path);
    }
  }
  for (std::string& path : paths_of(root, "inputs")) request.inputs.push_back(std::move(path));
  if (const auto gpu = root.find("gpu"); gpu && request.gpu.empty()) {
    if (!gpu->is_scalar()) throw gpu->error("expected one GPU", "to sweep several, put 'gpu' under 'vary'");
    request.gpu = read_variation("gpu", *gpu).values[0].text;
  }
  prepend_settings(root, "set", request.overrides);
  prepend_settings(root, "params", request.params);
  prepend_variations(root, "vary", request.variations);
  prepend_variations(root, "baseline", request.baseline);
  if (const auto groups = root.find("together"); groups && !groups->items().empty()) {
    const bool is_one_group = groups->items()[0].is_scalar();
    for (const Yaml& group : is_one_group ? std::vector{*groups} : groups->one_or_more())
      request.together.push_back(group);
  }
  if (const auto sample = root.find("sample"); sample && !request.sample) request.sample = sample->whole(1);
  if (const auto seed = root.find("sample_seed"); seed && !request.sample_seed) request.sample_seed = seed->whole();
  if (const auto singly = root.find("one_at_a_time")) request.one_at_a_time |= singly->boolean();
  if (const auto skip = root.find("skip_invalid")) request.skip_invalid |= skip->boolean();
}

}  // namespace warpsim
