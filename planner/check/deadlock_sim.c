/* The deadlock simulation. A work queue holds the symmetry classes that may be able to advance. */
#include "planner/check/deadlock_sim.h"

/* How many of one op sequence's operations have reached each state on one device. */
typedef struct op_seq_progress {
  int started;
  int running, finished; /* On their stream. A receive finishes at its done. */
} op_seq_progress;

typedef struct class_state {
  int positions[TUTTI_SIM_STREAMS]; /* In the rank trace. */
  op_seq_progress *progress;        /* By op sequence. */
  GArray *waiters;                  /* The classes that wait for this one. */
  bool is_queued;
} class_state;

/* One device of each symmetry class in a group, and how many of them have reached collective `seq_num`. */
typedef struct arrivals {
  GArray *devices;
  int seq_num;
  guint arrived;
} arrivals;

struct tutti_deadlock_sim {
  const tutti_check_context *context;
  const tutti_rank_traces *ranks;
  tutti_sim_mode mode;
  tutti_arena *arena;
  class_state *states; /* By symmetry class. */
  arrivals **arrivals; /* By op sequence and group, once they are needed. */
  GPtrArray *lists;    /* Owns all the arrays. */
};

static const tutti_sim_agent no_agent = {TUTTI_NONE, TUTTI_SIM_MAIN_STREAM};

static GArray *create_list(const tutti_deadlock_sim *sim) {
  GArray *list = g_array_new(FALSE, FALSE, sizeof(int));
  g_ptr_array_add(sim->lists, list);
  return list;
}

static class_state *state_of(const tutti_deadlock_sim *sim, int device) {
  return &sim->states[sim->ranks->symmetry->class_of[device]];
}

static const tutti_thunk *thunk_of(const tutti_deadlock_sim *sim, const tutti_rank_event *entry) {
  return tutti_event_thunk(sim->context->trace, entry->event);
}

static const tutti_op_seq *op_seq_of(const tutti_deadlock_sim *sim, const tutti_rank_event *entry) {
  return &sim->context->op_seqs->all[entry->op_seq];
}

static int stream_of(const tutti_op_seq *op_seq) { return TUTTI_SIM_FIRST_COMM_STREAM + op_seq->stream; }

static bool is_reported(const tutti_deadlock_sim *sim, const tutti_rank_event *entry) {
  return sim->context->is_reported[op_seq_of(sim, entry)->first_of_channel];
}

const tutti_rank_event *tutti_current_event(const tutti_deadlock_sim *sim, tutti_sim_agent agent) {
  const tutti_rank_events entries = tutti_rank_trace_of(sim->ranks, agent.device)->in_order;
  int *positions = state_of(sim, agent.device)->positions;
  /* A communication stream sees only what the main stream has started. */
  const int end = agent.stream == TUTTI_SIM_MAIN_STREAM ? entries.count : positions[TUTTI_SIM_MAIN_STREAM];
  for (; positions[agent.stream] < end; positions[agent.stream]++) {
    const tutti_rank_event *entry = &entries.all[positions[agent.stream]];
    if (is_reported(sim, entry)) continue;
    if (agent.stream == TUTTI_SIM_MAIN_STREAM ||
        (thunk_of(sim, entry)->kind == TUTTI_THUNK_START && stream_of(op_seq_of(sim, entry)) == agent.stream))
      return entry;
  }
  return NULL;
}

static arrivals *arrivals_of(const tutti_deadlock_sim *sim, int op_seq, int device) {
  const tutti_rank_map *rank_map = sim->context->op_seqs->all[op_seq].rank_map;
  const int group = rank_map->group_of[device], *members = tutti_group(&rank_map->groups, group);
  if (!sim->arrivals[op_seq])
    sim->arrivals[op_seq] = tutti_arena_new(sim->arena, arrivals, (size_t)rank_map->groups.count);
  arrivals *arrivals = &sim->arrivals[op_seq][group];
  if (arrivals->devices) return arrivals;
  arrivals->devices = create_list(sim);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (int rank = 0; rank < tutti_group_size(&rank_map->groups, group); rank++)
    if (g_hash_table_add(seen, state_of(sim, members[rank]))) g_array_append_val(arrivals->devices, members[rank]);
  return arrivals;
}

