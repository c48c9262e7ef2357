/* The report's ring-against-tree charts: all-reduce time by size, for the groups on which the program spends the most
 * time. */
#include <math.h>

#include "base/names.h"
#include "planner/report/page.h"
#include "tutti/cost.h"

enum { MAX_CHARTS = 2, MIN_POWER = 6, MAX_POWER = 34, SIZES = MAX_POWER - MIN_POWER + 1 };
enum { LEFT = 56, TOP = 8, WIDTH = 430, HEIGHT = 330, BELOW = 22 };
enum { RING, TREE, BEST, CURVES };

static const struct {
  tutti_algorithm algorithm;
  const char *style, *name;
} curves[CURVES] = {{TUTTI_RING, "matmul", "ring"},
                    {TUTTI_TREE, "wait", "tree"},
                    {TUTTI_ALGORITHM_AUTO, "comm dashed", "best of all algorithms"}};

typedef struct chart {
  double time_us[CURVES][SIZES]; /* 0 where the algorithm is not available. */
  int lowest, highest;           /* The range of the time axis, in powers of ten. */
  int height;
} chart;

/* Builds the query for the largest group, which represents the whole set. */
static tutti_cost_query query_for(const tutti_plan *plan, const tutti_groups *groups) {
  int largest = 0, sharing = 0;
  while (tutti_group_size(groups, largest) != tutti_groups_largest(groups)) largest++;
  const int size = tutti_group_size(groups, largest),
            first_node = tutti_group(groups, largest)[0] / plan->devices_per_node;
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < size; i++)
    g_hash_table_add(seen, GINT_TO_POINTER(tutti_group(groups, largest)[i] / plan->devices_per_node));
  for (int group = 0; group < groups->count; group++) {
    bool is_there = false;
    for (int i = 0; i < tutti_group_size(groups, group); i++)
      is_there |= tutti_group(groups, group)[i] / plan->devices_per_node == first_node;
    sharing += is_there;
  }
  const int nodes = (int)g_hash_table_size(seen), per_node = (int)tutti_divide_up(size, nodes);
  return (tutti_cost_query){.op = TUTTI_ALL_REDUCE,
                            .nodes = nodes,
                            .devices_per_node = per_node,
                            .groups = MIN(sharing, plan->devices_per_node / per_node),
                            .library = plan->library};
}

static bool price(const tutti_page *page, tutti_cost_query query, chart *chart) {
  double least = INFINITY, most = 0;
  for (int curve = 0; curve < CURVES; curve++)
    for (int size = 0; size < SIZES; size++) {
      tutti_estimate estimate;
      query.algorithm = curves[curve].algorithm;
      query.reproducible = page->plan->is_reproducible && curve == BEST;
      query.bytes = INT64_C(1) << (MIN_POWER + size);
      g_autoptr(tutti_error) error = tutti_cost_estimate(page->topology, &query, &estimate);
      if (error || (query.algorithm && estimate.candidates->algorithm != query.algorithm)) continue;
      chart->time_us[curve][size] = CLAMP(estimate.candidates->time_us, 1e-2, 1e15);
      least = MIN(least, chart->time_us[curve][size]);
      most = MAX(most, chart->time_us[curve][size]);
    }
  if (most == 0) return false;
  chart->lowest = (int)floor(log10(least));
  chart->highest = (int)floor(log10(most)) + 1;
  return true;
}

static double x_of(double power) { return LEFT + WIDTH * CLAMP((power - MIN_POWER) / (SIZES - 1), 0, 1); }
static double y_of(const chart *chart, double time_us) {
  return TOP + chart->height * CLAMP((chart->highest - log10(time_us)) / (chart->highest - chart->lowest), 0, 1);
}

static void put_axes(const tutti_page *page, const chart *chart) {
  for (int power = chart->lowest; power <= chart->highest; power++) {
    const double y = y_of(chart, pow(10, power));
    tutti_put(page, "<path class=\"grid\" d=\"M%d %.0fh%d\"/><text class=\"end\" x=\"%d\" y=\"%.0f\">%s</text>", LEFT,
              y, WIDTH, LEFT - 5, y + 4, tutti_time_label(pow(10, power)).text);
  }
  for (int power = 10; power < MAX_POWER; power += 5)
    tutti_put(page, "<path class=\"grid\" d=\"M%.0f %dv%d\"/><text class=\"mid\" x=\"%.0f\" y=\"%d\">%s</text>",
              x_of(power), TOP, chart->height, x_of(power), TOP + chart->height + 15,
              tutti_bytes_label(INT64_C(1) << power).text);
}

