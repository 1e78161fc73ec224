"""Runs each command that the tutorial shows, and holds it to the words that it is shown to print."""

import re
import shlex
import shutil
import subprocess
import unittest

from harness import ROOT, WARPSIM, CommandTest

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


def gist(text: str) -> str:
    """Figures move as the model improves, so they do not count, unless they are a line of the source."""
    text = re.sub(r"\.ptx:\d+", ".ptx", text)
    return " ".join(re.sub(r"(?<![:\w])\d[\d.,]*(e-\d+| [nµum]s\b| M\b)?", "#", text).split())


class Tutorial(CommandTest):
    def test_each_command_prints_what_is_shown(self) -> None:
        shutil.copytree(ROOT / "examples/tutorial", self.folder, dirs_exist_ok=True)
        blocks = re.findall(r"```console\n(.*?)```", TUTORIAL, re.DOTALL)
        steps = [step.splitlines() for block in blocks for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
        self.assertGreater(len(steps), 10)
        for command, *shown in steps:
            with self.subTest(command):
                words = [WARPSIM, *shlex.split(command)[1:]]
                done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, timeout=300)
                self.assertEqual(done.returncode, 3 if any("error:" in line for line in shown) else 0, done.stderr)
                printed = gist(done.stdout + done.stderr)
                for part in map(gist, shown):
                    self.assertIn(part, printed)
                    printed = printed[printed.index(part) + len(part) :]


if __name__ == "__main__":
    unittest.main()
