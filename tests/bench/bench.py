#!/usr/bin/env python3
"""How fast the simulator is. docs/performance.md says what each section measures."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from collections.abc import Callable

HERE = Path(__file__).resolve().parent
MODES = ["timing", "functional", "sampled", "estimate"]
CYCLES = "gpc__cycles_elapsed.max"
INSTRUCTIONS = "smsp__inst_executed.sum"
# A workload and its scale, for each kind of kernel.
KINDS = {
    "compute": ("black_scholes", 1),
    "streaming": ("add_4m_block128", 4),
    "scattered": ("gather_random", 1),
    "divergent": ("mandelbrot", 1),
    "tensor": ("matmul", 2),
}
SCALED_TENFOLD = [
    "add_4m_block128",
    "add_block256",
    "bias_gelu",
    "black_scholes",
    "gather_random",
    "hash_divmod",
    "layernorm",
    "reduce_interleaved",
    "stencil_2d",
    "transpose_padded",
]
# A mode, a scene of long_run.cu, and its count: of launches, or for "managed" the MiB beside 20,000 launches.
LONG_RUNS = [
    ("functional", "loop", 1_000_000),
    ("functional", "graph", 1_000_000),
    ("timing", "loop", 100_000),
    ("timing", "loop", 1_000_000),
    ("functional", "streams", 2000),
    ("functional", "streams", 20_000),
    ("functional", "managed", 1),
    ("functional", "managed", 1024),
]


@dataclass
class Run:
    output: str
    report: dict[str, Any]
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float

    def total(self, metric: str) -> float:
        return float(sum(launch["metrics"][metric] for launch in self.report["launches"]))

    def sampling(self, key: str) -> float:
        return float(self.report["launches"][0]["sampling"][key])


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def timed(line: list[object]) -> tuple[str, float, float, float]:
    """Its output, CPU seconds, wall seconds and peak MiB."""
    started = time.monotonic()
    with subprocess.Popen(list(map(str, line)), stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        output = child.stdout.read()
        _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"{output}failed: {' '.join(map(str, line))}")
    peak_mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return output, usage.ru_utime + usage.ru_stime, time.monotonic() - started, peak_mib


class Bench:
    def __init__(self, warpsim: str, scratch: Path) -> None:
        self.warpsim = warpsim
        self.scratch = scratch

    def measure(self, command: str, mode: str, jobs: int, *rest: object) -> Run:
        report = self.scratch / "report.json"
        line = [self.warpsim, command, "-q", "--mode", mode, "--jobs", jobs, "--json", report, *rest]
        output, cpu, wall, peak_mib = timed(line)
        return Run(output, json.loads(report.read_text()), cpu, wall, peak_mib)

    def workload(self, name: str, scale: int, mode: str, jobs: int = 1) -> Run:
        path = HERE / "workloads" / f"{name}.yaml"
        return self.measure("run", mode, jobs, "--cold-caches", "--param", f"scale={scale}", path)

    def compile(self, name: str, folder: Path = HERE / "programs") -> Path:
        source = folder / f"{name}.cu"
        if not (self.scratch / name).exists():
            output_of("nvcc", "-O2", "-arch=sm_90", "-cudart", "shared", source, "-o", self.scratch / name)
        return self.scratch / name


def rates(bench: Bench) -> None:
    """Million warp instructions a CPU second, and peak memory in MiB"""
    print(f"{'':10}" + "".join(f"{mode:>16}" for mode in MODES))
    for kind, (name, scale) in KINDS.items():
        runs = [bench.workload(name, scale, mode) for mode in MODES]
        cells = [f"{run.total(INSTRUCTIONS) / run.cpu_seconds / 1e6:10.1f} {run.peak_mib:5.0f}" for run in runs]
        print(f"{kind:10}" + "".join(cells))


def print_slowdowns(what: str, slowdowns: dict[str, float]) -> None:
    each = ", ".join(f"{name} {slowdown:.1f}" for name, slowdown in slowdowns.items())
    print(f"{what:10} {statistics.geometric_mean(slowdowns.values()):5.1f}  ({each})")


def native(bench: Bench) -> None:
    """Times slower than a native loop, best of three"""
    if not shutil.which("nvcc"):
        print("not measured: nvcc is not on PATH")
        return
    output_of(os.environ.get("CXX", "c++"), "-O2", HERE / "programs/native.cpp", "-o", bench.scratch / "native")
    loops = re.findall(r"(\w+) +([\d.]+) ms", output_of(bench.scratch / "native"))
    for mode in MODES[:2]:
        slowdowns = {}
        for name, native_ms in loops:
            outputs = "".join(bench.measure("exec", mode, 1, "--", bench.compile(name)).output for _ in range(3))
            seconds = min(map(float, re.findall(r"PASS.*kernel_cpu_s=([\d.]+)", outputs)))
            slowdowns[name] = 1e3 * seconds / float(native_ms)
        print_slowdowns(mode, slowdowns)
    if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
        print("PoCL       not measured: install pocl-opencl-icd and ocl-icd-opencl-dev")
        return
    opencl = bench.scratch / "opencl"
    output_of(os.environ.get("CXX", "c++"), "-O2", HERE / "programs/opencl.cpp", "-lOpenCL", "-o", opencl)
    outputs = "".join(output_of("env", "POCL_MAX_PTHREAD_COUNT=1", opencl) for _ in range(3))
    best_ms = {name: min(map(float, re.findall(rf"{name} +([\d.]+) ms", outputs))) for name, _ in loops}
    print_slowdowns("PoCL", {name: best_ms[name] / float(native_ms) for name, native_ms in loops})


def threads(bench: Bench) -> None:
    """Speed-up over one thread, in wall time, best of three"""
    counts = sorted({2, os.cpu_count() or 2} - {1})
    for mode in MODES[:2]:
        gains: dict[int, list[float]] = {jobs: [] for jobs in counts}
        for kind, (name, scale) in KINDS.items():
            # Functional runs must be larger to outlast starting the process.
            size = scale * (10 if mode == "functional" and kind != "tensor" else 1)
            runs = [(jobs, bench.workload(name, size, mode, jobs)) for jobs in [1, *counts] * 3]
            if any(run.report["launches"] != runs[0][1].report["launches"] for _, run in runs):
                sys.exit(f"{name} in {mode} mode depends on the number of threads")
            best = {jobs: min(run.wall_seconds for used, run in runs if used == jobs) for jobs in [1, *counts]}
            for jobs in counts:
                gains[jobs].append(best[1] / best[jobs])
            print(f"{mode:10} {kind:10}", *(f"{jobs}: {gains[jobs][-1]:.2f} " for jobs in counts))
        print(f"{mode:10} {'all':10}", *(f"{jobs}: {statistics.geometric_mean(gains[jobs]):.2f} " for jobs in counts))


def sampling(bench: Bench) -> None:
    """Sampled mode beside timing mode, on workloads scaled up tenfold"""
    errors, gains = [], []
    for name in SCALED_TENFOLD:
        whole, sampled = (bench.workload(name, 10, mode) for mode in ("timing", "sampled"))
        errors.append(sampled.total(CYCLES) / whole.total(CYCLES) - 1)
        gains.append(whole.cpu_seconds / sampled.cpu_seconds)
        print(
            f"{name:20} {sampled.sampling('timed_share'):6.1%} timed, error {errors[-1]:+6.1%}"
            f" (estimated {sampled.sampling('error_estimate'):.1%}), {whole.cpu_seconds:5.1f} s"
            f" to {sampled.cpu_seconds:4.1f} s"
        )
    print(f"mean error {statistics.mean(map(abs, errors)):.1%}, {statistics.geometric_mean(gains):.1f} times as fast")


def growth(bench: Bench) -> None:
    """A vector add at ten times the size: CPU time, and MiB beyond its buffers"""
    buffers_mib = 32
    for mode in MODES[:3]:
        small, large = (bench.workload("add_4m_block128", scale, mode) for scale in (1, 10))
        print(
            f"{mode:10} {large.cpu_seconds / small.cpu_seconds:4.1f} times the time,"
            f" {small.peak_mib - buffers_mib:.0f} MiB to {large.peak_mib - 10 * buffers_mib:.0f} MiB"
        )


def matmul(bench: Bench) -> None:
    """An 8192^3 Triton matmul in estimate mode"""
    run = bench.workload("matmul", 8, "estimate")
    print(f"{run.total(CYCLES):,.0f} cycles, {run.sampling('timed_share'):.1%} timed, {run.cpu_seconds:.1f} CPU s")


def billion(bench: Bench) -> None:
    """y = x + y over 2^30 floats in sampled mode; it needs 17 GiB"""
    run = bench.measure("exec", "sampled", os.cpu_count() or 1, "--", bench.compile("billion"))
    print(f"{run.output.strip()}; {run.wall_seconds:.0f} s, {run.cpu_seconds:.0f} CPU s, {run.peak_mib / 1024:.1f} GiB")


def launches(bench: Bench) -> None:
    """Long programs of one-warp launches, on one thread: CPU seconds and peak memory"""
    program = bench.compile("long_run", HERE.parent / "programs/parts")
    for mode, scene, count in LONG_RUNS:
        line = [bench.warpsim, "exec", "-q", "--mode", mode, "--jobs", 1, "--", program, scene, count]
        _, cpu, _, peak_mib = timed(line)
        print(f"{mode:10} {scene:8} {count:9,} {cpu:6.1f} s {peak_mib:5.0f} MiB")


SECTIONS: dict[str, Callable[[Bench], None]] = {
    section.__name__: section for section in (rates, native, threads, sampling, growth, matmul, billion, launches)
}


def main() -> None:
    sections = "\n".join(f"  {name:9} {section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=f"{__doc__}\n\n{sections}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", default=["rates", "native", "threads"], help="default: the first three")
    parser.add_argument("--warpsim", default=str(HERE.parents[1] / "build/bin/warpsim"))
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section '{name}'; choose from {', '.join(SECTIONS)}")
    if not shutil.which(arguments.warpsim):
        parser.error(f"{arguments.warpsim} is not a program; build it with ./dev build")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sections:
            print(f"\n{SECTIONS[name].__doc__}", flush=True)
            SECTIONS[name](Bench(arguments.warpsim, Path(scratch)))


if __name__ == "__main__":
    main()
