/* A plan's compute time and peak memory by source line, for the table, the plan file, the report and the public API. */
#ifndef TUTTI_THUNKS_BREAKDOWN_BREAKDOWN_H
#define TUTTI_THUNKS_BREAKDOWN_BREAKDOWN_H

#include "thunks/sim/simulation.h"
#include "tutti/breakdown.h"

enum { TUTTI_MEMORY_INTERVALS = 100 };

struct tutti_breakdown {
  tutti_arena *arena;
  tutti_breakdown_info info;
  const tutti_source_time *sources;
  const tutti_live_buffer *buffers;
};

tutti_breakdown *tutti_break_down(const tutti_plan *plan, const tutti_simulation *simulation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_breakdown, tutti_breakdown_free)

/* The same in two stages. The first needs as much memory as a simulation, so it is best done before one exists. */
tutti_breakdown *tutti_breakdown_begin(const tutti_plan *plan);
void tutti_breakdown_finish(const tutti_plan *plan, const tutti_simulation *simulation, tutti_breakdown *breakdown);

/* Their parts, in source_times.c and peak_memory.c. */
void tutti_break_down_compute(const tutti_plan *plan, const tutti_simulation *simulation, tutti_breakdown *breakdown);
void tutti_break_down_memory(const tutti_plan *plan, tutti_breakdown *breakdown);
void tutti_divide_into_intervals(const tutti_plan *plan, const tutti_simulation *simulation,
                                 tutti_breakdown *breakdown);

/* The sums of the entries from `first` on. */
double tutti_sources_time_us(const tutti_breakdown *breakdown, int first);
tutti_live_buffer tutti_buffers_total(const tutti_breakdown *breakdown, int first);

static inline tutti_source_location tutti_source_time_location(const tutti_source_time *source) {
  return (tutti_source_location){source->op_name, source->source, source->line};
}
static inline tutti_source_location tutti_live_buffer_location(const tutti_live_buffer *buffer) {
  return (tutti_source_location){buffer->op_name, buffer->source, buffer->line};
}

#endif
