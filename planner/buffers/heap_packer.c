/* Each interval takes the lowest offset that is free throughout its live range. A segment tree over the thunks records
 * which bytes are taken when, so a search reads a few short lists instead of all intervals. */
#include "planner/buffers/heap_packer.h"

#include <string.h>

#include "base/numeric.h"

enum { MAX_NODES = 2 * 32 };
/* The last of these stands for all further segments of an interval. */
enum { MAX_SEGMENTS = 8 };
/* Where many long live ranges interleave, a search must step over each, so searches have a budget. Each interval adds
 * SHARED_STEPS to a pool that the largest use first, and has OWN_STEPS for itself. An interval that runs out goes on
 * top. */
enum { SHARED_STEPS = 96, OWN_STEPS = 32 };

typedef struct range {
  int64_t begin, end;
} range;

/* Sorted, and no two touch. */
typedef struct range_list {
  range *ranges;
  int count, capacity;
} range_list;

typedef struct node {
  range_list always, sometimes; /* Taken during all of the node's thunks, and during any of them. */
} node;

typedef struct tree {
  tutti_arena *arena;
  int *leaf_of; /* By thunk. */
  node *nodes;
} tree;

/* The tree nodes that tile a live range (inner), and their ancestors (outer). */
typedef struct cover {
  int inner_count, outer_count;
  int inner[MAX_SEGMENTS * MAX_NODES], outer[MAX_SEGMENTS * MAX_NODES];
} cover;

static int segment_count(const tutti_live_interval *interval) { return MIN(interval->segment_count, MAX_SEGMENTS); }
static int first_thunk(const tutti_live_interval *interval, int segment) {
  return tutti_thunk_at(interval->segments[segment].begin);
}
static int last_thunk(const tutti_live_interval *interval, int segment) {
  return segment + 1 < segment_count(interval) ? tutti_thunk_at(interval->segments[segment].end) : interval->last;
}

/* Only overlaps matter, so thunks share a leaf until a live range begins after another has ended. */
static tree tree_create(tutti_arena *arena, const GArray *intervals, int thunks) {
  enum { BEGINS = 1, ENDS = 2 };
  int *leaf_of = tutti_arena_new(arena, int, (size_t)thunks), leaf = 0;
  for (guint i = 0; i < intervals->len; i++) {
    const tutti_live_interval *interval = &g_array_index(intervals, tutti_live_interval, i);
    for (int k = 0; k < segment_count(interval); k++) {
      leaf_of[first_thunk(interval, k)] |= BEGINS;
      leaf_of[last_thunk(interval, k)] |= ENDS;
    }
  }
  for (int thunk = 0, has_ended = false; thunk < thunks; thunk++) {
    const bool is_new = has_ended && leaf_of[thunk] & BEGINS;
    has_ended = (has_ended && !is_new) || leaf_of[thunk] & ENDS;
    leaf_of[thunk] = leaf += is_new;
  }
  const int leaves = 1 << g_bit_storage((gulong)leaf);
  for (int thunk = 0; thunk < thunks; thunk++) leaf_of[thunk] += leaves;
  return (tree){arena, leaf_of, tutti_arena_new(arena, node, 2 * (size_t)leaves)};
}

static void add_to_cover(cover *cover, int first_leaf, int last_leaf) {
  for (int low = first_leaf, end = last_leaf + 1; low < end; low /= 2, end /= 2) {
    if (low % 2) cover->inner[cover->inner_count++] = low++;
    if (end % 2) cover->inner[cover->inner_count++] = --end;
  }
  for (int height = 1; first_leaf >> height; height++) {
    const int low = first_leaf >> height, high = last_leaf >> height;
    const bool begins_before = low << height != first_leaf, ends_after = (high + 1) << height != last_leaf + 1;
    if (begins_before) cover->outer[cover->outer_count++] = low;
    if (ends_after && (high != low || !begins_before)) cover->outer[cover->outer_count++] = high;
  }
}

static void find_cover(const tree *tree, const tutti_live_interval *interval, cover *cover) {
  cover->inner_count = cover->outer_count = 0;
  for (int i = 0; i < segment_count(interval); i++)
    add_to_cover(cover, tree->leaf_of[first_thunk(interval, i)], tree->leaf_of[last_thunk(interval, i)]);
}

/* The number of ranges that end before `offset`. */
static int count_before(range_list list, int64_t offset) {
  int low = 0;
  for (int left = list.count; left; left /= 2)
    low += list.ranges[low + (left - 1) / 2].end < offset ? (left + 1) / 2 : 0;
  return low;
}

