"""optimize, from outside."""

import json
import shutil
import struct
import subprocess
import unittest
from typing import Any

from harness import CYCLES, ROOT, TRACES, CommandTest, floats

KERNELS = ROOT / "tests/diagnosis"
# test_rewrites.py has the others.
FIRST_THREE = ["--rewrite=demote_f64", "--rewrite=approximate_division", "--rewrite=register_cap"]


def workload(ptx: object, buffers: str, launch: str) -> str:
    return f"ptx: {json.dumps(str(ptx))}\nbuffers: {{{buffers}}}\nlaunches: [{{{launch}}}]\n"


class Optimize(CommandTest):
    def optimize(self, path: object, *flags: object) -> dict[str, Any]:
        """The trials by name. Where there is a ptxas, it must accept all that was written."""
        done = self.warpsim("optimize", path, "--out", "out", "--json", "-", *flags)
        trials = {trial["rewrite"]: trial for trial in json.loads(done.stdout)["rewrites"]}
        for written in (self.folder / "out").glob("*/*.ptx") if shutil.which("ptxas") else []:
            subprocess.run(["ptxas", "-arch=sm_90", written, "-o", self.folder / "checked.cubin"], check=True)
        return trials

    def test_demotion_gains_what_float_literals_gain_on_the_card(self) -> None:
        trials = self.optimize(TRACES / "compute/spring_double_literals.yaml", "--cold-caches", *FIRST_THREE)
        self.assertEqual([name for name, trial in trials.items() if trial["applied"]], ["demote_f64", "best"])
        slow, fast = (
            json.loads((TRACES / f"compute/spring_{kind}_literals.h100.json").read_text())["launches"][0]["metrics"]
            for kind in ("double", "float")
        )
        demoted = trials["demote_f64"]
        self.assertAlmostEqual(demoted["speedup"] / (slow[CYCLES] / fast[CYCLES]), 1, delta=0.2)
        for output in demoted["outputs"]:
            self.assertTrue(0 < output["largest_change"] < 1e-5, output)
        text = (self.folder / demoted["ptx"][0]).read_text()
        self.assertEqual(text.count("\n"), (TRACES / "compute/precision.ptx").read_text().count("\n"))

    def test_demotion_leaves_what_needs_a_double(self) -> None:
        buffers = "x: {type: f32, count: 4, init: {fill: 1}}, wide: {type: f64, count: 1}"
        launch = "kernel: doubles, grid: 1, block: 1, args: [x, wide]"
        trial = self.optimize(self.write("w.yaml", workload(KERNELS / "doubles.ptx", buffers, launch)))["demote_f64"]
        changes = [(output["changed_elements"], output["largest_change"]) for output in trial["outputs"]]
        self.assertEqual([count for count, _ in changes], [1, 0])
        self.assertAlmostEqual(changes[0][1] * 2**30, 1)
        self.assertFalse(trial["within_tolerance"])

        again = workload(trial["ptx"][0], buffers, launch) + "outputs: {x: exact, wide: exact}"
        self.warpsim("run", self.write("again.yaml", again), "--save", ".")
        self.assertEqual(floats(self.folder / "x.npy"), [1, 0, 1, 2.5])
        self.assertEqual((self.folder / "wide.npy").read_bytes()[-8:], struct.pack("<d", 1 + 2**-30))
        self.assertEqual((self.folder / trial["ptx"][0]).read_text().count("add.f64"), 1)

    def test_gains_are_combined(self) -> None:
        launches = (
            "kernel: divides, grid: 1056, block: 256, args: [x, 16]}, "
            "{kernel: chases, grid: 2112, block: 128, registers: 72, args: [x, 32]"
        )
        text = workload(KERNELS / "symptoms.ptx", "x: {type: f32, count: 270336}", launches)
        trials = self.optimize(self.write("w.yaml", text), *FIRST_THREE)
        alone = [trials[name]["speedup"] for name in ("approximate_division", "register_cap")]
        self.assertGreater(min(alone), 1.02)
        self.assertGreater(trials["combined"]["speedup"], max(alone))
        self.assertEqual(trials["register_cap"]["outputs"][0]["changed_elements"], 0)
        self.assertLess(trials["combined"]["outputs"][0]["relative_change"], 1e-6)
        self.assertIn(".maxnreg", (self.folder / trials["combined"]["ptx"][0]).read_text())
        self.assertEqual(list(self.optimize("w.yaml", "--rewrite", "demote_f64")), ["demote_f64"])

    def test_bad_requests_are_refused(self) -> None:
        path = TRACES / "seed/add_4.yaml"
        self.assertIn("did you mean 'demote_f64'", self.refused("optimize", path, "--rewrite", "demote_f46"))
        self.assertIn("--mode timing", self.refused("optimize", path, "--mode", "functional"))


if __name__ == "__main__":
    unittest.main()
