/* Interprets the thunks that compute on one device. */
#include <string.h>

#include "planner/check/interpret/fusion_outputs.h"
#include "planner/check/interpret/interpreter.h"
#include "thunks/eval/transpose.h"

enum { MAX_SCRATCH = 16 * TUTTI_MAX_KNOWN_BYTES };
/* What a result may depend on besides its operands. KNOWN marks the cached entries. */
enum { BY_REPLICA = 1, BY_PARTITION = 2, NONDETERMINISTIC = 4, KNOWN = 8 };

struct tutti_compiled_thunk {
  const tutti_thunk *thunk;
  int partitions;
  tutti_function function;
  tutti_compiled_op routine;
  const tutti_shape **stored, **plain; /* Of the inputs, then the outputs. Equal pointers if the layouts agree. */
  const tutti_abstract_value **last;   /* The last inputs and outputs. They often repeat in a loop. */
  bool is_deterministic, has_last;
  tutti_compiled_thunk **parts; /* Of a fusion that can be split: for each output that feeds a predicate. */
};

static int traits_of(tutti_interpreter *interp, const tutti_compute_op *op) {
  int traits = (tutti_compute_op_is(op, TUTTI_OPCODE_REPLICA_ID) ? BY_REPLICA : 0) |
               (tutti_compute_op_is(op, TUTTI_OPCODE_PARTITION_ID) ? BY_PARTITION : 0) |
               (tutti_compute_op_is_pure(op) ? 0 : NONDETERMINISTIC);
  for (int i = 0; i < op->callee_count; i++) {
    const tutti_compute_graph *graph = op->callees[i];
    int inside = GPOINTER_TO_INT(g_hash_table_lookup(interp->traits, graph));
    for (int k = 0; !(inside & KNOWN) && k < graph->op_count; k++) inside |= traits_of(interp, &graph->ops[k]);
    g_hash_table_insert(interp->traits, (void *)graph, GINT_TO_POINTER(inside | KNOWN));
    traits |= inside & ~KNOWN;
  }
  return traits;
}

static void run_op(const void *context, int device, const char *const *inputs, char *const *outputs) {
  const tutti_compiled_thunk *compiled = context;
  const int first_output = compiled->thunk->input_count, count = first_output + compiled->thunk->output_count;
  g_autofree char **addresses = g_new0(char *, count + 1);
  g_autofree char *scratch = g_malloc((gsize)compiled->routine.scratch_bytes + 16);
  for (int i = 0; i < count; i++) {
    char *given = i < first_output ? (char *)inputs[i] : outputs[i - first_output];
    addresses[i] = compiled->plain[i] == compiled->stored[i] ? given : g_malloc0((gsize)compiled->plain[i]->bytes + 1);
    if (i < first_output && addresses[i] != given)
      tutti_eval_relayout(compiled->stored[i], given, compiled->plain[i], addresses[i]);
  }
  const tutti_frame frame = {(const char *const *)addresses, addresses + first_output, scratch,
                             (uint32_t)(device / compiled->partitions), (uint32_t)(device % compiled->partitions)};
  compiled->routine.run(&compiled->routine, &frame);
  for (int i = 0; i < count; i++) {
    if (compiled->plain[i] == compiled->stored[i]) continue;
    if (i >= first_output)
      tutti_eval_relayout(compiled->plain[i], addresses[i], compiled->stored[i], outputs[i - first_output]);
    g_free(addresses[i]);
  }
}

static void run_move(const void *context, int device, const char *const *inputs, char *const *outputs) {
  const tutti_compiled_thunk *compiled = context;
  const tutti_thunk *thunk = compiled->thunk;
  const uint32_t id =
      (uint32_t)(thunk->kind == TUTTI_THUNK_REPLICA_ID ? device / compiled->partitions : device % compiled->partitions);
  switch (thunk->kind) {
    case TUTTI_THUNK_TRANSPOSE: tutti_eval_transpose(thunk->transpose, inputs[0], outputs[0]); break;
    case TUTTI_THUNK_CONSTANT: memcpy(outputs[0], thunk->data, (size_t)thunk->outputs->size); break;
    case TUTTI_THUNK_ZERO: break;
    default: memcpy(outputs[0], &id, sizeof id);
  }
}

