"""compare, record and calibrate from outside, with no GPU."""

import json
import os
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from harness import ADD, CYCLES, ROOT, TRACES, WARPSIM, CommandTest

DROP_INS = Path(WARPSIM).parent.parent / "lib/warpsim"
NO_CARD = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
ADD_4 = TRACES / "seed/add_4.yaml"


class Compare(CommandTest):
    def traced(self, name: str, size: int, scale: float) -> dict[str, Any]:
        """Writes a workload, and a trace in which the card takes `scale` times the simulated cycles."""
        self.write(f"{name}.yaml", ADD.replace("n: 4096", f"n: {size}"))
        cycles = self.report(f"{name}.yaml", "--cold-caches")["launches"][0]["metrics"][CYCLES]
        launch = {"kernel": "add", "metrics": {CYCLES: cycles * scale}}
        trace = {"device": {"name": "NVIDIA H100 80GB HBM3"}, "launches": [launch]}
        self.write(f"{name}.h100.json", json.dumps(trace))
        return trace

    def compared(self, *arguments: object, status: int = 0) -> dict[str, Any]:
        return dict(json.loads(self.warpsim("compare", "--json", "-", *arguments, status=status).stdout))

    def test_a_folder_is_summed_up_gated_and_plotted(self) -> None:
        self.traced("a", 256, 1)
        self.traced("<b>&", 65536, 1.25)
        self.traced("c", 1048576, 2)
        self.write("untraced.yaml", ADD)
        self.write("config.yaml", "extends: h100")
        summary = self.compared(".", "--html", "page.html", "--svg", "plot.svg", "--max-error", 23.4)["summary"][CYCLES]
        self.assertEqual([round(summary[f"{key}_percent"], 2) for key in ("mean", "median", "worst")], [23.33, 20, 50])
        self.assertGreater(summary["correlation"], 0.9)
        self.assertEqual(len(ElementTree.parse(self.folder / "plot.svg").findall("{*}circle")), 3)
        self.assertNotIn("<b>", (self.folder / "page.html").read_text())
        done = self.warpsim("compare", ".", "--max-error", 23.3, status=1)
        self.assertIn("1 of 4 workloads have no trace", done.stderr)
        self.assertIn("-20.0%", done.stdout)

    def test_a_workload_that_fails_counts_as_wholly_wrong(self) -> None:
        self.traced("good", 256, 1)
        self.traced("bad", 256, 1)
        self.write("bad.yaml", ADD.replace("args: [$n, a, c]", "args: [$n, a, null]"))
        self.assertEqual(self.compared(".", status=3)["summary"][CYCLES]["mean_percent"], 50)

    def test_outputs_are_held_to_the_trace(self) -> None:
        (case,) = self.compared(ADD_4)["cases"]
        self.assertEqual(case["outputs"], {"y": {"matches": True}})
        self.assertIn("lts__t_sectors.sum", case["metrics"])
        trace = json.loads(ADD_4.with_suffix(".h100.json").read_text())
        trace["outputs"]["y"] |= {"sha256": "", "value": [9, 9, 9, 9]}
        wrong = self.write("wrong.json", json.dumps(trace))
        self.assertIn(
            "not 9", self.warpsim("compare", ADD_4, "--trace", wrong, "--mode", "functional", status=1).stdout
        )

    def test_another_card_is_warned_of_and_another_workload_refused(self) -> None:
        self.assertIn("the card is 'NVIDIA H200'", self.compared(ADD_4, "--trace", "h200")["warnings"][0])
        self.assertEqual(self.compared(ADD_4, "--gpu", "h200")["warnings"], [])
        self.assertIn("record it again", self.refused("compare", ADD_4, "--trace", TRACES / "seed/gemm.h100.json"))
        self.assertIn("add_4.a100.json", self.refused("compare", ADD_4, "--gpu", "a100"))
        self.assertIn("no cycles", self.refused("compare", ADD_4, "--mode", "functional", "--max-error", 5))

    def test_a_workload_against_ncu(self) -> None:
        profile = ROOT / "tests/frontend/real/ncu/add_16m.scaled_units.csv"
        (case,) = self.compared(TRACES / "seed/add_16m.yaml", "--ncu-csv", profile)["cases"]
        self.assertEqual(case["metrics"][CYCLES]["real"], 141952)
        self.assertLess(abs(case["metrics"]["dram__bytes_read.sum"]["error_percent"]), 1)
        self.assertIn("add <<<65536, 256>>>", self.refused("compare", ADD_4, "--ncu-csv", profile))

    def test_a_program_against_ncu(self) -> None:
        self.write(
            "app.cu", "__global__ void idle(int) {}\nint main() { idle<<<2, 32>>>(0); cudaDeviceSynchronize(); }"
        )
        self.write("app.csv", f'ID,Kernel Name,Grid Size,{CYCLES}\n0,idle(int),"(2, 1, 1)","4,540"\n')
        (case,) = self.compared("--ncu-csv", "app.csv", "--", "app.cu")["cases"]
        self.assertEqual((case["name"], case["metrics"][CYCLES]["real"]), ("idle", 4540))


