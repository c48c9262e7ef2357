/* A communicator, as in NCCL or MPI: collectives, sends and receives on your own buffers, with no program or plan.
 *
 *   tutti_comm *world;
 *   float sum[100], own[100] = {...};
 *   tutti_error *error = tutti_comm_create(NULL, NULL, &world);      // One rank for each process of mpirun or srun.
 *   if (!error) error = tutti_comm_all_reduce(world, own, sum, 100, TUTTI_F32, TUTTI_SUM, NULL, NULL);
 *   if (error) fprintf(stderr, "%s\n", tutti_error_message(error));
 *   tutti_comm_free(world);
 *
 * Every call that communicates ends with the same two arguments:
 *
 *   stream       NULL on the host. On a GPU it is a hipStream_t or cudaStream_t: the call is enqueued there, and
 *                returns without waiting. NULL on a GPU means the communicator's own stream, and the call then behaves
 *                as on the host. For CUDA's default stream, pass cudaStreamLegacy. Ranks that share a GPU take no
 *                stream.
 *
 *   out_request  If it is NULL, the call runs on your thread and blocks until it is complete. Otherwise the call
 *                returns at once, and a progress thread advances it. Leave its buffers alone until
 *                tutti_request_wait() or tutti_request_test() has completed the request. *out_request is NULL if the
 *                call is complete already, or has failed.
 *
 * Counts are in elements. Buffers may have any alignment, and may be NULL if nothing is read from or written to them.
 * An input and an output must not overlap, except in the way that each call names as in place.
 *
 * All ranks make the same collective calls in the same order. A rank runs its collectives one after another, and no
 * collective completes before all ranks have begun it. On the host, sends and receives run beside them. Any thread may
 * use a communicator, and different communicators never block each other. Threads that share a rank must begin its
 * collectives one at a time. In a forked child, calls on the parent's communicators fail.
 *
 * Errors:
 *
 *   TUTTI_ERROR_INVALID  An argument is wrong, and nothing has happened. Or ranks disagree on an operation, count,
 *                        type, reducer or root, and the message names both calls.
 *   TUTTI_ERROR_LOST     A rank has died, is stopped, or has freed the communicator. The message names it.
 *   TUTTI_ERROR_TIMEOUT  A wait has made no progress for the timeout. The message names the ranks that are missing.
 *   TUTTI_ERROR_ABORTED  A rank has called tutti_comm_abort().
 *
 * Each of these but a wrong argument breaks the communicator on all ranks. Its pending and later calls then fail, and
 * their outputs are undefined. A call may succeed on some ranks and fail on others. Once it has failed, its buffers are
 * yours again. You can still shrink the communicator and free it. Other communicators keep working. */
#ifndef TUTTI_COMM_H
#define TUTTI_COMM_H

#include "tutti/job.h"
#include "tutti/selection.h"
#include "tutti/types.h"

typedef struct tutti_comm tutti_comm;       /* One rank's handle on a communicator. */
typedef struct tutti_request tutti_request; /* A call that has not been seen to complete. */
typedef struct tutti_region tutti_region;   /* Memory that other ranks can reach. */

/* All ranks need the same `processes`, `name`, `reproducible`, `algorithm`, `protocol` and `selections`. The struct and
 * what it points to need to be valid only during the call. */
typedef struct tutti_comm_options {
  /* The members' process numbers, in rank order. Only they make the call. NULL means all processes of the job. */
  const int *processes;
  int process_count;
  /* Appears in messages. It also tells apart communicators of the same processes, which may then be created in any
   * order or at the same time. Those with one name are matched in order of creation. May be NULL. */
  const char *name;
  double timeout_seconds; /* How long a wait may make no progress. 0 means the runtime's timeout. */
  /* The GPU of each rank that the call creates, as an index for tutti_runtime_processor(). NULL means the rank's place
   * among the ranks of its host, modulo the number of GPUs. The host back end ignores it. */
  const int *processors;
  /* Reduces in rank order and rounds once, so that a result has the same bits whatever the size, the transport and the
   * hosts. See docs/reference/reproducible.md. */
  bool reproducible;
  /* These force a choice, for the collectives that the algorithm has. The default takes it from the table. */
  tutti_algorithm algorithm;
  tutti_protocol protocol;
  /* Rows that come before the default table, such as those of tutti_cost_selections(). */
  const tutti_selection *selections;
  int selection_count;
  uint64_t reserved[8];
} tutti_comm_options;

