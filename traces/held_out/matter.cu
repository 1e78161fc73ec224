// Kernels from physics and chemistry.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx matter.cu

// Smoothed-particle hydrodynamics: each particle's acceleration from pressure and artificial viscosity, by Wendland's
// kernel. Cells are periodic, as wide as the kernel's reach, and have room for eight particles. Places are fractions
// of a cell.
extern "C" __global__ void __launch_bounds__(128)
    fluid_accelerations(int side, int layers, float stiffness, float viscosity, const int* __restrict__ counts,
                        const float4* __restrict__ places, const float4* __restrict__ velocities,
                        const float* __restrict__ densities, float4* accelerations) {
  int particle = blockIdx.x * 128 + threadIdx.x, cell = particle / 8;
  if (particle % 8 >= counts[cell]) return;
  int cx = cell % side, cy = cell / side % side, cz = cell / (side * side);
  // A place's fourth component is the particle's mass.
  float4 place = places[particle], velocity = velocities[particle];
  float density = densities[particle];
  float3 sum = {0, 0, 0};
  for (int z = -1; z <= 1; ++z)
    for (int y = -1; y <= 1; ++y)
#pragma unroll 1
      for (int x = -1; x <= 1; ++x) {
        int other = ((cz + z + layers) % layers * side + (cy + y + side) % side) * side + (cx + x + side) % side;
        for (int j = other * 8; j < other * 8 + counts[other]; ++j) {
          float4 there = places[j];
          float dx = place.x - x - there.x, dy = place.y - y - there.y, dz = place.z - z - there.z;
          float square = dx * dx + dy * dy + dz * dz;
          if (square >= 1 || j == particle) continue;
          float4 moving = velocities[j];
          float closing = dx * (velocity.x - moving.x) + dy * (velocity.y - moving.y) + dz * (velocity.z - moving.z);
          float push = __fdividef(stiffness * (density + densities[j] - 2), density * densities[j]);
          if (closing < 0) push -= __fdividef(viscosity * closing, square + 0.01f);
          float left = 1 - sqrtf(square), force = there.w * push * left * left * left;
          sum.x += force * dx, sum.y += force * dy, sum.z += force * dz;
        }
      }
  accelerations[particle] = {sum.x, sum.y, sum.z - 9.81f, 0};
}

// The contracted Gaussian orbitals of a molecule on the points of a quadrature grid, for density functional theory.
// A thread takes one point and one s, p or d shell. A shell has room for six primitives and five orbitals.
extern "C" __global__ void __launch_bounds__(128)
    evaluate_orbitals(int count, const double* __restrict__ points, const double* __restrict__ centres,
                      const int* __restrict__ momenta, const int* __restrict__ primitives,
                      const double* __restrict__ exponents, const double* __restrict__ coefficients, double* orbitals) {
  int point = blockIdx.x * 128 + threadIdx.x, shell = blockIdx.y;
  if (point >= count) return;
  double x = points[point] - centres[3 * shell], y = points[count + point] - centres[3 * shell + 1];
  double z = points[2 * count + point] - centres[3 * shell + 2], square = x * x + y * y + z * z, radial = 0;
  for (int i = shell * 6; i < shell * 6 + primitives[shell]; ++i) {
    double power = exponents[i] * square;
    if (power < 40) radial += coefficients[i] * exp(-power);
  }
  double* out = orbitals + size_t(shell) * 5 * count + point;
  if (momenta[shell] == 0) {
    out[0] = 0.28209479177387814 * radial;
  } else if (momenta[shell] == 1) {
    radial *= 0.4886025119029199;
    out[0] = radial * x, out[count] = radial * y, out[2 * count] = radial * z;
  } else {
    double mixed = 1.0925484305920792 * radial;
    out[0] = mixed * x * y;
    out[count] = mixed * y * z;
    out[2 * count] = 0.31539156525252005 * radial * (3 * z * z - square);
    out[3 * count] = mixed * x * z;
    out[4 * count] = 0.5 * mixed * (x * x - y * y);
  }
}

