/* Loads and runs plans. */
#ifndef TUTTI_RUNTIME_H
#define TUTTI_RUNTIME_H

#include "tutti/plan.h"

/* A back end, and a cache of the cliques created on it. Cliques keep their memory for later plans until the runtime is
 * freed. Thread-safe: concurrent loads and runs execute one at a time. */
typedef struct tutti_runtime tutti_runtime;
/* A loaded plan, with its memory, cliques and threads. Use it from one thread at a time, except for
 * tutti_executable_abort(). */
typedef struct tutti_executable tutti_executable;

typedef struct tutti_job_options tutti_job_options; /* See job.h. */

typedef struct tutti_runtime_options {
  const char *backend;    /* "host", "hip", "cuda" or "simt". NULL means "host". */
  double timeout_seconds; /* How long a wait may make no progress before it fails. 0 means 300. */
  bool pin_threads;       /* Pins each device to its own core, if there are enough. For benchmarks. */
  /* A NULL-terminated list of "KEY=VALUE", or NULL. docs/reference/backends.md lists the keys. */
  const char *const *backend_options;
  const tutti_job_options *job; /* NULL runs in this process alone, even under a launcher. */
  tutti_logger logger;          /* Its context must outlive the runtime. */
  bool allow_ambiguous;         /* Loads even plans whose collectives could be matched in more than one way. */
  uint64_t reserved[15];
} tutti_runtime_options;

/* Opens a back end, and joins the job if `options` has one. `options` may be NULL. It and what it points to need to be
 * valid only during the call, apart from the contexts of callbacks. Release *out_runtime with tutti_runtime_free(),
 * after freeing all its executables; on failure it is NULL. */
TUTTI_API tutti_error *tutti_runtime_create(const tutti_runtime_options *options, tutti_runtime **out_runtime);
/* Returns the name of the back end. */
TUTTI_API const char *tutti_runtime_backend(const tutti_runtime *runtime);
/* Lists the cached cliques in the order in which they were acquired. Each line has a key, and says how the clique was
 * made. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_runtime_list_cliques(tutti_runtime *runtime);
TUTTI_API void tutti_runtime_free(tutti_runtime *runtime);

/* Estimates the free memory divided by the size of the plan's buffers. If that is below 1, the plan does not fit, and
 * the value can serve as the `scale` of tutti_plan_create_replay(). */
TUTTI_API double tutti_runtime_room_for(tutti_runtime *runtime, const tutti_plan *plan);

/* Prepares a plan for running: allocates its memory, acquires its cliques and starts its threads. Inputs start as
 * zeros.
 *
 * Fails if the plan has thunks that cannot run, and lists them. Unless `allow_ambiguous` is set, it also fails if
 * collectives that look alike could swap their data (docs/reference/hang-check.md).
 *
 * `plan` must outlive *out_executable. Release that with tutti_executable_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_executable_load(tutti_runtime *runtime, const tutti_plan *plan,
                                             tutti_executable **out_executable);
/* Returns the protocol that a collective really uses in this executable. `out_why` is optional. If the back end
 * replaced the plan's protocol, *out_why is a static string with the reason; otherwise it is NULL. */
TUTTI_API tutti_protocol tutti_executable_protocol(const tutti_executable *executable, int collective,
                                                   const char **out_why);
/* Copy `data` into an input of one device, or an output into `data`. `device` is replica * partitions + partition.
 * `data` is laid out as tutti_plan_input() or tutti_plan_output() describes. To avoid the copy, bind your own memory
 * (memory.h); these calls fail for an input or output that is bound on that device. */
TUTTI_API tutti_error *tutti_executable_write(tutti_executable *executable, int input, int device, const void *data);
TUTTI_API tutti_error *tutti_executable_read(tutti_executable *executable, int output, int device, void *data);
/* Stores `count` elements of an input in `data`, from its element `first` on in row-major order. A producer must not
 * call the runtime, throw or longjmp. If it returns an error, the runtime owns it, and the call fails with it. */
typedef tutti_error *tutti_producer(void *context, int64_t first, int64_t count, void *data);
/* Like tutti_executable_write(), but takes the input from `producer` in pieces, so that you need no copy of all of it.
 */
TUTTI_API tutti_error *tutti_executable_fill(tutti_executable *executable, int input, int device,
                                             tutti_producer *producer, void *context);
/* Executes the plan `repeat` times, and blocks until that is complete. *out_time_us, which is optional, is the mean
 * time of one execution on the slowest device.
 *
 * After a failure or an abort, this executable cannot run again. Nor can any other that shares a clique that it had
 * used. Load their plans again to continue. */
TUTTI_API tutti_error *tutti_executable_run(tutti_executable *executable, int64_t repeat, double *out_time_us);
/* Turns on timing for later runs; tutti_executable_timing() has the results. A collective is timed from its start to
 * its done, and a send by how long its receivers' dones take. On a GPU this adds a wait at both ends, so collectives
 * cannot share a kernel launch. */
TUTTI_API void tutti_executable_time_collectives(tutti_executable *executable);
typedef struct tutti_timing {
  int64_t executions; /* The highest count on any device. */
  double time_us;     /* The mean over all executions on all devices. */
  uint64_t reserved[4];
} tutti_timing;
/* Returns the timing of a collective over all timed runs so far, which must have succeeded. `collective` is an index as
 * for tutti_plan_collective(). */
TUTTI_API tutti_timing tutti_executable_timing(const tutti_executable *executable, int collective);
/* Turns on tracing: each later run records when every device begins and ends every thunk. This call allocates room for
 * `most_events` events over all devices, or 100,000 if that is 0. On a GPU, tracing adds a wait after each thunk. */
TUTTI_API void tutti_executable_record(tutti_executable *executable, int most_events);
/* Returns the trace of the last run, which must have succeeded, as Chrome trace JSON. *out_left_out, which is optional,
 * is the number of later events that did not fit. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_executable_trace(const tutti_executable *executable, int64_t *out_left_out);
/* Makes the current run, or else the next, fail promptly. Safe to call from any thread and from a signal handler.
 *
 * It also ends a run that is queued behind another executable's run. The exception is an executable shared with other
 * processes, which can be told of the abort only when its run reaches the front of the queue. */
TUTTI_API void tutti_executable_abort(tutti_executable *executable);
/* Blocks while another load or run is using the runtime. */
TUTTI_API void tutti_executable_free(tutti_executable *executable);

#endif
