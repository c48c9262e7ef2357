/* Gathers findings. */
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

/* It copies the strings. Of findings with one cause and instruction, only the first is kept, and none is added
 * to 20 that are as severe. */
void tutti_findings_add(tutti_findings *findings, tutti_finding finding);
/* The same, with the instruction and the place of a thunk. A done stands for what it finishes. */
void tutti_findings_blame(tutti_findings *findings, const tutti_plan *plan, int thunk, tutti_finding finding);
/* It is added to what is assumed already. */
void tutti_findings_assume(tutti_findings *findings, const char *assumption);
/* Only the first is kept. NULL is none. */
void tutti_findings_note_ambiguity(tutti_findings *findings, const char *message);
/* The one with the same cause and instruction, or NULL. */
const tutti_finding *tutti_findings_match(const tutti_findings *findings, tutti_finding finding);

#endif
