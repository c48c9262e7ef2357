/* Generates the steps of some ranks, and resolves their ends to a back end's links. */
#include "runtime/comm/step_binder.h"

static tutti_error *bind_end(const tutti_step_binder *binder, const tutti_bound_channel *channel, tutti_end end,
                             bool is_source, tutti_bound_end *bound) {
  bound->end = end;
  if (end.kind == TUTTI_END_LOCAL) return NULL;
  const bool is_incoming = is_source || end.kind == TUTTI_END_PEER;
  const tutti_link_key key = {is_incoming ? end.peer : channel->rank, is_incoming ? channel->rank : end.peer,
                              channel->channel, end.kind == TUTTI_END_PEER ? TUTTI_MAILBOX : end.link};
  return binder->open_link(binder->context, channel->rank, key, &bound->link);
}

static bool is_own_output(tutti_end end) { return end.kind == TUTTI_END_LOCAL && end.buffer == TUTTI_OUTPUT; }

/* Stores that bypass the cache are always correct, but slow down the next reader. */
static void mark_cached_steps(tutti_bound_step *steps, int count, int chunks) {
  g_autofree bool *output_is_read = g_new0(bool, chunks);
  for (int s = count - 1; s >= 0; s--)
    for (int i = steps[s].sources + steps[s].targets - 1; i >= 0; i--) {
      const tutti_end end = steps[s].ends[i].end;
      if (i >= steps[s].sources)
        steps[s].stays_cached |=
            is_own_output(end) ? output_is_read[end.chunk] : end.kind != TUTTI_END_FIFO && end.buffer == TUTTI_SCRATCH;
      else if (is_own_output(end))
        output_is_read[end.chunk] = true;
    }
}

static tutti_error *bind_lane(const tutti_step_binder *binder, const tutti_lane *lane, bool has_output,
                              tutti_bound_channel *channel) {
  tutti_bound_step *steps = tutti_arena_new(binder->arena, tutti_bound_step, lane->steps->len);
  tutti_bound_end *bound = tutti_arena_new(binder->arena, tutti_bound_end, lane->ends->len);
  bool *is_input = tutti_arena_new(binder->arena, bool, lane->ends->len);
  int step_count = 0, end_count = 0;
  for (guint s = 0; s < lane->steps->len; s++) {
    const tutti_step *step = tutti_lane_step(lane, s);
    const tutti_end *ends = tutti_step_ends(lane, step);
    const int first = end_count;
    for (int i = 0; i < step->sources + step->targets; i++) {
      if (i >= step->sources && !has_output && is_own_output(ends[i])) continue;
      is_input[end_count] = ends[i].kind != TUTTI_END_FIFO && ends[i].buffer == TUTTI_INPUT;
      TUTTI_TRY(bind_end(binder, channel, ends[i], i < step->sources, &bound[end_count++]));
    }
    if (end_count > first)
      steps[step_count++] = (tutti_bound_step){bound + first,
                                               step->sources,
                                               end_count - first - step->sources,
                                               tutti_step_length_end(lane, step),
                                               tutti_step_completes(lane, step),
                                               false,
                                               is_input + first};
  }
  mark_cached_steps(steps, step_count, channel->chunks);
  if (step_count)
    channel->lanes[channel->lane_count++] =
        (tutti_bound_lane){step_count, end_count, steps, bound, tutti_lane_uses_scratch(lane)};
  return NULL;
}

static tutti_error *bind_handshake(const tutti_step_binder *binder, const tutti_handshake *before,
                                   tutti_bound_channel *channel) {
  const int owners = (int)before->await->len, accessors = (int)before->signal->len;
  tutti_bound_end *ends = tutti_arena_new(binder->arena, tutti_bound_end, (size_t)owners + (size_t)accessors);
  channel->handshake = (tutti_bound_step){ends, owners, .targets = accessors};
  for (int i = 0; i < owners + accessors; i++) {
    const int peer = i < owners ? g_array_index(before->await, int, i) : g_array_index(before->signal, int, i - owners);
    TUTTI_TRY(bind_end(binder, channel, tutti_fifo_on(TUTTI_MAILBOX, peer), i < owners, &ends[i]));
  }
  return NULL;
}

static tutti_error *bind_channel(const tutti_step_binder *binder, const tutti_pattern *pattern,
                                 const tutti_schedules *schedules, int rank, int root_class) {
  const tutti_schedule *schedule = &schedules->ranks[rank];
  const bool has_output = !binder->only_root_has_output || pattern->op != TUTTI_REDUCE || rank == pattern->root;
  tutti_bound_channel channel = {rank, root_class, pattern->channel, .chunks = schedules->chunks};
  for (int i = 0; i < schedule->lane_count; i++)
    TUTTI_TRY(bind_lane(binder, &schedule->lanes[i], has_output, &channel));
  TUTTI_TRY(bind_handshake(binder, &schedule->before, &channel));
  return binder->take_channel(binder->context, &channel);
}

static bool begins_class(const tutti_root_classes *classes, int root) {
  return classes->min_roots[tutti_root_class_of(classes, root)] == root;
}

tutti_error *tutti_bind_steps(tutti_pattern pattern, int channels, const tutti_root_classes *classes,
                              const tutti_step_binder *binder) {
  g_autofree bool *is_wanted = g_new0(bool, pattern.size);
  g_autofree int *local = g_new(int, pattern.size);
  int local_count = 0;
  for (int rank = 0; rank < pattern.size; rank++)
    if (classes[rank].count) local[local_count++] = rank;
  for (pattern.root = 0; pattern.root < (pattern.has_dynamic_root ? pattern.size : 1); pattern.root++) {
    bool wants_any = false;
    for (int i = 0; i < local_count; i++)
      wants_any |= is_wanted[local[i]] = begins_class(&classes[local[i]], pattern.root);
    for (pattern.channel = 0; wants_any && pattern.channel < channels; pattern.channel++) {
      g_autoptr(tutti_schedules) schedules = tutti_schedules_create(&pattern, is_wanted);
      for (const int *rank = local; rank < local + local_count; rank++)
        if (is_wanted[*rank])
          TUTTI_TRY(
              bind_channel(binder, &pattern, schedules, *rank, tutti_root_class_of(&classes[*rank], pattern.root)));
    }
  }
  return NULL;
}
