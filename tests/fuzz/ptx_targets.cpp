// PTX: the parser and the linker alone, a kernel all the way to its report, and one under the debugger.
#include <algorithm>
#include <cstring>

#include "frontend/code/link.h"
#include "frontend/code/modules.h"
#include "frontend/debug/inspector.h"
#include "frontend/device/simulated_device.h"
#include "frontend/results/report_sink.h"
#include "isa/syntax/parser.h"
#include "sim/config/load.h"
#include "sim/exec/executor.h"
#include "sim/exec/stepper.h"
#include "support/text_file.h"
#include "tests/fuzz/targets.h"

namespace warpsim::fuzz {
namespace {

constexpr u64 kBufferBytes = 32 << 10U;

const Config& small_gpu() {
  static const Config config =
      load_config("h100", std::vector<std::string>{"layout.gpcs=1", "layout.tpcs_per_gpc=1", "layout.disabled_tpcs=[]",
                                                   "l2.size=64KiB", "l2.slices_per_partition=2", "dram.channels=2",
                                                   "dram.size=64MiB"});
  return config;
}

// An eight-byte parameter points to small words, which serve as indices and counts; any other is a small number.
std::vector<u8> make_argument(Device& device, u64 bytes) {
  u64 value = 64;
  if (bytes == sizeof value) {
    value = device.allocate(kBufferBytes, "buffer");
    u8* host = device.backing(value);
    for (u64 at = 0; at < kBufferBytes; at += 4) host[at] = static_cast<u8>(at / 4 % 37);
  }
  std::vector<u8> argument(bytes);
  std::copy_n(reinterpret_cast<const u8*>(&value), std::min<u64>(bytes, sizeof value), argument.begin());
  return argument;
}

void run_kernel(const std::shared_ptr<const ptx::Module>& module, const SimOptions& options) {
  const ptx::Function& kernel = module->functions[find_kernel(*module, "")];
  ReportSink results(small_gpu());
  const auto device = make_simulated_device(small_gpu(), options, {&results});
  LaunchRequest request{.module = device->load(module),
                        .kernel = kernel.name,
                        .grid = {2},
                        .block = kernel.required_threads.value_or(Dim3{40}),
                        .dynamic_shared_bytes = kBufferBytes};
  for (const ParameterShape& parameter : parameters_of(kernel))
    request.arguments.push_back(make_argument(*device, std::min(parameter.bytes, kBufferBytes)));
  device->launch(request);
  device->synchronize();
  report_json(results.report(options, device->now_ns()));
}

const RegisterTarget kParser{
    "parser", [](const std::string& input) { ptx::find_syntax_errors(parse_and_link(decode_text("k.ptx", input))); }};

// The input's length chooses the mode, so that a finding needs no more than its file to be repeated.
const RegisterTarget kKernel{"kernel", [](const std::string& input) {
                               run_kernel(std::make_shared<const ptx::Module>(ptx::parse({"k.ptx", input})),
                                          {.mode = input.size() % 2 == 0 ? Mode::timing : Mode::functional,
                                           .jobs = 1,
                                           .sanitize = input.size() % 8 < 2,
                                           .allow_stray_reads = input.size() % 3 != 0,
                                           .max_instructions = 20'000,
                                           .max_cycles = 50'000});
                             }};

// Asks every so often what a user who had stopped there would.
class Questioner final : public Stepper {
 public:
  explicit Questioner(std::string expression) : expression_(std::move(expression)) {}

  void before_round(std::span<const Block* const> blocks, const AddressSpace& memory) override {
    inspector_.begin_round(blocks, memory);
  }
  void before_op(const Executor& executor, const Op& op, LaneMask /*active*/) override {
    const Warp& warp = executor.warp();
    const Grid& grid = executor.grid();
    inspector_.registers_of(warp).before(inspector_.code_of(grid), warp, static_cast<u32>(&op - grid.ops.data()));
    if (!std::has_single_bit(++ops_)) return;
    inspector_.focus = debug::Focus::on(warp, std::countr_zero(warp.paths.current().lanes));
    ask({{"ask", "position"}});
    for (const char* kind : {"locals", "args", "registers"}) ask({{"ask", "variables"}, {"kind", kind}});
    ask({{"ask", "evaluate"}, {"expression", expression_}});
  }
  void after_op(const Executor& executor, const Op& /*op*/, LaneMask active) override {
    inspector_.registers_of(executor.warp()).after(inspector_.code_of(executor.grid()), executor.warp(), active);
  }
  void on_fault(std::string_view /*message*/, const Warp* /*warp*/, u32 /*lane*/) override {}

 private:
  void ask(const json::object& request) {
    try {
      inspector_.answer(request);
    } catch (const InputError&) {
      return;  // the user would be told, and the session would go on
    }
  }

  std::string expression_;
  debug::Inspector inspector_{{}};
  u64 ops_ = 0;
};

// The first line is an expression to print, and the rest is PTX with its DWARF.
void debug_kernel(const std::string& input) {
  const size_t line_end = std::min(input.find('\n'), input.size());
  Questioner questioner(input.substr(0, line_end));
  SimOptions options{.mode = Mode::functional, .jobs = 1, .max_instructions = 1000};
  options.stepper = &questioner;
  run_kernel(std::make_shared<const ptx::Module>(ptx::parse({"k.ptx", input.substr(line_end)})), options);
}

const RegisterTarget kDebugger{"debugger", debug_kernel};

}  // namespace
}  // namespace warpsim::fuzz
