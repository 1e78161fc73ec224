// Kernels on graphs, sparse matrices and sparse tensors.
// Built with: nvcc -arch=sm_90 -O3 -lineinfo -ptx graphs.cu
#include <cstdint>

// The random walks of node2vec, by rejection. A step back weighs 1, a step to a neighbour of the node before weighs 4,
// and any other weighs 3.
extern "C" __global__ void biased_walks(int steps, int pitch, const int* __restrict__ degrees,
                                        const int* __restrict__ targets, const int* __restrict__ starts, int* walks) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, node = starts[i], before = node;
  uint64_t state = (i + 1) * 0x9e3779b97f4a7c15;
  auto random = [&] {
    state = state * 6364136223846793005 + 1442695040888963407;
    return static_cast<unsigned>(state >> 32);
  };
  auto linked = [&](int from, int to) {
    for (int edge = 0; edge < degrees[from]; ++edge) {
      if (targets[from * pitch + edge] == to) return true;
    }
    return false;
  };
  for (int step = 0; step < steps; ++step) {
    int next = node;
    for (int trial = 0; trial < 16; ++trial) {
      next = targets[node * pitch + __umulhi(random(), degrees[node])];
      unsigned draw = random() >> 30;
      if (step == 0 || (next == before ? draw < 1 : draw < 3 || linked(before, next))) break;
    }
    before = node, node = next;
    walks[step * gridDim.x * blockDim.x + i] = node;
  }
}

// One round of community detection: a node takes the commonest label of its neighbours, and the least on a tie.
// A warp takes a node.
extern "C" __global__ void vote_labels(const int* degrees, const int* targets, const unsigned* labels, unsigned* next,
                                       unsigned* changes) {
  int node = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  bool has_edge = lane < degrees[node], changed = false;
  unsigned voters = __ballot_sync(~0u, has_edge);
  if (has_edge) {
    unsigned label = labels[targets[node * 32 + lane]], votes = __popc(__match_any_sync(voters, label));
    unsigned winner = ~__reduce_max_sync(voters, votes << 24 | (~label & 0xffffff)) & 0xffffff;
    if (lane == 0) next[node] = winner, changed = winner != labels[node];
  }
  int count = __syncthreads_count(changed);
  if (threadIdx.x == 0 && count != 0) atomicAdd(changes, count);
}

// The first phase of a product of sparse matrices: the entries in each row of the result, found with a hash set.
// A warp takes a row. Rows of both factors have 16 entries at most, so the set is never more than half full.
extern "C" __global__ void size_product_rows(const int* a_lengths, const int* a_columns, const int* b_lengths,
                                             const int* b_columns, int* lengths) {
  __shared__ int sets[8][512];
  int row = blockIdx.x * 8 + threadIdx.x / 32, lane = threadIdx.x % 32, found = 0;
  int* set = sets[threadIdx.x / 32];
  for (int slot = lane; slot < 512; slot += 32) set[slot] = -1;
  __syncwarp();
  for (int i = lane / 8; i < a_lengths[row]; i += 4) {
    int middle = a_columns[row * 16 + i];
    for (int j = lane % 8; j < b_lengths[middle]; j += 8) {
      int column = b_columns[middle * 16 + j];
      for (unsigned slot = column * 107u % 512;; slot = (slot + 1) % 512) {
        int held = atomicCAS(&set[slot], -1, column);
        found += held == -1;
        if (held == -1 || held == column) break;
      }
    }
  }
  found = __reduce_add_sync(~0u, found);
  if (lane == 0) lengths[row] = found;
}

// A sparse tensor by the Khatri-Rao product of two factors of rank 16, the main step of a CP decomposition.
// Sixteen lanes take an entry.
extern "C" __global__ void contract_tensor(int entries, const int* __restrict__ rows, const int* __restrict__ columns,
                                           const int* __restrict__ layers, const float* __restrict__ values,
                                           const float* __restrict__ b, const float* __restrict__ c, float* a) {
  int rank = threadIdx.x % 16;
  for (int i = (blockIdx.x * blockDim.x + threadIdx.x) / 16; i < entries; i += gridDim.x * blockDim.x / 16)
    atomicAdd(&a[rows[i] * 16 + rank], values[i] * b[columns[i] * 16 + rank] * c[layers[i] * 16 + rank]);
}

// Conjugate gradients on many small systems, one a block. Each matrix is the identity plus the Laplacian of a periodic
// grid of 16 x 16, whose nodes hold the weights of their edges to the east and south.
extern "C" __global__ void conjugate_gradients(int iterations, const double2* weights, const double* b, double* x) {
  __shared__ double directions[256], parts[2][8];
  int own = threadIdx.x, first = blockIdx.x * 256;
  auto total = [&](double value, double* by_warp) {
    for (int step = 16; step != 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
    if (own % 32 == 0) by_warp[own / 32] = value;
    __syncthreads();
    double sum = 0;
    for (int warp = 0; warp < 8; ++warp) sum += by_warp[warp];
    return sum;
  };
  int columns[] = {(own & 240) | (own + 1 & 15), own + 16 & 255, (own & 240) | (own - 1 & 15), own - 16 & 255};
  double2 ahead = weights[first + own];
  double entries[] = {ahead.x, ahead.y, weights[first + columns[2]].x, weights[first + columns[3]].y};
  double solution = 0, residual = b[first + own], direction = residual, norm = total(residual * residual, parts[0]);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    directions[own] = direction;
    __syncthreads();
    double product = direction;
    for (int k = 0; k < 4; ++k) product += entries[k] * (direction - directions[columns[k]]);
    double length = norm / total(direction * product, parts[1]);
    solution += length * direction, residual -= length * product;
    double next_norm = total(residual * residual, parts[0]);
    direction = residual + next_norm / norm * direction, norm = next_norm;
  }
  x[first + own] = solution;
}
