"""What the tests that drive the built command share."""

import json
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
WARPSIM = os.environ.get("WARPSIM", str(ROOT / "build/bin/warpsim"))
TRACES = ROOT / "traces"
CYCLES = "gpc__cycles_elapsed.max"

# c += a, of any size.
ADD = f"""ptx: {json.dumps(str(TRACES / "seed/seed.ptx"))}
params: {{n: 4096, block: 256}}
buffers:
  a: {{type: f32, count: $n, init: {{iota: [0, 1]}}}}
  c: {{type: f32, count: $n, init: {{fill: 2}}}}
  spare: {{type: u8, count: 1e5}}
launches:
  - {{kernel: add, grid: ceil($n / $block), block: $block, args: [$n, a, c]}}
outputs:
  c: {{expect: {{iota: [2, 1]}}}}
"""


def floats(npy: Path) -> list[float]:
    raw = npy.read_bytes()
    return [value for (value,) in struct.iter_unpack("<f", raw[10 + int.from_bytes(raw[8:10], "little") :])]


class CommandTest(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    @classmethod
    def class_folder(cls) -> Path:
        """An empty folder that lasts through all of the class's tests, for what they build once."""
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        return Path(scratch.name)

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return name

    def warpsim(self, *arguments: object, status: int = 0, **options: Any) -> subprocess.CompletedProcess[str]:
        command = [WARPSIM, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen[bytes]:
        child = subprocess.Popen([WARPSIM, *map(str, arguments)], cwd=self.folder, **options)
        self.addCleanup(child.wait)
        self.addCleanup(child.kill)
        return child

    def refused(self, *arguments: object) -> str:
        return self.warpsim(*arguments, status=2).stderr

    def report(self, *arguments: object) -> dict[str, Any]:
        """The report of a run, without the part that may vary."""
        report = json.loads(self.warpsim("run", *arguments, "--json", "-").stdout)
        del report["simulator"]
        return report
