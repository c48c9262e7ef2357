/* The clock of one device's streams, for the simulation and for the optimizer's scheduler. Stream 0 computes, and
 * issues the work of the others. Each stream does its work in order, and none slows another. */
#ifndef TUTTI_THUNKS_SIM_STREAMS_H
#define TUTTI_THUNKS_SIM_STREAMS_H

#include <glib.h>
#include <math.h>

#include "tutti/clique_key.h"

enum { TUTTI_CLOCKED_STREAMS = TUTTI_STREAM_MEMCPY + 2 }; /* As tutti_stream_id() numbers them. */

/* A time as longest paths. after[0] is measured from the start of the clock, so it is the time itself. after[s] is
 * measured from when stream s finishes its earlier work, and is -infinity if the time does not depend on that. */
typedef struct tutti_moment {
  double after[TUTTI_CLOCKED_STREAMS];
} tutti_moment;

static inline tutti_moment tutti_later_by(tutti_moment when, double time_us) {
  for (int i = 0; i < TUTTI_CLOCKED_STREAMS; i++) when.after[i] += time_us;
  return when;
}

static inline tutti_moment tutti_latest(tutti_moment a, tutti_moment b) {
  for (int i = 0; i < TUTTI_CLOCKED_STREAMS; i++) a.after[i] = MAX(a.after[i], b.after[i]);
  return a;
}

typedef struct tutti_streams {
  tutti_moment free_at[TUTTI_CLOCKED_STREAMS];
} tutti_streams;

static inline tutti_streams tutti_streams_begin(void) {
  tutti_streams streams;
  for (int stream = 0; stream < TUTTI_CLOCKED_STREAMS; stream++)
    for (int i = 0; i < TUTTI_CLOCKED_STREAMS; i++) streams.free_at[stream].after[i] = i == stream ? 0 : -INFINITY;
  return streams;
}

static inline double tutti_streams_now_us(const tutti_streams *streams) { return streams->free_at[0].after[0]; }

/* Issues work to a stream, and returns its start time. Its end is the stream's new `free_at`. */
static inline double tutti_streams_issue(tutti_streams *streams, int stream, double time_us) {
  const tutti_moment begin = tutti_latest(streams->free_at[0], streams->free_at[stream]);
  streams->free_at[stream] = tutti_later_by(begin, time_us);
  return begin.after[0];
}

/* Makes the compute stream wait until `end`. */
static inline void tutti_streams_await(tutti_streams *streams, tutti_moment end) {
  streams->free_at[0] = tutti_latest(streams->free_at[0], end);
}

#endif
