/* Binds an algorithm's steps to a GPU communicator's links, chooses their protocol and slot size, and caches the
 * result. */
#include "runtime/gpu/bind_schedule.h"

#include "runtime/gpu/interprocess_link.h"

enum { FULL_SLOT_RANKS = 8, SLOT_STEP = 256 /* A pair of the longest lines. */ };
enum { MAILBOX = -1 /* Stands for a link number. */ };

typedef struct binder {
  tutti_gpu_communicator *communicator;
  tutti_gpu_link_key fifo; /* Without its ranks and link number. */
  int rank, chunks;
  const char *advice;
} binder;

static tutti_error *bind_end(const binder *binder, tutti_end end, bool is_source, tutti_gpu_end *bound) {
  bound->end = end;
  if (end.kind == TUTTI_END_LOCAL) return NULL;
  const bool receives = is_source || end.kind == TUTTI_END_PEER;
  tutti_gpu_link_key key = end.kind == TUTTI_END_PEER || end.link == MAILBOX
                               ? (tutti_gpu_link_key){.channel = binder->fifo.channel}
                               : binder->fifo;
  key.from = receives ? end.peer : binder->rank;
  key.to = receives ? binder->rank : end.peer;
  key.link = key.protocol ? end.link : 0;
  return tutti_gpu_get_connector(binder->communicator, key, receives, &bound->connector);
}

static tutti_error *bind_lane(const binder *binder, const tutti_lane *lane, tutti_gpu_lane *bound) {
  tutti_gpu_step *steps;
  tutti_gpu_end *ends, *ends_there;
  bound->step_count = (int)lane->steps->len;
  TUTTI_TRY(tutti_gpu_stage_upload(binder->communicator, binder->rank, lane->steps->len * sizeof *steps,
                                   (void **)&bound->steps, (void **)&steps));
  TUTTI_TRY(tutti_gpu_stage_upload(binder->communicator, binder->rank, lane->ends->len * sizeof *ends,
                                   (void **)&ends_there, (void **)&ends));
  for (guint s = 0; s < lane->steps->len; s++) {
    const tutti_step *step = tutti_lane_step(lane, s);
    if (step->sources + step->targets > TUTTI_GPU_MAX_ENDS)
      return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "a step on a GPU has at most %d sources and targets, not %d; %s",
                        TUTTI_GPU_MAX_ENDS, step->sources + step->targets, binder->advice);
    steps[s] = (tutti_gpu_step){ends_there + step->first_end, step->sources, step->targets,
                                tutti_step_length_end(lane, step), tutti_step_completes(lane, step)};
    for (int i = 0; i < step->sources + step->targets; i++)
      TUTTI_TRY(bind_end(binder, tutti_step_ends(lane, step)[i], i < step->sources, &ends[step->first_end + i]));
  }
  return NULL;
}

/* The kernel runs this handshake in reverse after the steps, so only the one before them is bound. */
static tutti_error *bind_handshake(const binder *binder, const tutti_handshake *before, tutti_gpu_step *handshake) {
  const int owners = handshake->sources = (int)before->await->len,
            accessors = handshake->targets = (int)before->signal->len;
  if (owners + accessors == 0) return NULL;
  tutti_gpu_end *ends;
  TUTTI_TRY(tutti_gpu_stage_upload(binder->communicator, binder->rank, (size_t)(owners + accessors) * sizeof *ends,
                                   (void **)&handshake->ends, (void **)&ends));
  for (int i = 0; i < owners + accessors; i++) {
    const int peer = i < owners ? g_array_index(before->await, int, i) : g_array_index(before->signal, int, i - owners);
    TUTTI_TRY(bind_end(binder, tutti_fifo_on(MAILBOX, peer), i < owners, &ends[i]));
  }
  return NULL;
}

static tutti_error *bind_channel(const binder *binder, const tutti_schedule *schedule, tutti_gpu_channel *channel) {
  for (const tutti_lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++) {
    if (lane->steps->len) TUTTI_TRY(bind_lane(binder, lane, &channel->lanes[channel->lane_count++]));
    if (tutti_lane_uses_scratch(lane))
      TUTTI_TRY(tutti_gpu_alloc(&binder->communicator->pool, tutti_gpu_of_rank(binder->communicator, binder->rank),
                                TUTTI_DEVICE_MEMORY, (int64_t)binder->chunks * binder->fifo.slot_bytes,
                                (void **)&channel->scratch));
  }
  return bind_handshake(binder, &schedule->before, &channel->handshake);
}

