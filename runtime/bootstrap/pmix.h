/* A key-value exchange implemented with PMIx. */
#ifndef TUTTI_RUNTIME_BOOTSTRAP_PMIX_H
#define TUTTI_RUNTIME_BOOTSTRAP_PMIX_H

#include "base/error.h"
#include "tutti/job.h"

/* If it sets the exchange's context, even on failure, the caller must close that. */
TUTTI_MUST_USE tutti_error *tutti_pmix_open(tutti_exchange *out_exchange);
void tutti_pmix_close(void *context);

#endif
