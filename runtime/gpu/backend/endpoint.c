/* Opens a communicator's ranks on GPUs, puts their calls into streams, and reports how those end. */
#include "runtime/gpu/backend/endpoint.h"

#include "runtime/gpu/kernel_launcher.h"
#include "runtime/gpu/windows.h"

/* Its lock guards the rest. */
typedef struct rank_set {
  tutti_gpu_device_set set;
  tutti_wait_limits limits; /* With the timeout of its latest call. */
  tutti_gpu_launch_group group;
  uint64_t progress; /* Counts the polls that found any. */
} rank_set;

struct tutti_gpu_ranks {
  tutti_gpu_communicator *communicator;
  bool share_gpus; /* Then they have one set. Otherwise each has its own. */
  GPtrArray *sets;
  rank_set **set_of; /* By rank. */
  atomic_bool is_cancelled;
};

static rank_set *set_of(const tutti_gpu_endpoint *self) { return (rank_set *)self->device->device_set; }

static void free_set(gpointer data) {
  rank_set *gone = data;
  tutti_gpu_device_set_clear(&gone->set);
  g_free(gone);
}

static void free_ranks(gpointer data) {
  tutti_gpu_ranks *ranks = data;
  g_ptr_array_unref(ranks->sets);
  g_free(ranks->set_of);
  g_free(ranks);
}

/* Ranks that share a GPU are launched together, so they share a stream for it too. */
static tutti_error *add_set(tutti_gpu_ranks *ranks, int first, int count) {
  tutti_gpu_communicator *communicator = ranks->communicator;
  const int size = communicator->key->size;
  int max_channels = communicator->reach.max_channels;
  tutti_gpu_device_set_args args = {count, communicator->gpus + first, .streams = 1U << TUTTI_MAIN_STREAM};
  TUTTI_TRY(tutti_gpu_fit_channels(communicator->backend, &args, &max_channels));
  rank_set *added = g_new0(rank_set, 1);
  g_ptr_array_add(ranks->sets, added);
  added->limits = (tutti_wait_limits){.timeout_seconds = communicator->backend->transfer_limits.timeout_seconds,
                                      .is_oversubscribed = true};
  args.limits = &added->limits;
  TUTTI_TRY(tutti_gpu_device_set_init(&added->set, communicator->backend, &args, max_channels));
  tutti_gpu_serve_links(&added->set, communicator);
  added->group = (tutti_gpu_launch_group){NULL, communicator->key,
                                          tutti_arena_new(added->set.arena, tutti_gpu_device *, (size_t)size),
                                          ranks->share_gpus, NULL};
  for (int i = 0; i < count; i++) {
    tutti_gpu_device *device = added->group.devices[first + i] = &added->set.devices[i];
    tutti_gpu_launcher *launcher = tutti_gpu_launcher_of(device, TUTTI_MAIN_STREAM);
    ranks->set_of[first + i] = added;
    if (ranks->share_gpus && !launcher->stream)
      TUTTI_TRY(tutti_gpu_create(&added->set.pool, device->gpu, TUTTI_STREAM, &launcher->stream));
  }
  return NULL;
}

static tutti_error *set_up_ranks(tutti_gpu_clique *clique, const int *gpus, tutti_gpu_ranks *ranks) {
  const int size = clique->key->size;
  bool is_used[TUTTI_MAX_GPUS] = {0};
  for (int rank = 0; rank < size; rank++) {
    if (!tutti_is_local_rank(clique->conn_set, rank)) continue;
    TUTTI_TRY(tutti_gpu_set_up(clique->backend, gpus[rank]));
    ranks->share_gpus |= is_used[gpus[rank]];
    is_used[gpus[rank]] = true;
  }
  if (ranks->share_gpus && clique->conn_set->is_multi_process)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "across processes each rank needs a GPU of its own");
  TUTTI_TRY(tutti_gpu_get_communicator(clique, gpus, 0, &ranks->communicator));
  if (ranks->share_gpus) return add_set(ranks, 0, size);
  for (int rank = 0; rank < size; rank++)
    if (tutti_is_local_rank(clique->conn_set, rank)) TUTTI_TRY(add_set(ranks, rank, 1));
  return NULL;
}

