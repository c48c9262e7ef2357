/* Loop acceleration. It records a period of one or more trips, and induction.c proves how many periods behave the same.
 * It skips all but a margin at each end: counters advance, and the recorded events count for the skipped ones too.
 * Within a long period, a second accelerator skips trips. */
#include "planner/check/interpret/interpreter.h"

enum { FIRST_RECORDED_TRIP = 2, MIN_MARGIN = 2 };
enum { SHORT_PERIOD = 64, MAX_FLAT_PERIOD = 2048, MAX_PERIOD = 1 << 30 };

/* The state at an earlier trip of an unbounded loop, for Brent's cycle detection. */
typedef struct checkpoint {
  const tutti_abstract_value **values, *guard;
  guint first_event;
  int64_t transfers, trips; /* The latter counts all unrolled trips. */
} checkpoint;

struct tutti_accelerator {
  tutti_interpreter *interp;
  tutti_recording_level level;
  tutti_accelerator *inner; /* For the trips of `wait`, or NULL. */
  bool has_outer_failed;
  int64_t period, wait; /* The latter counts the trips until the recording starts, or ends. */
  int64_t unrolled;     /* All trips so far but the skipped ones. */
  int failures, streak; /* Failed recordings since the last skip, and equal ones in a row far from an end. */
  uint64_t digest;      /* Of the recordings in that streak. */
  /* From the start of the recording. */
  const tutti_abstract_value **head, *guard; /* NULL if there is none. */
  guint first_entry, first_event;
  int64_t work;
  checkpoint checkpoint;
};

tutti_accelerator *tutti_accelerator_create(tutti_interpreter *interp) {
  return g_memdup2(&(tutti_accelerator){interp, .period = 1, .wait = FIRST_RECORDED_TRIP}, sizeof(tutti_accelerator));
}

static void stop_recording(tutti_accelerator *accelerator, bool is_repeated) {
  if (accelerator->head) tutti_op_log_stop(accelerator->interp, accelerator->first_entry, is_repeated);
  g_clear_pointer(&accelerator->head, g_free);
}

void tutti_accelerator_free(tutti_accelerator *accelerator) {
  g_clear_pointer(&accelerator->inner, tutti_accelerator_free);
  stop_recording(accelerator, false);
  g_free(accelerator->checkpoint.values);
  g_free(accelerator);
}

static void start_recording(tutti_accelerator *accelerator) {
  tutti_interpreter *interp = accelerator->interp;
  accelerator->head = tutti_tracked_copy(interp);
  accelerator->guard = interp->guard;
  accelerator->first_entry = tutti_op_log_start(interp, accelerator->level);
  accelerator->first_event = interp->trace->events->len;
  accelerator->work = tutti_unrolling_work(interp);
  accelerator->wait = accelerator->period;
}

/* The margin in periods. Skips are multiples of it, so that partners whose loops differ by a trip usually skip equally
 * many. */
static uint64_t margin_of(const tutti_accelerator *accelerator) {
  return (uint64_t)MAX(accelerator->interp->options.margin / accelerator->period, MIN_MARGIN);
}

/* For how many more periods a send or receive stays on the same side of each validation bound. It is 0 if a bound was
 * crossed within the last margin. */
static uint64_t periods_within_bounds_on(const tutti_accelerator *accelerator, int thunk, int device) {
  const tutti_trace *trace = accelerator->interp->trace;
  const tutti_thunk *thunks = trace->op_seqs->plan->thunks;
  const int transfer = thunks[thunk].transfer;
  int64_t done = 0, each = 0;
  for (int i = 0; i < (int)trace->events->len; i++) {
    const tutti_event event = tutti_event_at(trace, i);
    if (thunks[event.thunk].kind != thunks[thunk].kind || thunks[event.thunk].transfer != transfer) continue;
    const tutti_presence presence = tutti_event_presence(trace, i, device);
    if (presence == TUTTI_POSSIBLE) return 0;
    if (presence == TUTTI_ABSENT) continue;
    done = tutti_add_times(done, event.times);
    if (i >= (int)accelerator->first_event) each = tutti_add_times(each, event.times);
  }
  const int64_t *bounds = tutti_bounds_of(&trace->op_seqs->plan->transfers[transfer],
                                          tutti_op_seq_of(trace->op_seqs, thunk)->ends[device].pair);
  uint64_t periods = TUTTI_ALL_TRIPS;
  for (int side = 0; each && side < 2; side++) {
    const int64_t change = tutti_add_times(bounds[side], side);
    if (change >= done) periods = MIN(periods, (uint64_t)((change - done) / each));
    if (change && change < done && (uint64_t)((done - change) / each) < margin_of(accelerator)) return 0;
  }
  return periods;
}

