"""The process that computes operators' values, in the device's own memory. value_process.h says why there is one."""
import marshal
import mmap
import os
import socket
import struct
import sys
import warnings
from array import array
from functools import cache

import torch

from . import values
from .description import RANDOM_STATE, rebuild

_WINDOW = 1 << 38  # no tensor is larger
_TWO_COUNTS = struct.Struct("<QQ")


def start(only_estimates: bool) -> tuple[int, int]:
    """Gives the descriptors of a socket to it, and of the file that holds the memory. It ends when the socket does."""
    ours, theirs = socket.socketpair()
    memory = os.memfd_create("warpsim_device_memory")
    os.ftruncate(memory, 1 << 57)
    # It uses no GPU, and runs none of the user's start-up files. Ctrl-C is for the program.
    environment = {name: value for name, value in os.environ.items() if name not in ("WARPSIM_EXEC", "LD_AUDIT")}
    folders = [os.path.dirname(os.path.dirname(os.path.abspath(file))) for file in (__file__, torch.__file__)]
    code = f"import sys; sys.path[:] = {folders + sys.path!r}; import {__name__} as own; own.serve({only_estimates})"
    os.posix_spawn(sys.executable, [sys.executable, "-S", "-c", code], environment | {"OMP_NUM_THREADS": "1"},
                   file_actions=[(os.POSIX_SPAWN_DUP2, theirs.fileno(), 0), (os.POSIX_SPAWN_DUP2, memory, 1)],
                   setsigmask=[2])
    theirs.close()
    return ours.detach(), memory


class Server:
    def __init__(self, memory_file: int) -> None:
        self.replays: dict[int, tuple[int, int]] = {}  # the seed and offset with which each graph was last launched

        @cache
        def window(number: int) -> mmap.mmap:
            mapping = mmap.mmap(memory_file, 2 * _WINDOW, offset=number * _WINDOW)
            mapping.madvise(mmap.MADV_DONTDUMP)
            return mapping

        self.window = window

    def run(self, places: array, job: bytes) -> str:  # type: ignore[type-arg]
        """Returns what went wrong, if anything did."""
        graph, seed, offset = RANDOM_STATE.unpack_from(job)
        description = job[RANDOM_STATE.size:]
        if not description:
            self.replays[graph] = seed, offset
            return ""
        next_place = iter(places).__next__

        def flat(dtype: torch.dtype, count: int) -> torch.Tensor:
            number, start = divmod(next_place(), _WINDOW)
            if count == 0:
                return torch.empty(0, dtype=dtype)
            return torch.frombuffer(self.window(number), dtype=dtype, count=count, offset=start)

        try:
            if graph != 0:
                seed, first = self.replays[graph]
                offset += first
            values.compute_into(*rebuild(description, flat), (seed, offset))
        except Exception as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            return f"error: {marshal.loads(description)[0]} failed on the device: {cause}"
        return ""


def serve(only_estimates: bool) -> None:
    connection, server = socket.socket(fileno=0), Server(os.dup(1))
    os.dup2(2, 1)
    warnings.simplefilter("ignore")  # the program has had those of the GPU's operator
    torch.set_num_threads(1)  # so that no sum depends on the host
    torch.set_grad_enabled(False)
    requests = connection.makefile("rb")
    while counts := requests.read(_TWO_COUNTS.size):
        tensors, job_bytes = _TWO_COUNTS.unpack(counts)
        failure = server.run(array("Q", requests.read(8 * tensors)), requests.read(job_bytes)).encode()
        if only_estimates:  # its inputs may never have been computed
            failure = b""
        connection.sendall(struct.pack("<Q", len(failure)) + failure)
    os._exit(0)
