/* The public API that returns one rank's steps for a collective of a plan. */
#include "thunks/algorithms/plan_steps.h"

#include "thunks/algorithms/chunks.h"
#include "tutti/steps.h"

struct tutti_steps {
  tutti_schedules *schedules;
  int rank, line_bytes;
  int *devices;
};

tutti_pattern tutti_plan_pattern(const tutti_plan *plan, const tutti_collective *collective, const int *ids, int size,
                                 tutti_arena *arena) {
  int *node_of = tutti_arena_new(arena, int, (size_t)size), *source_of = tutti_arena_new(arena, int, (size_t)size);
  for (int rank = 0; rank < size; rank++) {
    node_of[rank] = ids[rank] / plan->devices_per_node;
    source_of[rank] = -1;
  }
  for (int pair = 0; collective->pairs && pair < collective->pairs->count; pair++)
    source_of[tutti_group(collective->pairs, pair)[1]] = tutti_group(collective->pairs, pair)[0];
  return (tutti_pattern){collective->op,
                         tutti_algorithm_to_run(collective),
                         size,
                         .node_of = node_of,
                         .source_of = source_of,
                         .has_dynamic_root = collective->has_dynamic_root};
}

tutti_error *tutti_plan_steps(const tutti_plan *plan, int collective, int device, const tutti_steps_options *options,
                              tutti_steps **out_steps) {
  /* A direct algorithm takes time for every pair of ranks. */
  enum { MAX_RANKS = 4096, DEFAULT_LINE_BYTES = 64 };
  *out_steps = NULL;
  const tutti_steps_options given = options ? *options : (tutti_steps_options){0};
  TUTTI_TRY(TUTTI_CHECK_RESERVED(&given));
  if (given.line_bytes < 0 || given.line_bytes % TUTTI_MAX_ELEMENT_BYTES)
    return tutti_invalid("expected lines of a multiple of %d bytes, found %d", TUTTI_MAX_ELEMENT_BYTES,
                         given.line_bytes);
  if (collective < 0 || collective >= plan->collective_count)
    return tutti_invalid("expected a collective below %d, found %d", plan->collective_count, collective);
  const tutti_collective *own = &plan->collectives[collective];
  if (own->algorithm == TUTTI_COPY) return tutti_invalid("%s has become a copy, and has no steps", own->name);
  if (given.channel < 0 || given.channel >= own->channels)
    return tutti_invalid("%s: expected a channel below %d, found %d", own->name, own->channels, given.channel);
  int group, rank;
  TUTTI_TRY(tutti_plan_find_rank(plan, own, device, &group, &rank));
  const int *ids = tutti_group(plan->group_sets[own->groups], group),
            size = tutti_group_size(plan->group_sets[own->groups], group);
  if (size > MAX_RANKS)
    return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "%s: steps are made for at most %d ranks, not %d", own->name, MAX_RANKS,
                      size);
  if (given.root < 0 || given.root >= (own->has_dynamic_root ? size : 1))
    return tutti_invalid("%s: expected a root below %d, found %" PRId64, own->name, own->has_dynamic_root ? size : 1,
                         given.root);
  g_autoptr(tutti_arena) scratch = tutti_arena_create();
  tutti_pattern pattern = tutti_plan_pattern(plan, own, ids, size, scratch);
  pattern.channel = given.channel;
  pattern.root = (int)given.root;
  if (given.has_peer_memory && own->protocol == TUTTI_SIMPLE && tutti_algorithm_is_direct(pattern.algorithm))
    pattern.memory_of = pattern.node_of;
  *out_steps = g_new(tutti_steps, 1);
  **out_steps = (tutti_steps){tutti_schedules_create_for(&pattern, rank), rank,
                              given.line_bytes ? given.line_bytes : DEFAULT_LINE_BYTES,
                              g_memdup2(ids, (gsize)size * sizeof *ids)};
  return NULL;
}

static tutti_ranks ranks_in(const GArray *list) { return (tutti_ranks){(int)list->len, (const int *)list->data}; }

tutti_steps_info tutti_steps_describe(const tutti_steps *steps) {
  const tutti_schedule *own = &steps->schedules->ranks[steps->rank];
  tutti_steps_info info = {steps->rank,
                           steps->schedules->size,
                           steps->devices,
                           steps->schedules->chunks,
                           own->lane_count,
                           .signal_before = ranks_in(own->before.signal),
                           .await_before = ranks_in(own->before.await),
                           .signal_after = ranks_in(own->after.signal),
                           .await_after = ranks_in(own->after.await)};
  for (int lane = 0; lane < own->lane_count; lane++) info.step_counts[lane] = (int)own->lanes[lane].steps->len;
  return info;
}

tutti_step_info tutti_steps_at(const tutti_steps *steps, int lane, int step) {
  const tutti_lane *own = &steps->schedules->ranks[steps->rank].lanes[lane];
  const tutti_step *wanted = tutti_lane_step(own, (guint)step);
  const tutti_end *ends = tutti_step_ends(own, wanted);
  return (tutti_step_info){wanted->sources, wanted->targets, ends, .targets = ends + wanted->sources};
}

tutti_chunk tutti_steps_chunk(const tutti_steps *steps, const tutti_plan *plan, int thunk, int operand, int chunk) {
  const tutti_thunk *start = &plan->thunks[thunk];
  const tutti_chunking chunking = tutti_chunk_operand(&plan->collectives[start->start.collective], start, operand,
                                                      steps->schedules->chunks, steps->line_bytes);
  const int64_t offset = MIN(chunk * chunking.chunk_bytes, chunking.total_bytes);
  return (tutti_chunk){offset, MIN(chunking.chunk_bytes, chunking.total_bytes - offset)};
}

void tutti_steps_free(tutti_steps *steps) {
  if (!steps) return;
  tutti_schedules_free(steps->schedules);
  g_free(steps->devices);
  g_free(steps);
}
