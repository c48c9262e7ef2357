/* Lays an algorithm's bound steps out in GPU memory, and chooses their protocol and slot size. */
#include "runtime/gpu/bind_schedule.h"

#include "runtime/gpu/kernel_work.h"

enum { FULL_SLOT_RANKS = 8, SLOT_STEP = 256 /* A pair of the longest lines. */ };
enum { MOST_WINDOW_RANKS = TUTTI_MAX_GPUS /* The handshake for windows has a mailbox for every pair. */ };

typedef struct layout {
  tutti_gpu_communicator *communicator;
  const tutti_gpu_schedule_args *args;
  tutti_gpu_bound_schedule *bound_schedule;
  bool has_full_handshake;    /* It joins all ranks. */
  tutti_gpu_channel **staged; /* By rank: the host's copy of its channels. */
} layout;

static tutti_error *open_link(void *context, int rank, tutti_link_key link, void **out_link) {
  const layout *self = context;
  tutti_gpu_link_key key = {.link = link};
  if (link.link != TUTTI_MAILBOX)
    key = (tutti_gpu_link_key){link, self->args->protocol, self->bound_schedule->format.slot_bytes};
  return tutti_gpu_get_connector(self->communicator, key, rank == link.to, (tutti_gpu_connector **)out_link);
}

static tutti_error *lay_out_ends(const layout *self, int rank, const tutti_bound_end *bound, int count,
                                 const tutti_gpu_end **out_ends) {
  tutti_gpu_end *ends;
  TUTTI_TRY(tutti_gpu_stage_upload(self->communicator, rank, (size_t)count * sizeof *ends, (void **)out_ends,
                                   (void **)&ends));
  for (int i = 0; i < count; i++) {
    const tutti_end end = bound[i].end;
    ends[i] =
        (tutti_gpu_end){bound[i].link, end, self->communicator->gpus[end.kind == TUTTI_END_LOCAL ? rank : end.peer]};
  }
  return NULL;
}

static tutti_error *lay_out_lane(const layout *self, int rank, const tutti_bound_lane *bound, tutti_gpu_lane *lane) {
  tutti_gpu_step *steps;
  const tutti_gpu_end *ends;
  lane->step_count = bound->step_count;
  TUTTI_TRY(tutti_gpu_stage_upload(self->communicator, rank, (size_t)bound->step_count * sizeof *steps,
                                   (void **)&lane->steps, (void **)&steps));
  TUTTI_TRY(lay_out_ends(self, rank, bound->ends, bound->end_count, &ends));
  for (int i = 0; i < bound->step_count; i++) {
    const tutti_bound_step *step = &bound->steps[i];
    if (step->sources + step->targets > TUTTI_GPU_MAX_ENDS)
      return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "a step on a GPU has at most %d sources and targets, not %d; %s",
                        TUTTI_GPU_MAX_ENDS, step->sources + step->targets, self->args->advice);
    steps[i] = (tutti_gpu_step){ends + (step->ends - bound->ends), step->sources, step->targets, step->length_from,
                                step->completes};
  }
  return NULL;
}

static tutti_error *lay_out_handshake(layout *self, const tutti_bound_channel *bound, tutti_gpu_step *out_handshake) {
  const int size = self->args->pattern.size, rank = bound->rank;
  tutti_bound_step handshake = bound->handshake;
  g_autofree tutti_bound_end *to_all = self->has_full_handshake ? g_new(tutti_bound_end, 2 * (size - 1)) : NULL;
  if (self->has_full_handshake) handshake = (tutti_bound_step){to_all, size - 1, .targets = size - 1};
  for (int i = 0; self->has_full_handshake && i < 2 * (size - 1); i++) {
    const int peer = (rank + 1 + i % (size - 1)) % size;
    const bool is_source = i < size - 1;
    to_all[i].end = tutti_fifo_on(TUTTI_MAILBOX, peer);
    TUTTI_TRY(open_link(
        self, rank, (tutti_link_key){is_source ? peer : rank, is_source ? rank : peer, bound->channel, TUTTI_MAILBOX},
        &to_all[i].link));
  }
  *out_handshake = (tutti_gpu_step){.sources = handshake.sources, .targets = handshake.targets};
  const int count = handshake.sources + handshake.targets;
  return count ? lay_out_ends(self, rank, handshake.ends, count, &out_handshake->ends) : NULL;
}

