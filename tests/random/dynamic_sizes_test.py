"""dynamic_sizes_test.py FIRST_SEED COUNT: an operation on dynamic arrays must equal that on static ones of their sizes.

Each case is written once, for a matrix x of m rows and n columns. The static program gets those sizes as its shapes.
The dynamic one has larger bounds, and other numbers beyond the sizes.
"""

import random
import struct
import tempfile
from pathlib import Path

from support import seeds, tutti

ROWS, COLUMNS = 6, 7
HELPERS = """HloModule m
add { a = s32[] parameter(0) b = s32[] parameter(1) c = add(a, b) }
max { a = s32[] parameter(0) b = s32[] parameter(1) c = maximum(a, b) }
ge { a = s32[] parameter(0) b = s32[] parameter(1) c = compare(a, b), direction=GE }
lt { a = s32[] parameter(0) b = s32[] parameter(1) c = compare(a, b), direction=LT }
"""
# A case gives the dimensions of r and the instructions, in which {rows} and {columns} are the dimensions of x.
CASES = [
    lambda m, n: ([m, n], "p = compare(x, y), direction=LT q = negate(x) r = select(p, q, y)"),
    lambda m, n: ([m, n], "r = {r} map(x, y), dimensions={{0,1}}, to_apply=max"),
    lambda m, n: ([m, 2, n], "r = {r} broadcast(x), dimensions={{0,2}}"),
    lambda m, n: ([n, m], "r = {r} transpose(x), dimensions={{1,0}}"),
    lambda m, n: ([m, n], "r = {r} reverse(x), dimensions={{0,1}}"),
    lambda m, n: ([m // 2, 1], f"r = {{r}} slice(x), slice={{{{[1:{m}:2], [1:2]}}}}"),
    lambda m, n: ([2, n], "r = {r} dynamic-slice(x, i, zero), dynamic_slice_sizes={{2,%d}}" % n),
    lambda m, n: ([m, n], "u = s32[2,2] constant({{{{1,2}},{{3,4}}}}) r = {r} dynamic-update-slice(x, u, i, j)"),
    lambda m, n: ([8, 8], "w = s32[8,8] iota(), iota_dimension=1 r = {r} dynamic-update-slice(w, x, i, j)"),
    lambda m, n: ([2 * m + 2, n - 1], "r = {r} pad(x, i), padding=1_2_1x0_-1"),
    lambda m, n: ([m, 3 * n], "r = {r} concatenate(x, y, x), dimensions={{1}}"),
    lambda m, n: ([m * n], "r = {r} reshape(x)"),
    lambda m, n: ([m, 1, n], "r = {r} reshape(x)"),
    lambda m, n: ([n, m], "r = {r} {reshape}"),
    lambda m, n: ([n], "r = {r} reduce(x, zero), dimensions={{0}}, to_apply=add"),
    lambda m, n: ([m // 2 + 1, n + 1],
                  "r = {r} reduce-window(x, zero), window={{size=2x2 stride=2x1 pad=1_1x1_1}}, to_apply=add"),
    lambda m, n: ([m, n], "s = reduce-window(y, zero), window={{size=2x2 pad=0_1x0_1}}, to_apply=add\n"
                  "r = {r} select-and-scatter(x, s, zero), window={{size=2x2 pad=0_1x0_1}}, select=ge, scatter=add"),
    lambda m, n: ([m, m], "r = {r} dot(x, y), lhs_contracting_dims={{1}}, rhs_contracting_dims={{1}}"),
    lambda m, n: ([m], "r = {r} dot(x, y), lhs_batch_dims={{0}}, rhs_batch_dims={{0}}, lhs_contracting_dims={{1}}, "
                  "rhs_contracting_dims={{1}}"),
    lambda m, n: ([m, 2, n], "a = s32[{rows},1,{columns}] reshape(x) v = s32[4] constant({{1,2,3,5}})\n"
                  "k = s32[2,1,2] reshape(v) r = {r} convolution(a, k), "
                  "window={{size=2 stride=2 pad=0_1 lhs_dilate=2}}, dim_labels=bf0_oi0->bf0"),
    lambda m, n: ([m, n, n], "k = clamp(zero, y, one) r = {r} gather(x, k), offset_dims={{2}}, "
                  "collapsed_slice_dims={{0}}, start_index_map={{0}}, index_vector_dim=2, slice_sizes={{1,%d}}" % n),
    lambda m, n: ([9], "w = s32[9] iota(), iota_dimension=0 r = {r} scatter(w, x, y), update_window_dims={{}}, "
                  "inserted_window_dims={{0}}, scatter_dims_to_operand_dims={{0}}, index_vector_dim=2, to_apply=add"),
    lambda m, n: ([m, n], "r = {r} sort(x), dimensions={{1}}, to_apply=lt"),
    lambda m, n: ([m, 2], "t = ({r}, {r}) topk(x), k=2, largest=true r = get-tuple-element(t), index=1"),
    lambda m, n: ([m, n], "r = all-reduce(x), to_apply=add"),
]


def program(case, m, n, numbers, is_dynamic):
    """It returns r at its bounds, and then its sizes."""
    def literal(matrix):
        return "{" + ",".join("{" + ",".join(map(str, row)) + "}" for row in matrix) + "}"

    dims, body = case(ROWS, COLUMNS) if is_dynamic else case(m, n)
    bounds = ",".join(map(str, dims))
    declared = ",".join("<=" * (is_dynamic and size != other) + str(size) for size, other in zip(dims, case(2, 2)[0]))
    lines = [f"{name} = s32[] constant({value})"
             for name, value in dict(zero=0, one=1, i=numbers["i"], j=numbers["j"], m=m, n=n).items()]
    for name in "xy":
        if is_dynamic:  # The sum puts numbers beyond the sizes.
            lines += [f"{name}0 = s32[{ROWS},{COLUMNS}] constant({literal(numbers[name])})",
                      f"{name}1 = subtract({name}0, {name}0)",
                      f"{name}2 = set-dimension-size({name}1, m), dimensions={{0}}",
                      f"{name}3 = set-dimension-size({name}2, n), dimensions={{1}} {name} = add({name}3, {name}0)"]
        else:
            lines.append(f"{name} = s32[{m},{n}] constant({literal(row[:n] for row in numbers[name][:m])})")
    lines.append(body.format(r=f"s32[{declared}]", rows=ROWS if is_dynamic else m, columns=COLUMNS if is_dynamic else n,
                             reshape="dynamic-reshape(x, n, m)" if is_dynamic else "reshape(x)"))
    if not is_dynamic:
        padding = "x".join(f"0_{bound - size}" for bound, size in zip(case(ROWS, COLUMNS)[0], dims))
        lines += [f"size{k} = s32[] constant({size})" for k, size in enumerate(dims)]
        lines.append(f"padded = pad(r, zero), padding={padding}")
        lines.append(f"ROOT out = tuple(padded, {', '.join(f'size{k}' for k in range(len(dims)))})")
    else:
        lines.append(f'ROOT out = (s32[{bounds}]{", s32[]" * len(dims)}) custom-call(r), '
                     'custom_call_target="PadToStatic"')
    return HELPERS + "ENTRY main {\n" + "\n".join(lines) + "\n}\n"


def results(text, through_file):
    with tempfile.TemporaryDirectory() as scratch:
        source, folder = Path(scratch, "program.hlo"), Path(scratch, "out")
        source.write_text(text)
        commands = [["run", source, "--replicas", "2", "--outputs", folder]]
        if through_file:
            saved = Path(scratch, "plan.json")
            commands = [["plan", source, "--replicas", "2", "--optimize", "-o", saved],
                        ["run", saved, "--outputs", folder]]
        for words in commands:
            done = tutti(*words)
            assert done.returncode == 0, text + done.stderr
        files = [path.read_bytes().split(b"\n", 1)[1] for path in sorted(folder.iterdir())]
        return [struct.unpack(f"<{len(data) // 4}i", data) for data in files]


def main():
    for seed in seeds():
        rng = random.Random(seed)
        for case in CASES:
            m, n = rng.randint(2, ROWS), rng.randint(2, COLUMNS)
            numbers = {name: [[rng.randint(-9, 9) for _ in range(COLUMNS)] for _ in range(ROWS)] for name in "xy"}
            numbers.update(i=rng.randint(-1, 6), j=rng.randint(-1, 6))
            static, dynamic = (program(case, m, n, numbers, is_dynamic) for is_dynamic in (False, True))
            wanted, got = results(static, False), results(dynamic, seed % 2)
            assert got == wanted, f"seed {seed}:\n{dynamic}gives\n{got}\nbut static sizes give\n{wanted}"


if __name__ == "__main__":
    main()
