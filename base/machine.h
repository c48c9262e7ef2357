/* The cores and memory available to this process. */
#ifndef TUTTI_BASE_MACHINE_H
#define TUTTI_BASE_MACHINE_H

#include <stdint.h>

#include "base/error.h"

enum { TUTTI_HUGE_PAGE = 2 << 20 };

int tutti_machine_cores(void);
/* Physical memory, or the limit of the container or the process if that is lower. */
int64_t tutti_machine_memory(void);
/* Fails with "WHAT needs about ..." if `bytes` exceeds that. GLib aborts when an allocation fails, so code that can
 * allocate far more than the size of its input calls this first. */
TUTTI_MUST_USE tutti_error *tutti_check_memory(const char *what, double bytes);

#endif
