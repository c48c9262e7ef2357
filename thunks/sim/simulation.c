/* Simulates one device's streams to predict the step time and the critical path.
 *
 * A start has its done in the same sequence, so a loop trip leaves nothing in flight, and all trips take the same time
 * if they begin with idle streams. A first trip that begins beside earlier work is simulated once more. */
#include "thunks/sim/simulation.h"

#include "thunks/comm/matching.h"
#include "thunks/sim/class_run.h"
#include "thunks/sim/streams.h"

enum { NONE = -1 };

typedef struct simulator {
  const tutti_plan *plan;
  tutti_thunk_timing *timings;
  tutti_stream_ticket *tickets; /* By thunk, for starts and sends. */
  const int *component_of;      /* By transfer. */
  struct last_send {
    int thunk, pass;
  } * last_send; /* By component. */
  int passes;
} simulator;

/* One pass over a trip, a branch, or the whole step. */
typedef struct sequence {
  double runs;
  tutti_streams *streams;
  bool is_repeat; /* The thunks have their timings already. */
  int pass;
  int last[TUTTI_CLOCKED_STREAMS]; /* The last thunk issued to each stream. */
  unsigned awaited_streams;        /* A bit for each stream that compute has waited for. */
} sequence;

int tutti_thunk_stream(const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind == TUTTI_THUNK_SEND) return tutti_stream_id(true, plan->transfers[thunk->transfer].stream_kind);
  return thunk->kind == TUTTI_THUNK_START ? tutti_stream_id(thunk->start.is_async, thunk->start.stream_kind) : 0;
}

/* A send with validation bounds skips some trips. All trips must take equal time, so each gets a fraction of it. */
static double active_fraction(const tutti_plan *plan, const tutti_thunk *thunk, double runs) {
  if (thunk->kind != TUTTI_THUNK_SEND) return 1;
  const tutti_transfer *send = &plan->transfers[thunk->transfer];
  return send->bounds && send->executions >= 0 && (double)send->executions < runs ? (double)send->executions / runs : 1;
}

double tutti_thunk_time_us(const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind == TUTTI_THUNK_START) return tutti_capped(plan->collectives[thunk->start.collective].time_us);
  return tutti_capped(thunk->kind == TUTTI_THUNK_SEND ? plan->transfers[thunk->transfer].time_us
                                                      : thunk->compute_cost.time_us);
}

int tutti_thunk_channels(const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind != TUTTI_THUNK_START) return thunk->kind == TUTTI_THUNK_SEND;
  return thunk->start.stream_kind == TUTTI_STREAM_MEMCPY ? 0 : plan->collectives[thunk->start.collective].channels;
}

static void issue(const simulator *simulator, sequence *sequence, int index) {
  const tutti_plan *plan = simulator->plan;
  const tutti_thunk *thunk = &plan->thunks[index];
  tutti_streams *streams = sequence->streams;
  const int stream = tutti_thunk_stream(plan, thunk),
            previous = sequence->last[tutti_stream_is_busy(streams, stream) ? stream : 0];
  const double time_us = tutti_thunk_time_us(plan, thunk) * active_fraction(plan, thunk, sequence->runs),
               now_us = streams->now_us, lost_us = streams->lost_us;
  if (stream)
    simulator->tickets[index] =
        tutti_streams_issue(streams, stream,
                            tutti_stream_work_of(plan->contention, sequence->is_repeat ? NONE : index, time_us,
                                                 tutti_thunk_channels(plan, thunk)));
  else if (tutti_thunk_moves_data(thunk))
    tutti_streams_idle(streams, time_us);
  else
    tutti_streams_compute(streams, time_us);
  sequence->last[stream] = index;
  if (!sequence->is_repeat)
    simulator->timings[index] =
        (tutti_thunk_timing){now_us, streams->now_us, .previous = previous, .slowdown_us = streams->lost_us - lost_us};
}

static void await(const simulator *simulator, sequence *sequence, int done, int start) {
  const tutti_stream_ticket ticket = simulator->tickets[start];
  const double before_us = sequence->streams->now_us;
  if (ticket.stream) tutti_streams_await(sequence->streams, ticket);
  const double now_us = sequence->streams->now_us;
  if (!sequence->is_repeat)
    simulator->timings[done] = (tutti_thunk_timing){now_us, now_us, now_us - before_us, .awaited = start};
  if (now_us <= before_us) return;
  sequence->last[0] = start;
  sequence->awaited_streams |= 1U << ticket.stream;
}

static void simulate_thunks(simulator *simulator, sequence *sequence, int first, int end);

