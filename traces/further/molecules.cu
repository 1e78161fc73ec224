// Kernels from molecular dynamics.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx molecules.cu

__device__ float3 difference(float4 a, float4 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// RATTLE: takes out the velocity along the three bonds of each methyl group, one bond at a time until little is left.
// A group is a carbon and then its hydrogens.
extern "C" __global__ void constrain_velocities(float tolerance, float carbon_share, const float4* __restrict__ places,
                                                float4* velocities) {
  int first = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  float4 centre = places[first], carbon = velocities[first], hydrogens[3];
  float3 bonds[3];
  float inverse_squares[3];
  for (int k = 0; k < 3; ++k) {
    bonds[k] = difference(places[first + 1 + k], centre);
    inverse_squares[k] = 1 / dot(bonds[k], bonds[k]);
    hydrogens[k] = velocities[first + 1 + k];
  }
  auto push = [](float4& velocity, float3 along, float by) {
    velocity.x += by * along.x, velocity.y += by * along.y, velocity.z += by * along.z;
  };
  bool settled = false;
  for (int sweep = 0; sweep < 15 && !settled; ++sweep) {
    settled = true;
    for (int k = 0; k < 3; ++k) {
      float stretch = dot(difference(hydrogens[k], carbon), bonds[k]) * inverse_squares[k];
      push(carbon, bonds[k], carbon_share * stretch);
      push(hydrogens[k], bonds[k], (carbon_share - 1) * stretch);
      settled &= fabsf(stretch) < tolerance;
    }
  }
  velocities[first] = carbon;
  for (int k = 0; k < 3; ++k) velocities[first + 1 + k] = hydrogens[k];
}

// How much of the solvent a sphere of radius `other` hides from an atom, in the generalised Born model.
__device__ float descreening(float distance, float inverse, float radius, float other) {
  if (radius >= distance + other) return 0;
  float near = __fdividef(1, fmaxf(radius, fabsf(distance - other))), far = __fdividef(1, distance + other);
  float squares = far * far - near * near;
  return near - far + 0.25f * squares * (distance - other * other * inverse) +
         0.5f * inverse * __logf(__fdividef(far, near));
}

// The sums that give Born radii. A warp takes a tile of 32 x 32 atoms, and passes one side's atoms round its lanes.
extern "C" __global__ void born_sums(const int2* tiles, const float4* places, const float* radii, float* sums) {
  int lane = threadIdx.x % 32, next = (lane + 1) % 32;
  int2 tile = tiles[(blockIdx.x * blockDim.x + threadIdx.x) / 32];
  int i = tile.x * 32 + lane, j = tile.y * 32 + lane;
  float4 own = places[i], other = places[j];
  float own_radius = radii[i], other_radius = radii[j], own_sum = 0, other_sum = 0;
  auto pass = [&](float& value) { value = __shfl_sync(~0u, value, next); };
  for (int turn = 0; turn < 32; ++turn) {
    float3 apart = difference(own, other);
    float square = dot(apart, apart);
    if (square > 0) {
      float inverse = rsqrtf(square), distance = square * inverse;
      own_sum += descreening(distance, inverse, own_radius, 0.8f * other_radius);
      other_sum += descreening(distance, inverse, other_radius, 0.8f * own_radius);
    }
    pass(other.x), pass(other.y), pass(other.z), pass(other_radius), pass(other_sum);
  }
  atomicAdd(&sums[i], own_sum);
  if (tile.x != tile.y) atomicAdd(&sums[j], other_sum);
}
