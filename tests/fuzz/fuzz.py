#!/usr/bin/env python3
"""Fuzz the readers and the simulator with libFuzzer, under ASan and UBSan.

Each target's corpus starts from the tree's own files, and grows in build-fuzz/fuzz/TARGET/. An input that crashes
is left beside it. Once its cause is mended, put it in tests/fuzz/findings/TARGET/, as runs_WHY or refused_WHY.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-fuzz"
LONGEST = 24_000  # bytes of an input
ENTRY = re.compile(rb"^(?:\.visible |\.weak )?\.entry.*?^}", re.MULTILINE | re.DOTALL)


def files(*patterns: str) -> Iterator[tuple[Path, bytes]]:
    for pattern in patterns:
        for folder in ("configs", "docs", "examples", "tests", "traces"):
            yield from ((path, path.read_bytes()) for path in sorted((ROOT / folder).rglob(pattern)))


def kernels() -> Iterator[bytes]:
    for _, text in files("*.ptx"):
        rest = ENTRY.sub(b"", text)
        yield from (rest + entry + b"\n" for entry in ENTRY.findall(text))


def yaml() -> Iterator[bytes]:
    for path, text in files("*.yaml"):
        yield text.replace(b"ptx: ", b"ptx: %s/" % bytes(path.parent.relative_to(ROOT)))
    for _, text in files("*.md"):
        yield from re.findall(rb"```yaml\n(.*?)```", text, re.DOTALL)


def arrays() -> Iterator[bytes]:
    for version, length_bytes in ((1, 2), (2, 4), (3, 4)):
        for dtype, fortran, shape in (("<f4", False, (6,)), (">i2", True, (2, 3, 2)), ("|b1", False, ())):
            header = repr({"descr": dtype, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
            yield b"\x93NUMPY%c\0" % version + len(header).to_bytes(length_bytes, "little") + header + bytes(range(24))


def fat_binaries() -> Iterator[bytes]:
    if not shutil.which("nvcc"):
        sys.exit("the fatbin target needs nvcc for its first inputs")
    made = BUILD / "fuzz" / "made.a"  # nvcc wants that ending for a library
    compressed = [["-fatbin", f"--compress-mode={mode}"] for mode in ("none", "speed", "size")]
    for options in [*compressed, ["-cubin", "-lineinfo"], ["-dc"], ["-lib", "-rdc=true"]]:
        subprocess.run(["nvcc", "-arch=sm_90", *options, "-o", made, ROOT / "examples/tutorial/running_sum.cu"], check=True)
        yield made.read_bytes()


def debugged_kernels() -> Iterator[bytes]:
    expressions = ["sums[me] + before * 2", "*&sums[1]@4", "(me << 3) % reach || !%r1", "threadIdx.x / -1.5e3 ? 1 : 0x7"]
    for _, text in files("*.ptx"):
        if b", debug" in text:
            yield from (expression.encode() + b"\n" + text for expression in expressions)


def rewritten_kernels() -> Iterator[bytes]:
    yield from (kernel + b"// warpsim: stands for 1f 2e\n// warpsim: block 128 k\n" for kernel in kernels())


def editor_messages() -> Iterator[bytes]:
    for arguments in ({}, {"source": {"path": "k.cu"}, "breakpoints": [{"line": 7, "condition": "i == 1.5"}]}):
        body = json.dumps({"seq": 1, "type": "request", "command": "setBreakpoints", "arguments": arguments}).encode()
        yield 2 * (b"Content-Length: %d\r\n\r\n%s" % (len(body), body))


def reports_and_traces() -> Iterator[bytes]:
    yield from (text for _, text in files("add_*.h100.json", "gemm*.h100.json"))
    for workload in ("traces/seed/add_4.yaml", "examples/tutorial/lock.yaml"):
        line = [BUILD / "bin/warpsim", "run", "-q", "--json", "-", ROOT / workload]
        yield subprocess.run(list(map(str, line)), check=True, capture_output=True).stdout


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "parser": kernels,
    "kernel": kernels,
    "debugger": debugged_kernels,
    "editor": editor_messages,
    "rewrites": rewritten_kernels,
    "yaml": yaml,
    "fatbin": fat_binaries,
    "npy": arrays,
    "csv": lambda: (text[:LONGEST] for _, text in files("*.csv")),
    "json": reports_and_traces,
}


def survives(target: str, seconds: int, options: list[str]) -> bool:
    corpus = BUILD / "fuzz" / target
    corpus.mkdir(parents=True, exist_ok=True)
    if not any(corpus.iterdir()):
        for number, seed in enumerate(seed for seed in SEEDS[target]() if len(seed) <= LONGEST):
            (corpus / f"seed{number}").write_bytes(seed)
    limits = [f"-max_total_time={seconds}", f"-max_len={LONGEST}", "-timeout=20", "-rss_limit_mb=2560"]
    line = [str(BUILD / "bin/fuzzer"), *limits, f"-artifact_prefix={corpus}-", *options, str(corpus)]
    return subprocess.run(line, cwd=ROOT, env={**os.environ, "WARPSIM_FUZZ": target}).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to libFuzzer.")
    parser.add_argument("--target", action="append", choices=SEEDS, help="repeatable; default: all")
    parser.add_argument("--seconds", type=int, default=900, help="for each target; default: 900")
    arguments, options = parser.parse_known_args()
    failed = [target for target in arguments.target or SEEDS if not survives(target, arguments.seconds, options)]
    print(f"fuzz: {', '.join(failed)} crashed" if failed else "fuzz: no crash")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
