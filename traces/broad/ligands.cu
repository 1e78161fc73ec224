// Kernels from molecular simulation.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx ligands.cu

constexpr int kSide = 64, kCells = kSide * kSide * kSide;

// Written out so that every compiler rounds it alike, as the choice of a cell hangs on it.
__device__ inline float3 cross(float4 a, float3 b) {
  return {fmaf(a.y, b.z, -__fmul_rn(a.z, b.y)), fmaf(a.z, b.x, -__fmul_rn(a.x, b.z)),
          fmaf(a.x, b.y, -__fmul_rn(a.y, b.x))};
}

__device__ inline float blend(float a, float b, float part) { return fmaf(part, b - a, a); }

__device__ inline float sample(const float* cell, float3 part) {
  float lines[4];
  for (int i = 0; i < 4; ++i) {
    const float* line = cell + (i / 2 * kSide + i % 2) * kSide;
    lines[i] = blend(line[0], line[1], part.x);
  }
  return blend(blend(lines[0], lines[1], part.y), blend(lines[2], lines[3], part.y), part.z);
}

// Scores rigid poses of ligands against a receptor's maps: the potential, desolvation, then one for each kind of atom.
// A warp takes a pose. Places are in cells, and a turn is a quaternion of any length.
extern "C" __global__ void dock_poses(const int* __restrict__ sizes, const float4* __restrict__ atoms,
                                      const float* __restrict__ charges, const unsigned char* __restrict__ kinds,
                                      const float4* __restrict__ turns, const float4* __restrict__ shifts,
                                      const float* __restrict__ maps, float* energies) {
  int ligand = blockIdx.y, pose = (ligand * gridDim.x + blockIdx.x) * blockDim.y + threadIdx.y, size = sizes[ligand];
  float4 q = turns[pose], shift = shifts[pose];
  float scale = 2 / fmaf(q.x, q.x, fmaf(q.y, q.y, fmaf(q.z, q.z, __fmul_rn(q.w, q.w)))), energy = 0;
  for (int i = threadIdx.x; i < size; i += 32) {
    float4 atom = atoms[ligand * 64 + i];
    float3 once = cross(q, {atom.x, atom.y, atom.z}), twice = cross(q, once);
    auto move = [&](float from, float first, float second, float by) {
      return fminf(fmaxf(fmaf(scale, fmaf(q.w, first, second), from) + by, 0), kSide - 1.001f);
    };
    float x = move(atom.x, once.x, twice.x, shift.x), y = move(atom.y, once.y, twice.y, shift.y),
          z = move(atom.z, once.z, twice.z, shift.z);
    float3 part = {x - floorf(x), y - floorf(y), z - floorf(z)};
    const float* cell = maps + (int(z) * kSide + int(y)) * kSide + int(x);
    float charge = charges[ligand * 64 + i];
    energy += fmaf(
        charge, sample(cell, part),
        fmaf(fabsf(charge), sample(cell + kCells, part), sample(cell + (2 + kinds[ligand * 64 + i]) * kCells, part)));
  }
  for (int step = 16; step; step /= 2) energy += __shfl_xor_sync(~0u, energy, step);
  if (threadIdx.x == 0) energies[pose] = energy;
}

// The (ss|ss) integrals of a Coulomb matrix. A product of two s orbitals is a Gaussian cloud: a centre, and the inverse
// of its exponent. Clouds are sorted by Schwarz's bound, kept as a negated logarithm, so a thread stops at the first
// that is too faint.
extern "C" __global__ void __launch_bounds__(128)
    repel_electrons(int cutoff, const double2* __restrict__ bras, const int* __restrict__ bra_bounds,
                    const double2* __restrict__ kets, const int* __restrict__ ket_bounds,
                    const double* __restrict__ densities, double* coulomb) {
  constexpr int kTile = 32;
  __shared__ double2 clouds[2 * kTile];
  __shared__ double weights[kTile];
  __shared__ int bounds[kTile];
  int bra = blockIdx.x * 128 + threadIdx.x, first = blockIdx.y * kTile;
  if (bra_bounds[blockIdx.x * 128] + ket_bounds[first] > cutoff) return;
  if (threadIdx.x < 2 * kTile) clouds[threadIdx.x] = kets[2 * first + threadIdx.x];
  if (threadIdx.x < kTile)
    weights[threadIdx.x] = densities[first + threadIdx.x], bounds[threadIdx.x] = ket_bounds[first + threadIdx.x];
  double2 xy = bras[2 * bra], zw = bras[2 * bra + 1];
  int room = cutoff - bra_bounds[bra];
  __syncthreads();
  double sum = 0;
  for (int k = 0; k < kTile && bounds[k] <= room; ++k) {
    double dx = xy.x - clouds[2 * k].x, dy = xy.y - clouds[2 * k].y, dz = zw.x - clouds[2 * k + 1].x;
    // The floor gives the right limit where two centres meet.
    double squared = fmax(dx * dx + dy * dy + dz * dz, 1e-30), inverse = rsqrt(squared);
    sum += weights[k] * inverse * erf(squared * inverse * rsqrt(zw.y + clouds[2 * k + 1].y));
  }
  atomicAdd(coulomb + bra, sum);
}
