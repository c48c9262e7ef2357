/* An exchange made of PMIx's calls. */
#ifndef TUTTI_RUNTIME_BOOTSTRAP_PMIX_H
#define TUTTI_RUNTIME_BOOTSTRAP_PMIX_H

#include "base/error.h"
#include "tutti/job.h"

/* If it leaves a context, even on failure, that must be closed. */
TUTTI_MUST_USE tutti_error *tutti_pmix_open(tutti_exchange *out_exchange);
void tutti_pmix_close(void *context);

#endif
