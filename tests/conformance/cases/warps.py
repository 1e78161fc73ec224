"""Collectives, barriers and asynchronous copies."""

import itertools
from collections.abc import Iterable

from .forms import Form, address, family, load, named, product, store
from .memory import QUAD, copy_to_shared
from .operands import FULL, SPIN_LIMIT, stream, tables_of


def on_lanes(mask: int, body: str) -> str:
    """Only the lanes of `mask` run the body; the others branch around it."""
    return f"shr.u32 %r20, {mask:#x}, %l; and.b32 %r20, %r20, 1; setp.eq.u32 %p9, %r20, 0; @%p9 bra SKIP; {body} SKIP:"


HALVES = "setp.lt.u32 %p8, %l, 16; selp.b32 %r21, 0x0000ffff, 0xffff0000, %p8;"  # %r21: the lane's half of the warp


@family
def shfl() -> Iterable[Form]:
    """shfl.sync. Each thread outputs the value and the predicate."""

    def form(name: str, body: str, block: int = 32) -> Form:
        return Form(
            name,
            tables_of("b32", "rst"),
            load("%r1")
            + "mov.u32 %r0, 0; setp.ne.u32 %p0, %t, %t;"
            + body
            + "selp.u32 %r4, 1, 0, %p0;"
            + store("%r0", "%r4"),
            block,
            2 * block,
        )

    rng = stream("shfl")
    for mode in ("up", "down", "bfly", "idx"):
        shuffle, clamp, name = f"shfl.sync.{mode}.b32 %r0|%p0, %r1,", 0 if mode == "up" else 31, f"shfl_sync_{mode}"
        for segment in (32, 8, 2):
            yield form(
                f"{name}_width_{segment}",
                f"{shuffle} {rng.randrange(1, segment)}, {(32 - segment) << 8 | clamp:#x}, {FULL};",
            )
        yield form(f"{name}_past_the_segment", f"{shuffle} 11, {24 << 8 | clamp:#x}, {FULL};")
        yield form(f"{name}_clamp_13", f"{shuffle} {rng.randrange(3, 12)}, 13, {FULL};")
        yield form(f"{name}_b_for_each_lane", load("%r2", 1) + f"{shuffle} %r2, {clamp}, {FULL};", 64)
        yield form(
            f"{name}_b_and_c_for_each_lane", load("%r2", 1) + load("%r3", 2) + f"{shuffle} %r2, %r3, {FULL};", 128
        )
        yield form(f"{name}_two_half_masks", HALVES + f"{shuffle} 5, {16 << 8 | clamp:#x}, %r21;")
        yield form(f"{name}_partial_mask", on_lanes(0x00FF00FF, f"{shuffle} 3, {24 << 8 | clamp:#x}, 0x00ff00ff;"))
    yield form("shfl_sync_bfly_odd_lanes", on_lanes(0xAAAAAAAA, "shfl.sync.bfly.b32 %r0|%p0, %r1, 6, 31, 0xaaaaaaaa;"))
    yield form(
        "shfl_sync_down_in_place",
        f"shfl.sync.down.b32 %r1, %r1, 1, 31, {FULL}; shfl.sync.up.b32 %r1, %r1, 3, 0, {FULL}; mov.b32 %r0, %r1;",
    )
    yield form(
        "shfl_sync_idx_partial_warp",
        "setp.lt.u32 %p1, %t, 32; selp.b32 %r2, -1, 0xff, %p1; shfl.sync.idx.b32 %r0|%p0, %r1, 5, 31, %r2;",
        40,
    )
    yield form(
        "shfl_sync_bfly_after_exits",
        f"setp.ge.u32 %p1, %l, 16; @%p1 exit; shfl.sync.bfly.b32 %r0|%p0, %r1, 9, 31, {FULL};",
    )
    yield form(
        "shfl_sync_bfly_from_two_branches",
        f"""setp.lt.u32 %p1, %l, 11; @%p1 bra OTHER; add.u32 %r2, %r1, 7;
        shfl.sync.bfly.b32 %r0|%p0, %r2, 21, 31, {FULL}; add.u32 %r0, %r0, 1; bra JOIN;
        OTHER: not.b32 %r3, %r1; shfl.sync.bfly.b32 %r5|%p0, %r3, 21, 31, {FULL}; mul.lo.u32 %r0, %r5, 3; JOIN:""",
    )


