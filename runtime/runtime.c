/* Creates and frees a runtime: joins the job, then opens the transports and the back end. */
#include "base/names.h"
#include "runtime/executor/executable.h"
#include "runtime/gpu/backend.h"
#include "runtime/host/backend.h"
#include "runtime/transport/shared_heap.h"
#include "runtime/transport/verbs_adapters.h"

static const double default_timeout_seconds = 300;

static const char *const backend_names[] = {"host", "hip", "cuda", "simt", NULL};
static tutti_backend_opener *const openers[] = {tutti_host_open, tutti_hip_open, tutti_cuda_open, tutti_simt_open};

const char *const *tutti_backend_names(void) { return backend_names; }

static bool may_use_verbs(const tutti_job *job) {
  return job->transport ? job->transport == TUTTI_VERBS : job->processes_on_host < job->exchange.processes;
}

/* Unless the caller asked for verbs or named adapters, TCP is the fallback. `notes` gets why ports go unused. */
static tutti_error *open_transports(tutti_job *job, const char *adapters, GString *notes) {
  if (job->processes_on_host > 1 && job->transport <= TUTTI_SHM)
    TUTTI_TRY(tutti_heap_create(&job->self->peer_info, job->processes_on_host, &job->heap));
  if (!may_use_verbs(job)) return NULL;
  g_autoptr(tutti_error) error = tutti_verbs_open(adapters, &job->tuning, notes, &job->verbs);
  return error && (job->transport || adapters) ? g_steal_pointer(&error) : tutti_verbs_find_rails(job, notes);
}

/* A host with no adapter at all draws no warning. */
static tutti_error *check_rails(tutti_job *job, const char *notes, const tutti_logger *logger) {
  const tutti_peer *cut_off = NULL;
  pthread_mutex_lock(&job->lock);
  for (tutti_peer **peer = job->peers; !cut_off && peer < job->peers + job->exchange.processes; peer++)
    if (*peer != job->self && tutti_transport_between(job, job->self, *peer) != TUTTI_SHM &&
        !tutti_common_rails(&job->self->peer_info, &(*peer)->peer_info, (int[TUTTI_MAX_RAILS]){0}))
      cut_off = *peer;
  pthread_mutex_unlock(&job->lock);
  if (cut_off && job->transport)
    return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "no RDMA adapter reaches %s%s; --adapters names those to try",
                      tutti_peer_label(cut_off).text, notes);
  if (cut_off && (job->verbs || *notes))
    tutti_logger_printf(logger, TUTTI_LOG_WARNING, "using TCP, because no RDMA adapter reaches %s%s",
                        tutti_peer_label(cut_off).text, notes);
  else if (*notes)
    tutti_logger_printf(logger, TUTTI_LOG_INFO, "some RDMA ports go unused%s", notes);
  return NULL;
}

static tutti_error *join_job(tutti_job *job, const tutti_runtime_options *options) {
  const tutti_job_options given = options->job ? *options->job : (tutti_job_options){0};
  if (!job->is_own) return tutti_fail(TUTTI_ERROR_RESOURCE, "cannot map a page of memory");
  g_autoptr(GString) notes = g_string_new(NULL);
  TUTTI_TRY(tutti_job_find_hosts(job, options));
  if (job->exchange.processes > 1) TUTTI_TRY(open_transports(job, given.adapters, notes));
  TUTTI_TRY(tutti_job_join(job, given.interface));
  return may_use_verbs(job) ? check_rails(job, notes->str, &options->logger) : NULL;
}

static void leave_job(tutti_job *job) {
  tutti_heap *heap = job->heap;
  tutti_verbs *verbs = job->verbs;
  tutti_job_leave(job);
  tutti_verbs_close(verbs);
  tutti_heap_free(heap);
}

static tutti_error *open_backend(int index, const tutti_runtime_options *options, tutti_job *job,
                                 tutti_backend **out_backend) {
  tutti_error *error = openers[index](options, job, out_backend);
  /* A back end that is unavailable names itself in the reason. */
  if (!error || tutti_error_code(error) == TUTTI_ERROR_UNSUPPORTED) return error;
  return tutti_error_prefix(error, "back end %s", backend_names[index]);
}

