/* Detects which launcher started this process, if any. */
#include "runtime/bootstrap/launcher.h"

#include <stdlib.h>

#include "runtime/bootstrap/pmix.h"

/* Each of many processes would otherwise run the whole plan alone, and write the same files. The variables are those of
 * a step, not of an allocation, so a batch script can still run one process. */
static tutti_error *refuse_other_launchers(void) {
  static const char *const counts[] = {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"};
  for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
    const char *count = g_getenv(counts[i]);
    if (count && strtol(count, NULL, 10) > 1)
      return tutti_fail(TUTTI_ERROR_UNSUPPORTED,
                        "%s is %s, but the launcher offers no PMIx; use Open MPI's mpirun, or srun --mpi=pmix",
                        counts[i], count);
  }
  return NULL;
}

tutti_error *tutti_launcher_open(tutti_exchange *out_exchange) {
  *out_exchange = (tutti_exchange){.processes = 1};
  if (!g_getenv("PMIX_NAMESPACE")) return refuse_other_launchers();
#ifdef TUTTI_HAVE_PMIX
  return tutti_pmix_open(out_exchange);
#else
  return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "a launcher started this process, but tutti was built without pmix.h");
#endif
}

void tutti_launcher_close(tutti_exchange *exchange) {
#ifdef TUTTI_HAVE_PMIX
  if (exchange->context) tutti_pmix_close(exchange->context);
#endif
  exchange->context = NULL;
  exchange->get = NULL;
}
