/* Reads files, frees the library's strings, and formats quantities. */
#ifndef TUTTI_TEXT_H
#define TUTTI_TEXT_H

#include <stddef.h>
#include <stdint.h>

#include "tutti/error.h"

/* Reads a whole file, or standard input if `path` is "-", and decompresses it if it is gzipped. Fails if the result
 * would exceed `max_bytes`, where 0 means 512 MiB. *out_text is NUL-terminated, and *out_size excludes the NUL. Release
 * the text with tutti_text_free(). */
TUTTI_API tutti_error *tutti_text_read(const char *path, uint64_t max_bytes, char **out_text, size_t *out_size);
/* Frees any string that the library has returned for the caller to release. */
TUTTI_API void tutti_text_free(char *text);

/* A formatted quantity, as in the library's tables: "1.5 MiB", "4.10 PFLOP" or "2.31 ms". */
typedef struct tutti_label {
  char text[32];
} tutti_label;
TUTTI_API tutti_label tutti_bytes_label(int64_t bytes);
TUTTI_API tutti_label tutti_flops_label(double flops);
TUTTI_API tutti_label tutti_time_label(double microseconds);

#endif
