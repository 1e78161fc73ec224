"""Each kind of bug is named, on its line and whatever order ran, and the same code put right is clean."""

import json
import re
import signal
import subprocess
import unittest

from harness import ROOT, CommandTest

SOURCE = ROOT / "tests/programs/parts/bug_scenes.cu"
LINES = {
    found[1]: number
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (found := re.search(r"  // (\w+)$", line))
}
# The kind of each scene's bug, and words that its message must have.
ERRORS = {
    "between_warps": ("race", "__syncthreads()"),
    "read_again": ("race", "__syncwarp()"),
    "vote_orders_nothing": ("race", "__syncwarp()"),
    "between_blocks": ("race", "no barrier orders blocks"),
    "narrow_scope": ("race", "block scope"),
    "relaxed_flag": ("race", "global memory"),
    "lock_without_fence": ("race", "__threadfence()"),
    "last_block_adds": ("race", "__threadfence()"),
    "across_cluster": ("race", "shared memory"),
    "mbarrier_not_awaited": ("race", "shared memory"),
    "copy_not_awaited": ("copy_not_awaited", "asynchronous copy"),
    "shared_overrun": ("array_overrun", "first"),
    "local_overrun": ("array_overrun", "local array"),
    "unwritten_shared": ("uninitialised_value", "shared memory"),
    "unwritten_sum": ("uninitialised_value", "atomic update"),
    "outside_mask": ("lane_outside_mask", "0x0000ffff"),
    "divergent_barrier": ("divergent_barrier", "skipped"),
    "between_streams": ("stream_race", "fill"),
    "host_reads_early": ("host_race", "cudaStreamSynchronize"),
    "pointer_on_host": ("device_pointer_on_host", "cudaMemcpy"),
    "unchecked_launch": ("unchecked_error", "cudaErrorInvalid"),
    "leak": ("leak", "12288 bytes in 3 allocations"),
}


class Sanitizer(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.class_folder() / "bug_scenes"
        flags = ["-arch=sm_90", "-cudart", "shared", "-lineinfo", "-g"]
        subprocess.run(["nvcc", SOURCE, *flags, "-o", cls.program], check=True)

    def play(self, *scene, options=(), status=0):
        flags = ["-q", "--sanitize", "--json", "report.json", *options]
        done = self.warpsim("exec", *flags, "--", self.program, *scene, status=status)
        return json.loads((self.folder / "report.json").read_text()).get("bugs", []), done.stderr

    def test_each_bug_is_named_on_its_line_in_any_order(self):
        for scene, (kind, words) in ERRORS.items():
            for options in ([], ["--mode", "functional", "--seed", "7"]):
                with self.subTest(scene, options=options):
                    # That one ends the program, as on a card.
                    status = 128 + signal.SIGSEGV if scene == "pointer_on_host" else 3
                    bugs, printed = self.play(scene, options=options, status=status)
                    self.assertEqual({bug["kind"] for bug in bugs}, {kind})
                    self.assertTrue(bugs[0]["is_error"])
                    self.assertIn(words, bugs[0]["message"])
                    self.assertRegex(bugs[0]["message"], rf"bug_scenes\.cu:{LINES[scene]}\b")
                    self.assertIn(bugs[0]["message"].splitlines()[0], printed)

    def test_mended_code_is_clean(self):
        for scene in [*ERRORS, "same_value", "same_matrix", "library_scan", "large_tiles"]:
            for options in ([], ["--mode", "functional", "--seed", "7"]):
                with self.subTest(scene, options=options):
                    self.assertEqual(self.play(scene, "mended", options=options), ([], ""))

    def test_a_race_of_one_value_is_only_a_warning(self):
        for scene in ("same_value", "same_matrix"):
            with self.subTest(scene):
                (bug,), printed = self.play(scene)
                self.assertEqual((bug["kind"], bug["is_error"]), ("same_value_race", False))
                self.assertIn(f"bug_scenes.cu:{LINES[scene]}", printed)

    def test_the_page_has_the_whole_finding(self):
        (bug,), _ = self.play("between_blocks", options=["--html", "page.html"], status=3)
        self.assertIn(bug["message"].splitlines()[-1].removeprefix("hint: "), (self.folder / "page.html").read_text())


if __name__ == "__main__":
    unittest.main()
