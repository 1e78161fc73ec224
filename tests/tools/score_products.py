#!/usr/bin/env python3
"""Check and time cuBLAS on the simulator, against a table of a card's times in traces/cublas."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def build_timer(folder: Path, architecture: str = "compute_80") -> Path:
    program = folder / "gemm_times"
    source = ROOT / "traces/cublas/gemm_times.cu"
    flags = ["-O2", f"-arch={architecture}", "-cudart", "shared"]
    subprocess.run(["nvcc", *flags, source, "-lcublas", "-o", program], check=True)
    return program


def read_times(table: str) -> dict[str, float]:
    """Microseconds, by the rest of the row."""
    rows = (row.rsplit(",", 1) for row in table.splitlines()[1:])
    return {shape: float(us) for shape, us in rows}


def simulate(warpsim: str, timer: Path, table: Path, options: Sequence[str]) -> dict[str, float]:
    """The timer fails if a product is wrong."""
    command = [warpsim, "exec", "-q", "--mode", "sampled", *options, "--", str(timer), str(table)]
    return read_times(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)


def percent_errors(ours: dict[str, float], card: dict[str, float]) -> dict[str, float]:
    return {shape: 100 * (ours[shape] / us - 1) for shape, us in card.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="named NAME.GPU.csv")
    parser.add_argument("--warpsim", default=str(ROOT / "build/bin/warpsim"))
    options = parser.parse_args()
    card, began = read_times(options.table.read_text()), time.time()
    with tempfile.TemporaryDirectory() as scratch:
        gpu = options.table.suffixes[-2][1:]
        ours = simulate(options.warpsim, build_timer(Path(scratch)), options.table, ["--gpu", gpu])
    errors = percent_errors(ours, card)
    for shape, error in errors.items():
        print(f"{shape:36} {card[shape]:8.2f} µs {error:+6.1f}%")
    sizes = [abs(error) for error in errors.values()]
    print(
        f"{len(sizes)} products right in {time.time() - began:.0f} s: mean error {statistics.mean(sizes):.1f}%, "
        f"median {statistics.median(sizes):.1f}%, worst {max(sizes):.0f}%"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
