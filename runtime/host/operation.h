/* Calls in flight on the host back end. They know no plan, and serve public communicators and the executor alike.
 *
 * An operation is one call of one rank. A worker, as in UCX, has the operations of one caller, on any number of
 * communicators. Whichever thread holds its lock advances them: the caller's, or the progress thread. */
#ifndef TUTTI_RUNTIME_HOST_OPERATION_H
#define TUTTI_RUNTIME_HOST_OPERATION_H

#include "runtime/host/coll_task.h"
#include "runtime/host/link.h"

typedef struct tutti_host_op tutti_host_op;
typedef struct tutti_host_rank tutti_host_rank;
typedef struct tutti_host_worker tutti_host_worker;

/* What the steps of a call depend on, besides its operation and algorithm. */
typedef struct tutti_host_layout {
  const int *node_of, *source_of; /* As in tutti_pattern. */
  bool has_dynamic_root;
  /* A collective completes only once all ranks have begun it, and only the root of a reduce has an output. */
  bool is_public;
  uint64_t digest; /* Of the rest. */
} tutti_host_layout;

/* A rank's tasks for one way to run a collective. */
typedef struct tutti_host_schedule {
  uint64_t key;
  tutti_root_classes classes;
  tutti_coll_task *tasks; /* One for each class of roots. */
} tutti_host_schedule;

/* Of a send or a receive. */
typedef struct tutti_host_transfer {
  bool is_synchronous; /* A send completes only once it is received. */
  bool may_move;       /* Its caller may swap a send's input while it holds the worker's lock. */
  bool takes_any;      /* A receive leaves it to its caller to check `arrived_bytes`, and drops a longer message. */
  int64_t note;        /* Travels from the send to the receive. */
  int64_t arrived_bytes;
  /* The rest belongs to send_recv.c. */
  int next_message;
  uint64_t id;
  int64_t moved_bytes;
  bool needs_input;  /* A send has not yet copied all of its data. */
  bool is_requested; /* Its receiver has asked for the data. */
} tutti_host_transfer;

typedef enum tutti_host_stage {
  TUTTI_STAGE_BEGIN,
  TUTTI_STAGE_BEFORE,
  TUTTI_STAGE_CONNECT,
  TUTTI_STAGE_STEPS,
  TUTTI_STAGE_AFTER,
  TUTTI_STAGE_EXCHANGE,
  TUTTI_STAGE_CHECK,
  TUTTI_STAGE_END,
} tutti_host_stage;

struct tutti_host_op {
  tutti_comm_call call;
  tutti_host_rank *rank;
  tutti_host_op *next;   /* In its queue or list. */
  tutti_host_op *parent; /* A group or an exchange, which then owns it. */
  int unfinished;        /* Of its children. */
  bool is_done;
  int awaited_rank;
  uint32_t other_signature; /* Not 0 if that rank is in a different collective. The operation then stands still. */
  tutti_host_transfer transfer;
  /* The rest is for collectives. */
  const tutti_host_layout *layout;
  const tutti_chunk_table *table; /* NULL unless the chunks are ragged. */
  /* May be NULL. An operation with several passes fills in `call` for the next, or else sets *out_is_done. */
  tutti_error *(*next_pass)(tutti_host_op *op, bool *out_is_done);
  tutti_host_op *children; /* The sends and receives of an exchange, until they are posted. */
  char *temporary;         /* For a widened reduction, or an exchange in place. */
  tutti_host_stage stage;
  bool has_call, has_posted, needs_check, is_direct, is_flat;
  int posts_read, accessors_finished;
  bool needs_fifos; /* Whether any of the posts read so far does. */
  tutti_coll_task *task;
  tutti_coll_args args;
};

enum { TUTTI_RECENT_SCHEDULES = 16 };

