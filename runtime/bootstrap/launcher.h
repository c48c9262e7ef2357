/* Connects to the launcher that started this process, such as mpirun or srun, to get its key-value exchange. */
#ifndef TUTTI_RUNTIME_BOOTSTRAP_LAUNCHER_H
#define TUTTI_RUNTIME_BOOTSTRAP_LAUNCHER_H

#include "base/error.h"
#include "tutti/job.h"

/* If no launcher started this process, returns a one-process exchange with no callbacks. */
TUTTI_MUST_USE tutti_error *tutti_launcher_open(tutti_exchange *out_exchange);
/* Leaves the exchange without `get`. */
void tutti_launcher_close(tutti_exchange *exchange);

#endif
