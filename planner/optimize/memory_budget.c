/* A segment tree over the thunks, with range addition and range maximum. */
#include "planner/optimize/memory_budget.h"

#include <math.h>

typedef struct span {
  int node, first, end;
} span;

static span half_of(span whole, bool is_upper) {
  const int middle = whole.first + (whole.end - whole.first) / 2;
  return (span){2 * whole.node + is_upper, is_upper ? middle : whole.first, is_upper ? whole.end : middle};
}

static void add(const tutti_memory_budget *budget, span at, int first, int end, double bytes) {
  if (end <= at.first || at.end <= first) return;
  if (first <= at.first && at.end <= end) {
    budget->added[at.node] += bytes;
    budget->most[at.node] += bytes;
    return;
  }
  const span lower = half_of(at, false), upper = half_of(at, true);
  add(budget, lower, first, end, bytes);
  add(budget, upper, first, end, bytes);
  budget->most[at.node] = budget->added[at.node] + MAX(budget->most[lower.node], budget->most[upper.node]);
}

static double most_in(const tutti_memory_budget *budget, span at, int first, int end) {
  if (end <= at.first || at.end <= first) return -INFINITY;
  if (first <= at.first && at.end <= end) return budget->most[at.node];
  return budget->added[at.node] +
         fmax(most_in(budget, half_of(at, false), first, end), most_in(budget, half_of(at, true), first, end));
}

double tutti_temporary_bytes(const tutti_memory_budget *budget, int buffer) {
  const tutti_logical_buffer *each = tutti_plan_builder_buffer(budget->builder, buffer);
  return each->allocation == TUTTI_TEMPORARY && !each->is_on_host ? (double)each->size : 0;
}

double tutti_memory_budget_available(const tutti_memory_budget *budget, int first, int end) {
  if (isinf(budget->limit)) return budget->limit;
  return budget->limit - most_in(budget, (span){1, 0, budget->leaves}, first, end);
}

bool tutti_memory_budget_allows(const tutti_memory_budget *budget, int first, int end, double bytes) {
  return bytes <= 0 || first >= end || bytes <= tutti_memory_budget_available(budget, first, end);
}

void tutti_memory_budget_reserve(const tutti_memory_budget *budget, int first, int end, double bytes) {
  if (first < end && isfinite(budget->limit)) add(budget, (span){1, 0, budget->leaves}, first, end, bytes);
}

static tutti_live_range *find_live_ranges(const tutti_plan_builder *builder) {
  g_auto(tutti_liveness) liveness = tutti_plan_builder_liveness(builder);
  tutti_live_range *ranges = g_new0(tutti_live_range, builder->buffers->len + 1);
  for (guint i = 0; i < builder->buffers->len; i++) {
    const int first = liveness.first_segment[i], last = liveness.first_segment[i + 1] - 1;
    ranges[i] = last < first ? (tutti_live_range){-1, 0}
                             : (tutti_live_range){tutti_thunk_at(liveness.segments[first].begin),
                                                  tutti_thunk_at(liveness.segments[last].end)};
  }
  return ranges;
}

tutti_memory_budget tutti_memory_budget_create(const tutti_plan_builder *builder, double room) {
  const int count = (int)builder->thunks->len, leaves = 1 << g_bit_storage((gulong)count);
  if (isinf(room)) return (tutti_memory_budget){builder, .limit = room};
  tutti_memory_budget budget = {builder,
                                find_live_ranges(builder),
                                .limit = room,
                                .leaves = leaves,
                                .most = g_new0(double, 2 * (gsize)leaves),
                                .added = g_new0(double, 2 * (gsize)leaves)};
  double *in_use = budget.most + leaves; /* At first this holds the change at each thunk. The prefix sum follows. */
  for (int buffer = 0; buffer < (int)builder->buffers->len; buffer++) {
    const tutti_live_range live = budget.live_ranges[buffer];
    if (live.first < 0) continue;
    in_use[live.first] += tutti_temporary_bytes(&budget, buffer);
    in_use[live.end + 1] -= tutti_temporary_bytes(&budget, buffer);
  }
  for (int thunk = 1; thunk < leaves; thunk++) in_use[thunk] += in_use[thunk - 1];
  for (size_t node = (size_t)leaves - 1; node > 0; node--)
    budget.most[node] = MAX(budget.most[2 * node], budget.most[2 * node + 1]);
  budget.limit = budget.most[1] + room;
  return budget;
}

void tutti_memory_budget_clear(tutti_memory_budget *budget) {
  g_free(budget->live_ranges);
  g_free(budget->most);
  g_free(budget->added);
}
