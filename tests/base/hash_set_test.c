/* The hash set finds what it was given, however poor the hashes are. */
#include "base/hash_set.h"

#include "tests/support/support.h"

static const struct hash_case {
  const char *path;
  uint64_t factor; /* An item's hash is its number times this. */
} hash_cases[] = {{"/hashes/distinct", 0x9E3779B97F4A7C15},
                  {"/hashes/all-zero", 0},
                  {"/hashes/only-high-bits", UINT64_C(1) << 40},
                  {"/hashes/wrapping-around", UINT64_MAX}};

static bool is_same_number(const void *item, const void *key) { return *(const int *)item == *(const int *)key; }

static void test_hashes(gconstpointer data) {
  enum { COUNT = 200 };
  const uint64_t factor = ((const struct hash_case *)data)->factor;
  int numbers[COUNT];
  g_auto(tutti_hash_set) set = {0};
  for (int i = 0; i < COUNT; i++) {
    g_assert_null(tutti_hash_set_find(&set, i * factor, is_same_number, &i));
    numbers[i] = i;
    tutti_hash_set_add(&set, i * factor, &numbers[i]);
    for (int k = 0; k <= i; k++)
      g_assert_true(tutti_hash_set_find(&set, k * factor, is_same_number, &k) == &numbers[k]);
  }
  tutti_hash_set_clear(&set);
  g_assert_null(tutti_hash_set_find(&set, 0, is_same_number, numbers));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(hash_cases, test_hashes);
  return g_test_run();
}
