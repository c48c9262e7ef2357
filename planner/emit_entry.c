/* The walk over the entry computation, and the thunks of everything but collectives. */
#include <string.h>

#include "eval/transpose.h"
#include "planner/emitter.h"

typedef struct outcome {
  const tutti_value *leaves;
  const tutti_in_flight *in_flight; /* Instead, for a start that tutti interprets. */

} outcome;

typedef struct walk {
  tutti_emitter *emitter;
  GHashTable *index_of;
  outcome *outcomes; /* By instruction index. */
  GPtrArray *shapes;
} walk;

static const tutti_value *operand_leaves(const walk *walk, const tutti_instruction *instruction, int operand) {
  return walk->outcomes[instruction->operands[operand]->index].leaves;
}

static tutti_value *new_values(const walk *walk, int count) {
  return tutti_arena_new(walk->emitter->scratch, tutti_value, (size_t)count);
}

/* Valid until the next call. */
static const tutti_shape **leaf_shapes(const walk *walk, const tutti_shape *shape) {
  g_ptr_array_set_size(walk->shapes, 0);
  tutti_shape_collect_leaves(shape, walk->shapes);
  return (const tutti_shape **)walk->shapes->pdata;
}

static tutti_value *fresh_leaves(const walk *walk, const tutti_shape *shape) {
  const tutti_shape **shapes = leaf_shapes(walk, shape);
  tutti_value *leaves = new_values(walk, shape->leaves);
  for (int i = 0; i < shape->leaves; i++)
    leaves[i] = (tutti_value){shapes[i], tutti_emit_buffer(walk->emitter, shapes[i]->bytes)};
  return leaves;
}

static const tutti_value *member_leaves(const tutti_value *leaves, const tutti_shape *tuple, int member) {
  for (int i = 0; i < member; i++) leaves += tuple->members[i]->leaves;
  return leaves;
}

static const tutti_value *emit_tuple(const walk *walk, const tutti_instruction *tuple) {
  tutti_value *leaves = new_values(walk, tuple->shape->leaves), *next = leaves;
  for (int i = 0; i < tuple->operand_count; next += tuple->operands[i++]->shape->leaves)
    memcpy(next, operand_leaves(walk, tuple, i), (size_t)tuple->operands[i]->shape->leaves * sizeof *next);
  return leaves;
}

static const tutti_value *emit_copy(const walk *walk, const tutti_instruction *copy) {
  const tutti_shape **shapes = leaf_shapes(walk, copy->shape);
  tutti_value *leaves = new_values(walk, copy->shape->leaves);
  for (int i = 0; i < copy->shape->leaves; i++)
    leaves[i] = tutti_emit_copy(walk->emitter, operand_leaves(walk, copy, 0)[i], shapes[i]);
  return leaves;
}

static const tutti_value *emit_constant(const walk *walk, const tutti_instruction *constant) {
  const tutti_value *leaves = fresh_leaves(walk, constant->shape);
  for (int i = 0; i < constant->shape->leaves; i++) {
    const tutti_literal *literal = &constant->literals[i];
    void *data = literal->data ? tutti_arena_alloc(walk->emitter->plan->arena, (size_t)leaves[i].slice.size, 1) : NULL;
    if (data) tutti_eval_relayout(literal->shape, literal->data, leaves[i].shape, data);
    tutti_emit(walk->emitter, TUTTI_THUNK_CONSTANT, NULL, 0, &leaves[i].slice, 1)->data = data;
  }
  return leaves;
}

static const tutti_value *emit_id(const walk *walk, const tutti_instruction *instruction, tutti_thunk_kind kind) {
  const tutti_value *id = fresh_leaves(walk, instruction->shape);
  tutti_emit(walk->emitter, kind, NULL, 0, &id->slice, 1);
  return id;
}

/* The operand's memory, once it is laid out as `before`, is read as `after`. */
static const tutti_value *reinterpret(const walk *walk, const tutti_instruction *instruction, const tutti_shape *before,
                                      const tutti_shape *after) {
  tutti_value *value = new_values(walk, 1);
  *value =
      (tutti_value){after, tutti_emit_in_layout(walk->emitter, *operand_leaves(walk, instruction, 0), before).slice};
  return value;
}

static const tutti_value *emit_reshape(const walk *walk, const tutti_instruction *reshape) {
  const tutti_shape *operand = operand_leaves(walk, reshape, 0)->shape;
  return reinterpret(walk, reshape, tutti_shape_row_major(walk->emitter->scratch, operand, operand->element_bits),
                     tutti_shape_row_major(walk->emitter->scratch, reshape->shape, operand->element_bits));
}

static const tutti_value *emit_compute(const walk *walk, const tutti_instruction *instruction) {
  g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(tutti_slice));
  for (int operand = 0; operand < instruction->operand_count; operand++) {
    const tutti_shape *declared = instruction->operands[operand]->shape, **shapes = leaf_shapes(walk, declared);
    for (int i = 0; i < declared->leaves; i++) {
      const tutti_value value =
          tutti_emit_in_layout(walk->emitter, operand_leaves(walk, instruction, operand)[i], shapes[i]);
      g_array_append_val(slices, value.slice);
    }
  }
  const int inputs = (int)slices->len, outputs = instruction->shape->leaves;
  const tutti_value *leaves = fresh_leaves(walk, instruction->shape);
  for (int i = 0; i < outputs; i++) g_array_append_val(slices, leaves[i].slice);
  const tutti_slice *all = (void *)slices->data;
  tutti_emit(walk->emitter, TUTTI_THUNK_COMPUTE, all, inputs, outputs ? all + inputs : NULL, outputs)->opcode =
      tutti_arena_strdup(walk->emitter->plan->arena, instruction->opcode);
  return leaves;
}

