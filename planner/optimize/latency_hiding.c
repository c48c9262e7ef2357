/* Hides collectives behind compute. It goes through a sequence with a clock. A start comes forward when it would
 * otherwise end too late, and where a done would wait, later work that does not need it comes forward instead. */
#include "planner/optimize/hoist.h"
#include "planner/optimize/passes.h"
#include "thunks/sim/simulation.h"
#include "thunks/sim/streams.h"

/* These bound the search, and so the time that it takes. */
enum { LARGEST_CONE = 32, STARTS_AHEAD = 32, ITEMS_AHEAD = 8192 };
/* The steps of all searches in a sequence grow only with its length. Starts may go on after fill_wait() has stopped. */
enum { STEPS_TO_FILL_WAITS = 128, STEPS_TO_ISSUE_STARTS = 192, FREE_STEPS = 1 << 16 };
/* A start is due this much earlier than its predicted time calls for. */
#define MARGIN 1.25

typedef struct entry {
  double time_us;
  double due_us; /* Of a start: how much work may be done before it. */
  tutti_moment end;
  int refused_in, seen_in; /* The last round in which it could not come forward, and the last search that took it. */
} entry;

typedef struct scheduler {
  const tutti_workbench *bench;
  tutti_hoist hoist;
  entry *entries; /* By place. */
  GQueue starts;  /* The free ones, by place. Some may be placed already. */
  GPtrArray *cone;
  guint clocked; /* How many of the placed items the times below count. */
  int round, search;
  double worked_us, all_work_us;
  tutti_streams streams;
} scheduler;

static bool is_start(const tutti_item *item) { return item->thunk.kind == TUTTI_THUNK_START; }

/* Half of the steps are there from the beginning, and half come as items are placed, so that late ones have some. */
static bool may_search(const scheduler *scheduler, int64_t steps_of_an_item) {
  const tutti_hoist *hoist = &scheduler->hoist;
  return hoist->steps < FREE_STEPS + steps_of_an_item * ((int64_t)hoist->list->len + hoist->placed->len);
}

static double work_us(const scheduler *scheduler, const tutti_item *item) {
  return is_start(item) ? 0 : scheduler->entries[item->place].time_us;
}

static bool would_wait(const scheduler *scheduler, const tutti_item *item) {
  return item->thunk.kind == TUTTI_THUNK_DONE &&
         (!scheduler->hoist.is_placed[item->start->place] ||
          scheduler->entries[item->start->place].end.after[0] > tutti_streams_now_us(&scheduler->streams));
}

/* Every start counts as asynchronous, since choose_streams() makes it so if anything overlaps it. */
static void advance_clock(scheduler *scheduler) {
  while (scheduler->clocked < scheduler->hoist.placed->len) {
    const tutti_item *item = scheduler->hoist.placed->pdata[scheduler->clocked++];
    entry *own = &scheduler->entries[item->place];
    const int stream = is_start(item) ? tutti_stream_id(true, item->thunk.start.stream_kind) : 0;
    if (would_wait(scheduler, item))
      tutti_streams_await(&scheduler->streams, scheduler->entries[item->start->place].end);
    tutti_streams_issue(&scheduler->streams, stream, own->time_us);
    own->end = scheduler->streams.free_at[stream];
    scheduler->worked_us += work_us(scheduler, item);
  }
}

/* Lists the item after all that it needs and that has no place yet. Gives false if any of it cannot come forward. */
static bool gather_cone(scheduler *scheduler, tutti_item *item, int *allowed) {
  entry *own = &scheduler->entries[item->place];
  scheduler->hoist.steps++;
  if (scheduler->hoist.is_placed[item->place] || own->seen_in == scheduler->search) return true;
  if (own->refused_in == scheduler->round || item->liberty == TUTTI_BARRIER || would_wait(scheduler, item) ||
      --*allowed < 0)
    return false;
  own->seen_in = scheduler->search;
  for (int i = 0; i < item->need_count; i++)
    if (!gather_cone(scheduler, item->needs[i], allowed)) return false;
  g_ptr_array_add(scheduler->cone, item);
  return true;
}

static bool find_cone(scheduler *scheduler, tutti_item *item) {
  scheduler->search++;
  g_ptr_array_set_size(scheduler->cone, 0);
  if (gather_cone(scheduler, item, &(int){LARGEST_CONE})) return true;
  scheduler->entries[item->place].refused_in = scheduler->round;
  return false;
}

static void bring_forward(scheduler *scheduler, tutti_item *item) {
  if (scheduler->hoist.is_placed[item->place] || !find_cone(scheduler, item)) return;
  if (!tutti_place_early(&scheduler->hoist, scheduler->cone))
    scheduler->entries[item->place].refused_in = scheduler->round;
  advance_clock(scheduler);
}

/* Before work that takes `time_us`. */
static void issue_due_starts(scheduler *scheduler, double time_us) {
  GList *link = scheduler->starts.head;
  for (int seen = 0; link && seen < STARTS_AHEAD && may_search(scheduler, STEPS_TO_ISSUE_STARTS);) {
    GList *next = link->next;
    tutti_item *start = link->data;
    if (scheduler->entries[start->place].due_us >= scheduler->worked_us + time_us) return;
    bring_forward(scheduler, start);
    if (scheduler->hoist.is_placed[start->place])
      g_queue_delete_link(&scheduler->starts, link);
    else
      seen++;
    link = next;
  }
}

