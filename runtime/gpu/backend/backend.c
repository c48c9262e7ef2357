/* Opens the HIP, CUDA and simt back ends: their options, their streams and their table of operations. */
#include "runtime/gpu/backend.h"

#include "runtime/gpu/backend/collective.h"
#include "runtime/gpu/backend/detected_topology.h"
#include "runtime/gpu/backend/endpoint.h"
#include "runtime/gpu/backend/local_thunks.h"
#include "runtime/gpu/backend/plan_channels.h"
#include "runtime/gpu/drivers/simt.h"
#include "runtime/util/key_value_options.h"

static void close_backend(tutti_backend *base) {
  tutti_gpu *backend = (tutti_gpu *)base;
  tutti_gpu_proxy_free(backend->proxy);
  tutti_gpu_release_retired(backend, 1); /* A peer that takes longer must not hold this process up. */
  for (guint i = 0; i < backend->retired->len; i++)
    tutti_gpu_pool_release(&g_array_index(backend->retired, tutti_gpu_pool, i));
  g_array_unref(backend->retired);
  tutti_gpu_pool_clear(&backend->pool);
  if (!backend->is_stuck) backend->driver->ops->close(backend->driver);
  for (int gpu = 0; gpu < TUTTI_MAX_GPUS; gpu++) pthread_mutex_destroy(&backend->contexts[gpu].transfer_lock);
  pthread_mutex_destroy(&backend->lock);
  pthread_mutex_destroy(&backend->imports_lock);
  g_ptr_array_unref(backend->imports);
  g_free(backend);
}

static tutti_error *take_staging(tutti_device *opaque, int64_t bytes, char **out_memory) {
  const tutti_gpu_device *device = (const tutti_gpu_device *)opaque;
  return tutti_gpu_alloc(&device->device_set->pool, device->gpu, TUTTI_DEVICE_MEMORY, bytes, (void **)out_memory);
}

static tutti_error *write_memory(tutti_device *opaque, char *to, const void *from, int64_t bytes) {
  const tutti_gpu_device *device = (const tutti_gpu_device *)opaque;
  return tutti_gpu_upload(device->device_set->backend, device->gpu, to, from, bytes);
}

static tutti_error *read_memory(tutti_device *opaque, void *to, const char *from, int64_t bytes) {
  const tutti_gpu_device *device = (const tutti_gpu_device *)opaque;
  return tutti_gpu_download(device->device_set->backend, device->gpu, to, from, bytes);
}

static const tutti_backend_ops gpu_ops = {
    .close = close_backend,
    .topology = tutti_gpu_topology,
    .connect = tutti_gpu_connect,
    .disconnect = tutti_gpu_disconnect,
    .spare_bytes = tutti_gpu_spare_bytes,
    .open_device_set = tutti_gpu_open_device_set,
    .close_device_set = tutti_gpu_close_device_set,
    .open_device = tutti_gpu_open_device,
    .prepare = tutti_gpu_prepare,
    .prepare_move = tutti_gpu_prepare_local_thunk,
    .channels = &tutti_gpu_channel_ops,
    .take_staging = take_staging,
    .use_stream = tutti_gpu_use_stream,
    .finish_load = tutti_gpu_finish_load,
    .call_on_stream = tutti_gpu_call_on_stream,
    .stalled_in = tutti_gpu_stalled_in,
    .list_pending = tutti_gpu_list_pending,
    .heartbeat = tutti_gpu_heartbeat,
    .write = write_memory,
    .read = read_memory,
    .begin = tutti_gpu_begin_run,
    .start = tutti_gpu_start,
    .finish = tutti_gpu_finish,
    .move = tutti_gpu_run_local_thunk,
    .copy = tutti_gpu_copy,
    .wait = tutti_gpu_wait,
    .end = tutti_gpu_end_run,
};

static int place_on_host(tutti_job *job) {
  int place = 0;
  TUTTI_LOCK(&job->lock);
  for (int process = 0; process < job->exchange.process; process++)
    place += job->peers[process]->peer_info.host == job->self->peer_info.host;
  return place;
}

/* Takes ownership of the driver. */
static tutti_backend *open_on(tutti_driver *driver, tutti_gpu_tuning tuning, const tutti_runtime_options *options,
                              tutti_job *job) {
  tutti_gpu *backend = g_new0(tutti_gpu, 1);
  backend->base =
      (tutti_backend){&gpu_ops, driver->gpu_count, driver->gpus, driver->links, false, &tutti_gpu_endpoint_ops};
  backend->driver = driver;
  backend->tuning = tuning;
  backend->job = job;
  backend->retired = g_array_new(FALSE, FALSE, sizeof(tutti_gpu_pool));
  backend->place_on_host = place_on_host(job);
  backend->logger = options->logger;
  backend->proxy = tutti_gpu_proxy_create();
  backend->imports = g_ptr_array_new_with_free_func(g_free);
  backend->pool = tutti_gpu_pool_create(backend);
  /* A transfer that times out makes the back end unusable, so transfers ignore a short timeout. */
  backend->transfer_limits.timeout_seconds = MAX(options->timeout_seconds, 30);
  backend->transfer_limits.is_oversubscribed = true;
  for (int gpu = 0; gpu < TUTTI_MAX_GPUS; gpu++) pthread_mutex_init(&backend->contexts[gpu].transfer_lock, NULL);
  pthread_mutex_init(&backend->lock, NULL);
  pthread_mutex_init(&backend->imports_lock, NULL);
  return &backend->base;
}

