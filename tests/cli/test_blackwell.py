"""Blackwell's instructions: their values, their faults, and their times beside the published ones."""

import shutil
import subprocess
import unittest
from pathlib import Path

from harness import ROOT, CommandTest

# Cycles on a B200: of products by SemiAnalysis, and the rest by FlashGPU-Sim. A takes 104 cycles and N / 2 from tensor
# memory (ts), and longer from shared memory (ss).
PUBLISHED = {
    **{f"latency_{form}x{n}": first + n // 2 for n in (64, 128, 256) for form, first in
       {"ts_128": 104, "ss_64": 120, "ss_128": 136, "ss_256": 170}.items()},
    "interval_ts_128x64": 32, "interval_ts_128x128": 64, "interval_ts_128x256": 128,
    "interval_ss_128x64": 48, "interval_ss_128x128": 64, "interval_ss_128x256": 128, "interval_ss_256x256": 128,
    "load_1": 44, "load_8": 47, "load_32": 59, "load_64": 75, "cancel": 290,
}  # fmt: skip
# A pair's product takes effect when the epoch ends, so none can seem shorter than that. docs/blackwell.md says so.
KNOWN_MISSES = {"latency_ss_256x64": 255}


class Blackwell(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.programs = cls.class_folder()
        stubs = Path(shutil.which("nvcc")).resolve().parent / "../lib64/stubs"
        for name, source, target, *more in (
            ("tensor_memory", "tensor_memory", "100a"),
            ("b200", "narrow_floats", "100a"),
            ("rtx5090", "narrow_floats", "120a", "-DGEFORCE"),
        ):
            flags = [f"-gencode=arch=compute_{target},code=compute_{target}", "-std=c++20", "--expt-relaxed-constexpr"]
            links = ["-cudart", "shared", f"-L{stubs}", "-lcuda", "-o", cls.programs / name]
            subprocess.run(["nvcc", ROOT / f"tests/programs/parts/{source}.cu", *flags, *more, *links], check=True)

    def play(self, scene, *options, status=0):
        return self.warpsim("exec", "-q", "--gpu=b200", *options, "--", self.programs / "tensor_memory", scene, status=status)

    def test_narrow_floats_and_wide_accesses(self):
        for gpu in ("b200", "rtx5090"):
            for mode in ("timing", "functional"):
                with self.subTest(gpu, mode=mode):
                    done = self.warpsim("exec", "-q", "--gpu", gpu, "--mode", mode, "--", self.programs / gpu)
                    self.assertEqual(done.stdout, "PASS\n")

    def test_products_moves_and_cancelled_blocks(self):
        for options in (["-j1"], ["-j2"], ["--mode=functional"], ["--mode=sampled"], ["--sanitize"]):
            with self.subTest(options):
                self.assertEqual(self.play("right", *options).stdout, "PASS\n")

    def test_mistakes_are_named(self):
        for scene, words, *options in (
            ("other_lanes", "warp 0 can reach only lanes 0 to 31 of tensor memory"),
            ("past_columns", "columns 32 to 32 of tensor memory, of which the block has allocated 32"),
            ("kept_columns", "512 columns of tensor memory still allocated"),
            ("odd_count", "powers of two from 32 to 512 columns, not 96"),
            ("unwritten", "read of uninitialised tensor memory, column 32", "--sanitize"),
            ("not_awaited", "nothing has waited for the asynchronous write", "--sanitize"),
        ):
            for mode in ("timing", "functional"):
                with self.subTest(scene, mode=mode):
                    self.assertIn(words, self.play(scene, "--mode", mode, *options, status=1).stderr)

    def test_times_are_within_a_tenth_of_the_published(self):
        found = dict(line.split() for line in self.play("times").stdout.splitlines())
        for name, cycles in PUBLISHED.items():
            with self.subTest(name):
                self.assertAlmostEqual(int(found[name]), KNOWN_MISSES.get(name, cycles), delta=cycles / 10)


if __name__ == "__main__":
    unittest.main()
