/* The latency-hiding scheduler, which overlaps collectives with compute. It goes through a sequence with a simulated
 * clock. It moves a start earlier if the collective would otherwise end too late. Where a done would block, it moves
 * later independent work in front of it. */
#include "planner/optimize/passes.h"
#include "planner/optimize/reorder.h"
#include "thunks/sim/simulation.h"
#include "thunks/sim/streams.h"

/* Limits on one search, which bound its time. */
enum { MAX_CLOSURE = 32, STARTS_AHEAD = 32, NODES_AHEAD = 8192 };
/* The search budget of a sequence is linear in its length. Starts get more, so they can still move after fill_wait()
 * has used up its part. */
enum { STEPS_TO_FILL_WAITS = 128, STEPS_TO_ISSUE_STARTS = 192, FREE_STEPS = 1 << 16 };
/* A start is scheduled as if it took this many times its predicted time beside compute. */
#define MARGIN 1.25

typedef struct entry {
  double time_us;
  double due_us; /* For a start: the compute time that may pass before it must be issued. */
  tutti_stream_ticket ticket;
  int failed_round; /* The last round in which it could not move up. */
  int last_search;  /* The last search that visited it. */
  bool has_finished;
  /* Why searches from it are futile for a while. */
  const tutti_dep_node *blocker; /* A barrier or a start that must finish first, or NULL. */
  guint least_scheduled;         /* Until this many nodes are scheduled, its closure is too large. */
  /* A list of the fillers that this node blocks. Links are positions plus one. */
  int first_blocked, next_blocked;
} entry;

typedef struct scheduler {
  const tutti_pass_context *pass;
  tutti_reorder reorder;
  entry *entries;                          /* By position. */
  GQueue starts;                           /* The movable starts, in order. Some may be scheduled already. */
  GQueue in_flight[TUTTI_CLOCKED_STREAMS]; /* The entries of the starts on each stream. */
  GPtrArray *closure;
  uint64_t *fillers; /* A bit for each node that computes, unless it is known to be blocked or scheduled. */
  guint clocked;     /* How many of the scheduled nodes the times below include. */
  int round, search;
  double worked_us, all_work_us;
  tutti_streams streams;
} scheduler;

static bool is_start(const tutti_dep_node *node) { return node->thunk->kind == TUTTI_THUNK_START; }

/* Half of the search budget is available at once. The rest accrues as nodes are scheduled, so that late nodes get
 * some. */
static bool may_search(const scheduler *scheduler, int64_t steps_per_node) {
  const tutti_reorder *reorder = &scheduler->reorder;
  return reorder->steps < FREE_STEPS + steps_per_node * ((int64_t)reorder->list->len + reorder->scheduled->len);
}

static double work_us(const scheduler *scheduler, const tutti_dep_node *node) {
  return is_start(node) ? 0 : scheduler->entries[node->position].time_us;
}

/* A start may lie in another sequence, as in a group. Its done cannot move, and this clock does not know its work. */
static bool has_start_here(const scheduler *scheduler, const tutti_dep_node *done) {
  const GPtrArray *list = scheduler->reorder.list;
  return done->start && done->start->position < (int)list->len &&
         tutti_dep_node_at(list, done->start->position) == done->start;
}

static bool would_wait(const scheduler *scheduler, const tutti_dep_node *node) {
  return node->thunk->kind == TUTTI_THUNK_DONE && has_start_here(scheduler, node) &&
         (!scheduler->reorder.is_scheduled[node->start->position] ||
          !tutti_streams_have_finished(&scheduler->streams, scheduler->entries[node->start->position].ticket));
}

static tutti_stream_work work_of(const scheduler *scheduler, const tutti_dep_node *start) {
  return tutti_stream_work_of(scheduler->pass->before->contention, start->position,
                              scheduler->entries[start->position].time_us,
                              tutti_collective_of(scheduler->pass->graph, start)->channels);
}

static void set_filler(const scheduler *scheduler, int position, bool is_filler) {
  uint64_t *word = &scheduler->fillers[position / 64];
  *word = (*word & ~(UINT64_C(1) << position % 64)) | (uint64_t)is_filler << position % 64;
}

