"""Which planner stands in for which of PyTorch's kernels, or for which whole operators."""
from collections.abc import Callable

from .call import Call, Kernel
from .launch import Gpu, Launch

KernelPlanner = Callable[[Call, Kernel, Gpu], Launch]
OperatorPlanner = Callable[[Call, Gpu], list[Launch]]

KERNELS: dict[str, KernelPlanner] = {}
OPERATORS: dict[str, OperatorPlanner] = {}


def for_kernels(names: str) -> Callable[[KernelPlanner], KernelPlanner]:
    def register(planner: KernelPlanner) -> KernelPlanner:
        KERNELS.update(dict.fromkeys(names.split(), planner))
        return planner
    return register


def for_operators(names: str) -> Callable[[OperatorPlanner], OperatorPlanner]:
    """For those that call a closed library, whose launches cannot be seen."""
    def register(planner: OperatorPlanner) -> OperatorPlanner:
        OPERATORS.update(dict.fromkeys(names.split(), planner))
        return planner
    return register


def planner_of(kernel: Kernel) -> KernelPlanner:
    """The memory-efficient attention kernels have their types and tiles in their names."""
    return KERNELS[kernel.name[:len("fmha_cutlassF")] if kernel.name.startswith("fmha_") else kernel.name]
