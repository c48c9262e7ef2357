/* The watchdog tells a long wait from a deadlock, by following who waits for whom to a device that is advancing. It
 * also ends the wait of ranks that are in different collectives, or that wait for a device that has finished.
 *
 * It has no thread. A wait that has lasted a while consults it, so a run that does not stall never pays for it. */
#ifndef TUTTI_RUNTIME_EXECUTOR_WATCHDOG_H
#define TUTTI_RUNTIME_EXECUTOR_WATCHDOG_H

#include "runtime/util/wait.h"
#include "tutti/runtime.h"

/* Sets `last_progress_us` in the executable's wait limits. */
tutti_watchdog *tutti_watchdog_create(tutti_executable *executable);
void tutti_watchdog_free(tutti_watchdog *watchdog);

#endif
