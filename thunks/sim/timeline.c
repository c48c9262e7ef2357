/* Unrolls a simulation into a list of periods, within a size limit. */
#include "thunks/sim/timeline.h"

typedef struct writer {
  const tutti_thunk *thunks;
  const tutti_thunk_timing *timings;
  int64_t max_trips, most_shown;
  GArray *periods;
  bool is_truncated;
} writer;

static bool takes_time(const tutti_thunk_timing *timing) { return timing->end_us > timing->begin_us; }

/* Each trip counts as one, so that the work is bounded even for trips that add no period. */
static double count_periods(const writer *writer, int first, int end) {
  double count = 1;
  for (int i = first; i < end; i = tutti_next_in_trip(writer->thunks, i)) {
    const tutti_thunk_timing *timing = &writer->timings[i];
    count += (timing->wait_us > 0) + takes_time(timing);
    if (tutti_thunk_is_loop_or_branch(&writer->thunks[i]) && takes_time(timing))
      count += (double)tutti_shown_trips(timing->body.trips, writer->max_trips) *
               count_periods(writer, timing->body.first, timing->body.end);
  }
  return count;
}

static void add(const writer *writer, tutti_period period) { g_array_append_val(writer->periods, period); }

static void write_sequence(writer *writer, int first, int end, double origin_us) {
  for (int i = first; i < end; i = tutti_next_in_trip(writer->thunks, i)) {
    const tutti_thunk_timing *timing = &writer->timings[i];
    const double begin_us = origin_us + timing->begin_us, end_us = origin_us + timing->end_us;
    if (timing->wait_us > 0)
      add(writer, (tutti_period){TUTTI_PERIOD_WAIT, timing->awaited, begin_us - timing->wait_us, begin_us, 0});
    if (!takes_time(timing)) continue;
    if (!tutti_thunk_is_loop_or_branch(&writer->thunks[i])) {
      add(writer,
          (tutti_period){tutti_thunk_moves_data(&writer->thunks[i]) ? TUTTI_PERIOD_COMMUNICATION : TUTTI_PERIOD_COMPUTE,
                         i, begin_us, end_us, 0});
      continue;
    }
    const int64_t shown = tutti_shown_trips(timing->body.trips, writer->max_trips);
    writer->most_shown = MAX(writer->most_shown, shown);
    add(writer, (tutti_period){TUTTI_PERIOD_CONTROL_FLOW, i, begin_us, end_us, timing->body.trips});
    for (int64_t trip = 0; trip < shown; trip++)
      write_sequence(writer, timing->body.first, timing->body.end, begin_us + (double)trip * timing->body.time_us);
    if (shown == timing->body.trips) continue;
    add(writer, (tutti_period){TUTTI_PERIOD_FOLDED, i, begin_us + (double)shown * timing->body.time_us, end_us,
                               timing->body.trips - shown});
    writer->is_truncated = true;
  }
}

GArray *tutti_timeline(const tutti_plan *plan, const tutti_simulation *simulation, int loop, int max_periods,
                       int64_t *out_max_trips) {
  const int first = loop < 0 ? 0 : simulation->thunk_timings[loop].body.first,
            end = loop < 0 ? plan->thunk_count : simulation->thunk_timings[loop].body.end;
  writer writer = {plan->thunks, simulation->thunk_timings, .periods = g_array_new(FALSE, FALSE, sizeof(tutti_period))};
  int64_t fits = 1;
  for (int64_t too_many = (int64_t)max_periods + 1; fits + 1 < too_many;) {
    writer.max_trips = (fits + too_many) / 2;
    *(count_periods(&writer, first, end) <= max_periods ? &fits : &too_many) = writer.max_trips;
  }
  writer.max_trips = fits;
  write_sequence(&writer, first, end, 0);
  *out_max_trips = writer.is_truncated ? writer.most_shown : 0;
  return writer.periods;
}
