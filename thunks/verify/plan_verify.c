/* Verifies the invariants that the runtime assumes of a plan. */
#include "thunks/algorithms/algorithm.h"
#include "thunks/verify/plan_races.h"

static tutti_error *check_group_sets(const tutti_plan *plan) {
  int id_count;
  g_autofree int *device_of = tutti_plan_devices_by_id(plan, &id_count);
  for (int device = 0; device < tutti_grid_size(plan->grid); device++)
    if (device_of[tutti_plan_global_id(plan, device)] != device)
      return tutti_invalid("device_assignment: id %d is listed twice", tutti_plan_global_id(plan, device));
  g_autofree int *last_set_of = g_new0(int, id_count);
  for (int set = 0; set < plan->group_set_count; set++) {
    const tutti_groups *groups = plan->group_sets[set];
    bool has_empty_group = groups->count == 0;
    for (int group = 0; group < groups->count; group++) has_empty_group |= tutti_group_size(groups, group) == 0;
    if (has_empty_group)
      return tutti_invalid("group_sets[%d]: expected groups of one device or more, found an empty list", set);
    for (int i = 0; i < tutti_groups_total(groups); i++) {
      const int id = groups->ids[i];
      if (id >= id_count || device_of[id] < 0) return tutti_invalid("group_sets[%d]: no device has the id %d", set, id);
      if (last_set_of[id] == set + 1) return tutti_invalid("group_sets[%d]: id %d is listed twice", set, id);
      last_set_of[id] = set + 1;
    }
  }
  return NULL;
}

static tutti_error *check_collective(const tutti_plan *plan, const tutti_collective *collective) {
  const tutti_groups *groups = plan->group_sets[collective->groups];
  if (!tutti_op_is_elementwise(collective->op) && !tutti_groups_are_even(groups))
    return tutti_invalid("expected groups of one size, found several sizes");
  if (!tutti_op_has_root(collective->op) && tutti_groups_total(groups) != tutti_grid_size(plan->grid))
    return tutti_invalid("expected groups of all %d devices, found %d", tutti_grid_size(plan->grid),
                         tutti_groups_total(groups));
  if (collective->has_dynamic_root && (!tutti_op_has_root(collective->op) || collective->is_packed))
    return tutti_invalid("only a broadcast or a reduce that is not packed can have a dynamic root");
  if (tutti_op_reduces(collective->op) && collective->reducer == TUTTI_NO_REDUCER)
    return tutti_invalid("expected a reducer, found none");
  if (plan->is_reproducible && !tutti_algorithm_is_reproducible(collective->algorithm, collective->op))
    return tutti_invalid("expected one-shot or two-shot in a reproducible plan, found %s",
                         tutti_algorithm_name(collective->algorithm));
  return collective->pairs ? tutti_pairs_check(collective->pairs, tutti_group_size(groups, 0), "pairs", "rank") : NULL;
}

static tutti_error *check_counts(const tutti_thunk *thunk, int inputs, int outputs) {
  if (thunk->input_count == inputs && thunk->output_count == outputs) return NULL;
  return tutti_invalid("expected %d inputs and %d outputs, found %d and %d", inputs, outputs, thunk->input_count,
                       thunk->output_count);
}

static tutti_error *check_whole_elements(tutti_slice slice, int64_t element_bytes) {
  if (slice.size % element_bytes == 0) return NULL;
  return tutti_invalid("expected a multiple of %" PRId64 " bytes, found %" PRId64, element_bytes, slice.size);
}

static bool is_aligned(tutti_slice slice, tutti_type type) {
  enum { WIDEST_WORD = 8 };
  return slice.offset % MIN(MAX(tutti_type_size(type), 1), WIDEST_WORD) == 0;
}

static tutti_error *check_alignment(const tutti_thunk *start) {
  for (int i = 0; i < start->input_count; i++)
    if (!is_aligned(start->inputs[i], start->start.types[i]) ||
        (i < start->output_count && !is_aligned(start->outputs[i], start->start.types[i])))
      return tutti_invalid("expected operand %d at offsets that are aligned for %s", i,
                           tutti_type_name(start->start.types[i]));
  return NULL;
}

