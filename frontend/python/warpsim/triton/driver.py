"""The driver that Triton sees. Its own NVIDIA backend compiles; the PTX is what runs."""

import itertools
import re
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.backends.nvidia.driver import ty_to_cpp

from ..errors import InputError
from ..gpu import Gpu
from ..report import Report
from .launcher import Launcher, LoadedKernel

WARP_SIZE = 32
# Triton keeps compiled kernels and limits by device number, so each simulated GPU takes one that no real GPU has.
_device_numbers = itertools.count(1000)


def active_driver() -> "SimulatedDriver | None":
    # Asking for `active` would make Triton look for a real GPU if none has been set.
    driver = triton.runtime.driver._active
    return driver if isinstance(driver, SimulatedDriver) else None


def _resources(cubin: bytes) -> tuple[int, int]:
    """The registers and the words of stack that ptxas gave each thread."""
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        command = [triton.knobs.nvidia.cuobjdump.path, "--dump-resource-usage", file.name]
        usage = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    registers, stack = (max(map(int, re.findall(rf"\b{key}:(\d+)", usage)), default=0) for key in ("REG", "STACK"))
    return registers, stack // 4


class Utils:
    def __init__(self, gpu: Gpu) -> None:
        self._config = gpu.config

    def get_device_properties(self, device: object = None) -> dict[str, int]:
        layout, sm, dram = (self._config[section] for section in ("layout", "sm", "dram"))
        tpcs = layout["gpcs"] * layout["tpcs_per_gpc"] - sum(layout["disabled_tpcs"][: layout["gpcs"]])
        return {
            "max_shared_mem": self._config["shared"]["max_per_block"],
            "max_num_regs": sm["registers"],
            "multiprocessor_count": tpcs * layout["sms_per_tpc"],
            "warpSize": WARP_SIZE,
            "sm_clock_rate": round(sm["clock_mhz"] * 1000),
            # CUDA states the clock of a bus that moves data twice a cycle.
            "mem_clock_rate": round(dram["clock_mhz"] * 1000 * dram["transfers_per_clock"] / 2),
            "mem_bus_width": dram["channels"] * dram["channel_bits"],
        }

    def load_binary(
        self, name: str, cubin: bytes, shared: int, device: int
    ) -> tuple[object, LoadedKernel, int, int, int]:
        sm = self._config["sm"]
        registers, spills = _resources(cubin)
        granules = triton.cdiv(max(registers, 1) * WARP_SIZE, sm["register_granule"])
        warps = sm["registers"] // (granules * sm["register_granule"])
        kernel = LoadedKernel(registers or None)
        return kernel, kernel, registers, spills, min(warps * WARP_SIZE, sm["max_threads_per_block"])

    def unload_module(self, module: object) -> None:
        """There is nothing to free but what Python frees."""

    def set_printf_fifo_size(self, size: int) -> None:
        """The simulated GPU keeps all that is printed."""


class SimulatedDriver(DriverBase):
    def __init__(self, gpu: Gpu) -> None:
        self.gpu = gpu
        self.utils = Utils(gpu)
        self.last_report: Report | None = None
        self.winners: weakref.WeakKeyDictionary[Any, dict[Any, Any]] = weakref.WeakKeyDictionary()
        self.tunings = 0  # how many winners have been found
        self._device = next(_device_numbers)

    @classmethod
    def is_active(cls) -> bool:
        return active_driver() is not None

    def launcher_cls(self, source: Any, metadata: Any) -> Launcher:
        return Launcher(self, source, metadata)

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("cuda", self.gpu.config["compute_capability"], WARP_SIZE)

    def get_device_capability(self, device: object = None) -> tuple[int, int]:
        return divmod(int(self.gpu.config["compute_capability"]), 10)

    def get_current_device(self) -> int:
        return self._device

    def set_current_device(self, device: object) -> None:
        """There is only the one."""

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def map_python_to_cpp_type(self, ty: str) -> str:
        return str(ty_to_cpp(ty))

    def get_device_interface(self) -> NoReturn:
        raise InputError(
            "error: the simulated GPU has no torch.cuda to time with\n"
            "hint: call warpsim.triton.use() before 'from triton.testing import do_bench', "
            "or use warpsim.triton.do_bench"
        )

    def milliseconds(self, function: Callable[[], object], untimed: float) -> float:
        reports = self.gpu.benchmark(function)
        return untimed if self.gpu.mode == "functional" else sum(report.duration_ns for report in reports) / 1e6

    def get_benchmarker(self) -> Callable[..., Sequence[float]]:
        """In functional mode all candidates tie, so the first that fits the GPU wins."""
        return lambda call, *, quantiles, **_: [self.milliseconds(call, untimed=0)] * len(quantiles)
