"""Registers PyTorch's CUDA operators again, once torch has been imported."""
import functools
import os
import re
import warnings

import torch
from torch._C._dynamo import eval_frame

from . import autotuning, closed_libraries, library, random_numbers, values
from .operators import CAN_KEEP_KERNELS, Collective, Operator

# Views and allocation give the device no work. A sparse tensor is made by other operators.
_LEFT_ALONE = re.compile(r"""symm_mem::|aten::(
    empty|empty_strided|resize_|set_|as_strided|view|view_as_real|view_as_complex|unfold|_reshape_alias|record_stream
    |_nested_view_from_buffer|is_set_to|_efficientzerotensor|_fused_sdp_choice|_use_\w+|_cudnn_rnn_flatten_weight
    |_to_sparse\w*|_nested_tensor_from_mask_left_aligned
)(\.|$)""", re.VERBOSE)

_libraries: dict[str, torch.library.Library] = {}  # a registration lasts as long as its Library
_replaced: set[str] = set()


def _library(namespace: str) -> torch.library.Library:
    if namespace not in _libraries:
        _libraries[namespace] = torch.library.Library(namespace, "IMPL")
    return _libraries[namespace]


def _replace(names: list[str]) -> None:
    for name in names:
        if name not in _replaced and not _LEFT_ALONE.match(name):
            _replaced.add(name)
            namespace = name.partition("::")[0]
            replacement = Collective(name) if namespace == "c10d" else Operator(name)
            _library(namespace).impl(name, replacement, "CUDA", with_keyset=True)


def _cuda_operators() -> list[str]:
    return list(torch._C._dispatch_get_registrations_for_dispatch_key("CUDA"))


def _follow_extensions() -> None:
    """PyTorch's sister packages are built as it is. Other extensions are left alone, and need PTX."""
    load = torch.ops.load_library

    @functools.wraps(load)
    def load_and_replace(path: str) -> None:
        load(path)
        if CAN_KEEP_KERNELS and (package := os.path.basename(os.path.dirname(path))) in values.SISTER_PACKAGES:
            _replace([name for name in _cuda_operators() if name.startswith(package + "::")])

    torch.ops.load_library = load_and_replace


def _has_ptx() -> bool:
    targets = re.findall(r"compute_(\d+)", torch._C._cuda_getArchFlags() or "")
    return any(int(target) <= library.compute_capability() for target in targets)


def set_up_torch(_: object) -> None:
    if not torch.backends.cuda.is_built():
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the one warning, in a process, of overriding kernels
        if _has_ptx() or not CAN_KEEP_KERNELS:
            _replace([name for name in _cuda_operators() if closed_libraries.may_be_called_by(name)])
        else:
            _replace([*_cuda_operators(), "aten::copy_"])
            # nn.TransformerEncoder then keeps a padded batch as it is, and makes no nested tensor of it.
            _library("aten").impl("_nested_tensor_from_mask_left_aligned", lambda *_: False, "CUDA")
        closed_libraries.avoid_cudnn(_library("aten"))
    _follow_extensions()
    random_numbers.follow_graphs()
    autotuning.keep_winners_apart()
    # Else torch.compile would try to compile this package, whenever an operator ran in a function that it had split.
    if CAN_KEEP_KERNELS:
        skip = eval_frame._FrameAction.SKIP
        for call in (Operator.__call__, Collective.__call__):
            eval_frame.set_code_exec_strategy(call.__code__, eval_frame._FrameExecStrategy(skip, skip))
