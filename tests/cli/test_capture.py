"""exec --capture: a saved launch replays to the program's values."""

import json
import struct
import subprocess
import unittest
from pathlib import Path

from harness import ADD, ROOT, CommandTest


def ints(npy: Path) -> list[int]:
    raw = npy.read_bytes()
    return [value for (value,) in struct.iter_unpack("<i", raw[10 + int.from_bytes(raw[8:10], "little") :])]


class Capture(CommandTest):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.program = cls.class_folder() / "pointers"
        flags = ["-arch=sm_90", "-cudart", "shared", "-lcuda", "-o", cls.program]
        subprocess.run(["nvcc", ROOT / "tests/replay/pointers.cu", *flags], check=True)

    def capture(self, name: str, launch: int = 0, status: int = 0) -> subprocess.CompletedProcess[str]:
        flags = ["-q", "--mode", "functional", "--launch-skip", launch, "--capture", name]
        return self.warpsim("exec", *flags, "--", self.program, name, status=status)

    def replayed(self, workload: str) -> list[int]:
        self.warpsim("run", workload, "-q", "--save", f"{workload}.out")
        return ints(self.folder / f"{workload}.out/buffer0.npy")

    def test_every_way_of_reaching_memory_replays(self) -> None:
        first_values = {
            "end": 500,
            "before_start": 500,
            "distance": 700,
            "tagged": 500,
            "packed": 501,
            "numbers": 65536,
        }
        first_values |= {"chain": 1234, "variables": 17550, "texture": 500, "tensor_map": 1, "heap": 1}
        first_values |= {"cooperative": 32, "stack": 820}
        for name, first in first_values.items():
            with self.subTest(name):
                launch = int(name == "heap")
                printed = [int(word) for word in self.capture(name, launch).stdout.split()]
                self.assertEqual(printed[0], first)
                self.assertEqual(self.replayed(f"{name}/launch_{launch}.yaml"), printed)

    def test_variables_that_the_kernel_writes_are_outputs(self) -> None:
        self.capture("variables")
        self.replayed("variables/launch_0.yaml")
        self.assertEqual(ints(self.folder / "variables/launch_0.yaml.out/launches.npy"), [1])

    def test_only_what_the_launch_can_reach_is_saved(self) -> None:
        self.capture("end")
        self.assertEqual((self.folder / "end/launch_0.yaml").read_text().count("address:"), 2)

    def test_only_memory_without_pointers_may_move(self) -> None:
        for name, is_movable in {"end": True, "chain": False, "before_start": False, "tensor_map": False}.items():
            with self.subTest(name):
                self.capture(name)
                self.assertEqual("movable: true" in (self.folder / name / "launch_0.yaml").read_text(), is_movable)

    def test_a_launch_that_faults_is_saved_with_its_fault(self) -> None:
        self.capture("overrun", status=3)
        self.assertIn("past the end", self.warpsim("run", "overrun/launch_0.yaml", status=3).stderr)

    def test_a_launch_that_cannot_be_saved_is_refused_and_leaves_nothing(self) -> None:
        self.assertIn("a workload holds at most 10000", self.capture("long_list", 1, status=2).stderr)
        self.assertEqual(list((self.folder / "long_list").iterdir()), [])

    def test_a_launch_that_waits_for_the_host_is_not_passed_off_as_saved(self) -> None:
        self.assertIn("does not replay launch 0", self.capture("host_flag", status=2).stderr)

    def test_separately_compiled_code_replays(self) -> None:
        part = '#include <cstdio>\n__device__ int bias; __device__ int part(int i) { printf("."); return i + bias; }'
        main = """#include <cstdio>
            extern __device__ int bias, part(int);
            __global__ void whole(int* out) { *out = part(2); printf("%d", *out); }
            int main() {
              int *out, forty = 40;
              cudaMalloc(&out, 4);
              cudaMemcpyToSymbol(bias, &forty, 4);
              whole<<<1, 1>>>(out);
              return cudaDeviceSynchronize();
            }"""
        flags = ["--nvcc-flag=-rdc=true", f"--nvcc-flag={self.write('part.cu', part)}", "--capture", "saved"]
        self.assertEqual(self.warpsim("exec", "-q", *flags, "--", self.write("main.cu", main)).stdout, ".42")
        self.assertEqual(self.replayed("saved/launch_0.yaml"), [42])
        self.assertEqual(self.warpsim("run", "saved/launch_0.yaml", "-q").stdout, ".42")

    def test_no_capture_replaces_another(self) -> None:
        both = ["sh", "-c", '"$0" end & "$0" distance; wait', self.program]
        self.warpsim("exec", "-q", "--capture", "saved", "--", *both)
        again = self.warpsim("exec", "-q", "--capture", "saved", "--", self.program, "packed")
        self.assertIn("warning: launch_0.yaml is another capture", again.stderr)
        one, two, three = (self.replayed(f"saved/launch_0{suffix}.yaml")[0] for suffix in ("", "-2", "-3"))
        self.assertEqual(({one, two}, three), ({500, 700}, 501))


class FixedAddresses(CommandTest):
    def workload(self, a: str, c: str) -> str:
        return self.write("w.yaml", ADD.replace("a: {type", f"a: {{{a}, type").replace("c: {type", f"c: {{{c}, type"))

    def test_other_buffers_keep_clear_of_fixed_ones(self) -> None:
        workload = self.workload("address: 0x1000000000000", "address: 0x7000000004, memory: pinned")
        self.assertEqual(json.loads(self.warpsim("run", workload, "--json", "-").stdout)["launches"][0]["id"], 0)

    def test_bad_places_are_refused(self) -> None:
        for a, c, cause in [
            ("address: 0x1000000000000", "address: 0x1000000000100", "overlap"),
            ("address: 0x1000000000000", "memory: heap", "needs an 'address'"),
            ("address: 0x1000000000000, memory: constant", "address: 0x2000000000000", "constant memory ends"),
            ("address: 0", "address: 0x1000000000000", "from 4096"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.refused("run", self.workload(a, c)))


if __name__ == "__main__":
    unittest.main()
