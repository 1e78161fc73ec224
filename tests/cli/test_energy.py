"""Energy, the power cap and --sustained, from outside."""

import csv
import json
import re
import unittest
from random import Random
from typing import Any

from harness import ADD, CYCLES, ROOT, TRACES, CommandTest

ENERGY, NS, CLOCK = "warpsim__energy.sum", "gpu__time_duration.sum", "warpsim__sm_clock_mhz"
CARD = json.loads((TRACES / "energy/h100.json").read_text())
RANDOM_ADD = (
    ADD.replace("{iota: [0, 1]}", "{uniform: [-1, 1]}")
    .replace("{fill: 2}", "{uniform: [-1, 1], seed: 1}")
    .replace("n: 4096", "n: 262144")
    .partition("outputs:")[0]
)
# Four SMs under a cap that a busy one of them feels.
SMALL = ["--set=layout.sms=4", "--set=power.idle_w=2", "--set=power.memory_idle_w=1"]
PRODUCT = TRACES / "hopper/triton_matmul_f16_128x256"


def on_zeros(workload: str) -> str:
    return re.sub(r", init: \{[^}]*\}", "", workload)


def product(side: int) -> str:
    values = f"count: {side * side}, init: {{uniform: [-1, 1]}}"
    return f"""ptx: {json.dumps(f"{PRODUCT}.ptx")}
buffers: {{a: {{type: f16, {values}}}, b: {{type: f16, {values}}}, c: {{type: f16, count: {side * side}}}}}
launches:
  - {{kernel: matmul, grid: {side * side // 32768}, block: 256, shared: 147456, args: [a, b, c, {side}, {side}, {side}, null, null]}}
"""


def parts_of(launch: dict[str, Any]) -> dict[str, float]:
    found = (re.fullmatch(r"warpsim__energy_(\w+)\.sum", name) for name in launch["metrics"])
    return {match[1]: launch["metrics"][match[0]] for match in found if match}


