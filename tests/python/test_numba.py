"""Numba, cuda.bindings and NVML, as PyPI has them. This file is run under `warpsim exec`."""

import math
import os
import unittest
import warnings

import numpy as np
import pynvml
from cuda.bindings import driver
from numba import cuda, float32


class Numba(unittest.TestCase):
    def setUp(self):
        warnings.filterwarnings("ignore", "Grid size")

    def test_a_kernel_with_shared_memory_and_atomics(self):
        @cuda.jit
        def sum_roots(x, total):
            roots = cuda.shared.array(64, float32)
            roots[cuda.threadIdx.x] = math.sqrt(x[cuda.grid(1)])
            cuda.syncthreads()
            cuda.atomic.add(total, 0, roots[63 - cuda.threadIdx.x])

        total = cuda.to_device(np.zeros(1, np.float32))
        sum_roots[2, 64](cuda.to_device(np.arange(128, dtype=np.float32) ** 2), total)
        self.assertEqual(total.copy_to_host()[0], 127 * 64)

    def test_a_kernel_linked_with_cuda_source(self):
        source = cuda.CUSource('extern "C" __device__ int triple(float* to, float x) { *to = 3 * x; return 0; }')
        triple = cuda.declare_device("triple", "float32(float32)", link=source)

        def kernel(x):
            x[0] = triple(x[0])

        x = cuda.to_device(np.ones(1, np.float32))
        for lto in (False, True):
            cuda.jit(kernel, lto=lto)[1, 1](x)
        self.assertEqual(x.copy_to_host()[0], 9)

    def test_the_grids_barrier_orders_blocks(self):
        @cuda.jit
        def mirror(rows):
            grid = cuda.cg.this_grid()
            i = cuda.threadIdx.x + 8 * (cuda.threadIdx.y + 8 * (cuda.blockIdx.x + 3 * cuda.blockIdx.y))
            for row in range(1, len(rows)):
                rows[row, i] = rows[row - 1, rows.shape[1] - 1 - i] + 1
                grid.sync()

        rows = np.zeros((5, 6 * 64), np.int32)
        rows[0] = np.arange(6 * 64)
        on_device = cuda.to_device(rows)
        mirror[(3, 2), (8, 8)](on_device)
        np.testing.assert_array_equal(on_device.copy_to_host()[4], rows[0] + 4)


class Nvml(unittest.TestCase):
    def setUp(self):
        pynvml.nvmlInit()
        self.addCleanup(pynvml.nvmlShutdown)
        self.gpu = pynvml.nvmlDeviceGetHandleByIndex(0)

    def test_it_describes_the_gpu_that_cuda_does(self):
        device = cuda.current_context().device
        self.assertEqual(pynvml.nvmlDeviceGetCount(), 1)
        self.assertEqual(pynvml.nvmlDeviceGetName(self.gpu), "NVIDIA H100 80GB HBM3")
        self.assertEqual(pynvml.nvmlDeviceGetUUID(self.gpu), device.uuid)
        self.assertEqual(pynvml.nvmlDeviceGetCudaComputeCapability(self.gpu), device.compute_capability)
        self.assertEqual(pynvml.nvmlDeviceGetClockInfo(self.gpu, pynvml.NVML_CLOCK_SM), 1980)
        self.assertEqual(pynvml.nvmlSystemGetCudaDriverVersion(), driver.cuDriverGetVersion()[1])
        bus = driver.cuDeviceGetPCIBusId(13, 0)[1].rstrip(b"\0")
        self.assertEqual(
            pynvml.nvmlDeviceGetPciInfo(pynvml.nvmlDeviceGetHandleByPciBusId(bus)).busId, f"0000{bus.decode()}"
        )

    def test_memory_in_use_follows_allocations(self):
        held = cuda.device_array(1 << 24, np.uint8)
        free, total = cuda.current_context().get_memory_info()
        for version in (None, pynvml.nvmlMemory_v2):
            memory = pynvml.nvmlDeviceGetMemoryInfo(self.gpu, version)
            self.assertEqual((memory.free, memory.total), (free, total))
        (process,) = pynvml.nvmlDeviceGetComputeRunningProcesses(self.gpu)
        self.assertEqual((process.pid, process.usedGpuMemory), (os.getpid(), total - free))
        self.assertGreaterEqual(total - free, held.nbytes)

    def test_what_is_not_there_is_refused(self):
        for code, ask in (
            (pynvml.NVML_ERROR_NOT_SUPPORTED, lambda: pynvml.nvmlDeviceGetPowerUsage(self.gpu)),
            (pynvml.NVML_ERROR_INVALID_ARGUMENT, lambda: pynvml.nvmlDeviceGetHandleByIndex(1)),
            (pynvml.NVML_ERROR_NOT_FOUND, lambda: pynvml.nvmlDeviceGetHandleByPciBusId("0000:02:00.0")),
        ):
            with self.assertRaises(pynvml.NVMLError) as raised:
                ask()
            self.assertEqual(raised.exception.value, code)


if __name__ == "__main__":
    unittest.main()
