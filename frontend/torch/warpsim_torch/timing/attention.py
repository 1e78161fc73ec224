"""Fused attention: FlashAttention-2, the memory-efficient kernels, and cuDNN's."""
from collections.abc import Sequence
from dataclasses import dataclass

from .arithmetic import DIVIDE, EXP, FREE, LOG, PHILOX, Cost
from .call import Call, Kernel, Tensor, workspace
from .elementwise import dense, fill
from .launch import Gpu, Launch, ceil_div, floor_power_of_two
from .registry import for_kernels, for_operators
from .sweep import Pass, Step, sum_of_parts, sweep
from .tiles import Tile, has_warpgroups, tiled


@dataclass(frozen=True)
class _Attention:
    query: Tensor
    key: Tensor
    value: Tensor
    output: Tensor
    mask: Tensor | None
    batch: int
    key_heads: int
    group: int  # the query heads that share one of those
    queries: int
    keys: int
    depth: int
    is_causal: bool
    has_dropout: bool

    @property
    def row_bytes(self) -> int:
        return self.depth * self.query.item

    @property
    def is_triangular(self) -> bool:
        return self.is_causal and self.queries == self.keys

    def products(self, rows: int, columns: int) -> float:
        """Single precision takes three products of tf32, each at half the rate."""
        return rows * columns * 32 * ceil_div(self.depth, 32) * (6 if self.query.item == 4 else 1)

    def mask_tile(self, rows: int, columns: int, steps: int, batch: int, heads: list[int], tiles: int) -> Tile | None:
        """The last three are dimensions of the grid."""
        if self.mask is None:
            return None
        by_batch, by_head, by_row, _ = self.mask.expanded([self.batch, self.key_heads * self.group, self.queries,
                                                           self.keys]).strides
        dims = [batch] * bool(by_batch) + heads * bool(by_head) + [tiles] * bool(by_row)
        return Tile(self.mask, rows * columns * self.mask.item, dims, steps if by_row else 1)

    def score_cost(self) -> Cost:
        """For each score, beside the softmax."""
        return (Cost(1.5) if self.mask else FREE) + (PHILOX * (1 / 8) + 3 if self.has_dropout else FREE)


def _attention(call: Call) -> _Attention:
    query, key = call["query"], call["key"]
    if "cudnn" not in call.name:  # PyTorch's own kernels have the heads after the sequence
        query, key = (tensor.expanded([1, *tensor.shape][-4:]).permuted(0, 2, 1, 3) for tensor in (query, key))
    batch, heads, queries, depth = query.shape
    return _Attention(query, key, call["value"], call.outputs[0], call["attn_bias"] or call["bias"], batch,
                      key.shape[1], heads // key.shape[1], queries, key.shape[2], depth,
                      bool(call["is_causal"] or call["custom_mask_type"]) and queries > 1, bool(call["dropout_p"]))


@dataclass(frozen=True)
class _Form:
    """How a kernel divides the work, and what it spends beside its products and its softmax."""
    rows: int  # queries
    columns: int  # keys
    warps: int
    shared_bytes: int
    registers: int = 255
    stages: int = 2
    by_warpgroups: bool = False
    setup: Cost = Cost(500)  # finding a block's tiles in each tensor
    each_step: Cost = Cost(60)
    each_score: Cost = FREE

    def grid(self, tiles: int, *others: int) -> tuple[list[int], list[int]]:
        """The sizes, slowest first, and where each has gone. cuDNN starts the longest tiles of all heads first."""
        if self.by_warpgroups:
            return [tiles, *others], list(range(1 + len(others)))
        return [*others, tiles], [len(others), *range(len(others))]

    def launch(self, a: _Attention, gpu: Gpu, grid: Sequence[int], steps: int, products: tuple[int, int],
               causal_dim: int | None, results: int, **tiles: Tile | None) -> Launch:
        one, threads = a.products(self.rows, self.columns), 32 * self.warps
        each_step = self.each_step + (a.score_cost() + self.each_score) * (self.rows * self.columns / threads)
        return tiled(gpu, grid, steps, warps=self.warps, products=(products[0] * one, products[1] * one),
                     stages=self.stages, shared_bytes=self.shared_bytes, registers=self.registers,
                     by_warpgroups=self.by_warpgroups, scores=self.rows * self.columns, causal_dim=causal_dim,
                     before=self.setup, after=DIVIDE * 2 + LOG + 3 * results * a.depth / threads,
                     each_step=each_step, **tiles)