static tutti_sim_agent await_group(const tutti_deadlock_sim *sim, const tutti_rank_event *entry, int device) {
  arrivals *arrivals = arrivals_of(sim, entry->op_seq, device);
  if (arrivals->seq_num != entry->seq_num) *arrivals = (struct arrivals){arrivals->devices, entry->seq_num, 0};
  for (; arrivals->arrived < arrivals->devices->len; arrivals->arrived++) {
    const int other = g_array_index(arrivals->devices, int, arrivals->arrived);
    const op_seq_progress theirs = state_of(sim, other)->progress[entry->op_seq];
    sim->context->store->work += arrivals->arrived % 16 == 15;
    if (theirs.started <= entry->seq_num) return (tutti_sim_agent){other, TUTTI_SIM_MAIN_STREAM};
    if (sim->mode == TUTTI_SIM_STRICT && theirs.running <= entry->seq_num)
      return (tutti_sim_agent){other, stream_of(op_seq_of(sim, entry))};
  }
  return no_agent;
}

static tutti_sim_agent await_result(const tutti_deadlock_sim *sim, const tutti_rank_event *entry, int device) {
  const tutti_plan *plan = sim->context->plan;
  const int start = thunk_of(sim, entry)->start_thunk;
  if (sim->mode == TUTTI_SIM_STRICT)
    return state_of(sim, device)->progress[entry->op_seq].finished > entry->seq_num
               ? no_agent
               : (tutti_sim_agent){device, stream_of(op_seq_of(sim, entry))};
  if (!plan->collectives[plan->thunks[start].start.collective].bytes) return no_agent;
  if (!tutti_is_directed(plan, start)) return await_group(sim, entry, device);
  const int source = tutti_source_in(sim->context->op_seqs, start, device);
  return source == TUTTI_NONE || state_of(sim, source)->progress[entry->op_seq].started > entry->seq_num
             ? no_agent
             : (tutti_sim_agent){source, TUTTI_SIM_MAIN_STREAM};
}

static tutti_sim_agent await_partner(const tutti_deadlock_sim *sim, const tutti_rank_event *entry, int device) {
  const tutti_thunk_kind kind = thunk_of(sim, entry)->kind;
  const tutti_op_seq_end end = op_seq_of(sim, entry)->ends[device];
  if (kind == TUTTI_THUNK_RECV || (kind == TUTTI_THUNK_SEND && sim->mode == TUTTI_SIM_BUFFERED) ||
      (kind == TUTTI_THUNK_SEND_DONE && sim->mode != TUTTI_SIM_STRICT))
    return no_agent;
  const op_seq_progress theirs = state_of(sim, end.partner)->progress[end.other];
  const bool can_advance =
      kind == TUTTI_THUNK_SEND ? theirs.finished + end.capacity > entry->seq_num : theirs.started > entry->seq_num;
  return can_advance ? no_agent : (tutti_sim_agent){end.partner, TUTTI_SIM_MAIN_STREAM};
}

tutti_sim_agent tutti_awaited_by(tutti_deadlock_sim *sim, tutti_sim_agent agent) {
  const tutti_rank_event *entry = tutti_current_event(sim, agent);
  if (agent.stream != TUTTI_SIM_MAIN_STREAM) return await_group(sim, entry, agent.device);
  switch (thunk_of(sim, entry)->kind) {
    case TUTTI_THUNK_START: return no_agent;
    case TUTTI_THUNK_DONE: return await_result(sim, entry, agent.device);
    default: return await_partner(sim, entry, agent.device);
  }
}

