/* The module that every input form gives, and the builder that the readers use. All of it lives in one arena. */
#ifndef TUTTI_HLO_JSON_MODULE_H
#define TUTTI_HLO_JSON_MODULE_H

#include "base/hlo/attribute.h"
#include "base/hlo/collective.h"
#include "base/hlo/opcode.h"
#include "base/json/json.h"
#include "base/names.h"
#include "tutti/module.h"

/* What tutti makes of an opcode. */
typedef enum tutti_hlo_kind {
  TUTTI_HLO_OTHER, /* Kept, not interpreted. */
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
  TUTTI_HLO_COLLECTIVE_START, /* all-gather-start and its like. */
  TUTTI_HLO_ASYNC_START,      /* async-start, or its shorthand around anything but a collective. */
  TUTTI_HLO_ASYNC_UPDATE,
  TUTTI_HLO_DONE, /* Of either kind of start. */
  TUTTI_HLO_SEND, /* One that says which devices talk. */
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
  const tutti_shape *shape; /* The layout that `data` is in, which need not be the instruction's. */
  const void *data;         /* NULL if the program left the values out. */
} tutti_literal;

/* The attributes of a collective. */
typedef struct tutti_hlo_collective {
  tutti_op op;
  bool has_channel, use_global_device_ids;
  bool has_dynamic_root;      /* Then the last operand has the root of each other one. */
  int64_t channel_id;         /* 0 if it has none. */
  int dimension;              /* -1 if there is none. */
  const tutti_groups *groups; /* NULL if absent or empty. Equal spellings share one object. */
  const tutti_groups *pairs;
  const tutti_scale *scale; /* Only tutti JSON can give one. */
} tutti_hlo_collective;

/* The attributes of a send or a receive. */
typedef struct tutti_hlo_transfer {
  tutti_hlo_collective route; /* As if it were a permute. */
  int64_t channel;
  const int64_t *bounds; /* NULL, or for each pair the first and the last execution in which it takes place. */
} tutti_hlo_transfer;

struct tutti_instruction {
  const char *name, *opcode;
  tutti_opcode code, stem; /* The stem lacks any -start, -update or -done. */
  tutti_hlo_kind kind;
  const tutti_shape *shape; /* NULL until the verifier infers it, if the input gave none. */
  tutti_computation *parent;
  int index;        /* In the parent's instructions. */
  int line, column; /* In HLO text. In JSON, `line` is the position in the list as it was written. */
  int operand_count, callee_count, attribute_count;
  int predecessor_count; /* Control predecessors, which follow the operands in their list. */
  tutti_instruction **operands;
  tutti_callee *callees;
  const tutti_attribute *attributes;
  bool is_read_in_flight;         /* Of a start: something other than its updates and its done uses it. */
  const char *reducer_opcode;     /* From tutti JSON's "reduce". The verifier makes the to_apply computation from it. */
  const char *unknown_attributes; /* Their names, or NULL. See unknown_attributes.h. */
  union {
    int number; /* Of a parameter, or the index of a get-tuple-element. */
    const tutti_literal *literals;
    tutti_hlo_collective *collective;
    tutti_hlo_transfer *transfer;
  };
};

struct tutti_computation {
  const char *name;
  const char *json_path; /* Of its list of instructions; NULL in HLO text. */
  tutti_module *module;
  int index;               /* In the module's computations. */
  GPtrArray *instructions; /* In the order of execution, so operands come first. */
  tutti_instruction *root;
  int parameter_count;
  tutti_instruction **parameters; /* By number. */
  const tutti_instruction *loop;  /* A while that has it as its body, or NULL. The verifier finds it. */
};

enum { TUTTI_FILE_NAMES, TUTTI_FUNCTION_NAMES, TUTTI_FILE_LOCATIONS, TUTTI_STACK_FRAMES, TUTTI_SOURCE_TABLES };

