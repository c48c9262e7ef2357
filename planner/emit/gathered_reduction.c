/* Emits the compute before and after the collective of a gathered reduction. */
#include "planner/emit/gathered_reduction.h"

#include "planner/emit/generated_ops.h"

static tutti_value emit_id(tutti_emitter *emitter, tutti_thunk_kind kind) {
  const tutti_value *id = tutti_allocate_leaves(emitter, tutti_shape_scalar(emitter->plan->arena, TUTTI_S32));
  tutti_emit(emitter, kind, NULL, 0, &id->slice, 1);
  return *id;
}

/* Looks the device's rank up in a table. It is 0 outside all groups. */
static tutti_value emit_rank(tutti_emitter *emitter, const tutti_groups *groups) {
  const tutti_plan *plan = emitter->plan;
  g_autoptr(GHashTable) rank_of = g_hash_table_new(NULL, NULL);
  for (int group = 0; group < groups->count; group++)
    for (int rank = 0; rank < tutti_group_size(groups, group); rank++)
      g_hash_table_insert(rank_of, GINT_TO_POINTER(tutti_group(groups, group)[rank]), GINT_TO_POINTER(rank));
  int32_t *ranks = tutti_arena_new(plan->arena, int32_t, (size_t)tutti_grid_size(plan->grid));
  for (int device = 0; device < tutti_grid_size(plan->grid); device++)
    ranks[device] = GPOINTER_TO_INT(
        g_hash_table_lookup(rank_of, GINT_TO_POINTER(plan->global_ids ? plan->global_ids[device] : device)));
  const tutti_value table = tutti_emit_data(
      emitter,
      tutti_shape_of_dims(emitter->plan->arena, TUTTI_S32, TUTTI_DIMS(plan->grid.replicas, plan->grid.partitions)),
      ranks);
  const tutti_value replica = emit_id(emitter, TUTTI_THUNK_REPLICA_ID),
                    partition = emit_id(emitter, TUTTI_THUNK_PARTITION_ID);
  const tutti_value rank = tutti_emit_op(emitter, TUTTI_OPCODE_DYNAMIC_SLICE,
                                         tutti_shape_of_dims(emitter->plan->arena, TUTTI_S32, TUTTI_DIMS(1, 1)),
                                         "dynamic_slice_sizes={1,1}", TUTTI_VALUES(table, replica, partition));
  return tutti_emit_view(emitter, rank, 0, TUTTI_S32, (tutti_dims){0});
}

/* A row for each rank, all zero but the rank's own. That has the rank's bytes, and then a 1. */
static tutti_value emit_own_row(tutti_emitter *emitter, tutti_value operand, const tutti_groups *groups) {
  const int64_t bytes = tutti_plain_bytes(operand.shape), ranks = tutti_groups_largest(groups);
  const tutti_value data = tutti_emit_view(emitter, operand, 0, TUTTI_U8, TUTTI_DIMS(1, bytes)),
                    one = tutti_emit_scalar(emitter, TUTTI_U8, 1);
  const tutti_value row = tutti_emit_op(emitter, TUTTI_OPCODE_PAD,
                                        tutti_shape_of_dims(emitter->plan->arena, TUTTI_U8, TUTTI_DIMS(1, bytes + 1)),
                                        "padding=0_0x0_1", TUTTI_VALUES(data, one));
  const tutti_value zeros =
      tutti_emit_broadcast(emitter, tutti_emit_scalar(emitter, TUTTI_U8, 0), TUTTI_DIMS(ranks, bytes + 1), 0);
  const tutti_value rank = emit_rank(emitter, groups), column = tutti_emit_s32(emitter, 0);
  return tutti_emit_op(emitter, TUTTI_OPCODE_DYNAMIC_UPDATE_SLICE, zeros.shape, NULL,
                       TUTTI_VALUES(zeros, row, rank, column));
}

