"""Loads, stores, addresses and atomics."""

import itertools
import re
from collections.abc import Iterable

from .forms import Form, address, dotted, family, last, load, named, product, register, size_of, store, vector
from .operands import INTEGERS, ROWS, options, stream, tables_of, width, words

CONSTANTS = ".const .align 16 .b8 constants[2048];"  # the workload fills it with the table i64_s
QUAD = "{%r10, %r11, %r12, %r13}"


def copy_to_shared(source: int = 0) -> str:
    """Each thread copies its 16 bytes of a table into `tile`."""
    return (
        ".shared .align 128 .b8 tile[1024];" + address(f"in{source}", 16) + f"ld.global.v4.b32 {QUAD}, [%x];"
        f"mov.u32 %r14, tile; mad.lo.u32 %r14, %t, 16, %r14; st.shared.v4.b32 [%r14], {QUAD}; bar.sync 0;"
    )


def copy_to_local() -> str:
    return (
        ".local .align 16 .b8 frame[32];"
        + address("in0", 32)
        + "".join(f"ld.global.v4.b32 {QUAD}, [%x+{at}]; st.local.v4.b32 [frame+{at}], {QUAD};" for at in (0, 16))
    )


def pick(target: str, choices: list[str]) -> str:
    """Neighbouring lanes choose different addresses, so the assembler cannot know the state space."""
    return f"rem.u32 %r15, %t, {len(choices)}; mov.b64 {target}, {choices[0]};" + "".join(
        f"setp.eq.u32 %p5, %r15, {k}; selp.b64 {target}, {c}, {target}, %p5;" for k, c in enumerate(choices) if k
    )


def access(shape: str) -> tuple[str, list[str], int]:
    """For "v2.s8/32", that is two s8 in 32-bit registers: the type, the registers and the size in bytes."""
    kind, _, wide = shape.partition("/")
    n, bits = int(kind[1]) if kind[0] == "v" else 1, width(kind.split(".")[-1])
    return kind, [register(int(wide or bits), k) for k in range(n)], n * bits // 8


def load_form(space: str, shape: str, modifiers: str = "") -> Form:
    kind, names, size = access(shape)
    setup, span, extra = (
        {
            "shared": copy_to_shared() + "mov.u64 %y, tile;",
            "local": copy_to_local() + "mov.u64 %y, frame;",
            "const": "mov.u64 %y, constants;",
            "param": "mov.u64 %y, blob;",
            "generic": copy_to_shared()
            + copy_to_local()
            + "ld.param.u64 %d5, [in0]; cvta.global.u64 %d5, %d5; cvta.shared.u64 %d6, tile;"
            "cvta.local.u64 %d7, frame; cvta.const.u64 %d8, constants;" + pick("%y", ["%d5", "%d6", "%d7", "%d8"]),
        }.get(space, "ld.param.u64 %y, [in0];"),
        512 if space in ("global", "shared", "const") else 32,
        None,
    )
    if space == "param":
        words = ", ".join(f"{{s64: {stream(f'blob{k}').getrandbits(64) - 2**63}}}" for k in range(4))
        extra = (".param .align 16 .b8 blob[32]", f"{{struct: [{words}]}}")
    instruction = modifiers.format(space) if modifiers else dotted("ld", "" if space == "generic" else space)
    body = (
        f"{setup} mul.lo.u32 %r16, %t, 11; shr.u32 %r16, %r16, 2; mul.lo.u32 %r16, %r16, {size}; and.b32 %r16, %r16, {span - 1};"
        f"cvt.u64.u32 %d4, %r16; add.u64 %y, %y, %d4; {instruction}.{kind} {vector(names) if names[1:] else names[0]}, [%y];"
    )
    bits = min(8 * size_of(names[0]), 64)
    return Form(
        named(instruction, "generic" * (space == "generic"), kind, f"into_b{bits}" * ("/" in shape)),
        ["i64_r"] * (space not in ("const", "param")),
        body + store(*names),
        32,
        32 * len(names) * size_of(names[0]) * 8 // bits,
        f"u{bits}",
        extra=extra,
        module=CONSTANTS * (space in ("const", "generic")),
    )


