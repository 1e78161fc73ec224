"""Integer arithmetic, logic and bits."""

from collections.abc import Iterable

from .forms import Form, family, last, literal, load, op, product, simple, store
from .operands import INTEGERS, stream, tables_of, width, words


@family
def int_add() -> Iterable[Form]:
    """Integer add, sub, neg, abs, sad, min and max."""
    yield from simple(product("add sub", "u16 s16 u32 s32 u64 s64 sat.s32") + product("add", "u16x2 s16x2"), "ab")
    yield from simple(product("min max", INTEGERS + words("u16x2 s16x2 relu.s32 relu.s16x2")), "ab")
    yield from simple(product("neg abs", "s16 s32 s64"), "u") + simple(product("sad", INTEGERS), "abc")


@family
def int_mul() -> Iterable[Form]:
    """mul, mad, their 24-bit forms, dp4a and dp2a."""
    yield from simple(product("mul", "lo hi", INTEGERS) + product("mul24", "lo hi", "u32 s32"), "ab")
    yield from simple(
        product("mad", "lo hi", INTEGERS) + product("mad24", "lo hi", "u32 s32") + product("mad mad24", "hi.sat.s32"),
        "abc",
    )
    for kind in INTEGERS[:4]:
        yield op(f"mul.wide.{kind}", 2 * width(kind), *tables_of(kind, "ab"))
        yield op(f"mad.wide.{kind}", 2 * width(kind), *tables_of(kind, "ab"), f"i{2 * width(kind)}_c")
    yield from simple(product("dp4a dp2a.lo dp2a.hi", "u32 s32", "u32 s32"), "abc")


@family
def int_div() -> Iterable[Form]:
    """div and rem, by registers and by constants; no division by zero or overflow."""
    yield from simple(product("div rem", INTEGERS), "ad")
    for instruction in product("div rem", "u32 s32 s64"):
        for divisor in (7, -16) if ".s" in instruction else (10,):
            yield op(
                instruction,
                width(last(instruction)),
                *tables_of(last(instruction), "u"),
                f"={divisor}",
                tag=f"by_{literal(divisor)}",
            )


def with_carry(instruction: str, source: str, tag: str = "", reader: str = "") -> Form:
    """`source` (add or sub) sets the carry to a random bit first; with `reader`, the output is the carry-out."""
    kind = last(instruction)
    operands = tables_of(kind, "abc" if instruction.startswith("mad") else "ab")
    form = op(instruction, width(kind), *operands, tag=tag)
    if source:
        setter = f"ld.param.u64 %x, [in{len(operands)}]; mad.wide.u32 %x, %t, 4, %x; ld.global.b32 %r5, [%x];"
        setter += "add.cc.u32 %r6, %r5, %r5;" if source == "add" else "sub.cc.u32 %r6, 0x7fffffff, %r5;"
        form.inputs.append("i32_r")
        form.body = form.body.replace(instruction, setter + instruction)
    if reader:
        form.body = form.body[: form.body.rindex("ld.param")] + f"{reader}.u32 %r7, 0, 0;" + store("%r7", size=1)
        form.out = "u8"
    return form


@family
def int_carry() -> Iterable[Form]:
    """Carry chains. A form that ends in _carry outputs its carry-out (1) or borrow-out (255)."""
    for instruction in product(
        "add.cc addc addc.cc sub.cc subc subc.cc mad.lo.cc mad.hi.cc madc.lo madc.hi madc.lo.cc madc.hi.cc",
        "u32 s32 u64",
    ):
        chain, head = "sub" if instruction.startswith("sub") else "add", instruction.split(".")[0]
        if last(instruction) == "s32" and ".hi" not in instruction:
            continue
        source = chain if head.endswith("c") else ""
        if not (source and ".cc" in instruction):
            yield with_carry(instruction, source)
        if ".cc" in instruction:
            yield with_carry(instruction, source, "carry", chain + "c")
    operands = "".join(load(f"%r{k + 1}", k) for k in range(4))
    yield Form(
        "multiply_64_by_64_chain",
        tables_of("u32", "arbs"),
        operands
        + """
        mul.lo.u32 %r5, %r1, %r3; mul.hi.u32 %r6, %r1, %r3; mad.lo.cc.u32 %r6, %r2, %r3, %r6; madc.hi.u32 %r7, %r2, %r3, 0;
        mad.lo.cc.u32 %r6, %r1, %r4, %r6; madc.hi.cc.u32 %r7, %r1, %r4, %r7; addc.u32 %r8, 0, 0;
        mad.lo.cc.u32 %r7, %r2, %r4, %r7; madc.hi.u32 %r8, %r2, %r4, %r8;"""
        + store("%r5", "%r6", "%r7", "%r8"),
        count=256,
    )


