"""--mode sampled and --mode estimate, beside timing mode. A GPU of few SMs keeps the waves small."""

import json
import unittest
from typing import Any

from harness import CYCLES, ROOT, CommandTest

INSTRUCTIONS = "smsp__inst_executed.sum"
SMALL_GPU = """extends: h100
layout: {gpcs: 2, tpcs_per_gpc: 2, disabled_tpcs: []}
l2: {size: 2560KiB}
dram: {channels: 4}
"""

# `count` adds 1 to each element, after `turns[0]` turns of a loop in the blocks before `change` and `turns[1]` in the
# rest. In `meet` each block waits for the one whose index differs from its own in the bits of `flip`. In `fold` each
# block adds up 160 rows of its own, and writes the sums over the first.
PTX = """.version 8.0
.target sm_90
.address_size 64
.entry count(.param .u64 data, .param .u64 turns, .param .u32 change) {
  .reg .u32 %r<6>;
  .reg .u64 %at;
  .reg .pred %p;
  mov.u32 %r0, %ctaid.x;
  ld.param.u32 %r1, [change];
  ld.param.u64 %at, [turns];
  setp.ge.u32 %p, %r0, %r1;
  @%p add.u64 %at, %at, 4;
  ld.global.u32 %r2, [%at];
AGAIN:
  .pragma "nounroll";
  sub.u32 %r2, %r2, 1;
  setp.gt.s32 %p, %r2, 0;
  @%p bra AGAIN;
  mov.u32 %r3, %tid.x;
  mad.lo.u32 %r3, %r0, 256, %r3;
  ld.param.u64 %at, [data];
  mad.wide.u32 %at, %r3, 4, %at;
  ld.global.u32 %r4, [%at];
  add.u32 %r4, %r4, %r2;
  add.u32 %r4, %r4, 1;
  st.global.u32 [%at], %r4;
  ret;
}
.entry meet(.param .u64 flags, .param .u32 flip) {
  .reg .u32 %r<4>;
  .reg .u64 %base, %at;
  .reg .pred %p;
  mov.u32 %r0, %ctaid.x;
  ld.param.u64 %base, [flags];
  mad.wide.u32 %at, %r0, 4, %base;
  st.volatile.global.u32 [%at], 1;
  ld.param.u32 %r1, [flip];
  xor.b32 %r1, %r0, %r1;
  mad.wide.u32 %at, %r1, 4, %base;
WAIT:
  ld.volatile.global.u32 %r2, [%at];
  setp.eq.u32 %p, %r2, 0;
  @%p bra WAIT;
  ret;
}
.entry fold(.param .u64 rows) {
  .reg .u32 %r<4>;
  .reg .u64 %first, %at;
  .reg .pred %p;
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %tid.x;
  mad.lo.u32 %r0, %r0, 160 * 256, %r1;
  ld.param.u64 %first, [rows];
  mad.wide.u32 %first, %r0, 4, %first;
  mov.u32 %r1, 0;
  mov.u32 %r2, 0;
ROW:
  .pragma "nounroll";
  mad.wide.u32 %at, %r1, 1024, %first;
  ld.global.u32 %r3, [%at];
  add.u32 %r2, %r2, %r3;
  add.u32 %r1, %r1, 1;
  setp.lt.u32 %p, %r1, 160;
  @%p bra ROW;
  st.global.u32 [%first], %r2;
  ret;
}
.entry grind(.param .u64 data, .param .u32 trips) {
  .reg .u32 %left;
  .reg .f32 %x, %y;
  .reg .u64 %at;
  .reg .pred %p;
  ld.param.u32 %left, [trips];
  ld.param.u64 %at, [data];
  ld.global.v2.f32 {%x, %y}, [%at];
again:
  .pragma "nounroll";
  fma.rn.f32 %x, %x, %x, %y;
  fma.rn.f32 %y, %y, %y, %x;
  sub.u32 %left, %left, 1;
  setp.ne.u32 %p, %left, 0;
  @%p bra again;
  st.global.f32 [%at+128], %y;
  ret;
}
"""