@family
def ld() -> Iterable[Form]:
    """ld of every width from every state space, extended into wider registers. Generic loads mix four spaces in a warp."""
    for space in words("global shared local const param generic"):
        for shape in words("u8/32 s8/32 s8/64 u16/64 s16/32 u32 s32/64 f64 v4.s8/16 v2.s16/32 v4.f32 v2.u64"):
            yield load_form(space, shape)
    for shape in words("s8/16 b8/16 b16 u32/64 s16/64 f32 b128 v2.u8/16 v4.u16 v2.b32"):
        yield load_form("global", shape)
    for modifiers in words(
        "ld.{}.nc ld.{}.cg ld.{}.cs ld.{}.lu ld.{}.cv ld.volatile.{} ld.relaxed.gpu.{} ld.acquire.sys.{} ld.{}.nc.L1::no_allocate.L2::128B"
    ):
        yield load_form("global", "s16/32", modifiers)
    yield load_form("shared", "v2.u32", "ld.volatile.{}::cta")
    yield Form(
        "ld_global_negative_offset",
        ["i32_r"],
        address("in0", 4) + "add.u64 %x, %x, 64; ld.global.u32 %r0, [%x+-24];" + store("%r0"),
    )
    yield Form("ldu_global_u32", ["i32_r"], "ld.param.u64 %x, [in0]; ldu.global.u32 %r0, [%x+12];" + store("%r0"), 32)
    for space in ("global", "const"):
        yield Form(
            f"ld_{space}_initialized",
            [],
            f"mov.u64 %y, {space}_values; mad.wide.u32 %y, %t, 2, %y; ld.{space}.s16 %r0, [%y];" + store("%r0"),
            8,
            module=f".{space} .align 2 .s16 {space}_values[8] = {{1, -2, 0x7fff, -32768, 77}};",
        )
    yield Form(
        "ld_shared_dynamic",
        ["i32_r"],
        load("%r1")
        + """mov.u32 %r2, dynamic; mad.lo.u32 %r3, %t, 1000, %r2; st.shared.u32 [%r3], %r1;
        bar.sync 0; xor.b32 %r4, %t, 37; mad.lo.u32 %r3, %r4, 1000, %r2; ld.shared.u32 %r0, [%r3];"""
        + store("%r0"),
        shared=64000,
        module=".extern .shared .align 16 .b8 dynamic[];",
    )


def store_form(space: str, shape: str, modifiers: str = "") -> Form:
    """Each thread stores into its own 16 bytes, which held a pattern, and outputs all 16."""
    kind, names, size = access(shape)
    own = dict(
        shared=".shared .align 16 .b8 tile[512]; mov.u64 %d6, tile; mad.wide.u32 %d6, %t, 16, %d6;",
        local=".local .align 16 .b8 frame[16]; mov.u64 %d7, frame;",
        **{"global": address("out", 16, into="%d5")},
    )
    if space == "generic":
        setup = (
            "".join(own.values())
            + "cvta.global.u64 %d5, %d5; cvta.shared.u64 %d6, %d6; cvta.local.u64 %d7, %d7;"
            + pick("%y", ["%d5", "%d6", "%d7"])
        )
    else:
        setup = own[space] + f"mov.b64 %y, { {'shared': '%d6', 'local': '%d7'}.get(space, '%d5') };"
    where = "" if space == "generic" else "." + space
    instruction = modifiers.format(space) if modifiers else "st" + where
    fetch = address("in0", 32) + "".join(
        f"ld.global.b{8 * size_of(n)} {n}, [%x+{k * size_of(n)}];" for k, n in enumerate(names)
    )
    body = (
        f"{setup}{fetch} mov.b32 %r10, 0x55; st{where}.v4.b32 [%y], {{%r10, %r10, %r10, %r10}};"
        f"mul.lo.u32 %r16, %t, {size}; and.b32 %r16, %r16, 15; cvt.u64.u32 %d4, %r16; add.u64 %d4, %d4, %y;"
        f"{instruction}.{kind} [%d4], {vector(names) if names[1:] else names[0]}; bar.sync 0; ld{where}.v4.b32 {QUAD}, [%y];"
        + address("out", 16)
        + f"st.global.v4.b32 [%x], {QUAD};"
    )
    return Form(
        named(instruction, "generic" * (space == "generic"), kind, f"from_b{8 * size_of(names[0])}" * ("/" in shape)),
        ["i64_r"],
        body,
        16,
        64,
    )


