/* The report's traffic matrix. The cost model gives the bytes that leave a group's busiest node. This file distributes
 * them over the group's nodes, in the communication pattern of the algorithm. */
#include <math.h>

#include "planner/report/page.h"

enum { MAX_CELLS = 64, MAX_NUMBERED = 6, SIDE = 384, MARGIN = 44 };
typedef enum pattern { RING, TREES, DOUBLING, ALL_TO_ALL, PATTERNS } pattern;

typedef struct map {
  bool is_of_devices; /* With only one node, the matrix shows devices instead of nodes. */
  int devices_per_node, nodes_per_cell, cells;
  double bytes[MAX_CELLS][MAX_CELLS], inside[MAX_CELLS];
} map;

/* A collective that the network's switches reduce has no particular target node, so it counts as all-to-all. */
static pattern pattern_of(const tutti_collective *collective) {
  switch (collective->algorithm) {
    case TUTTI_RING:
    case TUTTI_PIVOT:
    case TUTTI_HIERARCHICAL: return RING;
    case TUTTI_TREE:
    case TUTTI_NVLS: return TREES;
    case TUTTI_HALVING_DOUBLING: return DOUBLING;
    default: return ALL_TO_ALL;
  }
}

static void add(map *map, int from, int to, double bytes) {
  map->bytes[from / map->nodes_per_cell][to / map->nodes_per_cell] += bytes;
}

/* Returns the parent in a binary tree that is numbered in order, with 0 above the root. */
static int parent_of(int place, int count) {
  const int bit = place & -place, above = (place ^ bit) | bit << 1;
  return above < count ? above : place ^ bit;
}

static void spread_over_trees(map *map, const int *nodes, int count, double bytes) {
  const double each = bytes / MIN(2 * (count - 1), 4); /* The busiest node has that many edges in the two trees. */
  for (int shift = 0; shift < 2; shift++)
    for (int place = 1; place < count; place++) {
      const int child = nodes[(place + shift) % count], parent = nodes[(parent_of(place, count) + shift) % count];
      add(map, child, parent, each);
      add(map, parent, child, each);
    }
}

static void spread_by_doubling(map *map, const int *nodes, int count, double bytes) {
  double whole = 0;
  for (int distance = 1; distance < count; distance *= 2) whole += 1.0 / distance;
  for (int distance = 1; distance < count; distance *= 2)
    for (int i = 0; i < count; i++)
      if ((i ^ distance) < count) add(map, nodes[i], nodes[i ^ distance], bytes / distance / whole);
}

/* `nodes` is sorted, so the nodes of one cell are adjacent. */
static void spread_evenly(map *map, const int *nodes, int count, double bytes) {
  int firsts[MAX_CELLS], sizes[MAX_CELLS] = {0}, cells = 0;
  for (int i = 0; i < count; sizes[cells - 1]++, i++)
    if (!i || nodes[i] / map->nodes_per_cell != nodes[i - 1] / map->nodes_per_cell) firsts[cells++] = nodes[i];
  for (int from = 0; from < cells; from++)
    for (int to = 0; to < cells; to++)
      add(map, firsts[from], firsts[to], bytes / (count - 1) * sizes[from] * (sizes[to] - (from == to)));
}

static void add_group(map *map, const int *ids, int size, const tutti_traffic_bytes *by_pattern) {
  g_autofree int *nodes = g_new(int, size);
  int count = 0;
  for (int i = 0; i < size; i++) nodes[i] = ids[i] / map->devices_per_node;
  qsort(nodes, (size_t)size, sizeof *nodes, tutti_ascending_ints);
  for (int i = 0; i < size; i++) {
    for (int each = 0; each < PATTERNS && size > 1; each++)
      map->inside[nodes[i] / map->nodes_per_cell] += by_pattern[each].bytes_inside;
    if (!count || nodes[i] != nodes[count - 1]) nodes[count++] = nodes[i];
  }
  if (count < 2) return;
  for (int i = 0; i < count; i++) add(map, nodes[i], nodes[(i + 1) % count], by_pattern[RING].bytes_between);
  spread_over_trees(map, nodes, count, by_pattern[TREES].bytes_between);
  spread_by_doubling(map, nodes, count, by_pattern[DOUBLING].bytes_between);
  spread_evenly(map, nodes, count, by_pattern[ALL_TO_ALL].bytes_between);
}

static void add_pairs(map *map, const tutti_groups *groups, const tutti_groups *pairs, double bytes) {
  for (int group = 0; group < groups->count; group++)
    for (int pair = 0; pair < pairs->count; pair++) {
      const int source = tutti_group(groups, group)[tutti_group(pairs, pair)[0]],
                target = tutti_group(groups, group)[tutti_group(pairs, pair)[1]];
      const int from = source / map->devices_per_node, to = target / map->devices_per_node;
      if (from != to) add(map, from, to, bytes);
      if (from == to && source != target) map->inside[from / map->nodes_per_cell] += bytes;
    }
}

