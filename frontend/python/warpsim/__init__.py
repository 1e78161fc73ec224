"""A cycle-approximate simulator of NVIDIA GPUs, which runs PTX.

    gpu = warpsim.Gpu("h100", {"l2.size": "25MiB"})
    report = gpu.load("saxpy.ptx")["saxpy"][4096, 256](x.size, 2.0, x, y)

`run` and `sweep` take workload files, and `warpsim.triton` runs Triton kernels.
"""

from . import _native
from .arguments import TensorMap
from .commands import Sweep, run, sweep
from .errors import CheckFailed, Error, InputError, KernelFault, SimulationWarning
from .gpu import Gpu, Kernel, Module, gpus
from .report import Launch, Report

__version__ = _native.version()
__all__ = [
    "CheckFailed",
    "Error",
    "Gpu",
    "InputError",
    "Kernel",
    "KernelFault",
    "Launch",
    "Module",
    "Report",
    "SimulationWarning",
    "Sweep",
    "TensorMap",
    "gpus",
    "run",
    "sweep",
]