@family
def st() -> Iterable[Form]:
    """st of every width to every state space, truncated from wider registers. Generic stores mix three spaces in a warp."""
    for space in words("global shared local generic"):
        for shape in words("u8/32 s16/64 u32 f64 v4.u8/16 v2.u16 v4.f32 v2.u64"):
            yield store_form(space, shape)
    yield from (store_form("global", shape) for shape in words("s8/16 b16 u32/64 b128 v2.u8/32 v4.b16 v2.f32"))
    for modifiers in words("st.{}.cg st.{}.cs st.{}.wt st.volatile.{} st.relaxed.gpu.{} st.release.sys.{}"):
        yield store_form("global", "u16/32", modifiers)


@family
def cvta() -> Iterable[Form]:
    """cvta in both directions, and isspacep. No output holds an address."""
    pointers = (
        copy_to_shared()
        + copy_to_local()
        + "ld.param.u64 %d5, [in0]; cvta.global.u64 %d5, %d5; cvta.shared.u64 %d6, tile;"
        "cvta.local.u64 %d7, frame; cvta.const.u64 %d8, constants; and.b32 %r1, %t, 28; cvt.u64.u32 %d1, %r1;"
    )
    for space in words("global shared local const shared::cta shared::cluster"):
        choices = ["%d5", "%d6", "%d7"] + ["%d8"] * (
            space != "global"
        )  # the const window may lie inside the global one
        yield Form(
            named("isspacep", space),
            ["i64_r"],
            pointers + pick("%y", choices) + f"add.u64 %y, %y, %d1; isspacep.{space} %p0, %y;"
            "selp.u32 %r0, 1, 0, %p0;" + store("%r0"),
            32,
            module=CONSTANTS,
        )
    for space, base in (("global", "%d5"), ("shared", "%d6"), ("local", "%d7"), ("const", "%d8")):
        yield Form(
            f"cvta_{space}_u64",
            ["i64_r"],
            pointers + f"add.u64 %y, {base}, %d1; ld.u32 %r0, [%y];" + store("%r0"),
            32,
            module=CONSTANTS,
        )
        yield Form(
            f"cvta_to_{space}_u64",
            ["i64_r"],
            pointers + f"add.u64 %y, {base}, %d1; cvta.to.{space}.u64 %y, %y; ld.{space}.u32 %r0, [%y];" + store("%r0"),
            32,
            module=CONSTANTS,
        )
    yield Form(
        "cvta_to_shared_truncated_to_u32",
        ["i64_r"],
        copy_to_shared() + "cvta.shared.u64 %y, tile; mad.wide.u32 %y, %t, 12, %y;"
        "cvta.to.shared.u64 %y, %y; cvt.u32.u64 %r1, %y; ld.shared.u32 %r0, [%r1+4];" + store("%r0"),
        32,
    )
    yield Form(
        "cvta_param_u64",
        [],
        "mov.u64 %y, blob; cvta.param.u64 %y, %y; mad.wide.u32 %y, %t, 4, %y; ld.u32 %r0, [%y];" + store("%r0"),
        4,
        extra=(".param .align 4 .b8 blob[16]", "{struct: [{s32: 5}, {s32: -6}, {f32: 0.5}, {u32: 8}]}"),
    )
    yield Form(
        "cvta_generic_initializer",
        [],
        "ld.global.u64 %y, [pointer]; mad.wide.u32 %y, %t, 4, %y; ld.u32 %r0, [%y];" + store("%r0"),
        3,
        module=".global .align 4 .u32 pointee[4] = {11, 22, 33, 44};\n.global .align 8 .u64 pointer = generic(pointee)+4;",
    )