// Four random words, by ten rounds of Philox.
__device__ uint4 random_words(uint4 counter, uint2 key) {
#pragma unroll
  for (int round = 0; round < 10; ++round) {
    unsigned long long a = 0xd2511f53ull * counter.x, b = 0xcd9e8d57ull * counter.z;
    counter = {unsigned(b >> 32) ^ counter.y ^ key.x, unsigned(b), unsigned(a >> 32) ^ counter.w ^ key.y, unsigned(a)};
    key.x += 0x9e3779b9, key.y += 0xbb67ae85;
  }
  return counter;
}

// Half a Metropolis sweep of the Ising model on a torus: the black sites of a chequerboard, given the white. A spin is
// a byte of 0 or 1, and a thread takes four. The odds are those of a flip against three and four like neighbours.
extern "C" __global__ void __launch_bounds__(256)
    flip_spins(int words, int rows, unsigned sweep, unsigned odds_three, unsigned odds_four,
               const unsigned* __restrict__ white, unsigned* black) {
  int x = blockIdx.x * 64 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y, at = y * words + x;
  int above = y ? y - 1 : rows - 1, below = y + 1 < rows ? y + 1 : 0;
  unsigned level = white[at], beside;
  // The fourth neighbour is to the right in odd rows, and to the left in even ones.
  if (y % 2)
    beside = __funnelshift_r(level, white[y * words + (x + 1 < words ? x + 1 : 0)], 8);
  else
    beside = __funnelshift_l(white[y * words + (x ? x - 1 : words - 1)], level, 8);
  unsigned ups = white[above * words + x] + white[below * words + x] + level + beside, spins = black[at];
  uint4 drawn = random_words({unsigned(at), sweep, 0, 0}, {2718, 2818});
  unsigned draws[4] = {drawn.x, drawn.y, drawn.z, drawn.w};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    int up = ups >> 8 * i & 7, alike = spins >> 8 * i & 1 ? up : 4 - up;
    if (alike <= 2 || draws[i] < (alike == 3 ? odds_three : odds_four)) spins ^= 1u << 8 * i;
  }
  black[at] = spins;
}

__device__ float squared(float value) { return value * value; }

// The fifth-order WENO slope at `centre`, from the side that the flow comes from.
__device__ float upwind_slope(const float* centre, int stride, float speed) {
  int step = speed > 0 ? stride : -stride;
  float a = centre[-2 * step] - centre[-3 * step], b = centre[-step] - centre[-2 * step];
  float c = centre[0] - centre[-step], d = centre[step] - centre[0], e = centre[2 * step] - centre[step];
  float back = 0.1f / squared(1e-6f + 13.f / 12 * squared(a - 2 * b + c) + 0.25f * squared(a - 4 * b + 3 * c));
  float middle = 0.6f / squared(1e-6f + 13.f / 12 * squared(b - 2 * c + d) + 0.25f * squared(b - d));
  float front = 0.3f / squared(1e-6f + 13.f / 12 * squared(c - 2 * d + e) + 0.25f * squared(3 * c - 4 * d + e));
  return (back * (2 * a - 7 * b + 11 * c) + middle * (5 * c + 2 * d - b) + front * (2 * c + 5 * d - e)) /
         (6 * (back + middle + front));
}

// One Euler step of a level set that a flow carries along. The field has a margin of three cells.
extern "C" __global__ void __launch_bounds__(256)
    advect_level_set(int width, float time_step, const float* __restrict__ field, const float2* __restrict__ flow,
                     float* next) {
  __shared__ float tile[14][38];
  for (int row = threadIdx.y; row < 14; row += 8)
    for (int column = threadIdx.x; column < 38; column += 32)
      tile[row][column] = field[(blockIdx.y * 8 + row) * (width + 6) + blockIdx.x * 32 + column];
  __syncthreads();
  int at = (blockIdx.y * 8 + threadIdx.y) * width + blockIdx.x * 32 + threadIdx.x;
  const float* centre = &tile[threadIdx.y + 3][threadIdx.x + 3];
  float2 speed = flow[at];
  float change = fabsf(speed.x) * upwind_slope(centre, 1, speed.x) + fabsf(speed.y) * upwind_slope(centre, 38, speed.y);
  next[at] = *centre - time_step * change;
}
