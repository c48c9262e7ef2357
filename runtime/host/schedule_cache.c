/* Turns bound steps into a rank's tasks, and caches those. They depend on no size, so the cache stays small. */
#include "base/hash.h"
#include "runtime/host/operation.h"
#include "runtime/host/small_fast_path.h"
#include "runtime/transport/shared_heap.h"

enum { FULL_SLOT_RANKS = 8, MIN_SLOT_BYTES = 1024 };
/* A step with direct access handles this many slots' worth of data, and then lets other collectives progress. */
enum { DIRECT_SLOTS = 8 };

tutti_host_rank *tutti_host_rank_of(tutti_communicator *communicator, int index) {
  pthread_mutex_lock(&communicator->lock);
  tutti_host_rank *rank = communicator->ranks[index];
  if (!rank) {
    rank = communicator->ranks[index] = g_new(tutti_host_rank, 1);
    *rank =
        (tutti_host_rank){communicator, index, .views = g_hash_table_new(NULL, NULL),
                          .schedules = g_hash_table_new(g_int64_hash, g_int64_equal), .arena = tutti_arena_create()};
  }
  pthread_mutex_unlock(&communicator->lock);
  return rank;
}

void tutti_host_rank_free(tutti_host_rank *rank) {
  if (!rank) return;
  g_clear_pointer(&rank->messages, tutti_host_messages_free);
  g_hash_table_unref(rank->views);
  g_hash_table_unref(rank->schedules);
  tutti_arena_free(rank->arena);
  g_free(rank);
}

void tutti_host_layout_digest(tutti_host_layout *layout, int size) {
  const size_t bytes = (size_t)size * sizeof(int);
  layout->digest = tutti_hash_bytes(2U * layout->is_public + layout->has_dynamic_root, layout->node_of, bytes);
  if (layout->source_of) layout->digest = tutti_hash_bytes(layout->digest, layout->source_of, bytes);
}

/* A rank may have FIFOs to all others, so slots shrink as cliques grow. */
tutti_fifo_format tutti_host_format_for(const tutti_communicator *communicator, tutti_protocol protocol) {
  const tutti_host_tuning *tuning = &communicator->host->tuning;
  const tutti_conn_set *conn_set = communicator->conn_set;
  size_t slot_bytes = (size_t)(conn_set->has_network ? conn_set->job->tuning.slot_bytes : tuning->slot_bytes);
  for (int ranks = FULL_SLOT_RANKS; ranks < communicator->size && slot_bytes >= 2 * (size_t)MIN_SLOT_BYTES; ranks *= 2)
    slot_bytes /= 2;
  return (tutti_fifo_format){protocol, UINT32_MAX >> (32 - tuning->ll_flag_bits),
                             slot_bytes / TUTTI_CACHE_LINE_PAIR * TUTTI_CACHE_LINE_PAIR};
}

static tutti_error *find_view(tutti_host_rank *rank, int index, tutti_peer_view **out_view) {
  tutti_conn_set *conn_set = rank->communicator->conn_set;
  *out_view = g_hash_table_lookup(rank->views, GINT_TO_POINTER(index));
  if (*out_view) return NULL;
  tutti_peer *owner = tutti_is_local_rank(conn_set, index) ? NULL : conn_set->peers[index];
  if (owner) {
    tutti_conn_set_address(conn_set, (tutti_link_name){index, rank->index, .kind = 0}, &(uint64_t){0});
    TUTTI_TRY(tutti_heap_map_peer(conn_set->job, owner));
  }
  *out_view = tutti_arena_new(rank->arena, tutti_peer_view, 1);
  **out_view = (tutti_peer_view){index, &rank->communicator->node->mailboxes[index],
                                 .shift = owner ? tutti_heap_shift(owner) : 0};
  g_hash_table_insert(rank->views, GINT_TO_POINTER(index), *out_view);
  return NULL;
}

tutti_error *tutti_host_find_neighbours(tutti_host_rank *rank) {
  const tutti_communicator *communicator = rank->communicator;
  tutti_peer_view **neighbours = tutti_arena_new(rank->arena, tutti_peer_view *, (size_t)communicator->size);
  int count = 0;
  for (int other = 0; other < communicator->size; other++)
    if (other != rank->index && tutti_ranks_share_memory(communicator->conn_set, rank->index, other))
      TUTTI_TRY(find_view(rank, other, &neighbours[count++]));
  rank->neighbours = neighbours;
  rank->neighbour_count = count;
  return NULL;
}

typedef struct binding {
  tutti_communicator *communicator;
  int channels;
  tutti_coll_task unbound;         /* The initial value of every task. */
  tutti_host_schedule **schedules; /* By rank. */
} binding;

static tutti_error *open_link(void *context, int rank, tutti_link_key key, void **out_link) {
  const binding *self = context;
  const tutti_fifo_format *format = &self->unbound.format;
  if (key.link == TUTTI_MAILBOX)
    return find_view(self->communicator->ranks[rank], key.from + key.to - rank, (tutti_peer_view **)out_link);
  const uint64_t link = (uint64_t)key.channel * TUTTI_MAX_LINKS + (uint64_t)key.link;
  const tutti_link_name name = {key.from, key.to, link * TUTTI_NO_PROTOCOL + format->protocol, key.channel};
  return tutti_host_find_link(self->communicator, name, format->slot_bytes, (tutti_host_link **)out_link);
}

