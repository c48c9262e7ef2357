/* Writes the predicted timeline as a Chrome trace. */
#include "thunks/sim/timeline.h"
#include "thunks/sim/trace_file.h"

static tutti_trace_span span_of(const tutti_plan *plan, const tutti_simulation *simulation,
                                const tutti_period *period) {
  tutti_trace_span span = {TUTTI_TRACK_COMPUTE, period->thunk, period->begin_us, period->end_us, NULL, json_object()};
  const tutti_thunk *thunk = &plan->thunks[period->thunk];
  switch (period->kind) {
    case TUTTI_PERIOD_WAIT: span.prefix = "wait for "; return span;
    case TUTTI_PERIOD_FOLDED: span.prefix = "cut: further trips of "; break;
    case TUTTI_PERIOD_CONTROL_FLOW: span.track = TUTTI_TRACK_CONTROL; break;
    case TUTTI_PERIOD_COMMUNICATION: span.track = TUTTI_TRACK_COMMUNICATION; break;
    case TUTTI_PERIOD_COMPUTE: break;
  }
  if (thunk->kind == TUTTI_THUNK_WHILE)
    json_object_set_new(span.details, "trips",
                        thunk->most_trips < 0 ? json_string("unknown") : json_integer(period->trips));
  if (simulation->thunk_timings[period->thunk].critical_us > 0)
    json_object_set_new(span.details, "critical", json_true());
  return span;
}

char *tutti_plan_to_trace(const tutti_plan *plan, int64_t *out_most_trips) {
  int64_t most_trips;
  g_auto(tutti_simulation) simulation = tutti_simulate(plan);
  g_autoptr(GArray) periods = tutti_timeline(plan, &simulation, -1, TUTTI_MAX_TRACE_EVENTS, &most_trips);
  tutti_trace_file *file = tutti_trace_begin(plan);
  tutti_trace_add_device(file, "each device, as predicted");
  for (guint i = 0; i < periods->len; i++)
    tutti_trace_add(file, span_of(plan, &simulation, &g_array_index(periods, tutti_period, i)));
  g_autofree char *cut =
      most_trips ? g_strdup_printf("each loop shows at most %" PRId64 " of its trips", most_trips) : NULL;
  if (out_most_trips) *out_most_trips = most_trips;
  return tutti_trace_finish(file, "predicted", cut);
}
