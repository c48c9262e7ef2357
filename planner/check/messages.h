/* The phrases that findings are told in. They live in the store. */
#ifndef TUTTI_PLANNER_CHECK_MESSAGES_H
#define TUTTI_PLANNER_CHECK_MESSAGES_H

#include "planner/check/findings.h"
#include "planner/check/interpret/trace.h"

/* What the judges of one trace share. */
typedef struct tutti_hearing {
  const tutti_plan *plan;
  const tutti_links *links;
  const tutti_trace *trace;
  tutti_class_store *store;
  int64_t most_work;
  bool *is_settled; /* By the first link of a channel: it has a finding, and is left out of what follows. */
  tutti_findings *findings;
} tutti_hearing;

static inline bool tutti_has_work_left(const tutti_hearing *hearing) {
  return hearing->store->work <= hearing->most_work;
}
static inline int tutti_id_of(const tutti_hearing *hearing, int device) {
  return tutti_plan_global_id(hearing->plan, device);
}
#define tutti_phrase(hearing, ...) tutti_arena_printf((hearing)->store->arena, __VA_ARGS__)

/* "sum (model.py:42)", or less. */
const char *tutti_name_thunk(tutti_arena *arena, const tutti_plan *plan, int thunk);
const char *tutti_name_event(const tutti_hearing *hearing, int event);
/* "devices 1 to 3, 8 and 20 more" */
const char *tutti_name_devices(const tutti_hearing *hearing, const GArray *devices);
/* "once", "3 times", "for ever" */
const char *tutti_name_count(const tutti_hearing *hearing, int64_t count);
/* ": device 1 takes another branch of out", or nothing if the device may get to the event. */
const char *tutti_explain_absence(const tutti_hearing *hearing, int event, int device);

/* Blames the event's thunk, and settles its channel. */
void tutti_accuse(const tutti_hearing *hearing, int event, tutti_finding finding);

#endif