static tutti_error *check_ragged(const tutti_thunk *thunk, int ranks) {
  TUTTI_TRY(check_counts(thunk, TUTTI_RAGGED_INPUTS, 1));
  const tutti_type *types = thunk->start.types;
  const int64_t entries = thunk->inputs[TUTTI_RAGGED_SEND_SIZES].size / tutti_type_size(types[TUTTI_RAGGED_SEND_SIZES]);
  for (int table = TUTTI_RAGGED_INPUT_OFFSETS; table < TUTTI_RAGGED_INPUTS; table++)
    if (!tutti_type_is_index(types[table]) || thunk->inputs[table].size / tutti_type_size(types[table]) != entries ||
        entries % ranks != 0)
      return tutti_invalid("expected four integer tables of one length, a multiple of %d", ranks);
  return NULL;
}

static tutti_error *check_start(const tutti_plan *plan, const tutti_thunk *thunk) {
  const tutti_collective *collective = &plan->collectives[thunk->start.collective];
  const tutti_op op = collective->op;
  const int ranks = tutti_group_size(plan->group_sets[collective->groups], 0);
  if (!tutti_algorithm_supports(tutti_algorithm_to_run(collective), op) ||
      collective->protocol == TUTTI_PROTOCOL_AUTO || collective->protocol == TUTTI_NO_PROTOCOL)
    return tutti_invalid("%s cannot run by algorithm %s and protocol %s", tutti_op_name(op),
                         tutti_algorithm_name(collective->algorithm), tutti_protocol_name(collective->protocol));
  if (collective->scale && !tutti_op_reduces(op)) return tutti_invalid("%s cannot scale", tutti_op_name(op));
  TUTTI_TRY(check_alignment(thunk));
  if (op == TUTTI_RAGGED_ALL_TO_ALL) return check_ragged(thunk, ranks);
  const int operands = MAX(thunk->input_count - collective->has_dynamic_root, 1);
  TUTTI_TRY(check_counts(thunk, operands + collective->has_dynamic_root, operands));
  if (collective->has_dynamic_root &&
      tutti_start_roots(thunk).size != (int64_t)operands * tutti_type_size(thunk->start.types[operands]))
    return tutti_invalid("expected the last input to have a root for each of the %d outputs", operands);
  for (int i = 0; i < operands; i++) {
    const tutti_slice in = thunk->inputs[i], out = thunk->outputs[i];
    const tutti_slice whole = op == TUTTI_ALL_GATHER ? out : in, part = op == TUTTI_ALL_GATHER ? in : out;
    if (collective->scale) TUTTI_TRY(tutti_check_scalable(collective->reducer, thunk->start.types[i]));
    const bool resizes = op == TUTTI_ALL_GATHER || op == TUTTI_REDUCE_SCATTER;
    TUTTI_TRY(check_whole_elements(
        whole, (int64_t)tutti_type_size(thunk->start.types[i]) * (resizes || op == TUTTI_ALL_TO_ALL ? ranks : 1)));
    if (part.size != whole.size / (resizes ? ranks : 1))
      return tutti_invalid("%s on %d ranks cannot turn %" PRId64 " bytes into %" PRId64, tutti_op_name(op), ranks,
                           in.size, out.size);
  }
  return NULL;
}

static tutti_error *check_transpose(const tutti_thunk *thunk) {
  const tutti_transpose *transpose = thunk->transpose;
  if (MAX(transpose->from_bits, transpose->to_bits) > 8 &&
      (transpose->from_bits != transpose->to_bits || transpose->to_bits % 8))
    return tutti_invalid("elements of %d bits cannot become %d", transpose->from_bits, transpose->to_bits);
  const int64_t read = tutti_transpose_extent(transpose, true), written = tutti_transpose_extent(transpose, false);
  int64_t elements = 1;
  for (int i = 0; i < transpose->axis_count; i++)
    if (__builtin_mul_overflow(elements, transpose->axes[i].size, &elements)) elements = INT64_MAX;
  if (read < 0 || written < 0 || read > thunk->inputs[0].size || written > thunk->outputs[0].size ||
      elements / 8 > thunk->outputs[0].size)
    return tutti_invalid("the axes extend beyond the slices");
  return NULL;
}

