/* The results of compute ops, and the errors for malformed ones. The expected values are those of XLA:CPU. */
#include <math.h>

#include "tests/support/support.h"

/* clang-format off */
/* A case is the rest of the entry computation. */
static const char preamble[] = REDUCERS
    "second { x = f32[] parameter(0)  y = f32[] parameter(1)  z = f32[] copy(y) }"
    "xor { x = s32[] parameter(0)  y = s32[] parameter(1)  z = s32[] xor(x, y) }"
    "less { x = f32[] parameter(0)  y = f32[] parameter(1)  z = pred[] compare(x, y), direction=LT }"
    "by_key { x = s32[] parameter(0)  y = s32[] parameter(1)  u = s32[] parameter(2)  v = s32[] parameter(3)"
    "  z = pred[] compare(x, y), direction=GT }"
    "argmax { x = f32[] parameter(0)  i = s32[] parameter(1)  y = f32[] parameter(2)  j = s32[] parameter(3)"
    " g = pred[] compare(y, x), direction=GT  v = f32[] select(g, y, x)  k = s32[] select(g, j, i)  z = tuple(v, k) }"
    "chain { p = f32[2,3] parameter(0)  a = add(p, p)  b = multiply(a, p)  c = negate(b)  d = add(c, a)  e = add(d, d)"
    " r = f32[6] reshape(e)  t = tuple(r, e, b, p) }"
    "same { x = f32[] parameter(0) }  twice { x = f32[] parameter(0)  y = add(x, x) }"
    "branching { x = f32[] parameter(0)  y = f32[] parameter(1)  p = compare(x, y), direction=LT"
    "  z = f32[] conditional(p, x, y), false_computation=same, true_computation=twice }"
    "ENTRY main { m = f32[2,3] constant({{1,2,3},{4,5,6}})  zero = f32[] constant(0)\n";

