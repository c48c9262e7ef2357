/* The plan as plain data. It lives in the plan's arena, and is immutable once it is built. */
#ifndef TUTTI_THUNKS_PLAN_H
#define TUTTI_THUNKS_PLAN_H

#include "base/hlo/collective.h"
#include "thunks/clique_key.h"
#include "thunks/compute_op.h"
#include "thunks/transpose.h"
#include "tutti/optimize.h"
#include "tutti/step_time.h"

#define TUTTI_PLAN_FORMAT "tutti-plan"
#define TUTTI_MAX_PACKED_BYTES (INT64_C(1) << 30) /* For the inputs of one collective, and for its outputs. */
enum { TUTTI_PLAN_VERSION = 1, TUTTI_UNKNOWN_COUNT = -1, TUTTI_UNUSED_PORT = -1 };

/* `bases` has the address of each allocation. */
static inline char *tutti_slice_address(char *const *bases, tutti_slice slice) {
  return bases[slice.allocation] + slice.offset;
}

static inline bool tutti_slices_overlap(tutti_slice a, tutti_slice b) {
  return a.allocation == b.allocation && MAX(a.offset, b.offset) < MIN(a.offset + a.size, b.offset + b.size);
}

static inline int64_t tutti_slices_bytes(const tutti_slice *slices, int count) {
  int64_t bytes = 0;
  for (int i = 0; i < count; i++) bytes += slices[i].size;
  return bytes;
}

/* Where an instruction is in the user's program. */
typedef struct tutti_source_location {
  const char *op_name, *source; /* From its metadata, or NULL. */
  int line;                     /* In HLO text, or 0. */
} tutti_source_location;

/* The part of a location that instructions may share. */
typedef struct tutti_op_metadata {
  const char *op_name, *source;
} tutti_op_metadata;

/* A port is one input or output of a plan: a leaf of the entry's parameters or result. It fills an allocation, which
 * only an aliased pair shares. */
typedef struct tutti_port {
  const tutti_shape *shape;
  int allocation; /* In a replay it may be TUTTI_UNUSED_PORT. */
  tutti_replication replication;
  const char *name;               /* For an input, its parameter's. Older plan files have none. */
  tutti_source_location location; /* Likewise. */
} tutti_port;

/* The bytes of one execution inside and between nodes, as in tutti_candidate. */
typedef struct tutti_traffic_bytes {
  double bytes_inside, bytes_between;
} tutti_traffic_bytes;

/* One collective of the program: its participants, its algorithm and its predicted time. */
typedef struct tutti_collective {
  const char *name;
  const char *opcode; /* As the program spells it, such as all-gather-start. */
  tutti_op op;
  tutti_group_mode mode;
  int groups;                /* An index into the plan's group sets. */
  const tutti_groups *pairs; /* A permute's sources and targets, as ranks within each group. */
  tutti_reducer reducer;
  const tutti_scale *scale;  /* NULL if there is none. */
  int64_t bytes, executions; /* `executions` may be TUTTI_UNKNOWN_COUNT. */
  tutti_algorithm algorithm;
  tutti_protocol protocol;
  int channels;
  double time_us;
  tutti_source_location location;
  tutti_traffic_bytes traffic;
  int64_t channel_id;     /* 0 if the program gives none. Only collectives with equal ids match. */
  bool has_dynamic_root;  /* The last input of its start has the root of each output, as a rank. */
  bool is_packed;         /* Its operands, all of one type, are copied into one buffer and sent together. */
  bool has_own_algorithm; /* The user forced it, so the optimizer must keep it. Not saved in the plan file. */
  bool is_gathered;       /* It only collects the inputs of a reduction, for a compute thunk. Not saved. */
  int member_count;
  const char *const *members; /* The names of the program's collectives that it combines. */
  const char *wrapped_name;   /* If it is named after the async-start around it, its own name. Not saved. */
  const char *signature;      /* Its shapes and dimension in the program, as text. Older plan files have none. */
} tutti_collective;

static inline tutti_algorithm tutti_algorithm_to_run(const tutti_collective *collective) {
  return tutti_algorithm_is_executable(collective->algorithm) ? collective->algorithm : TUTTI_RING;
}