/* The first local rank sets up all. */
static tutti_error *find_ranks(tutti_gpu_clique *clique, const int *gpus, tutti_gpu_ranks **out_ranks) {
  TUTTI_LOCK(&clique->lock);
  if (!clique->client) {
    tutti_gpu_ranks *ranks = g_new0(tutti_gpu_ranks, 1);
    ranks->sets = g_ptr_array_new_with_free_func(free_set);
    ranks->set_of = g_new0(rank_set *, clique->key->size);
    tutti_error *error = set_up_ranks(clique, gpus, ranks);
    if (error) free_ranks(ranks);
    TUTTI_TRY(error);
    clique->client = ranks;
    clique->free_client = free_ranks;
  }
  *out_ranks = clique->client;
  return NULL;
}

/* Why the set's kernels are aborted. It needs the set's lock. */
static tutti_error *explain_abort(const tutti_gpu_endpoint *self) {
  const tutti_gpu_device_set *set = self->device->device_set;
  TUTTI_TRY(tutti_error_copy(set->proxy_error));
  for (int i = 0; i < set->device_count; i++) TUTTI_TRY(tutti_gpu_explain_unexpected(&set->devices[i]));
  if (self->args.limits->aborted || self->ranks->is_cancelled)
    return tutti_fail(TUTTI_ERROR_ABORTED, "the communicator was aborted");
  const tutti_gpu_location where = tutti_gpu_locate(self->device);
  g_autofree char *awaited =
      where.awaited_rank < 0 ? g_strdup("") : g_strdup_printf(" for rank %d", where.awaited_rank);
  return tutti_fail(TUTTI_ERROR_TIMEOUT, "rank %d has waited%s in %s on its GPU, with no progress in %g s",
                    self->args.rank, awaited, where.tag.name ? where.tag.name : "a call", set->limits->timeout_seconds);
}

/* Takes the error. A kernel reports its reason before it ends, so that is waited for. */
static tutti_error *root_cause(const tutti_gpu_endpoint *self, tutti_error *error) {
  tutti_gpu_device_set *set = self->device->device_set;
  if (!error || !tutti_gpu_is_aborted(set)) return error;
  tutti_error_free(error);
  TUTTI_LOCK(&set->lock);
  tutti_gpu_stop(set);
  return explain_abort(self);
}

/* For the proxy. No thread of the caller may be there to pass an abort on to the kernels, or to notice theirs. */
static void watch(void *context, G_GNUC_UNUSED tutti_gpu_proxy_pass *pass) {
  tutti_gpu_endpoint *self = context;
  tutti_gpu_device_set *set = self->device->device_set;
  if (self->args.limits->aborted) tutti_gpu_set_abort_flag(set);
  if (self->has_reported_failure || self->args.limits->aborted || self->ranks->is_cancelled ||
      !tutti_gpu_is_aborted(set) || pthread_mutex_trylock(&set->lock) != 0)
    return;
  tutti_error *error = tutti_gpu_has_running_kernels(set) ? NULL : explain_abort(self);
  pthread_mutex_unlock(&set->lock);
  self->has_reported_failure = error != NULL;
  if (error) self->args.fail(self->args.context, error);
}

static void close_endpoint(tutti_endpoint *opaque) {
  tutti_gpu_endpoint *self = (tutti_gpu_endpoint *)opaque;
  tutti_gpu_proxy_remove(self->communicator->backend->proxy, self);
  tutti_gpu_pool_clear(&self->pool);
  tutti_gpu_pool_clear(&self->window_pool);
  g_hash_table_unref(self->kinds_seen);
  g_array_unref(self->windows);
  g_ptr_array_unref(self->regions);
  pthread_mutex_destroy(&self->lock);
  g_free(self);
}

