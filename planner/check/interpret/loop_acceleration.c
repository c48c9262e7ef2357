/* Loop acceleration. It records a period of one or more trips, and the tape tells how many periods go the same way.
 * All but a margin at each end are skipped: the counters advance, and the recorded events count for the skipped ones.
 */
#include "planner/check/interpret/interpreter.h"

enum { FIRST_RECORDED_TRIP = 2, LONGEST_PERIOD = 2048, LEAST_MARGIN = 2 };

/* An earlier trip of a loop without a bound, as in Brent's search for a cycle. */
typedef struct checkpoint {
  const tutti_spread **values, *guard;
  guint first_event;
  int64_t transfers, trips; /* The latter counts all that were followed. */
} checkpoint;

struct tutti_accelerator {
  tutti_follower *follower;
  int64_t period, wait; /* The latter counts the trips until the recording starts, or ends. */
  int failures,
      streak;      /* Of recordings since the last skip, and of those in a row that were alike and far from an end. */
  uint64_t digest; /* Of those. */
  /* From the start of the recording. */
  const tutti_spread **head, *guard; /* NULL if there is none. */
  guint first_entry, first_event;
  int64_t work;
  checkpoint checkpoint;
};

tutti_accelerator *tutti_accelerator_create(tutti_follower *follower) {
  return g_memdup2(&(tutti_accelerator){follower, 1, .wait = FIRST_RECORDED_TRIP}, sizeof(tutti_accelerator));
}

static void stop_recording(tutti_accelerator *accelerator, bool is_repeated) {
  if (accelerator->head) tutti_tape_stop(accelerator->follower, accelerator->first_entry, is_repeated);
  g_clear_pointer(&accelerator->head, g_free);
}

void tutti_accelerator_free(tutti_accelerator *accelerator) {
  stop_recording(accelerator, false);
  g_free(accelerator->checkpoint.values);
  g_free(accelerator);
}

static void start_recording(tutti_accelerator *accelerator) {
  tutti_follower *follower = accelerator->follower;
  accelerator->head = tutti_cells_copy(follower);
  accelerator->guard = follower->guard;
  accelerator->first_entry = tutti_tape_start(follower);
  accelerator->first_event = follower->trace->events->len;
  accelerator->work = tutti_work_of_following(follower);
  accelerator->wait = accelerator->period;
}

/* In periods. Skips are multiples of it, so that partners whose loops differ by a trip mostly skip equally many. */
static uint64_t margin_of(const tutti_accelerator *accelerator) {
  return (uint64_t)MAX(accelerator->follower->options.margin / accelerator->period, LEAST_MARGIN);
}

/* The periods after the recorded one in which a send or receive stays on its side of each validation bound. It must
 * have been there for a margin, too. */
static uint64_t periods_within_bounds_on(const tutti_accelerator *accelerator, int thunk, int device) {
  const tutti_trace *trace = accelerator->follower->trace;
  const tutti_thunk *thunks = trace->links->plan->thunks;
  const int transfer = thunks[thunk].transfer;
  int64_t done = 0, each = 0;
  for (int i = 0; i < (int)trace->events->len; i++) {
    const tutti_event event = tutti_event_at(trace, i);
    if (thunks[event.thunk].kind != thunks[thunk].kind || thunks[event.thunk].transfer != transfer) continue;
    const tutti_presence presence = tutti_presence_in(tutti_event_mask(trace, i), device);
    if (presence == TUTTI_POSSIBLE) return 0;
    if (presence == TUTTI_ABSENT) continue;
    done = tutti_add_times(done, event.times);
    if (i >= (int)accelerator->first_event) each = tutti_add_times(each, event.times);
  }
  const int64_t *bounds =
      tutti_bounds_of(&trace->links->plan->transfers[transfer], tutti_link_of(trace->links, thunk)->ends[device].pair);
  uint64_t periods = TUTTI_ALL_TRIPS;
  for (int side = 0; each && side < 2; side++) {
    const int64_t change = tutti_add_times(bounds[side], side);
    if (change >= done) periods = MIN(periods, (uint64_t)((change - done) / each));
    if (change && change < done && (uint64_t)((done - change) / each) < margin_of(accelerator)) return 0;
  }
  return periods;
}

