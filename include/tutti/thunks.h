/* Inspects a plan's allocations, thunks and transfers, for example to lower them in your own compiler. All calls are
 * thread-safe. Indices must be below the counts in tutti_plan_describe(). Returned pointers live as long as the plan,
 * unless a comment says otherwise. */
#ifndef TUTTI_THUNKS_H
#define TUTTI_THUNKS_H

#include "tutti/clique_key.h"
#include "tutti/plan.h"

/* A byte range of an allocation. Every device has the same allocations. */
typedef struct tutti_slice {
  int allocation;
  int64_t offset, size;
  int buffer; /* Distinguishes values that use the same bytes at different times. */
} tutti_slice;

TUTTI_API int64_t tutti_plan_allocation_bytes(const tutti_plan *plan, int allocation);

/* The allocation and layout of an input or output in device memory. */
typedef struct tutti_storage {
  /* It fills this allocation, and shares it only with its alias. -1 for an input that a replay does not read. */
  int allocation;
  int64_t bytes;
  const int64_t *minor_to_major; /* The dimensions, with the fastest-varying first. */
  int element_bits;              /* Below 8 if the layout packs elements. Each byte then fills from its low bits. */
  uint64_t reserved[4];
} tutti_storage;

TUTTI_API tutti_storage tutti_plan_input_storage(const tutti_plan *plan, int input);
TUTTI_API tutti_storage tutti_plan_output_storage(const tutti_plan *plan, int output);

typedef enum tutti_thunk_kind {
  TUTTI_THUNK_START,        /* Starts a collective. Each input goes to the output with the same index. */
  TUTTI_THUNK_DONE,         /* Waits for a started collective. */
  TUTTI_THUNK_COPY,         /* Copies its input to its output. */
  TUTTI_THUNK_TRANSPOSE,    /* Copies its input to its output, and reorders the elements. */
  TUTTI_THUNK_ZERO,         /* Fills its output with zeros. */
  TUTTI_THUNK_CONSTANT,     /* Fills its output with constant data. */
  TUTTI_THUNK_REPLICA_ID,   /* Writes the replica id to its u32 output. */
  TUTTI_THUNK_PARTITION_ID, /* Writes the partition id to its u32 output. */
  TUTTI_THUNK_SEND,         /* Posts a send of its input. */
  TUTTI_THUNK_SEND_DONE,    /* Waits until the sent data is received or staged. */
  TUTTI_THUNK_RECV,         /* Posts a receive, which fixes its order among the receives. */
  TUTTI_THUNK_RECV_DONE,    /* Waits for the data, and writes it to its output. */
  /* The next five contain sequences of thunks. */
  TUTTI_THUNK_WHILE,       /* Has a condition and a body. Its input, if any, is the condition's result. */
  TUTTI_THUNK_CONDITIONAL, /* Its input selects a sequence: an s32 index, or a pred with true for the first. */
  TUTTI_THUNK_CALL,
  TUTTI_THUNK_COMMAND_BUFFER, /* A call whose thunks all run on one stream. */
  TUTTI_THUNK_GROUP,          /* Start thunks that are issued together. Their dones follow the group. */
  /* The rest have an opcode. Their inputs and outputs are the arrays in its operands and result. */
  TUTTI_THUNK_COMPUTE,
  TUTTI_THUNK_HOST, /* Infeed, outfeed, or a send or receive with the host. */
  TUTTI_THUNK_PAD_TO_STATIC,
  TUTTI_THUNK_SLICE_TO_DYNAMIC,
  TUTTI_THUNK_RNG_STATE,
} tutti_thunk_kind;

/* One loop of the loop nest that performs a transpose. Strides count elements. */
typedef struct tutti_axis {
  int64_t size, from_stride, to_stride;
} tutti_axis;

/* A plan's thunks form one flat list. The sequences of a loop, branch or call directly follow that thunk. */
typedef struct tutti_thunk_info {
  tutti_thunk_kind kind;
  const char *name; /* The name of the instruction that it was emitted for. */
  int input_count, output_count;
  const tutti_slice *inputs, *outputs; /* An in-place all-reduce has the same slice in both. */
  int sequence_count;
  const int *sequence_ends; /* For each sequence, the index after its last thunk. */
  int next;                 /* The index after this thunk and all its sequences. */
  double time_us;           /* The predicted time that one execution keeps its own device busy. */

  /* The remaining fields apply to some kinds only. For other kinds, indices are -1 and the rest is zero. */
  int collective; /* Start and done: the index for tutti_plan_collective(). */
  int transfer;   /* Send, receive and their dones: the index for tutti_plan_transfer(). */
  /* Any done: the thunk that it completes. A receive's done may have -1; it then completes the oldest pending receive
   * that can reach it. */
  int start;
  bool is_async; /* Start: this field and the next three. */
  tutti_stream_kind stream_kind;
  const tutti_type *types; /* The element type of each input. */
  int64_t row_bytes;       /* The size of a row in a ragged all-to-all. */
  int64_t most_trips;      /* While: the limit on its trips. With -1, only the condition ends it. */
  const void *data;        /* Constant: the output's bytes, or NULL if the program elided them. */
  const char *opcode;      /* TUTTI_THUNK_COMPUTE and the later kinds. */
  int axis_count;          /* Transpose: this field and the next three. */
  const tutti_axis *axes;  /* The outermost loop first. */
  int from_bits, to_bits;  /* The size of an element in the input, and in the output. */
  uint64_t reserved[8];
} tutti_thunk_info;

/* Returns the kind's name in the plan file, such as "start". */
TUTTI_API const char *tutti_thunk_kind_name(tutti_thunk_kind kind);
TUTTI_API tutti_thunk_info tutti_plan_thunk(const tutti_plan *plan, int thunk);
/* Return an operand's shape or an attribute's value in HLO syntax, for a thunk that has an opcode. `operand` -1 means
 * the result. They return NULL if there is no such operand or attribute. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_plan_thunk_shape(const tutti_plan *plan, int thunk, int operand);
TUTTI_API char *tutti_plan_thunk_attribute(const tutti_plan *plan, int thunk, const char *name);
/* Returns the name of attribute number `index`, or NULL after the last one. Release it with tutti_text_free(). */
TUTTI_API char *tutti_plan_thunk_attribute_name(const tutti_plan *plan, int thunk, int index);
/* Makes the key of the clique that a device uses for a start thunk. `device` is replica * partitions + partition. The
 * key has no root, local count or incarnations, because only a runtime knows those. Fails if the device is in none of
 * the groups. Release *out_key with tutti_clique_key_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_plan_clique_key(const tutti_plan *plan, int thunk, int device, tutti_clique_key **out_key);

/* A send or a receive. Sends match receives in order, for each pair of devices (docs/reference/programs.md). */
typedef struct tutti_transfer_info {
  const char *name;
  bool is_send;
  int64_t channel, bytes;
  const tutti_groups *groups; /* The groups, as global ids. */
  const tutti_groups *pairs;  /* The sources and targets, as ranks within each group. */
  const int64_t *bounds;      /* For each pair, the first and last execution in which it transfers. May be NULL. */
  uint64_t reserved[4];
} tutti_transfer_info;

TUTTI_API tutti_transfer_info tutti_plan_transfer(const tutti_plan *plan, int transfer);

#endif