/* A send or a receive. thunks/comm/matching.h says which of them match. */
typedef struct tutti_transfer {
  const char *name;
  bool is_send;
  int64_t channel;
  tutti_stream_kind stream_kind;
  int groups;
  const tutti_groups *pairs; /* As ranks within each group. */
  const int64_t *bounds;     /* NULL, or for each pair the first and the last execution in which it takes place. */
  int64_t bytes, executions;
  double time_us; /* The cost is assigned to the send. */
  tutti_source_location location;
  tutti_traffic_bytes traffic;
  /* Its own index, or that of an earlier receive that occupies the same element of a loop's state or a branch's result.
   * It is -1 if a plan file omits it, and all such receives then share one queue. */
  int carried_with;
  const char *signature; /* The shape of its data, as text. Older plan files have none. */
} tutti_transfer;

/* The validation bounds of one pair, or NULL. */
static inline const int64_t *tutti_bounds_of(const tutti_transfer *transfer, int pair) {
  return transfer->bounds ? transfer->bounds + 2 * (size_t)pair : NULL;
}
static inline bool tutti_is_within(const int64_t *bounds, int64_t execution) {
  return !bounds || (bounds[0] <= execution && execution <= bounds[1]);
}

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
  tutti_stream_kind stream_kind : 8; /* Narrow, because a start is the largest part of every thunk. */
  const tutti_type *types;           /* The element type of each input. */
  int64_t row_bytes;                 /* For a ragged all-to-all, whose offsets and sizes count rows. */
} tutti_start;

/* How a thunk's time is estimated. A fusion has the highest kind among its ops. */
typedef enum tutti_compute_cost_kind {
  TUTTI_COMPUTE_COST_NONE, /* It launches nothing, or is priced with the thunk that it would be fused into. */
  TUTTI_COMPUTE_COST_MEMORY,
  TUTTI_COMPUTE_COST_STATED, /* The program states the cost. */
  TUTTI_COMPUTE_COST_MATMUL,
  TUTTI_COMPUTE_COST_ATTENTION,
  TUTTI_COMPUTE_COST_UNPRICED, /* Only its memory traffic is known. */
  TUTTI_COMPUTE_COST_TO_HOST,  /* A copy over the host link. Its bytes are those that cross. */
  TUTTI_COMPUTE_COST_FROM_HOST,
} tutti_compute_cost_kind;
extern const char *const tutti_compute_cost_kind_names[];
#define TUTTI_MAX_COMPUTE_COST 1e30

/* The cost of one execution of a thunk on its own device. */
typedef struct tutti_compute_cost {
  tutti_compute_cost_kind kind;
  double time_us, flops, bytes;
  double peak_us; /* The time of its FLOPs at the peak rate of their type. */
} tutti_compute_cost;

/* How a collective and compute slow each other while both run. */
typedef struct tutti_contention {
  double channel_share; /* The share of a device's compute rate that each channel takes. */
  double slowdown;      /* The share by which a collective takes longer beside compute. */
  double dispatch_us;   /* How long each channel waits for running kernels to free a processor. */
} tutti_contention;

enum { TUTTI_CONDITION, TUTTI_BODY };

/* Thunks form one list in preorder: the nested sequences of a control-flow thunk directly follow it. */
typedef struct tutti_thunk {
  tutti_thunk_kind kind;
  const char *name; /* The name of its HLO instruction. */
  int input_count, output_count;
  tutti_slice *inputs, *outputs;
  int line; /* With `metadata`, its location. Read that with tutti_thunk_location(). */
  int sequence_count;
  int *sequence_ends; /* The end index of each nested sequence. */
  union {
    tutti_start start;
    struct {
      int start_thunk; /* For any done. A recv-done has -1 if it completes the oldest receive of its queue. */
      int transfer;    /* For a send, a recv or their dones: an index into the plan's transfers. */
    };
    const tutti_transpose *transpose;
    bool is_explicit;   /* For a copy: the program has it as an instruction. Not saved in the plan file. */
    const void *data;   /* For a constant: the output's bytes, or NULL if the dump elided them. */
    int64_t most_trips; /* For a while: the trip limit, or -1 if only the condition ends the loop. */
    const tutti_compute_op *compute_op;
  };
  tutti_compute_cost compute_cost;
  /* For the simulation, where XLA would wait later than the plan does. A done or a host copy that records an event
   * holds nothing up. An empty call that awaits it does, for the oldest record. Events count from 1. */
  int records_event, awaits_event;
  const tutti_op_metadata *metadata; /* May be NULL. */
} tutti_thunk;

