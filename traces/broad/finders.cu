// Kernels that search.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx finders.cu

// Farthest-point sampling: again and again, finds the point that lies farthest from all those chosen. A block takes a
// cloud of 2048 points, and keeps them in registers.
extern "C" __global__ void __launch_bounds__(256)
    sample_farthest(int picks, const float* __restrict__ clouds, int* chosen) {
  __shared__ float points[3 * 2048];
  // Rounds take turns with two rows, which saves a barrier.
  __shared__ uint2 leaders[2][8];
  for (int i = threadIdx.x; i < 3 * 2048; i += 256) points[i] = clouds[blockIdx.x * 3 * 2048 + i];
  __syncthreads();
  float3 own[8];
  float gaps[8];
  for (int i = 0; i < 8; ++i) own[i] = reinterpret_cast<float3*>(points)[i * 256 + threadIdx.x], gaps[i] = 1e30f;
  // Distances are not negative, so their bits sort as they do. The first point wins a tie.
  auto farthest = [](uint2 entry) {
    unsigned most = __reduce_max_sync(~0u, entry.x);
    return uint2{most, __reduce_min_sync(~0u, entry.x == most ? entry.y : ~0u)};
  };
  unsigned last = 0;
  for (int pick = 0; pick < picks; ++pick) {
    float3 from = reinterpret_cast<float3*>(points)[last];
    uint2 best = {0, threadIdx.x};
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      float dx = own[i].x - from.x, dy = own[i].y - from.y, dz = own[i].z - from.z;
      gaps[i] = fminf(gaps[i], fmaf(dx, dx, fmaf(dy, dy, __fmul_rn(dz, dz))));
      if (__float_as_uint(gaps[i]) > best.x) best = {__float_as_uint(gaps[i]), i * 256 + threadIdx.x};
    }
    best = farthest(best);
    if (threadIdx.x % 32 == 0) leaders[pick & 1][threadIdx.x / 32] = best;
    __syncthreads();
    last = farthest(leaders[pick & 1][threadIdx.x % 8]).y;
    if (threadIdx.x == 0) chosen[blockIdx.x * picks + pick] = last;
  }
}

// The first filter of a search of proteins with a profile: the best score of any number of ungapped segments. A warp
// takes a protein. The profile's 256 places are striped over the lanes, two to a word, so a step needs one shuffle.
extern "C" __global__ void __launch_bounds__(256)
    filter_proteins(int pitch, int entry_cost, int exit_cost, const uint4* __restrict__ profile,
                    const int* __restrict__ lengths, const unsigned char* __restrict__ residues, int* scores) {
  __shared__ uint4 emissions[20 * 32];
  int lane = threadIdx.x, protein = blockIdx.x * 8 + threadIdx.y, length = lengths[protein];
  for (int i = threadIdx.y * 32 + lane; i < 20 * 32; i += 256) emissions[i] = profile[i];
  __syncthreads();
  constexpr unsigned kNever = 0xc000c000;
  uint4 cells = {kNever, kNever, kNever, kNever};
  int joined = -16384;
  for (int first = 0; first < length; first += 32) {
    int letters = residues[protein * pitch + first + lane], steps = min(32, length - first);
#pragma unroll 4
    for (int step = 0; step < steps; ++step) {
      uint4 gain = emissions[__shfl_sync(~0u, letters, step) * 32 + lane];
      unsigned begin = __byte_perm(max(joined, 0) - entry_cost, 0, 0x1010), below = __shfl_up_sync(~0u, cells.w, 1);
      auto extend = [&](unsigned cell, unsigned by) { return __vadd2(__vmaxs2(cell, begin), by); };
      cells = {extend(__byte_perm(lane ? below : kNever, cells.w, 0x5432), gain.x), extend(cells.x, gain.y),
               extend(cells.y, gain.z), extend(cells.z, gain.w)};
      int both = __vmaxs2(__vimax3_s16x2(cells.x, cells.y, cells.z), cells.w);
      joined = max(joined, __reduce_max_sync(~0u, max(both >> 16, int(short(both)))) - exit_cost);
    }
  }
  if (lane == 0) scores[protein] = joined;
}

// Counts the rectangles that meet each window, in a full R-tree of four levels with 32 children a node. A child's box
// is stored in 256ths of its parent's. A warp takes a window, and a lane a child.
extern "C" __global__ void __launch_bounds__(128)
    search_rectangles(const uchar2* __restrict__ corners, const uchar2* __restrict__ extents,
                      const int2* __restrict__ origins, const int2* __restrict__ spans, int* counts) {
  constexpr int kFirstLeaf = 1 + 32 + 1024;
  __shared__ int4 all_boxes[4][96];
  __shared__ int all_nodes[4][96];
  int4* boxes = all_boxes[threadIdx.y];
  int *nodes = all_nodes[threadIdx.y], lane = threadIdx.x, window = blockIdx.x * 4 + threadIdx.y;
  int2 origin = origins[window], span = spans[window];
  int4 box = {0, 0, 1 << 30, 1 << 30};
  int node = 0, depth = 0, count = 0;
  while (true) {
    uchar2 corner = corners[node * 32 + lane], extent = extents[node * 32 + lane];
    int across = box.z >> 8, down = box.w >> 8;
    int4 child = {box.x + across * corner.x, box.y + down * corner.y, across * extent.x, down * extent.y};
    bool meets = child.x <= origin.x + span.x && origin.x <= child.x + child.z && child.y <= origin.y + span.y &&
                 origin.y <= child.y + child.w;
    unsigned hits = __ballot_sync(~0u, meets);
    if (node >= kFirstLeaf) {
      count += __popc(hits);
    } else {
      int at = depth + __popc(hits & ((1u << lane) - 1));
      if (meets) boxes[at] = child, nodes[at] = node * 32 + lane + 1;
      depth += __popc(hits);
      __syncwarp();
    }
    if (--depth < 0) break;
    box = boxes[depth], node = nodes[depth];
    __syncwarp();
  }
  if (lane == 0) counts[window] = count;
}
