/* What tutti promises about OpenBLAS: no threads, any number of callers, and the built-in bits if reproducible. */
#include "runtime/compute/openblas.h"

#include <dlfcn.h>

#include "runtime/compute/extension.h"
#include "tests/support/support.h"
#include "thunks/eval/compile.h"

enum { ORDER = 96, CALLERS = 80, ROUNDS = 20 };
static const tutti_matmul square = {TUTTI_F32, ORDER, ORDER, ORDER, {{ORDER, 1}, {1, ORDER}}, ORDER};

/* Each caller has numbers of its own, so a shared buffer would show. */
static gpointer multiply_often(gpointer caller) {
  const float own = (float)GPOINTER_TO_INT(caller);
  g_autofree float *factor = g_new(float, (size_t)ORDER *ORDER), *product = g_new(float, (size_t)ORDER *ORDER);
  for (int i = 0; i < ORDER * ORDER; i++) factor[i] = own;
  for (int round = 0; round < ROUNDS; round++) {
    tutti_openblas_find_matmul (&square)(&square, (char *)factor, (char *)factor, (char *)product, NULL);
    for (int i = 0; i < ORDER * ORDER; i += 7) g_assert_cmpfloat(product[i], ==, own * own * ORDER);
  }
  return NULL;
}

static void test_leaves_the_process_alone(void) {
  g_setenv("OPENBLAS_NUM_THREADS", "4", TRUE);
  const int before = count_entries("/proc/self/task");
  assert_ok(tutti_openblas_load());
  multiply_often(GINT_TO_POINTER(3));
  g_assert_cmpint(count_entries("/proc/self/task"), ==, before);
  g_assert_cmpstr(g_getenv("OPENBLAS_NUM_THREADS"), ==, "4");
  g_assert_null(dlopen("libopenblas.so.0", RTLD_NOW | RTLD_NOLOAD));
}

static void test_many_callers(void) {
  GThread *threads[CALLERS];
  for (int i = 0; i < CALLERS; i++) threads[i] = g_thread_new("caller", multiply_often, GINT_TO_POINTER(i));
  for (int i = 0; i < CALLERS; i++) g_thread_join(threads[i]);
}

static void test_reproducible_sums_in_order(void) {
  g_autoptr(tutti_evaluator) evaluator = tutti_evaluator_create();
  tutti_extend_evaluator(evaluator, true);
  int64_t scratch_bytes;
  tutti_matmul_fn *multiply = tutti_choose_matmul(evaluator, &square, &scratch_bytes);
  g_autofree char *scratch = g_malloc((gsize)scratch_bytes);
  static float factor[ORDER][ORDER], product[ORDER][ORDER];
  for (int i = 0; i < ORDER * ORDER; i++) factor[i / ORDER][i % ORDER] = 1 / (float)(i + 3);
  multiply(&square, (char *)factor, (char *)factor, (char *)product, scratch);
  for (int i = 0; i < ORDER * ORDER; i++) {
    float sum = 0;
    for (int k = 0; k < ORDER; k++) sum += factor[i / ORDER][k] * factor[k][i % ORDER];
    g_assert_cmpfloat(product[i / ORDER][i % ORDER], ==, sum);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/openblas/leaves-the-process-alone", test_leaves_the_process_alone);
  g_test_add_func("/openblas/many-callers", test_many_callers);
  g_test_add_func("/openblas/reproducible-sums-in-order", test_reproducible_sums_in_order);
  return g_test_run();
}
