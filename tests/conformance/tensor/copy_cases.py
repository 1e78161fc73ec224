"""Tensor copies, bulk reductions and copies within a cluster."""

from collections.abc import Iterator
from math import prod

from product_cases import bits_of
from workload_writer import Case, name_of, vector

TILE_BYTES = 4096
THREADS = 256
COMPLETE = "mbarrier::complete_tx::bytes"
ELEMENT_TYPES = {"u8": 0, "u16": 1, "u32": 2, "f16": 6, "f32": 7, "f64": 9, "tf32": 11}

# Fills the tile with noise. %p1 is true in thread 0, and %r8 is the thread's 16 bytes of the tile.
START = f""".shared .align 1024 .b8 tile[{TILE_BYTES}]; .shared .align 128 .b8 map[128]; .shared .align 8 .b64 gate;
    setp.eq.u32 %p1, %t, 0; mov.u32 %r8, tile; mad.lo.u32 %r8, %t, 16, %r8; mad.lo.u32 %r7, %b, {THREADS}, %t;
    mad.wide.u32 %x, %r7, 16, %noise; ld.global.v4.u32 {{%w0, %w1, %w2, %w3}}, [%x+65536];
    st.shared.v4.u32 [%r8], {{%w0, %w1, %w2, %w3}}; @%p1 mbarrier.init.shared.b64 [gate], 1; fence.proxy.async; bar.sync 0;"""
CLUSTER_BARRIER = "barrier.cluster.arrive; barrier.cluster.wait;"
DRAIN = "@%p1 cp.async.bulk.commit_group; @%p1 cp.async.bulk.wait_group 0;"


def expect(count: int) -> str:
    return f"@%p1 mbarrier.arrive.expect_tx.shared.b64 _, [gate], {count};"


# A wait that gives up leaves zeros in the output, and does not hang.
SAVE_TILE = """mov.u32 %r0, 0; WAIT: add.u32 %r0, %r0, 1; mbarrier.test_wait.parity.shared.b64 %p0, [gate], 0;
    setp.lt.and.u32 %p2, %r0, 100000, !%p0; @%p2 bra WAIT; ld.shared.v4.u32 {%w0, %w1, %w2, %w3}, [%r8];
    mad.wide.u32 %x, %r7, 16, %out; @%p0 st.global.v4.u32 [%x], {%w0, %w1, %w2, %w3};"""


