/* Building and querying schedules, lanes and steps. */
#include "thunks/algorithms/steps.h"

static GArray *rank_list(void) { return g_array_new(FALSE, FALSE, sizeof(int)); }

void tutti_schedule_init(tutti_schedule *schedule) {
  *schedule = (tutti_schedule){.before = {rank_list(), rank_list()}, .after = {rank_list(), rank_list()}};
}

void tutti_lane_clear(const tutti_lane *lane) {
  g_array_unref(lane->steps);
  g_array_unref(lane->ends);
}

void tutti_schedule_clear(tutti_schedule *schedule) {
  for (int i = 0; i < schedule->lane_count; i++) tutti_lane_clear(&schedule->lanes[i]);
  g_array_unref(schedule->before.signal);
  g_array_unref(schedule->before.await);
  g_array_unref(schedule->after.signal);
  g_array_unref(schedule->after.await);
}

tutti_lane *tutti_schedule_add_lane(tutti_schedule *schedule) {
  tutti_lane *lane = &schedule->lanes[schedule->lane_count++];
  *lane = (tutti_lane){g_array_new(FALSE, FALSE, sizeof(tutti_step)), g_array_new(FALSE, FALSE, sizeof(tutti_end))};
  return lane;
}

void tutti_step_begin(tutti_lane *lane) {
  const tutti_step step = {.first_end = (int)lane->ends->len};
  g_array_append_val(lane->steps, step);
}

void tutti_step_from(tutti_lane *lane, tutti_end source) {
  g_array_append_val(lane->ends, source);
  tutti_lane_step(lane, lane->steps->len - 1)->sources++;
}

void tutti_step_to(tutti_lane *lane, tutti_end target) {
  g_array_append_val(lane->ends, target);
  tutti_lane_step(lane, lane->steps->len - 1)->targets++;
}

void tutti_step_add(tutti_lane *lane, const tutti_end *sources, int source_count, const tutti_end *targets,
                    int target_count) {
  tutti_step_begin(lane);
  for (int i = 0; i < source_count; i++) tutti_step_from(lane, sources[i]);
  for (int i = 0; i < target_count; i++) tutti_step_to(lane, targets[i]);
}

void tutti_step_zero(tutti_lane *lane, tutti_end target) { tutti_step_add(lane, NULL, 0, TO(target)); }

tutti_end tutti_step_length_end(const tutti_lane *lane, const tutti_step *step) {
  const tutti_end *end = tutti_step_ends(lane, step);
  while (end->kind != TUTTI_END_LOCAL) end++;
  return *end;
}

bool tutti_step_completes(const tutti_lane *lane, const tutti_step *step) {
  const tutti_end *ends = tutti_step_ends(lane, step);
  bool reads_input = false, writes_output = false;
  for (int i = 0; i < step->sources + step->targets; i++) {
    if (ends[i].kind == TUTTI_END_FIFO) continue;
    reads_input |= i < step->sources && ends[i].buffer != TUTTI_OUTPUT;
    writes_output |= i >= step->sources && ends[i].buffer == TUTTI_OUTPUT;
  }
  return reads_input && writes_output;
}

bool tutti_lane_uses_scratch(const tutti_lane *lane) {
  for (guint i = 0; i < lane->ends->len; i++)
    if (g_array_index(lane->ends, tutti_end, i).buffer == TUTTI_SCRATCH) return true;
  return false;
}
