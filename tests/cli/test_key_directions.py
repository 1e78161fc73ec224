"""Halving and doubling a config key moves a benchmark that should feel it, and the right way."""

import functools
import json
import subprocess
import unittest

from harness import CYCLES, TRACES, WARPSIM, CommandTest

# A figure of `calibrate`, or a traced workload's cycles, and the keys that move it. It rises with those marked +.
FELT_BY = {
    "flops.fp32.per_second": "+sm.clock_mhz +layout.sms +sm.schedulers",
    "dispatch.threads32": "+dispatch.cycles_per_block",
    "dispatch.threads1024": "+dispatch.cycles_per_warp",
    "dispatch.turnaround": "+dispatch.turnaround",
    "launch.queued": "+dispatch.start_ns +dispatch.end_ns -host.overlap_ns",
    "launch.call": "+host.launch_call_ns",
    "launch.round_trip": "+host.doorbell_ns",
    "launch.queue_depth": "+host.ring_entries",
    "event.call": "+host.event_call_ns",
    "event.queued": "+host.semaphore_ns",
    "host.idle_synchronize": "+host.synchronize_call_ns",
    "host.allocate.1GiB": "+host.map_ns +host.map_ns_per_mib",
    "host.free.1GiB": "+host.unmap_ns_per_mib",
    "pcie.read_by_kernel": "+pcie.latency_ns",
    "pcie.to_host.pinned.4KiB": "+host.copy_start_ns",
    "pcie.to_device.pinned.1MiB": "-pcie.lanes -pcie.generation -pcie.to_device_efficiency",
    "pcie.to_host.pinned.1MiB": "-pcie.to_host_efficiency",
    "pcie.to_device.pageable.1MiB": "-host.staging_cached_gb_per_s",
    "pcie.to_device.pageable.16MiB": "-host.staging_in_gb_per_s -host.cpu_cache_size",
    "pcie.to_host.pageable.16MiB": "-host.staging_out_gb_per_s",
    "copy.on_device.16MiB": "-host.device_copy_efficiency",
    "pipe.ffma.latency": "+ops.fp32.latency",
    "pipe.ffma.rate": "-ops.fp32.interval",
    "pipe.lop3.latency": "+ops.alu.latency",
    "pipe.lop3.rate": "-ops.alu.interval",
    "pipe.imad.latency": "+ops.multiply.latency",
    "pipe.imad.rate": "-ops.multiply.interval",
    "pipe.imad_wide.latency": "+ops.multiply_wide.latency",
    "pipe.imad_wide.rate": "-ops.multiply_wide.interval -sm.wide_multiply_issue_cycles",
    "pipe.ffma_then_lop3.latency": "+sm.cross_pipe_latency",
    "pipe.hfma2.latency": "+ops.fp16.latency",
    "pipe.hfma2.rate": "-ops.fp16.interval",
    "pipe.f16_to_f32.latency": "+ops.fp16_widen.latency",
    "pipe.f16_to_f32.rate": "-ops.fp16_widen.interval",
    "pipe.dfma.latency": "+ops.fp64.latency",
    "pipe.dfma.rate": "-ops.fp64.interval",
    "pipe.ex2.latency": "+ops.transcendental.latency",
    "pipe.ex2.rate": "-ops.transcendental.interval",
    "pipe.shfl.latency": "+ops.shuffle.latency",
    "pipe.shfl.rate": "-ops.shuffle.interval",
    "pipe.redux.latency": "+ops.warp_reduce.latency",
    "pipe.redux.rate": "-ops.warp_reduce.interval",
    "pipe.constant_load.latency": "+ops.constant_load.latency",
    "pipe.constant_load.rate": "-sm.constant_cycles_per_address",
    "pipe.mma_f16.latency": "+ops.tensor.latency",
    "pipe.mma_f16.rate": "+sm.tensor_fmas_per_cycle -ops.tensor.interval",
    "pipe.mma_s8.rate": "+sm.tensor_narrow_sum_speedup",
    "pipe.mma_f64_m8n8k4.latency": "+ops.tensor_fp64.latency",
    "pipe.mma_f64_m8n8k4.rate": "-ops.tensor_fp64.interval",
    "pipe.mma_f64_m16n8k8.rate": "+sm.tensor_fp64_fmas_per_cycle",
    "control.barrier.warps1": "+ops.barrier.latency",
    "control.barrier.warps32": "+sm.barrier_cycles_per_warp",
    "control.loop.ffma1": "+sm.taken_branch_latency +sm.guard_latency",
    "control.if_else_ffma32.divergent": "+sm.divergence_latency",
    "control.if_else_ffma32.uniform": "+ops.branch.latency",
    "shared.latency": "+shared.latency",
    "shared.conflict32.latency": "+shared.latency_per_pass",
    "shared.b128.latency": "+shared.latency_per_wide_pass",
    "shared.bandwidth.sm": "-l1.cycles_per_pass -l1.issue_interval",
    "atomic.shared.u32.latency": "+shared.atomic_latency",
    "atomic.shared.f32.one_address": "+shared.float_atomic_cycles",
    "l1.latency": "+l1.latency",
    "l1.capacity": "+l1.size",
    "l2.latency": "+l2.latency +crossbar.latency -l2.clock_mhz",
    "l2.far.latency": "+l2.far_latency",
    "l2.read.sm": "+crossbar.sm_read_bytes_per_cycle -crossbar.cycles_per_request",
    "l2.write.sm": "+crossbar.sm_write_bytes_per_cycle",
    "l2.read.gpc": "+crossbar.gpc_read_bytes_per_cycle",
    "l2.write.gpc": "+crossbar.gpc_write_bytes_per_cycle",
    "l2.read.gpu": "+l2.read_bytes_per_cycle -l2.cycles_per_request",
    "l2.write.gpu": "+l2.write_bytes_per_cycle +l2.partitions",
    "atomic.global.one_address": "-l2.atomic_same_address_cycles",
    "atomic.global.one_address_f32": "-l2.atomic_same_address_float_cycles",
    "atomic.global.one_line": "-l2.atomic_cycles_per_sector",
    "atomic.global.address_per_warp": "-l2.atomic_cycles_per_request",
    "dram.latency": "+dram.latency_ns +dram.activate_ns -dram.refresh_interval_ns",
    "dram.read.8MiB": "+dram.clock_mhz +dram.channels +dram.channel_bits +dram.transfers_per_clock -dram.refresh_ns",
    "dram.read.32MiB": "-dram.refresh_share +l2.max_pending_fetches",
    "seed/add_1m": "-sm.max_threads -sm.max_warps -l2.slices_per_partition",
    "memory/gather_random": "-l2.fabric_bytes_per_cycle",
    "compute/curve_half2": "+ops.constant_load.interval",
    "hopper/gemm_wgmma": "-sm.warpgroup_fmas_per_cycle",
}
# On an H100 something else limits the benchmark as soon as these are eased, so they start from a tighter value.
STARTS = {"dispatch.cycles_per_warp": 8.0, "crossbar.sm_read_bytes_per_cycle": 60.0}
NOISE = 0.03


