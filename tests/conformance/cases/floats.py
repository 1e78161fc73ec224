"""Floating-point arithmetic."""

from collections.abc import Iterable

from .forms import Form, dotted, family, op, product, simple
from .operands import ROUNDINGS


@family
def f32_add_mul() -> Iterable[Form]:
    """f32 add, sub and mul in every rounding mode, with .ftz and .sat."""
    yield from simple(
        product("add mul", ROUNDINGS, "- ftz", "- sat", "f32")
        + product("sub", ROUNDINGS, "- ftz.sat", "f32")
        + product("add sub mul", "- ftz", "f32"),
        "ab",
    )


@family
def f32_fma() -> Iterable[Form]:
    """f32 fma and mad."""
    yield from simple(
        product("fma", ROUNDINGS, "- ftz", "- sat", "f32") + product("mad", "rn rz.ftz rm.sat rp", "f32"), "abc"
    )


@family
def f32_div_sqrt() -> Iterable[Form]:
    """Correctly rounded f32 div, rcp and sqrt."""
    yield from simple(product("div", ROUNDINGS, "- ftz", "f32"), "ab") + simple(
        product("rcp sqrt", ROUNDINGS, "- ftz", "f32"), "u"
    )


@family
def f64_arithmetic() -> Iterable[Form]:
    """f64 arithmetic in every rounding mode. No row holds two different NaNs."""
    yield from simple(product("add sub mul div", ROUNDINGS, "f64") + product("add mul", "f64"), "ab")
    yield from simple(product("fma", ROUNDINGS, "f64") + ["mad.rn.f64"], "abc") + simple(
        product("rcp sqrt", ROUNDINGS, "f64"), "u"
    )


@family
def f16_arithmetic() -> Iterable[Form]:
    """f16 and f16x2 add, sub, mul and fma."""
    yield from simple(product("add sub mul", "- rn.ftz rn.sat ftz.sat", "f16 f16x2"), "ab")
    yield from simple(product("fma.rn", "- ftz", "- sat relu", "f16 f16x2"), "abc")


@family
def bf16_arithmetic() -> Iterable[Form]:
    """bf16 and bf16x2 add, sub, mul and fma."""
    yield from simple(product("add sub mul", "- rn", "bf16 bf16x2"), "ab") + simple(
        product("fma.rn", "- relu", "bf16 bf16x2"), "abc"
    )


@family
def float_min_max_sign() -> Iterable[Form]:
    """min, max, abs, neg and copysign of every float type; abs and neg see no NaN."""
    yield from simple(
        product("min max", "- ftz", "- NaN", "- xorsign.abs", "f32")
        + product("min max", "f64")
        + product("min max", "- NaN xorsign.abs", "f16 bf16")
        + product("min max", "ftz.f16 f16x2 ftz.NaN.xorsign.abs.f16x2")
        + product("min max", "- NaN.xorsign.abs", "bf16x2")
        + product("copysign", "f32 f64"),
        "ab",
    )
    yield from simple(product("abs neg", "f32 ftz.f32 f64 f16 ftz.f16 f16x2 ftz.f16x2 bf16 bf16x2"), "n")


@family
def approx() -> Iterable[Form]:
    """.approx and .full. A tolerance is the ISA's error bound plus the half ulp of a correctly rounded answer."""
    half, step = 2.0**-24, 2.0**-149
    for ftz in ("", "ftz"):
        floor = 0 if ftz else 2.5 * step
        for name, bound in (("rcp", 2**-23), ("sqrt", 2**-23), ("rsqrt", 2**-22.9), ("lg2", 2**-22)):
            yield op(dotted(name, "approx", ftz, "f32"), "f32", "f32_wide", tolerance=(bound + half, floor))
        yield op(dotted("lg2.approx", ftz, "f32"), "f32", "f32_one", tag="near_1", tolerance=(half, 2**-22))
        yield op(dotted("ex2.approx", ftz, "f32"), "f32", "f32_power", tolerance=(2**-22 + half, floor))
        for instruction in product("sin cos", "approx", [ftz], "f32"):
            yield op(instruction, "f32", "f32_angle", tolerance=(half, 2**-20.5))
            yield op(instruction, "f32", "f32_turns", tag="to_100_pi", tolerance=(half, 2**-14.7))
        for instruction in product("div", "approx full", [ftz], "f32"):
            yield op(instruction, "f32", "f32_wide", "f32_divisor", tolerance=(2**-22 + half, floor))
            yield op(
                instruction,
                "f32",
                "f32_wide",
                "i32_r",
                tag="huge_divisor",
                tolerance=(2**-22 + half, floor),
                before="and.b32 %r2, %r2, 0x807fffff; or.b32 %r2, %r2, 0x7f000000;",
            )
    yield op("tanh.approx.f32", "f32", "f32_small", tolerance=(2**-11 + half, step))
    # The ISA bounds none of these three: two keep 20 bits of the operand and of the result, and CUDA gives rsqrt 1 ulp.
    for instruction, bound in (
        ("rcp.approx.ftz.f64", 2**-18),
        ("rsqrt.approx.ftz.f64", 2**-18),
        ("rsqrt.approx.f64", 2**-51),
    ):
        yield op(instruction, "f64", "f64_wide", tolerance=(bound, 0))
    for pack in ("", "x2"):
        yield op(f"ex2.approx.f16{pack}", "f16" + pack, "f16_small", tolerance=(2**-9.9 + 2**-11, 2**-24))
        yield op(f"ex2.approx.ftz.bf16{pack}", "bf16" + pack, "bf16_small", tolerance=(2**-7 + 2**-8, 0))
        yield op(f"tanh.approx.f16{pack}", "f16" + pack, "f16_small", tolerance=(2**-11, 2**-10.987))
        yield op(f"tanh.approx.bf16{pack}", "bf16" + pack, "bf16_small", tolerance=(2**-8, 2**-8))
