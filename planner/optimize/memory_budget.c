#include "planner/optimize/memory_budget.h"

#include <math.h>

typedef struct span {
  int node, first, end;
} span;

static span half_of(span whole, bool is_upper) {
  const int middle = whole.first + (whole.end - whole.first) / 2;
  return (span){2 * whole.node + is_upper, is_upper ? middle : whole.first, is_upper ? whole.end : middle};
}

static void add(const tutti_headroom *headroom, span at, int first, int end, double bytes) {
  if (end <= at.first || at.end <= first) return;
  if (first <= at.first && at.end <= end) {
    headroom->added[at.node] += bytes;
    headroom->most[at.node] += bytes;
    return;
  }
  const span lower = half_of(at, false), upper = half_of(at, true);
  add(headroom, lower, first, end, bytes);
  add(headroom, upper, first, end, bytes);
  headroom->most[at.node] = headroom->added[at.node] + MAX(headroom->most[lower.node], headroom->most[upper.node]);
}

static double most_in(const tutti_headroom *headroom, span at, int first, int end) {
  if (end <= at.first || at.end <= first) return -INFINITY;
  if (first <= at.first && at.end <= end) return headroom->most[at.node];
  return headroom->added[at.node] +
         fmax(most_in(headroom, half_of(at, false), first, end), most_in(headroom, half_of(at, true), first, end));
}

double tutti_temporary_bytes(const tutti_headroom *headroom, int buffer) {
  const tutti_draft_buffer *each = tutti_draft_buffer_at(headroom->draft, buffer);
  return each->allocation == TUTTI_TEMPORARY ? (double)each->size : 0;
}

double tutti_headroom_at(const tutti_headroom *headroom, int first, int end) {
  if (isinf(headroom->limit)) return headroom->limit;
  return headroom->limit - most_in(headroom, (span){1, 0, headroom->leaves}, first, end);
}

bool tutti_headroom_allows(const tutti_headroom *headroom, int first, int end, double bytes) {
  return bytes <= 0 || first >= end || bytes <= tutti_headroom_at(headroom, first, end);
}

void tutti_headroom_take(const tutti_headroom *headroom, int first, int end, double bytes) {
  if (first < end && isfinite(headroom->limit)) add(headroom, (span){1, 0, headroom->leaves}, first, end, bytes);
}

tutti_headroom tutti_headroom_create(const tutti_draft *draft, double room) {
  const int count = (int)draft->thunks->len, leaves = 1 << g_bit_storage((gulong)count);
  tutti_headroom headroom = {
      draft,
      tutti_find_lives((tutti_thunk *)draft->thunks->data, count, (int)draft->buffers->len, NULL),
      .limit = room,
      .leaves = leaves,
      .most = g_new0(double, 2 * (gsize)leaves),
      .added = g_new0(double, 2 * (gsize)leaves)};
  if (isinf(room)) return headroom;
  double *in_use = headroom.most + leaves; /* At first, by how much it grows at each thunk. */
  for (int buffer = 0; buffer < (int)draft->buffers->len; buffer++) {
    const tutti_life life = headroom.lives[buffer];
    if (life.first < 0) continue;
    in_use[life.first] += tutti_temporary_bytes(&headroom, buffer);
    in_use[life.end + 1] -= tutti_temporary_bytes(&headroom, buffer);
  }
  for (int thunk = 1; thunk < leaves; thunk++) in_use[thunk] += in_use[thunk - 1];
  for (size_t node = (size_t)leaves - 1; node > 0; node--)
    headroom.most[node] = MAX(headroom.most[2 * node], headroom.most[2 * node + 1]);
  headroom.limit = headroom.most[1] + room;
  return headroom;
}

void tutti_headroom_clear(tutti_headroom *headroom) {
  g_free(headroom->lives);
  g_free(headroom->most);
  g_free(headroom->added);
}
