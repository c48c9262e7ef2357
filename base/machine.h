/* What this process may use of the machine. */
#ifndef TUTTI_BASE_MACHINE_H
#define TUTTI_BASE_MACHINE_H

#include <stdint.h>

#include "base/error.h"

enum { TUTTI_HUGE_PAGE = 2 << 20 };

int tutti_machine_cores(void);
/* Physical memory, or the limit of the container or the process if that is lower. */
int64_t tutti_machine_memory(void);
/* Fails with "WHAT needs about ..." if that is more. GLib ends the process when an allocation fails, so whatever can
 * outgrow its input by far asks here first. */
TUTTI_MUST_USE tutti_error *tutti_check_memory(const char *what, double bytes);

#endif