struct tutti_module {
  tutti_arena *arena;
  const char *file, *name;
  tutti_grid grid;
  bool grid_is_inferred;
  bool is_scheduled; /* The order of the instructions is final: XLA's schedule, or the author's own in tutti JSON. */
  int64_t constant_bytes;  /* Given out by tutti_literal_allocate(). */
  int64_t group_ids;       /* Counted by tutti_module_admit_groups(). */
  GHashTable *opcodes;     /* What each spelling so far has meant. */
  GPtrArray *computations; /* Callees come before their callers. */
  tutti_computation *entry;
  bool grid_is_overruled; /* The caller gave counts, which may not be those that it was compiled for. */
  GArray *source_tables[TUTTI_SOURCE_TABLES]; /* Of spans: the rows that metadata refers to. */
  const char *alias_text;
  const tutti_instruction *tiled_alias; /* A parameter whose place a result takes in a way that depends on tiles. */
  int *aliased_inputs; /* For each leaf of the result: that of the parameters whose place it takes, or -1. */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_module, tutti_module_free)

/* The builder. Names and roles must live as long as the module. */
tutti_module *tutti_module_create(const char *file);
tutti_computation *tutti_module_add(tutti_module *module, const char *name);
tutti_instruction *tutti_computation_add(tutti_computation *computation, const char *name, const char *opcode);
void tutti_instruction_set_operands(tutti_instruction *instruction, void *const *operands, guint count);
void tutti_instruction_add_callee(tutti_instruction *instruction, const char *role, tutti_computation *callee);

/* Row-major room for a constant whose size the text does not bound, since one number may fill it. */
TUTTI_MUST_USE tutti_error *tutti_literal_allocate(tutti_module *module, const tutti_shape *shape,
                                                   tutti_literal *literal, char **out_data);
/* Counts newly expanded groups, or NULL, against their limit. */
TUTTI_MUST_USE tutti_error *tutti_module_admit_groups(tutti_module *module, const tutti_groups *groups);

static inline tutti_instruction *tutti_instruction_at(const tutti_computation *computation, guint index) {
  return computation->instructions->pdata[index];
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

static inline bool tutti_is_transfer(const tutti_instruction *instruction) {
  return instruction->kind == TUTTI_HLO_SEND || instruction->kind == TUTTI_HLO_RECV;
}
/* What a bitcast does to tiled memory depends on the tiles, which tutti does not keep. */
static inline bool tutti_is_tiled_bitcast(const tutti_instruction *instruction) {
  return instruction->kind == TUTTI_HLO_BITCAST &&
         (instruction->shape->tiled || instruction->operands[0]->shape->tiled);
}
bool tutti_is_host_transfer(const tutti_instruction *instruction);
/* Whether it is call-start or fusion-start. */
bool tutti_calls_in_shorthand(const tutti_instruction *start);
/* The data of a send or a receive. */
const tutti_shape *tutti_transferred_shape(const tutti_instruction *instruction);

/* These give NULL for what the instruction does not have. The caller frees the text. */
char *tutti_instruction_frontend(const tutti_instruction *instruction, const char *key);
/* Of a conditional, where the true branch is the first. */
const tutti_computation *tutti_branch_of(const tutti_instruction *conditional, int index);
const tutti_span *tutti_instruction_attribute(const tutti_instruction *instruction, const char *name);
const tutti_computation *tutti_instruction_callee(const tutti_instruction *instruction, const char *role);

/* If `start` is an async-start that does nothing but one collective on its operands, that collective; else NULL. */
const tutti_instruction *tutti_wrapped_collective(const tutti_instruction *start);
tutti_group_mode tutti_collective_mode(const tutti_hlo_collective *collective);
/* What a collective or a start gives in the end, without the start's wrapping; NULL if its shape has no such part. */
const tutti_shape *tutti_final_shape(const tutti_instruction *instruction);

/* Gives `error` the instruction's place and name. Success passes through. */
TUTTI_MUST_USE tutti_error *tutti_instruction_locate(const tutti_instruction *instruction, tutti_error *error);

#endif
