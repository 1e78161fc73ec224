"""score_lowering.py WARPSIM PTX...: the model of ptxas beside the real one, for each architecture. It needs no GPU.

It compares the registers and the instructions in each kernel's code. It needs ptxas and nvdisasm on PATH.
"""

import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

GPUS = {"a100": 80, "rtx4090": 89, "h100": 90, "b200": 100, "rtx5090": 120}
FEWEST_REGISTERS = 16  # that the card gives a thread
Counts = dict[str, tuple[int, int]]  # registers and instructions, by kernel


def output_of(*command: object) -> str:
    """Empty if it fails, as when the PTX is too new for the target."""
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return "" if done.returncode else done.stdout


def by_ptxas(ptx: Path, capability: int) -> Counts:
    cubin = ptx.with_suffix(".cubin")
    said = output_of("ptxas", "-v", f"-arch=sm_{capability}", ptx, "-o", cubin)
    listing = output_of("nvdisasm", "-c", cubin) if said else ""
    counts = {}
    for name, registers in re.findall(r"entry function '(\w+)'.*?Used (\d+) reg", said, re.DOTALL):
        # The kernel's own code ends where its slow paths, or the next kernel, begin.
        code = re.split(r"\.weak|\.section\s|\.type\s+\$", listing.split(f"\n.text.{name}:")[1])[0]
        instructions = sum(op != "NOP" for op in re.findall(r"\*/\s+(?:@!?\w+\s+)?([A-Z]\w*)", code))
        counts[name] = max(int(registers), FEWEST_REGISTERS), instructions
    return counts


def by_model(warpsim: str, ptx: Path, gpu: str) -> Counts:
    listing = output_of(warpsim, "check", "--machine-code", "--gpu", gpu, ptx)
    found = re.findall(r"^(\w+): (\d+) registers, .*? (\d+) machine instructions", listing, re.MULTILINE)
    return {name: (int(registers), int(instructions)) for name, registers, instructions in found}


def main(warpsim: str, paths: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder) / "module.ptx"
        for gpu, capability in GPUS.items():
            errors: list[list[float]] = []
            for path in paths:
                ptx.write_text(re.sub(r"\.target sm_\w+", f".target sm_{capability}", Path(path).read_text()))
                real, ours = by_ptxas(ptx, capability), by_model(warpsim, ptx, gpu)
                errors += [[abs(a / b - 1) for a, b in zip(ours[name], real[name])] for name in real.keys() & ours]
            registers, instructions = (100 * statistics.mean(column) for column in zip(*errors))
            print(f"sm_{capability}: {len(errors)} kernels; registers {registers:.1f}% off, instructions {instructions:.1f}%")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
