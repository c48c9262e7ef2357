/* Reads a whole file, and decompresses it if it is gzipped. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/bounded_buffer.h"
#include "base/io/gzip.h"
#include "base/io/open_files.h"
#include "base/limits.h"
#include "tutti/text.h"

static tutti_error *read_all(int descriptor, tutti_bounded_buffer *buffer) {
  struct stat status;
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    TUTTI_TRY(tutti_bounded_buffer_check(buffer, (uint64_t)status.st_size));
    buffer->expected_size = (size_t)status.st_size;
  }
  for (;;) {
    size_t room;
    TUTTI_TRY(tutti_bounded_buffer_reserve(buffer, &room));
    const ssize_t got = read(descriptor, buffer->text + buffer->size, room);
    if (got == 0) return NULL;
    if (got < 0 && errno != EINTR) return tutti_invalid("%s", g_strerror(errno));
    buffer->size += (size_t)MAX(got, 0);
  }
}

static tutti_error *read_and_unzip(int descriptor, uint64_t max_bytes, char **out_text, size_t *out_size) {
  g_auto(tutti_bounded_buffer) buffer = {.max_bytes = max_bytes};
  TUTTI_TRY(read_all(descriptor, &buffer));
  return tutti_is_gzip(buffer.text, buffer.size) ? tutti_gunzip(buffer.text, buffer.size, max_bytes, out_text, out_size)
                                                 : tutti_bounded_buffer_finish(&buffer, out_text, out_size);
}

tutti_error *tutti_text_read(const char *path, uint64_t max_bytes, char **out_text, size_t *out_size) {
  *out_text = NULL;
  *out_size = 0;
  const bool is_standard_input = strcmp(path, "-") == 0;
  const char *name = is_standard_input ? "standard input" : path;
  const int descriptor = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return tutti_fail(tutti_is_out_of_files(errno) ? TUTTI_ERROR_RESOURCE : TUTTI_ERROR_INVALID, "%s: %s", name,
                      tutti_errno_label(errno).text);
  tutti_error *error =
      read_and_unzip(descriptor, max_bytes ? MIN(max_bytes, INT64_MAX) : TUTTI_MAX_PROGRAM_BYTES, out_text, out_size);
  close(descriptor);
  return tutti_within(error, name);
}

void tutti_text_free(char *text) { g_free(text); }
