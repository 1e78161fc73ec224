#include "frontend/workload/workload.h"

#include <cmath>
#include <cstring>

#include "frontend/workload/bare_launch.h"
#include "frontend/workload/element.h"
#include "frontend/workload/mismatch.h"
#include "frontend/workload/run.h"
#include "isa/ops/float_formats.h"
#include "support/text_file.h"
#include "tests/support/catch.h"
#include "tests/support/scratch_folder.h"

using namespace warpsim;
using namespace std::string_literals;
using ptx::Type;

namespace {

constexpr const char* kPtx = R"(.version 8.0
.target sm_90
.address_size 64
.const .align 4 .b8 taps[16];
.visible .entry none() { ret; }
.visible .entry _Z5scalePfif(.param .u64 x, .param .u32 n, .param .f32 a) { ret; }
.visible .entry untyped(.param .b32 v) { ret; }
.visible .entry by_value(.param .align 8 .b8 s[32]) { ret; }
.visible .entry tiled(.param .align 64 .b8 map[128]) { ret; }
)";

template <class T>
std::vector<T> as(const std::vector<u8>& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

template <class T>
std::string npy(const std::string& header, const std::vector<T>& values, char version = 1) {
  std::string bytes = "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size());
  bytes.append(version == 1 ? 1 : 3, '\0').append(header);
  return bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

struct Rig {
  ScratchFolder folder;
  std::string ptx = folder.write("k.ptx", kPtx);

  Workload read(const std::string& text, const WorkloadOptions& options = {}) const {
    return read_workload(folder.write("w.yaml", "ptx: k.ptx\n" + text), options);
  }
  Buffer buffer(const std::string& spec) const {
    return read("buffers: {x: " + spec + "}\nlaunches: [{kernel: none, grid: 1, block: 1}]").buffers[0];
  }
  template <class T>
  std::vector<T> elements(const std::string& spec) const {
    const Buffer x = buffer(spec);
    std::vector<u8> bytes(x.bytes());
    generate(x.initial, x.type, bytes);
    return as<T>(bytes);
  }
  std::vector<Argument> arguments(const std::string& kernel, const std::string& list) const {
    return read("buffers: {x: {type: f16, shape: [64, 32]}}\nlaunches: [{kernel: " + kernel +
                ", grid: 1, block: 1, args: [" + list + "]}]")
        .launches[0]
        .arguments;
  }
  Workload bare(const std::vector<std::string>& arguments) const {
    ModuleCache modules;
    return read_workload(bare_workload(ptx, {"scale", "12x11", "16,16", "", "1KiB", arguments}), {}, modules);
  }
};

double evaluated(const std::string& text) { return evaluate_expression(text, {{"n", Number::of_integer(1000)}}).real; }

}  // namespace

TEST_CASE("arithmetic follows the usual rules") {
  const std::pair<const char*, double> cases[] = {
      {"ceil($n / 256)", 4}, {"2 + 3 * $n", 3002}, {"-2 ** 2", -4}, {"(${n} + 255) // 256", 4},  {"-7 % 3", 2},
      {"1e-3 * $n", 1},      {"8 - 2 - 1", 5},     {"0x1e-1", 29},  {"max(1, min($n, 64))", 64}, {"$n / 16", 62.5}};
  for (const auto& [text, value] : cases) CHECK(evaluated(text) == value);
  CHECK(*evaluate_expression("0xffffffffffffffff - 1", {}).whole == ~u64{1});
  CHECK_THROWS_WITH(evaluated("$m + 1"), says("unknown param 'm'"));
  CHECK_THROWS_WITH(evaluated("n + 1"), says("a param is written $n"));
  CHECK_THROWS_WITH(evaluated("1 / ($n - $n)"), says("division by zero"));
  CHECK_THROWS_WITH(evaluated("cel(1)"), says("did you mean 'ceil'?"));
  CHECK_THROWS_WITH(evaluated("$n 2"), says("expected an operator"));
  CHECK_THROWS_WITH(evaluated(std::string(100000, '(')), says("nests deeper"));
}

TEST_CASE_METHOD(Rig, "params stand for any number, and can be overridden") {
  const std::string text = R"(params: {n: 1000, half: $n / 2}
buffers: {x: {type: f32, count: $half}}
launches: [{kernel: scale, grid: ceil($n / 256), block: 256, repeat: 2, stream: 3, args: [x, $n, 1 / 4]}])";
  const Workload workload = read(text, {{"n=4096"}});
  CHECK(workload.buffers[0].count == 2048);
  const WorkloadLaunch& launch = workload.launches[0];
  CHECK(launch.request.kernel == "_Z5scalePfif");
  CHECK(launch.request.grid == Dim3{16, 1, 1});
  CHECK(launch.request.stream == 3);
  CHECK(launch.repeat == 2);
  CHECK(as<u32>(launch.arguments[1].bytes)[0] == 4096);
  CHECK(as<float>(launch.arguments[2].bytes)[0] == 0.25F);
  CHECK_THROWS_WITH(read(text, {{"n=7"}}), says("w.yaml:3:33") && says("3.5, which is not a whole number"));
  CHECK_THROWS_WITH(read(text, {{"m=7"}}), says("no param 'm'"));
}