static inline bool tutti_thunk_has_compute_op(const tutti_thunk *thunk) { return thunk->kind >= TUTTI_THUNK_COMPUTE; }
static inline bool tutti_thunk_is_transfer(const tutti_thunk *thunk) {
  return thunk->kind >= TUTTI_THUNK_SEND && thunk->kind <= TUTTI_THUNK_RECV_DONE;
}
static inline bool tutti_thunk_is_communication(const tutti_thunk *thunk) {
  return thunk->kind == TUTTI_THUNK_START || thunk->kind == TUTTI_THUNK_SEND;
}
static inline bool tutti_thunk_crosses_host_link(const tutti_thunk *thunk) {
  return thunk->compute_cost.kind >= TUTTI_COMPUTE_COST_TO_HOST;
}
static inline bool tutti_thunk_is_done(const tutti_thunk *thunk) {
  return thunk->kind == TUTTI_THUNK_DONE || thunk->kind == TUTTI_THUNK_SEND_DONE ||
         thunk->kind == TUTTI_THUNK_RECV_DONE;
}
/* Indexes the inputs, and then the outputs. */
static inline tutti_slice *tutti_thunk_slice(const tutti_thunk *thunk, int index) {
  return index < thunk->input_count ? &thunk->inputs[index] : &thunk->outputs[index - thunk->input_count];
}
static inline bool tutti_thunk_has_roots(const tutti_thunk *thunk, const tutti_collective *collectives) {
  return thunk->kind == TUTTI_THUNK_START && collectives[thunk->start.collective].has_dynamic_root;
}
/* The roots operand of a start with a dynamic root. */
static inline tutti_slice tutti_start_roots(const tutti_thunk *start) { return start->inputs[start->output_count]; }
/* The first index of a nested sequence. With `sequence` equal to the count, it is the thunk's next sibling. */
static inline int tutti_sequence_start(const tutti_thunk *thunks, int index, int sequence) {
  return sequence ? thunks[index].sequence_ends[sequence - 1] : index + 1;
}
static inline int tutti_thunk_after(const tutti_thunk *thunks, int index) {
  return tutti_sequence_start(thunks, index, thunks[index].sequence_count);
}

struct tutti_plan {
  tutti_arena *arena;
  const char *name;
  tutti_grid grid;
  const int *global_ids;  /* By device; NULL if device d has id d. */
  tutti_device_mesh mesh; /* It has no axes unless the caller named them. */
  const char *topology;   /* The name of the topology that the costs are for. */
  int devices_per_node;
  tutti_library library;
  bool has_rccl;                          /* The topology's vendor library is RCCL, AMD's port of NCCL. */
  double tutti_step_us;                   /* As tutti_plan_info.tutti_step_time_us. */
  int64_t memory_bytes;                   /* Device memory in that topology; 0 if unknown. */
  int64_t staging_bytes;                  /* The result of tutti_plan_count_staging(). */
  bool is_scheduled;                      /* The order of the thunks is final. */
  bool is_reproducible;                   /* Every reduction uses a reproducible algorithm. */
  tutti_contention contention;            /* In that topology. */
  bool is_compiled_for_cpu;               /* And priced for a GPU. Not saved in the plan file. */
  const struct tutti_paths *paths;        /* See thunks/sim/paths.h. NULL if one device's simulation is enough. */
  tutti_step_time step;                   /* The result of tutti_simulate(). */
  const tutti_optimization *optimization; /* NULL unless the passes were run. */
  const struct tutti_measured *measured;  /* NULL without a profile. */
  const tutti_saving *savings;            /* One for each pass. */
  int note_count, group_set_count, collective_count, allocation_count, input_count, output_count, thunk_count;
  int transfer_count, graph_count, buffer_count;
  const char *warning;                /* Why the plan is probably not what the user meant, or NULL. */
  const char *ambiguity;              /* Which look-alike collectives could pair in more than one way, or NULL. */
  const char *unknown_attributes;     /* Lists those of collectives, or NULL. A plan with any cannot run. */
  int first_fallback, fallback_count; /* A range of the notes, as in tutti_plan_info. */
  const char *const *notes;           /* What was inferred or left out. */
  const tutti_groups *const *group_sets;
  const tutti_collective *collectives;
  const tutti_transfer *transfers;
  const tutti_compute_graph *const *graphs;
  const int64_t *allocations; /* Their sizes. */
  const bool *is_on_host;     /* By allocation: the program puts it in host memory. NULL if it puts none there. */
  const tutti_port *inputs, *outputs;
  const tutti_thunk *thunks;
  const char *refusal;    /* Why running it would give a wrong result, with the instruction's name; or NULL. */
  bool has_padded_result; /* A result is a dynamic array. Not saved. */
};

