"""Our cuBLAS as a user of `exec` meets it. tests/programs has the tests of its values and statuses."""

import json
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import ROOT, CommandTest

TOOLKIT = Path(shutil.which("nvcc") or "nvcc").resolve().parents[1]

# Given a library, a version and names, it prints the names that the library lacks.
FIND_SYMBOLS = """
import ctypes, sys
path, version, *names = sys.argv[1:]
library, libc = ctypes.CDLL(path), ctypes.CDLL(None)
libc.dlvsym.restype = ctypes.c_void_p
handle = ctypes.c_void_p(library._handle)
print([name for name in names if not libc.dlvsym(handle, name.encode(), version.encode())])
print(library.cublasLtGetVersion() // 10000)
"""


class Cublas(CommandTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.scenes = str(cls.class_folder() / "scenes")
        source = ROOT / "tests/programs/parts/cublas_scenes.cpp"
        subprocess.run(["nvcc", source, "-cudart", "shared", "-lcublas", "-o", cls.scenes], check=True)

    def play(self, scene: str, *options: object, status: int = 0) -> subprocess.CompletedProcess[str]:
        return self.warpsim("exec", *options, "--", self.scenes, scene, status=status)

    def test_any_path_leads_to_every_documented_call(self) -> None:
        for name, headers in {"cublas": "cublas_api.h cublas.h cublasXt.h", "cublasLt": "cublasLt.h"}.items():
            text = "".join((TOOLKIT / "include" / header).read_text() for header in headers.split())
            calls = re.findall(r"CUBLASWINAPI\s+(cublas\w+)", text)
            self.assertGreater(len(calls), 40)
            for major in (12, 13):
                file = f"lib{name}.so.{major}"
                done = self.warpsim("exec", "--", sys.executable, "-c", FIND_SYMBOLS, f"/nowhere/{file}", file, *calls)
                self.assertEqual(done.stdout, f"[]\n{major}\n")

    def test_values_depend_on_neither_mode_nor_threads(self) -> None:
        ways = [("functional", 1), ("functional", 3), ("timing", 2), ("sampled", 1)]
        (printed,) = {self.play("product", "--mode", mode, "-j", jobs).stdout for mode, jobs in ways}
        self.assertRegex(printed, r"^\w+ \d{4}\nCUBLAS_STATUS_SUCCESS\ncudaSuccess")

    def test_the_report_names_each_call(self) -> None:
        self.play("product", "--json", "r.json")
        launches = json.loads((self.folder / "r.json").read_text())["launches"]
        self.assertEqual({launch["stand_in"] for launch in launches}, {"cublasSgemm", "cublasSnrm2"})
        self.assertTrue(all(launch["end_ns"] > launch["start_ns"] for launch in launches))

    def test_managed_memory(self) -> None:
        self.assertIn("6 10\n", self.play("managed").stdout)

    def test_other_calls_are_refused_by_name(self) -> None:
        done = self.play("unsupported", status=2)
        self.assertIn("cublasStrsv is not supported", done.stderr)
        self.assertIn("CUBLAS_STATUS_NOT_SUPPORTED", done.stdout)

    def test_a_bad_argument_is_named(self) -> None:
        causes = {"bad_size": "leading dimension of A is 3", "device_scalar": "alpha points to device memory"}
        for scene, cause in causes.items():
            done = self.play(scene)
            self.assertIn(cause, done.stderr)
            self.assertIn("CUBLAS_STATUS_INVALID_VALUE", done.stdout)

    def test_a_bad_operand_is_a_fault(self) -> None:
        causes = {
            "overrun": "cublasSgemm reads 80 bytes of A at .* past the end of the buffer of 64 bytes",
            "huge": "cublasSaxpy .* past the end",
            "pageable": "cublasSscal writes 64 bytes of x at .* pageable host memory",
            "freed": "cublasScopy writes .* has been freed",
            "host_pointers": "the pointers to C at .* pageable host memory",
        }
        for scene, cause in causes.items():
            with self.subTest(scene):
                done = self.play(scene, status=3)
                self.assertRegex(done.stderr, cause)
                self.assertIn("cudaErrorIllegalAddress", done.stdout)


if __name__ == "__main__":
    unittest.main()
