/* Rewrites an all-reduce as a reduce-scatter if each rank uses only its own slice of the result. That halves the
 * traffic. */
#include "planner/optimize/passes.h"
#include "planner/select/select_algorithm.h"

typedef struct uses {
  int count;
  tutti_dep_node *last;
  const GPtrArray *list; /* The list that contains `last`. */
} uses;

static uses *count_uses(const tutti_dep_graph *graph) {
  uses *all = g_new0(uses, graph->old_buffer_count + 1);
  for (guint list = 0; list < graph->lists->len; list++) {
    const GPtrArray *nodes = graph->lists->pdata[list];
    for (guint i = 0; i < nodes->len; i++) {
      tutti_dep_node *node = nodes->pdata[i];
      if (node->is_dropped) continue;
      for (const tutti_slice *input = node->thunk->inputs; input < node->thunk->inputs + node->thunk->input_count;
           input++)
        all[input->buffer] = (uses){all[input->buffer].count + 1, node, nodes};
    }
  }
  return all;
}

/* Returns the dimension that is split into `ranks` equal parts to get `piece`, or -1 if the shapes differ in any other
 * way. */
static int find_split_dimension(const tutti_shape *whole, const tutti_shape *piece, int ranks) {
  if (!tutti_shape_is_array(piece) || whole->rank != piece->rank || whole->type != piece->type) return -1;
  int dimension = -1;
  for (int i = 0; i < whole->rank; i++) {
    if (whole->dims[i] == piece->dims[i]) continue;
    if (dimension >= 0 || whole->dims[i] % ranks || whole->dims[i] / ranks != piece->dims[i]) return -1;
    dimension = i;
  }
  return dimension;
}

static bool takes_own_slices(const tutti_pass_context *pass, const tutti_groups *groups, const tutti_compute_op *slice,
                             int dimension) {
  const int64_t *offsets = g_hash_table_lookup(pass->facts->offsets, slice), size = slice->shape->dims[dimension];
  for (int group = 0; offsets && group < groups->count; group++)
    for (int rank = 0; rank < tutti_group_size(groups, group); rank++) {
      const int device = pass->facts->device_of[tutti_group(groups, group)[rank]];
      const int64_t offset = offsets[(int64_t)device * slice->shape->rank + dimension];
      if (CLAMP(offset, 0, slice->operand_shapes[0]->dims[dimension] - size) != rank * size) return false;
    }
  return offsets != NULL;
}

/* Returns the dimension along which `user` takes each rank's own slice of a result, or -1 if it does not. */
static int scatter_dimension(const tutti_pass_context *pass, const tutti_dep_node *start, int operand,
                             const tutti_dep_node *user) {
  const tutti_groups *groups = pass->before->group_sets[tutti_collective_of(pass->graph, start)->groups];
  const tutti_slice result = start->thunk->outputs[operand];
  if (!tutti_is_dynamic_slice(user->thunk) || user->thunk->inputs->buffer != result.buffer ||
      user->thunk->inputs->size != result.size || !tutti_groups_are_even(groups))
    return -1;
  const tutti_compute_op *slice = user->thunk->compute_op;
  const tutti_shape *whole = slice->operand_shapes[0];
  if (whole->type != start->thunk->start.types[operand] || tutti_type_bits(whole->type) < 8) return -1;
  const int dimension = find_split_dimension(whole, slice->shape, tutti_group_size(groups, 0));
  return dimension >= 0 && takes_own_slices(pass, groups, slice, dimension) ? dimension : -1;
}

/* A reduce-scatter needs the ranks' pieces to be contiguous, each in the slice's layout. A transpose is added if they
 * are not. The start must have its own slices. */
static void scatter_operand(const tutti_dep_graph *graph, const tutti_dep_node *start, int operand,
                            tutti_dep_node *user, int dimension, GPtrArray *out_list) {
  const tutti_shape *whole = user->thunk->compute_op->operand_shapes[0], *piece = user->thunk->compute_op->shape;
  tutti_arena *arena = graph->builder->plan->arena;
  tutti_slice *input = &start->thunk->inputs[operand];
  const tutti_transpose packing =
      tutti_transpose_to_pieces(whole, piece, dimension, (int)(whole->dims[dimension] / piece->dims[dimension]));
  start->thunk->outputs[operand] = *user->thunk->outputs;
  user->is_dropped = true;
  if (tutti_transpose_is_identity(&packing)) return;
  tutti_slice *slices = tutti_arena_copy(
      arena, (tutti_slice[]){*input, tutti_plan_builder_add_buffer(graph->builder, input->size)}, 2, sizeof *slices);
  const tutti_thunk thunk = {.kind = TUTTI_THUNK_TRANSPOSE,
                             .name = start->thunk->name,
                             .input_count = 1,
                             .output_count = 1,
                             .inputs = slices,
                             .outputs = slices + 1,
                             .transpose = tutti_arena_copy(arena, &packing, 1, sizeof packing)};
  const tutti_dep_node node = {tutti_arena_copy(graph->arena, &thunk, 1, sizeof thunk), start->first,
                               .end = start->end};
  g_ptr_array_add(out_list, tutti_arena_copy(graph->arena, &node, 1, sizeof node));
  *input = slices[1];
}

static bool scatter(const tutti_pass_context *pass, const uses *uses, const GPtrArray *sequence, tutti_dep_node *start,
                    GPtrArray *out_list) {
  const tutti_collective *old = tutti_collective_of(pass->graph, start);
  if (old->op != TUTTI_ALL_REDUCE || old->has_own_algorithm) return false;
  const int count = start->thunk->output_count;
  g_autofree int *dimensions = g_new(int, count);
  for (int i = 0; i < count; i++) {
    const struct uses own = uses[start->thunk->outputs[i].buffer];
    if (own.count != 1 || own.list != sequence || (dimensions[i] = scatter_dimension(pass, start, i, own.last)) < 0)
      return false;
  }
  tutti_collective collective = *old;
  collective.op = TUTTI_REDUCE_SCATTER;
  collective.opcode = tutti_op_name(collective.op);
  tutti_reselect_algorithm(pass->before, pass->options, pass->cost_cache, &collective);
  if (collective.time_us > old->time_us) return false;
  tutti_edit_thunk(pass->graph, start);
  for (int i = 0; i < count; i++)
    scatter_operand(pass->graph, start, i, uses[start->thunk->outputs[i].buffer].last, dimensions[i], out_list);
  tutti_dep_graph_set_collective(pass->graph, start, collective);
  return true;
}

int tutti_create_reduce_scatters(const tutti_pass_context *pass) {
  if (!g_hash_table_size(pass->facts->offsets)) return 0;
  tutti_eliminate_dead_code(pass->graph); /* Dead nodes must not count as users. */
  g_autofree uses *uses = count_uses(pass->graph);
  int scattered = 0;
  for (guint i = 0; i < pass->graph->sequences->len; i++) {
    GPtrArray *sequence = pass->graph->sequences->pdata[i], *list = g_ptr_array_new();
    for (guint k = 0; k < sequence->len; k++) {
      tutti_dep_node *node = sequence->pdata[k];
      if (tutti_is_movable_start(node)) scattered += scatter(pass, uses, sequence, node, list);
      g_ptr_array_add(list, node);
    }
    g_ptr_array_set_size(sequence, 0);
    g_ptr_array_extend_and_steal(sequence, list);
  }
  if (scattered) tutti_eliminate_dead_code(pass->graph); /* Removes the computation of the slices' offsets. */
  return scattered;
}