/* Returns `end` or more if there is none before it. */
static int next_filler(const scheduler *scheduler, int position, int end) {
  for (; position < end; position = (position / 64 + 1) * 64) {
    const uint64_t rest = scheduler->fillers[position / 64] >> position % 64;
    if (rest) return position + __builtin_ctzll(rest);
  }
  return end;
}

static void finish(const scheduler *scheduler, entry *own) {
  own->has_finished = true;
  for (int i = own->first_blocked; i; i = scheduler->entries[i - 1].next_blocked) set_filler(scheduler, i - 1, true);
}

/* Every start counts as asynchronous, because choose_streams() makes it so if anything overlaps it. */
static void advance_clock(scheduler *scheduler) {
  while (scheduler->clocked < scheduler->reorder.scheduled->len) {
    const tutti_dep_node *node = scheduler->reorder.scheduled->pdata[scheduler->clocked++];
    entry *own = &scheduler->entries[node->position];
    if (would_wait(scheduler, node))
      tutti_streams_await(&scheduler->streams, scheduler->entries[node->start->position].ticket);
    if (is_start(node))
      own->ticket = tutti_streams_issue(&scheduler->streams, tutti_stream_id(true, node->thunk->start.stream_kind),
                                        work_of(scheduler, node));
    else
      tutti_streams_compute(&scheduler->streams, own->time_us);
    scheduler->worked_us += work_us(scheduler, node);
    set_filler(scheduler, node->position, false);
    if (tutti_is_movable_start(node))
      g_queue_push_tail(&scheduler->in_flight[own->ticket.stream], own);
    else
      finish(scheduler, own);
  }
  for (GQueue *starts = scheduler->in_flight; starts < scheduler->in_flight + TUTTI_CLOCKED_STREAMS; starts++)
    while (starts->head && tutti_streams_have_finished(&scheduler->streams, ((entry *)starts->head->data)->ticket))
      finish(scheduler, g_queue_pop_head(starts));
}

static const tutti_dep_node *blocker_of(const scheduler *scheduler, const tutti_dep_node *node) {
  const tutti_dep_node *blocker = scheduler->entries[node->position].blocker;
  return blocker && !scheduler->entries[blocker->position].has_finished ? blocker : NULL;
}

/* Appends the node to the closure, after its unscheduled dependencies. Returns false if any of them cannot move up. */
static bool collect_closure(scheduler *scheduler, tutti_dep_node *node, int *allowed) {
  entry *own = &scheduler->entries[node->position];
  scheduler->reorder.steps++;
  if (scheduler->reorder.is_scheduled[node->position] || own->last_search == scheduler->search) return true;
  if (own->failed_round == scheduler->round || blocker_of(scheduler, node) || --*allowed < 0) return false;
  own->last_search = scheduler->search;
  for (int i = 0; i < node->dep_count; i++) {
    if (collect_closure(scheduler, node->deps[i], allowed)) continue;
    own->blocker = blocker_of(scheduler, node->deps[i]);
    return false;
  }
  g_ptr_array_add(scheduler->closure, node);
  return true;
}

/* It searches beyond the limit, to learn how many nodes must be scheduled before the closure can be within it. */
static bool find_closure(scheduler *scheduler, tutti_dep_node *node) {
  entry *own = &scheduler->entries[node->position];
  const guint scheduled = scheduler->reorder.scheduled->len;
  scheduler->search++;
  scheduler->reorder.steps++;
  if (scheduled >= own->least_scheduled && !blocker_of(scheduler, node)) {
    int allowed = 2 * MAX_CLOSURE;
    g_ptr_array_set_size(scheduler->closure, 0);
    if (collect_closure(scheduler, node, &allowed) && allowed >= MAX_CLOSURE) return true;
    own->least_scheduled = scheduled + (guint)MAX(MAX_CLOSURE - allowed, 0);
  }
  own->failed_round = scheduler->round;
  return false;
}

static void move_up(scheduler *scheduler, tutti_dep_node *node) {
  if (scheduler->reorder.is_scheduled[node->position] || !find_closure(scheduler, node)) return;
  if (!tutti_schedule_early(&scheduler->reorder, scheduler->closure))
    scheduler->entries[node->position].failed_round = scheduler->round;
  advance_clock(scheduler);
}

