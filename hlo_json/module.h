/* The HLO module that all three readers build, and the functions that build and query it. One arena owns all of it. */
#ifndef TUTTI_HLO_JSON_MODULE_H
#define TUTTI_HLO_JSON_MODULE_H

#include "base/hash_set.h"
#include "base/hlo/attribute.h"
#include "base/hlo/collective.h"
#include "base/hlo/opcode.h"
#include "base/json/json.h"
#include "base/names.h"
#include "tutti/module.h"

/* How tutti treats an instruction. */
typedef enum tutti_hlo_kind {
  TUTTI_HLO_OTHER, /* Stored, but not interpreted by the readers. */
  TUTTI_HLO_PARAMETER,
  TUTTI_HLO_CONSTANT,
  TUTTI_HLO_TUPLE,
  TUTTI_HLO_GET_TUPLE_ELEMENT,
  TUTTI_HLO_COPY,
  TUTTI_HLO_RESHAPE,
  TUTTI_HLO_BITCAST,
  TUTTI_HLO_REPLICA_ID,
  TUTTI_HLO_PARTITION_ID,
  TUTTI_HLO_COLLECTIVE,
  TUTTI_HLO_COLLECTIVE_START, /* all-gather-start, reduce-scatter-start and so on. */
  TUTTI_HLO_ASYNC_START,      /* async-start, or its shorthand around anything but a collective. */
  TUTTI_HLO_ASYNC_UPDATE,
  TUTTI_HLO_DONE, /* The done of either kind of start. */
  TUTTI_HLO_SEND, /* A send with source-target pairs. One without is OTHER. */
  TUTTI_HLO_RECV,
} tutti_hlo_kind;

typedef struct tutti_computation tutti_computation;
typedef struct tutti_instruction tutti_instruction;

typedef struct tutti_callee {
  const char *role; /* The attribute that names it, such as to_apply or body. */
  tutti_computation *computation;
} tutti_callee;

/* One array leaf of a constant. */
typedef struct tutti_literal {
  const tutti_shape *shape; /* The layout of `data`. It may differ from the instruction's. */
  const void *data;         /* NULL if the values are elided, as in {...}. */
} tutti_literal;

/* The attributes of a collective. */
typedef struct tutti_hlo_collective {
  tutti_op op;
  bool has_channel, use_global_device_ids;
  bool has_dynamic_root;      /* If so, the last operand holds each operand's root. */
  int64_t channel_id;         /* 0 if it has none. */
  int dimension;              /* -1 if there is none. */
  const tutti_groups *groups; /* NULL if absent or empty. Equal text shares one object. */
  const tutti_groups *pairs;
  const tutti_scale *scale; /* Only tutti JSON can give one. */
} tutti_hlo_collective;

/* The attributes of a send or a receive. */
typedef struct tutti_hlo_transfer {
  tutti_hlo_collective permute; /* Its pairs and mode, as a collective-permute has them. */
  int64_t channel;
  const int64_t *bounds; /* Validation bounds: each pair's first and last active execution. May be NULL. */
} tutti_hlo_transfer;

/* A module's memory is mostly these, so the fields are narrow and leave no gaps. */
struct tutti_instruction {
  const char *name, *opcode;
  tutti_opcode code : 8, stem : 8; /* `stem` is the opcode without -start, -update or -done. */
  tutti_opcode reducer : 8;        /* tutti JSON's "reduce", or 0. The verifier builds to_apply from it. */
  tutti_hlo_kind kind : 6;
  bool has_unknown_attributes : 1; /* See unknown_attributes.h. */
  bool is_read_in_flight : 1;      /* A start that has users other than its updates and its done. */
  int operand_count, callee_count, attribute_count;
  int predecessor_count; /* Control predecessors. They follow the operands in `operands`. */
  int index;             /* Its position in parent->instructions. */
  int line, column;      /* In JSON, `line` is the index in the list as written. */
  tutti_instruction **operands;
  const tutti_shape *shape; /* NULL until the verifier infers it, if the input gave none. */
  tutti_computation *parent;
  tutti_callee *callees;
  const tutti_attribute *attributes; /* Instructions may share the list, and its texts. */
  union {
    int number; /* A parameter's number, or a get-tuple-element's index. */
    const tutti_literal *literals;
    tutti_hlo_collective *collective;
    tutti_hlo_transfer *transfer;
  };
};

_Static_assert(TUTTI_OPCODE_COUNT <= 1 << 8, "An opcode fits its field.");

/* Most computations are reducers and small fusions, whose instructions fit in `first`. */
typedef struct tutti_instruction_list {
  void **items;
  guint len;
  void *first[4];
} tutti_instruction_list;

struct tutti_computation {
  const char *name;
  const char *json_path; /* The path of its instruction list; NULL in HLO text. */
  tutti_module *module;
  int index; /* Its position in module->computations. */
  int parameter_count;
  tutti_instruction_list *instructions; /* In execution order, so operands precede their users. */
  tutti_instruction *root;
  tutti_instruction **parameters; /* By number. */
  const tutti_instruction *loop;  /* A while whose body this is, or NULL. Set by the verifier. */
};

enum { TUTTI_FILE_NAMES, TUTTI_FUNCTION_NAMES, TUTTI_FILE_LOCATIONS, TUTTI_STACK_FRAMES, TUTTI_SOURCE_TABLES };

