/* Takes each class of devices along its path. */
#include "thunks/sim/class_state.h"

enum { NONE = -1 };
/* A unit of work is one step of one class, and makes about one span. */
enum { BASE_BUDGET = 1 << 19, BUDGET_PER_THUNK = 4, WORK_LIMIT_IN_BUDGETS = 4 };
/* A pipeline reaches its steady state after a few trips for each stage. Up to this many stages, that work is extra. */
enum { MAX_RAMP_STAGES = 256, RAMP_WORK_PER_SQUARED_STAGE = 32 };

static bool is_compute(const tutti_thunk *thunk) {
  return !tutti_thunk_is_loop_or_branch(thunk) && !tutti_thunk_moves_data(thunk) && !tutti_thunk_is_done(thunk) &&
         !tutti_thunk_is_transfer(thunk) && !thunk->awaits_event;
}

static tutti_compute_block *find_blocks(const tutti_plan *plan) {
  const tutti_thunk *thunks = plan->thunks;
  g_autofree bool *ends_block = g_new0(bool, plan->thunk_count + 1);
  ends_block[plan->thunk_count] = true;
  for (int i = 0; i < plan->thunk_count; i++) {
    ends_block[i] |= !is_compute(&thunks[i]);
    for (int k = 0; tutti_thunk_is_loop_or_branch(&thunks[i]) && k < thunks[i].sequence_count; k++)
      ends_block[thunks[i].sequence_ends[k]] = true;
  }
  tutti_compute_block *blocks = g_new0(tutti_compute_block, plan->thunk_count + 1);
  for (int i = plan->thunk_count - 1; i >= 0; i--) {
    if (!is_compute(&thunks[i])) continue;
    blocks[i] = ends_block[i + 1] ? (tutti_compute_block){i + 1, 0} : blocks[i + 1];
    blocks[i].time_us += thunks[i].compute_cost.time_us;
  }
  return blocks;
}

static void compute(tutti_class_simulator *simulator, tutti_sim_class *cls) {
  const tutti_compute_block block = simulator->run->blocks[cls->pc];
  const double begin_us = cls->streams.now_us;
  tutti_streams_compute(&cls->streams, block.time_us);
  cls->last = tutti_add_span(simulator, (tutti_sim_span){TUTTI_SPAN_COMPUTE, cls->index, cls->pc, cls->last, begin_us,
                                                         .end_us = cls->streams.now_us});
  cls->detail += block.end - cls->pc;
  cls->pc = block.end;
}

static tutti_sim_frame *top_frame(const tutti_sim_class *cls) {
  return cls->frames->len ? &g_array_index(cls->frames, tutti_sim_frame, cls->frames->len - 1) : NULL;
}

static bool is_traced(const tutti_class_simulator *simulator, int thunk) {
  return simulator->next_traced[thunk] == thunk;
}

static void leave(tutti_class_simulator *simulator, tutti_sim_class *cls) {
  tutti_sim_frame *frame = top_frame(cls);
  tutti_forget_history(simulator, frame);
  tutti_span_at(simulator->run, frame->span)->end_us = cls->streams.now_us;
  cls->pc = tutti_thunk_after(simulator->plan->thunks, frame->thunk);
  g_array_set_size(cls->frames, cls->frames->len - 1);
}

static void begin_run(tutti_class_simulator *simulator, tutti_sim_class *cls, int64_t repeats);

static void begin_repeat(tutti_class_simulator *simulator, tutti_sim_class *cls, tutti_sim_frame *frame) {
  cls->pc = frame->thunk + 1;
  cls->entry = frame->first_entry;
  frame->trips_left = frame->trips;
  tutti_skip_steady_state(simulator, cls, frame);
  frame->work_before = simulator->work;
  if (!frame->is_period) return;
  const tutti_sim_frame inner = {frame->thunk, frame->end, frame->span, .is_in_period = true};
  g_array_append_val(cls->frames, inner);
  begin_run(simulator, cls, cls->entries[cls->entry++]);
}

static void end_repeat(tutti_class_simulator *simulator, tutti_sim_class *cls) {
  tutti_sim_frame *frame = top_frame(cls);
  if (--frame->repeats_left)
    begin_repeat(simulator, cls, frame);
  else
    begin_run(simulator, cls, is_traced(simulator, frame->thunk) ? cls->entries[cls->entry++] : 0);
}

