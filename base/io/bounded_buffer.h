/* Text that grows as it is read or unzipped, and is refused beyond a limit. */
#ifndef TUTTI_BASE_IO_BOUNDED_BUFFER_H
#define TUTTI_BASE_IO_BOUNDED_BUFFER_H

#include "base/error.h"

typedef struct tutti_intake {
  uint64_t max_bytes;
  char *text;
  size_t size, capacity;
} tutti_intake;

static inline void tutti_intake_clear(tutti_intake *intake) { g_clear_pointer(&intake->text, g_free); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_intake, tutti_intake_clear)

TUTTI_MUST_USE tutti_error *tutti_intake_check(const tutti_intake *intake, uint64_t size);
/* Makes room for *out_room bytes after the text: at least one, and at most 1 GiB. The caller adds to `size`. */
TUTTI_MUST_USE tutti_error *tutti_intake_reserve(tutti_intake *intake, size_t *out_room);
/* Hands over the text, with a NUL that *out_size does not count. */
TUTTI_MUST_USE tutti_error *tutti_intake_finish(tutti_intake *intake, char **out_text, size_t *out_size);

#endif