static void compile_op(tutti_interpreter *interp, tutti_compiled_thunk *compiled) {
  tutti_arena *arena = interp->classes->arena;
  const tutti_compute_op *op = compiled->thunk->compute_op;
  g_autoptr(tutti_error) error = tutti_eval_compile(interp->evaluator, op, &compiled->routine);
  if (error || compiled->routine.scratch_bytes > MAX_SCRATCH) return;
  g_autoptr(GPtrArray) shapes = g_ptr_array_new();
  for (int i = 0; i < op->operand_count; i++) tutti_shape_collect_leaves(op->operand_shapes[i], shapes);
  tutti_shape_collect_leaves(op->shape, shapes);
  compiled->stored = tutti_arena_copy(arena, shapes->pdata, shapes->len, sizeof(void *));
  compiled->plain = tutti_arena_copy(arena, shapes->pdata, shapes->len, sizeof(void *));
  for (guint i = 0; i < shapes->len; i++) {
    const tutti_shape *plain = tutti_shape_plain(arena, compiled->stored[i]);
    const tutti_transpose transpose = tutti_transpose_between(plain, compiled->stored[i], plain);
    if (!tutti_transpose_is_identity(&transpose)) compiled->plain[i] = plain;
  }
  /* A slice of a table reads little of it. */
  const bool is_slice = op->code == TUTTI_OPCODE_SLICE || op->code == TUTTI_OPCODE_DYNAMIC_SLICE ||
                        op->code == TUTTI_OPCODE_DYNAMIC_UPDATE_SLICE;
  for (int i = 0; !is_slice && i < compiled->thunk->input_count; i++)
    compiled->function.work += MIN(compiled->thunk->inputs[i].size, TUTTI_MAX_KNOWN_BYTES) / TUTTI_BYTES_PER_WORK_UNIT;
  compiled->function.work += compiled->routine.scratch_bytes / TUTTI_BYTES_PER_WORK_UNIT;
  compiled->function.run = run_op;
}

static tutti_compiled_thunk *compile_thunk(tutti_interpreter *interp, const tutti_thunk *thunk) {
  tutti_arena *arena = interp->classes->arena;
  /* Where a size is lost, what the thunks compute from the array is not what the program does. */
  const bool is_unknown =
      thunk->kind == TUTTI_THUNK_HOST || (thunk->kind == TUTTI_THUNK_SLICE_TO_DYNAMIC && interp->plan->refusal);
  const int traits = thunk->kind == TUTTI_THUNK_REPLICA_ID     ? BY_REPLICA
                     : thunk->kind == TUTTI_THUNK_PARTITION_ID ? BY_PARTITION
                     : is_unknown                              ? NONDETERMINISTIC
                     : tutti_thunk_has_compute_op(thunk)       ? traits_of(interp, thunk->compute_op)
                                                               : 0;
  int64_t *sizes = tutti_arena_new(arena, int64_t, (size_t)thunk->output_count);
  for (int i = 0; i < thunk->output_count; i++) sizes[i] = thunk->outputs[i].size;
  tutti_compiled_thunk *compiled = tutti_arena_new(arena, tutti_compiled_thunk, 1);
  *compiled = (tutti_compiled_thunk){
      thunk,
      interp->plan->grid.partitions,
      {NULL, compiled, thunk->input_count, thunk->output_count, sizes,
       .own = tutti_classes_by_ids(interp, traits & (BY_REPLICA | NONDETERMINISTIC),
                                   traits & (BY_PARTITION | NONDETERMINISTIC))},
      .last = tutti_arena_alloc(arena, (size_t)thunk->input_count + (size_t)thunk->output_count, sizeof(void *)),
      .is_deterministic = !(traits & NONDETERMINISTIC)};
  if (tutti_thunk_has_compute_op(thunk) && compiled->is_deterministic) compile_op(interp, compiled);
  if (!tutti_thunk_has_compute_op(thunk) && (thunk->kind != TUTTI_THUNK_CONSTANT || thunk->data))
    compiled->function.run = run_move;
  return compiled;
}

/* A scalar `and`, `or` or `select` may be known although an operand is not. Returns NULL for all other operations. */
static const tutti_abstract_value *short_circuit(tutti_value_store *store, const tutti_compiled_thunk *compiled) {
  const tutti_thunk *thunk = compiled->thunk;
  const tutti_abstract_value *const *operands = compiled->last;
  if (compiled->function.run != run_op || !thunk->input_count || compiled->stored[0]->type != TUTTI_PRED ||
      compiled->stored[0]->rank != 0)
    return NULL;
  if (tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_AND))
    return tutti_value_select(store, operands[0], operands[1], store->no);
  if (tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_OR))
    return tutti_value_select(store, operands[0], store->yes, operands[1]);
  bool selects = tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_SELECT);
  for (int i = 1; selects && i <= thunk->input_count; i++) selects = compiled->stored[i] == compiled->plain[i];
  return selects ? tutti_value_select(store, operands[0], operands[1], operands[2]) : NULL;
}