/* Ends the list of runs if `repeats` is 0. */
static void begin_run(tutti_class_simulator *simulator, tutti_sim_class *cls, int64_t repeats) {
  tutti_sim_frame *frame = top_frame(cls);
  const bool is_in_period = frame->is_in_period;
  if (!repeats) {
    leave(simulator, cls);
    if (is_in_period) end_repeat(simulator, cls);
    return;
  }
  tutti_forget_history(simulator, frame);
  frame->trips = is_traced(simulator, frame->thunk) ? (int)cls->entries[cls->entry++] : 1;
  frame->is_period = !frame->trips;
  if (frame->is_period) frame->trips = (int)cls->entries[cls->entry++];
  frame->first_entry = cls->entry;
  frame->repeats_left = repeats;
  frame->serial = ++simulator->serial;
  frame->work_before = simulator->work;
  if (!is_in_period) tutti_span_at(simulator->run, frame->span)->trips += (double)repeats * frame->trips;
  begin_repeat(simulator, cls, frame);
}

static void enter(tutti_class_simulator *simulator, tutti_sim_class *cls) {
  const tutti_thunk *thunks = simulator->plan->thunks;
  const int index = cls->pc;
  const tutti_body_timing *body = &simulator->timings[index].body;
  const bool is_loop = thunks[index].kind == TUTTI_THUNK_WHILE, has_entry = is_traced(simulator, index);
  const int64_t entry = has_entry ? cls->entries[cls->entry++] : body->trips;
  const int span = tutti_add_span(
      simulator, (tutti_sim_span){TUTTI_SPAN_CONTROL_FLOW, cls->index, index, NONE, .begin_us = cls->streams.now_us});
  const tutti_sim_frame frame = {index, has_entry && !is_loop ? thunks[index].sequence_ends[entry] : body->end,
                                 .span = span};
  g_array_append_val(cls->frames, frame);
  cls->detail++;
  if (is_loop)
    begin_run(simulator, cls, entry);
  else
    cls->pc = has_entry ? tutti_sequence_start(thunks, index, (int)entry) : body->first;
}

static void end_trip(tutti_class_simulator *simulator, tutti_sim_class *cls) {
  tutti_sim_frame *frame = top_frame(cls);
  cls->detail++;
  if (!frame->trips)
    leave(simulator, cls);
  else if (--frame->trips_left)
    cls->pc = frame->thunk + 1;
  else
    end_repeat(simulator, cls);
}

static bool has_work_left(const tutti_class_simulator *simulator) {
  return simulator->work < simulator->ramp_work + WORK_LIMIT_IN_BUDGETS * simulator->work_budget;
}

static void run_until_blocked(tutti_class_simulator *simulator, tutti_sim_class *cls) {
  tutti_sim_advance_collectives(simulator, cls);
  for (; has_work_left(simulator); simulator->work++) {
    const tutti_sim_frame *frame = top_frame(cls);
    if (frame && cls->pc == frame->end) {
      end_trip(simulator, cls);
    } else if (cls->pc == simulator->plan->thunk_count) {
      cls->has_ended = tutti_sim_drain(simulator, cls);
      return;
    } else if (simulator->run->blocks[cls->pc].end) {
      compute(simulator, cls);
    } else if (tutti_thunk_is_loop_or_branch(&simulator->plan->thunks[cls->pc])) {
      enter(simulator, cls);
    } else if (tutti_sim_communicate(simulator, cls)) {
      cls->pc++;
    } else {
      return;
    }
  }
}

static void free_rendezvous(void *item) {
  g_array_unref(((tutti_sim_rendezvous *)item)->arrived);
  g_free(item);
}

static void free_channel(void *item) {
  g_array_unref(((tutti_sim_channel *)item)->messages);
  g_array_unref(((tutti_sim_channel *)item)->credits);
  g_free(item);
}

static void begin_class(tutti_class_simulator *simulator, int index) {
  const tutti_paths *paths = simulator->plan->paths;
  simulator->classes[index] =
      (tutti_sim_class){index,
                        .entries = paths->all[paths->path_of[simulator->run->symmetry.first[index]]].entries,
                        .last = NONE,
                        .streams.margins = simulator->margins,
                        .frames = g_array_new(FALSE, FALSE, sizeof(tutti_sim_frame)),
                        .ops = g_array_new(FALSE, FALSE, sizeof(tutti_sim_op))};
  tutti_sim_wake(simulator, index);
}