@family
def logic() -> Iterable[Form]:
    """and, or, xor, not, cnot and lop3, on bits and on predicates."""
    yield from simple(product("and or xor", "b16 b32 b64"), "rs") + simple(product("not cnot", "b16 b32 b64"), "u")
    yield from (op(i, "p", "pred", "pred") for i in product("and or xor", "pred"))
    yield from (op(i, "p", "pred") for i in product("not mov", "pred"))
    for lut in [0x96, 0xE8, 0xCA, 0x01] + stream("lop3").sample(range(2, 0x96), 4):
        yield op("lop3.b32", 32, *tables_of("b32", "rst"), f"={lut:#04x}", tag=f"{lut:#04x}")
    for combine in ("or", "and"):
        form = op(f"lop3.{combine}.b32", "p", *tables_of("b32", "abc"), "=0x80", "pred")
        form.body = form.body.replace(".b32 %p0,", ".b32 %r0|%p0,")
        yield form


@family
def shift() -> Iterable[Form]:
    """shl, shr and shf, with counts past the width."""
    for instruction in product("shl", "b16 b32 b64") + product("shr", INTEGERS + ["b32"]):
        bits = width(last(instruction))
        yield op(instruction, bits, f"i{bits}_r", "count_x")
    for instruction, count in (
        ("shl.b32", 32),
        ("shr.s32", 40),
        ("shr.u32", 32),
        ("shl.b64", 33),
        ("shr.s64", 64),
        ("shr.s16", 3),
    ):
        yield op(
            instruction, width(last(instruction)), *tables_of(last(instruction), "r"), f"={count}", tag=f"by_{count}"
        )
    for instruction in product("shf", "l r", "clamp wrap", "b32"):
        yield op(instruction, 32, "i32_r", "i32_s", "count_x")
        yield op(instruction, 32, "i32_r", "i32_s", "=37", tag="by_37")


@family
def bits() -> Iterable[Form]:
    """popc, clz, bfind, brev, bfe, bfi, fns, bmsk, szext and prmt."""
    for instruction in product("popc clz", "b32 b64") + product("bfind", "- shiftamt", INTEGERS[2:]):
        yield op(instruction, 32, *tables_of(last(instruction), "u"))
    yield from simple(product("brev", "b32 b64"), "u")
    for kind in INTEGERS[2:]:
        yield op(f"bfe.{kind}", width(kind), *tables_of(kind, "r"), "count_a", "count_b")
    yield op("bfe.s32", 32, "i32_r", "=27", "=9", tag="27_9")
    for kind in ("b32", "b64"):
        yield op(f"bfi.{kind}", width(kind), *tables_of(kind, "rs"), "count_a", "count_b")
    yield op("fns.b32", 32, "i32_r", "i32_s", "count_n", before="and.b32 %r2, %r2, 31;")
    yield from (op(i, 32, "count_x", "count_y") for i in product("bmsk", "clamp wrap", "b32"))
    yield from (op(i, 32, "i32_r", "count_x") for i in product("szext", "clamp wrap", "u32 s32"))
    yield from (op(i, 32, *tables_of("b32", "rst")) for i in product("prmt.b32", "- f4e b4e rc8 ecl ecr rc16"))
    yield op("prmt.b32", 32, "i32_r", "i32_s", "=0x8c41", tag="0x8c41")