class Energy(CommandTest):
    def launch(self, workload: str, *flags: object) -> dict[str, Any]:
        launch: dict[str, Any] = self.report(self.write("w.yaml", workload), *flags)["launches"][0]
        return launch

    def test_the_parts_add_up_for_a_launch_and_for_the_run(self) -> None:
        report = self.report(self.write("w.yaml", RANDOM_ADD), "--cold-caches")
        launch, power = report["launches"][0], report["config"]["power"]
        parts, idle_w = parts_of(launch), power["idle_w"] + power["memory_idle_w"]
        self.assertEqual([name for name, joules in parts.items() if joules == 0], ["tensor"])
        self.assertAlmostEqual(sum(parts.values()) / launch["energy_j"], 1)
        self.assertAlmostEqual(parts["static"] / launch["metrics"][NS] * 1e9, idle_w, delta=0.1)
        self.assertEqual(report["kernels"][0]["energy_j"], launch["energy_j"])
        self.assertAlmostEqual(sum(report["energy_split"].values()) / report["energy_j"], 1)
        self.assertAlmostEqual(report["energy_split"]["static"] / report["total_ns"] * 1e9, idle_w, delta=0.1)
        self.assertGreater(report["energy_split"]["dram"], 1.5 * parts["dram"], "the copies pass through DRAM too")

    def test_each_energy_of_the_config_is_spent_on_its_own_part(self) -> None:
        usual = self.launch(RANDOM_ADD, "--cold-caches")
        for event, part in {"operand": "registers", "fp32": "arithmetic", "pass": "l1", "dram": "dram"}.items():
            for key in ("base_pj", "data_pj"):
                dearer = self.launch(RANDOM_ADD, "--cold-caches", f"--set=energy.{event}.{key}=10000")
                changed = [name for name, joules in parts_of(dearer).items() if joules != parts_of(usual)[name]]
                self.assertEqual((changed, dearer["metrics"][CYCLES]), ([part], usual["metrics"][CYCLES]))

    def test_zeros_cost_less(self) -> None:
        # Two of the product's ten rounds of copies lie past the end of its factors, and bring zeros.
        for workload, part, toggling in ((RANDOM_ADD, "crossbar", 42), (product(512), "tensor", 42 * 8 / 10)):
            random, zeros = (self.launch(text, "--cold-caches") for text in (workload, on_zeros(workload)))
            self.assertEqual(zeros["opcodes"], random["opcodes"])
            self.assertLess(parts_of(zeros)[part], 0.7 * parts_of(random)[part])
            self.assertEqual(zeros["metrics"]["warpsim__read_toggle_rate.pct"], 0)
            self.assertAlmostEqual(random["metrics"]["warpsim__read_toggle_rate.pct"], toggling, delta=5)

    def test_an_estimate_that_computes_no_product_still_follows_the_data(self) -> None:
        timed = parts_of(self.launch(product(1024), *SMALL))["tensor"]
        random, zeros = (
            parts_of(self.launch(text, *SMALL, "--mode=estimate"))["tensor"]
            for text in (product(1024), on_zeros(product(1024)))
        )
        self.assertAlmostEqual(random / timed, 1, delta=0.05)
        self.assertLess(zeros, 0.7 * random)

        # As an earlier launch would leave the factors, of which it had run only the first blocks.
        written = Random(1).randbytes(2 * 1024 * 128)
        (self.folder / "part.bin").write_bytes(written.ljust(2 * 1024 * 1024, b"\0"))
        partly = product(1024).replace("{uniform: [-1, 1]}", "{file: part.bin}")
        self.assertGreater(parts_of(self.launch(partly, *SMALL, "--mode=estimate"))["tensor"], 0.9 * random)

    def test_energy_does_not_depend_on_host_threads(self) -> None:
        for workload in (RANDOM_ADD, product(512)):
            self.assertEqual(self.launch(workload, "-j1"), self.launch(workload, "-j2"))

    def test_there_is_none_without_timing_or_without_energies(self) -> None:
        for flags in (["--mode=functional"], ["--gpu", ROOT / "tests/released/format-1/whole_h100.yaml"]):
            report = self.report(self.write("w.yaml", ADD), *flags)
            self.assertEqual(["energy_j" in report, "energy_j" in report["launches"][0]], [False, False])

    def test_tensor_cores_hold_the_clock_down(self) -> None:
        def mhz(workload: str, *flags: str) -> float:
            metrics = self.launch(workload, *SMALL, *flags)["metrics"]
            return float(1000 * metrics[CYCLES] / metrics[NS])

        self.assertAlmostEqual(mhz(product(1024)), 1790, delta=10)
        self.assertAlmostEqual(mhz(product(1024), "--set=power.tensor_clock_mhz=0"), 1980, delta=1)
        self.assertAlmostEqual(mhz(product(1024), "--set=sm.clock_mhz=1500"), 1500, delta=1)
        self.assertAlmostEqual(mhz(RANDOM_ADD), 1980, delta=1)

    def test_a_lower_clock_has_a_lower_voltage(self) -> None:
        usual, slow = (
            parts_of(self.launch(RANDOM_ADD, "--cold-caches", f"--set=sm.clock_mhz={mhz}")) for mhz in (1980, 1500)
        )
        self.assertLess(slow["arithmetic"], 0.8 * usual["arithmetic"])
        self.assertAlmostEqual(slow["dram"] / usual["dram"], 1, delta=0.1)


