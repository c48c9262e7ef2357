/* The hang check: decides whether a plan can hang, without devices or input data. */
#ifndef TUTTI_CHECK_H
#define TUTTI_CHECK_H

#include "tutti/plan.h"
#include "tutti/step_time.h"

typedef struct tutti_findings tutti_findings; /* The result of a check. Immutable, and may outlive the plans. */

typedef enum tutti_verdict {
  TUTTI_VERDICT_CLEAN,   /* The plan cannot hang. */
  TUTTI_VERDICT_WARNING, /* The plan may hang, depending on its data or on the library that runs it. */
  TUTTI_VERDICT_ERROR,   /* The plan cannot finish. */
} tutti_verdict;

/* One problem that the check found. Its strings live as long as the findings. */
typedef struct tutti_finding {
  tutti_verdict severity;
  const char *cause;       /* An identifier from the list in docs/reference/hang-check.md, such as "wait-cycle". */
  const char *instruction; /* The name of the instruction to look at first. */
  const char *source;      /* The source location in its metadata, or NULL. */
  int line;                /* Its line in the HLO text, or 0. */
  const char *message;     /* Which devices wait, where, and for whom. */
  const char *advice;      /* How to fix it. */
  uint64_t reserved[4];
} tutti_finding;

/* Checks one plan. The check has a work limit, and reports a warning if the plan exceeds it. Thread-safe. Release the
 * result with tutti_findings_free(). */
TUTTI_API tutti_findings *tutti_plan_find_hangs(const tutti_plan *plan);
/* Checks plans that should be the same, such as one from each host. The result has the findings of every plan, plus an
 * error for each plan that communicates differently from the first. `count` must be at least 1. Release *out_findings
 * with tutti_findings_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_plans_find_hangs(const tutti_labelled_plan *plans, int count,
                                              tutti_findings **out_findings);
TUTTI_API void tutti_findings_free(tutti_findings *findings);

/* Returns the highest severity among the findings. */
TUTTI_API tutti_verdict tutti_findings_verdict(const tutti_findings *findings);
TUTTI_API int tutti_findings_count(const tutti_findings *findings);
/* Returns one finding. Errors come before warnings. `index` must be below tutti_findings_count(). */
TUTTI_API tutti_finding tutti_findings_at(const tutti_findings *findings, int index);
/* Returns what the check had to assume to reach its verdict, or NULL. */
TUTTI_API const char *tutti_findings_assumption(const tutti_findings *findings);
/* Describes the collectives that look alike and could be matched across devices in more than one way, or returns NULL.
 * Such a plan may finish with its data swapped. */
TUTTI_API const char *tutti_findings_ambiguity(const tutti_findings *findings);
/* Format the findings as text for people, or as JSON. The text is empty if there are no findings. Release the result
 * with tutti_text_free(). */
TUTTI_API char *tutti_findings_to_text(const tutti_findings *findings);
TUTTI_API char *tutti_findings_to_json(const tutti_findings *findings);

#endif