tutti_plan *tutti_plan_create_empty(void);
/* A shallow copy of `source`, whose parts the caller may replace. It may outlive `source`. */
tutti_plan *tutti_plan_derive(const tutti_plan *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_plan, tutti_plan_free)

static inline int tutti_plan_global_id(const tutti_plan *plan, int device) {
  return plan->global_ids ? plan->global_ids[device] : device;
}
/* For each global id below *out_count, its device or -1. The caller frees the list. */
int *tutti_plan_devices_by_id(const tutti_plan *plan, int *out_count);

/* How many nodes have a device of the plan. */
int tutti_plan_node_count(const tutti_plan *plan);
/* Its opcode, custom-call target, collective operation or else its kind. The caller frees the text. */
char *tutti_thunk_operation(const tutti_plan *plan, const tutti_thunk *thunk);

/* A nonzero hash of a start's channel id, operation, shapes and layouts. Two starts may match only if their signatures
 * are equal. Different starts match when devices take different branches. */
uint32_t tutti_start_signature(const tutti_plan *plan, const tutti_thunk *thunk);
/* What the thunk itself records. Communication has its location in the plan's lists instead. */
static inline tutti_source_location tutti_own_location(const tutti_thunk *thunk) {
  const tutti_op_metadata metadata = thunk->metadata ? *thunk->metadata : (tutti_op_metadata){0};
  return (tutti_source_location){metadata.op_name, metadata.source, thunk->line};
}
/* In older plan files, only starts, sends, recvs and their dones have a location. */
tutti_source_location tutti_thunk_location(const tutti_plan *plan, const tutti_thunk *thunk);

/* Fails unless the device is in one of the collective's groups. */
TUTTI_MUST_USE tutti_error *tutti_plan_find_rank(const tutti_plan *plan, const tutti_collective *collective, int device,
                                                 int *out_group, int *out_rank);

/* The index of the nth send among the transfers. */
int tutti_plan_nth_send(const tutti_plan *plan, int nth);

static inline bool tutti_allocation_is_on_host(const tutti_plan *plan, int allocation) {
  return plan->is_on_host && plan->is_on_host[allocation];
}
static inline bool tutti_slice_is_on_host(const tutti_plan *plan, tutti_slice slice) {
  return tutti_allocation_is_on_host(plan, slice.allocation);
}
/* Peak device memory, which is the allocations there plus staging, and the allocations on the host. Both are capped at
 * 2^62. */
int64_t tutti_plan_device_bytes(const tutti_plan *plan);
int64_t tutti_plan_host_bytes(const tutti_plan *plan);

/* The library that the times are for, as its makers write it. */
static inline const char *tutti_plan_library_name(const tutti_plan *plan) {
  return plan->library == TUTTI_LIBRARY_TUTTI ? "tutti" : plan->has_rccl ? "RCCL" : "NCCL";
}

/* Checks that the plan is consistent, so that a run stays within its buffers and has no data race. All indices must
 * already be in range. */
TUTTI_MUST_USE tutti_error *tutti_plan_verify(const tutti_plan *plan);

#endif
