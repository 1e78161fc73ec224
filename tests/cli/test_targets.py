"""An instruction is accepted on exactly the targets where ptxas accepts it."""

import subprocess
import unittest

from harness import ROOT, CommandTest

INSTRUCTIONS = (ROOT / "tests/isa/targeted_instructions.txt").read_text().splitlines()[1:]
TARGETS = "89 90 90a 100 100a 100f 103a 103f 110a 110f 120 120a 120f 121a".split()
START = """.version 9.0
.target sm_{}
.address_size 64
.visible .entry k() {{
.reg .pred p; .reg .b8 b<2>; .reg .b16 h<2>; .reg .b32 r<8>; .reg .b64 d<4>; .reg .b128 q;
"""


class Targets(CommandTest):
    def ptxas_accepts(self, target, instruction):
        path = self.write("one.ptx", START.format(target) + instruction + "\n}\n")
        command = ["ptxas", f"-arch=sm_{target}", "-O0", "-maxrregcount=240", path]
        return subprocess.run(command, cwd=self.folder, capture_output=True).returncode == 0

    def test_each_is_accepted_where_ptxas_accepts_it(self):
        first_line = START.count("\n") + 1
        for target in TARGETS:
            path = self.write("all.ptx", START.format(target) + "\n".join(INSTRUCTIONS) + "\n}\n")
            capability = f"compute_capability={target.rstrip('af')}"
            refusals = self.warpsim("check", path, "--gpu", "b200", "--set", capability, status=2).stderr
            for line, instruction in enumerate(INSTRUCTIONS, first_line):
                with self.subTest(instruction, target=target):
                    self.assertEqual(f"all.ptx:{line}:" not in refusals, self.ptxas_accepts(target, instruction))


if __name__ == "__main__":
    unittest.main()
