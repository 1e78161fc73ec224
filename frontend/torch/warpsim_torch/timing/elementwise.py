"""PyTorch's three elementwise kernels, its fills and copies, and random numbers."""
import re
from collections.abc import Sequence

from .arithmetic import FREE, LOG, PHILOX, SQRT, Cost, conversions, function_cost
from .call import Call, Kernel, Tensor, workspace
from .launch import Gpu, Launch, ceil_div, launch, reads, writes
from .layout import layout
from .registry import for_kernels
from .sweep import Pass, sweep

_THREADS = 128
_TYPES = "uint8 int8 int16 int32 int64 float16 float32 float64 complex64 complex128 bool bfloat16".split()
_DENSE_SHAPES = [(16, 1), (16, 2), (16, 4), (8, 2), (8, 4), (4, 2), (4, 4), (2, 4)]  # bytes and vectors a thread
_OVERWRITERS = ("copy", "fill", "zero")


def _fits(tensor: Tensor, shape: Sequence[int]) -> bool:
    pairs = zip(tensor.shape[::-1], shape[::-1])
    return len(tensor.shape) <= len(shape) and all(own in (1, size) for own, size in pairs)


def _operands(call: Call, kernel: Kernel, per_thread: Sequence[int]) -> tuple[Tensor, list[Tensor], int]:
    """The output, the inputs and the elements a thread. An operator of several kernels has tensors that this one does
    not touch, so the output is the one that the grid fits."""
    fitting = [(tensor, each) for tensor in call.outputs + call.inputs for each in per_thread
               if ceil_div(tensor.count, each * kernel.threads) == kernel.blocks]
    given = call.inputs[1:] if call.function in _OVERWRITERS else call.inputs
    if fitting:
        output, each = fitting[0]
        if output not in call.outputs:
            output = workspace(0, output.dtype, *output.shape)
    else:  # a temporary, or a part of a tensor too large for one launch
        largest, each = max(call.outputs + call.inputs, key=lambda tensor: tensor.count), per_thread[0]
        count = kernel.blocks * kernel.threads * each
        output = largest.viewed([count]) if largest.count > 1 << 28 else workspace(0, largest.dtype, count)
        given = [tensor.viewed([count]) for tensor in given if tensor.count == largest.count]
    pointers = re.search(r"arrayIPcLm(\d)E", kernel.symbol)  # std::array<char*, N>
    most = min(int(pointers[1]) - 1, 3) if pointers else 3
    return output, [tensor.expanded(output.shape) for tensor in given if _fits(tensor, output.shape)][:most], each


def _cost(call: Call, output: Tensor, inputs: Sequence[Tensor]) -> Cost:
    return function_cost(call).in_type(max([*inputs, output], key=lambda tensor: tensor.item).dtype)


