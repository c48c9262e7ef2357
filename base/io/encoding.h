/* From the bytes of a user's file to UTF-8. Lines keep their numbers. */
#ifndef TUTTI_BASE_IO_ENCODING_H
#define TUTTI_BASE_IO_ENCODING_H

#include "base/error.h"

typedef struct tutti_decoded {
  const char *text; /* It need not end with NUL. */
  size_t size;
  char *owned; /* NULL if `text` points into the caller's bytes. */
} tutti_decoded;

static inline void tutti_decoded_clear(tutti_decoded *decoded) { g_clear_pointer(&decoded->owned, g_free); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_decoded, tutti_decoded_clear)

/* Undoes gzip, a byte-order mark of UTF-8, -16 or -32, and a code fence around the whole. Plain UTF-8 is not copied.
 * Clear *out_decoded even on failure. */
TUTTI_MUST_USE tutti_error *tutti_decode(const char *bytes, size_t size, const char *file, tutti_decoded *out_decoded);
/* Undoes what terminals and web pages do to text: other line ends, colour codes, and spaces that are not ASCII's. */
void tutti_tidy(char *text);

#endif
