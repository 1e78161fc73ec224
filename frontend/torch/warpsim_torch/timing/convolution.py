"""Convolution as cuDNN does it, by an implicit matrix product with channels last; and PyTorch's own depthwise kernels."""
from dataclasses import dataclass
from math import prod

from .arithmetic import FREE, INTEGER_DIVIDE, Cost
from .call import Call, Kernel, Tensor, workspace
from .elementwise import dense
from .launch import Gpu, Launch, ceil_div
from .pooling import windows
from .registry import for_kernels, for_operators
from .sweep import Pass, Step, block_sum, sweep
from .tiles import Tile, has_warpgroups, tiled

_STEP_BYTES = 128  # of a row of a tile
_TILES = [(64, 64), (64, 128), (128, 64), (128, 128), (256, 64), (128, 256), (256, 128)]
_SETUP = Cost(700)  # a block divides its place into pixels, and finds which taps fall inside the image


@dataclass(frozen=True)
class _Convolution:
    """Of a transposed one, `x` is the output and `y` the input."""
    x: Tensor
    weight: Tensor
    y: Tensor
    groups: int
    strides: int  # their product
    has_tensor_cores: bool

    @property
    def taps(self) -> int:
        return prod(self.weight.shape[2:])

    @property
    def is_depthwise(self) -> bool:
        return self.groups > 1 and self.weight.shape[1] == 1

    @property
    def changes_layout(self) -> bool:
        """A pointwise convolution is a plain product in either layout."""
        is_last = self.x.is_channels_last or self.weight.is_channels_last or self.y.is_channels_last
        return self.has_tensor_cores and not is_last and self.taps * self.strides > 1


def _pixels(tensor: Tensor) -> int:
    return tensor.count // tensor.shape[1]


def _transpose(source: Tensor, target: Tensor, like: Tensor) -> Launch:
    """Each block turns a tile of 32 channels by 32 pixels in shared memory."""
    tiles = like.shape[0] * ceil_div(like.shape[1], 32) * ceil_div(prod(like.shape[2:]), 32)
    shape = [tiles, ceil_div(like.count, tiles)]
    return sweep([256], [Pass([source.viewed(shape)], after=Step(Cost(40), 0, 1)), Pass(outputs=[target.viewed(shape)])],
                 unroll=4)


