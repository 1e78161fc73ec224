// Random divergent programs give the same outputs with the passes as without them, which is how a -G module runs.
#include <fmt/core.h>

#include <cstring>
#include <random>

#include "frontend/device/simulated_device.h"
#include "isa/syntax/parser.h"
#include "sim/config/load.h"
#include "tests/support/catch.h"
#include "tests/support/compiling.h"

namespace warpsim {
namespace {

constexpr u32 kThreads = 80;
constexpr u32 kWords = 8;    // %r, in the outputs
constexpr u32 kScratch = 8;  // words that a thread has to itself in each of shared, local and global memory
constexpr u32 kWordsOfThread = kScratch + kWords + 8;

// In a pattern, each capital stands for a random operand: R a word, V a word or a literal, D a pair, P a predicate,
// K a small literal, C a comparison, A a word of scratch memory and S its space.
// clang-format off
constexpr const char* kPatterns[] = {
    "add.s32 R, R, V;", "sub.s32 R, V, R;", "mul.lo.s32 R, R, V;", "mad.lo.s32 R, R, V, R;", "mov.b32 R, V;",
    "and.b32 R, R, V;", "or.b32 R, R, V;", "xor.b32 R, R, V;", "not.b32 R, R;", "neg.s32 R, R;", "min.s32 R, R, V;",
    "shl.b32 R, R, K;", "shr.u32 R, R, K;", "shr.s32 R, R, K;", "shl.b32 R, R, R;", "bfe.u32 R, R, K, K;",
    "div.u32 R, R, V;", "rem.s32 R, R, V;", "popc.b32 R, R;", "selp.b32 R, V, V, P;", "mov.b32 %t, %r0; mov.b32 %r0, %r1; mov.b32 %r1, %t;",
    "shl.b32 %t, R, K; add.s32 R, %t, R;", "shl.b32 %t, R, 4; or.b32 %t, %t, 5; add.s32 R, %t, V;",
    "add.s32 %t, %r2, K; shl.b32 %u, %r2, 3; shl.b32 %t, %t, 3; xor.b32 R, %t, %u;",
    "setp.C.s32 P, R, V;", "setp.C.u64 P, D, D;", "and.pred P, P, P;", "xor.pred P, P, P;", "not.pred P, P;", "mov.pred P, 1;",
    "cvt.s64.s32 D, R;", "cvt.u64.u32 D, R;", "cvt.u32.u64 R, D;", "add.s64 D, D, D;", "add.s64 D, D, -K;", "mul.lo.s64 D, D, D;",
    "mul.wide.s32 %w, R, V; add.s64 D, D, %w;", "cvt.s64.s32 %w, R; shl.b64 %w, %w, K; add.s64 D, %w, D;", "shr.s64 D, D, K;",
    "mov.b64 D, {R, R};", "mov.b64 {%t, R}, D;", "cvt.u16.u32 %h, R; shr.s16 %h, %h, 3; cvt.s32.s16 R, %h;",
    "add.cc.u32 R, R, V; addc.u32 R, R, V;", "cvt.rn.f32.s32 %t, R; neg.f32 %u, %t; fma.rn.f32 %t, %t, %u, %t; cvt.rzi.s32.f32 R, %t;",
    "ld.S.u32 R, A;", "st.S.u32 A, R;", "ld.S.u32 R, A; ld.S.u32 R, A; ld.S.u32 R, A;", "st.S.u32 A, R; st.S.u32 A, V; st.S.u32 A, R;",
    "ld.S.u32 R, [%S]; ld.S.u32 R, [%S+4];", "st.S.u32 [%S+8], R; st.S.u32 [%S+12], R;", "ld.S.s8 R, A;",
    "and.b32 %t, R, 12; cvt.u64.u32 %w, %t; add.s64 %w, %w, %S; add.s64 %w, %w, 4; st.S.u32 [%w+8], R;",
    "add.rn.f32 R, R, R;", "mul.rn.f32 %t, R, R; fma.rn.f32 R, %t, R, R;", "or.b32 %t, R, 0x7f800000; sub.rn.f32 R, %t, R;",
    "atom.global.add.u32 R, [%global], R;", "call (R), mix, (R, R);",
};
// clang-format on

class Generator {
 public:
  explicit Generator(u32 seed) : random_(seed) {}