@family
def vote_match_redux() -> Iterable[Form]:
    """vote, match, redux, activemask and elect. Warp 0 is all false or equal, warp 1 all true, and the others mixed."""
    sparse = stream("masks").getrandbits(32) & ~1 | 0x100
    masks = (
        ("", lambda b: b.replace("MASK", FULL)),
        ("two_half_masks", lambda b: HALVES + b.replace("MASK", "%r21")),
        ("partial_mask", lambda b: on_lanes(sparse, b.replace("MASK", hex(sparse)))),
    )
    start = load("%r1") + "shr.u32 %r2, %t, 5; setp.lt.u32 %p2, %r2, 2; neg.s32 %r2, %r2; mov.u32 %r0, 7;"
    votes = start + "selp.b32 %r1, %r2, %r1, %p2; setp.lt.s32 %p1, %r1, 0;"
    keys = (
        start
        + "and.b32 %r1, %r1, 0x80000003; selp.b32 %r1, %r2, %r1, %p2; and.b32 %r3, %r1, 1; mov.b64 %d1, {%r3, %r1};"
    )
    for tag, under in masks:
        for mode, negate in itertools.product(("all", "any", "uni", "ballot"), ("", "!") if not tag else ("",)):
            body = (
                f"vote.sync.ballot.b32 %r0, {negate}%p1, MASK;"
                if mode == "ballot"
                else f"vote.sync.{mode}.pred %p0, {negate}%p1, MASK; selp.u32 %r0, 1, 0, %p0;"
            )
            yield Form(
                named("vote.sync", mode, negate and "not", tag), ["i32_r"], votes + under(body) + store("%r0"), 96
            )
        for kind, key in (("b32", "%r1"), ("b64", "%d1")):
            yield Form(
                named("match.any.sync", kind, tag),
                ["i32_r"],
                keys + under(f"match.any.sync.{kind} %r0, {key}, MASK;") + store("%r0"),
                96,
            )
            yield Form(
                named("match.all.sync", kind, tag),
                ["i32_r"],
                keys + under(f"match.all.sync.{kind} %r0|%p0, {key}, MASK; @%p0 xor.b32 %r0, %r0, 5;") + store("%r0"),
                96,
            )
        for operation in (
            product("add min max", "u32 s32") + product("and or xor", "b32")
            if not tag
            else ["add.s32", "min.s32", "max.u32", "xor.b32"]
        ):
            one_bit = "and.b32 %r1, %r1, 31; shl.b32 %r1, 1, %r1;"
            thin = {"and.b32": one_bit + "not.b32 %r1, %r1;", "or.b32": one_bit}.get(operation, "")
            yield Form(
                named("redux.sync", operation, tag),
                ["i32_r"],
                start + thin + under(f"redux.sync.{operation} %r0, %r1, MASK;") + store("%r0"),
            )
        yield Form(
            named("elect.sync.one_leader", tag),
            [],
            "mov.u32 %r0, 7;"
            + under("""elect.sync %r1|%p0, MASK; vote.sync.ballot.b32 %r2, %p0, MASK;
            popc.b32 %r0, %r2; shl.b32 %r3, 1, %r1; setp.eq.u32 %p1, %r2, %r3; @%p1 add.u32 %r0, %r0, 16;""")
            + store("%r0"),
        )
    yield Form(
        "vote_sync_ballot_after_exits",
        ["i32_r"],
        load("%r1")
        + f"""setp.lt.s32 %p0, %r1, 0; @%p0 exit; setp.ne.u32 %p1, %r1, 1;
        vote.sync.ballot.b32 %r0, %p1, {FULL};"""
        + store("%r0"),
    )
    yield Form("activemask_partial_warp", [], "activemask.b32 %r0;" + store("%r0"), 45)
    yield Form("activemask_in_a_branch", [], on_lanes(sparse, "activemask.b32 %r0;" + store("%r0")))
    yield Form(
        "activemask_in_both_branches",
        ["i32_r"],
        load("%r1")
        + "setp.lt.s32 %p0, %r1, 0; @%p0 bra OTHER; activemask.b32 %r0;"
        + store("%r0")
        + "ret; OTHER: activemask.b32 %r2; brev.b32 %r2, %r2;"
        + store("%r2"),
    )
    yield Form(
        "activemask_after_exits",
        ["i32_r"],
        load("%r1") + "setp.lt.s32 %p0, %r1, 0; @%p0 exit; activemask.b32 %r0;" + store("%r0"),
    )
    yield Form(
        "activemask_after_warp_sync",
        ["i32_r"],
        on_lanes(sparse, load("%r1") + store("%r1")) + f"bar.warp.sync {FULL}; activemask.b32 %r0;" + store("%r0"),
    )