/* ---- Creating and freeing ---- */

/* Creates a communicator with one rank in each member process, and returns when all members have made the call.
 *
 * `runtime` gives the back end and the job. To meet through your own key-value store, create it with a `job` that has
 * an `exchange` (job.h). It may be freed before the communicator. NULL makes a runtime on the host back end, with the
 * launcher's job, or with this process alone if there is no launcher. A process can do that once under a launcher.
 *
 * `options` may be NULL. Release *out_comm with tutti_comm_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_comm_create(tutti_runtime *runtime, const tutti_comm_options *options,
                                         tutti_comm **out_comm);
/* Creates all `size` ranks of a communicator in this process, like ncclCommInitAll(). Give each to a thread, or drive
 * several from one thread with requests. A NULL `runtime` means the host back end. `processes` must be NULL. */
TUTTI_API tutti_error *tutti_comm_create_local(tutti_runtime *runtime, int size, const tutti_comm_options *options,
                                               tutti_comm **out_comms);
enum { TUTTI_NO_COLOR = -1 };
/* A collective that makes a communicator for each `color`, which is 0 or more. Its ranks are ordered by `key`, and then
 * by their old ranks. It has the options of `comm`. With TUTTI_NO_COLOR a rank joins none, and *out_comm is NULL. */
TUTTI_API tutti_error *tutti_comm_split(tutti_comm *comm, int color, int key, tutti_comm **out_comm);
/* Makes a communicator of the survivors, in their old order. It also works on a broken communicator. All survivors call
 * it, and agree on who they are. It leaves out the ranks that any of them lists in `excluded`, which may be empty. It
 * also leaves out processes that are lost, or that do not make the call within the timeout. Threads must all list the
 * same ranks. A process that is left out gets TUTTI_ERROR_LOST. tutti_comm_parent_rank() tells who is left. You still
 * own `comm`. */
TUTTI_API tutti_error *tutti_comm_shrink(tutti_comm *comm, const int *excluded, int excluded_count,
                                         tutti_comm **out_comm);
/* Breaks the communicator, so that all waits on all ranks fail promptly. Safe to call from any thread and from a signal
 * handler. */
TUTTI_API void tutti_comm_abort(tutti_comm *comm);
/* Returns a copy of the error that broke the communicator, or NULL. It does not wait. */
TUTTI_API tutti_error *tutti_comm_check(tutti_comm *comm);
/* If calls are pending, it aborts the communicator. It waits for other ranks only on a GPU, until the data of completed
 * calls has left this process. All its requests become invalid. No other thread may be using `comm`. Accepts NULL. */
TUTTI_API void tutti_comm_free(tutti_comm *comm);

TUTTI_API int tutti_comm_rank(const tutti_comm *comm);
TUTTI_API int tutti_comm_size(const tutti_comm *comm);
/* These return -1 if `rank` is out of range. The second gives the rank's number in the communicator that `comm` was
 * split or shrunk from, or `rank` itself if there is none. */
TUTTI_API int tutti_comm_process_of(const tutti_comm *comm, int rank);
TUTTI_API int tutti_comm_parent_rank(const tutti_comm *comm, int rank);
/* Returns "shm", "tcp" or "verbs", or NULL for a rank of this process or one that is out of range. */
TUTTI_API const char *tutti_comm_transport(const tutti_comm *comm, int rank);
/* Changes this rank's timeout for later waits. `seconds` must be above 0. */
TUTTI_API tutti_error *tutti_comm_set_timeout(tutti_comm *comm, double seconds);
/* Returns the row that a collective of that size takes, after the options. `bytes` is the larger of a rank's input and
 * output. `has_peer_access` says that ranks can reach each other's buffers. */
