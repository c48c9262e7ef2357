/* What the runtime takes for granted about a plan. */
#include "thunks/algorithm.h"
#include "thunks/plan.h"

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
  if (collective->op != TUTTI_ALL_REDUCE && collective->op != TUTTI_BROADCAST && !tutti_groups_are_even(groups))
    return tutti_invalid("expected groups of one size, found several sizes");
  if (collective->op != TUTTI_BROADCAST && tutti_groups_total(groups) != tutti_grid_size(plan->grid))
    return tutti_invalid("expected groups of all %d devices, found %d", tutti_grid_size(plan->grid),
                         tutti_groups_total(groups));
  if (tutti_op_reduces(collective->op) && collective->reducer == TUTTI_NO_REDUCER)
    return tutti_invalid("expected a reducer, found none");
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
  if (!tutti_algorithm_serves(collective->algorithm, op) || collective->protocol == TUTTI_PROTOCOL_AUTO ||
      collective->protocol == TUTTI_NO_PROTOCOL)
    return tutti_invalid("%s cannot run by algorithm %s and protocol %s", tutti_op_name(op),
                         tutti_algorithm_name(collective->algorithm), tutti_protocol_name(collective->protocol));
  if (collective->scale && !tutti_op_reduces(op)) return tutti_invalid("%s cannot scale", tutti_op_name(op));
  if (op == TUTTI_RAGGED_ALL_TO_ALL) return check_ragged(thunk, ranks);
  TUTTI_TRY(check_counts(thunk, MAX(thunk->input_count, 1), MAX(thunk->input_count, 1)));
  for (int i = 0; i < thunk->input_count; i++) {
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
  const int64_t read = tutti_transpose_reach(transpose, true), written = tutti_transpose_reach(transpose, false);
  int64_t elements = 1;
  for (int i = 0; i < transpose->axis_count; i++)
    if (__builtin_mul_overflow(elements, transpose->axes[i].size, &elements)) elements = INT64_MAX;
  if (read < 0 || written < 0 || read > thunk->inputs[0].size || written > thunk->outputs[0].size ||
      elements / 8 > thunk->outputs[0].size)
    return tutti_invalid("the axes reach beyond the slices");
  return NULL;
}

static tutti_error *check_conversion(const tutti_thunk *thunk) {
  const tutti_type from = thunk->conversion.from, to = thunk->conversion.to;
  const bool sizes_agree =
      thunk->inputs[0].size / tutti_type_size(from) == thunk->outputs[0].size / tutti_type_size(to);
  if (sizes_agree && tutti_kind_of(from) == TUTTI_KIND_FLOAT && tutti_kind_of(to) == TUTTI_KIND_FLOAT) return NULL;
  return tutti_invalid("expected two float types, and as many elements of each");
}

static tutti_error *check_thunk(const tutti_plan *plan, const tutti_thunk *thunk, bool *running) {
  switch (thunk->kind) {
    case TUTTI_THUNK_START: running[thunk - plan->thunks] = true; return check_start(plan, thunk);
    case TUTTI_THUNK_DONE:
      if (!running[thunk->start_thunk])
        return tutti_invalid("thunk %d is not a start that is still running", thunk->start_thunk);
      running[thunk->start_thunk] = false;
      return check_counts(thunk, 0, 0);
    case TUTTI_THUNK_COPY:
      TUTTI_TRY(check_counts(thunk, 1, 1));
      return thunk->inputs[0].size == thunk->outputs[0].size ? NULL : tutti_invalid("expected slices of one size");
    case TUTTI_THUNK_TRANSPOSE: TUTTI_TRY(check_counts(thunk, 1, 1)); return check_transpose(thunk);
    case TUTTI_THUNK_CONVERT: TUTTI_TRY(check_counts(thunk, 1, 1)); return check_conversion(thunk);
    case TUTTI_THUNK_CONSTANT: return check_counts(thunk, 0, 1);
    case TUTTI_THUNK_REPLICA_ID:
    case TUTTI_THUNK_PARTITION_ID:
      TUTTI_TRY(check_counts(thunk, 0, 1));
      return thunk->outputs[0].size == sizeof(uint32_t) ? NULL : tutti_invalid("expected an output of 4 bytes");
    case TUTTI_THUNK_COMPUTE: break;
  }
  return NULL;
}

tutti_error *tutti_plan_check(const tutti_plan *plan) {
  TUTTI_TRY(check_group_sets(plan));
  for (int i = 0; i < plan->collective_count; i++) {
    tutti_error *error = check_collective(plan, &plan->collectives[i]);
    if (error) return tutti_error_prefix(error, "collectives[%d]: %s", i, plan->collectives[i].name);
  }
  g_autofree bool *running = g_new0(bool, plan->thunk_count + 1);
  for (int i = 0; i < plan->thunk_count; i++) {
    tutti_error *error = check_thunk(plan, &plan->thunks[i], running);
    if (error) return tutti_error_prefix(error, "thunks[%d]: %s", i, plan->thunks[i].name);
  }
  for (int i = 0; i < plan->thunk_count; i++)
    if (running[i]) return tutti_invalid("thunks[%d]: %s: the start has no done", i, plan->thunks[i].name);
  return NULL;
}
