"""The stand-ins for PyTorch's operators: their launches and times beside an H100's, and their safety on other GPUs."""

import json
import statistics
import unittest
from itertools import dropwhile, groupby
from math import prod
from pathlib import Path

from test_pytorch import ScriptTest

HERE = Path(__file__).parent
MOST_MEAN_ERROR = 0.13

# Their stand-ins leave out blocks that have no work, or divide the work in another way.
RESHAPED = {
    "Memset",
    "Memcpy",
    "fused_dropout_kernel_vec",
    "DeviceRadixSortHistogramKernel",
    "flash_bwd_dot_do_o_kernel",
    "flash_bwd_convert_dq_kernel",
}


class StandInTest(ScriptTest):
    def launches(self, gpu, *arguments):
        report = self.folder / "report.json"
        self.script(
            HERE / "timed_operators.py", "-q", "--mode", "estimate", "--gpu", gpu, "--json", report, arguments=arguments
        )
        return json.loads(report.read_text())["launches"]


class Recorded(StandInTest):
    def test_launches_and_times_are_the_cards(self):
        cases = json.loads((HERE / "timed_operators.h100.json").read_text())["cases"]
        replays = [list(group) for _, group in groupby(self.launches("h100", "recorded"), lambda each: each["stream"])]
        self.assertEqual(len(replays), len(cases))
        errors = []
        for (name, kernels), replay in zip(cases.items(), replays):
            # PyTorch first sets the graph's random seed and offset.
            twice = list(dropwhile(lambda launch: launch["stand_in"] == "aten::fill_", replay))
            ours = twice[len(twice) // 2 :]
            if "cuDNN" not in name:
                self.assertEqual(len(ours), len(kernels), name)
                for launch, (kernel, grid, block, _) in zip(ours, kernels):
                    if kernel not in RESHAPED:
                        self.assertEqual(
                            [prod(launch["grid"]), prod(launch["block"])], [prod(grid), prod(block)], kernel
                        )
            real = sum(us for *_, us in kernels)
            errors.append((twice[-1]["end_ns"] - twice[-1 - len(ours)]["end_ns"]) / 1000 / real - 1)
            print(f"{name:30} {real:7.1f} us {errors[-1]:+5.0%}")
        self.assertLess(statistics.mean(map(abs, errors)), MOST_MEAN_ERROR)


class Odd(StandInTest):
    def check(self, gpu, *types):
        launches = self.launches(gpu, "odd", *types)
        self.assertEqual([launch["stand_in"] for launch in launches if launch["kernel"] == "traffic"], [])

    def test_on_hopper(self):
        self.check("h100", "float16", "float64")

    def test_on_ampere(self):
        self.check("a100", "float32")

    def test_on_turing(self):
        self.check("rtx2070super", "float16")


if __name__ == "__main__":
    unittest.main()
