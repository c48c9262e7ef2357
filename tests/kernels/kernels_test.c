/* The portable kernels against exact arithmetic, and the processor's others against the portable ones, bit for bit. */
#include <math.h>

#include "tests/support/support.h"

static const tutti_type narrow_types[] = {TUTTI_F8E4M3FN, TUTTI_F8E5M2, TUTTI_F16, TUTTI_BF16};

static void reduce_into(tutti_isa isa, tutti_type type, tutti_reducer reducer, const char *const *sources, int count,
                        void *target, size_t bytes) {
  tutti_reduce_kernel(isa, type, reducer)(
      &(tutti_reduce_copy_args){sources, (char *[]){target}, count, 1, bytes, false}, 0);
}

static float exactly(tutti_reducer reducer, float a, float b) {
  if (reducer == TUTTI_SUM) return a + b;
  if (reducer == TUTTI_PRODUCT) return a * b;
  if (isnan(a) || isnan(b)) return NAN;
  const bool a_is_less = a < b || (a == b && signbit(a));
  return a_is_less == (reducer == TUTTI_MIN) ? a : b;
}

/* Every code of the type meets one other, for many others: all of them if the type has 8 bits. */
static void check_every_code(tutti_type type, tutti_reducer reducer) {
  enum { MAX_CODES = 1 << 16 };
  const size_t size = (size_t)tutti_type_size(type), codes = (size_t)1 << 8 * size;
  g_autofree char *a = g_malloc(MAX_CODES * size), *b = g_malloc(MAX_CODES * size), *got = g_malloc(MAX_CODES * size),
                  *wanted = g_malloc(MAX_CODES * size);
  for (size_t round = 0; round < (size == 1 ? 1 : 6); round++) {
    for (size_t i = 0; i < MAX_CODES; i++) {
      const size_t other = size == 1 ? i / codes : round < 3 ? i + 0x4001 * round : i * 40503 + round;
      memcpy(a + i * size, &i, size);
      memcpy(b + i * size, &other, size);
      const float result =
          exactly(reducer, (float)tutti_type_load(type, a + i * size), (float)tutti_type_load(type, b + i * size));
      tutti_type_store(type, result, wanted + i * size);
      if (isnan(tutti_type_load(type, wanted + i * size))) tutti_type_store(type, NAN, wanted + i * size);
    }
    for (tutti_isa isa = TUTTI_ISA_PORTABLE; isa <= tutti_best_isa(); isa++) {
      enum { PIECE = 128 }; /* A kernel may leave all that follows an unusual value to another. */
      for (size_t at = 0; at < MAX_CODES * size; at += PIECE)
        reduce_into(isa, type, reducer, (const char *[]){a + at, b + at}, 2, got + at, PIECE);
      assert_same_bytes(got, MAX_CODES * size, wanted, MAX_CODES * size);
    }
  }
}

static void test_narrow_floats_round_correctly(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(narrow_types); i++)
    for (tutti_reducer reducer = TUTTI_SUM; reducer <= TUTTI_MAX; reducer++) check_every_code(narrow_types[i], reducer);
}

static void test_narrow_floats_round_once(void) {
  enum { COUNT = 40 };
  const double large[] = {16, 8, 2048, 256}; /* Adding 1 to these changes nothing; adding 2 does. */
  for (size_t i = 0; i < G_N_ELEMENTS(narrow_types); i++) {
    const tutti_type type = narrow_types[i];
    const size_t size = (size_t)tutti_type_size(type);
    char first[2 * COUNT], ones[2 * COUNT], sums[2 * COUNT];
    for (size_t k = 0; k < COUNT; k++)
      tutti_type_store(type, large[i], first + k * size), tutti_type_store(type, 1, ones + k * size);
    reduce_into(tutti_best_isa(), type, TUTTI_SUM, (const char *[]){first, ones, ones}, 3, sums, COUNT * size);
    for (size_t k = 0; k < COUNT; k++) g_assert_cmpfloat(tutti_type_load(type, sums + k * size), ==, large[i] + 2);
  }
}

static void test_complex_product(void) {
  const float a[] = {1, 2}, b[] = {-3, 5}, wanted[] = {-13, -1};
  float got[2];
  reduce_into(TUTTI_ISA_PORTABLE, TUTTI_C64, TUTTI_PRODUCT, (const char *[]){(const char *)a, (const char *)b}, 2, got,
              sizeof got);
  assert_same_bytes(got, sizeof got, wanted, sizeof wanted);
}

enum { MAX_ENDS = 5, ROOM = 2560 };

/* One of the two kernels. */
typedef struct kernel {
  tutti_reduce_copy_fn *plain;
  tutti_scaled_sum_fn *scaled;
} kernel;

static void call(kernel kernel, tutti_reduce_copy_args args, double before) {
  static const bool is_input[MAX_ENDS] = {true, false, true};
  if (kernel.plain)
    kernel.plain(&args, 0);
  else
    kernel.scaled(&args, &(tutti_reduce_scale){is_input, before, 1.0 / 3}, 0);
}

