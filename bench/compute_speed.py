"""compute_speed.py TUTTI: times training steps in tutti and in XLA:CPU, on the same cores. It needs a Python with JAX.

Both run the module that XLA compiled, on the same inputs, and their results must agree.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

from tables import figure, print_heading, print_row

DEVICES = 4
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={DEVICES}"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
from jax.sharding import Mesh, NamedSharding, PartitionSpec  # noqa: E402

RANDOM = np.random.default_rng(0)
MESH = Mesh(np.array(jax.devices()).reshape(2, 2), ("data", "model"))
Model = tuple[Callable[..., Any], Any, tuple[Any, ...]]


def sharded(array: Any, *axes: Any) -> Any:
    return jax.device_put(array, NamedSharding(MESH, PartitionSpec(*axes)))


def weight(dims: tuple[int, ...], *axes: Any) -> Any:
    return sharded((0.05 * RANDOM.standard_normal(dims)).astype(np.float32), *axes)


def cross_entropy(logits: Any, labels: Any) -> Any:
    return -(jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, logits.shape[-1])).sum(-1).mean()


def transformer() -> Model:
    """Two layers of width 256, on 8 sequences of 128 tokens, with data and tensor parallelism."""
    batch, length, width, heads, vocabulary = 8, 128, 256, 4, 1024

    def norm(x: Any, scale: Any) -> Any:
        centred = x - x.mean(-1, keepdims=True)
        return centred * jax.lax.rsqrt((centred ** 2).mean(-1, keepdims=True) + 1e-5) * (1 + scale)

    def loss(weights: Any, tokens: Any, labels: Any) -> Any:
        x = weights["embedding"][tokens]
        for layer in weights["layers"]:
            q, k, v = (jnp.einsum("bsd,dhe->bshe", norm(x, layer["norm1"]), layer[name]) for name in "qkv")
            scores = jnp.einsum("bshe,bthe->bhst", q, k) * (width // heads) ** -0.5
            attention = jax.nn.softmax(jnp.where(jnp.tri(length, dtype=bool), scores, -1e9))
            x += jnp.einsum("bshe,hed->bsd", jnp.einsum("bhst,bthe->bshe", attention, v), layer["out"])
            x += jax.nn.gelu(norm(x, layer["norm2"]) @ layer["up"]) @ layer["down"]
        return cross_entropy(x @ weights["logits"], labels)

    layers = [{**{name: weight((width, heads, width // heads), None, "model") for name in "qkv"},
               "out": weight((heads, width // heads, width), "model"),
               "norm1": weight((width,)), "norm2": weight((width,)),
               "up": weight((width, 4 * width), None, "model"), "down": weight((4 * width, width), "model")}
              for _ in range(2)]
    weights = {"embedding": weight((vocabulary, width)), "layers": layers,
               "logits": weight((width, vocabulary), None, "model")}
    tokens, labels = RANDOM.integers(0, vocabulary, (2, batch, length), np.int32)
    return loss, weights, (sharded(tokens, "data"), sharded(labels, "data"))


def convolutional_net() -> Model:
    """Two convolutions with max pooling and a dense layer, on 64 images of 32 x 32, with data parallelism."""
    def loss(weights: Any, x: Any, labels: Any) -> Any:
        for kernel in weights[:-1]:
            x = jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
            x = jax.lax.reduce_window(jax.nn.relu(x), -np.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
        return cross_entropy(x.reshape(len(x), -1) @ weights[-1], labels)

    weights = [weight((3, 3, 3, 32)), weight((3, 3, 32, 64)), weight((8 * 8 * 64, 10))]
    every = ("data", "model")
    return loss, weights, (weight((64, 32, 32, 3), every), sharded(RANDOM.integers(0, 10, 64, np.int32), every))


def per_device(array: Any) -> Any:
    shards = {shard.device: shard.data for shard in array.addressable_shards}
    return np.stack([shards[device] for device in MESH.devices.flat])


def compare(tutti: str, model: Model, repeats: int, folder: Path) -> tuple[float, float]:
    """The mean time of a step in tutti and in XLA, in ms."""
    loss, weights, batch = model

    def step(weights: Any, *batch: Any) -> Any:
        value, gradients = jax.value_and_grad(loss)(weights, *batch)
        return value, jax.tree.map(lambda w, g: w - 0.1 * g, weights, gradients)

    compiled = jax.jit(step).lower(weights, *batch).compile()
    (folder / "in").mkdir(parents=True, exist_ok=True)
    (folder / "step.hlo").write_text(compiled.as_text() or "")
    for i, array in enumerate(jax.tree.leaves((weights, batch))):
        np.save(folder / f"in/{i}.npy", per_device(array))
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        results = jax.block_until_ready(compiled(weights, *batch))
        times.append(1000 * (time.perf_counter() - start))
    command = [tutti, "run", "step.hlo", "--inputs", "in", "--outputs", "out", "--repeat", str(repeats),
               "--format", "json"]
    report = json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)
    for i, array in enumerate(jax.tree.leaves(results)):
        np.testing.assert_allclose(np.load(folder / f"out/{i}.npy"), per_device(array), rtol=1e-4, atol=1e-5)
    return report["time_us"] / 1000, float(np.mean(times[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tutti")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="leave the modules and their inputs in this folder")
    options = parser.parse_args()
    print_heading(f"Training steps on {DEVICES} devices and {len(os.sched_getaffinity(0))} cores", "model",
                  ["tutti, ms", "XLA:CPU, ms", "time over XLA's"])
    with tempfile.TemporaryDirectory() as scratch:
        for model in transformer, convolutional_net:
            own, xla = compare(os.path.abspath(options.tutti), model(), options.repeats,
                               (options.keep or Path(scratch)) / model.__name__)
            print_row(model.__name__.replace("_", " "), figure(own), figure(xla), f"{own / xla:.2f}×")


if __name__ == "__main__":
    main()