static void time_stream_work(const simulator *simulator, tutti_streams *streams) {
  for (int stream = 1; stream < TUTTI_CLOCKED_STREAMS; stream++)
    for (tutti_stream_ticket ticket = {stream, 0}; ticket.place < tutti_streams_issued(streams, stream);
         ticket.place++) {
      tutti_streams_await(streams, ticket);
      const tutti_stream_work *work = tutti_streams_work(streams, ticket);
      if (work->id == NONE) continue;
      simulator->timings[work->id].begin_us = work->begin_us;
      simulator->timings[work->id].end_us = work->end_us;
    }
}

/* Times a sequence that begins with idle streams. */
static tutti_body_timing simulate_sequence(simulator *simulator, int first, int end, double runs) {
  g_auto(tutti_streams) streams = {0};
  sequence sequence = {runs, .streams = &streams};
  simulate_thunks(simulator, &sequence, first, end);
  const tutti_body_timing body = {first, end, sequence.last[0], streams.now_us, .lost_us = streams.lost_us};
  time_stream_work(simulator, &streams);
  return body;
}

/* Times one trip, or the longest branch. */
static tutti_body_timing simulate_body(simulator *simulator, int index, double runs) {
  const tutti_thunk *thunks = simulator->plan->thunks, *parent = &thunks[index];
  const bool is_loop = parent->kind == TUTTI_THUNK_WHILE;
  const int64_t trips = is_loop && parent->most_trips >= 0 ? parent->most_trips : 1;
  tutti_body_timing longest = {0};
  for (int branch = 0; branch < (is_loop ? 1 : parent->sequence_count); branch++) {
    const tutti_body_timing body =
        simulate_sequence(simulator, tutti_sequence_start(thunks, index, branch),
                          parent->sequence_ends[is_loop ? TUTTI_BODY : branch], tutti_capped(runs * (double)trips));
    if (!branch || body.time_us > longest.time_us) longest = body;
  }
  longest.trips = trips;
  return longest;
}

/* Work that outlasts the first trip is on a stream that the body does not use, so the other trips count as compute.
 * Returns the streams that the first trip waits for. */
static unsigned run_trips(simulator *simulator, const sequence *outer, const tutti_body_timing *body) {
  tutti_streams *streams = outer->streams;
  sequence first = {tutti_capped(outer->runs * (double)body->trips), streams, .is_repeat = true};
  const bool begins_busy = streams->busy && body->trips;
  if (begins_busy) simulate_thunks(simulator, &first, body->first, body->end);
  const double others = (double)(body->trips - begins_busy);
  tutti_streams_compute(streams, tutti_capped(others * body->time_us));
  streams->lost_us += tutti_capped(others * body->lost_us);
  return first.awaited_streams;
}

/* The delay of the first trip by busy streams is recorded as a wait before the loop. */
static void simulate_control_flow(simulator *simulator, sequence *sequence, int index) {
  tutti_thunk_timing *timing = &simulator->timings[index];
  const tutti_streams before = *sequence->streams;
  if (!sequence->is_repeat) timing->body = simulate_body(simulator, index, sequence->runs);
  unsigned busy = 0;
  for (int stream = 1; stream < TUTTI_CLOCKED_STREAMS; stream++)
    busy |= (unsigned)tutti_stream_is_busy(sequence->streams, stream) << stream;
  const unsigned awaited = busy & run_trips(simulator, sequence, &timing->body);
  sequence->awaited_streams |= awaited;
  if (sequence->is_repeat) return;
  const double trips = (double)timing->body.trips, end_us = sequence->streams->now_us;
  const double extra_us = busy ? MAX(end_us - (before.now_us + tutti_capped(trips * timing->body.time_us)), 0) : 0,
               lost_us = sequence->streams->lost_us - before.lost_us - tutti_capped(trips * timing->body.lost_us);
  timing->slowdown_us = awaited ? CLAMP(lost_us, 0, extra_us) : extra_us;
  timing->wait_us = extra_us - timing->slowdown_us;
  if (awaited) timing->awaited = sequence->last[g_bit_nth_lsf(awaited, -1)];
  timing->previous = sequence->last[0];
  sequence->last[0] = index;
  timing->begin_us = before.now_us + timing->wait_us;
  timing->end_us = end_us;
}

/* The peer is assumed to send when this device does. A send in another sequence is charged to its own done. */
static void simulate_transfer(const simulator *simulator, sequence *sequence, int index) {
  const tutti_thunk *thunk = &simulator->plan->thunks[index];
  struct last_send *last_send = &simulator->last_send[simulator->component_of[thunk->transfer]];
  if (thunk->kind == TUTTI_THUNK_SEND) {
    issue(simulator, sequence, index);
    *last_send = (struct last_send){index, sequence->pass};
  } else if (thunk->kind == TUTTI_THUNK_SEND_DONE) {
    await(simulator, sequence, index, thunk->start_thunk);
  } else if (thunk->kind == TUTTI_THUNK_RECV_DONE && last_send->pass == sequence->pass) {
    await(simulator, sequence, index, last_send->thunk);
  }
}

