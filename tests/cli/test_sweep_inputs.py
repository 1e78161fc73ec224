"""A sweep reuses a result only while all that the run read is unchanged."""

import json
import os
import re
import shutil
import subprocess
import unittest

from harness import ADD, CommandTest

# Launches as many blocks as its inputs add up to. Its arguments are only for show.
PROGRAM = """#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
__global__ void idle() {}
int main() {
  int blocks = 0, more = 0;
  std::ifstream("fixed.txt") >> blocks;
  if (std::ifstream("optional.txt") >> more) blocks += more;
  if (const char* text = getenv("MORE_BLOCKS")) blocks += atoi(text);
  for (const auto& entry : std::filesystem::directory_iterator("listed")) blocks += entry.exists();
  idle<<<blocks, 32>>>();
  std::ofstream("log.txt", std::ios::app) << "ran\\n";
  return cudaDeviceSynchronize();
}
"""
VARY = ["--vary", "sm.clock_mhz=1000"]


class SweepInputs(CommandTest):
    def to_do(self, *arguments, **variables):
        done = self.warpsim("sweep", *VARY, *arguments, env=os.environ | variables)
        return int(re.findall(r"(\d+) to do", done.stderr)[0])

    def only_run(self):
        return json.loads((self.folder / "sweep/results.json").read_bytes().decode())["points"][0]["runs"][0]


class Programs(SweepInputs):
    @classmethod
    def setUpClass(cls):
        cls.program = cls.class_folder() / "app"
        cls.program.with_suffix(".cu").write_text(PROGRAM)
        flags = ["-arch=sm_90", "-cudart", "shared", "-o", cls.program]
        subprocess.run(["nvcc", cls.program.with_suffix(".cu"), *flags], check=True)

    def setUp(self):
        super().setUp()
        self.write("fixed.txt", "1")
        (self.folder / "listed").mkdir()

    def blocks(self, **variables):
        self.to_do("--", self.program, **variables)
        self.assertEqual(self.to_do("--", self.program, **variables), 0)
        return self.only_run()["launches"][0]["metrics"]["launch__grid_size"]

    def test_what_the_program_opens_by_itself(self):
        self.assertEqual(self.blocks(), 1)
        self.write("fixed.txt", "2")
        self.assertEqual(self.to_do("--dry-run", "--", self.program), 1)
        self.assertEqual(self.blocks(), 2)
        self.write("optional.txt", "10")
        self.assertEqual(self.blocks(), 12)
        self.write("listed/one", "")
        self.assertEqual(self.blocks(), 13)
        self.assertEqual(self.blocks(MORE_BLOCKS="100"), 113)
        self.assertEqual(self.to_do("--", self.program, MORE_BLOCKS="100", UNRELATED="1"), 0)

    def test_what_its_arguments_name(self):
        (self.folder / "data/deep").mkdir(parents=True)
        names = ["a", "b", "c", "d e", "f", "data/deep/g"]
        command = ["--", self.program, "--input=a", "-ib", "key=c,other=d e", "@f", "data", "--log=log.txt"]
        self.assertEqual((self.to_do(*command), self.to_do(*command)), (1, 0))
        for name in names:
            for text in ("new", "changed"):
                self.write(name, text)
                self.assertEqual(self.to_do(*command), 1, name)
        self.assertEqual(self.to_do(*command), 0)

    def test_a_program_behind_a_script(self):
        shutil.copy(self.program, self.folder / "app")
        self.write("run.sh", "./app\n")
        command = ["--", "sh", "run.sh"]
        self.assertEqual((self.to_do(*command), self.to_do(*command)), (1, 0))
        with open(self.folder / "app", "ab") as program:
            program.write(b"\0")
        self.assertEqual(self.to_do(*command), 1)

    def test_copies_of_a_program_do_not_share_a_scratch_file(self):
        self.write("run.sh", f"mkdir busy || exit 1\necho 1 > fixed.txt\n'{self.program}'\nrmdir busy\n")
        done = self.warpsim("sweep", "--vary", "sm.clock_mhz=1000..1004", "-j", "4", "--", "sh", "run.sh")
        self.assertNotIn("failed", done.stderr)

    def test_a_header_of_a_source_file(self):
        self.write("size.h", "#define BLOCKS 1\n")
        self.write("app.cu", '#include "size.h"\n__global__ void idle() {}\nint main() { idle<<<BLOCKS, 1>>>(); }\n')
        self.assertEqual([self.to_do("--", "app.cu") for _ in range(2)], [1, 0])
        self.write("size.h", "#define BLOCKS 2\n")
        self.assertEqual(self.to_do("--dry-run", "--", "app.cu"), 1)

    def test_a_shard_does_not_merge_the_stale_results_of_others(self):
        command = ["sweep", "--vary", "sm.clock_mhz=1000,1500"]
        self.warpsim(*command, "--", self.program)
        self.write("fixed.txt", "2")
        self.assertIn("1 run still to come", self.warpsim(*command, "--shard", "1/2", "--", self.program).stderr)


class Workloads(SweepInputs):
    def test_a_preloaded_library(self):
        self.write("w.yaml", ADD)
        for version in (1, 2):
            source = self.write("policy.cpp", f"int policy_version = {version};\n")
            subprocess.run(["g++", "-shared", "-fPIC", source, "-o", "policy.so"], cwd=self.folder, check=True)
            self.assertEqual([self.to_do("w.yaml", LD_PRELOAD="./policy.so") for _ in range(2)], [1, 0])

    def test_results_are_utf8_whatever_a_files_name_is(self):
        self.to_do(self.write(os.fsdecode(b"caf\xe9.yaml"), ADD))
        self.assertEqual(self.only_run()["workload"], "café")
        for name in ("results.csv", "results.html"):
            self.assertIn("caf", (self.folder / "sweep" / name).read_bytes().decode())

    def test_a_slurm_task_finds_a_file_whose_name_is_not_utf8(self):
        # In place of Slurm: runs the array's only task at once.
        script = '#!/bin/sh\nfor last; do :; done\nSLURM_ARRAY_TASK_ID=0 sh "$last" >&2\necho 1\n'
        (self.folder / self.write("sbatch", script)).chmod(0o755)
        (self.folder / self.write("squeue", "#!/bin/sh\n")).chmod(0o755)
        (self.folder / self.write("scontrol", "#!/bin/sh\n")).chmod(0o755)
        name = self.write(os.fsdecode(b"100%\xe9.yaml"), ADD)
        self.to_do(name, "--slurm", PATH=f"{self.folder}:{os.environ['PATH']}")
        self.assertEqual(self.only_run()["status"], "ok")
        (batch,) = (self.folder / "sweep/slurm").glob("*.json")
        self.assertEqual(json.loads(batch.read_bytes().decode())["kind"], "batch")

    def test_an_expect_that_was_not_checked_is_told(self):
        done = self.warpsim("sweep", self.write("w.yaml", ADD), *VARY, "--mode", "estimate")
        self.assertIn("an expect is not checked", done.stderr)
        self.assertIn("--mode estimate", self.only_run()["message"])


if __name__ == "__main__":
    unittest.main()