static uint64_t periods_within_bounds(const tutti_accelerator *accelerator) {
  tutti_follower *follower = accelerator->follower;
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  uint64_t periods = TUTTI_ALL_TRIPS;
  for (int i = (int)accelerator->first_event; i < (int)follower->trace->events->len; i++) {
    const int index = tutti_event_at(follower->trace, i).thunk;
    const tutti_thunk *thunk = &follower->plan->thunks[index];
    if ((thunk->kind != TUTTI_THUNK_SEND && thunk->kind != TUTTI_THUNK_RECV) ||
        !follower->plan->transfers[thunk->transfer].bounds || !g_hash_table_add(seen, (void *)thunk))
      continue;
    for (int device = 0; periods && device < follower->classes->devices; device++) {
      if (!tutti_is_on_link(tutti_link_of(follower->links, index), device)) continue;
      const uint64_t own = periods_within_bounds_on(accelerator, index, device);
      const int64_t work = 1 + follower->trace->events->len / 16;
      follower->classes->work += work;
      follower->tape->work += work;
      periods = follower->tape->work > 2 * follower->options.allowance ? 0 : MIN(periods, own);
    }
  }
  return periods;
}

static void repeat_events(tutti_follower *follower, guint first, uint64_t periods) {
  for (guint i = first; i < follower->trace->events->len; i++) {
    tutti_event *event = &g_array_index(follower->trace->events, tutti_event, i);
    if (periods >= TUTTI_FOR_EVER || __builtin_mul_overflow(event->times, periods + 1, &event->times))
      event->times = TUTTI_FOR_EVER;
    follower->trace->margin = follower->options.margin;
    if (follower->plan->thunks[event->thunk].kind == TUTTI_THUNK_START &&
        !tutti_keeps_groups(follower->classes, tutti_event_mask(follower->trace, (int)i),
                            tutti_link_of(follower->links, event->thunk)))
      follower->drifts[follower->links->link_of[event->thunk]].is_blurred = true;
  }
}

/* An irregular value becomes unknown. The margin computes again those that no trip leaves to the next. */
static void advance_cell(tutti_follower *follower, const tutti_induction *induction, int cell, uint64_t periods) {
  const tutti_affine *changes = induction->changes + (ptrdiff_t)cell * induction->classes->count;
  const tutti_spread *old = follower->values[cell];
  bool varies = false, is_irregular = false;
  for (int i = 0; i < induction->classes->count; i++) {
    varies |= tutti_affine_varies(changes[i]);
    is_irregular |= changes[i].is_irregular;
  }
  if (!varies) return;
  const tutti_classes *classes = is_irregular && induction->classes->count > 1
                                     ? follower->classes->each
                                     : tutti_classes_meet(follower->classes, induction->classes, old->classes);
  const int64_t size = follower->relevance.cells[cell].size;
  g_autofree tutti_datum *data = g_new(tutti_datum, classes->count);
  for (int i = 0; i < classes->count; i++) {
    const tutti_affine change = changes[induction->classes->class_of[classes->first[i]]];
    data[i] = change.is_irregular ? tutti_new_symbol(follower->spreads) : tutti_spread_at(old, classes->first[i]);
    if (!change.step) continue;
    uint64_t value = tutti_affine_invariant(tutti_datum_bytes(follower->spreads, data[i]), size).value;
    tutti_affine_advance(&value, size, change.step, periods);
    data[i] = tutti_datum_of(follower->spreads, &value, size);
  }
  follower->values[cell] = tutti_spread_of(follower->spreads, classes, data);
}

/* A remainder names its period. For a flag that toggles, or a counter that is set back, some are tried in turn. */
static void try_another_period(tutti_accelerator *accelerator, int64_t trips_alike) {
  static const int periods[] = {1, 1, 2, 12, 12, 60, 840};
  const int failures = ++accelerator->failures;
  accelerator->period = failures % 2 ? 1 : periods[(size_t)failures / 2 % G_N_ELEMENTS(periods)];
  accelerator->wait = MAX(failures - 1, trips_alike);
  accelerator->streak = 0;
}

