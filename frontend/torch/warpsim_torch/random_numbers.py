"""Ties random values to the seed and offset of PyTorch's CUDA generators, which its own host code advances.

So seeding, saving and restoring a generator work as on a card, though the numbers are not the card's.
"""
import functools
import itertools
from dataclasses import dataclass
from typing import Any

import torch

from . import device
from .description import RANDOM_STATE

NO_STATE = RANDOM_STATE.pack(0, 0, 0)
_SMALLEST_ADVANCE = 4
_MOST_ADVANCES = 1 << 13


@dataclass
class _Captured:
    """A generator within one graph. Its state is known only when the graph is launched."""
    generator: torch.Generator
    number: int
    offset: int = 0


_numbers = itertools.count(1)
_capture: dict[int, _Captured] = {}  # the latest, by generator
# A generator cannot be asked for its offset during a capture, so it is taken to advance as it did before.
_advances: dict[bytes, int] = {}


class Draw:
    """Made before an operator's host code runs."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        given = (value for value in (*args, *kwargs.values()) if isinstance(value, torch.Generator))
        self.generator = next(given, None) or torch.cuda.default_generators[torch._C._cuda_getDevice()]
        is_known = self.generator.device.type == "cuda" and not torch._C._cuda_isCurrentStreamCapturing()
        self.offset = self.generator.get_offset() if is_known else None

    def undo(self) -> None:
        if self.offset is not None:
            self.generator.set_offset(self.offset)

    def state(self, description: bytes) -> bytes:
        if self.offset is not None:
            if len(_advances) > _MOST_ADVANCES:
                _advances.clear()
            _advances[description] = self.generator.get_offset() - self.offset
            return RANDOM_STATE.pack(0, self.generator.initial_seed(), self.offset)
        captured = _capture.setdefault(self.generator._cdata, _Captured(self.generator, next(_numbers)))
        state = RANDOM_STATE.pack(captured.number, 0, captured.offset)
        captured.offset += _advances.get(description, _SMALLEST_ADVANCE)
        return state


def follow_graphs() -> None:
    begin, replay = torch.cuda.CUDAGraph.capture_begin, torch.cuda.CUDAGraph.replay

    @functools.wraps(begin)
    def begin_anew(graph: Any, *args: Any, **kwargs: Any) -> None:
        global _capture
        _capture = graph._warpsim_generators = {}
        begin(graph, *args, **kwargs)

    @functools.wraps(replay)
    def replay_with_state(graph: Any) -> None:
        for captured in getattr(graph, "_warpsim_generators", {}).values():
            generator = captured.generator
            device.tell(RANDOM_STATE.pack(captured.number, generator.initial_seed(), generator.get_offset()))
        replay(graph)

    torch.cuda.CUDAGraph.capture_begin, torch.cuda.CUDAGraph.replay = begin_anew, replay_with_state
