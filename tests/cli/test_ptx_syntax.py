"""PTX that ptxas takes loads and gives the right values, and a module is parsed a function at a time."""

import os
import struct
import subprocess
import unittest

from harness import WARPSIM, CommandTest

HEADER = ".version 9.0\n.target sm_90\n.address_size 64\n"
OLD_HEADER = ".version 2.3\n.target sm_20\n.address_size 64\n"


def kernel(body: str, before: str = "", after: str = "", header: str = HEADER, directives: str = "") -> str:
    """A kernel whose threads each store their %v."""
    return f"""{header}{before}
.visible .entry k(.param .u64 out) {directives}
{{
  .reg .b32 %v, %t, %r<4>;
  .reg .b64 %d<4>;
  .reg .b16 %h;
  .reg .f32 %f;
  mov.u32 %t, %tid.x;
  {body}
  ld.param.u64 %d0, [out];
  mul.wide.u32 %d1, %t, 4;
  add.u64 %d0, %d0, %d1;
  st.global.u32 [%d0], %v;
  ret;
}}
{after}
"""


TWICE = ".func (.param .b32 r) twice(.param .b32 a)"
TWICE_BODY = "{ .reg .b32 x; ld.param.b32 x, [a]; add.s32 x, x, x; st.param.b32 [r], x; ret; }"
CALL_TWICE = "{ .param .b32 p<2>; st.param.b32 [p0], 21; call (p1), twice, (p0); ld.param.b32 %v, [p1]; }"
TABLE = ".global .u32 table[4] = {1, 2, 42, 4};"

# Each gives 42.
MODULES = {
    "a range of parameters": kernel(CALL_TWICE, TWICE + TWICE_BODY),
    "ranges in the other spaces": kernel(
        """.local .u32 l<3>; .shared .u32 s<3>;
        st.local.u32 [l2], 42; st.local.u32 [l1], 0; ld.local.u32 %v, [l2];
        st.shared.u32 [s1], %v; st.shared.u32 [s0], 0; ld.shared.u32 %v, [s1];
        st.global.u32 [g11], %v; st.global.u32 [g1], 0; ld.global.u32 %v, [g11];""",
        ".global .u32 g<12>;",
    ),
    "a range of labels": kernel(
        "mov.u32 %r0, 1; mov.u32 %v, 0; t: .branchtargets L<3>; brx.idx %r0, t;"
        "L0: add.u32 %v, %v, 100; L1: add.u32 %v, %v, 40; L2: add.u32 %v, %v, 2;"
    ),
    "a register's number with a leading zero": kernel("mov.u32 %r1, 0; mov.u32 %r01, 42; mov.u32 %v, %r1;"),
    "prototypes with no semicolon": kernel(
        CALL_TWICE,
        f"{TWICE}\n.extern .func stop() .noreturn\n.global .u32 x;",
        f"{TWICE}{TWICE_BODY}\n.extern .func z()",
    ),
    "a prototype in a body": kernel(f"{TWICE};{CALL_TWICE}", after=TWICE + TWICE_BODY),
    "a variable of the module in a body": kernel(
        ".const .u32 a[2] = {1, 40}, b = 2; ld.const.u32 %v, [a+4]; ld.const.u32 %r0, [b]; add.u32 %v, %v, %r0;"
    ),
    "an alignment before the space": kernel("ld.global.u32 %v, [x];", ".align 16 .global .u32 x = 42;"),
    "an index in a register": kernel("mov.u32 %r0, 1; ld.global.u32 %v, table[%r0+1];", TABLE),
    "the address of such an element": kernel("mov.u64 %d2, 2; mov.u64 %d3, table[%d2]; ld.u32 %v, [%d3];", TABLE),
    "such an element, by a generic address": kernel(
        ".shared .u32 s[4]; mov.u32 %r0, 3; st.u32 s[%r0], 42; ld.shared.u32 %v, [s+12];"
    ),
    "a 16-bit address": kernel(
        ".shared .u32 s; st.shared.u32 [s], 42; mov.u32 %r0, s; cvt.u16.u32 %h, %r0; ld.shared.u32 %v, [%h];"
    ),
    "an offset beyond 32 bits": kernel(
        "mov.u64 %d2, table; sub.u64 %d2, %d2, 0x100000000; ld.global.u32 %v, [%d2+0x100000008];", TABLE
    ),
    "a fraction with no leading digit": kernel("mov.f32 %f, .42e2; cvt.rni.u32.f32 %v, %f;"),
    "a decimal literal as an argument": kernel(
        "call (%v), f, (42.0);", ".func (.reg .b32 r) f(.reg .f32 a) { cvt.rni.u32.f32 r, a; ret; }"
    ),
    "a result that is thrown away": kernel("mov.u32 %v, 42; call (_), f;", ".func (.reg .b32 r) f() { ret; }"),
    "a last parameter of any size, or none": kernel(
        """{ .param .b32 n; .param .align 4 .b8 rest[8]; .param .b32 r;
        st.param.b32 [n], 0; call (r), f, (n);
        st.param.b32 [n], 1; st.param.b32 [rest+4], 42; call (r), f, (n, rest); ld.param.b32 %v, [r]; }""",
        """.func (.param .b32 r) f(.param .b32 n, .param .align 4 .b8 rest[]) { .reg .b32 x; .reg .pred p;
        ld.param.b32 x, [n]; setp.ne.u32 p, x, 0; @p ld.param.b32 x, [rest+4]; st.param.b32 [r], x; ret; }""",
    ),
    "directives that change nothing": kernel(
        ".target sm_90\nmov.u32 %v, 42;", ".global .texref t = {width = 4};", directives=".maxntid WARP_SZ"
    ),
    "old PTX: a module's local variable and register": kernel(
        "mov.u32 g, 42; st.local.u32 [l], g; call (%v), f;",
        ".local .u32 l; .reg .u32 g; .func (.reg .b32 r) f() { ld.local.u32 r, [l]; ret; }",
        header=OLD_HEADER,
    ),
    "old PTX: a numbered constant bank": kernel(
        "ld.const.u32 %v, [c];", ".const[0] .u32 c = 42;", header=".version 2.1\n.target sm_20\n"
    ),
    "old PTX: mad names no rounding, and subnormals are flushed": kernel(
        """mov.f32 %f, 6.0; mad.f32 %f, %f, %f, %f; cvt.rni.u32.f32 %v, %f;
        mov.f32 %f, 0f00000001; add.f32 %f, %f, %f; mov.b32 %r0, %f; add.u32 %v, %v, %r0;""",
        header=".version 1.4\n.target sm_10, map_f64_to_f32\n",
    ),
    "old PTX: parameters in the body": """.version 1.3\n.target sm_10
        .entry k { .param .u64 out; .reg .u64 p; .reg .f32 f; .reg .u32 v; ld.param.u64 p, [out];
        mov.f32 f, 84.0; div.f32 f, f, 2.0; cvt.rni.u32.f32 v, f; st.global.u32 [p], v; exit; }""",
}