static tutti_error *take_channel(void *context, const tutti_bound_channel *bound) {
  layout *self = context;
  tutti_gpu_channel *channel = &self->staged[bound->rank][bound->root_class * self->args->channels + bound->channel];
  self->bound_schedule->chunks = bound->chunks;
  channel->lane_count = bound->lane_count;
  for (int i = 0; i < bound->lane_count; i++) {
    TUTTI_TRY(lay_out_lane(self, bound->rank, &bound->lanes[i], &channel->lanes[i]));
    if (bound->lanes[i].uses_scratch)
      TUTTI_TRY(tutti_gpu_alloc(&self->communicator->pool, self->communicator->gpus[bound->rank], TUTTI_DEVICE_MEMORY,
                                (int64_t)bound->chunks * self->bound_schedule->format.slot_bytes,
                                (void **)&channel->scratch));
  }
  return lay_out_handshake(self, bound, &channel->handshake);
}

static tutti_error *lay_out(layout self, const int *memory_of, const tutti_gpu_channel ***out_ranks) {
  tutti_pattern pattern = self.args->pattern;
  const tutti_root_classes *classes = self.bound_schedule->classes;
  g_autofree tutti_gpu_channel **staged = self.staged = g_new(tutti_gpu_channel *, pattern.size);
  g_autoptr(tutti_arena) scratch = tutti_arena_create();
  *out_ranks = tutti_arena_new(self.communicator->arena, const tutti_gpu_channel *, (size_t)pattern.size);
  for (int rank = 0; rank < pattern.size; rank++)
    if (classes[rank].count)
      TUTTI_TRY(tutti_gpu_stage_upload(self.communicator, rank,
                                       (size_t)classes[rank].count * (size_t)self.args->channels * sizeof **staged,
                                       (void **)&(*out_ranks)[rank], (void **)&staged[rank]));
  pattern.memory_of = memory_of;
  return tutti_bind_steps(
      pattern, self.args->channels, classes,
      &(tutti_step_binder){&self, scratch, self.args->only_root_has_output, open_link, take_channel});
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
  const bool needs_no_fifo = bound_schedule->is_direct && !communicator->spans_gpus;
  bound_schedule->max_slice_bytes = protocol == TUTTI_LL      ? slot / 2
                                    : protocol == TUTTI_LL128 ? slot / line_pair * (line_pair - TUTTI_GPU_VECTOR_BYTES)
                                    : needs_no_fifo           ? tutti_gpu_direct_slice(backend)
                                                              : slot;
}

/* Ranks on one GPU can access all of each other's memory. Other ranks can access only windows, so their direct steps
 * come with a fallback. */
static tutti_error *make_bound_schedule(tutti_gpu_communicator *communicator, const void *opaque,
                                        const void **out_made) {
  const tutti_gpu_schedule_args *args = opaque;
  const tutti_pattern *pattern = &args->pattern;
  tutti_gpu_bound_schedule *bound_schedule = tutti_arena_new(communicator->arena, tutti_gpu_bound_schedule, 1);
  *out_made = bound_schedule;
  bound_schedule->channels = args->channels;
  bound_schedule->is_direct = args->has_windows || (tutti_algorithm_is_direct(pattern->algorithm) &&
                                                    args->protocol == TUTTI_SIMPLE && !communicator->spans_gpus);
  choose_format(communicator, pattern->algorithm, args->protocol, bound_schedule);
  g_autofree int *memory_of = g_new0(int, pattern->size);
  bound_schedule->classes = tutti_arena_new(communicator->arena, tutti_root_classes, (size_t)pattern->size);
  for (int rank = 0; rank < pattern->size; rank++) {
    if (!bound_schedule->is_direct)
      memory_of[rank] = communicator->conn_set->is_multi_process ? rank : communicator->gpus[rank];
    if (tutti_gpu_is_local(communicator, rank))
      bound_schedule->classes[rank] = tutti_root_classes_find(communicator->arena, pattern, args->channels, rank);
  }
  TUTTI_TRY(lay_out((layout){communicator, args, bound_schedule, args->has_windows, NULL},
                    args->protocol == TUTTI_SIMPLE ? memory_of : NULL, &bound_schedule->ranks));
  if (!args->has_windows) return NULL;
  return lay_out((layout){communicator, args, bound_schedule, false, NULL}, NULL, &bound_schedule->fallbacks);
}