def _forward(a: _Attention, gpu: Gpu, form: _Form, splits: int = 1, packs_heads: bool = False) -> Launch:
    """A block has a tile of queries, and takes a tile of keys at a step. In decoding, a group's heads are its rows."""
    group, queries = (1, a.group * a.queries) if packs_heads else (a.group, a.queries)
    tiles, steps = ceil_div(queries, form.rows), ceil_div(ceil_div(a.keys, form.columns), splits)
    rows, columns = ceil_div(queries, tiles), ceil_div(a.keys, steps * splits)
    grid, (tile, batch, head, member, split) = form.grid(tiles, a.batch, a.key_heads, group, splits)
    result = a.output if splits == 1 else workspace(0, "float32")
    return form.launch(a, gpu, grid, steps, (1, 1), tile if a.is_triangular else None, form.rows,
                       held=Tile(a.query, rows * a.row_bytes, [batch, head, member, tile]),
                       left=Tile(a.key, columns * a.row_bytes, [batch, head, split], steps),
                       right=Tile(a.value, columns * a.row_bytes, [batch, head, split], steps),
                       direct=a.mask_tile(rows, columns, steps, batch, [head, member], tile),
                       result=Tile(result, rows * a.depth * result.item, [split, batch, head, member, tile]))


def _merge_splits(a: _Attention, splits: int) -> Launch:
    """Each split's result is weighted by its share of the sum of exponentials."""
    return sum_of_parts(a.output, workspace(0, "float32"), splits, EXP * 2 + LOG + 160)


def _sums(a: _Attention) -> Tensor:
    """The queries' gradient, which every block of keys adds to."""
    return workspace(1, "float32", a.query.count)


def _backward(a: _Attention, call: Call, gpu: Gpu, form: _Form, splits: int | None = None) -> Launch:
    """A block has a tile of keys, and takes queries a tile at a step: two products before the softmax, three after."""
    tiles, steps = ceil_div(a.keys, form.columns), ceil_div(a.queries, form.rows)
    rows, columns = ceil_div(a.queries, steps), ceil_div(a.keys, tiles)
    is_triangular, period = a.is_triangular, steps
    if splits is not None and splits < tiles:  # a block takes several tiles of keys in turn
        steps = ceil_div((steps + 1) * tiles, 2 * splits) if is_triangular else steps * ceil_div(tiles, splits)
        tiles, is_triangular = splits, False
    grid, (tile, batch, head, member) = form.grid(tiles, a.batch, a.key_heads, a.group)
    heads = [batch, head, member]
    return form.launch(a, gpu, grid, steps, (2, 3), tile if is_triangular else None, 2 * form.columns,
                       held=Tile(a.key, 2 * columns * a.row_bytes, [batch, head, tile]),
                       left=Tile(a.query, rows * a.row_bytes, heads, period),
                       right=Tile(call[0], rows * a.row_bytes, heads, period),
                       direct=a.mask_tile(rows, columns, period, batch, [head, member], tile),
                       added=Tile(_sums(a), rows * a.depth * 4, heads, period),
                       result=Tile(call.outputs[1], 2 * columns * a.row_bytes, [*heads, tile]))


def _begin_backward(a: _Attention, call: Call) -> Launch:
    """Each row's sum of the output times its gradient; and the queries' gradient is cleared."""
    return dense(_sums(a), [call[0], call["out"]], Cost(20))


def _end_backward(a: _Attention, call: Call) -> Launch:
    """The sums lie as the tensor cores hold them, and are put in order through shared memory."""
    shape = [ceil_div(a.query.count, 8192), min(a.query.count, 8192)]
    return sweep([256], [Pass([_sums(a).viewed(shape)], cost=Cost(6), after=Step(Cost(100), 0, 1), unroll=4),
                         Pass(outputs=[call.outputs[0].viewed(shape)], cost=Cost(4), unroll=4)], vector=2)


