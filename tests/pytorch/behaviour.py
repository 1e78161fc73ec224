"""What a script can observe of torch.cuda. Values are held to the CPU's."""

import copy
import threading
import unittest

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.testing import assert_close


def outputs_and_gradients(function, inputs, device, dtype):
    """A module's parameters count among the inputs."""
    leaves = [x.detach().to(device, dtype).requires_grad_() if x.is_floating_point() else x.to(device) for x in inputs]
    if isinstance(function, nn.Module):
        function = copy.deepcopy(function).to(device, dtype)
        parameters = list(function.parameters())
    else:
        parameters = []
    output = function(*leaves)
    output = output[0] if isinstance(output, tuple) else output
    weights = torch.linspace(-1, 1, output.numel()).view(output.shape).to(output)
    gradients = torch.autograd.grad(output, [x for x in leaves if x.requires_grad] + parameters, weights)
    return [x.detach().float().cpu() for x in (output, *gradients)]


class Values(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)

    def check(self, function, *inputs, dtype=torch.float32, backend=None):
        inputs = tuple(x.to(dtype).float() if x.is_floating_point() else x for x in inputs)
        expected = outputs_and_gradients(function, inputs, "cpu", torch.float32)
        with sdpa_kernel(backend or list(SDPBackend.__members__.values())[1:5]):
            actual = outputs_and_gradients(function, inputs, "cuda", dtype)
        tolerance = 1e-4 if dtype == torch.float32 else 3e-2
        assert_close(actual, expected, rtol=tolerance, atol=tolerance)

    def test_numbers_promote_as_numbers(self):
        for tensor in (torch.arange(6), torch.arange(6).half(), torch.tensor(3).half(), torch.arange(6).byte()):
            for function in (
                lambda x: x + 2,
                lambda x: 1 - x * 0.5,
                lambda x: x / 4,
                lambda x: x.fmod(4),
                lambda x: 2**x,
                lambda x: torch.isin(3, x),
                lambda x: torch.bucketize(2.5, x.flatten()),
            ):
                assert_close(function(tensor.cuda()).cpu(), function(tensor))

    def test_a_number_is_not_rounded_to_the_tensors_type(self):
        x = torch.arange(256).bfloat16()
        self.assertTrue(torch.equal((x.cuda() * 0.1003).cpu(), (x.float() * 0.1003).bfloat16()))

    def test_views_and_updates_in_place(self):
        def update(x):
            x = x.clone()
            x.T[1:3].mul_(2).add_(x.T[3:5])
            torch.neg(x[0], out=x[1])
            x[[0, 2], 1] = 7
            return x

        x = torch.randn(4, 6)
        assert_close(update(x.cuda()).cpu(), update(x))

    def test_layers(self):
        images = torch.randn(2, 4, 8, 8)
        for layer, x in [
            (nn.Sequential(nn.Conv2d(4, 6, 3, 2, 1), nn.BatchNorm2d(6), nn.ReLU(), nn.MaxPool2d(2)), images),
            (nn.Conv2d(4, 4, 3, groups=4), images),
            (nn.Conv2d(4, 8, 3, dilation=2), images.contiguous(memory_format=torch.channels_last)),
            (nn.ConvTranspose2d(4, 6, 3, 2, output_padding=1, groups=2), images),
            (nn.Sequential(nn.Conv1d(8, 8, 3), nn.BatchNorm1d(8).eval(), nn.GroupNorm(2, 8)), images[0]),
            (nn.Sequential(nn.LayerNorm(8), nn.Linear(8, 8), nn.RMSNorm(8), nn.LogSigmoid()), images),
            (nn.Embedding(10, 8), torch.randint(10, (3, 5))),
            (nn.EmbeddingBag(10, 8), torch.randint(10, (3, 5))),
            (nn.LSTM(8, 5, 2, bidirectional=True), images[0]),
            (nn.GRU(8, 5), images[0]),
        ]:
            with self.subTest(layer=layer):
                self.check(layer, x)

    def test_a_product_with_a_kernel_of_pytorchs_beside_it(self):
        self.check(lambda *xs: torch.baddbmm(*xs, beta=2), torch.randn(5), torch.randn(2, 3, 4), torch.randn(2, 4, 5))

    @torch.no_grad()
    def test_an_encoder_takes_its_fast_path_with_padding(self):
        encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 32, batch_first=True), 2).eval()
        x, padding = torch.randn(2, 5, 16), torch.arange(5) >= torch.tensor([[5], [3]])
        expected = encoder(x, src_key_padding_mask=padding)
        actual = encoder.cuda()(x.cuda(), src_key_padding_mask=padding.cuda()).cpu()
        assert_close(actual[~padding], expected[~padding])

    def test_convolution_without_cudnn(self):
        with torch.backends.cudnn.flags(enabled=False):
            self.check(nn.Conv2d(4, 6, 3), torch.randn(2, 4, 8, 8))

    def test_running_statistics_are_kept_in_half_precision(self):
        x, norm = torch.randn(4, 3, 5, 5) + 2, nn.BatchNorm2d(3)
        on_gpu = copy.deepcopy(norm).cuda().half()
        norm(x), on_gpu(x.cuda().half())
        assert_close(on_gpu.running_mean.float().cpu(), norm.running_mean, rtol=2e-3, atol=0)

    def test_each_fused_attention(self):
        query, key, value = torch.randn(3, 2, 4, 40, 16)
        for backend in (SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION):
            with self.subTest(backend=backend):
                self.check(
                    lambda *qkv: F.scaled_dot_product_attention(*qkv, is_causal=True),
                    query,
                    key,
                    value,
                    dtype=torch.half,
                    backend=backend,
                )
        self.check(
            lambda *qkv: F.scaled_dot_product_attention(*qkv, enable_gqa=True),
            query,
            key[:, :2],
            value[:, :2],
            dtype=torch.half,
            backend=SDPBackend.FLASH_ATTENTION,
        )
        self.check(
            F.scaled_dot_product_attention,
            query[:, :, :7],
            key,
            value,
            torch.randn(2, 1, 7, 40),
            backend=SDPBackend.EFFICIENT_ATTENTION,
        )

    def test_attention_drops_the_same_weights_forward_and_backward(self):
        query, key = torch.randn(2, 1, 1, 16, 16, device="cuda").half()
        for backend in (SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION):
            identity = torch.eye(16, device="cuda").half()[None, None].requires_grad_()
            with self.subTest(backend=backend), sdpa_kernel(backend):
                weights, others = (F.scaled_dot_product_attention(query, key, identity, dropout_p=0.5) for _ in "12")
                weights.backward(identity.detach())
                self.assertAlmostEqual((weights == 0).float().mean().item(), 0.5, delta=0.15)
                self.assertFalse(torch.equal(weights == 0, others == 0))
                assert_close(identity.grad.mT, weights)

    def test_shapes_that_depend_on_values(self):
        x = torch.randint(5, (6, 7))
        for function in (
            torch.nonzero,
            torch.unique,
            lambda x: x[x > 2],
            lambda x: x.flatten().bincount(),
            lambda x: x[0].repeat_interleave(x[1]),
            lambda x: torch.linalg.inv(x[:, :6].double()),
            lambda x: torch.fft.rfft(x.float()),
        ):
            assert_close(function(x.cuda()).cpu(), function(x))
        self.assertEqual(str(x.cuda()), str(x)[:-1] + ", device='cuda:0')")

    def test_optimizers(self):
        def trained(device, **options):
            torch.manual_seed(0)
            model, x = nn.Linear(4, 3).to(device), torch.randn(5, 4).to(device)
            optimizer = torch.optim.AdamW(model.parameters(), 0.1, **options)
            for _ in range(3):
                optimizer.zero_grad()
                model(x).square().sum().backward()
                nn.utils.clip_grad_norm_(model.parameters(), 1)
                optimizer.step()
            return model.weight.detach().cpu()

        for options in ({}, {"fused": True}, {"capturable": True}, {"foreach": False}):
            assert_close(trained("cuda", **options), trained("cpu"))

    def test_the_scaler_skips_a_step_that_overflows(self):
        model, scaler = nn.Linear(8, 8).cuda(), torch.amp.GradScaler(init_scale=2.0**18)
        optimizer, moved = torch.optim.SGD(model.parameters(), 0.1), []
        for _ in range(5):
            before = model.bias.clone()
            with torch.autocast("cuda"):
                output = model(torch.ones(1, 8, device="cuda"))
            optimizer.zero_grad()
            scaler.scale(output.float().sum()).backward()
            scaler.step(optimizer)
            scaler.update()
            moved.append(not torch.equal(before, model.bias))
        self.assertEqual((output.dtype, moved, scaler.get_scale()), (torch.half, [False] * 3 + [True] * 2, 2.0**15))