tutti_error *tutti_runtime_create(const tutti_runtime_options *options, tutti_runtime **out_runtime) {
  *out_runtime = NULL;
  tutti_runtime_options given = options ? *options : (tutti_runtime_options){0};
  TUTTI_TRY(TUTTI_CHECK_RESERVED(&given));
  TUTTI_TRY(TUTTI_CHECK_RESERVED(&given.logger));
  if (given.job) TUTTI_TRY(TUTTI_CHECK_RESERVED(given.job));
  if (given.job && given.job->exchange) TUTTI_TRY(TUTTI_CHECK_RESERVED(given.job->exchange));
  if (!(given.timeout_seconds >= 0))
    return tutti_invalid("expected a timeout of 0 seconds or more, found %g", given.timeout_seconds);
  if (given.timeout_seconds == 0) given.timeout_seconds = default_timeout_seconds;
  int index = 0;
  if (given.backend) TUTTI_TRY(tutti_find_name("back end", backend_names, given.backend, &index));
  tutti_job *job = tutti_job_create(given.timeout_seconds);
  tutti_backend *backend = NULL, *host = NULL;
  tutti_error *error = tutti_within(join_job(job, &given), "joining the job");
  if (!error) error = open_backend(index, &given, job, &backend);
  if (!error && !backend->has_host_memory) error = tutti_host_open(&(tutti_runtime_options){0}, job, &host);
  if (error) {
    if (backend) backend->ops->close(backend);
    leave_job(job);
    return error;
  }
  tutti_runtime *runtime = *out_runtime = g_new0(tutti_runtime, 1);
  pthread_mutex_init(&runtime->lock, NULL);
  runtime->name = backend_names[index];
  runtime->job = job;
  runtime->references = 1;
  runtime->backend = backend;
  runtime->host = host ? host : backend;
  runtime->cliques = tutti_clique_cache_create(backend, job, &runtime->logger);
  runtime->handlers = tutti_handlers_create();
  runtime->timeout_seconds = given.timeout_seconds;
  runtime->allow_ambiguous = given.allow_ambiguous;
  runtime->pin_threads = given.pin_threads;
  runtime->logger = given.logger;
  tutti_logger_printf(&runtime->logger, TUTTI_LOG_INFO, "process %d of %d has opened the %s back end, with %d x %s",
                      job->exchange.process, job->exchange.processes, runtime->name, backend->processor_count,
                      backend->processors->name);
  return NULL;
}

const char *tutti_runtime_backend(const tutti_runtime *runtime) { return runtime->name; }

int tutti_runtime_process(const tutti_runtime *runtime) { return runtime->job->exchange.process; }

int tutti_runtime_process_count(const tutti_runtime *runtime) { return runtime->job->exchange.processes; }

char *tutti_runtime_why_lost(tutti_runtime *runtime, int process) {
  tutti_job *job = runtime->job;
  if (process < 0 || process >= job->exchange.processes) return NULL;
  TUTTI_LOCK(&job->lock);
  return g_strdup(job->peers[process]->why_lost);
}

int tutti_runtime_processor_count(const tutti_runtime *runtime) { return runtime->backend->processor_count; }

tutti_processor_info tutti_runtime_processor(const tutti_runtime *runtime, int index) {
  return runtime->backend->processors[index];
}

tutti_link_info tutti_runtime_link(const tutti_runtime *runtime, int from, int to) {
  return runtime->backend->links[from * runtime->backend->processor_count + to];
}

char *tutti_runtime_topology(const tutti_runtime *runtime, int devices) {
  return tutti_job_topology(runtime->job, runtime->backend, MAX(devices, 1));
}

char *tutti_runtime_list_cliques(tutti_runtime *runtime) {
  TUTTI_LOCK(&runtime->lock);
  tutti_cliques_drop_lost(runtime->cliques);
  return tutti_cliques_to_text(runtime->cliques);
}

void tutti_runtime_free(tutti_runtime *runtime) {
  if (!runtime || tutti_job_is_inherited(runtime->job) || atomic_fetch_sub(&runtime->references, 1) > 1) return;
  tutti_clique_cache_free(runtime->cliques);
  tutti_handlers_clear(&runtime->handlers);
  if (runtime->host != runtime->backend) runtime->host->ops->close(runtime->host);
  runtime->backend->ops->close(runtime->backend);
  leave_job(runtime->job);
  pthread_mutex_destroy(&runtime->lock);
  g_free(runtime);
}
