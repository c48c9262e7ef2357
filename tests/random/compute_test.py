"""compute_test.py FIRST_SEED COUNT: compares the built-in handlers with XLA:CPU on random operations.

Each seed gives one case of each family. A family's cases form one module, since compiling takes most of the time.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_ENABLE_X64"] = "1"
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=0"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
from jax import lax  # noqa: E402
from jaxlib import _jax, xla_client  # noqa: E402

from support import TUTTI, npy_file, seeds  # noqa: E402

TYPES = {"f16": np.float16, "bf16": jnp.bfloat16, "f32": np.float32, "f64": np.float64, "c64": np.complex64,
         "c128": np.complex128, "s8": np.int8, "s16": np.int16, "s32": np.int32, "u8": np.uint8, "u16": np.uint16,
         "u32": np.uint32, "u64": np.uint64, "f8e4m3fn": jnp.float8_e4m3fn}
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}
TOLERANCES = {"f8e4m3fn": 0.07, "bf16": 2e-2, "f16": 3e-3, "f32": 3e-5, "c64": 3e-5, "f64": 1e-12, "c128": 1e-12}
HELPERS = """
ge { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = pred[] compare(a, b), direction=GE }
lt { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = pred[] compare(a, b), direction=LT }
add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }
max { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] maximum(a, b) }
step { x = f32[3] parameter(0) s = f32[3] parameter(1) y = f32[3] multiply(x, s) t = f32[3] subtract(x, s)
       ROOT r = (f32[3], f32[3]) tuple(y, t) }