static uint64_t periods_within_bounds(const tutti_accelerator *accelerator) {
  tutti_interpreter *interp = accelerator->interp;
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  uint64_t periods = TUTTI_ALL_TRIPS;
  for (int i = (int)accelerator->first_event; i < (int)interp->trace->events->len; i++) {
    const int index = tutti_event_at(interp->trace, i).thunk;
    const tutti_thunk *thunk = &interp->plan->thunks[index];
    if ((thunk->kind != TUTTI_THUNK_SEND && thunk->kind != TUTTI_THUNK_RECV) ||
        !interp->plan->transfers[thunk->transfer].bounds || !g_hash_table_add(seen, (void *)thunk))
      continue;
    for (int device = 0; periods && device < interp->classes->devices; device++) {
      if (!tutti_is_on_op_seq(tutti_op_seq_of(interp->op_seqs, index), device)) continue;
      const uint64_t own = periods_within_bounds_on(accelerator, index, device);
      const int64_t work = 1 + interp->trace->events->len / 16;
      interp->classes->work += work;
      interp->op_log->work += work;
      periods = interp->op_log->work > 2 * interp->options.budget ? 0 : MIN(periods, own);
    }
  }
  return periods;
}

static void repeat_events(tutti_interpreter *interp, guint first, uint64_t periods) {
  for (guint i = first; i < interp->trace->events->len; i++) {
    tutti_event *event = &g_array_index(interp->trace->events, tutti_event, i);
    if (periods >= TUTTI_INFINITE_COUNT || __builtin_mul_overflow(event->times, periods + 1, &event->times))
      event->times = TUTTI_INFINITE_COUNT;
    interp->trace->margin = interp->options.margin;
    if (interp->plan->thunks[event->thunk].kind == TUTTI_THUNK_START &&
        !tutti_keeps_groups(interp->classes, tutti_event_mask(interp->trace, (int)i),
                            tutti_op_seq_of(interp->op_seqs, event->thunk)))
      interp->skews[interp->op_seqs->op_seq_of[event->thunk]].is_unknown = true;
  }
}

/* An irregular value becomes unknown. The trips of the margin recompute it, unless it is loop-carried. */
static void advance_buffer(tutti_interpreter *interp, const tutti_induction *induction, int tracked, uint64_t periods) {
  const tutti_affine *changes = induction->changes + (ptrdiff_t)tracked * induction->classes->count;
  const tutti_abstract_value *old = interp->values[tracked];
  bool varies = false, is_irregular = false;
  for (int i = 0; i < induction->classes->count; i++) {
    varies |= tutti_affine_varies(changes[i]);
    is_irregular |= changes[i].is_irregular;
  }
  if (!varies) return;
  const tutti_classes *classes = is_irregular && induction->classes->count > 1
                                     ? interp->classes->each
                                     : tutti_classes_meet(interp->classes, induction->classes, old->classes);
  const int64_t size = interp->control_slice.tracked_buffers[tracked].size;
  g_autofree tutti_value_id *ids = g_new(tutti_value_id, classes->count);
  for (int i = 0; i < classes->count; i++) {
    const tutti_affine change = changes[induction->classes->class_of[classes->first[i]]];
    ids[i] = change.is_irregular ? tutti_new_symbol(interp->value_store) : tutti_value_at(old, classes->first[i]);
    if (!change.step) continue;
    uint64_t value = tutti_affine_invariant(tutti_interned_bytes(interp->value_store, ids[i]), size).value;
    tutti_affine_advance(&value, size, change.step, periods);
    ids[i] = tutti_intern_bytes(interp->value_store, &value, size);
  }
  interp->values[tracked] = tutti_value_from_ids(interp->value_store, classes, ids);
}