static bool has_fifo(const tutti_bound_end *ends, int count) {
  while (count > 0 && !tutti_is_fifo(&ends[count - 1])) count--;
  return count > 0;
}

/* If a lane only sends and then only receives, its receives become a lane of their own. The sends can then run ahead
 * until the FIFOs are full, rather than wait for all peers after each slice. */
static void split_off_receives(tutti_coll_task *task) {
  tutti_host_lane *lane = &task->lanes[task->lane_count - 1];
  const tutti_bound_step *first = lane->steps;
  while (first < lane->end && !has_fifo(first->ends, first->sources)) first++;
  if (first == lane->steps || first == lane->end) return;
  for (const tutti_bound_step *step = first; step < lane->end; step++)
    if (has_fifo(step->ends + step->sources, step->targets)) return;
  task->lanes[task->lane_count++] = (tutti_host_lane){first, lane->end, first, lane->first_offset, .follows = true};
  lane->end = first;
}

/* All channels have the same peers, so they share one handshake. */
static tutti_error *take_channel(void *context, const tutti_bound_channel *channel) {
  const binding *self = context;
  tutti_coll_task *task = &self->schedules[channel->rank]->tasks[channel->root_class];
  if (channel->channel == 0) {
    *task = self->unbound;
    task->chunks = channel->chunks;
    task->handshake = channel->handshake;
    task->lanes = tutti_arena_new(self->communicator->ranks[channel->rank]->arena, tutti_host_lane,
                                  (size_t)self->channels * TUTTI_MAX_LANES);
  }
  for (const tutti_bound_lane *bound = channel->lanes; bound < channel->lanes + channel->lane_count; bound++) {
    tutti_host_lane *lane = &task->lanes[task->lane_count++];
    *lane = (tutti_host_lane){bound->steps, bound->steps + bound->step_count, bound->steps,
                              .first_offset = channel->channel * task->slice_bytes};
    if (bound->uses_scratch)
      TUTTI_TRY(tutti_host_take_memory(self->communicator, task->chunks * (int64_t)task->format.slot_bytes,
                                       (void **)&lane->scratch));
  }
  if (channel->lane_count == 1 && !channel->lanes->uses_scratch && task->format.protocol == TUTTI_SIMPLE)
    split_off_receives(task);
  return NULL;
}

static void analyze_task(tutti_arena *arena, tutti_coll_task *task, int *most_sources, int *most_targets) {
  g_autoptr(GHashTable) links = g_hash_table_new(NULL, NULL);
  for (const tutti_host_lane *lane = task->lanes; lane < task->lanes + task->lane_count; lane++)
    for (const tutti_bound_step *step = lane->steps; step < lane->end; step++) {
      *most_sources = MAX(*most_sources, step->sources);
      *most_targets = MAX(*most_targets, step->targets);
      for (const tutti_bound_end *bound = step->ends; bound < step->ends + step->sources + step->targets; bound++)
        if (tutti_is_fifo(bound) && (!tutti_link_of(bound)->is_ready || tutti_link_of(bound)->conn))
          g_hash_table_add(links, bound->link);
    }
  g_autofree gpointer *listed = g_hash_table_get_keys_as_array(links, (guint *)&task->link_count);
  task->links = tutti_arena_copy(arena, listed, (size_t)task->link_count, sizeof *listed);
}

/* A rank runs one task at a time, so its tasks share their temporary arrays. */
static tutti_error *complete_schedule(tutti_host_rank *rank, tutti_host_schedule *schedule) {
  tutti_coll_task *tasks = schedule->tasks, *end = tasks + schedule->classes.count;
  int sources = 1, targets = 1;
  for (tutti_coll_task *task = tasks; task < end; task++) analyze_task(rank->arena, task, &sources, &targets);
  tasks->sources = tutti_arena_new(rank->arena, const char *, (size_t)sources);
  tasks->targets = tutti_arena_new(rank->arena, char *, (size_t)targets);
  if (tasks->format.protocol != TUTTI_SIMPLE)
    TUTTI_TRY(tutti_host_take_memory(rank->communicator, sources * tasks->slice_bytes, (void **)&tasks->bounce));
  for (tutti_coll_task *task = tasks; task < end; task++) {
    task->sources = tasks->sources;
    task->targets = tasks->targets;
    task->bounce = tasks->bounce;
    if (rank->communicator->host->tuning.flat_schedule)
      task->flat_schedule = tutti_flat_schedule_create(rank->arena, task);
  }
  g_hash_table_add(rank->schedules, schedule);
  return NULL;
}

/* Each slice costs a wait for the other core, and a small clique has few FIFOs, so it can afford longer slots. */
static tutti_fifo_format format_of_steps(const tutti_communicator *communicator, tutti_protocol protocol) {
  tutti_fifo_format format = tutti_host_format_for(communicator, protocol);
  if (format.protocol == TUTTI_SIMPLE && !communicator->conn_set->has_network)
    format.slot_bytes *= (size_t)MAX(FULL_SLOT_RANKS / MAX(communicator->size, 2), 1);
  return format;
}

