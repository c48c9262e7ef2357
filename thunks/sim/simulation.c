/* Simulates one device's streams to predict the step time and the critical path.
 *
 * A start has its done in the same sequence, so a loop trip leaves nothing in flight, and all trips after the first
 * take the same time. The first trip may also queue behind work started before the loop. To get that delay in one pass,
 * a sequence is timed both from its own start and from the time at which each stream becomes free. */
#include "thunks/sim/simulation.h"

#include "thunks/comm/matching.h"
#include "thunks/sim/streams.h"

enum { NONE = -1 };

/* Nested loops can multiply beyond any double. */
static double capped(double value) { return value < 1e100 ? value : 1e100; }

typedef struct simulator {
  const tutti_plan *plan;
  tutti_thunk_timing *timings;
  tutti_moment *ends;      /* By thunk, for starts and sends. */
  const int *component_of; /* By transfer. */
  int *last_send;          /* By component: a thunk's index, plus one. */
} simulator;

/* One trip, one branch, or the whole step. */
typedef struct sequence {
  double runs;
  tutti_streams streams;
  int last[TUTTI_CLOCKED_STREAMS]; /* The last thunk issued to each stream. */
} sequence;

int tutti_thunk_stream(const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind == TUTTI_THUNK_SEND) return tutti_stream_id(true, plan->transfers[thunk->transfer].stream_kind);
  return thunk->kind == TUTTI_THUNK_START ? tutti_stream_id(thunk->start.is_async, thunk->start.stream_kind) : 0;
}

/* A send with validation bounds skips some trips. All trips must take equal time, so each gets a fraction of it. */
static double active_fraction(const tutti_transfer *send, double runs) {
  return send->bounds && send->executions >= 0 && (double)send->executions < runs ? (double)send->executions / runs : 1;
}

static double time_of(const tutti_plan *plan, const tutti_thunk *thunk, double runs) {
  if (thunk->kind == TUTTI_THUNK_START) return capped(plan->collectives[thunk->start.collective].time_us);
  if (thunk->kind != TUTTI_THUNK_SEND) return capped(thunk->compute_cost.time_us);
  return capped(plan->transfers[thunk->transfer].time_us) * active_fraction(&plan->transfers[thunk->transfer], runs);
}

static void issue(const simulator *simulator, sequence *sequence, int index) {
  const tutti_thunk *thunk = &simulator->plan->thunks[index];
  const int stream = tutti_thunk_stream(simulator->plan, thunk);
  const double time_us = time_of(simulator->plan, thunk, sequence->runs);
  const double now = tutti_streams_now_us(&sequence->streams),
               begin = tutti_streams_issue(&sequence->streams, stream, time_us);
  simulator->timings[index] =
      (tutti_thunk_timing){begin, begin + time_us, .previous = sequence->last[begin > now ? stream : 0]};
  sequence->last[stream] = index;
  if (tutti_thunk_is_communication(thunk)) simulator->ends[index] = sequence->streams.free_at[stream];
}

static void await(const simulator *simulator, sequence *sequence, int done, int start) {
  const double now = tutti_streams_now_us(&sequence->streams), end = MAX(now, simulator->ends[start].after[0]);
  simulator->timings[done] = (tutti_thunk_timing){end, end, end - now, .awaited = start};
  tutti_streams_await(&sequence->streams, simulator->ends[start]);
  if (end > now) sequence->last[0] = start;
}

static sequence simulate_sequence(const simulator *simulator, int first, int end, double runs);

/* Returns the end time of one trip, or of the longest branch. */
static tutti_moment simulate_body(const simulator *simulator, int index, double runs) {
  const tutti_thunk *thunks = simulator->plan->thunks, *parent = &thunks[index];
  const bool is_loop = parent->kind == TUTTI_THUNK_WHILE;
  tutti_thunk_timing *timing = &simulator->timings[index];
  timing->body.trips = is_loop && parent->most_trips >= 0 ? parent->most_trips : 1;
  tutti_moment longest = tutti_streams_begin().free_at[0];
  for (int branch = 0; branch < (is_loop ? 1 : parent->sequence_count); branch++) {
    const int first = tutti_sequence_start(thunks, index, branch),
              end = parent->sequence_ends[is_loop ? TUTTI_BODY : branch];
    const sequence inner = simulate_sequence(simulator, first, end, capped(runs * (double)timing->body.trips));
    if (branch && tutti_streams_now_us(&inner.streams) <= longest.after[0]) continue;
    longest = inner.streams.free_at[0];
    timing->body.first = first;
    timing->body.end = end;
    timing->body.last = inner.last[0];
    timing->body.time_us = longest.after[0];
  }
  return longest;
}

