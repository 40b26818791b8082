"""On a CUDA GPU: names a second through BERT-base, the paper's 100 epochs over 8M x 1368, and agreement with the CPU.

PYTHONPATH=src python benchmarks/gpu.py [ROWS [EPOCHS]]    It needs only torch, numpy and transformers, and no network.
"""

import string
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from atomsense.encoders.transformer import TransformerEncoder, save_encoder
from atomsense.groups.paper import network
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.runtime import hardware


def on_the_cpu():
    return patch.object(hardware, "device", lambda: torch.device("cpu"))


def encoding(scratch, size, rng):
    words = sorted({"".join(rng.choice(list(string.ascii_lowercase), 7)) for _ in range(30_000)})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(scratch / "bert")
    BertModel(BertConfig()).save_pretrained(scratch / "bert")
    save_encoder(str(scratch / "bert"), 25, scratch / "encoder")
    lengths = np.clip(rng.lognormal(2.2, 0.6, size), 1, 30).astype(int)
    names = [" ".join(words[word] for word in rng.integers(len(words), size=length)) for length in lengths]
    encoder = TransformerEncoder(scratch / "encoder", in_bulk=True)
    encoder.encode(names[: size // 20])
    start, vectors = time.perf_counter(), encoder.encode(names)
    print(f"Encoding: {size / (time.perf_counter() - start):,.0f} names a second")
    cosines = (TransformerEncoder(scratch / "encoder").encode(names[:200]).astype(float) * vectors[:200]).sum(1)
    print(f"  least cosine with the CPU's vectors: {cosines.min():.4f}")


def training(rows, epochs, rng):
    block = rng.standard_normal((min(rows, 100_000), 1368), np.float32).astype(np.float16)
    vectors = np.tile(block, (-(-rows // len(block)), 1))[:rows]
    inputs, labels = network.Inputs(np.split(vectors, [200, 968, 1168], 1)), vectors[:, :15].argmax(1)
    settings, start = NetworkSettings(epochs=epochs, learning_rate=2e-5, batch_size=8192), time.perf_counter()
    *_, (trained, _) = network.train(inputs, labels, np.arange(rows), np.ones(15, np.float32), settings, 0)
    print(f"Training: {epochs} epochs over {rows:,} rows in {time.perf_counter() - start:.0f} s")
    some = np.arange(min(rows, 20_000))
    groups = network.logits(trained, inputs, some).argmax(1)
    with on_the_cpu():
        same = network.logits(trained.cpu(), inputs, some).argmax(1) == groups
    print(f"  the CPU predicts the same for {same.mean():.2%}")


if __name__ == "__main__":
    rows, epochs = map(int, [*sys.argv[1:], *("8000000", "100")[len(sys.argv) - 1 :]])
    print("On", torch.cuda.get_device_name() if hardware.device().type == "cuda" else "the CPU, since no GPU was found")
    with tempfile.TemporaryDirectory() as folder:
        encoding(Path(folder), rows // 8, np.random.default_rng(0))
    training(rows, epochs, np.random.default_rng(0))
