/* The insides of a runtime and of an executable. */
#ifndef TUTTI_RUNTIME_RUNTIME_H
#define TUTTI_RUNTIME_RUNTIME_H

#include <pthread.h>

#include "eval/eval.h"
#include "runtime/cliques.h"
#include "runtime/handlers.h"
#include "runtime/workers.h"
#include "tutti/runtime.h"

struct tutti_runtime {
  pthread_mutex_t lock; /* Executables share cliques, so they take turns. */
  const char *name;
  tutti_backend *backend;
  tutti_clique_cache *cliques;
  tutti_handlers handlers;
  double timeout_seconds;
  bool pin_threads;
};

typedef struct tutti_compute tutti_compute;
typedef struct tutti_pipe_end tutti_pipe_end;

typedef struct tutti_stopwatch {
  int64_t total_ns, executions;
} tutti_stopwatch;

/* One execution of one thunk. A collective's lasts from its start to its done. */
typedef struct tutti_record {
  int thunk;
  int64_t begin_ns, end_ns;
} tutti_record;

/* What one device has done in the last run, for a trace. */
typedef struct tutti_recording {
  tutti_record *records;
  int *record_of; /* By thunk: that of its last execution, or -1 if it found no room. */
  int count, room;
  int64_t left_out;
  char padding[64]; /* Devices' threads write their own. */
} tutti_recording;

typedef struct tutti_loaded_device {
  tutti_device *device;
  char **bases;         /* Of each allocation. */
  void **prepared;      /* By thunk index. A start has its operation, or NULL if the device is in none of its groups. */
  tutti_pipe_end *ends; /* By transfer. */
  tutti_stopwatch *stopwatches; /* By collective, then by transfer; NULL unless they are timed. */
  tutti_recording *recording;   /* NULL unless runs are recorded. */
  char *workspace;              /* Host memory for compute thunks. */
  uint32_t replica, partition;
  _Atomic int64_t executions; /* Of the plan, that it has finished. */
  tutti_error *error;         /* These two are from the last run. */
  double elapsed_us;
  char padding[64]; /* Keeps the count of executions off the next device's cache line. */
} tutti_loaded_device;

struct tutti_executable {
  tutti_runtime *runtime;
  const tutti_plan *plan;
  tutti_watch watch;
  tutti_arena *arena;
  tutti_evaluator *evaluator;
  const tutti_compute **computes; /* By thunk index. */
  int64_t workspace_bytes;
  GPtrArray *pipes;
  tutti_fleet *fleet;
  tutti_loaded_device *devices;
  const char **why_simple; /* By collective. */
  GArray *requests;        /* Of tutti_clique_request. */
  tutti_workers *workers;
  bool has_failed;
};

/* Has every device's thread do the job between the back end's `begin` and `end`, all starting together. Gives the
 * first cause of failure. */
typedef tutti_error *tutti_device_job(const tutti_executable *executable, tutti_loaded_device *device, int64_t repeat);
TUTTI_MUST_USE tutti_error *tutti_on_all_devices(tutti_executable *executable, tutti_device_job *job, int64_t repeat);

/* sequence.c: executes the plan. */
tutti_device_job tutti_run_thunks;

/* recording.c: these go around a thunk, and allocate nothing. */
void tutti_record_begin(tutti_recording *recording, int index);
void tutti_record_end(tutti_recording *recording, const tutti_thunk *thunks, int index);

/* runnable.c: finds each compute thunk its handler, or fails with one message that lists all that cannot run. */
TUTTI_MUST_USE tutti_error *tutti_make_runnable(tutti_executable *executable);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_runtime, tutti_runtime_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_executable, tutti_executable_free)

#endif