SLOTS = ".shared .align 8 .b8 slots[1024]; mov.u32 %r22, slots; mad.lo.u32 %r23, %t, 4, %r22;"  # %r23: the thread's own word


def slot(target: str, partner: str) -> str:
    """Read the word of the thread that the instruction `partner` (without its destination) computes."""
    operation, operands = partner.split(" ", 1)
    return f"{operation} %r24, {operands}; mad.lo.u32 %r24, %r24, 4, %r22; ld.shared.u32 {target}, [%r24];"


def repeat(times: int | str, body: str) -> str:
    """A loop that counts in %r25."""
    return f"mov.u32 %r25, 0; LOOP: {body} add.u32 %r25, %r25, 1; setp.lt.u32 %p7, %r25, {times}; @%p7 bra LOOP;"


@family
def barrier() -> Iterable[Form]:
    """bar and barrier: reductions, named barriers with thread counts, arrive, and bar.warp.sync."""
    groups = "shr.u32 %r5, %t, 6; add.u32 %r5, %r5, 3;"
    for head, operation, (tag, where, block) in itertools.product(
        ("bar", "barrier"),
        ("popc.u32", "and.pred", "or.pred"),
        (("", "0", 128), ("partial_warp", "1", 80), ("two_groups", "%r5, 64", 128)),
    ):
        if head == "barrier" and tag:
            continue
        negate = "!" * (head == "barrier")
        reduce = (
            f"{head}.red.{operation} %r3, {where}, {negate}%p1;"
            if "popc" in operation
            else f"{head}.red.{operation} %p0, {where}, {negate}%p1; selp.u32 %r3, 1, 0, %p0;"
        )
        yield Form(
            named(head, "red", operation, negate and "not", tag),
            ["i32_r"],
            load("%r1")
            + groups
            + "and.b32 %r1, %r1, 31; add.u32 %r1, %r1, %t; mov.u32 %r0, 0;"
            + repeat(9, f"mul.lo.u32 %r2, %r25, 20; setp.lt.u32 %p1, %r1, %r2; {reduce} mad.lo.u32 %r0, %r0, 3, %r3;")
            + store("%r0"),
            block,
        )
    start = load("%r0") + SLOTS

    def exchange(sync: str, partner: str) -> str:
        return (
            f"st.shared.u32 [%r23], %r0; {sync}"
            + slot("%r1", f"xor.b32 %t, {partner}")
            + f"{sync} mad.lo.u32 %r0, %r0, 5, %r1;"
        )

    yield Form(
        "bar_sync_in_a_loop",
        ["i32_r"],
        start + repeat(6, "mad.lo.u32 %r2, %r25, 19, 32;" + exchange("bar.sync 0;", "%r2")) + store("%r0"),
        128,
    )
    yield Form("bar_cta_sync_15", ["i32_r"], start + exchange("bar.cta.sync 15;", "97") + store("%r0"), 128)
    yield Form(
        "bar_sync_two_groups_at_their_own_pace",
        ["i32_r"],
        start + groups + repeat("%r5", exchange("bar.sync %r5, 64;", "45")) + store("%r0"),
        128,
    )
    yield Form(
        "bar_warp_sync_two_half_masks",
        ["i32_r"],
        start
        + HALVES
        + "selp.u32 %r5, 2, 5, %p8;"
        + repeat("%r5", exchange("bar.warp.sync %r21;", "13"))
        + store("%r0"),
    )
    yield Form(
        "barrier_sync_from_two_branches",
        ["i32_r"],
        start
        + "setp.lt.s32 %p0, %r0, 0; @%p0 bra OTHER; st.shared.u32 [%r23], %r0; barrier.sync 0;"
        + slot("%r0", "xor.b32 %t, 33")
        + "bra JOIN; OTHER: not.b32 %r0, %r0; st.shared.u32 [%r23], %r0; barrier.sync 0;"
        + slot("%r0", "xor.b32 %t, 7")
        + "JOIN:"
        + store("%r0"),
    )
    yield Form(
        "bar_arrive_producer_consumer",
        ["i32_r"],
        start
        + "setp.ge.u32 %p0, %t, 32; @%p0 bra PRODUCE;"
        + repeat(5, "bar.sync 1, 64; ld.shared.u32 %r1, [%r23+128]; bar.arrive 2, 64; mad.lo.u32 %r0, %r0, 3, %r1;")
        + "bra JOIN; PRODUCE:"
        + repeat(5, "mad.lo.u32 %r0, %r0, 7, 1; st.shared.u32 [%r23], %r0; bar.arrive 1, 64; bar.sync 2, 64;").replace(
            "LOOP", "NEXT"
        )
        + "JOIN:"
        + store("%r0"),
    )


