#!/usr/bin/env python3
"""Write the conformance workloads in this folder (see README.md). Needs numpy and ptxas, but no GPU.

Each family becomes NAME.ptx and NAME.yaml, with one kernel, one launch and one output for each
instruction form, all named after the form.
"""

import argparse
from pathlib import Path

import numpy as np

from cases.forms import FAMILIES
from cases.operands import ROWS, options, table
from cases.output import legal, module_text, workload_text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help="default: all of them")
    parser.add_argument("--out", type=Path, default=Path(__file__).resolve().parent)
    parser.add_argument("--seed", type=int, default=options.seed, help="of the random operands")
    parser.add_argument(
        "--edges", type=float, help="draw this share of rows from the edge cases, instead of listing them all"
    )
    parser.add_argument(
        "--rows",
        type=int,
        default=ROWS,
        choices=range(64, ROWS + 1, 32),
        metavar="N",
        help="use only the first N rows of operands",
    )
    parser.parse_args(namespace=options)
    (options.out / "operands").mkdir(parents=True, exist_ok=True)
    total = 0
    for name in options.families or FAMILIES:
        about, forms = " ".join((FAMILIES[name].__doc__ or "").split()), list(FAMILIES[name]())
        assert len({f.name for f in forms}) == len(forms), f"{name}: two forms share a name"
        forms = legal(name, about, forms)
        (options.out / f"{name}.ptx").write_text(module_text(about, forms))
        (options.out / f"{name}.yaml").write_text(workload_text(name, about, forms))
        for operand in {i for f in forms for i in f.inputs} | {"i64_s"}:
            np.save(options.out / "operands" / f"{operand}.npy", table(operand))
        total += len(forms)
        print(f"{name}: {len(forms)} forms")
    print(f"{total} forms in all")


if __name__ == "__main__":
    main()
