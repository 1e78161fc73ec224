"""Turns cases, each one kernel with one exact output, into a PTX file and a workload."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

NOISE_WORDS = 1 << 17

# Every kernel has %t (the thread), %b (the block), %out and %noise, and the parameters `a`, `b` and `c` if it has args.
PROLOGUE = """.reg .b32 %t, %b, %r<16>, %w<192>; .reg .b64 %out, %noise, %x, %y, %d<32>; .reg .b16 %h; .reg .pred %p<4>;
mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; ld.param.u64 %out, [out]; ld.param.u64 %noise, [noise];"""


@dataclass
class Case:
    name: str
    body: str
    words: int  # of output
    threads: int = 32
    blocks: int = 1
    args: list[object] = field(default_factory=list)
    buffers: dict[str, dict[str, object]] = field(default_factory=dict)
    output: dict[str, object] | None = None  # in place of zeroed words
    cluster: int = 1


def name_of(*parts: object) -> str:
    return re.sub(r"\W+", "_", " ".join(str(part) for part in parts if part != ""))


def vector(registers: Iterable[str]) -> str:
    return "{" + ", ".join(registers) + "}"


def kernel_text(case: Case) -> str:
    parameters = [".param .u64 out", ".param .u64 noise"]
    for name, arg in zip("abc", case.args, strict=False):
        parameters.append(f".param .align 64 .b8 {name}[128]" if isinstance(arg, dict) else f".param .u64 {name}")
    cluster = f" .reqnctapercluster {case.cluster}" if case.cluster > 1 else ""
    statements = [text.strip() for text in (PROLOGUE + case.body + "ret;").split(";") if text.strip()]
    body = "".join(f"  {text};\n" for text in statements)
    return f".visible .entry {case.name}({', '.join(parameters)}){cluster}\n{{\n{body}}}\n"


def flow(value: object) -> str:
    return json.dumps(value).replace('"', "")


def write_workload(folder: Path, name: str, summary: str, cases: list[Case]) -> None:
    header = "// Written by make_cases.py.\n.version 8.7\n.target sm_90a\n.address_size 64\n"
    (folder / f"{name}.ptx").write_text("\n".join([header, *map(kernel_text, cases)]))
    buffers: dict[str, object] = {"noise": {"type": "u32", "count": NOISE_WORDS, "init": {"uniform": [0, 1 << 32]}}}
    for case in cases:
        buffers |= case.buffers
    buffers |= {case.name: case.output or {"type": "u32", "count": case.words} for case in cases}
    launches = [
        {"kernel": case.name, "grid": case.blocks, "block": case.threads, "args": [case.name, "noise", *case.args]}
        for case in cases
    ]
    lines = [f"# {summary}", "# Written by make_cases.py.", f"ptx: {name}.ptx", "buffers:"]
    lines += [f"  {buffer}: {flow(spec)}" for buffer, spec in buffers.items()]
    lines += ["launches:", *(f"  - {flow(launch)}" for launch in launches)]
    lines += ["outputs:", *(f"  {case.name}: exact" for case in cases)]
    (folder / f"{name}.yaml").write_text("\n".join(lines) + "\n")