def spin(attempt: str, label: str = "WAIT") -> str:
    """Repeat `attempt` until it sets %p6. A thread that gives up exits, and leaves its output wrong."""
    return f"mov.u32 %r26, 0; {label}: add.u32 %r26, %r26, 1; setp.gt.u32 %p5, %r26, {SPIN_LIMIT}; @%p5 exit; {attempt} @!%p6 bra {label};"


def one_mbarrier(count: int) -> str:
    return f".shared .align 8 .b64 gate; setp.eq.u32 %p4, %t, 0; @%p4 mbarrier.init.shared.b64 [gate], {count}; fence.proxy.async; bar.sync 0;"


READ_TILE = (
    f"xor.b32 %r15, %t, 21; mov.u32 %r16, tile; mad.lo.u32 %r16, %r15, 16, %r16; ld.shared.v4.b32 {QUAD}, [%r16];"
    + address("out", 16)
    + f"st.global.v4.b32 [%x], {QUAD};"
)


@family
def cp_async() -> Iterable[Form]:
    """cp.async over a tile that held other data, with zero fill, groups and mbarriers; untiled cp.async.bulk."""

    def form(name: str, body: str) -> Form:
        return Form(
            name,
            tables_of("b32", "rst"),
            copy_to_shared() + load("%r1", 2) + address("in1", 16, into="%y") + body + "bar.sync 0;" + READ_TILE,
            32,
            128,
        )

    for cache, size in (("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)):
        copy, name = f"cp.async.{cache}.shared.global [%r14], [%y], {size}", f"cp_async_{cache}_{size}"
        yield form(name, f"{copy}; cp.async.wait_all;")
        yield form(
            name + "_src_size",
            f"add.u32 %r2, %t, 3; rem.u32 %r2, %r2, {size + 1}; {copy}, %r2; cp.async.commit_group; cp.async.wait_group 0;",
        )
        yield form(name + "_ignore_src", f"setp.lt.s32 %p0, %r1, 0; {copy}, %p0; cp.async.wait_all;")
    yield form(
        "cp_async_cg_16_L2_128B_src_size_0",
        "cp.async.cg.shared.global.L2::128B [%r14], [%y], 16, 0; cp.async.wait_all;",
    )
    yield form(
        "cp_async_cg_16_predicated",
        "setp.lt.s32 %p0, %r1, 0; @%p0 cp.async.cg.shared.global [%r14], [%y], 16; cp.async.wait_all;",
    )
    yield form(
        "cp_async_wait_group_2_1_0",
        "".join(f"cp.async.ca.shared.global [%r14+{at}], [%y+{at}], 4; cp.async.commit_group;" for at in (0, 4, 8))
        + "".join(
            f"cp.async.wait_group {2 - k}; ld.shared.u32 %r2, [%r14+{4 * k}]; mad.lo.u32 %r1, %r1, 3, %r2;"
            for k in range(3)
        )
        + "st.shared.u32 [%r14+12], %r1;",
    )
    wait = spin("mbarrier.try_wait.parity.shared.b64 %p6, [gate], 0;")
    yield form(
        "cp_async_mbarrier_arrive_noinc",
        one_mbarrier(32)
        + "cp.async.cg.shared.global [%r14], [%y], 16; cp.async.mbarrier.arrive.noinc.shared.b64 [gate];"
        + wait,
    )
    yield form(
        "cp_async_mbarrier_arrive",
        one_mbarrier(32)
        + """cp.async.cg.shared.global [%r14], [%y], 16; cp.async.mbarrier.arrive.shared.b64 [gate];
        mbarrier.arrive.shared.b64 _, [gate];"""
        + wait,
    )
    yield form(
        "cp_async_bulk_to_shared",
        one_mbarrier(1)
        + """@!%p4 bra ISSUED; mbarrier.arrive.expect_tx.shared.b64 _, [gate], 400;
        cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile+32], [%y], 400, [gate]; ISSUED:"""
        + wait,
    )
    yield Form(
        "cp_async_bulk_to_global",
        ["i32_r"],
        copy_to_shared()
        + """fence.proxy.async; bar.sync 0; setp.ne.u32 %p0, %t, 0; @%p0 ret; ld.param.u64 %y, [out];
        cp.async.bulk.global.shared::cta.bulk_group [%y+16], [tile+48], 416; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;""",
        32,
        128,
    )


@family
def mbarrier() -> Iterable[Form]:
    """mbarrier. In the first forms each thread steps a barrier of its own, and outputs the phases it saw."""
    own = (
        load("%r1")
        + """.shared .align 8 .b64 gates[32]; mov.u32 %r2, gates; mad.lo.u32 %r2, %t, 8, %r2; and.b32 %r1, %r1, 3; add.u32 %r1, %r1, 2;
        mbarrier.init.shared.b64 [%r2], %r1; mov.u32 %r0, 0;"""
    )
    note, arrive = "shl.b32 %r0, %r0, 1; @%p0 or.b32 %r0, %r0, 1;", "mbarrier.arrive.shared.b64 %d0, [%r2];"
    look = "".join(f"mbarrier.test_wait.parity.shared.b64 %p0, [%r2], {parity}; {note}" for parity in (0, 1))
    for name, body in {
        "test_wait_parity": look + repeat(12, arrive + look),
        "test_wait_state": repeat(12, f"{arrive} mbarrier.test_wait.shared.b64 %p0, [%r2], %d0; {note}"),
        "arrive_count": "sub.u32 %r3, %r1, 1;"
        + repeat(3, f"mbarrier.arrive.shared.b64 _, [%r2], %r3; {look}{arrive}{look}"),
        "arrive_drop": "mbarrier.arrive_drop.shared.b64 _, [%r2];" + look + repeat(10, arrive + look),
        "pending_count": "mbarrier.arrive.noComplete.shared.b64 %d0, [%r2], 1; mbarrier.pending_count.b64 %r0, %d0;",
        "expect_tx_complete_tx": "mbarrier.expect_tx.relaxed.cta.shared.b64 [%r2], 48; mbarrier.arrive.shared.b64 _, [%r2], %r1;"
        + look
        + "".join(f"mbarrier.complete_tx.relaxed.cta.shared.b64 [%r2], {n}; {look}" for n in (16, 32)),
        "inval_and_init": f"{arrive} mbarrier.inval.shared.b64 [%r2]; mbarrier.init.shared.b64 [%r2], 1; {look}{arrive}{look}",
        "generic_address": "cvt.u64.u32 %y, %r2; cvta.shared.u64 %y, %y;"
        + repeat(6, (arrive + look).replace(".shared", "").replace("%r2]", "%y]")),
    }.items():
        yield Form(f"mbarrier_{name}", ["i32_r"], own + body + store("%r0"), 32)
    for name, wait in {
        "test_wait": "test_wait.shared.b64 %p6, [gate], %d0",
        "try_wait": "try_wait.shared.b64 %p6, [gate], %d0",
        "try_wait_parity": "try_wait.parity.acquire.cta.shared::cta.b64 %p6, [gate], PHASE",
    }.items():
        first, second = (
            "mbarrier.arrive.shared.b64 %d0, [gate];" + spin(f"mbarrier.{wait.replace('PHASE', str(k))};", f"WAIT{k}")
            for k in (0, 1)
        )
        yield Form(
            f"mbarrier_{name}_across_warps",
            ["i32_r"],
            load("%r0")
            + SLOTS
            + one_mbarrier(128)
            + repeat(
                3,
                "st.shared.u32 [%r23], %r0;"
                + first
                + slot("%r1", "xor.b32 %t, 77")
                + second
                + "mad.lo.u32 %r0, %r0, 5, %r1;",
            )
            + store("%r0"),
            128,
        )
