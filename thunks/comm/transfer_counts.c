/* Counts the sends and receives that one device executes, by constant propagation from its replica and partition id. */
#include "thunks/comm/matching.h"
#include "thunks/eval/affine.h"

enum { MAX_UNROLLED_TRIPS = 1024, MAX_KNOWN_VALUES = 128, MAX_OPERANDS = 8 };

typedef struct known_value {
  tutti_slice slice;
  tutti_affine value;
} known_value;

typedef struct propagation {
  const tutti_plan *plan;
  tutti_affine_frame frame;
  int64_t *counts, budget;
  int known_count;
  known_value known[MAX_KNOWN_VALUES]; /* The oldest first. */
} propagation;

static tutti_affine load(const propagation *state, tutti_slice slice) {
  for (const known_value *each = state->known; each < state->known + state->known_count; each++)
    if (each->slice.allocation == slice.allocation && each->slice.offset == slice.offset &&
        each->slice.size == slice.size)
      return each->value;
  return (tutti_affine){0};
}

static void store(propagation *state, tutti_slice slice, tutti_affine value) {
  const bool is_known = value.has_value || value.array;
  int kept = 0;
  for (int i = is_known && state->known_count == MAX_KNOWN_VALUES; i < state->known_count; i++)
    if (!tutti_slices_overlap(state->known[i].slice, slice)) state->known[kept++] = state->known[i];
  if (is_known) state->known[kept++] = (known_value){slice, value};
  state->known_count = kept;
}

/* Forgets whatever the thunks in a range may write. */
static void invalidate(propagation *state, int first, int end) {
  for (int i = first; i < end && state->budget-- > 0; i++)
    for (int k = 0; k < state->plan->thunks[i].output_count; k++)
      store(state, state->plan->thunks[i].outputs[k], (tutti_affine){0});
}

/* The evaluator takes row-major arrays of whole bytes. */
static bool is_plain_vector(const tutti_shape *shape, tutti_slice slice) {
  return tutti_shape_is_array(shape) && (shape->rank <= 1 || shape->elements == 1) &&
         slice.size == tutti_plain_bytes(shape);
}

static tutti_affine compute(propagation *state, const tutti_thunk *thunk) {
  const tutti_compute_op *op = thunk->compute_op;
  tutti_affine operands[MAX_OPERANDS] = {0};
  if (op->operand_count != thunk->input_count || op->operand_count > MAX_OPERANDS || !tutti_compute_op_is_pure(op) ||
      !is_plain_vector(op->shape, thunk->outputs[0]))
    return operands[0];
  for (int i = 0; i < op->operand_count; i++)
    if (is_plain_vector(op->operand_shapes[i], thunk->inputs[i])) operands[i] = load(state, thunk->inputs[i]);
  return tutti_affine_apply(&state->frame, op, operands);
}

static tutti_affine result_of(propagation *state, const tutti_thunk *thunk) {
  const int64_t size = thunk->outputs[0].size;
  switch (thunk->kind) {
    case TUTTI_THUNK_COPY: return load(state, thunk->inputs[0]);
    case TUTTI_THUNK_ZERO: return (tutti_affine){.has_value = size <= (int64_t)sizeof(uint64_t)};
    case TUTTI_THUNK_CONSTANT: return tutti_affine_invariant(thunk->data, size);
    case TUTTI_THUNK_REPLICA_ID: return (tutti_affine){state->frame.replica, .has_value = true};
    case TUTTI_THUNK_PARTITION_ID: return (tutti_affine){state->frame.partition, .has_value = true};
    case TUTTI_THUNK_COMPUTE: return compute(state, thunk);
    default: return (tutti_affine){0};
  }
}

static void visit(propagation *state, int first, int end, int64_t times);

static void visit_sequence(propagation *state, int parent, int sequence, int64_t times) {
  const tutti_thunk *thunks = state->plan->thunks;
  visit(state, tutti_sequence_start(thunks, parent, sequence), thunks[parent].sequence_ends[sequence], times);
}

