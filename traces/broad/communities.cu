// Kernels from graph analysis.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx communities.cu

// A round of Louvain's method: each node joins the community that adds most to the modularity, and the least on a tie.
// A warp takes a node of up to 64 edges, and sums their weights by community in a hash table.
extern "C" __global__ void move_communities(long long total_weight, const int* __restrict__ degrees,
                                            const int* __restrict__ targets, const unsigned short* __restrict__ weights,
                                            const int* __restrict__ labels, const int* __restrict__ volumes,
                                            int* next_labels, int* next_volumes) {
  __shared__ int all_keys[8][128], all_sums[8][128];
  int lane = threadIdx.x, node = blockIdx.x * 8 + threadIdx.y, degree = degrees[node], own = labels[node];
  int *keys = all_keys[threadIdx.y], *sums = all_sums[threadIdx.y], slots = degree > 32 ? 128 : 64;
  for (int slot = lane; slot < slots; slot += 32) keys[slot] = -1, sums[slot] = 0;
  __syncwarp();
  int strength = 0, inside = 0;
  for (int edge = lane; edge < degree; edge += 32) {
    int label = labels[targets[node * 64 + edge]], weight = weights[node * 64 + edge];
    strength += weight;
    if (label == own) {
      inside += weight;
      continue;
    }
    int slot = __umulhi(label * 0x9e3779b1u, slots);
    for (int found; (found = atomicCAS(keys + slot, -1, label)) != -1 && found != label;)
      slot = (slot + 1) & (slots - 1);
    atomicAdd(sums + slot, weight);
  }
  __syncwarp();
  strength = __reduce_add_sync(~0u, strength), inside = __reduce_add_sync(~0u, inside);
  // Gains are scaled by the total weight, which keeps them whole.
  long long best = inside * total_weight - 1ll * strength * (volumes[own] - strength);
  int choice = own;
  auto consider = [&](long long gain, int label) {
    if (gain > best || (gain == best && label < choice)) best = gain, choice = label;
  };
  for (int slot = lane; slot < slots; slot += 32)
    if (int label = keys[slot]; label >= 0)
      consider(sums[slot] * total_weight - 1ll * strength * volumes[label], label);
  for (int step = 16; step; step /= 2) consider(__shfl_xor_sync(~0u, best, step), __shfl_xor_sync(~0u, choice, step));
  if (lane == 0) next_labels[node] = choice, atomicAdd(next_volumes + choice, strength);
}

// A round of forward push for personalised PageRank: a node whose residual is large for its degree keeps a part and
// shares out the rest. A warp pools the edges of its 32 nodes, so that no lane idles for a quiet one.
extern "C" __global__ void push_residuals(int pitch, float threshold, float damping, const int* __restrict__ degrees,
                                          const int* __restrict__ targets, const float* __restrict__ residuals,
                                          float* ranks, float* next) {
  int node = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32, degree = degrees[node];
  float residual = residuals[node], share = 0;
  if (residual > threshold * degree) {
    ranks[node] = fmaf(1 - damping, residual, ranks[node]);
    share = damping * residual / degree;
  } else {
    atomicAdd(next + node, residual);
    degree = 0;
  }
  int end = degree;
  for (int step = 1; step < 32; step *= 2) {
    int before = __shfl_up_sync(~0u, end, step);
    if (lane >= step) end += before;
  }
  int total = __shfl_sync(~0u, end, 31), origin = node * pitch - (end - degree);
  for (int first = 0; first < total; first += 32) {
    int edge = first + lane, owner = 0;
    for (int step = 16; step; step /= 2)
      if (__shfl_sync(~0u, end, owner + step - 1) <= edge) owner += step;
    int at = __shfl_sync(~0u, origin, owner) + edge;
    float amount = __shfl_sync(~0u, share, owner);
    if (edge < total) atomicAdd(next + targets[at], amount);
  }
}