TEST_CASE_METHOD(Rig, "uniform values follow SplitMix64") {
  // The generator's published first outputs for the seed 1234567.
  const std::vector<u64> z{6457827717110365317U, 3203168211198807973U, 9817491932198370423U};
  CHECK(elements<u64>("{type: u64, count: 3, init: {uniform: [0, 0xffffffffffffffff], seed: 1234567}}") == z);
  const auto integers = elements<s8>("{type: s8, count: 3, init: {uniform: [-100, 100], seed: 1234567}}");
  CHECK(integers == std::vector<s8>{17, 73, -77});
  for (const u64 width : {u64{3}, u64{255}, u64{1'000'003}, (u64{1} << 32U) - 1, (u64{1} << 32U) + 1}) {
    std::vector<u64> expected(4000);
    for (u64 i = 0; i < expected.size(); ++i) expected[i] = splitmix64(7, i) % width;
    CHECK(elements<u64>("{type: u64, count: 4000, init: {uniform: [0, " + std::to_string(width) + "], seed: 7}}") ==
          expected);
  }
  const auto floats = elements<float>("{type: f32, count: 1500, init: {uniform: [-1, 3], seed: 1234567}}");
  for (const u64 i : {0, 511, 512, 1499}) {
    CHECK(floats[i] == static_cast<float>(-1 + 4 * (static_cast<double>(splitmix64(1234567, i) >> 11U) * 0x1p-53)));
  }
}

TEST_CASE_METHOD(Rig, "each kind of init fills a buffer") {
  CHECK(elements<s16>("{type: s16, count: 3, init: {iota: [1, -2]}}") == std::vector<s16>{1, -1, -3});
  CHECK(elements<double>("{type: f64, count: 2, init: {iota: [1, 0.5]}}") == std::vector{1.0, 1.5});
  CHECK(elements<u16>("{type: bf16, count: 2, init: {fill: 1}}") == std::vector<u16>{0x3f80, 0x3f80});
  CHECK(elements<u8>("{type: e4m3, init: {values: [[1, -2], [1e6, nan]]}}") == std::vector<u8>{0x38, 0xc0, 0x7e, 0x7f});
  double sum = 0, squares = 0;
  for (const float x : elements<float>("{type: f32, count: 40000, init: {normal: [5, 2], seed: 1}}")) {
    sum += x;
    squares += (x - 5) * (x - 5);
  }
  CHECK(sum / 40000 == Approx(5).margin(0.04));
  CHECK(std::sqrt(squares / 40000) == Approx(2).margin(0.03));
  CHECK(repeated_byte(buffer("{type: s32, count: 9, init: {fill: -1}}").initial, Type::s32) == u8{0xff});
  CHECK_FALSE(repeated_byte(buffer("{type: f32, count: 9, init: {fill: -0.0}}").initial, Type::f32));
}

