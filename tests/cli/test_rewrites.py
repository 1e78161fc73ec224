"""Each of optimize's rewrites: what it changes, what it leaves, and what that does to the results."""

import json
import subprocess
import unittest
from pathlib import Path
from typing import Any

from harness import ROOT, TRACES, CommandTest

SOURCE = ROOT / "tests/optimize/kernels.cu"
SMALL_GPU = ["--gpu", "rtx3090", "--set", "layout={gpcs: 2, tpcs_per_gpc: 1, sms_per_tpc: 1, disabled_tpcs: []}"]


class Rewrites(CommandTest):
    built: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.built = cls.class_folder()
        for arch in ("sm_75", "sm_86"):
            flags = [f"-arch={arch}", "-lineinfo", "-ptx", "-o", str(cls.built / f"{arch}.ptx")]
            subprocess.run(["nvcc", SOURCE, *flags], check=True)

    def optimize(
        self,
        kernel: str,
        element: str,
        *flags: object,
        arguments: str = "x, y, 64",
        values: str = "[-3, 3]",
        arch: str = "sm_86",
    ) -> dict[str, Any]:
        self.write(
            "w.yaml",
            f"""ptx: {json.dumps(str(self.built / f"{arch}.ptx"))}
buffers:
  x: {{type: {element}, count: 1024, init: {{uniform: {values}, seed: 1}}}}
  y: {{type: {element}, count: 1024}}
launches: [{{kernel: {kernel}, grid: 16, block: 64, args: [{arguments}]}}]
""",
        )
        return json.loads(self.warpsim("optimize", "w.yaml", *SMALL_GPU, "--out", "out", "--json", "-", *flags).stdout)

    def alone(self, rewrite: str, kernel: str, element: str, **options: str) -> dict[str, Any]:
        """The rewrite's trial, with the kernel's new `text` and the `error` in its outputs. ptxas must accept it."""
        trial = self.optimize(kernel, element, "--rewrite", rewrite, **options)["rewrites"][0]
        self.assertNotIn("fault", trial)
        if trial["applied"]:
            path = self.folder / trial["ptx"][0]
            subprocess.run(
                ["ptxas", "-arch=sm_86", "-e", kernel, path, "-o", self.folder / "checked.cubin"], check=True
            )
            trial["text"] = path.read_text().partition(f".entry {kernel}(")[2].partition(".entry")[0]
            trial["error"] = max(float(output["relative_change"]) for output in trial["outputs"])
        return trial

    def test_library_functions_are_recognised(self) -> None:
        names = {"exp2": "exp", "exp10": "exp", "log10": "log", "cube": "pow"}
        for function in ["exp", "exp2", "exp10", "log", "log10", "pow", "cube", "sin", "cos"]:
            with self.subTest(function):
                trial = self.alone("float_functions", f"of_{function}", "f64")
                self.assertIn(f"({names.get(function, function)})", trial["description"])
                self.assertLess(trial["error"], 1e-15 if function == "cube" else 2e-6)
                self.assertGreater(trial["speedup"], 1.3)
        for function in ["expf", "logf", "powf", "sinf", "cosf"]:
            with self.subTest(function):
                trial = self.alone("float_functions", f"of_{function}", "f32")
                self.assertIn(f"({function})", trial["description"])
                self.assertTrue(0 < trial["error"] < 2e-6, trial["error"])

    def test_other_library_functions_survive_narrowing(self) -> None:
        for function in ["tanh", "erf", "exp"]:
            with self.subTest(function):
                trial = self.alone("narrow_f64", f"of_{function}", "f64")
                self.assertTrue(0 < trial["error"] < 1e-5, trial["error"])

    def test_a_shared_array_is_narrowed_unless_its_bits_are_read(self) -> None:
        for kernel, is_narrowed in [("pairs", True), ("punned", False)]:
            with self.subTest(kernel):
                trial = self.alone("narrow_f64", kernel, "f64")
                self.assertEqual("st.shared.f32" in trial["text"], is_narrowed)
                self.assertIn("st.global.f64", trial["text"])
                self.assertTrue(0 < trial["error"] < 1e-5, trial["error"])
                self.assertGreater(trial["speedup"], 2)

    def test_only_the_lines_that_the_tolerance_allows_are_narrowed(self) -> None:
        result = self.optimize("cancels", "f64", "--rewrite", "narrow_f64", "--tolerance", 1e-4, values="[-1, 1]")
        whole, best = result["rewrites"]
        self.assertEqual((whole["within_tolerance"], best["within_tolerance"]), (False, True))
        self.assertTrue(1.3 < best["speedup"] < whole["speedup"])
        (change,) = result["changes"]
        lines = "\n".join(SOURCE.read_text().splitlines()[site["source"]["line"] - 1] for site in change["sites"])
        self.assertIn("float will do", lines)
        self.assertNotIn("float will not", lines)

    def test_divisors_are_inverted_once(self) -> None:
        trial = self.alone("reciprocal_division", "scales", "f32")
        self.assertNotIn("div.", trial["text"])
        self.assertTrue(0 < trial["error"] < 1e-6, trial["error"])
        self.assertGreater(trial["speedup"], 1.5)

    def test_halves_are_paired_for_old_targets_too(self) -> None:
        for arch in ("sm_75", "sm_86"):
            with self.subTest(arch):
                trial = self.alone("half2", "polynomials", "f32", values="[-0.7, 0.7]", arch=arch)
                self.assertIn("fma.rn.f16x2", trial["text"])
                self.assertTrue(1e-5 < trial["error"] < 5e-3, trial["error"])

    def test_the_curve_gains_through_half2_only_if_the_tolerance_allows(self) -> None:
        command = [
            "optimize",
            TRACES / "compute/curve_fp32.yaml",
            "--rewrite",
            "half2",
            "--mode",
            "sampled",
            "--json",
            "-",
        ]
        result = json.loads(self.warpsim(*command, "--tolerance", 0.02).stdout)
        self.assertGreater(result["speedup"], 1.2)
        self.assertTrue(1e-4 < result["changes"][0]["relative_change"] < 0.02)
        result = self.optimize("polynomials", "f32", "--rewrite", "half2", values="[-0.7, 0.7]")
        self.assertEqual((result["speedup"], result["changes"]), (1, []))

    def test_integer_division_is_exact(self) -> None:
        for divisor in (7, 64, 1000003):
            with self.subTest(divisor):
                options = {"arguments": f"x, y, {divisor}", "values": "[-2147483000, 2147483000]"}
                trial = self.alone("integer_division", "divides", "s32", **options)
                self.assertIn(f"by {divisor}", trial["description"])
                self.assertEqual(trial["error"], 0)
        trial = self.alone("integer_division", "divides", "s32", values="[0, 2147483000]")
        self.assertEqual(trial["error"], 0)

    def test_comparisons_by_bits_hold_for_zeros_infinities_and_nans(self) -> None:
        trial = self.alone("integer_compare", "compares", "f64")
        self.assertNotRegex(trial["text"], r"setp\.\w+\.f64")
        self.assertEqual(trial["error"], 0)

    def test_a_search_is_unrolled_for_any_length(self) -> None:
        for length in (1, 4, 5, 17, 1024):
            with self.subTest(length):
                trial = self.alone("unroll", "searches", "f32", arguments=f"x, y, {length}")
                self.assertEqual(trial["error"], 0)
        self.assertGreater(trial["speedup"], 1.5)

    def test_loads_pass_stores_only_if_the_pointers_were_distinct(self) -> None:
        for rewrite in ("unroll", "read_only_loads"):
            with self.subTest(rewrite):
                trial = self.alone(rewrite, "running_sum", "f32", arguments="x, y, 1023")
                self.assertEqual(trial["error"], 0)
                self.assertGreater(trial["speedup"], 1.2)
                self.assertFalse(self.alone(rewrite, "running_sum", "f32", arguments="x, x, 1023")["applied"])

    def test_only_aligned_neighbours_become_vectors(self) -> None:
        trial = self.alone("vector_accesses", "neighbours", "f32")
        self.assertEqual((trial["text"].count("ld.global.v4"), trial["text"].count("ld.global.v2")), (1, 0))
        self.assertEqual(trial["error"], 0)

    def test_blocks_are_resized_only_where_the_kernel_cannot_tell(self) -> None:
        self.assertEqual(self.alone("block_size", "strides", "f32", arguments="x, y, 1000")["error"], 0)
        for kernel, element in [("sees_its_block", "f32"), ("pairs", "f64")]:
            self.assertFalse(self.alone("block_size", kernel, element)["applied"])


if __name__ == "__main__":
    unittest.main()
