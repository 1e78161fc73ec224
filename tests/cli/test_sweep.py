"""sweep on one machine, from outside."""

import csv
import json
import os
import random
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from harness import ADD, CYCLES, TRACES, WARPSIM, CommandTest

# Faults when it is told to go past its buffers.
OVERRUN = (
    ADD.replace("block: 256}", "block: 256, extra: 0}").replace("[$n, a", "[$n + $extra, a").replace("4096", "4000")
)
PROGRAM = """__global__ void twice(float* x) { x[blockIdx.x * 256 + threadIdx.x] *= 2; }
int main(int argc, char**) {
  float* x;
  cudaMalloc(&x, 1 << 20);
  twice<<<1024, 256>>>(x);
  return cudaDeviceSynchronize() != cudaSuccess || argc > 1;
}
"""


class SweepTest(CommandTest):
    def rows(self, folder: str = "sweep") -> list[dict[str, str]]:
        with open(self.folder / folder / "results.csv", newline="") as table:
            return list(csv.DictReader(table, strict=True))

    def sweep(self, *arguments: object) -> list[dict[str, str]]:
        self.warpsim("sweep", *arguments)
        return self.rows()

    def to_do(self, *arguments: object) -> int:
        return int(re.findall(r"(\d+) to do", self.warpsim("sweep", *arguments).stderr)[0])

    def speedups(self, workload: str, *arguments: object) -> list[float]:
        return [float(row["speedup"]) for row in self.sweep(TRACES / f"{workload}.yaml", "--cold-caches", *arguments)]


