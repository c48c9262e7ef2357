/* Collects findings, and prints them as text or JSON. */
#include "planner/check/findings.h"

#include <string.h>

#include "base/json/json.h"

static const char *const verdict_names[] = {"clean", "warning", "error"};

tutti_findings *tutti_findings_create(void) {
  tutti_findings *findings = g_new0(tutti_findings, 1);
  findings->arena = tutti_arena_create();
  findings->list = g_array_new(FALSE, FALSE, sizeof(tutti_finding));
  return findings;
}

void tutti_findings_free(tutti_findings *findings) {
  if (!findings) return;
  tutti_arena_free(findings->arena);
  g_array_unref(findings->list);
  g_free(findings);
}

int tutti_findings_count(const tutti_findings *findings) { return (int)findings->list->len; }
const char *tutti_findings_assumption(const tutti_findings *findings) { return findings->assumption; }
const char *tutti_findings_ambiguity(const tutti_findings *findings) { return findings->ambiguity; }

tutti_finding tutti_findings_at(const tutti_findings *findings, int index) {
  return g_array_index(findings->list, tutti_finding, index);
}

tutti_verdict tutti_findings_verdict(const tutti_findings *findings) {
  return findings->list->len ? tutti_findings_at(findings, 0).severity : TUTTI_VERDICT_CLEAN;
}

const tutti_finding *tutti_findings_match(const tutti_findings *findings, tutti_finding finding) {
  for (guint i = 0; i < findings->list->len; i++) {
    const tutti_finding *each = &g_array_index(findings->list, tutti_finding, i);
    if (strcmp(each->cause, finding.cause) == 0 && strcmp(each->instruction, finding.instruction) == 0) return each;
  }
  return NULL;
}

static int count_from(const tutti_findings *findings, tutti_verdict severity) {
  int count = 0;
  while (count < tutti_findings_count(findings) && tutti_findings_at(findings, count).severity >= severity) count++;
  return count;
}

/* Further findings would only repeat these. */
static bool is_full(const tutti_findings *findings, tutti_verdict severity) {
  enum { MAX_FINDINGS = 20 };
  return count_from(findings, severity) >= MAX_FINDINGS;
}

void tutti_findings_add(tutti_findings *findings, tutti_finding finding) {
  if (tutti_findings_match(findings, finding) || is_full(findings, finding.severity)) return;
  const char **texts[] = {&finding.instruction, &finding.source, &finding.message, &finding.advice};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    if (*texts[i]) *texts[i] = tutti_arena_strdup(findings->arena, *texts[i]);
  g_array_insert_val(findings->list, (guint)count_from(findings, finding.severity), finding);
}

void tutti_findings_add_at(tutti_findings *findings, const tutti_plan *plan, int thunk, tutti_finding finding) {
  const tutti_thunk *named = &plan->thunks[thunk];
  const tutti_source_location location = tutti_thunk_location(plan, named);
  if (named->kind == TUTTI_THUNK_DONE) named = &plan->thunks[named->start_thunk];
  finding.instruction = tutti_thunk_is_transfer(named) ? plan->transfers[named->transfer].name : named->name;
  finding.source = location.source;
  finding.line = location.line;
  tutti_findings_add(findings, finding);
}

void tutti_findings_assume(tutti_findings *findings, const char *assumption) {
  g_autofree char *printable = tutti_printable(assumption);
  findings->assumption = findings->assumption
                             ? tutti_arena_printf(findings->arena, "%s, and that %s", findings->assumption, printable)
                             : tutti_arena_strdup(findings->arena, printable);
}

void tutti_findings_note_ambiguity(tutti_findings *findings, const char *message) {
  if (message && !findings->ambiguity)
    findings->ambiguity = tutti_arena_adopt(findings->arena, tutti_printable(message));
}

char *tutti_findings_to_text(const tutti_findings *findings) {
  GString *text = g_string_new(NULL);
  for (int i = 0; i < tutti_findings_count(findings); i++) {
    const tutti_finding finding = tutti_findings_at(findings, i);
    g_autofree char *message = tutti_printable(finding.message), *advice = tutti_printable(finding.advice);
    g_string_append_printf(text, "%s: %s.\n  %s\n", verdict_names[finding.severity], message, advice);
  }
  return g_string_free(text, FALSE);
}

char *tutti_findings_to_json(const tutti_findings *findings) {
  json_t *list = json_array();
  for (int i = 0; i < tutti_findings_count(findings); i++) {
    const tutti_finding finding = tutti_findings_at(findings, i);
    json_array_append_new(list, json_pack("{sssssoso*so*soso}", "severity", verdict_names[finding.severity], "cause",
                                          finding.cause, "instruction", tutti_json_text(finding.instruction), "source",
                                          finding.source ? tutti_json_text(finding.source) : NULL, "line",
                                          finding.line ? json_integer(finding.line) : NULL, "message",
                                          tutti_json_text(finding.message), "advice", tutti_json_text(finding.advice)));
  }
  g_autoptr(json_t) json = json_pack("{sssoss*}", "verdict", verdict_names[tutti_findings_verdict(findings)],
                                     "findings", list, "assumption", findings->assumption);
  GString *text = g_string_new(NULL);
  tutti_json_append(text, json, JSON_INDENT(2));
  return g_string_free(g_string_append_c(text, '\n'), FALSE);
}
