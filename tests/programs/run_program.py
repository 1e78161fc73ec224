"""run_program.py NVCC WARPSIM SOURCE.cu: build a self-checking program, and run it in functional and timing modes.

A first line "// flags: ..." adds nvcc flags; paths in it are relative to the source.
"""

import subprocess
import sys
import tempfile
from pathlib import Path


def main(nvcc: str, warpsim: str, source: Path) -> int:
    first_line = source.read_text().splitlines()[0]
    flags = first_line.removeprefix("// flags:").split() if first_line.startswith("// flags:") else []
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/program"
        build = [nvcc, "-arch=sm_90", "-std=c++17", "-cudart", "shared", source.name, *flags, "-o", program]
        subprocess.run(build, cwd=source.parent, check=True)
        for mode in ("functional", "timing"):
            command = [warpsim, "exec", "--mode", mode, "--quiet", "--", program]
            done = subprocess.run(command, capture_output=True, text=True, timeout=300)
            if done.returncode != 0 or "PASS" not in done.stdout:
                print(f"{mode} mode exited {done.returncode}:\n{done.stdout}{done.stderr}")
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2], Path(sys.argv[3])))
