"""Convolution as cuDNN does it, by an implicit matrix product with channels last; and PyTorch's depthwise kernels."""
from dataclasses import dataclass
from itertools import cycle
from math import prod

from .arithmetic import Cost
from .call import Call, Kernel, Tensor, workspace
from .elementwise import dense, fill
from .launch import Gpu, Launch, ceil_div
from .pooling import windows
from .registry import for_kernels, for_operators
from .sweep import Pass, Step, block_sum, sum_of_parts, sweep
from .tiles import Tile, has_warpgroups, tiled

_TILES = [(64, 64), (64, 128), (128, 64), (128, 128), (256, 64), (128, 256), (256, 128)]
_SETUP = Cost(900)  # a block divides its place into pixels, and finds which taps fall inside the image
_TURNING = 200  # instructions a step to transpose tiles of tf32, which warpgroups can read only one way
_GATHER = 20  # instructions to fetch one value on its own, with its bounds checked


@dataclass(frozen=True)
class _Convolution:
    """Of a transposed one, `x` is the output and `y` the input."""
    x: Tensor
    weight: Tensor
    y: Tensor
    groups: int
    stride: tuple[int, ...]
    allows_tensor_cores: bool

    @property
    def taps(self) -> int:
        return prod(self.weight.shape[2:])

    @property
    def strides(self) -> int:
        return prod(self.stride)

    @property
    def is_depthwise(self) -> bool:
        return self.groups > 1 and self.weight.shape[1] == 1

    @property
    def is_thin(self) -> bool:
        """A pixel is less than a vector, as in a network's first layer."""
        return self.x.shape[1] * self.x.item < 16 and self.taps > 1

    @property
    def has_tensor_cores(self) -> bool:
        return self.allows_tensor_cores and not (self.is_thin and self.taps <= 9)

    @property
    def is_channels_last(self) -> bool:
        return self.x.is_channels_last or self.weight.is_channels_last or self.y.is_channels_last

    @property
    def is_plain_product(self) -> bool:
        """A pointwise convolution is one in either layout, if its rows are aligned."""
        pixels = prod(self.x.shape[2:])
        return self.taps * self.strides == 1 and (self.is_channels_last or pixels % 2 == 0 or pixels == 1)

    @property
    def changes_layout(self) -> bool:
        return self.has_tensor_cores and not self.is_channels_last and not self.is_plain_product


@dataclass(frozen=True)
class _Product:
    """In each group, `rows` by `columns` sums of `depth` products."""
    left: Tensor
    right: Tensor
    result: Tensor
    groups: int
    rows: int
    columns: int
    depth: int
    gathers: bool = False  # the left operand, a value at a time
    may_split: bool = False  # along the depth, with a second kernel to add up the parts
    is_transposed: bool = False


def _pixels(tensor: Tensor) -> int:
    return tensor.count // tensor.shape[1]


def _transpose(source: Tensor, target: Tensor) -> Launch:
    """Each block turns a tile of 32 channels by 32 pixels in shared memory."""
    tiles = source.shape[0] * ceil_div(source.shape[1], 32) * ceil_div(prod(source.shape[2:]), 32)
    shape = [tiles, ceil_div(source.count, tiles)]
    return sweep([256], [Pass([source.viewed(shape)], after=Step(exchanges=1), unroll=4),
                         Pass(outputs=[target.viewed(shape)], unroll=4)])


