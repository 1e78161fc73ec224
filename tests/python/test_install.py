"""The .deb and the wheel, each unpacked far from the checkout and used as a newcomer would."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WARPSIM_BUILD", ROOT / "build"))
RELEASED = ROOT / "tests/released/format-1"
IN_EVERY_LINUX = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")


class Installation(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="warpsim test ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def call(self, *words: object, **variables: str) -> str:
        done = subprocess.run(
            list(map(str, words)), cwd=self.folder, env=os.environ | variables, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, done.stdout[-3000:] + done.stderr[-3000:])
        return done.stdout

    def libraries_outside(self, prefix: Path) -> set[Path]:
        binaries = [
            prefix / "bin/warpsim",
            *prefix.glob("*.so"),
            *prefix.glob("lib/libwarpsim*"),
            *(path for path in prefix.glob("lib/warpsim/**/*.so*") if path.parent.name != "link"),  # a linker script
        ]
        listing = self.call("ldd", *binaries)
        self.assertNotIn("not found", listing)
        paths = {Path(path) for path in re.findall(r"\.so[.\d]* => (.*) \(0x", listing)}
        return {path for path in paths if not path.resolve().is_relative_to(prefix.resolve())}

    def use(self, command: Path, prefix: Path) -> None:
        self.assertRegex(self.call(command, "--version"), r"^warpsim \d+\.\d+\.\d+")
        self.assertEqual(Path(self.call(command, "examples").strip()), prefix.resolve() / "share/warpsim/examples")
        self.call(command, "examples", "mine")
        self.assertIn("saxpy", self.call(command, "run", "mine/saxpy.yaml", "--param", "n=4096"))
        self.assertEqual(self.call(command, "exec", "--", "mine/saxpy.cu"), "y[65535] = 3\n")


class Deb(Installation):
    def test_it_runs_and_a_project_links_it(self) -> None:
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", BUILD / "packages")
        (package,) = (BUILD / "packages").glob("*.deb")
        self.assertRegex(self.call("dpkg-deb", "--field", package, "Depends"), "libtbb")
        self.call("dpkg-deb", "--extract", package, "root")
        prefix = self.folder / "root/usr"
        self.assertEqual([path for path in self.libraries_outside(prefix) if "warpsim" in path.name], [])
        self.use(prefix / "bin/warpsim", prefix)

        for examples in (self.folder / "mine", RELEASED):
            with self.subTest(examples=examples):
                shutil.rmtree(self.folder / "linked", ignore_errors=True)
                self.link_and_run(examples, prefix)

        self.call("cmake", "-G", "Ninja", "-S", "mine/plugins", "-B", "plugins", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.call("cmake", "--build", "plugins")
        words = ["run", "mine/plugins/thrash.yaml", "--param=passes=2", "--json=-", "--set=sm.scheduler=ccws"]
        words += ["--set=l1.replacement=bypass", "--plugin=plugins/ccws.so", "--plugin=plugins/l1_bypass.so"]
        self.assertRegex(self.call(prefix / "bin/warpsim", *words), r"(?s)replacement\.bypassed.*scheduler\.lost_lines")

    def link_and_run(self, examples: Path, prefix: Path) -> None:
        self.call("cmake", "-G", "Ninja", "-S", examples / "library", "-B", "linked", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.call("cmake", "--build", "linked")
        self.assertRegex(self.call("linked/saxpy", examples / "saxpy.ptx"), r"y\[0\] = 3, 256 blocks, \d{4} cycles")
        words = ["run", "mine/saxpy.yaml", "--param", "n=4096", "--set", "sm.scheduler=lowest_slot", "--json", "-"]
        report = self.call(prefix / "bin/warpsim", *words, LD_PRELOAD="linked/liblowest_slot.so")
        self.assertIn("policy__sm.scheduler.switches.sum", report)


class Wheel(Installation):
    def test_it_carries_its_libraries_and_runs(self) -> None:
        """It stays installed in BUILD/wheel-venv, for the tests of the Python package."""
        pip, venv = [sys.executable, "-m", "pip"], BUILD / "wheel-venv"
        self.call(*pip, "wheel", "--no-build-isolation", "--no-deps", "--wheel-dir", ".", ROOT)
        self.call(sys.executable, "-m", "venv", "--clear", "--without-pip", venv)
        (site,) = venv.glob("lib/*/site-packages")
        (site / "tools.pth").write_text(sysconfig.get_path("platlib"))
        self.call(*pip, "--python", venv / "bin/python", "install", "--no-index", *self.folder.glob("*.whl"))
        prefix = site / "warpsim"
        self.assertEqual([path for path in self.libraries_outside(prefix) if not IN_EVERY_LINUX.match(path.name)], [])
        self.use(venv / "bin/warpsim", prefix)
        printed = self.call(venv / "bin/python", RELEASED / "saxpy.py")
        self.assertEqual(re.findall(r"(\d+) MHz: \d+ cycles, bound by \w+", printed), ["1000", "2000", "3000"])


if __name__ == "__main__":
    unittest.main()