def _product(c: _Convolution, gpu: Gpu, left: Tensor, right: Tensor, result: Tensor, rows: int, columns: int,
             channels: int, taps: int, *, may_split: bool = False) -> list[Launch]:
    """In each group, `rows` by `columns` sums of `taps` times `channels` products. A tap rereads the left operand."""
    item, by_warpgroups = left.item, c.has_tensor_cores and has_warpgroups(gpu)
    step_bytes = _STEP_BYTES if by_warpgroups else _STEP_BYTES // 2
    depth = 16 * ceil_div(channels * item, 16) * taps
    rate = 2048 if by_warpgroups else 1024 if c.has_tensor_cores else 64 * item  # of an SM, in 16-bit products a cycle

    def shape_of(tile: tuple[int, int]) -> tuple[float, int, int, int]:
        blocks, steps = ceil_div(rows, tile[0]) * ceil_div(columns, tile[1]) * c.groups, ceil_div(depth, step_bytes)
        splits = max(min(gpu.sm_count // blocks, steps // 8), 1) if may_split else 1
        cycles = max(prod(tile) * step_bytes / 2 / rate, sum(tile) * step_bytes / 64)
        return ceil_div(blocks * splits, gpu.sm_count) * (ceil_div(steps, splits) + 4) * cycles, *tile, splits

    _, tile_rows, tile_columns, splits = min(map(shape_of, _TILES))
    down, across, steps = ceil_div(rows, tile_rows), ceil_div(columns, tile_columns), ceil_div(depth, step_bytes * splits)
    grid, (group, split, row, column) = (c.groups, splits, down, across), range(4)
    sums = result if splits == 1 else workspace(3, "float32")

    def operand(tensor: Tensor, lines: int, own: list[int]) -> Tile:
        """As many tiles as the tensor has for these blocks, which they go through until their steps are done."""
        size = lines * min(step_bytes, depth)
        return Tile(tensor, size, own, min(max(round(tensor.count * item / size / prod(grid[dim] for dim in own)), 1), steps))

    warps, products = 8 if tile_rows * tile_columns > 64 * 128 else 4, tile_rows * tile_columns * step_bytes / 2
    stage_bytes = (tile_rows + tile_columns) * step_bytes
    stages = min(max(min(steps, gpu.shared_bytes_per_block // (2 if prod(grid) > gpu.sm_count else 1) // stage_bytes), 2),
                 8 if by_warpgroups else 3)
    plain = FREE if c.has_tensor_cores else Cost(products * 2 / item / (32 * warps)).in_type(left.dtype) * 1.1
    main = tiled(gpu, grid, steps, warps=warps, products=(products if c.has_tensor_cores else 0, 0), stages=stages,
                 shared_bytes=stages * stage_bytes + 1024, by_warpgroups=by_warpgroups, before=_SETUP,
                 each_step=plain + 40, after=Cost(3 * tile_rows * tile_columns / (32 * warps)),
                 left=operand(left, ceil_div(rows, down), [group, split, row]),
                 right=operand(right, ceil_div(columns, across), [group, split, column]),
                 result=Tile(sums, ceil_div(rows, down) * ceil_div(columns, across) * sums.item, [split, group, row, column]))
    if splits == 1:
        return [main]
    parts = sums.viewed([result.count, splits], [1, result.count])
    return [main, sweep([128], [Pass([parts]), Pass(outputs=[result.viewed([result.count, 1])])], vector=4, unroll=4,
                        rows_along_x=True)]


def _depthwise(c: _Convolution, result: Tensor, source: Tensor) -> Launch:
    """A thread keeps its weights and a few rows in registers, so that it loads little more than it stores."""
    return dense(result, [source.viewed([result.count])] if source.count >= result.count else [],
                 Cost(c.taps * 1.5 + 10))


def _with_layouts(c: _Convolution, inputs: list[Tensor], output: Tensor) -> tuple[list[Launch], list[Tensor], list[Launch]]:
    """The launches before and after the product, and its tensors, the output last."""
    tensors = [*inputs, output]
    changed = [workspace(number, tensor.dtype, *tensor.shape) if c.changes_layout and tensor.shape[1] > 1
               and prod(tensor.shape[2:]) > 1 else tensor for number, tensor in enumerate(tensors)]
    return ([_transpose(old, new, old) for old, new in zip(inputs, changed) if new is not old], changed,
            [_transpose(changed[-1], output, output)] if changed[-1] is not output else [])


def _forward(c: _Convolution, gpu: Gpu) -> list[Launch]:
    if c.is_depthwise:
        return [_depthwise(c, c.y, c.x)]
    before, (x, weight, y), after = _with_layouts(c, [c.x, c.weight], c.y)
    return before + _product(c, gpu, x, weight, y, _pixels(y), y.shape[1] // c.groups, weight.shape[1], c.taps) + after


def _input_gradient(c: _Convolution, gpu: Gpu) -> list[Launch]:
    if c.is_depthwise:
        return [_depthwise(c, c.x, c.y)]
    before, (y, weight, x), after = _with_layouts(c, [c.y, c.weight], c.x)
    return before + _product(c, gpu, y, weight, x, _pixels(x), weight.shape[1], y.shape[1] // c.groups,
                             ceil_div(c.taps, c.strides)) + after


def _weight_gradient(c: _Convolution, gpu: Gpu) -> list[Launch]:
    if c.is_depthwise:
        rows = [tensor.viewed([c.y.shape[1] * c.y.shape[0], prod(c.y.shape[2:])]) for tensor in (c.x, c.y)]
        return [sweep([128], [Pass(rows, cost=Cost(c.taps * 1.5), after=block_sum(128) * c.taps)], vector=4)]
    before, (y, x, weight), after = _with_layouts(c, [c.y, c.x], c.weight)
    return before + _product(c, gpu, y, x, weight, y.shape[1] // c.groups, weight.shape[1] * c.taps, _pixels(y), 1,
                             may_split=True) + after


def _convolution(call: Call, gpu: Gpu, x: Tensor, weight: Tensor, y: Tensor) -> _Convolution:
    has_tensor_cores = x.item == 2 or (x.item == 4 and gpu.capability >= 80 and call["allow_tf32"] is not False)
    return _Convolution(x, weight, y, call["groups"], prod(call["stride"]), has_tensor_cores)


@for_operators("cudnn_convolution cudnn_convolution_relu cudnn_convolution_add_relu cudnn_convolution_transpose convolution")
def _convolve(call: Call, gpu: Gpu) -> list[Launch]:
    if call.name.endswith("transpose") or call["transposed"]:
        return _input_gradient(_convolution(call, gpu, call.outputs[0], call["weight"], call[0]), gpu)
    return _forward(_convolution(call, gpu, call[0], call["weight"], call.outputs[0]), gpu)


@for_operators("convolution_backward")
def _convolve_backward(call: Call, gpu: Gpu) -> list[Launch]:
    gradient, (for_input, for_weight, for_bias) = call["grad_output"], call.results
    launches = []
    if for_input and call["transposed"]:
        launches += _forward(_convolution(call, gpu, gradient, call["weight"], for_input), gpu)
    elif for_input:
        launches += _input_gradient(_convolution(call, gpu, for_input, call["weight"], gradient), gpu)
    if for_weight:
        x, y = (gradient, call["input"]) if call["transposed"] else (call["input"], gradient)
        launches += _weight_gradient(_convolution(call, gpu, x, for_weight, y), gpu)
    if for_bias:
        rows = gradient.viewed([for_bias.count, _pixels(gradient)])
        launches.append(sweep([512], [Pass([rows], after=block_sum(512)), Pass(outputs=[for_bias.viewed([for_bias.count, 1])])], unroll=4))
    return launches


@for_kernels("conv_depthwise2d_forward_kernel conv_depthwise2d_forward_kernel_generic conv_depthwise2d_backward_kernel")
def _own_depthwise(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    weight = call["weight"]
    return windows(call.outputs[0], call[0], weight.shape[2:], blocks=kernel.blocks, threads=kernel.threads,
                   each_element=INTEGER_DIVIDE * 3 + 30, each_tap=Cost(6), weights=weight)


@for_kernels("conv_depthwise2d_grad_weight_kernel")
def _own_depthwise_weight_gradient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """A block for each weight goes through all of its channel."""
    gradient = call["grad_output"]
    taps, shape = kernel.blocks // gradient.shape[1], [gradient.shape[1], _pixels(gradient)]
    inputs = [tensor.viewed(shape).expanded([taps, *shape]) for tensor in (gradient, call["input"])]
    return sweep([kernel.threads], [Pass(inputs, cost=INTEGER_DIVIDE + 20, after=block_sum(kernel.threads))],
                 plane_blocks=taps)
