/* The private structs of a public communicator, and the functions that its files share. */
#ifndef TUTTI_RUNTIME_EAGER_COMM_H
#define TUTTI_RUNTIME_EAGER_COMM_H

#include "runtime/executor/executable.h"

/* The public functions that communicate. */
typedef enum tutti_comm_function {
  TUTTI_COMM_ALL_REDUCE,
  TUTTI_COMM_REDUCE,
  TUTTI_COMM_REDUCE_SCATTER,
  TUTTI_COMM_BROADCAST,
  TUTTI_COMM_GATHER,
  TUTTI_COMM_SCATTER,
  TUTTI_COMM_ALL_GATHER,
  TUTTI_COMM_ALL_TO_ALL,
  TUTTI_COMM_SEND,
  TUTTI_COMM_RECV,
  TUTTI_COMM_ALL_TO_ALL_V,
  TUTTI_COMM_BARRIER,
  TUTTI_COMM_SPLIT,
  TUTTI_COMM_REGISTER,
  TUTTI_COMM_FUNCTIONS
} tutti_comm_function;

static inline uint64_t tutti_call_what(tutti_comm_function function, tutti_type type, tutti_reducer reducer, int peer) {
  return (uint64_t)(uint32_t)peer << 32 | (uint64_t)reducer << 16 | (uint64_t)type << 8 | function;
}

/* A status has the rank's last collective, and then the one that it waits in. Each is a sequence lock of four words:
 * the number, the two words that describe the call, and the number again. */
enum { TUTTI_LAST_CALL = 0, TUTTI_AWAITED_CALL = 4 };
typedef struct tutti_rank_status {
  _Atomic uint64_t words[TUTTI_STATUS_WORDS];
  atomic_bool has_closed;
  char padding[128];
} tutti_rank_status;

static inline void tutti_publish_call(_Atomic uint64_t *words, const tutti_call_summary *call) {
  atomic_store_explicit(&words[3], call->seq_num, memory_order_release);
  atomic_store_explicit(&words[2], (uint64_t)call->count, memory_order_release);
  atomic_store_explicit(&words[1], call->what, memory_order_release);
  atomic_store_explicit(&words[0], call->seq_num, memory_order_release);
}

/* The rows of the selection table that apply to one communicator, operation and kind of access. */
typedef struct tutti_size_range {
  int64_t most_bytes; /* INT64_MAX in the last. */
  tutti_choice choice;
} tutti_size_range;

/* The back end's, and the host's for a GPU's splits. On the host back end both are the first. */
enum { TUTTI_DATA_PLANE, TUTTI_HOST_PLANE, TUTTI_PLANES };

/* What the ranks of a communicator in this process share. That is all of its ranks, or one. */
typedef struct tutti_comm_clique {
  tutti_runtime *runtime;
  atomic_int references;
  uint64_t id;
  int size;
  bool is_local;
  tutti_comm_options options; /* Its name and rows are in the arena. */
  tutti_process_group *group; /* By rank, unless it is local. */
  tutti_epoch epoch;          /* It has the failure. */
  tutti_wait_limits limits;
  atomic_int aborted_by;
  tutti_clique_key key;
  int *node_of, *processors, *parent_ranks; /* By rank. The last may be NULL. */
  int plane_count;
  tutti_conn_set *conn_sets[TUTTI_PLANES];
  tutti_communicator *communicators[TUTTI_PLANES];
  const tutti_size_range *ranges[TUTTI_PLANES][TUTTI_OP_COUNT][2];
  tutti_rank_status *statuses;      /* By rank if it is local, and else only this rank's. */
  uint64_t shrink_id, shrink_round; /* Of the shrink that made it, which its own first shrink continues. Or 0. */
  pthread_mutex_t lock;
  GPtrArray *children; /* The local cliques split from it that some of their ranks have yet to take. */
  int untaken;         /* Of its own ranks, guarded by the parent's lock. */
  tutti_arena *arena;
} tutti_comm_clique;

typedef struct tutti_comm_plane {
  const tutti_endpoint_ops *ops;
  tutti_endpoint *endpoint;
} tutti_comm_plane;

struct tutti_request {
  tutti_comm *comm;
  const tutti_comm_plane *plane;
  tutti_ticket *ticket;
  tutti_wait wait;
  int64_t asked_all_us; /* When it first asked all ranks for their statuses, or 0. */
  int64_t gone_us;      /* When it first found that a rank which it needs is gone, or 0. */
  int64_t returned_us;  /* When tutti_request_wait_for() last left it pending. */
  bool has_paused;      /* Its last check came long after the one before. */
  tutti_request *next_spare;
};

struct tutti_comm {
  tutti_comm_clique *clique;
  int rank, size;
  tutti_comm_plane planes[TUTTI_PLANES];
  tutti_rank_status *status;
  _Atomic double timeout_seconds;
  uint64_t shrink_count;
  atomic_bool is_cancelled;
  atomic_int open_groups;
  pthread_mutex_t lock; /* Guards the rest. */
  GPtrArray *groups;    /* One for each thread that is recording, and spare ones. */
  tutti_request *spare_requests;
  tutti_arena *arena;
  char padding[128];
};

