/* The values that collectives make. They are what makes data equal across devices. */
#include <string.h>

#include "planner/check/interpret/interpreter.h"

/* One operand of one start. */
typedef struct operand {
  tutti_follower *follower;
  int start, index;
  const tutti_collective *collective;
  const tutti_seating *seating;
  tutti_type type;
  int64_t input_size, output_size;
  const tutti_spread *input;
} operand;

/* Says whether this start meets itself on all ranks. */
static bool track_drift(tutti_follower *follower, int index) {
  const tutti_link *link = tutti_link_of(follower->links, index);
  tutti_drift *drift = &follower->drifts[follower->links->link_of[index]];
  const tutti_mask mask = tutti_current_mask(follower);
  if (drift->is_blurred || tutti_keeps_groups(follower->classes, mask, link))
    return !drift->is_blurred && !drift->is_apart;
  const int devices = follower->classes->devices;
  const tutti_classes *groups = link->seating->classes;
  if (!drift->extra) drift->extra = tutti_arena_new(follower->classes->arena, int64_t, (size_t)devices);
  drift->is_blurred = !tutti_mask_is_certain(mask);
  drift->is_apart = false;
  for (int device = 0; device < devices; device++) {
    drift->extra[device] += tutti_presence_in(mask, device) != TUTTI_ABSENT;
    drift->is_apart |= drift->extra[device] != drift->extra[groups->first[groups->class_of[device]]];
  }
  follower->classes->work += 1 + devices / 16;
  return false;
}

/* Floats are left unknown, since their sums depend on the algorithm. */
static bool compile_reducer(const operand *each, tutti_routine *out_routine) {
  tutti_arena *arena = each->follower->classes->arena;
  const tutti_opcode opcode = tutti_opcode_of_reducer(each->collective->reducer);
  if (!opcode || (!tutti_type_is_index(each->type) && each->type != TUTTI_PRED)) return false;
  const int64_t elements = each->input_size / tutti_type_size(each->type);
  const tutti_shape **shapes = tutti_arena_alloc(arena, 2, sizeof(void *));
  g_autoptr(tutti_error) error = tutti_shape_array(arena, (tutti_array_spec){each->type, 1, .dims = &elements}, shapes);
  if (error) return false;
  shapes[1] = shapes[0];
  const tutti_compute_op op = {
      each->collective->name, tutti_opcode_name(opcode), shapes[0], 2, .operand_shapes = shapes, .code = opcode};
  error = tutti_eval_compile(each->follower->evaluator, tutti_arena_copy(arena, &op, 1, sizeof op), out_routine);
  return !error;
}

/* The inputs of a group end to end, or else reduced. NULL unless all are known. The caller frees the bytes. */
static char *combine_group(const operand *each, int group, const tutti_routine *reducer) {
  const int *members = tutti_group(&each->seating->groups, group),
            size = tutti_group_size(&each->seating->groups, group);
  const size_t bytes = (size_t)each->input_size;
  for (int rank = 0; rank < size; rank++)
    if (!tutti_is_known(tutti_spread_at(each->input, members[rank]))) return NULL;
  char *all = g_malloc0(bytes * (reducer ? 1 : (size_t)size) + 1);
  g_autofree char *sum = g_malloc(bytes + 1), *scratch = reducer ? g_malloc((gsize)reducer->scratch_bytes + 16) : NULL;
  for (int rank = 0; rank < size; rank++) {
    const char *next = tutti_datum_bytes(each->follower->spreads, tutti_spread_at(each->input, members[rank]));
    if (reducer && rank) reducer->run(reducer, &(tutti_frame){(const char *[]){all, next}, &sum, .scratch = scratch});
    memcpy(reducer ? all : all + (size_t)rank * bytes, reducer && rank ? sum : next, bytes);
  }
  each->follower->classes->work += size * (1 + each->input_size / TUTTI_BYTES_IN_A_UNIT_OF_WORK);
  return all;
}

/* What one rank gets of what combine_group() gives. */
static tutti_datum share_of(const operand *each, const char *all, int size, int rank) {
  tutti_spread_store *store = each->follower->spreads;
  const tutti_op op = each->collective->op;
  if (!all) return tutti_new_symbol(store);
  if (op != TUTTI_ALL_TO_ALL)
    return tutti_datum_of(store, all + (op == TUTTI_REDUCE_SCATTER ? rank * each->output_size : 0), each->output_size);
  const int64_t piece = each->output_size / size;
  g_autofree char *pieces = g_malloc((gsize)each->output_size + 1);
  for (int source = 0; source < size; source++)
    memcpy(pieces + source * piece, all + source * each->input_size + rank * piece, (size_t)piece);
  return tutti_datum_of(store, pieces, each->output_size);
}

static bool is_worth_combining(const operand *each) {
  enum { MOST_COMBINED_BYTES = 16 << 20 };
  return each->input->data && each->input_size <= MOST_COMBINED_BYTES / each->follower->classes->devices;
}

