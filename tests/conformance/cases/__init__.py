"""The families of conformance cases. Importing a module registers its families."""

from . import comparisons, control, conversions, floats, integers, matrices, memory, warps

__all__ = ["comparisons", "control", "conversions", "floats", "integers", "matrices", "memory", "warps"]
