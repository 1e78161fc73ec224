"""The tables of operands: edge cases first, then seeded random values."""

import argparse
import functools
import itertools
import math
import random
import re

import numpy as np


def words(text: str) -> list[str]:
    return text.split()


ROWS = 256
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}  # bits of exponent and of fraction
INTEGERS = words("u16 s16 u32 s32 u64 s64")
ROUNDINGS = words("rn rz rm rp")
FLOAT_COMPARISONS = words("eq ne lt le gt ge equ neu ltu leu gtu geu num nan")
FULL = "0xffffffff"
SPIN_LIMIT = 1 << 20  # every wait gives up after this many tries, so that no kernel can hang
options = argparse.Namespace(seed=1, edges=None, rows=ROWS)


def width(kind: str) -> int:
    return int(re.findall(r"\d+", kind)[0]) * (2 if kind.endswith("x2") else 1)


def stream(name: str) -> random.Random:
    return random.Random(f"{options.seed}/{name}")


def bits_of(kind: str, value: float) -> int:
    with np.errstate(all="ignore"):
        if kind == "bf16":
            bits = bits_of("f32", value)
            return 0x7FC0 if math.isnan(value) else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        size = width(kind) // 8
        return int(np.array(value, "f8").astype(f"f{size}").view(f"u{size}"))


def value_of(kind: str, bits: int) -> float:
    if kind == "bf16":
        return value_of("f32", bits << 16)
    return float(np.array(bits, f"u{width(kind) // 8}").view(f"f{width(kind) // 8}"))


def filled(rng: random.Random, edges: list, draw) -> list:
    """The edge cases followed by random rows; under --edges, a random mixture of the two."""
    if options.edges is not None:
        return [rng.choice(edges) if edges and rng.random() < options.edges else draw() for _ in range(ROWS)]
    assert len(edges) <= ROWS, len(edges)
    return edges + [draw() for _ in range(ROWS - len(edges))]


def columns(names: str, rows: list[tuple]) -> dict[str, list[int]]:
    return dict(zip(names, map(list, zip(*rows))))


