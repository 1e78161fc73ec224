// Kernels from molecular dynamics.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx solids.cu

// Tersoff's bond orders and energies, with constants near those of silicon. A bond weakens with each other bond of its
// atom, by their angle. Neighbours are distances in the sorted order of atoms, at most 12 of them.
extern "C" __global__ void bond_orders(const float4* __restrict__ places, const int* __restrict__ counts,
                                       const short* __restrict__ neighbours, float* orders, float* energies) {
  constexpr float kInner = 2.7f, kOuter = 3.0f, kC2 = 1.008e10f, kD2 = 263.0f, kH = -0.598f, kN = 0.787f;
  int atom = blockIdx.x * blockDim.x + threadIdx.x, total = gridDim.x * blockDim.x, count = counts[atom];
  float4 own = places[atom], bonds[12];  // a direction and a length
  float fades[12], energy = 0;
  for (int j = 0; j < count; ++j) {
    float4 other = places[atom + neighbours[j * total + atom]];
    float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z, squared = x * x + y * y + z * z;
    float inverse = rsqrtf(squared), length = squared * inverse;
    bonds[j] = make_float4(x * inverse, y * inverse, z * inverse, length);
    fades[j] = 0.5f + 0.5f * cospif(__saturatef((length - kInner) * (1 / (kOuter - kInner))));
  }
  for (int j = 0; j < count; ++j) {
    float4 bond = bonds[j];
    float crowding = 0;
    for (int k = 0; k < count; ++k) {
      if (k == j || fades[k] == 0) continue;
      float4 rival = bonds[k];
      float bend = kH - (bond.x * rival.x + bond.y * rival.y + bond.z * rival.z), longer = bond.w - rival.w;
      // The usual form subtracts two terms near 4e7, which floats cannot do.
      float angular = 1 + kC2 / kD2 * __fdividef(bend * bend, kD2 + bend * bend);
      crowding += fades[k] * angular * __expf(fminf(5.2f * longer * longer * longer, 30));
    }
    float order = __powf(1 + __powf(1.1e-6f * crowding, kN), -0.5f / kN);
    orders[j * total + atom] = order;
    energy += 0.5f * fades[j] * (1831 * __expf(-2.48f * bond.w) - order * 471 * __expf(-1.732f * bond.w));
  }
  energies[atom] = energy;
}

// Written out so that every compiler rounds it alike, as comparisons hang on it.
__device__ float dot(float3 a, float x, float y, float z) { return fmaf(a.x, x, fmaf(a.y, y, __fmul_rn(a.z, z))); }

// The area of each atom that a solvent can reach, by Shrake and Rupley's test of 96 points. A warp takes an atom of a
// molecule of 256. Each sphere that overlaps it becomes a plane that cuts off a cap.
extern "C" __global__ void exposed_areas(const float3* __restrict__ directions, const float4* __restrict__ places,
                                         const float* __restrict__ radii, float* areas) {
  __shared__ float4 planes[4][256];
  int lane = threadIdx.x, first = blockIdx.y * 256, atom = first + blockIdx.x * 4 + threadIdx.y, count = 0;
  float4 own = places[atom];
  float radius = radii[atom], half_inverse = 0.5f / radius;
  for (int other = first + lane; other < first + 256; other += 32) {
    float4 place = places[other];
    float3 d = make_float3(place.x - own.x, place.y - own.y, place.z - own.z);
    float squared = dot(d, d.x, d.y, d.z), reach = radius + radii[other];
    bool overlaps = other != atom && squared < reach * reach;
    unsigned found = __ballot_sync(~0u, overlaps);
    float height = fmaf(reach, radius - radii[other], squared) * half_inverse;
    if (overlaps) planes[threadIdx.y][count + __popc(found & ((1u << lane) - 1))] = make_float4(d.x, d.y, d.z, height);
    count += __popc(found);
  }
  __syncwarp();
  float3 points[3] = {directions[lane], directions[lane + 32], directions[lane + 64]};
  unsigned open = 7;
  for (int k = 0; k < count && __any_sync(~0u, open); ++k) {
    float4 plane = planes[threadIdx.y][k];
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      if (dot(points[i], plane.x, plane.y, plane.z) > plane.w) open &= ~(1u << i);
    }
  }
  int exposed = __reduce_add_sync(~0u, __popc(open));
  if (lane == 0) areas[atom] = exposed * (4 * 3.14159265f / 96) * radius * radius;
}
