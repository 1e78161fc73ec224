"""Each line with a remark wastes time in the way that it names."""

import torch

small, large = torch.empty(8, 8, device="cuda"), torch.empty(2**21, device="cuda")
left, right = torch.empty(512, 256, device="cuda"), torch.empty(256, 512, device="cuda")
for _ in range(4):
    torch.tanh(large * 2 + 1)  # fusable_operators
    left @ right  # misses_tensor_cores
    for _ in range(3):
        small.amax().item()  # synchronising_copy
    for _ in range(25):
        small.sum(0)  # launch_bound
torch.cuda.synchronize()
