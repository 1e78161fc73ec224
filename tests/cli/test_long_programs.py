"""exec's report tells the truth, however long the program is and however it ends."""

import json
import os
import re
import resource
import signal
import subprocess
import unittest

from harness import ROOT, WARPSIM, CommandTest

DURATION = "gpu__time_duration.sum"


class LongPrograms(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.class_folder() / "long_run"
        source = ROOT / "tests/programs/parts/long_run.cu"
        subprocess.run(["nvcc", "-arch=sm_90", "-cudart", "shared", source, "-o", cls.program], check=True)

    def scene(self, *words, flags=(), status=0, **options):
        done = self.warpsim("exec", "--json", "r.json", *flags, "--", self.program, *words, status=status, **options)
        return json.loads((self.folder / "r.json").read_text()), done.stderr

    def peak_mib(self, *arguments):
        child = subprocess.Popen([WARPSIM, "exec", "-q", "-j1", *map(str, arguments)], cwd=self.folder)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        self.assertEqual(child.returncode, 0)
        return usage.ru_maxrss / 1024

    def test_memory_does_not_grow_with_the_launches(self):
        for flags, scene, few in (
            (["--mode=functional", "--json=/dev/null"], "loop", 40_000),
            (["--mode=functional"], "graph", 40_000),
            (["--mode=timing"], "loop", 10_000),
        ):
            small, large = (self.peak_mib(*flags, "--", self.program, scene, count) for count in (few, 4 * few))
            self.assertLess(large, small + 8, (flags, scene))

    def test_the_summary_and_the_page_stay_small(self):
        done = self.warpsim("exec", "--launch-count=20", "--html=p.html", "--", self.program, "loop", 100_000)
        self.assertRegex(done.stderr, r"tick.* +100,000, 20 timed")
        self.assertLess(len(done.stderr.splitlines()), 50)
        self.assertLess((self.folder / "p.html").stat().st_size, 4e6)

    def test_the_json_lists_every_launch_in_order_and_sums_them(self):
        report, _ = self.scene("streams", 400, flags=["-q"])
        launches = report["launches"]
        self.assertEqual([launch["id"] for launch in launches], list(range(400)))
        self.assertEqual(len({launch["stream"] for launch in launches}), 400)
        (kernel,) = report["kernels"]
        times = [launch["metrics"][DURATION] for launch in launches]
        self.assertEqual((kernel["launches"], kernel["timed_launches"], kernel["ns"]), (400, 400, sum(times)))
        self.assertEqual(times[kernel["longest_launch"]], max(times))

    def test_an_untimed_launch_is_not_averaged_in(self):
        report, summary = self.scene("loop", 8, flags=["--launch-skip=3", "--launch-count=1"])
        microseconds = f"{report['launches'][3]['metrics'][DURATION] / 1000:.2f}"
        self.assertRegex(summary, rf"8, 1 timed +\S+ +{re.escape(microseconds)} .s +{re.escape(microseconds)} .s")
        self.assertIn("a nominal time for 7 launches", summary)

    def test_a_timing_is_not_repeated_on_new_data(self):
        timed, sampled = (self.scene("histogram", flags=["--mode", mode])[0] for mode in ("timing", "sampled"))
        self.assertEqual(sampled["launches"][5]["sampling"]["timed_share"], 0)
        for whole, launch in zip(timed["launches"], sampled["launches"], strict=True):
            self.assertAlmostEqual(launch["metrics"][DURATION] / whole["metrics"][DURATION], 1, delta=0.1)

    def test_a_process_that_leaves_by_exit_keeps_its_launches(self):
        script = f"{self.program} loop 2; {self.program} _exit 3"
        self.warpsim("exec", "-q", "--json=r.json", "--html=p.html", "--", "sh", "-c", script)
        report = json.loads((self.folder / "r.json").read_text())
        self.assertEqual([launch["id"] for launch in report["launches"]], list(range(5)))
        self.assertFalse(report["incomplete"])
        self.assertGreater(report["launches"][2]["start_ns"], report["launches"][1]["end_ns"])

    def test_a_process_that_crashes_keeps_its_launches(self):
        report, messages = self.scene("abort", 2, status=128 + signal.SIGABRT)
        self.assertEqual(len(report["launches"]), 2)
        self.assertIn("ended on a signal", messages)

    def test_launches_that_never_ran_fail_the_run(self):
        report, messages = self.scene("_exit_early", status=2)
        self.assertTrue(report["incomplete"])
        self.assertIn("launches are missing", messages)

    def test_a_forked_child_cannot_use_the_gpu_as_on_a_card(self):
        self.assertIn("fork", self.scene("fork", status=2)[1])
        self.assertEqual(len(self.scene("fork_and_free")[0]["launches"]), 1)

    def test_a_process_that_outlives_the_program_is_waited_for(self):
        self.assertEqual(len(self.scene("orphan", 200)[0]["launches"]), 200)

    def test_a_full_temporary_folder_fails_the_run(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

        done = self.warpsim("exec", "-q", "--", self.program, "loop", 2000, status=2, preexec_fn=limit_files)
        self.assertIn("cannot write", done.stderr)

    def test_a_program_that_uses_no_gpu_leaves_no_old_report(self):
        self.write("r.json", "old")
        self.assertIn("did not use the GPU", self.warpsim("exec", "--json=r.json", "--", "true").stderr)
        self.assertEqual(json.loads((self.folder / "r.json").read_text())["launches"], [])

    def test_a_refused_launch_shows_in_the_summary_and_the_report(self):
        report, summary = self.scene("refused", 3)
        self.assertRegex(summary, r"3 launches of tick.* did not run: .*2048 threads")
        self.assertEqual([refusal["count"] for refusal in report["refused_launches"]], [3])


if __name__ == "__main__":
    unittest.main()