/* One rank of a communicator. One worker uses it at a time. */
struct tutti_host_rank {
  tutti_communicator *communicator;
  int index;
  tutti_host_worker *worker;            /* NULL while it has no operations. */
  tutti_host_rank *next_busy;           /* Of that worker. */
  tutti_host_op *first, *last;          /* Its collectives. They share its links, so only the first may progress. */
  struct tutti_host_messages *messages; /* NULL until it sends or receives. */
  uint64_t post_count;
  int neighbour_count;
  tutti_peer_view **neighbours; /* The other ranks of its node. NULL until it needs them. */
  GHashTable *views, *schedules;
  const tutti_host_schedule *recent[TUTTI_RECENT_SCHEDULES];
  atomic_bool is_accessing_peers;
  char check_byte;
  tutti_arena *arena;
  char padding[TUTTI_CACHE_LINE_PAIR];
};

struct tutti_host_worker {
  tutti_host *host;
  const tutti_wait_limits *limits;
  pthread_mutex_t lock;
  tutti_host_rank *busy;          /* A list of the ranks that have operations. */
  uint64_t ticks;                 /* Grows whenever they progress. */
  tutti_error *failure;           /* Nothing progresses after it. */
  const tutti_host_op *failed_op; /* A collective that failed, or met another signature. */
  tutti_host_op *spare;           /* A list. */
  tutti_arena *arena;
  atomic_bool is_unattended; /* The progress thread may advance it. */
  atomic_bool is_registered;
};

/* worker.c. Unless it says otherwise, a call needs the worker's lock. */
void tutti_host_worker_init(tutti_host_worker *worker, tutti_host *host, const tutti_wait_limits *limits);
/* These two take the lock. After the first, no rank touches the buffers of the worker's operations. */
void tutti_host_worker_cancel(tutti_host_worker *worker);
void tutti_host_worker_clear(tutti_host_worker *worker);
/* For a worker that only one thread uses until it is registered. */
static inline void tutti_host_worker_lock(tutti_host_worker *worker) {
  if (atomic_load_explicit(&worker->is_registered, memory_order_relaxed)) pthread_mutex_lock(&worker->lock);
}
static inline void tutti_host_worker_unlock(tutti_host_worker *worker) {
  if (atomic_load_explicit(&worker->is_registered, memory_order_relaxed)) pthread_mutex_unlock(&worker->lock);
}
/* Its call is not set. */
tutti_host_op *tutti_host_op_take(tutti_host_worker *worker);
void tutti_host_op_release(tutti_host_worker *worker, tutti_host_op *op);
/* Needs the operation's rank, and its call or its `next_pass`. A collective also needs its layout. */
void tutti_host_op_post(tutti_host_worker *worker, tutti_host_op *op);
void tutti_host_op_complete(tutti_host_op *op);
/* Sets its `temporary`. */
TUTTI_MUST_USE tutti_error *tutti_host_op_allocate(tutti_host_op *op, int64_t bytes);
/* Advances all operations a little, and returns whether any did. */
bool tutti_host_worker_progress(tutti_host_worker *worker);
/* A copy of the failure, or NULL. */
TUTTI_MUST_USE tutti_error *tutti_host_worker_check(const tutti_host_worker *worker);
/* These need no lock. A rank may access its peers' buffers only between them, and only if the first returns true. */
bool tutti_host_begin_access(tutti_host_rank *rank);
void tutti_host_end_access(tutti_host_rank *rank);

/* progress_thread.c. These need no lock. */
/* Starts the back end's thread if need be, and lets it find the worker. */
TUTTI_MUST_USE tutti_error *tutti_host_worker_register(tutti_host_worker *worker);
void tutti_host_worker_unregister(tutti_host_worker *worker);
/* Hands a registered worker to the thread, until it is attended again. Unless the work `is_large`, that makes no system
 * call while the thread is awake now and then. */
void tutti_host_worker_leave(tutti_host_worker *worker, bool is_large);
static inline void tutti_host_worker_attend(tutti_host_worker *worker) {
  atomic_store_explicit(&worker->is_unattended, false, memory_order_relaxed);
}
enum { TUTTI_LARGE_CALL_BYTES = 32 << 10 };