TEST_CASE("the vectorised narrow floats round as the instructions do") {
  u64 wrong = 0;
  for (const auto& [type, format] :
       {std::pair(Type::f16, kF16), {Type::bf16, kBf16}, {Type::e4m3, kE4m3}, {Type::e5m2, kE5m2}}) {
    // Every pattern of the top 20 bits, which has all the ties, and its neighbour above.
    for (u64 bits = 0; bits >> 32U == 0;) {
      double values[kElementBlock];
      for (size_t i = 0; i < kElementBlock; bits += i++ % 2 << 12U) values[i] = std::bit_cast<float>(u32(bits + i % 2));
      u8 stored[2 * kElementBlock];
      store_floats(type, values, stored);
      for (size_t i = 0; i < kElementBlock; ++i) {
        const u32 got = bytes_of(type) == 1 ? stored[i] : stored[2 * i] | stored[2 * i + 1] << 8U;
        const u32 wanted = narrow_float(format, values[i], Rounding::nearest_even, bytes_of(type) == 1);
        wrong += (std::isnan(values[i]) ? got & format.nan() : got) != wanted ? 1 : 0;
      }
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE_METHOD(Rig, "a bad buffer is refused") {
  const std::pair<const char*, const char*> cases[] = {
      {"{type: float, count: 1}", "unknown type 'float'"},
      {"{type: f32}", "needs a count or a shape"},
      {"{type: f32, count: 4b}", "'4b' is not a number"},
      {"{type: f32, count: 5, shape: [2, 3]}", "the shape has 6 elements"},
      {"{type: f32, shape: [1e9, 1e9, 1e9]}", "larger than any memory"},
      {"{type: u8, count: 1, init: {fill: 256}}", "does not fit"},
      {"{type: s32, count: 1, init: {fill: 0.5}}", "does not fit"},
      {"{type: s32, count: 1, init: {uniform: [3, 3]}}", "range is empty"},
      {"{type: s32, count: 1, init: {normal: [0, 1]}}", "need a float type"},
      {"{type: s32, count: 3, init: {values: [1, 2]}}", "2 values for the 3 elements"},
      {"{type: s32, count: 3, init: {fill: 1, iota: [0, 1]}}", "cannot go with"},
      {"{type: s32, count: 3, init: {file: absent.npy}}", "No such file"},
  };
  for (const auto& [spec, message] : cases) CHECK_THROWS_WITH(buffer(spec), says("w.yaml:2:") && says(message));
  CHECK_THROWS_WITH(read("buffers: {../x: {type: u8, count: 1}}\nlaunches: [{kernel: none}]"), says("slash"));
}

TEST_CASE_METHOD(Rig, ".npy files of every version, byte order and layout give the same array") {
  const std::string from_file = "{init: {file: a.npy}}", rest = "'shape': (2, 3), 'fortran_order': ";
  const std::vector<u16> wanted{1, 2, 3, 4, 5, 6};
  for (const std::string& file :
       {npy("{'descr': '<u2', " + rest + "False}", wanted), npy("{'descr': '<u2', " + rest + "False}", wanted, 2),
        npy("{'descr': '<u2', " + rest + "True}", std::vector<u16>{1, 4, 2, 5, 3, 6}, 3),
        npy("{'descr': '>u2', " + rest + "False}", std::vector<u16>{0x100, 0x200, 0x300, 0x400, 0x500, 0x600})}) {
    folder.write("a.npy", file);
    CHECK(elements<u16>(from_file) == wanted);
    CHECK(buffer(from_file).shape == std::vector<u64>{2, 3});
  }
  const std::pair<const char*, const char*> refused[] = {
      {"{'descr': '<c8', 'shape': (1,), 'fortran_order': False}", "dtype '<c8'"},
      {"{'descr': [('a', '<u2')], 'shape': (1,), 'fortran_order': False}", "records"},
      {"{'descr': '<u2', 'shape': (7,), 'fortran_order': False}", "6 of its 7 elements"},
      {"{'descr': '<u2', 'shape': (4294967296, 4294967296), 'fortran_order': False}", "shape is not valid"},
      {"{'descr': '<u2', 'fortran_order': False}", "no 'shape'"},
  };
  for (const auto& [header, message] : refused) {
    folder.write("a.npy", npy(header, wanted));
    CHECK_THROWS_WITH(buffer(from_file), says(message));
  }
}

TEST_CASE_METHOD(Rig, "a file of another dtype gives its values, and its bits only to a type that NumPy lacks") {
  const auto save = [&](const std::string& dtype, const auto& values) {
    folder.write("a.npy", npy("{'descr': '" + dtype + "', 'shape': (2,), 'fortran_order': False}", values));
  };
  save("<f8", std::vector{1.5, -2.0});
  CHECK(elements<float>("{type: f32, init: {file: a.npy}}") == std::vector{1.5F, -2.0F});
  CHECK_THROWS_WITH(elements<s32>("{type: s32, init: {file: a.npy}}"), says("element 0") && says("does not fit"));
  CHECK_THROWS_WITH(buffer("{type: f32, count: 3, init: {file: a.npy}}"), says("holds 2 elements of f64"));
  save("<u2", std::vector<u16>{0x3f80, 0x4000});
  CHECK(elements<u16>("{type: bf16, init: {file: a.npy}}") == std::vector<u16>{0x3f80, 0x4000});
  save("<i4", std::vector{1, 2});
  CHECK_THROWS_WITH(buffer("{type: f32, init: {file: a.npy}}"), says("its values or its bits"));
  folder.write("raw.bin", "\1\0\2\0"s);
  CHECK(elements<u16>("{type: u16, init: {file: raw.bin}}") == std::vector<u16>{1, 2});
}

TEST_CASE_METHOD(Rig, "a saved array has NumPy's own header") {
  const std::vector<u8> bytes{1, 0, 2, 0};
  write_npy(folder / "out/a.npy", Type::bf16, std::vector<u64>{2}, bytes);
  const std::string header = "{'descr': '<u2', 'fortran_order': False, 'shape': (2,), }";
  CHECK(read_file(folder / "out/a.npy", 1000) == npy(header + std::string(117 - header.size(), ' ') + '\n', bytes));
}

TEST_CASE_METHOD(Rig, "a number takes the type of its parameter, unless it is a float") {
  const auto second = [&](const std::string& n) { return as<u32>(arguments("scale", "x, " + n + ", 2")[1].bytes)[0]; };
  CHECK(second("-1") == ~0U);
  CHECK(second("1e6") == 1000000);
  CHECK(second("1.0") == 0x3f800000);
  CHECK(second("{f32: 1}") == 0x3f800000);
  CHECK(as<float>(arguments("scale", "null, 1, 2")[2].bytes)[0] == 2);
  CHECK_THROWS_WITH(second("5 / 2"), says("does not fit"));
  CHECK_THROWS_WITH(second("0x100000000"), says("does not fit"));
  CHECK_THROWS_WITH(second("x"), says("has 8 bytes, but the parameter n is u32"));
  CHECK_THROWS_WITH(second("z"), says("no buffer 'z'"));
  CHECK_THROWS_WITH(arguments("untyped", "1e6"), says("could be a float or an integer"));
  CHECK_THROWS_WITH(arguments("scale", "x"), says("takes 3 arguments, not 1") && says("(u64, u32, f32)"));
}

TEST_CASE_METHOD(Rig, "a struct's members are naturally aligned") {
  const Argument packed = arguments("by_value", "{struct: [{u8: 7}, {buffer: x, offset: 16}, {f64: 1}, {s16: -1}]}")[0];
  CHECK(as<u64>(packed.bytes) == std::vector<u64>{7, 0, 0x3ff0000000000000, 0xffff});
  REQUIRE(packed.patches.size() == 1);
  CHECK(packed.patches[0].offset == 8);
  CHECK(packed.patches[0].displacement == 16);
  CHECK_THROWS_WITH(arguments("by_value", "{struct: [x, 4]}"), says("needs its type"));
  CHECK_THROWS_WITH(arguments("by_value", "{struct: [x]}"), says("has 8 bytes"));
  CHECK_THROWS_WITH(arguments("scale", "{buffer: x, offset: 4097}, 1, 1"), says("past the 4096 bytes"));
}

TEST_CASE_METHOD(Rig, "a tensor map is dense unless it has strides") {
  const auto map =
      arguments("tiled", "{tensor_map: {buffer: x, dims: [32, 64], box: [8, 4]}}")[0].patches[0].tensor_map;
  CHECK(map->type == Type::f16);
  CHECK(map->strides[0] == 64);
  CHECK(map->box[1] == 4);
  CHECK_THROWS_WITH(arguments("tiled", "{tensor_map: {buffer: x, dims: [32, 64], box: 8}}"),
                    says("expected 2 numbers"));
}

TEST_CASE_METHOD(Rig, "a symbol must be in the module, and fit") {
  const std::string launch = "\nlaunches: [{kernel: none, grid: 1, block: 1}]";
  CHECK(read("symbols: {taps: {type: f32, count: 4}}" + launch).buffers[0].module == 0U);
  CHECK_THROWS_WITH(read("symbols: {taps: {type: f32, count: 5}}" + launch), says("has 16 bytes"));
  CHECK_THROWS_WITH(read("symbols: {tap: {type: f32, count: 4}}" + launch), says("did you mean 'taps'?"));
}

TEST_CASE_METHOD(Rig, "flags describe a launch") {
  const Workload workload = bare({"y=f32[8,4]=uniform(-1,1)", "7", "f32=2"});
  CHECK(workload.buffers[0].name == "y");
  CHECK(workload.buffers[0].shape == std::vector<u64>{8, 4});
  CHECK(std::get<Uniform>(workload.buffers[0].initial).low.real == -1);
  CHECK(workload.outputs.size() == 1);
  const LaunchRequest& request = workload.launches[0].request;
  CHECK(request.grid == Dim3{12, 11, 1});
  CHECK(request.block == Dim3{16, 16, 1});
  CHECK(request.dynamic_shared_bytes == 1024);
  CHECK(as<float>(workload.launches[0].arguments[2].bytes)[0] == 2);
  CHECK(bare({"s32[]=[1,2,3]", "1", "1"}).buffers[0].count == 3);
  CHECK_THROWS_WITH(bare({"f23[8]", "1", "1"}), says("--arg f23[8]: unknown type") && says("'f32'?"));
  CHECK_THROWS_WITH(bare({"f32[8", "1", "1"}), says("--arg f32[8: a buffer is written"));
}

TEST_CASE("outputs match within their tolerance") {
  const auto mismatch = [](const std::optional<Tolerance>& tolerance, const std::vector<float>& actual) {
    const std::vector<float> expected{100, NAN, INFINITY};
    return find_mismatch(Type::f32, tolerance, {reinterpret_cast<const u8*>(actual.data()), 12},
                         {reinterpret_cast<const u8*>(expected.data()), 12});
  };
  CHECK(mismatch({}, {100, -NAN, INFINITY}).empty());
  CHECK(mismatch({}, {101, NAN, INFINITY}) == "1 of 3 elements differ; [0] is 101, not 100");
  CHECK(mismatch(Tolerance{0.005, 0.5}, {101, NAN, INFINITY}).empty());
  CHECK(mismatch(Tolerance{0.005, 0.4}, {101, 0, 1e38F}) == "3 of 3 elements differ; [0] is 101, not 100");
}