/* Returns false if the bytes were all taken already. */
static bool take(tutti_arena *arena, range_list *taken, range bytes) {
  const int first = count_before(*taken, bytes.begin);
  int end = first;
  for (; end < taken->count && taken->ranges[end].begin <= bytes.end; end++) {
    const range joined = taken->ranges[end];
    if (joined.begin <= bytes.begin && bytes.end <= joined.end) return false;
    bytes = (range){MIN(bytes.begin, joined.begin), MAX(bytes.end, joined.end)};
  }
  if (end == first && taken->count == taken->capacity) {
    const range *old = taken->ranges;
    taken->capacity = 2 * taken->count + 2;
    taken->ranges = tutti_arena_new(arena, range, (size_t)taken->capacity);
    if (old) memcpy(taken->ranges, old, (size_t)taken->count * sizeof *old);
  }
  if (end != first + 1 && end < taken->count)
    memmove(taken->ranges + first + 1, taken->ranges + end, (size_t)(taken->count - end) * sizeof bytes);
  taken->ranges[first] = bytes;
  taken->count += first + 1 - end;
  return true;
}

/* What a node has sometimes, its ancestors have too. */
static void take_throughout(const tree *tree, const cover *cover, range bytes) {
  for (int i = 0; i < cover->inner_count; i++) {
    take(tree->arena, &tree->nodes[cover->inner[i]].always, bytes);
    for (int at = cover->inner[i]; at && take(tree->arena, &tree->nodes[at].sometimes, bytes);) at /= 2;
  }
}

/* Returns the first offset from `offset` on with `size` free bytes, and drops the ranges before that from `rest`. If
 * the steps run out, it skips past the last range. */
static int64_t next_gap(range_list *rest, int64_t offset, int64_t size, int64_t *steps) {
  --*steps;
  if (!rest->count || rest->ranges->begin - offset >= size) return offset;
  int i = rest->ranges->end < offset ? count_before(*rest, offset) : 0;
  for (; i < rest->count && rest->ranges[i].begin - offset < size; offset = rest->ranges[i++].end)
    if (--*steps <= 0) i = rest->count - 1;
  *rest = (range_list){rest->ranges + i, .count = rest->count - i};
  return offset;
}

static int64_t lowest_gap(const tree *tree, const cover *cover, int64_t size, int64_t *steps) {
  range_list lists[2 * MAX_SEGMENTS * MAX_NODES];
  int count = 0;
  for (int i = 0; i < cover->outer_count; i++) {
    lists[count] = tree->nodes[cover->outer[i]].always;
    count += lists[count].count > 0;
  }
  for (int i = 0; i < cover->inner_count; i++) {
    lists[count] = tree->nodes[cover->inner[i]].sometimes;
    count += lists[count].count > 0;
  }
  int64_t offset = 0;
  for (int i = 0, agreeing = 0; agreeing < count; i = i + 1 < count ? i + 1 : 0) {
    const int64_t next = next_gap(&lists[i], offset, size, steps);
    agreeing = next == offset ? agreeing + 1 : 1;
    offset = next;
  }
  return offset;
}

static int largest_first(gconstpointer left, gconstpointer right) {
  const tutti_live_interval *a = left, *b = right;
  if (a->overflows != b->overflows) return TUTTI_COMPARE(b->overflows, a->overflows);
  return a->size != b->size ? TUTTI_COMPARE(b->size, a->size) : TUTTI_COMPARE(b->last - b->first, a->last - a->first);
}

bool tutti_pack_intervals(GArray *intervals, int thunks, int64_t wanted_bytes, int64_t most_bytes, int64_t *offsets,
                          int64_t *out_steps) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  const tree tree = tree_create(arena, intervals, thunks);
  g_array_sort(intervals, largest_first);
  int64_t steps = SHARED_STEPS * (int64_t)intervals->len;
  *out_steps = 0;
  guint packed = 0;
  for (; packed < intervals->len; packed++) {
    tutti_live_interval *interval = &g_array_index(intervals, tutti_live_interval, packed);
    cover cover;
    find_cover(&tree, interval, &cover);
    const int64_t allowed = steps = MAX(steps, 0) + OWN_STEPS;
    const int64_t offset = offsets[interval->buffer] = lowest_gap(&tree, &cover, interval->size, &steps);
    *out_steps += allowed - steps;
    if (interval->size > most_bytes - offset) break;
    interval->overflows += offset + interval->size > wanted_bytes;
    take_throughout(&tree, &cover, (range){offset, offset + interval->size});
  }
  return packed == intervals->len;
}