/* Groups with equal inputs get equal results. */
static const tutti_spread *combine(const operand *each) {
  tutti_follower *follower = each->follower;
  const tutti_seating *seating = each->seating;
  const tutti_op op = each->collective->op;
  const tutti_classes *classes =
      tutti_classes_of_groups(follower->classes, seating->classes, seating->rank_of, each->input->classes);
  const bool differs_by_rank = op == TUTTI_REDUCE_SCATTER || op == TUTTI_ALL_TO_ALL;
  if (differs_by_rank) classes = tutti_classes_meet(follower->classes, classes, seating->ranks);
  tutti_routine reducer;
  if (!is_worth_combining(each) || (tutti_op_reduces(op) && !compile_reducer(each, &reducer)))
    return tutti_spread_unknown(follower->spreads, classes);
  g_autofree tutti_datum *data = g_new0(tutti_datum, classes->count);
  g_autofree bool *is_done = g_new0(bool, classes->count);
  for (int class = 0; class < classes->count; class ++) {
    const int group = seating->group_of[classes->first[class]], size = tutti_group_size(&seating->groups, group);
    if (is_done[class]) continue;
    g_autofree char *all = combine_group(each, group, tutti_op_reduces(op) ? &reducer : NULL);
    for (int rank = 0; rank < (differs_by_rank ? size : 1); rank++) {
      const int its_class = classes->class_of[tutti_group(&seating->groups, group)[rank]];
      data[its_class] = share_of(each, all, size, rank);
      is_done[its_class] = true;
    }
  }
  return tutti_spread_of(follower->spreads, classes, data);
}

/* A device with no source gets zeros. */
static const tutti_spread *pass_on(const operand *each) {
  tutti_follower *follower = each->follower;
  const tutti_datum zeros = tutti_datum_of(follower->spreads, NULL, each->output_size);
  g_autofree tutti_datum *data = g_new(tutti_datum, follower->classes->devices);
  for (int device = 0; device < follower->classes->devices; device++) {
    const int source = tutti_source_in(follower->links, each->start, device);
    data[device] = source == TUTTI_NOBODY ? zeros : tutti_spread_at(each->input, source);
  }
  return tutti_spread_of(follower->spreads, follower->classes->each, data);
}

/* Ranks go on only with equal roots, so a broadcast's result is equal in each group even if its root is unknown. */
static void fill_rooted_group(const operand *each, int group, const tutti_routine *reducer, tutti_datum *data) {
  tutti_follower *follower = each->follower;
  const int *members = tutti_group(&each->seating->groups, group),
            size = tutti_group_size(&each->seating->groups, group);
  const int root = tutti_known_root(follower, each->start, each->index, members[0]);
  if (each->collective->op == TUTTI_BROADCAST) {
    const tutti_datum sent =
        root == TUTTI_NOBODY ? tutti_new_symbol(follower->spreads) : tutti_spread_at(each->input, members[root]);
    for (int rank = 0; rank < size; rank++) data[members[rank]] = sent;
  } else if (root == TUTTI_NOBODY) {
    for (int rank = 0; rank < size; rank++) data[members[rank]] = tutti_new_symbol(follower->spreads);
  } else {
    g_autofree char *total = reducer ? combine_group(each, group, reducer) : NULL;
    data[members[root]] = share_of(each, total, size, root);
  }
}

/* A device outside all groups gets zeros, as do all but the root of a reduce. */
static const tutti_spread *follow_rooted(const operand *each) {
  tutti_follower *follower = each->follower;
  const tutti_datum zeros = tutti_datum_of(follower->spreads, NULL, each->output_size);
  g_autofree tutti_datum *data = g_new(tutti_datum, follower->classes->devices);
  for (int device = 0; device < follower->classes->devices; device++) data[device] = zeros;
  tutti_routine reducer;
  const bool can_reduce = is_worth_combining(each) && compile_reducer(each, &reducer);
  for (int group = 0; group < each->seating->groups.count; group++)
    fill_rooted_group(each, group, can_reduce ? &reducer : NULL, data);
  return tutti_spread_of(follower->spreads, follower->classes->each, data);
}

void tutti_follow_collective(tutti_follower *follower, int index) {
  const tutti_thunk *thunk = &follower->plan->thunks[index];
  const tutti_collective *collective = &follower->plan->collectives[thunk->start.collective];
  const bool is_plain = track_drift(follower, index) && collective->op != TUTTI_RAGGED_ALL_TO_ALL;
  if (collective->has_dynamic_root) tutti_follow_roots(follower, index, is_plain);
  for (int i = 0; follower->relevance.feeds[index] && i < thunk->output_count; i++) {
    if (!follower->relevance.cell_of[thunk->outputs[i].buffer]) continue;
    const operand each = {follower,
                          index,
                          i,
                          collective,
                          tutti_link_of(follower->links, index)->seating,
                          thunk->start.types[i],
                          thunk->inputs[i].size,
                          thunk->outputs[i].size,
                          tutti_cell_read(follower, thunk->inputs[i])};
    const tutti_spread *result = !is_plain ? tutti_spread_unknown(follower->spreads, follower->classes->each)
                                 : tutti_op_has_root(collective->op) ? follow_rooted(&each)
                                 : collective->op == TUTTI_PERMUTE   ? pass_on(&each)
                                                                     : combine(&each);
    tutti_tape_add(follower,
                   (tutti_taped){TUTTI_TAPED_COLLECTIVE, 1, 1, &thunk->inputs[i], .outputs = &thunk->outputs[i]},
                   (const tutti_spread *[]){each.input, result});
    tutti_cell_write(follower, thunk->outputs[i], result);
  }
}