/* Returns whether the agent made progress. */
static bool advance(tutti_deadlock_sim *sim, tutti_sim_agent agent, int *out_awaited) {
  class_state *own = state_of(sim, agent.device);
  bool has_moved = false;
  *out_awaited = TUTTI_NONE;
  for (const tutti_rank_event *entry; (entry = tutti_current_event(sim, agent));
       own->positions[agent.stream]++, has_moved = true) {
    op_seq_progress *progress = &own->progress[entry->op_seq];
    const tutti_thunk *thunk = thunk_of(sim, entry);
    const bool is_comm_stream = agent.stream != TUTTI_SIM_MAIN_STREAM;
    has_moved |= is_comm_stream && progress->running <= entry->seq_num;
    if (is_comm_stream) progress->running = entry->seq_num + 1;
    *out_awaited = tutti_awaited_by(sim, agent).device;
    if (*out_awaited != TUTTI_NONE) break;
    progress->started += !is_comm_stream && !tutti_thunk_is_done(thunk);
    progress->finished += is_comm_stream || thunk->kind == TUTTI_THUNK_RECV_DONE;
  }
  return has_moved;
}

static void run_class(tutti_deadlock_sim *sim, int cls, GQueue *queue) {
  const int streams = sim->mode == TUTTI_SIM_STRICT ? TUTTI_SIM_STREAMS : TUTTI_SIM_FIRST_COMM_STREAM;
  int awaited[TUTTI_SIM_STREAMS], rounds = 0;
  for (bool has_moved = true; has_moved; rounds++) {
    has_moved = false;
    for (int stream = 0; stream < streams; stream++)
      has_moved |= advance(sim, (tutti_sim_agent){sim->ranks->symmetry->first[cls], stream}, &awaited[stream]);
  }
  sim->context->store->work++;
  GArray *waiters = sim->states[cls].waiters;
  for (guint i = 0; rounds > 1 && i < waiters->len; i++) {
    const int waiter = g_array_index(waiters, int, i);
    if (!sim->states[waiter].is_queued) g_queue_push_tail(queue, GINT_TO_POINTER(waiter));
    sim->states[waiter].is_queued = true;
  }
  if (rounds > 1) g_array_set_size(waiters, 0);
  for (int stream = 0; stream < streams; stream++)
    if (awaited[stream] != TUTTI_NONE && state_of(sim, awaited[stream]) != &sim->states[cls])
      g_array_append_val(state_of(sim, awaited[stream])->waiters, cls);
}

tutti_deadlock_sim *tutti_deadlock_sim_run(const tutti_check_context *context, const tutti_rank_traces *ranks,
                                           tutti_sim_mode mode) {
  tutti_arena *arena = tutti_arena_create();
  tutti_deadlock_sim *sim = g_new(tutti_deadlock_sim, 1);
  *sim = (tutti_deadlock_sim){context,
                              ranks,
                              mode,
                              arena,
                              tutti_arena_new(arena, class_state, (size_t)ranks->symmetry->count),
                              tutti_arena_alloc(arena, (size_t)context->op_seqs->count, sizeof(void *)),
                              g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
  g_autoptr(GQueue) queue = g_queue_new();
  for (int cls = 0; cls < ranks->symmetry->count; cls++) {
    sim->states[cls] =
        (class_state){.progress = tutti_arena_new(arena, op_seq_progress, (size_t)context->op_seqs->count),
                      .waiters = create_list(sim),
                      .is_queued = true};
    g_queue_push_tail(queue, GINT_TO_POINTER(cls));
  }
  while (!g_queue_is_empty(queue) && tutti_has_work_left(context)) {
    const int cls = GPOINTER_TO_INT(g_queue_pop_head(queue));
    sim->states[cls].is_queued = false;
    run_class(sim, cls, queue);
  }
  return sim;
}

void tutti_deadlock_sim_free(tutti_deadlock_sim *sim) {
  g_ptr_array_unref(sim->lists);
  tutti_arena_free(sim->arena);
  g_free(sim);
}
