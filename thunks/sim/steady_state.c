/* Extrapolates the steady states of a class run.
 *
 * A loop takes a snapshot of all classes before each repeat. Suppose that three snapshots, a period apart, differ only
 * in times and counters, and by equal steps. Times are piecewise linear in earlier times, so those steps continue until
 * a counter runs out or a comparison of times turns. The margins of the two periods say when the first one does. */
#include <float.h>
#include <math.h>

#include "base/hash.h"
#include "thunks/sim/class_state.h"

enum { MIN_REPEATS = 4, FIRST_WINDOW = 8, MAX_WINDOW = 1024, MAX_HISTORY_SIZE = 1 << 20, FREE_SNAPSHOT_WORK = 1 << 18 };
/* Snapshots may record this many values for each unit of the simulator's work. */
enum { VALUES_PER_WORK = 16 };

typedef struct counter {
  int64_t left, serial;
} counter;

typedef struct snapshot {
  uint64_t digest; /* Of all but the times and the counters. */
  GArray *times, *counters;
  int64_t serial;
  guint spans, margins; /* How many there were. */
  double rounding_us;
} snapshot;

struct tutti_history {
  GArray *snapshots;
  guint window; /* How many are kept. It doubles, so that any period is found in the end. */
};

/* Goes through the state in a fixed order. It records a snapshot, or else repeats the steps from `from` to `to`. */
typedef struct visitor {
  snapshot *to;
  const snapshot *from;
  int64_t periods;
  guint times, counters;
} visitor;

static double time_at(const snapshot *snapshot, guint index) { return g_array_index(snapshot->times, double, index); }
static counter counter_at(const snapshot *snapshot, guint index) {
  return g_array_index(snapshot->counters, counter, index);
}

static void visit_int(const visitor *visitor, int64_t value) {
  if (!visitor->from) visitor->to->digest = tutti_hash_int(visitor->to->digest, (uint64_t)value);
}

static void visit_time(visitor *visitor, double *time_us) {
  const guint i = visitor->times++;
  if (visitor->from)
    *time_us += (double)visitor->periods * (time_at(visitor->to, i) - time_at(visitor->from, i));
  else
    g_array_append_val(visitor->to->times, *time_us);
}

/* Returns how far it has moved. */
static int64_t visit_counter(visitor *visitor, int64_t *left, int64_t serial) {
  const guint i = visitor->counters++;
  visit_int(visitor, *left > 0);
  if (!visitor->from) g_array_append_vals(visitor->to->counters, &(counter){*left, serial}, 1);
  const int64_t moved = visitor->from ? visitor->periods * (counter_at(visitor->from, i).left - *left) : 0;
  *left -= moved;
  return moved;
}

static void visit_stamps(visitor *visitor, GArray *stamps) {
  visit_int(visitor, stamps->len);
  for (guint i = 0; i < stamps->len; i++) visit_time(visitor, &g_array_index(stamps, tutti_stamp, i).us);
}

static void visit_streams(visitor *visitor, tutti_sim_class *cls) {
  tutti_streams *streams = &cls->streams;
  visit_time(visitor, &streams->now_us);
  for (int stream = 0; stream < TUTTI_CLOCKED_STREAMS; stream++) {
    visit_int(visitor, tutti_streams_issued(streams, stream) - streams->finished[stream]);
    if (stream && !streams->queues[stream]) continue;
    visit_time(visitor, &cls->collectives_end[stream].us);
    visit_time(visitor, &cls->sends_end[stream].us);
  }
  for (guint i = 0; i < cls->ops->len; i++) {
    tutti_sim_op *op = &g_array_index(cls->ops, tutti_sim_op, i);
    const int64_t parts[] = {op->thunk, op->event, op->rendezvous_left, op->is_timed,
                             op->channel ? op->channel->index : 0};
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++) visit_int(visitor, parts[k]);
    visit_time(visitor, &op->ready.us);
    if (!op->ticket.stream) continue;
    tutti_stream_work *work = tutti_streams_work(streams, op->ticket);
    visit_time(visitor, &work->begin_us);
    visit_time(visitor, &work->end_us);
    visit_time(visitor, &work->left_us);
    work->left_us = CLAMP(work->left_us, 0, work->time_us);
  }
}

static void visit_class(tutti_class_simulator *simulator, visitor *visitor, tutti_sim_class *cls) {
  tutti_sim_span skipped = {TUTTI_SPAN_SKIPPED, cls->index, -1, -1, .begin_us = cls->streams.now_us};
  const int64_t parts[] = {cls->pc, cls->entry, cls->is_issued, cls->ops->len, cls->frames->len};
  for (size_t k = 0; k < G_N_ELEMENTS(parts); k++) visit_int(visitor, parts[k]);
  visit_streams(visitor, cls);
  for (guint i = 0; i < cls->frames->len; i++) {
    tutti_sim_frame *frame = &g_array_index(cls->frames, tutti_sim_frame, i);
    visit_int(visitor, frame->trips_left);
    const int64_t repeats = visit_counter(visitor, &frame->repeats_left, frame->serial);
    if (!repeats) continue;
    skipped.thunk = frame->thunk;
    skipped.trips = (double)repeats * frame->trips;
  }
  skipped.end_us = cls->streams.now_us;
  if (skipped.thunk >= 0) tutti_add_span(simulator, skipped);
}