/* Calls, groups and command buffers take no time themselves, and their thunks come next in the list. */
static void simulate_thunks(simulator *simulator, sequence *sequence, int first, int end) {
  const tutti_thunk *thunks = simulator->plan->thunks;
  sequence->pass = ++simulator->passes;
  for (int stream = 0; stream < TUTTI_CLOCKED_STREAMS; stream++) sequence->last[stream] = NONE;
  for (int i = first; i < end; i = tutti_next_in_trip(thunks, i)) {
    if (tutti_thunk_is_loop_or_branch(&thunks[i]))
      simulate_control_flow(simulator, sequence, i);
    else if (tutti_thunk_is_transfer(&thunks[i]))
      simulate_transfer(simulator, sequence, i);
    else if (thunks[i].kind == TUTTI_THUNK_DONE)
      await(simulator, sequence, i, thunks[i].start_thunk);
    else if (!thunks[i].sequence_count)
      issue(simulator, sequence, i);
  }
}

tutti_collective_timing *tutti_collective_timing_of(const tutti_plan *plan, const tutti_simulation *simulation,
                                                    int index) {
  const tutti_thunk *thunk = &plan->thunks[index];
  return &simulation->collective_timings[thunk->kind == TUTTI_THUNK_START ? thunk->start.collective
                                                                          : plan->collective_count + thunk->transfer];
}

static void accumulate(double *total, double runs, double each) { *total = tutti_capped(*total + runs * each); }

void tutti_count_wait(const tutti_plan *plan, tutti_simulation *simulation, int awaited, double runs, double time_us) {
  accumulate(&simulation->step.exposed_us, runs, time_us);
  if (tutti_thunk_is_communication(&plan->thunks[awaited]))
    accumulate(&tutti_collective_timing_of(plan, simulation, awaited)->exposed_us, runs, time_us);
}

static void count_communication(const tutti_plan *plan, tutti_simulation *simulation, int index, double runs) {
  const tutti_thunk *thunk = &plan->thunks[index];
  const tutti_traffic_bytes traffic = thunk->kind == TUTTI_THUNK_SEND
                                          ? plan->transfers[thunk->transfer].traffic
                                          : plan->collectives[thunk->start.collective].traffic;
  accumulate(&simulation->step.bytes_inside, runs, traffic.bytes_inside);
  accumulate(&simulation->step.bytes_between, runs, traffic.bytes_between);
  accumulate(&tutti_collective_timing_of(plan, simulation, index)->runs, runs, 1);
}

static void count_compute_cost(tutti_step_time *step, const tutti_compute_cost *compute_cost, double runs) {
  accumulate(&step->compute_us, runs, compute_cost->time_us);
  accumulate(&step->memory_traffic_bytes, runs, compute_cost->bytes);
  accumulate(&step->flops, runs, compute_cost->flops);
  if (compute_cost->kind == TUTTI_COMPUTE_COST_MATMUL) accumulate(&step->matmul_flops, runs, compute_cost->flops);
  if (compute_cost->kind == TUTTI_COMPUTE_COST_ATTENTION) accumulate(&step->attention_flops, runs, compute_cost->flops);
}

void tutti_count_runs(const tutti_plan *plan, tutti_simulation *simulation, int index, double runs) {
  const tutti_thunk *thunk = &plan->thunks[index];
  if (!tutti_thunk_moves_data(thunk)) {
    count_compute_cost(&simulation->step, &thunk->compute_cost, runs);
    return;
  }
  accumulate(&simulation->step.communication_us, runs, tutti_thunk_time_us(plan, thunk));
  if (tutti_thunk_is_communication(thunk))
    count_communication(plan, simulation, index, runs);
  else
    accumulate(&simulation->step.host_link_bytes, runs, thunk->compute_cost.bytes);
}

static void count_sequence(const tutti_plan *plan, tutti_simulation *simulation, int first, int end, double runs) {
  const tutti_thunk *thunks = plan->thunks;
  for (int i = first; i < end; i = tutti_next_in_trip(thunks, i)) {
    tutti_thunk_timing *timing = &simulation->thunk_timings[i];
    timing->runs = runs;
    accumulate(&simulation->step.slowdown_us, runs, timing->slowdown_us);
    if (timing->wait_us > 0) tutti_count_wait(plan, simulation, timing->awaited, runs, timing->wait_us);
    if (tutti_thunk_is_loop_or_branch(&thunks[i]))
      count_sequence(plan, simulation, timing->body.first, timing->body.end,
                     tutti_capped(runs * (double)timing->body.trips));
    else
      tutti_count_runs(plan, simulation, i, runs * active_fraction(plan, &thunks[i], runs));
    if (tutti_thunk_moves_data(&thunks[i]) && tutti_thunk_stream(plan, &thunks[i]) == 0)
      tutti_count_wait(plan, simulation, i, runs, tutti_thunk_time_us(plan, &thunks[i]));
  }
}

