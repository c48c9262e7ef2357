/* Text that goes into and comes out of the library. */
#ifndef TUTTI_TEXT_H
#define TUTTI_TEXT_H

#include <stddef.h>
#include <stdint.h>

#include "tutti/error.h"

/* Reads a file, or standard input if `path` is "-", and unzips it if it is gzipped. `max_bytes` bounds the result;
 * 0 means 512 MiB. *out_text ends in a NUL that *out_size does not count; release it with tutti_text_free(). */
TUTTI_API tutti_error *tutti_text_read(const char *path, uint64_t max_bytes, char **out_text, size_t *out_size);
/* Releases any text that the library hands over. */
TUTTI_API void tutti_text_free(char *text);

/* "1.5 MiB", "4.10 PFLOP" and "2.31 ms", as the library's own tables write them. */
typedef struct tutti_label {
  char text[32];
} tutti_label;
TUTTI_API tutti_label tutti_bytes_label(int64_t bytes);
TUTTI_API tutti_label tutti_flops_label(double flops);
TUTTI_API tutti_label tutti_time_label(double microseconds);

#endif