static const struct eval_case { const char *path, *program, *wanted; } value_cases[] = {
    {"/values/integers/arithmetic",
     "a = s32[5] constant({7,-7,5,-2147483648,-1})  b = s32[5] constant({2,2,0,-1,32})  c = add(a, b)  d = "
     "subtract(a, b)  e = multiply(a, b)  f = minimum(a, b)  g = maximum(a, b)  r = tuple(c, d, e, f, g)",
     "9 -5 5 2147483647 31 | 5 -9 5 -2147483647 -33 | 14 -14 0 -2147483648 -32 | 2 -7 0 -2147483648 -1 | 7 2 5 -1 "
     "32"},
    {"/values/integers/division",
     "a = s32[5] constant({7,-7,5,-2147483648,-1})  b = s32[5] constant({2,2,0,-1,32})  c = divide(a, b)  d = "
     "remainder(a, b)  r = tuple(c, d)",
     "3 -3 -1 -2147483648 0 | 1 -1 5 0 -1"},
    {"/values/integers/shifts",
     "a = s32[5] constant({7,-7,5,-2147483648,-1})  b = s32[5] constant({2,2,0,-1,32})  c = shift-left(a, b)  d = "
     "shift-right-logical(a, b)  e = shift-right-arithmetic(a, b)  r = tuple(c, d, e)",
     "28 -28 5 0 0 | 1 1073741822 5 0 0 | 1 -2 5 -1 -1"},
    {"/values/integers/bitwise",
     "a = s32[5] constant({7,-7,5,-2147483648,-1})  b = s32[5] constant({2,2,0,-1,32})  c = and(a, b)  d = or(a, "
     "b)  e = xor(a, b)  r = tuple(c, d, e)",
     "2 0 0 -2147483648 32 | 7 -5 5 -1 -1 | 5 -5 5 2147483647 -33"},
    {"/values/integers/unary",
     "a = s8[4] constant({0,5,-1,-128})  c = not(a)  d = negate(a)  e = abs(a)  f = sign(a)  g = popcnt(a)  h = "
     "count-leading-zeros(a)  r = tuple(c, d, e, f, g, h)",
     "-1 -6 0 127 | 0 -5 1 -128 | 0 5 1 -128 | 0 1 -1 -1 | 0 2 8 1 | 8 5 0 0"},
    {"/values/integers/unsigned",
     "a = u8[3] constant({200,3,9})  b = u8[3] constant({100,5,0})  c = add(a, b)  d = divide(a, b)  e = "
     "maximum(a, b)  f = power(a, b)  g = shift-right-arithmetic(a, b)  r = tuple(c, d, e, f, g)",
     "44 8 9 | 2 0 255 | 200 5 9 | 0 243 1 | 255 0 9"},
    {"/values/integers/high-products",
     "a = s8[4] constant({100,-100,-128,7})  b = s8[4] constant({100,100,-128,9})  c = mulhi(a, b)"
     " d = u64[] constant(9223372036854775808)  e = u64[] constant(6)  f = mulhi(d, e)"
     " g = s64[] constant(-4611686018427387904)  h = s64[] constant(12)  i = mulhi(g, h)  j = mulhi(h, g)"
     " k = u32[] constant(4294967295)  l = u32[] constant(9)  n = mulhi(k, l)  r = tuple(c, f, i, j, n)",
     "39 -40 64 0 | 3 | -3 | -3 | 8"},
    {"/values/floats/atan-and-base-2",
     "a = f32[2] constant({1,8})  c = atan(a)  d = exp2(a)  e = log2(a)  r = tuple(c, d, e)",
     "0.7854 1.4464 | 2 256 | 0 3"},
    {"/values/floats/rounding",
     "a = f32[5] constant({-2.5,0.5,-0,inf,nan})  c = floor(a)  d = ceil(a)  e = round-nearest-afz(a)  f = "
     "round-nearest-even(a)  g = sign(a)  h = abs(a)  i = pred[5] is-finite(a)  r = tuple(c, d, e, f, g, h, i)",
     "-3 0 -0 inf nan | -2 1 -0 inf nan | -3 1 -0 inf nan | -2 0 -0 inf nan | -1 1 -0 1 nan | 2.5 0.5 0 inf nan | "
     "1 1 1 0 0"},
    {"/values/floats/nan-wins",
     "a = f32[5] constant({-2.5,0.5,-0,inf,nan})  b = f32[5] constant({nan,2,1,1,1})  c = minimum(a, b)  d = "
     "maximum(a, b)  r = tuple(c, d)",
     "nan 0.5 -0 1 nan | nan 2 1 inf nan"},
    {"/values/floats/binary",
     "a = f32[2] constant({-7,2})  b = f32[2] constant({2,0.5})  c = subtract(a, b)  d = divide(a, b)  e = "
     "remainder(a, b)  f = power(a, b)  g = atan2(a, b)  r = tuple(c, d, e, f, g)",
     "-9 1.5 | -3.5 4 | -1 0 | 49 1.4142 | -1.2925 1.3258"},
    {"/values/floats/exponentials",
     "a = f32[1] constant({0.5})  c = exponential(a)  d = exponential-minus-one(a)  e = log(a)  f = "
     "log-plus-one(a)  g = logistic(a)  h = erf(a)  i = sqrt(a)  j = rsqrt(a)  k = cbrt(a)  r = tuple(c, d, e, f, "
     "g, h, i, j, k)",
     "1.6487 | 0.64872 | -0.69315 | 0.40547 | 0.62246 | 0.5205 | 0.70711 | 1.4142 | 0.7937"},
    {"/values/floats/angles",
     "a = f32[1] constant({0.5})  c = sine(a)  d = cosine(a)  e = tan(a)  f = tanh(a)  r = tuple(c, d, e, f)",
     "0.47943 | 0.87758 | 0.5463 | 0.46212"},
    {"/values/floats/bf16-ties", "a = bf16[2] constant({256,258})  b = bf16[2] constant({1,1})  r = add(a, b)",
     "256 260"},
    {"/values/floats/reduce-precision",
     "a = f32[5] constant({1.5,3,1.3,1000,0.001})  b = f32[5] reduce-precision(a), exponent_bits=4, "
     "mantissa_bits=2  c = f32[5] reduce-precision(a), exponent_bits=8, mantissa_bits=0  r = tuple(b, c)",
     "1.5 3 1.25 inf 0 | 2 2 1 1024 0.00097656"},
    {"/values/complex-near-zero",
     "x = f32[2] constant({1e-20,0.25})  y = f32[2] constant({0,0.25})  z = c64[2] complex(x, y)  l = log-plus-one(z)"
     " e = exponential-minus-one(z)  a = f32[2] real(l)  b = f32[2] imag(l)  c = f32[2] real(e)  d = f32[2] imag(e)"
     " r = tuple(a, b, c, d)",
     "1e-20 0.24275 | 0 0.1974 | 1e-20 0.24411 | 0 0.31767"},
    {"/values/complex",
     "x = f32[1] constant({3})  y = f32[1] constant({4})  z = c64[1] complex(x, y)  s = multiply(z, z)  "
     "a = f32[1] abs(z)  b = f32[1] real(s)  c = f32[1] imag(s)  r = tuple(a, b, c)",
     "5 | -7 | 24"},
    {"/values/compare",
     "a = f32[5] constant({-2.5,0.5,-0,inf,nan})  b = f32[5] constant({0,0.5,0,0,nan})  c = compare(a, b), "
     "direction=LT  d = compare(a, b), direction=NE  e = compare(a, b), direction=GE  f = compare(a, b), "
     "direction=LT, type=TOTALORDER  r = tuple(c, d, e, f)",
     "1 0 0 0 0 | 1 0 0 1 1 | 0 1 1 1 0 | 1 0 1 0 0"},
    {"/values/select", "p = pred[2,3] constant({{1,0,1},{0,0,1}})  n = negate(m)  r = select(p, m, n)",
     "1 -2 3 -4 -5 6"},
    {"/values/clamp", "a = f32[] constant(2)  b = f32[] constant(4)  r = f32[2,3] clamp(a, m, b)", "2 2 3 4 4 4"},
    {"/values/convert/saturates",
     "a = f32[5] constant({-2.9,300,-300,inf,nan})  b = s8[5] convert(a)  c = u8[5] convert(a)  d = pred[5] "
     "convert(a)  r = tuple(b, c, d)",
     "-2 127 -128 127 0 | 0 255 0 255 0 | 1 1 1 1 1"},
    {"/values/convert/narrows",
     "a = s32[3] constant({17,300,70000})  b = s8[3] convert(a)  c = f16[3] convert(a)  d = f8e4m3fn[3] convert(a)"
     "  r = tuple(b, c, d)",
     "17 44 112 | 17 300 inf | 16 288 nan"},
    {"/values/convert/bits",
     "a = f32[1] constant({1})  b = s32[1] bitcast-convert(a)  c = u8[1,4] bitcast-convert(a)  r = tuple(b, c)",
     "1065353216 | 0 0 128 63"},
    {"/values/iota", "r = s32[2,3,2] iota(), iota_dimension=1", "0 0 1 1 2 2 0 0 1 1 2 2"},
    {"/values/move/broadcast", "r = f32[2,2,3] broadcast(m), dimensions={0,2}", "1 2 3 1 2 3 4 5 6 4 5 6"},
    {"/values/move/transpose", "r = f32[3,2] transpose(m), dimensions={1,0}", "1 4 2 5 3 6"},
    {"/values/move/reverse", "r = f32[2,3] reverse(m), dimensions={1}", "3 2 1 6 5 4"},
    {"/values/move/slice", "r = f32[1,2] slice(m), slice={[1:2], [0:3:2]}", "4 6"},
    {"/values/move/concatenate",
     "e = f32[2,0] slice(m), slice={[0:2], [0:0]}  r = f32[2,6] concatenate(m, e, m), dimensions={1}",
     "1 2 3 1 2 3 4 5 6 4 5 6"},
    {"/values/move/pad", "r = f32[3,5] pad(m, zero), padding=1_0x-1_1_1", "0 0 0 0 0 0 2 0 3 0 0 5 0 6 0"},
    {"/values/move/starts-are-clamped",
     "i = s32[] constant(-1)  j = s32[] constant(9)  a = f32[1,2] dynamic-slice(m, i, j), "
     "dynamic_slice_sizes={1,2}  b = f32[2,3] dynamic-update-slice(m, a, j, i)  r = tuple(a, b)",
     "2 3 | 1 2 3 2 3 6"},
    {"/values/reduce/each-way",
     "a = f32[2] reduce(m, zero), dimensions={1}, to_apply=add  b = f32[3] reduce(m, zero), dimensions={0}, "
     "to_apply=max  c = f32[] reduce(m, zero), dimensions={0,1}, to_apply=add  r = tuple(a, b, c)",
     "6 15 | 4 5 6 | 21"},
    {"/values/reduce/long-rows",
     "a = f32[2,3,301] iota(), iota_dimension=2  r = f32[3] reduce(a, zero), dimensions={0,2}, to_apply=add",
     "90300 90300 90300"},
    {"/values/reduce/long-columns",
     "a = f32[3,130] iota(), iota_dimension=1  b = f32[130] reduce(a, zero), dimensions={0}, to_apply=add  r = "
     "f32[3] slice(b), slice={[127:130]}",
     "381 384 387"},
    {"/values/reduce/integers",
     "a = s32[3] constant({1,3,-8})  z = s32[] constant(0)  r = s32[] reduce(a, z), dimensions={0}, to_apply=xor",
     "-6"},
    {"/values/reduce/empty",
     "e = f32[2,0] slice(m), slice={[0:2], [0:0]}  s = f32[] constant(7)  r = f32[2] reduce(e, s), dimensions={1},"
     " to_apply=max",
     "7 7"},
    {"/values/reduce/argmax",
     "i = s32[2,3] iota(), iota_dimension=1  z = s32[] constant(0)  r = (f32[2], s32[2]) reduce(m, i, zero, z), "
     "dimensions={1}, to_apply=argmax",
     "3 6 | 2 2"},
    {"/values/window/prefix-scans",
     "x = f32[2,100000,2] iota(), iota_dimension=2"
     " up = f32[2,100000,2] reduce-window(x, zero), window={size=1x100000x1 pad=0_0x99999_0x0_0}, to_apply=add"
     " down = f32[2,100000,2] reduce-window(x, zero), window={size=1x100000x1 pad=0_0x0_99999x0_0}, to_apply=add"
     " a = f32[1,2,2] slice(up), slice={[1:2], [0:100000:99999], [0:2]}"
     " b = f32[1,2,2] slice(down), slice={[1:2], [0:100000:99999], [0:2]}  r = tuple(a, b)",
     "0 1 0 1e+05 | 0 1e+05 0 1"},
    {"/values/window/running-sum", "r = f32[2,3] reduce-window(m, zero), window={size=1x3 pad=0_0x2_0}, to_apply=add",
     "1 3 6 4 9 15"},
    {"/values/window/dilated",
     "r = f32[2,2] reduce-window(m, zero), window={size=2x2 stride=1x2 pad=0_0x1_1 lhs_dilate=2x1 rhs_dilate=1x2},"
     " to_apply=max",
     "2 2 5 5"},
    {"/values/dot/transposed", "r = f32[3,3] dot(m, m), lhs_contracting_dims={0}, rhs_contracting_dims={0}",
     "17 22 27 22 29 36 27 36 45"},
    {"/values/dot/batched",
     "r = f32[3] dot(m, m), lhs_batch_dims={1}, rhs_batch_dims={1}, lhs_contracting_dims={0}, "
     "rhs_contracting_dims={0}",
     "17 29 45"},
    {"/values/dot/partial-tiles",
     "a = f32[6,3] iota(), iota_dimension=0  b = f32[3,10] iota(), iota_dimension=1  c = f32[6,10] dot(a, b), "
     "lhs_contracting_dims={1}, rhs_contracting_dims={0}  r = f32[3,3] slice(c), slice={[3:6], [7:10]}",
     "63 72 81 84 96 108 105 120 135"},
    {"/values/dot/widens",
     "a = s8[1,2] constant({{100,-128}})  b = s8[2,1] constant({{100},{3}})  r = s32[1,1] dot(a, b), "
     "lhs_contracting_dims={1}, rhs_contracting_dims={0}",
     "9616"},
    {"/values/dot/no-depth",
     "a = f32[2,0] iota(), iota_dimension=0  b = f32[0,1] iota(), iota_dimension=0  r = f32[2,1] dot(a, b), "
     "lhs_contracting_dims={1}, rhs_contracting_dims={0}",
     "0 0"},
    {"/values/gather/clamps",
     "i = s32[3] constant({1,-4,7})  r = f32[3,3] gather(m, i), offset_dims={1}, collapsed_slice_dims={0}, "
     "start_index_map={0}, index_vector_dim=1, slice_sizes={1,3}",
     "4 5 6 1 2 3 4 5 6"},
    {"/values/gather/batched",
     "i = s32[2,1] constant({{2},{0}})  r = f32[2] gather(m, i), offset_dims={}, collapsed_slice_dims={1}, "
     "start_index_map={1}, operand_batching_dims={0}, start_indices_batching_dims={0}, index_vector_dim=1, "
     "slice_sizes={1,1}",
     "3 4"},
    {"/values/scatter/adds-and-drops",
     "i = s32[4] constant({1,2,1,-1})  u = f32[4,3] iota(), iota_dimension=0  r = f32[2,3] scatter(m, i, u), "
     "update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, "
     "to_apply=add",
     "1 2 3 6 7 8"},
    {"/values/scatter/sets",
     "i = s32[4] constant({1,2,1,-1})  u = f32[4,3] iota(), iota_dimension=0  r = f32[2,3] scatter(m, i, u), "
     "update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, "
     "to_apply=second",
     "1 2 3 2 2 2"},
    {"/values/sort/columns", "n = negate(m)  r = f32[2,3] sort(n), dimensions={0}, to_apply=less", "-4 -5 -6 -1 -2 -3"},
    {"/values/sort/stable",
     "k = s32[5] constant({1,3,1,3,2})  i = s32[5] iota(), iota_dimension=0  r = (s32[5], s32[5]) sort(k, i), "
     "dimensions={0}, is_stable=true, to_apply=by_key",
     "3 3 2 1 1 | 1 3 4 0 2"},
    {"/values/top-k",
     "a = f32[2,4] constant({{1,3,3,2},{-0,0,-inf,nan}})  r = (f32[2,3], s32[2,3]) custom-call(a), "
     "custom_call_target=`TopK`",
     "3 3 2 nan 0 -0 | 1 2 3 3 1 0"},
    {"/values/map", "n = f32[2,3] reverse(m), dimensions={1}  r = f32[2,3] map(m, n), dimensions={0,1}, to_apply=max",
     "3 2 3 6 5 6"},
    {"/values/map-with-a-branch",
     "n = f32[2,3] reverse(m), dimensions={1}  r = f32[2,3] map(m, n), dimensions={0,1}, to_apply=branching", "2 2 1 8 5 4"},
    {"/values/top-k/smallest", "r = (f32[2,2], s32[2,2]) topk(m), k=2, largest=false", "1 2 4 5 | 0 1 0 1"},
    {"/values/convolution",
     "x = f32[1,2,3] reshape(m)  k = f32[1,2,2] constant({{{1,10},{100,1000}}})  r = f32[1,1,3] convolution(x, k), "
     "window={size=2 pad=1_0 rhs_reversal=1}, dim_labels=bf0_oi0->bf0", "401 4512 5623"},
    {"/values/select-and-scatter",
     "s = f32[1,2] constant({{10,20}})  r = f32[2,3] select-and-scatter(m, s, zero), window={size=2x2}, scatter=add, "
     "select=less", "10 20 0 0 0 0"},
    {"/values/fft", "f = c64[2,2] fft(m), fft_type=RFFT, fft_length={2,3}  a = real(f)  "
     "b = f32[2,3] fft(f), fft_type=IRFFT, fft_length={2,3}  r = tuple(a, b)", "21 -3 -9 0 | 1 2 3 4 5 6"},
    {"/values/solves",
     "a = f32[2,2] constant({{4,2},{2,10}})  c = f32[2,2] cholesky(a), lower=true  n = negate(a)  d = f32[2,2] cholesky(n)"
     "  s = f32[2,3] triangular-solve(c, m), left_side=true, lower=true  r = tuple(c, d, s)",
     "2 0 1 3 | nan nan nan nan | 0.5 1 1.5 1.1667 1.3333 1.5"},
    {"/values/solves/with-a-factor",
     "a = f32[2,2] constant({{2,0},{0,4}})  k = f32[] constant(8)  r = f32[2,3] custom-call(a, m, k), "
     "custom_call_target=`lapack_strsm_ffi`, backend_config={diag = 78 : ui8, side = 76 : ui8, uplo = 76 : ui8}",
     "4 8 12 8 10 12"},
    {"/values/random-bits", /* The known answers of Random123 for a key and a counter of zero. */
     "s = u64[2] constant({0,0})  a = (u64[2], u32[2]) rng-bit-generator(s), algorithm=rng_three_fry  "
     "b = (u64[2], u32[4]) rng-bit-generator(s), algorithm=rng_philox  r = tuple(a, b)",
     "0 1 | 1797259609 2579123966 | 0 1 | 1713891541 3781805453 3159862348 2600524760"},
    {"/values/rng", /* The moments of each distribution, and of the product of two draws, in tenths. */
     "k = f32[] constant(2)  u = f32[160000] rng(zero, k), distribution=rng_uniform  "
     "g = f32[160000] rng(zero, k), distribution=rng_normal  h = f32[160000] rng(zero, k), distribution=rng_normal  "
     "uu = multiply(u, u)  gg = multiply(g, g)  gh = multiply(g, h)  all = concatenate(u, uu, g, gg, gh), dimensions={0}  "
     "rows = f32[5,160000] reshape(all)  sums = f32[5] reduce(rows, zero), dimensions={1}, to_apply=add  "
     "n = f32[5] constant({16e3,16e3,16e3,16e3,16e3})  q = divide(sums, n)  w = round-nearest-even(q)  r = s32[5] convert(w)",
     "10 13 0 40 0"},
    {"/values/fusion/shared-values", "r = (f32[6], f32[2,3], f32[2,3], f32[2,3]) fusion(m), kind=kLoop, calls=chain",
     "0 -8 -24 -48 -80 -120 | 0 -8 -24 -48 -80 -120 | 2 8 18 32 50 72 | 1 2 3 4 5 6"},
};

