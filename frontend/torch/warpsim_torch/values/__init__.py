"""Computes an operator on the CPU, as its CUDA kernel would: in single precision at least, and rounded once."""
import importlib
from functools import cache
from typing import Any

import torch

from ..description import overload_named, with_numbers_as_tensors, written_arguments
from . import attention, layers, shared_batch_norm  # noqa: F401 (they fill FUNCTIONS)
from .functions import FUNCTIONS, seed_generator, state

SISTER_PACKAGES = ("torchvision", "torchaudio")
_WIDER = {torch.float16: torch.float32, torch.bfloat16: torch.float32, torch.complex32: torch.complex64}

# These move or compare values, or depend on the type's own steps and limits.
_IN_OWN_TYPE = frozenset("""
    copy _foreach_copy fill zero _foreach_zero cat _chunk_cat split_with_sizes_copy flip roll tril triu where
    index index_select index_copy index_fill _index_put_impl gather take put masked_fill masked_scatter masked_select
    eq ne lt le gt ge isin searchsorted bucketize nonzero _unique _unique2 unique_consecutive unique_dim
    nextafter nan_to_num frexp uniform random exponential
""".split())


def can_compute(name: str) -> bool:
    return name.partition(".")[0] in FUNCTIONS or torch._C._dispatch_has_computed_kernel_for_dispatch_key(name, "CPU")


@cache
def _operator(name: str) -> tuple[Any, bool, bool, Any]:
    if (namespace := name.partition("::")[0]) in SISTER_PACKAGES:
        importlib.import_module(namespace)
    op, packet = overload_named(name), name.partition(".")[0]
    return (op, packet.partition("::")[2].removesuffix("_") not in _IN_OWN_TYPE,
            torch.Tag.nondeterministic_seeded in op.tags, FUNCTIONS.get(packet))


def compute_into(name: str, args: list[Any], kwargs: dict[str, Any], result: Any,
                 random_state: tuple[int, int]) -> None:
    """`result` has the outputs that the CUDA operator made."""
    op, is_widened, is_random, function = _operator(name)
    if is_random:
        state[:] = random_state
        seed_generator(*random_state)
    narrow: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}
    if is_widened:
        def widened(value: Any) -> Any:
            if type(value) is list:
                return [widened(item) for item in value]
            if type(value) is torch.Tensor and value.dtype in _WIDER:
                wide = value.to(_WIDER[value.dtype])
                narrow[id(wide)] = value, wide
                return wide
            return _WIDER.get(value, value) if type(value) is torch.dtype else value

        args, kwargs = widened(args), {key: widened(value) for key, value in kwargs.items()}

    if function is None:
        computed = op(*with_numbers_as_tensors(op, args), **kwargs)
    else:
        for argument in op._schema.arguments:
            if argument.is_out:
                del kwargs[argument.name]
        computed = function(*args, **kwargs)
    for wide in written_arguments(op, args, kwargs) if narrow else ():
        if id(wide) in narrow and wide is not computed:
            narrow[id(wide)][0].copy_(wide)
    _store(result, computed)


def _store(output: Any, value: Any) -> None:
    if type(output) is list:
        for each, its_value in zip(output, value):
            _store(each, its_value)
    elif type(output) is torch.Tensor and output.numel() != 0 and value is not None:
        if value.data_ptr() != output.data_ptr():
            output.copy_(value.reshape(output.shape))
