#!/usr/bin/env python3
"""Writes the workloads of this folder. After changing a case, record its workload again on an H100."""

from pathlib import Path

from copy_cases import bulk_copies, tensor_copies
from product_cases import mma_bits, mma_sparse, wgmma_bits, wgmma_layouts, wmma_fragments
from workload_writer import write_workload

FAMILIES = (mma_bits, mma_sparse, wmma_fragments, wgmma_bits, wgmma_layouts, tensor_copies, bulk_copies)

if __name__ == "__main__":
    for family in FAMILIES:
        write_workload(Path(__file__).parent, family.__name__, family.__doc__ or "", list(family()))
