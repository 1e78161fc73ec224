"""`warpsim metrics` lists what reports hold."""

import re
import unittest

from harness import ADD, CommandTest

POLICY_COUNTERS = "policy__KEY.NAME.sum"
# These take a CUDA program that gives a kernel the host's memory or a peer's, or a profiler's summary.
NOT_FROM_RUN = {
    "pcie__read_bytes.sum",
    "pcie__write_bytes.sum",
    "warpsim__peer_read_bytes.sum",
    "warpsim__peer_write_bytes.sum",
    "warpsim__averaged_launches",
}

COUNT = """.version 8.0
.target sm_90
.address_size 64
.visible .entry count(.param .u64 total) {
  .reg .b64 %address;
  ld.param.u64 %address, [total];
  red.global.add.u32 [%address], 1;
  ret;
}
"""


class Metrics(CommandTest):
    def declared(self, *pattern):
        """Each name with its unit and meaning."""
        listing = self.warpsim("metrics", *pattern).stdout
        entries = re.findall(r"^(\S+) \((.+)\)\n    (\S.*)\n", listing, re.MULTILINE)
        self.assertEqual(2 * len(entries), listing.count("\n"))
        self.assertEqual(len({name for name, _, _ in entries}), len(entries), "a name is declared twice")
        return {name: (unit, meaning) for name, unit, meaning in entries}

    def test_reports_hold_just_the_declared_metrics(self):
        add = self.write("add.yaml", ADD)
        reports = [
            self.report(add, "--cold-caches", "--set", "l1.prefetcher=stride"),
            self.report(add, "--mode", "functional"),
            self.report(self.write("count.ptx", COUNT), "--grid", 2, "--block", 64, "--arg", "u32[1]=0"),
        ]
        reported = {
            re.sub(r"^policy__[\w.]+\.sum$", POLICY_COUNTERS, name)
            for report in reports
            for launch in report["launches"]
            for name in launch["metrics"]
        }
        self.assertEqual(reported, set(self.declared()) - NOT_FROM_RUN)

    def test_a_pattern_picks_by_name_or_meaning_in_any_case(self):
        self.assertEqual(self.declared("DRAM__BYTES_READ"), {"dram__bytes_read.sum": ("bytes", "Read from DRAM")})
        self.assertIn("sm__warps_active.avg.pct_of_peak_sustained_active", self.declared("achieved occupancy"))

    def test_a_pattern_that_picks_nothing_is_refused_with_the_nearest_name(self):
        self.assertIn("did you mean 'dram__bytes_read.sum'", self.refused("metrics", "dram__byte_read.sum"))


if __name__ == "__main__":
    unittest.main()
