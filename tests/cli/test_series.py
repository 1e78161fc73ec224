"""--series and --interval."""

import csv
import json
import shutil
import subprocess
import unittest
from typing import Any

from harness import ADD, CYCLES, ROOT, CommandTest

OCCUPANCY, POWER = "sm__warps_active.avg.pct_of_peak_sustained_active", "warpsim__power.avg"
LARGE = ADD.replace("n: 4096", "n: 1048576").partition("outputs:")[0]
# Two streams overlap, and one of them launches twice.
SEVERAL = LARGE.replace("1048576", "262144").replace("a, c]}", "a, c], repeat: 2}") + (
    "  - {kernel: add, grid: 64, block: 256, args: [16384, a, spare], stream: 1}\n"
)


class Series(CommandTest):
    def rows(self) -> list[dict[str, float]]:
        table = csv.DictReader((self.folder / "s.csv").read_text().splitlines())
        return [{name: float(value) for name, value in row.items() if value} for row in table]

    def assert_adds_up(self, report: dict[str, Any]) -> None:
        rows, launches = self.rows(), [launch["metrics"] for launch in report["launches"]]
        names = {name for metrics in launches for name in metrics if name.endswith(".sum")} | {CYCLES}
        self.assertGreater(len(names), 40)
        for name in names:
            total = sum(metrics.get(name, 0) for metrics in launches)
            slack = 1e-9 * total if total % 1 else 0
            self.assertAlmostEqual(sum(row[name] for row in rows), total, delta=slack, msg=name)
            self.assertGreaterEqual(min(row[name] for row in rows), 0, name)

    def test_it_adds_up_to_the_report_and_changes_nothing(self) -> None:
        capped = ["--sustained", "--set=power.limit_w=200"]
        for workload, flags in (
            (LARGE, ["--cold-caches", "--set=l1.prefetcher=stride", "--set=sm.scheduler=two_level"]),
            (LARGE, ["--mode=estimate", "--set=layout.sms=8"]),
            (SEVERAL, []),
            (SEVERAL, capped),
        ):
            with self.subTest(flags):
                report = self.report(self.write("w.yaml", workload), *flags, "--series=s.csv", "--interval=700")
                self.assertEqual(report, self.report("w.yaml", *flags))
                self.assert_adds_up(report)
                cycles = [row["cycle"] for row in self.rows()]
                self.assertEqual({later - cycle for cycle, later in zip(cycles, cycles[1:])}, {700})
                first_cycle = report["launches"][0]["start_ns"] * 1.98
                self.assertAlmostEqual(cycles[0], first_cycle - 350, delta=351)

    def test_it_shows_a_launch_start_fill_the_gpu_and_end(self) -> None:
        self.report(self.write("w.yaml", LARGE), "--cold-caches", "--series=s.csv", "--interval=500")
        rows = self.rows()
        middle = rows[len(rows) // 2]
        self.assertEqual([rows[0]["smsp__inst_executed.sum"], rows[-1]["dram__bytes_read.sum"]], [0, 0])
        self.assertEqual(middle[CYCLES], 500)
        self.assertGreater(middle["gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"], 60)
        self.assertTrue(50 < middle[OCCUPANCY] <= 100, middle[OCCUPANCY])
        self.assertGreater(middle[POWER], 2 * rows[0][POWER])

    def test_it_does_not_depend_on_host_threads(self) -> None:
        self.report(self.write("w.yaml", SEVERAL), "--series=s.csv", "-j1")
        rows = self.rows()
        self.report("w.yaml", "--series=s.csv", "-j2")
        self.assertEqual(rows, self.rows())

    def test_a_long_run_gets_a_longer_interval(self) -> None:
        workload = self.write("w.yaml", ADD.replace("a, c]}", "a, c], repeat: 700}").partition("outputs:")[0])
        self.assert_adds_up(self.report(workload, "--series=s.csv"))
        self.assertEqual(self.rows()[1]["cycle"] - self.rows()[0]["cycle"], 2000)

    def test_a_program_has_one_too(self) -> None:
        flags = ["--series=s.csv", "--json=r.json", "--sustained", "--set=power.limit_w=130"]
        self.warpsim("exec", *flags, "--", ROOT / "examples/saxpy.cu")
        report = json.loads((self.folder / "r.json").read_text())
        self.assert_adds_up(report)
        self.assertAlmostEqual(report["sustained"]["power_w"], 130, delta=0.1)
        self.assertLess(report["sustained"]["sm_clock_mhz"], 1980)

    def test_the_timeline_and_the_page_show_it(self) -> None:
        files = ["--series=s.csv", "--timeline=t.json", "--html=p.html"]
        launch = self.report(self.write("w.yaml", LARGE), *files)["launches"][0]
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]

        def track(name: str) -> list[float]:
            return [event["args"]["value"] for event in events if event["ph"] == "C" and event["name"] == name]

        self.assertEqual(max(track(OCCUPANCY)), max(row.get(OCCUPANCY, 0) for row in self.rows()))
        idle, busy, idle_again = track("Board power (W)")
        self.assertAlmostEqual(busy, launch["metrics"][POWER], delta=0.2)
        self.assertEqual(idle, idle_again)
        browser = shutil.which("chromium") or shutil.which("google-chrome") or "chromium"
        command = [browser, "--headless", "--no-sandbox", f"--user-data-dir={self.folder}/profile", "--dump-dom"]
        page = subprocess.run(
            [*command, (self.folder / "p.html").as_uri()], capture_output=True, text=True, timeout=120
        )
        for heading in ("<h2>Over time</h2>", "<h2>Energy</h2>", f"<option>{OCCUPANCY}</option>"):
            self.assertIn(heading, page.stdout)

    def test_bad_requests_are_refused(self) -> None:
        workload = self.write("w.yaml", ADD)
        self.assertIn("--interval 0", self.refused("run", workload, "--series=s.csv", "--interval=0"))
        self.assertIn("--interval needs", self.refused("run", workload, "--interval=100"))
        self.assertIn("functional", self.refused("run", workload, "--series=s.csv", "--mode=functional"))
        self.assertIn("w.yaml", self.refused("run", workload, "--series", workload))


if __name__ == "__main__":
    unittest.main()