def _flash_form(kernel: Kernel, each_score: int) -> _Form:
    _, rows, columns, warps = kernel.numbers[:4]
    return _Form(rows, columns, warps, kernel.shared_bytes, each_score=Cost(each_score))


@for_kernels("flash_fwd_kernel flash_fwd_splitkv_kernel")
def _flash(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    a = _attention(call)
    heads = a.batch * a.key_heads * (1 if a.queries == 1 else a.group)
    return _forward(a, gpu, _flash_form(kernel, 1), max(kernel.blocks // (kernel.grid[0] * heads), 1), a.queries == 1)


@for_kernels("flash_fwd_splitkv_combine_kernel")
def _flash_merge(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return _merge_splits(_attention(call), kernel.earlier[-1].grid[1])


@for_kernels("flash_bwd_dot_do_o_kernel")
def _flash_begin_backward(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return _begin_backward(_attention(call), call)


@for_kernels("flash_bwd_dq_dk_dv_loop_seqk_parallel_kernel")
def _flash_backward(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return _backward(_attention(call), call, gpu, _flash_form(kernel, 10))


@for_kernels("flash_bwd_convert_dq_kernel")
def _flash_end_backward(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return _end_backward(_attention(call), call)


def _efficient_form(a: _Attention, kernel: Kernel, rows: int, columns: int, products: int, registers: int) -> _Form:
    """Each product sets up a pipeline of its own, and fetches its operands only then. In single precision, each
    operand is split into two of tf32 as it leaves shared memory."""
    splitting = a.products(rows, columns) / kernel.threads / 12 if a.query.item == 4 else 0
    return _Form(rows, columns, kernel.threads // 32, kernel.shared_bytes, min(registers, 65536 // kernel.threads),
                 stages=1, setup=Cost(500 * products), each_step=Cost(420 + splitting) * products)


@for_kernels("fmha_cutlassF")
def _efficient(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    a = _attention(call)
    rows, columns = kernel.numbers[1:3]
    return _forward(a, gpu, _efficient_form(a, kernel, rows, columns, 2, 168 if a.query.item == 4 else 128))


@for_kernels("fmha_cutlassB")
def _efficient_backward(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    a = _attention(call)
    rows, columns = kernel.numbers[3:5]
    return _backward(a, call, gpu, _efficient_form(a, kernel, rows, columns, 5, 232), kernel.grid[0])


@for_operators("_scaled_dot_product_cudnn_attention _cudnn_attention_forward")
def _cudnn(call: Call, gpu: Gpu) -> list[Launch]:
    a = _attention(call)
    if a.queries == 1:  # a long context is split until there are about two blocks an SM
        tiles, heads = ceil_div(a.keys, 128), a.batch * a.key_heads
        splits = min(floor_power_of_two(2 * gpu.sm_count // heads), tiles) if tiles > 4 else 1
        main = _forward(a, gpu, _Form(16, 128, 4, 2 * 128 * a.row_bytes, registers=0), splits, packs_heads=True)
        return [main, _merge_splits(a, splits)] if splits > 1 else [main]
    if not has_warpgroups(gpu):
        return [_forward(a, gpu, _Form(128, 64, 4, 384 * a.row_bytes))]
    # The counter from which blocks take their tiles is cleared first.
    return [fill(4), _forward(a, gpu, _Form(128, 128, 8, 0, by_warpgroups=True, setup=Cost(150), each_step=FREE))]


@for_operators("_scaled_dot_product_cudnn_attention_backward _cudnn_attention_backward")
def _cudnn_backward(call: Call, gpu: Gpu) -> list[Launch]:
    a = _attention(call)
    form = _Form(64, 128 if a.depth <= 128 else 64, 8, 0, by_warpgroups=has_warpgroups(gpu), each_score=Cost(6))
    return [fill(4), _begin_backward(a, call), _backward(a, call, gpu, form), _end_backward(a, call)]
