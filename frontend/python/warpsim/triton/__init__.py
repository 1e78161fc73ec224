"""Triton kernels on a simulated GPU.

After `use()`, `kernel[grid](...)` takes NumPy arrays and CPU tensors, and `@triton.autotune` and
`triton.testing.do_bench` go by simulated time. `torch.cuda` still does not work.
"""

from typing import Any

try:
    import triton
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("warpsim.triton needs Triton: pip install 'warpsim[triton]'", name="triton") from missing

from ..errors import InputError
from ..gpu import Gpu
from ..options import PathLike
from ..report import Report
from .driver import SimulatedDriver, active_driver
from .hooks import do_bench, install_hooks
from .tensor import tensor

__all__ = ["do_bench", "last_report", "tensor", "use"]


def use(gpu: Gpu | PathLike = "h100", *arguments: Any, **options: Any) -> Gpu:
    """Makes a simulated GPU the one that Triton compiles for and launches on, and returns it.

    It takes a Gpu, or the arguments to make one. `triton.runtime.driver.reset_active()` goes back to a real GPU.
    """
    if not isinstance(gpu, Gpu):
        gpu = Gpu(gpu, *arguments, **options)
    elif arguments or options:
        raise InputError("error: use() takes a Gpu or the arguments to make one, not both")
    install_hooks()
    triton.runtime.driver.set_active(SimulatedDriver(gpu))
    return gpu


def last_report() -> Report:
    """The report of the latest launch."""
    driver = active_driver()
    if driver is None or driver.last_report is None:
        raise InputError("error: no Triton kernel has been launched on the simulated GPU")
    return driver.last_report
