#include <cmath>

#include "frontend/report/json_fields.h"
#include "frontend/report/launch_metrics.h"
#include "frontend/report/report_parts.h"
#include "sim/metrics/names.h"
#include "support/text.h"

namespace warpsim {
namespace {

json::object to_json(const SourceLine& source) { return {{"file", source.file}, {"line", source.line}}; }

void add_site(json::object& object, const Site& site) {
  if (site.ptx_line != 0) object["ptx_line"] = site.ptx_line;
  if (site.source) object["source"] = to_json(*site.source);
}

OperatorCall read_call(const JsonFields& fields) {
  const JsonFields source = fields.object("source");
  return {fields.text("name"),
          fields.text("module"),
          {source.text("file"), source.whole("line")},
          fields.truth("backward")};
}

json::object to_json(const Finding& finding) {
  json::object object{{"rule", finding.rule}};
  if (!finding.sites.empty()) {
    if (finding.sites.front().ptx_line != 0) object["ptx_file"] = finding.ptx_file;
    add_site(object, finding.sites.front());
  }
  object["cost"] = finding.cost;
  object["evidence"] = finding.evidence;
  object["advice"] = finding.advice;
  if (const auto& what_if = finding.what_if) {
    object["what_if"] = {{"change", what_if->change}, {"ns", what_if->ns}, {"speedup", what_if->speedup}};
  }
  json::array& sites = object["sites"].emplace_array();
  for (const Site& site : finding.sites) {
    json::object place;
    add_site(place, site);
    place["share"] = site.share;
    sites.push_back(std::move(place));
  }
  return object;
}

json::array to_array(const Dim3& extents) { return {extents.x, extents.y, extents.z}; }

}  // namespace

double tidy(double value) { return value == std::floor(value) ? value : with_digits(value, 12); }

json::array findings_json(const std::vector<Finding>& findings) {
  json::array array;
  for (const Finding& finding : findings) array.push_back(to_json(finding));
  return array;
}

void add_diagnosis(json::object& object, const LaunchReport& launch) {
  if (launch.verdict) {
    object["bottleneck"] = name_of(launch.verdict->kind);
    object["evidence"] = launch.verdict->evidence;
  }
  if (const auto& roofline = launch.roofline) {
    object["roofline"] = {{"precision", roofline->precision},
                          {"flops", roofline->flops},
                          {"dram_bytes", roofline->dram_bytes},
                          {"flops_per_second", with_digits(roofline->flops_per_second, 6)},
                          {"peak_flops_per_second", with_digits(roofline->peak_flops_per_second, 6)},
                          {"peak_bytes_per_second", with_digits(roofline->peak_bytes_per_second, 6)}};
  }
  object["findings"] = findings_json(launch.findings);
}

json::object call_object(const OperatorCall& call) {
  json::object object{{"name", call.name}, {"module", call.module}, {"backward", call.is_backward}};
  if (call.source.line != 0) object["source"] = to_json(call.source);
  return object;
}

LaunchOrigin read_origin(const json::value& value) {
  const JsonFields fields(&value);
  return {read_call(fields), fields.truth("continues_chain"), fields.text("slow_product"),
          read_call(fields.object("after_wait"))};
}

json::object launch_object(const LaunchReport& launch) {
  json::object object{{"id", launch.id}, {"kernel", launch.kernel}};
  if (!launch.stand_in.empty()) object["stand_in"] = launch.stand_in;
  if (launch.call) object["operator"] = call_object(*launch.call);
  object["grid"] = to_array(launch.grid);
  object["block"] = to_array(launch.block);
  if (launch.cluster) object["cluster"] = to_array(*launch.cluster);
  object["dynamic_shared_bytes"] = launch.dynamic_shared_bytes;
  object["device"] = launch.device;
  object["stream"] = launch.stream;
  if (launch.parent) object["parent"] = *launch.parent;
  object["start_ns"] = launch.start_ns;
  object["end_ns"] = launch.end_ns;
  if (const auto joules = find_metric(launch.metrics, metric::kEnergy)) object["energy_j"] = *joules;
  object["partial"] = launch.partial;
  if (const auto& sampling = launch.sampling) {
    object["sampling"] = {{"timed_share", sampling->timed_share}, {"error_estimate", sampling->error_estimate}};
  }
  if (!launch.fault.empty()) object["fault"] = launch.fault;
  add_diagnosis(object, launch);
  object["metrics"] = to_object(launch.metrics);
  object["opcodes"] = to_object(launch.opcodes);
  return object;
}

std::vector<Finding> read_findings(const json::value& owner) {
  std::vector<Finding> findings;
  for (const JsonFields& fields : JsonFields(&owner).objects("findings")) {
    Finding finding{fields.text("rule"), fields.text("evidence"), fields.text("advice"), fields.number("cost"),
                    fields.text("ptx_file")};
    for (const JsonFields& site : fields.objects("sites")) {
      finding.sites.push_back({site.whole("ptx_line"), std::nullopt, site.number("share")});
      if (const JsonFields source = site.object("source"); !source.keys().empty()) {
        finding.sites.back().source = {source.text("file"), source.whole("line")};
      }
    }
    if (const JsonFields what_if = fields.object("what_if"); what_if.number("speedup") > 0) {
      finding.what_if = {what_if.text("change"), what_if.number("ns"), what_if.number("speedup")};
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

LaunchReport read_launch(const json::value& value) {
  const JsonFields fields(&value);
  LaunchReport launch{
      .id = fields.whole("id"),
      .kernel = fields.text("kernel"),
      .stand_in = fields.text("stand_in"),
      .grid = fields.extents("grid"),
      .block = fields.extents("block"),
      .dynamic_shared_bytes = fields.whole("dynamic_shared_bytes"),
      .device = fields.whole("device"),
      .stream = fields.whole("stream"),
      .start_ns = fields.number("start_ns"),
      .end_ns = fields.number("end_ns"),
      .partial = fields.truth("partial"),
      .fault = fields.text("fault"),
      .metrics = fields.object("metrics").numbers(),
      .findings = read_findings(value),
  };
  if (const JsonFields roofline = fields.object("roofline"); !roofline.keys().empty()) {
    launch.roofline = {roofline.text("precision"),
                       roofline.number("flops"),
                       roofline.number("dram_bytes"),
                       roofline.number("flops_per_second"),
                       roofline.number("peak_flops_per_second"),
                       roofline.number("peak_bytes_per_second")};
  }
  if (fields.find("parent") != nullptr) launch.parent = fields.whole("parent");
  if (fields.find("operator") != nullptr) launch.call = read_call(fields.object("operator"));
  if (fields.find("cluster") != nullptr) launch.cluster = fields.extents("cluster");
  if (const JsonFields sampling = fields.object("sampling"); !sampling.keys().empty()) {
    launch.sampling = {sampling.number("timed_share"), sampling.number("error_estimate")};
  }
  if (fields.find("bottleneck") != nullptr) {
    launch.verdict = {fields.named<Bottleneck>("bottleneck", kBottleneckNames), fields.text("evidence")};
  }
  const JsonFields opcodes = fields.object("opcodes");
  for (const std::string& name : opcodes.keys()) launch.opcodes[name] = opcodes.whole<u64>(name);
  return launch;
}

}  // namespace warpsim
