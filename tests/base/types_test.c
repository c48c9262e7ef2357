/* Element types, shapes and labels. */
#include <math.h>

#include "base/hlo/opcode.h"
#include "tests/support/support.h"

static const struct float_case {
  const char *path;
  tutti_type type;
  double value;
  unsigned code;
} float_cases[] = {
    {"/float/f16/largest", TUTTI_F16, 65504, 0x7BFF},
    {"/float/f16/overflow", TUTTI_F16, 65520, 0x7C00},
    {"/float/f16/subnormal", TUTTI_F16, 0x1p-24, 1},
    {"/float/f16/tie-to-zero", TUTTI_F16, 0x1p-25, 0},
    {"/float/bf16/tie-down", TUTTI_BF16, 257, 0x4380},
    {"/float/bf16/tie-up", TUTTI_BF16, 259, 0x4382},
    {"/float/e4m3fn/largest", TUTTI_F8E4M3FN, -464, 0xFE},
    {"/float/e4m3fn/overflow-is-nan", TUTTI_F8E4M3FN, 465, 0x7F},
    {"/float/e5m2/infinity", TUTTI_F8E5M2, -INFINITY, 0xFC},
    {"/float/fnuz/largest", TUTTI_F8E4M3FNUZ, 240, 0x7F},
    {"/float/fnuz/one-zero", TUTTI_F8E4M3FNUZ, -0.0, 0},
    {"/float/fnuz/nan", TUTTI_F8E5M2FNUZ, NAN, 0x80},
    {"/float/f4/saturates", TUTTI_F4E2M1FN, 100, 7},
    {"/float/e8m0/one", TUTTI_F8E8M0FNU, 1, 127},
    {"/float/s4/negative", TUTTI_S4, -3, 13},
};

static void test_float(gconstpointer data) {
  const struct float_case *c = data;
  unsigned code = 0;
  tutti_type_store(c->type, c->value, &code);
  g_assert_cmphex(code, ==, c->code);
}

static void test_every_code_round_trips(void) {
  for (tutti_type type = TUTTI_S8; (int)type < TUTTI_TYPE_COUNT; type++) {
    if (!tutti_type_is_known(type) || tutti_type_bits(type) == 0 || tutti_type_bits(type) > 16) continue;
    for (unsigned code = 0; code < 1U << tutti_type_bits(type); code++) {
      const double value = tutti_type_load(type, &code);
      unsigned again = 0;
      tutti_type_store(type, value, &again);
      if (isnan(value))
        g_assert_true(isnan(tutti_type_load(type, &again)));
      else
        g_assert_cmphex(again, ==, code);
    }
  }
}

static const struct shape_case {
  const char *path, *text, *printed;
  int64_t bytes;
} shape_cases[] = {
    {"/shape/scalar", "f32[]{:T(128)}", "f32[]", 4},
    {"/shape/row-major", "bf16[2, 3]{1,0}", "bf16[2,3]", 12},
    {"/shape/column-major", "c128[2,3]{0,1}", "c128[2,3]{0,1}", 96},
    {"/shape/tiled", "s8[4,<=8]{1,0:T(8,128)(4,1)S(1)}", "s8[4,8]", 32},
    {"/shape/four-bits", "u4[3,3]", "u4[3,3]", 9},
    {"/shape/packed", "u4[3,3]{1,0:E(4)}", "u4[3,3]{1,0:E(4)}", 5},
    {"/shape/large", "u8[2147483648,2147483648]", "u8[2147483648,2147483648]", INT64_C(1) << 62},
    {"/shape/tuple", "(f32[1], /*index=1*/(token[], ()))", "(f32[1], (token[], ()))", 0},
};

static void test_shape(gconstpointer data) {
  const struct shape_case *c = data;
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  const tutti_shape *shape;
  assert_ok(tutti_shape_parse(c->text, arena, &shape));
  g_autofree char *printed = tutti_shape_to_text(shape);
  g_assert_cmpstr(printed, ==, c->printed);
  g_assert_cmpint(shape->bytes, ==, c->bytes);
}

static void test_labels(void) {
  const tutti_label labels[] = {tutti_bytes_label(1023), tutti_bytes_label(1536), tutti_bytes_label(64 << 20),
                                tutti_time_label(0.256), tutti_time_label(12345)};
  const char *wanted[] = {"1023 B", "1.50 KiB", "64 MiB", "0.26 us", "12.3 ms"};
  for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) g_assert_cmpstr(labels[i].text, ==, wanted[i]);
}

/* The binary search needs the names to be sorted. */
static void test_opcodes_are_found(void) {
  for (int code = TUTTI_OPCODE_UNKNOWN + 1; code < TUTTI_OPCODE_COUNT; code++)
    g_assert_cmpint(tutti_opcode_named(tutti_opcode_name((tutti_opcode)code)), ==, code);
  g_assert_cmpint(tutti_opcode_named("fusion-start"), ==, TUTTI_OPCODE_UNKNOWN);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(float_cases, test_float);
  ADD_CASES(shape_cases, test_shape);
  g_test_add_func("/float/every-code-round-trips", test_every_code_round_trips);
  g_test_add_func("/labels", test_labels);
  g_test_add_func("/opcodes/found", test_opcodes_are_found);
  return g_test_run();
}
