/* The limit on open files. Every connection to another process counts against it. */
#ifndef TUTTI_BASE_IO_OPEN_FILES_H
#define TUTTI_BASE_IO_OPEN_FILES_H

#include <errno.h>

#include "base/error.h"

static inline bool tutti_is_out_of_files(int cause) { return cause == EMFILE || cause == ENFILE; }

typedef struct tutti_errno_text {
  char text[128];
} tutti_errno_text;
/* As strerror(), but a lack of files comes with the limit and the way to raise it. */
tutti_errno_text tutti_errno_label(int cause);

/* Fails unless that many more files can be opened. It is for libraries that do not say when they run out. */
TUTTI_MUST_USE tutti_error *tutti_check_spare_files(int count);

#endif