class KeyDirections(CommandTest):
    def measure(self, benchmark, *flags):
        if "/" in benchmark:
            return self.report(TRACES / f"{benchmark}.yaml", "--cold-caches", *flags)["launches"][0]["metrics"][CYCLES]
        figures = self.warpsim("calibrate", "--simulated", "--only", benchmark, "--json", "-", *flags).stdout
        return json.loads(figures)["figures"][benchmark]["value"]

    def measure_if_valid(self, benchmark, key, value, factor):
        """Some keys cannot go both ways: an interval of 1, or an efficiency."""
        setting = f"--set={key}={round(value * factor) if isinstance(value, int) else value * factor}"
        is_valid = subprocess.run([WARPSIM, "gpus", "h100", setting], capture_output=True).returncode == 0
        return self.measure(benchmark, setting) if is_valid else None

    def test_each_key_moves_its_benchmark(self):
        config = self.report(TRACES / "seed/empty.yaml")["config"]
        config["layout"]["sms"] = 132
        for benchmark, keys in FELT_BY.items():
            for sign, key in ((word[0], word[1:]) for word in keys.split()):
                with self.subTest(key):
                    value = STARTS.get(key, functools.reduce(dict.get, key.split("."), config))
                    half, usual, double = (self.measure_if_valid(benchmark, key, value, times) for times in (0.5, 1, 2))
                    half, double = half or usual, double or usual
                    low, high = (half, double) if sign == "+" else (double, half)
                    self.assertGreater(high / low, 1 + NOISE, (low, usual, high))
                    self.assertLess(max(low / usual, usual / high), 1 + NOISE, (low, usual, high))

    def test_a_hit_in_l2_takes_its_time_from_the_clock_of_l2(self):
        in_sm, usual = self.measure("l1.latency"), self.measure("l2.latency")
        for setting, slower in (("l2.clock_mhz=425", 4), ("sm.clock_mhz=990", 0.5)):
            self.assertAlmostEqual((self.measure("l2.latency", "--set", setting) - in_sm) / (usual - in_sm), slower, 1)

    def test_the_habits_of_ptxas_set_the_registers(self):
        loose, tight = (
            self.report(TRACES / "hpc/pointer_chase.yaml", "--mode=estimate", *flags)["launches"][0]["metrics"]
            for flags in (["--set=ptxas.spare_registers=12"], ["--set=ptxas.spare_registers=0"])
        )
        self.assertGreater(loose["launch__registers_per_thread"], tight["launch__registers_per_thread"])

    def test_more_ways_do_not_slow_a_stream_of_writes(self):
        self.assertLess(self.measure("seed/add_16m", "--set", "l2.ways=32"), 1.02 * self.measure("seed/add_16m"))

    def test_geforce_cards_have_their_published_figures(self):
        clock, sms = 1695e6, 82
        int8_tops = self.measure("pipe.mma_s8.rate", "--gpu", "rtx3090") * 2 * 16 * 8 * 32 * sms * clock / 1e12
        self.assertAlmostEqual(int8_tops / 284, 1, delta=NOISE)
        self.assertAlmostEqual(self.measure("dram.latency", "--gpu", "rtx2070super") / 471, 1, delta=NOISE)


if __name__ == "__main__":
    unittest.main()