/* Whether `holds` is true of every link between the clique's GPUs. */
static bool all_links(const tutti_gpu_communicator *communicator, bool (*holds)(const tutti_gpu *, int, int)) {
  bool is_used[TUTTI_MAX_GPUS] = {0};
  for (int rank = 0; rank < communicator->key->size; rank++) is_used[tutti_gpu_of_rank(communicator, rank)] = true;
  for (int from = 0; from < TUTTI_MAX_GPUS; from++)
    for (int to = 0; is_used[from] && to < TUTTI_MAX_GPUS; to++)
      if (is_used[to] && !holds(communicator->backend, from, to)) return false;
  return true;
}

static bool has_direct_access(const tutti_gpu *backend, int from, int to) {
  return tutti_driver_link(backend->driver, from, to)->has_direct_access;
}

bool tutti_gpu_all_have_direct_access(const tutti_gpu_communicator *communicator) {
  return !communicator->conn_set->is_multi_process && all_links(communicator, has_direct_access);
}

static bool needs_proxy(const tutti_gpu_communicator *communicator) {
  const tutti_conn_set *conn_set = communicator->conn_set;
  return conn_set->has_network || (conn_set->is_multi_process && !all_links(communicator, tutti_gpu_can_import));
}

/* LL and LL128 are for short messages, so their slots are small. Slots also shrink where a rank has many: a direct
 * algorithm has a FIFO to every rank, hierarchical has one to every rank of its node, and halving-doubling has a slot
 * of scratch for every rank. */
static int slot_bytes_for(const tutti_gpu_communicator *communicator, tutti_algorithm algorithm,
                          tutti_protocol protocol) {
  const bool is_direct = tutti_algorithm_is_direct(algorithm);
  const bool has_many_fifos = is_direct || algorithm == TUTTI_HIERARCHICAL;
  const int shrinking = is_direct ? 4 : algorithm == TUTTI_HALVING_DOUBLING ? 2 : 1;
  int bytes = communicator->backend->tuning.slot_bytes / (protocol == TUTTI_LL                        ? 16
                                                          : protocol == TUTTI_LL128 || has_many_fifos ? 4
                                                                                                      : 1);
  for (int ranks = FULL_SLOT_RANKS; ranks < communicator->key->size; ranks *= 2) bytes /= shrinking;
  return MAX(bytes / SLOT_STEP, 1) * SLOT_STEP;
}

static void choose_format(const tutti_gpu_communicator *communicator, tutti_algorithm algorithm,
                          tutti_protocol protocol, tutti_gpu_bound_schedule *bound_schedule) {
  const tutti_gpu *backend = communicator->backend;
  const int slot = slot_bytes_for(communicator, algorithm, protocol), line_pair = 2 * backend->driver->line_bytes;
  bound_schedule->format =
      (tutti_gpu_schedule){.slot_bytes = slot,
                           .ll_flag_mask = UINT32_MAX >> (32 - backend->tuning.ll_flag_bits),
                           .protocol = protocol == TUTTI_SIMPLE ? TUTTI_GPU_SIMPLE
                                       : protocol == TUTTI_LL   ? TUTTI_GPU_LL
                                                                : TUTTI_GPU_LL128,
                           .line_lanes = (uint8_t)(backend->driver->line_bytes / TUTTI_GPU_VECTOR_BYTES)};
  const bool needs_no_fifo = tutti_algorithm_is_direct(algorithm) && tutti_gpu_all_have_direct_access(communicator);
  bound_schedule->max_slice_bytes = protocol == TUTTI_LL      ? slot / 2
                                    : protocol == TUTTI_LL128 ? slot / line_pair * (line_pair - TUTTI_GPU_VECTOR_BYTES)
                                    : needs_no_fifo           ? tutti_gpu_direct_slice(backend)
                                                              : slot;
}

typedef struct bind_context {
  tutti_gpu_communicator *communicator;
  tutti_gpu_bound_schedule *bound_schedule;
  tutti_protocol protocol;
  tutti_gpu_channel **staged_uploads; /* Host copies of the schedule's `ranks`. */
  const char *advice;
} bind_context;

static tutti_error *bind_schedule(void *context, const tutti_schedules *schedules, int rank, int root_class,
                                  int channel) {
  const bind_context *builder = context;
  tutti_gpu_bound_schedule *bound_schedule = builder->bound_schedule;
  bound_schedule->chunks = schedules->chunks;
  const binder binder = {
      builder->communicator,
      {.channel = channel, .protocol = builder->protocol, .slot_bytes = bound_schedule->format.slot_bytes},
      rank,
      bound_schedule->chunks,
      builder->advice};
  return bind_channel(&binder, &schedules->ranks[rank],
                      &builder->staged_uploads[rank][root_class * bound_schedule->channels + channel]);
}

