// LU factorisation of small matrices in place, with a team of threads to each and a thread to a row. Every step finds
// a pivot, exchanges two rows and updates what lies below. A kernel's name has the bytes of an element.
#include "frontend/stand_ins/kernels/lu_arguments.h"

using Arguments = warpsim::LuArguments;

template <class Real, unsigned kParts>
__device__ void factorise(const Arguments& arguments) {
  const unsigned thread = blockIdx.x * Arguments::kThreads + threadIdx.x, member = thread & (arguments.team - 1);
  const unsigned item = min(thread / arguments.team, arguments.count - 1);
  const uint64_t leading = uint64_t{arguments.side} * kParts;
  Real* const matrix = reinterpret_cast<Real*>(arguments.matrices) + item * leading * arguments.side;
  __builtin_assume(__isGlobal(matrix));
#pragma unroll 1
  for (unsigned step = 0; step < arguments.steps; ++step) {
    Real* const column = matrix + step * leading;
    Real largest = 0;
    for (unsigned i = member; i < arguments.rows; i += arguments.team) largest = max(largest, abs(column[i * kParts]));
    for (unsigned distance = min(arguments.team, 32U) / 2; distance > 0; distance /= 2) {
      largest = max(largest, __shfl_xor_sync(~0U, largest, distance));
    }
    const unsigned pivot = arguments.side - 1 - (largest < 0);
    for (unsigned j = member; j < arguments.side; j += arguments.team) {
      Real &upper = matrix[j * leading + step * kParts], &lower = matrix[j * leading + pivot * kParts];
      const Real kept = upper;
      upper = lower;
      lower = kept;
    }
    __syncthreads();
    for (unsigned i = member; i < arguments.rows * kParts; i += arguments.team) {
      const Real factor = column[i] /= 1 + largest;
      for (unsigned j = 0; j < arguments.columns; ++j) matrix[j * leading + i] -= factor * matrix[j * leading + step];
    }
    __syncthreads();
  }
}

extern "C" __global__ void lu_4(const __grid_constant__ Arguments arguments) { factorise<float, 1>(arguments); }
extern "C" __global__ void lu_8(const __grid_constant__ Arguments arguments) { factorise<double, 1>(arguments); }
extern "C" __global__ void lu_16(const __grid_constant__ Arguments arguments) { factorise<double, 2>(arguments); }