/* Gives the periods to skip. */
static uint64_t decide(tutti_accelerator *accelerator, const tutti_induction *induction, int64_t trips_left,
                       int64_t work_left) {
  const tutti_follower *follower = accelerator->follower;
  const uint64_t period = (uint64_t)accelerator->period, margin = margin_of(accelerator);
  if (induction->range.period > 1 && induction->range.period <= LONGEST_PERIOD / period) {
    accelerator->period *= (int64_t)induction->range.period;
    accelerator->streak = 0;
    return 0;
  }
  const uint64_t ahead =
      MIN(induction->range.trips - 1, (trips_left < 0 ? TUTTI_ALL_TRIPS - 1 : (uint64_t)trips_left) / period);
  const uint64_t work_of_a_period = (uint64_t)MAX(tutti_work_of_following(follower) - accelerator->work, 1);
  if (ahead < 2 * margin || !tutti_spread_equal(accelerator->guard, follower->guard)) {
    try_another_period(accelerator, ahead < 2 * margin ? (int64_t)(ahead * period) : 0);
    return 0;
  }
  if (induction->carries_irregular && ahead < (uint64_t)MAX(work_left, 0) / work_of_a_period) {
    accelerator->wait = (int64_t)(ahead * period); /* Following keeps the values that skipping would lose. */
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
  tutti_follower *follower = accelerator->follower;
  g_auto(tutti_induction) induction = tutti_tape_play(follower, accelerator->first_entry, accelerator->head);
  const uint64_t periods = decide(accelerator, &induction, trips_left, work_left);
  stop_recording(accelerator, periods);
  if (periods) repeat_events(follower, accelerator->first_event, periods);
  if (!periods || periods == TUTTI_ALL_TRIPS) return periods;
  for (int cell = 0; cell < follower->relevance.cell_count; cell++) advance_cell(follower, &induction, cell, periods);
  const uint64_t trips = periods * (uint64_t)accelerator->period;
  accelerator->period = 1;
  accelerator->failures = 0;
  return trips;
}

static bool is_equal_here(tutti_follower *follower, const tutti_spread *a, const tutti_spread *b) {
  if (tutti_spread_equal(a, b)) return true;
  if (follower->guard->classes->count == 1) return false;
  const tutti_classes *classes = tutti_classes_meet(follower->classes, follower->guard->classes,
                                                    tutti_classes_meet(follower->classes, a->classes, b->classes));
  for (const int *device = classes->first; device < classes->first + classes->count; device++)
    if (tutti_spread_at(follower->guard, *device) != TUTTI_FALSE &&
        tutti_spread_at(a, *device) != tutti_spread_at(b, *device))
      return false;
  return true;
}

/* Whether all is as it was at the checkpoint, which moves on at each power of two. */
static bool has_come_round(tutti_follower *follower, checkpoint *earlier) {
  bool is_same = earlier->values && earlier->transfers == follower->tape->transfers &&
                 tutti_spread_equal(earlier->guard, follower->guard);
  for (int i = 0; is_same && i < follower->relevance.cell_count; i++)
    is_same = is_equal_here(follower, earlier->values[i], follower->values[i]);
  const int64_t trips = ++earlier->trips;
  if (is_same || trips <= FIRST_RECORDED_TRIP || trips & (trips - 1)) return is_same;
  g_free(earlier->values);
  *earlier = (checkpoint){tutti_cells_copy(follower), follower->guard, follower->trace->events->len,
                          follower->tape->transfers, trips};
  return false;
}

uint64_t tutti_accelerate(tutti_accelerator *accelerator, int64_t trips_left, int64_t work_left) {
  tutti_follower *follower = accelerator->follower;
  if (!follower->options.margin) return 0;
  if (trips_left < 0 && has_come_round(follower, &accelerator->checkpoint)) {
    repeat_events(follower, accelerator->checkpoint.first_event, TUTTI_ALL_TRIPS);
    return TUTTI_ALL_TRIPS;
  }
  const uint64_t skipped =
      !accelerator->wait && accelerator->head ? finish_recording(accelerator, trips_left, work_left) : 0;
  const bool is_short = trips_left >= 0 && trips_left < 2 * (int64_t)follower->options.margin;
  if (!accelerator->wait && !is_short && follower->tape->work < 2 * follower->options.allowance)
    start_recording(accelerator);
  accelerator->wait -= accelerator->wait > 0;
  return skipped;
}
