"""NumPy arrays with the few methods of a PyTorch tensor that Triton and kernels' wrappers call."""

from typing import Any

import numpy as np

from ..errors import InputError


class Tensor(np.ndarray):
    def data_ptr(self) -> int:
        return int(self.ctypes.data)

    def stride(self, axis: int | None = None) -> Any:
        """In elements, where NumPy's are in bytes."""
        if any(stride % self.itemsize for stride in self.strides):
            raise InputError(f"error: strides of {self.strides} bytes are not whole elements")
        strides = tuple(stride // self.itemsize for stride in self.strides)
        return strides if axis is None else strides[axis]

    def numel(self) -> int:
        return self.size

    def element_size(self) -> int:
        return self.itemsize

    def is_contiguous(self) -> bool:
        return self.flags.c_contiguous

    def clone(self) -> "Tensor":
        return self.copy()

    def copy_(self, other: np.ndarray) -> "Tensor":
        self[...] = other
        return self

    def zero_(self) -> "Tensor":
        self[...] = 0
        return self


def tensor(array: np.ndarray) -> Tensor:
    """A view that has `stride()` and `data_ptr()`, as `TensorDescriptor` needs. Launches take plain arrays too."""
    return array.view(Tensor)


def adapted(value: Any) -> Any:
    """An argument in a form that Triton knows."""
    if isinstance(value, np.ndarray):
        return tensor(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple):
        items = [adapted(item) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return value
