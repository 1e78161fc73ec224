"""mma, wmma and wgmma on random bits, compared exactly."""

import re
from collections.abc import Iterator

from workload_writer import Case, name_of, vector

FLOATS = {"f16": (5, 10), "bf16": (8, 7), "tf32": (8, 23), "f32": (8, 23), "e4m3": (4, 3), "e5m2": (5, 2)}
FLOATS["f64"] = (11, 20)  # its high word
FLAVOURS = 8
EVERY_MIX = FLAVOURS**3


def bits_of(kind: str) -> int:
    return 8 if kind[0] == "e" else int(re.sub(r"\D", "", kind))


def shape_of(shape: str) -> list[int]:
    return [int(extent) for extent in re.findall(r"\d+", shape)]


def flavours(kind: str) -> list[int]:
    """Eight pairs of masks, to AND and then OR with random words."""
    if kind not in FLOATS:
        pairs = [(-1, 0), (0xFFF, 0x7FFFF000), (0xFFF, 1 << 31), (0, -1)] * 2
        return [mask & 0xFFFFFFFF for pair in pairs for mask in pair]
    e, m = FLOATS[kind]
    sign, mantissa, one, top = 1 << (e + m), (1 << m) - 1, ((1 << (e - 1)) - 1) << m, ((1 << e) - 1) << m
    pairs = [
        (sign | 7 << m | mantissa, one & ~(7 << m)),  # a little below 2
        (sign | one | mantissa, 0),  # anything below 2
        (sign | top | mantissa, 0),  # any bits
        (sign | 1 << m | mantissa, 0),  # subnormal, or nearly
        (sign, 0),  # zeros
        (mantissa >> 5, one | mantissa & ~(mantissa >> 5)),  # all but 2
        (sign | top, 0),  # powers of two, zeros and infinities
        (sign | mantissa, top - (1 << m)),  # huge
    ]
    return [sum(mask << shift for shift in range(0, 32, 1 + e + m)) for pair in pairs for mask in pair]


def product_case(name: str, body: str, kinds: list[str], words: int, threads: int, blocks: int) -> Case:
    """Block i takes the flavours of A, B and C from its three octal digits."""
    start = "mad.lo.u32 %r0, %b, 211, %t; mad.wide.u32 %noise, %r0, 4, %noise;"
    for digit, parameter in enumerate("abc"):
        start += f"""bfe.u32 %r0, %b, {3 * digit}, 3; ld.param.u64 %x, [{parameter}]; mad.wide.u32 %x, %r0, 8, %x;
            ld.global.v2.u32 {{%r{10 + 2 * digit}, %r{11 + 2 * digit}}}, [%x];"""
    start += f"mad.lo.u32 %r0, %b, {threads}, %t; mad.wide.u32 %out, %r0, {4 * words}, %out;"
    tables: dict[str, dict[str, object]] = {
        f"masks_{kind}": {"type": "u32", "count": 2 * FLAVOURS, "init": {"values": flavours(kind)}} for kind in kinds
    }
    return Case(name, start + body, words * threads * blocks, threads, blocks, [f"masks_{k}" for k in kinds], tables)


def draw(register: str, operand: int, address: str) -> str:
    masks = f"%r{10 + 2 * operand}, %r{11 + 2 * operand}"
    return f"ld.global.u32 {register}, [{address}]; lop3.b32 {register}, {register}, {masks}, 0xea;"


def registers(operand: int, count: int, kind: str) -> list[str]:
    return [f"%d{8 * operand + i}" if kind == "f64" else f"%w{16 * operand + i}" for i in range(count)]


def fragment(operand: int, count: int, kind: str) -> tuple[str, str]:
    """The code that fills a fragment with random values, and its vector."""
    code, names = "", registers(operand, count, kind)
    for i, name in enumerate(names):
        address = f"%noise+{512 * (17 * operand + i)}"
        if kind == "f64":
            code += draw("%r1", operand, address) + f"mul.lo.u32 %r2, %r1, 40503; mov.b64 {name}, {{%r2, %r1}};"
        else:
            code += draw(name, operand, address)
    return code, vector(names)


def save(names: list[str]) -> str:
    size = 8 if names[0].startswith("%d") else 4
    return "".join(f"st.global.b{8 * size} [%out+{size * i}], {name};" for i, name in enumerate(names))