/* Visits each sequence once for all its executions, so it may rely only on values that none of them writes. */
static void summarize(propagation *state, int parent, int64_t times) {
  const int end = tutti_thunk_after(state->plan->thunks, parent);
  for (int k = 0; k < state->plan->thunks[parent].sequence_count; k++) {
    invalidate(state, parent + 1, end);
    visit_sequence(state, parent, k, times);
  }
  invalidate(state, parent + 1, end);
}

static bool has_transfers(const tutti_thunk *thunks, int parent) {
  for (int i = parent; i < tutti_thunk_after(thunks, parent); i++)
    if (tutti_thunk_is_transfer(&thunks[i])) return true;
  return false;
}

/* Returns false if the loop must be summarized from here on. */
static bool unroll(propagation *state, int index, int64_t times) {
  const tutti_thunk *loop = &state->plan->thunks[index];
  for (int trip = 0; trip <= MAX_UNROLLED_TRIPS && state->budget-- > 0; trip++) {
    if (trip == loop->most_trips) return true;
    visit_sequence(state, index, TUTTI_CONDITION, times);
    if (loop->input_count) {
      const tutti_affine predicate = load(state, loop->inputs[0]);
      if (!predicate.has_value || !predicate.value) return predicate.has_value;
    }
    visit_sequence(state, index, TUTTI_BODY, times);
  }
  return false;
}

static void visit_while(propagation *state, int index, int64_t times) {
  const tutti_thunk *thunks = state->plan->thunks, *loop = &thunks[index];
  int64_t total = TUTTI_UNKNOWN_COUNT;
  if (!has_transfers(thunks, index)) {
    invalidate(state, index + 1, tutti_thunk_after(thunks, index));
  } else if (!loop->input_count && loop->most_trips > MAX_UNROLLED_TRIPS) {
    if (times < 0 || __builtin_mul_overflow(times, loop->most_trips, &total)) total = TUTTI_UNKNOWN_COUNT;
    summarize(state, index, total);
  } else if (!unroll(state, index, times)) {
    summarize(state, index, total);
  }
}

/* An index out of range takes the last branch. */
static void visit_conditional(propagation *state, int index, int64_t times) {
  const tutti_thunk *thunk = &state->plan->thunks[index];
  const tutti_affine selector = load(state, thunk->inputs[0]);
  const uint64_t branch = thunk->inputs[0].size == 1 ? !selector.value : selector.value;
  if (selector.has_value)
    visit_sequence(state, index, (int)MIN(branch, (uint64_t)thunk->sequence_count - 1), times);
  else
    summarize(state, index, TUTTI_UNKNOWN_COUNT);
}

static void visit(propagation *state, int first, int end, int64_t times) {
  const tutti_thunk *thunks = state->plan->thunks;
  for (int i = first; i < end && state->budget-- > 0; i = tutti_thunk_after(thunks, i)) {
    const tutti_thunk *thunk = &thunks[i];
    if (thunk->kind == TUTTI_THUNK_SEND || thunk->kind == TUTTI_THUNK_RECV_DONE)
      state->counts[thunk->transfer] = tutti_add_counts(state->counts[thunk->transfer], times);
    if (thunk->kind == TUTTI_THUNK_WHILE)
      visit_while(state, i, times);
    else if (thunk->kind == TUTTI_THUNK_CONDITIONAL)
      visit_conditional(state, i, times);
    else if (thunk->sequence_count)
      visit(state, i + 1, tutti_thunk_after(thunks, i), times);
    else if (thunk->output_count == 1)
      store(state, thunk->outputs[0], result_of(state, thunk));
    else
      invalidate(state, i, i + 1);
  }
}

const int64_t *tutti_count_transfers(const tutti_plan *plan, int device, tutti_arena *arena, int64_t *budget) {
  g_autoptr(tutti_affine_evaluator) evaluator = tutti_affine_evaluator_create();
  const int partitions = plan->grid.partitions;
  propagation state = {
      plan,
      {evaluator, (uint32_t)(device / partitions), (uint32_t)(device % partitions), .range = TUTTI_WHOLE_RANGE},
      tutti_arena_new(arena, int64_t, (size_t)plan->transfer_count),
      .budget = *budget - plan->transfer_count};
  visit(&state, 0, plan->thunk_count, 1);
  *budget = state.budget;
  return state.budget > 0 ? state.counts : NULL;
}
