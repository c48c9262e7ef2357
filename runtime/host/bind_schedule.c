/* Binds an algorithm's steps to a host communicator's links, and caches the result. */
#include "runtime/host/communicator.h"
#include "runtime/host/small_fast_path.h"
#include "thunks/algorithms/algorithm.h"

/* One thread serves all of a rank's channels, so more than a few would only spread the data over more FIFOs. */
enum { MAX_CHANNELS = 4, FULL_SLOT_RANKS = 8, MIN_SLOT_BYTES = 1024 };

/* A step with direct access handles this many slots' worth of data, and then lets other collectives progress. */
enum { DIRECT_SLOTS = 8 };

typedef struct binder {
  tutti_communicator *communicator;
  tutti_arena *arena;
  int rank;
  tutti_coll_task *task;
} binder;

/* A rank may have FIFOs to all others, so slots shrink as cliques grow. */
static tutti_fifo_format format_for(const tutti_communicator *communicator, tutti_protocol protocol) {
  const tutti_host_tuning *tuning = &communicator->host->tuning;
  const tutti_conn_set *conn_set = communicator->conn_set;
  size_t slot_bytes = (size_t)(conn_set->has_network ? conn_set->job->tuning.slot_bytes : tuning->slot_bytes);
  for (int ranks = FULL_SLOT_RANKS; ranks < communicator->key->size && slot_bytes >= 2 * (size_t)MIN_SLOT_BYTES;
       ranks *= 2)
    slot_bytes /= 2;
  return (tutti_fifo_format){protocol, UINT32_MAX >> (32 - tuning->ll_flag_bits),
                             slot_bytes / TUTTI_CACHE_LINE_PAIR * TUTTI_CACHE_LINE_PAIR};
}

static tutti_error *bind_end(const binder *binder, tutti_end end, bool is_source, int channel, tutti_bound_end *bound) {
  bound->end = end;
  if (end.kind == TUTTI_END_LOCAL) return NULL;
  if (end.kind == TUTTI_END_PEER)
    return tutti_host_mailbox_between(binder->communicator, end.peer, binder->rank, &bound->mailbox);
  return tutti_host_fifo_between(binder->communicator, is_source ? end.peer : binder->rank,
                                 is_source ? binder->rank : end.peer, channel * TUTTI_MAX_LINKS + end.link,
                                 &binder->task->format, bound);
}

/* Stores that bypass the cache are always correct, but slow down the next reader. So a step keeps its results cached if
 * a peer or a later step will read them. */
static void mark_cached_steps(const tutti_lane *lane, int chunks, tutti_bound_step *steps) {
  g_autofree bool *output_is_read = g_new0(bool, chunks);
  for (guint s = lane->steps->len; s-- > 0;)
    for (int i = steps[s].sources + steps[s].targets - 1; i >= 0; i--) {
      const tutti_end end = steps[s].ends[i].end;
      const bool is_own_output = end.kind == TUTTI_END_LOCAL && end.buffer == TUTTI_OUTPUT;
      if (i >= steps[s].sources)
        steps[s].stays_cached |=
            is_own_output ? output_is_read[end.chunk] : end.kind == TUTTI_END_FIFO || end.buffer == TUTTI_SCRATCH;
      else if (is_own_output)
        output_is_read[end.chunk] = true;
    }
}

static tutti_error *bind_scratch(const binder *binder, const tutti_lane *lane, tutti_bound_end *bound) {
  if (!tutti_lane_uses_scratch(lane)) return NULL;
  const int64_t slot_bytes = (int64_t)binder->task->format.slot_bytes;
  char *scratch;
  TUTTI_TRY(tutti_host_alloc(&binder->communicator->pool, binder->task->chunks * slot_bytes, (void **)&scratch));
  for (guint i = 0; i < lane->ends->len; i++)
    if (bound[i].end.buffer == TUTTI_SCRATCH) bound[i].scratch = scratch + bound[i].end.chunk * slot_bytes;
  return NULL;
}

static tutti_error *bind_lane(const binder *binder, const tutti_lane *lane, int channel) {
  tutti_bound_step *steps = tutti_arena_new(binder->arena, tutti_bound_step, lane->steps->len);
  tutti_bound_end *bound = tutti_arena_new(binder->arena, tutti_bound_end, lane->ends->len);
  bool *is_input = tutti_arena_new(binder->arena, bool, lane->ends->len);
  for (guint s = 0; s < lane->steps->len; s++) {
    const tutti_step *step = tutti_lane_step(lane, s);
    const tutti_end *ends = tutti_step_ends(lane, step);
    steps[s] = (tutti_bound_step){bound + step->first_end,
                                  step->sources,
                                  step->targets,
                                  tutti_step_length_end(lane, step),
                                  tutti_step_completes(lane, step),
                                  false,
                                  is_input + step->first_end};
    for (int i = 0; i < step->sources + step->targets; i++) {
      is_input[step->first_end + i] = ends[i].kind != TUTTI_END_FIFO && ends[i].buffer == TUTTI_INPUT;
      TUTTI_TRY(bind_end(binder, ends[i], i < step->sources, channel, &bound[step->first_end + i]));
    }
  }
  tutti_coll_task *task = binder->task;
  mark_cached_steps(lane, task->chunks, steps);
  task->lanes[task->lane_count++] =
      (tutti_bound_lane){steps, steps + lane->steps->len, steps, channel * task->slice_bytes, 0};
  return bind_scratch(binder, lane, bound);
}

