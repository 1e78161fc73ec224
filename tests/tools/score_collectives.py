"""score_collectives.py WARPSIM TABLE [GPU,COLLECTIVE ...]: NCCL on the simulator against published times.

TABLE is a CSV file with the columns gpu, devices, collective, bytes and us. Each line of output is the mean and the
worst error of one GPU, collective and number of devices; -v adds every row.
"""

import csv
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "multi/collective_times.cu"
Series = tuple[str, str, str]


def main(warpsim: str, table: str, *wanted: str) -> None:
    chosen = [choice for choice in wanted if choice != "-v"]
    published: dict[Series, dict[str, float]] = defaultdict(dict)
    for row in csv.DictReader(Path(table).read_text().splitlines()):
        if not chosen or f"{row['gpu']},{row['collective']}" in chosen:
            published[row["gpu"], row["collective"], row["devices"]][row["bytes"]] = float(row["us"])

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        program = f"{folder}/times"
        subprocess.run([warpsim, "exec", "-q", "--", "nvcc", str(SOURCE), "-lnccl", "-o", program], check=True)

        def simulate(series: Series) -> list[float]:
            gpu, collective, devices = series
            command = [warpsim, "exec", "-q", "-j1", "--mode=estimate", "--gpu", gpu, "--devices", devices, "--"]
            return list(map(float, subprocess.check_output([*command, program, collective, *published[series]]).split()))

        for series, times in zip(published, pool.map(simulate, published), strict=True):
            errors = [100 * (ours / real - 1) for ours, real in zip(times, published[series].values(), strict=True)]
            print(*series, f"mean {statistics.mean(map(abs, errors)):.1f}%, worst {max(errors, key=abs):+.0f}%", flush=True)
            if "-v" in wanted:
                print(*(f"{size}:{ours}({error:+.0f}%)" for size, ours, error in zip(published[series], times, errors)))


if __name__ == "__main__":
    main(*sys.argv[1:])