static void fill_wait(scheduler *scheduler, const tutti_item *done) {
  const GPtrArray *list = scheduler->hoist.list;
  const int end = MIN(done->place + ITEMS_AHEAD, (int)list->len);
  for (int place = done->place + 1;
       place < end && would_wait(scheduler, done) && scheduler->worked_us < scheduler->all_work_us; place++) {
    tutti_item *item = tutti_item_at(list, place);
    if (!may_search(scheduler, STEPS_TO_FILL_WAITS)) return;
    scheduler->hoist.steps++;
    if (scheduler->hoist.is_placed[place] || work_us(scheduler, item) <= 0 || !find_cone(scheduler, item)) continue;
    issue_due_starts(scheduler, work_us(scheduler, item));
    bring_forward(scheduler, item);
  }
}

/* The draft's thunks have no efforts, but those of the plan that it came to have the same indices. */
static double time_of(const tutti_workbench *bench, const tutti_simulation *before, const tutti_item *item) {
  const tutti_thunk_timing *slot = &before->slots[item->first];
  if (item->is_fence) return 0;
  if (is_start(item)) return tutti_collective_of(bench->outline, item)->time_us;
  return item->thunk.sequence_count ? slot->end_us - slot->begin_us
                                    : bench->before->thunks[item->first].compute_cost.time_us;
}

/* A start must leave time for itself, and for those after it on the stream. */
static void find_times(scheduler *scheduler, const tutti_simulation *before) {
  const GPtrArray *list = scheduler->hoist.list;
  for (int place = 0; place < (int)list->len; place++) {
    tutti_item *item = tutti_item_at(list, place);
    scheduler->entries[place].time_us = time_of(scheduler->bench, before, item);
    if (tutti_is_free_done(item)) scheduler->entries[item->start->place].due_us = scheduler->all_work_us;
    if (tutti_is_free_start(item)) g_queue_push_tail(&scheduler->starts, item);
    scheduler->all_work_us += work_us(scheduler, item);
  }
  double next_due_us = scheduler->all_work_us;
  for (const GList *link = scheduler->starts.tail; link; link = link->prev) {
    entry *own = &scheduler->entries[((const tutti_item *)link->data)->place];
    own->due_us = next_due_us = MIN(own->due_us, next_due_us) - MARGIN * own->time_us;
  }
}

/* By the old place of each start: the work between it and its done, in some order. The caller frees the list. */
static double *find_cover(const scheduler *scheduler, const GPtrArray *order) {
  double *cover_us = g_new0(double, order->len + 1), worked_us = 0;
  for (guint i = 0; i < order->len; i++) {
    const tutti_item *item = order->pdata[i];
    if (tutti_is_free_start(item)) cover_us[item->place] = worked_us;
    if (tutti_is_free_done(item)) cover_us[item->start->place] = worked_us - cover_us[item->start->place];
    worked_us += work_us(scheduler, item);
  }
  return cover_us;
}

/* The model lets streams share a link for free. So as not to count on that, a start stays on the compute stream only
 * if it is alone. A packed one never does, since each stream would need a staging. Gives the count of those that are
 * hidden better than before. */
static int choose_streams(const scheduler *scheduler) {
  const GPtrArray *order = scheduler->hoist.placed;
  g_autofree double *old_cover_us = find_cover(scheduler, scheduler->hoist.list),
                    *cover_us = find_cover(scheduler, order);
  int hidden = 0, running = 0;
  for (int i = 0; i < (int)order->len; i++) {
    tutti_item *item = tutti_item_at(order, i);
    running += tutti_is_free_start(item) - tutti_is_free_done(item);
    if (!tutti_is_free_start(item)) continue;
    hidden += cover_us[item->place] > (item->thunk.start.is_async ? old_cover_us[item->place] * (1 + 1e-6) : 0);
    item->thunk.start.is_async |= tutti_collective_of(scheduler->bench->outline, item)->is_packed || running > 1 ||
                                  tutti_item_at(order, i + 1) != item->done;
  }
  return hidden;
}

static int overlap_in(const tutti_workbench *bench, const tutti_simulation *before, GPtrArray *sequence, int *touches) {
  tutti_link_items(bench->outline, sequence);
  g_autofree entry *entries = g_new0(entry, sequence->len + 1);
  g_autoptr(GPtrArray) cone = g_ptr_array_new();
  scheduler scheduler = {bench, tutti_hoist_begin(bench->headroom, sequence, touches), entries, .cone = cone,
                         .streams = tutti_streams_begin()};
  find_times(&scheduler, before);
  while (scheduler.hoist.frontier < (int)sequence->len) {
    const tutti_item *item = tutti_item_at(sequence, scheduler.hoist.frontier);
    scheduler.round++;
    if (work_us(&scheduler, item) > 0) issue_due_starts(&scheduler, work_us(&scheduler, item));
    if (tutti_is_free_done(item)) fill_wait(&scheduler, item);
    if (!scheduler.hoist.is_placed[item->place]) tutti_place_frontier(&scheduler.hoist);
    advance_clock(&scheduler);
  }
  const int hidden = choose_streams(&scheduler);
  for (guint i = 0; i < sequence->len; i++) sequence->pdata[i] = scheduler.hoist.placed->pdata[i];
  g_queue_clear(&scheduler.starts);
  tutti_hoist_clear(&scheduler.hoist);
  return hidden;
}

int tutti_overlap_collectives(const tutti_workbench *bench) {
  g_auto(tutti_simulation) before = tutti_simulate(bench->before);
  g_autofree int *touches = g_new0(int, bench->outline->draft->buffers->len + 1);
  int hidden = 0;
  for (guint i = 0; i < bench->outline->sequences->len; i++)
    hidden += overlap_in(bench, &before, bench->outline->sequences->pdata[i], touches);
  return hidden;
}