tutti_value tutti_emit_contribution(tutti_emitter *emitter, const tutti_instruction *reduction,
                                    const tutti_collective *chosen, tutti_value operand, const tutti_shape *result,
                                    const tutti_shape **out_gathered) {
  const tutti_groups *groups = emitter->plan->group_sets[chosen->groups];
  const int ranks = tutti_groups_largest(groups);
  if (tutti_op_reduces(chosen->op)) {
    operand = emit_own_row(emitter, operand, groups);
    *out_gathered = operand.shape;
    return operand;
  }
  *out_gathered = tutti_shape_of_dims(emitter->plan->arena, result->type, TUTTI_DIMS(ranks * result->elements));
  if (chosen->op == TUTTI_ALL_GATHER)
    return tutti_emit_view(emitter, operand, 0, result->type, TUTTI_DIMS(result->elements));
  const tutti_transpose packing = tutti_transpose_to_pieces(operand.shape, tutti_shape_plain(emitter->scratch, result),
                                                            reduction->collective->dimension, ranks);
  return (tutti_value){*out_gathered,
                       .slice = tutti_emit_reordered(emitter, &packing, operand.slice, (*out_gathered)->bytes)};
}

static tutti_value emit_slice(tutti_emitter *emitter, tutti_value matrix, int64_t first_row, int64_t rows,
                              int64_t first_column, int64_t columns) {
  return tutti_emit_op(
      emitter, TUTTI_OPCODE_SLICE,
      tutti_shape_of_dims(emitter->plan->arena, matrix.shape->type, TUTTI_DIMS(rows, columns)),
      tutti_arena_printf(emitter->scratch, "slice={[%" PRId64 ":%" PRId64 "],[%" PRId64 ":%" PRId64 "]}", first_row,
                         first_row + rows, first_column, first_column + columns),
      &matrix, 1);
}

/* A scatter applies its updates in order, and skips those whose index is out of bounds. So the later ranks' rows are
 * scattered into the first, at index 0, or at -1 for a rank that the group does not have. */
tutti_value tutti_emit_fold(tutti_emitter *emitter, const tutti_instruction *reduction, const tutti_collective *chosen,
                            tutti_value gathered, const tutti_shape *result) {
  const int64_t others = tutti_groups_largest(emitter->plan->group_sets[chosen->groups]) - 1,
                bytes = tutti_plain_bytes(result);
  tutti_value indices;
  if (tutti_op_reduces(chosen->op)) {
    const tutti_value flags =
        tutti_emit_in_type(emitter, emit_slice(emitter, gathered, 1, others, bytes, 1), TUTTI_S32);
    indices = tutti_emit_binary(emitter, TUTTI_OPCODE_SUBTRACT, flags, tutti_emit_s32(emitter, 1));
    gathered = emit_slice(emitter, gathered, 0, 1 + others, 0, bytes);
  } else {
    indices = tutti_emit_broadcast(emitter, tutti_emit_s32(emitter, 0), TUTTI_DIMS(others, 1), 0);
  }
  const tutti_compute_graph *const *reducer = tutti_compute_op_of(emitter->ops, reduction)->callees;
  const tutti_type type = (*reducer)->ops[(*reducer)->root].shape->type;
  tutti_value operands[] = {
      tutti_emit_view(emitter, gathered, 0, result->type, TUTTI_DIMS(1, result->elements)), indices,
      tutti_emit_view(emitter, gathered, bytes, result->type, TUTTI_DIMS(others, result->elements))};
  for (int i = 0; i < 3 && tutti_kind_of(type) == TUTTI_KIND_FLOAT && tutti_kind_of(result->type) == TUTTI_KIND_FLOAT;
       i += 2)
    operands[i] = tutti_emit_in_type(emitter, operands[i], type); /* XLA's mixed precision. */
  tutti_compute_op *scatter = tutti_generate_op(
      emitter, TUTTI_OPCODE_SCATTER, operands->shape,
      "update_window_dims={1} inserted_window_dims={0} scatter_dims_to_operand_dims={0} index_vector_dim=1", operands,
      3);
  scatter->callees = reducer;
  scatter->callee_count = 1;
  return tutti_emit_view(emitter, *tutti_emit_results(emitter, TUTTI_THUNK_COMPUTE, scatter, operands), 0,
                         operands->shape->type, tutti_dims_of(result));
}
