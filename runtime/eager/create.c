/* Creates and frees communicators. */
#include <string.h>

#include "base/machine.h"
#include "runtime/eager/comm.h"

enum { MAX_LOCAL_RANKS = 1024 };

static tutti_backend *backend_of(const tutti_comm_clique *clique, int plane) {
  return plane == TUTTI_DATA_PLANE ? clique->runtime->backend : clique->runtime->host;
}

static uint64_t plane_id(const tutti_comm_clique *clique, int plane) {
  return tutti_hash_int(clique->id, (uint64_t)plane);
}

static void retire_ids(const tutti_comm_clique *clique) {
  tutti_job *job = clique->runtime->job;
  for (int plane = 0; plane < clique->plane_count; plane++) tutti_retire_messages(job, plane_id(clique, plane));
  if (clique->shrink_id) tutti_retire_messages(job, clique->shrink_id);
  tutti_retire_messages(job, clique->id);
}

void tutti_comm_clique_release(tutti_comm_clique *clique) {
  if (atomic_fetch_sub(&clique->references, 1) > 1) return;
  g_ptr_array_unref(clique->children);
  for (int plane = 0; plane < TUTTI_PLANES; plane++) {
    if (clique->communicators[plane]) backend_of(clique, plane)->ops->disconnect(clique->communicators[plane]);
    if (clique->conn_sets[plane]) clique->conn_sets[plane]->has_failed = atomic_load(&clique->limits.aborted);
    tutti_conn_set_free(clique->conn_sets[plane]);
  }
  tutti_lasting_epoch_close(&clique->epoch);
  if (!clique->is_local) retire_ids(clique);
  g_free(clique->group);
  tutti_arena_free(clique->arena);
  tutti_runtime_free(clique->runtime);
  g_free(clique);
}

/* A node is numbered by its first rank. */
static void place_ranks(tutti_comm_clique *clique, const int *processors) {
  const tutti_job *job = clique->runtime->job;
  cpu_set_t cores;
  CPU_ZERO(&cores);
  int on_host = 0;
  for (int rank = 0; rank < clique->size; rank++) {
    const tutti_peer *peer = tutti_comm_peer(clique, rank);
    int *first = &clique->node_of[rank];
    while (tutti_comm_peer(clique, *first) != peer &&
           tutti_transport_between(job, tutti_comm_peer(clique, *first), peer) != TUTTI_SHM)
      ++*first;
    if (peer->peer_info.host != job->self->peer_info.host) continue;
    CPU_OR(&cores, &cores, &peer->peer_info.cores);
    clique->processors[rank] = processors ? processors[rank] : on_host % clique->runtime->backend->processor_count;
    on_host++;
  }
  clique->limits.is_oversubscribed = on_host > (clique->is_local ? tutti_machine_cores() : CPU_COUNT(&cores));
}

static uint64_t digest_of(const tutti_comm_options *options) {
  uint64_t digest = tutti_hash_int(tutti_hash_int(options->reproducible, options->algorithm), options->protocol);
  for (int i = 0; i < options->selection_count; i++) {
    const tutti_selection *row = &options->selections[i];
    const int64_t fields[] = {row->op,          row->most_nodes, row->most_ranks_per_node,
                              row->peer_access, row->most_bytes, row->algorithm,
                              row->protocol,    row->channels,   row->is_only_reproducible};
    digest = tutti_hash_bytes(digest, fields, sizeof fields);
  }
  return digest;
}

static tutti_error *compare_options(const tutti_comm_clique *clique) {
  const uint64_t own = digest_of(&clique->options);
  g_autoptr(GPtrArray) all = NULL;
  TUTTI_TRY(tutti_check_aborted(&clique->limits));
  TUTTI_TRY(tutti_process_group_allgather(clique->group, &own, sizeof own, &all));
  for (int rank = 0; rank < clique->group->size; rank++) {
    uint64_t theirs;
    TUTTI_TRY(tutti_read_contribution(all, rank, clique->group->peers[rank], &theirs, sizeof theirs));
    if (theirs != own)
      return tutti_invalid("ranks %d and %d differ in their options reproducible, algorithm, protocol or selections",
                           MIN(rank, clique->group->self), MAX(rank, clique->group->self));
  }
  return NULL;
}