TUTTI_API tutti_error *tutti_comm_selection(const tutti_comm *comm, tutti_op op, int64_t bytes, bool has_peer_access,
                                            tutti_selection *out_selection);

/* ---- Collectives ----
 *
 * `reducer` is TUTTI_SUM, TUTTI_PRODUCT, TUTTI_MIN, TUTTI_MAX, TUTTI_AND, TUTTI_OR, TUTTI_XOR or TUTTI_MEAN. The mean
 * of integers is exact, even if their sum would overflow, and rounds toward zero. */

/* Each rank gets the reduction of all inputs. In place: input == output. */
TUTTI_API tutti_error *tutti_comm_all_reduce(tutti_comm *comm, const void *input, void *output, int64_t count,
                                             tutti_type type, tutti_reducer reducer, void *stream,
                                             tutti_request **out_request);
/* Only `root` gets the reduction. The other ranks' outputs are not touched. In place: input == output. */
TUTTI_API tutti_error *tutti_comm_reduce(tutti_comm *comm, const void *input, void *output, int64_t count,
                                         tutti_type type, tutti_reducer reducer, int root, void *stream,
                                         tutti_request **out_request);
/* Each rank gets the input of `root`. The other ranks' inputs are not read. In place: input == output. */
TUTTI_API tutti_error *tutti_comm_broadcast(tutti_comm *comm, const void *input, void *output, int64_t count,
                                            tutti_type type, int root, void *stream, tutti_request **out_request);
/* The output has `count` elements from each rank, in rank order. In place: the input is this rank's part of it. */
TUTTI_API tutti_error *tutti_comm_all_gather(tutti_comm *comm, const void *input, void *output, int64_t count,
                                             tutti_type type, void *stream, tutti_request **out_request);
/* Like an all-gather, but only `root` has an output. */
TUTTI_API tutti_error *tutti_comm_gather(tutti_comm *comm, const void *input, void *output, int64_t count,
                                         tutti_type type, int root, void *stream, tutti_request **out_request);
/* The input of `root` has `count` elements for each rank. In place: the output is this rank's part of it. */
TUTTI_API tutti_error *tutti_comm_scatter(tutti_comm *comm, const void *input, void *output, int64_t count,
                                          tutti_type type, int root, void *stream, tutti_request **out_request);
/* The input has `count` elements for each rank, and each rank gets the reduction of its parts. In place: the output is
 * this rank's part of the input. */
TUTTI_API tutti_error *tutti_comm_reduce_scatter(tutti_comm *comm, const void *input, void *output, int64_t count,
                                                 tutti_type type, tutti_reducer reducer, void *stream,
                                                 tutti_request **out_request);
/* The input has `count` elements for each rank, and the output `count` from each. In place: input == output. */
TUTTI_API tutti_error *tutti_comm_all_to_all(tutti_comm *comm, const void *input, void *output, int64_t count,
                                             tutti_type type, void *stream, tutti_request **out_request);
/* An all-to-all with a count and an offset for each rank, both in elements. Each input count must equal the receiver's
 * output count. NULL offsets put the parts one after another. The arrays need to be valid only during the call. Parts
 * of the input may overlap each other, so this also serves as an uneven all-gather, gather or scatter. In place:
 * input == output. */
TUTTI_API tutti_error *tutti_comm_all_to_all_v(tutti_comm *comm, const void *input, const int64_t *input_counts,
                                               const int64_t *input_offsets, void *output, const int64_t *output_counts,
                                               const int64_t *output_offsets, tutti_type type, void *stream,
                                               tutti_request **out_request);
TUTTI_API tutti_error *tutti_comm_barrier(tutti_comm *comm, void *stream, tutti_request **out_request);

