"""--html in a browser, and --timeline."""

import json
import re
import shutil
import subprocess
import unittest
from collections import defaultdict

from harness import ADD, ROOT, CommandTest

TUTORIAL = ROOT / "examples/tutorial"
TRANSPOSE = [TUTORIAL / "transpose.yaml", "--param", "n=1024"]
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = "</script><!--<script><img src=x onerror=document.title=1>"


class Views(CommandTest):
    def drawn(self, page: str) -> str:
        """The page's body once its scripts have run, without them."""
        assert BROWSER, "these tests need Chromium; ./dev test installs it"
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
        command = [BROWSER, *flags, f"--user-data-dir={self.folder}/browser", "--enable-logging=stderr", page]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=200, check=True)
        self.assertNotIn("CONSOLE", done.stderr)
        return done.stdout.rsplit("</script>", 1)[1]

    def hostile_page(self) -> str:
        ptx = (TUTORIAL / "transpose.ptx").read_text()
        self.write("transpose.ptx", ptx.replace("ret;", f"ret; // {MARKUP}"))
        self.write("transpose.cu", (TUTORIAL / "transpose.cu").read_text().replace("column];", f"column]; // {MARKUP}"))
        self.write("w.yaml", (TUTORIAL / "transpose.yaml").read_text())
        name = f"device={json.dumps(MARKUP)}"
        self.warpsim("run", "w.yaml", "--param", "n=1024", "--set", name, "--what-if", "--html", "page.html")
        return "page.html"

    def test_text_cannot_leave_the_data_and_nothing_is_fetched(self) -> None:
        page = (self.folder / self.hostile_page()).read_text()
        self.assertIn("onerror", page)
        self.assertEqual((page.count("</script>"), page.count("<img"), page.count("<!--")), (2, 0, 0))
        self.assertEqual(set(re.findall(r"https?://[^/]*", page)), {"http://www.w3.org"})  # SVG's namespace

    def test_a_browser_draws_every_part_and_shows_text_as_text(self) -> None:
        body = self.drawn(self.hostile_page())
        self.assertEqual(
            re.findall("<h2>(.*?)</h2>", body),
            ["Kernels", "Findings", "Throughput", "Stalls", "Energy", "Memory", "Code"]
            + ["Blocks by SM", "One warp", "Host timeline", "Energy of the run"],
        )
        self.assertIn("transpose.cu:7", body)
        self.assertEqual(body.count("&lt;img src=x"), 3)
        self.assertIsNone(re.search("<img|NaN|undefined", body))

    def test_a_browser_draws_a_roofline_and_many_blocks(self) -> None:
        self.warpsim(
            "run", TUTORIAL / "polynomial.yaml", "--param", "n=262144", "--param", "block=32", "--html", "p.html"
        )
        body = self.drawn("p.html")
        self.assertIn("FP32 peak", body)
        self.assertIn("resident block", body)
        self.assertIsNone(re.search("NaN|undefined", body))

    def test_a_browser_draws_a_long_run_in_brief(self) -> None:
        workload = self.write("long.yaml", ADD.replace("c]}", "c], repeat: 8000}").split("outputs:")[0])
        self.warpsim("run", workload, "--param", "n=32", "--html", "p.html")
        body = self.drawn("p.html")
        self.assertIn("8,000", body)
        self.assertRegex(body, "the first .* are drawn")
        self.assertLess(body.count("<option"), 310)
        self.assertIsNone(re.search("NaN|undefined", body))

    def test_only_source_files_are_quoted(self) -> None:
        self.write("notes.txt", "private\n" * 30)
        self.write("k.ptx", (TUTORIAL / "polynomial.ptx").read_text().replace("polynomial.cu", "notes.txt"))
        launch = ["--grid", 1, "--block", 32, "--arg", 32, "--arg", 1, "--arg", "f32[32]", "--arg", "f32[32]"]
        self.assertNotIn("private", self.warpsim("run", "k.ptx", *launch, "--html", "-").stdout)

    def test_watching_changes_no_figure(self) -> None:
        self.assertEqual(self.report(*TRANSPOSE, "--html", "a", "--timeline", "b"), self.report(*TRANSPOSE))
        self.assertIn(
            "--json and --html would both write", self.refused("run", *TRANSPOSE, "--html", "a", "--json", "a")
        )

    def test_the_timeline_has_every_block_within_its_kernel(self) -> None:
        report = self.report(*TRANSPOSE, "--timeline", "t.json")
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        names = {event["args"].get("name") for event in events if event["ph"] == "M"}
        tracks = {"API calls", "Doorbells", "Fetches by DMA", "Packets of stream 0", "host_to_device", "SM 131"}
        self.assertLessEqual(tracks, names)
        rows, blocks = defaultdict(list), defaultdict(list)
        for event in (event for event in events if event["ph"] == "X"):
            span = (round(1000 * event["ts"]), round(1000 * (event["ts"] + event["dur"])))
            rows[event["tid"]].append(span)
            if "block" in event["args"]:
                launch = report["launches"][event["args"]["launch"]]
                self.assertTrue(launch["start_ns"] < span[0] < span[1] < launch["end_ns"])
                blocks[launch["id"]].append(event["args"]["block"])
        self.assertEqual([sorted(indices) for indices in blocks.values()], [list(range(1024))] * 3)
        for spans in rows.values():
            self.assertTrue(all(before[1] <= after[0] for before, after in zip(spans, spans[1:])))


if __name__ == "__main__":
    unittest.main()
