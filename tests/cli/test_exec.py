"""exec and share, from outside."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

from harness import ADD, CYCLES, ROOT, WARPSIM, CommandTest, floats

SCENES = ROOT / "tests/programs/parts/scenes.cu"
DROP_INS = Path(WARPSIM).parent.parent / "lib/warpsim"


def compile_scenes(output: Path, *flags: str) -> Path:
    subprocess.run(["nvcc", SCENES, "-o", output, *flags], check=True)
    return output


class Exec(CommandTest):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        # An RPATH to NVIDIA's own runtime must not win.
        toolkit = Path(str(shutil.which("nvcc"))).resolve().parent.parent / "lib64"
        flags = ["-arch=sm_90", "-cudart", "shared", "-Xlinker", f"--disable-new-dtags,-rpath,{toolkit}"]
        cls.program = compile_scenes(cls.class_folder() / "scenes", *flags)

    def scene(self, name: str, *flags: object, status: int = 0) -> tuple[dict[str, Any], str]:
        done = self.warpsim("exec", "--json", "r.json", *flags, "--", self.program, name, status=status)
        report = json.loads((self.folder / "r.json").read_text())
        del report["simulator"]
        return report, done.stderr

    def test_the_report_goes_to_stderr_and_splits_the_time(self) -> None:
        done = self.warpsim("exec", "--json", "r.json", "--", SCENES)
        self.assertEqual(done.stdout, "done\n")
        self.assertIn("grow", done.stderr)
        report = json.loads((self.folder / "r.json").read_text())
        self.assertEqual(len(report["launches"]), 6)
        self.assertTrue(all(share > 0 for share in report["time_split"].values()))
        self.assertAlmostEqual(sum(report["time_split"].values()), report["total_ns"], delta=1)

    def test_the_report_does_not_depend_on_the_host(self) -> None:
        self.assertEqual(self.scene("managed", "-j", 1)[0], self.scene("managed", "-j", 2)[0])

    def test_managed_pages_move_once_each_way(self) -> None:
        moves = [
            (t["direction"], t["bytes"]) for t in self.scene("managed")[0]["transfers"] if t["route"] == "migration"
        ]
        self.assertEqual(moves, [("host_to_device", 262144), ("device_to_host", 65536)])

    def test_the_status_is_the_programs_and_queued_work_still_runs(self) -> None:
        self.assertEqual(len(self.scene("abandon", status=7)[0]["launches"]), 6)

    def test_a_fault_is_located_sticky_and_status_3(self) -> None:
        report, messages = self.scene("fault", status=3)
        self.assertIn("out of bounds", messages)
        self.assertIn("poke", messages)
        self.assertEqual(len(report["launches"]), 2)

    def test_a_debugger_stops_in_the_launch_that_faults(self) -> None:
        gdb = ["gdb", "-nx", "-batch", "-ex", "run", "-ex", "backtrace", "--args", self.program, "fault"]
        program = compile_scenes(self.folder / "plain", "-arch=compute_90", "-cudart", "shared")
        done = self.warpsim("exec", "--", *[program if word == self.program else word for word in gdb], status=3)
        self.assertRegex(done.stdout, r"(?s)SIGTRAP.*poke.*main")

    def test_a_call_that_is_not_implemented_names_itself(self) -> None:
        self.assertIn("cudaImportExternalSemaphore is not supported", self.scene("unsupported", status=2)[1])

    def test_only_the_chosen_launches_are_timed(self) -> None:
        report, _ = self.scene("", "--time-kernels", "^gr.w$", "--launch-skip", 1, "--launch-count", 1)
        self.assertEqual([launch["id"] for launch in report["launches"] if CYCLES in launch["metrics"]], [2])
        self.assertIn("no launch was chosen", self.scene("", "--time-kernels", "absent")[1])
        self.assertIn("not a regular expression", self.refused("exec", "--time-kernels", "(", "--", self.program))

    def test_a_captured_launch_runs_as_a_workload(self) -> None:
        self.scene("", "--launch-skip", 4, "--capture", "saved")
        self.warpsim("run", "saved/launch_4.yaml", "--save", "out")
        self.assertEqual(floats(self.folder / "out/buffer0.npy")[:3], [6, 3, 6])

    def test_the_processes_of_a_script_share_one_report(self) -> None:
        plain = ["env", f"LD_PRELOAD={DROP_INS}/libcudart.so.13", self.program]
        self.warpsim("exec", "--json", "r.json", "--", "sh", "-c", '"$@" && "$@"', "sh", *plain)
        launches = json.loads((self.folder / "r.json").read_text())["launches"]
        self.assertEqual([launch["id"] for launch in launches], list(range(12)))

    def test_programs_that_cannot_run_are_told_the_remedy(self) -> None:
        static = compile_scenes(self.folder / "static", "-arch=compute_90")
        self.assertIn("-cudart shared", self.refused("exec", "--", static))
        self.assertIn("-cudart shared", self.warpsim("exec", "--", "env", static, status=1).stderr)
        no_ptx = compile_scenes(self.folder / "no_ptx", "-gencode=arch=compute_90,code=sm_90", "-cudart", "shared")
        self.assertIn("-arch=sm_90", self.warpsim("exec", "--", no_ptx, status=1).stderr)
        self.assertIn("'./static'", self.refused("exec", "--", "static"))


class Share(CommandTest):
    def test_each_workload_keeps_to_its_share(self) -> None:
        add = self.write("add.yaml", ADD)
        done = self.warpsim("share", add, add, "--param", "n=2000000", "--sms", "90,10", "--json", "r.json")
        self.assertRegex(done.stdout, r"add.yaml +119 .*\n.*add.yaml +13 ")
        large, small = json.loads((self.folder / "r.json").read_text())["launches"]
        self.assertLess(small["start_ns"], large["end_ns"])
        self.assertGreater(small["metrics"][CYCLES], 2 * large["metrics"][CYCLES])

    def test_shares_must_match_the_workloads(self) -> None:
        add = self.write("add.yaml", ADD)
        self.assertIn("expected 2 percentages", self.refused("share", add, add, "--sms", "50"))


if __name__ == "__main__":
    unittest.main()
