/* Creates breakdowns, and implements their public API. */
#include "thunks/breakdown/breakdown.h"

#include "base/float_mode.h"

tutti_breakdown *tutti_breakdown_begin(const tutti_plan *plan) {
  tutti_arena *arena = tutti_arena_create();
  tutti_breakdown *breakdown = tutti_arena_new(arena, tutti_breakdown, 1);
  breakdown->arena = arena;
  tutti_break_down_memory(plan, breakdown);
  return breakdown;
}

void tutti_breakdown_finish(const tutti_plan *plan, const tutti_simulation *simulation, tutti_breakdown *breakdown) {
  tutti_break_down_compute(plan, simulation, breakdown);
  tutti_divide_into_intervals(plan, simulation, breakdown);
}

tutti_breakdown *tutti_break_down(const tutti_plan *plan, const tutti_simulation *simulation) {
  tutti_breakdown *breakdown = tutti_breakdown_begin(plan);
  tutti_breakdown_finish(plan, simulation, breakdown);
  return breakdown;
}

tutti_breakdown *tutti_plan_break_down(const tutti_plan *plan) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  g_auto(tutti_simulation) simulation = tutti_simulate(plan);
  return tutti_break_down(plan, &simulation);
}

void tutti_breakdown_free(tutti_breakdown *breakdown) {
  if (breakdown) tutti_arena_free(breakdown->arena);
}

tutti_breakdown_info tutti_breakdown_describe(const tutti_breakdown *breakdown) { return breakdown->info; }
tutti_source_time tutti_breakdown_source(const tutti_breakdown *breakdown, int index) {
  return breakdown->sources[index];
}
tutti_live_buffer tutti_breakdown_buffer(const tutti_breakdown *breakdown, int index) {
  return breakdown->buffers[index];
}

const char *tutti_buffer_kind_name(tutti_buffer_kind kind) {
  return tutti_enum_name((const char *const[]){"input", "output", "temporary", NULL}, kind);
}

double tutti_sources_time_us(const tutti_breakdown *breakdown, int first) {
  double time_us = 0;
  for (int i = first; i < breakdown->info.sources; i++) time_us += breakdown->sources[i].time_us;
  return time_us;
}

tutti_live_buffer tutti_buffers_total(const tutti_breakdown *breakdown, int first) {
  tutti_live_buffer total = {0};
  for (int i = first; i < breakdown->info.buffers; i++) {
    total.count += breakdown->buffers[i].count;
    total.bytes += MIN(breakdown->buffers[i].bytes, TUTTI_MAX_SHAPE_BYTES - total.bytes);
  }
  return total;
}