class NoCard(CommandTest):
    def test_what_needs_a_card_says_so_and_writes_nothing(self) -> None:
        for command in (["record", ADD_4, "--out", "out"], ["compare", ADD_4, "--live"], ["calibrate"]):
            self.assertIn("no real GPU", self.warpsim(*command, status=2, env=NO_CARD).stderr)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_the_drop_in_is_no_card(self) -> None:
        done = self.warpsim("record", ADD_4, "--out", "out", status=2, env={**os.environ, "LD_LIBRARY_PATH": DROP_INS})
        self.assertIn("warpsim's own", done.stderr)


class Calibrate(CommandTest):
    def figures(self, *arguments: object) -> dict[str, float]:
        figures = json.loads(self.warpsim("calibrate", "--simulated", "--json", "-", *arguments).stdout)["figures"]
        return {name: figure["value"] for name, figure in figures.items()}

    def assert_near(self, got: dict[str, float], expected: dict[str, float], share: float) -> None:
        for name, value in expected.items():
            self.assertAlmostEqual(got[name], value, delta=share * value, msg=name)

    def test_the_rtx2070super_gives_its_published_figures(self) -> None:
        published: dict[str, float] = {"shared.latency": 22, "l1.latency": 32, "l2.latency": 214, "dram.latency": 471}
        published |= {"shared.bandwidth.sm": 111.7, "l2.read.per_second": 1811, "flops.fp32.per_cycle": 5120}
        rates = {"read": (365.7, 381.2, 389.6), "write": (394.9, 395.3, 395.4), "copy": (360.5, 360.6, 360.7)}
        for kind, row in rates.items():
            published |= {f"dram.{kind}.{size}": rate for size, rate in zip(("256MiB", "512MiB", "1GiB"), row)}
        self.assert_near(self.figures("--gpu", "rtx2070super", "--only", ",".join(published)), published, 0.1)

    def test_the_h100_gives_its_measured_latencies(self) -> None:
        measured = json.loads((TRACES / "calibration/h100.json").read_text())["figures"]
        names = ["shared.latency", "l1.latency", "l2.latency", "dram.latency", "pipe.ffma.latency", "launch.call"]
        self.assert_near(
            self.figures("--only", ",".join(names)), {name: measured[name]["value"] for name in names}, 0.05
        )

    def test_an_unknown_card_gets_a_config_that_behaves_like_it(self) -> None:
        unknown = {"device": "NVIDIA X 1", "compute_capability": 87, "layout.gpcs": 3, "sm.clock_mhz": 2100}
        unknown |= {"l2.latency": 150, "dram.latency_ns": 200, "ops.fp64.interval": 32, "pcie.generation": 3}
        self.write("x.yaml", json.dumps({"extends": "rtx3090", **unknown}))
        only = ["--only", "clock,l2.latency,dram.latency,pipe.dfma,dispatch.threads32,pcie.to_host.pinned.16MiB"]
        card = self.figures("--gpu", "x.yaml", "--out", "fitted.yaml", *only)
        self.assertIn("extends: rtx3090\nname: x1", (self.folder / "fitted.yaml").read_text())
        self.assert_near(self.figures("--gpu", "fitted.yaml", *only), card, 0.02)
        self.assertIn("34 at 2100 MHz", self.warpsim("gpus", "fitted.yaml").stdout)

    def test_every_benchmark_runs_and_every_rule_fits_on_a_small_old_gpu(self) -> None:
        small = ["--gpu", "gtx1080ti", "--set", "dram.size=64MiB", "--set", "layout.gpcs=2"]
        figures = self.figures(*small, "--out", "fitted.yaml")
        self.assertGreater(len(figures), 150)
        self.assertEqual([name for name, value in figures.items() if not value > 0], [])
        self.assertNotIn("fitted:", (self.folder / "fitted.yaml").read_text())

    def test_stored_figures_give_a_config_but_replace_no_file_unasked(self) -> None:
        stored = json.loads((TRACES / "calibration/h100.json").read_text())
        self.write("card.json", json.dumps(stored | {"figures": {"l1.latency": {"value": 40, "unit": "cycles"}}}))
        self.warpsim("calibrate", "--from", "card.json")
        self.assertEqual(self.figures("--gpu", "h100.yaml", "--only", "l1.latency"), {"l1.latency": 40})
        self.assertIn("exists", self.refused("calibrate", "--from", "card.json"))
        self.assertIn("l1.latency", self.refused("calibrate", "--simulated", "--only", "l1.latencey"))

    def test_each_builtin_gpu_runs_a_kernel(self) -> None:
        ptx = self.write("k.ptx", ".version 6.0\n.target sm_50\n.address_size 64\n.entry k() { ret; }")
        for gpu in ("h100", "h200", "a100", "rtx3090", "v100", "rtx2070super", "gtx1080ti"):
            self.assertEqual(self.report(ptx, "--grid", 300, "--block", 1024, "--gpu", gpu)["gpu"], gpu)


if __name__ == "__main__":
    unittest.main()
