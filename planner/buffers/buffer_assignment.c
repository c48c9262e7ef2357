/* Offsets come from one sweep with a best-fit allocator. If that leaves gaps, the heap packer may do better. */
#include "planner/buffers/buffer_assignment.h"

#include "planner/buffers/free_list.h"
#include "planner/buffers/heap_packer.h"
#include "planner/buffers/sharing.h"
#include "thunks/comm/staging.h"

enum { ALIGNMENT = 64, MAX_PACKINGS = 64 };
/* Fragmentation below 1 / NEGLIGIBLE_SHARE of the live bytes is not worth repacking. XLA's own packing leaves about
 * 1 / TOLERABLE_SHARE. */
enum { NEGLIGIBLE_SHARE = 4096, TOLERABLE_SHARE = 32 };

/* The temporaries of one memory space. */
typedef struct heap {
  GArray *intervals;
  int allocation; /* TUTTI_TEMPORARY if no thunk has any. */
  bool has_offsets, is_packed;
} heap;

struct tutti_buffer_assignment {
  tutti_colocation colocation;
  heap device, host;
  int64_t *offsets;     /* By buffer, but only for the roots of sets. */
  int64_t *allocations; /* The plan's. */
};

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

static void add_offsets(const tutti_colocation *colocation, const tutti_plan_builder *builder, const int64_t *offsets,
                        int sign) {
  for (int i = 0; i < (int)builder->thunks->len; i++) {
    const tutti_thunk *thunk = tutti_plan_builder_thunk(builder, i);
    for (int k = 0; k < thunk->input_count + thunk->output_count; k++) {
      tutti_slice *slice = tutti_thunk_slice(thunk, k);
      slice->offset += sign * offsets[tutti_colocation_root(colocation, slice->buffer)];
    }
  }
}

void tutti_remove_offsets(const tutti_buffer_assignment *assignment, const tutti_plan_builder *copies) {
  add_offsets(&assignment->colocation, copies, assignment->offsets, -1);
}

/* Assigns the offsets that tutti_buffer_assignment_create() has left out. It has shown that they cannot overflow. */
static void assign_late(tutti_buffer_assignment *assignment) {
  const tutti_plan_builder *builder = assignment->colocation.builder;
  heap *heap = &assignment->device;
  if (heap->has_offsets || !heap->intervals->len) return;
  g_autofree int64_t *offsets = g_new0(int64_t, builder->buffers->len);
  heap->has_offsets = assign_in_order(heap->intervals, (int)builder->thunks->len, offsets);
  assignment->allocations[heap->allocation] = peak_of(builder, heap->intervals, offsets);
  for (guint i = 0; i < builder->buffers->len; i++) assignment->offsets[i] += offsets[i];
  add_offsets(&assignment->colocation, builder, offsets, 1);
}

/* Packs largest first, as XLA does, and keeps the result if it is smaller. Returns the search steps taken. It stops as
 * soon as it is no better, unless a retry needs the overflow counts for `wanted_bytes`. */
static int64_t pack(tutti_buffer_assignment *assignment, heap *heap, int64_t wanted_bytes, bool may_retry) {
  const tutti_plan_builder *builder = assignment->colocation.builder;
  int64_t *peak = &assignment->allocations[heap->allocation], steps;
  g_autofree int64_t *others = g_memdup2(assignment->offsets, builder->buffers->len * sizeof *others);
  const int64_t most_bytes = may_retry ? TUTTI_MAX_SHAPE_BYTES : MIN(*peak + ALIGNMENT, TUTTI_MAX_SHAPE_BYTES);
  heap->is_packed = true;
  if (!tutti_pack_intervals(heap->intervals, (int)builder->thunks->len, wanted_bytes, most_bytes, others, &steps) ||
      peak_of(builder, heap->intervals, others) >= *peak)
    return steps;
  *peak = peak_of(builder, heap->intervals, others);
  for (guint i = 0; i < builder->buffers->len; i++) assignment->offsets[i] += others[i] -= assignment->offsets[i];
  add_offsets(&assignment->colocation, builder, others, 1);
  return steps;
}

