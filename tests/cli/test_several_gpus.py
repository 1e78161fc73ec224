"""--devices: the links, the runtime's rules, NCCL, and ranks that are processes. The programs are in tests/multi."""

import json
import os
import subprocess
import tempfile
import unittest
from functools import cache

from harness import ROOT, WARPSIM, CommandTest

BUILT = tempfile.TemporaryDirectory()
unittest.addModuleCleanup(BUILT.cleanup)


@cache
def program(name):
    path = f"{BUILT.name}/{name}"
    build = ["nvcc", "-arch=compute_80", ROOT / f"tests/multi/{name}.cu", "-lnccl", "-o", path]
    subprocess.run([WARPSIM, "exec", "-q", "--", *build], check=True)
    return path


class MachineTest(CommandTest):
    def run_on(self, devices, name, *arguments, flags=(), **options):
        return self.warpsim("exec", "-q", "--devices", devices, "--json", "report.json", *flags, "--",
                            program(name), *arguments, **options)

    def last_report(self):
        report = json.loads((self.folder / "report.json").read_text())
        del report["simulator"]
        return report


class Links(MachineTest):
    def figure(self, scene, *flags):
        return float(self.run_on(3, "link_scenes", scene, flags=flags).stdout)

    def test_a_ring_of_peers_is_right_and_copies_at_the_published_rate(self):
        for devices in (2, 4, 8):
            words = self.run_on(devices, "peer_ring").stdout.replace("=", " ").split()
            self.assertEqual(words[:3], ["PASS", "devices", str(devices)])
            self.assertTrue(365 <= int(words[-1]) <= 394, words)
            self.assertEqual({launch["device"] for launch in self.last_report()["launches"]}, set(range(devices)))

    def test_a_remote_load_takes_the_published_time_and_follows_its_key(self):
        cycles = self.figure("latency")
        self.assertAlmostEqual(cycles / 1.98, 827, delta=25)
        self.assertAlmostEqual(self.figure("latency", "--set=links.latency_ns=840") - cycles, 1980, delta=5)

    def test_kernels_fill_the_links_and_no_more(self):
        for scene in ("stores", "loads"):
            self.assertTrue(300 < self.figure(scene) < 381, scene)
            self.assertTrue(165 < self.figure(scene, "--set=links.nvlinks=9") < 191, scene)
        self.assertEqual(self.last_report()["launches"][-1]["metrics"]["warpsim__peer_read_bytes.sum"], 16 << 20)

    def test_copies_share_a_port_but_not_a_direction(self):
        alone = self.figure("copy")
        self.assertEqual(self.figure("both_ways"), alone)
        self.assertAlmostEqual(self.figure("two_into_one") / alone, 0.55, delta=0.05)

    def test_without_peer_access_a_copy_goes_through_the_host(self):
        self.assertAlmostEqual(self.figure("staged"), 36, delta=1.5)
        transfer = self.last_report()["transfers"][-1]
        self.assertEqual((transfer["route"], transfer["device"], transfer["to_device"]), ("through_host", 0, 1))

    def test_a_kernel_cannot_reach_a_peer_without_access(self):
        message = self.run_on(2, "link_scenes", "closed", status=3).stderr
        self.assertIn("of GPU 1, which GPU 0 has no access to", message)
        self.assertIn("cudaDeviceEnablePeerAccess", message)

    def test_kernels_that_wait_for_each_other_are_a_deadlock(self):
        self.assertIn("deadlock", self.run_on(2, "link_scenes", "deadlock", status=3).stderr)


class Runtime(MachineTest):
    def test_rules(self):
        for mode in ("functional", "sampled"):
            self.assertEqual(self.run_on(3, "peer_rules", flags=["--mode", mode]).stdout, "PASS\n")

    def test_timing_is_the_same_on_any_number_of_threads(self):
        reports = []
        for jobs in (1, 3):
            self.assertEqual(self.run_on(3, "peer_rules", flags=["-j", jobs]).stdout, "PASS\n")
            reports.append(self.last_report())
        self.assertEqual(reports[0], reports[1])
        # A hundred flags cross one after another, and each takes about half a remote load's time and a local poll's.
        rally = [launch for launch in reports[0]["launches"] if "rally" in launch["kernel"]][-1]
        self.assertTrue(50_000 < rally["end_ns"] - rally["start_ns"] < 90_000, rally["end_ns"] - rally["start_ns"])
        moves = [(move["device"], move["to_device"], move["bytes"]) for move in reports[0]["transfers"]
                 if move["route"] == "migration" and "to_device" in move]
        self.assertEqual(moves, [(0, 1, 1 << 20), (1, 2, 1 << 20)])

    def test_visible_devices(self):
        for listed, seen in [("3,1", "3 1 "), ("2,9,0", "2 "), ("GPU-79", "2 ")]:
            done = self.run_on(4, "link_scenes", "list", env=os.environ | {"CUDA_VISIBLE_DEVICES": listed})
            self.assertEqual(done.stdout, seen)

    def test_processes_share_memory_and_events(self):
        for devices, mode in [(1, "timing"), (2, "timing"), (2, "functional")]:
            self.assertEqual(self.run_on(devices, "shared_memory", flags=["--mode", mode]).stdout, "PASS\n")

    def test_the_count_is_checked(self):
        for count in ("0", "17", "two"):
            self.assertIn("devices", self.refused("exec", "--devices", count, "--", "true"))


