/* Decoding a user's file to UTF-8. Line numbers are preserved. */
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

/* Handles gzip, a UTF-8, UTF-16 or UTF-32 byte-order mark, and an enclosing code fence. Plain UTF-8 is not copied.
 * Clear *out_decoded even on failure. */
TUTTI_MUST_USE tutti_error *tutti_decode(const char *bytes, size_t size, const char *file, tutti_decoded *out_decoded);
/* Normalizes text from terminals and web pages in place: line endings, ANSI colour codes and non-ASCII spaces. */
void tutti_normalize_text(char *text);

#endif
