#include "runtime/runtime.h"

#include "base/names.h"
#include "runtime/host/host.h"

static const double default_timeout_seconds = 300;

tutti_runtime *tutti_runtime_create_on(tutti_backend *backend, const tutti_runtime_options *options) {
  tutti_runtime *runtime = g_new0(tutti_runtime, 1);
  pthread_mutex_init(&runtime->lock, NULL);
  runtime->backend = backend;
  runtime->cliques = tutti_clique_cache_create(backend, (uint64_t)g_random_int() << 32 | g_random_int());
  runtime->timeout_seconds = options->timeout_seconds > 0 ? options->timeout_seconds : default_timeout_seconds;
  runtime->pin_threads = options->pin_threads;
  return runtime;
}

tutti_error *tutti_runtime_create(const tutti_runtime_options *options, tutti_runtime **out_runtime) {
  *out_runtime = NULL;
  const tutti_runtime_options given = options ? *options : (tutti_runtime_options){0};
  if (!(given.timeout_seconds >= 0))
    return tutti_invalid("expected a timeout of 0 seconds or more, found %g", given.timeout_seconds);
  if (given.backend) TUTTI_TRY(tutti_find_name("back end", (const char *[]){"host", NULL}, given.backend, &(int){0}));
  *out_runtime = tutti_runtime_create_on(tutti_host_open(tutti_host_default_tuning()), &given);
  return NULL;
}

const char *tutti_runtime_backend(const tutti_runtime *runtime) { return runtime->backend->ops->name; }

char *tutti_runtime_list_cliques(tutti_runtime *runtime) {
  pthread_mutex_lock(&runtime->lock);
  char *text = tutti_cliques_to_text(runtime->cliques);
  pthread_mutex_unlock(&runtime->lock);
  return text;
}

void tutti_runtime_free(tutti_runtime *runtime) {
  if (!runtime) return;
  tutti_clique_cache_free(runtime->cliques);
  runtime->backend->ops->close(runtime->backend);
  pthread_mutex_destroy(&runtime->lock);
  g_free(runtime);
}
