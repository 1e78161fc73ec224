"""`warpsim debug --dap`, driven by debugpy's client of the protocol."""

import json
import os
import queue
import subprocess
import unittest
from pathlib import Path

from debugpy.common import messaging

ROOT = Path(__file__).resolve().parents[2]
WARPSIM = Path(os.environ.get("WARPSIM", ROOT / "build/bin/warpsim"))
TUTORIAL = ROOT / "examples/tutorial"
EXTENSION = ROOT / "examples/vscode"


class Events(queue.Queue):
    def event(self, event):
        self.put(event)


class Adapter(unittest.TestCase):
    def setUp(self):
        # Started as VS Code would start it.
        (debugger,) = json.loads((EXTENSION / "package.json").read_text())["contributes"]["debuggers"]
        path = f"{WARPSIM.parent}:{os.environ['PATH']}"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self.process = self.enterContext(subprocess.Popen(EXTENSION / debugger["program"], env={"PATH": path}, **pipes))
        self.events = Events()
        self.client = messaging.JsonMessageChannel(messaging.JsonIOStream.from_process(self.process), self.events)
        self.client.start()
        # The client's reader must end before its pipe is closed, or it would read the next test's.
        self.addCleanup(self.client.wait)
        self.addCleanup(self.process.kill)
        self.assertTrue(self.ask("initialize", adapterID="warpsim")["supportsStepBack"])
        self.wait_for("initialized")

    def ask(self, command, **arguments):
        return self.client.request(command, arguments)

    def wait_for(self, name):
        while (event := self.events.get(timeout=120)).event != name:
            pass
        return event.body

    def launch(self, breakpoints=(), **arguments):
        self.ask("launch", workload="running_sum.yaml", cwd=str(TUTORIAL), **arguments)
        self.ask("setBreakpoints", source={"path": str(TUTORIAL / "running_sum.cu")}, breakpoints=list(breakpoints))
        self.ask("configurationDone")

    def stopped_at(self, reason):
        stop = self.wait_for("stopped")
        self.assertEqual(stop["reason"], reason)
        self.thread = stop["threadId"]
        return self.ask("stackTrace", threadId=self.thread)["stackFrames"][0]

    def variables(self, reference):
        return {each["name"]: each for each in self.ask("variables", variablesReference=reference)["variables"]}

    def test_a_session_from_a_breakpoint_to_the_end(self):
        self.launch([{"line": 8, "condition": "me == 40 && reach == 4"}])
        frame = self.stopped_at("breakpoint")
        self.assertEqual((frame["source"]["path"], frame["line"]), (str(TUTORIAL / "running_sum.cu"), 8))
        self.assertEqual(len(self.ask("threads")["threads"]), 2)

        self.ask("next", threadId=self.thread)
        frame = self.stopped_at("step")
        self.assertEqual(frame["line"], 9)
        scope = self.ask("scopes", frameId=frame["id"])["scopes"][0]["variablesReference"]
        own = self.variables(scope)
        self.assertEqual((own["me"]["value"], own["before"]["value"]), ("40", "4"))
        self.assertEqual(self.variables(own["sums"]["variablesReference"])["[1]"]["value"], "2")
        self.assertEqual(self.ask("evaluate", expression="me + reach", frameId=frame["id"])["result"], "44")
        with self.assertRaisesRegex(messaging.MessageHandlingError, "nothing"):
            self.ask("evaluate", expression="nothing", frameId=frame["id"])

        data = self.ask("dataBreakpointInfo", name="sums[40]", frameId=frame["id"])["dataId"]
        self.ask("setDataBreakpoints", breakpoints=[{"dataId": data}])
        self.ask("reverseContinue", threadId=self.thread)
        frame = self.stopped_at("data breakpoint")
        self.assertEqual(self.ask("evaluate", expression="reach", frameId=frame["id"])["result"], "2")

        self.ask("setDataBreakpoints", breakpoints=[])
        self.ask("setBreakpoints", source={"path": str(TUTORIAL / "running_sum.cu")}, breakpoints=[])
        self.ask("continue", threadId=self.thread)
        self.assertEqual(self.wait_for("exited")["exitCode"], 0)
        self.ask("disconnect")
        self.assertEqual(self.process.wait(60), 0)

    def test_a_race_is_an_exception(self):
        self.launch(options=["--sanitize"])
        self.assertEqual(self.stopped_at("exception")["line"], 9)


if __name__ == "__main__":
    unittest.main()
