"""Operators for test_stand_ins.py. `recorded` replays each case that a card has timed; `odd` tries awkward shapes."""

import json
import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import bfloat16, float16, float32, float64, int64
from torch.nn.attention import SDPBackend, sdpa_kernel


def make(*shape, dtype=bfloat16, last=False):
    layout = torch.channels_last if last else torch.contiguous_format
    return torch.empty(shape, dtype=dtype, device="cuda", memory_format=layout)


def forward(function, *inputs):
    return lambda: function(*inputs)


def both_ways(function, *inputs):
    wanted = [x.requires_grad_() for x in inputs if x.is_floating_point()]

    def step():
        y = function(*inputs)
        torch.autograd.grad(y, wanted, torch.empty_like(y))

    return step


def attention(backend, batch, heads, queries, keys, depth, dtype=bfloat16, key_heads=None, **options):
    def attend(*inputs):
        with sdpa_kernel(backend):
            return F.scaled_dot_product_attention(*inputs, enable_gqa=key_heads is not None, **options)

    inputs = [make(batch, heads, queries, depth, dtype=dtype)]
    inputs += [make(batch, key_heads or heads, keys, depth, dtype=dtype) for _ in range(2)]
    return (both_ways if queries > 1 else forward)(attend, *inputs)


def convolution(batch, inputs, outputs, size, taps, stride=1, groups=1, **kind):
    return both_ways(
        lambda x, w: F.conv2d(x, w, None, stride, taps // 2, 1, groups),
        make(batch, inputs, size, size, **kind),
        make(outputs, inputs // groups, taps, taps, **kind),
    )


def batch_norm(*shape, dtype=bfloat16, last=False):
    mean, variance, weight, bias = (make(shape[1], dtype=dtype) for _ in range(4))
    return both_ways(
        lambda x, w, b: F.batch_norm(x, mean, variance, w, b, True), make(*shape, dtype=dtype, last=last), weight, bias
    )


def layer_norm(rows, columns, dtype=bfloat16):
    return both_ways(
        lambda x, w, b: F.layer_norm(x, (columns,), w, b),
        make(rows, columns, dtype=dtype),
        make(columns, dtype=dtype),
        make(columns, dtype=dtype),
    )


def group_norm(groups, *shape):
    return both_ways(lambda x, w, b: F.group_norm(x, groups, w, b), make(*shape), make(shape[1]), make(shape[1]))


def reductions(x):
    return forward(lambda: (x.sum(), x.sum(0), x.sum(1), x.argmax(1), x.norm(dim=1), x.var(0), x.max(1)))


def sorts(x):
    return forward(lambda: (x.sort(), x.topk(min(x.shape[1] // 4, 40))))


def recorded():
    """Named as in timed_operators.h100.json."""
    image = (2, 320, 32, 32)
    return {
        "elementwise/gelu": both_ways(F.gelu, make(1 << 21)),
        "elementwise/divide": forward(torch.div, make(1 << 21, dtype=float32), make(1 << 21, dtype=float32)),
        "elementwise/dropout": both_ways(lambda x: F.dropout(x, 0.1), make(2048, 768)),
        "reductions/short rows": reductions(make(64, 100, dtype=float32)),
        "reductions/long rows": reductions(make(8, 50257)),
        "softmax/by warps": both_ways(lambda x: x.softmax(-1), make(4096, 128)),
        "softmax/by blocks": both_ways(lambda x: x.softmax(-1), make(8, 50257)),
        "softmax/cross entropy": both_ways(F.cross_entropy, make(256, 1000, dtype=float32), make(256, dtype=int64)),
        "norms/layer": layer_norm(512, 768),
        "norms/group": group_norm(32, *image),
        "norms/batch": batch_norm(16, 256, 14, 14, last=True),
        "norms/batch by cuDNN": batch_norm(*image, dtype=float32),
        "sorts/in a block": sorts(make(64, 4096, dtype=float32)),
        "sorts/by radix passes": sorts(make(4, 32000, dtype=float32)),
        "sorts/scan": forward(lambda x: (x.cumsum(1), x.cumsum(0)), make(64, 4096, dtype=float32)),
        "pooling/max": both_ways(lambda x: F.max_pool2d(x, 3, 2, 1), make(*image)),
        "pooling/average": both_ways(lambda x: F.avg_pool2d(x, 2), make(*image, last=True)),
        "attention/flash": attention(SDPBackend.FLASH_ATTENTION, 8, 8, 128, 128, 32),
        "attention/efficient": attention(SDPBackend.EFFICIENT_ATTENTION, 8, 8, 128, 128, 32),
        "attention/cuDNN": attention(SDPBackend.CUDNN_ATTENTION, 8, 12, 197, 197, 64),
        "attention/decoding by cuDNN": attention(SDPBackend.CUDNN_ATTENTION, 1, 32, 1, 1024, 128),
        "convolution/3x3 by cuDNN": convolution(16, 256, 256, 14, 3, dtype=float16),
        "convolution/1x1 by cuDNN": convolution(16, 96, 24, 56, 1, dtype=float16, last=True),
    }


def optimizer_steps(dtype):
    weights = [make(size, dtype=dtype).requires_grad_() for size in [1, 7, 70001] + [13] * 120]
    for weight in weights:
        weight.grad = torch.empty_like(weight)
    torch.optim.AdamW(weights[:9], fused=True).step()
    torch.optim.SGD(weights, 0.1, 0.9).step()
    torch._foreach_norm(weights)


def odd(dtype):
    """Sizes that fill no vector, warp or tile, at addresses that are not aligned."""
    x = make(5 * 7 * 11 * 13 + 1, dtype=dtype)[1:].view(5, 7, 11, 13)
    index, wide = torch.zeros(3, dtype=int64, device="cuda"), make(3, 5003, dtype=dtype)
    yield lambda: (
        x + 1,
        x * x[0, 0],
        x.transpose(1, 3).exp(),
        x > 0,
        x.long(),
        x + x.int(),
        x[0, 0, 0, 0].neg(),
        torch.where(x > 0, x, x[:1]),
        x.flip(1),
        x.tril(),
        x.roll(2, 1),
        torch.arange(77, device="cuda"),
    )
    yield lambda: (torch.cat([x, x[:, :3]], 1), torch.stack([x.mT] * 70), torch.randn_like(x), F.dropout(x))
    yield lambda: (
        x[index],
        x[:, index, :, index],
        x.index_select(2, index),
        x.clone().index_add_(1, index, x[:, :3]),
        x.gather(0, index.view(3, 1, 1, 1)),
        x.scatter(0, index.view(3, 1, 1, 1), 2),
        x.sum((0, 2)),
        x.all(1),
    )
    yield lambda: optimizer_steps(dtype)
    yield lambda: (wide.cumsum(0), wide.cumsum(1), wide[0].cumsum(0))
    for matrix in (x.view(385, 13), wide):
        rows, columns = matrix.shape
        yield from (reductions(matrix), sorts(matrix), layer_norm(rows, columns, dtype))
        yield both_ways(lambda y: y.softmax(0).log_softmax(1), matrix.clone())
    yield both_ways(F.embedding, index, make(9, 33, dtype=dtype))
    for last in (False, True):
        yield batch_norm(3, 5, 7, 9, dtype=dtype, last=last)
        yield both_ways(
            lambda y: F.interpolate(F.max_pool2d(F.avg_pool2d(y, 2, 1), 3, 2, 1), (9, 7), mode="bilinear"),
            make(3, 5, 11, 13, dtype=dtype, last=last),
        )
        for shape in ((3, 3, 5, 17, 7, 2), (1, 9, 70, 5, 3), (2, 6, 6, 9, 3, 2, 6), (2, 12, 6, 3, 1, 1, 3)):
            yield convolution(*shape, dtype=dtype, last=last)
    if dtype != float64:
        yield attention(SDPBackend.EFFICIENT_ATTENTION, 1, 3, 67, 131, 24, dtype, attn_mask=make(67, 131, dtype=dtype))
    if dtype == float16 and torch.cuda.get_device_capability() >= (8, 0):
        for backend in (SDPBackend.FLASH_ATTENTION, SDPBackend.CUDNN_ATTENTION):
            yield attention(backend, 1, 3, 133, 133, 40, dtype, is_causal=True)
            yield attention(backend, 1, 6, 1, 1001, 64, dtype, key_heads=2)


if sys.argv[1] == "odd":
    for name in sys.argv[2:]:
        for step in odd(getattr(torch, name)):
            step()
else:
    steps = recorded()
    for name in json.loads(Path(__file__).with_suffix(".h100.json").read_text())["cases"]:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(torch.cuda.Stream()):
            graph.capture_begin()
            steps[name]()  # once to fill L2, and once to be timed
            steps[name]()
            graph.capture_end()
            graph.replay()
        torch.cuda.synchronize()
torch.cuda.synchronize()
