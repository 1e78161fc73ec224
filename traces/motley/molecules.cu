// Kernels from molecular dynamics.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx molecules.cu

// The first pass of the embedded-atom method for an alloy of two metals: each atom's electron density, from cubic
// splines in the squared distance. Neighbours are distances in the sorted order of atoms, and `w` tells the metal.
extern "C" __global__ void embed_densities(int knots, float reach, const int* __restrict__ counts,
                                           const short* __restrict__ neighbours, const float4* __restrict__ atoms,
                                           const float4* __restrict__ splines, float* densities) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, total = gridDim.x * blockDim.x;
  float4 own = atoms[i];
  float density = 0, per_knot = (knots - 1) / reach;
  for (int k = 0; k < counts[i]; ++k) {
    float4 other = atoms[i + neighbours[k * total + i]];
    float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z, square = fmaf(x, x, fmaf(y, y, z * z));
    if (square >= reach) continue;
    float place = __fmul_rn(square, per_knot), t = place - floorf(place);
    float4 c = splines[(other.w > 0) * knots + static_cast<int>(place)];
    density += fmaf(fmaf(fmaf(c.x, t, c.y), t, c.z), t, c.w);
  }
  densities[i] = density;
}

// Dissipative particle dynamics in periodic replicas of 128 beads, a block each: soft repulsion, drag and noise. The
// noise is a hash of the pair, so both beads feel the same.
extern "C" __global__ void dissipative_forces(float box, unsigned seed, const float4* __restrict__ places,
                                              const float4* __restrict__ velocities, float4* forces) {
  __shared__ float4 place[128], velocity[128];
  int i = threadIdx.x, bead = blockIdx.x * 128 + i;
  float4 p = place[i] = places[bead], v = velocity[i] = velocities[bead], force = {};
  __syncthreads();
  float inverse_box = 1 / box;
  auto nearest = [&](float d) { return fmaf(-box, rintf(d * inverse_box), d); };
  for (int j = 0; j < 128; ++j) {
    float x = nearest(p.x - place[j].x), y = nearest(p.y - place[j].y), z = nearest(p.z - place[j].z);
    float square = fmaf(x, x, fmaf(y, y, z * z));
    if (square >= 1 || j == i) continue;
    unsigned a = blockIdx.x * 128 + min(i, j), b = max(i, j) ^ seed;
    for (unsigned round = 1; round <= 4; ++round) {
      a += ((b << 4) + 0xa341316c) ^ (b + round * 0x9e3779b9) ^ ((b >> 5) + 0xc8013ea4);
      b += ((a << 4) + 0xad90777d) ^ (a + round * 0x9e3779b9) ^ ((a >> 5) + 0x7e95761e);
    }
    float inverse = rsqrtf(square), weight = 1 - square * inverse, noise = static_cast<int>(a) * 0x1p-31f;
    float closing = (x * (v.x - velocity[j].x) + y * (v.y - velocity[j].y) + z * (v.z - velocity[j].z)) * inverse;
    float push = (25 - 4.5f * weight * closing + 52 * noise) * weight * inverse;
    force.x += push * x, force.y += push * y, force.z += push * z, force.w += 12.5f * weight * weight;
  }
  forces[bead] = force;
}