/* XLA marks a start that has nothing to overlap with, on the wrapper or on what it wraps. */
static bool is_marked_sync(const tutti_instruction *instruction) {
  g_autoptr(json_t) config = tutti_instruction_backend_config(instruction);
  return json_is_true(json_object_get(json_object_get(config, "collective_backend_config"), "is_sync"));
}

/* `outer` is the collective itself, or the async-start that wraps it. */
static const tutti_in_flight *emit_start(const walk *walk, const tutti_instruction *outer,
                                         const tutti_instruction *collective) {
  tutti_value *operands = new_values(walk, collective->operand_count);
  for (int i = 0; i < collective->operand_count; i++)
    operands[i] = *operand_leaves(walk, outer, outer == collective ? i : collective->operands[i]->number);
  const bool is_async = tutti_is_start(outer) && !is_marked_sync(outer) && !is_marked_sync(collective);
  const tutti_start start = {.collective = GPOINTER_TO_INT(g_hash_table_lookup(walk->index_of, collective)) - 1,
                             .is_async = is_async,
                             .stream_kind = is_async && collective->collective->op == TUTTI_PERMUTE
                                                ? TUTTI_STREAM_P2P0
                                                : TUTTI_STREAM_COLLECTIVE};
  return tutti_emit_start(walk->emitter, collective, operands, start);
}

static const tutti_value *emit_done(const walk *walk, const tutti_instruction *done) {
  const outcome *start = &walk->outcomes[done->operands[0]->index];
  return start->in_flight ? tutti_emit_done(walk->emitter, start->in_flight)
                          : member_leaves(start->leaves, done->operands[0]->shape, 1);
}

static const tutti_value *emit_value(const walk *walk, const tutti_instruction *instruction) {
  const tutti_shape *operand = instruction->operand_count ? instruction->operands[0]->shape : instruction->shape;
  switch (instruction->kind) {
    case TUTTI_HLO_CONSTANT: return emit_constant(walk, instruction);
    case TUTTI_HLO_TUPLE: return emit_tuple(walk, instruction);
    case TUTTI_HLO_GET_TUPLE_ELEMENT:
      return member_leaves(operand_leaves(walk, instruction, 0), operand, instruction->number);
    case TUTTI_HLO_COPY: return emit_copy(walk, instruction);
    case TUTTI_HLO_RESHAPE: return emit_reshape(walk, instruction);
    case TUTTI_HLO_BITCAST: /* What a bitcast does to tiled memory depends on the tiles, which tutti does not keep. */
      return operand->tiled || instruction->shape->tiled ? emit_compute(walk, instruction)
                                                         : reinterpret(walk, instruction, operand, instruction->shape);
    case TUTTI_HLO_REPLICA_ID: return emit_id(walk, instruction, TUTTI_THUNK_REPLICA_ID);
    case TUTTI_HLO_PARTITION_ID: return emit_id(walk, instruction, TUTTI_THUNK_PARTITION_ID);
    case TUTTI_HLO_COLLECTIVE: return tutti_emit_done(walk->emitter, emit_start(walk, instruction, instruction));
    case TUTTI_HLO_DONE: return emit_done(walk, instruction);
    default: return emit_compute(walk, instruction);
  }
}

static void emit_instruction(const walk *walk, const tutti_instruction *instruction) {
  outcome *own = &walk->outcomes[instruction->index];
  const tutti_instruction *wrapped = instruction->is_read_in_flight ? NULL : tutti_wrapped_collective(instruction);
  walk->emitter->name = instruction->name;
  if (instruction->kind == TUTTI_HLO_COLLECTIVE_START || wrapped)
    own->in_flight = emit_start(walk, instruction, wrapped ? wrapped : instruction);
  else if (instruction->kind == TUTTI_HLO_ASYNC_UPDATE)
    *own = walk->outcomes[instruction->operands[0]->index];
  else if (instruction->kind != TUTTI_HLO_PARAMETER)
    own->leaves = emit_value(walk, instruction);
}

tutti_error *tutti_emit_thunks(const tutti_module *module, GHashTable *index_of, tutti_plan *plan) {
  const tutti_computation *entry = module->entry;
  g_autoptr(tutti_arena) scratch = tutti_arena_create();
  g_autoptr(GArray) thunks = g_array_new(FALSE, FALSE, sizeof(tutti_thunk));
  g_autoptr(GArray) buffer_sizes = g_array_new(FALSE, FALSE, sizeof(int64_t));
  g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(tutti_value));
  g_autoptr(GPtrArray) shapes = g_ptr_array_new();
  tutti_emitter emitter = {plan, scratch, thunks, buffer_sizes, NULL};
  const walk walk = {&emitter, index_of, tutti_arena_new(scratch, outcome, entry->instructions->len), shapes};
  for (int number = 0; number < entry->parameter_count; number++) {
    const tutti_instruction *parameter = entry->parameters[number];
    walk.outcomes[parameter->index].leaves = fresh_leaves(&walk, parameter->shape);
    g_array_append_vals(inputs, walk.outcomes[parameter->index].leaves, (guint)parameter->shape->leaves);
  }
  for (guint i = 0; i < entry->instructions->len; i++) emit_instruction(&walk, tutti_instruction_at(entry, i));
  emitter.name = entry->root->name;
  TUTTI_TRY(tutti_within(tutti_assign_buffers(&emitter, (void *)inputs->data, (int)inputs->len,
                                              walk.outcomes[entry->root->index].leaves, entry->root->shape),
                         module->file));
  plan->thunk_count = (int)thunks->len;
  plan->thunks = tutti_arena_keep(plan->arena, thunks);
  return NULL;
}
