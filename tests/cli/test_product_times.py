"""The time of cuBLAS's products: near the card's, moved by the config, and found on every GPU."""

import json
import statistics
import sys
import unittest

from harness import ROOT, TRACES, WARPSIM, CommandTest

sys.path.append(str(ROOT / "tests/tools"))
import score_products

HEADER = "type,ops,m,n,k,batch,us\n"

# Each type and layout; sizes that fit no tile, and lines that are aligned to nothing.
AWKWARD = """bf16,tn,72,24,1040,1
f16,nt,200,136,72,3
f16,nn,33,17,129,1
f16,tt,34,18,1100,1
f16,tn,67,1,300,2
tf32,tn,52,36,1000,1
tf32,nt,67,35,45,1
f32,nn,1,50,70,1
f32,tt,130,20,333,1
f64,nt,35,70,200,1
f64,nn,45,1,90,2
"""


class ProductTimes(CommandTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.timer = score_products.build_timer(cls.class_folder(), "compute_75")

    def times(self, rows: str, *options: str) -> dict[str, float]:
        table = self.folder / self.write("table.csv", HEADER + rows)
        return score_products.simulate(WARPSIM, self.timer, table, options)

    def test_short_products_are_near_the_card(self) -> None:
        whole = score_products.read_times((TRACES / "cublas/gemm.h100.csv").read_text())
        card = dict([(shape, us) for shape, us in whole.items() if us < 6][::4])
        errors = score_products.percent_errors(self.times("\n".join(card)), card)
        self.assertGreater(len(errors), 15)
        self.assertLess(statistics.mean(map(abs, errors.values())), 12, errors)

    def test_a_product_that_outgrows_l2_waits_for_dram(self) -> None:
        def time(*settings: str) -> float:
            (us,) = self.times("bf16,tn,4096,8,1024,1", *(f"--set={one}" for one in settings)).values()
            return us

        slow_dram = "dram.clock_mhz=650"
        self.assertAlmostEqual(time(slow_dram) / time(), 1, delta=0.02)
        self.assertGreater(time(slow_dram, "l2.size=5MiB") / time(), 2.5)

    def test_half_the_sms_take_about_twice_as_long(self) -> None:
        (whole,), (half,) = (
            self.times(
                "bf16,tn,2048,2048,512,1", "--set", f"layout.gpcs={gpcs}", "--set", "layout.disabled_tpcs=[]"
            ).values()
            for gpcs in (4, 2)
        )
        self.assertTrue(1.6 < half / whole < 2.1, (whole, half))

    def test_every_gpu_has_kernels_for_awkward_products(self) -> None:
        kinds = {"h100": "wgmma", "a100": "mma_tf32", "rtx3090": "fma_f64", "rtx2070super": "mma_f16"}
        for gpu, kind in kinds.items():
            with self.subTest(gpu):
                report = self.folder / "report.json"
                times = self.times(AWKWARD, "--gpu", gpu, "--json", str(report))
                self.assertEqual(len(times), AWKWARD.count("\n"))
                launches = json.loads(report.read_text())["launches"]
                self.assertIn(kind, " ".join(launch["kernel"] for launch in launches if "stand_in" in launch))

    def test_threads_do_not_change_a_time(self) -> None:
        self.assertEqual(self.times(AWKWARD, "-j", "1"), self.times(AWKWARD, "-j", "3"))


if __name__ == "__main__":
    unittest.main()
