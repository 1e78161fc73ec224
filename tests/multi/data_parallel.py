"""Trains a small model, and prints each step's loss. Under torchrun, each rank takes its share of every batch."""

import os

import torch
import torch.distributed as dist
from torch import nn

BATCH, STEPS = 32, 4
ranks, rank = int(os.environ.get("WORLD_SIZE", 1)), int(os.environ.get("RANK", 0))
torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
if ranks > 1:
    dist.init_process_group("nccl")

torch.manual_seed(rank)  # so that the ranks agree only if rank 0's weights reach them
model = nn.Sequential(nn.Linear(64, 256), nn.GELU(), nn.LayerNorm(256), nn.Linear(256, 10)).cuda()
if ranks > 1:
    model = nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)

data = torch.Generator().manual_seed(1)
inputs, labels = torch.randn(BATCH, 64, generator=data), torch.randint(10, (BATCH,), generator=data)
inputs, labels = inputs.chunk(ranks)[rank].cuda(), labels.chunk(ranks)[rank].cuda()
for _ in range(STEPS):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(inputs), labels)
    loss.backward()
    optimizer.step()
    loss = loss.detach()
    if ranks > 1:
        dist.all_reduce(loss, dist.ReduceOp.AVG)
    if rank == 0:
        print(loss.item())
if ranks > 1:
    dist.destroy_process_group()
