/* A call that can fail returns NULL on success, or else a tutti_error that the caller releases with tutti_error_free().
 * The library never prints or exits. */
#ifndef TUTTI_ERROR_H
#define TUTTI_ERROR_H

#include <stdint.h>

#include "tutti/api.h"

typedef struct tutti_error tutti_error;

typedef enum tutti_code {
  TUTTI_ERROR_INVALID = 1, /* The input or an option is wrong, or beyond a stated limit. */
  TUTTI_ERROR_UNSUPPORTED, /* The input is valid, but tutti cannot do this with it. */
  TUTTI_ERROR_RESOURCE,    /* The machine lacks memory or threads. */
  TUTTI_ERROR_TIMEOUT,     /* A wait made no progress for too long. */
  TUTTI_ERROR_ABORTED,     /* The work was stopped by another failure, or on request. */
  TUTTI_ERROR_LOST,        /* Another process died, stopped or cannot be reached. */
} tutti_code;

/* Makes an error for a callback to return to the library, which then owns it. The message is copied; invalid UTF-8
 * becomes U+FFFD, and control characters become '?'. An unknown `code` becomes TUTTI_ERROR_INVALID. */
TUTTI_API tutti_error *tutti_error_create(tutti_code code, const char *message);
TUTTI_API tutti_code tutti_error_code(const tutti_error *error);
/* Returns one line of UTF-8 that names the place and the cause. It lives as long as `error`. */
TUTTI_API const char *tutti_error_message(const tutti_error *error);
/* Accepts NULL, as every tutti_*_free() does. */
TUTTI_API void tutti_error_free(tutti_error *error);

#endif