/* The delay of the first trip by busy streams is recorded as a wait before the loop. */
static void simulate_control_flow(const simulator *simulator, sequence *sequence, int index) {
  const tutti_moment trip = simulate_body(simulator, index, sequence->runs);
  tutti_thunk_timing *timing = &simulator->timings[index];
  tutti_moment begin = sequence->streams.free_at[0];
  for (int stream = 1; stream < TUTTI_CLOCKED_STREAMS && timing->body.trips; stream++) {
    const tutti_moment earliest = tutti_later_by(sequence->streams.free_at[stream], trip.after[stream] - trip.after[0]);
    if (earliest.after[0] > begin.after[0]) timing->awaited = sequence->last[stream];
    begin = tutti_latest(begin, earliest);
  }
  timing->wait_us = begin.after[0] - tutti_streams_now_us(&sequence->streams);
  timing->previous = sequence->last[0];
  sequence->streams.free_at[0] = tutti_later_by(begin, capped((double)timing->body.trips * timing->body.time_us));
  sequence->last[0] = index;
  timing->begin_us = begin.after[0];
  timing->end_us = tutti_streams_now_us(&sequence->streams);
}

/* The peer is assumed to send when this device does. A send in another sequence is charged to its own done. */
static void simulate_transfer(const simulator *simulator, sequence *sequence, int index, int first) {
  const tutti_thunk *thunk = &simulator->plan->thunks[index];
  int *last_send = &simulator->last_send[simulator->component_of[thunk->transfer]];
  if (thunk->kind == TUTTI_THUNK_SEND) {
    issue(simulator, sequence, index);
    simulator->timings[index].body.first = first;
    *last_send = index + 1;
  } else if (thunk->kind == TUTTI_THUNK_SEND_DONE) {
    await(simulator, sequence, index, thunk->start_thunk);
  } else if (thunk->kind == TUTTI_THUNK_RECV_DONE) {
    const int send = *last_send - 1;
    if (send != NONE && simulator->timings[send].body.first == first) await(simulator, sequence, index, send);
  }
}

/* Calls, groups and command buffers take no time themselves, and their thunks come next in the list. */
static sequence simulate_sequence(const simulator *simulator, int first, int end, double runs) {
  const tutti_thunk *thunks = simulator->plan->thunks;
  sequence sequence = {runs, .streams = tutti_streams_begin()};
  for (int stream = 0; stream < TUTTI_CLOCKED_STREAMS; stream++) sequence.last[stream] = NONE;
  for (int i = first; i < end; i = tutti_next_in_trip(thunks, i)) {
    if (tutti_thunk_is_loop_or_branch(&thunks[i]))
      simulate_control_flow(simulator, &sequence, i);
    else if (tutti_thunk_is_transfer(&thunks[i]))
      simulate_transfer(simulator, &sequence, i, first);
    else if (thunks[i].kind == TUTTI_THUNK_DONE)
      await(simulator, &sequence, i, thunks[i].start_thunk);
    else if (!thunks[i].sequence_count)
      issue(simulator, &sequence, i);
  }
  return sequence;
}

static tutti_collective_timing *collective_timing_of(const tutti_plan *plan, const tutti_simulation *simulation,
                                                     int index) {
  const tutti_thunk *thunk = &plan->thunks[index];
  return &simulation->collective_timings[thunk->kind == TUTTI_THUNK_START ? thunk->start.collective
                                                                          : plan->collective_count + thunk->transfer];
}

static void accumulate(double *total, double runs, double each) { *total = capped(*total + runs * each); }

static void count_wait(const tutti_plan *plan, tutti_simulation *simulation, int awaited, double runs, double time_us) {
  accumulate(&simulation->step.exposed_us, runs, time_us);
  accumulate(&collective_timing_of(plan, simulation, awaited)->exposed_us, runs, time_us);
}

static void count_communication(const tutti_plan *plan, tutti_simulation *simulation, int index, double runs) {
  const tutti_thunk *thunk = &plan->thunks[index];
  const bool sends = thunk->kind == TUTTI_THUNK_SEND;
  const tutti_traffic_bytes traffic =
      sends ? plan->transfers[thunk->transfer].traffic : plan->collectives[thunk->start.collective].traffic;
  const double taken = sends ? runs * active_fraction(&plan->transfers[thunk->transfer], runs) : runs,
               time_us = time_of(plan, thunk, runs);
  accumulate(&simulation->step.communication_us, runs, time_us);
  accumulate(&simulation->step.bytes_inside, taken, traffic.bytes_inside);
  accumulate(&simulation->step.bytes_between, taken, traffic.bytes_between);
  accumulate(&collective_timing_of(plan, simulation, index)->runs, taken, 1);
  if (tutti_thunk_stream(plan, thunk) == 0) count_wait(plan, simulation, index, runs, time_us);
}

