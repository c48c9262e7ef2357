/* Finds data races between thunks and the collectives and sends that are in flight. */
#include "thunks/verify/plan_races.h"

#include <stdlib.h>

/* A multiset of slices, as two Fenwick trees over the tracker's points. The number that overlap a given slice is the
 * number that begin before its end, minus the number that end before its beginning. */
typedef struct slice_set {
  int *beginnings, *ends;
  int count;
} slice_set;

typedef struct tracker {
  const tutti_plan *plan;
  int64_t *points;  /* The offsets at which slices of communication begin or end, by allocation and then in order. */
  int *first_point; /* By allocation, and one more. */
  slice_set read, written;
  bool *is_running; /* By thunk. */
  GArray *outputs;  /* Those of the current thunk, in order. */
} tracker;

/* The points that a slice lies between: the first that follows its beginning, and the first that is not before its
 * end. */
typedef struct place {
  int after_beginning, end;
} place;

static int by_value(const void *a, const void *b) { return TUTTI_COMPARE(*(const int64_t *)a, *(const int64_t *)b); }

static int by_address(const void *left, const void *right) {
  const tutti_slice *a = left, *b = right;
  return a->allocation != b->allocation ? TUTTI_COMPARE(a->allocation, b->allocation)
                                        : TUTTI_COMPARE(a->offset, b->offset);
}

/* Writes each allocation's points downwards from ends[allocation]. Without `points` it counts them there instead. */
static void visit_points(const tutti_plan *plan, int *ends, int64_t *points) {
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    for (int i = 0; tutti_thunk_is_communication(thunk) && i < thunk->input_count + thunk->output_count; i++) {
      const tutti_slice slice = *tutti_thunk_slice(thunk, i);
      const int first = ends[slice.allocation] += points ? -2 : 2;
      if (!points) continue;
      points[first] = slice.offset;
      points[first + 1] = slice.offset + slice.size;
    }
}

static slice_set slice_set_create(tutti_arena *arena, int points) {
  return (slice_set){tutti_arena_new(arena, int, (size_t)points + 1), tutti_arena_new(arena, int, (size_t)points + 1),
                     0};
}

static void list_points(tracker *tracker, tutti_arena *arena) {
  const tutti_plan *plan = tracker->plan;
  int *first = tracker->first_point = tutti_arena_new(arena, int, (size_t)plan->allocation_count + 1), kept = 0;
  visit_points(plan, first, NULL);
  for (int i = 0; i < plan->allocation_count; i++) first[i + 1] += first[i];
  int64_t *points = tracker->points = tutti_arena_new(arena, int64_t, (size_t)first[plan->allocation_count]);
  visit_points(plan, first, points);
  for (int i = 0; i < plan->allocation_count; i++) {
    const int begin = first[i];
    qsort(points + begin, (size_t)(first[i + 1] - begin), sizeof *points, by_value);
    first[i] = kept;
    for (int k = begin; k < first[i + 1]; k++)
      if (k == begin || points[k] != points[kept - 1]) points[kept++] = points[k];
  }
  first[plan->allocation_count] = kept;
  tracker->read = slice_set_create(arena, kept);
  tracker->written = slice_set_create(arena, kept);
}

static int first_point_from(const tracker *tracker, int allocation, int64_t offset) {
  int low = tracker->first_point[allocation];
  for (int left = tracker->first_point[allocation + 1] - low; left; left /= 2)
    low += tracker->points[low + (left - 1) / 2] < offset ? (left + 1) / 2 : 0;
  return low;
}

static place place_of(const tracker *tracker, tutti_slice slice) {
  return (place){first_point_from(tracker, slice.allocation, slice.offset + 1),
                 first_point_from(tracker, slice.allocation, slice.offset + slice.size)};
}

static int count_before(const int *tree, int point) {
  int count = 0;
  for (int i = point; i; i &= i - 1) count += tree[i];
  return count;
}

static bool overlaps(const slice_set *set, place place) {
  return set->count && count_before(set->beginnings, place.end) > count_before(set->ends, place.after_beginning);
}

static bool races(const tracker *tracker, tutti_slice slice, bool writes) {
  if (!slice.size || !(tracker->written.count || (writes && tracker->read.count))) return false;
  const place place = place_of(tracker, slice);
  return overlaps(&tracker->written, place) || (writes && overlaps(&tracker->read, place));
}

static void add_at(const tracker *tracker, int *tree, int point, int change) {
  for (int i = point + 1; i <= tracker->first_point[tracker->plan->allocation_count]; i += i & -i) tree[i] += change;
}