static void pack_if_fragmented(tutti_buffer_assignment *assignment, heap *heap, int share) {
  if (heap->is_packed || !heap->intervals->len) return;
  const int64_t least = peak_live_bytes(heap->intervals, (int)assignment->colocation.builder->thunks->len);
  if (assignment->allocations[heap->allocation] - least > least / share)
    pack(assignment, heap, TUTTI_MAX_SHAPE_BYTES, false);
}

void tutti_pack_as_compiler(tutti_buffer_assignment *assignment) {
  assign_late(assignment);
  if (assignment->colocation.builder->is_compiled) pack_if_fragmented(assignment, &assignment->device, TOLERABLE_SHARE);
}

void tutti_pack_tightly(tutti_buffer_assignment *assignment) {
  assign_late(assignment);
  pack_if_fragmented(assignment, &assignment->device, NEGLIGIBLE_SHARE);
}

bool tutti_pack_within(tutti_buffer_assignment *assignment, int64_t limit, int64_t *spare_steps) {
  const tutti_plan *plan = assignment->colocation.builder->plan;
  heap *heap = &assignment->device;
  assign_late(assignment);
  const int64_t excess = tutti_plan_device_bytes(plan) - limit, steps_kept = *spare_steps / 2;
  if (excess <= 0 || !heap->intervals->len) return excess <= 0;
  const int64_t *peak = &assignment->allocations[heap->allocation], wanted_bytes = *peak - excess;
  const int64_t least = peak_live_bytes(heap->intervals, plan->thunk_count);
  if (least - ALIGNMENT >= wanted_bytes) return false; /* The topmost buffer needs no padding. */
  pack(assignment, heap, wanted_bytes, steps_kept < *spare_steps);
  for (int i = 1; i < MAX_PACKINGS && least <= wanted_bytes && wanted_bytes < *peak && steps_kept < *spare_steps; i++)
    *spare_steps -= pack(assignment, heap, wanted_bytes, true);
  return tutti_plan_device_bytes(plan) <= limit;
}

static bool has_temporaries(const tutti_colocation *colocation, bool is_on_host) {
  for (int i = 0; i < (int)colocation->builder->buffers->len; i++) {
    const tutti_logical_buffer *buffer = tutti_plan_builder_buffer(colocation->builder, i);
    if (colocation->sets[i].count && buffer->allocation == TUTTI_TEMPORARY && buffer->is_on_host == is_on_host)
      return true;
  }
  return false;
}

static bool may_overflow(const GArray *intervals) {
  int64_t left = TUTTI_MAX_SHAPE_BYTES;
  for (guint i = 0; i < intervals->len && left >= 0; i++) left -= g_array_index(intervals, tutti_live_interval, i).size;
  return left < 0;
}

/* Appends the allocation of one memory space's temporaries to the plan's, if a thunk has any. */
static tutti_error *allocate_temporaries(tutti_buffer_assignment *assignment, heap *heap, bool may_wait) {
  const tutti_plan_builder *builder = assignment->colocation.builder;
  const bool is_on_host = heap == &assignment->host;
  *heap = (struct heap){list_temporaries(&assignment->colocation, is_on_host), .allocation = TUTTI_TEMPORARY};
  if (!has_temporaries(&assignment->colocation, is_on_host)) return NULL;
  heap->allocation = builder->plan->allocation_count++;
  if (may_wait && !may_overflow(heap->intervals)) return NULL;
  if (!assign_in_order(heap->intervals, (int)builder->thunks->len, assignment->offsets))
    return tutti_invalid("the temporaries of one device are larger than the limit of 2^62 bytes");
  heap->has_offsets = true;
  assignment->allocations[heap->allocation] = peak_of(builder, heap->intervals, assignment->offsets);
  return NULL;
}

static int allocation_of(const tutti_buffer_assignment *assignment, const tutti_logical_buffer *buffer) {
  if (buffer->allocation != TUTTI_TEMPORARY) return buffer->allocation;
  return buffer->is_on_host ? assignment->host.allocation : assignment->device.allocation;
}

