/* A thread for each device. They sleep between jobs. */
#ifndef TUTTI_RUNTIME_WORKERS_H
#define TUTTI_RUNTIME_WORKERS_H

#include "base/error.h"

typedef struct tutti_workers tutti_workers;
typedef void tutti_job(void *context, int worker);

/* With `pin`, each thread keeps to a core of its own if there are enough. */
TUTTI_MUST_USE tutti_error *tutti_workers_create(int count, bool pin, tutti_workers **out_workers);
/* Has every thread do the job, and returns when all have. */
void tutti_workers_run(tutti_workers *workers, tutti_job *job, void *context);
void tutti_workers_free(tutti_workers *workers);

#endif
