"""Has Triton and Inductor time a kernel once. They repeat it for milliseconds, which is minutes of simulation."""
import functools
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from . import library


def _milliseconds(function: Callable[[], object], grad_to_none: Iterable[Any] | None) -> float:
    import torch  # not above, since Triton is imported without it too

    function()  # which loads its code, and may itself autotune
    for leaf in grad_to_none or ():
        leaf.grad = None
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    # This flushes L2, and keeps the GPU busy while the host makes the launch, so that the events time only the kernel.
    torch.empty(torch.cuda.get_device_properties(0).L2_cache_size // 2, device="cuda").fill_(1)
    start.record()
    function()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end))


def _do_bench(fn: Callable[[], object], warmup: float = 25, rep: float = 100, grad_to_none: Iterable[Any] | None = None,
              quantiles: Sequence[float] | None = None, return_mode: str = "mean") -> Any:
    time = _milliseconds(fn, grad_to_none)
    if quantiles is not None:
        return time if len(quantiles) == 1 else [time] * len(quantiles)
    return [time] if return_mode == "all" else time


def set_up_triton(testing: Any) -> None:
    testing.do_bench = functools.wraps(testing.do_bench)(_do_bench)
    in_graph = testing.do_bench_cudagraph
    testing.do_bench_cudagraph = functools.wraps(in_graph)(
        lambda fn, rep=20, *rest, **options: in_graph(fn, 0, *rest, **options))


def set_up_inductor(benchmarking: Any) -> None:
    """Its own way to time a kernel gives way to Triton's."""
    if hasattr(benchmarking, "InductorBenchmarker"):
        del benchmarking.InductorBenchmarker.benchmark_gpu


def keep_winners_apart() -> None:
    """Inductor stores its choices by the GPU's name. Ours are for one config alone, and must not reach a real card."""
    config = Path(os.environ["WARPSIM_EXEC"], "config.yaml").read_bytes()
    own = f"warpsim-{library.mode()}-{hashlib.sha256(config).hexdigest()[:16]}"
    folder = os.environ.get("TORCHINDUCTOR_CACHE_DIR") or os.path.join(
        tempfile.gettempdir(), f"torchinductor_warpsim_{os.getuid()}")
    if os.path.basename(folder) != own:  # as it is in a child process
        os.environ.setdefault("TRITON_CACHE_DIR", os.path.join(folder, "warpsim-triton"))
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.path.join(folder, own)