"""


def values(rng, kind, dims):
    source = np.random.default_rng(rng.getrandbits(32))
    if kind[0] in "su":
        return source.integers(-9 * (kind[0] == "s"), 10, dims).astype(TYPES[kind])
    real = source.standard_normal(dims)
    return np.asarray(real + 1j * source.standard_normal(dims) if kind[0] == "c" else real).astype(TYPES[kind])


def shape(kind, dims):
    return f"{kind}[{','.join(map(str, dims))}]"


def shape_of(array):
    return shape(NAMES[array.dtype], array.shape)


def listed(numbers):
    return "{" + ",".join(map(str, numbers)) + "}"


def flag(rng):
    return rng.choice(["true", "false"])


def sizes(rng, least, most, largest):
    return [rng.randint(1, largest) for _ in range(rng.randint(least, most))]


def shuffled(rng, sizes_by_label):
    labels = rng.sample(list(sizes_by_label), len(sizes_by_label))
    return labels, [sizes_by_label[label] for label in labels]


def module_of(cases):
    """A case is its operands, the shapes of its results, its opcode and its attributes."""
    lines, roots, count = [], [], 0
    for i, (operands, results, opcode, attributes, *_) in enumerate(cases):
        lines += [f"p{count + k} = {shape_of(x)} parameter({count + k})" for k, x in enumerate(operands)]
        names = ", ".join(f"p{count + k}" for k in range(len(operands)))
        count += len(operands)
        whole = results[0] if len(results) == 1 else f"({', '.join(results)})"
        lines.append(f"r{i}_0{'' if len(results) == 1 else '_all'} = {whole} {opcode}({names})"
                     f"{attributes and ', '}{attributes}")
        lines += [f"r{i}_{k} = {each} get-tuple-element(r{i}_0_all), index={k}"
                  for k, each in enumerate(results) if len(results) > 1]
        roots += [(f"r{i}_{k}", each) for k, each in enumerate(results)]
    lines.append(f"ROOT out = ({', '.join(each for _, each in roots)}) tuple({', '.join(name for name, _ in roots)})")
    return "HloModule cases" + HELPERS + "ENTRY main {\n" + "\n".join(lines) + "\n}\n"


def as_proto(text):
    return xla_client.hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()


def run_xla(proto, inputs):
    device = jax.devices()[0]
    executable = device.client.compile_and_load(_jax.mlir.hlo_to_stablehlo(proto), [device], _jax.CompileOptions())
    results = executable.execute_sharded([jax.device_put(x) for x in inputs]).disassemble_into_single_device_arrays()
    return [np.asarray(shards[0]) for shards in results]


def compare(family, text, inputs, expected, *options, encode=str.encode):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "in").mkdir()
        for i, x in enumerate(inputs):
            descr = x.dtype.str if x.dtype.isbuiltin == 1 else f"|V{x.itemsize}"
            (folder / f"in/{i}.npy").write_bytes(npy_file(descr, (1, *x.shape), x.tobytes()))
        subprocess.run([TUTTI, "run", "-", "--inputs", folder / "in", "--outputs", folder / "out", *options],
                       input=encode(text), check=True, stdout=subprocess.DEVNULL)
        for i, wanted in enumerate(map(np.asarray, expected)):
            data = (folder / f"out/{i}.npy").read_bytes()
            got = np.frombuffer(data[len(data) - wanted.nbytes:], wanted.dtype).reshape(wanted.shape)
            tolerance = TOLERANCES.get(NAMES[wanted.dtype], 0)
            if tolerance:
                got, wanted = got.astype(complex), wanted.astype(complex)
                tolerance *= np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
            if not (np.allclose(got, wanted, 0, tolerance, equal_nan=True) if tolerance else (got == wanted).all()):
                sys.exit(f"{text}\n{family.__name__}: result {i} is\n{got}\nbut XLA gives\n{wanted}")


# Families of single instructions.

def dot(rng):
    kind = rng.choice(["f32", "f32", "f64", "bf16", "c64", "s32"])
    batch, left, right, both = ({f"{role}{i}": size for i, size in enumerate(sizes(rng, 0, 2, largest))}
                                for role, largest in (("b", 3), ("m", 24), ("n", 24), ("k", 24)))
    (a, a_dims), (b, b_dims) = shuffled(rng, batch | left | both), shuffled(rng, batch | right | both)
    dims = [*batch.values(), *(left[x] for x in a if x in left), *(right[x] for x in b if x in right)]
    numbers = [f"{side}_{role}_dims={listed(map(labels.index, which))}" for side, labels in (("lhs", a), ("rhs", b))
               for role, which in (("batch", batch), ("contracting", both))]
    return [values(rng, kind, a_dims), values(rng, kind, b_dims)], [shape(kind, dims)], "dot", ", ".join(numbers)


def convolution(rng):
    kind, groups = rng.choice(["f32", "f32", "f64", "f16", "s32", "c64"]), rng.choice([1, 1, 2, 3])
    by_feature, by_batch = rng.choice([(groups, 1), (1, groups)])
    batch, features, outputs = rng.randint(1, 3), rng.randint(1, 9), groups * rng.randint(1, 9)
    arrays = [{"b": batch * by_batch, "f": features * by_feature}, {"i": features, "o": outputs},
              {"b": batch, "f": outputs}]
    window = {name: [] for name in ("size", "stride", "pad", "lhs_dilate", "rhs_dilate", "rhs_reversal")}
    for i in range(rng.choice([1, 2, 2, 3])):
        size, taps, stride = rng.randint(7, 10), rng.randint(1, 3), rng.randint(1, 3)
        low, high, base, spread = rng.randint(-1, 2), rng.randint(-1, 2), rng.randint(1, 2), rng.randint(1, 2)
        count = ((size - 1) * base + low + high - (taps - 1) * spread) // stride + 1
        for array, length in zip(arrays, (size, taps, count)):
            array[str(i)] = length
        for part, value in zip(window.values(), (taps, stride, f"{low}_{high}", base, spread, rng.randint(0, 1))):
            part.append(str(value))
    (a, a_dims), (b, b_dims), (c, dims) = (shuffled(rng, array) for array in arrays)
    return ([values(rng, kind, a_dims), values(rng, kind, b_dims)], [shape(kind, dims)], "convolution",
            f"window={{{' '.join(name + '=' + 'x'.join(part) for name, part in window.items())}}}, "
            f"dim_labels={''.join(a)}_{''.join(b)}->{''.join(c)}, feature_group_count={by_feature}, "
            f"batch_group_count={by_batch}")


def select_and_scatter(rng):
    rows = [(rng.randint(3, 7), rng.randint(2, 3), rng.randint(1, 3), rng.randint(0, 1), rng.randint(0, 1))
            for _ in range(rng.randint(1, 3))]
    # Ties show the order within a window. Beyond two dimensions, XLA:CPU's order varies with the shapes.
    array = values(rng, "s32" if len(rows) < 3 else "f32", [row[0] for row in rows]).astype(np.float32)
    source = values(rng, "f32", [(size + low + high - taps) // stride + 1 for size, taps, stride, low, high in rows])
    size, stride, pad = ("x".join(form.format(*row) for row in rows) for form in ("{1}", "{2}", "{3}_{4}"))
    callees = rng.sample([f"select={rng.choice(['ge', 'lt'])}", f"scatter={rng.choice(['add', 'max'])}"], 2)
    return ([array, source, np.float32(0)], [shape_of(array)], "select-and-scatter",
            f"window={{size={size} stride={stride} pad={pad}}}, {', '.join(callees)}")


def fft(rng):
    kind, (real, whole) = rng.choice(["FFT", "IFFT", "RFFT", "IRFFT"]), rng.choice([("f32", "c64"), ("f64", "c128")])
    lengths = rng.choice([sizes(rng, 1, 1, 700), sizes(rng, 1, 3, 17)])
    dims = sizes(rng, 0, 2, 3) + lengths
    signal, spectrum = ((real, dims), (whole, dims[:-1] + [dims[-1] // 2 + 1])) if "R" in kind else [(whole, dims)] * 2
    operand, result = (spectrum, signal) if kind == "IRFFT" else (signal, spectrum)
    return [values(rng, *operand)], [shape(*result)], "fft", f"fft_type={kind}, fft_length={listed(lengths)}"


def definite_matrices(rng):
    kind, order = rng.choice(["f32", "f64", "c64", "c128"]), rng.randint(1, 40)
    a = values(rng, kind, sizes(rng, 0, 2, 2) + [order, order])
    return (a @ a.conj().swapaxes(-1, -2) / order + 2 * np.eye(order)).astype(a.dtype)


def cholesky(rng):
    a, lower = definite_matrices(rng), flag(rng)
    a = (np.tril if lower == "true" else np.triu)(a)
    if rng.random() < 0.3:
        a.flat[-1] = -1
    return [a], [shape_of(a)], "cholesky", f"lower={lower}"


def triangular_system(rng):
    a, is_left = definite_matrices(rng) / 4, rng.random() < 0.5
    dims = [a.shape[-1], rng.randint(1, 9)]
    return a, values(rng, NAMES[a.dtype], [*a.shape[:-2], *(dims if is_left else dims[::-1])]), is_left


def triangular_solve(rng):
    a, b, is_left = triangular_system(rng)
    return ([a, b], [shape_of(b)], "triangular-solve",
            f"left_side={json.dumps(is_left)}, lower={flag(rng)}, unit_diagonal={flag(rng)}, "
            f"transpose_a={rng.choice(['NO_TRANSPOSE', 'TRANSPOSE', 'ADJOINT'])}")


def rng_bit_generator(rng):
    algorithm = rng.choice(["default", "three_fry", "three_fry", "philox"])
    words = rng.randint(2, 3) if algorithm == "philox" else 2
    state = np.array([rng.choice([rng.getrandbits(64), 2 ** 64 - 2]) for _ in range(words)], np.uint64)
    return ([state], [shape_of(state), shape(rng.choice(["u8", "u16", "u32", "u32", "u64"]), sizes(rng, 0, 3, 7))],
            "rng-bit-generator", f"algorithm=rng_{algorithm}")


def batch_norm(rng):
    kind, dims = rng.choice(["training", "inference", "grad"]), [size + 1 for size in sizes(rng, 2, 4, 5)]
    index = rng.randrange(len(dims))
    array, gradient = values(rng, "f32", dims), values(rng, "f32", dims)
    scale, offset, mean, variance = values(rng, "f32", [4, dims[index]])
    operands = {"training": [array, scale, offset], "inference": [array, scale, offset, mean, abs(variance)],
                "grad": [array, scale, mean, abs(variance), gradient]}[kind]
    return (operands, [shape_of(x) for x in ([array] if kind == "inference" else [array, scale, scale])],
            f"batch-norm-{kind}", f"epsilon=0.25, feature_index={index}")


def topk(rng):
    array = values(rng, rng.choice(["f32", "s32", "u32"]), sizes(rng, 1, 2, 9))
    dims = [*array.shape[:-1], rng.randint(1, array.shape[-1])]
    return [array], [shape(NAMES[array.dtype], dims), shape("s32", dims)], "topk", f"k={dims[-1]}, largest=true"


# Families of instructions that XLA:CPU cannot compile. A case ends with a function that means the same.

def gemm_call(rng):
    target = rng.choice(["gemm", "lt$matmul", "lt$matmul", "lt$matmul$f8", "lt$matmul$f8"])
    is_f8, (m, n, k), batch = "f8" in target, sizes(rng, 3, 3, 40), sizes(rng, 0, 1, 3)
    kind = rng.choice(["f32", "bf16", "f8e4m3fn" if is_f8 else "f16"])
    activation = rng.choice(["", "RELU", "GELU", "SILU"]) if target != "gemm" else ""
    has_bias, has_amax = target != "gemm" and rng.random() < 0.6, is_f8 and rng.random() < 0.5
    has_aux = activation in ("GELU", "SILU") and not is_f8 and rng.random() < 0.5
    alpha, beta, along = rng.choice([1, -0.5]), rng.choice([0, 1]), len(batch) + rng.randint(0, 1)
    wide = "bf16" if kind == "f8e4m3fn" else kind
    factors = {"a": [*batch, m, k], "b": [*batch, k, n] if along == len(batch) else [*batch, n, k]}
    parts = {name: values(rng, "f8e4m3fn" if is_f8 else kind, dims) for name, dims in factors.items()}
    for name, is_given, array in (("c", beta, values(rng, wide, [*batch, m, n])), ("a_scale", is_f8, np.float32(0.75)),
                                  ("b_scale", is_f8, np.float32(3)), ("bias", has_bias, values(rng, wide, [n])),
                                  ("d_scale", kind != wide, np.float32(40))):
        if is_given:
            parts[name] = array
    numbers = ([len(batch) + 1], [along]), ([0] * len(batch),) * 2

    def meaning(*operands):
        x = {name: array.astype(np.float32) for name, array in zip(parts, operands)}
        before = (alpha * x.get("a_scale", 1) * x.get("b_scale", 1) * lax.dot_general(x["a"], x["b"], numbers)
                  + x.get("c", 0) + x.get("bias", 0))
        after = getattr(jax.nn, activation.lower())(before) if activation else before
        d = jnp.clip(after * x["d_scale"], -448, 448) if kind != wide else after
        return [d.astype(TYPES[kind]), *[before.astype(TYPES[kind])] * has_aux, *[abs(after).max()] * has_amax,
                jnp.zeros(64, np.int8)]

    epilogue = "_".join(filter(None, ["BIAS" * has_bias, activation, "AUX" * has_aux])) or "DEFAULT"
    dimensions = {f"{side}_{role}_dimensions": list(map(str, each))
                  for role, pair in zip(("contracting", "batch"), numbers) for side, each in zip(("lhs", "rhs"), pair)}
    config = {"alpha_real": alpha, "beta": beta, "dot_dimension_numbers": dimensions, "epilogue": epilogue,
              "damax_output": has_amax}
    return (list(parts.values()), [shape(kind, [*batch, m, n])] * (1 + has_aux) + ["f32[]"] * has_amax + ["s8[64]"],
            "custom-call", f'custom_call_target="__cublas${target}", '
            f'backend_config={json.dumps({"gemm_backend_config": config})}', meaning)


def cudnn_call(rng):
    target = rng.choice(["Forward", "BiasActivationForward", "BackwardInput", "BackwardFilter"])
    groups, taps, stride, spread, low, high = sizes(rng, 6, 6, 3)
    x, w = values(rng, "f32", [2, 9, 8, 2 * groups]), values(rng, "f32", [3 * groups, taps, 2, 2])

    def forward(x, w):
        return lax.conv_general_dilated(x, w, (stride, 1), [(low - 1, high), (0, 0)], None, (spread, 2),
                                        ("NHWC", "OHWI", "NHWC"), groups)

    y = values(rng, "f32", jax.eval_shape(forward, x, w).shape)
    mode, activation = rng.choice([("Relu", jax.nn.relu), ("Relu6", jax.nn.relu6), ("Elu", jax.nn.elu),
                                   ("LeakyRelu", jax.nn.leaky_relu)]) if "Bias" in target else ("None", None)
    operands, result, meaning = {
        "Forward": ([x, w], y, forward),
        "BiasActivationForward": ([x, w, y[0, 0, 0], y], y, lambda x, w, b, s: activation(forward(x, w) + b - 2 * s)),
        "BackwardInput": ([y, w], x, lambda y, w: jax.vjp(forward, x, w)[1](y)[0]),
        "BackwardFilter": ([x, y], w, lambda x, y: jax.vjp(forward, x, w)[1](y)[1])}[target]
    config = {"activation_mode": f"k{mode}", "conv_result_scale": 1, "side_input_scale": -2, "leakyrelu_alpha": 0.01}
    return (operands, [shape_of(result), "u8[8]"], "custom-call",
            f"window={{size={taps}x2 stride={stride}x1 pad={low - 1}_{high}x0_0 rhs_dilate={spread}x2}}, "
            f'dim_labels=b01f_o01i->b01f, feature_group_count={groups}, custom_call_target="__cudnn$conv{target}", '
            f'backend_config={json.dumps({"cudnn_conv_backend_config": config})}',
            lambda *given: [meaning(*given), jnp.zeros(8, np.uint8)])


def scan(rng):
    along, is_reverse = rng.randint(0, 1), rng.random() < 0.5
    array = values(rng, "f32", [rng.randint(1, 6), 3]).swapaxes(0, along)

    def meaning(x, carry):
        carry, y = lax.scan(lambda s, x: (x - s, x * s), carry, x.swapaxes(0, along), reverse=is_reverse)
        return [y.swapaxes(0, along), carry]

    return ([array, values(rng, "f32", [3])], [shape_of(array), "f32[3]"], "scan",
            f"dimensions={{{along}}}, num_carries=1, is_reverse={json.dumps(is_reverse)}, to_apply=step", meaning)


def ragged_dot(rng):
    (m, n, k, groups), along = sizes(rng, 4, 4, 7), rng.randint(0, 1)
    lengths = np.diff([0, *sorted(rng.randint(0, (m, k)[along]) for _ in range(groups))]).astype(np.int32)
    numbers = lax.RaggedDotDimensionNumbers((([1], [1 - along]), ([], [])), [along], [] if along else [0])
    return ([values(rng, "f32", [m, k]), values(rng, "f32", [k, n] if along else [groups, k, n]), lengths],
            [shape("f32", [groups, m, n] if along else [m, n])], "ragged-dot",
            f"lhs_contracting_dims={{1}}, rhs_contracting_dims={{{1 - along}}}, lhs_ragged_dims={{{along}}}"
            + ("" if along else ", rhs_group_dims={0}"), lambda *x: [lax.ragged_dot_general(*x, numbers)])


def scaled_dot(rng):
    m, n, blocks, block = sizes(rng, 4, 4, 5)
    operands = [values(rng, kind, [rows, blocks * width])
                for kind, width in (("f8e4m3fn", block), ("bf16", 1)) for rows in (m, n)]

    def meaning(*x):
        a, b = (x[i].astype(np.float32) * x[2 + i].astype(np.float32).repeat(block, 1) for i in (0, 1))
        return [a @ b.T]

    return operands, [shape("f32", [m, n])], "scaled-dot", "lhs_contracting_dims={1}, rhs_contracting_dims={1}", meaning


def rounding(rng):
    x = values(rng, "f32", [3, 50]) * 90
    if rng.random() < 0.5:
        return list(x), ["f32[50]"], "fma", "", lambda a, b, c: [(a.astype(float) * b + c).astype(np.float32)]
    bits = np.array([rng.getrandbits(32) for _ in range(50)], np.uint32)
    return ([x[0], bits], ["s8[50]"], "stochastic-convert", "",
            lambda a, r: [(jnp.sign(a) * (abs(a) // 1 + (r / 2 ** 32 < abs(a) % 1))).clip(-128, 127).astype(np.int8)])


# Families of JAX functions, which tutti runs both as JAX lowers them and as XLA compiles them.

def gradients(rng):
    groups, stride, spread, pool = (rng.randint(1, 2) for _ in range(4))
    padding = rng.choice(["SAME", "VALID"])

    def loss(x, w):
        y = lax.conv_general_dilated(x, w, (stride, 1), padding, rhs_dilation=(1, spread), feature_group_count=groups)
        return (lax.reduce_window(y, -np.inf, lax.max, (1, 1, 2, 2), (1, 1, pool, 2), padding) ** 2).sum()

    return [values(rng, "f32", [2, 3 * groups, 9, 8]), values(rng, "f32", [4, 3, 3, 2])], jax.grad(loss, (0, 1))


def lapack(rng):
    a, b, is_left = triangular_system(rng)
    options = {name: rng.random() < 0.5 for name in ("lower", "transpose_a", "conjugate_a", "unit_diagonal")}
    return [a, b], lambda a, b: [jnp.linalg.cholesky(a), jnp.linalg.cholesky(-a).real,
                                 lax.linalg.triangular_solve(a, b, left_side=is_left, **options)]


def joined(cases):
    return jax.jit(lambda operands: [y for case, own in zip(cases, operands) for y in case[-1](*own)], keep_unused=True)


def main():
    for family in (dot, convolution, select_and_scatter, fft, cholesky, triangular_solve, rng_bit_generator, batch_norm,
                   topk, gemm_call, cudnn_call, scan, ragged_dot, scaled_dot, rounding, gradients, lapack):
        cases = [family(random.Random(seed)) for seed in seeds()]
        operands = [case[0] for case in cases]
        inputs = [x for own in operands for x in own]
        if len(cases[0]) == 2:
            lowered = joined(cases).lower(operands)
            compiled = lowered.compile()
            for text in (lowered.as_text("hlo"), compiled.as_text()):
                compare(family, text, inputs, compiled(operands))
            continue
        text = module_of(cases)
        expected = joined(cases)(operands) if callable(cases[0][-1]) else run_xla(as_proto(text), inputs)
        for options in ([], ["--reproducible"]):
            compare(family, text, inputs, expected, *options)
        if family is not rounding:  # This version of XLA cannot read fma.
            compare(family, text, inputs, expected, encode=as_proto)


if __name__ == "__main__":
    main()