class Sustained(CommandTest):
    def test_power_and_clock_are_near_the_cards(self) -> None:
        for name in ("seed/empty", "seed/add_1m", "llm/layernorm", "hopper/triton_matmul_tma"):
            with self.subTest(name):
                ours, card = self.report(TRACES / f"{name}.yaml", "--sustained")["sustained"], CARD["workloads"][name]
                self.assertAlmostEqual(ours["power_w"] / card["power_w"], 1, delta=0.12)
                self.assertAlmostEqual(ours["sm_clock_mhz"] / card["sm_clock_mhz"], 1, delta=0.08)

    def test_it_reports_one_warm_repetition_and_checks_the_first(self) -> None:
        workload = self.write("w.yaml", ADD.replace("n: 4096", "n: 262144"))
        report = self.report(workload, "--sustained", "--log-memory", "m.csv", "--timeline", "t.json")
        (launch,) = report["launches"]
        self.assertEqual((launch["id"], launch["metrics"]["dram__bytes_read.sum"], report["transfers"]), (0, 0, []))
        self.assertEqual([check["passed"] for check in report["checks"]], [True])
        self.assertLess(launch["end_ns"], report["total_ns"])
        self.assertLess(report["total_ns"], 10_000 + launch["metrics"][NS])
        self.assertLess(report["sustained"]["repetition_ns"], launch["metrics"][NS])
        self.assertEqual(len((self.folder / "m.csv").read_text().splitlines()), 1 + 3 * 262144 // 32)

    def test_a_sweep_of_the_cap_meets_each_cap_with_a_slower_clock(self) -> None:
        workload = self.write("w.yaml", product(1024))
        only_the_cap = "--set=power.tensor_clock_mhz=0"
        self.warpsim("sweep", workload, "--sustained", *SMALL, only_the_cap, "--vary=power.limit_w=8,16,0")
        rows = list(csv.DictReader((self.folder / "sweep/results.csv").read_text().splitlines()))
        tight, loose, free = (
            {name: float(row[name]) for name in ("power_w", "sm_clock_mhz", "repetition_ns", "kernels_j")}
            for row in rows
        )
        # The clock is chosen in one repetition and the power found in the next, which is not quite the same.
        for capped, cap in ((tight, 8), (loose, 16)):
            self.assertAlmostEqual(capped["power_w"] / cap, 1, delta=0.01)
        self.assertEqual(free["sm_clock_mhz"], 1980)
        self.assertLess(tight["sm_clock_mhz"], loose["sm_clock_mhz"])
        self.assertLess(loose["kernels_j"], free["kernels_j"])
        # What a launch costs before its first block does not stretch, so compare the time that each cap adds.
        added = [
            (row["repetition_ns"] - free["repetition_ns"]) / (1980 / row["sm_clock_mhz"] - 1) for row in (tight, loose)
        ]
        self.assertAlmostEqual(added[0] / added[1], 1, delta=0.02)
        self.assertTrue(0.9 < added[0] / free["repetition_ns"] <= 1, added)

    def test_a_capped_time_is_near_that_of_a_gpu_with_those_clocks(self) -> None:
        for name, cap in (("triton/relu", 380), ("llm/bias_gelu", 350)):
            capped = self.report(TRACES / f"{name}.yaml", "--sustained", f"--set=power.limit_w={cap}")["sustained"]
            pace = capped["sm_clock_mhz"] / 1980
            self.assertLess(pace, 0.9)
            clocks = [f"--set=sm.clock_mhz={1980 * pace}", f"--set=l2.clock_mhz={1700 * pace}"]
            slow = self.report(TRACES / f"{name}.yaml", "--sustained", *clocks)["sustained"]
            self.assertAlmostEqual(capped["repetition_ns"] / slow["repetition_ns"], 1, delta=0.08)

    def test_a_long_run_slows_once_its_reserve_is_spent(self) -> None:
        workload = self.write("w.yaml", product(256).replace("null]}", "null], repeat: 12}"))
        report = self.report(workload, *SMALL, "--set=power.limit_w=6", "--set=power.reserve_j=0.0001")
        launches, clocks = report["launches"], [launch["metrics"][CLOCK] for launch in report["launches"]]
        self.assertEqual(clocks[0], 1980)
        self.assertLess(clocks[-1], 1900)
        self.assertGreater(launches[-1]["metrics"][NS], 1.03 * launches[1]["metrics"][NS])
        period_s = (launches[-1]["end_ns"] - launches[-2]["end_ns"]) / 1e9
        self.assertAlmostEqual(launches[-1]["energy_j"] / period_s / 6, 1, delta=0.1)

    def test_options_that_contradict_it_are_refused(self) -> None:
        for flag in ("--cold-caches", "--mode=functional", "--max-instructions=9"):
            self.assertIn(
                "--sustained does not go with", self.refused("run", self.write("w.yaml", ADD), "--sustained", flag)
            )


class Calibration(CommandTest):
    def test_a_card_with_other_energies_gets_them_back(self) -> None:
        small = ["--set=layout.sms=8", "--set=dram.size=256MiB", "--set=power.idle_w=20"]
        # The layout that the fit assumes for 8 SMs, so that the loads run at one pace on both.
        small += ["--set=layout.gpcs=1", "--set=layout.tpcs_per_gpc=4", "--set=layout.disabled_tpcs=[]"]
        theirs = ["--set=energy.fp64.data_pj=40", "--set=energy.warpgroup_mma.base_pj=2", "--set=power.limit_w=90"]
        only = "--only=power.limit,power.idle,power.waiting,power.one_lane,power.ffma,power.dfma,power.wgmma"
        self.warpsim("calibrate", "--simulated", *small, *theirs, only, "--json=card.json", "--out=card.yaml")
        self.assertRegex((self.folder / "card.yaml").read_text(), r"data_pj: [\d.]+ +# fitted: the power of 11 loads")
        again = self.warpsim("calibrate", "--simulated", "--gpu=card.yaml", only, "--against=card.json", "--json=-")
        figures = json.loads(again.stdout)["figures"]
        self.assertLess(figures["power.wgmma.all_sms.random.clock"]["real"], 1900)
        for name, figure in figures.items():
            if not name.endswith(".round"):
                self.assertAlmostEqual(figure["value"] / figure["real"], 1, delta=0.04, msg=name)


if __name__ == "__main__":
    unittest.main()
