"""Trains a small transformer on the CPU, and on the GPU eagerly and compiled. Prints the three lists of losses."""

import json

import torch
import torch.nn.functional as F
from torch import nn


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.qkv, self.out = nn.LayerNorm(64), nn.Linear(64, 192), nn.Linear(64, 64)

    def forward(self, x):
        heads = self.qkv(self.norm(x)).unflatten(2, (3, 2, 32)).permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(*heads, is_causal=True).transpose(1, 2).flatten(2)
        return x + torch.tanh(self.out(mixed) * 0.5 + 0.1)  # a chain


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding, self.blocks = nn.Embedding(64, 64), nn.Sequential(Block(), Block())

    def forward(self, tokens):
        return self.blocks(self.embedding(tokens))


def losses(device, is_compiled=False):
    torch.manual_seed(0)
    model, tokens = Model().to(device), torch.randint(64, (2, 32)).to(device)
    optimizer = torch.optim.SGD(model.parameters(), 0.5)
    if is_compiled:
        model.blocks[1].compile()
    for _ in range(4):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten().roll(1))
        loss.backward()
        optimizer.step()
        yield loss.item()  # a wait


print(json.dumps([list(losses("cpu")), list(losses("cuda")), list(losses("cuda", is_compiled=True))]))
