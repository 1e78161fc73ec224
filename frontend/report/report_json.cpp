#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "frontend/report/json_fields.h"
#include "frontend/report/operator_totals.h"
#include "frontend/report/report_parts.h"
#include "sim/config/validation.h"
#include "sim/config/value.h"

namespace warpsim {
namespace {

constexpr int kFormat = 1;
constexpr size_t kJsonIndent = 1;  // as json_text has it

json::value value_of(const Parameter& parameter) {
  const Parameter::Field& field = parameter.field;
  if (const auto* count = std::get_if<u32*>(&field)) return **count;
  if (const auto* number = std::get_if<double*>(&field)) return **number;
  if (const auto* truth = std::get_if<bool*>(&field)) return **truth;
  if (const auto* size = std::get_if<Bytes*>(&field)) return (*size)->count;
  if (const auto* text = std::get_if<std::string*>(&field)) return json::string(**text);
  if (const auto* list = std::get_if<std::vector<u32>*>(&field)) return json::array((*list)->begin(), (*list)->end());
  const json::string name(std::get<PolicyChoice*>(field)->name);
  json::object policy{{"name", name}};
  for (const auto& [key, value] : policy_parameters(parameter)) policy[key] = value;
  return policy.size() == 1 ? json::value(name) : policy;
}

json::object to_json(Config config) {
  Schema schema;
  describe(schema, config);
  json::object root;
  for (const Parameter& parameter : schema.parameters()) {
    json::object* section = &root;
    std::string_view key = parameter.key;
    for (size_t dot = 0; (dot = key.find('.')) != std::string_view::npos; key.remove_prefix(dot + 1)) {
      section = &section->emplace(key.substr(0, dot), json::object{}).first->value().as_object();
    }
    (*section)[key] = value_of(parameter);
  }
  return root;
}

json::object to_json(const OutputCheck& check) {
  json::object object{{"output", check.name}, {"passed", check.mismatch.empty()}, {"mismatch", check.mismatch}};
  if (!check.not_checked.empty()) {
    object["passed"] = nullptr;
    object["not_checked"] = check.not_checked;
  }
  return object;
}

json::object to_json(const TimeByWay& ns) {
  json::object object;
  for (size_t way = 0; way < ns.size(); ++way) object[kTimedByNames[way]] = ns[way];
  return object;
}

json::object to_json(const Bug& bug) {
  return {{"kind", kBugKindNames[static_cast<size_t>(bug.kind)]}, {"is_error", bug.is_error}, {"message", bug.message}};
}

json::array refusals_json(const Report& report) {
  json::array refusals;
  for (const auto& [refusal, count] : report.refused_launches)
    refusals.push_back({{"name", refusal.kernel}, {"cause", refusal.cause}, {"count", count}});
  return refusals;
}

// The value's text, for a place that is so many levels deep.
std::string nested(const json::value& value, size_t depth) {
  std::string text = json_text(value);
  text.pop_back();
  return boost::algorithm::replace_all_copy(text, "\n", '\n' + std::string(depth * kJsonIndent, ' '));
}

template <class Item>
json::array to_array(const std::vector<Item>& items) {
  json::array array;
  for (const Item& item : items) array.push_back(to_json(item));
  return array;
}

// Unchecked: the report may come from a build with other keys and policies.
void read_value(const JsonFields& section, std::string_view key, const Parameter::Field& field) {
  if (const auto* count = std::get_if<u32*>(&field)) **count = section.whole(key);
  if (const auto* number = std::get_if<double*>(&field)) **number = section.number(key);
  if (const auto* truth = std::get_if<bool*>(&field)) **truth = section.truth(key);
  if (const auto* size = std::get_if<Bytes*>(&field)) (*size)->count = section.whole<u64>(key);
  if (const auto* text = std::get_if<std::string*>(&field)) **text = section.text(key);
  if (const auto* list = std::get_if<std::vector<u32>*>(&field)) {
    for (const json::value& item : section.find(key)->as_array()) (*list)->push_back(item.to_number<u32>());
  }
  if (const auto* policy = std::get_if<PolicyChoice*>(&field)) {
    const bool is_name = section.find(key)->is_string();
    const JsonFields parameters(is_name ? nullptr : section.find(key));
    (*policy)->name = is_name ? section.text(key) : parameters.text("name");
    for (const std::string& name : parameters.keys()) {
      if (name != "name") (*policy)->parameters[name] = parameters.number(name);
    }
  }
}

Config read_config(const JsonFields& root) {
  Config config;
  Schema schema;
  describe(schema, config);
  assign_values_of_old_files(schema);
  for (const Parameter& parameter : schema.parameters()) {
    JsonFields section = root;
    std::string_view key = parameter.key;
    for (size_t dot = 0; (dot = key.find('.')) != std::string_view::npos; key.remove_prefix(dot + 1)) {
      section = section.object(key.substr(0, dot));
    }
    if (section.find(key) != nullptr) read_value(section, key, parameter.field);
  }
  return config;
}

Report read_report(const json::value& root) {
  const JsonFields fields(&root);
  if (fields.text("kind") != "report") throw std::runtime_error(R"(it lacks "kind": "report")");
  if (fields.whole("format") > kFormat) throw std::runtime_error("its format needs a newer warpsim");
  const JsonFields simulator = fields.object("simulator");
  Report report{
      .config = read_config(fields.object("config")),
      .mode = fields.named<Mode>("mode", kModeNames),
      .cold_caches = fields.truth("cold_caches"),
      .seed = fields.whole<u64>("seed"),
      .params = fields.object("params").numbers(),
      .incomplete = fields.truth("incomplete"),
      .total_ns = fields.number("total_ns"),
      .simulator = {simulator.text("version"), simulator.text("build"), simulator.number("wall_seconds")},
      .findings = read_findings(root),
  };
  report.config.name = fields.text("gpu");
  if (const json::value* launches = fields.find("launches")) {
    for (const json::value& launch : launches->as_array()) report.launches.add(read_launch(launch));
  }
  for (const JsonFields& refusal : fields.objects("refused_launches"))
    report.refused_launches[{refusal.text("name"), refusal.text("cause")}] = refusal.whole<u64>("count");
  for (const JsonFields& bug : fields.objects("bugs"))
    report.bugs.push_back({bug.named<BugKind>("kind", kBugKindNames), bug.text("message"), bug.truth("is_error")});
  for (const JsonFields& transfer : fields.objects("transfers")) {
    report.transfers.add({transfer.named<Direction>("direction", kDirectionNames), transfer.whole<u64>("bytes"),
                          transfer.whole("stream"), transfer.number("start_ns"), transfer.number("end_ns"),
                          transfer.named<TransferRoute>("route", kRouteNames), transfer.whole("device"),
                          transfer.whole(transfer.find("to_device") != nullptr ? "to_device" : "device")});
  }
  for (const JsonFields& check : fields.objects("checks")) {
    report.checks.push_back({check.text("output"), check.text("mismatch"), check.text("not_checked")});
  }
  for (const auto& [name, field] : kTimeShares) report.time_split.*field = fields.object("time_split").number(name);
  for (const JsonFields& device : fields.objects("devices")) {
    DeviceTotal& total = report.devices.emplace_back(DeviceTotal{device.whole<u64>("launches")});
    for (const auto& [name, field] : kDeviceTimes) total.*field = device.number(name);
  }
  for (size_t i = 0; i < kEnergyPartNames.size(); ++i)
    report.energy.parts[i] = fields.object("energy_split").number(kEnergyPartNames[i]);
  if (fields.find("sustained") != nullptr) {
    Sustained& sustained = report.sustained.emplace();
    for (const auto& [name, field] : kSustainedFigures) sustained.*field = fields.object("sustained").number(name);
  }
  return report;
}

}  // namespace

json::object transfer_object(const TransferActivity& transfer) {
  json::object object{{"direction", kDirectionNames[static_cast<size_t>(transfer.direction)]},
                      {"route", kRouteNames[static_cast<size_t>(transfer.route)]},
                      {"bytes", transfer.bytes},
                      {"device", transfer.device},
                      {"stream", transfer.stream},
                      {"start_ns", transfer.start_ns},
                      {"end_ns", transfer.end_ns}};
  if (transfer.to_device != transfer.device) object["to_device"] = transfer.to_device;
  return object;
}

json::object kernel_object(const Report& report, const KernelTotal& total) {
  return {{"name", total.name},
          {"launches", total.launches},
          {"timed_launches", total.timed_launches},
          {"faulted_launches", total.faulted_launches},
          {"ns", total.ns},
          {"instructions", total.instructions},
          {"energy_j", tidy(total.energy_j)},
          {"longest_launch", report.launches.entry(total.longest).id}};
}

json::object operator_object(const Report& report, const OperatorTotal& total) {
  json::object object = call_object(total.call);
  object["launches"] = total.launches;
  object["ns"] = total.ns();
  object["timed_by"] = to_json(total.ns_by_way);
  object["longest_launch"] = report.launches.entry(total.longest).id;
  return object;
}

json::object report_outline(const Report& report) {
  json::object root{{"format", kFormat}, {"kind", "report"}, {"gpu", report.config.name}};
  root["validation"] = kValidationNames[static_cast<size_t>(validation_of(report.config))];
  root["mode"] = kModeNames[static_cast<size_t>(report.mode)];
  root["cold_caches"] = report.cold_caches;
  root["seed"] = report.seed;
  root["params"] = to_object(report.params);
  for (const char* list : {"kernels", "operators", "launches", "transfers"}) root[list].emplace_array();
  root["incomplete"] = report.incomplete;
  root["refused_launches"] = refusals_json(report);
  root["bugs"] = to_array(report.bugs);
  root["checks"] = to_array(report.checks);
  root["findings"] = findings_json(report.findings);
  root["total_ns"] = report.total_ns;
  json::object& split = root["time_split"].emplace_object();
  for (const auto& [name, field] : kTimeShares) split[name] = report.time_split.*field;
  for (size_t device = 0; device < report.devices.size(); ++device) {
    json::object object{{"device", device}, {"launches", report.devices[device].launches}};
    for (const auto& [name, field] : kDeviceTimes) object[name] = tidy(report.devices[device].*field);
    root.emplace("devices", json::array()).first->value().as_array().push_back(std::move(object));
  }
  if (report.energy.total() > 0) {
    root["energy_j"] = tidy(report.energy.total());
    json::object& parts = root["energy_split"].emplace_object();
    for (size_t i = 0; i < kEnergyPartNames.size(); ++i) parts[kEnergyPartNames[i]] = report.energy.parts[i];
  }
  if (const auto& sustained = report.sustained) {
    json::object& figures = root["sustained"].emplace_object();
    for (const auto& [name, field] : kSustainedFigures) figures[name] = *sustained.*field;
  }
  root["timed_by"] = to_json(time_by_way(report.launches));
  root["config"] = to_json(report.config);
  root["simulator"] = {{"version", report.simulator.version},
                       {"build", report.simulator.build},
                       {"wall_seconds", report.simulator.wall_seconds}};
  return root;
}

void write_report_json(const Report& report, const std::function<void(std::string_view)>& write) {
  const std::string margin = '\n' + std::string(kJsonIndent, ' '), item_margin = margin + std::string(kJsonIndent, ' ');
  const auto write_list = [&](size_t count, const auto& item_at) {
    write("[");
    for (size_t i = 0; i < count; ++i) write((i == 0 ? "" : ",") + item_margin + nested(item_at(i), 2));
    write(count == 0 ? "]" : margin + ']');
  };
  const std::vector<const KernelTotal*> kernels = report.launches.slowest_kernels_first();
  std::string_view separator = "{";
  for (const auto& field : report_outline(report)) {
    const std::string_view key = field.key();
    write(fmt::format("{}{}\"{}\": ", std::exchange(separator, ","), margin, key));
    if (key == "kernels") {
      write_list(kernels.size(), [&](size_t i) { return kernel_object(report, *kernels[i]); });
    } else if (key == "operators" && report.launches.has_operators()) {
      const std::vector<OperatorTotal> calls = slowest_calls_first(report.launches);
      write_list(calls.size(), [&](size_t i) { return operator_object(report, calls[i]); });
    } else if (key == "launches") {
      write_list(report.launches.size(), [&](size_t i) { return launch_object(report.launches[i]); });
    } else if (key == "transfers") {
      write_list(report.transfers.size(), [&](size_t i) { return transfer_object(report.transfers[i]); });
    } else {
      write(nested(field.value(), 1));
    }
  }
  write("\n}\n");
}

std::string report_json(const Report& report) {
  std::string text;
  write_report_json(report, [&text](std::string_view piece) { text += piece; });
  return text;
}

Report parse_report(const SourceText& json) {
  const json::value root = parse_json(json);
  try {
    return read_report(root);
  } catch (const std::exception& error) {
    const std::string_view why = error.what();  // Boost adds the place in its own source
    throw InputError(json, {}, fmt::format("this is not a warpsim report: {}", why.substr(0, why.find(" ["))));
  }
}

}  // namespace warpsim
