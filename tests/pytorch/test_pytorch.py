"""PyPI's PyTorch, unchanged, under `warpsim exec`. Importing it is slow, so each program checks many things."""

import json
import os
import re
import sys
import unittest
from pathlib import Path

from harness import ROOT, CommandTest

HERE = Path(__file__).parent

# 16 GB of weights, and a branch on integers.
LARGE = """
import resource, torch
weights, on_host = [torch.randn(2**30, device="cuda")], torch.ones(2**24)
weights += [weights[0].clone(), weights[0] + 1] + [on_host.cuda() for _ in range(64)]
start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
start.record(), weights[0][:2**28].mul_(2), end.record(), end.synchronize()
print((torch.arange(9, device="cuda").diff() == 1).all().item())
print(start.elapsed_time(end), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""

# A segment grows, loses its middle, and grows again.
GROWING = """
import torch
parts = [torch.full((3 << 20,), float(i), device="cuda") for i in range(6)]
big = torch.arange(12 << 20, device="cuda", dtype=torch.float32)
del parts[1:4]
torch.cuda.empty_cache()
more, ones = big + 1, torch.ones(2500, 2500, device="cuda")
print(all(segment["is_expandable"] for segment in torch.cuda.memory_snapshot()), (ones[:64] @ ones)[3, -1].item(),
      parts[0].max().item(), parts[-1].min().item())
"""

FAILING = """
import torch
try:
    torch._convert_weight_to_int4pack(torch.ones(8, 64, dtype=torch.uint8, device="cuda"), 2)
except NotImplementedError as error:
    print(error)
x = torch.ones(3, device="cuda")
x.index_select(0, torch.tensor([3], device="cuda"))
try:
    x.cpu()
except RuntimeError as error:
    print(error)