@functools.cache
def integer_tables(bits: int) -> dict[str, list[int]]:
    """a, b, c: crossed edges. d: b without undefined divisions. u: for one operand. r, s, t: mostly random."""
    rng, mask, sign = stream(f"i{bits}"), 2**bits - 1, 2 ** (bits - 1)
    half, mixed = 2 ** (bits // 2), 0x80FF7F01FF807F81 >> (64 - bits)
    edges = [
        v & mask
        for v in (
            0,
            1,
            -1,
            2,
            -7,
            sign,
            sign + 1,
            sign - 1,
            half - 1,
            half,
            half // 2,
            mixed,
            0x800000 if bits > 16 else 0x4000,
        )
    ]
    single = [0, 3, 5, 100, 65504, 65519, 65520]
    single += [2**k + d for k in (1, 7, 8, 15, 16, 23, 24, 31, 32, 53, 63) for d in (-1, 0, 1)]
    for p in (8, 11, 24, 53):  # ties, and values just past a tie, of each float format
        single += [2**p + 1, 2**p + 3, 2 ** (p + 1) - 1]
        single += [2**top + 2 ** (top - p) + d for top in (bits - 2, bits - 1) if top > p for d in (-1, 0, 1)]
    single = list(dict.fromkeys(s * v & mask for v in single if v <= mask for s in (1, -1)))

    def draw() -> int:
        if (choice := rng.random()) < 0.1:
            return rng.choice(single)
        return (
            rng.getrandbits(bits)
            if choice < 0.55
            else rng.choice((1, -1)) * rng.getrandbits(rng.randint(1, bits)) & mask
        )

    def row() -> tuple:
        a, choice = draw(), rng.random()
        return a, a if choice < 0.08 else a ^ rng.getrandbits(bits // 2) if choice < 0.2 else draw(), draw()

    tables = columns("abc", filled(rng, [(a, b, rng.choice(edges)) for a in edges for b in edges], row))
    tables["d"] = [3 if b == 0 or (a, b) == (sign, mask) else b for a, b in zip(tables["a"], tables["b"])]
    tables["u"] = filled(rng, single, draw)
    for name in "rst":
        tables[name] = [rng.choice(edges) if rng.random() < 0.08 else rng.getrandbits(bits) for _ in range(ROWS)]
    return tables


@functools.cache
def count_tables() -> dict[str, list[int]]:
    """Bit positions and lengths. a, b: up to 255. x, y: of any size. n: signed and small."""
    rng = stream("count")
    small = [0, 1, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, 255]
    large = [0, 1, 15, 16, 31, 32, 33, 63, 64, 65, 256, 257, 0x10003, 0x80000000, 0xFFFFFFFF]

    def draw(edges: list[int]) -> int:
        return rng.choice(edges) if rng.random() < 0.1 else rng.randrange(rng.choice((16, 32, 32, 72)))

    tables = columns("ab", filled(rng, list(itertools.product(small, small)), lambda: (draw(small), draw(small))))
    pairs = [(x, y) for x in large for y in large[::2] + [32, 1]]
    tables |= columns("xy", filled(rng, pairs, lambda: (draw(large), draw(large))))
    tables["n"] = [rng.randint(-n, n) % 2**32 for n in rng.choices((2, 6, 20), k=ROWS)]
    return tables


@functools.cache
def float_tables(kind: str) -> dict[str, list[int]]:
    """a, b, c: crossed edges and ties. u: for one operand. n: u without NaNs. The rest: ranges for .approx."""
    rng, (e, m) = stream(kind), FLOATS[kind]
    sign, inf, bias, normal, ulp = 1 << (e + m), (2**e - 1) << m, 2 ** (e - 1) - 1, 1 << m, 2.0**-m
    bits, value = functools.partial(bits_of, kind), functools.partial(value_of, kind)
    quiet, signalling, tiny, huge = inf | normal >> 1 | 5, sign | inf | normal >> 3 | 3, value(normal), value(inf - 1)
    edges = [
        0,
        sign,
        bits(1),
        bits(-1),
        1,
        sign | normal - 1,
        normal,
        inf - 1,
        sign | inf - 1,
        inf,
        sign | inf,
        quiet,
        signalling,
    ]

    def is_nan(v: int) -> bool:
        return v & ~sign > inf

    def near(exponent: int, fraction_bits: int = m) -> int:
        field = min(max(exponent + bias, 0), 2**e - 2)
        return rng.getrandbits(1) * sign | field << m | rng.getrandbits(fraction_bits) << (m - fraction_bits)

    points = [
        0.25,
        0.75,
        1.5,
        2,
        2.5,
        3.5,
        126.5,
        127,
        127.5,
        128,
        128.5,
        129,
        255,
        255.5,
        256,
        32767,
        32767.5,
        32768,
        32768.5,
        65504,
        65535,
        65535.5,
        65536,
        2**31 - 0.5,
        2**31 + 0.5,
        2**32 - 0.5,
        2**m - 0.5,
        2**m + 1,
        448,
        480,
        57344,
        2.0**-9,
        2.0**-16,
        2.0**-24,
        1.5 * 2**-24,
        2.0**-14 - 2.0**-25,
        1.5 * 2**-9,
        2.0**-149,
        2.0**-126 - 2.0**-150,
        2.0**-126 - 2.0**-152,
        2.0**-134,
        2.0**128 - 2.0**119,
        2.0**128 - 2.0**116,
        2.0**128 - 2.0**103,
    ]
    points += [1 + 3 * 2.0**-p for p in (3, 4, 8, 11, 24)]
    fenced = [0.5, 1, 2**31, 2**32, 2**63, 2**64, 464, 61440, 65520, 2.0**-10, 2.0**-17, 2.0**-25, 2.0**-150]
    fenced += [1 + 2.0**-p for p in (3, 4, 8, 11, 24)]  # each of these comes with its two neighbours
    single = [0, 1, normal >> 1, normal - 1, normal, inf - 1, inf, quiet, signalling ^ sign, inf | 1, sign - 1]
    single += [bits(p) for p in points] + [bits(p) + d for p in fenced if 0 < bits(p) < inf for d in (-1, 0, 1)]
    single = list(dict.fromkeys(v | s for v in single for s in (0, sign)))

    def draw() -> int:
        if (choice := rng.random()) < 0.15:
            return rng.getrandbits(e + m + 1)
        if choice < 0.3:
            return near(rng.randint(-min(bias, 30), min(bias, 66)))
        return near(rng.randint(-4, min(bias, 17)), rng.choice((m, m, rng.randint(1, m))))

    def row() -> tuple:
        a, b, choice = near(rng.randint(-5, 3)), near(rng.randint(-5, 3)), rng.random()
        if choice < 0.12:
            a, b = rng.getrandbits(e + m + 1), rng.getrandbits(e + m + 1)
        elif choice < 0.24:  # equal, or cancelling
            b = a ^ rng.getrandbits(1) * sign ^ rng.choice((0, rng.getrandbits(3)))
        elif choice < 0.36:  # products that tie
            a, b = near(0, m // 2 + 1), near(-1, m - m // 2)
        elif choice < 0.48:  # subnormal results
            a = near(-bias + rng.randint(0, 3))
            b = rng.choice((b, near(-bias + rng.randint(0, 2))))
        elif choice < 0.56:
            a = rng.choice(single)
        product = bits(-value(a) * value(b))
        return a, b, rng.choice((product, product ^ rng.getrandbits(m) ^ sign, near(rng.randint(-6, 3))))

    hard = [
        (1, ulp / 2, 0),
        (1 + ulp, ulp / 2, 0),
        (1, -ulp / 4, ulp),
        (1, ulp / 2 * (1 + ulp), 1),
        (1.5, 1 + ulp, tiny),
        (1.5, 1 + 3 * ulp, tiny),
        (1.5, 1 + ulp, -tiny),
        (1 + ulp, 1 - ulp, -1),
        (tiny, 1 - ulp / 2, 0),
        (tiny * (1 + ulp), 1 - ulp, 0),
        (tiny * ulp, 0.5, 0),
        (3 * tiny * ulp, 2, 0),
        (huge, 2.0 ** (bias - m - 1), 0),
        (huge, 2, -huge),
        (1.5 * tiny, -tiny, 0),
        (1, 3, -3),
    ]
    crossed = [(a, b, rng.choice(edges)) for a in edges for b in edges]
    crossed += [
        (bits(s * a), bits(b * (s if i % 2 else 1)), bits(s * c)) for i, (a, b, c) in enumerate(hard) for s in (1, -1)
    ]
    rows = filled(rng, crossed, row)
    if kind == "f64":  # which of two payloads survives depends on the order the assembler gives the operands
        rows = [tuple(next(filter(is_nan, r)) if is_nan(v) else v for v in r) for r in rows]
    tables = columns("abc", rows)
    tables["u"] = filled(rng, single, draw)
    tables["n"] = [v & ~(1 << (e + m - 1)) if is_nan(v) else v for v in tables["u"]]
    tables["nan"] = [rng.getrandbits(1) * sign | inf | rng.getrandbits(m) | 1 for _ in range(ROWS)]
    special, subnormal, reach = (
        [0, sign, inf, sign | inf, quiet],
        [1, sign | 1, normal - 1, sign | normal >> 3],
        min(bias - 3, 990),
    )
    ranges = {
        "angle": (
            special + subnormal + [bits(k * math.pi / 4) for k in range(-7, 8)],
            lambda: bits(rng.uniform(-6.28, 6.28)),
        ),
        "turns": (special, lambda: bits(rng.uniform(-314, 314))),
        "one": ([bits(1), bits(1) + 1, bits(1) - 1], lambda: bits(rng.uniform(0.501, 1.999))),
        "power": (
            special + subnormal + [bits(v) for v in (1, -1, 10, 127, 129, -125, -127, -140, -160)],
            lambda: bits(rng.choice((rng.uniform(-150, 127), rng.uniform(-4, 4)))),
        ),
        "small": (
            special + subnormal + [bits(v) for v in (1, -1, 20, -20, 1000, -1000)],
            lambda: near(rng.randint(-9, 2)),
        ),
        "wide": (
            special + subnormal + [normal, bits(4), bits(-2), bits(0.25)] + [inf - 1] * (kind == "f32"),
            lambda: (
                near(rng.choice((1, -1)) * rng.randint(2, rng.choice((8, reach))))
                & (~sign if rng.random() < 0.9 else -1)
            ),
        ),
        "divisor": ([], lambda: rng.choice(special) if rng.random() < 0.08 else near(rng.randint(-20, 20))),
    }
    return tables | {name: filled(rng, *recipe) for name, recipe in ranges.items()}


def matrix_table(flavour: str, kind: str, name: str) -> list[int]:
    """Packed matrix elements: integers in [-4, 4] ("ints") or any value in [-1, 1] ("reals")."""
    rng, size = stream(name), 8 if kind[0] == "e" else width(kind)

    def element() -> int:
        if kind[0] == "e":
            m, bias = (3, 7) if kind == "e4m3" else (2, 15)
            if flavour == "ints":
                codes = [0, bias << m, bias + 1 << m, bias + 1 << m | 1 << m - 1, bias + 2 << m]
                return (code := rng.choice(codes)) | (rng.getrandbits(1) << 7 if code else 0)
            return rng.getrandbits(1) << 7 | rng.randint(bias - 7 << m, bias << m)
        value = rng.randint(-4, 4) if flavour == "ints" else rng.uniform(-1, 1)
        return bits_of("f32", value) & ~0x1FFF if kind == "tf32" else bits_of(kind, value)

    return [sum(element() << at for at in range(0, max(size, 32), size)) for _ in range(ROWS)]


@functools.cache
def table(name: str) -> np.ndarray:
    kind, *rest = name.split("_")
    if kind in ("ints", "reals"):
        return np.array(matrix_table(kind, rest[0], name), "u8" if rest[0] == "f64" else "u4")
    if kind == "count":
        return np.array(count_tables()[rest[0]], "u4")
    if kind.endswith("x2"):
        low = table(f"{kind[:-2]}_{rest[0]}").astype("u4")
        return low | low[::-1] << 16
    return np.array(
        (float_tables(kind) if kind in FLOATS else integer_tables(width(kind)))[rest[0]], f"u{width(kind) // 8}"
    )


def tables_of(kind: str, names: str) -> list[str]:
    return [f"{kind if 'f' in kind else f'i{width(kind)}'}_{name}" for name in names]