class Device(unittest.TestCase):
    def test_errors_are_raised_at_the_call(self):
        x = torch.ones(2, 3, device="cuda")
        with self.assertRaisesRegex(RuntimeError, "must match the size"):
            x + x.T
        with self.assertRaisesRegex(RuntimeError, "same device"):
            x + x.cpu()
        self.assertEqual((x + x).sum().item(), 12)

    def test_memory_is_counted_and_runs_out(self):
        before = torch.cuda.memory_allocated()
        x = torch.ones(1024, device="cuda") * 2
        self.assertEqual(torch.cuda.memory_allocated() - before, x.nbytes)
        with self.assertRaises(torch.OutOfMemoryError):
            x.expand(2**26, -1) + 1

    def test_seeds_repeat_and_draws_differ(self):
        def draws():
            torch.manual_seed(1)
            return [
                draw
                for _ in "12"
                for draw in (
                    torch.rand(9, device="cuda"),
                    torch.randperm(50, device="cuda"),
                    torch.ones(99, device="cuda").multinomial(9),
                )
            ]

        first, second = draws(), draws()
        assert_close(first, second)
        self.assertFalse(any(map(torch.equal, first[:3], first[3:])))

    def test_a_graph_computes_at_each_replay_and_holds_no_tensors(self):
        x, graph = torch.zeros(512, device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            before = torch.cuda.memory_allocated()
            x += 1
            y = (x * 2 + 1).cumsum(0)
            self.assertEqual(torch.cuda.memory_allocated() - before, y.nbytes)
        self.assertEqual(x.sum().item(), 0)
        graph.replay(), graph.replay()
        self.assertEqual(y[-1].item(), 5 * 512)

    def test_random_numbers_advance_at_each_replay(self):
        def draw():
            return torch.stack([torch.rand(9, device="cuda"), torch.rand(9, device="cuda")])

        torch.manual_seed(2)
        eager = [draw(), draw()]
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            drawn = draw()
        torch.manual_seed(2)
        assert_close([graph.replay() or drawn.clone() for _ in "12"], eager)

    def test_streams_keep_their_order_through_events(self):
        x, side = torch.ones(1000).pin_memory(), torch.cuda.Stream()
        with torch.cuda.stream(side):
            doubled = x.cuda(non_blocking=True) * 2
        torch.cuda.current_stream().wait_event(side.record_event())
        doubled.record_stream(torch.cuda.current_stream())
        x.copy_(doubled + 1, non_blocking=True)
        torch.cuda.synchronize()
        self.assertEqual(x.sum(), 3000)

    def test_a_loader_forks_and_pins(self):
        loader = torch.utils.data.DataLoader(range(8), batch_size=2, num_workers=1, pin_memory=True)
        self.assertEqual(int(sum(batch.cuda(non_blocking=True).sum() for batch in loader)), 28)

    def test_the_device_runs_while_a_thread_with_the_gil_waits_for_the_allocator(self):
        def watch():
            while not done.is_set():
                torch.cuda.memory_allocated()
                done.wait(1e-4)

        done = threading.Event()
        (watcher := threading.Thread(target=watch)).start()
        total = torch.zeros((), device="cuda")
        for _ in range(10):
            total += torch.ones(2**22, device="cuda")[-1]
            torch.cuda.empty_cache()
        done.set()
        watcher.join()
        self.assertEqual(total.item(), 10)


unittest.main()
