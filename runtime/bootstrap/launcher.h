/* The key-value exchange of mpirun or srun, through PMIx. */
#ifndef TUTTI_RUNTIME_BOOTSTRAP_LAUNCHER_H
#define TUTTI_RUNTIME_BOOTSTRAP_LAUNCHER_H

#include "base/error.h"
#include "tutti/job.h"

/* Gives the exchange of one process, with no callbacks, if no launcher started this one. */
TUTTI_MUST_USE tutti_error *tutti_launcher_open(tutti_exchange *out_exchange);
/* Leaves the exchange without `get`. */
void tutti_launcher_close(tutti_exchange *exchange);

#endif
