"""Tells the report which operator, module and line each launch is for (see frontend/report/origin.h)."""
import json
import os
import sys
import threading
import weakref
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, NamedTuple

import torch

from . import library

_MOST_FORWARD_CALLS = 1 << 17  # that are remembered for their backward ones
_PRODUCTS = {"mm": 0, "bmm": 0, "addmm": 1, "addmm_": 1, "baddbmm": 1, "_addmm_activation": 1}  # and the left matrix
_LEAST_PRODUCT_SIDE = 64  # a thinner product is bound by memory, whatever multiplies it
_OWN_FOLDERS = tuple(os.path.dirname(file) + os.sep for file in (torch.__file__, __file__))
_OTHER, _USERS, _MODULE_CALL, _OPTIMIZER_STEP = range(4)


class Place(NamedTuple):
    module: str = ""
    file: str = ""
    line: int = 0
    is_backward: bool = False


class _Thread(threading.local):
    chain_end = 0  # the address that the last operator wrote, if it was elementwise
    wait: tuple[str, Place] | None = None  # since the last operator


_thread = _Thread()
_forward_places: dict[int, Place] = {}  # by the number of autograd's node
_module_names: weakref.WeakKeyDictionary[Any, dict[int, str]] = weakref.WeakKeyDictionary()  # by the outermost module


@lru_cache(maxsize=1 << 14)
def _kind_of(file: str, function: str) -> int:
    if not file.startswith(_OWN_FOLDERS):
        is_generated = file.startswith(("<eval_with_key", os.environ.get("TORCHINDUCTOR_CACHE_DIR") or "<"))
        is_plumbing = os.path.dirname(file) == os.path.dirname(os.__file__) or "/triton/runtime/" in file
        return _OTHER if is_generated or is_plumbing else _USERS
    if function == "_call_impl":
        return _MODULE_CALL
    return _OPTIMIZER_STEP if function == "wrapper" and file.endswith("/optim/optimizer.py") else _OTHER


def _name_of(module: Any, outermost: Any) -> str:
    names = _module_names.get(outermost) if outermost.__hash__ is not None else None
    if names is None:
        root = type(getattr(outermost, "_orig_mod", outermost)).__name__
        names = {id(each): name.replace("._orig_mod", "") for name, each in outermost.named_modules(prefix=root)}
        if outermost.__hash__ is not None:
            _module_names[outermost] = names
    name, kind = names.get(id(module), ""), type(module).__name__
    return f"{name} ({kind})" if name.rpartition(".")[2].isdigit() else name or kind


def _place() -> Place:
    frame: FrameType | None = sys._getframe(2)
    users = innermost = outermost = None
    optimizer = ""
    while frame is not None:
        code: CodeType = frame.f_code
        kind = _kind_of(code.co_filename, code.co_name)
        if kind == _USERS:
            users = users or frame
        elif kind == _MODULE_CALL:
            innermost, outermost = innermost or frame, frame
        elif kind == _OPTIMIZER_STEP and not optimizer:
            optimizer = type(frame.f_locals["args"][0]).__name__
        frame = frame.f_back

    node = torch._C._current_autograd_node()
    if node is not None and innermost is None:
        # A view's node has no place of its own, so it takes that of the next operator.
        numbers = range(node._sequence_nr(), node._sequence_nr() + 8)
        forward = next((_forward_places[number] for number in numbers if number in _forward_places), Place())
        return forward._replace(is_backward=True)
    module = _name_of(innermost.f_locals["self"], outermost.f_locals["self"]) if innermost and outermost else optimizer
    place = Place(module, *((users.f_code.co_filename, users.f_lineno or 0) if users else ("", 0)), node is not None)
    if node is None and torch.is_grad_enabled():
        if len(_forward_places) > _MOST_FORWARD_CALLS:
            _forward_places.clear()
        _forward_places.setdefault(torch.autograd._get_sequence_nr() - 1, place)
    return place


def _call_json(name: str, place: Place) -> dict[str, Any]:
    return dict(name=name, module=place.module, source=dict(file=place.file, line=place.line),
                backward=place.is_backward)


@lru_cache(maxsize=1 << 16)
def _number_of(name: str, place: Place, continues_chain: bool, slow_product: str,
               wait: tuple[str, Place] | None) -> int:
    origin = _call_json(name, place) | dict(continues_chain=continues_chain, slow_product=slow_product)
    if wait is not None:
        origin["after_wait"] = _call_json(*wait)
    return int(library.add_origin(json.dumps(origin, ensure_ascii=False).encode(errors="replace")))


def _first_address(value: Any) -> int:
    value = value[0] if isinstance(value, list | tuple) and value else value
    return value.data_ptr() if isinstance(value, torch.Tensor) else 0


def of_call(name: str, is_elementwise: bool, args: tuple[Any, ...], result: Any) -> int:
    thread = _thread
    continues_chain = is_elementwise and thread.chain_end != 0 and thread.chain_end in map(_first_address, args)
    thread.chain_end = _first_address(args[0] if result is None else result) if is_elementwise else 0
    wait, thread.wait = thread.wait, None
    fault = _fault_of_product(*args[_PRODUCTS[name]:][:2]) if name in _PRODUCTS else ""
    return _number_of(name, _place(), continues_chain, fault, wait)


def _fault_of_product(left: torch.Tensor, right: torch.Tensor) -> str:
    if min(*left.shape[-2:], right.shape[-1]) < _LEAST_PRODUCT_SIDE:
        return ""
    if left.dtype == torch.float32 and torch.backends.cuda.matmul.fp32_precision != "tf32":
        fault = "in float32 with TF32 off"
    elif left.itemsize == 2 and any(width % 8 for width in (max(left.stride()[-2:]), max(right.stride()[-2:]),
                                                            right.shape[-1])):
        fault = "whose rows are no multiple of 16 bytes"
    else:
        return ""
    return "{}x{} by {}x{}, {}".format(*left.shape[-2:], *right.shape[-2:], fault)


def note_wait(what: str) -> None:
    """The host has waited for the GPU, so the next launch finds it idle."""
    _thread.wait = what, _place()
