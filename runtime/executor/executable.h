/* The insides of a runtime and of an executable. */
#ifndef TUTTI_RUNTIME_EXECUTOR_EXECUTABLE_H
#define TUTTI_RUNTIME_EXECUTOR_EXECUTABLE_H

#include <pthread.h>

#include "base/logger.h"
#include "runtime/comm/clique_cache.h"
#include "runtime/executor/handlers.h"
#include "runtime/util/progress_table.h"
#include "runtime/util/thread_pool.h"
#include "thunks/eval/eval.h"

struct tutti_runtime {
  pthread_mutex_t lock; /* Executables share cliques, so they take turns. */
  const char *name;
  tutti_job *job;
  tutti_backend *backend;
  tutti_clique_cache *cliques;
  tutti_handlers handlers;
  double timeout_seconds;
  bool allow_ambiguous;
  bool pin_threads;
  tutti_logger logger;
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

/* One allocation of a device on which a caller has bound memory. */
typedef struct tutti_binding {
  char *own;
  void *copied; /* The caller's, if runs copy it to and from our own; else NULL. */
} tutti_binding;

/* Of another process's device there are only the ends, the log, the stopwatches and the recording. */
typedef struct tutti_loaded_device {
  int member; /* Of the crew: who drives it. */
  tutti_device *device;
  tutti_progress *log;
  char **bases;            /* Of each allocation. */
  tutti_binding *bindings; /* Likewise; NULL until there is one. */
  int copied_count;
  void **prepared;      /* By thunk index. A start has its operation, or NULL if the device is in none of its groups. */
  tutti_pipe_end *ends; /* By transfer. */
  tutti_stopwatch *stopwatches; /* By collective, then by transfer; NULL unless they are timed. */
  tutti_recording *recording;   /* NULL unless runs are recorded. */
  char *workspace;              /* Host memory for compute thunks. */
  int32_t *roots;               /* Room for those of any start with a dynamic root. */
  int *group_sizes;             /* By thunk index, for such starts. NULL if there are none. */
  uint32_t replica, partition;
  _Atomic int64_t executions; /* Of the plan, that it has finished. */
  GPtrArray *announcements;   /* NULL, or where other processes read that count. */
  tutti_error *error;         /* From the last run. */
  char padding[64];           /* Keeps the count of executions off the next device's cache line. */
} tutti_loaded_device;

/* What the executor needs of a start thunk. */
typedef struct tutti_start_note {
  int request;
  uint32_t mark;
} tutti_start_note;

struct tutti_executable {
  tutti_runtime *runtime;
  const tutti_plan *plan;
  tutti_process_group *process_group;
  tutti_task_id id; /* Of its load. */
  tutti_local_devices share;
  tutti_wait_limits limits;
  tutti_arena *arena;
  tutti_evaluator *evaluator;
  const tutti_compute **computes; /* By thunk index. */
  int64_t workspace_bytes;
  GPtrArray *pipes; /* Those with an end here. */
  tutti_conn_set *pipe_conn_set;
  tutti_proxy *proxy;
  tutti_device_set *device_set;
  tutti_loaded_device *devices;
  int *device_of; /* By global id. */
  tutti_progress_table progress_table;
  tutti_start_note *starts; /* By thunk index. */
  GHashTable *connections;  /* Between the devices of different processes. */
  const char **why_simple;  /* By collective. */
  GArray *requests;         /* Of tutti_clique_request. */
  tutti_workers *workers;
  bool has_turn; /* It holds the runtime's lock. */
  bool has_failed;
};

static inline bool tutti_drives(const tutti_executable *executable, int device) {
  return executable->share.first <= device && device < executable->share.end;
}

/* execute.c: has the thread of each device here do the work between the back end's `begin` and `end`, all starting
 * together. Gives the first cause of failure, and in *out_device whose it is. */
typedef tutti_error *tutti_device_work(const tutti_executable *executable, tutti_loaded_device *device, int64_t repeat);
TUTTI_MUST_USE tutti_error *tutti_on_all_devices(tutti_executable *executable, tutti_device_work *work, int64_t repeat,
                                                 int *out_device);

/* sequence.c: executes the plan. */
tutti_device_work tutti_run_thunks;

/* ports.c: fails unless the device is one of this process's. */
TUTTI_MUST_USE tutti_error *tutti_check_driven(const tutti_executable *executable, int device);
/* bindings.c: for the device's own thread, before and after its executions. */
TUTTI_MUST_USE tutti_error *tutti_copy_bound(const tutti_executable *executable, const tutti_loaded_device *device,
                                             bool are_inputs);

/* placement.c */
/* Fills in the executable's share, whether it is crowded, and each device's member. */
void tutti_place_devices(tutti_executable *executable);
/* How many of this process's cores go to the devices of the processes before it. */
int tutti_cores_taken(const tutti_executable *executable);
/* Tells all processes which devices are connected. */
TUTTI_MUST_USE tutti_error *tutti_share_connections(tutti_executable *executable);
/* job_topology.c */
/* When all processes share a plan of that many devices. */
int tutti_most_devices_on_a_host(tutti_job *job, int devices);
/* The back end's topology, with the job's nodes and network. Every process gets the same. */
char *tutti_job_topology(tutti_job *job, const tutti_backend *backend, int devices);

/* task.c: what goes around a load, a run or a collection. */
typedef struct tutti_intent {
  enum tutti_deed { TUTTI_LOAD, TUTTI_RUN, TUTTI_COLLECT, TUTTI_GATHER_TEXTS } deed;
  int32_t detail; /* Such as which output. */
  int64_t repeat;
  uint64_t subject; /* A digest of the plan, or of the executable's id. */
} tutti_intent;
/* Takes the runtime's lock unless it is aborted first, and meets the other processes, which must have the same intent.
 */
TUTTI_MUST_USE tutti_error *tutti_task_begin(tutti_executable *executable, tutti_intent intent);
/* It must follow, even if the beginning failed. `device` is the one that had the error, or -1. Gives the error to
 * report. */
TUTTI_MUST_USE tutti_error *tutti_task_end(tutti_executable *executable, tutti_error *error, int device);

/* results.c: after a run, gives all processes each device's log, stopwatches and recording. */
TUTTI_MUST_USE tutti_error *tutti_share_results(tutti_executable *executable, int64_t began_ns);

/* stall.c */
/* Adds to the error where a device was stuck, who had not arrived there and where those were. */
TUTTI_MUST_USE tutti_error *tutti_explain_stall(tutti_executable *executable, tutti_error *error, int device);
/* Fails unless all ranks of each clique have started the same collectives. It takes a snapshot of the logbook during a
 * run, and NULL after one. */
TUTTI_MUST_USE tutti_error *tutti_check_agreement(const tutti_executable *executable,
                                                  const tutti_progress_table *snapshot);

/* recording.c: these go around a thunk, and allocate nothing. */
void tutti_record_begin(tutti_recording *recording, int index);
void tutti_record_end(tutti_recording *recording, const tutti_thunk *thunks, int index);

/* runnable.c: finds each compute thunk its handler, or fails with one message that lists all that cannot run. */
TUTTI_MUST_USE tutti_error *tutti_make_runnable(tutti_executable *executable);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_runtime, tutti_runtime_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_executable, tutti_executable_free)

#endif