static void count_compute_cost(tutti_step_time *step, const tutti_compute_cost *compute_cost, double runs) {
  accumulate(&step->compute_us, runs, compute_cost->time_us);
  accumulate(&step->memory_traffic_bytes, runs, compute_cost->bytes);
  accumulate(&step->flops, runs, compute_cost->flops);
  if (compute_cost->kind == TUTTI_COMPUTE_COST_MATMUL) accumulate(&step->matmul_flops, runs, compute_cost->flops);
  if (compute_cost->kind == TUTTI_COMPUTE_COST_ATTENTION) accumulate(&step->attention_flops, runs, compute_cost->flops);
}

static void count_sequence(const tutti_plan *plan, tutti_simulation *simulation, int first, int end, double runs) {
  const tutti_thunk *thunks = plan->thunks;
  for (int i = first; i < end; i = tutti_next_in_trip(thunks, i)) {
    tutti_thunk_timing *timing = &simulation->thunk_timings[i];
    timing->runs = runs;
    if (timing->wait_us > 0) count_wait(plan, simulation, timing->awaited, runs, timing->wait_us);
    if (tutti_thunk_is_loop_or_branch(&thunks[i]))
      count_sequence(plan, simulation, timing->body.first, timing->body.end, capped(runs * (double)timing->body.trips));
    else if (tutti_thunk_is_communication(&thunks[i]))
      count_communication(plan, simulation, i, runs);
    else
      count_compute_cost(&simulation->step, &thunks[i].compute_cost, runs);
  }
}

static void count_critical(const tutti_plan *plan, tutti_simulation *simulation, int index, double each_us) {
  tutti_thunk_timing *timing = &simulation->thunk_timings[index];
  const bool is_communication = tutti_thunk_is_communication(&plan->thunks[index]);
  accumulate(&timing->critical_us, timing->runs, each_us);
  accumulate(is_communication ? &simulation->step.critical_communication_us : &simulation->step.critical_compute_us,
             timing->runs, each_us);
}

static void trace_path_back(const tutti_plan *plan, tutti_simulation *simulation, int last) {
  for (int i = last; i != NONE; i = simulation->thunk_timings[i].previous) {
    const tutti_thunk_timing *timing = &simulation->thunk_timings[i];
    if (!tutti_thunk_is_loop_or_branch(&plan->thunks[i])) {
      count_critical(plan, simulation, i, time_of(plan, &plan->thunks[i], timing->runs));
      continue;
    }
    trace_path_back(plan, simulation, timing->body.last);
    if (timing->wait_us > 0) count_critical(plan, simulation, timing->awaited, timing->wait_us);
  }
}

tutti_simulation tutti_simulate(const tutti_plan *plan) {
  tutti_simulation simulation = {
      .thunk_timings = g_new0(tutti_thunk_timing, plan->thunk_count + 1),
      .collective_timings = g_new0(tutti_collective_timing, plan->collective_count + plan->transfer_count + 1)};
  g_autofree tutti_moment *ends = g_new0(tutti_moment, plan->thunk_count + 1);
  g_auto(tutti_matching) matching = tutti_match_transfers(plan);
  g_autofree int *last_send = g_new0(int, plan->transfer_count + 1);
  const sequence whole = simulate_sequence(
      &(simulator){plan, simulation.thunk_timings, ends, matching.component_of, last_send}, 0, plan->thunk_count, 1);
  count_sequence(plan, &simulation, 0, plan->thunk_count, 1);
  trace_path_back(plan, &simulation, whole.last[0]);
  tutti_step_time *step = &simulation.step;
  step->time_us = capped(tutti_streams_now_us(&whole.streams));
  step->overlapped_us = MIN(MAX(step->compute_us, step->communication_us), step->time_us);
  step->serial_us = MAX(step->compute_us + step->communication_us, step->time_us);
  step->is_scheduled = plan->is_scheduled;
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++) {
    step->unpriced_thunks += thunk->compute_cost.kind == TUTTI_COMPUTE_COST_UNPRICED;
    step->unknown_loops += thunk->kind == TUTTI_THUNK_WHILE && thunk->most_trips < 0;
  }
  return simulation;
}

void tutti_simulation_clear(tutti_simulation *simulation) {
  g_free(simulation->thunk_timings);
  g_free(simulation->collective_timings);
}

tutti_step_time tutti_simulate_step(const tutti_plan *plan) {
  g_auto(tutti_simulation) simulation = tutti_simulate(plan);
  return simulation.step;
}

static int longest_first(gconstpointer a, gconstpointer b, gpointer data) {
  const tutti_thunk_timing *timings = data;
  return TUTTI_COMPARE(timings[*(const int *)b].critical_us, timings[*(const int *)a].critical_us);
}

GArray *tutti_longest_critical(const tutti_plan *plan, const tutti_simulation *simulation) {
  GArray *indices = g_array_new(FALSE, FALSE, sizeof(int));
  for (int i = 0; i < plan->thunk_count; i++)
    if (simulation->thunk_timings[i].critical_us > 0) g_array_append_val(indices, i);
  g_array_sort_with_data(indices, longest_first, simulation->thunk_timings);
  return indices;
}