static const struct eval_case error_cases[] = {
    {"/errors/no-handler", "r = f32[2,3] shuffle(m)", "there is no handler for shuffle"},
    {"/errors/custom-call", "r = f32[2,3] custom-call(m), custom_call_target=`lapack`",
     "no handler for the custom call lapack"},
    {"/errors/operand-count", "r = f32[2,3] add(m)", "expected 2 operands, found 1"},
    {"/errors/operand-types", "i = s32[2,3] convert(m)  r = f32[2,3] add(m, i)",
     "operands of one type, found f32 and s32"},
    {"/errors/operand-dimensions", "r = f32[9,9] add(m, m)", "operand 0 to have the result's dimensions"},
    {"/errors/wrong-kind", "r = f32[2,3] xor(m, m)", "cannot run xor on f32"},
    {"/errors/direction", "r = pred[2,3] compare(m, m)", "the attribute direction, found none"},
    {"/errors/select", "r = f32[2,3] select(m, m, m)", "operand 0 to be pred"},
    {"/errors/iota", "r = f32[2] iota(), iota_dimension=1", "iota_dimension"},
    {"/errors/broadcast", "r = f32[2,4] broadcast(m), dimensions={0,1}", "a result of f32[2,3], found f32[2,4]"},
    {"/errors/transpose", "r = f32[2,2] transpose(m), dimensions={0,0}",
     "dimensions to be distinct and below 2, found 0"},
    {"/errors/slice", "r = f32[2,4] slice(m), slice={[0:2], [0:4]}", "0..3"},
    {"/errors/dynamic-slice", "i = s32[] constant(0)  r = f32[2,4] dynamic-slice(m, i, i)",
     "at most 3 elements along dimension 1, found 4"},
    {"/errors/concatenate", "r = f32[2,5] concatenate(m, m), dimensions={1}", "a result of f32[2,6], found f32[2,5]"},
    {"/errors/pad", "r = f32[2,3] pad(m, zero), padding=0_0", "padding for 2 dimensions"},
    {"/errors/initial-value", "r = f32[] reduce(m, m), dimensions={0,1}, to_apply=add",
     "operand 1 to be a scalar of f32"},
    {"/errors/reducer", "r = f32[] reduce(m, zero), dimensions={0,1}, to_apply=less",
     "less: expected a result of f32[], found pred[]"},
    {"/errors/window", "r = f32[2,3] reduce-window(m, zero), window={size=1x1 stride=0x1}, to_apply=add",
     "numbers within range in stride"},
    {"/errors/dot", "r = f32[2,3] dot(m, m), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
     "dimensions of equal sizes on both sides"},
    {"/errors/gather",
     "i = s32[1] constant({0})  r = f32[1,4] gather(m, i), offset_dims={1}, collapsed_slice_dims={0}, "
     "start_index_map={0}, index_vector_dim=1, slice_sizes={1,3}",
     "windows that fit the operand along dimension 1"},
    {"/errors/scatter",
     "i = f32[2] constant({0,1})  r = f32[2,3] scatter(m, i, m), update_window_dims={1}, inserted_window_dims={0},"
     " scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add",
     "integer indices, found f32"},
    {"/errors/sort", "r = f32[2,3] sort(m), dimensions={0}, to_apply=add", "a result of pred[], found f32[]"},
    {"/errors/top-k", "r = (f32[2,4], s32[2,4]) custom-call(m), custom_call_target=`TopK`",
     "a result of f32[2,3], found f32[2,4]"},
    {"/errors/map", "r = f32[2,3] map(m), to_apply=add", "add to have 1 parameters, found 2"},
    {"/errors/cholesky", "r = f32[2,3] cholesky(m)", "square matrices, found 2 x 3"},
    {"/errors/triangular-solve", "a = f32[2,2] slice(m), slice={[0:2], [0:2]}  r = f32[2,3] triangular-solve(a, m)",
     "operand 0 to have matrices of order 3"},
    {"/errors/convolution", "r = f32[2,3] convolution(m, m), dim_labels=bf_io->bf", "2 input features in each group"},
    {"/errors/fft", "r = c64[2,3] fft(m), fft_type=RFFT, fft_length={4}", "fft_length to have the last dimensions"},
    {"/errors/select-and-scatter", "r = f32[2,3] select-and-scatter(m, m, zero), window={size=2x2}, select=less, scatter=add",
     "operand 1: expected a result of f32[1,2]"},
    {"/errors/random-bits", "r = (f32[2,3], u32[2]) rng-bit-generator(m)", "a state of u64[2] or u64[3]"},
    {"/errors/epilogue", "r = f32[2,3] custom-call(m, m), custom_call_target=`__cublas$gemm`, backend_config={`epilogue`:`TANH`}",
     "unknown epilogue"},
    {"/errors/dimension-size", "r = f32[2,3] set-dimension-size(m, zero), dimensions={0}", "sizes of type s32[]"},
    {"/errors/elided-constant", "r = f32[20] constant({...})", "leaves out a constant's values"},
};
/* clang-format on */

