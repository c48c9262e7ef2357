/* Copies what the evaluator and the cost model need from instructions and their callees. */
#include "planner/analysis/compute_ops.h"

#include "hlo_json/opcode_spelling.h"
#include "thunks/eval/transpose.h"

tutti_op_converter tutti_op_converter_init(const tutti_module *module, tutti_arena *arena) {
  return (tutti_op_converter){arena, g_ptr_array_new(),
                              .graph_of = g_new0(const tutti_compute_graph *, module->computations->len)};
}

void tutti_op_converter_clear(tutti_op_converter *ops) {
  g_ptr_array_unref(ops->graphs);
  g_free(ops->graph_of);
  tutti_hash_set_clear(&ops->shared);
}

/* Attributes that do not affect the result are dropped. They are most of a dump's text. */
static bool affects_result(tutti_span name) {
  static const char *const others[] = {
      "metadata", "sharding", "control-predecessors", "control_predecessor_ids", "statistics", "origin", "index", NULL};
  const int first = name.length ? *name.start : 0; /* This runs for every attribute of a module. */
  for (const char *const *other = others; *other; other++)
    if (**other == first && tutti_span_is(name, *other)) return false;
  for (const char *const *role = tutti_callee_roles; *role; role++)
    if (**role == first && tutti_span_is(name, *role)) return false;
  return true;
}

/* The attributes to keep usually come first, and then need no copy. */
static void keep_attributes(tutti_arena *arena, const tutti_instruction *instruction, tutti_compute_op *op) {
  tutti_attribute *copy = NULL;
  for (int i = 0; i < instruction->attribute_count; i++) {
    if (!affects_result(instruction->attributes[i].name)) continue;
    if (!copy && i > op->attribute_count)
      copy = tutti_arena_copy(arena, instruction->attributes, (size_t)instruction->attribute_count, sizeof *copy);
    if (copy) copy[op->attribute_count] = instruction->attributes[i];
    op->attribute_count++;
  }
  op->attributes = copy ? copy : instruction->attributes;
}

static const tutti_compute_graph *graph_of(tutti_op_converter *ops, const tutti_computation *computation);

static void fill_op(tutti_op_converter *ops, const tutti_instruction *instruction, tutti_compute_op *op) {
  const tutti_shape **shapes = tutti_arena_new(ops->arena, const tutti_shape *, (size_t)instruction->operand_count);
  const tutti_compute_graph **callees =
      tutti_arena_new(ops->arena, const tutti_compute_graph *, (size_t)instruction->callee_count);
  *op = (tutti_compute_op){instruction->name,
                           instruction->opcode,
                           instruction->shape,
                           instruction->operand_count,
                           .callee_count = instruction->callee_count,
                           .operand_shapes = shapes,
                           .callees = callees,
                           .code = instruction->code};
  for (int i = 0; i < instruction->operand_count; i++) shapes[i] = instruction->operands[i]->shape;
  keep_attributes(ops->arena, instruction, op);
  for (int i = 0; i < instruction->callee_count; i++) callees[i] = graph_of(ops, instruction->callees[i].computation);
  /* The op keeps no roles, so a pair of callees goes in XLA's order. */
  if (op->callee_count == 2 &&
      g_strv_contains((const char *[]){"scatter", "false_computation", NULL}, instruction->callees->role)) {
    callees[1] = callees[0];
    callees[0] = graph_of(ops, instruction->callees[1].computation);
  }
  if (instruction->kind == TUTTI_HLO_PARAMETER || instruction->kind == TUTTI_HLO_GET_TUPLE_ELEMENT)
    op->number = instruction->number;
  if (tutti_is_tiled_bitcast(instruction)) { /* A saved shape has no tiles, so the opcode records this. */
    op->code = TUTTI_OPCODE_BITCAST_OF_TILES;
    op->opcode = tutti_opcode_name(op->code);
  }
  if (instruction->kind != TUTTI_HLO_CONSTANT || !tutti_shape_is_array(op->shape) || !instruction->literals->data)
    return;
  const tutti_shape *plain = tutti_shape_plain(ops->arena, op->shape);
  void *data = tutti_arena_alloc(ops->arena, (size_t)plain->bytes, 1);
  tutti_eval_relayout(instruction->literals->shape, instruction->literals->data, plain, data);
  op->data = data;
}