static tutti_error *bind_mailboxes(const binder *binder, const GArray *peers, bool is_incoming,
                                   tutti_bound_end **out_ends, int *out_count) {
  *out_count = (int)peers->len;
  *out_ends = tutti_arena_new(binder->arena, tutti_bound_end, peers->len);
  for (guint i = 0; i < peers->len; i++) {
    const int peer = (*out_ends)[i].end.peer = g_array_index(peers, int, i);
    TUTTI_TRY(tutti_host_mailbox_between(binder->communicator, is_incoming ? peer : binder->rank,
                                         is_incoming ? binder->rank : peer, &(*out_ends)[i].mailbox));
  }
  return NULL;
}

/* All channels have the same peers, so they share one pair of handshakes. */
static tutti_error *bind_channel(const binder *binder, const tutti_schedule *schedule, int channel) {
  for (int phase = TUTTI_BEFORE; channel == 0 && phase <= TUTTI_AFTER; phase++) {
    const tutti_handshake *handshake = phase == TUTTI_BEFORE ? &schedule->before : &schedule->after;
    tutti_bound_handshake *bound = &binder->task->handshakes[phase];
    TUTTI_TRY(bind_mailboxes(binder, handshake->signal, false, &bound->signal, &bound->signal_count));
    TUTTI_TRY(bind_mailboxes(binder, handshake->await, true, &bound->await, &bound->await_count));
  }
  for (int i = 0; i < schedule->lane_count; i++) TUTTI_TRY(bind_lane(binder, &schedule->lanes[i], channel));
  return NULL;
}

static void list_conns(const binder *binder) {
  tutti_coll_task *task = binder->task;
  g_autoptr(GHashTable) conns = g_hash_table_new(NULL, NULL);
  for (const tutti_bound_lane *lane = task->lanes; lane < task->lanes + task->lane_count; lane++)
    for (const tutti_bound_step *step = lane->steps; step < lane->end; step++)
      for (const tutti_bound_end *bound = step->ends; bound < step->ends + step->sources + step->targets; bound++)
        if (bound->is_conn) g_hash_table_add(conns, bound->conn);
  g_autofree gpointer *listed = g_hash_table_get_keys_as_array(conns, (guint *)&task->conn_count);
  task->conns = tutti_arena_copy(binder->arena, listed, (size_t)task->conn_count, sizeof *listed);
}

/* A rank runs one task at a time, so its tasks share their temporary arrays. */
static tutti_error *alloc_temporaries(tutti_communicator *communicator, int rank, tutti_coll_task *tasks, int count) {
  int sources = 1, targets = 1;
  for (const tutti_coll_task *task = tasks; task < tasks + count; task++)
    for (const tutti_bound_lane *lane = task->lanes; lane < task->lanes + task->lane_count; lane++)
      for (const tutti_bound_step *step = lane->steps; step < lane->end; step++) {
        sources = MAX(sources, step->sources);
        targets = MAX(targets, step->targets);
      }
  tasks->sources = tutti_arena_new(communicator->arenas[rank], const char *, (size_t)sources);
  tasks->targets = tutti_arena_new(communicator->arenas[rank], char *, (size_t)targets);
  if (tasks->format.protocol != TUTTI_SIMPLE)
    TUTTI_TRY(tutti_host_alloc(&communicator->pool, sources * tasks->slice_bytes, (void **)&tasks->bounce));
  for (tutti_coll_task *task = tasks + 1; task < tasks + count; task++) {
    task->sources = tasks->sources;
    task->targets = tasks->targets;
    task->bounce = tasks->bounce;
  }
  return NULL;
}

typedef struct bind_context {
  tutti_communicator *communicator;
  const tutti_host_bound_schedule *bound_schedule;
  int channels;
  tutti_coll_task unbound; /* The initial value of every task. */
} bind_context;

