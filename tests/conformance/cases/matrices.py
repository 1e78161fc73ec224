"""Matrix loads and tensor cores."""

import re
from collections.abc import Iterable

from .forms import Form, address, dotted, family, load, named, product, register, store, vector
from .memory import copy_to_shared
from .operands import width
from .warps import READ_TILE


@family
def ldmatrix() -> Iterable[Form]:
    """ldmatrix, stmatrix and movmatrix, with scattered rows."""
    row = "mad.lo.u32 %r5, %t, 5, 3; and.b32 %r5, %r5, 63; mov.u64 %y, tile; mad.wide.u32 %y, %r5, 16, %y;"
    for n, trans, space in [(n, t, "shared") for n in (1, 2, 4) for t in ("", "trans")] + [(4, "", "")]:
        names, shape = [f"%r{k}" for k in range(n)], dotted(f"sync.aligned.m8n8.x{n}", trans, space, "b16")
        start, name = (
            copy_to_shared() + row + "cvta.shared.u64 %y, %y;" * (not space),
            named(f"x{n}", trans, "generic" * (not space)),
        )
        yield Form(
            f"ldmatrix_{name}",
            ["i32_r"],
            start + f"ldmatrix.{shape} {vector(names)}, [%y];" + store(*names),
            count=64 * n,
        )
        yield Form(
            f"stmatrix_{name}",
            ["i32_r", "i32_s"],
            start + address("in1", 16) + "ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%x];"
            f"stmatrix.{shape} [%y], {vector(names)}; bar.sync 0;" + READ_TILE,
            count=256,
        )
    yield Form(
        "movmatrix_trans", ["i32_r"], load("%r1") + "movmatrix.sync.aligned.m8n8.trans.b16 %r0, %r1;" + store("%r0")
    )


def element_bits(kind: str) -> int:
    return 8 if kind[0] == "e" else width(kind)


def matrix_inputs(flavour: str, a: str, b: str, c: str) -> list[str]:
    if c == "s32":
        return ["i32_r", "i32_s", "i32_c"]
    return [
        f"{flavour}_{'f32' if (flavour, k) == ('ints', 'tf32') else k}_{column}"
        for k, column in ((a, "a"), (b, "b"), (c, "b"))
    ]


def mma(flavour: str, shape: str, kinds: str, layout: str = "row.col", modifier: str = "", suffix: str = "") -> Form:
    """One warp. Its fragments are consecutive words of the tables; the output is each thread's fragment of D."""
    (m, n, k), (d, a, b, c) = map(int, re.findall(r"\d+", shape)), kinds.split(".")
    lanes, word = 8 if (shape, a) == ("m8n8k4", "f16") else 32, 64 if d == "f64" else 32
    sizes = [
        elements * element_bits(kind) // (lanes * word)
        for elements, kind in ((m * k, a), (k * n, b), (m * n, c), (m * n, d))
    ]
    fragments, body = [[register(word, 8 * f + i) for i in range(size)] for f, size in enumerate(sizes)], ""
    for source, names in enumerate(fragments[:3]):
        body += address(f"in{source}", len(names) * word // 8) + "".join(
            f"ld.global.b{word} {r}, [%x+{i * word // 8}];" for i, r in enumerate(names)
        )
    body += f"{dotted('mma.sync.aligned', shape, layout, modifier, kinds, suffix)} {', '.join(vector(fragments[f]) for f in (3, 0, 1, 2))};"
    tolerance = (
        {"f16": (2**-10, 2**-8), "f32": (2**-22, k * 2**-22), "f64": (2**-51, k * 2**-51)}[d]
        if flavour == "reals"
        else None
    )
    return Form(
        named("mma", shape, layout * (lanes == 8), modifier, kinds, suffix),
        matrix_inputs(flavour, a, b, c),
        body + store(*fragments[3]),
        32,
        m * n * 32 // lanes,
        d if tolerance else f"u{width(d)}",
        tolerance,
    )


def float_mma(flavour: str):
    for shape in ("m16n8k8", "m16n8k16"):
        yield from (mma(flavour, shape, kinds) for kinds in ("f16.f16.f16.f16", "f32.f16.f16.f32", "f32.bf16.bf16.f32"))
    yield from (mma(flavour, shape, "f32.tf32.tf32.f32") for shape in ("m16n8k4", "m16n8k8"))
    yield from (mma(flavour, shape, "f64.f64.f64.f64") for shape in ("m8n8k4", "m16n8k4", "m16n8k8", "m16n8k16"))
    yield from (
        mma(flavour, "m16n8k32", kinds)
        for kinds in product("f32", "e4m3 e5m2", "e4m3 e5m2", "f32") + ["f16.e4m3.e5m2.f16"]
    )
    yield mma(flavour, "m16n8k16", "f32.e4m3.e4m3.f32")
    yield from (
        mma(flavour, "m8n8k4", kinds, layout)
        for kinds, layout in (("f32.f16.f16.f32", "row.col"), ("f16.f16.f16.f16", "col.row"))
    )


