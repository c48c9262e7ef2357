/* The values that a device makes by itself. */
#include <string.h>

#include "planner/check/interpret/fusion_outputs.h"
#include "planner/check/interpret/interpreter.h"
#include "thunks/eval/transpose.h"

enum { LARGEST_SCRATCH = 16 * TUTTI_LARGEST_KNOWN };
/* What a result may depend on beside its operands. KNOWN marks the entries of the table. */
enum { BY_REPLICA = 1, BY_PARTITION = 2, BY_CHANCE = 4, KNOWN = 8 };

struct tutti_recipe {
  const tutti_thunk *thunk;
  int partitions;
  tutti_function function;
  tutti_routine routine;
  const tutti_shape **stored, **plain; /* Of the inputs, then the outputs. Equal pointers if the layouts agree. */
  const tutti_spread **last;           /* Likewise. In a loop, most of what depends on ids does not change. */
  bool is_repeatable, has_last;
  tutti_recipe **parts; /* Of a fusion that can be split: for each output that feeds a predicate. */
};

static int traits_of(tutti_follower *follower, const tutti_compute_op *op) {
  int traits = (tutti_compute_op_is(op, TUTTI_OPCODE_REPLICA_ID) ? BY_REPLICA : 0) |
               (tutti_compute_op_is(op, TUTTI_OPCODE_PARTITION_ID) ? BY_PARTITION : 0) |
               (tutti_compute_op_is_pure(op) ? 0 : BY_CHANCE);
  for (int i = 0; i < op->callee_count; i++) {
    const tutti_compute_graph *graph = op->callees[i];
    int inside = GPOINTER_TO_INT(g_hash_table_lookup(follower->traits, graph));
    for (int k = 0; !(inside & KNOWN) && k < graph->op_count; k++) inside |= traits_of(follower, &graph->ops[k]);
    g_hash_table_insert(follower->traits, (void *)graph, GINT_TO_POINTER(inside | KNOWN));
    traits |= inside & ~KNOWN;
  }
  return traits;
}

static void run_term(const void *context, int device, const char *const *inputs, char *const *outputs) {
  const tutti_recipe *recipe = context;
  const int first_output = recipe->thunk->input_count, count = first_output + recipe->thunk->output_count;
  g_autofree char **addresses = g_new0(char *, count + 1);
  g_autofree char *scratch = g_malloc((gsize)recipe->routine.scratch_bytes + 16);
  for (int i = 0; i < count; i++) {
    char *given = i < first_output ? (char *)inputs[i] : outputs[i - first_output];
    addresses[i] = recipe->plain[i] == recipe->stored[i] ? given : g_malloc0((gsize)recipe->plain[i]->bytes + 1);
    if (i < first_output && addresses[i] != given)
      tutti_eval_relayout(recipe->stored[i], given, recipe->plain[i], addresses[i]);
  }
  const tutti_frame frame = {(const char *const *)addresses, addresses + first_output, scratch,
                             (uint32_t)(device / recipe->partitions), (uint32_t)(device % recipe->partitions)};
  recipe->routine.run(&recipe->routine, &frame);
  for (int i = 0; i < count; i++) {
    if (recipe->plain[i] == recipe->stored[i]) continue;
    if (i >= first_output)
      tutti_eval_relayout(recipe->plain[i], addresses[i], recipe->stored[i], outputs[i - first_output]);
    g_free(addresses[i]);
  }
}

static void run_move(const void *context, int device, const char *const *inputs, char *const *outputs) {
  const tutti_recipe *recipe = context;
  const tutti_thunk *thunk = recipe->thunk;
  const uint32_t id =
      (uint32_t)(thunk->kind == TUTTI_THUNK_REPLICA_ID ? device / recipe->partitions : device % recipe->partitions);
  switch (thunk->kind) {
    case TUTTI_THUNK_TRANSPOSE: tutti_eval_transpose(thunk->transpose, inputs[0], outputs[0]); break;
    case TUTTI_THUNK_CONSTANT: memcpy(outputs[0], thunk->data, (size_t)thunk->outputs->size); break;
    case TUTTI_THUNK_ZERO: break;
    default: memcpy(outputs[0], &id, sizeof id);
  }
}