/* Partners in different loops skip alike more often with flat periods, so the hang check keeps those while it can. */
static void set_period(tutti_accelerator *accelerator, int64_t period, bool is_guess) {
  const bool prefers_outer = accelerator->interp->options.next_traced && !accelerator->has_outer_failed && !is_guess;
  accelerator->period = period;
  accelerator->streak = 0;
  if (accelerator->level != TUTTI_INNER)
    accelerator->level = period > (prefers_outer ? SHORT_PERIOD : MAX_FLAT_PERIOD) ? TUTTI_OUTER : TUTTI_FLAT;
}

/* A remainder tells its own period. For a flag that toggles or a counter that is reset, common periods are tried in
 * turn. Trying one must not cost more than the trips so far, which may be only a pipeline's ramp. */
static void try_another_period(tutti_accelerator *accelerator, int64_t trips_alike) {
  static const int periods[] = {1, 1, 2, 12, 12, 60, 840};
  const int failures = ++accelerator->failures;
  const int period = failures % 2 ? 1 : periods[(size_t)failures / 2 % G_N_ELEMENTS(periods)];
  accelerator->has_outer_failed |= accelerator->level == TUTTI_OUTER;
  set_period(accelerator, period > 2 * accelerator->unrolled ? 1 : period, true);
  accelerator->wait = MAX(failures - 1, trips_alike);
}

/* Returns the number of periods to skip. */
static uint64_t periods_to_skip(tutti_accelerator *accelerator, const tutti_induction *induction, int64_t trips_left,
                                int64_t work_left) {
  const tutti_interpreter *interp = accelerator->interp;
  const uint64_t period = (uint64_t)accelerator->period, margin = margin_of(accelerator);
  const int64_t longest =
      accelerator->level == TUTTI_INNER ? MIN(trips_left / MIN_MARGIN / 4, MAX_FLAT_PERIOD) : MAX_PERIOD;
  if (induction->range.period > 1 && induction->range.period <= (uint64_t)longest / period) {
    set_period(accelerator, (int64_t)(period * induction->range.period), false);
    return 0;
  }
  const uint64_t ahead =
      MIN(induction->range.trips - 1, (trips_left < 0 ? TUTTI_ALL_TRIPS - 1 : (uint64_t)trips_left) / period);
  const uint64_t work_per_period = (uint64_t)MAX(tutti_unrolling_work(interp) - accelerator->work, 1);
  if (ahead < 2 * margin || !tutti_value_equal(accelerator->guard, interp->guard)) {
    try_another_period(accelerator, ahead < 2 * margin ? (int64_t)(ahead * period) : 0);
    return 0;
  }
  if (induction->carries_irregular && ahead < (uint64_t)MAX(work_left, 0) / work_per_period) {
    accelerator->wait = (int64_t)(ahead * period); /* Unrolling keeps the values that skipping would lose. */
    accelerator->streak = 0;
    return 0;
  }
  accelerator->streak = induction->digest == accelerator->digest ? accelerator->streak + 1 : 1;
  accelerator->digest = induction->digest;
  if ((uint64_t)accelerator->streak < margin) return 0;
  const uint64_t within_bounds = periods_within_bounds(accelerator), alike = MIN(ahead, within_bounds);
  if (induction->range.trips == TUTTI_ALL_TRIPS && within_bounds == TUTTI_ALL_TRIPS && trips_left < 0)
    return TUTTI_ALL_TRIPS;
  const uint64_t kept = MIN(margin + alike % margin, alike);
  accelerator->wait = (int64_t)(kept * period);
  accelerator->streak = 0;
  return alike - kept;
}