const char *tutti_gpu_why_simple(const tutti_gpu_communicator *communicator, tutti_protocol protocol) {
  if (protocol != TUTTI_SIMPLE && !communicator->reach.needs_no_proxy) return TUTTI_NETWORK_IS_SIMPLE;
  if (protocol != TUTTI_LL128 || communicator->reach.allows_ll128) return NULL;
  return communicator->backend->tuning.ll128 ? "the option ll128 is off"
                                             : "a link is not known to keep LL128's lines whole";
}

static GBytes *identity_of(const tutti_gpu_schedule_args *args) {
  const tutti_pattern *pattern = &args->pattern;
  const int choices[] = {(int)pattern->op,          (int)pattern->algorithm, (int)args->protocol,       args->channels,
                         pattern->has_dynamic_root, args->has_windows,       args->only_root_has_output};
  const guint bytes = (guint)pattern->size * sizeof(int);
  GByteArray *identity = g_byte_array_append(g_byte_array_new(), (const guint8 *)choices, sizeof choices);
  if (pattern->node_of) g_byte_array_append(identity, (const guint8 *)pattern->node_of, bytes);
  if (pattern->source_of) g_byte_array_append(identity, (const guint8 *)pattern->source_of, bytes);
  return g_byte_array_free_to_bytes(identity);
}

tutti_error *tutti_gpu_get_bound_schedule(tutti_gpu_communicator *communicator, tutti_gpu_schedule_args args,
                                          const tutti_gpu_bound_schedule **out_schedule) {
  if (tutti_gpu_why_simple(communicator, args.protocol)) args.protocol = TUTTI_SIMPLE;
  args.channels = CLAMP(args.channels, 1, communicator->reach.max_channels);
  args.has_windows &= tutti_algorithm_is_direct(args.pattern.algorithm) && args.protocol == TUTTI_SIMPLE &&
                      communicator->reach.has_direct_access && communicator->spans_gpus &&
                      args.pattern.size <= MOST_WINDOW_RANKS;
  g_autoptr(GBytes) identity = identity_of(&args);
  return tutti_gpu_find_or_make(communicator, identity, make_bound_schedule, &args, (const void **)out_schedule);
}

void tutti_gpu_set_root(const tutti_gpu_bound_schedule *bound_schedule, int rank, int root, tutti_gpu_work *work) {
  const size_t first =
      (size_t)bound_schedule->channels * (size_t)tutti_root_class_of(&bound_schedule->classes[rank], root);
  work->schedule.channels = bound_schedule->ranks[rank] + first;
  work->schedule.fallback = bound_schedule->fallbacks ? bound_schedule->fallbacks[rank] + first : NULL;
}

tutti_gpu_work tutti_gpu_bound_work(const tutti_gpu_bound_schedule *bound_schedule, int rank, tutti_chunking chunking,
                                    tutti_gpu_arithmetic arithmetic, uint64_t signature) {
  tutti_gpu_schedule format = bound_schedule->format;
  format.arithmetic = arithmetic;
  format.signature = format.expected_signature = signature;
  tutti_gpu_work work =
      tutti_gpu_schedule_work(format, chunking, bound_schedule->channels, bound_schedule->max_slice_bytes);
  tutti_gpu_set_root(bound_schedule, rank, 0, &work);
  return work;
}

bool tutti_gpu_wants_dma(const tutti_gpu_communicator *communicator, const tutti_gpu_bound_schedule *bound_schedule,
                         tutti_op op, int64_t piece_bytes) {
  const tutti_gpu_tuning *tuning = &communicator->backend->tuning;
  if (!bound_schedule->is_direct || tutti_op_reduces(op) || op == TUTTI_RAGGED_ALL_TO_ALL) return false;
  if (tuning->dma) return tuning->dma == TUTTI_GPU_ON;
  return piece_bytes == INT64_MAX || (communicator->spans_gpus && piece_bytes >= tuning->dma_bytes);
}

static tutti_error *make_local_schedule(tutti_gpu *backend, int gpu, int sources,
                                        const tutti_gpu_channel **out_channels) {
  const tutti_gpu_end ends[] = {{NULL, tutti_input(0), gpu}, {NULL, tutti_output(0), gpu}};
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
