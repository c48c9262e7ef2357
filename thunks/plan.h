/* The plan as plain data. All of it lives in the plan's arena, and nothing changes once it is made. */
#ifndef TUTTI_THUNKS_PLAN_H
#define TUTTI_THUNKS_PLAN_H

#include "base/collective.h"
#include "thunks/clique_key.h"
#include "thunks/transpose.h"
#include "tutti/plan.h"

#define TUTTI_PLAN_FORMAT "tutti-plan"
enum { TUTTI_PLAN_VERSION = 1, TUTTI_UNKNOWN_COUNT = -1 };

/* Part of one of a device's allocations. Every device has the same ones. */
typedef struct tutti_slice {
  int allocation;
  int64_t offset, size;
} tutti_slice;

/* `bases` has the address of each allocation. */
static inline char *tutti_slice_address(char *const *bases, tutti_slice slice) {
  return bases[slice.allocation] + slice.offset;
}

/* A leaf of the entry's parameters or result. It fills an allocation of its own. */
typedef struct tutti_port {
  const tutti_shape *shape;
  int allocation;
} tutti_port;

/* One collective of the program: who talks, how, and for how long. */
typedef struct tutti_collective {
  const char *name;
  const char *opcode; /* As the program spells it, such as all-gather-start. */
  tutti_op op;
  tutti_group_mode mode;
  int groups;                /* An index into the plan's group sets. */
  const tutti_groups *pairs; /* Of a permute: source and target, as ranks within each group. */
  tutti_reducer reducer;
  const tutti_scale *scale;  /* NULL if there is none. */
  int64_t bytes, executions; /* The latter may be TUTTI_UNKNOWN_COUNT. */
  tutti_algorithm algorithm;
  tutti_protocol protocol;
  int channels;
  double time_us;
} tutti_collective;

/* Totals count a loop of unknown length once. */
static inline int64_t tutti_counted_executions(const tutti_collective *collective) {
  return collective->executions == TUTTI_UNKNOWN_COUNT ? 1 : collective->executions;
}

typedef enum tutti_thunk_kind {
  TUTTI_THUNK_START,        /* Begins a collective from each input to the output of the same index. */
  TUTTI_THUNK_DONE,         /* Waits for it. */
  TUTTI_THUNK_COPY,         /* One input to one output. */
  TUTTI_THUNK_TRANSPOSE,    /* Likewise, reordering the elements. */
  TUTTI_THUNK_CONVERT,      /* Likewise, from one float type to another, for a reduction of mixed precision. */
  TUTTI_THUNK_CONSTANT,     /* One output. */
  TUTTI_THUNK_REPLICA_ID,   /* One u32 output. */
  TUTTI_THUNK_PARTITION_ID, /* Likewise. */
  TUTTI_THUNK_COMPUTE,      /* An instruction that tutti does not interpret. */
} tutti_thunk_kind;
extern const char *const tutti_thunk_kind_names[];

/* The inputs of a ragged all-to-all. Its one output starts as a copy of the instruction's second operand. */
enum {
  TUTTI_RAGGED_DATA,
  TUTTI_RAGGED_INPUT_OFFSETS,
  TUTTI_RAGGED_SEND_SIZES,
  TUTTI_RAGGED_OUTPUT_OFFSETS,
  TUTTI_RAGGED_RECEIVE_SIZES,
  TUTTI_RAGGED_INPUTS
};

typedef struct tutti_start {
  int collective; /* An index into the plan's collectives. */
  bool is_async;
  tutti_stream_kind stream_kind;
  const tutti_type *types; /* Of each input. */
  int64_t row_bytes;       /* Of a ragged all-to-all, whose offsets and sizes count rows. */
} tutti_start;

typedef struct tutti_conversion {
  tutti_type from, to;
} tutti_conversion;

typedef struct tutti_thunk {
  tutti_thunk_kind kind;
  const char *name; /* Of the instruction that it comes from. */
  int input_count, output_count;
  tutti_slice *inputs, *outputs;
  union {
    tutti_start start;
    int start_thunk; /* Of a done: the index of its start. */
    const tutti_transpose *transpose;
    tutti_conversion conversion;
    const void *data;   /* Of a constant: the output's bytes, or NULL if the program left them out. */
    const char *opcode; /* Of a compute thunk. */
  };
} tutti_thunk;

struct tutti_plan {
  tutti_arena *arena;
  const char *name;
  tutti_grid grid;
  const int *global_ids; /* Of each device; NULL if device d has id d. */
  const char *topology;  /* The name of what it was priced for. */
  int devices_per_node;
  tutti_library library;
  double step_time_us;
  int note_count, group_set_count, collective_count, allocation_count, input_count, output_count, thunk_count;
  const char *const *notes; /* What was inferred or left out. */
  const tutti_groups *const *group_sets;
  const tutti_collective *collectives;
  const int64_t *allocations; /* Their sizes. */
  const tutti_port *inputs, *outputs;
  const tutti_thunk *thunks;
};

tutti_plan *tutti_plan_create_empty(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_plan, tutti_plan_free)

static inline int tutti_plan_global_id(const tutti_plan *plan, int device) {
  return plan->global_ids ? plan->global_ids[device] : device;
}
/* For each global id below *out_count, its device or -1. The caller frees the list. */
int *tutti_plan_devices_by_id(const tutti_plan *plan, int *out_count);

/* The size of all allocations together, or 2^62 if that is less. */
int64_t tutti_plan_device_bytes(const tutti_plan *plan);

/* Checks that the parts agree, so that running the plan stays within its own buffers. Indices must be in range. */
TUTTI_MUST_USE tutti_error *tutti_plan_check(const tutti_plan *plan);

#endif
