/* A buffer that grows as a file is read or decompressed, and fails beyond a size limit. */
#ifndef TUTTI_BASE_IO_BOUNDED_BUFFER_H
#define TUTTI_BASE_IO_BOUNDED_BUFFER_H

#include "base/error.h"

typedef struct tutti_bounded_buffer {
  uint64_t max_bytes;
  char *text;
  size_t size, capacity;
  size_t expected_size; /* 0 if it is unknown. The buffer grows beyond it if need be. */
} tutti_bounded_buffer;

static inline void tutti_bounded_buffer_clear(tutti_bounded_buffer *buffer) { g_clear_pointer(&buffer->text, g_free); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_bounded_buffer, tutti_bounded_buffer_clear)

TUTTI_MUST_USE tutti_error *tutti_bounded_buffer_check(const tutti_bounded_buffer *buffer, uint64_t size);
/* Makes room for *out_room bytes after the text: at least one, and at most 1 GiB. The caller adds to `size`. */
TUTTI_MUST_USE tutti_error *tutti_bounded_buffer_reserve(tutti_bounded_buffer *buffer, size_t *out_room);
/* Transfers ownership of the text. It ends with a NUL that *out_size does not count. */
TUTTI_MUST_USE tutti_error *tutti_bounded_buffer_finish(tutti_bounded_buffer *buffer, char **out_text,
                                                        size_t *out_size);

#endif
