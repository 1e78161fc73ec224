"""--plugin, with the examples and tests/plugins built against the headers that are installed."""

import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import ADD, CYCLES, ROOT, WARPSIM, CommandTest

THRASH = [ROOT / "examples/plugins/thrash.yaml", "--set=layout.sms=1", "--param=blocks=2"]
LARGE = ADD.replace("n: 4096", "n: 262144")
L1_HITS, DRAM_READS = "l1tex__t_sector_hit_rate.pct", "dram__bytes_read.sum"
ANSWER_FOR_NONE = 2**32 - 1


class Plugins(CommandTest):
    built: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.built = cls.class_folder()
        defines = [f"-DSOURCE={ROOT}", f"-DSTAGED={cls.built}/staged", f"-DCLI={WARPSIM}"]
        subprocess.run(["cmake", *defines, "-P", ROOT / "cmake/StageGenerated.cmake"], check=True, capture_output=True)
        (cls.built / "empty.cpp").touch()
        sources = [*ROOT.glob("examples/plugins/*.cpp"), ROOT / "tests/plugins/trials.cpp", cls.built / "empty.cpp"]
        for source in [*sources, ROOT / "tests/released/format-1/library/lowest_slot.cpp"]:
            flags = [
                "-std=c++20",
                "-O1" if source.stem == "ccws" else "-O0",
                "-shared",
                "-fPIC",
                f"-I{cls.built}/staged/include",
            ]
            subprocess.run(
                [os.environ.get("CXX", "c++"), *flags, source, "-o", f"{source.stem}.so"], cwd=cls.built, check=True
            )

    def plugin(self, name: str = "trials") -> str:
        return f"--plugin={self.built}/{name}.so"

    def metrics(self, *arguments: object) -> dict[str, float]:
        metrics: dict[str, float] = self.report(*arguments)["launches"][0]["metrics"]
        return metrics

    def test_ccws_comes_near_the_best_fixed_limit_on_a_kernel_that_thrashes(self) -> None:
        def cycles(policy: str) -> float:
            return self.metrics(*THRASH, self.plugin("ccws"), f"--set=sm.scheduler={policy}")[CYCLES]

        best = min(cycles(f"{{name: warp_limit, warps: {warps}}}") for warps in (2, 3, 4))
        self.assertGreater(cycles("gto"), 2 * best)
        self.assertLess(cycles("ccws"), 1.2 * best)

    def test_the_bypass_keeps_a_part_of_what_thrashes(self) -> None:
        usual, bypass = (
            self.metrics(*THRASH, self.plugin("l1_bypass"), f"--set=l1.replacement={name}")
            for name in ("lru", "bypass")
        )
        self.assertGreater(bypass[L1_HITS], usual[L1_HITS] + 10)
        self.assertLess(bypass[CYCLES], 0.9 * usual[CYCLES])

    def test_a_policy_of_the_last_release_loads(self) -> None:
        metrics = self.metrics(self.write("w.yaml", ADD), self.plugin("lowest_slot"), "--set=sm.scheduler=lowest_slot")
        self.assertGreater(metrics["policy__sm.scheduler.switches.sum"], 0)
        self.assertIn(
            "victim_tags", self.warpsim("gpus", "h100", self.plugin("ccws"), "--set=sm.scheduler=ccws").stdout
        )

    def test_a_scheduler_may_decline_and_sees_its_warps_in_l1(self) -> None:
        flags = [*THRASH, "--param=passes=4", self.plugin(), "--set=sm.scheduler=listener"]
        eager, idle = self.metrics(*flags), self.metrics(*flags, "--set=sm.scheduler.period=100")
        self.assertGreater(idle[CYCLES], 100 / 4 * idle["smsp__inst_executed.sum"])
        self.assertLess(eager[CYCLES], idle[CYCLES] / 2)
        hits, misses, evictions = (
            eager[f"policy__sm.scheduler.{name}.sum"] for name in ("hits", "misses", "evictions")
        )
        # Each lane reads one sector of a line of its own.
        self.assertEqual(hits + misses, eager["l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"])
        self.assertEqual(misses, eager["lts__t_sectors_srcunit_tex_op_read.sum"])
        self.assertTrue(64 * 128 - 2048 <= evictions <= misses + 64, evictions)

    def test_a_cache_that_bypasses_everything_keeps_nothing(self) -> None:
        flags = [*THRASH, "--param=passes=2", "--set=sm.max_threads=1024", self.plugin()]
        usual = self.metrics(*flags)
        none = self.metrics(*flags, "--set=l1.replacement=keep_nothing", "--set=l2.replacement=keep_nothing")
        self.assertEqual((usual[DRAM_READS], none[L1_HITS]), (0, 0))
        self.assertEqual(none[DRAM_READS], 64 * none["l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"])

    def test_a_prefetcher_sees_fills_at_both_levels_and_cannot_run_away(self) -> None:
        flags = [self.write("w.yaml", ADD), "--cold-caches", self.plugin()]
        usual = self.metrics(*flags)
        for level in ("l1", "l2"):
            chained = self.metrics(*flags, f"--set={level}.prefetcher=chain", "-j1")
            self.assertGreaterEqual(chained[f"policy__{level}.prefetcher.fills.sum"], 2 * 4096 * 4 / 128)
            self.assertGreater(chained[DRAM_READS], usual[DRAM_READS])
            self.assertEqual(chained, self.metrics(*flags, f"--set={level}.prefetcher=chain", "-j2"))

    def test_a_placer_may_hold_blocks_back(self) -> None:
        metrics = self.metrics(self.write("w.yaml", ADD), self.plugin(), "--set=dispatch.placer=one_at_a_time")
        self.assertLessEqual(metrics["sm__warps_active.avg.pct_of_peak_sustained_active"], 100 * 8 / 64)
        self.assertGreater(metrics[CYCLES], 16 * 500)

    def test_nonsense_from_a_policy_is_an_error(self) -> None:
        flags = ["run", self.write("w.yaml", LARGE), "--cold-caches", "--set=layout.sms=2", self.plugin()]
        for key, answer, what in (
            ("sm.scheduler", 63, "picked slot 63, which is not among the ready warps"),
            ("sm.scheduler", 1000, "picked slot 1000"),
            ("sm.scheduler", ANSWER_FOR_NONE, "has let no warp issue for"),
            ("l1.replacement", 99, "chose way 99 as the victim"),
            ("dram.scheduler", 99, "picked place 99 in a window of"),
            ("dispatch.placer", 0, "put block 8 on SM 0, which has no room"),
            ("dispatch.placer", 2, "put block 0 on SM 2, which does not exist"),
            ("dispatch.placer", ANSWER_FOR_NONE, "has kept block 0 from an empty GPU"),
        ):
            message = self.refused(*flags, f"--set={key}={{name: stubborn, answer: {answer}}}")
            self.assertIn(f"error: the policy 'stubborn' of {key} {what}", message)
        self.assertIn("asked for no later one", self.refused(*flags, "--set=sm.scheduler=sleepless"))

    def test_an_observer_sees_addresses_and_epochs_alike_on_any_number_of_threads(self) -> None:
        flags = ["run", self.write("w.yaml", LARGE), self.plugin(), "--json=-"]
        one, two = (self.warpsim(*flags, jobs, env=os.environ | {"WITNESS": "1"}) for jobs in ("-j1", "-j2"))
        self.assertEqual(one.stderr.split()[-7:], two.stderr.split()[-7:])
        accesses, lanes_apart, lines_of_first_lane, cycles, other_threads = map(int, two.stderr.split()[-6:-1])
        self.assertEqual((accesses, lanes_apart, other_threads), (3 * 262144 // 32, 4, 0))
        self.assertGreater(lines_of_first_lane, 0)
        self.assertTrue(0 < cycles < json.loads(two.stdout)["launches"][0]["metrics"][CYCLES])

    def test_a_program_gets_policies_observers_and_their_errors(self) -> None:
        subprocess.run(["nvcc", "-cudart=shared", ROOT / "examples/saxpy.cu", "-o", self.folder / "saxpy"], check=True)
        flags = ["exec", self.plugin(), "--json=r.json"]
        done = self.warpsim(*flags, "--set=sm.scheduler=listener", "--", "./saxpy", env=os.environ | {"WITNESS": "1"})
        self.assertIn(f"witness {3 * 65536 // 32} 4 ", done.stderr)
        self.assertIn("policy__sm.scheduler.misses.sum", (self.folder / "r.json").read_text())
        command = [WARPSIM, *flags, "--set=sm.scheduler={name: stubborn, answer: 63}", "--", "./saxpy"]
        failed = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60)
        self.assertIn("picked slot 63", failed.stderr)
        self.assertIn(failed.returncode, (1, 2), failed.stderr)

    def test_a_sweep_runs_again_when_a_plugin_changes(self) -> None:
        shutil.copy(self.built / "ccws.so", self.folder / "mine.so")
        self.write("w.yaml", ADD)
        self.write("s.yaml", "workloads: w.yaml\nplugins: [mine.so]\nvary: {sm.scheduler: [gto, warp_limit]}")

        def runs_kept() -> int:
            self.warpsim("sweep", "s.yaml")
            return len(list((self.folder / "sweep/points").glob("*.outcome")))

        self.assertEqual([runs_kept(), runs_kept()], [2, 2])
        with (self.folder / "mine.so").open("ab") as plugin:
            plugin.write(b"\0")
        self.assertEqual(runs_kept(), 4)

    def test_what_is_no_plugin_is_refused(self) -> None:
        workload = self.write("w.yaml", ADD)
        self.assertIn("cannot load the plug-in 'none.so'", self.refused("run", workload, "--plugin=none.so"))
        self.assertIn("cannot load the plug-in 'w.yaml'", self.refused("run", workload, "--plugin=w.yaml"))
        self.assertIn("is not a plug-in for this release", self.refused("run", workload, self.plugin("empty")))


if __name__ == "__main__":
    unittest.main()
