/* The limit on open files. Every connection to another process counts against it. */
#ifndef TUTTI_BASE_IO_OPEN_FILES_H
#define TUTTI_BASE_IO_OPEN_FILES_H

#include <errno.h>

#include "base/error.h"

static inline bool tutti_is_out_of_files(int cause) { return cause == EMFILE || cause == ENFILE; }

typedef struct tutti_errno_text {
  char text[128];
} tutti_errno_text;
/* Like strerror(), but EMFILE and ENFILE also say how to raise the limit. */
tutti_errno_text tutti_errno_label(int cause);

/* Fails unless `count` more files can be opened. Call it before libraries that do not report running out. */
TUTTI_MUST_USE tutti_error *tutti_check_spare_files(int count);

#endif
