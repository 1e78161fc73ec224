"""run, check and gpus, from outside."""

import csv
import json
import os
import pty
import re
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from harness import ADD, CYCLES, ROOT, TRACES, WARPSIM, CommandTest, floats

SEED = TRACES / "seed/seed.ptx"
FAULTS = ROOT / "tests/faults"
HELLO = """#include <cstdio>
__global__ void hello(float* y, float a) {
  y[threadIdx.x] *= a;
  if (threadIdx.x == 1) printf("hello from %d\\n", threadIdx.x);
}
"""


class Run(CommandTest):
    def test_no_library_is_loaded_from_the_current_folder(self):
        top = Path(WARPSIM).resolve().parents[1]
        files = [WARPSIM, *(file for file in (top / "lib").rglob("*.so*") if file.read_bytes().startswith(b"\x7fELF"))]
        listing = subprocess.run(["readelf", "-d", *files], capture_output=True, text=True, check=True).stdout
        folders = [folder for path in re.findall(r"R(?:UN)?PATH.*\[(.*)\]", listing) for folder in path.split(":")]
        self.assertIn("$ORIGIN", folders)
        self.assertEqual([folder for folder in folders if not folder.startswith(("$ORIGIN", "/"))], [])

    def test_the_report_has_the_documented_shape(self) -> None:
        done = self.warpsim("run", self.write("add.yaml", ADD), "--json", "out/r.json", "--set", "sm.clock_mhz=1000")
        for word in ("Time", "Bottleneck", "Occupancy", "DRAM", "Stalls", "host to device", "is as expected"):
            self.assertIn(word, done.stdout)
        report = json.loads((self.folder / "out/r.json").read_text())
        self.assertEqual([report[key] for key in ("format", "kind", "gpu", "mode")], [1, "report", "h100", "timing"])
        self.assertEqual(report["config"]["sm"]["clock_mhz"], 1000)
        (launch,) = report["launches"]
        self.assertEqual((launch["kernel"], launch["grid"], launch["block"]), ("add", [16, 1, 1], [256, 1, 1]))
        self.assertAlmostEqual(launch["metrics"]["gpu__time_duration.sum"], launch["metrics"][CYCLES], delta=1)
        self.assertEqual(launch["opcodes"]["FADD"], 128)
        directions = [transfer["direction"] for transfer in report["transfers"]]
        self.assertEqual(directions, ["host_to_device", "host_to_device", "memset", "device_to_host"])
        self.assertGreater(report["total_ns"], launch["end_ns"])

    def test_results_are_the_same_on_any_number_of_threads(self) -> None:
        for workload in ("seed/add_1m", "memory/reduce_shuffle", "divergence/bfs_step"):
            runs = []
            for jobs in (1, 2, 4):
                report = self.report(TRACES / f"{workload}.yaml", "--jobs", jobs, "--save", jobs)
                runs.append((report, [path.read_bytes() for path in sorted((self.folder / str(jobs)).iterdir())]))
            self.assertTrue(runs[0] == runs[1] == runs[2], workload)

    def test_a_bare_ptx_file_runs_from_flags(self) -> None:
        launch = ["run", SEED, "--grid", 1, "--block", 32]
        arguments = ["--arg", 3, "--arg", "f32[3]=iota", "--arg", "sum=f32[3]=-1.5"]
        self.warpsim(*launch, "--kernel", "add", *arguments, "--save", "out")
        self.assertEqual(floats(self.folder / "out/sum.npy"), [-1.5, -0.5, 0.5])
        self.assertIn("--kernel", self.refused(*launch, *arguments))
        self.assertIn("--grid", self.refused("run", SEED))

    def test_a_cu_file_is_compiled_and_prints_to_stdout(self) -> None:
        launch = ["--grid", 1, "--block", 2, "--arg", "f32[2]=3", "--arg", 2, "-q", "--save", "."]
        done = self.warpsim("run", self.write("a b;c.cu", HELLO), "--kernel", "hello", *launch)
        self.assertEqual(done.stdout, "hello from 1\n")
        self.assertEqual(floats(self.folder / "arg0.npy"), [6, 6])
        self.assertIn("bad.cu", self.refused("run", self.write("bad.cu", "__global__ void k() { oops }"), *launch))
        self.assertIn("rename it", self.refused("run", self.write("$(touch x).cu", HELLO), *launch))
        self.assertFalse((self.folder / "x").exists())

    def test_a_failed_expect_exits_1_and_still_saves(self) -> None:
        done = self.warpsim("run", self.write("w.yaml", ADD.replace("[2, 1]", "[2, 2]")), "--save", ".", status=1)
        self.assertIn("4095 of 4096 elements differ; [1] is 3, not 4", done.stderr)
        self.warpsim("run", self.write("w.yaml", ADD.replace("iota: [2, 1]", "file: c.npy")), "--mode", "functional")

    def test_repeats_and_streams(self) -> None:
        launch = ADD[ADD.index("  - {") : ADD.index("outputs")]
        other = launch.replace("grid", "stream: 5, grid").replace("[$n,", "[0,")
        both = launch.replace("grid", "repeat: 4, grid") + other
        report = self.report(
            self.write("w.yaml", ADD.replace(launch, both).replace("[2, 1]", "[2, 4]")), "--param", "n=100"
        )
        self.assertEqual([(k["stream"], k["grid"][0]) for k in report["launches"]], [(0, 1)] * 4 + [(5, 1)])

    def test_an_instruction_limit_is_no_fault(self) -> None:
        report = self.report(TRACES / "seed/gemm.yaml", "--max-instructions", "1e5")
        self.assertTrue(report["launches"][0]["partial"])

    def test_a_fault_is_in_the_json_and_no_output_is_saved(self) -> None:
        self.warpsim("run", FAULTS / "null_pointer.yaml", "--json", "r.json", status=3)
        self.assertIn("null", json.loads((self.folder / "r.json").read_text())["launches"][0]["fault"])

    def test_a_refused_launch_is_located_in_its_workload(self) -> None:
        self.assertRegex(
            self.refused("run", self.write("w.yaml", ADD), "--param", "block=2048"), r"^w\.yaml:8:5: error"
        )

    def test_logs(self) -> None:
        done = self.warpsim("run", self.write("w.yaml", ADD), "-q", "--log-warp", "1:2", "--log-memory", "m.csv")
        self.assertRegex(done.stdout, r"long_scoreboard +ffffffff .* FADD .*add\.f32.* -> \[322 323 324 ")
        with open(self.folder / "m.csv") as log:
            accesses = [row["kind"] for row in csv.DictReader(log)]
        self.assertEqual((accesses.count("load"), accesses.count("store")), (256, 128))
        self.assertIn("no such warp", self.warpsim("run", "w.yaml", "--log-warp", "99:0").stderr)

    def test_bad_usage_names_the_remedy(self) -> None:
        workload = self.write("w.yaml", ADD)
        for arguments, words in [
            (["rnu"], "did you mean 'run'?"),
            (["run"], "FILE is required"),
            (["run", workload, "--cold-cache"], "did you mean '--cold-caches'?"),
            (["run", workload, "--mode", "functoinal"], "did you mean 'functional'?"),
            (["run", workload, "--jobs", "4b"], "--jobs 4b: '4b' is not a number"),
            (["run", workload, "--grid", "4"], "--param"),
            (["run", workload, "other.yaml"], "unexpected argument 'other.yaml'"),
            (["run", workload, "--json", "w.yaml/r.json"], "w.yaml"),
            (["run", "w.yml"], "did you mean 'w.yaml'?"),
        ]:
            self.assertIn(words, self.refused(*arguments))

    def test_a_failed_write_leaves_the_old_file(self) -> None:
        self.write("c.npy", "old")
        small_files = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))  # noqa: E731
        done = self.warpsim("run", self.write("w.yaml", ADD), "--save", ".", status=2, preexec_fn=small_files)
        self.assertIn("cannot write", done.stderr)
        self.assertEqual((self.folder / "c.npy").read_text(), "old")
        self.assertEqual(sorted(os.listdir(self.folder)), ["c.npy", "w.yaml"])

    def test_a_long_run_shows_progress_and_ctrl_c_leaves_nothing(self) -> None:
        reader, terminal = pty.openpty()
        child = self.start(
            *[
                "run",
                SEED,
                "--kernel",
                "empty",
                "--grid",
                "2e9",
                "--block",
                32,
                "--json",
                "r.json",
                "--log-memory",
                "m.csv",
            ],
            stdout=subprocess.DEVNULL,
            stderr=terminal,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(terminal)
        self.addCleanup(os.close, reader)
        self.assertIn(b"/2000000000 blocks", os.read(reader, 1000))
        child.send_signal(signal.SIGINT)
        self.assertEqual(child.wait(), -signal.SIGINT)
        self.assertEqual(os.listdir(self.folder), [])

    def test_colour_needs_a_terminal_and_no_no_color(self) -> None:
        for no_color, coloured in (("", True), ("1", False)):
            reader, terminal = pty.openpty()
            self.start("gpus", stdout=terminal, env={"TERM": "xterm", "NO_COLOR": no_color}).wait()
            self.assertEqual(b"\x1b[" in os.read(reader, 4000), coloured)
            os.close(reader)
            os.close(terminal)
        self.assertNotIn("\x1b", self.warpsim("gpus").stdout)


class OtherCommands(CommandTest):
    def test_check_lists_kernels_and_every_problem(self) -> None:
        self.assertRegex(self.warpsim("check", SEED).stdout, r"add\(u32, u64, u64\)\n +\d+ registers")
        broken = SEED.read_text().replace("add.f32", "dad.f32").replace("max.f32", "mxa.f32")
        message = self.refused("check", self.write("k.ptx", broken), "absent.ptx")
        for word in ("dad", "mxa", "absent.ptx"):
            self.assertIn(word, message)

    def test_a_printed_config_gives_the_same_run(self) -> None:
        self.write("mine.yaml", self.warpsim("gpus", "h100", "--set", "l2.size=25MiB").stdout)
        workload = self.write("w.yaml", ADD)
        self.assertEqual(self.report(workload, "--gpu", "mine.yaml"), self.report(workload, "--set", "l2.size=25MiB"))

    def test_version_and_help(self) -> None:
        self.assertRegex(self.warpsim("--version").stdout, r"^warpsim \d+\.\d+\.\d+ \(build [0-9a-f]{12}\)")
        for command in ("run", "check", "gpus"):
            self.assertIn("Examples:", self.warpsim(command, "--help").stdout)


if __name__ == "__main__":
    unittest.main()
