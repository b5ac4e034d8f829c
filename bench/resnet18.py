"""ResNet-18 with secret weights on a secret photograph, beside ONNX Runtime.

Needs: pip install timm onnxruntime onnxscript scikit-learn. It downloads the published weights.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime
import timm
import torch
from PIL import Image
from sklearn.datasets import load_sample_image

import tercet as tc


def export(path: Path) -> dict[str, np.ndarray]:
    """Writes the model, and returns scikit-learn's two photographs as it takes them."""
    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    names = "china.jpg", "flower.jpg"
    images = {name: prepare(Image.fromarray(load_sample_image(name)))[None] for name in names}
    torch.onnx.export(model, (images[names[0]],), path, input_names=["image"], verbose=False)
    return {name: image.numpy() for name, image in images.items()}


def top_five(scores: np.ndarray) -> list[int]:
    return np.argsort(-scores[0])[:5].tolist()


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, tc.Session.local() as s:
        path = Path(folder) / "resnet18.onnx"
        images = export(path)
        runtime = onnxruntime.InferenceSession(path)
        image = tc.input("image", (1, 3, 224, 224), owner=0, bounds=(-3, 3), fraction_bits=16)
        start = time.perf_counter()
        model = tc.onnx.share(s, path, owner=1, fraction_bits=16)
        classify = tc.Program("classify").reveal("scores", model(image))
        s.feed(image, images["china.jpg"])
        s.run(classify)
        print(f"Importing, sharing and a first run: {time.perf_counter() - start:.1f} s, {s.cost}")

        agree = True
        for name, pixels in images.items():
            s.feed(image, pixels)
            runs = [s.run(classify) for _ in range(3)]
            secret, clear = runs[-1]["scores"], runtime.run(None, {"image": pixels})[0]
            agree = agree and top_five(secret) == top_five(clear)
            seconds = statistics.median(run.cost.seconds for run in runs)
            print(f"{name}: {top_five(secret)}, and ONNX Runtime {top_five(clear)}")
            print(f"  off by {np.abs(secret - clear).max():.4f}; {seconds:.2f} s, {runs[-1].cost}")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
