"""optimize -- PROGRAM, and running a program on what it writes."""

import json
import os
import subprocess
import unittest
from pathlib import Path
from typing import Any

from harness import ROOT, WARPSIM, CommandTest

SOURCE = ROOT / "tests/optimize/program.cu"
SMALL_GPU = ["--gpu", "rtx3090", "--set", "layout={gpcs: 4, tpcs_per_gpc: 1, sms_per_tpc: 1, disabled_tpcs: []}"]
PRECISION = ["--rewrite", "float_functions", "--rewrite", "narrow_f64"]


class OptimizeProgram(CommandTest):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.program = cls.class_folder() / "app"
        subprocess.run(["nvcc", SOURCE, "-arch=sm_86", "-lineinfo", "-cudart", "shared", "-o", cls.program], check=True)

    def optimize(self, *flags: object, mode: str = "plain") -> dict[str, Any]:
        done = self.warpsim("optimize", *SMALL_GPU, "-q", "--json", "r.json", *flags, "--", self.program, mode)
        self.assertEqual(done.stdout + done.stderr, "")
        return json.loads((self.folder / "r.json").read_text())

    def results(self) -> list[float]:
        return [float(word) for word in (self.folder / "result.txt").read_text().split()]

    def execute(self, *flags: object, prefix: tuple[str, ...] = (), **options: Any) -> dict[str, Any]:
        done = self.warpsim(
            "exec", *SMALL_GPU, "-q", "--json", "e.json", *flags, "--", *prefix, self.program, **options
        )
        self.assertEqual(done.stderr, "")
        return json.loads((self.folder / "e.json").read_text())

    def test_the_gain_is_what_the_program_gets_from_the_written_ptx(self) -> None:
        result = self.optimize("--tolerance", 1e-4, "--out", "out")
        left_behind = self.results()
        before = self.execute()["time_split"]["kernels_ns"]
        original = self.results()
        self.assertEqual(left_behind, original)
        self.assertGreater(result["speedup"], 3)

        changes = {(change["rewrite"], change["kernel"]): change for change in result["changes"]}
        self.assertNotIn(("narrow_f64", "residual"), changes)
        self.assertIn(("block_size", "residual"), changes)
        (site,) = changes["float_functions", "decay"]["sites"]
        self.assertIn("exp(", SOURCE.read_text().splitlines()[site["source"]["line"] - 1])

        # The second way is that of a card, with the simulator's runtime where NVIDIA's would be.
        library = Path(WARPSIM).parents[1] / "lib/warpsim/libwarpsim_substitute.so"
        on_a_card = ("env", "WARPSIM_PTX=out/best", f"LD_PRELOAD={library}")
        environment = os.environ | {"ASAN_OPTIONS": "verify_asan_link_order=0"}
        for module in (self.folder / "out/best").glob("*.ptx"):  # as an editor on Windows saves it
            module.write_bytes(module.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
        for flags, prefix in [(["--ptx", "out/best"], ()), ([], on_a_card)]:
            with self.subTest(prefix):
                report = self.execute(*flags, prefix=prefix, env=environment)
                self.assertAlmostEqual(before / report["time_split"]["kernels_ns"] / result["speedup"], 1, delta=0.05)
                self.assertLess(report["launches"][-1]["block"][0], 1024)
                first, second = self.results()
                self.assertTrue(0 < abs(first / original[0] - 1) < 1e-5)
                self.assertEqual(second, original[1])

    def test_managed_memory_is_an_output(self) -> None:
        result = self.optimize("--tolerance", 1e-4, *PRECISION, mode="managed")
        self.assertEqual({change["kernel"] for change in result["changes"]}, {"decay"})
        (rejected,) = (change for change in result["rejected"] if change["kernel"] == "residual")
        self.assertIn("beyond tolerance", rejected["reason"])

    def test_by_default_nothing_may_change_and_earlier_ptx_goes(self) -> None:
        self.optimize("--tolerance", 1e-4, "--rewrite", "float_functions", "--out", "out")
        self.assertEqual([path.name for path in (self.folder / "out/best").iterdir()], ["app.ptx"])
        result = self.optimize(*PRECISION, "--out", "out")
        self.assertEqual((result["speedup"], result["rewrites"], result["changes"]), (1, [], []))
        self.assertIn("holds no PTX", self.refused("exec", "--ptx", "out/best", "--", self.program))

    def test_what_cannot_be_judged_is_refused(self) -> None:
        for mode, cause in [("fails", "no such input"), ("random", "fix the seed"), ("silent", "reads nothing back")]:
            with self.subTest(mode):
                self.assertIn(cause, self.refused("optimize", *SMALL_GPU, "--", self.program, mode))
        self.assertIn("launched no kernel", self.refused("optimize", "--", "true"))
        self.assertIn("no such program", self.refused("optimize", "--", "./missing"))
        self.assertIn("nothing to optimize", self.refused("optimize"))
        self.assertIn("not both", self.refused("optimize", "w.yaml", "--", self.program))
        self.assertIn("0 or more", self.refused("optimize", "--tolerance", "-1", "--", self.program))


if __name__ == "__main__":
    unittest.main()