def atomic(head: str, space: str, operation: str, rows: int) -> Form:
    """Each thread has its own cell, which starts as a. The output is the cell's new value; atom also folds in
    (returned value xor a), which is zero when it is right. Fewer rows than the table's are spread over it."""
    kind = last(operation)
    bits, where = width(kind), "" if space == "generic" else "." + space
    old, a, b, c, new = (register(bits, k) for k in range(5))
    inputs, rows = tables_of(kind, "abc" if "cas" in operation else "ab"), min(rows, options.rows)
    cell = f".shared .align 8 .b8 cells[{rows * bits // 8}]; mov.u64 %y, cells; mad.wide.u32 %y, %t, {bits // 8}, %y;"
    cell = {
        "shared": cell,
        "generic": cell
        + "cvta.shared.u64 %d6, %y;"
        + address("out", bits // 8, into="%d5")
        + "cvta.global.u64 %d5, %d5;"
        + pick("%y", ["%d5", "%d6"]),
    }.get(space, address("out", bits // 8, into="%y"))
    body = f"mul.lo.u32 %r9, %t, {ROWS // rows};" + "".join(
        load(r, k, "%r9") for k, r in enumerate([a, b, c][: len(inputs)])
    )
    returns = head.startswith("atom")
    body += (
        f"{cell} st{where}.b{bits} [%y], {a}; bar.sync 0; {head}{where}.{operation} {f'{old}, ' * returns}[%y], {b}{f', {c}' * ('cas' in operation)};"
        f"bar.sync 0; ld.volatile{where}.b{bits} {new}, [%y];"
        + f"xor.b{bits} {old}, {old}, {a}; xor.b{bits} {new}, {new}, {old};"
        * returns
    )
    return Form(named(head, space, operation), inputs, body + store(new), rows, out=f"u{bits}")


REDUCTIONS = (
    product("and or xor", "b32 b64")
    + product("add", "u32 s32 u64 f32 f64")
    + product("inc dec", "u32")
    + product("min max", INTEGERS[2:])
    + product("add.noftz", "f16 f16x2 bf16 bf16x2")
)


@family
def atom() -> Iterable[Form]:
    """atom, each thread on a cell of its own. The output is the cell afterwards, if the returned value was right."""
    for space, operation in itertools.product(
        ("global", "shared"), REDUCTIONS + product("exch cas", "b32 b64") + ["cas.b16"]
    ):
        yield atomic(
            "atom",
            space,
            operation,
            256 if "f" in last(operation) else 64 if operation[-3] == "b" and "cas" not in operation else 128,
        )
    yield from (
        atomic("atom", "generic", operation, 128) for operation in words("add.u32 add.f32 max.s64 cas.b32 inc.u32")
    )
    yield from (
        atomic(head, "global", "add.u32", 32)
        for head in words("atom.acquire.gpu atom.release.cta atom.acq_rel.sys atom.relaxed.cluster")
    )
    for operation, kind in (
        ("add.v2.f32", "f32"),
        ("add.v4.f32", "f32"),
        ("add.noftz.v2.f16x2", "f16x2"),
        ("max.noftz.v4.bf16x2", "bf16x2"),
        ("min.noftz.v2.f16x2", "f16x2"),
    ):
        n = int(re.findall(r"v(\d)", operation)[0])
        a, b, old = (vector([f"%r{base + k}" for k in range(n)]) for base in (0, 4, 8))
        yield Form(
            named("atom.global", operation),
            tables_of(kind, "ab"),
            address("in0", 4 * n)
            + f"ld.global.v{n}.b32 {a}, [%x];"
            + address("in1", 4 * n)
            + f"ld.global.v{n}.b32 {b}, [%x];"
            + address("out", 4 * n)
            + f"st.global.v{n}.b32 [%x], {a}; bar.sync 0; atom.global.{operation} {old}, [%x], {b};",
            options.rows // n,
            options.rows,
        )
    for operation, operands in (("exch", "%q2"), ("cas", "%q2, %q3")):
        yield Form(
            f"atom_global_{operation}_b128",
            tables_of("b64", "rst"),
            load("%q1")
            + load("%q2", 1)
            + load("%q3", 2)
            + "setp.lt.u32 %p0, %t, 8; selp.u32 %r1, %t, 0, %p0;"
            + load("%q2", 0, "%r1")
            + address("out", 32)
            + f"st.global.b128 [%x], %q1; bar.sync 0; atom.global.{operation}.b128 %q0, [%x], {operands}; st.global.b128 [%x+16], %q0;",
            16,
            64,
            "u64",
        )


@family
def red() -> Iterable[Form]:
    """red on private cells, then atom and red from many threads at once where the order cannot matter."""
    yield from (atomic("red", "global", operation, 128 if "f" in last(operation) else 64) for operation in REDUCTIONS)
    yield from (
        atomic("red", "shared", operation, 64)
        for operation in words("add.u32 add.u64 add.f32 xor.b32 min.s32 max.u64 dec.u32 add.noftz.f16x2")
    )
    for head, space, operation in itertools.product(
        ["atom"], ("global", "shared"), words("add.u32 add.u64 add.f32 add.f64 add.noftz.f16 max.s32 xor.b64 inc.u32")
    ):
        kind = last(operation)
        bits = width(kind)
        value, head = register(bits, 1), "red" if operation in ("add.f32", "xor.b64") else head
        fetch = (
            load("%r2") + f"shr.s32 %r2, %r2, 29; cvt.rn.{kind}.s32 {value}, %r2;"
            if "f" in kind
            else "mov.u32 %r1, 11;"
            if "inc" in operation
            else load(value)
        )
        base = (
            "ld.param.u64 %y, [out];"
            if space == "global"
            else (
                f".shared .align 8 .b8 cells[2048]; mov.u64 %y, cells; mad.wide.u32 %d5, %t, {bits // 8}, %y; st.shared.b{bits} [%d5], 0; bar.sync 0;"
            )
        )
        body = (
            f"{fetch}{base} mul.lo.u32 %r3, %t, %t; rem.u32 %r3, %r3, 13; mad.wide.u32 %d6, %r3, {bits // 8}, %y;"
            f"{head}.{space}.{operation} {f'{register(bits, 0)}, ' * (head == 'atom')}[%d6], {value};"
        )
        if space == "shared":
            body += f"bar.sync 0; setp.ge.u32 %p0, %t, 13; @%p0 ret; ld.shared.b{bits} {value}, [%d5];" + store(value)
        yield Form(
            named(head, space, operation, "contended"),
            ["i32_r" if "f" in kind else f"i{bits}_r"],
            body,
            256,
            13,
            f"u{bits}",
            grid=3 if space == "global" else 1,
        )
    yield Form(
        "atom_global_add_u32_tickets_are_unique",
        [],
        """ld.param.u64 %y, [out]; atom.global.add.u32 %r0, [%y], 1;
        mad.wide.u32 %y, %r0, 4, %y; red.global.add.u32 [%y+4], 1;""",
        48,
        145,
        grid=3,
    )
    yield Form(
        "atom_global_cas_b32_retry_loop",
        ["i32_r"],
        load("%r1")
        + """ld.param.u64 %y, [out]; mov.u32 %r2, 0;
        AGAIN: mov.u32 %r3, %r2; add.u32 %r4, %r3, %r1; atom.global.cas.b32 %r2, [%y], %r3, %r4; setp.ne.u32 %p0, %r2, %r3; @%p0 bra AGAIN;""",
        count=1,
    )