# Dynamic shared memory from address 0, with no symbol, as Halide uses it.
REVERSE = """mul.lo.u32 %r0, %t, 256; st.shared.u32 [%r0], %t; bar.sync 0;
    sub.u32 %r0, 7, %t; mul.wide.u32 %d2, %r0, 256; cvta.shared.u64 %d2, %d2; ld.u32 %v, [%d2];"""


class PtxTest(CommandTest):
    def values(self, ptx: str, *flags: object, threads: int = 1, count: int = 0) -> list[int]:
        count = count or threads
        launch = ["--kernel", "k", "--block", threads, "--arg", f"out=u32[{count}]"]
        grid = [] if "--grid" in flags else ["--grid", 1]
        self.warpsim("run", self.write("k.ptx", ptx), *launch, *grid, *flags, "--save", "saved", "-q")
        return list(struct.unpack(f"<{count}I", (self.folder / "saved/out.npy").read_bytes()[-4 * count :]))

    def failure(self, ptx: str, *flags: object, status: int) -> str:
        launch = ["--kernel", "k", "--grid", 1, "--block", 1, "--arg", "u32[1]"]
        return self.warpsim("run", self.write("k.ptx", ptx), *launch, *flags, status=status).stderr


class Syntax(PtxTest):
    def test_what_ptxas_takes_gives_the_right_value(self):
        for name, ptx in MODULES.items():
            with self.subTest(name):
                self.assertEqual(self.values(ptx), [42])

    def test_what_cannot_run_is_refused_with_its_place(self):
        doubles = kernel("add.f64 %d2, %d2, %d2;", header=".version 1.4\n.target sm_10, map_f64_to_f32\n")
        shared_register = kernel("call f;", ".reg .u32 g; .func f() { mov.u32 g, 1; ret; }", header=OLD_HEADER)
        for ptx, cause in [
            (doubles, "map_f64_to_f32"),
            (shared_register, "only a kernel may use"),
            (kernel(".local .u32 x<4000000000>;"), "at most 65536"),
            (kernel("mov.u64 %d2, t;", ".global .texref t;"), "references are not supported"),
            (kernel("", directives=".blocksareclusters"), "needs .reqntid"),
        ]:
            with self.subTest(cause):
                self.assertRegex(self.failure(ptx, status=2), rf"k\.ptx:\d+:\d+: error: .*{cause}")

    def test_the_grid_counts_clusters_under_blocksareclusters(self):
        directives = ".blocksareclusters .reqntid 1 .reqnctapercluster 2"
        ptx = kernel("mov.u32 %t, %ctaid.x; mov.u32 %v, %nctaid.x;", directives=directives)
        self.assertEqual(self.values(ptx, "--grid", 3, count=7), [6] * 6 + [0])


