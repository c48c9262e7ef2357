/* Stands in for libFuzzer, so that any compiler can make tests of a target's past findings: TARGET FILE... */
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    g_autofree char *data = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(argv[i], &data, &size, NULL));
    g_print("%s\n", argv[i]);
    /* With no room to spare, so that a sanitizer sees a read beyond its end. */
    g_autofree uint8_t *exact = g_memdup2(data, size);
    LLVMFuzzerTestOneInput(exact ? exact : (const uint8_t *)"", size);
  }
  return argc < 2;
}