static inline tutti_peer *tutti_comm_peer(const tutti_comm_clique *clique, int rank) {
  return clique->group->peers[clique->is_local ? 0 : rank];
}

/* create.c */
typedef struct tutti_comm_members {
  int size;
  tutti_peer *const *peers; /* By rank. NULL if all are in this process. */
  const int *processors;    /* By rank, or NULL for the default. */
  const int *parent_ranks;  /* May be NULL. */
} tutti_comm_members;
/* Returns once all members have made the call. The caller owns one reference. */
TUTTI_MUST_USE tutti_error *tutti_comm_clique_create(tutti_runtime *runtime, uint64_t id,
                                                     const tutti_comm_options *options, tutti_comm_members members,
                                                     tutti_comm_clique **out_clique);
void tutti_comm_clique_release(tutti_comm_clique *clique);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_comm_clique, tutti_comm_clique_release)
/* Makes the handle of a local rank. Between processes, it returns once all ranks have one. */
TUTTI_MUST_USE tutti_error *tutti_comm_open(tutti_comm_clique *clique, int rank, tutti_comm **out_comm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_comm, tutti_comm_free)

/* split.c. `ranks` are the parent's, in their new order. */
TUTTI_MUST_USE tutti_error *tutti_comm_create_child(tutti_comm *comm, uint64_t id, const int *ranks, int size,
                                                    tutti_comm **out_comm);

/* selection.c */
TUTTI_MUST_USE tutti_error *tutti_check_selections(const tutti_comm_options *options);
void tutti_resolve_selections(tutti_comm_clique *clique);
static inline tutti_choice tutti_choose(const tutti_size_range *ranges, int64_t bytes) {
  while (bytes > ranges->most_bytes) ranges++;
  return ranges->choice;
}
/* The build writes these with the cost model. Each ends with a row that has no algorithm. */
extern const tutti_selection tutti_host_selections[], tutti_gpu_selections[];

/* calls.c. It blocks, and uses the host whatever the back end. */
TUTTI_MUST_USE tutti_error *tutti_comm_host_all_gather(tutti_comm *comm, tutti_comm_function function,
                                                       const void *input, void *output, int64_t bytes);

/* requests.c */
/* Numbers the collectives among the calls, and starts all. */
TUTTI_MUST_USE tutti_error *tutti_comm_start(tutti_comm *comm, int plane, tutti_comm_call *calls, int count,
                                             void *stream, tutti_request **out_request);
/* Starts the call, or records it if the thread is in a group. `error` is that of its arguments, and may be NULL. */
TUTTI_MUST_USE tutti_error *tutti_comm_submit(tutti_comm *comm, tutti_comm_call *call, tutti_error *error, void *stream,
                                              tutti_request **out_request);
/* The `agree` of tutti_endpoint_args. */
TUTTI_MUST_USE tutti_error *tutti_comm_agree_on_host(void *context, const tutti_comm_call *call);
bool tutti_comm_is_in_group(tutti_comm *comm);
void tutti_comm_group_free(void *data);
/* Returns whether no call is pending, after a moment at most. It waits longer only to send the data of calls that
 * have ended. */
bool tutti_comm_drain(tutti_comm *comm);

/* failures.c */
/* Breaks the communicator on all ranks, unless it is broken already. Takes the error, and `lost` may be NULL. */
void tutti_comm_clique_fail(tutti_comm_clique *clique, tutti_error *error, const tutti_peer *lost);
/* Does that with the root cause of `error`, which may be NULL if the abort flag is set. Then it cancels the rank's
 * calls, and returns the communicator's first failure. */
TUTTI_ALWAYS_FAILS tutti_error *tutti_comm_fail(tutti_comm *comm, tutti_error *error);
/* A copy of the failure of a clique whose abort flag is set. */
TUTTI_ALWAYS_FAILS tutti_error *tutti_comm_clique_failure(tutti_comm_clique *clique);
/* A rank whose process is lost without a goodbye, or -1. The caller holds the job's lock. */
int tutti_comm_dead_rank(const tutti_comm_clique *clique);
/* "rank 2, process 5 (pid 4711 on node7),". The caller frees the text. */
char *tutti_comm_rank_label(const tutti_comm_clique *clique, int rank);
/* "all-reduce (sum) of 100 x f32". The caller frees the text. */
char *tutti_describe_call(const tutti_call_summary *call);
const char *tutti_comm_function_name(tutti_comm_function function);

/* stall_check.c: looks for the reason why a request makes no progress, if it is time to. If that is a disagreement, a
 * missing rank or the timeout, it breaks the communicator. */
void tutti_check_stall(tutti_request *request);

#endif