static tutti_error *bind_local_ranks(tutti_gpu_communicator *communicator, tutti_pattern pattern,
                                     tutti_protocol protocol, const char *advice,
                                     tutti_gpu_bound_schedule *bound_schedule) {
  choose_format(communicator, pattern.algorithm, protocol, bound_schedule);
  const bool all_direct = tutti_gpu_all_have_direct_access(communicator);
  g_autofree int *memory_of = g_new(int, pattern.size);
  g_autofree tutti_gpu_channel **staged_uploads = g_new(tutti_gpu_channel *, pattern.size);
  bound_schedule->classes = tutti_arena_new(communicator->arena, tutti_root_classes, (size_t)pattern.size);
  bound_schedule->ranks = tutti_arena_new(communicator->arena, const tutti_gpu_channel *, (size_t)pattern.size);
  for (int rank = 0; rank < pattern.size; rank++) {
    memory_of[rank] = all_direct                                 ? 0
                      : communicator->conn_set->is_multi_process ? rank
                                                                 : tutti_gpu_of_rank(communicator, rank);
    if (!tutti_is_local_rank(communicator->conn_set, rank)) continue;
    bound_schedule->classes[rank] =
        tutti_root_classes_find(communicator->arena, &pattern, bound_schedule->channels, rank);
    const size_t count = (size_t)bound_schedule->classes[rank].count * (size_t)bound_schedule->channels;
    TUTTI_TRY(tutti_gpu_stage_upload(communicator, rank, count * sizeof(tutti_gpu_channel),
                                     (void **)&bound_schedule->ranks[rank], (void **)&staged_uploads[rank]));
  }
  pattern.memory_of = protocol == TUTTI_SIMPLE ? memory_of : NULL;
  TUTTI_TRY(tutti_bind_schedules(pattern, bound_schedule->channels, bound_schedule->classes, bind_schedule,
                                 &(bind_context){communicator, bound_schedule, protocol, staged_uploads, advice}));
  return tutti_gpu_flush_uploads(communicator);
}

tutti_error *tutti_gpu_get_bound_schedule(tutti_call *call, int channels, const char *advice,
                                          const tutti_gpu_bound_schedule **out_schedule) {
  tutti_gpu_communicator *communicator = (tutti_gpu_communicator *)call->communicator;
  tutti_protocol protocol = call->collective->protocol;
  if (protocol != TUTTI_SIMPLE && needs_proxy(communicator)) {
    protocol = TUTTI_SIMPLE;
    call->why_simple = TUTTI_NETWORK_IS_SIMPLE;
  } else if (protocol == TUTTI_LL128 && !all_links(communicator, tutti_gpu_allows_ll128)) {
    protocol = TUTTI_SIMPLE;
    call->why_simple = communicator->backend->tuning.ll128 ? "the option ll128 is off"
                                                           : "a link is not known to keep LL128's lines whole";
  }
  g_autoptr(GBytes) identity = tutti_call_identity(call, protocol, channels);
  *out_schedule = g_hash_table_lookup(communicator->bound_schedules, identity);
  if (*out_schedule) return NULL;
  tutti_gpu_bound_schedule *bound_schedule = tutti_arena_new(communicator->arena, tutti_gpu_bound_schedule, 1);
  bound_schedule->channels = channels;
  TUTTI_TRY(bind_local_ranks(communicator, call->pattern, protocol, advice, bound_schedule));
  g_hash_table_insert(communicator->bound_schedules, g_steal_pointer(&identity), bound_schedule);
  *out_schedule = bound_schedule;
  return NULL;
}

static tutti_error *make_local_schedule(tutti_gpu *backend, int gpu, int sources,
                                        const tutti_gpu_channel **out_channels) {
  const tutti_gpu_end ends[] = {{NULL, tutti_input(0)}, {NULL, tutti_output(0)}};
  tutti_gpu_step step = {NULL, sources, 1, tutti_output(0), false};
  tutti_gpu_channel channels[TUTTI_MAX_CHANNELS] = {{.lane_count = 1, .lanes = {{NULL, 1}}}};
  TUTTI_TRY(tutti_gpu_alloc_copy(&backend->pool, gpu, &ends[1 - sources], (1 + sources) * (int64_t)sizeof *ends,
                                 (const void **)&step.ends));
  TUTTI_TRY(tutti_gpu_alloc_copy(&backend->pool, gpu, &step, sizeof step, (const void **)&channels->lanes->steps));
  for (int i = 1; i < TUTTI_MAX_CHANNELS; i++) channels[i] = channels[0];
  return tutti_gpu_alloc_copy(&backend->pool, gpu, channels, sizeof channels, (const void **)out_channels);
}

tutti_error *tutti_gpu_make_local_schedules(tutti_gpu *backend, int gpu) {
  TUTTI_TRY(make_local_schedule(backend, gpu, 1, &backend->contexts[gpu].copy_channels));
  return make_local_schedule(backend, gpu, 0, &backend->contexts[gpu].clear_channels);
}
