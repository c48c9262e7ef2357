/* Records the measured timeline. Each device fills its own list during a run, and the lists become a trace
 * afterwards. */
#include "runtime/executor/executable.h"
#include "thunks/sim/trace_file.h"

void tutti_executable_record(tutti_executable *executable, int most_events) {
  const int devices = tutti_grid_size(executable->plan->grid),
            room = MAX((most_events > 0 ? most_events : TUTTI_MAX_TRACE_EVENTS) / devices, 1);
  for (int i = 0; i < devices; i++) {
    tutti_recording *recording = tutti_arena_new(executable->arena, tutti_recording, 1);
    *recording =
        (tutti_recording){tutti_arena_new(executable->arena, tutti_record, (size_t)room),
                          tutti_arena_new(executable->arena, int, (size_t)executable->plan->thunk_count), .room = room};
    executable->devices[i].recording = recording;
  }
}

void tutti_record_begin(tutti_recording *recording, int index) {
  const bool has_room = recording->count < recording->room;
  recording->record_of[index] = has_room ? recording->count : -1;
  recording->left_out += !has_room;
  if (has_room) recording->records[recording->count++] = (tutti_record){index, tutti_now_ns(), 0};
}

static void end_record_of(tutti_recording *recording, int index) {
  if (recording->record_of[index] >= 0) recording->records[recording->record_of[index]].end_ns = tutti_now_ns();
}

void tutti_record_end(tutti_recording *recording, const tutti_thunk *thunks, int index) {
  end_record_of(recording, index);
  if (tutti_thunk_is_done(&thunks[index]) && thunks[index].start_thunk >= 0)
    end_record_of(recording, thunks[index].start_thunk);
}

static tutti_trace_span span_of(const tutti_thunk *thunks, const tutti_record *record, int64_t origin_ns) {
  const tutti_thunk *thunk = &thunks[record->thunk];
  const bool is_communication =
                 thunk->kind == TUTTI_THUNK_START || thunk->kind == TUTTI_THUNK_SEND || thunk->kind == TUTTI_THUNK_RECV,
             waits = tutti_thunk_is_done(thunk);
  return (tutti_trace_span){is_communication        ? TUTTI_TRACK_COMMUNICATION
                            : thunk->sequence_count ? TUTTI_TRACK_CONTROL
                                                    : TUTTI_TRACK_COMPUTE,
                            waits && thunk->start_thunk >= 0 ? thunk->start_thunk : record->thunk,
                            (double)(record->begin_ns - origin_ns) / 1e3,
                            (double)(MAX(record->end_ns, record->begin_ns) - origin_ns) / 1e3,
                            .prefix = waits ? "wait for " : NULL};
}

char *tutti_executable_trace(const tutti_executable *executable, int64_t *out_left_out) {
  const tutti_plan *plan = executable->plan;
  const int devices = executable->devices->recording ? tutti_grid_size(plan->grid) : 0;
  int64_t origin_ns = INT64_MAX, left_out = 0;
  for (int i = 0; i < devices; i++)
    if (executable->devices[i].recording->count)
      origin_ns = MIN(origin_ns, executable->devices[i].recording->records->begin_ns);
  tutti_trace_file *file = tutti_trace_begin(plan);
  for (int i = 0; i < devices; i++) {
    const tutti_recording *recording = executable->devices[i].recording;
    g_autofree char *name =
        g_strdup_printf("device %d%s", tutti_plan_global_id(plan, i), recording->left_out ? " (cut short)" : "");
    tutti_trace_add_device(file, name);
    for (int k = 0; k < recording->count; k++)
      tutti_trace_add(file, span_of(plan->thunks, &recording->records[k], origin_ns));
    left_out += recording->left_out;
  }
  g_autofree char *cut = left_out ? g_strdup_printf("the last %" PRId64 " events are left out", left_out) : NULL;
  if (out_left_out) *out_left_out = left_out;
  return tutti_trace_finish(file, "measured", cut);
}
