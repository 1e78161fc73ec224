"""The time of one decode step of Llama 3 8B, with its weights split over the GPUs.

    warpsim exec --mode estimate --devices 4 -- torchrun --nproc-per-node 4 tensor_parallel_llama.py

It is an ordinary PyTorch program, and runs on real GPUs too. The weights are left as they are allocated, since only
the time matters.
"""

import os

import torch
import torch.distributed as dist
from torch import nn
from torch.nn import functional

LAYERS, WIDTH, HIDDEN, VOCABULARY = 32, 4096, 14336, 128256
HEADS, KEY_HEADS, HEAD_WIDTH = 32, 8, 128
CONTEXT = 1024  # tokens that are in the cache already


def summed_over_gpus(part: torch.Tensor) -> torch.Tensor:
    dist.all_reduce(part)
    return part


class Layer(nn.Module):
    """Each GPU has some of the heads and some of the hidden units, so each half of the layer ends in an all-reduce."""

    def __init__(self, gpus: int) -> None:
        super().__init__()
        self.heads = [HEADS // gpus, KEY_HEADS // gpus, KEY_HEADS // gpus]
        self.attention_norm, self.mlp_norm = nn.RMSNorm(WIDTH), nn.RMSNorm(WIDTH)
        self.qkv = nn.Linear(WIDTH, sum(self.heads) * HEAD_WIDTH, bias=False)
        self.out = nn.Linear(self.heads[0] * HEAD_WIDTH, WIDTH, bias=False)
        self.gate_up = nn.Linear(WIDTH, 2 * HIDDEN // gpus, bias=False)
        self.down = nn.Linear(HIDDEN // gpus, WIDTH, bias=False)
        self.cache = nn.Buffer(torch.empty(2, 1, self.heads[1], CONTEXT + 1, HEAD_WIDTH))

    def forward(self, x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
        heads = self.qkv(self.attention_norm(x)).view(1, -1, 1, HEAD_WIDTH)
        turned, value = heads.split([sum(self.heads[:2]), self.heads[2]], dim=1)
        turned = turned * cos + turned.roll(HEAD_WIDTH // 2, -1) * sin
        query, key = turned.split(self.heads[:2], dim=1)
        self.cache[0, :, :, CONTEXT:], self.cache[1, :, :, CONTEXT:] = key, value
        attended = functional.scaled_dot_product_attention(query, self.cache[0], self.cache[1], enable_gqa=True)
        x = x + summed_over_gpus(self.out(attended.view(1, -1)))
        gate, up = self.gate_up(self.mlp_norm(x)).chunk(2, dim=-1)
        return x + summed_over_gpus(self.down(functional.silu(gate) * up))


class Llama(nn.Module):
    def __init__(self, gpus: int) -> None:
        super().__init__()
        self.gpus = gpus
        self.embedding, self.norm = nn.Embedding(VOCABULARY, WIDTH), nn.RMSNorm(WIDTH)
        self.layers = nn.ModuleList(Layer(gpus) for _ in range(LAYERS))
        self.head = nn.Linear(WIDTH, VOCABULARY // gpus, bias=False)
        self.rotation = nn.Buffer(torch.empty(2, HEAD_WIDTH))

    def forward(self, token: torch.Tensor) -> torch.Tensor:
        x = self.embedding(token)
        for layer in self.layers:
            x = layer(x, self.rotation[0], self.rotation[1])
        logits = x.new_empty(VOCABULARY)
        dist.all_gather_into_tensor(logits, self.head(self.norm(x))[0])
        return logits.argmax()


@torch.no_grad()
def main() -> None:
    gpu = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    torch.cuda.set_device(gpu)
    dist.init_process_group("nccl", device_id=gpu)
    torch.set_default_dtype(torch.bfloat16)
    with torch.device("meta"):
        model = Llama(dist.get_world_size())
    model.to_empty(device="cuda")
    token = torch.zeros(1, dtype=torch.long, device="cuda")

    # A graph keeps the host's launches out of the time, as servers do. NCCL must have been used before one is captured.
    dist.barrier()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model(token)
    graph.replay()
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    if dist.get_rank() == 0:
        print(f"{dist.get_world_size()} GPUs: {start.elapsed_time(end):.2f} ms a token")
    del graph  # which holds the communicator
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
