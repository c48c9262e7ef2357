/* Binds an algorithm's steps to a communicator's links. */
#include "runtime/host/communicator.h"
#include "runtime/host/flat_schedule.h"
#include "thunks/algorithms/algorithm.h"

/* One thread serves all of a rank's channels, so more than a few would only spread the data over more FIFOs. */
enum { MOST_CHANNELS = 4, FULL_SLOT_RANKS = 8, SMALLEST_SLOT = 1024 };

/* A direct step does as much as this many slots hold before other collectives get a turn. */
enum { DIRECT_SLOTS = 8 };

typedef struct binder {
  tutti_communicator *communicator;
  tutti_arena *arena;
  int rank;
  tutti_cursor *cursor;
} binder;

/* A rank may have FIFOs to all others, so slots shrink as cliques grow. */
static tutti_fifo_format format_for(const tutti_communicator *communicator, tutti_protocol protocol) {
  const tutti_host_tuning *tuning = &communicator->host->tuning;
  const tutti_conn_set *conn_set = communicator->conn_set;
  size_t slot_bytes = (size_t)(conn_set->has_network ? conn_set->job->tuning.slot_bytes : tuning->slot_bytes);
  for (int ranks = FULL_SLOT_RANKS; ranks < communicator->key->size && slot_bytes >= 2 * (size_t)SMALLEST_SLOT;
       ranks *= 2)
    slot_bytes /= 2;
  return (tutti_fifo_format){protocol, UINT32_MAX >> (32 - tuning->ll_flag_bits),
                             slot_bytes / TUTTI_LINE_PAIR * TUTTI_LINE_PAIR};
}

static tutti_error *bind_end(const binder *binder, tutti_end end, bool is_source, int channel, tutti_bound_end *bound) {
  bound->end = end;
  if (end.kind == TUTTI_END_LOCAL) return NULL;
  if (end.kind == TUTTI_END_PEER)
    return tutti_host_mailbox_between(binder->communicator, end.peer, binder->rank, &bound->mailbox);
  return tutti_host_fifo_between(binder->communicator, is_source ? end.peer : binder->rank,
                                 is_source ? binder->rank : end.peer, channel * TUTTI_MAX_LINKS + end.link,
                                 &binder->cursor->format, bound);
}

/* Stores that bypass the cache are correct anywhere, but slow the next reader. */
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
  const int64_t place_bytes = (int64_t)binder->cursor->format.slot_bytes;
  char *scratch;
  TUTTI_TRY(tutti_pool_take(&binder->communicator->pool, binder->cursor->chunks * place_bytes, (void **)&scratch));
  for (guint i = 0; i < lane->ends->len; i++)
    if (bound[i].end.buffer == TUTTI_SCRATCH) bound[i].scratch = scratch + bound[i].end.chunk * place_bytes;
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
                                  tutti_step_measure(lane, step),
                                  tutti_step_completes(lane, step),
                                  false,
                                  is_input + step->first_end};
    for (int i = 0; i < step->sources + step->targets; i++) {
      is_input[step->first_end + i] = ends[i].kind != TUTTI_END_FIFO && ends[i].buffer == TUTTI_INPUT;
      TUTTI_TRY(bind_end(binder, ends[i], i < step->sources, channel, &bound[step->first_end + i]));
    }
  }
  tutti_cursor *cursor = binder->cursor;
  mark_cached_steps(lane, cursor->chunks, steps);
  cursor->lanes[cursor->lane_count++] =
      (tutti_bound_lane){steps, steps + lane->steps->len, steps, channel * cursor->slice_bytes, 0};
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

/* All channels reach the same peers, so one pair of handshakes serves them all. */
static tutti_error *bind_channel(const binder *binder, const tutti_schedule *schedule, int channel) {
  for (int phase = TUTTI_BEFORE; channel == 0 && phase <= TUTTI_AFTER; phase++) {
    const tutti_handshake *handshake = phase == TUTTI_BEFORE ? &schedule->before : &schedule->after;
    tutti_bound_handshake *bound = &binder->cursor->handshakes[phase];
    TUTTI_TRY(bind_mailboxes(binder, handshake->signal, false, &bound->signal, &bound->signal_count));
    TUTTI_TRY(bind_mailboxes(binder, handshake->await, true, &bound->await, &bound->await_count));
  }
  for (int i = 0; i < schedule->lane_count; i++) TUTTI_TRY(bind_lane(binder, &schedule->lanes[i], channel));
  return NULL;
}

static void list_wires(const binder *binder) {
  tutti_cursor *cursor = binder->cursor;
  g_autoptr(GHashTable) wires = g_hash_table_new(NULL, NULL);
  for (const tutti_bound_lane *lane = cursor->lanes; lane < cursor->lanes + cursor->lane_count; lane++)
    for (const tutti_bound_step *step = lane->steps; step < lane->end; step++)
      for (const tutti_bound_end *bound = step->ends; bound < step->ends + step->sources + step->targets; bound++)
        if (bound->is_wire) g_hash_table_add(wires, bound->wire);
  g_autofree gpointer *listed = g_hash_table_get_keys_as_array(wires, (guint *)&cursor->wire_count);
  cursor->wires = tutti_arena_copy(binder->arena, listed, (size_t)cursor->wire_count, sizeof *listed);
}