/* schedule_cache.c */
/* Takes the communicator's lock. */
tutti_host_rank *tutti_host_rank_of(tutti_communicator *communicator, int index);
void tutti_host_rank_free(tutti_host_rank *rank);
void tutti_host_layout_digest(tutti_host_layout *layout, int size);
/* One way to run a collective. */
typedef struct tutti_host_variant {
  tutti_op op;
  tutti_choice choice;
  bool has_peer_access;
} tutti_host_variant;
/* Replaces what the communicator's transports cannot run. One thread serves all of a rank's channels, so more than a
 * few would only spread the data over more FIFOs. It gains nothing from more TCP sockets, but more queue pairs can use
 * more adapters. */
static inline tutti_choice tutti_host_adapt_choice(const tutti_communicator *communicator, tutti_choice choice) {
  enum { MAX_CHANNELS = 4 };
  const tutti_conn_set *conn_set = communicator->conn_set;
  return (tutti_choice){choice.algorithm, conn_set->has_network ? TUTTI_SIMPLE : choice.protocol,
                        MIN(choice.channels, conn_set->has_tcp ? 1 : MAX_CHANNELS)};
}
static inline uint64_t tutti_host_schedule_key(const tutti_host_layout *layout, const tutti_host_variant *variant) {
  const tutti_choice *choice = &variant->choice;
  return tutti_hash_int(layout->digest, (uint64_t)variant->has_peer_access << 32 | (uint64_t)choice->channels << 24 |
                                            choice->protocol << 16 | choice->algorithm << 8 | variant->op);
}
/* Finds or binds the rank's schedule, and makes it a recent one. */
TUTTI_MUST_USE tutti_error *tutti_host_find_schedule(tutti_host_rank *rank, const tutti_host_layout *layout,
                                                     const tutti_host_variant *variant);
/* Binds the tasks of all local ranks for all roots at once, and waits for their links. */
TUTTI_MUST_USE tutti_error *tutti_host_bind_ahead(tutti_communicator *communicator, const tutti_host_layout *layout,
                                                  tutti_host_variant variant);
/* Waits until all links are ready. No other thread may be using the communicator. */
TUTTI_MUST_USE tutti_error *tutti_host_await_links(tutti_communicator *communicator);
tutti_fifo_format tutti_host_format_for(const tutti_communicator *communicator, tutti_protocol protocol);
TUTTI_MUST_USE tutti_error *tutti_host_find_neighbours(tutti_host_rank *rank);

/* collective.c: advances the rank's first collective. */
TUTTI_MUST_USE tutti_error *tutti_host_progress_collective(tutti_host_op *op, bool *progressed);

/* send_recv.c */
TUTTI_MUST_USE tutti_error *tutti_host_post_transfer(tutti_host_op *op);
TUTTI_MUST_USE tutti_error *tutti_host_progress_transfers(tutti_host_rank *rank, bool *progressed);
/* A send or a receive that is not complete, of that parent unless it is NULL. */
const tutti_host_op *tutti_host_pending_transfer(const tutti_host_rank *rank, const tutti_host_op *parent);
bool tutti_host_has_transfers(const tutti_host_rank *rank);
/* Whether a message with that note has arrived, and no receive has taken it. */
bool tutti_host_has_unexpected(const tutti_host_rank *rank, int source, int64_t tag, int64_t note);
/* Completes a receive that no message has matched. It ignores any other. */
void tutti_host_withdraw_receive(tutti_host_op *op);
/* Begins to set up both links to a peer. */
TUTTI_MUST_USE tutti_error *tutti_host_connect_peer(tutti_host_rank *rank, int index);
void tutti_host_messages_free(struct tutti_host_messages *self);

/* widening.c: for a reduction that has no kernel, and for the mean of integers. */
TUTTI_MUST_USE tutti_error *tutti_widen_input(tutti_host_op *op);
void tutti_narrow_output(tutti_host_op *op);

#endif
