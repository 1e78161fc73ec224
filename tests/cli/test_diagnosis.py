"""Verdicts, findings, --what-if and analyze, against what a real H100 did."""

import json
import unittest
from typing import Any

from harness import CYCLES, ROOT, TRACES, CommandTest

SYMPTOMS = ROOT / "tests/diagnosis/symptoms.ptx"
VERDICTS = {
    "seed/add_4": "launch_overhead",
    "seed/add_16m": "dram_bandwidth",
    "seed/relu": "dram_bandwidth",
    "memory/copy_float4": "dram_bandwidth",
    "seed/gemm": "arithmetic",
    "compute/kepler_fp64": "arithmetic",
    "seed/add_4m_block32": "block_dispatch",
    "hpc/pointer_chase": "latency",
    "memory/histogram_global": "atomics",
    "memory/transpose_conflicts": "l1_bandwidth",
    "memory/l2_reuse": "l2_bandwidth",
}
# The slow workload, its fast twin, and all that differs between them.
TWINS = [
    ("memory/transpose_naive", "memory/transpose_padded", "uncoalesced_access"),
    ("memory/transpose_conflicts", "memory/transpose_padded", "bank_conflicts"),
    ("memory/biquads_spilled", "memory/biquads_in_registers", "register_spills"),
    ("memory/histogram_global", "memory/histogram_shared", "atomic_contention"),
    ("compute/spring_double_literals", "compute/spring_float_literals", "double_precision"),
    ("hpc/wave_tail", "hpc/wave_full", "tail_wave"),
]
WELL_TUNED = {fast for _, fast, _ in TWINS} | {"seed/gemm", "memory/copy_float4", "memory/reduce_shuffle"}


def real_cycles(name: str) -> float:
    return json.loads((TRACES / f"{name}.h100.json").read_text())["launches"][0]["metrics"][CYCLES]


def rules(launch: dict[str, Any]) -> list[str]:
    return [finding["rule"] for finding in launch["findings"]]


