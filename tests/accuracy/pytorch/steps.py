"""Steps to which no stand-in was fitted. h100.json has a card's times for them."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import bfloat16, float16, nn, randint, randn


@dataclass
class Case:
    build: Callable[[], tuple[nn.Module, list[torch.Tensor]]]
    dtype: torch.dtype = torch.float32
    train: bool = False
    compiled: bool = False
    large: bool = False


class Apply(nn.Module):
    """A function of some modules and the inputs."""

    def __init__(self, function: Callable, *parts: nn.Module) -> None:
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.function(*self.parts, *inputs)


def language_model(family: str, batch: int, tokens: int, head: str = "ForCausalLM", **config) -> Callable:
    def build() -> tuple:
        import transformers

        model = getattr(transformers, "AutoModel" + head).from_config(
            transformers.AutoConfig.for_model(family, use_cache=False, **config)
        )
        return Apply(lambda model, ids: model(ids)[0], model), [randint(1000, (batch, tokens))]

    return build


def vision(name: str, batch: int, size: int = 224, layout: torch.memory_format = torch.contiguous_format) -> Callable:
    def build() -> tuple:
        import torchvision

        return (
            torchvision.models.get_model(name).to(memory_format=layout),
            [randn(batch, 3, size, size).contiguous(memory_format=layout)],
        )

    return build


def unet() -> tuple:
    def block(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.GroupNorm(8, outputs), nn.SiLU())

    def forward(top, middle, bottom, middle_up, top_up, x):
        a = top(x)
        b = middle(F.avg_pool2d(a, 2))
        c = F.interpolate(bottom(F.avg_pool2d(b, 2)), scale_factor=2)
        return top_up(torch.cat([a, F.interpolate(middle_up(torch.cat([b, c], 1)), scale_factor=2)], 1))

    return (
        Apply(forward, block(4, 64), block(64, 128), block(128, 256), block(384, 128), block(192, 64)),
        [randn(4, 4, 64, 64)],
    )


def recommender() -> tuple:
    def forward(tables, bottom, top, dense, ids):
        features = torch.stack([bottom(dense), *(table(ids[i]).sum(1) for i, table in enumerate(tables))], 1)
        return top((features @ features.mT).tril().flatten(1)).sigmoid()

    return (
        Apply(
            forward,
            nn.ModuleList(nn.Embedding(20000, 64) for _ in range(7)),
            nn.Sequential(nn.Linear(16, 256), nn.ReLU(), nn.Linear(256, 64)),
            nn.Sequential(nn.Linear(64, 512), nn.LeakyReLU(), nn.Linear(512, 8)),
        ),
        [randn(2048, 16), randint(20000, (7, 2048, 10))],
    )


def graph_network() -> tuple:
    def forward(layers, x, edges):
        for layer in layers:
            messages = layer(x)[edges[0]]
            x = F.normalize(F.elu(torch.zeros_like(x).index_add_(0, edges[1], messages)))
        return x.log_softmax(1)

    return (
        Apply(forward, nn.ModuleList(nn.Linear(64, 64) for _ in range(3))),
        [randn(10000, 64), randint(10000, (2, 60000))],
    )


def nucleus() -> tuple:
    def forward(logits):
        probabilities = (logits / 0.8).softmax(-1).sort(descending=True).values
        kept = probabilities.masked_fill(probabilities.cumsum(-1) - probabilities > 0.9, 0)
        return (kept / kept.sum(-1, keepdim=True)).amax(-1) + logits.logsumexp(-1)

    return Apply(forward), [randn(8, 50257)]


def classifier() -> tuple:
    def forward(embed, encoder, head, ids):
        return F.cross_entropy(head(encoder(embed(ids))).flatten(0, 1), ids.flatten(), reduction="none")

    layer = nn.TransformerEncoderLayer(256, 4, 1024, dropout=0.0, batch_first=True, norm_first=True)
    return (
        Apply(
            forward,
            nn.Embedding(4000, 256),
            nn.TransformerEncoder(layer, 2, enable_nested_tensor=False),
            nn.Linear(256, 4000),
        ),
        [randint(4000, (8, 128))],
    )


def autoencoder() -> tuple:
    return (
        nn.Sequential(
            nn.Conv2d(3, 32, 4, 2, 1),
            nn.BatchNorm2d(32),
            nn.LeakyReLU(),
            nn.Conv2d(32, 64, 4, 2, 1),
            nn.BatchNorm2d(64),
            nn.LeakyReLU(),
            nn.ConvTranspose2d(64, 32, 4, 2, 1),
            nn.ReLU(),
            nn.ConvTranspose2d(32, 3, 4, 2, 1),
            nn.Tanh(),
        ),
        [randn(16, 3, 64, 64)],
    )


def mixer() -> tuple:
    def forward(norms, tokens, channels, x):
        for i in range(3):
            x = x + tokens[i](norms[i](x).mT).mT
            x = x + channels[i](norms[3 + i](x))
        return x.mean(1)

    def layers(width: int, hidden: int) -> nn.Module:
        return nn.ModuleList(
            nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width)) for _ in range(3)
        )

    return (
        Apply(forward, nn.ModuleList(nn.LayerNorm(512) for _ in range(6)), layers(196, 256), layers(512, 2048)),
        [randn(8, 196, 512)],
    )


def retrieval() -> tuple:
    def forward(queries, documents):
        return (F.normalize(queries) @ F.normalize(documents).T).topk(10).values.softmax(-1)

    return Apply(forward), [randn(64, 384), randn(30000, 384)]


def speech_filter() -> tuple:
    def block(dilation: int) -> nn.Module:
        return nn.Sequential(nn.Conv1d(128, 256, 3, padding=dilation, dilation=dilation), nn.GLU(1))

    return nn.Sequential(*(block(1 << i) for i in range(4))), [randn(4, 128, 2000)]


CASES = dict(
    vit=Case(vision("vit_b_32", 8), bfloat16, large=True),  # its head starts as zeros, so there is no output to check
    mobilenet_v2=Case(vision("mobilenet_v2", 8)),
    convnext=Case(vision("convnext_tiny", 4, layout=torch.channels_last), float16),
    squeezenet=Case(vision("squeezenet1_1", 8), float16),
    resnet18_train=Case(vision("resnet18", 16, 96), train=True),
    unet=Case(unet, float16),
    qwen2_prefill=Case(
        language_model(
            "qwen2",
            2,
            384,
            num_hidden_layers=4,
            vocab_size=32000,
            hidden_size=896,
            intermediate_size=4864,
            num_attention_heads=14,
            num_key_value_heads=2,
        ),
        bfloat16,
    ),
    llama_train=Case(
        language_model(
            "llama",
            4,
            256,
            num_hidden_layers=2,
            vocab_size=8192,
            hidden_size=512,
            intermediate_size=1408,
            num_attention_heads=8,
            num_key_value_heads=4,
        ),
        bfloat16,
        train=True,
    ),
    t5_encoder=Case(language_model("t5", 4, 128, head="ForTextEncoding"), bfloat16),
    classifier_train=Case(classifier, train=True),
    recommender=Case(recommender),
    graph_network=Case(graph_network),
    nucleus=Case(nucleus),
    distilbert=Case(language_model("distilbert", 4, 256, head=""), bfloat16),
    opt_prefill=Case(language_model("opt", 2, 256, num_hidden_layers=4), float16),
    gpt_neox_train=Case(
        language_model(
            "gpt_neox",
            2,
            256,
            num_hidden_layers=2,
            vocab_size=8192,
            hidden_size=512,
            intermediate_size=2048,
            num_attention_heads=8,
        ),
        bfloat16,
        train=True,
    ),
    gemma_prefill=Case(
        language_model(
            "gemma",
            1,
            512,
            num_hidden_layers=2,
            vocab_size=16000,
            hidden_size=1024,
            intermediate_size=4096,
            num_attention_heads=4,
            num_key_value_heads=1,
        ),
        bfloat16,
    ),
    alexnet=Case(vision("alexnet", 8)),
    regnet=Case(vision("regnet_x_400mf", 8, 128), float16),
    autoencoder_train=Case(autoencoder, train=True),
    mixer=Case(mixer, float16),
    retrieval=Case(retrieval),
    speech_filter=Case(speech_filter, bfloat16),
)
