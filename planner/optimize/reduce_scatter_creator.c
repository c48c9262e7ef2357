/* An all-reduce of which each rank keeps only its own slice is a reduce-scatter, which moves half the bytes. */
#include "planner/optimize/passes.h"
#include "planner/select/select_algorithm.h"

typedef struct uses {
  int count;
  tutti_item *last;
  const GPtrArray *list; /* That the last is in. */
} uses;

static uses *count_uses(const tutti_outline *outline) {
  uses *all = g_new0(uses, outline->old_buffer_count + 1);
  for (guint list = 0; list < outline->lists->len; list++) {
    const GPtrArray *items = outline->lists->pdata[list];
    for (guint i = 0; i < items->len; i++) {
      tutti_item *item = items->pdata[i];
      if (item->is_dropped) continue;
      for (const tutti_slice *input = item->thunk.inputs; input < item->thunk.inputs + item->thunk.input_count; input++)
        all[input->buffer] = (uses){all[input->buffer].count + 1, item, items};
    }
  }
  return all;
}

/* The one dimension in which the slice is a `ranks`th of the whole, or -1. */
static int find_cut(const tutti_shape *whole, const tutti_shape *piece, int ranks) {
  if (!tutti_shape_is_array(piece) || whole->rank != piece->rank || whole->type != piece->type) return -1;
  int cut = -1;
  for (int i = 0; i < whole->rank; i++) {
    if (whole->dims[i] == piece->dims[i]) continue;
    if (cut >= 0 || whole->dims[i] % ranks || whole->dims[i] / ranks != piece->dims[i]) return -1;
    cut = i;
  }
  return cut;
}

static bool takes_own_slices(const tutti_workbench *bench, const tutti_groups *groups, const tutti_compute_op *slice,
                             int cut) {
  const int64_t *offsets = g_hash_table_lookup(bench->insight->offsets, slice), size = slice->shape->dims[cut];
  for (int group = 0; offsets && group < groups->count; group++)
    for (int rank = 0; rank < tutti_group_size(groups, group); rank++) {
      const int device = bench->insight->device_of[tutti_group(groups, group)[rank]];
      const int64_t offset = offsets[(int64_t)device * slice->shape->rank + cut];
      if (CLAMP(offset, 0, slice->operand_shapes[0]->dims[cut] - size) != rank * size) return false;
    }
  return offsets != NULL;
}

/* The dimension along which the only user of a result takes each rank's own slice, or -1. */
static int cut_of(const tutti_workbench *bench, const tutti_item *start, int operand, const tutti_item *user) {
  const tutti_groups *groups = bench->before->group_sets[tutti_collective_of(bench->outline, start)->groups];
  const tutti_slice result = start->thunk.outputs[operand];
  if (!tutti_is_dynamic_slice(&user->thunk) || user->thunk.inputs->buffer != result.buffer ||
      user->thunk.inputs->size != result.size || !tutti_groups_are_even(groups))
    return -1;
  const tutti_compute_op *slice = user->thunk.compute_op;
  const tutti_shape *whole = slice->operand_shapes[0];
  if (whole->type != start->thunk.start.types[operand] || tutti_type_bits(whole->type) < 8) return -1;
  const int cut = find_cut(whole, slice->shape, tutti_group_size(groups, 0));
  return cut >= 0 && takes_own_slices(bench, groups, slice, cut) ? cut : -1;
}

/* The collective wants the pieces one after another, each laid out as the slice is. */
static void scatter_operand(const tutti_outline *outline, tutti_item *start, int operand, tutti_item *user, int cut,
                            GPtrArray *out_list) {
  const tutti_shape *whole = user->thunk.compute_op->operand_shapes[0], *piece = user->thunk.compute_op->shape;
  tutti_arena *arena = outline->draft->plan->arena;
  tutti_slice *input = &start->thunk.inputs[operand];
  const tutti_transpose packing =
      tutti_transpose_to_pieces(whole, piece, cut, (int)(whole->dims[cut] / piece->dims[cut]));
  start->thunk.outputs[operand] = *user->thunk.outputs;
  user->is_dropped = true;
  if (tutti_transpose_is_identity(&packing)) return;
  tutti_slice *slices = tutti_arena_copy(
      arena, (tutti_slice[]){*input, tutti_draft_add_buffer(outline->draft, input->size)}, 2, sizeof *slices);
  const tutti_item item = {{TUTTI_THUNK_TRANSPOSE, start->thunk.name, 1, 1, slices, slices + 1,
                            .transpose = tutti_arena_copy(arena, &packing, 1, sizeof packing)},
                           .first = start->first,
                           .end = start->end};
  g_ptr_array_add(out_list, tutti_arena_copy(outline->arena, &item, 1, sizeof item));
  *input = slices[1];
}

static bool scatter(const tutti_workbench *bench, const uses *uses, const GPtrArray *sequence, tutti_item *start,
                    GPtrArray *out_list) {
  const tutti_collective *old = tutti_collective_of(bench->outline, start);
  if (old->op != TUTTI_ALL_REDUCE || old->has_own_algorithm) return false;
  g_autofree int *cuts = g_new(int, start->thunk.output_count);
  for (int i = 0; i < start->thunk.output_count; i++) {
    const struct uses own = uses[start->thunk.outputs[i].buffer];
    if (own.count != 1 || own.list != sequence || (cuts[i] = cut_of(bench, start, i, own.last)) < 0) return false;
  }
  tutti_collective collective = *old;
  collective.op = TUTTI_REDUCE_SCATTER;
  collective.opcode = tutti_op_name(collective.op);
  tutti_choose_again(bench->before, bench->options, bench->quotes, &collective);
  if (collective.time_us > old->time_us) return false;
  for (int i = 0; i < start->thunk.output_count; i++)
    scatter_operand(bench->outline, start, i, uses[start->thunk.outputs[i].buffer].last, cuts[i], out_list);
  tutti_outline_recast(bench->outline, start, collective);
  return true;
}

int tutti_scatter_reductions(const tutti_workbench *bench) {
  tutti_drop_dead(bench->outline); /* A use by the dead is none. */
  g_autofree uses *uses = count_uses(bench->outline);
  int scattered = 0;
  for (guint i = 0; i < bench->outline->sequences->len; i++) {
    GPtrArray *sequence = bench->outline->sequences->pdata[i], *list = g_ptr_array_new();
    for (guint k = 0; k < sequence->len; k++) {
      tutti_item *item = sequence->pdata[k];
      if (tutti_is_free_start(item)) scattered += scatter(bench, uses, sequence, item, list);
      g_ptr_array_add(list, item);
    }
    g_ptr_array_set_size(sequence, 0);
    g_ptr_array_extend_and_steal(sequence, list);
  }
  if (scattered) tutti_drop_dead(bench->outline); /* The offsets. */
  return scattered;
}
