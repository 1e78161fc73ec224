"""Comparison and selection."""

import itertools
import re
from collections.abc import Iterable

from .forms import Form, family, last, op, product
from .operands import FLOAT_COMPARISONS, INTEGERS, tables_of, width, words


@family
def setp_int() -> Iterable[Form]:
    """setp on integers. With two destinations, bit 0 of the output is p and bit 1 is q."""
    for instruction in (
        product("setp", "eq ne lt le gt ge", INTEGERS)
        + product("setp", "lo ls hi hs", "u16 u32 u64")
        + product("setp", "eq ne", "b16 b32 b64")
    ):
        yield op(instruction, "p", *tables_of(last(instruction), "ab"))
    yield op("setp.lt.s32", "p|q", "i32_a", "i32_b", tag="pq")
    for combine in ("and", "or", "xor"):
        yield op(f"setp.lt.{combine}.s32", "p|q", "i32_a", "i32_b", "pred")
        yield op(f"setp.hs.{combine}.u64", "p|q", "i64_a", "i64_b", "!pred", tag="not")


@family
def setp_float() -> Iterable[Form]:
    """setp and testp on floats. With two destinations, bit 0 of the output is p and bit 1 is q."""
    for instruction in product("setp", FLOAT_COMPARISONS, "f32 ftz.f32 f64 f16 bf16 f16x2") + product(
        "setp", "eq ltu ge nan", "ftz.f16 ftz.f16x2 bf16x2"
    ):
        yield op(instruction, "p|q" if instruction.endswith("x2") else "p", *tables_of(last(instruction), "ab"))
    for instruction in words("setp.lt.and.f32 setp.geu.or.f64 setp.ne.xor.f32 setp.gt.or.f16x2 setp.leu.and.bf16x2"):
        yield op(instruction, "p|q", *tables_of(last(instruction), "ab"), "!pred", tag="not")
    for instruction in product("testp", "finite infinite number notanumber normal subnormal", "f32 f64"):
        yield op(instruction, "p", *tables_of(last(instruction), "u"))


@family
def set_select() -> Iterable[Form]:
    """set, selp and slct."""
    others = itertools.cycle(
        words(
            "f32.f32 s32.f64 ftz.f32.f32 f16.f16 f16x2.f16x2 u32.f16x2 bf16.bf16 bf16x2.bf16x2 s32.bf16x2 u16.f16 "
            "f16.f32 s32.bf16 ftz.f16x2.f16x2 bf16.f32"
        )
    )
    integers = itertools.cycle(words("u32.s32 f32.s64 s32.s16 f16.s32 f32.u32 u32.s64"))
    instructions = [f"set.{c}.{kinds}" for c in FLOAT_COMPARISONS for kinds in ("u32.f32", next(others))]
    instructions += [f"set.{c}.{next(integers)}" for c in FLOAT_COMPARISONS[:6]] + product(
        "set", "lo ls hi hs", "u32.u32"
    )
    for instruction in instructions + words("set.lt.and.u32.s32 set.gtu.or.f32.f32 set.eq.xor.f16x2.f16x2"):
        combined = ["pred"] * bool(re.search(r"\.(and|or|xor)\.", instruction))
        yield op(instruction, width(instruction.split(".")[-2]), *tables_of(last(instruction), "ab"), *combined)
    for kind in words("b16 s32 u64 f32 f64"):
        yield op(f"selp.{kind}", width(kind), *tables_of(kind, "ab"), "pred")
    for instruction in words(
        "slct.b16.s32 slct.u32.s32 slct.f64.s32 slct.s16.f32 slct.ftz.s16.f32 slct.f32.f32 slct.ftz.f32.f32 slct.b64.f32"
    ):
        kind = instruction.split(".")[-2]
        yield op(instruction, width(kind), *tables_of(kind, "ab"), *tables_of(last(instruction), "u"))
