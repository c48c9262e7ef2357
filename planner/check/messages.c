/* Formats instructions, devices and counts for findings. */
#include "planner/check/messages.h"

const char *tutti_format_thunk(tutti_arena *arena, const tutti_plan *plan, int thunk) {
  const char *name = plan->thunks[thunk].name;
  const tutti_source_location location = tutti_thunk_location(plan, &plan->thunks[thunk]);
  if (location.source) return tutti_arena_printf(arena, "%s (%s)", name, location.source);
  const char *label = tutti_thunk_is_done(&plan->thunks[thunk]) ? "begun on line" : "line";
  return location.line ? tutti_arena_printf(arena, "%s (%s %d)", name, label, location.line) : name;
}

const char *tutti_format_event(const tutti_check_context *context, int event) {
  return tutti_format_thunk(context->store->arena, context->plan, tutti_event_at(context->trace, event).thunk);
}

const char *tutti_format_devices(const tutti_check_context *context, const GArray *devices) {
  enum { MAX_RUNS = 4, MIN_RUN = 3 };
  g_autoptr(GString) text = g_string_new(devices->len == 1 ? "device " : "devices ");
  guint next = 0;
  for (int runs = 0; next < devices->len && runs < MAX_RUNS; runs++) {
    const int first = tutti_id_of(context, g_array_index(devices, int, next));
    int length = 1;
    while (next + length < devices->len &&
           tutti_id_of(context, g_array_index(devices, int, next + length)) == first + length)
      length++;
    if (length < MIN_RUN) length = 1;
    next += length;
    g_string_append_printf(text, "%s%d", !runs ? "" : next == devices->len ? " and " : ", ", first);
    if (length > 1) g_string_append_printf(text, " to %d", first + length - 1);
  }
  if (next < devices->len) g_string_append_printf(text, " and %u more", devices->len - next);
  return tutti_format(context, "%s", text->str);
}

const char *tutti_format_count(const tutti_check_context *context, int64_t count) {
  if (count == TUTTI_INFINITE_COUNT) return "forever";
  return count == 1 ? "once" : count == 2 ? "twice" : tutti_format(context, "%" PRId64 " times", count);
}

const char *tutti_explain_absence(const tutti_check_context *context, int event, int device) {
  const tutti_thunk *parent = NULL;
  for (const tutti_scope *scope = tutti_scope_at(context->trace, tutti_event_at(context->trace, event).scope);
       tutti_presence_in(scope->mask, device) == TUTTI_ABSENT; scope = tutti_scope_at(context->trace, scope->outer))
    parent = &context->plan->thunks[scope->parent];
  if (!parent) return "";
  return tutti_format(context,
                      parent->kind == TUTTI_THUNK_WHILE ? ": device %d makes fewer trips of %s"
                                                        : ": device %d takes another branch of %s",
                      tutti_id_of(context, device), parent->name);
}

void tutti_report_finding(const tutti_check_context *context, int event, tutti_finding finding) {
  const int thunk = tutti_event_at(context->trace, event).thunk;
  context->is_reported[tutti_op_seq_of(context->op_seqs, thunk)->first_of_channel] = true;
  tutti_findings_add_at(context->findings, context->plan, thunk, finding);
}