class SharedMemory(PtxTest):
    def test_dynamic_memory_may_be_addressed_from_zero(self):
        for flags in ([], ["--sanitize"], ["--mode", "functional"]):
            self.assertEqual(self.values(kernel(REVERSE), "--shared", 2048, *flags, threads=8), [*range(7, -1, -1)])

    def test_the_scratch_of_cooperative_groups_is_apart_from_the_variables(self):
        body = """.shared .u32 s; mov.u32 %r0, %reserved_smem_offset_1;
            st.shared.u32 [s], 40; st.shared.u32 [%r0], 0; st.shared.u32 [%r0+284], 2;
            ld.shared.u32 %v, [s]; ld.shared.u32 %r1, [%r0+284]; add.u32 %v, %v, %r1;"""
        self.assertEqual(self.values(kernel(body)), [42])
        self.assertIn("4 bytes before the start", self.failure(kernel(body + "st.shared.u32 [s+-4], 0;"), status=3))

    def test_address_zero_faults_with_no_dynamic_memory(self):
        self.assertIn("enough dynamic shared memory", self.failure(kernel("st.shared.u32 [0], 1;"), status=3))


class LazyParsing(PtxTest):
    BROKEN = '.entry a() {\n // } "\n /* } */ mov.u32 %x, 1;\n}\n.func unused() {\n ret\n}\n.entry b() { bogus; }\n'

    def test_a_malformed_function_fails_only_the_kernels_that_reach_it(self):
        self.assertEqual(self.values(kernel("mov.u32 %v, 42;", self.BROKEN)), [42])
        self.assertIn("k.ptx:9:5: error: expected ';'", self.failure(kernel("call unused;", self.BROKEN), status=2))

    def test_check_reports_every_function(self):
        said = self.refused("check", self.write("k.ptx", kernel("", self.BROKEN)))
        for message in ("6:18: error: '%x' is not declared", "9:5: error: expected ';'", "11:14: error: unknown instr"):
            self.assertEqual(said.count(message), 1, said)

    def test_a_name_is_not_in_scope_before_its_declaration(self):
        ptx = kernel("mov.u32 %v, 42; bra later; mov.u32 %v, 0; later:", after=".global .u32 later;")
        self.assertEqual(self.values(ptx), [42])

    def test_an_indirect_call_reaches_an_address_that_another_kernel_stored(self):
        functions = """.func (.reg .b32 r) f() { mov.u32 r, 42; ret; } .global .u64 slot;
            .entry broken() { call f, (; }
            .entry setup() { .reg .b64 a; // call
              mov.u64 a, f; st.global.u64 [slot], a; ret; }"""
        call = "ld.global.u64 %d2, [slot]; proto: .callprototype (.reg .b32 _) _ (); call (%v), %d2, proto;"
        self.write("k.ptx", kernel(call, functions))
        workload = """ptx: k.ptx
buffers: {out: {type: u32, count: 1}}
launches: [{kernel: setup, grid: 1, block: 1}, {kernel: k, grid: 1, block: 1, args: [out]}]
outputs: {out: {expect: {fill: 42}}}
"""
        self.warpsim("run", self.write("w.yaml", workload))

    def test_one_kernel_of_a_large_module_takes_little_more_memory_than_the_text(self):
        body = "  add.u32 \t%r1, %r2, 1000000;\n" * 1000
        with (self.folder / "k.ptx").open("w") as file:
            file.write(kernel("mov.u32 %v, 42;"))
            file.writelines(f".entry k{i}() {{\n.reg .u32 %r<3>;\n{body}}}\n" for i in range(1000))
        launch = ["--kernel", "k", "--grid", "1", "--block", "1", "--arg", "u32[1]", "-q", "-j", "1"]
        child = subprocess.Popen([WARPSIM, "run", "k.ptx", *launch], cwd=self.folder)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
        self.assertEqual(status, 0)
        self.assertLess(usage.ru_maxrss, 100 * 1024)


if __name__ == "__main__":
    unittest.main()