static uint64_t finish_recording(tutti_accelerator *accelerator, int64_t trips_left, int64_t work_left) {
  tutti_interpreter *interp = accelerator->interp;
  g_auto(tutti_induction) induction = tutti_find_induction(interp, accelerator->first_entry, accelerator->head);
  const uint64_t periods = periods_to_skip(accelerator, &induction, trips_left, work_left);
  stop_recording(accelerator, periods);
  if (periods) repeat_events(interp, accelerator->first_event, periods);
  if (!periods || periods == TUTTI_ALL_TRIPS) return periods;
  for (int tracked = 0; tracked < interp->control_slice.tracked_count; tracked++)
    advance_buffer(interp, &induction, tracked, periods);
  const uint64_t trips = periods * (uint64_t)accelerator->period;
  set_period(accelerator, 1, true);
  accelerator->failures = 0;
  return trips;
}

static bool is_equal_here(tutti_interpreter *interp, const tutti_abstract_value *a, const tutti_abstract_value *b) {
  if (tutti_value_equal(a, b)) return true;
  if (interp->guard->classes->count == 1) return false;
  const tutti_classes *classes = tutti_classes_meet(interp->classes, interp->guard->classes,
                                                    tutti_classes_meet(interp->classes, a->classes, b->classes));
  for (const int *device = classes->first; device < classes->first + classes->count; device++)
    if (tutti_value_at(interp->guard, *device) != TUTTI_FALSE &&
        tutti_value_at(a, *device) != tutti_value_at(b, *device))
      return false;
  return true;
}

/* Whether the state equals the checkpoint, which moves forward at each power of two. */
static bool has_cycled(tutti_interpreter *interp, checkpoint *earlier) {
  bool is_same = earlier->values && earlier->transfers == interp->op_log->transfers &&
                 tutti_value_equal(earlier->guard, interp->guard);
  for (int i = 0; is_same && i < interp->control_slice.tracked_count; i++)
    is_same = is_equal_here(interp, earlier->values[i], interp->values[i]);
  const int64_t trips = ++earlier->trips;
  if (is_same || trips <= FIRST_RECORDED_TRIP || trips & (trips - 1)) return is_same;
  g_free(earlier->values);
  *earlier = (checkpoint){tutti_tracked_copy(interp), interp->guard, interp->trace->events->len,
                          interp->op_log->transfers, trips};
  return false;
}

/* The inner accelerator keeps its margin within the outer one's wait, so their recordings nest. */
static uint64_t accelerate_within(tutti_accelerator *outer, int64_t trips_left, int64_t work_left, int *out_period) {
  const uint64_t skipped = tutti_accelerate(outer->inner, trips_left < 0 ? outer->wait : MIN(trips_left, outer->wait),
                                            work_left, out_period);
  outer->wait -= (int64_t)skipped;
  return skipped;
}

uint64_t tutti_accelerate(tutti_accelerator *accelerator, int64_t trips_left, int64_t work_left, int *out_period) {
  tutti_interpreter *interp = accelerator->interp;
  *out_period = (int)accelerator->period;
  if (!interp->options.margin) return 0;
  if (trips_left < 0 && has_cycled(interp, &accelerator->checkpoint)) {
    repeat_events(interp, accelerator->checkpoint.first_event, TUTTI_ALL_TRIPS);
    return TUTTI_ALL_TRIPS;
  }
  const bool was_outer = accelerator->level == TUTTI_OUTER;
  if (!accelerator->wait) g_clear_pointer(&accelerator->inner, tutti_accelerator_free);
  uint64_t skipped = !accelerator->wait && accelerator->head ? finish_recording(accelerator, trips_left, work_left) : 0;
  const bool is_short = trips_left >= 0 && trips_left < 2 * (int64_t)interp->options.margin;
  if (!accelerator->wait && !is_short && interp->op_log->work < 2 * interp->options.budget)
    start_recording(accelerator);
  if (accelerator->wait && !accelerator->inner && (was_outer || accelerator->level == TUTTI_OUTER)) {
    accelerator->inner = tutti_accelerator_create(interp);
    accelerator->inner->level = TUTTI_INNER;
  }
  if (accelerator->inner && !skipped) skipped = accelerate_within(accelerator, trips_left, work_left, out_period);
  accelerator->wait -= accelerator->wait > 0;
  accelerator->unrolled++;
  return skipped;
}
