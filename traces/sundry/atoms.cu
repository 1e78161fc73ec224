// Kernels from molecular dynamics.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx atoms.cu

// The last step of particle-mesh Ewald: each atom's force from the 4 x 4 x 4 nearest points of a periodic mesh of
// potentials, by cubic B-splines. Places are fractions of the box, and `w` is the charge.
extern "C" __global__ void interpolate_forces(int side, const float4* __restrict__ atoms,
                                              const float* __restrict__ mesh, float* forces) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, count = gridDim.x * blockDim.x, points[3][4];
  float4 atom = atoms[i];
  float place[] = {atom.x, atom.y, atom.z}, weights[3][4], slopes[3][4], force[3] = {};
  for (int axis = 0; axis < 3; ++axis) {
    float scaled = __fmul_rn(place[axis], side), t = scaled - floorf(scaled), u = 1 - t;
    float *w = weights[axis], *s = slopes[axis];
    w[0] = u * u * u * (1.0f / 6), w[1] = 2.0f / 3 - t * t * (1 - t / 2);
    w[3] = t * t * t * (1.0f / 6), w[2] = 2.0f / 3 - u * u * (1 - u / 2);
    s[0] = -u * u / 2, s[1] = t * (1.5f * t - 2), s[2] = u * (2 - 1.5f * u), s[3] = t * t / 2;
    for (int k = 0; k < 4; ++k) {
      int point = static_cast<int>(scaled) + k;
      points[axis][k] = point < side ? point : point - side;
    }
  }
#pragma unroll
  for (int line = 0; line < 16; ++line) {
    int x = line / 4, y = line % 4;
    float value = 0, slope = 0;
    for (int z = 0; z < 4; ++z) {
      float potential = mesh[(points[0][x] * side + points[1][y]) * side + points[2][z]];
      value += weights[2][z] * potential, slope += slopes[2][z] * potential;
    }
    force[0] += slopes[0][x] * weights[1][y] * value;
    force[1] += weights[0][x] * slopes[1][y] * value;
    force[2] += weights[0][x] * weights[1][y] * slope;
  }
  for (int axis = 0; axis < 3; ++axis) forces[axis * count + i] = -atom.w * side * force[axis];
}

// The three-body term of Stillinger and Weber's silicon, in reduced units: each atom's energy, and its gradient along
// each bond. Bonds are stored by rank, then axis, then atom.
extern "C" __global__ void bond_angle_forces(const int* __restrict__ counts, const double* __restrict__ bonds,
                                             double* gradients, double* energies) {
  constexpr double kCutoff = 1.8, kGamma = 1.2, kLambda = 21;
  struct Bond {
    double unit[3], inverse, decay, log_slope;
    int rank;
  } near[8];
  int i = blockIdx.x * blockDim.x + threadIdx.x, atoms = gridDim.x * blockDim.x, found = 0;
  for (int rank = 0; rank < counts[i]; ++rank) {
    const double* bond = bonds + 3 * rank * atoms + i;
    double x = bond[0], y = bond[atoms], z = bond[2 * atoms], length = sqrt(x * x + y * y + z * z);
    if (length >= kCutoff) continue;
    double inverse = 1 / length, gap = 1 / (length - kCutoff);
    near[found++] = {{x * inverse, y * inverse, z * inverse}, inverse, exp(kGamma * gap), -kGamma * gap * gap, rank};
  }
  double energy = 0;
  for (int j = 0; j < found; ++j) {
    Bond a = near[j];
    double gradient[3] = {};
    for (int k = 0; k < found; ++k) {
      if (k == j) continue;
      const Bond& b = near[k];
      double cosine = a.unit[0] * b.unit[0] + a.unit[1] * b.unit[1] + a.unit[2] * b.unit[2];
      double bend = cosine + 1.0 / 3, strength = kLambda * a.decay * b.decay * bend;
      energy += strength * bend / 2;
      for (int axis = 0; axis < 3; ++axis) {
        double across = (b.unit[axis] - cosine * a.unit[axis]) * a.inverse;
        gradient[axis] += strength * (2 * across + bend * a.log_slope * a.unit[axis]);
      }
    }
    for (int axis = 0; axis < 3; ++axis) gradients[(3 * a.rank + axis) * atoms + i] = gradient[axis];
  }
  energies[i] = energy;
}

// Verlet lists from a periodic grid of cells, as wide as the cutoff and with room for 32 atoms. Places are fractions of
// a cell. A block stages the 27 cells around its own; then a warp takes an atom, and packs its neighbours by ballot.
extern "C" __global__ void list_neighbours(int pitch, const int* __restrict__ counts, const float4* __restrict__ places,
                                           int* lists, int* lengths) {
  __shared__ float4 staged[27 * 32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32, side = gridDim.x;
  auto wrap = [&](int at) { return at < 0 ? at + side : at == side ? 0 : at; };
  auto shift = [](int k) { return int3{k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1}; };
  int cell = 0, count = 0;
  if (lane < 27) {
    int3 by = shift(lane);
    cell = (wrap(blockIdx.z + by.z) * side + wrap(blockIdx.y + by.y)) * side + wrap(blockIdx.x + by.x);
    count = counts[cell];
  }
  int end = count;
  for (int step = 1; step < 32; step *= 2) {
    int other = __shfl_up_sync(~0u, end, step);
    if (lane >= step) end += other;
  }
  for (int k = warp; k < 27; k += warps) {
    int atom = __shfl_sync(~0u, cell, k) * 32 + lane, slot = __shfl_sync(~0u, end - count, k) + lane;
    if (slot >= __shfl_sync(~0u, end, k)) continue;
    float4 place = places[atom];
    int3 by = shift(k);
    staged[slot] = {place.x + by.x, place.y + by.y, place.z + by.z, __int_as_float(atom)};
  }
  __syncthreads();
  int total = __shfl_sync(~0u, end, 26), own_end = __shfl_sync(~0u, end, 13);
  for (int own = __shfl_sync(~0u, end, 12) + warp; own < own_end; own += warps) {
    float4 centre = staged[own];
    int atom = __float_as_int(centre.w), length = 0;
    for (int first = 0; first < total; first += 32) {
      int slot = first + lane;
      float4 other = staged[min(slot, total - 1)];
      float x = other.x - centre.x, y = other.y - centre.y, z = other.z - centre.z;
      bool close = slot < total && slot != own && fmaf(x, x, fmaf(y, y, z * z)) < 1;
      unsigned votes = __ballot_sync(~0u, close);
      int at = length + __popc(votes & (1u << lane) - 1);
      if (close && at < pitch) lists[atom * pitch + at] = __float_as_int(other.w);
      length += __popc(votes);
    }
    if (lane == 0) lengths[atom] = length;
  }
}