static void compile_term(tutti_follower *follower, tutti_recipe *recipe) {
  tutti_arena *arena = follower->classes->arena;
  const tutti_compute_op *op = recipe->thunk->compute_op;
  g_autoptr(tutti_error) error = tutti_eval_compile(follower->evaluator, op, &recipe->routine);
  if (error || recipe->routine.scratch_bytes > LARGEST_SCRATCH) return;
  g_autoptr(GPtrArray) shapes = g_ptr_array_new();
  for (int i = 0; i < op->operand_count; i++) tutti_shape_collect_leaves(op->operand_shapes[i], shapes);
  tutti_shape_collect_leaves(op->shape, shapes);
  recipe->stored = tutti_arena_copy(arena, shapes->pdata, shapes->len, sizeof(void *));
  recipe->plain = tutti_arena_copy(arena, shapes->pdata, shapes->len, sizeof(void *));
  for (guint i = 0; i < shapes->len; i++) {
    const tutti_shape *plain = tutti_shape_plain(arena, recipe->stored[i]);
    const tutti_transpose transpose = tutti_transpose_between(plain, recipe->stored[i], plain);
    if (!tutti_transpose_is_identity(&transpose)) recipe->plain[i] = plain;
  }
  /* A slice of a table reads little of it. */
  const bool picks = op->code == TUTTI_OPCODE_SLICE || op->code == TUTTI_OPCODE_DYNAMIC_SLICE ||
                     op->code == TUTTI_OPCODE_DYNAMIC_UPDATE_SLICE;
  for (int i = 0; !picks && i < recipe->thunk->input_count; i++)
    recipe->function.work += MIN(recipe->thunk->inputs[i].size, TUTTI_LARGEST_KNOWN) / TUTTI_BYTES_IN_A_UNIT_OF_WORK;
  recipe->function.work += recipe->routine.scratch_bytes / TUTTI_BYTES_IN_A_UNIT_OF_WORK;
  recipe->function.run = run_term;
}

static tutti_recipe *write_recipe(tutti_follower *follower, const tutti_thunk *thunk) {
  tutti_arena *arena = follower->classes->arena;
  /* Where a size is lost, what the thunks compute from the array is not what the program does. */
  const bool is_unknown =
      thunk->kind == TUTTI_THUNK_HOST || (thunk->kind == TUTTI_THUNK_SLICE_TO_DYNAMIC && follower->plan->refusal);
  const int traits = thunk->kind == TUTTI_THUNK_REPLICA_ID     ? BY_REPLICA
                     : thunk->kind == TUTTI_THUNK_PARTITION_ID ? BY_PARTITION
                     : is_unknown                              ? BY_CHANCE
                     : tutti_thunk_has_compute_op(thunk)       ? traits_of(follower, thunk->compute_op)
                                                               : 0;
  int64_t *sizes = tutti_arena_new(arena, int64_t, (size_t)thunk->output_count);
  for (int i = 0; i < thunk->output_count; i++) sizes[i] = thunk->outputs[i].size;
  tutti_recipe *recipe = tutti_arena_new(arena, tutti_recipe, 1);
  *recipe = (tutti_recipe){
      thunk,
      follower->plan->grid.partitions,
      {NULL, recipe, thunk->input_count, thunk->output_count, sizes,
       .own = tutti_classes_by_ids(follower, traits & (BY_REPLICA | BY_CHANCE), traits & (BY_PARTITION | BY_CHANCE))},
      .last = tutti_arena_alloc(arena, (size_t)thunk->input_count + (size_t)thunk->output_count, sizeof(void *)),
      .is_repeatable = !(traits & BY_CHANCE)};
  if (tutti_thunk_has_compute_op(thunk) && recipe->is_repeatable) compile_term(follower, recipe);
  if (!tutti_thunk_has_compute_op(thunk) && (thunk->kind != TUTTI_THUNK_CONSTANT || thunk->data))
    recipe->function.run = run_move;
  return recipe;
}

