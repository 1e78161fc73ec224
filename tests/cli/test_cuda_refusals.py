"""The status of `exec` after a CUDA call that failed, in a program that goes on as if it had not."""

import os
import subprocess
import unittest
from pathlib import Path

from harness import ROOT, CommandTest


class Refusals(CommandTest):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.program = cls.class_folder() / "refusals"
        source = ROOT / "tests/programs/parts/refusals.cu"
        subprocess.run(["nvcc", source, "-arch=sm_90", "-cudart", "shared", "-lcuda", "-o", cls.program], check=True)

    def play(self, scene: str, code: int, status: int, **environment: str) -> str:
        done = self.warpsim("exec", "-q", "--", self.program, scene, status=status, env={**os.environ, **environment})
        self.assertEqual(done.stdout, f"{code}\n")
        return done.stderr

    def test_what_the_card_can_do_and_warpsim_cannot_is_status_2(self) -> None:
        self.assertIn("cuStreamWaitValue32_v2 is not supported", self.play("driver_call", 801, 2))
        self.assertIn("mapped later is not supported", self.play("argument", 801, 2))
        self.assertIn("not supported", self.play("valid_ptx", 218, 2))

    def test_what_the_card_refuses_too_is_the_programs_affair(self) -> None:
        self.assertIn("nonsense", self.play("bad_ptx", 218, 0))
        self.play("bad_argument", 1, 0)

    def test_a_kernel_that_spins_for_ever_is_still_a_deadlock(self) -> None:
        self.assertIn("deadlock", self.play("spin", 702, 3))

    def test_the_gpu_is_visible_only_if_it_is_listed_first(self) -> None:
        for listed in ("0", "0,1", "GPU-77617270-7369"):
            self.play("none", 0, 0, CUDA_VISIBLE_DEVICES=listed)
        for listed in ("", "1,0", "NoDevFiles", "GPU-1234"):
            self.assertIn("hides the simulated GPU", self.play("none", 100, 0, CUDA_VISIBLE_DEVICES=listed))


if __name__ == "__main__":
    unittest.main()
