// Traces, profiles and comparisons. The simulated device, and the drop-in libcuda, stand in for a card.
#include <cmath>
#include <filesystem>

#include "frontend/compare/comparison.h"
#include "frontend/compare/record.h"
#include "frontend/device/cuda_device.h"
#include "frontend/device/simulated_device.h"
#include "frontend/nsight/ncu_csv.h"
#include "frontend/nsight/ncu_labels.h"
#include "frontend/report/launch_metrics.h"
#include "frontend/trace/digest.h"
#include "sim/config/load.h"
#include "support/process.h"
#include "tests/support/catch.h"
#include "tests/support/collector.h"
#include "tests/support/scratch_folder.h"

using namespace warpsim;
using metric::kCycles;
using metric::kDuration;
using ptx::Type;

namespace {

const std::string kProfiles = "tests/frontend/real/ncu/add_16m.";

template <class Function>
std::string refusal(Function function) {
  try {
    function();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

template <class T>
std::span<const u8> bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const u8*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
OutputDigest digest(Type type, const std::vector<T>& values, std::optional<Tolerance> tolerance = {}) {
  Workload workload;
  workload.buffers.push_back({"y", yaml_list({}), type, {}, values.size()});
  return digest_output(workload, {0, tolerance}, bytes(values));
}

Metrics metrics_of(const std::string& csv) { return parse_ncu_csv({"p.csv", csv}).launches.at(0).metrics; }

}  // namespace

TEST_CASE("each of ncu's three shapes gives metrics by name, in base units") {
  const Trace raw = read_ncu_csv(kProfiles + "raw.csv");
  CHECK(raw.device == "NVIDIA H100 80GB HBM3");
  CHECK(raw.compute_capability == 90);
  CHECK(raw.sm_count == 132);
  REQUIRE(raw.launches.size() == 1);
  CHECK(raw.launches[0].kernel == "add");
  CHECK(raw.launches[0].grid == Dim3{65536});
  CHECK(raw.launches[0].metrics.at(kCycles) == 138618);
  CHECK(!raw.launches[0].metrics.contains("sass__inst_executed_register_spilling_mem_local"));

  const Metrics details = read_ncu_csv(kProfiles + "details.csv").launches.at(0).metrics;
  CHECK(details.at(kCycles) == 141220);
  CHECK(details.at(metric::kAchievedOccupancy) == 76.09);
  CHECK(details.at("dram__bytes.sum.per_second") == 2620638047898.78);
  CHECK(details.at("gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed") == 78.22);

  CHECK(read_ncu_csv(kProfiles + "scaled_units.csv").launches.at(0).metrics ==
        Metrics{{"dram__bytes_read.sum", 134220000}, {kCycles, 141952}, {kDuration, 71710}});
  CHECK(ncu_unit_scale("Kbyte/block") == 1e3);
  CHECK(ncu_unit_scale("Gbyte/second") == 1e9);
  CHECK(ncu_unit_scale("cycle/usecond") == 1e6);
  CHECK(ncu_unit_scale("Ghz") == 1e9);
  CHECK(ncu_unit_scale("msecond") == 1e6);
}

TEST_CASE("a profile reads the same from another locale, a spreadsheet or PowerShell") {
  const Metrics expected{{kCycles, 141952}, {kDuration, 71710}};
  const std::string header = "ID,Kernel Name,gpc__cycles_elapsed.max,gpu__time_duration.sum\n,,cycle,us\n";
  CHECK(metrics_of(header + "0,k,\"141.952\",\"71,71\"\n") == expected);
  CHECK(metrics_of(header + "0,k,141\u202f952,\"71,71\"\n") == expected);
  CHECK(metrics_of("ID;Kernel Name;gpc__cycles_elapsed.max;gpu__time_duration.sum\n;;cycle;us\n0;k;141.952;71,71") ==
        expected);
  CHECK(metrics_of(
            "ID, Kernel Name, gpc__cycles_elapsed.max, gpu__time_duration.sum\n, , cycle, us\n0, k, 141952, 71.71") ==
        expected);
  CHECK(metrics_of("GPU__TIME_DURATION.SUM,kernel name,Id,gpc__cycles_elapsed.max\nus,,,cycle\n71.71,k,0,141952") ==
        expected);
  // A spreadsheet changes only the cells that it took for numbers.
  CHECK(metrics_of(header + "0,k,141952.00,\"71,71\"\n") == expected);
  CHECK(metrics_of("it said \"hello\n" + header + "==PROF== bye\n0,k,141952,71.71\nResult: 1, 2, 3\n") == expected);

  std::string wide = "\xff\xfe";
  for (const char c : header + "0,k,\"141,952\",71.71\r\n") wide += {c, '\0'};
  const ScratchFolder folder;
  CHECK(read_ncu_csv(folder.write("p.csv", wide)).launches.at(0).metrics == expected);
}

TEST_CASE("a profile that is cut short, empty or doubled is refused with its cause") {
  const std::string header = "\"ID\",\"Kernel Name\",\"gpc__cycles_elapsed.max\"\n";
  CHECK(has(refusal([&] { metrics_of(header + R"("0","k","141,9)"); }), "p.csv:2:1: error: the file ends"));
  CHECK(has(refusal([&] { metrics_of(header + R"("0","k","n/a")"); }), "no metric has a value"));
  CHECK(has(refusal([&] { metrics_of(header + "0,k,\"14\n1\"\n"); }), "p.csv:2:1: error: this row ends"));
  CHECK(has(refusal([&] { metrics_of(header + header); }), "a second profile"));
  CHECK(has(refusal([] { metrics_of("==ERROR== ERR_NVGPUCTRPERM - no permission\n"); }), "ERR_NVGPUCTRPERM"));
}

TEST_CASE("a trace survives being written, and a wrong one names its field") {
  Trace trace = read_trace("traces/seed/add_4.h100.json");
  CHECK(trace.launches.at(0).opcodes.at("FADD") == 1);
  trace.outputs = {digest<u64>(Type::u64, {~u64{0}, 1}), digest<double>(Type::f64, {NAN, -HUGE_VAL, 0.25})};
  trace.outputs[1].name = "z";
  CHECK(trace_json(parse_trace({"t", trace_json(trace)})) == trace_json(trace));
  CHECK(has(trace_json(trace), "[18446744073709551615, 1]"));
  const auto problem = [](const char* text) { return refusal([&] { parse_trace({"t", text}); }); };
  CHECK(has(problem(R"({"device": {"name": "x"}, "launches": [{"kernel": 3}]})"), "launches[0].kernel is not"));
  CHECK(has(problem(R"({"kind": "report"})"), "it is a report"));
  CHECK(has(problem(R"({"format": 2})"), "later warpsim"));
}

TEST_CASE("each built-in GPU goes by the short name of its card") {
  for (const std::string& name : builtin_config_names()) CHECK(short_gpu_name(load_config(name).device) == name);
  CHECK(short_gpu_name("NVIDIA RTX A6000") == "rtxa6000");
  CHECK(short_gpu_name("../") == "gpu");
}

TEST_CASE("a digest finds a difference in a sample, between samples, and in the bits") {
  std::vector<float> values(100000, 1);
  const OutputDigest exact = digest(Type::f32, values), loose = digest(Type::f32, values, Tolerance{1e-6, 0});
  CHECK(find_mismatch(exact, Type::f32, bytes(values)).empty());
  values[1] = 1.0000001F;
  CHECK(has(find_mismatch(exact, Type::f32, bytes(values)), "bits differ"));
  CHECK(find_mismatch(loose, Type::f32, bytes(values)).empty());
  values[1] = 2;
  CHECK(has(find_mismatch(loose, Type::f32, bytes(values)), "sum of its magnitudes"));
  values[1] = NAN;
  CHECK(has(find_mismatch(loose, Type::f32, bytes(values)), "NaN"));
  values[0] = 3;
  CHECK(find_mismatch(loose, Type::f32, bytes(values)) == "[0] is 3, not 1");
  CHECK(has(find_mismatch(loose, Type::u32, bytes(values)), "the trace's is f32[100000]"));
}

TEST_CASE("a digest shows every digit of integers that differ") {
  const std::vector<u64> real{~u64{0}}, got{~u64{0} - 1};
  CHECK(find_mismatch(digest(Type::u64, real), Type::u64, bytes(got)) ==
        "[0] is 18446744073709551614, not 18446744073709551615");
}

TEST_CASE("ULPs count the values between, across zero too") {
  const auto ulps = [](Type type, const std::vector<u16>& a, const std::vector<u16>& b) {
    return largest_ulps(type, bytes(a), bytes(b));
  };
  CHECK(ulps(Type::f16, {0x3c00, 0x3bff, 0x7fff}, {0x3c01, 0x3c02, 0}) == 3);
  CHECK(ulps(Type::f16, {0x8001}, {0x0001}) == 2);
  CHECK(ulps(Type::f16, {0x8000}, {0}) == 0);
  CHECK(ulps(Type::s16, {0xffff}, {1}) == 2);
  CHECK(ulps(Type::u16, {0xffff}, {1}) == 0xfffe);
}

TEST_CASE("counts add up over launches, and shares are weighted by cycles") {
  const char* share = metric::kAchievedOccupancy;
  const std::vector<LaunchReport> ours{{.metrics = {{kCycles, 100}, {share, 10}, {"dram__bytes_read.sum", 64}}},
                                       {.metrics = {{kCycles, 340}, {share, 10}, {"dram__bytes_read.sum", 64}}}};
  const Trace trace{.launches = {{.metrics = {{kCycles, 100}, {share, 80}, {"dram__bytes_read.sum", 1}, {"x", 1}}},
                                 {.metrics = {{kCycles, 300}, {share, 0}, {"dram__bytes_read.sum", 1}, {"x", 1}}}}};
  const ComparedCase one = compare_launches("one", pair_in_order(ours, trace));
  CHECK(std::abs(*one.metrics.at(kCycles).error - 10) < 1e-9);
  CHECK(one.metrics.at(share).real == 20);
  CHECK(!one.metrics.at("dram__bytes_read.sum").error);
  CHECK(!one.metrics.contains("x"));

  const MetricSummary summary = Comparison{.cases = {one, one, failed_case("bad", "why", trace)}}.summary().at(kCycles);
  CHECK(std::abs(summary.mean - 40) < 1e-9);
  CHECK(std::abs(summary.median - 10) < 1e-9);
  CHECK(summary.worst_case == "bad");
}

TEST_CASE("a profile's launches find their partners by name and shape") {
  const std::vector<LaunchReport> ours{{.kernel = "setup"},
                                       {.kernel = "_ZN3lib5scaleIfEEvPT_", .grid = {1}},
                                       {.kernel = "_ZN3lib5scaleIfEEvPT_", .grid = {2}}};
  const Trace profile{.launches = {{"void lib::scale<float>(T1 *)", Dim3{2}}, {"other(int)"}}};
  std::vector<std::string> warnings;
  const std::vector<LaunchPair> pairs = pair_by_kernel(ours, profile, warnings);
  REQUIRE(pairs.size() == 1);
  CHECK(pairs[0].first == &ours[2]);
  CHECK(has(warnings.at(0), "other(int)"));
}

TEST_CASE("a recording has the card's digests, and events see a launch's time") {
  const Workload workload = read_workload("traces/seed/add_1m.yaml");
  Collector ended;
  const auto device =
      make_simulated_device(load_config("h100", std::vector<std::string>{"l2.size=1MiB"}), {}, {&ended});
  Trace trace = record_outputs(workload, *device);
  const OutputDigest real = read_trace("traces/seed/add_1m.h100.json").outputs.at(0);
  CHECK(trace.outputs.at(0).sha256 == real.sha256);
  CHECK(trace.outputs.at(0).index == real.index);
  CHECK(std::abs(trace.outputs.at(0).abs_sum / real.abs_sum - 1) < 1e-12);

  EventTimer(*device).add_times(workload, trace);
  const LaunchActivity& timed = ended.launches.back();
  CHECK(std::abs(trace.launches.at(0).metrics.at(kDuration) - (timed.end_ns - timed.start_ns)) < 1000);
  CHECK(parse_trace({"t", trace_json(trace)}).timed_by_events);
}

TEST_CASE("profiling takes each launch's median over its runs, and changes nothing if ncu refuses") {
  const ScratchFolder folder;
  // In place of a program it is given a file, which it copies to the log.
  const std::string ncu = folder.write("ncu", R"sh(#!/bin/sh
while [ "$1" != --log-file ]; do shift; done
/bin/cp "$3" "$2" && ! /bin/grep -q ERROR "$2")sh");
  std::filesystem::permissions(ncu, std::filesystem::perms::owner_all);
  std::string timed = "ID,Kernel Name,gpc__cycles_elapsed.max,gpu__time_duration.sum\n,,cycle,ns\n";
  int id = 0;
  for (const int cycles : {5, 10, 1, 50, 3, 20, 2, 40, 4, 30, 7, 7, 9, 8, 6}) {
    timed += std::to_string(id++) + ",k," + std::to_string(cycles) + ",1\n";
  }
  folder.write("5", timed);
  folder.write("1",
               "ID,Kernel Name,smsp__inst_executed.sum,device__attribute_x,sass__inst_executed_per_opcode\n"
               "0,k,11,1,\n1,k,12,1,\n2,k,13,1,\"1,013 (FADD: 1,000; EXIT: 13)\"\n");
  folder.write("refusal", "==ERROR== ERR_NVGPUCTRPERM\n");
  Trace two{.launches = {{"a"}, {"b"}}}, one{.launches = {{"c"}}};
  const std::array traces{&two, &one};

  const std::string path = std::getenv("PATH");
  ::setenv("PATH", (folder / "").c_str(), 1);
  const std::string refused =
      refusal([&] { add_profiles(traces, [&](u32) { return std::vector{folder / "refusal"}; }); });
  const bool was_untouched = one.launches[0].metrics.empty();
  const std::string accepted =
      refusal([&] { add_profiles(traces, [&](u32 runs) { return std::vector{folder / std::to_string(runs)}; }); });
  ::setenv("PATH", path.c_str(), 1);

  CHECK(has(refused, "ERR_NVGPUCTRPERM"));
  CHECK(was_untouched);
  REQUIRE(accepted == "accepted");
  CHECK(two.launches[0].metrics.at(kCycles) == 3);
  CHECK(two.launches[1].cycles_per_run == std::vector<double>{10, 50, 20, 40, 30});
  CHECK(one.launches[0].metrics == Metrics{{kCycles, 7}, {kDuration, 1}, {metric::kInstructions, 13}});
  CHECK(one.launches[0].opcodes == std::map<std::string, u64>{{"EXIT", 13}, {"FADD", 1000}});
}

TEST_CASE("the real device's calls are right for a driver that was built with cuda.h") {
  const std::filesystem::path library = std::filesystem::path(library_path()).parent_path() / "warpsim/libcuda.so.1";
  REQUIRE(std::filesystem::exists(library));
  const auto device = open_cuda_device(library, 0);
  CHECK(device->is_simulated());
  CHECK(device->properties().sm_count == 132);
  CHECK(device->properties().shared_per_block_opt_in == 227 * 1024);
  for (const char* path : {"traces/seed/add_4.yaml", "traces/hopper/tma_gradient.yaml"}) {
    const Trace real = read_trace(trace_path(path, "h100"));
    visit_outputs(read_workload(path), *device, [&](size_t i, std::span<const u8> elements) {
      CHECK(find_mismatch(real.outputs.at(i), real.outputs[i].type, elements).empty());
    });
  }
  CHECK(has(refusal([&] { device->allocate(u64{1} << 50U, "huge"); }), "CUDA_ERROR_OUT_OF_MEMORY"));
  CHECK(has(refusal([&] { open_cuda_device(library, 7); }), "none is number 7"));
}
