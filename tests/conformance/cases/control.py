"""Calls, divergence, and what PTX leaves open."""

from collections.abc import Iterable

from .forms import Form, address, family, last, load, op, product, register, store
from .integers import with_carry
from .matrices import mma
from .memory import pick
from .operands import FLOATS, FULL, INTEGERS, tables_of, width, words
from .output import block_text
from .warps import SLOTS, on_lanes, repeat, slot, spin


def function(head: str, body: str) -> str:
    return f".func {head}\n{block_text(body)}"


def call(target: str, argument: str = "%r1", result: str = "%r0", guard: str = "", tail: str = "") -> str:
    return (
        f"{{ .param .b32 argument; .param .b32 answer; st.param.b32 [argument], {argument};"
        f"{guard} call (answer), {target}, (argument){tail}; ld.param.b32 {result}, [answer]; }} "
    )


def unary(name: str, body: str) -> str:
    """A function from %r1 to %r0."""
    return function(
        f"(.param .b32 result) {name}(.param .b32 value)",
        f"ld.param.b32 %r1, [value]; {body} st.param.b32 [result], %r0;",
    )


@family
def calls() -> Iterable[Form]:
    """call, direct and indirect, and brx.idx."""

    def form(name: str, body: str, module: str = "") -> Form:
        return Form(name, ["i32_r"], load("%r1") + body + store("%r0"), module=module)

    def three(prefix: str) -> str:
        return "\n".join(
            unary(f"{prefix}{k}", body)
            for k, body in enumerate(("mad.lo.u32 %r0, %r1, 3, 1;", "brev.b32 %r0, %r1;", "popc.b32 %r0, %r1;"))
        )

    yield form("call_direct", call("direct0") + call("direct1", "%r0"), three("direct"))
    yield form(
        "call_register_parameters",
        "call (%r0), in_registers, (%r1, %t);",
        function(
            "(.reg .b32 %result) in_registers(.reg .b32 %first, .reg .b32 %second)",
            "mad.lo.u32 %result, %first, 9, %second;",
        ),
    )
    yield form(
        "call_in_a_branch",
        "mov.u32 %r0, 5; setp.lt.s32 %p0, %r1, 0; @%p0 bra JOIN;" + call("early_return") + "JOIN:",
        unary(
            "early_return",
            "and.b32 %r2, %r1, 1; setp.eq.u32 %p0, %r2, 0; @%p0 bra EVEN; st.param.b32 [result], 77; ret; EVEN: shr.u32 %r0, %r1, 1;",
        ),
    )
    yield form(
        "call_struct_by_value",
        """cvt.u16.u32 %h1, %r1; mul.wide.s32 %d1, %r1, 1000; cvt.rn.f32.u32 %r2, %t;
        { .param .align 8 .b8 argument[24]; .param .align 8 .b8 answer[16]; st.param.b8 [argument], %h1; st.param.b16 [argument+2], %h1;
        st.param.f32 [argument+4], %r2; st.param.b64 [argument+8], %d1; st.param.v2.b32 [argument+16], {%r1, %t};
        call (answer), by_value, (argument); ld.param.b64 %d2, [answer]; ld.param.s16 %r3, [answer+8]; ld.param.u8 %r4, [answer+11]; }
        shr.u64 %d2, %d2, 7; cvt.u32.u64 %r0, %d2; add.u32 %r0, %r0, %r3; xor.b32 %r0, %r0, %r4;""",
        function(
            "(.param .align 8 .b8 result[16]) by_value(.param .align 8 .b8 value[24])",
            """ld.param.s8 %r1, [value]; ld.param.u16 %r2, [value+2];
        ld.param.f32 %r3, [value+4]; ld.param.b64 %d1, [value+8]; ld.param.v2.b32 {%r4, %r5}, [value+16]; cvt.rzi.s32.f32 %r3, %r3;
        mad.wide.s32 %d1, %r1, %r4, %d1; mad.lo.u32 %r2, %r3, %r5, %r2; st.param.b64 [result], %d1; st.param.b16 [result+8], %r2; st.param.b8 [result+11], %r5;""",
        ),
    )
    yield form(
        "call_struct_indexed_by_address",
        "not.b32 %r2, %r1; { .param .align 16 .b8 argument[16]; .param .b32 answer;"
        "st.param.v4.b32 [argument], {%r1, %r2, %t, %r1}; call (answer), indexed, (argument); ld.param.b32 %r0, [answer]; } ",
        function(
            "(.param .b32 result) indexed(.param .align 16 .b8 value[16])",
            """mov.u64 %y, value; ld.local.u32 %r1, [%y+8]; and.b32 %r1, %r1, 3;
        mad.wide.u32 %y, %r1, 4, %y; ld.local.u32 %r0, [%y]; st.param.b32 [result], %r0;""",
        ),
    )
    yield form(
        "call_pointer_to_callers_frame",
        """.local .align 4 .b8 frame[8]; st.local.u32 [frame+4], %r1; cvta.local.u64 %d1, frame;
        { .param .b64 argument; st.param.b64 [argument], %d1; call through_pointer, (argument); } ld.local.u32 %r0, [frame];""",
        function(
            "through_pointer(.param .b64 value)",
            "ld.param.b64 %y, [value]; ld.u32 %r1, [%y+4]; brev.b32 %r1, %r1; st.u32 [%y], %r1;",
        ),
    )
    yield form(
        "call_recursive",
        "rem.u32 %r1, %r1, 9;" + call("fibonacci"),
        unary(
            "fibonacci",
            "mov.u32 %r0, %r1; setp.lt.u32 %p0, %r1, 2; @%p0 bra DONE;"
            "sub.u32 %r2, %r1, 1;"
            + call("fibonacci", "%r2", "%r3")
            + "sub.u32 %r2, %r1, 2;"
            + call("fibonacci", "%r2", "%r4")
            + "add.u32 %r0, %r3, %r4; DONE:",
        ),
    )
    yield form(
        "call_recursive_with_local_arrays",
        "shr.u32 %r1, %r1, 12;" + call("digits"),
        unary(
            "digits",
            """.local .align 16 .b8 frame[16]; not.b32 %r2, %r1;
        mul.lo.u32 %r3, %r1, 77; st.local.v4.b32 [frame], {%r1, %r2, %r3, %r2}; mov.u32 %r0, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra DONE; shr.u32 %r4, %r1, 4;"""
            + call("digits", "%r4")
            + "DONE: and.b32 %r5, %r0, 3; mov.u64 %y, frame; mad.wide.u32 %y, %r5, 4, %y; ld.local.u32 %r6, [%y]; mad.lo.u32 %r0, %r0, 31, %r6;",
        ),
    )
    yield form(
        "call_mutually_recursive",
        "and.b32 %r1, %r1, 7;" + call("ping"),
        ".func (.param .b32 result) pong(.param .b32 value);\n"
        + "\n".join(
            unary(
                name,
                "mov.u32 %r0, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra DONE; sub.u32 %r2, %r1, 1;"
                + call(other, "%r2")
                + f"mad.lo.u32 %r0, %r0, {k}, %r1; DONE:",
            )
            for name, other, k in (("ping", "pong", 3), ("pong", "ping", 5))
        ),
    )
    prototype = "signature: .callprototype (.param .b32 _) _ (.param .b32 _);"
    yield form(
        "call_indirect_divergent",
        "".join(f"mov.u64 %d{k}, chosen{k};" for k in range(3))
        + pick("%y", ["%d0", "%d1", "%d2"])
        + prototype
        + call("%y", tail=", signature"),
        three("chosen"),
    )
    yield form(
        "call_indirect_from_a_table",
        "rem.u32 %r2, %r1, 3; mov.u64 %y, methods; mad.wide.u32 %y, %r2, 8, %y; ld.global.u64 %y, [%y];"
        + prototype
        + call("%y", tail=", signature"),
        three("method") + "\n.global .align 8 .u64 methods[3] = {method0, method1, method2};",
    )
    yield form(
        "call_indirect_calltargets",
        "".join(f"mov.u64 %d{k}, listed{k};" for k in range(3))
        + pick("%y", ["%d2", "%d0", "%d1"])
        + "targets: .calltargets listed0, listed1, listed2;"
        + call("%y", tail=", targets"),
        three("listed"),
    )
    yield form(
        "call_exit_in_the_callee",
        call("leave"),
        unary("leave", "setp.lt.s32 %p0, %r1, 0; @%p0 exit; not.b32 %r0, %r1;"),
    )
    yield form(
        "call_barrier_in_the_callee",
        call("swap"),
        unary("swap", SLOTS + "st.shared.u32 [%r23], %r1; bar.sync 0;" + slot("%r0", "xor.b32 %t, 41")),
    )
    cases = "CASE0: add.u32 %r0, %r0, 11; bra JOIN; CASE1: brev.b32 %r0, %r0; CASE2: mul.lo.u32 %r0, %r0, 5; bra JOIN; CASE3: xor.b32 %r0, %r0, %t; JOIN:"
    start = "mov.u32 %r0, %r1; cases: .branchtargets CASE0, CASE1, CASE2, CASE3, CASE1;"
    yield form("brx_idx_divergent", start + "rem.u32 %r2, %r1, 5; brx.idx %r2, cases;" + cases)
    yield form("brx_idx_uni", start + "shr.u32 %r2, %t, 5; brx.idx.uni %r2, cases;" + cases)
    yield form(
        "brx_idx_predicated",
        start
        + "and.b32 %r2, %r1, 7; setp.lt.u32 %p0, %r2, 5; @%p0 brx.idx %r2, cases; not.b32 %r0, %r0; bra JOIN;"
        + cases,
    )
    yield form("brx_idx_in_a_loop", start + repeat(9, "rem.u32 %r2, %r0, 5; brx.idx %r2, cases;" + cases))