def metadata(kind: str) -> str:
    """Into %r9, random pairs of places in rising order."""
    if kind == "tf32":
        return "ld.global.u32 %r9, [%noise+50688]; and.b32 %r9, %r9, 0x11111111; mad.lo.u32 %r9, %r9, 10, 0x44444444;"
    return "ld.global.u32 %r9, [%noise+50688]; and.b32 %r9, %r9, 0x55555555; or.b32 %r9, %r9, 0x88888888;"


def count_of(elements: int, kind: str) -> int:
    return elements * bits_of(kind) // (2048 if kind == "f64" else 1024)


def warp_product(
    instruction: str, kinds: list[str], counts: list[int], tail: str = "", blocks: int = EVERY_MIX
) -> Case:
    """`kinds` and `counts` are those of A, B, C and D."""
    filled = [fragment(operand, counts[operand], kinds[operand]) for operand in range(3)]
    d = registers(3, counts[3], kinds[3])
    body = "".join(code for code, _ in filled) + (metadata(kinds[0]) if tail else "")
    body += f"{instruction} {', '.join([vector(d), *(names for _, names in filled)])}{tail};" + save(d)
    name = name_of(instruction.replace(".sync.aligned", "").replace("::ordered_metadata", ""))
    return product_case(name, body, kinds[:3], len(d) * (2 if kinds[3] == "f64" else 1), 32, blocks)