struct tutti_module {
  tutti_arena *arena;
  const char *file, *name;
  tutti_grid grid;
  GHashTable *unknown_attributes; /* Their names, by the address of the instruction's name. NULL if there are none. */
  bool grid_is_inferred;
  bool is_tutti_json;      /* Otherwise it is one of XLA's modules. */
  bool is_scheduled;       /* The instruction order is final: XLA's schedule, or the order of tutti JSON. */
  int64_t constant_bytes;  /* Allocated by tutti_literal_allocate(). */
  int64_t group_ids;       /* Counted by tutti_module_count_group_ids(). */
  tutti_hash_set opcodes;  /* Caches the classification of each opcode string. */
  tutti_hash_set interned; /* What tutti_module_intern() has copied. */
  GPtrArray *computations; /* Callees come before their callers. */
  tutti_computation *entry;
  bool grid_is_overridden;                    /* The caller's device counts differ from those that the input states. */
  GArray *source_tables[TUTTI_SOURCE_TABLES]; /* Spans: the rows that metadata refers to. */
  const char *alias_text;
  const tutti_instruction *tiled_alias; /* A parameter whose aliasing with a result depends on tiling. */
  int *aliased_inputs;                  /* For each result leaf, the parameter leaf that it aliases, or -1. */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_module, tutti_module_free)

/* Building a module. Names and roles must live as long as the module. */
tutti_module *tutti_module_create(const char *file);
tutti_computation *tutti_module_add(tutti_module *module, const char *name);
tutti_instruction *tutti_computation_add(tutti_computation *computation, const char *name, const char *opcode);
/* The same, with the opcode and the shape of another instruction. */
tutti_instruction *tutti_computation_add_like(tutti_computation *computation, const char *name,
                                              const tutti_instruction *model);
/* Returns a copy that ends with NUL and lives as long as the module. Equal bytes share one, since a program repeats
 * most of its attributes in every layer. */
tutti_span tutti_module_intern(tutti_module *module, tutti_span bytes);
/* Interns the list, whose texts must live as long as the module. */
void tutti_instruction_set_attributes(tutti_instruction *instruction, const tutti_attribute *attributes, guint count);
void tutti_instruction_set_operands(tutti_instruction *instruction, void *const *operands, guint count);
void tutti_instruction_add_callee(tutti_instruction *instruction, const char *role, tutti_computation *callee);

/* Allocates row-major storage for a constant, within the module's limit. The input's size does not bound it, since a
 * splat is one number. */
TUTTI_MUST_USE tutti_error *tutti_literal_allocate(tutti_module *module, const tutti_shape *shape,
                                                   tutti_literal *literal, char **out_data);
/* Counts the ids of newly expanded groups against the module's limit. `groups` may be NULL. */
TUTTI_MUST_USE tutti_error *tutti_module_count_group_ids(tutti_module *module, const tutti_groups *groups);

static inline tutti_instruction *tutti_instruction_at(const tutti_computation *computation, guint index) {
  return computation->instructions->items[index];
}
static inline tutti_arena *tutti_arena_of(const tutti_instruction *instruction) {
  return instruction->parent->module->arena;
}
static inline bool tutti_instruction_is(const tutti_instruction *instruction, tutti_opcode code) {
  return instruction->code == code;
}
static inline bool tutti_is_collective(const tutti_instruction *instruction) {
  return instruction->kind == TUTTI_HLO_COLLECTIVE || instruction->kind == TUTTI_HLO_COLLECTIVE_START;
}
static inline bool tutti_is_start(const tutti_instruction *instruction) {
  return instruction->kind == TUTTI_HLO_COLLECTIVE_START || instruction->kind == TUTTI_HLO_ASYNC_START;
}
static inline bool tutti_is_update_or_done(const tutti_instruction *instruction) {
  return instruction->kind == TUTTI_HLO_ASYNC_UPDATE || instruction->kind == TUTTI_HLO_DONE;
}
static inline bool tutti_is_transfer(const tutti_instruction *instruction) {
  return instruction->kind == TUTTI_HLO_SEND || instruction->kind == TUTTI_HLO_RECV;
}
/* The effect of a bitcast on a tiled layout depends on the tile sizes, which tutti does not store. */
static inline bool tutti_is_tiled_bitcast(const tutti_instruction *instruction) {
  return instruction->kind == TUTTI_HLO_BITCAST &&
         (instruction->shape->tiled || instruction->operands[0]->shape->tiled);
}
bool tutti_is_host_transfer(const tutti_instruction *instruction);
/* Whether it is call-start or fusion-start. */
bool tutti_is_call_or_fusion_start(const tutti_instruction *start);
/* The shape of the data of a send or a receive. */
const tutti_shape *tutti_transferred_shape(const tutti_instruction *instruction);

/* These return NULL if the instruction has no such part. The caller frees a frontend attribute's text. */
char *tutti_frontend_attribute(const tutti_instruction *instruction, const char *key);
/* A branch of a conditional. The true branch has index 0. */
const tutti_computation *tutti_conditional_branch(const tutti_instruction *conditional, int index);
static inline const tutti_span *tutti_instruction_attribute(const tutti_instruction *instruction, const char *name) {
  return tutti_attribute_find(instruction->attributes, instruction->attribute_count, name);
}
const tutti_computation *tutti_instruction_callee(const tutti_instruction *instruction, const char *role);

/* Returns the collective if `start` is an async-start around exactly one collective, else NULL. */
const tutti_instruction *tutti_wrapped_collective(const tutti_instruction *start);
tutti_group_mode tutti_collective_mode(const tutti_hlo_collective *collective);
/* The result shape of a collective, or of a start's done. NULL if the start's shape has no result. */
const tutti_shape *tutti_result_shape(const tutti_instruction *instruction);

/* Prefixes `error` with the instruction's position and name. NULL passes through. */
TUTTI_MUST_USE tutti_error *tutti_instruction_locate(const tutti_instruction *instruction, tutti_error *error);

#endif