static const tutti_compute_graph *graph_of(tutti_op_converter *ops, const tutti_computation *computation) {
  if (ops->graph_of[computation->index]) return ops->graph_of[computation->index];
  tutti_compute_graph *graph = tutti_arena_new(ops->arena, tutti_compute_graph, 1);
  tutti_compute_op *list = tutti_arena_new(ops->arena, tutti_compute_op, computation->instructions->len);
  for (guint i = 0; i < computation->instructions->len; i++) {
    const tutti_instruction *instruction = tutti_instruction_at(computation, i);
    int *operands = tutti_arena_new(ops->arena, int, (size_t)instruction->operand_count);
    fill_op(ops, instruction, &list[i]);
    for (int k = 0; k < instruction->operand_count; k++) operands[k] = instruction->operands[k]->index;
    list[i].operands = operands;
  }
  *graph = (tutti_compute_graph){computation->name, (int)ops->graphs->len,
                                 .op_count = (int)computation->instructions->len, computation->root->index, list};
  g_ptr_array_add(ops->graphs, graph);
  return ops->graph_of[computation->index] = graph;
}

tutti_compute_op *tutti_compute_op_of(tutti_op_converter *ops, const tutti_instruction *instruction) {
  tutti_compute_op *op = tutti_arena_new(ops->arena, tutti_compute_op, 1);
  fill_op(ops, instruction, op);
  return op;
}

enum { MAX_SHARED_ATTRIBUTES = 16 };

/* What an instruction's op consists of. The readers share equal shapes and texts, so only addresses are compared. */
typedef struct op_key {
  const tutti_instruction *instruction;
  int attribute_count;
  tutti_attribute attributes[MAX_SHARED_ATTRIBUTES];
} op_key;

/* Fills the key, and returns its hash. */
static uint64_t make_key(const tutti_instruction *instruction, op_key *key) {
  uint64_t hash = tutti_hash_int((uintptr_t)instruction->opcode << 16, (uintptr_t)instruction->shape);
  for (int i = 0; i < instruction->operand_count; i++)
    hash = tutti_hash_int(hash, (uintptr_t)instruction->operands[i]->shape);
  key->instruction = instruction;
  key->attribute_count = 0;
  for (int i = 0; i < instruction->attribute_count; i++) {
    const tutti_attribute each = instruction->attributes[i];
    if (!affects_result(each.name)) continue;
    key->attributes[key->attribute_count++] = each;
    hash = tutti_hash_int(tutti_hash_int(hash, (uintptr_t)each.name.start), (uintptr_t)each.value.start);
  }
  return hash;
}

static bool has_key(const void *item, const void *wanted) {
  const tutti_compute_op *op = item;
  const op_key *key = wanted;
  const tutti_instruction *instruction = key->instruction;
  if (op->opcode != instruction->opcode || op->shape != instruction->shape ||
      op->operand_count != instruction->operand_count || op->attribute_count != key->attribute_count)
    return false;
  for (int i = 0; i < op->operand_count; i++)
    if (op->operand_shapes[i] != instruction->operands[i]->shape) return false;
  return !op->attribute_count ||
         memcmp(op->attributes, key->attributes, (size_t)op->attribute_count * sizeof *op->attributes) == 0;
}

const tutti_compute_op *tutti_shared_op_of(tutti_op_converter *ops, const tutti_instruction *instruction) {
  /* A callee seldom has two callers, and the other kinds and constants are more than their attributes. */
  if (instruction->kind != TUTTI_HLO_OTHER || instruction->code == TUTTI_OPCODE_CONSTANT || instruction->callee_count ||
      instruction->attribute_count > MAX_SHARED_ATTRIBUTES)
    return tutti_compute_op_of(ops, instruction);
  op_key key;
  const uint64_t hash = make_key(instruction, &key);
  const tutti_compute_op *op = tutti_hash_set_find(&ops->shared, hash, has_key, &key);
  if (!op) tutti_hash_set_add(&ops->shared, hash, op = tutti_compute_op_of(ops, instruction));
  return op;
}