GRIND = """ptx: kernels.ptx
buffers:
  data: {type: f32, count: 64}
launches:
  - {kernel: grind, grid: 592, block: 256, args: [data, 800]}
"""

COUNT = """ptx: kernels.ptx
params: {blocks: 8000, change: 1e9, first: 1, second: 1, repeat: 1}
buffers:
  data: {type: u32, count: 256 * $blocks, init: {iota: [0, 1]}}
  turns: {type: s32, count: 2, init: {iota: [$first, $second - $first]}}
launches:
  - {kernel: count, grid: $blocks, block: 256, args: [data, turns, $change], repeat: $repeat}
outputs:
  data: {expect: {iota: [$repeat, 1]}}
"""


class Sampling(CommandTest):
    def launches(
        self, mode: str, workload: str = COUNT, jobs: int = 1, gpu: str = SMALL_GPU, **params: int
    ) -> list[dict[str, Any]]:
        self.write("kernels.ptx", PTX)
        settings = [f"--param={name}={value}" for name, value in params.items()]
        config, path = self.write("gpu.yaml", gpu), self.write("workload.yaml", workload)
        self.warpsim("run", path, "--gpu", config, "--mode", mode, "-j", jobs, "--json", "report.json", *settings)
        launches: list[dict[str, Any]] = json.loads((self.folder / "report.json").read_text())["launches"]
        return launches

    def assert_close(self, launch: dict[str, Any], whole: dict[str, Any], metric: str, share: float) -> None:
        expected = whole["metrics"][metric]
        self.assertAlmostEqual(launch["metrics"][metric], expected, delta=share * expected, msg=metric)

    def test_a_stream_is_extrapolated_with_its_write_backs(self) -> None:
        (whole,) = self.launches("timing", blocks=20000)
        for mode in ("sampled", "estimate"):
            (launch,) = self.launches(mode, blocks=20000)
            self.assertLess(launch["sampling"]["timed_share"], 0.3)
            self.assertGreater(launch["sampling"]["error_estimate"], 0)
            self.assert_close(launch, whole, INSTRUCTIONS, 0)
            self.assert_close(launch, whole, CYCLES, 0.04)
            for metric in ("dram__bytes_read.sum", "dram__bytes_write.sum", "sm__cycles_active.avg"):
                self.assert_close(launch, whole, metric, 0.05)

    def test_a_sample_does_not_wait_for_l2_to_fill_with_writes(self) -> None:
        large = SMALL_GPU.replace("2560KiB", "20MiB")
        (whole,), (launch,) = (self.launches(mode, gpu=large, blocks=60000) for mode in ("timing", "sampled"))
        held_blocks = (60000 * 1024 - whole["metrics"]["dram__bytes_write.sum"]) / 1024
        self.assertLess(launch["sampling"]["timed_share"] * 60000, held_blocks)
        self.assert_close(launch, whole, CYCLES, 0.04)
        self.assert_close(launch, whole, "dram__bytes_write.sum", 0.05)

    def test_long_blocks_that_keep_dram_busy_and_write_little_are_judged_early(self) -> None:
        workload = """ptx: kernels.ptx
buffers: {rows: {type: u32, count: 640 * 160 * 256}}
launches: [{kernel: fold, grid: 640, block: 256, args: [rows]}]
"""
        (whole,), (launch,) = self.launches("timing", workload), self.launches("sampled", workload)
        self.assertEqual(whole["bottleneck"], "dram_bandwidth")
        self.assertLess(launch["sampling"]["timed_share"] * 640, 3 * 64)  # three waves
        self.assert_close(launch, whole, CYCLES, 0.04)

    def test_threads_change_nothing(self) -> None:
        self.assertEqual(self.launches("sampled", jobs=1), self.launches("sampled", jobs=3))

    def test_a_small_launch_is_timed_whole(self) -> None:
        (whole,), (launch,) = self.launches("timing", blocks=100), self.launches("sampled", blocks=100)
        self.assertEqual(launch["sampling"], {"timed_share": 1, "error_estimate": 0})
        self.assertEqual(launch["metrics"], whole["metrics"])

    def test_a_change_of_work_after_the_sample_is_noticed(self) -> None:
        params = {"first": 40, "second": 100, "change": 4000}
        (whole,) = self.launches("timing", COUNT, 1, **params)
        (sampled,) = self.launches("sampled", COUNT, 1, **params)
        self.assertLess(sampled["sampling"]["timed_share"], 0.5)
        self.assert_close(sampled, whole, INSTRUCTIONS, 0)
        self.assert_close(sampled, whole, CYCLES, 0.04)
        (estimated,) = self.launches("estimate", COUNT, 1, **params)
        self.assert_close(estimated, whole, CYCLES, estimated["sampling"]["error_estimate"])
        self.assert_close(estimated, whole, INSTRUCTIONS, 0.1)

    def test_a_long_loop_is_estimated_from_short_ones(self):
        (whole,), (estimated,) = self.launches("timing", GRIND), self.launches("estimate", GRIND)
        self.assertEqual(estimated["sampling"]["timed_share"], 0)
        self.assert_close(estimated, whole, INSTRUCTIONS, 0.001)
        self.assert_close(estimated, whole, CYCLES, 0.05)

    def test_a_product_that_outgrows_l2_is_estimated_and_sampled_with_its_misses(self):
        def launch(mode):
            matmul = ROOT / "tests/bench/workloads/matmul.yaml"
            self.warpsim("run", matmul, "--param=scale=6", "--cold-caches", "--mode", mode, "--json", "report.json")
            return json.loads((self.folder / "report.json").read_text())["launches"][0]

        whole = launch("timing")
        for part in launch("estimate"), launch("sampled"):
            self.assertLess(part["sampling"]["timed_share"], 0.7)
            self.assert_close(part, whole, CYCLES, 0.05)
            self.assert_close(part, whole, "dram__bytes_read.sum", 0.05)

    def test_long_blocks_keep_the_sms_busy_beyond_the_sample(self):
        (whole,), (sampled,) = self.launches("timing", GRIND), self.launches("sampled", GRIND)
        self.assertLess(sampled["sampling"]["timed_share"], 0.8)
        self.assert_close(sampled, whole, "sm__cycles_active.avg", 0.04)

    def test_a_repeated_launch_reuses_a_confirmed_timing(self) -> None:
        whole, reused = (self.launches(mode, blocks=100, repeat=16) for mode in ("timing", "sampled"))
        self.assertEqual([launch["sampling"]["timed_share"] for launch in reused[:3]], [1, 1, 1])
        self.assertEqual(reused[-1]["sampling"]["timed_share"], 0)
        self.assert_close(reused[-1], whole[-1], CYCLES, 0.02)

    def test_the_next_launch_follows_the_extrapolated_end_as_a_timed_one(self) -> None:
        first, second = self.launches("sampled", repeat=2)
        self.assertLess(first["sampling"]["timed_share"], 1)
        whole = self.launches("timing", blocks=2000, repeat=2)
        gap = whole[1]["start_ns"] - whole[0]["end_ns"]
        self.assertAlmostEqual(second["start_ns"] - first["end_ns"], gap, delta=100)

    def test_blocks_that_wait_for_a_later_block_still_end(self) -> None:
        # In groups of 16, each block waits for its mirror image, so a sample that ends inside a group cannot drain.
        workload = """ptx: kernels.ptx
buffers: {flags: {type: u32, count: 8000}}
launches: [{kernel: meet, grid: 8000, block: 672, args: [flags, 15]}]
outputs: {flags: {expect: {fill: 1}}}
"""
        (whole,), (launch,) = self.launches("timing", workload), self.launches("sampled", workload)
        self.assert_close(launch, whole, CYCLES, 0.1)


if __name__ == "__main__":
    unittest.main()
