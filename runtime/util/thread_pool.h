/* A pool of worker threads that all run the same function, and sleep in between. */
#ifndef TUTTI_RUNTIME_UTIL_THREAD_POOL_H
#define TUTTI_RUNTIME_UTIL_THREAD_POOL_H

#include "base/error.h"

typedef struct tutti_workers tutti_workers;
typedef void tutti_worker_fn(void *context, int worker);

TUTTI_MUST_USE tutti_error *tutti_workers_create(int count, tutti_workers **out_workers);
/* Pins each thread to its own core, skipping the first `taken` cores, if there are enough. */
void tutti_workers_pin(const tutti_workers *workers, int taken);
/* Runs the function on every thread. The caller must await it before posting another. */
void tutti_workers_post(tutti_workers *workers, tutti_worker_fn *function, void *context);
void tutti_workers_await(tutti_workers *workers);
/* Returns false on a timeout. */
bool tutti_workers_await_for(tutti_workers *workers, int seconds);
void tutti_workers_free(tutti_workers *workers);

#endif
