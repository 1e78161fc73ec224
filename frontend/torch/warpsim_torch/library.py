"""The C calls of frontend/torch/calls.cpp, and their structures."""
import ctypes
import os
from collections.abc import Sequence
from ctypes import Structure, c_bool, c_char_p, c_int, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from typing import Any

# What a rehearsal met.
CLOSED_LAUNCHES, OWN_WORK, READ_BACK, STAND_INS, INNER_WORK = 1, 2, 4, 8, 16

NO_TENSOR = 0xFFFFFFFF
Dim3 = c_uint32 * 3


class List(Structure):
    _fields_ = [("items", c_void_p), ("count", c_size_t)]


def list_of(kind: Any, items: Sequence[Any]) -> List:
    """ctypes keeps what a cast points to, and the items' own strings and lists, for as long as the List."""
    return List(ctypes.cast((kind * len(items))(*items), c_void_p), len(items))


class Stretch(Structure):
    _fields_ = [("offset", c_uint64), ("bytes", c_uint64), ("tensor", c_uint32), ("is_read", c_bool),
                ("is_written", c_bool)]


class Loop(Structure):
    _fields_ = [("parameter_offset", c_int32), ("stride", c_uint32), ("least", c_uint32)]


class PlannedLaunch(Structure):
    _fields_ = [("module", c_char_p), ("kernel", c_char_p), ("grid", Dim3), ("block", Dim3), ("cluster", Dim3),
                ("shared_bytes", c_uint32), ("parameters", List), ("operands", List), ("loops", List)]


class PlannedOperator(Structure):
    _fields_ = [("name", c_char_p), ("launches", List)]


class Seen(Structure):
    _fields_ = [("name", c_char_p), ("grid", Dim3), ("block", Dim3), ("bytes", c_size_t)]


PYTHON_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_PATH = os.path.join(os.path.dirname(PYTHON_FOLDER), "libtorch_calls.so")
_releasing, _holding = ctypes.CDLL(_PATH), ctypes.PyDLL(_PATH)  # the GIL, which only calls that may wait give up


def _call(library: ctypes.CDLL, name: str, result: Any, *parameters: Any) -> Any:
    function = getattr(library, "warpsim_torch_" + name)
    function.restype, function.argtypes = result, parameters
    return function


_mode = _call(_releasing, "mode", c_char_p)
compute_capability = _call(_releasing, "compute_capability", c_uint32)
refuse = _call(_releasing, "refuse", None, c_char_p)
connect = _call(_releasing, "connect", None, c_int, c_int)
add_origin = _call(_releasing, "add_origin", c_uint32, c_char_p)
set_origin = _call(_holding, "set_origin", None, c_uint32)
set_copies_only_take_time = _call(_holding, "set_copies_only_take_time", None, c_bool)
begin_rehearsal = _call(_holding, "begin_rehearsal", None)
end_rehearsal = _call(_holding, "end_rehearsal", c_uint32)
_seen = _call(_holding, "seen", List)
queue_stand_ins = _call(_releasing, "queue_stand_ins", c_int, c_void_p, c_bool)
host_address = _call(_releasing, "host_address", c_void_p, c_uint64)
queue = _call(_releasing, "queue", c_int, c_void_p, ctypes.POINTER(PlannedOperator), c_char_p, c_char_p, c_size_t,
              ctypes.POINTER(List), c_char_p)
tell = _call(_releasing, "tell", c_int, c_void_p, c_char_p, c_size_t)


@cache
def mode() -> str:
    return str(_mode().decode())


def seen() -> list[tuple[str, Any, Any, int]]:
    """The name, grid, block and shared bytes of each launch of the rehearsal that this thread ended last.

    A "memset" or a "memcpy" has its bytes as its grid.
    """
    found = _seen()
    return [(each.name.decode(), (each.bytes, 1, 1), (1, 1, 1), 0) if each.name in (b"memset", b"memcpy") else
            (each.name.decode(), tuple(each.grid), tuple(each.block), each.bytes)
            for each in ((Seen * found.count).from_address(found.items) if found.count else ())]
