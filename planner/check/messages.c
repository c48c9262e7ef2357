#include "planner/check/messages.h"

const char *tutti_name_thunk(tutti_arena *arena, const tutti_plan *plan, int thunk) {
  const char *name = plan->thunks[thunk].name;
  const tutti_source_location location = tutti_thunk_location(plan, &plan->thunks[thunk]);
  if (location.source) return tutti_arena_printf(arena, "%s (%s)", name, location.source);
  const char *place = tutti_thunk_is_done(&plan->thunks[thunk]) ? "begun on line" : "line";
  return location.line ? tutti_arena_printf(arena, "%s (%s %d)", name, place, location.line) : name;
}

const char *tutti_name_event(const tutti_hearing *hearing, int event) {
  return tutti_name_thunk(hearing->store->arena, hearing->plan, tutti_event_at(hearing->trace, event).thunk);
}

const char *tutti_name_devices(const tutti_hearing *hearing, const GArray *devices) {
  enum { MOST_RUNS = 4, SHORTEST_RUN = 3 };
  g_autoptr(GString) text = g_string_new(devices->len == 1 ? "device " : "devices ");
  guint next = 0;
  for (int runs = 0; next < devices->len && runs < MOST_RUNS; runs++) {
    const int first = tutti_id_of(hearing, g_array_index(devices, int, next));
    int length = 1;
    while (next + length < devices->len &&
           tutti_id_of(hearing, g_array_index(devices, int, next + length)) == first + length)
      length++;
    if (length < SHORTEST_RUN) length = 1;
    next += length;
    g_string_append_printf(text, "%s%d", !runs ? "" : next == devices->len ? " and " : ", ", first);
    if (length > 1) g_string_append_printf(text, " to %d", first + length - 1);
  }
  if (next < devices->len) g_string_append_printf(text, " and %u more", devices->len - next);
  return tutti_phrase(hearing, "%s", text->str);
}

const char *tutti_name_count(const tutti_hearing *hearing, int64_t count) {
  if (count == TUTTI_FOR_EVER) return "for ever";
  return count == 1 ? "once" : count == 2 ? "twice" : tutti_phrase(hearing, "%" PRId64 " times", count);
}

const char *tutti_explain_absence(const tutti_hearing *hearing, int event, int device) {
  const tutti_thunk *holder = NULL;
  for (const tutti_scope *scope = tutti_scope_at(hearing->trace, tutti_event_at(hearing->trace, event).scope);
       tutti_presence_in(scope->mask, device) == TUTTI_ABSENT; scope = tutti_scope_at(hearing->trace, scope->outer))
    holder = &hearing->plan->thunks[scope->holder];
  if (!holder) return "";
  return tutti_phrase(hearing,
                      holder->kind == TUTTI_THUNK_WHILE ? ": device %d makes fewer trips of %s"
                                                        : ": device %d takes another branch of %s",
                      tutti_id_of(hearing, device), holder->name);
}

void tutti_accuse(const tutti_hearing *hearing, int event, tutti_finding finding) {
  const int thunk = tutti_event_at(hearing->trace, event).thunk;
  hearing->is_settled[tutti_link_of(hearing->links, thunk)->first_of_channel] = true;
  tutti_findings_blame(hearing->findings, hearing->plan, thunk, finding);
}
