"""The `warpsim` on PATH, which hands over to the real one inside the package.

It stands beside the package, so that starting the command does not import NumPy.
"""

import os
import signal
import sys

WHEEL_BIN = "nvidia/cu13/bin"


def command_path() -> str:
    return os.path.join(os.path.dirname(os.path.abspath(__file__)), "warpsim", "bin", "warpsim")


def wheel_nvcc() -> str | None:
    """The nvcc that `warpsim[cuda]` brought, unless the user has another."""
    homes = [os.path.join(os.environ[name], "bin") for name in ("CUDA_HOME", "CUDA_PATH") if name in os.environ]

    def find(folders: list[str]) -> str | None:
        return next((path for f in folders if os.access(path := os.path.join(f, "nvcc"), os.X_OK)), None)

    if "WARPSIM_NVCC" in os.environ or find(os.get_exec_path() + homes):
        return None
    return find([os.path.join(folder, WHEEL_BIN) for folder in sys.path if os.path.isabs(folder)])


def environment() -> dict[str, str]:
    variables = dict(os.environ)
    if nvcc := wheel_nvcc():
        variables["WARPSIM_NVCC"] = nvcc
    if variables.get("WARPSIM_NVCC", "").endswith(WHEEL_BIN + "/nvcc"):
        # NVIDIA's wheels have no libcuda.so or libcudart.so to link a program against, but the drop-ins serve.
        drop_ins = os.path.normpath(os.path.join(command_path(), "../../lib/warpsim"))
        variables["LIBRARY_PATH"] = os.pathsep.join(filter(None, [variables.get("LIBRARY_PATH"), drop_ins]))
    return variables


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(command_path(), ["warpsim", *sys.argv[1:]], environment())