static tutti_error *connect_planes(tutti_comm_clique *clique) {
  g_autofree tutti_peer **peers = g_new(tutti_peer *, clique->size);
  int *ids = tutti_arena_new(clique->arena, int, (size_t)clique->size);
  for (int rank = 0; rank < clique->size; rank++) peers[rank] = tutti_comm_peer(clique, ids[rank] = rank);
  clique->key = (tutti_clique_key){clique->size, ids, .local_count = clique->is_local ? clique->size : 1};
  for (int plane = 0; plane < clique->plane_count; plane++) {
    tutti_backend *backend = backend_of(clique, plane);
    clique->conn_sets[plane] = tutti_conn_set_create(&clique->epoch, plane_id(clique, plane), clique->size, ids, peers);
    TUTTI_TRY(
        backend->ops->connect(backend, &clique->key, clique->conn_sets[plane], NULL, &clique->communicators[plane]));
  }
  return NULL;
}

/* The other members learn of the failure, and all report the first one. */
static tutti_error *fail_creation(tutti_comm_clique *clique, tutti_error *error) {
  tutti_comm_clique_fail(clique, error, NULL);
  return tutti_assume_error(tutti_within(tutti_comm_clique_failure(clique), "creating a communicator"));
}

tutti_error *tutti_comm_clique_create(tutti_runtime *runtime, uint64_t id, const tutti_comm_options *options,
                                      tutti_comm_members members, tutti_comm_clique **out_clique) {
  const size_t size = (size_t)members.size;
  tutti_arena *arena = tutti_arena_create();
  g_autoptr(tutti_comm_clique) clique = g_new(tutti_comm_clique, 1);
  *clique = (tutti_comm_clique){
      tutti_runtime_retain(runtime),
      1,
      id,
      members.size,
      !members.peers,
      *options,
      members.peers ? tutti_process_group_of(runtime->job, members.peers, members.size)
                    : tutti_process_group_of(runtime->job, &runtime->job->self, 1),
      .limits.timeout_seconds = options->timeout_seconds > 0 ? options->timeout_seconds : runtime->timeout_seconds,
      .node_of = tutti_arena_new(arena, int, size),
      .processors = tutti_arena_new(arena, int, size),
      .parent_ranks = members.parent_ranks ? tutti_arena_copy(arena, members.parent_ranks, size, sizeof(int)) : NULL,
      .plane_count = runtime->host == runtime->backend ? 1 : TUTTI_PLANES,
      .statuses = tutti_arena_new(arena, tutti_rank_status, members.peers ? 1 : size),
      .lock = PTHREAD_MUTEX_INITIALIZER,
      .children = g_ptr_array_new_with_free_func((GDestroyNotify)tutti_comm_clique_release),
      .arena = arena};
  clique->options.name = options->name ? tutti_arena_strdup(arena, options->name) : NULL;
  clique->options.selections =
      tutti_arena_copy(arena, options->selections, (size_t)options->selection_count, sizeof(tutti_selection));
  place_ranks(clique, members.processors);
  tutti_resolve_selections(clique);
  tutti_lasting_epoch_open(&clique->epoch, clique->group, id, &clique->limits, clique->statuses->words);
  tutti_error *error = compare_options(clique);
  if (!error) error = connect_planes(clique);
  if (error) return fail_creation(clique, error);
  *out_clique = g_steal_pointer(&clique);
  return NULL;
}

static void fail_from_backend(void *context, tutti_error *error) {
  tutti_comm_clique_fail(((tutti_comm *)context)->clique, error, NULL);
}