class Spaces(SweepTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("add.yaml", ADD)

    def column(self, key: str, *arguments: object) -> list[str]:
        return [row[key] for row in self.sweep("add.yaml", *arguments)]

    def test_each_row_equals_a_single_run(self) -> None:
        rows = self.sweep("add.yaml", "--vary", "l2.size=25MiB,50MiB", "--vary", "params.n=1e3,5000", "--cold-caches")
        self.assertEqual(
            [(row["l2.size"], row["params.n"]) for row in rows][:2], [("26214400", "1000"), ("26214400", "5000")]
        )
        for row in rows:
            settings = ["--set", "l2.size=" + row["l2.size"], "--param", "n=" + row["params.n"]]
            (launch,) = self.report("add.yaml", "--cold-caches", *settings)["launches"]
            self.assertEqual({name: float(row[name]) for name in launch["metrics"]}, launch["metrics"])
            self.assertEqual(row["bottleneck"], launch["bottleneck"])

    def test_ranges(self) -> None:
        for values, expected in [
            ("1..3", "1 2 3"),
            ("64..10:20,7", "64 44 24 7"),
            ("32..300:x2", "32 64 128 256"),
            ("1KiB..4KiB:x2", "1024 2048 4096"),
            ("{from: 10, to: 30, count: 3}", "10 20 30"),
        ]:
            self.assertEqual(self.column("params.n", "--vary", f"params.n={values}"), expected.split())
        self.assertEqual(
            self.column("dram.refresh_share", "--vary", "dram.refresh_share=0.1..0.3:0.1"), ["0.1", "0.2", "0.3"]
        )

    def test_the_baseline_is_the_gpus_own_value_unless_chosen(self) -> None:
        axis = ["--vary", "sm.clock_mhz=990,1980"]
        self.assertEqual(self.column("speedup", *axis)[1], "1")
        self.assertEqual(self.column("speedup", *axis, "--baseline", "sm.clock_mhz=990")[0], "1")
        self.assertIn("baseline", self.refused("sweep", "add.yaml", *axis, "--baseline", "sm.clock_mhz=5"))

    def test_a_sweep_file_with_axes_that_move_together(self) -> None:
        (self.folder / "study").mkdir()
        self.write("study/slow.yaml", "extends: h100\nsm: {clock_mhz: 500}\n")
        self.write("study/big.yaml", ADD.replace("4096", "65536"))
        self.write(
            "study/s.yaml",
            "workloads: [../add.yaml, big.yaml]\ncold_caches: true\nset: {sm.scheduler: lrr}\n"
            "vary:\n  gpu: [H100, slow.yaml]\n  layout.gpcs: [7, 8]\n  params.block: {from: 64, to: 128, times: 2}\n"
            "together: [layout.gpcs, params.block]\n",
        )
        self.assertIn("Geomean", self.warpsim("sweep", "study/s.yaml").stdout)
        seen = [(r["gpu"], r["layout.gpcs"], r["params.block"]) for r in self.rows() if r["workload"] == "big"]
        self.assertEqual(
            seen, [(g, *pair) for g in ("h100", "study/slow.yaml") for pair in (("7", "64"), ("8", "128"))]
        )
        point = json.loads((self.folder / "sweep/results.json").read_text())["points"][3]
        first, second = point["runs"]
        self.assertAlmostEqual(point["geomean_speedup"], (first["speedup"] * second["speedup"]) ** 0.5, places=4)
        report = json.loads((self.folder / "sweep" / first["report"]).read_text())
        self.assertEqual(
            (report["gpu"], report["cold_caches"], report["config"]["sm"]["scheduler"]), ("slow", True, "lrr")
        )

    def test_a_sample_is_seeded_and_a_larger_one_holds_it(self) -> None:
        space = ["add.yaml", "--vary", "params.n=1..50000", "--vary", "dram.clock_mhz=1000..3000", "--sample"]
        self.assertEqual([self.to_do(*space, 5), self.to_do(*space, 5), self.to_do(*space, 8)], [5, 0, 3])
        self.assertEqual(len(self.rows()), 8)
        self.assertEqual(self.to_do(*space, 5, "--sample-seed", 1), 4)  # the baseline is always among them
        self.assertIn("--sample", self.refused("sweep", *space[:-1]))

    def test_one_key_at_a_time_is_ranked_by_its_effect(self) -> None:
        axes = ["l2.latency=106,110", "layout.sms=131,132", "l2.clock_mhz=425,850,1700"]
        arguments = ["add.yaml", "--one-at-a-time", *(f"--vary={axis}" for axis in axes)]
        self.assertRegex(
            self.warpsim("sweep", *arguments).stdout, r"Speed-ups\n  l2.clock_mhz .* 1700  425: 0\.\d\dx, 850: "
        )
        rows = self.rows()
        self.assertEqual(len(rows), 5)
        (slowest,) = (row for row in rows if row["l2.clock_mhz"] == "425")
        alone = self.report("add.yaml", "--set", "l2.clock_mhz=425")  # in which l2.latency follows the clock
        self.assertEqual(float(slowest[CYCLES]), alone["launches"][0]["metrics"][CYCLES])
        first = json.loads((self.folder / "sweep/results.json").read_text())["ranking"][0]
        self.assertEqual(first["axis"], "l2.clock_mhz")
        self.assertAlmostEqual(first["sensitivity"], 1 / float(slowest["speedup"]), 2)
        self.assertIn("--sample", self.refused("sweep", *arguments, "--sample", 2))

    def test_with_no_axis_it_halves_and_doubles_every_key(self) -> None:
        self.write("study.yaml", "workloads: [add.yaml]\none_at_a_time: true\ngpu: rtx2070super\n")
        rows = self.sweep("study.yaml")
        self.assertEqual({row["layout.sms"] for row in rows}, {"20", "40", "80"})
        self.assertEqual({row["l2.size"] for row in rows}, {str(mib << 20) for mib in (2, 4, 8)})
        self.assertGreater(len(rows), 250)
        self.assertEqual({row["status"] for row in rows}, {"ok"})

    def test_every_point_is_validated_before_any_runs(self) -> None:
        for axis, words in [
            ("l2.szie=4MiB", "did you mean 'l2.size'?"),
            ("sm.schedulers=4,0", "at the point sm.schedulers=0"),
            ("params.block=256,2048", "add.yaml:8:5"),
            ("params.m=1", "no workload has the param 'm'"),
            ("params.n=1..8:0", "never reaches"),
            ("params.n=1..1e9", "limit"),
            ("gpu=h100,h1000", "unknown GPU"),
        ]:
            self.assertIn(words, self.refused("sweep", "add.yaml", "--vary", axis))
        self.assertFalse((self.folder / "sweep").exists())
        self.assertEqual(self.column("status", "--vary", "params.block=256,2048", "--skip-invalid"), ["ok", "invalid"])

    def test_a_fault_becomes_a_row(self) -> None:
        rows = self.sweep(self.write("w.yaml", OVERRUN), "--vary", "params.extra=9,0")
        self.assertEqual([row["status"] for row in rows], ["fault", "ok"])
        self.assertIn("out of bounds", rows[0]["message"])
        self.warpsim("sweep", "w.yaml", "--vary", "params.extra=9", status=3)

    def test_users_text_stays_text(self) -> None:
        name = '=SUM(1,"<script>")'
        (row,) = self.sweep(self.write(name + ".yaml", ADD), "--vary", "device='@<b>'")
        self.assertEqual(row["workload"], "'" + name)
        page = (self.folder / "sweep/results.html").read_text()
        self.assertIn("&#60;script&#62;", page)
        self.assertNotRegex(page, r"<script|@<b>|https?:")

    def test_the_page_has_each_kind_of_chart(self) -> None:
        self.sweep("add.yaml", "--vary", "params.n=1024,1048576", "--vary", "params.block=32,256")
        page = (self.folder / "sweep/results.html").read_text()
        self.assertEqual((page.count("<svg"), page.count('class="heat"')), (2, 1))
        self.assertIn("launch_overhead at 1024", page)

    def test_a_program(self) -> None:
        compile_it = ["nvcc", "-arch=sm_90", "-cudart", "shared", self.write("app.cu", PROGRAM), "-o", "app"]
        subprocess.run(compile_it, cwd=self.folder, check=True)
        slow, usual = self.sweep("--vary", "sm.clock_mhz=500,1980", "--", "./app")
        self.assertEqual((usual["workload"], usual["kernel"]), ("app", "_Z5twicePf"))
        self.assertLess(float(slow["speedup"]), 0.9)
        self.assertIn("status 1", self.refused("sweep", "--vary", "sm.clock_mhz=500", "--", "./app", "fail"))


class Resuming(SweepTest):
    def test_only_what_changed_is_computed(self) -> None:
        self.write("k.ptx", (TRACES / "seed/seed.ptx").read_text())
        self.write("data.bin", "\0" * 16384)
        text = re.sub("ptx: .*", "ptx: k.ptx", ADD).replace("{fill: 2}", "{file: data.bin}").replace("[2, 1]", "[0, 1]")
        sweep = [self.write("w.yaml", text), "--vary"]
        self.assertEqual(self.to_do(*sweep, "l2.size=25MiB,50MiB"), 2)
        self.assertEqual(self.to_do(*sweep, "l2.size=50 MB,100MiB,25MiB"), 1)
        sweep.append("l2.size=25MiB")
        self.write("w.yaml", "# a comment\n" + text)
        self.assertEqual(self.to_do(*sweep), 0)
        self.assertEqual(self.to_do(*sweep, "--cold-caches"), 1)
        self.write("data.bin", "\1" + "\0" * 16383)
        self.assertEqual(self.to_do(*sweep, "--dry-run"), 1)
        self.write("data.bin", "\0" * 16384)
        self.write("k.ptx", (TRACES / "seed/seed.ptx").read_text().replace("add.f32", "add.rn.f32"))
        self.assertEqual(self.to_do(*sweep), 1)

        (self.folder / "lib").mkdir()
        rebuilt = self.folder / "lib/libwarpsim.so"
        rebuilt.write_bytes((Path(WARPSIM).parents[1] / "lib/libwarpsim.so").read_bytes() + b"\0")
        done = self.warpsim("sweep", *sweep, env=os.environ | {"LD_LIBRARY_PATH": str(rebuilt.parent)})
        self.assertIn("1 to do", done.stderr)

    def test_killing_and_resuming_or_sharding_gives_the_same_bytes(self) -> None:
        sweep = ["sweep", self.write("w.yaml", OVERRUN), "--vary", "params.extra=0,9", "--vary", "params.n=9001..9020"]
        self.warpsim(*sweep, "--out", "whole", "--memory", "1MiB")
        moments, points = random.Random(1), self.folder / "killed/points"
        for done in range(0, 40, 5):
            child = self.start(*sweep, "--out", "killed", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            while child.poll() is None and len(list(points.glob("*.outcome"))) < done:
                time.sleep(0.005)
            time.sleep(moments.uniform(0, 0.03))
            child.send_signal(signal.SIGKILL)
            child.wait()
        self.warpsim(*sweep, "--out", "killed")
        for shard in ("1/3", "2/3", "3/3"):
            self.assertFalse((self.folder / "shards/results.csv").exists())
            self.warpsim(*sweep, "--out", "shards", "--shard", shard)
        for name in ("results.csv", "results.json", "results.html"):
            for folder in ("killed", "shards"):
                self.assertEqual(
                    (self.folder / folder / name).read_bytes(), (self.folder / "whole" / name).read_bytes()
                )


class Physics(SweepTest):
    def test_the_dram_clock_moves_a_vector_add_and_not_a_gemm(self) -> None:
        axis = ["--vary", "dram.clock_mhz=1300,2600", "--baseline", "dram.clock_mhz=1300"]
        self.assertGreater(self.speedups("seed/add_16m", *axis)[1], 1.5)
        self.assertAlmostEqual(self.speedups("seed/gemm", *axis)[1], 1, delta=0.05)

    def test_the_sm_count_moves_a_compute_bound_kernel(self) -> None:
        self.assertLess(self.speedups("compute/kepler_fp64", "--vary", "layout.sms_per_tpc=1,2")[0], 0.65)

    def test_l2_size_has_a_knee_at_the_working_set(self) -> None:
        # Two buffers of 1 MiB, twice over; each of L2's two partitions keeps a copy of what its SMs read.
        twice = self.write(
            "w.yaml", ADD.replace("4096", "262144").replace("grid", "repeat: 2, grid").replace("[2, 1]", "[2, 2]")
        )
        rows = self.sweep(twice, "--vary", "l2.size=640KiB,1280KiB,10MiB,20MiB")
        small, larger, fits, largest = (
            float(row["dram__bytes_read.sum"]) / 2**21 for row in rows if row["launch"] == "1"
        )
        self.assertGreater(min(small, larger), 0.5)
        self.assertLess(max(fits, largest), 0.05)

    def test_odd_counts_work(self) -> None:
        rows = self.sweep(
            *[self.write("w.yaml", ADD), "--param", "n=100001", "--cold-caches", "--set", "layout.disabled_tpcs=[]"],
            *["--set", "layout.sms_per_tpc=1", "--set", "layout.tpcs_per_gpc=3", "--vary", "layout.gpcs=1,7"],
            *["--vary", "l2.slices_per_partition=1,13", "--vary", "dram.channels=1,7"],
        )
        self.assertEqual([row["status"] for row in rows], ["ok"] * 8)  # which includes the expected sums
        self.assertEqual({row["launch__sm_count"] for row in rows}, {"3", "21"})
        self.assertLess(float(rows[-1][CYCLES]), float(rows[0][CYCLES]) / 3)


if __name__ == "__main__":
    unittest.main()
