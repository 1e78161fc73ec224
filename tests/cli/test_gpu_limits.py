"""A config's values must fit together, and messages give a GPU's true limits."""

import unittest

from harness import ADD, CommandTest

BOUNDED = """.version 8.0
.target sm_75
.address_size 64
.visible .entry _Z5scaleIfEvv() .maxntid 64, 1, 1 { ret; }
"""
WHICH_ARCH = """#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cstdio>
__global__ void tell(int* arch) {
#ifdef __CUDA_ARCH__
  *arch = __CUDA_ARCH__ * __shfl_sync(1, __half2int_rn(__float2half(1.0f)), 0);
#endif
}
int main() {
  int* arch;
  cudaMallocManaged(&arch, sizeof *arch);
  tell<<<1, 1>>>(arch);
  cudaDeviceSynchronize();
  printf("%d", *arch);
}
"""


class Contradictions(CommandTest):
    def config(self, *settings):
        return self.report(self.write("w.yaml", ADD), *(f"--set={setting}" for setting in settings))["config"]

    def test_each_is_refused_at_the_setting_that_causes_it(self):
        for settings in [
            ["shared.max_per_block=228KiB"],
            ["shared.default_max_per_block=300KiB"],
            ["shared.max_per_block=32KiB", "shared.default_max_per_block=48KiB"],
            ["shared.carve_outs=[8, 256]"],
            ["shared.carve_outs=[16]", "shared.reserved_per_block=32KiB"],
            ["l1.size=16KiB"],
            ["sm.max_warps=64", "sm.max_threads=4096"],
            ["sm.max_threads=2048", "sm.max_warps=128"],
            ["layout.tpcs_per_gpc=4", "layout.sms=100"],
            ["sm.max_threads=512", "sm.max_threads_per_block=1024"],
            ["sm.registers=1024", "sm.register_granule=512"],
            ["sm.max_registers_per_thread=1024"],
            ["sm.max_warps=2", "sm.schedulers=4"],
            ["layout.disabled_tpcs=[1, 1, 1, 1, 1, 1, 1, 1, 1]"],
            ["gpc_cache.size=512"],
            ["gpc_cache.preloaded_code=1MiB"],
            ["l2.max_dirty_ways=32"],
            ["l2.max_partial_ways=32"],
            ["dram.size=1GiB", "l2.size=2GiB"],
            ["dram.refresh_ns=2000"],
        ]:
            with self.subTest(settings):
                message = self.refused("gpus", "h100", *(f"--set={setting}" for setting in settings))
                self.assertIn(settings[-1].split("=")[0], message)
        self.write("mine.yaml", "extends: h100\nshared:\n  max_per_block: 1MiB\n")
        self.assertRegex(self.refused("gpus", "mine.yaml"), "mine.yaml:3:.* can be at most 227KiB")

    def test_an_inherited_limit_follows_what_is_set(self):
        shared = self.config("l1.size=48KiB")["shared"]
        self.assertEqual(shared["carve_outs"], [8, 16, 32])
        self.assertEqual((shared["max_per_block"], shared["default_max_per_block"]), (31 << 10, 31 << 10))
        self.assertEqual(self.config("sm.max_warps=16")["sm"]["max_threads_per_block"], 512)

    def test_a_key_that_depends_on_another_follows_it_unless_it_is_stated(self):
        self.assertEqual(self.config("sm.max_threads=4096")["sm"]["max_warps"], 128)
        self.assertEqual(self.config("sm.max_warps=128")["sm"]["max_threads"], 4096)
        l2 = self.config("l2.ways=32", "l2.max_partial_ways=3", "l2.clock_mhz=850", "l2.far_latency=200")["l2"]
        self.assertEqual(
            [l2[key] for key in ("max_dirty_ways", "max_partial_ways", "latency", "far_latency")], [12, 3, 212, 200]
        )

    def test_any_number_of_sms_can_be_asked_for(self):
        def sms(*flags):
            return self.report(self.write("w.yaml", ADD), *flags)["launches"][0]["metrics"]["launch__sm_count"]

        for count in (1, 6, 100, 133, 1025):
            self.assertEqual(sms(f"--set=layout.sms={count}"), count)
        self.write("mine.yaml", "extends: h100\nlayout.sms: 48\n")
        self.assertEqual(sms("--gpu=mine.yaml", "--set=layout.gpcs=5"), 48)
        self.assertEqual(sms("--gpu=mine.yaml", "--set=layout.tpcs_per_gpc=2"), 32)

    def test_a_printed_config_loads_again(self):
        for setting in (
            "l1.size=128KiB",
            "sm.max_warps=16",
            "l2.ways=2",
            "layout.gpcs=1",
            "sm.registers=16384",
            "layout.sms=77",
            "sm.clock_mhz=50",
        ):
            printed = self.warpsim("gpus", "h100", "--set", setting).stdout
            self.assertEqual(self.warpsim("gpus", self.write("whole.yaml", printed)).stdout, printed)


class Messages(CommandTest):
    def test_the_most_shared_memory_is_what_runs(self):
        launch = ["run", self.write("k.ptx", BOUNDED), "-q", "--grid", "1", "--block", "32"]
        for gpu, most in (("h100", 232448), ("rtx3090", 101376), ("gtx1080ti", 49152)):
            self.warpsim(*launch, "--gpu", gpu, "--shared", most)
            for asked in (most + 1, 240000):
                self.assertIn(f"the most is {most}", self.refused(*launch, "--gpu", gpu, "--shared", asked))

    def test_a_kernel_goes_by_its_name_in_the_source(self):
        launch = ["run", self.write("k.ptx", BOUNDED), "--grid", "1", "--block", "128"]
        self.assertIn("scale<float> allows at most 64", self.refused(*launch))
        self.write("w.yaml", "ptx: k.ptx\nlaunches: [{kernel: scale, grid: 1, block: 1}]")
        profile = self.write("p.csv", "ID,Kernel Name,gpc__cycles_elapsed.max\n0,other,1\n")
        self.assertIn("simulated is scale<float>", self.refused("compare", "w.yaml", "--ncu-csv", profile))


class OlderThanNvcc(CommandTest):
    def test_a_source_file_runs_and_sees_the_gpus_own_architecture(self):
        self.write("arch.cu", WHICH_ARCH)
        self.assertEqual(self.warpsim("exec", "-q", "--gpu", "v100", "--", "arch.cu").stdout, "700")
        launch = ["--grid", "1", "--block", "1", "--arg", "y=s32[1]", "--save", "."]
        self.warpsim("run", "arch.cu", "--gpu", "gtx1080ti", *launch)
        self.assertEqual(int.from_bytes((self.folder / "y.npy").read_bytes()[-4:], "little"), 610)


if __name__ == "__main__":
    unittest.main()