static tutti_error *open_endpoints(tutti_comm *comm) {
  tutti_comm_clique *clique = comm->clique;
  for (int plane = 0; plane < clique->plane_count; plane++) {
    tutti_backend *backend = backend_of(clique, plane);
    const tutti_endpoint_args args = {clique->communicators[plane],
                                      comm->rank,
                                      clique->processors,
                                      clique->node_of,
                                      &clique->limits,
                                      fail_from_backend,
                                      comm,
                                      tutti_comm_agree_on_host,
                                      &comm->timeout_seconds};
    comm->planes[plane].ops = backend->endpoint_ops;
    TUTTI_TRY(backend->endpoint_ops->open(backend, &args, &comm->planes[plane].endpoint));
  }
  comm->planes[TUTTI_HOST_PLANE] = comm->planes[clique->plane_count - 1];
  /* A process may exit as soon as it has sent, so all must have mapped its memory by then. */
  g_autoptr(tutti_error) error = tutti_process_group_allgather(clique->group, NULL, 0, NULL);
  /* Only a rank that has the communicator can abort it. Then all must have it, so that they can shrink it. */
  g_autoptr(tutti_error) cause =
      error && atomic_load(&clique->limits.aborted) ? tutti_comm_clique_failure(clique) : NULL;
  return cause && tutti_error_code(cause) == TUTTI_ERROR_ABORTED ? NULL : g_steal_pointer(&error);
}

tutti_error *tutti_comm_open(tutti_comm_clique *clique, int rank, tutti_comm **out_comm) {
  g_autoptr(tutti_comm) comm = g_new(tutti_comm, 1);
  atomic_fetch_add(&clique->references, 1);
  *comm = (tutti_comm){clique,
                       rank,
                       clique->size,
                       .status = &clique->statuses[clique->is_local ? rank : 0],
                       .timeout_seconds = clique->limits.timeout_seconds,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .groups = g_ptr_array_new_with_free_func(tutti_comm_group_free),
                       .arena = tutti_arena_create()};
  tutti_error *error = open_endpoints(comm);
  if (error) return fail_creation(clique, error);
  *out_comm = g_steal_pointer(&comm);
  return NULL;
}

void tutti_comm_free(tutti_comm *comm) {
  if (!comm || tutti_job_is_inherited(comm->clique->runtime->job)) return;
  tutti_comm_clique *clique = comm->clique;
  if (!atomic_load(&clique->limits.aborted) && !tutti_comm_drain(comm))
    tutti_comm_clique_fail(
        clique, tutti_fail(TUTTI_ERROR_LOST, "rank %d has freed the communicator while a call was pending", comm->rank),
        NULL);
  if (atomic_load(&clique->limits.aborted)) tutti_error_free(tutti_comm_fail(comm, NULL));
  for (int plane = 0; plane < clique->plane_count; plane++)
    if (comm->planes[plane].endpoint) comm->planes[plane].ops->close(comm->planes[plane].endpoint);
  atomic_store(&comm->status->has_closed, true);
  g_ptr_array_unref(comm->groups);
  tutti_arena_free(comm->arena);
  tutti_comm_clique_release(clique);
  g_free(comm);
}

static tutti_error *check_options(const tutti_runtime *runtime, const tutti_comm_options *options, int local_ranks) {
  const tutti_backend *backend = runtime->backend;
  TUTTI_TRY(tutti_check_not_inherited(runtime->job));
  TUTTI_TRY(TUTTI_CHECK_RESERVED(options));
  if (!backend->endpoint_ops)
    return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "the %s back end has no communicator", runtime->name);
  if (!(options->timeout_seconds >= 0))
    return tutti_invalid("expected a timeout of 0 seconds or more, found %g", options->timeout_seconds);
  for (int i = 0; options->processors && !backend->has_host_memory && i < local_ranks; i++)
    if (options->processors[i] < 0 || options->processors[i] >= backend->processor_count)
      return tutti_invalid("processors[%d]: expected 0..%d, found %d", i, backend->processor_count - 1,
                           options->processors[i]);
  return tutti_check_selections(options);
}

