"""Conversions and moves."""

import itertools
from collections.abc import Iterable

from .forms import Form, dotted, family, load, op, product, register, store, vector
from .operands import FLOATS, INTEGERS, ROUNDINGS, tables_of, width, words


def cvt(instruction: str, into: int = 0, optional: bool = False) -> Form:
    """An 8-bit type lives in a 16-bit register, all of which is read and written."""
    to, source = instruction.split(".")[-2:]
    column = "n" if source == "bf16" and to == "f32" else "u"
    return op(
        instruction,
        into or max(width(to), 16),
        *tables_of(source.replace("8", "16"), column),
        tag=f"into_b{into}" if into else "",
        optional=optional,
    )


@family
def cvt_int_int() -> Iterable[Form]:
    """cvt between integer types, with and without .sat, and into registers wider than the type."""
    kinds = ["u8", "s8"] + INTEGERS
    for to, source in itertools.permutations(kinds, 2):
        if width(to) > width(source) or width(to) == 8 or to[0] == source[0] == "u" or (to, source) == ("s16", "u32"):
            yield cvt(f"cvt.{to}.{source}")
        yield cvt(f"cvt.sat.{to}.{source}", optional=True)
    yield from (
        cvt(i, into)
        for i, into in (("cvt.s8.s32", 32), ("cvt.u16.s8", 32), ("cvt.s16.u32", 64), ("cvt.sat.s8.s32", 32))
    )
    yield op("cvt.s32.s8", 32, "i32_r", tag="from_b32")
    yield op("cvt.s64.s32", 64, "i64_r", tag="from_b64")


@family
def cvt_int_float() -> Iterable[Form]:
    """cvt from integers to floats; in every rounding mode where the conversion can round."""
    for to, source in itertools.product(FLOATS, ["u8", "s8"] + INTEGERS):
        for rounding in ROUNDINGS if width(source) > FLOATS[to][1] + 1 else ["rn"]:
            yield cvt(f"cvt.{rounding}.{to}.{source}", optional=to == "bf16")
    yield from map(cvt, words("cvt.rn.sat.f32.s32 cvt.rz.ftz.f32.u32 cvt.rn.sat.f16.s16 cvt.rn.sat.f64.s64"))


@family
def cvt_float_int() -> Iterable[Form]:
    """cvt from floats to integers."""
    for rounding, to, source in itertools.product(words("rni rzi rmi rpi"), ["u8", "s8"] + INTEGERS, FLOATS):
        if (
            source == "f32"
            or rounding == "rzi"
            or to == "s32"
            or (source, to) in (("f64", "s64"), ("f64", "u32"), ("f64", "u64"), ("f16", "s16"), ("bf16", "u16"))
        ):
            yield cvt(f"cvt.{rounding}.{to}.{source}", optional=source == "bf16")
    yield from map(
        cvt,
        product("cvt", "rmi rpi", "ftz", "s16 s32 u32 s64", "f32")
        + words("cvt.rni.sat.u8.f32 cvt.rzi.sat.s32.f32 cvt.rzi.sat.u32.f64"),
    )
    yield from (cvt(i, 32) for i in ("cvt.rzi.s8.f32", "cvt.rni.u8.f32", "cvt.rzi.s16.f64"))


@family
def cvt_float_float() -> Iterable[Form]:
    """cvt between float types, and to integral values of the same type."""
    yield from map(
        cvt,
        product("cvt", ROUNDINGS, "f32.f64 ftz.f32.f64 f16.f32 f16.f64 bf16.f32 bf16.f64 bf16.f16 f16.bf16")
        + product("cvt", "rni rzi rmi rpi", "f32.f32 ftz.f32.f32 f64.f64 f16.f16 bf16.bf16")
        + product("cvt", "rm rp", "ftz", "f16.f32 bf16.f32")
        + product("cvt.rn.sat", "f32.f64 f16.f32 f16.f64")
        + product("cvt", "- ftz sat", "f64.f32 f32.f16")
        + product("cvt", "f64.f16 f32.bf16 ftz.f32.bf16 f64.bf16")
        + product("cvt", "ftz sat ftz.sat rni.sat", "f32.f32")
        + product("cvt.sat", "f64.f64 f16.f16"),
    )