static bool take_leaves(const tutti_shape *shape, const tutti_slice **next, const tutti_slice *end) {
  if (tutti_shape_is_array(shape))
    return *next < end && is_aligned(**next, shape->type) && (*next)++->size == shape->bytes;
  for (int i = 0; tutti_shape_is_tuple(shape) && i < shape->rank; i++)
    if (!take_leaves(shape->members[i], next, end)) return false;
  return true;
}

static tutti_error *check_compute_op(const tutti_thunk *thunk) {
  const tutti_slice *input = thunk->inputs, *output = thunk->outputs;
  const tutti_slice *last_input = input ? input + thunk->input_count : NULL,
                    *last_output = output ? output + thunk->output_count : NULL;
  bool agrees = take_leaves(thunk->compute_op->shape, &output, last_output);
  for (int i = 0; i < thunk->compute_op->operand_count; i++)
    agrees &= take_leaves(thunk->compute_op->operand_shapes[i], &input, last_input);
  return agrees && input == last_input && output == last_output
             ? NULL
             : tutti_invalid(
                   "expected an aligned slice of the right size for each array of the operands and of the shape");
}

static tutti_error *check_transfer(const tutti_plan *plan, const tutti_thunk *thunk) {
  const bool sends = thunk->kind == TUTTI_THUNK_SEND || thunk->kind == TUTTI_THUNK_SEND_DONE;
  if (plan->transfers[thunk->transfer].is_send != sends)
    return tutti_invalid("expected transfer %d to be a %s", thunk->transfer, sends ? "send" : "recv");
  return check_counts(thunk, thunk->kind == TUTTI_THUNK_SEND, thunk->kind == TUTTI_THUNK_RECV_DONE);
}

static tutti_error *check_control_flow(const tutti_thunk *thunk) {
  const bool is_loop = thunk->kind == TUTTI_THUNK_WHILE, branches = thunk->kind == TUTTI_THUNK_CONDITIONAL;
  if (thunk->sequence_count != (branches ? MAX(thunk->sequence_count, 1) : 1 + is_loop))
    return tutti_invalid("a thunk of this kind cannot have %d sequences", thunk->sequence_count);
  TUTTI_TRY(check_counts(thunk, branches || (is_loop && (thunk->input_count || thunk->most_trips < 0)), 0));
  const bool is_pred = !thunk->input_count || (thunk->inputs->size == 1 && thunk->sequence_count == 2);
  return is_pred || (branches && thunk->inputs->size == sizeof(int32_t))
             ? NULL
             : tutti_invalid("expected a pred as the predicate, or an s32 as a branch index");
}

static tutti_error *check_thunk(const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind >= TUTTI_THUNK_WHILE && thunk->kind <= TUTTI_THUNK_GROUP) return check_control_flow(thunk);
  if (thunk->sequence_count) return tutti_invalid("expected no sequences");
  if (tutti_thunk_has_compute_op(thunk)) return check_compute_op(thunk);
  if (tutti_thunk_is_transfer(thunk)) return check_transfer(plan, thunk);
  switch (thunk->kind) {
    case TUTTI_THUNK_START: return check_start(plan, thunk);
    case TUTTI_THUNK_DONE: return check_counts(thunk, 0, 0);
    case TUTTI_THUNK_COPY:
      TUTTI_TRY(check_counts(thunk, 1, 1));
      return thunk->inputs[0].size == thunk->outputs[0].size ? NULL : tutti_invalid("expected slices of one size");
    case TUTTI_THUNK_TRANSPOSE: TUTTI_TRY(check_counts(thunk, 1, 1)); return check_transpose(thunk);
    case TUTTI_THUNK_REPLICA_ID:
    case TUTTI_THUNK_PARTITION_ID:
      TUTTI_TRY(check_counts(thunk, 0, 1));
      return thunk->outputs[0].size == sizeof(uint32_t) ? NULL : tutti_invalid("expected an output of 4 bytes");
    default: return check_counts(thunk, 0, 1);
  }
}

