/* Replaces libFuzzer's main(), so that any compiler can replay a target's inputs as a test. Usage: TARGET FILE... */
#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    g_autofree char *data = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(argv[i], &data, &size, NULL));
    g_print("%s\n", argv[i]);
    /* An exact-size copy, so that a sanitizer catches a read past its end. */
    g_autofree uint8_t *exact = g_memdup2(data, size);
    LLVMFuzzerTestOneInput(exact ? exact : (const uint8_t *)"", size);
  }
  return argc < 2;
}
