// Kernels from molecular dynamics.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx bodies.cu

// One iteration towards the induced dipoles of a polarisable force field, with Thole's linear damping. A block takes a
// droplet of 128 atoms. The `w` of a place is the inverse of the atom's width, and that of a field its polarisability.
extern "C" __global__ void induce_dipoles(const float4* __restrict__ places, const float4* __restrict__ fields,
                                          const float4* __restrict__ dipoles, float4* next) {
  __shared__ float4 sites[128], moments[128];
  int atom = blockIdx.x * 128 + threadIdx.x;
  float4 own = places[atom], field = fields[atom];
  sites[threadIdx.x] = own, moments[threadIdx.x] = dipoles[atom];
  __syncthreads();
#pragma unroll 4
  for (int other = 0; other < 128; ++other) {
    if (other == threadIdx.x) continue;
    float4 site = sites[other], moment = moments[other];
    float x = site.x - own.x, y = site.y - own.y, z = site.z - own.z, squared = x * x + y * y + z * z;
    float inverse = rsqrtf(squared), v = fminf(squared * inverse * own.w * site.w, 1);
    float ratio = v * inverse, cubed = ratio * ratio * ratio, across = cubed * (4 - 3 * v);
    float along = 3 * cubed * ratio * inverse * (x * moment.x + y * moment.y + z * moment.z);
    field.x += along * x - across * moment.x;
    field.y += along * y - across * moment.y;
    field.z += along * z - across * moment.z;
  }
  next[atom] = make_float4(field.w * field.x, field.w * field.y, field.w * field.z, 0);
}

struct Quaternion {
  double w, x, y, z;
};

// The product of `q` and the unit quaternion of one of the body's axes.
__device__ __forceinline__ Quaternion times_axis(Quaternion q, int axis) {
  if (axis == 0) return {-q.x, q.w, q.z, -q.y};
  if (axis == 1) return {-q.y, -q.z, q.w, q.x};
  return {-q.z, q.y, -q.x, q.w};
}

__device__ double dot(Quaternion a, Quaternion b) { return a.w * b.w + a.x * b.x + a.y * b.y + a.z * b.z; }

__device__ Quaternion combine(double s, Quaternion a, double t, Quaternion b) {
  return {s * a.w + t * b.w, s * a.x + t * b.x, s * a.y + t * b.y, s * a.z + t * b.z};
}

// The free rotation of rigid molecules over one time step, split into five exact turns about their principal axes so
// that it is symplectic. Each component has a row of its own.
extern "C" __global__ void turn_rigid_bodies(double step, const unsigned char* __restrict__ kinds,
                                             const double* __restrict__ inverse_inertias, double* orientations,
                                             double* momenta) {
  int body = blockIdx.x * blockDim.x + threadIdx.x, count = gridDim.x * blockDim.x, kind = kinds[body];
  auto load = [&](const double* rows) {
    return Quaternion{rows[body], rows[count + body], rows[2 * count + body], rows[3 * count + body]};
  };
  auto store = [&](double* rows, Quaternion q) {
    rows[body] = q.w, rows[count + body] = q.x, rows[2 * count + body] = q.y, rows[3 * count + body] = q.z;
  };
  Quaternion q = load(orientations), p = load(momenta);
  double inverse_norm = rsqrt(dot(q, q));
  q = {q.w * inverse_norm, q.x * inverse_norm, q.y * inverse_norm, q.z * inverse_norm};
#pragma unroll
  for (int turn = -2; turn <= 2; ++turn) {
    int axis = abs(turn);
    Quaternion turned = times_axis(q, axis);
    double sine, cosine, time = axis == 0 ? step : step / 2;
    sincos(time / 4 * inverse_inertias[kind * 3 + axis] * dot(p, turned), &sine, &cosine);
    q = combine(cosine, q, sine, turned), p = combine(cosine, p, sine, times_axis(p, axis));
  }
  store(orientations, q), store(momenta, p);
}