def _multiply(c: _Convolution, p: _Product, gpu: Gpu) -> list[Launch]:
    item = p.left.item
    by_warpgroups = c.has_tensor_cores and has_warpgroups(gpu) and not (c.is_thin and p.left.shape == c.x.shape)
    turning = _TURNING if by_warpgroups and p.is_transposed and item == 4 else 0
    step_bytes = 128 if c.has_tensor_cores and not p.gathers else 64
    all_steps = ceil_div(p.depth * item, step_bytes)
    rate = 2048 if by_warpgroups else 1024 if c.has_tensor_cores else 32 * item  # an SM's, in 16-bit products a cycle

    def choice(tile: tuple[int, int]) -> tuple[float, int, int, int]:
        """About how long it takes: each step waits for the products, or for its tiles to come from L2.
        Adding up splits takes two more launches."""
        blocks = ceil_div(p.rows, tile[0]) * ceil_div(p.columns, tile[1]) * p.groups
        splits = max(min((4 if p.gathers else 1) * gpu.sm_count // blocks, all_steps // 8), 1) if p.may_split else 1
        cycles = max(prod(tile) * step_bytes / 2 / rate, sum(tile) * step_bytes / 64, 3 * turning)
        adding = 8000 + splits * p.result.count / 200 if splits > 1 else 0
        waves = ceil_div(blocks * splits, gpu.sm_count)
        return waves * (ceil_div(all_steps, splits) + 4) * cycles + adding, *tile, splits

    _, rows, columns, splits = min(map(choice, [(128, 128 // item)] if p.gathers else _TILES))
    down, across, steps = ceil_div(p.rows, rows), ceil_div(p.columns, columns), ceil_div(all_steps, splits)
    grid, (group, split, row, column) = (p.groups, splits, down, across), range(4)
    own_rows, own_columns = ceil_div(p.rows, down), ceil_div(p.columns, across)
    sums = p.result if splits == 1 else workspace(3, "float32")

    def operand(tensor: Tensor, lines: int, dims: list[int]) -> Tile:
        """As many tiles as the tensor has for these blocks, which go through them again for each tap."""
        size = lines * min(step_bytes, p.depth * item)
        return Tile(tensor, size, dims, min(max(round(tensor.span / size / prod(grid[dim] for dim in dims)), 1), steps))

    threads, products = 256 if rows * columns > 64 * 128 else 128, rows * columns * step_bytes / 2
    each_step = Cost(_GATHER * rows * step_bytes / item / threads if p.gathers else turning)
    if not c.has_tensor_cores:
        each_step += Cost(1.2 * products * 2 / item / threads).in_type(p.left.dtype)
    stage_bytes, is_one_wave = (rows + columns) * step_bytes, prod(grid) <= gpu.sm_count
    stages = min(max(min(steps, gpu.shared_bytes_per_block // (1 if is_one_wave else 2) // stage_bytes), 2),
                 8 if by_warpgroups else 3)
    main = tiled(gpu, grid, steps, warps=threads // 32, products=(products if c.has_tensor_cores else 0, 0),
                 stages=stages, shared_bytes=stages * stage_bytes + 1024, by_warpgroups=by_warpgroups,
                 before=_SETUP if is_one_wave and not c.is_plain_product else Cost(100), each_step=each_step,
                 after=Cost(2 * rows * columns / threads),
                 left=operand(p.left, own_rows, [group, split, row]),
                 right=operand(p.right, own_columns, [group, split, column]),
                 result=Tile(sums, own_rows * own_columns * sums.item, [split, group, row, column]))
    if splits == 1:
        return [main]
    return [fill(4 * p.result.count), main, sum_of_parts(p.result, sums, splits)]


def _packed(c: _Convolution) -> tuple[int, int, int]:
    """Groups, and the inputs and outputs of each. Narrow groups share a tile, most of whose products are of zeros."""
    inputs, outputs = c.weight.shape[1], c.y.shape[1] // c.groups
    together = min(max(128 // c.x.item // max(inputs, outputs), 1), c.groups)
    vector = 16 // c.x.item
    if c.is_thin:  # a pixel is padded to four channels; with many taps, each is a step of its own
        return 1, 4 if c.taps <= 64 else 4 * vector, c.y.shape[1]
    return ceil_div(c.groups, together), vector * ceil_div(inputs * together, vector), outputs * together


def _with_layouts(c: _Convolution, gpu: Gpu, inputs: list[Tensor], output: Tensor, *shape: int,
                  may_split: bool = False, is_transposed: bool = False) -> list[Launch]:
    """The product, between the kernels that move channels last and back."""
    def changed(number: int, tensor: Tensor) -> Tensor:
        is_moved = c.changes_layout and tensor.shape[1] > 1 and prod(tensor.shape[2:]) > 1
        return workspace(number, tensor.dtype, *tensor.shape) if is_moved else tensor

    left, right, result = (changed(*numbered) for numbered in enumerate([*inputs, output]))
    groups, rows, columns, depth = shape
    gathers = c.is_thin and c.taps <= 64 and inputs[0] is c.x
    product = _Product(left, right, result, groups, rows, columns, depth, gathers, may_split, is_transposed)
    return [*(_transpose(old, new) for old, new in zip(inputs, (left, right)) if new is not old),
            *_multiply(c, product, gpu), *([_transpose(result, output)] if result is not output else [])]


def _depthwise(result: Tensor, source: Tensor, instructions: float) -> Launch:
    """Windows overlap in registers or shared memory, so each tensor passes through L2 once."""
    return dense(result, [source.viewed([result.count])], Cost(instructions), per_thread=4)


def _forward(c: _Convolution, gpu: Gpu) -> list[Launch]:
    if c.is_depthwise:  # two channels at once, where they are adjacent and of 16 bits
        return [_depthwise(c.y, c.x, c.taps * (6 if c.is_channels_last and c.x.item == 2 else 10))]
    groups, inputs, outputs = _packed(c)
    return _with_layouts(c, gpu, [c.x, c.weight], c.y, groups, _pixels(c.y), outputs, inputs * c.taps)


def _input_gradient(c: _Convolution, gpu: Gpu) -> list[Launch]:
    if c.is_depthwise:
        return [_depthwise(c.x, c.y, 12 * c.taps)]
    # With a stride, the pixels of each of its cells are folded into channels.
    groups, inputs, outputs = _packed(c)
    taps = prod(ceil_div(size, step) for size, step in zip(c.weight.shape[2:], cycle(c.stride)))
    return _with_layouts(c, gpu, [c.y, c.weight], c.x, groups, ceil_div(_pixels(c.x), c.strides),
                         min(inputs, c.x.shape[1]) * c.strides, outputs * taps, is_transposed=True)


def _weight_gradient(c: _Convolution, gpu: Gpu) -> list[Launch]:
    if c.is_depthwise:
        sums = workspace(0, "float32", c.y.shape[0] * c.y.shape[1], c.taps)
        rows = [tensor.viewed([sums.shape[0], prod(c.y.shape[2:])]) for tensor in (c.x, c.y)]
        return [sweep([128], [Pass(rows, cost=Cost(12 * c.taps), after=block_sum(128)), Pass(outputs=[sums])]),
                dense(c.weight, [sums])]
    groups, inputs, outputs = _packed(c)
    return _with_layouts(c, gpu, [c.x, c.y], c.weight, groups, (min(inputs, 8) if c.is_thin else inputs) * c.taps,
                         outputs, _pixels(c.y), may_split=True, is_transposed=True)


def _convolution(call: Call, gpu: Gpu, x: Tensor, weight: Tensor, y: Tensor) -> _Convolution:
    allows_tf32 = x.item == 4 and gpu.capability >= 80 and call["allow_tf32"] is not False
    return _Convolution(x, weight, y, call["groups"], call["stride"], x.item == 2 or allows_tf32)


@for_operators("cudnn_convolution cudnn_convolution_relu cudnn_convolution_add_relu cudnn_convolution_transpose")
def _convolve(call: Call, gpu: Gpu) -> list[Launch]:
    if call.name.endswith("transpose"):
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
        launches.append(sweep([512], [Pass([rows], after=block_sum(512), unroll=4),
                                      Pass(outputs=[for_bias.viewed([for_bias.count, 1])])]))
    return launches


@for_kernels("conv_depthwise2d_forward_kernel conv_depthwise2d_forward_kernel_generic conv_depthwise2d_backward_kernel")
def _own_depthwise(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    weight = call["weight"]
    return windows(call.outputs[0], call[0], weight.shape[2:], kernel,
                   instructions=(130, 18) if "backward" in call.name else (120, 12), weights=weight)


@for_kernels("conv_depthwise2d_grad_weight_kernel")
def _own_depthwise_weight_gradient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """A block for each weight goes through all of its channel."""
    gradient = call["grad_output"]
    taps, shape = kernel.blocks // gradient.shape[1], [gradient.shape[1], _pixels(gradient)]
    inputs = [tensor.viewed(shape).expanded([taps, *shape]) for tensor in (gradient, call["input"])]
    return sweep([kernel.threads], [Pass(inputs, cost=Cost(34), after=block_sum(kernel.threads)),
                                    Pass(outputs=[workspace(0, "float32", shape[0], 1)])])
