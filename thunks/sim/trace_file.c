/* Writes Chrome's trace JSON. */
#include "thunks/sim/trace_file.h"

#include <math.h>

enum { MAX_ROWS = 1024 };

struct tutti_trace_file {
  const tutti_plan *plan;
  GString *text;
  int process, event_count, row_count;
  double busy_until[MAX_ROWS]; /* For each communication row. */
};

static void append_event(tutti_trace_file *file, json_t *event) {
  g_string_append(file->text, file->event_count++ ? ",\n" : "\n");
  tutti_json_append(file->text, event, JSON_COMPACT | JSON_REAL_PRECISION(15));
  json_decref(event);
}

static void append_name(tutti_trace_file *file, const char *kind, int row, const char *name) {
  append_event(file, json_pack("{sssssisis{so}}", "ph", "M", "name", kind, "pid", file->process, "tid", row + 1, "args",
                               "name", tutti_json_text(name)));
}

tutti_trace_file *tutti_trace_begin(const tutti_plan *plan) {
  tutti_trace_file *file = g_new0(tutti_trace_file, 1);
  file->plan = plan;
  file->text = g_string_new("{\"traceEvents\":[");
  return file;
}

void tutti_trace_add_device(tutti_trace_file *file, const char *name) {
  file->process++;
  file->row_count = 0;
  append_name(file, "process_name", 0, name);
  append_name(file, "thread_name", TUTTI_TRACK_CONTROL, "control flow");
  append_name(file, "thread_name", TUTTI_TRACK_COMPUTE, "compute");
}

static int free_row(tutti_trace_file *file, double begin, double end) {
  int row = 0;
  while (row < MIN(file->row_count, MAX_ROWS - 1) && file->busy_until[row] > begin) row++;
  if (row == file->row_count)
    append_name(file, "thread_name", TUTTI_TRACK_COMMUNICATION + file->row_count++, "communication");
  file->busy_until[row] = end;
  return TUTTI_TRACK_COMMUNICATION + row;
}

static void describe(json_t *details, const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->compute_cost.flops > 0) json_object_set_new(details, "flops", json_real(thunk->compute_cost.flops));
  if (thunk->compute_cost.kind)
    json_object_set_new(details, "effort", json_string(tutti_compute_cost_kind_names[thunk->compute_cost.kind]));
  if (tutti_thunk_is_transfer(thunk))
    json_object_set_new(details, "bytes", json_integer(plan->transfers[thunk->transfer].bytes));
  if (thunk->kind != TUTTI_THUNK_START) return;
  const tutti_collective *collective = &plan->collectives[thunk->start.collective];
  json_object_update_new(details, json_pack("{sIssss}", "bytes", (json_int_t)collective->bytes, "algorithm",
                                            tutti_algorithm_name(collective->algorithm), "protocol",
                                            tutti_protocol_name(collective->protocol)));
  if (collective->location.source) json_object_set_new(details, "source", tutti_json_text(collective->location.source));
}

/* Both ends are rounded to the viewer's nanoseconds, so that adjacent spans never appear to overlap. */
void tutti_trace_add(tutti_trace_file *file, tutti_trace_span span) {
  const tutti_thunk *thunk = &file->plan->thunks[span.thunk];
  const double begin = round(span.begin_us * 1e3), end = round(span.end_us * 1e3);
  const int row = span.track == TUTTI_TRACK_COMMUNICATION ? free_row(file, begin, end) : (int)span.track;
  g_autofree char *name = g_strconcat(span.prefix ? span.prefix : "", thunk->name, NULL),
                  *operation = tutti_thunk_operation(file->plan, thunk);
  json_t *details = span.details ? span.details : json_object();
  json_object_set_new(details, "thunk", json_integer(span.thunk));
  if (!span.prefix) describe(details, file->plan, thunk);
  append_event(file, json_pack("{sssososisisfsfso}", "ph", "X", "name", tutti_json_text(name), "cat",
                               tutti_json_text(operation), "pid", file->process, "tid", row + 1, "ts", begin / 1e3,
                               "dur", (end - begin) / 1e3, "args", details));
}

char *tutti_trace_finish(tutti_trace_file *file, const char *timeline, const char *cut) {
  GString *text = file->text;
  g_autoptr(json_t) about = json_pack("{sosssoss?}", "program", tutti_json_text(file->plan->name), "timeline", timeline,
                                      "topology", tutti_json_text(file->plan->topology), "cut", cut);
  tutti_json_append(g_string_append(text, "\n],\n\"otherData\":"), about, JSON_COMPACT);
  g_free(file);
  return g_string_free(g_string_append(text, "}\n"), FALSE);
}
