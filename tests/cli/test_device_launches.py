"""Launches from the device, and other work that it queues: what is reported, what it costs, and what is refused."""

import json
import subprocess
import unittest
from pathlib import Path
from typing import Any

from harness import ROOT, CommandTest

# `device_work_times 8 30` on an H100 80GB HBM3 with driver 580, in microseconds.
CARD = {
    "call_null": 6.71,
    "call_fire_and_forget": 6.46,
    "call_tail": 5.40,
    "call_by_8_lanes": 8.44,
    "null_stream": 6.70,
    "fire_and_forget": 6.30,
    "tail": 10.52,
    "nested_null": 10.99,
    "nested_fire_and_forget": 10.12,
    "nested_tail": 10.84,
    "8_blocks_null": 1.58,
    "8_blocks_fire_and_forget": 1.75,
    "8_threads_null": 26.16,
    "8_threads_fire_and_forget": 2.80,
    "kernel_node": 0.76,
    "memset_and_kernel_node": 2.90,
    "if_skipped": 3.12,
    "if_taken": 7.60,
    "while": 4.27,
    "while_of_5_kernels": 7.84,
}
# The model lacks whatever slows the launches of one block's threads when there are many; docs/host.md says so.
TOLERANCES = {"8_threads_fire_and_forget": 0.45}
TREE = f"0 {64 * sum(range(96))}\n"


class DeviceLaunches(CommandTest):
    programs: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.programs = cls.class_folder()
        for name in ("child_scenes", "device_work_times"):
            source = ROOT / f"tests/programs/parts/{name}.cu"
            flags = ["-arch=sm_90", "-cudart", "shared", "-rdc=true", "-lcudadevrt"]
            subprocess.run(["nvcc", source, *flags, "-o", cls.programs / name], check=True)

    def play(self, scene: str, *options: object, status: int = 0) -> subprocess.CompletedProcess[str]:
        return self.warpsim("exec", "-q", *options, "--", self.programs / "child_scenes", scene, status=status)

    def launches(self, *options: object) -> list[dict[str, Any]]:
        self.assertEqual(self.play("tree", "--json", "report.json", *options).stdout, TREE)
        return json.loads((self.folder / "report.json").read_text())["launches"]

    def test_each_child_is_reported_with_its_parent_in_every_mode(self) -> None:
        for mode in ("timing", "functional", "sampled"):
            launches = self.launches("--mode", mode)
            self.assertEqual([launch["id"] for launch in launches], list(range(1 + 2 * 96)))
            self.assertNotIn("parent", launches[0])
            for launch in launches[1:]:
                parent = launches[launch["parent"]]
                self.assertIn((parent["kernel"], launch["kernel"]), [("root", "branch"), ("branch", "leaf")])
                self.assertGreaterEqual(
                    launch["start_ns"], parent["end_ns" if launch["kernel"] == "leaf" else "start_ns"]
                )

    def test_the_number_of_threads_changes_nothing(self) -> None:
        self.assertEqual(self.launches("-j", 1), self.launches("-j", 3))

    def test_children_can_be_chosen_for_timing(self) -> None:
        timed = {launch["kernel"] for launch in self.launches("--time-kernels", "leaf") if "bottleneck" in launch}
        self.assertEqual(timed, {"leaf"})

    def test_too_many_pending_launches_get_a_warning_and_still_run(self) -> None:
        done = self.play("few_slots")
        self.assertEqual(done.stdout, TREE)
        self.assertIn("more than 32 launches from the device are pending", done.stderr)
        self.assertNotIn("pending", self.play("tree").stderr)

    def test_what_the_runtime_writes_counts_as_initialised(self) -> None:
        self.assertEqual(self.play("shared_stream", "--sanitize").stdout, "0 40\n")

    def test_a_fault_names_the_child_or_the_call(self) -> None:
        self.assertIn("in kernel store", self.play("bad_child", status=3).stderr)
        self.assertIn("MemcpyAsync: 4 bytes at 0x0", self.play("bad_copy", status=3).stderr)

    def test_a_call_that_is_not_there_is_refused_by_name(self) -> None:
        self.assertIn(
            "calling cudaGraphLaunch from a kernel is not supported", self.play("graph_launch", status=2).stderr
        )

    def test_a_child_can_be_captured_and_a_parent_cannot(self) -> None:
        self.assertIn("saved launch", self.play("tree", "--capture", "child", "--time-kernels", "leaf").stderr)
        self.assertIn("only a program under `warpsim exec`", self.play("tree", "--capture", "parent", status=2).stderr)

    def test_costs_are_near_the_cards(self) -> None:
        lines = self.warpsim("exec", "-q", "--", self.programs / "device_work_times", 8, 2).stdout.splitlines()
        simulated = {name: float(us) for name, us in map(str.split, lines)}
        self.assertEqual(simulated.keys(), CARD.keys())
        for name, us in CARD.items():
            self.assertAlmostEqual(simulated[name] / us, 1, delta=TOLERANCES.get(name, 0.2), msg=name)


if __name__ == "__main__":
    unittest.main()