  std::string kernel() {
    text_ = fmt::format(
        ".func (.reg .b32 c) mix(.reg .b32 a, .reg .b32 b) {{\n.reg .pred q; mov.b32 c, a; setp.lt.u32 q, a, b; @q "
        "ret; xor.b32 c, a, b; ret; }}\n"
        ".entry k(.param .u64 data, .param .u32 n) {} {{\n"
        ".reg .b32 %r<{}>, %i<4>, %n<4>, %t, %u; .reg .b64 %d<3>, %w, %global, %shared, %local; .reg .pred %p<3>, %q; "
        ".reg .b16 %h;\n"
        ".shared .align 16 .b32 tile[{}]; .local .align 16 .b32 own[{}];\n"
        "mov.u32 %t, %tid.x; ld.param.u64 %w, [data]; mad.wide.u32 %global, %t, {}, %w;\n"
        "mov.u64 %w, tile; mad.wide.u32 %shared, %t, {}, %w; mov.u64 %local, own;\n",
        below(4) == 0 ? ".maxnreg 16" : "", kWords, kThreads * kScratch, kScratch, 4 * kWordsOfThread, 4 * kScratch);
    for (u32 i = 0; i < kWords; ++i) {
      text_ += fmt::format(
          "ld.global.u32 %r{0}, [%global+{1}]; st.shared.u32 [%shared+{1}], %r{0}; st.local.u32 [%local+{1}], {0};\n",
          i, 4 * i);
    }
    text_ += "ld.param.u32 %r7, [n]; mov.b32 %r6, 3; mov.b32 %u, 0; mov.b16 %h, 0;\n";
    for (u32 i = 0; i < 3; ++i)
      text_ += fmt::format("mov.b64 %d{0}, {{%r{0}, %r4}}; setp.lt.s32 %p{0}, %r{0}, 0;\n", i);
    statements(0, 12);
    text_ += "END:\n";
    for (u32 i = 0; i < kWords; ++i) {
      text_ += fmt::format(
          "ld.shared.u32 %t, [%shared+{0}]; ld.local.u32 %u, [%local+{0}]; mad.lo.u32 %t, %t, 31, %u;\n"
          "mad.lo.u32 %t, %t, 31, %r{1}; st.global.u32 [%global+{2}], %t;\n",
          4 * i, i, 4 * (kScratch + i));
    }
    for (u32 i = 0; i < 3; ++i)
      text_ += fmt::format("@%p{0} not.b64 %d{0}, %d{0}; st.global.u64 [%global+{1}], %d{0};\n", i,
                           4 * (kScratch + kWords) + 8 * i);
    return text_ + "ret;\n}\n";
  }

 private:
  u32 below(size_t count) { return static_cast<u32>(random_() % count); }
  const char* one_of(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }
  std::string label() { return fmt::format("L{}", labels_++); }

  std::string operand(char letter, const char* space) {
    switch (letter) {
      case 'R': return fmt::format("%r{}", below(kWords));
      case 'V': return below(2) == 0 ? operand('R', space) : one_of({"0", "1", "-1", "4", "255", "-77", "0x80000000"});
      case 'D': return fmt::format("%d{}", below(3));
      case 'P': return fmt::format("%p{}", below(3));
      case 'K': return std::to_string(below(34));
      case 'C': return one_of({"eq", "ne", "lt", "le", "gt", "ge"});
      case 'A': return fmt::format("[%{}+{}]", space, 4 * below(kScratch));
      case 'S': return space;
      default: return {letter};
    }
  }

  std::string expand(std::string_view pattern) {
    const char* space = one_of({"shared", "local", "global"});
    std::string text;
    for (const char letter : pattern) text += operand(letter, space);
    return text;
  }

  std::string guard() { return expand(one_of({"@P ", "@!P "})); }
  std::string branch(const std::string& target) {
    return expand("and.b32 %t, R, 3; setp.C.u32 P, %t, 1;\n") + guard() + "bra " + target + ";\n";
  }

  void loop(u32 depth) {
    const std::string top = label(), out = label();
    const char *type = one_of({"s32", "u32"}), *test = one_of({"lt", "le", "ne"});
    const bool rises = below(2) == 0;
    const u32 step = 1 + below(3);
    // Some counters end just short of wrapping around.
    const char* start = rises ? one_of({"0", "5", "0x7fffffc0"}) : one_of({"100", "0x80000040"});
    text_ += expand(one_of({"and.b32 %t, R, 15;", "and.b32 %t, %r7, 15;", "mov.b32 %t, 9;", "mov.b32 %t, 0;"}));
    text_ += fmt::format("add.s32 %t, %t, 1; mov.b32 %i{0}, {1}; mad.lo.s32 %n{0}, %t, {2}{3}, %i{0};\n{4}:\n", depth,
                         start, rises ? "" : "-", step, top);
    statements(depth + 1, 3);
    if (below(5) == 0) text_ += branch(out);
    text_ += fmt::format("xor.b32 {1}, {1}, %i{0}; add.s32 %i{0}, %i{0}, {2}{3};\n", depth, expand("R"),
                         rises ? "" : "-", step);
    text_ += fmt::format(fmt::runtime(rises ? "setp.{1}.{2} %q, %i{0}, %n{0};" : "setp.{1}.{2} %q, %n{0}, %i{0};"),
                         depth, test, type);
    text_ += fmt::format("@%q bra {}; {}:\n", top, out);
  }