static void fill_map(map *map, const tutti_plan *plan, const tutti_collective_timing *timings) {
  g_autofree tutti_traffic_bytes *sums = g_new0(tutti_traffic_bytes, (size_t)plan->group_set_count * PATTERNS);
  for (int i = 0; i < plan->collective_count; i++) {
    const tutti_collective *each = &plan->collectives[i];
    tutti_traffic_bytes *sum = &sums[each->groups * PATTERNS + pattern_of(each)];
    if (each->pairs) {
      add_pairs(map, plan->group_sets[each->groups], each->pairs, timings[i].runs * (double)each->bytes);
      continue;
    }
    *(map->is_of_devices ? &sum->bytes_between : &sum->bytes_inside) += timings[i].runs * each->traffic.bytes_inside;
    sum->bytes_between += timings[i].runs * each->traffic.bytes_between;
  }
  for (int i = 0; i < plan->transfer_count; i++)
    add_pairs(map, plan->group_sets[plan->transfers[i].groups], plan->transfers[i].pairs,
              timings[plan->collective_count + i].runs * (double)plan->transfers[i].bytes);
  for (int set = 0; set < plan->group_set_count; set++)
    for (int group = 0; group < plan->group_sets[set]->count; group++)
      add_group(map, tutti_group(plan->group_sets[set], group), tutti_group_size(plan->group_sets[set], group),
                &sums[(size_t)set * PATTERNS]);
}

static void put_cell(const tutti_page *page, const map *map, int from, int to, double most) {
  const bool is_inside = from == to && map->bytes[from][to] == 0;
  const double side = (double)SIDE / map->cells, bytes = is_inside ? map->inside[from] : map->bytes[from][to];
  if (bytes <= 0) return;
  const tutti_label amount = tutti_amount_label(bytes), width = tutti_decimal(side - (map->cells <= 16));
  tutti_put(page, "<rect class=\"fill %s\" x=\"%s\" y=\"%s\" width=\"%s\" height=\"%s\" opacity=\"%.0f%%\"><title>",
            is_inside ? "other" : "comm", tutti_decimal(MARGIN + to * side).text,
            tutti_decimal(MARGIN + from * side).text, width.text, width.text,
            is_inside ? 70 : 12 + 73 * sqrt(bytes / most));
  tutti_put(page, "%d → %d: %s</title></rect>", from * map->nodes_per_cell, to * map->nodes_per_cell, amount.text);
  if (map->cells <= MAX_NUMBERED)
    tutti_put(page, "<text class=\"ink mid\" x=\"%.0f\" y=\"%.0f\">%s</text>", MARGIN + (to + 0.5) * side,
              MARGIN + (from + 0.5) * side + 4, amount.text);
}

static void put_grid(const tutti_page *page, const map *map, const char *unit, double most) {
  const int middle = MARGIN + SIDE / 2, size = MARGIN + SIDE + 4;
  tutti_put(page, "<svg role=\"img\" aria-label=\"traffic map\" style=\"max-width:440px\" viewBox=\"0 0 %d %d\">", size,
            size);
  tutti_put(page, "<text class=\"mid\" x=\"%d\" y=\"20\">to %s</text>", middle, unit);
  tutti_put(page, "<text class=\"mid\" transform=\"translate(12 %d) rotate(-90)\">from %s</text>", middle, unit);
  tutti_put(page, "<rect class=\"lane\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>\n", MARGIN, MARGIN, SIDE, SIDE);
  for (int cell = 0; cell < map->cells; cell += (map->cells + 7) / 8) {
    const double centre = MARGIN + (cell + 0.5) * SIDE / map->cells;
    tutti_put(page,
              "<text class=\"mid\" x=\"%.0f\" y=\"%d\">%d</text><text class=\"end\" x=\"%d\" y=\"%.0f\">%d</text>",
              centre, MARGIN - 6, cell * map->nodes_per_cell, MARGIN - 6, centre + 4, cell * map->nodes_per_cell);
  }
  for (int from = 0; from < map->cells; from++)
    for (int to = 0; to < map->cells; to++) put_cell(page, map, from, to, most);
  tutti_put(page, "</svg>");
}

void tutti_put_traffic_map(const tutti_page *page) {
  const tutti_plan *plan = page->plan;
  int last_id = 0;
  for (int device = 0; device < tutti_grid_size(plan->grid); device++)
    last_id = MAX(last_id, tutti_plan_global_id(plan, device));
  g_autofree map *map = g_new0(struct map, 1);
  map->is_of_devices = last_id < plan->devices_per_node;
  map->devices_per_node = map->is_of_devices ? 1 : plan->devices_per_node;
  map->nodes_per_cell = last_id / map->devices_per_node / MAX_CELLS + 1;
  map->cells = last_id / map->devices_per_node / map->nodes_per_cell + 1;
  fill_map(map, plan, page->simulation->collective_timings);
  double most = 0, most_inside = 0;
  for (int from = 0; from < map->cells; from++) {
    most_inside = MAX(most_inside, map->inside[from]);
    for (int to = 0; to < map->cells; to++) most = MAX(most, map->bytes[from][to]);
  }
  const char *unit = map->is_of_devices ? "device" : "node";
  tutti_put(
      page,
      "<section><h2>Traffic between %ss</h2><p>%sWhat each %s sends in one step, spread by each algorithm's pattern.",
      unit, map->is_of_devices ? "There is one node, so nothing crosses the network. " : "", unit);
  if (map->nodes_per_cell > 1) tutti_put(page, " A cell stands for %d %ss.", map->nodes_per_cell, unit);
  tutti_put(page, "</p><span class=\"key comm\">between %ss, up to %s</span> ", unit, tutti_amount_label(most).text);
  if (most_inside > 0)
    tutti_put(page, "<span class=\"key other\">inside a node, up to %s</span>", tutti_amount_label(most_inside).text);
  put_grid(page, map, unit, most);
  tutti_put(page, "</section>\n");
}