def strides_of(kind: str, dims: list[int]) -> list[int]:
    row = -(-dims[0] * bits_of(kind) // 128) * 16
    return [row * prod(dims[1:i]) for i in range(1, len(dims))]


def random_buffer(kind: str, count: int) -> dict[str, object]:
    return {
        "type": kind,
        "count": count,
        "init": {"uniform": [-4, 4] if "f" in kind else [0, 1 << min(bits_of(kind), 31)]},
    }


def tensor_map(buffer: str, kind: str, dims: list[int], box: list[int], swizzle: int) -> dict[str, object]:
    return {
        "tensor_map": {
            "buffer": buffer,
            "dims": dims,
            "strides": strides_of(kind, dims),
            "box": box,
            "swizzle": swizzle,
        }
    }


def tensor(start: list[int]) -> tuple[str, str]:
    code = "".join(f"mov.u32 %w{8 + i}, {coordinate};" for i, coordinate in enumerate(start))
    return code, f"[%y, {vector(f'%w{8 + i}' for i in range(len(start)))}]"


def load(start: list[int], count: int, offset: int = 0) -> str:
    code, source = tensor(start)
    copy = f"cp.async.bulk.tensor.{len(start)}d.shared::cluster.global.{COMPLETE} [tile+{offset}], {source}, [gate];"
    return code + expect(count) + "@%p1 " + copy + SAVE_TILE


MAP_PARAMETER = "mov.u64 %y, a; cvta.param.u64 %y, %y;"


def tensor_load(
    tag: str, kind: str, dims: list[int], box: list[int], start: list[int], swizzle: int = 0, offset: int = 0
) -> Case:
    body = START + MAP_PARAMETER + load(start, prod(box) * bits_of(kind) // 8, offset)
    source = f"source_{kind}"
    args: list[object] = [tensor_map(source, kind, dims, box, swizzle)]
    return Case(name_of("load", tag), body, TILE_BYTES // 4, THREADS, 1, args, {source: random_buffer(kind, 1 << 15)})


def tensor_store(
    tag: str, kind: str, dims: list[int], box: list[int], start: list[int], swizzle: int = 0, reduction: str = ""
) -> Case:
    name, (code, target) = name_of("reduce" if reduction else "store", tag), tensor(start)
    head = f"cp{'.reduce' * bool(reduction)}.async.bulk.tensor.{len(dims)}d.global.shared::cta{reduction}.bulk_group"
    body = START + MAP_PARAMETER + code + f"@%p1 {head} {target}, [tile];" + DRAIN
    return Case(
        name, body, 0, THREADS, 1, [tensor_map(name, kind, dims, box, swizzle)], output=random_buffer(kind, 4096)
    )


def built_load(
    tag: str,
    kind: str,
    box: list[int],
    start: list[int],
    steps: tuple[int, int] = (1, 1),
    swizzle: int = 0,
    fill: int = 0,
) -> Case:
    """Through a map of 40 x 20 elements that the kernel builds from zeros."""
    fields = [("global_address", "%noise"), ("rank", "1"), ("global_stride", "0, 512"), ("global_dim", "0, 40")]
    fields += [("global_dim", "1, 20"), ("elemtype", str(ELEMENT_TYPES[kind])), ("interleave_layout", "0")]
    fields += [("swizzle_mode", str([0, 32, 64, 128].index(swizzle))), ("fill_mode", str(fill))]
    fields += [
        (name, f"{i}, {values[i]}") for name, values in (("box_dim", box), ("element_stride", steps)) for i in (0, 1)
    ]
    body = (
        START
        + """ld.param.u64 %y, [a]; setp.ge.u32 %p3, %t, 32; @%p3 bra BUILT;
        mov.u32 %r1, map; mad.lo.u32 %r1, %t, 4, %r1; st.shared.u32 [%r1], 0; bar.warp.sync -1;"""
    )
    for name, value in fields:
        width = 64 if name in ("global_address", "global_stride") else 32
        body += f"@%p1 tensormap.replace.tile.{name}.shared::cta.b1024.b{width} [map], {value};"
    body += """bar.warp.sync -1;
        tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%y], [map], 128;
        fence.proxy.tensormap::generic.acquire.gpu [%y], 128; BUILT: bar.sync 0;"""
    body += load(start, box[0] * -(-box[1] // steps[1]) * bits_of(kind) // 8)
    return Case(
        name_of("built", tag),
        body,
        TILE_BYTES // 4,
        THREADS,
        1,
        ["built_map"],
        {"built_map": {"type": "u8", "count": 128}},
    )


def tensor_copies() -> Iterator[Case]:
    """Tensor copies: ranks, swizzles, edges, element strides, fills and reductions."""
    yield tensor_load("1d", "u32", [100], [64], [60])
    yield tensor_load("2d_around_the_edges", "u16", [21, 5], [40, 9], [-8, -2])
    yield tensor_load("3d", "u8", [50, 7, 6], [32, 4, 3], [32, 5, -1])
    yield tensor_load("4d", "u64", [6, 5, 4, 3], [4, 3, 2, 2], [2, 1, 3, 1])
    yield tensor_load("5d", "u32", [8, 3, 4, 3, 5], [4, 2, 3, 2, 2], [4, 2, 0, 1, 3])
    for swizzle in (32, 64, 128):
        yield tensor_load(f"swizzle{swizzle}", "u16", [100, 30], [swizzle // 2, 19], [48, 14], swizzle, 384)
        yield tensor_load(f"swizzle{swizzle}_narrow", "u16", [100, 30], [swizzle // 4, 19], [8, 2], swizzle)
        yield tensor_store(f"swizzle{swizzle}", "u32", [40, 30], [swizzle // 4, 19], [12, 14], swizzle)
    yield tensor_store("swizzle128_narrow", "u32", [40, 30], [12, 9], [4, 3], 128)
    yield tensor_store("3d_past_the_edges", "u16", [21, 5, 4], [16, 4, 3], [8, 3, 2])
    for kind, reduction in (
        ("u32", "add"),
        ("s32", "min"),
        ("u32", "inc"),
        ("u64", "xor"),
        ("f32", "add"),
        ("f16", "max"),
    ):
        yield tensor_store(f"{reduction}_{kind}", kind, [40, 30], [16, 9], [32, 3], reduction="." + reduction)
    yield built_load("swizzle64", "u16", [32, 16], [16, 8], swizzle=64)
    yield built_load("row_stride", "u32", [8, 11], [4, 12], steps=(1, 3))
    yield built_load("ignored_inner_stride", "u32", [16, 4], [28, 1], steps=(2, 1))
    yield built_load("tf32", "tf32", [40, 20], [0, 0])
    yield from (built_load(f"nan_fill_{kind}", kind, [16, 4], [32, 18], fill=1) for kind in ("f16", "f32", "f64"))


def in_pair(name: str, copy: str, count: int) -> Case:
    """%r5 and %r6 are the other block's tile and mbarrier."""
    peers = """xor.b32 %r4, %b, 1; mov.u32 %r5, tile; mov.u32 %r6, gate; mapa.shared::cluster.u32 %r5, %r5, %r4;
        mapa.shared::cluster.u32 %r6, %r6, %r4; setp.eq.u32 %p3, %r7, 0;"""
    body = START + peers + expect(count) + CLUSTER_BARRIER + copy + SAVE_TILE + CLUSTER_BARRIER
    return Case(name, body, TILE_BYTES // 2, THREADS, 2, cluster=2)


def bulk_copies() -> Iterator[Case]:
    """Bulk reductions, multicasts, copies between blocks, st.async and red.async."""
    for operation in ("add.u64", "dec.u32", "max.s64", "and.b32", "add.f32", "add.f64", "add.noftz.f16", "min.bf16"):
        copy = f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{operation} [%out+32], [tile+16], 4000;"
        output: dict[str, object] = {"type": "u32", "count": 1024, "init": {"uniform": [0, 1 << 32], "seed": 5}}
        yield Case(name_of("bulk", operation), START + "@%p1 " + copy + DRAIN, 0, THREADS, output=output)
    hinted = f"""createpolicy.fractional.L2::evict_first.b64 %d0; @%p1 cp.async.bulk.prefetch.L2.global [%noise], 256;
        @%p1 cp.async.bulk.shared::cta.global.{COMPLETE}.L2::cache_hint [tile+16], [%noise+48], 256, [gate], %d0;"""
    yield in_pair("bulk_with_hints", hinted, 256)
    multicast = f"shared::cluster.global.{COMPLETE}.multicast::cluster"
    yield in_pair(
        "bulk_multicast", f"mov.u16 %h, 3; @%p3 cp.async.bulk.{multicast} [tile+32], [%noise+16], 800, [gate], %h;", 800
    )
    code, source = tensor([8, 3])
    copy = f"mov.u16 %h, 3; @%p3 cp.async.bulk.tensor.2d.{multicast} [tile], {source}, [gate], %h;"
    case = in_pair("tensor_multicast", MAP_PARAMETER + code + copy, 1024)
    case.args = [tensor_map("noise", "u32", [64, 64], [32, 8], 128)]
    yield case
    between = f"async.bulk.shared::cluster.shared::cta.{COMPLETE}"
    yield in_pair("bulk_between_blocks", f"@%p1 cp.{between} [%r5+2048], [tile+16], 1024, [%r6];", 1024)
    yield in_pair(
        "bulk_reduce_between_blocks", f"@%p1 cp.reduce.{between}.min.s32 [%r5+2048], [tile], 512, [%r6];", 512
    )
    mine = "mad.lo.u32 %r5, %t, 16, %r5;"
    yield in_pair(
        "st_async_v4", mine + f"st.async.shared::cluster.{COMPLETE}.v4.b32 [%r5], {{%w3, %t, %w1, %b}}, [%r6];", 4096
    )
    yield in_pair(
        "st_async_b64",
        mine + f"mov.b64 %d0, {{%w2, %t}}; st.async.weak.shared::cluster.{COMPLETE}.b64 [%r5+8], %d0, [%r6];",
        2048,
    )
    yield in_pair(
        "red_async_add", f"red.async.relaxed.cluster.shared::cluster.{COMPLETE}.add.u32 [%r5+4], %w0, [%r6];", 1024
    )