static const tutti_gpu_tuning default_tuning = {.gpus = TUTTI_MAX_GPUS,
                                                .channels = TUTTI_MAX_CHANNELS,
                                                .slot_bytes = 256 << 10,
                                                .ll_flag_bits = 32,
                                                .dma_bytes = 16 << 20,
                                                .queue_length = 256};

/* `machine` is NULL unless the GPUs are emulated. */
static tutti_error *read_settings(const char *const *texts, tutti_gpu_tuning *tuning, tutti_simt_machine *machine) {
  enum { FOR_SIMT = 7 };
  static const char *const choices[] = {"auto", "on", "off", NULL};
  tutti_simt_machine *emulated = machine ? machine : &(tutti_simt_machine){0};
  const tutti_setting settings[] = {
      {"gpus", &tuning->gpus, 1, TUTTI_MAX_GPUS, 1, NULL},
      {"channels", &tuning->channels, 1, TUTTI_MAX_CHANNELS, 1, NULL},
      {"slot_bytes", &tuning->slot_bytes, 256, 16 << 20, 256, NULL},
      {"ll_flag_bits", &tuning->ll_flag_bits, 5, 32, 1, NULL},
      {"ll128", &tuning->ll128, .choices = choices},
      {"dma", &tuning->dma, .choices = choices},
      {"dma_bytes", &tuning->dma_bytes, 0, INT32_MAX, 1, NULL},
      {"queue_length", &tuning->queue_length, 2, 4096, TUTTI_POWERS_OF_TWO, NULL},
      {"link", &emulated->link, .choices = (const char *const[]){"xgmi", "pcie", "none", NULL}},
      {"wave", &emulated->wave, 8, 64, TUTTI_POWERS_OF_TWO, NULL},
      {"waves", &emulated->waves, 1, 4, 1, NULL},
      {"line_bytes", &emulated->line_bytes, 64, 128, 64, NULL},
      {"delay_seed", &emulated->delay_seed, 0, INT32_MAX, 1, NULL},
      {"visible", &emulated->sees_one, .choices = (const char *const[]){"all", "own", NULL}},
      {"queues", &emulated->queues, 0, TUTTI_SIMT_MAX_QUEUES, 1, NULL},
  };
  return tutti_settings_read(texts, settings, G_N_ELEMENTS(settings) - (machine ? 0 : FOR_SIMT));
}

static tutti_error *open_vendor(tutti_error *(*open_driver)(int, tutti_driver **), const tutti_runtime_options *options,
                                tutti_job *job, tutti_backend **out_backend) {
  tutti_gpu_tuning tuning = default_tuning;
  tutti_driver *driver;
  TUTTI_TRY(read_settings(options->backend_options, &tuning, NULL));
  TUTTI_TRY(open_driver(tuning.gpus, &driver));
  *out_backend = open_on(driver, tuning, options, job);
  return NULL;
}

tutti_error *tutti_hip_open(const tutti_runtime_options *options, tutti_job *job, tutti_backend **out_backend) {
  return open_vendor(tutti_hip_driver_open, options, job, out_backend);
}

tutti_error *tutti_cuda_open(const tutti_runtime_options *options, tutti_job *job, tutti_backend **out_backend) {
  return open_vendor(tutti_cuda_driver_open, options, job, out_backend);
}

/* Every GPU thread costs a CPU thread, so the emulated GPU is small by default. */
tutti_error *tutti_simt_open(const tutti_runtime_options *options, tutti_job *job, tutti_backend **out_backend) {
  tutti_gpu_tuning tuning = default_tuning;
  tutti_simt_machine machine = {.wave = 8, .waves = 1, .line_bytes = 64};
  /* In a job, devices cannot share a GPU. */
  tuning.gpus = job->exchange.processes > 1 ? CLAMP(job->processes_on_host, 8, TUTTI_MAX_GPUS) : 1;
  tuning.channels = 2;
  tuning.slot_bytes = 64 << 10;
  TUTTI_TRY(read_settings(options->backend_options, &tuning, &machine));
  machine.gpus = machine.sees_one ? 1 : tuning.gpus;
  machine.first_id = machine.sees_one ? place_on_host(job) % tuning.gpus : 0;
  machine.has_ipc = job->processes_on_host > 1;
  tutti_driver *driver;
  TUTTI_TRY(tutti_simt_driver_open(machine, &driver));
  *out_backend = open_on(driver, tuning, options, job);
  return NULL;
}
