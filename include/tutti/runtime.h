/* Running plans. */
#ifndef TUTTI_RUNTIME_H
#define TUTTI_RUNTIME_H

#include "tutti/plan.h"

/* A back end and the cliques made on it so far, which keep their memory for later plans until it is freed. Thread-safe:
 * loads and runs take turns. */
typedef struct tutti_runtime tutti_runtime;
/* A plan with its memory, cliques and threads in place. One thread at a time, except for tutti_executable_abort(). */
typedef struct tutti_executable tutti_executable;

typedef struct tutti_job_options tutti_job_options; /* See job.h. */

typedef struct tutti_runtime_options {
  const char *backend;                /* "host", "hip", "cuda" or "simt". NULL is "host". */
  double timeout_seconds;             /* Bounds a wait with no progress. 0 is 300. */
  bool pin_threads;                   /* Keep each device on a core of its own, if there are enough. For benchmarks. */
  const char *const *backend_options; /* NULL, or "KEY=VALUE" texts and then NULL. docs/backends.md lists the keys. */
  const tutti_job_options *job;       /* NULL keeps to this process, even under a launcher. */
  tutti_logger logger;                /* Its context must outlive the runtime. */
  bool allow_ambiguous;               /* Load plans whose look-alike collectives could pair in more than one way. */
  uint64_t reserved[15];
} tutti_runtime_options;

/* `options` may be NULL. They are borrowed for this call only, with `backend_options`, `job` and all their strings.
 * Release *out_runtime with tutti_runtime_free(), after all of its executables; on failure it is NULL. */
TUTTI_API tutti_error *tutti_runtime_create(const tutti_runtime_options *options, tutti_runtime **out_runtime);
TUTTI_API const char *tutti_runtime_backend(const tutti_runtime *runtime);
/* A line for each cached clique, in order of acquisition: its key and how it was made. Release with
 * tutti_text_free(). */
TUTTI_API char *tutti_runtime_list_cliques(tutti_runtime *runtime);
TUTTI_API void tutti_runtime_free(tutti_runtime *runtime);

/* About how many times the plan's buffers would fit into the memory that is free. Below 1, it is a scale for
 * tutti_plan_create_replay(). */
TUTTI_API double tutti_runtime_room_for(tutti_runtime *runtime, const tutti_plan *plan);

/* Does all that can be done before the first thunk. Fails, listing them, if the plan has thunks that cannot run.
 * Fails if its look-alike collectives could swap their data (docs/hangs.md).
 * `plan` must outlive *out_executable. Inputs start as zeros. Release *out_executable with
 * tutti_executable_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_executable_load(tutti_runtime *runtime, const tutti_plan *plan,
                                             tutti_executable **out_executable);
/* The protocol by which one of the plan's collectives runs here. If the back end had to replace the plan's, *out_why,
 * if wanted, says why, in a text that is never freed; otherwise it is NULL. */
TUTTI_API tutti_protocol tutti_executable_protocol(const tutti_executable *executable, int collective,
                                                   const char **out_why);
/* Copy one device's input in, or its output out. `device` is replica * partitions + partition, and `data` is laid out
 * as tutti_plan_input() or tutti_plan_output() says. memory.h saves these copies; they refuse an input or an output
 * that is bound to your own memory on that device. */
TUTTI_API tutti_error *tutti_executable_write(tutti_executable *executable, int input, int device, const void *data);
TUTTI_API tutti_error *tutti_executable_read(tutti_executable *executable, int output, int device, void *data);
/* Executes the plan `repeat` times and waits. *out_time_us, if wanted, is the slowest device's mean. After a failure or
 * an abort, neither this executable nor any other that shares a clique that it had used can run again, but their plans
 * can be loaded anew. */
TUTTI_API tutti_error *tutti_executable_run(tutti_executable *executable, int64_t repeat, double *out_time_us);
/* Has later runs time each collective from its start to its done, and each send by how long its receivers' dones take.
 * On a GPU that takes a wait at both ends, which keeps collectives from sharing a launch. */
TUTTI_API void tutti_executable_time_collectives(tutti_executable *executable);
typedef struct tutti_timing {
  int64_t executions; /* On the device that had the most. */
  double time_us;     /* The mean over all executions on all devices. */
  uint64_t reserved[4];
} tutti_timing;
/* Over all timed runs so far, which must have succeeded. The index is as for tutti_plan_collective(). */
TUTTI_API tutti_timing tutti_executable_timing(const tutti_executable *executable, int collective);
/* Has each later run note when every device begins and ends every thunk. The room for that is taken now: `most_events`
 * among all devices, or 100,000 if it is 0. On a GPU it takes a wait after each thunk. */
TUTTI_API void tutti_executable_record(tutti_executable *executable, int most_events);
/* The last run, which must have succeeded, as Chrome trace JSON. *out_left_out, if wanted, counts the later events that
 * found no room. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_executable_trace(const tutti_executable *executable, int64_t *out_left_out);
/* Makes the current or next run fail soon. Any thread, or a signal handler, may call it. A run that waits for another
 * executable's to finish ends too, unless other processes share it: they can be told only in its turn. */
TUTTI_API void tutti_executable_abort(tutti_executable *executable);
/* Like a run, it waits for its turn on the runtime. */
TUTTI_API void tutti_executable_free(tutti_executable *executable);

#endif
