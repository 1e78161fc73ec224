"""Layout, in operator.cuh: how a kernel finds an element of tensors that are not dense."""
from collections.abc import Sequence

from .call import Tensor

_MOST_DIMS = 8

Dim = tuple[int, list[int]]  # a size, and each tensor's stride in bytes


def coalesced(tensors: Sequence[Tensor], in_order: bool = False) -> list[Dim]:
    """The dimensions that tensors of one shape share, fastest first, with neighbours joined where all allow it.

    The fastest is the last, if `in_order`; otherwise the one in which the first tensor has the least stride.
    """
    dims = [(size, [tensor.strides[dim] * tensor.item for tensor in tensors])
            for dim, size in reversed(list(enumerate(tensors[0].shape))) if size > 1]
    if not in_order:
        dims.sort(key=lambda dim: [step for step in dim[1] if step][:1])
    joined: list[Dim] = []
    for size, strides in dims:
        if joined and strides == [joined[-1][0] * step for step in joined[-1][1]]:
            joined[-1] = (joined[-1][0] * size, joined[-1][1])
        else:
            joined.append((size, strides))
    return joined


def layout(tensors: Sequence[Tensor], in_order: bool = False) -> list[object]:
    """Elements past the last come round to the first, so no offset leaves its tensor."""
    dims = [(min(size, 1 << 30), strides) for size, strides in coalesced(tensors, in_order)[:_MOST_DIMS]]
    padded = dims + [(1, [0] * len(tensors))] * (_MOST_DIMS - len(dims))
    return [max(len(dims), 1), [_divider(size) for size, _ in padded], [strides for _, strides in padded]]


def _divider(size: int) -> list[int]:
    """Granlund and Montgomery's division by a multiply and a shift."""
    shift = (size - 1).bit_length()
    return [size, (((1 << shift) - size) << 32) // size + 1, shift]