/* ---- Sends and receives ----
 *
 * A receive takes the oldest message that has its source and tag, as in MPI. Tags are 0 or more. A send may or may not
 * complete before its receive has begun, so two ranks that send to each other need requests or a group. A rank may send
 * to itself. On GPUs, all calls run in stream order, so two ranks that send to each other need a group. There a pair's
 * messages are matched in order, the source and the tag must be named, and the counts must be equal. */

enum { TUTTI_ANY_SOURCE = -1, TUTTI_ANY_TAG = -1 };

typedef struct tutti_status {
  int source, tag;
  int64_t count; /* How many elements have arrived. */
  uint64_t reserved[2];
} tutti_status;

TUTTI_API tutti_error *tutti_comm_send(tutti_comm *comm, const void *input, int64_t count, tutti_type type, int target,
                                       int tag, void *stream, tutti_request **out_request);
/* `count` is the room in the output. A longer message, or one of another type, is a disagreement. So is a shorter one,
 * unless you pass `out_status`. That is written when the receive completes, and must stay valid until then. */
TUTTI_API tutti_error *tutti_comm_recv(tutti_comm *comm, void *output, int64_t count, tutti_type type, int source,
                                       int tag, tutti_status *out_status, void *stream, tutti_request **out_request);

/* ---- Groups and requests ---- */

/* The calls that this thread makes on `comm` between these two are only recorded. They ignore their streams, and give
 * no requests. The end starts them all together, so its sends and receives cannot block each other, and completes when
 * all have. If a recorded call had a wrong argument, the end starts none and fails too. Groups may nest, and then only
 * the outermost end counts.
 *
 * On GPUs, a group runs its collectives first, and then one send and one receive at a time. If it has more than that
 * pair, each peer must make its matching calls in one group too. */
TUTTI_API void tutti_comm_group_start(tutti_comm *comm);
TUTTI_API tutti_error *tutti_comm_group_end(tutti_comm *comm, void *stream, tutti_request **out_request);

/* Blocks until the request is complete or has failed, and releases it. Accepts NULL. Each request must be released
 * once, by this call or the next, on any thread. */
TUTTI_API tutti_error *tutti_request_wait(tutti_request *request);
/* Advances the request without blocking. If it is complete or has failed, this sets *out_is_done and releases it.
 * Accepts NULL. The timeout runs from the first test. */
TUTTI_API tutti_error *tutti_request_test(tutti_request *request, bool *out_is_done);
/* Like tutti_request_test(), but first waits up to `seconds` for the request to complete. A caller can so handle
 * signals during a long wait. Tests that follow each other within a second count as one wait for the timeout. */
TUTTI_API tutti_error *tutti_request_wait_for(tutti_request *request, double seconds, bool *out_is_done);
/* Blocks until all of this rank's calls are complete, also those on streams. It releases no request. */
TUTTI_API tutti_error *tutti_comm_synchronize(tutti_comm *comm);

/* ---- Memory ----
 *
 * Any memory works, but ranks access a region directly, with no copy. A region may outlive its communicator. */

/* Allocates zeroed memory on the rank's processor, aligned to 4,096 bytes on the host and to 256 on a GPU. It is not a
 * collective. On the host, the memory serves all communicators of the runtime. On a GPU, register it too. */
TUTTI_API tutti_error *tutti_comm_allocate(tutti_comm *comm, int64_t bytes, tutti_region **out_region);
/* A collective that maps each rank's range of GPU memory into the other ranks, like ncclCommWindowRegister(). The
 * ranges may differ in size. You still own the memory. The host back end needs no registration, and accepts it. */
TUTTI_API tutti_error *tutti_comm_register(tutti_comm *comm, void *address, int64_t bytes, tutti_region **out_region);
TUTTI_API void *tutti_region_address(const tutti_region *region);
/* Frees allocated memory, or ends a registration. No pending call may be using it. */
TUTTI_API void tutti_region_free(tutti_region *region);

#endif
