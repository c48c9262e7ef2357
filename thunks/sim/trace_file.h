/* Chrome's trace JSON, for predicted and measured timelines alike. */
#ifndef TUTTI_THUNKS_SIM_TRACE_FILE_H
#define TUTTI_THUNKS_SIM_TRACE_FILE_H

#include "base/json/json.h"
#include "thunks/plan.h"

enum { TUTTI_MAX_TRACE_EVENTS = 100000 };

/* Spans on the first two tracks nest. Those of communication may overlap, and then take further rows. */
typedef enum tutti_track { TUTTI_TRACK_CONTROL, TUTTI_TRACK_COMPUTE, TUTTI_TRACK_COMMUNICATION } tutti_track;

typedef struct tutti_trace_span {
  tutti_track track;
  int thunk;
  double begin_us, end_us;
  const char *prefix; /* Goes before the thunk's name. If there is one, the span stands for a wait or a gap. */
  json_t *details;    /* An object, whose ownership passes to the trace; or NULL. */
} tutti_trace_span;

typedef struct tutti_trace_file tutti_trace_file;

tutti_trace_file *tutti_trace_begin(const tutti_plan *plan);
/* The spans that follow are this device's. */
void tutti_trace_add_device(tutti_trace_file *file, const char *name);
void tutti_trace_add(tutti_trace_file *file, tutti_trace_span span);
/* Frees the file, and returns its text. `cut` describes what was omitted, or is NULL. */
char *tutti_trace_finish(tutti_trace_file *file, const char *timeline, const char *cut);

#endif
