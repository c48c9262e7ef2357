/* A collective task, as in UCC: one rank's steps, bound to links, and its position in them. No call blocks. */
#ifndef TUTTI_RUNTIME_HOST_COLL_TASK_H
#define TUTTI_RUNTIME_HOST_COLL_TASK_H

#include "runtime/host/communicator.h"

typedef struct tutti_extent {
  int64_t offset, bytes;
} tutti_extent;

/* The chunks of a ragged all-to-all. Each array has an entry for each rank. */
typedef struct tutti_chunk_table {
  tutti_extent *own[2];       /* By buffer. */
  int64_t *peer_input_offset; /* Of this rank's chunk in that rank's input. */
  int64_t longest_bytes;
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
  uint64_t signature;
  bool bypass_cache;
} tutti_coll_args;

/* What a rank knows of another on its node. It is the link of an end in that rank's buffers. */
typedef struct tutti_peer_view {
  int rank;
  const tutti_mailbox *mailbox;
  intptr_t shift;   /* Turns addresses in its heap into this process's. */
  char *buffers[2]; /* From its last post. */
} tutti_peer_view;

typedef struct tutti_host_lane {
  const tutti_bound_step *steps, *end, *next;
  int64_t first_offset, offset; /* Of the slice within each chunk. Channels interleave their slices. */
  char *scratch;                /* A slot for each chunk, which every slice reuses. */
  bool follows; /* It has the later steps of the lane before it, and may run only the slices that that has finished. */
} tutti_host_lane;

typedef struct tutti_coll_task {
  tutti_fifo_format format;
  int chunks;
  int64_t slice_bytes, stride_bytes;
  tutti_bound_step handshake;
  int lane_count;
  tutti_host_lane *lanes;
  const tutti_flat_op *flat_schedule; /* May be NULL. */
  const char **sources;               /* These three are large enough for the widest step. */
  char **targets;
  char *bounce; /* For unpacked LL data, or a result that is only sent on a connection. */
  int link_count;
  tutti_host_link **links; /* Those to other processes that are connections, or were not ready when it was bound. */
  bool is_connected, is_done;
  const tutti_flat_op *next_op; /* Of the flat schedule. */
  char *buffers[2];             /* A copy of the arguments' buffers, for the flat schedule. */
  int awaited_rank;             /* The rank that its first unfinished lane waits for. */
  uint32_t other_signature;     /* Not 0 if that rank is in a different collective. */
  tutti_error *failure;
} tutti_coll_task;

static inline tutti_host_link *tutti_link_of(const tutti_bound_end *bound) { return bound->link; }
static inline bool tutti_is_fifo(const tutti_bound_end *bound) { return bound->end.kind == TUTTI_END_FIFO; }

static inline int64_t tutti_chunk_length(const tutti_coll_args *args, tutti_end end) {
  if (args->table) return args->table->own[end.buffer][end.chunk].bytes;
  return MIN(args->chunk_bytes, args->total_bytes - end.chunk * args->chunk_bytes);
}

void tutti_coll_task_post(tutti_coll_task *task, const tutti_coll_args *args);
/* Runs the steps that are ready, up to one slice in each lane. Returns whether it made progress. */
bool tutti_coll_task_progress(tutti_coll_task *task, const tutti_coll_args *args);

#endif
