"""exec --what-if: the program runs once, and its launches are timed again on copies of their memory."""

import json
import subprocess
import unittest
from pathlib import Path
from typing import Any

from harness import ROOT, CommandTest

TWO_SMS = ["--set", "layout={gpcs: 2, tpcs_per_gpc: 1, sms_per_tpc: 1, disabled_tpcs: []}"]


def gain(launch: dict[str, Any]) -> float | None:
    (finding,) = (finding for finding in launch["findings"] if finding["rule"] == "slow_division")
    return finding.get("what_if", {}).get("speedup")


class ProgramWhatIf(CommandTest):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.program = cls.class_folder() / "side_effects"
        flags = ["-arch=sm_90", "-lineinfo", "-cudart", "shared", "-o", cls.program]
        subprocess.run(["nvcc", ROOT / "tests/replay/side_effects.cu", *flags], check=True)

    def execute(self, name: str, *flags: str) -> tuple[dict[str, Any], subprocess.CompletedProcess[str]]:
        done = self.warpsim("exec", *TWO_SMS, "--json", "r.json", *flags, "--", self.program, name, input="24")
        report = json.loads((self.folder / "r.json").read_text())
        del report["simulator"]
        return report, done

    def test_side_effects_happen_once(self) -> None:
        report, done = self.execute("managed", "--what-if", "--html", "r.html", "--timeline", "t.json")
        self.assertEqual((self.folder / "log.txt").read_text(), "24\n")
        self.assertEqual(done.stdout, "from the kernel\n")
        self.assertIn("slow_division  side_effects.cu:10", done.stderr)
        self.assertGreater(gain(report["launches"][0]), 1.25)
        self.assertIn("sqrtf(x + 2)", (self.folder / "r.html").read_text())
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        self.assertEqual(sum("block" in event["args"] for event in events), 16)

    def test_nothing_else_in_the_report_changes(self) -> None:
        reports = [self.execute("managed", *flags)[0] for flags in ([], ["--what-if"])]
        for report in reports:
            for owner in (report, *report["launches"]):
                owner["findings"] = sorted(finding["rule"] for finding in owner["findings"])
        self.assertEqual(*reports)

    def test_the_gain_is_that_of_the_same_kernel_under_run(self) -> None:
        for mode in ("timing", "sampled"):
            with self.subTest(mode):
                report = self.execute("plain", "--what-if", "--mode", mode, "--capture", mode)[0]
                workload = self.report(f"{mode}/launch_0.yaml", *TWO_SMS, "--what-if", "--mode", mode)
                self.assertAlmostEqual(gain(report["launches"][0]), gain(workload["launches"][0]), delta=0.02)

    def test_after_four_unlike_launches_only_a_longer_one_is_tried(self) -> None:
        launches = self.execute("many", "--what-if")[0]["launches"]
        self.assertEqual([gain(launch) is not None for launch in launches], [True] * 5 + [False, True])


if __name__ == "__main__":
    unittest.main()
