"""One instruction form as a kernel, and the pieces that kernels are built from."""

import itertools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .operands import options, table, tables_of, width


@dataclass
class Form:
    """A kernel(out, in0, in1, ...). In its body %t is tid.x, %l the lane, %x and %y scratch addresses, and
    %p, %h, %r, %d and %q, numbered, are registers of 1, 16, 32, 64 and 128 bits."""

    name: str
    inputs: list[str]
    body: str
    block: int | list[int] = 64
    count: int | None = None  # of output elements; one for each thread unless given
    out: str = "u32"
    tolerance: tuple | None = None  # rtol, atol
    grid: int | list[int] = 1
    shared: int = 0
    extra: tuple | None = None  # one more parameter, and its argument
    module: str = ""  # what the kernel needs at module scope
    optional: bool = False  # drop it if ptxas rejects it


FAMILIES: dict[str, Callable[[], Iterable[Form]]] = {}


def family(function):
    FAMILIES[function.__name__] = function
    return function


def dotted(*parts) -> str:
    return ".".join(p for p in parts if p)


def named(*parts) -> str:
    return re.sub(r"\W+", "_", dotted(*parts)).strip("_")


def product(*choices):
    """Every dotted combination; each choice is a list, or words of which "-" stands for nothing."""
    lists = [[w.strip("-") for w in c.split()] if isinstance(c, str) else c for c in choices]
    return [dotted(*parts) for parts in itertools.product(*lists)]


def last(instruction: str) -> str:
    return instruction.rsplit(".", 1)[1]


def register(bits: int, number: int) -> str:
    return {8: "%h", 16: "%h", 32: "%r", 64: "%d", 128: "%q"}[bits] + str(number)


def size_of(name: str) -> int:
    return {"h": 2, "r": 4, "d": 8, "q": 16}[name[1]]


def vector(names: list[str]) -> str:
    return "{" + ", ".join(names) + "}"


def address(parameter: str, stride: int, index: str = "%t", into: str = "%x") -> str:
    return f"ld.param.u64 {into}, [{parameter}]; mad.wide.u32 {into}, {index}, {stride}, {into};"


def load(name: str, source: int = 0, index: str = "%t") -> str:
    return address(f"in{source}", size_of(name), index) + f"ld.global.b{8 * size_of(name)} {name}, [%x];"


def store(*names: str, index: str = "%t", size: int = 0) -> str:
    size = size or size_of(names[0])
    return address("out", size * len(names), index) + "".join(
        f"st.global.b{8 * size} [%x{f'+{i * size}' if i else ''}], {name};" for i, name in enumerate(names)
    )


def op(
    instruction: str,
    result: int | str,
    *operands: str,
    tag: str = "",
    before: str = "",
    after: str = "",
    tolerance: tuple | None = None,
    optional: bool = False,
) -> Form:
    """One instruction over the rows of tables. An operand is a table, "=literal", "pred" or "!pred"; operand k is
    loaded into register k + 1. The result is a number of bits, "p", "p|q" or, under a tolerance, a float type."""
    inputs, body, names, spare = [], "", [], iter(("i32_r", "i32_s", "i32_t"))
    packed = str(result).endswith("x2")
    for k, operand in enumerate(operands, 1):
        if operand[0] == "=":
            names.append(operand[1:])
            continue
        inputs.append(next(spare) if operand.endswith("pred") else operand)
        names.append(register(32 if packed else table(inputs[-1]).itemsize * 8, k))
        body += load(names[-1], len(inputs) - 1)
        if operand.endswith("pred"):
            body += f"setp.lt.s32 %p{k + 1}, {names[-1]}, 0;"
            names[-1] = f"{operand[:-4]}%p{k + 1}"
    threads = options.rows
    if result in ("p", "p|q"):
        target, out = "%p0" if result == "p" else "%p0|%p1", "u8"
        after += "selp.b16 %h0, 1, 0, %p0;" + "@%p1 or.b16 %h0, %h0, 2;" * (result != "p") + store("%h0", size=1)
    else:
        target = register(result if isinstance(result, int) else width(result), 0)
        out = f"u{result}" if isinstance(result, int) else result.removesuffix("x2")
        after += store(target)
        threads //= 2 if packed else 1
    return Form(
        named(instruction, tag),
        inputs,
        f"{body}{before}{instruction} {', '.join([target, *names])};{after}",
        threads,
        options.rows,
        out,
        tolerance,
        optional=optional,
    )


def simple(instructions: list[str], names: str) -> list[Form]:
    """Instructions whose operands and result all have the instruction's type."""
    return [op(i, width(last(i)), *tables_of(last(i), names)) for i in instructions]


def literal(value: int) -> str:
    return str(value).replace("-", "minus_")
