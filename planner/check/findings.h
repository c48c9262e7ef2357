/* The list of findings that a check builds. */
#ifndef TUTTI_PLANNER_CHECK_FINDINGS_H
#define TUTTI_PLANNER_CHECK_FINDINGS_H

#include "thunks/plan.h"
#include "tutti/check.h"

struct tutti_findings {
  tutti_arena *arena;
  GArray *list;
  const char *assumption, *ambiguity;
};

tutti_findings *tutti_findings_create(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_findings, tutti_findings_free)

/* Copies the strings. It drops a finding whose cause and instruction are already listed, or if 20 findings are at least
 * as severe. */
void tutti_findings_add(tutti_findings *findings, tutti_finding finding);
/* Adds a finding with the instruction and location of a thunk. A done is reported as the operation that it finishes. */
void tutti_findings_add_at(tutti_findings *findings, const tutti_plan *plan, int thunk, tutti_finding finding);
/* Appends to the assumptions. */
void tutti_findings_assume(tutti_findings *findings, const char *assumption);
/* Keeps only the first message, and ignores NULL. */
void tutti_findings_note_ambiguity(tutti_findings *findings, const char *message);
/* The finding with the same cause and instruction, or NULL. */
const tutti_finding *tutti_findings_match(const tutti_findings *findings, tutti_finding finding);

#endif
