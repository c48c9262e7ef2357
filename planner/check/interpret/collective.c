/* Interprets collectives, whose results are how unknown data becomes equal across devices. */
#include <string.h>

#include "planner/check/interpret/interpreter.h"

/* One operand of one start. */
typedef struct operand {
  tutti_interpreter *interp;
  int start, index;
  const tutti_collective *collective;
  const tutti_rank_map *rank_map;
  tutti_type type;
  int64_t input_size, output_size;
  const tutti_abstract_value *input;
} operand;

/* Returns whether all ranks of each group are in this same start. */
static bool track_skew(tutti_interpreter *interp, int index) {
  const tutti_op_seq *op_seq = tutti_op_seq_of(interp->op_seqs, index);
  tutti_skew *skew = &interp->skews[interp->op_seqs->op_seq_of[index]];
  const tutti_mask mask = tutti_current_mask(interp);
  if (skew->is_unknown || tutti_keeps_groups(interp->classes, mask, op_seq))
    return !skew->is_unknown && !skew->is_skewed;
  const int devices = interp->classes->devices;
  const tutti_classes *groups = op_seq->rank_map->classes;
  if (!skew->extra) skew->extra = tutti_arena_new(interp->classes->arena, int64_t, (size_t)devices);
  skew->is_unknown = !tutti_mask_is_certain(mask);
  skew->is_skewed = false;
  for (int device = 0; device < devices; device++) {
    skew->extra[device] += tutti_presence_in(mask, device) != TUTTI_ABSENT;
    skew->is_skewed |= skew->extra[device] != skew->extra[groups->first[groups->class_of[device]]];
  }
  interp->classes->work += 1 + devices / 16;
  return false;
}

/* Floats are left unknown, since their sums depend on the algorithm. */
static bool compile_reducer(const operand *each, tutti_compiled_op *out_routine) {
  tutti_arena *arena = each->interp->classes->arena;
  const tutti_opcode opcode = tutti_opcode_of_reducer(each->collective->reducer);
  if (!opcode || (!tutti_type_is_index(each->type) && each->type != TUTTI_PRED)) return false;
  const int64_t elements = each->input_size / tutti_type_size(each->type);
  const tutti_shape **shapes = tutti_arena_alloc(arena, 2, sizeof(void *));
  g_autoptr(tutti_error) error = tutti_shape_array(arena, (tutti_array_spec){each->type, 1, .dims = &elements}, shapes);
  if (error) return false;
  shapes[1] = shapes[0];
  const tutti_compute_op op = {
      each->collective->name, tutti_opcode_name(opcode), shapes[0], 2, .operand_shapes = shapes, .code = opcode};
  error = tutti_eval_compile(each->interp->evaluator, tutti_arena_copy(arena, &op, 1, sizeof op), out_routine);
  return !error;
}

/* Concatenates or reduces a group's inputs. Returns NULL unless all are known. The caller frees the bytes. */
static char *combine_group(const operand *each, int group, const tutti_compiled_op *reducer) {
  const int *members = tutti_group(&each->rank_map->groups, group),
            size = tutti_group_size(&each->rank_map->groups, group);
  const size_t bytes = (size_t)each->input_size;
  for (int rank = 0; rank < size; rank++)
    if (!tutti_is_known(tutti_value_at(each->input, members[rank]))) return NULL;
  char *all = g_malloc0(bytes * (reducer ? 1 : (size_t)size) + 1);
  g_autofree char *sum = g_malloc(bytes + 1), *scratch = reducer ? g_malloc((gsize)reducer->scratch_bytes + 16) : NULL;
  for (int rank = 0; rank < size; rank++) {
    const char *next = tutti_interned_bytes(each->interp->value_store, tutti_value_at(each->input, members[rank]));
    if (reducer && rank) reducer->run(reducer, &(tutti_frame){(const char *[]){all, next}, &sum, .scratch = scratch});
    memcpy(reducer ? all : all + (size_t)rank * bytes, reducer && rank ? sum : next, bytes);
  }
  each->interp->classes->work += size * (1 + each->input_size / TUTTI_BYTES_PER_WORK_UNIT);
  return all;
}

/* One rank's part of the result of combine_group(). */
static tutti_value_id result_of_rank(const operand *each, const char *all, int size, int rank) {
  tutti_value_store *store = each->interp->value_store;
  const tutti_op op = each->collective->op;
  if (!all) return tutti_new_symbol(store);
  if (op != TUTTI_ALL_TO_ALL)
    return tutti_intern_bytes(store, all + (op == TUTTI_REDUCE_SCATTER ? rank * each->output_size : 0),
                              each->output_size);
  const int64_t piece = each->output_size / size;
  g_autofree char *pieces = g_malloc((gsize)each->output_size + 1);
  for (int source = 0; source < size; source++)
    memcpy(pieces + source * piece, all + source * each->input_size + rank * piece, (size_t)piece);
  return tutti_intern_bytes(store, pieces, each->output_size);
}

static bool is_worth_combining(const operand *each) {
  enum { MAX_COMBINED_BYTES = 16 << 20 };
  return each->input->ids && each->input_size <= MAX_COMBINED_BYTES / each->interp->classes->devices;
}