@family
def simt() -> Iterable[Form]:
    """Divergence, early exits, and threads that wait for one another, inside a warp too."""

    def form(name: str, body: str, block: int = 64, **more) -> Form:
        return Form(name, ["i32_r"], load("%r1") + "mov.u32 %r0, %r1;" + body + store("%r0"), block, **more)

    def bit(number: int, name: str = "%r1") -> str:
        return f"and.b32 %r2, {name}, {1 << number}; setp.ne.u32 %p0, %r2, 0;"

    def tree(path: str, depth: int) -> str:
        work = f"mad.lo.u32 %r0, %r0, {2 * int('1' + path, 2) + 1}, {len(path)};"
        if not depth:
            return work
        return (
            f"{work}{bit(len(path))} @%p0 bra ELSE_{path}; {tree(path + '0', depth - 1)} bra END_{path};"
            f"ELSE_{path}: {tree(path + '1', depth - 1)} END_{path}: xor.b32 %r0, %r0, {len(path) + 5};"
        )

    mix = f"shfl.sync.bfly.b32 %r3, %r0, 7, 31, {FULL}; mad.lo.u32 %r0, %r0, 3, %r3;"
    yield form("nested_divergence", tree("", 4) + mix, 128)
    yield form(
        "loop_with_divergent_trips", "and.b32 %r4, %r1, 31;" + repeat("%r4", "mad.lo.u32 %r0, %r0, 33, %r25;") + mix
    )
    yield form(
        "loop_with_break_and_continue",
        repeat(
            40,
            "mad.lo.u32 %r0, %r0, 1664525, 1013904223;"
            + bit(20, "%r0")
            + """@%p0 bra NEXT;
        setp.lt.u32 %p1, %r0, 0x20000000; @%p1 bra DONE; xor.b32 %r0, %r0, %r25; NEXT:""",
        )
        + "DONE:"
        + mix,
    )
    yield form(
        "loop_with_two_entries",
        "and.b32 %r4, %r1, 15;"
        + bit(8)
        + """@%p0 bra SECOND; FIRST: mad.lo.u32 %r0, %r0, 5, 1;
        SECOND: xor.b32 %r0, %r0, %r4; sub.u32 %r4, %r4, 1; setp.gt.s32 %p1, %r4, 0; @%p1 bra FIRST;"""
        + mix,
    )
    yield form(
        "loop_with_a_shrinking_ballot",
        f"""and.b32 %r4, %r1, 7; mov.u32 %r5, {FULL}; AGAIN: setp.ne.u32 %p0, %r4, 0; vote.sync.ballot.b32 %r5, %p0, %r5;
        mad.lo.u32 %r0, %r0, 3, %r5; sub.u32 %r4, %r4, 1; @%p0 bra AGAIN;""",
    )
    yield form(
        "predicated_off_loads_do_not_fault",
        bit(3) + address("in0", 8) + "selp.b64 %x, %x, 0, %p0; @%p0 ld.global.u32 %r0, [%x]; @!%p0 not.b32 %r0, %r0;",
    )
    exchange = "st.shared.u32 [%r23], %r1; bar.sync 0;"
    yield form(
        "warps_exit_before_a_barrier",
        SLOTS + bit(5, "%t") + "@%p0 exit;" + exchange + slot("%r0", "xor.b32 %t, 69"),
        128,
    )
    yield form(
        "lanes_exit_before_a_barrier",
        SLOTS + bit(1, "%t") + "@%p0 ret;" + exchange + slot("%r0", "xor.b32 %t, 101"),
        128,
    )
    yield form(
        "warp_exits_while_others_wait",
        SLOTS
        + "setp.lt.u32 %p1, %t, 64; @%p1 bra MEET;"
        + repeat(200, "mad.lo.u32 %r0, %r0, %r0, %r25;")
        + store("%r0")
        + "exit; MEET:"
        + exchange
        + slot("%r0", "xor.b32 %t, 35"),
        96,
    )
    yield form("lanes_exit_before_bar_red_popc", bit(4) + "@%p0 exit;" + bit(9) + "bar.red.popc.u32 %r0, 0, %p0;", 128)
    yield form(
        "threads_exit_between_barriers",
        SLOTS
        + repeat(
            6,
            "st.shared.u32 [%r23], %r0; bar.sync 0; shr.u32 %r4, 64, %r25; setp.ge.u32 %p0, %t, %r4; @%p0 exit;"
            + slot("%r3", "add.u32 %t, %r4")
            + "add.u32 %r0, %r0, %r3;",
        ),
        128,
        count=2,
    )
    clear = SLOTS + "st.shared.u32 [%r23], 0; bar.sync 0;"

    def critical(space: str, cell: str) -> str:
        return (
            f"ld.volatile.{space}.u32 %r3, [{cell}+4]; add.u32 %r3, %r3, %r1; st.volatile.{space}.u32 [{cell}+4], %r3;"
        )

    total = "bar.sync 0; ld.shared.u32 %r0, [slots+4];"
    yield form(
        "spin_lock_shared",
        clear
        + spin("atom.acquire.cta.shared.cas.b32 %r2, [slots], 0, 1; setp.eq.u32 %p6, %r2, 0;")
        + critical("shared", "slots")
        + "atom.release.cta.shared.exch.b32 %r2, [slots], 0;"
        + total,
    )
    yield Form(
        "spin_lock_global",
        ["i32_r"],
        load("%r1")
        + "ld.param.u64 %y, [out];"
        + spin("atom.global.cas.b32 %r2, [%y], 0, 1; setp.eq.u32 %p6, %r2, 0;")
        + "membar.gl;"
        + critical("global", "%y")
        + "membar.gl; atom.global.exch.b32 %r2, [%y], 0;",
        32,
        2,
        grid=2,
    )
    # No bar.sync may follow this one: ptxas hoists the barrier's warp convergence above the critical section.
    yield Form(
        "ticket_lock_shared",
        ["i32_r"],
        load("%r1")
        + clear
        + "atom.shared.add.u32 %r4, [slots], 1;"
        + spin("ld.acquire.cta.shared.u32 %r2, [slots+8]; setp.eq.u32 %p6, %r2, %r4;")
        + critical("shared", "slots")
        + """add.u32 %r4, %r4, 1;
        st.release.cta.shared.u32 [slots+8], %r4; setp.eq.u32 %p0, %r4, 32; ld.param.u64 %y, [out]; @%p0 st.global.u32 [%y], %r3;""",
        32,
        1,
    )
    for name, first, offset, block in (
        ("up_a_warp", 0, -4, 32),
        ("down_a_warp", 31, 4, 32),
        ("down_a_block", 95, 4, 96),
    ):
        yield form(
            f"producer_consumer_chain_{name}",
            clear
            + f"setp.eq.u32 %p0, %t, {first}; @%p0 bra PRODUCE;"
            + spin(f"ld.volatile.shared.u32 %r2, [%r23+{offset}]; setp.ne.u32 %p6, %r2, 0;")
            + "mad.lo.u32 %r0, %r2, 33, %r1; PRODUCE: or.b32 %r0, %r0, 1; st.volatile.shared.u32 [%r23], %r0;",
            block,
        )
    yield form(
        "producer_consumer_ping_pong",
        clear
        + "and.b32 %r4, %t, 1; and.b32 %r5, %t, 30; mad.lo.u32 %r5, %r5, 4, %r22;"
        + repeat(
            4,
            spin("ld.acquire.cta.shared.u32 %r2, [%r5]; setp.eq.u32 %p6, %r2, %r4;")
            + """ld.shared.u32 %r3, [%r5+4]; mad.lo.u32 %r0, %r3, 7, %r0;
        st.shared.u32 [%r5+4], %r0; add.u32 %r2, %r4, 1; st.release.cta.shared.u32 [%r5], %r2; add.u32 %r4, %r4, 2;""",
        ),
        32,
    )
    yield Form(
        "last_block_sums_after_a_fence",
        ["i32_r"],
        "mov.u32 %r2, %ctaid.x;"
        + load("%r1", 0, "%r2")
        + """ld.param.u64 %y, [out]; mad.wide.u32 %x, %r2, 4, %y;
        st.global.u32 [%x+8], %r1; fence.sc.gpu; atom.global.inc.u32 %r3, [%y], 100; setp.ne.u32 %p0, %r3, 15; @%p0 ret; fence.acq_rel.gpu; mov.u32 %r0, 0;"""
        + repeat(16, "mad.wide.u32 %x, %r25, 4, %y; ld.volatile.global.u32 %r4, [%x+8]; add.u32 %r0, %r0, %r4;")
        + "st.global.u32 [%y+4], %r0;",
        1,
        18,
        grid=16,
    )


