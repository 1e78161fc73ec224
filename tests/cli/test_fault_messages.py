"""A fault's message names the true cause, in the words of the user's source."""

import subprocess
import unittest
from pathlib import Path

from harness import ROOT, CommandTest

CAUSES = {
    "stack": "in pageable host memory",
    "global": "in pageable host memory",
    "malloc": "in pageable host memory",
    "malloc_beside_pinned": "in pageable host memory",
    "past_pinned": "0 bytes past the end of the pinned host buffer of 256 bytes",
    "freed": "in the buffer of 256 bytes at 0x[0-9a-f]+, which has been freed",
    "freed_managed": "which has been freed",
    "freed_in_order": "which has been freed",
    "freed_pinned": "pinned host buffer .* which has been freed",
    "freed_long_ago": "freed long ago",
    "unloaded": r"in variable 'table' \(256 bytes\), whose module has been unloaded",
}


class BadPointers(CommandTest):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.program = cls.class_folder() / "bad_pointers"
        source = ROOT / "tests/programs/parts/bad_pointers.cu"
        subprocess.run(["nvcc", "-arch=sm_90", "-lineinfo", "-cudart", "shared", source, "-o", cls.program], check=True)

    def fault(self, scene: str, *flags: str) -> str:
        return self.warpsim("exec", "-q", *flags, "--", self.program, scene, status=3).stderr

    def test_the_memory_is_named_for_what_it_is(self):
        for scene, cause in CAUSES.items():
            with self.subTest(scene):
                said = self.fault(scene)
                self.assertRegex(said, cause)
                self.assertNotIn("command ring", said)
                self.assertEqual("--stray-reads" in said, scene == "past_pinned")

    def test_stray_reads_excuses_neither_freed_nor_host_memory(self):
        for scene in ("freed", "malloc_beside_pinned"):
            self.assertRegex(self.fault(scene, "--stray-reads", "warn"), CAUSES[scene])

    def test_names_are_demangled_and_the_source_line_is_shown(self):
        said = self.fault("freed")
        self.assertIn("in function lab::fetch of kernel lab::copy<int>, block (0,0,0)", said)
        self.assertRegex(said, r"bad_pointers\.cu:8\n +return from\[threadIdx\.x\];  // the faulty line")


if __name__ == "__main__":
    unittest.main()