/* These may be known although an operand is not. Gives NULL for all other operations. */
static const tutti_spread *short_circuit(tutti_spread_store *store, const tutti_recipe *recipe) {
  const tutti_thunk *thunk = recipe->thunk;
  const tutti_spread *const *operands = recipe->last;
  if (recipe->function.run != run_term || !thunk->input_count || recipe->stored[0]->type != TUTTI_PRED ||
      recipe->stored[0]->rank != 0)
    return NULL;
  if (tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_AND))
    return tutti_spread_choose(store, operands[0], operands[1], store->no);
  if (tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_OR))
    return tutti_spread_choose(store, operands[0], store->yes, operands[1]);
  bool selects = tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_SELECT);
  for (int i = 1; selects && i <= thunk->input_count; i++) selects = recipe->stored[i] == recipe->plain[i];
  return selects ? tutti_spread_choose(store, operands[0], operands[1], operands[2]) : NULL;
}

static tutti_recipe *write_recipe_in_parts(tutti_follower *follower, const tutti_thunk *thunk) {
  tutti_arena *arena = follower->classes->arena;
  if (!tutti_can_split(thunk)) return write_recipe(follower, thunk);
  tutti_recipe **parts = tutti_arena_alloc(arena, (size_t)thunk->output_count, sizeof(void *));
  for (int i = 0; i < thunk->output_count; i++)
    if (follower->relevance.cell_of[thunk->outputs[i].buffer])
      parts[i] = write_recipe(follower, tutti_part_of_fusion(arena, thunk, i));
  return tutti_arena_copy(arena, &(tutti_recipe){.thunk = thunk, .parts = parts}, 1, sizeof(tutti_recipe));
}

/* The results go into the recipe's list. */
static void cook(tutti_follower *follower, tutti_recipe *recipe) {
  const tutti_thunk *thunk = recipe->thunk;
  const tutti_spread **results = recipe->last + thunk->input_count;
  bool is_as_before = recipe->has_last && recipe->is_repeatable;
  for (int i = 0; i < thunk->input_count; i++) {
    const tutti_spread *operand = tutti_cell_read(follower, thunk->inputs[i]);
    is_as_before = is_as_before && tutti_spread_equal(operand, recipe->last[i]);
    recipe->last[i] = operand;
  }
  recipe->has_last = true;
  if (!is_as_before) results[0] = short_circuit(follower->spreads, recipe);
  if (!results[0]) tutti_spread_apply(follower->spreads, &recipe->function, recipe->last, results);
}

static void serve(tutti_follower *follower, const tutti_recipe *recipe, bool is_further_part) {
  const tutti_thunk *thunk = recipe->thunk;
  bool is_plain = recipe->function.run == run_term && thunk->output_count == 1 &&
                  thunk->compute_op->operand_count == thunk->input_count;
  for (int i = 0; is_plain && i < thunk->input_count; i++) is_plain = recipe->stored[i] == recipe->plain[i];
  tutti_tape_add(follower,
                 (tutti_taped){TUTTI_TAPED_COMPUTE, thunk->input_count, thunk->output_count, thunk->inputs,
                               thunk->outputs, is_plain ? thunk->compute_op : NULL,
                               recipe->is_repeatable ? recipe->function.own : NULL, .is_further_part = is_further_part},
                 recipe->last);
  for (int i = 0; i < thunk->output_count; i++)
    tutti_cell_write(follower, thunk->outputs[i], recipe->last[thunk->input_count + i]);
}

void tutti_follow_compute(tutti_follower *follower, int index) {
  const tutti_thunk *thunk = &follower->plan->thunks[index];
  if (thunk->kind == TUTTI_THUNK_COPY) {
    const tutti_spread *value = tutti_cell_read(follower, *thunk->inputs);
    tutti_tape_add(follower, (tutti_taped){TUTTI_TAPED_COPY, 1, 1, thunk->inputs, .outputs = thunk->outputs},
                   (const tutti_spread *[]){value, value});
    tutti_cell_write(follower, *thunk->outputs, value);
    return;
  }
  if (!follower->recipes[index]) follower->recipes[index] = write_recipe_in_parts(follower, thunk);
  tutti_recipe **whole = &follower->recipes[index], **parts = (*whole)->parts ? (*whole)->parts : whole;
  const int count = parts == whole ? 1 : thunk->output_count;
  /* An output may lie over an input. */
  for (int i = 0; i < count; i++)
    if (parts[i]) cook(follower, parts[i]);
  for (int i = 0, served = 0; i < count; i++)
    if (parts[i]) serve(follower, parts[i], served++);
}
