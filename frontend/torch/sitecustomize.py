"""`warpsim exec` puts this folder first on PYTHONPATH, so every Python that it starts runs this file.

It has warpsim_torch set itself up if PyTorch or Triton is ever imported, and then runs the sitecustomize that it hides.
"""
import importlib
import os
import sys

# What is called, in warpsim_torch, with each of these modules once it has been loaded.
HOOKS = {
    "torch": ("set_up", "set_up_torch"),
    "triton.testing": ("autotuning", "set_up_triton"),
    "torch._inductor.runtime.benchmarking": ("autotuning", "set_up_inductor"),
}


class HookFinder:
    """Finds nothing of its own: it adds a step to whatever loads those modules."""

    def find_spec(self, name, path=None, target=None):
        if name not in HOOKS:
            return None
        others = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_set_up(module):
                load(module)
                if module.__name__ == name:
                    file, function = HOOKS[name]
                    getattr(import_ours(file), function)(module)

            spec.loader.exec_module = load_and_set_up  # type: ignore[method-assign]
        return spec


def import_ours(file):
    sys.path.append(FOLDER)
    try:
        return importlib.import_module("warpsim_torch." + file)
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
    sys.meta_path.insert(0, HookFinder())
run_hidden_sitecustomize()
