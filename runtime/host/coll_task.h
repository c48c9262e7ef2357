/* One rank's schedule, bound to real links, and how far it has come. A cursor never blocks. */
#ifndef TUTTI_RUNTIME_HOST_COLL_TASK_H
#define TUTTI_RUNTIME_HOST_COLL_TASK_H

#include "runtime/host/link.h"
#include "runtime/transport/conn.h"
#include "thunks/algorithms/steps.h"

typedef struct tutti_extent {
  int64_t offset, bytes;
} tutti_extent;

/* Where a ragged all-to-all's chunks lie. Each has an entry for each rank. */
typedef struct tutti_chunk_table {
  tutti_extent *own[2];       /* By buffer. */
  int64_t *peer_input_offset; /* Of our chunk in that rank's input. */
} tutti_chunk_table;

typedef struct tutti_move tutti_move;

/* The data of one run of a schedule. */
typedef struct tutti_pass {
  char *buffers[2];
  int64_t chunk_bytes;            /* Of the longest chunk. */
  int64_t total_bytes;            /* Chunks follow each other up to here, so the last ones may be short or empty. */
  const tutti_chunk_table *table; /* If not NULL, it says where they are instead. */
  tutti_fold_kernel *reduce, *copy;
  tutti_scaling_kernel *scaled_sum; /* NULL if nothing is scaled. */
  tutti_scale scale;
  uint32_t mark;
  bool bypass_cache;
  const tutti_move *sprint; /* NULL, or moves to make in place of the steps. */
} tutti_pass;

typedef struct tutti_bound_end {
  tutti_end end;
  bool is_wire;
  union {
    tutti_host_fifo *fifo;
    tutti_wire *wire;       /* In place of a FIFO. */
    tutti_mailbox *mailbox; /* The peer's, which tells where its buffers are. */
    char *scratch;          /* The place of every slice of the chunk. */
  };
} tutti_bound_end;

typedef struct tutti_bound_step {
  const tutti_bound_end *ends;
  int sources, targets;
  tutti_end measure; /* The local end that gives the step its length. */
  bool completes;
  bool stays_cached;    /* What it writes will soon be read, by a peer or by a later step. */
  const bool *is_input; /* For each source. */
} tutti_bound_step;

typedef struct tutti_bound_lane {
  const tutti_bound_step *steps, *end, *next;
  int64_t first_offset, offset; /* Of the slice within each chunk. Channels take slices in turn. */
} tutti_bound_lane;

typedef struct tutti_bound_handshake {
  int signal_count, await_count;
  tutti_bound_end *signal, *await;
} tutti_bound_handshake;

typedef struct tutti_cursor {
  tutti_fifo_format format;
  int chunks;
  int64_t slice_bytes, stride_bytes;
  tutti_bound_handshake handshakes[2];
  int lane_count;
  tutti_bound_lane *lanes;
  const char **sources; /* These three are room for the widest step. */
  char **targets;
  char *spare; /* For data that has no other place: unpacked lines, or a result that only goes on a wire. */
  int wire_count;
  tutti_wire **wires;

  enum { TUTTI_CURSOR_OPENING, TUTTI_CURSOR_STEPPING, TUTTI_CURSOR_CLOSING, TUTTI_CURSOR_DONE } stage;
  int signals_taken;
  const tutti_move *next_move; /* Of a sprint. */
  char *buffers[2];            /* The pass's, where a sprint's moves find them. */
  int awaited_rank;            /* Whom it last found itself waiting for. */
  uint32_t other_mark;         /* Not 0 once that rank has proved to be in another collective. */
  const tutti_wire *broken_wire;
} tutti_cursor;

static inline bool tutti_is_fifo(const tutti_bound_end *bound) { return bound->end.kind == TUTTI_END_FIFO; }

static inline int64_t tutti_chunk_length(const tutti_pass *pass, tutti_end end) {
  if (pass->table) return pass->table->own[end.buffer][end.chunk].bytes;
  return MIN(pass->chunk_bytes, pass->total_bytes - end.chunk * pass->chunk_bytes);
}

static inline bool tutti_cursor_agrees(tutti_cursor *cursor, const tutti_pass *pass, uint32_t mark) {
  if (mark != pass->mark) cursor->other_mark = mark | 1;
  return mark == pass->mark;
}

void tutti_cursor_begin(tutti_cursor *cursor, const tutti_pass *pass);
/* Does what can be done now, up to a slice in each lane, and says whether that was anything. */
bool tutti_cursor_advance(tutti_cursor *cursor, const tutti_pass *pass);

#endif
