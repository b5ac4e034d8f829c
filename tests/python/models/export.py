"""Writes the models in this folder. It needs torch and onnxscript, which the tests do not."""

from pathlib import Path

import onnx
import torch
from torch import nn


class Residual(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.path = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
            nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x):
        return torch.relu(self.path(x) + self.shortcut(x))


class View(nn.Module):
    def forward(self, x):
        return x.view(x.size(0), -1)


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(11, 4)
        self.gru = nn.GRU(4, 5, num_layers=2, batch_first=True, bidirectional=True)
        self.head = nn.Linear(10, 2)

    def forward(self, ids):
        outputs, last = self.gru(self.words(ids))
        return self.head(outputs[:, -1] + torch.cat([last[-2], last[-1]], 1))


def models():
    mlp = nn.Sequential(
        *(nn.BatchNorm1d(4), nn.Linear(4, 8), nn.GELU(), nn.Dropout(), nn.Linear(8, 8)),
        *(nn.LayerNorm(8), nn.LeakyReLU(), nn.Linear(8, 6), nn.SiLU(), nn.Linear(6, 3)),
    )
    cnn = nn.Sequential(
        *(nn.Conv2d(1, 4, 4, padding="same"), nn.ReLU6(), nn.MaxPool2d(2, ceil_mode=True)),
        *(nn.Conv2d(4, 4, 2, groups=2), nn.Tanh(), nn.AvgPool2d(2), View()),
        *(nn.Linear(16, 3), nn.LogSoftmax(1)),
    )
    resnet = nn.Sequential(
        *(nn.Conv2d(3, 4, 7, 2, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(3, 2, 1)),
        *(Residual(4, 4, 1), Residual(4, 8, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten()),
        nn.Linear(8, 5),
    )
    return {
        "mlp": (mlp, torch.randn(2, 4)),
        "cnn": (cnn, torch.randn(2, 1, 9, 9)),
        "resnet": (resnet, torch.randn(2, 3, 16, 16)),
        "gru": (Reader(), torch.randint(11, (2, 6))),
    }


def without_traces(path):
    """The exporter notes where on this host each node's code lies."""
    model = onnx.load(path, load_external_data=False)
    graph = model.graph
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    path.write_bytes(model.SerializeToString())


torch.manual_seed(0)
for name, (model, example) in models().items():
    for _ in range(5):
        model(example * 2 + 1 if example.is_floating_point() else example)  # Running statistics.
    model.eval()
    path = Path(__file__).with_name(f"{name}.onnx")
    torch.onnx.export(model, (example,), path, dynamic_shapes=({0: "batch"},), verbose=False)
    without_traces(path)
    path = path.with_name(f"{name}_torchscript.onnx")
    axes = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
    torch.onnx.export(model, (example,), path, dynamo=False, **axes)
    without_traces(path)
