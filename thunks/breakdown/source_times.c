/* Sums the compute time and the FLOPs of a step by source line. */
#include "base/hash.h"
#include "base/numeric.h"
#include "thunks/breakdown/breakdown.h"

typedef struct sum {
  tutti_source_time entry;
  double peak_us, longest_us;
} sum;

static int longer_first(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE(((const sum *)b)->entry.time_us, ((const sum *)a)->entry.time_us);
}

/* A program may state a time that is too short for its FLOPs. */
static double utilization(double peak_us, double time_us) { return time_us > 0 ? MIN(peak_us / time_us, 1) : 0; }

/* An op_name is long, and g_str_hash() takes it a byte at a time. */
static guint hash_key(gconstpointer key) { return (guint)tutti_hash_text(0, key); }

static sum *sum_for(GArray *sums, GHashTable *index_of, const char *key) {
  guint number = GPOINTER_TO_UINT(g_hash_table_lookup(index_of, key));
  if (!number) {
    number = g_array_set_size(sums, sums->len + 1)->len;
    g_hash_table_insert(index_of, (void *)key, GUINT_TO_POINTER(number));
  }
  return &g_array_index(sums, sum, number - 1);
}

void tutti_break_down_compute(const tutti_plan *plan, const tutti_simulation *simulation, tutti_breakdown *breakdown) {
  g_autoptr(GArray) sums = g_array_new(FALSE, TRUE, sizeof(sum));
  g_autoptr(GHashTable) index_of = g_hash_table_new(hash_key, g_str_equal);
  double peak_us = 0;
  for (int i = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    const tutti_thunk_timing *timing = &simulation->thunk_timings[i];
    if (thunk->compute_cost.time_us <= 0 || timing->runs <= 0 || tutti_thunk_crosses_host_link(thunk)) continue;
    const double time_us = timing->runs * (thunk->compute_cost.time_us + timing->slowdown_us);
    const tutti_source_location location = tutti_thunk_location(plan, thunk);
    sum *own = sum_for(sums, index_of,
                       location.source    ? location.source
                       : location.op_name ? location.op_name
                                          : thunk->name);
    own->entry.thunks++;
    own->entry.runs += timing->runs;
    own->entry.time_us += time_us;
    own->entry.flops += timing->runs * thunk->compute_cost.flops;
    own->peak_us += timing->runs * thunk->compute_cost.peak_us;
    peak_us += timing->runs * thunk->compute_cost.peak_us;
    if (own->entry.name && time_us <= own->longest_us) continue;
    own->longest_us = time_us;
    own->entry.source = location.source;
    own->entry.name = thunk->name;
    own->entry.op_name = location.op_name;
    own->entry.line = location.line;
  }
  g_array_sort(sums, longer_first);
  const guint count = sums->len;
  void *memory = g_array_steal(sums, NULL); /* The entries are smaller than the sums, and take their place. */
  for (guint i = 0; i < count; i++) {
    sum each = ((sum *)memory)[i];
    each.entry.flop_utilization = utilization(each.peak_us, each.entry.time_us);
    memcpy((tutti_source_time *)memory + i, &each.entry, sizeof each.entry);
  }
  breakdown->sources = tutti_arena_adopt(breakdown->arena, g_realloc_n(memory, count + 1, sizeof(tutti_source_time)));
  breakdown->info.sources = (int)count;
  breakdown->info.flop_utilization = utilization(peak_us, plan->step.time_us);
}
