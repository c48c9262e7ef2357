/* Finds data races between thunks and the collectives and sends that are in flight. */
#include "thunks/verify/plan_races.h"

/* A multiset of slices. The number that overlap a given slice is the number that begin before its end, minus the number
 * that end before its beginning. */
typedef struct slice_set {
  GSequence *beginnings, *ends;
} slice_set;

typedef struct tracker {
  const tutti_plan *plan;
  slice_set read, written;
  bool *is_running; /* By thunk. */
} tracker;

typedef struct position {
  int allocation;
  int64_t offset;
  int tie; /* 0 for stored positions. A probe has -1 or 1, to sort before or after its equals. */
} position;

static int compare_positions(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer unused) {
  const position *a = left, *b = right;
  return a->allocation != b->allocation ? TUTTI_COMPARE(a->allocation, b->allocation)
         : a->offset != b->offset       ? TUTTI_COMPARE(a->offset, b->offset)
                                        : TUTTI_COMPARE(a->tie, b->tie);
}

static int count_before(GSequence *positions, position probe) {
  return g_sequence_iter_get_position(g_sequence_search(positions, &probe, compare_positions, NULL));
}

static bool overlaps(slice_set set, tutti_slice slice) {
  return slice.size && !g_sequence_is_empty(set.ends) &&
         count_before(set.beginnings, (position){slice.allocation, slice.offset + slice.size, -1}) >
             count_before(set.ends, (position){slice.allocation, slice.offset, 1});
}

static void update_positions(GSequence *positions, position at, bool adds) {
  if (adds)
    g_sequence_insert_sorted(positions, g_memdup2(&at, sizeof at), compare_positions, NULL);
  else
    g_sequence_remove(g_sequence_lookup(positions, &at, compare_positions, NULL));
}

static void update_set(slice_set set, const tutti_slice *slices, int count, bool adds) {
  for (int i = 0; i < count; i++) {
    if (!slices[i].size) continue;
    update_positions(set.beginnings, (position){slices[i].allocation, slices[i].offset, 0}, adds);
    update_positions(set.ends, (position){slices[i].allocation, slices[i].offset + slices[i].size, 0}, adds);
  }
}

static void set_running(const tracker *tracker, int index, bool is_running) {
  const tutti_thunk *thunk = &tracker->plan->thunks[index];
  update_set(tracker->read, thunk->inputs, thunk->input_count, is_running);
  update_set(tracker->written, thunk->outputs, thunk->output_count, is_running);
  tracker->is_running[index] = is_running;
}

static tutti_error *report_race(const tracker *tracker, tutti_slice slice, bool writes) {
  for (int index = 0; index < tracker->plan->thunk_count; index++) {
    const tutti_thunk *other = &tracker->plan->thunks[index];
    for (int i = writes ? 0 : other->input_count;
         tracker->is_running[index] && i < other->input_count + other->output_count; i++)
      if (tutti_slices_overlap(slice, *tutti_thunk_slice(other, i)))
        return tutti_invalid("it %s bytes %" PRId64 " to %" PRId64
                             " of allocation %d while thunk %d, %s, is still %s there",
                             writes ? "writes" : "reads", slice.offset, slice.offset + slice.size - 1, slice.allocation,
                             index, other->name, i < other->input_count ? "reading" : "writing");
  }
  return tutti_invalid("its outputs overlap");
}

/* The runtime stages the operands of compute ops if needed. In one-shot, peers still read an input while its owner
 * writes the output, unless they read a packed copy. */
static bool may_overwrite(const tutti_plan *plan, const tutti_thunk *thunk, int input) {
  if (thunk->kind != TUTTI_THUNK_START) return tutti_thunk_has_compute_op(thunk);
  const tutti_collective *collective = &plan->collectives[thunk->start.collective];
  return collective->op == TUTTI_ALL_REDUCE && (collective->algorithm != TUTTI_ONE_SHOT || collective->is_packed) &&
         thunk->inputs[input].allocation == thunk->outputs[input].allocation &&
         thunk->inputs[input].offset == thunk->outputs[input].offset;
}

/* The thunk's outputs are marked as written during the check, so that the same search finds overlaps among its
 * slices. */
static tutti_error *check_thunk(const tracker *tracker, const tutti_thunk *thunk) {
  for (int i = 0; i < thunk->input_count; i++)
    if (overlaps(tracker->written, thunk->inputs[i])) return report_race(tracker, thunk->inputs[i], false);
  for (const tutti_slice *output = thunk->outputs; output < thunk->outputs + thunk->output_count; output++) {
    if (overlaps(tracker->read, *output) || overlaps(tracker->written, *output))
      return report_race(tracker, *output, true);
    update_set(tracker->written, output, 1, true);
  }
  for (int i = 0; i < thunk->input_count; i++)
    if (!may_overwrite(tracker->plan, thunk, i) && overlaps(tracker->written, thunk->inputs[i]))
      return tutti_invalid("it cannot write over its own input %d", i);
  update_set(tracker->written, thunk->outputs, thunk->output_count, false);
  return NULL;
}

/* A start has its done in the same sequence, so checking in list order covers every execution. */
tutti_error *tutti_plan_check_races(const tutti_plan *plan) {
  g_autoptr(GSequence) first_read = g_sequence_new(g_free), last_read = g_sequence_new(g_free);
  g_autoptr(GSequence) first_written = g_sequence_new(g_free), last_written = g_sequence_new(g_free);
  g_autofree bool *is_running = g_new0(bool, plan->thunk_count + 1);
  const tracker tracker = {plan, {first_read, last_read}, {first_written, last_written}, is_running};
  for (int i = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    tutti_error *error = check_thunk(&tracker, thunk);
    if (error) return tutti_error_prefix(error, "thunks[%d]: %s", i, thunk->name);
    if (tutti_thunk_is_communication(thunk)) set_running(&tracker, i, true);
    if (thunk->kind == TUTTI_THUNK_DONE || thunk->kind == TUTTI_THUNK_SEND_DONE)
      set_running(&tracker, thunk->start_thunk, false);
  }
  return NULL;
}