@family
def results_unspecified() -> Iterable[Form]:
    """What the card does where PTX promises nothing, or where the bits depend on the code that the assembler picks."""

    def few(form: Form) -> Form:
        form.block = form.count = 64
        return form

    for instruction in product("div rem", INTEGERS):
        bits = width(last(instruction))
        yield few(
            op(
                instruction,
                bits,
                f"i{bits}_u",
                f"i{bits}_r",
                tag="by_zero",
                before=f"setp.eq.u32 %p0, %t, 999; selp.b{bits} {register(bits, 2)}, {register(bits, 2)}, 0, %p0;",
            )
        )
        if ".s" in instruction:
            yield few(
                op(
                    instruction,
                    bits,
                    f"i{bits}_r",
                    f"i{bits}_s",
                    tag="min_by_minus_1",
                    before=f"setp.eq.u32 %p0, %t, 63; selp.b{bits} {register(bits, 1)}, "
                    f"{register(bits, 1)}, {1 << bits - 1:#x}, %p0; selp.b{bits} {register(bits, 2)}, 3, -1, %p0;",
                )
            )
    for kind in ("u32", "s64"):
        yield op(f"bfe.{kind}", width(kind), *tables_of(kind, "r"), "count_x", "count_y", tag="past_255")
    yield op("bfi.b64", 64, "i64_r", "i64_s", "count_x", "count_y", tag="past_255")
    yield with_carry("addc.u32", "sub", "after_sub_cc")
    yield with_carry("subc.u32", "add", "after_add_cc")
    for instruction in product("abs neg", FLOATS) + ["cvt.f32.bf16"]:
        yield few(op(instruction, width(instruction.split(".")[1]), f"{last(instruction)}_nan", tag="nan"))
    for instruction in words("add.rn.f64 mul.rn.f64 div.rn.f64 min.f64 fma.rn.f64"):
        operands = ["=%d3"] * instruction.startswith("fma")
        yield few(
            op(
                instruction,
                64,
                "f64_nan",
                "=%d2",
                *operands,
                tag="different_nans",
                before="add.u32 %r1, %t, 64;"
                + load("%d2", 0, "%r1")
                + ("add.u32 %r1, %t, 128;" + load("%d3", 0, "%r1")) * len(operands),
            )
        )
    yield Form("elect_sync_leader", [], on_lanes(0x0FF0F0F0, "elect.sync %r0|%p0, 0x0ff0f0f0;" + store("%r0")), 32)
    form = mma("reals", "m16n8k8", "f32.tf32.tf32.f32")
    form.name, form.inputs = form.name + "_low_bits_set", ["reals_f32_a", "ints_f32_b", "ints_f32_b"]
    yield form
