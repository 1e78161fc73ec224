"""A chase that touches one line in each 2 MiB. All its lines stay in L2, so any rise is translation."""

import unittest

from harness import CYCLES, CommandTest

CHASE = """.version 8.0
.target sm_70
.address_size 64
.visible .entry chase(.param .u64 data, .param .u32 pages, .param .u32 steps) {
  .reg .pred %more;
  .reg .u32 %pages, %steps, %page, %zero;
  .reg .u64 %data, %at;
  ld.param.u64 %data, [data];
  ld.param.u32 %pages, [pages];
  ld.param.u32 %steps, [steps];
  sub.u32 %pages, %pages, 1;
  mov.u32 %page, 0;
NEXT:
  mad.wide.u32 %at, %page, 2097152, %data;
  ld.global.cg.u32 %zero, [%at];
  add.u32 %page, %page, %zero;
  add.u32 %page, %page, 633;
  and.b32 %page, %page, %pages;
  sub.u32 %steps, %steps, 1;
  setp.ne.u32 %more, %steps, 0;
  @%more bra NEXT;
  st.global.u32 [%data + 4], %page;
}
"""
WORKLOAD = """ptx: chase.ptx
params: {pages: 1}
buffers: {data: {type: u8, count: $pages * 2097152}}
launches:
  - {kernel: chase, grid: 1, block: 1, args: [data, $pages, 2048]}
  - {kernel: chase, grid: 1, block: 1, args: [data, $pages, 2048]}
  - {kernel: chase, grid: 1, block: 1, args: [data, $pages, 6144]}
"""


class Translation(CommandTest):
    def added_cycles(self, pages, *settings):
        """Of a step, beside a GPU on which a miss is free."""
        self.write("chase.ptx", CHASE)
        self.write("chase.yaml", WORKLOAD)

        def step(*settings):
            report = self.report("chase.yaml", f"--param=pages={pages}", *(f"--set={one}" for one in settings))
            _, short, long = (launch["metrics"][CYCLES] for launch in report["launches"])
            return (long - short) / 4096

        return step(*settings) - step("tlb.miss_latency=0", "tlb.walk_latency=0")

    def test_beyond_512_mib_a_step_takes_nine_cycles_more_as_on_the_card(self):
        self.assertEqual(self.added_cycles(256), 0)
        self.assertAlmostEqual(self.added_cycles(1024), 9, delta=1)

    def test_the_reach_follows_the_config(self):
        self.assertEqual(self.added_cycles(1024, "tlb.entries=64"), 0)
        self.assertEqual(self.added_cycles(1024, "tlb.page=128MiB"), 0)
        self.assertAlmostEqual(self.added_cycles(1024, "tlb.page=2MiB", "tlb.gpc_entries=512"), 9 + 95, delta=10)


if __name__ == "__main__":
    unittest.main()
