/* Each parcel takes the lowest offset that is free throughout its life. A segment tree over the thunks knows which
 * bytes are taken when, so a search reads a few short lists, and never the parcels themselves. */
#include "planner/buffers/heap_packer.h"

#include "base/hlo/groups.h"

enum { MOST_NODES = 2 * 32 };
/* Where many long lives interleave, a search steps over each of them. Each parcel brings some steps that the largest
 * may use up, and some of its own. When they run out, it goes on top. */
enum { SHARED_STEPS = 96, OWN_STEPS = 32 };

typedef struct range {
  int64_t begin, end;
} range;

/* Lists of ranges, in order and with gaps between, or NULL. */
typedef struct node {
  GArray *always, *sometimes; /* Taken during all of its thunks, and during any. */
} node;

/* The nodes that make up a life, and those over its two ends. */
typedef struct cover {
  int inner_count, outer_count;
  int inner[MOST_NODES], outer[MOST_NODES];
} cover;

static cover cover_of(const tutti_live_interval *parcel, int leaves) {
  cover cover = {0};
  for (int low = leaves + parcel->first, end = leaves + parcel->last + 1; low < end; low /= 2, end /= 2) {
    if (low % 2) cover.inner[cover.inner_count++] = low++;
    if (end % 2) cover.inner[cover.inner_count++] = --end;
  }
  for (int low = (leaves + parcel->first) / 2, high = (leaves + parcel->last) / 2; low; low /= 2, high /= 2) {
    cover.outer[cover.outer_count++] = low;
    if (high != low) cover.outer[cover.outer_count++] = high;
  }
  return cover;
}

static guint first_reaching(const GArray *taken, int64_t offset) {
  guint low = 0;
  for (guint end = taken->len; low < end;) {
    const guint middle = low + (end - low) / 2;
    if (g_array_index(taken, range, middle).end < offset)
      low = middle + 1;
    else
      end = middle;
  }
  return low;
}

static void take(GArray **taken, range bytes) {
  if (!*taken) *taken = g_array_new(FALSE, FALSE, sizeof(range));
  const guint first = first_reaching(*taken, bytes.begin);
  guint end = first;
  for (; end < (*taken)->len && g_array_index(*taken, range, end).begin <= bytes.end; end++) {
    const range joined = g_array_index(*taken, range, end);
    bytes = (range){MIN(bytes.begin, joined.begin), MAX(bytes.end, joined.end)};
  }
  if (end == first) g_array_insert_val(*taken, first, bytes);
  if (end > first + 1) g_array_remove_range(*taken, first + 1, end - first - 1);
  g_array_index(*taken, range, first) = bytes;
}

/* Once the steps have run out, it is the gap after the last range. */
static int64_t next_gap(const GArray *taken, int64_t offset, int64_t size, int64_t *steps) {
  if (!taken) return offset;
  guint i = first_reaching(taken, offset);
  for (--*steps; *steps > 0 && i < taken->len && g_array_index(taken, range, i).begin - offset < size; --*steps)
    offset = g_array_index(taken, range, i++).end;
  return *steps > 0 ? offset : MAX(offset, g_array_index(taken, range, taken->len - 1).end);
}

static int64_t lowest_gap(const node *nodes, const cover *cover, int64_t size, int64_t *steps) {
  int64_t offset = 0;
  for (int64_t before = -1; offset != before;) {
    before = offset;
    for (int i = 0; i < cover->outer_count; i++) offset = next_gap(nodes[cover->outer[i]].always, offset, size, steps);
    for (int i = 0; i < cover->inner_count; i++)
      offset = next_gap(nodes[cover->inner[i]].sometimes, offset, size, steps);
  }
  return offset;
}

static int largest_first(gconstpointer left, gconstpointer right) {
  const tutti_live_interval *a = left, *b = right;
  if (a->misfits != b->misfits) return TUTTI_COMPARE(b->misfits, a->misfits);
  return a->size != b->size ? TUTTI_COMPARE(b->size, a->size) : TUTTI_COMPARE(b->last - b->first, a->last - a->first);
}

bool tutti_stow(GArray *parcels, int thunks, int64_t wanted_bytes, int64_t most_bytes, int64_t *offsets,
                int64_t *out_steps) {
  const int leaves = 1 << g_bit_storage((gulong)thunks);
  g_autofree node *nodes = g_new0(node, 2 * (gsize)leaves);
  g_array_sort(parcels, largest_first);
  int64_t steps = SHARED_STEPS * (int64_t)parcels->len;
  *out_steps = 0;
  guint stowed = 0;
  for (; stowed < parcels->len; stowed++) {
    tutti_live_interval *parcel = &g_array_index(parcels, tutti_live_interval, stowed);
    const cover cover = cover_of(parcel, leaves);
    const int64_t allowed = steps = MAX(steps, 0) + OWN_STEPS;
    const int64_t offset = offsets[parcel->buffer] = lowest_gap(nodes, &cover, parcel->size, &steps);
    *out_steps += allowed - steps;
    if (parcel->size > most_bytes - offset) break;
    parcel->misfits += offset + parcel->size > wanted_bytes;
    const range bytes = {offset, offset + parcel->size};
    for (int i = 0; i < cover.inner_count; i++) {
      take(&nodes[cover.inner[i]].always, bytes);
      take(&nodes[cover.inner[i]].sometimes, bytes);
    }
    for (int i = 0; i < cover.outer_count; i++) take(&nodes[cover.outer[i]].sometimes, bytes);
  }
  for (int i = 0; i < 2 * leaves; i++) {
    g_clear_pointer(&nodes[i].always, g_array_unref);
    g_clear_pointer(&nodes[i].sometimes, g_array_unref);
  }
  return stowed == parcels->len;
}
