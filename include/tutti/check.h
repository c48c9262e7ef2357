/* Whether a plan can hang, decided with no devices and no data. */
#ifndef TUTTI_CHECK_H
#define TUTTI_CHECK_H

#include "tutti/plan.h"
#include "tutti/step_time.h"

typedef struct tutti_findings tutti_findings; /* Immutable. It outlives the plans that it is about. */

typedef enum tutti_verdict {
  TUTTI_VERDICT_CLEAN,   /* It cannot hang. */
  TUTTI_VERDICT_WARNING, /* It may, depending on its data or on the library that runs it. */
  TUTTI_VERDICT_ERROR,   /* It cannot finish. */
} tutti_verdict;

/* The strings live as long as the findings. */
typedef struct tutti_finding {
  tutti_verdict severity;
  const char *cause;       /* One of the words that docs/hangs.md lists, such as wait-cycle. */
  const char *instruction; /* The one to look at first. */
  const char *source;      /* From its metadata, or NULL. */
  int line;                /* In HLO text, or 0. */
  const char *message;     /* Who waits where, and for whom. */
  const char *advice;      /* How to mend it. */
  uint64_t reserved[4];
} tutti_finding;

/* Thread-safe. The work is bounded, and a plan that needs more gets a warning. Release the result with
 * tutti_findings_free(). */
TUTTI_API tutti_findings *tutti_plan_find_hangs(const tutti_plan *plan);
/* For plans that should be the same, such as one from each host. It gives the findings of all, and an error for
 * each that communicates otherwise than the first. `count` is 1 or more. On failure *out_findings is NULL. */
TUTTI_API tutti_error *tutti_plans_find_hangs(const tutti_labelled_plan *plans, int count,
                                              tutti_findings **out_findings);
TUTTI_API void tutti_findings_free(tutti_findings *findings);

/* The gravest of their severities. */
TUTTI_API tutti_verdict tutti_findings_verdict(const tutti_findings *findings);
TUTTI_API int tutti_findings_count(const tutti_findings *findings);
/* Errors come first. `index` must be below the count. */
TUTTI_API tutti_finding tutti_findings_at(const tutti_findings *findings, int index);
/* What the verdict takes on trust, or NULL. */
TUTTI_API const char *tutti_findings_assumption(const tutti_findings *findings);
/* Which look-alike collectives could pair in more than one way, or NULL. Such a plan may finish with swapped data. */
TUTTI_API const char *tutti_findings_ambiguity(const tutti_findings *findings);
/* Release these with tutti_text_free(). The text is empty if there are no findings. */
TUTTI_API char *tutti_findings_to_text(const tutti_findings *findings);
TUTTI_API char *tutti_findings_to_json(const tutti_findings *findings);

#endif
