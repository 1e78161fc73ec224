"""exec runs programs as people build them: with nvcc's defaults, behind an RPATH, and with code made at run time."""

import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import ROOT, CommandTest

TOOLKIT = Path(str(shutil.which("nvcc"))).resolve().parent.parent / "lib64"
KERNEL = 'extern "C" __global__ void add(int* to, int amount) { *to += amount; }\n'
ANSWER = """extern "C" int answer() {
  int *sum, got = 0;
  cudaMalloc(&sum, 4);
  cudaMemset(sum, 0, 4);
  add<<<1, 1>>>(sum, 42);
  cudaMemcpy(&got, sum, 4, cudaMemcpyDeviceToHost);
  return got;
}
"""
MAIN = "int main() { return answer() != 42; }\n"
LOADS_DRIVER = """#include <dlfcn.h>
#include <stdlib.h>
int main() { return !dlopen("libcuda.so.1", RTLD_NOW) || system("cat /proc/$PPID/maps"); }
"""


class Builds(CommandTest):
    def nvcc(self, *arguments):
        subprocess.run(["nvcc", *map(str, arguments)], cwd=self.folder, check=True)

    def test_what_nvcc_builds_by_default_under_exec_runs(self):
        self.write("app.cu", KERNEL + ANSWER + MAIN)
        self.warpsim("exec", "--", "nvcc", "app.cu", "-o", "app")
        self.assertIn("add", self.warpsim("exec", "--", "./app").stderr)

    def test_what_cmake_builds_by_default_under_exec_runs(self):
        self.write("app.cu", KERNEL + ANSWER + MAIN)
        self.write(
            "CMakeLists.txt", "cmake_minimum_required(VERSION 3.25)\nproject(app CUDA)\nadd_executable(app app.cu)\n"
        )
        self.warpsim(
            "exec", "--", "sh", "-c", "cmake -B build -G Ninja -DCMAKE_CUDA_ARCHITECTURES=native && cmake --build build"
        )
        self.assertIn("add", self.warpsim("exec", "--", "build/app").stderr)

    def test_builds_that_ask_for_no_ptx_a_static_runtime_or_debugging_run(self):
        self.write("kernel.cu", KERNEL)
        self.write("app.cu", 'extern "C" __global__ void add(int*, int);\n' + ANSWER + MAIN)
        for flags in (
            "-gencode=arch=compute_90,code=sm_90 -rdc=true",
            "-arch=native -lcudart_static",
            "-arch=sm_90 -G -Werror=all-warnings",
        ):
            self.warpsim("exec", "--", "nvcc", *flags.split(), "app.cu", "kernel.cu", "-o", "app")
            self.warpsim("exec", "--", "./app")

    def test_a_cubins_own_ptx_is_taken_over_ptx_for_an_older_gpu(self):
        self.write(
            "app.cu",
            KERNEL.replace("*to += amount;", "\n#if __CUDA_ARCH__ == 900\n*to += amount;\n#endif\n") + ANSWER + MAIN,
        )
        targets = "-gencode=arch=compute_80,code=compute_80", "-gencode=arch=compute_90,code=sm_90"
        self.warpsim("exec", "--", "nvcc", *targets, "app.cu", "-o", "app")
        self.warpsim("exec", "--", "./app")

    def test_the_host_linker_finds_the_drivers_libraries(self):
        self.write("app.cpp", 'extern "C" int cuInit(int);\nint main() { return cuInit(0); }\n')
        self.warpsim("exec", "--", "sh", "-c", "c++ app.cpp -lcuda -lnvidia-ml -o app && ./app")

    def test_a_static_runtime_in_a_package_names_what_does_run(self):
        self.write("part.cu", KERNEL + ANSWER)
        self.nvcc("part.cu", "-shared", "-Xcompiler=-fPIC", "-o", "part.so")
        for folder, remedy in {"cupy_backends": "cupy-cuda12x<13", "site-packages": "exec -- pip install"}.items():
            (self.folder / folder).mkdir()
            script = (
                f"import ctypes; ctypes.CDLL('{shutil.copy(self.folder / 'part.so', self.folder / folder)}').answer()"
            )
            self.assertIn(remedy, self.refused("exec", "--", sys.executable, "-c", script))

    def test_the_newer_of_a_programs_own_cpp_library_and_ours_is_loaded(self):
        """As in conda, the program has an RPATH, and loads the driver before any C++ of its own."""
        self.write("app.c", LOADS_DRIVER)
        subprocess.run(
            ["cc", "app.c", "-Wl,--disable-new-dtags,-rpath,$ORIGIN/lib", "-o", "app"], cwd=self.folder, check=True
        )
        system = subprocess.run(["c++", "-print-file-name=libstdc++.so.6"], capture_output=True, text=True, check=True)
        (self.folder / "lib").mkdir()
        link = self.folder / "lib/libstdc++.so.6"
        for name, is_newer in {"libstdc++.so.6.0.100": True, "libstdc++.so.6.0.9": False}.items():
            shutil.copy(system.stdout.strip(), link.with_name(name))
            link.unlink(missing_ok=True)
            link.symlink_to(name)
            loaded = {
                Path(word).name for word in self.warpsim("exec", "--", "./app").stdout.split() if "libstdc++" in word
            }
            self.assertEqual(loaded, {name if is_newer else Path(system.stdout.strip()).resolve().name})

    def test_neither_a_librarys_rpath_nor_a_full_path_leads_to_nvidias_runtime(self):
        self.write("part.cu", KERNEL + ANSWER)
        rpath = f"--disable-new-dtags,-rpath,{TOOLKIT}"
        self.nvcc("part.cu", "-shared", "-Xcompiler=-fPIC", "-cudart=shared", "-Xlinker", rpath, "-o", "libpart.so")
        (runtime,) = TOOLKIT.glob("libcudart.so.??")
        for first in ("pass", f"ctypes.CDLL('{runtime}', ctypes.RTLD_GLOBAL)"):
            script = f"import ctypes; {first}; print(ctypes.CDLL('./libpart.so').answer())"
            self.assertEqual(self.warpsim("exec", "--", sys.executable, "-c", script).stdout, "42\n")

    def test_a_cubins_ptx_has_its_source_lines(self):
        self.write("store.h", "inline __device__ void store(int* to) { to[1 << 28] = 1; }\n")
        self.write(
            "part.cu",
            '#include "store.h"\n__device__ void part(int* to) {\n  *to = 2;\n  store(to);\n  to[1] = 3;\n}\n',
        )
        kernel = "__device__ void part(int*);\n" + KERNEL.replace("*to += amount;", "part(to);")
        self.write("app.cu", kernel + ANSWER + MAIN)
        self.write("whole.cu", '#include "part.cu"\n#include "app.cu"\n')
        for gpu, arch, sources, place in (
            ("a100", 80, "whole.cu", r"store.h:1, inlined at \S*part.cu:4, inlined at \S*app.cu:2"),
            ("h100", 90, "-rdc=true app.cu part.cu", "store.h:1"),
        ):
            code = f"-gencode=arch=compute_{arch},code=sm_{arch}"
            self.warpsim("exec", "--", "nvcc", code, *sources.split(), "-o", "app")
            self.assertRegex(self.warpsim("exec", "--gpu", gpu, "--", "./app", status=1).stderr, place)

    def test_code_from_nvrtc_and_cubins_that_carry_their_ptx_run(self):
        self.nvcc(ROOT / "tests/programs/parts/loads_code.cu", "-cudart=shared", "-lcuda", "-lnvrtc", "-o", "loader")
        self.assertEqual(self.warpsim("exec", "-q", "--", "./loader").stderr, "")

        self.write("add.cu", KERNEL)
        self.nvcc("add.cu", "-arch=sm_90", "-cubin", "-lineinfo", "-o", "lines.cubin")
        self.assertEqual(self.warpsim("exec", "--", "./loader", "lines.cubin").stdout, "PASS\n")
        self.nvcc("add.cu", "-arch=sm_90", "-cubin", "-o", "bare.cubin")
        self.assertIn("-lineinfo", self.warpsim("exec", "--", "./loader", "bare.cubin", status=1).stderr)
        (self.folder / "short.cubin").write_bytes((self.folder / "lines.cubin").read_bytes()[:-100])
        self.assertIn("cut short", self.warpsim("exec", "--", "./loader", "short.cubin", status=1).stderr)

        self.nvcc("add.cu", "-arch=sm_90", "-dc", "-o", "add.o")
        self.nvcc("add.o", "-lib", "-o", "add.a")
        for file in ("add.o", "add.a"):
            self.assertEqual(self.warpsim("exec", "--", "./loader", file).stdout, "PASS\n")


if __name__ == "__main__":
    unittest.main()
