"""record, compare --live and calibrate on a real card. CTest reports it as skipped where there is none."""

import json
import subprocess
import sys
import unittest

from harness import CYCLES, TRACES, WARPSIM, CommandTest

SKIPPED = 77
ADD_1M = TRACES / "seed/add_1m.yaml"


class RealGpu(CommandTest):
    def test_a_recording_has_the_stored_hash_and_a_time(self) -> None:
        stored = json.loads(ADD_1M.with_suffix(".h100.json").read_text())
        for timing in ("events", "auto"):
            self.warpsim("record", ADD_1M, "--out", timing, "--timing", timing)
            (path,) = (self.folder / timing).iterdir()
            trace = json.loads(path.read_text())
            self.assertEqual(trace["outputs"]["y"]["sha256"], stored["outputs"]["y"]["sha256"])
            self.assertGreater(trace["launches"][0]["metrics"][CYCLES], 1000)

    def test_a_live_run_compares_every_element(self) -> None:
        comparison = json.loads(self.warpsim("compare", ADD_1M, "--live", "--timing", "none", "--json", "-").stdout)
        self.assertEqual(comparison["cases"][0]["outputs"], {"y": {"matches": True, "largest_ulps": 0}})

    def test_a_recording_with_less_in_it_replaces_nothing(self) -> None:
        self.warpsim("record", ADD_1M, "--out", ".", "--timing", "events")
        self.assertIn("is kept", self.refused("record", ADD_1M, "--out", ".", "--timing", "none"))

    def test_a_module_that_cannot_load_does_not_stop_the_others(self) -> None:
        self.write("bad.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { popc.f32 1; }")
        self.write("bad.yaml", "ptx: bad.ptx\nlaunches: [{kernel: k, grid: 1, block: 1}]")
        self.assertIn("cannot load", self.refused("record", "bad.yaml", ADD_1M, "--out", "out", "--timing", "none"))
        self.assertEqual(len(list((self.folder / "out").iterdir())), 1)

    def test_a_calibrated_config_loads(self) -> None:
        self.warpsim("calibrate", "--only", "clock,shared,l1,l2.latency", "--out", "card.yaml")
        self.assertIn("Compute capability", self.warpsim("gpus", "card.yaml").stdout)


if __name__ == "__main__":
    probe = subprocess.run([WARPSIM, "calibrate", "--only", "clock", "--no-config"], capture_output=True, text=True)
    if "no real GPU" in probe.stderr:
        print(probe.stderr)
        sys.exit(SKIPPED)
    unittest.main()
