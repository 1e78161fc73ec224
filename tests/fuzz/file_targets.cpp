// The other files that users hand over, and the messages of their editors.
#include "frontend/debug/adapter_messages.h"
#include "frontend/nsight/ncu_csv.h"
#include "frontend/report/report.h"
#include "frontend/sweep/plan.h"
#include "frontend/workload/npy.h"
#include "frontend/workload/workload.h"
#include "sim/config/load.h"
#include "support/text_file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/scratch_folder.h"

namespace warpsim::fuzz {
namespace {

constexpr u64 kMostBytesFilled = 1U << 16U;

std::string as_file(const std::string& name, const std::string& input) {
  static const ScratchFolder folder;
  return folder.write(name, input);
}

// Its PTX is looked for from the root of the tree, and is parsed only once.
void read_as_workload(const Yaml& root) {
  static ModuleCache modules;
  for (const Buffer& buffer : read_workload(root, {}, modules).buffers) {
    if (buffer.bytes() > kMostBytesFilled) continue;
    std::vector<u8> elements(buffer.bytes());
    generate(buffer.initial, buffer.type, elements);
  }
}

void read_as_sweep(const Yaml& root) {
  SweepRequest request;
  add_sweep_file(root, request);
  std::vector<Axis> axes = make_axes(request.variations, request.together);
  const Point baseline(axes.size());
  make_space(std::move(axes), baseline, request.sample, request.sample_seed.value_or(0));
}

void read_yaml(const std::string& input) {
  const Yaml root = parse_yaml(decode_text("fuzz.yaml", input));
  if (is_sweep_file(root)) return read_as_sweep(root);
  if (root.find("ptx")) return read_as_workload(root);
  load_config(as_file("config.yaml", input));
}

void read_npy(const std::string& input) {
  const ArrayFile file = open_array_file(as_file("array.npy", input));
  std::vector<u8> elements(file.bytes());
  read_array(file, elements);
}

void read_json(const std::string& input) {
  const SourceText text = decode_text("fuzz.json", input);
  input.find("\"simulator\"") != std::string::npos ? report_json(parse_report(text)) : trace_json(parse_trace(text));
}

// The requests are not carried out, since they may name any program to run.
void read_editor_messages(const std::string& input) {
  std::string unread = input;
  while (const std::optional<json::value> request = debug::take_message(unread)) debug::framed({{"body", *request}});
}

const RegisterTarget kEditor{"editor", read_editor_messages};
const RegisterTarget kYaml{"yaml", read_yaml};
const RegisterTarget kNpy{"npy", read_npy};
const RegisterTarget kJson{"json", read_json};
const RegisterTarget kCsv{"csv", [](const std::string& input) { parse_ncu_csv(decode_text("fuzz.csv", input)); }};

}  // namespace
}  // namespace warpsim::fuzz