/* Issues the starts that would be late if they came after the next `time_us` of compute. */
static void issue_due_starts(scheduler *scheduler, double time_us) {
  GList *link = scheduler->starts.head;
  for (int seen = 0; link && seen < STARTS_AHEAD && may_search(scheduler, STEPS_TO_ISSUE_STARTS);) {
    GList *next = link->next;
    tutti_dep_node *start = link->data;
    if (scheduler->entries[start->position].due_us >= scheduler->worked_us + time_us) return;
    move_up(scheduler, start);
    if (scheduler->reorder.is_scheduled[start->position])
      g_queue_delete_link(&scheduler->starts, link);
    else
      seen++;
    link = next;
  }
}

static void fill_wait(scheduler *scheduler, const tutti_dep_node *done) {
  const GPtrArray *list = scheduler->reorder.list;
  const int end = MIN(done->position + NODES_AHEAD, (int)list->len);
  for (int position = done->position; would_wait(scheduler, done) && scheduler->worked_us < scheduler->all_work_us;) {
    position = next_filler(scheduler, position + 1, end);
    if (position >= end || !may_search(scheduler, STEPS_TO_FILL_WAITS)) return;
    tutti_dep_node *node = tutti_dep_node_at(list, position);
    if (find_closure(scheduler, node)) {
      issue_due_starts(scheduler, work_us(scheduler, node));
      move_up(scheduler, node);
    } else if (blocker_of(scheduler, node)) {
      entry *blocker = &scheduler->entries[blocker_of(scheduler, node)->position];
      scheduler->entries[position].next_blocked = blocker->first_blocked;
      blocker->first_blocked = position + 1;
      set_filler(scheduler, position, false);
    }
  }
}

static double time_of(const tutti_pass_context *pass, const tutti_simulation *before, const tutti_dep_node *node) {
  const tutti_thunk_timing *timing = &before->thunk_timings[node->first];
  if (node->is_control_dep || node->thunk->records_event) return 0; /* A host copy that records one overlaps compute. */
  if (is_start(node)) return tutti_collective_of(pass->graph, node)->time_us;
  return node->thunk->sequence_count ? timing->end_us - timing->begin_us - timing->slowdown_us
                                     : node->thunk->compute_cost.time_us;
}

/* A start's deadline leaves time for itself, and for the starts after it on the stream. */
static void find_times(scheduler *scheduler, const tutti_simulation *before) {
  const GPtrArray *list = scheduler->reorder.list;
  for (int position = 0; position < (int)list->len; position++) {
    tutti_dep_node *node = tutti_dep_node_at(list, position);
    scheduler->entries[position].time_us = time_of(scheduler->pass, before, node);
    if (tutti_is_movable_done(node)) scheduler->entries[node->start->position].due_us = scheduler->all_work_us;
    if (tutti_is_movable_start(node)) g_queue_push_tail(&scheduler->starts, node);
    scheduler->all_work_us += work_us(scheduler, node);
    scheduler->entries[position].blocker = node->mobility == TUTTI_BARRIER ? node
                                           : tutti_is_movable_done(node) && has_start_here(scheduler, node)
                                               ? node->start
                                               : NULL;
    set_filler(scheduler, position, work_us(scheduler, node) > 0);
  }
  double next_due_us = scheduler->all_work_us;
  for (const GList *link = scheduler->starts.tail; link; link = link->prev) {
    entry *own = &scheduler->entries[((const tutti_dep_node *)link->data)->position];
    const tutti_stream_work work = work_of(scheduler, link->data);
    own->due_us = next_due_us = MIN(own->due_us, next_due_us) - MARGIN * work.left_us / work.pace;
  }
}

/* Returns the compute time between each start and its done in `order`, by the start's original position. The caller
 * frees the array. */
static double *find_overlap(const scheduler *scheduler, const GPtrArray *order) {
  double *overlap_us = g_new0(double, order->len + 1), worked_us = 0;
  for (guint i = 0; i < order->len; i++) {
    const tutti_dep_node *node = order->pdata[i];
    if (tutti_is_movable_start(node)) overlap_us[node->position] = worked_us;
    if (tutti_is_movable_done(node)) overlap_us[node->start->position] = worked_us - overlap_us[node->start->position];
    worked_us += work_us(scheduler, node);
  }
  return overlap_us;
}

