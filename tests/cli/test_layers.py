"""Includes run one way, as docs/architecture.md says."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ABOVE = {
    "isa": ("sim/", "frontend/"),
    "sim": ("frontend/",),
    "sim/gpu": ("sim/host/",),
    "sim/core": ("sim/host/", "sim/gpu/", "sim/memory/"),
    "sim/memory": ("sim/host/", "sim/gpu/", "sim/core/"),
    "sim/cache": ("sim/host/", "sim/gpu/", "sim/core/", "sim/memory/"),
    "sim/exec": ("sim/host/", "sim/gpu/", "sim/core/", "sim/memory/", "sim/cache/"),
}


class Layers(unittest.TestCase):
    def test_no_layer_includes_one_above_it(self):
        for layer, above in ABOVE.items():
            sources = [path for path in (ROOT / layer).rglob("*") if path.suffix in (".h", ".cpp")]
            self.assertTrue(sources, layer)
            for source in sources:
                included = re.findall(r'#include "([^"]+)"', source.read_text())
                self.assertEqual([name for name in included if name.startswith(above)], [], source)


if __name__ == "__main__":
    unittest.main()