/* Many bytes are 0, 0x7F, 0x80 or 0xFF, which makes zeros, infinities and NaNs common. Half the rounds have none. */
static void compare_once(GRand *random, kernel portable, kernel best, size_t size, int sources) {
  _Alignas(64) static char inputs[MAX_ENDS][ROOM], outputs[2][MAX_ENDS][ROOM];
  const char *from[MAX_ENDS];
  char *to[2][MAX_ENDS];
  const bool streams = g_rand_boolean(random), is_finite = g_rand_boolean(random);
  const size_t bytes = size * (size_t)g_rand_int_range(random, 0, 150);
  for (int i = 0; i < MAX_ENDS; i++) {
    for (size_t k = 0; k < bytes + 32; k++)
      inputs[i][k] =
          g_rand_boolean(random) ? (char)g_rand_int(random) : "\0\0\0\x7F\x80\xFF\xF0\x3F"[g_rand_int(random) % 8];
    for (size_t k = 0; is_finite && k < bytes + 32; k++) inputs[i][k] = (char)((inputs[i][k] & 0xBF) | 0x20);
    from[i] = inputs[i] + g_rand_int_range(random, 0, 32);
    const int offset = streams ? 16 * g_rand_int_range(random, 1, 3) : g_rand_int_range(random, 1, 32);
    for (int side = 0; side < 2; side++) to[side][i] = outputs[side][i] + offset;
  }
  memset(outputs, 0x5A, sizeof outputs);
  const int targets = g_rand_int_range(random, 1, MAX_ENDS);
  const double before = g_rand_int_range(random, 0, 4) ? 1 : 0.75;
  call(portable, (tutti_reduce_copy_args){from, to[0], sources, targets, bytes, false}, before);
  call(best, (tutti_reduce_copy_args){from, to[1], sources, targets, bytes, streams}, before);
  assert_same_bytes(outputs[0], sizeof outputs[0], outputs[1], sizeof outputs[1]);
  assert_same_bytes(to[1][targets - 1], bytes, sources == 1 && best.plain ? from[0] : to[1][0], bytes);
  g_assert_cmpint(to[1][0][-1], ==, 0x5A);
  g_assert_cmpint(to[1][0][bytes], ==, 0x5A);
}

static void compare_with_portable(tutti_isa best) {
  enum { ROUNDS = 60 };
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  int kernels = 0;
  for (tutti_type type = TUTTI_PRED; (int)type < TUTTI_TYPE_COUNT; type++)
    for (tutti_reducer reducer = TUTTI_SUM; reducer <= TUTTI_OTHER_REDUCER; reducer++) {
      tutti_reduce_copy_fn *portable = tutti_reduce_kernel(TUTTI_ISA_PORTABLE, type, reducer);
      kernels += portable != NULL;
      for (int round = 0; portable && round < ROUNDS; round++)
        compare_once(random, (kernel){.plain = portable}, (kernel){.plain = tutti_reduce_kernel(best, type, reducer)},
                     (size_t)tutti_type_size(type), 2 + round % (MAX_ENDS - 1));
    }
  g_assert_cmpint(kernels, ==, 9 * 7 + 6 * 4 + 2 * 2); /* pred and integers, floats, complex. */
  for (int round = 0; round < ROUNDS; round++)
    compare_once(random, (kernel){.plain = tutti_copy_kernel(TUTTI_ISA_PORTABLE)},
                 (kernel){.plain = tutti_copy_kernel(best)}, 7, 1);
  for (tutti_type type = TUTTI_PRED; (int)type < TUTTI_TYPE_COUNT; type++) {
    const kernel portable = {.scaled = tutti_scaled_sum_kernel(TUTTI_ISA_PORTABLE, type)};
    for (int round = 0; portable.scaled && round < ROUNDS; round++)
      compare_once(random, portable, (kernel){.scaled = tutti_scaled_sum_kernel(best, type)},
                   (size_t)tutti_type_size(type), 1 + round % MAX_ENDS);
  }
}

static void test_each_equals_portable(void) {
  g_test_message("this processor has %d instruction sets beyond the portable one", tutti_best_isa());
  for (tutti_isa isa = TUTTI_ISA_PORTABLE; isa <= tutti_best_isa(); isa++) compare_with_portable(isa);
}

/* A target's place decides where streaming begins, and whether the C library's copy is avoided. */
static void test_long_copies(void) {
  enum { BYTES = 50001, ROOM = 53248 };
  static _Alignas(4096) char from[ROOM], to[2][ROOM];
  for (int i = 0; i < ROOM; i++) from[i] = (char)(i % 251 + 1);
  for (int round = 0; round < 4 * 70; round++) {
    const int targets = 1 + round % 2, offset = 1 + round / 4;
    char *const places[] = {to[0] + offset, to[1] + offset};
    memset(to, 0, sizeof to);
    const tutti_reduce_copy_args args = {(const char *[]){from + 3}, places, 1, targets, BYTES, round / 2 % 2};
    tutti_copy_kernel(tutti_best_isa())(&args, 0);
    for (int t = 0; t < targets; t++) {
      assert_same_bytes(places[t], BYTES, from + 3, BYTES);
      g_assert_cmpint(places[t][-1] | places[t][BYTES], ==, 0);
    }
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/narrow-floats/round-correctly", test_narrow_floats_round_correctly);
  g_test_add_func("/narrow-floats/round-once", test_narrow_floats_round_once);
  g_test_add_func("/complex-product", test_complex_product);
  g_test_add_func("/each-equals-portable", test_each_equals_portable);
  g_test_add_func("/long-copies", test_long_copies);
  return g_test_run();
}