static void set_running(tracker *tracker, int index, bool is_running) {
  const tutti_thunk *thunk = &tracker->plan->thunks[index];
  const int change = is_running ? 1 : -1;
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++) {
    if (!tutti_thunk_slice(thunk, i)->size) continue;
    slice_set *set = i < thunk->input_count ? &tracker->read : &tracker->written;
    const place place = place_of(tracker, *tutti_thunk_slice(thunk, i));
    add_at(tracker, set->beginnings, place.after_beginning - 1, change);
    add_at(tracker, set->ends, place.end, change);
    set->count += change;
  }
  tracker->is_running[index] = is_running;
}

/* Returns NULL if no running thunk is in the way. */
static tutti_error *report_race(const tracker *tracker, tutti_slice slice, bool writes) {
  for (int index = 0; index < tracker->plan->thunk_count; index++) {
    const tutti_thunk *other = &tracker->plan->thunks[index];
    for (int i = writes ? 0 : other->input_count;
         tracker->is_running[index] && i < other->input_count + other->output_count; i++)
      if (tutti_slices_overlap(slice, *tutti_thunk_slice(other, i)))
        return tutti_invalid("it %s bytes %" PRId64 " to %" PRId64
                             " of allocation %d while thunk %d, %s, is still %s there",
                             writes ? "writes" : "reads", slice.offset, slice.offset + slice.size - 1, slice.allocation,
                             index, other->name, i < other->input_count ? "reading" : "writing");
  }
  return NULL;
}

/* The runtime stages the operands of compute ops if needed. In one-shot, peers still read an input while its owner
 * writes the output, unless they read a packed copy. */
static bool may_overwrite(const tutti_plan *plan, const tutti_thunk *thunk, int input) {
  if (thunk->kind != TUTTI_THUNK_START) return tutti_thunk_has_compute_op(thunk);
  const tutti_collective *collective = &plan->collectives[thunk->start.collective];
  return collective->op == TUTTI_ALL_REDUCE && (collective->algorithm != TUTTI_ONE_SHOT || collective->is_packed) &&
         thunk->inputs[input].allocation == thunk->outputs[input].allocation &&
         thunk->inputs[input].offset == thunk->outputs[input].offset;
}

/* For a search among slices that do not overlap each other. */
static int by_overlap(const void *a, const void *b) {
  return tutti_slices_overlap(*(const tutti_slice *)a, *(const tutti_slice *)b) ? 0 : by_address(a, b);
}

static tutti_error *check_own_slices(const tracker *tracker, const tutti_thunk *thunk) {
  GArray *outputs = g_array_set_size(tracker->outputs, 0);
  for (int i = 0; i < thunk->output_count; i++)
    if (thunk->outputs[i].size) g_array_append_val(outputs, thunk->outputs[i]);
  if (outputs->len > 1) g_array_sort(outputs, by_address);
  for (guint i = 1; i < outputs->len; i++)
    if (tutti_slices_overlap(g_array_index(outputs, tutti_slice, i - 1), g_array_index(outputs, tutti_slice, i)))
      return tutti_invalid("its outputs overlap");
  for (int i = 0; outputs->len && i < thunk->input_count; i++)
    if (thunk->inputs[i].size && !may_overwrite(tracker->plan, thunk, i) &&
        bsearch(&thunk->inputs[i], outputs->data, outputs->len, sizeof(tutti_slice), by_overlap))
      return tutti_invalid("it cannot write over its own input %d", i);
  return NULL;
}

static tutti_error *check_thunk(const tracker *tracker, const tutti_thunk *thunk) {
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++)
    if (races(tracker, *tutti_thunk_slice(thunk, i), i >= thunk->input_count))
      TUTTI_TRY(report_race(tracker, *tutti_thunk_slice(thunk, i), i >= thunk->input_count));
  return thunk->output_count ? check_own_slices(tracker, thunk) : NULL;
}

/* A start has its done in the same sequence, so checking in list order covers every execution. */
tutti_error *tutti_plan_check_races(const tutti_plan *plan) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autoptr(GArray) outputs = g_array_new(FALSE, FALSE, sizeof(tutti_slice));
  tracker tracker = {plan, .is_running = tutti_arena_new(arena, bool, (size_t)plan->thunk_count), .outputs = outputs};
  list_points(&tracker, arena);
  for (int i = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    tutti_error *error = check_thunk(&tracker, thunk);
    if (error) return tutti_error_prefix(error, "thunks[%d]: %s", i, thunk->name);
    if (tutti_thunk_is_communication(thunk)) set_running(&tracker, i, true);
    if (thunk->kind == TUTTI_THUNK_DONE || thunk->kind == TUTTI_THUNK_SEND_DONE)
      set_running(&tracker, thunk->start_thunk, false);
  }
  return NULL;
}