static tutti_compiled_thunk *compile_in_parts(tutti_interpreter *interp, const tutti_thunk *thunk) {
  tutti_arena *arena = interp->classes->arena;
  if (!tutti_can_split(thunk)) return compile_thunk(interp, thunk);
  tutti_compiled_thunk **parts = tutti_arena_alloc(arena, (size_t)thunk->output_count, sizeof(void *));
  for (int i = 0; i < thunk->output_count; i++)
    if (interp->control_slice.tracked_index_of[thunk->outputs[i].buffer])
      parts[i] = compile_thunk(interp, tutti_part_of_fusion(arena, thunk, i));
  return tutti_arena_copy(arena, &(tutti_compiled_thunk){.thunk = thunk, .parts = parts}, 1,
                          sizeof(tutti_compiled_thunk));
}

/* Leaves the results in compiled->last. */
static void evaluate(tutti_interpreter *interp, tutti_compiled_thunk *compiled) {
  const tutti_thunk *thunk = compiled->thunk;
  const tutti_abstract_value **results = compiled->last + thunk->input_count;
  bool has_same_inputs = compiled->has_last && compiled->is_deterministic;
  for (int i = 0; i < thunk->input_count; i++) {
    const tutti_abstract_value *operand = tutti_tracked_read(interp, thunk->inputs[i]);
    has_same_inputs = has_same_inputs && tutti_value_equal(operand, compiled->last[i]);
    compiled->last[i] = operand;
  }
  compiled->has_last = true;
  if (!has_same_inputs) results[0] = short_circuit(interp->value_store, compiled);
  if (!results[0]) tutti_value_apply(interp->value_store, &compiled->function, compiled->last, results);
}

static void store_results(tutti_interpreter *interp, const tutti_compiled_thunk *compiled, bool is_further_part) {
  const tutti_thunk *thunk = compiled->thunk;
  bool is_plain = compiled->function.run == run_op && thunk->output_count == 1 &&
                  thunk->compute_op->operand_count == thunk->input_count;
  for (int i = 0; is_plain && i < thunk->input_count; i++) is_plain = compiled->stored[i] == compiled->plain[i];
  tutti_op_log_add(
      interp,
      (tutti_logged_op){TUTTI_LOGGED_COMPUTE, thunk->input_count, thunk->output_count, thunk->inputs, thunk->outputs,
                        is_plain ? thunk->compute_op : NULL, compiled->is_deterministic ? compiled->function.own : NULL,
                        .is_further_part = is_further_part},
      compiled->last);
  for (int i = 0; i < thunk->output_count; i++)
    tutti_tracked_write(interp, thunk->outputs[i], compiled->last[thunk->input_count + i]);
}

void tutti_interpret_compute(tutti_interpreter *interp, int index) {
  const tutti_thunk *thunk = &interp->plan->thunks[index];
  if (thunk->kind == TUTTI_THUNK_COPY) {
    const tutti_abstract_value *value = tutti_tracked_read(interp, *thunk->inputs);
    tutti_op_log_add(interp, (tutti_logged_op){TUTTI_LOGGED_COPY, 1, 1, thunk->inputs, .outputs = thunk->outputs},
                     (const tutti_abstract_value *[]){value, value});
    tutti_tracked_write(interp, *thunk->outputs, value);
    return;
  }
  if (!interp->compiled[index]) interp->compiled[index] = compile_in_parts(interp, thunk);
  tutti_compiled_thunk **whole = &interp->compiled[index], **parts = (*whole)->parts ? (*whole)->parts : whole;
  const int count = parts == whole ? 1 : thunk->output_count;
  /* An output may alias an input, so all parts are evaluated before any is stored. */
  for (int i = 0; i < count; i++)
    if (parts[i]) evaluate(interp, parts[i]);
  for (int i = 0, parts_done = 0; i < count; i++)
    if (parts[i]) store_results(interp, parts[i], parts_done++);
}
