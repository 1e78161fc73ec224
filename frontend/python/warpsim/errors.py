"""Each exception stands for one of the command's exit statuses, and carries its message."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .report import Report


class Error(Exception):
    """`report` is set where a run got far enough to have one."""

    report: "Report | None" = None


class InputError(Error, ValueError):
    """Bad PTX, config, workload or arguments."""


class KernelFault(Error, RuntimeError):
    """A kernel's bug: a bad address, a trap, a deadlock, the cycle limit, or a finding of the sanitizer."""


class CheckFailed(Error):
    """An output is not what the workload's `expect` says."""


class SimulationWarning(UserWarning):
    """What the command would print as a warning."""