/* Groups with equal inputs get equal results. */
static const tutti_abstract_value *combine(const operand *each) {
  tutti_interpreter *interp = each->interp;
  const tutti_rank_map *rank_map = each->rank_map;
  const tutti_op op = each->collective->op;
  const tutti_classes *classes =
      tutti_classes_of_groups(interp->classes, rank_map->classes, rank_map->rank_of, each->input->classes);
  const bool differs_by_rank = op == TUTTI_REDUCE_SCATTER || op == TUTTI_ALL_TO_ALL;
  if (differs_by_rank) classes = tutti_classes_meet(interp->classes, classes, rank_map->ranks);
  tutti_compiled_op reducer;
  if (!is_worth_combining(each) || (tutti_op_reduces(op) && !compile_reducer(each, &reducer)))
    return tutti_value_unknown(interp->value_store, classes);
  g_autofree tutti_value_id *ids = g_new0(tutti_value_id, classes->count);
  g_autofree bool *is_done = g_new0(bool, classes->count);
  for (int cls = 0; cls < classes->count; cls++) {
    const int group = rank_map->group_of[classes->first[cls]], size = tutti_group_size(&rank_map->groups, group);
    if (is_done[cls]) continue;
    g_autofree char *all = combine_group(each, group, tutti_op_reduces(op) ? &reducer : NULL);
    for (int rank = 0; rank < (differs_by_rank ? size : 1); rank++) {
      const int its_class = classes->class_of[tutti_group(&rank_map->groups, group)[rank]];
      ids[its_class] = result_of_rank(each, all, size, rank);
      is_done[its_class] = true;
    }
  }
  return tutti_value_from_ids(interp->value_store, classes, ids);
}

/* A device with no source gets zeros. */
static const tutti_abstract_value *permute(const operand *each) {
  tutti_interpreter *interp = each->interp;
  const tutti_value_id zeros = tutti_intern_bytes(interp->value_store, NULL, each->output_size);
  g_autofree tutti_value_id *ids = g_new(tutti_value_id, interp->classes->devices);
  for (int device = 0; device < interp->classes->devices; device++) {
    const int source = tutti_source_in(interp->op_seqs, each->start, device);
    ids[device] = source == TUTTI_NONE ? zeros : tutti_value_at(each->input, source);
  }
  return tutti_value_from_ids(interp->value_store, interp->classes->each, ids);
}

/* Ranks continue only with equal roots, so a broadcast's result is equal in each group even if its root is unknown. */
static void fill_rooted_group(const operand *each, int group, const tutti_compiled_op *reducer, tutti_value_id *ids) {
  tutti_interpreter *interp = each->interp;
  const int *members = tutti_group(&each->rank_map->groups, group),
            size = tutti_group_size(&each->rank_map->groups, group);
  const int root = tutti_known_root(interp, each->start, each->index, members[0]);
  if (each->collective->op == TUTTI_BROADCAST) {
    const tutti_value_id sent =
        root == TUTTI_NONE ? tutti_new_symbol(interp->value_store) : tutti_value_at(each->input, members[root]);
    for (int rank = 0; rank < size; rank++) ids[members[rank]] = sent;
  } else if (root == TUTTI_NONE) {
    for (int rank = 0; rank < size; rank++) ids[members[rank]] = tutti_new_symbol(interp->value_store);
  } else {
    g_autofree char *total = reducer ? combine_group(each, group, reducer) : NULL;
    ids[members[root]] = result_of_rank(each, total, size, root);
  }
}

/* A device outside all groups gets zeros, as do all but the root of a reduce. */
static const tutti_abstract_value *interpret_rooted(const operand *each) {
  tutti_interpreter *interp = each->interp;
  const tutti_value_id zeros = tutti_intern_bytes(interp->value_store, NULL, each->output_size);
  g_autofree tutti_value_id *ids = g_new(tutti_value_id, interp->classes->devices);
  for (int device = 0; device < interp->classes->devices; device++) ids[device] = zeros;
  tutti_compiled_op reducer;
  const bool can_reduce = is_worth_combining(each) && compile_reducer(each, &reducer);
  for (int group = 0; group < each->rank_map->groups.count; group++)
    fill_rooted_group(each, group, can_reduce ? &reducer : NULL, ids);
  return tutti_value_from_ids(interp->value_store, interp->classes->each, ids);
}

void tutti_interpret_collective(tutti_interpreter *interp, int index) {
  const tutti_thunk *thunk = &interp->plan->thunks[index];
  const tutti_collective *collective = &interp->plan->collectives[thunk->start.collective];
  const bool is_aligned = track_skew(interp, index) && collective->op != TUTTI_RAGGED_ALL_TO_ALL;
  if (collective->has_dynamic_root) tutti_interpret_roots(interp, index, is_aligned);
  for (int i = 0; interp->control_slice.feeds[index] && i < thunk->output_count; i++) {
    if (!interp->control_slice.tracked_index_of[thunk->outputs[i].buffer]) continue;
    const operand each = {interp,
                          index,
                          i,
                          collective,
                          tutti_op_seq_of(interp->op_seqs, index)->rank_map,
                          thunk->start.types[i],
                          thunk->inputs[i].size,
                          thunk->outputs[i].size,
                          tutti_tracked_read(interp, thunk->inputs[i])};
    const tutti_abstract_value *result = !is_aligned ? tutti_value_unknown(interp->value_store, interp->classes->each)
                                         : tutti_op_has_root(collective->op) ? interpret_rooted(&each)
                                         : collective->op == TUTTI_PERMUTE   ? permute(&each)
                                                                             : combine(&each);
    tutti_op_log_add(interp,
                     (tutti_logged_op){TUTTI_LOGGED_COLLECTIVE, 1, 1, &thunk->inputs[i], .outputs = &thunk->outputs[i]},
                     (const tutti_abstract_value *[]){each.input, result});
    tutti_tracked_write(interp, thunk->outputs[i], result);
  }
}