static void visit_state(tutti_class_simulator *simulator, visitor *visitor) {
  for (int i = 0; i < simulator->run->symmetry.count; i++) visit_class(simulator, visitor, &simulator->classes[i]);
  for (const GList *link = simulator->runnable.head; link; link = link->next)
    visit_int(visitor, ((const tutti_sim_class *)link->data)->index);
  for (guint i = 0; i < simulator->rendezvous->len; i++) {
    tutti_sim_rendezvous *rendezvous = simulator->rendezvous->pdata[i];
    visit_int(visitor, rendezvous->arrived->len);
    if (rendezvous->arrived->len) visit_time(visitor, &rendezvous->latest.us);
  }
  for (guint i = 0; i < simulator->channels->len; i++) {
    const tutti_sim_channel *channel = simulator->channels->pdata[i];
    visit_int(visitor, channel->unused_slots);
    visit_stamps(visitor, channel->messages);
    visit_stamps(visitor, channel->credits);
  }
  for (guint i = 0; i < simulator->bounds->len; i++) {
    tutti_sim_bounds *bounds = simulator->bounds->pdata[i];
    visit_counter(visitor, &bounds->before, 0);
    visit_counter(visitor, &bounds->within, 0);
  }
}

static void clear_snapshot(void *item) {
  g_array_unref(((snapshot *)item)->times);
  g_array_unref(((snapshot *)item)->counters);
}

static snapshot *snapshot_at(const tutti_history *history, guint age) {
  return &g_array_index(history->snapshots, snapshot, history->snapshots->len - 1 - age);
}

static void take_snapshot(tutti_class_simulator *simulator, tutti_history *history) {
  snapshot taken = {0,
                    g_array_new(FALSE, FALSE, sizeof(double)),
                    g_array_new(FALSE, FALSE, sizeof(counter)),
                    ++simulator->serial,
                    simulator->run->spans->len,
                    simulator->margins->len,
                    simulator->rounding_us};
  visit_state(simulator, &(visitor){.to = &taken});
  simulator->snapshot_size = taken.times->len + taken.counters->len + simulator->rendezvous->len;
  simulator->snapshot_work += simulator->snapshot_size;
  g_array_append_val(history->snapshots, taken);
}

/* How many more periods like that from `a` to `b` leave every counter above 0. A run that has begun again in between
 * must be at the same repeat. */
static int64_t periods_within_counters(const snapshot *a, const snapshot *b) {
  if (a->digest != b->digest || a->times->len != b->times->len || a->counters->len != b->counters->len) return 0;
  int64_t periods = INT64_MAX;
  for (guint i = 0; periods && i < b->counters->len; i++) {
    const counter old = counter_at(a, i), new = counter_at(b, i);
    if (old.left != new.left)
      periods = old.serial == new.serial ? MIN(periods, (new.left - 1) / (old.left - new.left)) : 0;
  }
  return periods;
}

static double largest_time_us(const snapshot *snapshot) {
  double largest_us = 0;
  for (guint i = 0; i < snapshot->times->len; i++) largest_us = MAX(largest_us, time_at(snapshot, i));
  return largest_us;
}

/* How many more periods keep the steps of the two from `a` to `c`. */
static int64_t steady_periods(const tutti_class_simulator *simulator, const snapshot *a, const snapshot *b,
                              const snapshot *c) {
  const guint count = c->margins - b->margins;
  if (a->digest != c->digest || b->margins - a->margins != count || !periods_within_counters(a, b)) return 0;
  int64_t periods = periods_within_counters(b, c);
  const double tolerance_us = periods ? 64 * DBL_EPSILON * largest_time_us(c) + c->rounding_us - a->rounding_us : 0;
  for (guint i = 0; periods && i < c->counters->len; i++)
    if (counter_at(a, i).left - counter_at(b, i).left != counter_at(b, i).left - counter_at(c, i).left) return 0;
  for (guint i = 0; periods && i < c->times->len; i++)
    if (fabs((time_at(c, i) - time_at(b, i)) - (time_at(b, i) - time_at(a, i))) > tolerance_us) return 0;
  for (guint i = 0; periods && i < count; i++) {
    const double old_us = g_array_index(simulator->margins, double, a->margins + i),
                 new_us = g_array_index(simulator->margins, double, b->margins + i);
    if (fabs(new_us - old_us) <= tolerance_us) continue;
    if ((old_us < -tolerance_us && new_us > tolerance_us) || (old_us > tolerance_us && new_us < -tolerance_us))
      return 0;
    const double until_turn = new_us / (old_us - new_us);
    if (fabs(new_us) < fabs(old_us) && until_turn < (double)periods) periods = (int64_t)MAX(until_turn, 0);
  }
  return periods;
}

