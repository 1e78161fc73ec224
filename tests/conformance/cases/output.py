"""Turns forms into PTX modules and workloads."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .forms import Form
from .memory import CONSTANTS
from .operands import ROWS, table


def block_text(body: str) -> str:
    """The body in braces, a statement to a line, with the registers that it uses declared."""
    start = ""
    for prefix, kind in (("p", "pred"), ("h", "b16"), ("r", "b32"), ("d", "b64"), ("q", "b128")):
        names = [n for n in {"r": ("%t", "%l"), "d": ("%x", "%y")}.get(prefix, ()) if re.search(n + r"\b", body)]
        if numbers := re.findall(rf"%{prefix}(\d+)\b", body):
            names.append(f"%{prefix}<{max(map(int, numbers)) + 1}>")
        start += f".reg .{kind} {', '.join(names)};" * bool(names)
    start += "".join(
        f"mov.u32 {n}, {special};" for n, special in (("%t", "%tid.x"), ("%l", "%laneid")) if re.search(n + r"\b", body)
    )
    lines = []
    for statement in (start + body + "ret").split(";"):
        statement = " ".join(statement.split())
        while lead := re.match(r"([A-Z][A-Z_\d]*:(?!:)|[{}] )\s*", statement):
            lines.append(lead[1] if lead[1].endswith(":") else "\t" + lead[1].strip())
            statement = statement[lead.end() :]
        lines.append(f"\t{statement};")
    return "{\n" + "\n".join(lines) + "\n}"


def kernel_text(form: Form) -> str:
    parameters = [f".param .u64 {n}" for n in ["out"] + [f"in{k}" for k in range(len(form.inputs))]] + list(
        form.extra or ()
    )[:1]
    return f".visible .entry {form.name}({', '.join(parameters)})\n{block_text(form.body)}"


def module_text(about: str, forms: list[Form]) -> str:
    head = f"// {about}\n// Written by make_isa_cases.py.\n\n.version 9.0\n.target sm_90\n.address_size 64"
    return "\n\n".join([head, *dict.fromkeys(f.module for f in forms if f.module), *map(kernel_text, forms)]) + "\n"


def legal(name: str, about: str, forms: list[Form]) -> list[Form]:
    """The forms without the optional ones that ptxas rejects; any other complaint is fatal."""
    while True:
        text = module_text(about, forms)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "m.ptx").write_text(text)
            done = subprocess.run(
                ["ptxas", "-arch=sm_90a", "m.ptx", "-o", "m.cubin"],
                cwd=folder,
                capture_output=True,
                text=True,
                check=False,
            )
        if not done.returncode:
            return forms
        lines, rejected = text.splitlines(), {}
        for number, message in re.findall(r"line (\d+); (?:error|fatal)\s*: (.*)", done.stderr):
            owner = re.findall(r"\.entry (\w+)", "\n".join(lines[: int(number)])) or ["(module)"]
            rejected[owner[-1]] = f"{lines[int(number) - 1].strip()}  {message}"
        required = rejected.keys() - {f.name for f in forms if f.optional}
        if required or not rejected:
            sys.exit(f"{name}: " + ("\n".join(f"{n}: {rejected[n]}" for n in sorted(required)) or done.stderr))
        forms = [f for f in forms if f.name not in rejected]


def workload_text(name: str, about: str, forms: list[Form]) -> str:
    def source(operand: str) -> str:
        return f"{{type: u{8 * table(operand).itemsize}, count: {ROWS}, init: {{file: operands/{operand}.npy}}}}"

    lines = [f"# {about}", f"ptx: {name}.ptx", "buffers:"]
    lines += [f"  {operand}: {source(operand)}" for operand in sorted({i for f in forms for i in f.inputs})]
    lines += [f"  {f.name}: {{type: {f.out}, count: {f.count or f.block}}}" for f in forms]
    if any(f.module == CONSTANTS for f in forms):
        lines += ["symbols:", f"  constants: {source('i64_s')}"]
    lines.append("launches:")
    for f in forms:
        arguments = ", ".join([f.name, *f.inputs, *(f.extra or ())[1:]])
        lines.append(
            f"  - {{kernel: {f.name}, grid: {f.grid}, block: {f.block}, {f'shared: {f.shared}, ' * bool(f.shared)}args: [{arguments}]}}"
        )
    lines.append("outputs:")
    lines += [
        f"  {f.name}: " + ("{{rtol: {:.3e}, atol: {:.3e}}}".format(*f.tolerance) if f.tolerance else "exact")
        for f in forms
    ]
    return "\n".join(lines) + "\n"