static tutti_plan *plan_case(const struct eval_case *c) {
  g_autofree char *text = g_strconcat(preamble, c->program, "}", NULL);
  return plan_program(text, 1, 1, NULL);
}

/* Floats get five digits, which leaves room for XLA's approximations of functions. */
static void append_output(GString *text, tutti_executable *executable, int output) {
  const tutti_array_info info = tutti_plan_output(executable->plan, output);
  g_autofree char *data = g_malloc((size_t)info.bytes);
  assert_ok(tutti_executable_read(executable, output, 0, data));
  for (int64_t at = 0; at < info.bytes; at += tutti_type_size(info.type)) {
    const double value = tutti_type_load(info.type, data + at);
    g_string_append(text, at ? " " : output ? " | " : "");
    g_string_append_printf(text, tutti_kind_of(info.type) == TUTTI_KIND_FLOAT ? "%.5g" : "%.0f",
                           isnan(value) ? NAN : value);
  }
}

static void assert_values(const tutti_plan *plan, const char *wanted) {
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  assert_ok(tutti_executable_run(executable, 1, &(double){0}));
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < tutti_plan_describe(plan).outputs; i++) append_output(text, executable, i);
  g_assert_cmpstr(text->str, ==, wanted);
}

static void test_values(gconstpointer data) {
  const struct eval_case *c = data;
  g_autoptr(tutti_plan) plan = plan_case(c);
  assert_values(plan, c->wanted);
}