class Diagnosis(CommandTest):
    def simulated(self, name: str, *flags: str) -> dict[str, Any]:
        return self.report(TRACES / f"{name}.yaml", "--cold-caches", *flags)["launches"][0]

    def analysis(self, path: object) -> dict[str, Any]:
        return json.loads(self.warpsim("analyze", path, "--json", "-").stdout)

    def measured(self, name: str) -> dict[str, Any]:
        return self.analysis(TRACES / f"{name}.h100.json")["launches"][0]

    def test_verdicts_are_right_for_the_card_and_for_the_simulator(self) -> None:
        for name, verdict in VERDICTS.items():
            with self.subTest(name):
                self.assertEqual(self.measured(name)["bottleneck"], verdict)
                self.assertEqual(self.simulated(name)["bottleneck"], verdict)

    def test_the_first_finding_is_the_cause_and_its_gain_is_the_twins(self) -> None:
        for slow, fast, rule in TWINS:
            with self.subTest(slow):
                self.assertEqual(rules(self.measured(slow))[:1], [rule])
                first = self.simulated(slow, "--what-if")["findings"][0]
                self.assertEqual(first["rule"], rule)
                real_gain = real_cycles(slow) / real_cycles(fast)
                self.assertAlmostEqual(first["what_if"]["speedup"] / real_gain, 1, delta=0.35)

    def test_a_well_tuned_kernel_gets_no_finding(self) -> None:
        for name in sorted(WELL_TUNED):
            with self.subTest(name):
                self.assertEqual(rules(self.measured(name)), [])
                self.assertEqual(rules(self.simulated(name)), [])

    def test_each_other_rule_finds_its_line_and_its_what_if_gains(self) -> None:
        source = SYMPTOMS.with_suffix(".cu").read_text().splitlines()
        for kernel, block, flags, rule, text in [
            ("divides", 256, [], "slow_division", "sqrtf"),
            ("only_sines", 256, [], "pipe_imbalance", "__sinf"),
            ("one_lane_in_four", 256, [], "divergence", "threadIdx.x % 4"),
            ("one_counter", 256, [], "atomic_contention", "atomicAdd"),
            ("chases", 128, ["--registers", "200"], "low_occupancy", "KERNEL(chases)"),
            ("chases", 128, ["--shared", "100KiB"], "low_occupancy", "KERNEL(chases)"),
            ("increments", 32, [], "small_blocks", "KERNEL(increments)"),
            ("one_warp_works", 1024, [], "barrier_imbalance", "__syncthreads"),
        ]:
            with self.subTest(kernel, flags=flags):
                launch = ["--kernel", kernel, "--grid", 132 * 2048 // block, "--block", block, *flags]
                report = self.report(SYMPTOMS, *launch, "--arg", "f32[270336]", "--arg", 48, "--what-if")
                first = report["launches"][0]["findings"][0]
                self.assertEqual(first["rule"], rule)
                self.assertIn(text, source[first["source"]["line"] - 1])
                if rule == "barrier_imbalance":
                    self.assertNotIn("what_if", first)
                else:
                    self.assertGreater(first["what_if"]["speedup"], 1.25)

    def test_on_few_sms_the_cause_leads_and_the_verdict_agrees(self) -> None:
        launch = ["--kernel", "one_bank", "--grid", 16, "--block", 1024, "--arg", "f32[16384]", "--arg", 256]
        for flags in ([], ["--what-if"]):
            with self.subTest(flags):
                report = self.report(SYMPTOMS, *launch, *flags)["launches"][0]
                self.assertEqual((report["bottleneck"], rules(report)[0]), ("l1_bandwidth", "bank_conflicts"))
        self.assertGreater(report["findings"][0]["what_if"]["speedup"], 2)

    def test_a_short_kernel_has_no_tail(self) -> None:
        launch = ["--kernel", "divides", "--grid", 40, "--block", 256, "--arg", "f32[10240]", "--arg", 32]
        report = self.report(SYMPTOMS, *launch)["launches"][0]
        self.assertNotEqual(report["bottleneck"], "launch_overhead")
        self.assertNotIn("tail_wave", rules(report))

    def test_tensor_kernels_get_findings_of_their_own(self) -> None:
        for name, rule in [
            ("triton/matmul_f16_64x32", "shallow_pipeline"),
            ("hopper/triton_matmul_f16_64x64", "small_tiles"),
            ("hopper/gemm_wgmma", "exposed_epilogue"),
        ]:
            with self.subTest(name):
                first = self.simulated(name, "--what-if")["findings"][0]
                self.assertEqual(first["rule"], rule)
                self.assertGreater(first["what_if"]["speedup"], 1.15)
                if rule != "exposed_epilogue":
                    self.assertEqual(rules(self.measured(name))[0], rule)
        self.assertEqual(rules(self.measured("hopper/triton_matmul_f16_128x256")), [])

    def test_a_what_if_changes_nothing_else_in_the_report(self) -> None:
        workload = [ROOT / "examples/tutorial/transpose.yaml", "--param", "n=1024"]
        plain, tried = self.report(*workload), self.report(*workload, "--what-if")
        self.assertEqual(rules(tried), ["transfer_bound"])
        for owner in [tried, *tried["launches"]]:
            for finding in owner["findings"]:
                del finding["what_if"]
        self.assertEqual(tried, plain)
        self.assertIn("has none", self.refused("run", *workload, "--what-if", "--mode", "functional"))

    def test_analyze_gives_a_saved_report_its_findings_again(self) -> None:
        workload = [ROOT / "examples/tutorial/transpose.yaml", "--param", "n=1024"]
        shown = self.warpsim("run", *workload, "--what-if", "--json", "r.json").stdout
        self.assertIn("uncoalesced_access  transpose.cu:7", shown)
        report = json.loads((self.folder / "r.json").read_text())
        for saved, again in zip(report["launches"], self.analysis("r.json")["launches"]):
            self.assertEqual(again["findings"], saved["findings"])
            self.assertEqual(again["skipped_rules"], [])
            del saved["findings"]
        self.write("bare.json", json.dumps(report))
        self.assertEqual(rules(self.analysis("bare.json")["launches"][0])[0], "uncoalesced_access")

    def test_analyze_reads_nsight_compute_and_names_what_it_lacked(self) -> None:
        spring = self.analysis(next(ROOT.glob("tests/**/spring_double_literals.raw.csv")))["launches"][0]
        self.assertEqual((spring["bottleneck"], rules(spring)), ("arithmetic", ["double_precision"]))
        details = next(ROOT.glob("tests/**/add_16m.details.csv"))
        launch = self.analysis(details)["launches"][0]
        self.assertEqual((launch["bottleneck"], rules(launch)), ("dram_bandwidth", []))
        self.assertIn("bank_conflicts", [skipped["rule"] for skipped in launch["skipped_rules"]])
        self.assertIn("l1tex__data_bank_conflicts", self.warpsim("analyze", details).stdout)

    def test_analyze_refuses_other_files(self) -> None:
        for text in ["", "{", '{"kind": "optimization"}', '{"launches": 3}', "a,b\n1,2\n"]:
            with self.subTest(text):
                self.assertIn("other.txt", self.refused("analyze", self.write("other.txt", text)))


if __name__ == "__main__":
    unittest.main()