@family
def cvt_packed() -> Iterable[Form]:
    """cvt with .relu and .satfinite, to pairs, tf32 and fp8, and cvt.pack."""
    yield from map(cvt, product("cvt", "rn rz", "relu satfinite relu.satfinite", "f16 bf16", "f32"))
    for instruction in product("cvt", "rn rz rn.relu rz.satfinite rn.relu.satfinite", "f16x2 bf16x2", "f32"):
        yield op(instruction, 32, "f32_u", "f32_b")
    for instruction in product("cvt", "rna rna.satfinite rn rz rn.relu rz.relu", "tf32.f32"):
        yield op(instruction, 32, "f32_u")
    for relu, kind in itertools.product(("", "relu"), ("e4m3x2", "e5m2x2")):
        yield op(dotted("cvt.rn.satfinite", relu, kind, "f32"), 16, "f32_u", "f32_b")
        yield op(dotted("cvt.rn.satfinite", relu, kind, "f16x2"), 16, "f16x2_u")
        yield op(
            dotted("cvt.rn", relu, "f16x2", kind),
            32,
            "i16_r",
            before="and.b16 %h1, %h1, 0xff00; cvt.u16.u32 %h2, %t; or.b16 %h1, %h1, %h2;",
        )
    yield from (op(i, 32, "i32_u", "i32_b") for i in product("cvt.pack.sat", "u16 s16", "s32"))
    yield from (op(i, 32, "i32_u", "count_n", "i32_r") for i in product("cvt.pack.sat", "u8 s8 u4 s4 u2 s2", "s32.b32"))


@family
def mov() -> Iterable[Form]:
    """mov: packing and unpacking, literals and special registers."""
    for whole, part in ((32, 16), (64, 32), (64, 16), (128, 64)):
        n, kind = whole // part, f"i{part}"
        parts, packed = [register(part, k + 1) for k in range(n)], register(whole, 0)
        fetch = "".join(load(p, k) for k, p in enumerate(parts))
        yield Form(
            f"mov_b{whole}_pack_b{part}",
            tables_of(kind, "rstu"[:n]),
            fetch + f"mov.b{whole} {packed}, {vector(parts)};" + store(packed),
            count=64 * n,
            out=f"u{part}",
        )
        yield Form(
            f"mov_b{whole}_unpack_b{part}",
            ["i64_r"],
            load(packed) + f"mov.b{whole} {vector(parts)}, {packed};" + store(*parts[::-1]),
            count=64 * n,
            out=f"u{part}",
        )
    yield Form("mov_b64_unpack_sink", ["i64_r"], load("%d1") + "mov.b64 {_, %r1}, %d1;" + store("%r1"))
    yield Form(
        "mov_b32_unpack_b8",
        ["i32_r"],
        ".reg .b8 %b<4>;"
        + load("%r1")
        + "mov.b32 {%b0, %b1, %b2, %b3}, %r1; mov.b32 %r2, {%b2, %b0, %b3, %b1};"
        + store("%r2"),
    )
    for kind, literals in (
        ("b32", "-1 0x7fffffff 017 0b101 42U (3<<4)|1 WARP_SZ"),
        ("f32", "0f3f800001 1.5 -0.0 0.1 1e-40 0d3ff0000010000001"),
        ("b64", "-1 0x8000000000000000 4294967296 ~5"),
        ("f64", "0d7ff0000000000000 0.1 -2.5e300"),
    ):
        names = [register(width(kind), k) for k in range(len(literals.split()))]
        yield Form(
            f"mov_{kind}_literals",
            [],
            "".join(f"mov.{kind} {n}, {v};" for n, v in zip(names, literals.split())) + store(*names),
            1,
            len(names),
            f"u{width(kind)}",
        )
    linear = "mov.u32 %r9, 0;" + "".join(
        f"mov.u32 %r7, %n{r}.{a}; mov.u32 %r8, %{r}.{a}; mad.lo.u32 %r9, %r9, %r7, %r8;"
        for r in ("ctaid", "tid")
        for a in "zyx"
    )
    for special in words("tid ntid ctaid nctaid"):
        body = "mov.u32 %r0, 0;" + "".join(f"mov.u32 %r1, %{special}.{a}; mad.lo.u32 %r0, %r0, 16, %r1;" for a in "zyx")
        yield Form(f"mov_{special}", [], linear + body + store("%r0", index="%r9"), [3, 2, 2], 144, grid=[2, 3, 2])
    for special in words("laneid lanemask_eq lanemask_lt lanemask_le lanemask_gt lanemask_ge"):
        yield Form(
            f"mov_{special}", [], linear + f"mov.u32 %r0, %{special};" + store("%r0", index="%r9"), [5, 3, 3], 45
        )
    yield Form("mov_dynamic_smem_size", [], "mov.u32 %r0, %dynamic_smem_size;" + store("%r0"), 1, shared=1040)