static void put_own_all_reduces(const tutti_page *page, const chart *chart, int set) {
  g_autoptr(GHashTable) sizes = g_hash_table_new(g_int64_hash, g_int64_equal);
  for (const tutti_collective *each = page->plan->collectives;
       each < page->plan->collectives + page->plan->collective_count; each++)
    if (each->groups == set && each->op == TUTTI_ALL_REDUCE && each->bytes >= INT64_C(1) << MIN_POWER &&
        each->bytes <= INT64_C(1) << MAX_POWER && g_hash_table_add(sizes, (void *)&each->bytes))
      tutti_put(
          page, "<circle fill=\"currentColor\" r=\"3\" cx=\"%s\" cy=\"%s\"><title>%s: %s by %s in %s</title></circle>",
          tutti_decimal(x_of(log2((double)each->bytes))).text,
          tutti_decimal(y_of(chart, MAX(each->time_us, 1e-2))).text, each->name, tutti_bytes_label(each->bytes).text,
          tutti_algorithm_name(each->algorithm), tutti_time_label(each->time_us).text);
}

static void put_verdict(const tutti_page *page, const chart *chart) {
  int last_won = -1, wins = 0;
  if (chart->time_us[TREE][0] == 0 || chart->time_us[RING][0] == 0) return;
  for (int size = 0; size < SIZES; size++)
    if (chart->time_us[TREE][size] < chart->time_us[RING][size]) last_won = size, wins++;
  if (wins == 0 || wins == SIZES)
    tutti_put(page, ": the tree %s", wins ? "wins at every size" : "never wins");
  else if (last_won + 1 < SIZES)
    tutti_put(page, ": the ring wins from %s", tutti_bytes_label(INT64_C(1) << (MIN_POWER + last_won + 1)).text);
}

static void put_chart(const tutti_page *page, int set, int height) {
  const tutti_groups *groups = page->plan->group_sets[set];
  const tutti_cost_query query = query_for(page->plan, groups);
  chart chart = {.height = height};
  if (!price(page, query, &chart)) return;
  tutti_put(page, "<h3>Groups of %d on %d node%s", tutti_groups_largest(groups), query.nodes,
            tutti_plural(query.nodes));
  put_verdict(page, &chart);
  tutti_put(page, "</h3><svg role=\"img\" aria-label=\"time by size\" viewBox=\"0 0 %d %d\">", LEFT + WIDTH + 6,
            TOP + height + BELOW);
  put_axes(page, &chart);
  for (int curve = 0; curve < CURVES; curve++) {
    tutti_put(page, "<polyline class=\"curve %s\" points=\"", curves[curve].style);
    for (int size = 0; size < SIZES; size++)
      if (chart.time_us[curve][size] > 0)
        tutti_put(page, "%s,%s ", tutti_decimal(x_of(MIN_POWER + size)).text,
                  tutti_decimal(y_of(&chart, chart.time_us[curve][size])).text);
    tutti_put(page, "\"/>\n");
  }
  put_own_all_reduces(page, &chart, set);
  tutti_put(page, "</svg>\n");
}

/* Fills `sets` with the group sets that take the most time, and returns how many there are. */
static int costliest_sets(const tutti_page *page, int *sets) {
  const tutti_plan *plan = page->plan;
  g_autofree double *time_us = g_new0(double, plan->group_set_count);
  for (int i = 0; i < plan->collective_count; i++) {
    const tutti_collective *each = &plan->collectives[i];
    if (!each->pairs && each->algorithm != TUTTI_COPY)
      time_us[each->groups] += page->simulation->collective_timings[i].runs * each->time_us;
  }
  for (int count = 0; count < MAX_CHARTS; time_us[sets[count++]] = 0) {
    sets[count] = 0;
    for (int set = 0; set < plan->group_set_count; set++)
      if (time_us[set] > time_us[sets[count]]) sets[count] = set;
    if (time_us[sets[count]] <= 0) return count;
  }
  return MAX_CHARTS;
}

void tutti_put_curves(const tutti_page *page) {
  int sets[MAX_CHARTS];
  const int count = costliest_sets(page, sets);
  tutti_put(page, "<section><h2>Ring against tree</h2>");
  if (!page->topology || !count) {
    tutti_put(page, "<p>%s</p></section>\n",
              count
                  ? "The curves need the topology, which a saved plan does not hold. Report on the program to get them."
                  : "Only pairs of devices communicate here, so there is no such choice.");
    return;
  }
  tutti_put(page,
            "<p>An all-reduce's time by its size, in the busiest groups. Dots are the program's own all-reduces.</p>");
  for (int curve = 0; curve < CURVES; curve++)
    tutti_put(page, "<span class=\"key %s\">%s</span> ", curves[curve].style,
              curve == BEST && page->plan->is_reproducible ? "best reproducible algorithm" : curves[curve].name);
  if (page->topology_is_preset)
    tutti_put(page, "<small>The curves are those of the %s preset.</small>", page->topology->name);
  for (int i = 0; i < count; i++) put_chart(page, sets[i], HEIGHT / count - (count - 1) * BELOW / 2);
  tutti_put(page, "</section>\n");
}
