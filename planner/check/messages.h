/* The context that the checks share, and the parts of their messages. The strings live in the store's arena. */
#ifndef TUTTI_PLANNER_CHECK_MESSAGES_H
#define TUTTI_PLANNER_CHECK_MESSAGES_H

#include "planner/check/findings.h"
#include "planner/check/interpret/trace.h"

typedef struct tutti_check_context {
  const tutti_plan *plan;
  const tutti_op_seqs *op_seqs;
  const tutti_trace *trace;
  tutti_class_store *store;
  bool *is_reported; /* By a channel's first op sequence: it has a finding, so later checks skip it. */
  tutti_findings *findings;
} tutti_check_context;

static inline bool tutti_has_work_left(const tutti_check_context *context) {
  return context->store->work <= TUTTI_MAX_WORK;
}
static inline int tutti_id_of(const tutti_check_context *context, int device) {
  return tutti_plan_global_id(context->plan, device);
}
#define tutti_format(context, ...) tutti_arena_printf((context)->store->arena, __VA_ARGS__)

/* "sum (model.py:42)", or only the name if the location is unknown. */
const char *tutti_format_thunk(tutti_arena *arena, const tutti_plan *plan, int thunk);
const char *tutti_format_event(const tutti_check_context *context, int event);
/* "devices 1 to 3, 8 and 20 more" */
const char *tutti_format_devices(const tutti_check_context *context, const GArray *devices);
/* "once", "3 times", "forever" */
const char *tutti_format_count(const tutti_check_context *context, int64_t count);
/* ": device 1 takes another branch of out", or nothing if the device may get to the event. */
const char *tutti_explain_absence(const tutti_check_context *context, int event, int device);

/* Adds a finding for the event's thunk, and marks its channel as reported. */
void tutti_report_finding(const tutti_check_context *context, int event, tutti_finding finding);

#endif