static tutti_error *bind_schedule(void *context, const tutti_schedules *schedules, int rank, int root_class,
                                  int channel) {
  const bind_context *builder = context;
  const binder binder = {builder->communicator, builder->communicator->arenas[rank], rank,
                         builder->bound_schedule->tasks[rank] + root_class};
  if (channel == 0) {
    *binder.task = builder->unbound;
    binder.task->chunks = schedules->chunks;
    binder.task->lanes = tutti_arena_new(binder.arena, tutti_bound_lane, (size_t)builder->channels * TUTTI_MAX_LANES);
  }
  TUTTI_TRY(bind_channel(&binder, &schedules->ranks[rank], channel));
  if (channel == builder->channels - 1) list_conns(&binder);
  return NULL;
}

static tutti_error *bind_local_ranks(tutti_communicator *communicator, tutti_pattern pattern, tutti_protocol protocol,
                                     int channels, tutti_host_bound_schedule *bound_schedule) {
  const tutti_fifo_format format = format_for(communicator, protocol);
  const bool is_direct = protocol == TUTTI_SIMPLE && tutti_algorithm_is_direct(pattern.algorithm);
  const tutti_conn_set *conn_set = communicator->conn_set;
  const int64_t slice_bytes = is_direct && !conn_set->has_network
                                  ? DIRECT_SLOTS * (int64_t)communicator->host->tuning.slot_bytes
                                  : (int64_t)tutti_fifo_payload(&format);
  g_autofree int *memory_of = g_new0(int, pattern.size);
  bound_schedule->classes = tutti_arena_new(communicator->arenas[0], tutti_root_classes, (size_t)pattern.size);
  bound_schedule->tasks = tutti_arena_new(communicator->arenas[0], tutti_coll_task *, (size_t)pattern.size);
  for (int rank = 0; rank < pattern.size; rank++) {
    while (!tutti_ranks_share_memory(conn_set, rank, memory_of[rank])) memory_of[rank]++;
    if (!tutti_is_local_rank(conn_set, rank)) continue;
    bound_schedule->classes[rank] = tutti_root_classes_find(communicator->arenas[rank], &pattern, channels, rank);
    bound_schedule->tasks[rank] =
        tutti_arena_new(communicator->arenas[rank], tutti_coll_task, (size_t)bound_schedule->classes[rank].count);
  }
  pattern.memory_of = is_direct ? memory_of : NULL;
  bind_context builder = {communicator,
                          bound_schedule,
                          channels,
                          {.format = format, .slice_bytes = slice_bytes, .stride_bytes = channels * slice_bytes}};
  TUTTI_TRY(tutti_bind_schedules(pattern, channels, bound_schedule->classes, bind_schedule, &builder));
  for (int rank = 0; rank < pattern.size; rank++)
    if (bound_schedule->tasks[rank])
      TUTTI_TRY(
          alloc_temporaries(communicator, rank, bound_schedule->tasks[rank], bound_schedule->classes[rank].count));
  return tutti_conn_set_finish_setup(communicator->conn_set);
}

/* One thread gains nothing from more TCP sockets, but more queue pairs can use more adapters. */
tutti_error *tutti_host_get_bound_schedule(tutti_call *call, const tutti_host_bound_schedule **out_schedule) {
  tutti_communicator *communicator = call->communicator;
  const tutti_collective *collective = call->collective;
  const int channels = MIN(collective->channels, communicator->conn_set->has_tcp ? 1 : MAX_CHANNELS);
  const tutti_protocol protocol = communicator->conn_set->has_network ? TUTTI_SIMPLE : collective->protocol;
  if (protocol != collective->protocol) call->why_simple = TUTTI_NETWORK_IS_SIMPLE;
  g_autoptr(GBytes) key = tutti_call_identity(call, protocol, channels);
  *out_schedule = g_hash_table_lookup(communicator->bound_schedules, key);
  if (*out_schedule) return NULL;

  tutti_host_bound_schedule *bound_schedule = tutti_arena_new(communicator->arenas[0], tutti_host_bound_schedule, 1);
  TUTTI_TRY(bind_local_ranks(communicator, call->pattern, protocol, channels, bound_schedule));
  g_hash_table_insert(communicator->bound_schedules, g_steal_pointer(&key), bound_schedule);
  *out_schedule = bound_schedule;
  return NULL;
}

const tutti_flat_op *tutti_host_get_flat_schedule(tutti_communicator *communicator, int rank, tutti_coll_task *task,
                                                  const tutti_coll_args *args) {
  if (args->scaled_sum || !communicator->host->tuning.flat_schedule) return NULL;
  const int64_t identity[] = {(intptr_t)task, args->chunk_bytes, args->total_bytes};
  g_autoptr(GBytes) key = g_bytes_new(identity, sizeof identity);
  const tutti_flat_op *flat_schedule = g_hash_table_lookup(communicator->flat_schedules, key);
  if (flat_schedule) return flat_schedule;
  flat_schedule = tutti_flat_schedule_create(communicator->arenas[rank], task, args);
  if (flat_schedule) g_hash_table_insert(communicator->flat_schedules, g_steal_pointer(&key), (void *)flat_schedule);
  return flat_schedule;
}