static void test_error(gconstpointer data) {
  const struct eval_case *c = data;
  g_autoptr(tutti_plan) plan = plan_case(c);
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  g_autoptr(tutti_executable) executable = NULL;
  assert_fails(tutti_executable_load(runtime, plan, &executable), c->wanted);
}

/* As jnp.lexsort makes of many keys. */
static void test_sort_of_many_operands(void) {
  enum { OPERANDS = 40 };
  g_autoptr(GString) text = g_string_new("by_last {");
  for (int i = 0; i < 2 * OPERANDS; i++) g_string_append_printf(text, " p%d = s32[] parameter(%d)", i, i);
  g_string_append_printf(text, " z = pred[] compare(p%d, p%d), direction=LT }", 2 * OPERANDS - 2, 2 * OPERANDS - 1);
  g_string_append(text, "ENTRY main { i = s32[3] iota(), iota_dimension=0  keys = s32[3] constant({5,9,2})  s = sort(");
  for (int i = 1; i < OPERANDS; i++) g_string_append(text, "i, ");
  g_string_append(text, "keys), dimensions={0}, to_apply=by_last  r = s32[3] get-tuple-element(s), index=0 }");
  g_autoptr(tutti_plan) plan = plan_program(text->str, 1, 1, NULL);
  assert_values(plan, "2 0 1");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(value_cases, test_values);
  g_test_add_func("/values/sort/many-operands", test_sort_of_many_operands);
  ADD_CASES(error_cases, test_error);
  return g_test_run();
}