static const bool *list_host_allocations(const tutti_buffer_assignment *assignment) {
  const tutti_plan_builder *builder = assignment->colocation.builder;
  bool *is_on_host = NULL;
  for (int i = 0; i < (int)builder->buffers->len; i++) {
    const tutti_logical_buffer *buffer = tutti_plan_builder_buffer(builder, i);
    if (!buffer->is_on_host || allocation_of(assignment, buffer) == TUTTI_TEMPORARY) continue;
    if (!is_on_host) is_on_host = tutti_arena_new(builder->plan->arena, bool, (size_t)builder->plan->allocation_count);
    is_on_host[allocation_of(assignment, buffer)] = true;
  }
  return is_on_host;
}

static void place_slices(const tutti_buffer_assignment *assignment) {
  const tutti_plan_builder *builder = assignment->colocation.builder;
  for (int i = 0; i < (int)builder->thunks->len; i++) {
    const tutti_thunk *thunk = tutti_plan_builder_thunk(builder, i);
    for (int k = 0; k < thunk->input_count + thunk->output_count; k++) {
      tutti_slice *slice = tutti_thunk_slice(thunk, k);
      const int root = tutti_colocation_root(&assignment->colocation, slice->buffer);
      slice->allocation = allocation_of(assignment, tutti_plan_builder_buffer(builder, root));
      slice->offset += assignment->offsets[root];
    }
  }
}

static tutti_error *create(tutti_plan_builder *builder, bool may_wait, tutti_buffer_assignment **out_assignment) {
  tutti_plan *plan = builder->plan;
  tutti_coalesce_buffers(builder);
  plan->thunk_count = (int)builder->thunks->len;
  plan->thunks = (const tutti_thunk *)builder->thunks->data;
  plan->staging_bytes = tutti_plan_count_staging(plan);
  plan->buffer_count = (int)builder->buffers->len;
  plan->allocation_count = (int)builder->allocations->len;
  g_autoptr(tutti_buffer_assignment) assignment = g_new0(tutti_buffer_assignment, 1);
  assignment->colocation = tutti_colocation_begin(builder, NULL);
  assignment->offsets = g_new0(int64_t, builder->buffers->len + 1);
  plan->allocations = assignment->allocations = tutti_arena_new(plan->arena, int64_t, builder->allocations->len + 2);
  for (int i = 0; i < plan->allocation_count; i++)
    assignment->allocations[i] = g_array_index(builder->allocations, int64_t, i);
  tutti_share_buffers(&assignment->colocation);
  TUTTI_TRY(allocate_temporaries(assignment, &assignment->host, false));
  TUTTI_TRY(allocate_temporaries(assignment, &assignment->device, may_wait));
  place_slices(assignment);
  plan->is_on_host = list_host_allocations(assignment);
  if (builder->is_compiled) pack_if_fragmented(assignment, &assignment->host, TOLERABLE_SHARE);
  *out_assignment = g_steal_pointer(&assignment);
  return NULL;
}

tutti_error *tutti_buffer_assignment_create(tutti_plan_builder *builder, tutti_buffer_assignment **out_assignment) {
  return create(builder, true, out_assignment);
}

void tutti_buffer_assignment_free(tutti_buffer_assignment *assignment) {
  if (!assignment) return;
  tutti_colocation_clear(&assignment->colocation);
  g_clear_pointer(&assignment->device.intervals, g_array_unref);
  g_clear_pointer(&assignment->host.intervals, g_array_unref);
  g_free(assignment->offsets);
  g_free(assignment);
}

tutti_error *tutti_assign_buffers(tutti_plan_builder *builder) {
  g_autoptr(tutti_buffer_assignment) assignment = NULL;
  TUTTI_TRY(create(builder, false, &assignment));
  tutti_pack_as_compiler(assignment);
  tutti_plan_builder_finish(builder);
  return NULL;
}