static tutti_error *open_endpoint(tutti_backend *base, const tutti_endpoint_args *args, tutti_endpoint **out_endpoint) {
  tutti_gpu *backend = (tutti_gpu *)base;
  tutti_gpu_ranks *ranks = NULL;
  TUTTI_TRY(find_ranks((tutti_gpu_clique *)args->communicator, args->processors, &ranks));
  const rank_set *set = ranks->set_of[args->rank];
  tutti_gpu_endpoint *self = g_new(tutti_gpu_endpoint, 1);
  *self = (tutti_gpu_endpoint){*args,
                               ranks,
                               ranks->communicator,
                               set->group.devices[args->rank],
                               &set->group,
                               set->set.max_channels,
                               .pool = tutti_gpu_pool_create(backend),
                               .kinds_seen = g_hash_table_new(NULL, NULL),
                               .windows = g_array_new(FALSE, FALSE, sizeof(tutti_gpu_window)),
                               .regions = g_ptr_array_new_with_free_func(g_atomic_rc_box_release),
                               .window_pool = tutti_gpu_pool_create(backend)};
  pthread_mutex_init(&self->lock, NULL);
  tutti_error *error = tutti_gpu_connect_neighbours(self);
  if (!error) error = tutti_gpu_proxy_add(backend->proxy, watch, self);
  if (error) close_endpoint((tutti_endpoint *)self);
  *out_endpoint = error ? NULL : (tutti_endpoint *)self;
  return error;
}

static tutti_error *check_supported(const tutti_gpu_endpoint *self, const tutti_comm_call *calls, int count,
                                    const void *stream) {
  if (stream && self->ranks->share_gpus)
    return tutti_fail(TUTTI_ERROR_UNSUPPORTED,
                      "ranks that share a GPU are launched together, so their calls take no stream; pass NULL, or give "
                      "each rank a GPU of its own");
  for (const tutti_comm_call *call = calls; call < calls + count; call++)
    if (call->kind == TUTTI_CALL_RECV && (call->peer == TUTTI_ANY_SOURCE || call->tag == TUTTI_ANY_TAG))
      return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "on a GPU, a receive must name its source and its tag");
  return NULL;
}

static tutti_error *choose_stream(tutti_gpu_endpoint *self, void *stream) {
  if (!stream && !self->own_stream && !self->ranks->share_gpus)
    TUTTI_TRY(tutti_gpu_create(&self->pool, self->device->gpu, TUTTI_STREAM, &self->own_stream));
  TUTTI_LOCK(&self->device->device_set->lock);
  set_of(self)->limits.timeout_seconds = *self->args.timeout_seconds;
  if (self->ranks->share_gpus) return NULL;
  return tutti_gpu_switch_stream(self->communicator->backend->driver,
                                 tutti_gpu_launcher_of(self->device, TUTTI_MAIN_STREAM),
                                 stream ? stream : self->own_stream);
}

/* A ticket is the number of the device's items up to the last of its calls. */
static tutti_error *launch(const tutti_gpu_endpoint *self, tutti_ticket **out_ticket) {
  tutti_gpu_device *device = self->device;
  TUTTI_LOCK(&device->device_set->lock);
  if (out_ticket) *out_ticket = (tutti_ticket *)(uintptr_t)device->queues[TUTTI_MAIN_STREAM].enqueued;
  return self->ranks->share_gpus ? tutti_gpu_launch_ready(device->device_set, &(bool){false})
                                 : tutti_gpu_block_until(device, TUTTI_NEEDS_LAUNCHES);
}

static tutti_error *enqueue_calls(tutti_gpu_endpoint *self, const tutti_comm_call *calls, int count, void *stream,
                                  tutti_ticket **out_ticket) {
  TUTTI_LOCK(&self->lock);
  TUTTI_TRY(choose_stream(self, stream));
  tutti_gpu_forget_freed_windows(self);
  for (const tutti_comm_call *call = calls; call < calls + count; call++)
    if (call->kind != TUTTI_CALL_SEND && call->kind != TUTTI_CALL_RECV)
      TUTTI_TRY(tutti_gpu_enqueue_collective(self, call));
  TUTTI_TRY(tutti_gpu_enqueue_transfers(self, TUTTI_GPU_USER_PIPES, calls, count));
  return launch(self, out_ticket);
}

