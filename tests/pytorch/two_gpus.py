"""One process with tensors on two GPUs."""

import torch
from torch import nn

assert torch.cuda.device_count() == 2 and torch.cuda.can_device_access_peer(0, 1)
torch.manual_seed(0)
x = torch.randn(8, 32)
model = nn.Sequential(nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 4))
model(x).square().sum().backward()
wanted, gradient = model(x).detach(), model[0].weight.grad

# A layer on each.
model.zero_grad()
model[0].to("cuda:0"), model[2].to("cuda:1")
result = model[2](model[1](model[0](x.cuda(0))).cuda(1))
result.square().sum().backward()
assert result.device.index == 1 and torch.cuda.current_device() == 0
torch.testing.assert_close(result.cpu(), wanted)
torch.testing.assert_close(model[0].weight.grad.cpu(), gradient)
torch.testing.assert_close(x.cuda(0).t().to("cuda:1", torch.float64).cpu(), x.t().double())

try:
    x.cuda(0) + x.cuda(1)
except RuntimeError as error:
    assert "same device" in str(error), error
else:
    raise AssertionError("tensors of two GPUs were added")

# A copy of the model on each.
copies = nn.DataParallel(model.cuda(0))
copies.zero_grad()
result = copies(x.cuda(0))
result.square().sum().backward()
torch.testing.assert_close(result.cpu(), wanted)
torch.testing.assert_close(model[0].weight.grad.cpu(), gradient)
