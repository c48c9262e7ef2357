/* Buffer assignment. The temporaries of each memory space share one allocation, in which buffers that are never live at
 * once may overlap. */
#include <string.h>

#include "planner/buffers/free_list.h"
#include "planner/buffers/heap_packer.h"
#include "planner/buffers/sharing.h"
#include "thunks/comm/staging.h"

enum { ALIGNMENT = 64, MAX_PACKINGS = 64 };
/* Fragmentation below 1 / NEGLIGIBLE_SHARE of the live bytes is not worth repacking. Without a goal the share is
 * larger, since XLA's own packing leaves about as much. */
enum { NEGLIGIBLE_SHARE = 4096, TOLERABLE_SHARE = 32 };

/* Lists one interval for each set of temporaries. */
static GArray *list_temporaries(const tutti_colocation *colocation, bool is_on_host) {
  GArray *intervals = g_array_new(FALSE, FALSE, sizeof(tutti_live_interval));
  for (int i = 0; i < (int)colocation->builder->buffers->len; i++) {
    const tutti_logical_buffer *buffer = tutti_plan_builder_buffer(colocation->builder, i);
    const tutti_buffer_set *set = &colocation->sets[i];
    if (!set->count || !buffer->size || buffer->allocation != TUTTI_TEMPORARY || buffer->is_on_host != is_on_host)
      continue;
    const tutti_live_interval interval = {i,
                                          tutti_thunk_at(set->segments->begin),
                                          tutti_thunk_at(set->segments[set->count - 1].end),
                                          tutti_round_up(buffer->size, ALIGNMENT),
                                          set->count,
                                          .segments = set->segments};
    g_array_append_val(intervals, interval);
  }
  return intervals;
}

/* Assigns offsets by best fit, in one sweep over the thunks. Returns false if the allocation would exceed the size
 * limit. */
static bool assign_in_order(const GArray *list, int thunks, int64_t *offsets) {
  const tutti_live_interval *intervals = (const tutti_live_interval *)list->data;
  /* Linked lists of the intervals that begin and end at each thunk. Links are indices plus one. */
  g_autofree int *begins_at = g_new0(int, thunks + 1), *ends_at = g_new0(int, thunks + 1);
  g_autofree int *next_begin = g_new0(int, list->len + 1), *next_end = g_new0(int, list->len + 1);
  for (int i = (int)list->len; i > 0; i--) {
    next_begin[i] = begins_at[intervals[i - 1].first];
    next_end[i] = ends_at[intervals[i - 1].last];
    begins_at[intervals[i - 1].first] = ends_at[intervals[i - 1].last] = i;
  }
  g_auto(tutti_free_list) free_list = tutti_free_list_create();
  g_autofree tutti_heap_chunk **chunks = g_new(tutti_heap_chunk *, list->len + 1);
  for (int thunk = 0; thunk < thunks; thunk++) {
    for (int i = begins_at[thunk]; i; i = next_begin[i]) {
      if (intervals[i - 1].size > TUTTI_MAX_SHAPE_BYTES - free_list.top->offset) return false;
      chunks[i] = tutti_free_list_alloc(&free_list, intervals[i - 1].size);
      offsets[intervals[i - 1].buffer] = chunks[i]->offset;
    }
    for (int i = ends_at[thunk]; i; i = next_end[i]) tutti_free_list_release(&free_list, chunks[i]);
  }
  return true;
}

static int64_t peak_of(const tutti_plan_builder *builder, const GArray *intervals, const int64_t *offsets) {
  int64_t peak = 0;
  for (guint i = 0; i < intervals->len; i++) {
    const int buffer = g_array_index(intervals, tutti_live_interval, i).buffer;
    peak = MAX(peak, offsets[buffer] + tutti_plan_builder_buffer(builder, buffer)->size);
  }
  return peak;
}

/* Returns the peak of the live bytes, a lower bound for any packing. assign_in_order() has shown that it cannot
 * overflow. */
static int64_t peak_live_bytes(const GArray *list, int thunks) {
  g_autofree int64_t *growth = g_new0(int64_t, thunks + 1);
  for (const tutti_live_interval *each = (tutti_live_interval *)list->data;
       each < (tutti_live_interval *)list->data + list->len; each++)
    for (int i = 0, end = 0; i < each->segment_count; i++) {
      growth[MAX(tutti_thunk_at(each->segments[i].begin), end)] += each->size;
      end = tutti_thunk_at(each->segments[i].end) + 1;
      growth[end] -= each->size;
    }
  int64_t most = 0;
  for (int64_t thunk = 0, in_use = 0; thunk < thunks; thunk++) {
    in_use += growth[thunk];
    most = MAX(most, in_use);
  }
  return most;
}

/* What the goal leaves for the temporaries. */
static int64_t bytes_within(const tutti_plan_builder *builder, const tutti_peak_goal *goal) {
  int64_t bytes = MAX(goal->bytes - builder->plan->staging_bytes, 0);
  for (int i = 0; i < (int)builder->buffers->len; i++) {
    const tutti_logical_buffer *buffer = tutti_plan_builder_buffer(builder, i);
    if (buffer->allocation != TUTTI_TEMPORARY && !buffer->is_on_host) bytes = MAX(bytes - buffer->size, 0);
  }
  return bytes;
}