class Collectives(MachineTest):
    def play(self, scene, ranks=2, kind="processes", **options):
        return self.run_on(ranks, "ranks", kind, scene, ranks, **options)

    def passes(self, scene, ranks=2, kind="processes", *flags):
        self.assertEqual(self.play(scene, ranks, kind, flags=flags).stdout, "PASS\n" * ranks)
        return self.last_report()

    def test_values(self):
        self.passes("values", 3, "threads")
        self.passes("values", 8, "processes", "--mode=functional")
        self.passes("values", 2, "processes", "--gpu=rtx4090")

    def test_processes_give_one_report_and_always_the_same(self):
        for scene, ranks in [("values", 4), ("crossed", 2)]:
            first = self.passes(scene, ranks, "processes", "-j1")
            self.assertEqual(first, self.passes(scene, ranks, "processes", "-j2"))
            self.assertLess(first["total_ns"], 1.1 * first["config"]["host"]["context_ns"])  # side by side

    def test_a_collective_ends_together_and_waiting_is_exposed(self):
        report = self.passes("late", 2, "processes", "--timeline=timeline.json")
        early, late = [launch for launch in report["launches"] if launch.get("stand_in") == "ncclAllReduce"][1::2]
        self.assertAlmostEqual(early["end_ns"], late["end_ns"], delta=1)
        self.assertGreater(late["start_ns"] - early["start_ns"], 20_000)
        self.assertGreater(report["devices"][0]["exposed_communication_ns"], 20_000)
        self.assertIn("GPU 1: Kernels", (self.folder / "timeline.json").read_text())
        self.assertIn("exposed_communication", self.warpsim("analyze", "report.json").stdout)

    def test_a_kernel_beside_it_hides_a_collective(self):
        for device in self.passes("hidden")["devices"]:
            self.assertGreater(device["communication_ns"], 4000)
            self.assertLess(device["exposed_communication_ns"], device["communication_ns"] - 1000)

    def test_a_rank_may_wait_on_the_host_for_one_whose_collective_is_open(self):
        self.passes("host_barrier")

    def test_a_rank_that_does_not_join_is_named(self):
        for scene, said in [("dies", r"rank 2 \(process \d+\) has ended"),
                            ("leaves", "rank 2 has closed its communicator"),
                            ("sends", "can never end: it waits for rank [02], and every rank is waiting"),
                            ("miscounts", "one has an all-reduce of 1000 float32, and the other an all-reduce of 999")]:
            self.assertRegex(self.play(scene, 3, status=3).stderr, said)
        self.assertIn("rank 0's ncclAllReduce can never end: it waits for rank 1, and the whole program has been idle",
                      self.play("sleeps", flags=["--rank-timeout", 1], status=3).stderr)

    def test_ranks_need_gpus(self):
        done = self.run_on(1, "ranks", "processes", "values", 2)
        self.assertIn("give `warpsim exec` --devices 2", done.stderr)

    def test_all_reduce_is_near_the_published_times_and_follows_the_links(self):
        def microseconds(devices, size, *flags):
            return float(self.run_on(devices, "collective_times", "all_reduce", size, flags=["--mode=estimate", *flags]).stdout)

        # From NVIDIA's aiconfigurator tables, for H100s.
        for devices, size, published in [(2, 1 << 16, 7.29), (8, 1 << 16, 18.68), (4, 1 << 25, 175.67)]:
            self.assertAlmostEqual(microseconds(devices, size) / published, 1, delta=0.09)
        self.assertGreater(microseconds(2, 1 << 24, "--set=links.nvlinks=6"), 2 * microseconds(2, 1 << 24))
        self.assertLess(microseconds(2, 1 << 22, "--set=links.nvlinks=36"), microseconds(2, 1 << 22))


if __name__ == "__main__":
    unittest.main()
