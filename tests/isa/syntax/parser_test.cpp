#include "isa/syntax/parser.h"

#include "tests/support/catch.h"

namespace warpsim::ptx {
namespace {

using Kind = Operand::Kind;

// `text` starts on line 2.
Module parse_module(const std::string& text) { return parse({"k.ptx", ".version 8.7 .target sm_90a\n" + text}); }

// `body` starts on line 3.
Definition parse_kernel(const std::string& body) {
  return parse_module(".entry k(.param .u64 out) { .reg .b32 %r<4>; .reg .pred %p;\n" + body + "\n}").definition(0);
}

Operand constant(const std::string& text) { return parse_kernel("mov.b32 %r0, " + text + ";").body[0].operands[1]; }

std::string repeated(const std::string& text, size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

TEST_CASE("a module's header and a kernel's directives are read") {
  const Module module = parse_module(R"(.address_size 64
      # 12 "k.cu"
      .visible .entry k(.param .u64 .ptr.global.align 1 p, .param .align 16 .b8 s[24])
      .maxntid 64, 2 .minnctapersm 3 .explicitcluster .reqnctapercluster 2, 1, 1 { ret; }
      .section .debug_str { $L__name: .b8 107, 0 .b32 .debug_abbrev+4 })");
  CHECK(module.version == 87);
  CHECK(module.target == 90);
  CHECK(module.target_suffix == "a");
  const Function& kernel = module.functions.at(0);
  CHECK(kernel.max_threads == Dim3{64, 2, 1});
  CHECK(kernel.min_blocks == 3U);
  CHECK(kernel.explicit_cluster);
  CHECK(kernel.variables.at(0).alignment == 8);
  CHECK(kernel.variables.at(1).alignment == 16);
  CHECK(kernel.variables.at(1).bytes == 24);
}

TEST_CASE("constant expressions have C's literals and precedence") {
  CHECK(constant("0x10 + 010 + 0b10 + 10U").value == 36);
  CHECK(constant("1 + 2 * 3 << 1 | 1").value == 15);
  CHECK(constant("-7 / 2").value == -3);
  CHECK(constant("-1 < 0 ? WARP_SZ : 1").value == 32);
  CHECK(constant("(.u64)-1 < 0").value == 0);
  CHECK(constant("-8 >> 1").value == -4);
  CHECK(constant("(1 << 63) / -1").value == s64{1} << 63U);
  CHECK(constant("-0f3F800000").value == 0xbf80'0000);
  CHECK(std::bit_cast<double>(constant("1.5e+1 * 2").value) == 30);
}

TEST_CASE("a name means the innermost declaration, and a label may follow its use") {
  const Definition kernel = parse_kernel(R"(
      done: mov.b32 %r1, 0;
      { .reg .b64 %r1; bra done; mov.b64 %r1, 0; done: }
      { @!%p bra done; mov.b32 %r1, 0; })");
  CHECK(kernel.labels.at(kernel.body[1].operands[0].index).instruction == 3);
  CHECK(kernel.labels.at(kernel.body[3].operands[0].index).instruction == 0);
  CHECK(kernel.registers.at(kernel.body[2].operands[0].index).type == Type::b64);
  CHECK(kernel.body[4].operands[0].index == kernel.body[0].operands[0].index);
  CHECK(kernel.body[3].guard->negated);
}

TEST_CASE("only the registers that are named are kept") {
  CHECK(parse_kernel(".reg .v4 .f32 v; .reg .b32 %x<4000000000>; mov.b32 %x999999999, v.z;").registers.size() == 5);
}

TEST_CASE("operands keep their structure") {
  const Definition kernel = parse_kernel(R"(.shared .u32 tile[8]; .reg .v2 .b32 v;
      ld.shared::cta.v2.b32 v, [tile+-4];
      shfl.sync.up.b32 %r0|%p, v.y, %tid.y, tile[2], _;
      add.s32 %r0, %r1+4, 1;)");
  CHECK(kernel.body[0].mnemonic.text == "ld.shared::cta.v2.b32");
  CHECK(kernel.body[0].operands[1].value == -4);
  const std::vector<Operand>& operands = kernel.body[1].operands;
  CHECK(operands[0].kind == Kind::pair);
  CHECK(operands[1].index == kernel.body[0].operands[0].parts.at(1).index);
  CHECK(operands[2].index == static_cast<u32>(Special::tid_y));
  CHECK(operands[3].value == 8);
  CHECK(operands[4].kind == Kind::sink);
  REQUIRE(kernel.body.size() == 4);
  CHECK(kernel.body[2].operands[2].value == 4);
  CHECK(kernel.body[3].operands[1].index == kernel.body[2].operands[0].index);
}

TEST_CASE("initialisers give bytes and relocations") {
  const Module module = parse_module(R"(
      .global .attribute(.managed) .u16 grid[][2] = {{1}, {2, -1}, {3}};
      .const .f32 half = 0.5;
      .global .u64 pointer = generic(grid) + 6;
      .global .u8 packed[] = {7, 0xff00(generic(half)), 0xff00(0x1234)};)");
  CHECK(module.variables[0].is_managed);
  CHECK(module.variables[0].bytes == 12);
  CHECK(module.variables[0].initial == std::vector<u8>{1, 0, 0, 0, 2, 0, 0xff, 0xff, 3, 0});
  CHECK(module.variables[1].initial == std::vector<u8>{0, 0, 0, 0x3f});
  CHECK(module.variables[2].relocations.at(0).target.value == 6);
  const Relocation& masked = module.variables[3].relocations.at(0);
  CHECK((masked.offset == 1 && masked.bytes == 1 && masked.shift == 8 && masked.target.index == 1));
  CHECK(module.variables[3].initial == std::vector<u8>{7, 0, 0x12});
}

TEST_CASE("declarations, aliases and tables resolve to one function") {
  const Module module = parse_module(R"(
      .func (.param .b32 r) f(.param .b32 a);
      .func (.param .b32 r) other(.param .b32 a);
      .entry k() { .reg .b64 x; .param .b32 a;
        call (a), other, (a);
        shape: .callprototype (.param .b32 _) _ (.param .b32 _);
        call (a), x, (a), shape;
        jumps: .branchtargets last;
        last: .pragma "nounroll"; ret; }
      .func (.param .b32 r) f(.param .b32 a) { ret; }
      .alias other, f;)");
  CHECK(module.functions.at(0).is_defined);
  const Definition& kernel = module.definition(2);
  CHECK(kernel.body[0].operands[1].index == 0);
  CHECK(kernel.body[1].operands[3].kind == Kind::table);
  CHECK(kernel.labels.at(kernel.tables.at(1).targets.at(0).index).no_unroll);
}

TEST_CASE("a vector register is passed as its elements") {
  const Definition function = parse_module(".func f(.reg .v4 .u16 v) { call f, (v); }").definition(0);
  CHECK(function.parameters.size() == 4);
  CHECK(function.body[0].operands[1].parts.at(3).index == function.parameters.at(3).index);
}

TEST_CASE("inlined code keeps its chain of call sites") {
  const Module module = parse_module(R"(.entry k() {
      .loc 1 10 3
      .loc 2 20 5, function_name $L__a, inlined_at 1 10 3
      .loc 2 30 7, function_name $L__a+9, inlined_at 2 20 5
      ret; }
      .file 1 "/src" "k.cu"
      .file 2 "c:\\include\\a.h", 1700000000, 512)");
  const SourcePosition& innermost = *module.definition(0).body[0].position;
  const SourcePosition& caller = *innermost.inlined_at;
  CHECK(innermost.line == 30);
  CHECK(caller.inlined_at->line == 10);
  CHECK(module.files.at(0).path == "/src/k.cu");
  CHECK(module.files.at(1).path == "c:\\include\\a.h");
}

TEST_CASE("an error in a function gives its place and its remedy") {
  const auto [body, message] = GENERATE(table<std::string, std::string>({
      {"mov.b32 %r0, 1\nret;", "k.ptx:3:15: error: expected ';'"},
      {"mov.b32 %r4, 1;", "k.ptx:3:9: error: '%r4' is not declared"},
      {"mov.b32 %r4, 1;", "%r<4> declares %r0 to %r3"},
      {"mov.b32 %r0, %lanied;", "did you mean '%laneid'?"},
      {"mov.b32 %r0, %tid.q;", "'%tid' has no element '.q'"},
      {"loop: bra lopo;", "did you mean 'loop'?"},
      {"{ inner: } bra inner;", "'inner' is not declared"},
      {"a: a:", "k.ptx:3:4: error: 'a' is declared twice"},
      {"@%r0 ret;", "a guard must be a .pred register"},
      {".regs .b32 x;", "did you mean '.reg'?"},
      {".reg .f33 x;", "did you mean '.f32'?"},
      {".shared .align 3 .b8 x;", "power of two"},
      {".shared .b8 x[];", "dynamic shared memory is declared .extern"},
      {".shared .b8 x = 1;", "only .global and .const variables can be initialised"},
      {".local .b64 x[1 << 30][1 << 30];", "between 0 and 1 TiB"},
      {"mov.b32 %r0, 0f3F80;", "exactly 8 hexadecimal digits"},
      {"mov.b32 %r0, 99999999999999999999;", "fits in 64 bits"},
      {"mov.b32 %r0, 1 / 0;", "division by zero"},
      {"/* ret;", "k.ptx:3:1: error: this comment is never closed"},
      {".pragma \"nounroll;", "this string is never closed"},
      {"#define N 4", "run the file through cpp"},
      {"\x1b[2J", "stray byte 0x1b"},
      {"{", "found the end of the file"},
  }));
  CHECK_THROWS_WITH(parse_kernel(body), says(message));
}

TEST_CASE("an error in a module gives its cause") {
  CHECK_THROWS_WITH(parse({"k.ptx", ""}), says("expected '.version'"));
  CHECK_THROWS_WITH(parse_module(".address_size 32"), says("only 64-bit addresses"));
  CHECK_THROWS_WITH(parse_module(".entry k() {} .entry k() {}"), says("'k' is defined twice"));
  CHECK_THROWS_WITH(parse_module(".entry k() .reqntid 0 {}"), says("a positive number"));
  CHECK_THROWS_WITH(parse_module(".global .u8 x[1] = {1, 2};"), says("too many initial values"));
  CHECK_THROWS_WITH(parse_module(".global .u8 x[2][1 << 32] = {{1}, {1}};"), says("512 MiB of initial values"));
}

TEST_CASE("no depth of nesting exhausts the stack") {
  const std::string opening = GENERATE("{", "(", "-", "1?");
  const std::string start = opening == "{" ? "" : "mov.b32 %r0, ";
  CHECK_THROWS_WITH(parse_kernel(start + repeated(opening, 100'000)), says("nested more than"));
}

}  // namespace
}  // namespace warpsim::ptx
