/* Whole files, gzipped or not. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/error.h"
#include "base/limits.h"
#include "tutti/text.h"

enum { FIRST_READ = 1 << 16, LARGEST_READ = 1 << 30 };

static tutti_error *read_all(gzFile file, uint64_t max_bytes, char **text, size_t *size) {
  for (size_t capacity = 0;;) {
    if (*size == capacity) {
      capacity = MIN(MAX(2 * capacity, FIRST_READ), max_bytes + 1);
      char *larger = g_try_realloc(*text, capacity + 1);
      if (!larger)
        return tutti_fail(TUTTI_ERROR_RESOURCE, "out of memory after %s", tutti_bytes_label((int64_t)*size).text);
      *text = larger;
    }
    const int got = gzread(file, *text + *size, (unsigned)MIN(capacity - *size, LARGEST_READ));
    if (got <= 0) break;
    *size += (size_t)got;
    if (*size > max_bytes)
      return tutti_invalid("larger than the limit of %s", tutti_bytes_label((int64_t)max_bytes).text);
  }
  int status;
  gzerror(file, &status);
  if (status == Z_ERRNO) return tutti_invalid("%s", g_strerror(errno));
  if (status != Z_OK) return tutti_invalid("the gzip data is %s", status == Z_BUF_ERROR ? "cut off" : "damaged");
  (*text)[*size] = '\0';
  return NULL;
}

tutti_error *tutti_text_read(const char *path, uint64_t max_bytes, char **out_text, size_t *out_size) {
  *out_text = NULL;
  *out_size = 0;
  const bool is_standard_input = strcmp(path, "-") == 0;
  const char *name = is_standard_input ? "standard input" : path;
  const int descriptor = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return tutti_invalid("%s: %s", name, g_strerror(errno));
  gzFile file = gzdopen(descriptor, "rb");
  if (!file) {
    close(descriptor);
    return tutti_fail(TUTTI_ERROR_RESOURCE, "%s: out of memory", name);
  }
  tutti_error *error =
      read_all(file, max_bytes ? MIN(max_bytes, INT64_MAX) : TUTTI_MAX_PROGRAM_BYTES, out_text, out_size);
  gzclose(file);
  if (error) g_clear_pointer(out_text, g_free);
  return tutti_within(error, name);
}

void tutti_text_free(char *text) { g_free(text); }
