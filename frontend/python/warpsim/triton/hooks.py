"""What a driver cannot do: take NumPy arrays, and time without repeating.

The hooks act only while a simulated GPU is Triton's active one.
"""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import triton.testing
from triton.runtime import Autotuner, Heuristics, JITFunction

from ..errors import InputError
from .driver import active_driver
from .tensor import adapted


def do_bench(
    fn: Callable[[], object],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
) -> Any:
    """The simulated milliseconds of the kernels that one call launches, from flushed caches; NaN in functional mode.

    A simulation repeats exactly, so `warmup` and `rep` are not used and all quantiles are the same.
    """
    driver = active_driver()
    if driver is None:
        raise InputError("error: call warpsim.triton.use() first")
    # A call that autotunes launches every candidate, so it does not count.
    tunings, time = -1, math.nan
    for _ in range(2):
        if tunings != driver.tunings:
            tunings = driver.tunings
            for leaf in grad_to_none or ():
                leaf.grad = None
            time = driver.milliseconds(fn, untimed=math.nan)
    if quantiles is not None:
        return time if len(quantiles) == 1 else [time] * len(quantiles)
    return [time] if return_mode == "all" else time


def _when_simulated(owner: Any, name: str, replacement: Callable[..., Any]) -> None:
    """The replacement is given the original, then the arguments."""
    original = getattr(owner, name, None)
    if original is None:
        return

    @functools.wraps(original)
    def either(*arguments: Any, **options: Any) -> Any:
        return replacement(original, *arguments, **options) if active_driver() else original(*arguments, **options)

    setattr(owner, name, either)


def _run(run: Callable[..., Any], kernel: Any, /, *arguments: Any, **options: Any) -> Any:
    return run(kernel, *map(adapted, arguments), **{name: adapted(value) for name, value in options.items()})


def _run_tuned(run: Callable[..., Any], tuner: Any, /, *arguments: Any, **options: Any) -> Any:
    """Each simulated GPU has its own winners, which must not reach the real GPU's cache in memory or on disk."""
    driver = active_driver()
    assert driver is not None
    winners = driver.winners.setdefault(tuner, {})
    known = len(winners)
    simulated = {"cache": winners, "cache_results": False, "do_bench": tuner._do_bench or driver.get_benchmarker()}
    real = {name: vars(tuner)[name] for name in simulated if name in vars(tuner)}
    vars(tuner).update(simulated)
    try:
        return _run(run, tuner, *arguments, **options)
    finally:
        driver.tunings += len(winners) - known
        del vars(tuner)["do_bench"]
        vars(tuner).update(real)


def _bench(_real: object, /, *arguments: Any, **options: Any) -> Any:
    return do_bench(*arguments, **options)


def _bench_graph(_real: object, /, fn: Callable[[], object], *arguments: Any, **options: Any) -> Any:
    return do_bench(fn, 0, *arguments, **options)


@functools.cache
def install_hooks() -> None:
    _when_simulated(JITFunction, "run", _run)
    _when_simulated(Heuristics, "run", _run)
    _when_simulated(Autotuner, "run", _run_tuned)
    for suffix in ("", "_proton"):
        _when_simulated(triton.testing, "do_bench" + suffix, _bench)
        _when_simulated(triton.testing, "do_bench_cudagraph" + suffix, _bench_graph)
