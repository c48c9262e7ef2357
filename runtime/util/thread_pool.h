/* Threads that sleep between chores. */
#ifndef TUTTI_RUNTIME_UTIL_THREAD_POOL_H
#define TUTTI_RUNTIME_UTIL_THREAD_POOL_H

#include "base/error.h"

typedef struct tutti_workers tutti_workers;
typedef void tutti_chore(void *context, int worker);

TUTTI_MUST_USE tutti_error *tutti_workers_create(int count, tutti_workers **out_workers);
/* Keeps each thread to a core of its own, if there are enough after the first `taken`. */
void tutti_workers_pin(const tutti_workers *workers, int taken);
/* Has every thread do the chore. It must be awaited before the next. */
void tutti_workers_post(tutti_workers *workers, tutti_chore *chore, void *context);
void tutti_workers_await(tutti_workers *workers);
/* Gives false if that time passed first. */
bool tutti_workers_await_for(tutti_workers *workers, int seconds);
void tutti_workers_free(tutti_workers *workers);

#endif