/* Returns the size of the allocation that the intervals share, or -1 if it exceeds the size limit. A compiled module is
 * also packed largest first, as XLA packs it. */
static int64_t assign_temporaries(const tutti_plan_builder *builder, GArray *intervals, tutti_peak_goal *goal,
                                  int64_t *offsets) {
  const int thunks = (int)builder->thunks->len;
  if (!intervals->len) return 0;
  if (!assign_in_order(intervals, thunks, offsets)) return -1;
  int64_t peak = peak_of(builder, intervals, offsets);
  if (!goal && !builder->is_compiled) return peak;
  const int64_t wanted_bytes = goal ? bytes_within(builder, goal) : 0, least = peak_live_bytes(intervals, thunks),
                steps_kept = goal ? goal->spare_steps / 2 : 0;
  g_autofree int64_t *others = g_memdup2(offsets, builder->buffers->len * sizeof *offsets);
  for (int i = 0; i < MAX_PACKINGS; i++) {
    const bool gaps_decide = least <= wanted_bytes && wanted_bytes < peak;
    const bool may_retry = goal && gaps_decide && goal->spare_steps > steps_kept;
    if (i ? !may_retry : !gaps_decide && peak - least <= least / (goal ? NEGLIGIBLE_SHARE : TOLERABLE_SHARE)) break;
    /* A packing may stop as soon as it is no better, unless a retry needs its overflow counts. */
    const int64_t most_bytes = may_retry ? TUTTI_MAX_SHAPE_BYTES : MIN(peak + ALIGNMENT, TUTTI_MAX_SHAPE_BYTES);
    int64_t steps;
    const bool fits = tutti_pack_intervals(intervals, thunks, wanted_bytes, most_bytes, others, &steps);
    if (i) goal->spare_steps -= steps;
    if (!fits || peak_of(builder, intervals, others) >= peak) continue;
    peak = peak_of(builder, intervals, others);
    memcpy(offsets, others, builder->buffers->len * sizeof *offsets);
  }
  return peak;
}

/* Appends the allocation of one memory space's temporaries, if a thunk has any, and pins them there. */
static tutti_error *allocate_temporaries(const tutti_colocation *colocation, bool is_on_host, tutti_peak_goal *goal,
                                         int64_t *offsets) {
  const tutti_plan_builder *builder = colocation->builder;
  g_autoptr(GArray) intervals = list_temporaries(colocation, is_on_host);
  const int64_t bytes = assign_temporaries(builder, intervals, goal, offsets);
  if (bytes < 0) return tutti_invalid("the temporaries of one device are larger than the limit of 2^62 bytes");
  const int allocation = (int)builder->allocations->len;
  for (int i = 0; i < (int)builder->buffers->len; i++) {
    tutti_logical_buffer *buffer = tutti_plan_builder_buffer(builder, i);
    if (!colocation->sets[i].count || buffer->allocation != TUTTI_TEMPORARY || buffer->is_on_host != is_on_host)
      continue;
    buffer->allocation = allocation;
    if (allocation == (int)builder->allocations->len) g_array_append_val(builder->allocations, bytes);
  }
  return NULL;
}

static const bool *list_host_allocations(const tutti_plan_builder *builder) {
  bool *is_on_host = NULL;
  for (int i = 0; i < (int)builder->buffers->len; i++) {
    const tutti_logical_buffer *buffer = tutti_plan_builder_buffer(builder, i);
    if (!buffer->is_on_host || buffer->allocation == TUTTI_TEMPORARY) continue;
    if (!is_on_host) is_on_host = tutti_arena_new(builder->plan->arena, bool, builder->allocations->len);
    is_on_host[buffer->allocation] = true;
  }
  return is_on_host;
}

tutti_error *tutti_assign_buffers(tutti_plan_builder *builder, tutti_peak_goal *goal) {
  tutti_plan *plan = builder->plan;
  tutti_coalesce_buffers(builder);
  plan->thunk_count = (int)builder->thunks->len;
  plan->thunks = (const tutti_thunk *)builder->thunks->data;
  plan->staging_bytes = tutti_plan_count_staging(plan);
  g_auto(tutti_colocation) colocation = tutti_colocation_begin(builder, NULL);
  tutti_share_buffers(&colocation);
  g_autofree int64_t *offsets = g_new0(int64_t, builder->buffers->len + 1);
  TUTTI_TRY(allocate_temporaries(&colocation, true, NULL, offsets));
  TUTTI_TRY(allocate_temporaries(&colocation, false, goal, offsets));
  for (guint i = 0; i < builder->thunks->len; i++) {
    const tutti_thunk *thunk = tutti_plan_builder_thunk(builder, (int)i);
    for (int k = 0; k < thunk->input_count + thunk->output_count; k++) {
      tutti_slice *slice = tutti_thunk_slice(thunk, k);
      const int root = tutti_colocation_root(&colocation, slice->buffer);
      slice->allocation = tutti_plan_builder_buffer(builder, root)->allocation;
      slice->offset += offsets[root];
    }
  }
  plan->buffer_count = (int)builder->buffers->len;
  plan->allocation_count = (int)builder->allocations->len;
  plan->allocations = tutti_arena_keep(plan->arena, builder->allocations);
  plan->is_on_host = list_host_allocations(builder);
  plan->thunks = tutti_arena_adopt(plan->arena, g_array_steal(builder->thunks, NULL));
  return NULL;
}
