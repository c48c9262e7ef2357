/* In-memory gzip decompression with a size limit. */
#ifndef TUTTI_BASE_IO_GZIP_H
#define TUTTI_BASE_IO_GZIP_H

#include "base/error.h"

bool tutti_is_gzip(const char *bytes, size_t size);
/* *out_text ends in a NUL that *out_size does not count. The caller frees it; on failure it is NULL. */
TUTTI_MUST_USE tutti_error *tutti_gunzip(const char *bytes, size_t size, uint64_t max_bytes, char **out_text,
                                         size_t *out_size);

#endif