"""


def line_of(script, remark):
    return next(number for number, text in enumerate(script.read_text().splitlines(), 1) if text.endswith(remark))


class ScriptTest(CommandTest):
    def script(self, path, *options, arguments=(), status=0, **variables):
        environment = os.environ | {"TORCHINDUCTOR_CACHE_DIR": str(self.folder), "TORCHINDUCTOR_COMPILE_THREADS": "1"}
        return self.warpsim(
            "exec",
            "-j",
            1,
            *options,
            "--",
            sys.executable,
            path,
            *arguments,
            status=status,
            env=environment | variables,
        )


class Behaviour(ScriptTest):
    def test_torch_cuda_behaves_as_on_a_card(self):
        self.script(HERE / "behaviour.py", "-q", "--mode", "functional")

    def test_expandable_segments_keep_their_tensors(self):
        done = self.script(
            self.write("growing.py", GROWING),
            "-q",
            "--mode",
            "functional",
            PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True",
        )
        self.assertEqual(done.stdout, "True 2500.0 0.0 5.0\n")

    def test_the_users_own_sitecustomize_runs(self):
        self.write("sitecustomize.py", "name = 'theirs'")
        program = self.write("program.py", "import sitecustomize; print(sitecustomize.name)")
        self.assertEqual(self.script(program, "-q", PYTHONPATH=str(self.folder)).stdout, "theirs\n")

    def test_failures_name_the_operator(self):
        done = self.script(self.write("failing.py", FAILING), "-q", "--mode", "functional", status=3)
        self.assertIn("cannot simulate aten::_convert_weight_to_int4pack", done.stdout)
        self.assertIn("device-side assert", done.stdout)
        self.assertRegex(done.stderr, "aten::index_select failed on the device: .*out of")

    def test_estimates_store_nothing_but_what_steers_the_program(self):
        steered, milliseconds, kibibytes = self.script(
            self.write("large.py", LARGE), "-q", "--mode", "estimate"
        ).stdout.split()
        self.assertEqual(steered, "True")
        self.assertAlmostEqual(2 * 2**30 / float(milliseconds) / 1e9, 2.8, delta=0.6)  # TB/s
        self.assertLess(int(kibibytes), 3 * 2**20)


class SeveralGpus(ScriptTest):
    def torchrun(self, script, *options):
        launcher = ["torch.distributed.run", "--standalone", "--nproc-per-node", 2, script]
        return self.script("-m", "-q", "--devices", 2, *options, arguments=launcher)

    def test_two_ranks_give_the_losses_of_one_gpu_with_the_doubled_batch(self):
        script, report = ROOT / "tests/multi/data_parallel.py", self.folder / "report.json"
        alone = self.script(script, "-q", "--mode", "functional").stdout.split()
        together = self.torchrun(script, "--json", report).stdout.split()
        self.assertEqual((len(alone), len(together)), (4, 4))
        self.assertLess(float(alone[-1]), 0.9 * float(alone[0]))
        for one, two in zip(alone, together):
            self.assertAlmostEqual(float(one), float(two), delta=1e-5)
        found = json.loads(report.read_text())
        self.assertEqual([device["communication_ns"] > 0 for device in found["devices"]], [True, True])
        self.assertIn("allreduce", [operator["name"] for operator in found["operators"]])

    def test_sharded_and_pipelined_models_are_right(self):
        self.torchrun(ROOT / "tests/multi/parallel_styles.py", "--mode", "functional")

    def test_one_process_uses_both_gpus(self):
        self.script(HERE / "two_gpus.py", "-q", "--devices", 2)


class Reports(ScriptTest):
    def test_the_readmes_model_is_slower_on_the_older_gpu(self):
        readme = (ROOT / "README.md").read_text()
        (self.folder / "model.py").write_text(re.search(r"cat > model.py <<< '(.*?)'", readme, re.DOTALL)[1])
        times = []
        for options in re.findall(r"^warpsim exec (.*) -- python model.py", readme, re.MULTILINE):
            self.script("model.py", *options.split(), "-q", "--json", "report.json")
            times.append(sum(json.loads((self.folder / "report.json").read_text())["timed_by"].values()))
        on_h100, on_a100 = times
        self.assertGreater(on_a100, 1.3 * on_h100)

    def test_training_is_right_and_is_reported_in_its_own_terms(self):
        script = HERE / "train.py"
        outputs = ("--json", "report.json", "--timeline", "trace.json")
        done = self.script(script, "--mode", "sampled", "--what-if", *outputs)
        on_cpu, *on_gpu = json.loads(done.stdout)
        self.assertLess(on_cpu[-1], on_cpu[0] - 0.1)
        for losses in on_gpu:
            for loss, expected in zip(losses, on_cpu, strict=True):
                self.assertAlmostEqual(loss, expected, delta=1e-4)

        report = json.loads((self.folder / "report.json").read_text())
        calls = {
            (call["name"], call["module"], call["backward"], call.get("source", {}).get("line"))
            for call in report["operators"]
        }
        chain = line_of(script, "# a chain")
        self.assertLessEqual(
            {
                ("tanh", "Model.blocks.0 (Block)", False, chain),
                ("tanh_backward", "Model.blocks.0 (Block)", True, chain),
                ("addmm", "Model.blocks.0.out", False, chain),
            },
            calls,
        )
        self.assertIn(("_foreach_add_", "SGD"), {call[:2] for call in calls})
        self.assertTrue(
            any(call["name"].startswith("triton_") and call["timed_by"]["own_ptx"] > 0 for call in report["operators"])
        )
        self.assertGreater(report["timed_by"]["stand_in"], report["timed_by"]["traffic"])
        self.assertEqual(sum(report["timed_by"].values()), sum(kernel["ns"] for kernel in report["kernels"]))
        self.assertRegex(done.stderr, r"Model\.blocks\.\*\.qkv, backward .* train\.py:\d+")
        self.assertRegex(done.stderr, r"Timed by +own PTX \d+%, stand-ins \d+%, traffic alone \d+%")

        findings = {finding["rule"]: finding for finding in report["findings"]}
        self.assertGreater(findings["launch_bound"]["what_if"]["speedup"], 1.05)
        names = {event["name"] for event in json.loads((self.folder / "trace.json").read_text())["traceEvents"]}
        self.assertLessEqual({"tanh", "Model.blocks.0.norm"}, names)
        self.assertIn("Model.blocks.*.qkv", self.warpsim("analyze", "report.json").stdout)

    def test_each_finding_points_at_its_line(self):
        script = HERE / "wasteful.py"
        self.script(script, "-q", "--mode", "estimate", "--json", "report.json")
        findings = json.loads((self.folder / "report.json").read_text())["findings"]
        lines = {finding["rule"]: finding["source"]["line"] for finding in findings}
        rules = ("launch_bound", "fusable_operators", "misses_tensor_cores", "synchronising_copy")
        self.assertEqual(lines, {rule: line_of(script, "# " + rule) for rule in rules})


if __name__ == "__main__":
    unittest.main()
