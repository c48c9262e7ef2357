/* Fuzzes the .npy reader with a few types and shapes, and the reader of possibly gzipped files. */
#include "tools/common/npy.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const int64_t dims[] = {3, 2};
  static const tutti_array_info wanted[] = {
      {TUTTI_F32, 2, dims, 6, .bytes = 24}, {TUTTI_BF16, 1, dims, 3, .bytes = 6}, {TUTTI_PRED, 0, dims, 1, .bytes = 1}};
  const char *path = as_file(data, size);
  for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
    g_auto(npy_file) file = {0};
    char copy[24];
    if (npy_open(path, wanted[i], 2, &file) == CLI_OK) npy_read(&file, 1, 0, wanted[i].elements, copy);
  }
  g_autoptr(cli_text) text = NULL;
  size_t length;
  if (succeeds(tutti_text_read(path, 1 << 16, &text, &length))) g_assert_true(length <= 1 << 16 && !text[length]);
  return 0;
}
