"""The debugger, through its commands."""

import os
import pty
import re
import subprocess
import unittest

from harness import ROOT, CommandTest

SOURCE = ROOT / "tests/programs/parts/stepped.cu"
LINE = {
    found[1]: number
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if (found := re.search(r";.*  // (.+)$", line))
}


def values(output):
    return re.findall(r"^\$\d+ = (.*)", output, re.MULTILINE)


def lines(output):
    return [int(number) for number in re.findall(r"^(\d+)\t", output, re.MULTILINE)]


class Debugger(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.class_folder() / "stepped"
        subprocess.run(["nvcc", SOURCE, "-G", "-arch=sm_90", "-cudart", "shared", "-o", cls.program], check=True)

    def debug(self, *commands, subject=None, status=0, errors=""):
        done = self.warpsim("debug", *(subject or ["--", self.program]), input="\n".join(commands), status=status)
        self.assertIn(errors, done.stderr) if errors else self.assertEqual(done.stderr, "")
        return done.stdout

    def test_source_variables_are_printed_for_the_thread_in_focus(self):
        asked = ["me", "sum", "terms", "offsets", "offsets.steps[1] * trips", "bias", "tile[62]", "*tile@2"]
        output = self.debug(
            f"break {LINE['store']} if me == 68",
            "run",
            *(f"print {expression}" for expression in asked),
            "cuda block 0 thread 33",
            "print me",
            "print/x threadIdx.x",
        )
        self.assertIn("block (1,0,0), thread (4,0,0)", output)
        wanted = ["68", "8.5", "{1, 2}", "{scale = 0.5, steps = {4, 5}}", "15", "3", "134", "{72.5, 73}", "33", "0x21"]
        self.assertEqual(values(output), wanted)

    def test_step_enters_a_call_and_next_does_not(self):
        output = self.debug(
            f"tbreak {LINE['add']} if trip == 1", "run", "step", "print value", "backtrace", "next", "print doubled",
            "up", "print trip", "down", "finish", "next", "next", "next", "print sum",
        )  # fmt: skip
        self.assertEqual(values(output), ["2", "4", "1", "8"])
        self.assertRegex(output, rf"#0  twice \(\) at \S+:{LINE['double']}\n#1  gather \(\) at \S+:{LINE['add']}\n")
        self.assertEqual(lines(output)[-4:], [LINE["add"], LINE["add"] - 1, LINE["add"], LINE["add"] - 1])

    def test_warps_are_listed_with_their_active_lanes(self):
        output = self.debug(f"break {LINE['some lanes']}", "run", "info cuda warps")
        self.assertRegex(output, r"\*  0 gather +\(0,0,0\) +0 +0x11111111 +0xeeeeeeee")

    def test_a_watchpoint_stops_at_the_writer_forwards_and_backwards(self):
        forwards = self.debug("break gather", "run", "watch out[70]", "delete 1", "continue", "print me")
        backwards = self.debug("break show", "run", "watch out[70]", "reverse-continue", "print me", "delete", "c")
        for output in (forwards, backwards):
            self.assertIn("New value = 132\n", output)
            self.assertEqual((values(output), lines(output)[-1]), (["70"], LINE["store"]))
        self.assertTrue(backwards.endswith("132\n[The program exited normally]\n"))

    def test_a_source_file_is_compiled_with_its_variables(self):
        self.assertEqual(values(self.debug("break twice", "run", "print value", subject=["--", SOURCE])), ["1"])

    def test_a_fault_stops_with_its_registers_alive(self):
        output = self.debug("run", "print %r4", subject=[ROOT / "tests/faults/missing_guard.yaml"], status=3)
        self.assertIn("out of bounds", output)
        self.assertEqual(values(output), ["1000"])

    def test_a_finding_of_the_sanitizer_stops_there(self):
        output = self.debug(
            "run", "print reach", subject=["--sanitize", ROOT / "examples/tutorial/running_sum.yaml"], status=3
        )
        self.assertIn("race on shared memory", output)
        self.assertEqual((lines(output), values(output)), ([9], ["1"]))

    def test_a_mistake_is_named_and_the_session_goes_on(self):
        for mistake, words in {
            "brek 3": "did you mean 'break'",
            "print summ": "did you mean 'sum'",
            "print (1 +": "error",
            "print out[100000]": "error",
            "cuda block 9": "error",
            "watch me": "in no memory",
            "delete 7": "no breakpoint 7",
        }.items():
            with self.subTest(mistake):
                output = self.debug(f"break {LINE['share']}", "run", mistake, "print trips", errors=words)
                self.assertEqual(values(output), ["3"])
        self.debug("continue", errors="no kernel is stopped")

    def test_a_terminal_has_history(self):
        terminal, its_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.start("debug", "--", self.program, stdin=its_end, stdout=its_end, env={**os.environ, "TERM": "xterm"})
        os.close(its_end)
        shown = b""
        up_arrow = b"\x1b[A"
        for prompts, typed in enumerate([b"start", b"print 6 * 7", up_arrow, b"quit"], 1):
            while len(re.findall(rb"(?:^|\n)\(warpsim\) ", shown)) < prompts:
                shown += os.read(terminal, 4096)
            os.write(terminal, typed + b"\n")
        self.assertIn(b"$2 = 42", shown)


if __name__ == "__main__":
    unittest.main()