/* A start or a send must have its done in the same sequence. The body of a group counts as part of the enclosing
 * sequence. For each one in flight, `running` has the first index of that sequence, plus one. */
static tutti_error *check_pairing(const tutti_plan *plan, int index, int scope, int *running) {
  const tutti_thunk *thunk = &plan->thunks[index];
  if (tutti_thunk_is_communication(thunk)) running[index] = scope + 1;
  if (!tutti_thunk_is_done(thunk) || thunk->start_thunk < 0) return NULL;
  const bool kinds_match = plan->thunks[thunk->start_thunk].kind + 1 == thunk->kind;
  if (!kinds_match || (thunk->kind != TUTTI_THUNK_RECV_DONE && running[thunk->start_thunk] != scope + 1))
    return tutti_invalid("thunk %d is not a start that is still running", thunk->start_thunk);
  if (thunk->kind != TUTTI_THUNK_DONE && plan->thunks[thunk->start_thunk].transfer != thunk->transfer)
    return tutti_invalid("expected the transfer of thunk %d, found %d", thunk->start_thunk, thunk->transfer);
  running[thunk->start_thunk] = 0;
  return NULL;
}

static tutti_error *check_sequence(const tutti_plan *plan, int first, int end, int scope, int depth, int *running) {
  for (int i = first; i < end; i = tutti_thunk_after(plan->thunks, i)) {
    const tutti_thunk *thunk = &plan->thunks[i];
    tutti_error *error = check_thunk(plan, thunk);
    if (!error) error = check_pairing(plan, i, scope, running);
    for (int k = 0; !error && k < thunk->sequence_count; k++) {
      const int start = tutti_sequence_start(plan->thunks, i, k);
      if (thunk->sequence_ends[k] < start || thunk->sequence_ends[k] > end || depth > 2 * TUTTI_MAX_NESTING)
        error = tutti_invalid(
            "expected sequences that follow each other, lie within the outer one, and nest at most %d deep",
            2 * TUTTI_MAX_NESTING);
      else
        TUTTI_TRY(check_sequence(plan, start, thunk->sequence_ends[k], thunk->kind == TUTTI_THUNK_GROUP ? scope : start,
                                 depth + 1, running));
    }
    if (error) return tutti_error_prefix(error, "thunks[%d]: %s", i, thunk->name);
  }
  return NULL;
}

tutti_error *tutti_plan_verify(const tutti_plan *plan) {
  TUTTI_TRY(check_group_sets(plan));
  for (int i = 0; i < plan->collective_count; i++) {
    tutti_error *error = check_collective(plan, &plan->collectives[i]);
    if (error) return tutti_error_prefix(error, "collectives[%d]: %s", i, plan->collectives[i].name);
  }
  for (int i = 0; i < plan->transfer_count; i++) {
    const tutti_groups *groups = plan->group_sets[plan->transfers[i].groups];
    tutti_error *error = tutti_groups_are_even(groups)
                             ? tutti_pairs_check(plan->transfers[i].pairs, tutti_group_size(groups, 0), "pairs", "rank")
                             : tutti_invalid("expected groups of one size");
    if (error) return tutti_error_prefix(error, "transfers[%d]: %s", i, plan->transfers[i].name);
  }
  g_autofree int *running = g_new0(int, plan->thunk_count + 1);
  TUTTI_TRY(check_sequence(plan, 0, plan->thunk_count, 0, 0, running));
  for (int i = 0; i < plan->thunk_count; i++)
    if (running[i]) return tutti_invalid("thunks[%d]: %s: the start has no done", i, plan->thunks[i].name);
  return tutti_plan_check_races(plan);
}