/* The cost model lets streams share a link at no cost. To avoid relying on that, a start stays on the compute stream
 * only if nothing overlaps it. A packed start never stays, because each stream would need its own staging memory.
 * Returns how many collectives are better hidden than before. */
static int choose_streams(const scheduler *scheduler) {
  const GPtrArray *order = scheduler->reorder.scheduled;
  g_autofree double *old_overlap_us = find_overlap(scheduler, scheduler->reorder.list),
                    *overlap_us = find_overlap(scheduler, order);
  int hidden = 0, running = 0;
  for (int i = 0; i < (int)order->len; i++) {
    tutti_dep_node *node = tutti_dep_node_at(order, i);
    running += tutti_is_movable_start(node) - tutti_is_movable_done(node);
    if (!tutti_is_movable_start(node)) continue;
    hidden +=
        overlap_us[node->position] > (node->thunk->start.is_async ? old_overlap_us[node->position] * (1 + 1e-6) : 0);
    if (tutti_collective_of(scheduler->pass->graph, node)->is_packed || running > 1 ||
        tutti_dep_node_at(order, i + 1) != node->done)
      tutti_edit_thunk(scheduler->pass->graph, node)->start.is_async = true;
  }
  return hidden;
}

static int schedule_sequence(const tutti_pass_context *pass, const tutti_simulation *before, GPtrArray *sequence,
                             int *pending_uses) {
  tutti_find_deps(pass->graph, sequence);
  g_autofree entry *entries = g_new0(entry, sequence->len + 1);
  g_autofree uint64_t *fillers = g_new0(uint64_t, sequence->len / 64 + 1);
  g_autoptr(GPtrArray) closure = g_ptr_array_new();
  scheduler scheduler = {pass, tutti_reorder_begin(pass->budget, sequence, pending_uses), entries, .closure = closure,
                         .fillers = fillers};
  find_times(&scheduler, before);
  while (scheduler.reorder.frontier < (int)sequence->len) {
    const tutti_dep_node *node = tutti_dep_node_at(sequence, scheduler.reorder.frontier);
    scheduler.round++;
    if (work_us(&scheduler, node) > 0) issue_due_starts(&scheduler, work_us(&scheduler, node));
    if (tutti_is_movable_done(node)) fill_wait(&scheduler, node);
    if (!scheduler.reorder.is_scheduled[node->position]) tutti_schedule_frontier(&scheduler.reorder);
    advance_clock(&scheduler);
  }
  const int hidden = choose_streams(&scheduler);
  for (guint i = 0; i < sequence->len; i++) sequence->pdata[i] = scheduler.reorder.scheduled->pdata[i];
  tutti_streams_clear(&scheduler.streams);
  g_queue_clear(&scheduler.starts);
  for (int stream = 0; stream < TUTTI_CLOCKED_STREAMS; stream++) g_queue_clear(&scheduler.in_flight[stream]);
  tutti_reorder_clear(&scheduler.reorder);
  return hidden;
}

int tutti_hide_latency(const tutti_pass_context *pass) {
  g_auto(tutti_simulation) before = tutti_simulate(pass->before);
  g_autofree int *pending_uses = g_new0(int, pass->graph->builder->buffers->len + 1);
  int hidden = 0;
  for (guint i = 0; i < pass->graph->sequences->len; i++)
    hidden += schedule_sequence(pass, &before, pass->graph->sequences->pdata[i], pending_uses);
  return hidden;
}

/* A start that becomes asynchronous shares its stream with all others of its kind that do. */
double tutti_least_step_us(const tutti_plan *plan) {
  g_auto(tutti_simulation) simulation = tutti_simulate(plan);
  double busy_us[2][TUTTI_CLOCKED_STREAMS] = {0}, least_us = 0;
  for (int i = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    if (thunk->kind != TUTTI_THUNK_START) continue;
    double *own_us = &busy_us[thunk->start.is_async][tutti_stream_id(true, thunk->start.stream_kind)];
    *own_us += simulation.thunk_timings[i].runs * tutti_thunk_time_us(plan, thunk);
    least_us = MAX(least_us, *own_us);
  }
  return least_us;
}