/* Only one of a rank's cursors runs at a time, so they share the room. */
static tutti_error *make_room(tutti_communicator *communicator, int rank, tutti_cursor *cursors, int count) {
  int sources = 1, targets = 1;
  for (const tutti_cursor *cursor = cursors; cursor < cursors + count; cursor++)
    for (const tutti_bound_lane *lane = cursor->lanes; lane < cursor->lanes + cursor->lane_count; lane++)
      for (const tutti_bound_step *step = lane->steps; step < lane->end; step++) {
        sources = MAX(sources, step->sources);
        targets = MAX(targets, step->targets);
      }
  cursors->sources = tutti_arena_new(communicator->arenas[rank], const char *, (size_t)sources);
  cursors->targets = tutti_arena_new(communicator->arenas[rank], char *, (size_t)targets);
  if (cursors->format.protocol != TUTTI_SIMPLE)
    TUTTI_TRY(tutti_pool_take(&communicator->pool, sources * cursors->slice_bytes, (void **)&cursors->spare));
  for (tutti_cursor *cursor = cursors + 1; cursor < cursors + count; cursor++) {
    cursor->sources = cursors->sources;
    cursor->targets = cursors->targets;
    cursor->spare = cursors->spare;
  }
  return NULL;
}

typedef struct route_builder {
  tutti_communicator *communicator;
  const tutti_host_route *route;
  int channels;
  tutti_cursor unbound; /* What all cursors begin as. */
} route_builder;

static tutti_error *bind_schedule(void *context, const tutti_schedules *schedules, int rank, int root_class,
                                  int channel) {
  const route_builder *builder = context;
  const binder binder = {builder->communicator, builder->communicator->arenas[rank], rank,
                         builder->route->cursors[rank] + root_class};
  if (channel == 0) {
    *binder.cursor = builder->unbound;
    binder.cursor->chunks = schedules->chunks;
    binder.cursor->lanes = tutti_arena_new(binder.arena, tutti_bound_lane, (size_t)builder->channels * TUTTI_MAX_LANES);
  }
  TUTTI_TRY(bind_channel(&binder, &schedules->ranks[rank], channel));
  if (channel == builder->channels - 1) list_wires(&binder);
  return NULL;
}

static tutti_error *build_route(tutti_communicator *communicator, tutti_pattern pattern, tutti_protocol protocol,
                                int channels, tutti_host_route *route) {
  const tutti_fifo_format format = format_for(communicator, protocol);
  const bool is_direct = protocol == TUTTI_SIMPLE && tutti_algorithm_is_direct(pattern.algorithm);
  const tutti_conn_set *conn_set = communicator->conn_set;
  const int64_t slice_bytes = is_direct && !conn_set->has_network
                                  ? DIRECT_SLOTS * (int64_t)communicator->host->tuning.slot_bytes
                                  : (int64_t)tutti_fifo_payload(&format);
  g_autofree int *memory_of = g_new0(int, pattern.size);
  route->classes = tutti_arena_new(communicator->arenas[0], tutti_root_classes, (size_t)pattern.size);
  route->cursors = tutti_arena_new(communicator->arenas[0], tutti_cursor *, (size_t)pattern.size);
  for (int rank = 0; rank < pattern.size; rank++) {
    while (!tutti_share_memory(conn_set, rank, memory_of[rank])) memory_of[rank]++;
    if (!tutti_is_local_rank(conn_set, rank)) continue;
    route->classes[rank] = tutti_root_classes_find(communicator->arenas[rank], &pattern, channels, rank);
    route->cursors[rank] =
        tutti_arena_new(communicator->arenas[rank], tutti_cursor, (size_t)route->classes[rank].count);
  }
  pattern.memory_of = is_direct ? memory_of : NULL;
  route_builder builder = {communicator,
                           route,
                           channels,
                           {.format = format, .slice_bytes = slice_bytes, .stride_bytes = channels * slice_bytes}};
  TUTTI_TRY(tutti_bind_schedules(pattern, channels, route->classes, bind_schedule, &builder));
  for (int rank = 0; rank < pattern.size; rank++)
    if (route->cursors[rank])
      TUTTI_TRY(make_room(communicator, rank, route->cursors[rank], route->classes[rank].count));
  return tutti_conn_set_settle(communicator->conn_set);
}

/* More sockets gain one thread nothing, while more queue pairs can use more adapters. */
tutti_error *tutti_host_find_route(tutti_call *call, const tutti_host_route **out_route) {
  tutti_communicator *communicator = call->communicator;
  const tutti_collective *collective = call->collective;
  const int channels = MIN(collective->channels, communicator->conn_set->has_tcp ? 1 : MOST_CHANNELS);
  const tutti_protocol protocol = communicator->conn_set->has_network ? TUTTI_SIMPLE : collective->protocol;
  if (protocol != collective->protocol) call->why_simple = TUTTI_NETWORK_IS_SIMPLE;
  g_autoptr(GBytes) key = tutti_call_identity(call, protocol, channels);
  *out_route = g_hash_table_lookup(communicator->routes, key);
  if (*out_route) return NULL;

  tutti_host_route *route = tutti_arena_new(communicator->arenas[0], tutti_host_route, 1);
  TUTTI_TRY(build_route(communicator, call->pattern, protocol, channels, route));
  g_hash_table_insert(communicator->routes, g_steal_pointer(&key), route);
  *out_route = route;
  return NULL;
}

const tutti_move *tutti_host_sprint(tutti_communicator *communicator, int rank, tutti_cursor *cursor,
                                    const tutti_pass *pass) {
  if (pass->scaled_sum || !communicator->host->tuning.flat_schedule) return NULL;
  const int64_t identity[] = {(intptr_t)cursor, pass->chunk_bytes, pass->total_bytes};
  g_autoptr(GBytes) key = g_bytes_new(identity, sizeof identity);
  const tutti_move *sprint = g_hash_table_lookup(communicator->sprints, key);
  if (sprint) return sprint;
  sprint = tutti_sprint_create(communicator->arenas[rank], cursor, pass);
  if (sprint) g_hash_table_insert(communicator->sprints, g_steal_pointer(&key), (void *)sprint);
  return sprint;
}