static void count_critical(const tutti_plan *plan, tutti_simulation *simulation, int index, double each_us) {
  tutti_thunk_timing *timing = &simulation->thunk_timings[index];
  const bool is_communication = tutti_thunk_moves_data(&plan->thunks[index]);
  accumulate(&timing->critical_us, timing->runs, each_us);
  timing->critical_runs = timing->runs;
  accumulate(is_communication ? &simulation->step.critical_communication_us : &simulation->step.critical_compute_us,
             timing->runs, each_us);
}

static void trace_path_back(const tutti_plan *plan, tutti_simulation *simulation, int last) {
  for (int i = last; i != NONE; i = simulation->thunk_timings[i].previous) {
    const tutti_thunk_timing *timing = &simulation->thunk_timings[i];
    if (!tutti_thunk_is_loop_or_branch(&plan->thunks[i])) {
      count_critical(plan, simulation, i, timing->end_us - timing->begin_us);
      continue;
    }
    trace_path_back(plan, simulation, timing->body.last);
    count_critical(plan, simulation, i, timing->slowdown_us);
    if (timing->wait_us > 0) count_critical(plan, simulation, timing->awaited, timing->wait_us);
  }
}

static tutti_body_timing time_one_device(const tutti_plan *plan, tutti_thunk_timing *timings) {
  g_autofree tutti_stream_ticket *tickets = g_new0(tutti_stream_ticket, plan->thunk_count + 1);
  g_auto(tutti_matching) matching = tutti_match_transfers(plan);
  g_autofree struct last_send *last_send = g_new0(struct last_send, plan->transfer_count + 1);
  return simulate_sequence(&(simulator){plan, timings, tickets, matching.component_of, last_send, 0}, 0,
                           plan->thunk_count, 1);
}

static void count_one_device(const tutti_plan *plan, tutti_simulation *simulation, tutti_body_timing whole) {
  count_sequence(plan, simulation, 0, plan->thunk_count, 1);
  trace_path_back(plan, simulation, whole.last);
  simulation->step.time_us = tutti_capped(whole.time_us);
  simulation->step.device_classes = 1;
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    simulation->step.unknown_loops += thunk->kind == TUTTI_THUNK_WHILE && thunk->most_trips < 0;
}

tutti_simulation tutti_simulate(const tutti_plan *plan) {
  tutti_simulation simulation = {
      .thunk_timings = g_new0(tutti_thunk_timing, plan->thunk_count + 1),
      .collective_timings = g_new0(tutti_collective_timing, plan->collective_count + plan->transfer_count + 1)};
  const tutti_body_timing whole = time_one_device(plan, simulation.thunk_timings);
  if (plan->paths && plan->paths->count) {
    g_autoptr(tutti_class_run) run = tutti_run_classes(plan, simulation.thunk_timings, 0);
    simulation.outcome = run->outcome;
    if (tutti_class_run_has_ended(run)) simulation.classes = g_steal_pointer(&run);
  }
  if (simulation.classes)
    tutti_count_class_run(plan, &simulation);
  else
    count_one_device(plan, &simulation, whole);
  tutti_step_time *step = &simulation.step;
  step->serial_us = MAX(step->compute_us + step->communication_us, step->time_us);
  step->compute_us += step->slowdown_us;
  /* No overlap shortens the compute of devices that wait for each other. */
  step->overlapped_us =
      MIN(MAX(MAX(step->compute_us, step->critical_compute_us), step->communication_us), step->time_us);
  step->is_scheduled = plan->is_scheduled;
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    step->unpriced_thunks += thunk->compute_cost.kind == TUTTI_COMPUTE_COST_UNPRICED;
  return simulation;
}

void tutti_simulation_clear(tutti_simulation *simulation) {
  g_free(simulation->thunk_timings);
  g_free(simulation->collective_timings);
  tutti_class_run_free(simulation->classes);
}

tutti_step_time tutti_simulate_step(const tutti_plan *plan) {
  g_auto(tutti_simulation) simulation = tutti_simulate(plan);
  return simulation.step;
}

double tutti_simulate_time_us(const tutti_plan *plan) {
  if (plan->paths && plan->paths->count) return tutti_simulate_step(plan).time_us;
  g_autofree tutti_thunk_timing *timings = g_new0(tutti_thunk_timing, plan->thunk_count + 1);
  return tutti_capped(time_one_device(plan, timings).time_us);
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
