"""The table of functions that compute an operator which the CPU lacks, or gives other outputs for."""
import hashlib
import struct
from collections.abc import Callable
from typing import Any, TypeVar

import torch

Function = TypeVar("Function", bound=Callable[..., Any])

# Each takes the operator's arguments, less `out`, and gives its results; None for one that is to be left as it is.
FUNCTIONS: dict[str, Callable[..., Any]] = {}

# The CUDA generator's seed and offset, for the operator that is being computed.
state = [0, 0]


def computes(*names: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        FUNCTIONS.update({"aten::" + name: function for name in names})
        return function

    return register


def seed_generator(seed: int, offset: int) -> None:
    """The CPU's generator heeds only 32 bits of a seed, so all 128 are mixed into those."""
    digest = hashlib.blake2b(struct.pack("<QQ", seed % 2**64, offset % 2**64), digest_size=4).digest()
    torch.default_generator.manual_seed(int.from_bytes(digest, "little"))
