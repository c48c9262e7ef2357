/* The insides of a runtime and of an executable. */
#ifndef TUTTI_RUNTIME_RUNTIME_H
#define TUTTI_RUNTIME_RUNTIME_H

#include <pthread.h>

#include "runtime/cliques.h"
#include "runtime/workers.h"
#include "tutti/runtime.h"

struct tutti_runtime {
  pthread_mutex_t lock; /* Executables share cliques, so they take turns. */
  tutti_backend *backend;
  tutti_clique_cache *cliques;
  double timeout_seconds;
  bool pin_threads;
};

/* Takes over `backend`. The options must be valid. */
tutti_runtime *tutti_runtime_create_on(tutti_backend *backend, const tutti_runtime_options *options);

typedef struct tutti_loaded_device {
  tutti_device *device;
  char **bases;                 /* Of each allocation. */
  tutti_operation **operations; /* By thunk index; NULL where the device is in none of a start's groups. */
  tutti_error *error;           /* These two are from the last run. */
  double elapsed_us;
} tutti_loaded_device;

struct tutti_executable {
  tutti_runtime *runtime;
  const tutti_plan *plan;
  tutti_watch watch;
  tutti_loaded_device *devices;
  GArray *requests; /* Of tutti_clique_request. */
  tutti_workers *workers;
  bool has_failed;
};

/* Fails with one message that lists all that keeps the plan from running on the back end. */
TUTTI_MUST_USE tutti_error *tutti_check_runnable(const tutti_plan *plan, const tutti_backend *backend);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_runtime, tutti_runtime_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_executable, tutti_executable_free)

#endif
