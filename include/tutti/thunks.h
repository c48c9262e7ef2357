/* Walking a plan: its buffers, its thunks and its transfers. All calls are thread-safe. Indices must be below the
 * counts of tutti_plan_describe(), and pointers live as long as the plan unless a call says otherwise. */
#ifndef TUTTI_THUNKS_H
#define TUTTI_THUNKS_H

#include "tutti/clique_key.h"
#include "tutti/plan.h"

/* Part of one of a device's allocations. Every device has the same ones. */
typedef struct tutti_slice {
  int allocation;
  int64_t offset, size;
  int buffer; /* Tells apart values that have the same place at different times. */
} tutti_slice;

TUTTI_API int64_t tutti_plan_allocation_bytes(const tutti_plan *plan, int allocation);

/* How an input or an output lies in a device's memory. */
typedef struct tutti_storage {
  int allocation; /* It fills that, and only an aliased pair shares one. -1 for an input that a replay does not read. */
  int64_t bytes;
  const int64_t *minor_to_major; /* Dimensions, the fastest first. */
  int element_bits;              /* Below 8 if the layout packs elements, each byte from its low bits. */
  uint64_t reserved[4];
} tutti_storage;

TUTTI_API tutti_storage tutti_plan_input_storage(const tutti_plan *plan, int input);
TUTTI_API tutti_storage tutti_plan_output_storage(const tutti_plan *plan, int output);

typedef enum tutti_thunk_kind {
  TUTTI_THUNK_START,        /* Begins a collective from each input to the output of the same index. */
  TUTTI_THUNK_DONE,         /* Waits for it. */
  TUTTI_THUNK_COPY,         /* One input to one output. */
  TUTTI_THUNK_TRANSPOSE,    /* Likewise, reordering the elements. */
  TUTTI_THUNK_ZERO,         /* One output. */
  TUTTI_THUNK_CONSTANT,     /* One output. */
  TUTTI_THUNK_REPLICA_ID,   /* One u32 output. */
  TUTTI_THUNK_PARTITION_ID, /* Likewise. */
  TUTTI_THUNK_SEND,         /* Offers its one input. */
  TUTTI_THUNK_SEND_DONE,    /* Waits until that is taken, or staged. */
  TUTTI_THUNK_RECV,         /* Takes a place in line. */
  TUTTI_THUNK_RECV_DONE,    /* Waits, and fills its one output. */
  /* These hold sequences. */
  TUTTI_THUNK_WHILE,       /* A condition and a body. Its input, if it has one, is the condition's result. */
  TUTTI_THUNK_CONDITIONAL, /* Its input is a pred, where true takes the first sequence, or an s32. */
  TUTTI_THUNK_CALL,
  TUTTI_THUNK_COMMAND_BUFFER, /* A call that keeps to one stream. */
  TUTTI_THUNK_GROUP,          /* Starts that are issued together. Their dones come after it. */
  /* These have an opcode, and the arrays among its operands and in its result. */
  TUTTI_THUNK_COMPUTE,
  TUTTI_THUNK_HOST, /* Infeed, outfeed, or a send or receive with the host. */
  TUTTI_THUNK_PAD_TO_STATIC,
  TUTTI_THUNK_SLICE_TO_DYNAMIC,
  TUTTI_THUNK_RNG_STATE,
} tutti_thunk_kind;

/* One loop of a transpose. Strides are in elements. */
typedef struct tutti_axis {
  int64_t size, from_stride, to_stride;
} tutti_axis;

/* Thunks are one list, in which the sequences that a thunk holds come right after it. */
typedef struct tutti_thunk_info {
  tutti_thunk_kind kind;
  const char *name; /* Of the instruction that it comes from. */
  int input_count, output_count;
  const tutti_slice *inputs, *outputs; /* An all-reduce that runs in place has the same slice in both. */
  int sequence_count;
  const int *sequence_ends; /* The index after each. */
  int next;                 /* The index after it and all that it holds. */
  double time_us;           /* Predicted, for one execution of what keeps its own device busy. */

  /* Where these do not apply, indices are -1 and the rest is zero. */
  int collective; /* Of a start or its done, for tutti_plan_collective(). */
  int transfer;   /* Of a send, a receive or their dones, for tutti_plan_transfer(). */
  int start;      /* Of any done. A receive's is -1 if it finishes the oldest that its place may hold. */
  bool is_async;  /* Of a start, as are the next three. */
  tutti_stream_kind stream_kind;
  const tutti_type *types; /* Of each input. */
  int64_t row_bytes;       /* If it is ragged. */
  int64_t most_trips;      /* Of a while; -1 leaves it to the condition. */
  const void *data;        /* Of a constant: the output's bytes, or NULL if the program left them out. */
  const char *opcode;      /* Of the kinds from compute on. */
  int axis_count;          /* Of a transpose, as are the next three. */
  const tutti_axis *axes;  /* The slowest first. */
  int from_bits, to_bits;  /* Of an element. */
  uint64_t reserved[8];
} tutti_thunk_info;

/* "start", as in the plan file. */
TUTTI_API const char *tutti_thunk_kind_name(tutti_thunk_kind kind);
TUTTI_API tutti_thunk_info tutti_plan_thunk(const tutti_plan *plan, int thunk);
/* These are for a thunk with an opcode, and give NULL for what it does not have. They use HLO's spelling. `operand` is
 * -1 for the result. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_plan_thunk_shape(const tutti_plan *plan, int thunk, int operand);
TUTTI_API char *tutti_plan_thunk_attribute(const tutti_plan *plan, int thunk, const char *name);
/* To list the attributes, count `index` up from 0 until it gives NULL. */
TUTTI_API char *tutti_plan_thunk_attribute_name(const tutti_plan *plan, int thunk, int index);
/* The key of the clique on which device replica * partitions + partition does a start thunk. It has no root, and lacks
 * what only a runtime knows: the local count and the incarnations. It fails if the device is in none of the groups.
 * Release *out_key with tutti_clique_key_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_plan_clique_key(const tutti_plan *plan, int thunk, int device, tutti_clique_key **out_key);

/* A send or a receive. They match by pair of devices and in order, as docs/programs.md says. */
typedef struct tutti_transfer_info {
  const char *name;
  bool is_send;
  int64_t channel, bytes;
  const tutti_groups *groups; /* Of global ids. */
  const tutti_groups *pairs;  /* Source and target, as ranks within each group. */
  const int64_t *bounds;      /* NULL, or for each pair the first and the last execution in which it takes place. */
  uint64_t reserved[4];
} tutti_transfer_info;

TUTTI_API tutti_transfer_info tutti_plan_transfer(const tutti_plan *plan, int transfer);

#endif
