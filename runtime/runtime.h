/* The insides of a runtime and of an executable. */
#ifndef TUTTI_RUNTIME_RUNTIME_H
#define TUTTI_RUNTIME_RUNTIME_H

#include <pthread.h>

#include "runtime/cliques.h"
#include "runtime/workers.h"
#include "tutti/runtime.h"

struct tutti_runtime {
  pthread_mutex_t lock; /* Executables share cliques, so they take turns. */
  const char *name;
  tutti_backend *backend;
  tutti_clique_cache *cliques;
  double timeout_seconds;
  bool pin_threads;
};

typedef struct tutti_loaded_device {
  tutti_device *device;
  char **bases;    /* Of each allocation. */
  void **prepared; /* By thunk index. A start has its operation, or NULL if the device is in none of its groups. */
  uint32_t replica, partition;
  tutti_error *error; /* These two are from the last run. */
  double elapsed_us;
} tutti_loaded_device;

struct tutti_executable {
  tutti_runtime *runtime;
  const tutti_plan *plan;
  tutti_watch watch;
  tutti_fleet *fleet;
  tutti_loaded_device *devices;
  const char **why_simple; /* By collective. */
  GArray *requests;        /* Of tutti_clique_request. */
  tutti_workers *workers;
  bool has_failed;
};

/* Has every device's thread do the job between the back end's `begin` and `end`, all starting together. Gives the
 * first cause of failure. */
typedef tutti_error *tutti_device_job(const tutti_executable *executable, const tutti_loaded_device *device,
                                      int64_t repeat);
TUTTI_MUST_USE tutti_error *tutti_on_all_devices(tutti_executable *executable, tutti_device_job *job, int64_t repeat);

/* Fails with one message that lists all that keeps the plan from running. */
TUTTI_MUST_USE tutti_error *tutti_check_runnable(const tutti_plan *plan);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_runtime, tutti_runtime_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_executable, tutti_executable_free)

#endif