tutti_error *tutti_comm_create(tutti_runtime *runtime, const tutti_comm_options *options, tutti_comm **out_comm) {
  const tutti_comm_options given = options ? *options : (tutti_comm_options){0};
  g_autoptr(tutti_runtime) own_runtime = NULL;
  *out_comm = NULL;
  if (!runtime) {
    const tutti_runtime_options defaults = {.timeout_seconds = given.timeout_seconds, .job = &(tutti_job_options){0}};
    TUTTI_TRY(tutti_runtime_create(&defaults, &own_runtime));
    runtime = own_runtime;
  }
  TUTTI_TRY(check_options(runtime, &given, 1));
  g_autofree tutti_process_group *group = NULL;
  TUTTI_TRY(tutti_process_group_create(runtime->job, given.processes, given.process_count, &group));
  g_autofree int *processors = given.processors ? g_new0(int, group->size) : NULL;
  if (processors) processors[group->self] = *given.processors;
  const uint64_t name_id = tutti_hash_text(group->id + 1, given.name ? given.name : "");
  g_autoptr(tutti_comm_clique) clique = NULL;
  TUTTI_TRY(tutti_comm_clique_create(runtime, tutti_hash_int(name_id, tutti_next_serial(runtime->job, name_id)), &given,
                                     (tutti_comm_members){group->size, group->peers, processors, NULL}, &clique));
  return tutti_comm_open(clique, group->self, out_comm);
}

tutti_error *tutti_comm_create_local(tutti_runtime *runtime, int size, const tutti_comm_options *options,
                                     tutti_comm **out_comms) {
  const tutti_comm_options given = options ? *options : (tutti_comm_options){0};
  if (size < 1 || size > MAX_LOCAL_RANKS) return tutti_invalid("expected 1..%d ranks, found %d", MAX_LOCAL_RANKS, size);
  for (int rank = 0; rank < size; rank++) out_comms[rank] = NULL;
  if (given.processes) return tutti_invalid("a local communicator takes no list of processes");
  g_autoptr(tutti_runtime) own_runtime = NULL;
  if (!runtime) TUTTI_TRY(tutti_runtime_create(NULL, &own_runtime));
  runtime = runtime ? runtime : own_runtime;
  TUTTI_TRY(check_options(runtime, &given, size));
  const uint64_t id = tutti_hash_int(runtime->job->self->peer_info.incarnation, tutti_next_serial(runtime->job, 0));
  g_autoptr(tutti_comm_clique) clique = NULL;
  TUTTI_TRY(
      tutti_comm_clique_create(runtime, id, &given, (tutti_comm_members){size, NULL, given.processors, NULL}, &clique));
  tutti_error *error = NULL;
  for (int rank = 0; rank < size && !error; rank++) error = tutti_comm_open(clique, rank, &out_comms[rank]);
  for (int rank = 0; rank < size && error; rank++) g_clear_pointer(&out_comms[rank], tutti_comm_free);
  return error;
}

int tutti_comm_rank(const tutti_comm *comm) { return comm->rank; }
int tutti_comm_size(const tutti_comm *comm) { return comm->size; }

int tutti_comm_process_of(const tutti_comm *comm, int rank) {
  return rank < 0 || rank >= comm->size ? -1 : tutti_comm_peer(comm->clique, rank)->peer_info.process;
}

int tutti_comm_parent_rank(const tutti_comm *comm, int rank) {
  if (rank < 0 || rank >= comm->size) return -1;
  return comm->clique->parent_ranks ? comm->clique->parent_ranks[rank] : rank;
}

const char *tutti_comm_transport(const tutti_comm *comm, int rank) {
  const tutti_job *job = comm->clique->runtime->job;
  if (rank < 0 || rank >= comm->size || tutti_comm_peer(comm->clique, rank) == job->self) return NULL;
  return tutti_transport_names[tutti_transport_between(job, job->self, tutti_comm_peer(comm->clique, rank))];
}

tutti_error *tutti_comm_set_timeout(tutti_comm *comm, double seconds) {
  if (!(seconds > 0)) return tutti_invalid("expected a timeout above 0 seconds, found %g", seconds);
  atomic_store(&comm->timeout_seconds, seconds);
  return NULL;
}