/* The spans of the last period count for the skipped ones too. So no other loop may have a period that begins or ends
 * among them. */
static void skip(tutti_class_simulator *simulator, const tutti_history *history, guint period, int64_t periods) {
  snapshot *to = snapshot_at(history, 0);
  const snapshot *from = snapshot_at(history, period);
  const int64_t since = from->serial;
  for (int i = (int)from->spans; i < (int)to->spans; i++)
    tutti_span_at(simulator->run, i)->weight *= 1 + (double)periods;
  simulator->rounding_us +=
      (double)periods * (4 * DBL_EPSILON * largest_time_us(to) + to->rounding_us - from->rounding_us);
  visit_state(simulator, &(visitor){to, from, .periods = periods});
  for (guint i = 0; i < simulator->histories->len; i++) {
    const tutti_history *other = simulator->histories->pdata[i];
    if (other->snapshots->len && snapshot_at(other, 0)->serial > since) g_array_set_size(other->snapshots, 0);
  }
}

static bool skip_exactly(tutti_class_simulator *simulator, const tutti_history *history) {
  for (guint period = 1; 2 * period < history->snapshots->len; period++) {
    const int64_t periods = steady_periods(simulator, snapshot_at(history, 2 * period), snapshot_at(history, period),
                                           snapshot_at(history, 0));
    if (!periods) continue;
    skip(simulator, history, period, periods);
    return true;
  }
  return false;
}

/* Continues the mean steps of the longest period that ends in the same place as it began. */
static void skip_roughly(tutti_class_simulator *simulator, const tutti_history *history) {
  for (guint period = history->snapshots->len - 1; period > 0; period--) {
    const int64_t periods = periods_within_counters(snapshot_at(history, period), snapshot_at(history, 0));
    if (!periods) continue;
    simulator->run->outcome = TUTTI_RUN_ESTIMATED;
    skip(simulator, history, period, periods);
    return;
  }
}

/* With many classes, a few loops take the snapshots for all. A repeat that costs more than its snapshot always may. */
static bool may_begin_history(const tutti_class_simulator *simulator, const tutti_sim_frame *frame) {
  return simulator->snapshot_work < FREE_SNAPSHOT_WORK + VALUES_PER_WORK * simulator->work ||
         simulator->work - frame->work_before >
             simulator->snapshot_size * simulator->run->symmetry.count / VALUES_PER_WORK;
}

static bool lacks_detail(const tutti_class_simulator *simulator, const tutti_sim_class *cls,
                         const tutti_sim_frame *frame) {
  const double trips = tutti_span_at(simulator->run, frame->span)->trips;
  return cls->detail < simulator->detail &&
         trips - (double)frame->repeats_left * frame->trips <
             (double)tutti_shown_trips((int64_t)MIN(trips, 0x1p62), simulator->detail);
}

void tutti_skip_steady_state(tutti_class_simulator *simulator, tutti_sim_class *cls, tutti_sim_frame *frame) {
  if (!simulator->histories->len) g_array_set_size(simulator->margins, 0);
  const bool is_recording = frame->history && frame->history->snapshots->len;
  if (!is_recording && (frame->repeats_left < MIN_REPEATS || lacks_detail(simulator, cls, frame) ||
                        !may_begin_history(simulator, frame)))
    return;
  if (!frame->history) {
    frame->history =
        g_memdup2(&(tutti_history){g_array_new(FALSE, FALSE, sizeof(snapshot)), FIRST_WINDOW}, sizeof(tutti_history));
    g_array_set_clear_func(frame->history->snapshots, clear_snapshot);
    g_ptr_array_add(simulator->histories, frame->history);
  }
  tutti_history *history = frame->history;
  take_snapshot(simulator, history);
  if (!is_recording) simulator->snapshot_work += simulator->snapshot_size * history->window / 2;
  if (skip_exactly(simulator, history)) return;
  const guint taken = history->snapshots->len;
  if (simulator->work > simulator->ramp_work + simulator->work_budget && taken >= FIRST_WINDOW)
    skip_roughly(simulator, history);
  if (taken < history->window) return;
  g_array_set_size(history->snapshots, 0);
  if (taken < MAX_WINDOW && taken * simulator->snapshot_size < MAX_HISTORY_SIZE) history->window *= 2;
}

void tutti_forget_history(tutti_class_simulator *simulator, tutti_sim_frame *frame) {
  if (!frame->history) return;
  g_ptr_array_remove_fast(simulator->histories, frame->history);
  g_array_unref(frame->history->snapshots);
  g_clear_pointer(&frame->history, g_free);
}