static void end_class(tutti_class_simulator *simulator, tutti_sim_class *cls) {
  tutti_class_run *run = simulator->run;
  if (!cls->has_ended) run->outcome = has_work_left(simulator) ? TUTTI_RUN_DEADLOCKED : TUTTI_RUN_TOO_LARGE;
  run->totals[cls->index].end_us = cls->streams.now_us;
  run->totals[cls->index].last = cls->last;
  while (cls->frames->len) leave(simulator, cls);
  tutti_streams_clear(&cls->streams);
  g_array_unref(cls->frames);
  g_array_unref(cls->ops);
}

/* Of classes that compute equally long, the last to end is the busiest. */
static void add_up(const tutti_plan *plan, tutti_class_run *run) {
  tutti_class_totals *totals = run->totals;
  for (int device = 0; device < tutti_grid_size(plan->grid); device++) totals[run->symmetry.class_of[device]].devices++;
  for (int i = 0; i < (int)run->spans->len; i++) {
    const tutti_sim_span *span = tutti_span_at(run, i);
    if (span->kind == TUTTI_SPAN_COMPUTE)
      totals[span->cls].compute_us += span->weight * (span->end_us - span->begin_us);
    if (span->kind == TUTTI_SPAN_WAIT) totals[span->cls].peer_wait_us += span->weight * span->peer_wait_us;
  }
  for (int i = 1; i < run->symmetry.count; i++) {
    const tutti_class_totals *best = &totals[run->busiest];
    const double more_us = totals[i].compute_us - best->compute_us, tolerance_us = 1e-9 * best->compute_us;
    if (more_us > tolerance_us || (more_us >= -tolerance_us && totals[i].end_us > best->end_us)) run->busiest = i;
  }
}

tutti_class_run *tutti_run_classes(const tutti_plan *plan, const tutti_thunk_timing *timings, int detail) {
  tutti_class_run *run = g_new0(tutti_class_run, 1);
  run->spans = g_array_new(FALSE, FALSE, sizeof(tutti_sim_span));
  if (!tutti_symmetry_find(plan, &run->symmetry)) {
    run->outcome = TUTTI_RUN_TOO_LARGE;
    return run;
  }
  const int count = run->symmetry.count;
  run->blocks = find_blocks(plan);
  run->totals = g_new0(tutti_class_totals, count);
  g_autofree int *next_traced = tutti_find_traced_thunks(plan);
  g_autofree tutti_sim_class *classes = g_new0(tutti_sim_class, count);
  g_autoptr(GPtrArray) rendezvous = g_ptr_array_new_with_free_func(free_rendezvous),
                       channels = g_ptr_array_new_with_free_func(free_channel),
                       bounds = g_ptr_array_new_with_free_func(g_free), histories = g_ptr_array_new();
  g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) margins = g_array_new(FALSE, FALSE, sizeof(double));
  tutti_class_simulator simulator = {
      plan,
      run,
      timings,
      next_traced,
      classes,
      G_QUEUE_INIT,
      rendezvous,
      channels,
      bounds,
      by_key,
      detail / count,
      .work_budget = BASE_BUDGET + BUDGET_PER_THUNK * (int64_t)plan->thunk_count + 2 * (int64_t)detail,
      .ramp_work = plan->transfer_count && count <= MAX_RAMP_STAGES ? RAMP_WORK_PER_SQUARED_STAGE * count * count : 0,
      .margins = margins,
      .histories = histories};
  for (int i = 0; i < count; i++) begin_class(&simulator, i);
  for (tutti_sim_class *next; (next = g_queue_pop_head(&simulator.runnable));) {
    next->is_queued = false;
    if (!next->has_ended) run_until_blocked(&simulator, next);
  }
  for (int i = 0; i < count; i++) end_class(&simulator, &classes[i]);
  add_up(plan, run);
  return run;
}

void tutti_class_run_free(tutti_class_run *run) {
  if (!run) return;
  tutti_symmetry_clear(&run->symmetry);
  g_array_unref(run->spans);
  g_free(run->blocks);
  g_free(run->totals);
  g_free(run);
}
