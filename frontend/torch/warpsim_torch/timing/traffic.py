"""Times an operator that has no stand-in of its own, by reading its inputs and writing its outputs once."""
from .call import Call
from .launch import Launch, ceil_div, launch, reads, writes

_STREAMS = 8  # kStreams in traffic.cu
_THREADS, _VECTORS_PER_THREAD, _VECTOR = 128, 4, 16


def plan_traffic(call: Call, threads: int | None = None) -> list[Launch]:
    """With `threads`, it is one of the operator's lesser kernels, whose threads take a vector of each tensor."""
    streams = [(tensor, is_written) for tensors, is_written in ((call.inputs, False), (call.outputs, True))
               for tensor in dict.fromkeys(tensors) if tensor.count]
    launches = []
    for first in range(0, len(streams), _STREAMS):
        group = streams[first:first + _STREAMS]
        sizes = [min(tensor.span, tensor.count * tensor.item, threads * _VECTOR if threads else tensor.span)
                 for tensor, _ in group]
        blocks = ceil_div(max(sizes), _THREADS * _VECTORS_PER_THREAD * _VECTOR)
        # Every block takes its share of every tensor, so that a few waves stand for all.
        described = [[(writes if is_written else reads)(tensor.viewed([size // tensor.item])), is_written,
                      ceil_div(size, _VECTOR * blocks), size % (1 << 32), size >> 32]
                     for (tensor, is_written), size in zip(group, sizes)]
        unused = [[reads(None), 0, 0, 0, 0]] * (_STREAMS - len(group))
        launches.append(launch("traffic.traffic", blocks, _THREADS, described + unused, len(group), 0))
    return launches