def dense(output: Tensor, inputs: Sequence[Tensor], cost: Cost = FREE, vector: int = 4, per_thread: int = 8) -> Launch:
    tensors = [output, *inputs]
    widest = max(tensor.item for tensor in tensors)
    width, vectors = min(_DENSE_SHAPES, key=lambda shape: (abs(shape[0] * shape[1] - per_thread * widest),
                                                           abs(shape[0] - vector * widest)))
    vector = max(width // widest, 1)
    count = ceil_div(output.count, vector)
    described = [[(reads if place else writes)(tensor.viewed([output.count])), vector * tensor.item, 0]
                 for place, tensor in enumerate(tensors)]
    return launch(f"elementwise.dense_{len(inputs)}_{width}x{vectors}", ceil_div(count, vectors * _THREADS), _THREADS,
                  count, (cost * (vector * vectors) - 16).work, described)


@for_kernels("vectorized_elementwise_kernel")
def _vectorized(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    output, inputs, each = _operands(call, kernel, (8, 16, 4))
    inputs = [tensor for tensor in inputs if tensor.span >= tensor.count * tensor.item]
    cost = _cost(call, output, inputs) + (conversions(output, *inputs) if inputs else 0)
    return dense(output, inputs, cost, kernel.numbers[0], each)


def _casting(kind: str, kernel: Kernel, output: Tensor, inputs: Sequence[Tensor], cost: Cost) -> Launch:
    tensors = [output, *inputs]
    described = [[(reads if place else writes)(tensor), _TYPES.index(tensor.dtype if tensor.dtype in _TYPES else
                  next(dtype for dtype in _TYPES if workspace(0, dtype).item == tensor.item)), tensor.item]
                 for place, tensor in enumerate(tensors)]
    return launch(f"casting.{kind}_casting_{len(inputs)}", kernel.blocks, _THREADS, output.count, cost.work, described,
                  layout(tensors))


@for_kernels("unrolled_elementwise_kernel unrolled_elementwise_kernel_for_multi_outputs")
def _unrolled(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    output, inputs, each = _operands(call, kernel, (4, 8))
    output, inputs = output.viewed([output.count]), [tensor.viewed([output.count]) for tensor in inputs]
    if all(tensor.dtype == output.dtype for tensor in inputs):  # it is here for its alignment
        return dense(output, inputs, _cost(call, output, inputs) + conversions(output, *inputs), 1, each)
    return _casting("dense", kernel, output, inputs, _cost(call, output, inputs) * each)


def strided(output: Tensor, inputs: Sequence[Tensor], cost: Cost, per_thread: int) -> Launch:
    tensors = [output, *inputs]
    width = min(max(tensor.item for tensor in tensors), 8)
    return launch(f"elementwise.strided_{len(inputs)}_{width}", ceil_div(output.count, per_thread * _THREADS), _THREADS,
                  output.count, per_thread, cost.work, writes(output), list(map(reads, inputs)), layout(tensors))


@for_kernels("elementwise_kernel")
def _strided(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    output, inputs, each = _operands(call, kernel, (2,) if kernel.numbers[1] <= 2 else (4,))
    if inputs and "gpu_kernel_impl" in kernel.symbol and "gpu_kernel_impl_nocast" not in kernel.symbol:
        return _casting("strided", kernel, output, inputs, _cost(call, output, inputs))
    return strided(output, inputs, _cost(call, output, inputs), each)


def fill(size: int, target: Tensor | None = None) -> Launch:
    return dense((target or workspace(0, "uint8")).viewed([size // (target.item if target else 1)]), [], per_thread=16)


@for_kernels("memset")
def _memset(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return fill(kernel.grid[0], next((tensor for tensor in call.outputs if tensor.span == kernel.grid[0]), None))


@for_kernels("memcpy")
def _memcpy(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    def whole(tensors: Sequence[Tensor], number: int) -> Tensor:
        own = next((tensor for tensor in tensors if tensor.span == kernel.grid[0]), workspace(number, "uint8"))
        return Tensor((ceil_div(kernel.grid[0], 4),), (1,), "int32", own.buffer, own.offset)

    return dense(whole(call.outputs, 0), [whole(call.inputs[::-1], 1)])


def _by_threads(kernel: Kernel, tensor: Tensor, vector: int = 1) -> Tensor:
    """As a grid-stride loop takes it: a row for each block, in which its threads take a column on each trip."""
    width = min(kernel.threads * vector, tensor.count)
    trips = ceil_div(tensor.count, kernel.blocks * width)
    return tensor.viewed([min(kernel.blocks, ceil_div(tensor.count, width * trips)), trips * width])


@for_kernels("elementwise_kernel_with_index")
def _arange(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return sweep([kernel.threads], [Pass(outputs=[_by_threads(kernel, call.outputs[0])], cost=Cost(4))])


@for_kernels("distribution_elementwise_grid_stride_kernel kernelPointwiseApply2 kernelPointwiseApply1")
def _random(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    box_muller = (LOG + SQRT + Cost(8, 2)) * 0.5
    cost = PHILOX * 0.25 + (box_muller if "normal" in call.name else Cost(4)) + 12
    return sweep([kernel.threads], [Pass(outputs=[_by_threads(kernel, call.outputs[0])], cost=cost, unroll=4)])


@for_kernels("fused_dropout_kernel_vec fused_dropout_kernel")
def _dropout(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    vector = kernel.numbers[1] if kernel.name.endswith("vec") else 4
    source, *outputs = (_by_threads(kernel, tensor, vector) for tensor in (call[0], *call.outputs))
    return sweep([kernel.threads], [Pass([source], outputs, PHILOX * 0.25 + 8)], vector=vector)
