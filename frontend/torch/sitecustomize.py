"""`warpsim exec` puts this folder first on PYTHONPATH, so every Python that it starts runs this file.

It has warpsim_torch set itself up if PyTorch is ever imported, and then runs the sitecustomize that it hides.
"""
import importlib
import importlib.util
import os
import sys


class TorchFinder:
    """Finds nothing of its own: it adds a step to whatever loads torch."""

    is_searching = False

    def find_spec(self, name, path=None, target=None):
        if name != "torch" or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_set_up(module):
                load(module)
                if module.__name__ == "torch":
                    set_up()

            spec.loader.exec_module = load_and_set_up  # type: ignore[method-assign]
        return spec


def set_up():
    sys.path.append(FOLDER)
    try:
        importlib.import_module("warpsim_torch.set_up").set_up()
    finally:
        sys.path.remove(FOLDER)


def run_hidden_sitecustomize():
    ours = sys.modules.pop("sitecustomize")
    try:
        importlib.import_module("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


FOLDER = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]
if "WARPSIM_EXEC" in os.environ and sys.version_info >= (3, 10):  # noqa: UP036 (any Python may run this)
    sys.meta_path.insert(0, TorchFinder())
run_hidden_sitecustomize()