  void irreducible_loop(u32 depth) {
    const std::string first = label(), second = label();
    text_ += fmt::format("mov.b32 %i{}, 3;\n", depth) + branch(second) + first + ":\n";
    statements(depth + 1, 2);
    text_ += second + ":\n";
    statements(depth + 1, 2);
    text_ += fmt::format("sub.s32 %i{0}, %i{0}, 1; setp.gt.s32 %q, %i{0}, 0; @%q bra {1};\n", depth, first);
  }

  void conditional(u32 depth, bool has_else) {
    const std::string otherwise = label(), join = label();
    text_ += branch(otherwise);
    statements(depth + 1, 3);
    if (has_else) text_ += "bra " + join + ";\n";
    text_ += otherwise + ":\n";
    if (has_else) statements(depth + 1, 3);
    text_ += join + ":\n";
  }

  void statements(u32 depth, u32 most) {
    for (u32 left = 1 + below(most) + (depth == 0 ? most : 0); left > 0; --left) {
      const u32 choice = below(depth < 3 ? 24 + 8 * depth : 14);
      if (choice == 14 || choice == 15 || choice == 16) {
        loop(depth);
      } else if (choice >= 17 && choice <= 20) {
        conditional(depth, choice > 18);
      } else if (choice == 21) {
        irreducible_loop(depth);
      } else if (choice == 22) {
        text_ += expand("and.b32 %t, R, 15; setp.eq.u32 %q, %t, 7;") + one_of({"@%q bra END;\n", "@%q ret;\n"});
      } else {
        const std::string_view pattern = kPatterns[below(std::size(kPatterns))];
        const bool is_single = pattern.find(';') + 1 == pattern.size();
        text_ += (is_single && below(4) == 0 ? guard() : "") + expand(pattern) + "\n";
      }
    }
  }

  std::mt19937 random_;
  std::string text_;
  u32 labels_ = 0;
};

std::vector<u8> run(Device& device, const std::string& target, const std::string& kernel, u32 seed) {
  const std::string text = ".version 8.7\n.target " + target + "\n.address_size 64\n" + kernel;
  const ModuleHandle module = device.load(std::make_shared<const ptx::Module>(ptx::parse({"random.ptx", text})));
  std::vector<u8> data(size_t{4} * kThreads * kWordsOfThread);
  std::mt19937 random(seed);
  for (u8& byte : data) byte = static_cast<u8>(random());
  const u64 address = device.allocate(data.size(), "data");
  device.copy_to_device(address, data);
  LaunchRequest request{
      .module = module, .kernel = "k", .block = {kThreads}, .arguments = {std::vector<u8>(8), {data[0], 0, 0, 0}}};
  std::memcpy(request.arguments[0].data(), &address, sizeof address);
  device.launch(request);
  device.copy_to_host(data, address);
  device.release(address);
  return data;
}

}  // namespace

TEST_CASE("the passes change no result of a random divergent program") {
  constexpr u32 kPrograms = 300;
  const Config config = load_config("h100");
  const auto functional = make_simulated_device(config, {.mode = Mode::functional, .jobs = 1});
  const auto timed = make_simulated_device(config, {.mode = Mode::timing, .jobs = 1});
  const auto in_order = make_simulated_device(config, {.mode = Mode::functional, .jobs = 1, .sanitize = true});
  for (u32 seed = 0; seed < kPrograms; ++seed) {
    const std::string kernel = Generator(seed).kernel();
    INFO("seed " << seed << "\n" << kernel);
    const std::vector<u8> expected = run(*functional, "sm_90, debug", kernel, seed);
    REQUIRE((run(*functional, "sm_90", kernel, seed) == expected));
    REQUIRE((run(*timed, "sm_90", kernel, seed) == expected));
    REQUIRE((run(*timed, "sm_90, debug", kernel, seed) == expected));
    REQUIRE((run(*in_order, "sm_90", kernel, seed) == expected));
  }
}

TEST_CASE("native code changes no result of a random divergent program") {
  constexpr u32 kPrograms = 150;
  const Config config = load_config("h100");
  const auto functional = make_simulated_device(config, {.mode = Mode::functional, .jobs = 1});
  const auto timed = make_simulated_device(config, {.mode = Mode::timing, .jobs = 1});
  for (u32 seed = 1000; seed < 1000 + kPrograms; ++seed) {
    const std::string kernel = Generator(seed).kernel();
    INFO("seed " << seed << "\n" << kernel);
    const Compiling never(std::nullopt);
    const std::vector<u8> expected = run(*functional, "sm_90", kernel, seed);
    for (const simd::InstructionSet set : simd::instruction_sets()) {
      const Compiling at_once(set);
      REQUIRE((run(*functional, "sm_90", kernel, seed) == expected));
      REQUIRE((run(*timed, "sm_90", kernel, seed) == expected));
    }
  }
}

}  // namespace warpsim
