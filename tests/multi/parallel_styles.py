"""Under torchrun with two ranks: each way of splitting a model gives what the whole model gives on the CPU."""

import os

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.pipelining import PipelineStage, ScheduleGPipe
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

rank = int(os.environ["RANK"])
gpu = torch.device("cuda", rank)
torch.cuda.set_device(gpu)
dist.init_process_group("nccl", device_id=gpu)
batch = torch.randn(8, 32, generator=torch.Generator().manual_seed(1))
share = batch.chunk(2)[rank].cuda()


def new_model() -> nn.Sequential:
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 32))


def trained_outputs(model: nn.Module, inputs: torch.Tensor) -> torch.Tensor:
    optimizer = torch.optim.AdamW(model.parameters(), 0.01)
    for _ in range(2):
        optimizer.zero_grad()
        model(inputs).square().mean().backward()
        optimizer.step()
    outputs: torch.Tensor = model(batch.to(inputs.device))
    return outputs


def check(found: torch.Tensor | None, wanted: torch.Tensor | None) -> None:
    assert found is not None
    torch.testing.assert_close(found.cpu(), wanted, atol=1e-4, rtol=1e-4)


def sharded_weights() -> None:
    wanted = trained_outputs(new_model(), batch)
    check(trained_outputs(fully_shard(new_model().cuda()), share), wanted)
    check(trained_outputs(FullyShardedDataParallel(new_model(), device_id=rank), share), wanted)
    plan = {"0": ColwiseParallel(), "2": RowwiseParallel()}
    split = parallelize_module(new_model().cuda(), init_device_mesh("cuda", (2,)), plan)
    check(trained_outputs(split, batch.cuda()), wanted)


def pipeline() -> None:
    layers = new_model()[:2] if rank == 0 else new_model()[2:]
    schedule = ScheduleGPipe(PipelineStage(layers.cuda(), rank, 2, gpu), 2, loss_fn=nn.functional.mse_loss)
    if rank == 0:
        schedule.step(batch.cuda())
    else:
        check(schedule.step(target=batch.cuda()), new_model()(batch))


def shared_batch_norm() -> None:
    """The ranks have unequal shares."""
    for layout in (torch.contiguous_format, torch.channels_last):
        whole, shared = nn.BatchNorm2d(4), nn.SyncBatchNorm(4).cuda()
        images = batch.view(8, 4, 2, 4).clone(memory_format=layout).requires_grad_()
        own = images.detach().split([3, 5])[rank].cuda().requires_grad_()
        wanted, found = whole(images), shared(own)
        (wanted**3).sum().backward()
        (found**3).sum().backward()
        dist.all_reduce(shared.weight.grad)
        assert images.grad is not None
        check(found, wanted.split([3, 5])[rank])
        check(own.grad, images.grad.split([3, 5])[rank])
        check(shared.weight.grad, whole.weight.grad)
        check(shared.running_var, whole.running_var)


def exchanges() -> None:
    objects: list[object] = [None, None]
    dist.all_gather_object(objects, {"rank": rank})
    assert objects == [{"rank": 0}, {"rank": 1}]
    received = torch.empty(4, device=gpu)
    dist.all_to_all_single(received, torch.arange(4.0, device=gpu) + 10 * rank)
    check(received, torch.tensor([0.0, 1, 10, 11]) + 2 * rank)


for part in (sharded_weights, pipeline, shared_batch_norm, exchanges):
    part()
dist.destroy_process_group()
