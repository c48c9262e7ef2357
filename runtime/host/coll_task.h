/* A collective task, as in UCC: one rank's steps, bound to links, and its position in them. No call blocks. */
#ifndef TUTTI_RUNTIME_HOST_COLL_TASK_H
#define TUTTI_RUNTIME_HOST_COLL_TASK_H

#include "runtime/host/fifo_and_mailbox.h"
#include "runtime/transport/conn.h"
#include "thunks/algorithms/steps.h"

typedef struct tutti_extent {
  int64_t offset, bytes;
} tutti_extent;

/* The chunks of a ragged all-to-all. Each array has an entry for each rank. */
typedef struct tutti_chunk_table {
  tutti_extent *own[2];       /* By buffer. */
  int64_t *peer_input_offset; /* Of this rank's chunk in that rank's input. */
} tutti_chunk_table;

typedef struct tutti_flat_op tutti_flat_op;

/* The arguments of one execution of a task. */
typedef struct tutti_coll_args {
  char *buffers[2];
  int64_t chunk_bytes;            /* Of the longest chunk. */
  int64_t total_bytes;            /* Chunks are contiguous and end here, so the last may be short or empty. */
  const tutti_chunk_table *table; /* If not NULL, it locates the chunks instead. */
  tutti_reduce_copy_fn *reduce, *copy;
  tutti_scaled_sum_fn *scaled_sum; /* NULL if nothing is scaled. */
  tutti_scale scale;
  uint32_t signature;
  bool bypass_cache;
  const tutti_flat_op *flat_schedule; /* If not NULL, it runs instead of the steps. */
} tutti_coll_args;

typedef struct tutti_bound_end {
  tutti_end end;
  bool is_conn;
  union {
    tutti_host_fifo *fifo;
    tutti_conn *conn;       /* To a rank that shares no memory. */
    tutti_mailbox *mailbox; /* Gives the addresses of the peer's buffers. */
    char *scratch;          /* Every slice of the chunk reuses it. */
  };
} tutti_bound_end;

typedef struct tutti_bound_step {
  const tutti_bound_end *ends;
  int sources, targets;
  tutti_end length_from; /* The local end that gives the step its length. */
  bool completes;
  bool stays_cached;    /* A peer or a later step will soon read what it writes. */
  const bool *is_input; /* For each source. */
} tutti_bound_step;

typedef struct tutti_bound_lane {
  const tutti_bound_step *steps, *end, *next;
  int64_t first_offset, offset; /* Of the slice within each chunk. Channels interleave their slices. */
} tutti_bound_lane;

typedef struct tutti_bound_handshake {
  int signal_count, await_count;
  tutti_bound_end *signal, *await;
} tutti_bound_handshake;

typedef struct tutti_coll_task {
  tutti_fifo_format format;
  int chunks;
  int64_t slice_bytes, stride_bytes;
  tutti_bound_handshake handshakes[2];
  int lane_count;
  tutti_bound_lane *lanes;
  const char **sources; /* These three are large enough for the widest step. */
  char **targets;
  char *bounce; /* For unpacked LL data, or a result that is only sent on a connection. */
  int conn_count;
  tutti_conn **conns;

  enum { TUTTI_COLL_HANDSHAKE_BEFORE, TUTTI_COLL_STEPS, TUTTI_COLL_HANDSHAKE_AFTER, TUTTI_COLL_DONE } stage;
  int signals_received;
  const tutti_flat_op *next_op; /* Of a flat schedule. */
  char *buffers[2];             /* A copy of the arguments' buffers, for a flat schedule. */
  int awaited_rank;             /* The rank that it last waited for. */
  uint32_t other_signature;     /* Not 0 if that rank is in a different collective. */
  const tutti_conn *failed_conn;
} tutti_coll_task;

static inline bool tutti_is_fifo(const tutti_bound_end *bound) { return bound->end.kind == TUTTI_END_FIFO; }

static inline int64_t tutti_chunk_length(const tutti_coll_args *args, tutti_end end) {
  if (args->table) return args->table->own[end.buffer][end.chunk].bytes;
  return MIN(args->chunk_bytes, args->total_bytes - end.chunk * args->chunk_bytes);
}

/* Returns whether a peer's signature is this collective's. The task keeps one that is not, for the error message. */
static inline bool tutti_coll_task_check_signature(tutti_coll_task *task, const tutti_coll_args *args,
                                                   uint32_t signature) {
  if (signature != args->signature) task->other_signature = signature | 1;
  return signature == args->signature;
}

void tutti_coll_task_post(tutti_coll_task *task, const tutti_coll_args *args);
/* Runs the steps that are ready, up to one slice in each lane. Returns whether it made progress. */
bool tutti_coll_task_progress(tutti_coll_task *task, const tutti_coll_args *args);

#endif