def mma(
    shape: str, types: str, modifiers: str = "row.col", selector: int | None = None, blocks: int = EVERY_MIX
) -> Case:
    (m, n, k), (d, a, b, c) = shape_of(shape), types.split(".")
    copies, sparse = 4 if (m, a) == (8, "f16") else 1, selector is not None
    sizes = [m * k // (2 if sparse else 1), k * n, m * n, m * n]
    counts = [count_of(copies * size, kind) for size, kind in zip(sizes, [a, b, c, d], strict=True)]
    instruction = f"mma{'.sp::ordered_metadata' * sparse}.sync.aligned.{shape}.{modifiers}.{types}"
    return warp_product(instruction, [a, b, c, d], counts, f", %r9, {selector}" * sparse, blocks)


def mma_bits() -> Iterator[Case]:
    """mma on every mix of ordinary, tiny, huge and special values."""
    for types in ("f32.f16.f16.f32", "f16.f16.f16.f16", "f32.bf16.bf16.f32"):
        yield from (mma(shape, types) for shape in ("m16n8k8", "m16n8k16"))
    yield from (mma(shape, "f32.tf32.tf32.f32") for shape in ("m16n8k4", "m16n8k8"))
    yield from (mma("m16n8k32", types) for types in ("f32.e4m3.e5m2.f32", "f16.e4m3.e4m3.f16"))
    yield mma("m16n8k16", "f32.e5m2.e4m3.f32")
    yield from (mma(shape, "f64.f64.f64.f64") for shape in ("m8n8k4", "m16n8k16"))
    yield mma("m16n8k8", "f64.f64.f64.f64", "row.col.rm")
    yield mma("m8n8k4", "f32.f16.f16.f32", "col.col")
    yield mma("m8n8k4", "f32.f16.f16.f16", "row.row")
    yield mma("m8n8k4", "f16.f16.f16.f16", "row.col")
    yield mma("m16n8k32", "s32.s8.u8.s32", "row.col.satfinite")
    yield mma("m16n8k32", "s32.u8.u8.s32")


def mma_sparse() -> Iterator[Case]:
    """mma.sp in each shape."""
    yield mma("m16n8k16", "f32.f16.f16.f32", selector=3)
    yield mma("m16n8k32", "f16.f16.f16.f16", selector=1)
    yield mma("m16n8k32", "f32.bf16.bf16.f32", selector=0)
    yield mma("m16n8k8", "f32.tf32.tf32.f32", selector=2)
    yield mma("m16n8k16", "f32.tf32.tf32.f32", selector=1)
    yield mma("m16n8k32", "s32.s8.u8.s32", selector=1, blocks=2)
    yield mma("m16n8k64", "s32.u8.s8.s32", selector=0, blocks=2)
    yield mma("m16n8k64", "s32.s4.s4.s32", selector=1, blocks=2)
    yield mma("m16n8k128", "s32.u4.s4.s32", selector=0, blocks=2)
    yield mma("m16n8k64", "f32.e4m3.e5m2.f32", selector=0)


def wmma_load(part: str, layout: str, shape: str, kind: str) -> Case:
    m, n, k = shape_of(shape)
    count = 8 if kind == "f16" and part != "c" else count_of({"a": m * k, "b": k * n, "c": m * n}[part], kind)
    names, words = registers(0, count, kind), count * (2 if kind == "f64" else 1)
    stride = max(64, 256 // bits_of(kind))
    body = f"wmma.load.{part}.sync.aligned.{layout}.{shape}.global.{kind} {vector(names)}, [%noise], {stride};"
    body += f"mad.wide.u32 %out, %t, {4 * words}, %out;" + save(names)
    return Case(name_of("wmma_load", part, layout, shape, kind), body, 32 * words)


def wmma_mma(layouts: str, shape: str, types: str, suffix: str = "") -> Case:
    (m, n, k), written = shape_of(shape), types.split(".")
    d, a, b, c = written if len(written) == 4 else (written[0], "f16", "f16", written[1])
    counts = [count_of(m * k, a), count_of(k * n, b)] if a != "f16" else [8, 8]
    counts += [count_of(m * n, c), count_of(m * n, d)]
    return warp_product(f"wmma.mma{suffix}.sync.aligned.{layouts}.{shape}.{types}", [a, b, c, d], counts, blocks=2)


def wmma_fragments() -> Iterator[Case]:
    """What wmma's registers hold, and how its sums round."""
    for shape in ("m16n16k16", "m32n8k16", "m8n32k16"):
        for part, layout, kind in (("a", "row", "f16"), ("b", "row", "f16"), ("a", "col", "bf16"), ("b", "row", "s8")):
            yield wmma_load(part, layout, shape, kind)
        yield from (wmma_load("c", "row", shape, "f32"), wmma_load("c", "col", shape, "f16"))
        yield from (wmma_mma("row.col", shape, "f32.f32"), wmma_mma("col.row", shape, "s32.s8.s8.s32"))
    yield from (wmma_load(part, "row", "m16n16k8", "tf32") for part in "ab")
    yield from (wmma_load(part, "col", "m8n8k4", "f64") for part in "ac")
    yield from (wmma_load("a", "row", "m8n8k32", "s4"), wmma_load("b", "col", "m8n8k128", "b1"))
    yield from (wmma_mma("col.row", "m16n16k16", types) for types in ("f16.f16", "f16.f32", "f32.f16"))
    yield from (
        wmma_mma("row.col", "m16n16k8", "f32.tf32.tf32.f32"),
        wmma_mma("row.row", "m8n32k16", "f32.bf16.bf16.f32"),
    )
    yield from (
        wmma_mma("row.col", "m8n8k32", "s32.u4.u4.s32"),
        wmma_mma("row.col", "m8n8k128", "s32.b1.b1.s32", ".xor.popc"),
    )


def descriptor(register: str, start: int, swizzle: int, leading: int, stride: int, phase: int = 0) -> str:
    fields = leading >> 4 << 16 | stride >> 4 << 32 | phase << 49 | [0, 128, 64, 32].index(swizzle) << 62
    return f"""mov.u32 %r0, tile; add.u32 %r0, %r0, {start}; shr.u32 %r0, %r0, 4; cvt.u64.u32 {register}, %r0;
        or.b64 {register}, {register}, {fields:#x};"""


def wgmma(
    shape: str,
    types: str,
    tail: str,
    layout: tuple[int, int, int] = (0, 128, 256),
    *,
    tag: str = "",
    a_in_registers: bool = False,
    start: int = 0,
    phase: int = 0,
    selector: int | None = None,
    blocks: int = 1,
) -> Case:
    """`layout` is the swizzle, the leading offset and the stride of both operands. `tail` starts with scale-d."""
    (_, n, _), (d, a, b, *_) = shape_of(shape), types.removeprefix("satfinite.").split(".")
    half, sparse = 2048 if blocks > 1 else 16384, selector is not None
    body = f""".shared .align 1024 .b8 tile[{2 * half}]; mov.u32 %r3, tile; mad.lo.u32 %r3, %t, 4, %r3; mov.u32 %r4, 0;
        FILL: mad.wide.u32 %x, %r4, 512, %noise; {draw("%r1", 0, "%x+51200")} {draw("%r2", 1, "%x+67584")}
        st.shared.u32 [%r3], %r1; st.shared.u32 [%r3+{half}], %r2; add.u32 %r3, %r3, 512; add.u32 %r4, %r4, 1;
        setp.lt.u32 %p0, %r4, {half // 512}; @%p0 bra FILL; fence.proxy.async; bar.sync 0;"""
    a_code, a_operand = fragment(0, 4, a) if a_in_registers else (descriptor("%d0", start, *layout, phase), "%d0")
    c_code, sums = fragment(2, count_of(16 * n, d), d)
    body += a_code + descriptor("%d1", half + start, *layout, phase) + c_code + (metadata(a) if sparse else "")
    body += f"""wgmma.fence.sync.aligned; wgmma.mma_async{".sp" * sparse}.sync.aligned.{shape}.{types} {sums}, {a_operand},\
 %d1{f", %r9, {selector}" * sparse}, {tail}; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"""
    names = registers(2, count_of(16 * n, d), d)
    name = name_of("wgmma", "sp" * sparse, shape, types, f"swizzle{layout[0]}", tag)
    return product_case(name, body + save(names), [a, b, d], len(names), 128, blocks)


def wgmma_bits() -> Iterator[Case]:
    """wgmma on every mix of ordinary, tiny, huge and special values."""
    yield wgmma("m64n8k16", "f32.f16.f16", "1, -1, 1, 0, 0", blocks=EVERY_MIX)
    yield wgmma("m64n8k16", "f16.f16.f16", "1, 1, 1, 0, 0", blocks=EVERY_MIX)
    yield wgmma("m64n8k16", "f32.bf16.bf16", "1, 1, 1, 0, 0", blocks=EVERY_MIX)
    yield wgmma("m64n8k8", "f32.tf32.tf32", "1, 1, -1", blocks=EVERY_MIX)
    yield wgmma("m64n8k32", "f32.e4m3.e5m2", "1, 1, 1", blocks=EVERY_MIX)
    yield wgmma("m64n8k32", "f16.e4m3.e4m3", "1, -1, -1", blocks=EVERY_MIX)
    yield wgmma("m64n8k32", "f32.f16.f16", "1, 1, 1, 0, 0", selector=0, blocks=EVERY_MIX)
    yield wgmma("m64n8k64", "f32.e5m2.e4m3", "1, -1, 1", selector=0, blocks=EVERY_MIX)
    yield wgmma("m64n8k32", "satfinite.s32.s8.u8", "1", blocks=EVERY_MIX)


def wgmma_layouts() -> Iterator[Case]:
    """wgmma's descriptors, transposes and sparsity."""
    for swizzle in (0, 32, 64, 128):
        yield wgmma("m64n24k16", "f32.f16.f16", "1, 1, 1, 0, 0", (swizzle, 512, 1024), tag="k_major")
        yield wgmma("m64n80k16", "f16.f16.f16", "0, 1, 1, 1, 1", (swizzle, 2048, 1024), tag="mn_major")
        yield wgmma("m64n16k32", "f32.f16.f16", "1, 1, 1, 0, 0", (swizzle, 256, 1024), tag="k_major", selector=1)
    yield wgmma("m64n16k32", "f32.bf16.bf16", "1, 1, 1, 1, 1", (64, 4096, 512), tag="mn_major", selector=0)
    yield wgmma("m64n256k16", "f16.f16.f16", "0, -1, 1, 1", (128, 2048, 1024), tag="registers", a_in_registers=True)
    yield wgmma("m64n16k8", "f32.tf32.tf32", "1, 1, 1", (128, 16, 1024), tag="along_k", start=96)
    yield wgmma("m64n16k16", "f32.f16.f16", "1, 1, 1, 0, 0", (128, 16, 1024), tag="unaligned", start=384)
    for swizzle in (64, 128):
        yield wgmma(
            "m64n16k16", "f32.f16.f16", "1, 1, 1, 0, 0", (swizzle, 16, 1024), tag="base_offset", start=384, phase=3
        )
    yield wgmma("m64n48k32", "s32.u8.s8", "1", (64, 16, 512), tag="registers", a_in_registers=True, start=32)
    yield wgmma("m64n16k256", "s32.b1.b1.and.popc", "1", (32, 16, 256))
    yield wgmma(
        "m64n16k16", "f32.tf32.tf32", "1, 1, 1", (128, 16, 1024), tag="registers", a_in_registers=True, selector=1
    )
    yield wgmma("m64n16k64", "f32.e4m3.e4m3", "1, 1, 1", (128, 16, 1024), selector=0)
    yield wgmma("m64n16k64", "s32.s8.s8", "1", (64, 16, 512), tag="registers", a_in_registers=True, selector=0)