@family
def mma_exact() -> Iterable[Form]:
    """mma.sync on integers, and on floats that hold small integers, so that nothing rounds."""
    yield from float_mma("ints")
    for shape in ("m8n8k16", "m16n8k16", "m16n8k32"):
        yield from (mma("ints", shape, kinds) for kinds in product("s32", "s8 u8", "s8 u8", "s32"))
        yield mma("ints", shape, "s32.s8.s8.s32", modifier="satfinite")
    yield from (
        mma("ints", shape, kinds)
        for shape, kinds in (("m8n8k32", "s32.s4.s4.s32"), ("m16n8k32", "s32.u4.s4.s32"), ("m16n8k64", "s32.s4.u4.s32"))
    )
    yield from (
        mma("ints", shape, "s32.b1.b1.s32", suffix=suffix)
        for shape, suffix in (("m8n8k128", "xor.popc"), ("m16n8k256", "and.popc"))
    )


@family
def mma_rounded() -> Iterable[Form]:
    """Floating-point mma.sync on random values in [-1, 1]. PTX fixes neither the order nor the rounding of the sum."""
    yield from float_mma("reals")


@family
def wmma() -> Iterable[Form]:
    """wmma.load, wmma.mma and wmma.store together, on small integers; the fragments' layout stays unobserved."""

    def form(shape: str, kind: str, c: str, d: str, layouts: str, saturate: str = "", variant: str = "") -> Form:
        (m, n, k), (la, lb, lc, ld_) = map(int, re.findall(r"\d+", shape)), layouts.split()
        word = 64 if kind == "f64" else 32
        sizes = [8 if kind == "f16" else elements * width(kind) // (32 * word) for elements in (m * k, k * n)] + [
            m * n * width(t) // (32 * word) for t in (c, d)
        ]
        fa, fb, fc, fd = (vector([register(word, 20 + 8 * f + i) for i in range(size)]) for f, size in enumerate(sizes))
        body, stride = "", ", 32" * (variant == "stride_32")
        for source, (part, layout, t, names) in enumerate((("a", la, kind, fa), ("b", lb, kind, fb), ("c", lc, c, fc))):
            space = "" if variant == "generic" else "shared" if (variant, part) == ("shared", "a") else "global"
            body += copy_to_shared() + "mov.u64 %y, tile;" if space == "shared" else f"ld.param.u64 %y, [in{source}];"
            body += f"{dotted('wmma.load', part, 'sync.aligned', layout, shape, space, t)} {names}, [%y]{stride * (part != 'c')};"
        kinds = f"{d}.{c}" if kind == "f16" else f"{d}.{kind}.{kind}.{c}"
        body += (
            f"{dotted('wmma.mma.sync.aligned', la, lb, shape, kinds, saturate)} {fd}, {fa}, {fb}, {fc};"
            f"ld.param.u64 %y, [out]; {dotted('wmma.store.d.sync.aligned', ld_, shape, 'global' * (variant != 'generic'), d)} [%y], {fd};"
        )
        return Form(
            named("wmma", shape, d, kind, c, *layouts.split(), saturate, variant),
            matrix_inputs("ints", kind, kind, c),
            body,
            32,
            m * n,
            f"u{width(d)}",
        )

    yield from (
        form("m16n16k16", "f16", "f32", "f32", layouts)
        for layouts in ("row col row row", "row row col row", "col row row col", "col col col col")
    )
    yield from (
        form("m16n16k16", "f16", c, d, "row col row row") for c, d in (("f16", "f16"), ("f16", "f32"), ("f32", "f16"))
    )
    yield from (
        form("m16n16k16", "f16", "f32", "f32", "row col row row", variant=v) for v in ("stride_32", "shared", "generic")
    )
    for shape in ("m32n8k16", "m8n32k16"):
        yield from (
            form(shape, "f16", "f32", "f32", "row col row row"),
            form(shape, "f16", "f16", "f16", "col row col col"),
        )
    for shape in ("m16n16k16", "m32n8k16", "m8n32k16"):
        yield from (
            form(shape, "bf16", "f32", "f32", "row col row row"),
            form(shape, "s8", "s32", "s32", "row col row row"),
        )
    yield form("m16n16k16", "u8", "s32", "s32", "col row col row", "satfinite")
    for layouts in ("row col row row", "col row col row"):
        yield from (form("m16n16k8", "tf32", "f32", "f32", layouts), form("m8n8k4", "f64", "f64", "f64", layouts))