/* Binds one rank, or all local ones if `only` is NULL. */
static tutti_error *bind_ranks(tutti_communicator *communicator, const tutti_host_rank *only,
                               const tutti_host_layout *layout, tutti_host_variant variant) {
  const tutti_conn_set *conn_set = communicator->conn_set;
  const int size = communicator->size, channels = variant.choice.channels;
  const tutti_fifo_format format = format_of_steps(communicator, variant.choice.protocol);
  const int64_t slice_bytes = variant.has_peer_access && !conn_set->has_network
                                  ? DIRECT_SLOTS * (int64_t)communicator->host->tuning.slot_bytes
                                  : (int64_t)tutti_fifo_payload(&format);
  g_autofree int *memory_of = g_new0(int, size);
  g_autofree tutti_root_classes *classes = g_new0(tutti_root_classes, size);
  g_autofree tutti_host_schedule **schedules = g_new0(tutti_host_schedule *, size);
  const tutti_pattern pattern = {variant.op,
                                 variant.choice.algorithm,
                                 size,
                                 .node_of = layout->node_of,
                                 .memory_of = variant.has_peer_access ? memory_of : NULL,
                                 .source_of = layout->source_of,
                                 .has_dynamic_root = layout->has_dynamic_root && tutti_op_has_root(variant.op)};
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  for (int index = 0; index < size; index++) {
    while (variant.has_peer_access && !tutti_ranks_share_memory(conn_set, index, memory_of[index])) memory_of[index]++;
    if (only ? index != only->index : !tutti_is_local_rank(conn_set, index)) continue;
    const tutti_host_rank *rank = tutti_host_rank_of(communicator, index);
    tutti_arena_retain(rank->arena, arena);
    classes[index] = tutti_root_classes_find(rank->arena, &pattern, channels, index);
    schedules[index] = tutti_arena_new(rank->arena, tutti_host_schedule, 1);
    *schedules[index] =
        (tutti_host_schedule){tutti_host_schedule_key(layout, &variant), classes[index],
                              tutti_arena_new(rank->arena, tutti_coll_task, (size_t)classes[index].count)};
  }
  binding self = {communicator,
                  channels,
                  {.format = format, .slice_bytes = slice_bytes, .stride_bytes = channels * slice_bytes},
                  schedules};
  TUTTI_TRY(tutti_bind_steps(pattern, channels, classes,
                             &(tutti_step_binder){&self, arena, layout->is_public, open_link, take_channel}));
  for (int index = 0; index < size; index++)
    if (schedules[index]) TUTTI_TRY(complete_schedule(communicator->ranks[index], schedules[index]));
  return NULL;
}

tutti_error *tutti_host_find_schedule(tutti_host_rank *rank, const tutti_host_layout *layout,
                                      const tutti_host_variant *variant) {
  const uint64_t key = tutti_host_schedule_key(layout, variant);
  if (!g_hash_table_contains(rank->schedules, &key)) TUTTI_TRY(bind_ranks(rank->communicator, rank, layout, *variant));
  rank->recent[key % TUTTI_RECENT_SCHEDULES] = g_hash_table_lookup(rank->schedules, &key);
  return NULL;
}

/* The other end may in turn wait for any link of this one, so all are polled. */
tutti_error *tutti_host_await_links(tutti_communicator *communicator) {
  tutti_epoch *epoch = communicator->conn_set->epoch;
  for (int64_t since_us = g_get_monotonic_time();;) {
    const uint64_t arrivals = atomic_load(&epoch->job->arrivals);
    tutti_peer *awaited = NULL;
    GHashTableIter links;
    g_hash_table_iter_init(&links, communicator->links);
    for (tutti_host_link *link; g_hash_table_iter_next(&links, NULL, (void **)&link);) {
      TUTTI_TRY(tutti_host_poll_link(communicator, link));
      const bool sends = tutti_is_local_rank(communicator->conn_set, link->name.from);
      if (!link->is_ready) awaited = communicator->conn_set->peers[sends ? link->name.to : link->name.from];
    }
    if (!awaited) return NULL;
    TUTTI_TRY(tutti_await_arrival(epoch, awaited, arrivals, &since_us));
  }
}

tutti_error *tutti_host_bind_ahead(tutti_communicator *communicator, const tutti_host_layout *layout,
                                   tutti_host_variant variant) {
  int first = 0;
  while (!tutti_is_local_rank(communicator->conn_set, first)) first++;
  const uint64_t key = tutti_host_schedule_key(layout, &variant);
  if (g_hash_table_contains(tutti_host_rank_of(communicator, first)->schedules, &key)) return NULL;
  if (variant.has_peer_access) TUTTI_TRY(tutti_host_reach_peers(communicator));
  TUTTI_TRY(bind_ranks(communicator, NULL, layout, variant));
  return communicator->conn_set->is_multi_process ? tutti_host_await_links(communicator) : NULL;
}
