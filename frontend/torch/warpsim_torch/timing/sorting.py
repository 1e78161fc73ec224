"""Scans, sorts and top-k, most of which PyTorch leaves to CUB."""
from math import isqrt, prod

from .arithmetic import FREE, INTEGER_DIVIDE, Cost, function_cost
from .call import Call, Kernel, Tensor, tensors_in, workspace
from .indexing import GATHER, indexed
from .launch import Gpu, Launch, ceil_div
from .registry import for_kernels
from .sweep import Pass, Step, halvings, sweep, warp_sum

_DIGITS = 256  # of a radix pass


def _rows(call: Call) -> tuple[int, int]:
    """How many slices are sorted or scanned, and their length."""
    length = call[0].shape[call["dim"]] if call[0].shape else 1
    return call[0].count // length, length


def _keys(call: Call) -> Tensor:
    """What is sorted: an operator's own input, or the indices by which it will add rows up."""
    return [*tensors_in(call["indices"]), *call.inputs, *call.outputs][0]


def _tiles(tensor: Tensor, kernel: Kernel, count: int) -> Tensor:
    return tensor.viewed([kernel.blocks, ceil_div(count, kernel.blocks)])


def _block_scan(threads: int) -> Step:
    return warp_sum(32, Cost(2)) + Step(Cost(2 * threads // 32), 0, 1)


def _look_back(kernel: Kernel, gpu: Gpu, window: int) -> Pass:
    """A tile adds up those before it, `window` at a time, until it meets one that already has its own total. Tiles
    that start together all do so at once, so the n-th takes about the root of 2n turns."""
    turns = 1 + isqrt(2 * min(kernel.blocks - 1, 2 * gpu.sm_count) // window)
    return Pass([workspace(0, "int32", kernel.blocks, turns * kernel.threads)], cost=Cost(12))


@for_kernels("""fill ComputeFusedParamsCUDAKernel ComputeBackwardFusedParamsCUDAKernel GammaBetaBackwardCUDAKernel1
                GammaBetaBackwardCUDAKernel2 DeviceScanInitKernel DeviceScanByKeyInitKernel DeviceCompactInitKernel
                computeBlockwiseKthCounts krn_partials_per_segment krn_partial_segment_offset
                krn_partial_to_segment_idx Compute1dBackwardFusedParamsCUDAKernel GammaBeta1dBackwardCUDAKernel1
                GammaBeta1dBackwardCUDAKernel2 randperm_handle_duplicate_keys_kernel
                compute_num_of_partial_segments _assert_async_cuda_kernel nll_loss2d_forward_size_average_kernel""")
def _bookkeeping(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """A thread for each of a few counts or coefficients. Those that set up another kernel read nothing."""
    values = workspace(0, "int32", kernel.blocks, kernel.threads)
    return sweep([kernel.threads], [Pass([] if "Init" in kernel.name or kernel.name == "fill" else [values], [values])])


@for_kernels("""DeviceRadixSortExclusiveSumKernel RadixSortScanBinsKernel lpnorm_cleanup lpmax_cleanup
                computeBlockwiseWithinKCounts""")
def _sum_of_counts(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    counts = workspace(0, "int32", kernel.blocks, kernel.threads)
    return sweep([kernel.threads], [Pass([counts], after=_block_scan(kernel.threads)), Pass(outputs=[counts])])


@for_kernels("tensor_kernel_scan_innermost_dim tensor_kernel_scan_innermost_dim_with_indices")
def _scan_along_rows(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """Two values a thread go into shared memory, where Sklansky's network takes a barrier for each doubling."""
    source, target = (tensor.viewed(_rows(call)) for tensor in (call[0], call.outputs[0]))
    network = Step(function_cost(call) + 23, 1, 1) * (halvings(kernel.block[0]) + 1) + Step(Cost(50), 0, 2)
    return sweep(kernel.block, [Pass([source], [target], each_trip=network)], vector=2)


@for_kernels("tensor_kernel_scan_outer_dim tensor_kernel_scan_outer_dim_with_indices")
def _scan_across_rows(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    shape, dim = call[0].shape, call["dim"] % len(call[0].shape)
    inner = prod(shape[dim + 1:])
    source, target = (tensor.viewed([prod(shape[:dim]), inner, shape[dim]], [shape[dim] * inner, 1, inner])
                      for tensor in (call[0], call.outputs[0]))
    return sweep([kernel.threads], [Pass([source], [target], function_cost(call) + 6)], rows_along_x=True)


@for_kernels("DeviceScanKernel DeviceScanByKeyKernel DeviceUniqueByKeySweepKernel")
def _device_scan(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    if call.function.startswith(("cum", "logcum")):
        source, target = (_tiles(tensor, kernel, tensor.count) for tensor in (call[0], call.outputs[0]))
    else:
        source = target = workspace(1, "int32", kernel.blocks, 8 * kernel.threads)
    transpose = Step(Cost(60), 0, 1)
    passes = [Pass([source], cost=Cost(5), after=transpose + _block_scan(kernel.threads), unroll=16),
              *[_look_back(kernel, gpu, 32)] * (kernel.blocks > 1), Pass(outputs=[target], cost=Cost(5), unroll=16)]
    return sweep([kernel.threads], passes)


@for_kernels("fill_index_and_segment_kernel fill_reverse_indices_kernel")
def _number_elements(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return sweep([kernel.threads], [Pass(outputs=[workspace(2, "int64", kernel.blocks, kernel.threads)])])


@for_kernels("DeviceRadixSortHistogramKernel DeviceRadixSortUpsweepKernel")
def _histogram(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """Blocks take tiles of 16 keys a thread, count every digit in shared memory, and add their counts to the total."""
    keys = _keys(call)
    tiles = min(ceil_div(keys.count, 16 * kernel.threads), kernel.blocks)
    bins = Step(Cost(40), 8, 2) * keys.item
    return sweep([kernel.threads], [Pass([keys.viewed([tiles, ceil_div(keys.count, tiles)])], cost=Cost(5 * keys.item),
                                         each_trip=Step(shuffles=4 * keys.item), after=bins, unroll=16),
                                    Pass(outputs=[workspace(0, "int32", tiles, 2 * _DIGITS * keys.item)])])


def _pairs(call: Call, kernel: Kernel, turn: int) -> tuple[Tensor, Tensor]:
    """Keys and their places, which go back and forth between two buffers."""
    keys = _keys(call)
    return (_tiles(workspace(3 + turn % 2, keys.dtype), kernel, keys.count),
            _tiles(workspace(2 if turn % 2 == 0 else 5, "int64"), kernel, keys.count))


def _turn(kernel: Kernel) -> int:
    return sum(earlier.name == kernel.name for earlier in kernel.earlier)


@for_kernels("DeviceRadixSortOnesweepKernel")
def _radix_pass(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """A warp ranks its keys by a vote on each of eight bits. Keys, and then values, are ordered in shared memory."""
    (keys, values), (new_keys, new_values) = (_pairs(call, kernel, _turn(kernel) + later) for later in range(2))
    each = ceil_div(keys.shape[1], kernel.threads)
    ranking = Step(Cost(50), 3) * each + _block_scan(_DIGITS) + Step(Cost(100), 0, 4)
    return sweep([kernel.threads], [Pass([keys], cost=Cost(10), after=ranking, unroll=16), _look_back(kernel, gpu, 1),
                                    Pass(outputs=[new_keys], cost=Cost(14), after=Step(exchanges=1), unroll=16),
                                    Pass([values], cost=Cost(4), after=Step(exchanges=1), unroll=16),
                                    Pass(outputs=[new_values], cost=Cost(14), unroll=16)])


@for_kernels("DeviceSegmentedRadixSortKernel DeviceRadixSortDownsweepKernel")
def _segmented_radix_pass(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """A block counts its whole segment's digits, and then goes through it again a tile at a time."""
    (keys, values), moved = (_pairs(call, kernel, _turn(kernel) + later) for later in range(2))
    return sweep([kernel.threads], [Pass([keys], cost=Cost(8), after=_block_scan(kernel.threads), unroll=4),
                                    Pass([keys, values], moved, Cost(50), each_trip=Step(exchanges=2), unroll=4)])


@for_kernels("sort_postprocess_kernel")
def _unscramble(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    values, (rows, length) = call.outputs[0], _rows(call)
    return indexed(GATHER, values.viewed([rows, length]), [call.outputs[1].viewed([rows, length])],
                   call[0].viewed([rows, length], [length, 0]), length, 1, threads=kernel.threads, per_thread=1,
                   cost=INTEGER_DIVIDE * 2)


@for_kernels("radixSortKVInPlace warpMergeSortKVInPlace bitonicSortKVInPlace DeviceRadixSortSingleTileKernel")
def _sort_in_block(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    """Rows are padded to a size that the kernel was compiled for."""
    keys = call.outputs[0] if call["dim"] is not None else _keys(call)
    (x, y, _), rows = kernel.block, kernel.blocks * kernel.block[1]
    pair = [tensor.viewed([rows, ceil_div(keys.count, rows)]) for tensor in (keys, workspace(2, "int64"))]
    if kernel.name.startswith("bitonic"):
        stages = halvings(2 * x)
        sorting = Step(Cost(24), 2, 1) * (stages * (stages + 1) // 2)
    else:  # four bits at a time
        each = kernel.numbers[3] if kernel.name.startswith("radix") else ceil_div(pair[0].shape[1], x)
        sorting = (Step(Cost(29)) * each + _block_scan(x) + Step(Cost(50), each // 2, 3)) * (2 * keys.item)
    return sweep((x, y), [Pass(pair, cost=Cost(8), after=sorting, unroll=4),
                          Pass(outputs=pair, cost=Cost(8), unroll=4)])


@for_kernels("computeBlockDigitCounts")
def _count_digits(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    return sweep([kernel.threads], [Pass([_tiles(call[0], kernel, call[0].count)], cost=Cost(20),
                                         after=Step(INTEGER_DIVIDE * 3, 0, 2)),
                                    Pass(outputs=[workspace(0, "int16", kernel.blocks, _DIGITS)])])


@for_kernels("computeDigitCumSum")
def _sum_digits(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    counts = workspace(0, "int16", kernel.blocks, kernel.earlier[-1].blocks // kernel.blocks * _DIGITS)
    return sweep([kernel.threads], [Pass([counts], after=_block_scan(kernel.threads), unroll=16),
                                    Pass(outputs=[workspace(1, "int32", kernel.blocks, _DIGITS)])])


@for_kernels("gatherTopK")
def _gather_top(call: Call, kernel: Kernel, gpu: Gpu) -> Launch:
    values = _tiles(call[0], kernel, call[0].count)
    result = Pass(outputs=[_tiles(call.outputs[0], kernel, call.outputs[0].count)])
    if kernel.earlier:  # which have found the k-th value
        return sweep([kernel.threads], [Pass([values], cost=Cost(60), each_trip=Step(shuffles=5, exchanges=2)), result])
    # It is found two bits at a time, until one value is left: about as many bits as the row's length and the exponent.
    rounds = min(halvings(values.shape[1]) + 8, 8 * values.item) // 2
    selecting = Pass([values], cost=Cost(40 * rounds), each_trip=Step(shuffles=2 * rounds),
                     after=Step(Cost(50), 4, 3) * rounds)
    return sweep([kernel.threads], [selecting, Pass([values], cost=Cost(160), each_trip=Step(FREE, 10, 8)), result])
