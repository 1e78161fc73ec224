"""Runs each command that the README and the tutorial show, and holds it to the words that it is shown to print."""

import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import ROOT, WARPSIM, CommandTest

README = (ROOT / "README.md").read_text()
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
PROMPT = "(warpsim) "


def gist(text: str) -> str:
    """Figures move as the model improves, so they do not count, unless they are a line of the source."""
    text = re.sub(r"[■·]{20}", "", re.sub(r"\.ptx:\d+", ".ptx", text))
    return " ".join(re.sub(r"(?<![:\w])\d[\d.,]*(e-\d+| [nµum]s\b| M\b)?", "#", text).split())


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(CommandTest):
    def test_the_tutorial_prints_what_is_shown(self) -> None:
        shutil.copytree(ROOT / "examples/tutorial", self.folder, dirs_exist_ok=True)
        self.follow(TUTORIAL, least_steps=13)

    def test_the_readmes_commands_run(self) -> None:
        for name in ("examples", "traces"):
            (self.folder / name).symlink_to(ROOT / name)
        self.follow(README, least_steps=1)
        # Those that need PyTorch are run by tests/pytorch.
        commands = re.findall(r"^warpsim (?!.*-- python).*", README.replace("\\\n", ""), re.MULTILINE)[1:]
        self.assertGreater(len(commands), 4)
        for command in commands:
            with self.subTest(command):
                self.warpsim(*shlex.split(command, comments=True)[1:])

    def test_links_lead_somewhere(self) -> None:
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
            prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
            for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(f"{page.name}: {name}#{anchor}"):
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def follow(self, page: str, least_steps: int) -> None:
        blocks = re.findall(r"```console\n(.*?)```", page, re.DOTALL)
        steps = [step.splitlines() for block in blocks for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
        self.assertGreaterEqual(len(steps), least_steps)
        for command, *shown in steps:
            with self.subTest(command):
                words = [WARPSIM, *shlex.split(command)[1:]]
                typed = "".join(line.removeprefix(PROMPT) + "\n" for line in shown if line.startswith(PROMPT))
                shown = [line for line in shown if not line.startswith(PROMPT)]
                done = subprocess.run(words, cwd=self.folder, input=typed, capture_output=True, text=True, timeout=300)
                self.assertEqual(done.returncode, 3 if any("error:" in line for line in shown) else 0, done.stderr)
                printed = gist(done.stdout + done.stderr)
                for part in map(gist, shown):
                    self.assertIn(part, printed)
                    printed = printed[printed.index(part) + len(part) :]


if __name__ == "__main__":
    unittest.main()