/* Once something is enqueued, no error may say that nothing has started. */
static tutti_error *enqueue(tutti_endpoint *opaque, const tutti_comm_call *calls, int count, void *stream,
                            tutti_ticket **out_ticket) {
  tutti_gpu_endpoint *self = (tutti_gpu_endpoint *)opaque;
  TUTTI_TRY(check_supported(self, calls, count, stream));
  g_autoptr(tutti_error) error = root_cause(self, enqueue_calls(self, calls, count, stream, out_ticket));
  if (!error || tutti_error_code(error) != TUTTI_ERROR_UNSUPPORTED) return g_steal_pointer(&error);
  return tutti_fail(TUTTI_ERROR_RESOURCE, "%s", tutti_error_message(error));
}

/* The last call is done only once the proxy has sent its data, since the process may then exit. */
static tutti_error *poll_device(tutti_gpu_endpoint *self, uint64_t items, tutti_poll *out_poll) {
  rank_set *set = set_of(self);
  bool progressed = false;
  TUTTI_LOCK(&set->set.lock);
  TUTTI_TRY(tutti_gpu_poll(&set->set, &progressed, &(bool){false}));
  if (self->ranks->share_gpus) TUTTI_TRY(tutti_gpu_launch_ready(&set->set, &progressed));
  set->progress += progressed;
  const uint64_t all = self->device->queues[TUTTI_MAIN_STREAM].enqueued;
  const bool has_ended = tutti_gpu_are_complete(self->device, TUTTI_MAIN_STREAM, items ? items : all),
             is_sending = has_ended && (!items || items == all) && tutti_gpu_unsent_target(&set->set) >= 0;
  *out_poll =
      (tutti_poll){has_ended && !is_sending, set->progress != self->progress_seen, .is_only_sending = is_sending};
  self->progress_seen = set->progress;
  return NULL;
}

static tutti_error *poll_endpoint(tutti_endpoint *opaque, tutti_ticket *ticket, tutti_poll *out_poll) {
  tutti_gpu_endpoint *self = (tutti_gpu_endpoint *)opaque;
  return root_cause(self, poll_device(self, (uintptr_t)ticket, out_poll));
}

static tutti_stall find_stall(tutti_endpoint *opaque, G_GNUC_UNUSED tutti_ticket *ticket) {
  const tutti_gpu_endpoint *self = (tutti_gpu_endpoint *)opaque;
  TUTTI_LOCK(&self->device->device_set->lock);
  const tutti_gpu_location where = tutti_gpu_locate(self->device);
  const tutti_gpu_transfer *transfer = where.tag.transfer;
  const int target = where.stage == TUTTI_GPU_NOT_ARRIVED ? tutti_gpu_unsent_target(self->device->device_set) : -1;
  const uint64_t last = self->device->queues[TUTTI_MAIN_STREAM].enqueued - 1;
  if (target >= 0) return (tutti_stall){tutti_gpu_item_at(self->device, TUTTI_MAIN_STREAM, last)->tag.summary, target};
  if (where.awaited_rank >= 0 || !transfer) return (tutti_stall){where.tag.summary, where.awaited_rank};
  return (tutti_stall){where.tag.summary, transfer->in ? transfer->source : transfer->target};
}

/* The kernels of the other local ranks may access this one's buffers too. */
static void cancel(tutti_endpoint *opaque) {
  tutti_gpu_ranks *ranks = ((tutti_gpu_endpoint *)opaque)->ranks;
  ranks->is_cancelled = true;
  for (guint i = 0; i < ranks->sets->len; i++) tutti_gpu_set_abort_flag(ranks->sets->pdata[i]);
  for (guint i = 0; i < ranks->sets->len; i++) {
    tutti_gpu_device_set *set = ranks->sets->pdata[i];
    TUTTI_LOCK(&set->lock);
    tutti_gpu_stop(set);
  }
}

const tutti_endpoint_ops tutti_gpu_endpoint_ops = {
    .open = open_endpoint,
    .close = close_endpoint,
    .enqueue = enqueue,
    .poll = poll_endpoint,
    .stall = find_stall,
    .cancel = cancel,
    .allocate = tutti_gpu_allocate_region,
    .register_memory = tutti_gpu_register_region,
    .free_region = tutti_gpu_free_region,
};
