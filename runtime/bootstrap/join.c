/* Joining and leaving a job. Joining takes two rounds through the key-value exchange. The first finds out who shares
 * a host, which decides what each process opens and where it listens. The second exchanges the peer infos.
 * The verbs transport adds a round between them. */
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/names.h"
#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/launcher.h"
#include "runtime/util/key_value_options.h"

enum { HEARTBEATS_PER_TIMEOUT = 8, MIN_HEARTBEAT_US = 10000, MAX_PROCESSES = 1 << 20 };

G_STATIC_ASSERT(sizeof(tutti_peer_info) / 3 * 4 + 5 < TUTTI_EXCHANGE_VALUE_BYTES);

static tutti_error *read_options(tutti_job *job, const tutti_job_options *options) {
  int transport = TUTTI_ANY_TRANSPORT;
  if (options->transport)
    TUTTI_TRY(tutti_find_name("transport", tutti_transport_names, options->transport, &transport));
  job->transport = (tutti_transport)transport;
  tutti_network_tuning *tuning = &job->tuning;
  *tuning = (tutti_network_tuning){256 << 10,       .gid_index = -1,          .ack_timeout = 20,
                                   .retries = 7,    .largest_write = 1 << 30, .relaxed_ordering = 1,
                                   .probe_ms = 2000};
  const tutti_setting settings[] = {
      {"slot_bytes", &tuning->slot_bytes, 256, 64 << 20, 256, NULL},
      {"gid_index", &tuning->gid_index, -1, 255, 1, NULL},
      {"service_level", &tuning->service_level, 0, 15, 1, NULL},
      {"traffic_class", &tuning->traffic_class, 0, 255, 1, NULL},
      {"ack_timeout", &tuning->ack_timeout, 1, 31, 1, NULL},
      {"retries", &tuning->retries, 0, 7, 1, NULL},
      {"largest_write", &tuning->largest_write, 256, 1 << 30, 1, NULL},
      {"pkey_index", &tuning->pkey_index, 0, UINT16_MAX, 1, NULL},
      {"relaxed_ordering", &tuning->relaxed_ordering, 0, 1, 1, (const char *const[]){"off", "on", NULL}},
      {"probe_ms", &tuning->probe_ms, 1, 600000, 1, NULL},
  };
  return tutti_within(tutti_settings_read(options->transport_options, settings, G_N_ELEMENTS(settings)), "transport");
}

/* Containers on one machine count as separate hosts, unless they share the namespaces that shared memory and
 * loopback need. */
static uint64_t identify_host(void) {
  g_autofree char *boot = NULL;
  uint64_t host = tutti_hash_int(tutti_hash_text(0, g_get_host_name()), geteuid());
  if (g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL)) host = tutti_hash_text(host, boot);
  struct stat space;
  if (stat("/proc/self/ns/net", &space) == 0) host = tutti_hash_int(host, space.st_ino);
  return stat("/proc/self/ns/pid", &space) == 0 ? tutti_hash_int(host, space.st_ino) : host;
}

static tutti_error *fill_peer_info(const tutti_job *job, const tutti_runtime_options *options,
                                   tutti_peer_info *peer_info) {
  *peer_info = (tutti_peer_info){TUTTI_JOB_VERSION, .timeout_seconds = job->timeout_seconds,
                                 .process = job->exchange.process, .pid = getpid(), .heap_file = -1};
  if (getrandom(&peer_info->incarnation, sizeof peer_info->incarnation, 0) < 0 ||
      getrandom(&peer_info->token, sizeof peer_info->token, 0) < 0)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "cannot get random bytes: %s", g_strerror(errno));
  if (job->exchange.processes > 1) {
    TUTTI_TRY(tutti_check_spare_files(1)); /* Else this process would take itself for a host of its own. */
    peer_info->host = identify_host();
  }
  peer_info->settings[TUTTI_BACKEND_SETTING] = tutti_hash_text(0, options->backend ? options->backend : "host");
  for (const char *const *text = options->backend_options; text && *text; text++)
    peer_info->settings[TUTTI_BACKEND_OPTIONS_SETTING] =
        tutti_hash_text(peer_info->settings[TUTTI_BACKEND_OPTIONS_SETTING], *text);
  peer_info->settings[TUTTI_TRANSPORT_SETTING] = job->transport;
  peer_info->settings[TUTTI_SLOT_BYTES_SETTING] = (uint64_t)job->tuning.slot_bytes;
  sched_getaffinity(0, sizeof peer_info->cores, &peer_info->cores);
  g_strlcpy(peer_info->host_name, g_get_host_name(), sizeof peer_info->host_name);
  return NULL;
}

static char *key_for(const char *round, int process) { return g_strdup_printf("tutti.%s.%d", round, process); }

tutti_error *tutti_job_publish(const tutti_job *job, const char *round, const void *data, size_t bytes) {
  const tutti_exchange *exchange = &job->exchange;
  g_autofree char *key = key_for(round, exchange->process), *value = g_base64_encode(data, bytes);
  TUTTI_TRY(exchange->put(exchange->context, key, value));
  return exchange->fence ? exchange->fence(exchange->context, job->timeout_seconds) : NULL;
}

tutti_error *tutti_job_look_up(const tutti_job *job, const char *round, int process, double seconds, void *to,
                               size_t bytes) {
  g_autofree char *key = key_for(round, process);
  char value[TUTTI_EXCHANGE_VALUE_BYTES + 1] = "";
  tutti_error *error = job->exchange.get(job->exchange.context, process, key, seconds, value);
  if (error) return tutti_assume_error(tutti_error_prefix(error, "cannot get the address of process %d", process));
  gsize length;
  g_autofree guchar *decoded = g_base64_decode(value, &length);
  if (length != bytes || memcmp(decoded, &(uint64_t){TUTTI_JOB_VERSION}, sizeof(uint64_t)) != 0)
    return tutti_invalid("process %d runs another version of tutti", process);
  memcpy(to, decoded, bytes);
  return NULL;
}

static tutti_error *look_up_peer_info(const tutti_job *job, int process, double seconds, tutti_peer_info *peer_info) {
  static const char *const settings[TUTTI_SHARED_SETTINGS] = {
      "back ends (--backend)", "back ends' options (--backend-option)", "transports (--transport)",
      "slot_bytes (--transport-option)"};
  TUTTI_TRY(tutti_job_look_up(job, "peer_info", process, seconds, peer_info, sizeof *peer_info));
  if (peer_info->process != process)
    return tutti_invalid("the exchange gave process %d's peer info for %d's", peer_info->process, process);
  for (int i = 0; i < TUTTI_SHARED_SETTINGS; i++)
    if (peer_info->settings[i] != job->self->peer_info.settings[i])
      return tutti_invalid("processes %d and %d differ in their %s", MIN(process, job->exchange.process),
                           MAX(process, job->exchange.process), settings[i]);
  return NULL;
}

static tutti_error *exchange_hosts(tutti_job *job) {
  const tutti_peer_info *peer_info = &job->self->peer_info;
  uint64_t theirs[3] = {TUTTI_JOB_VERSION, peer_info->host, job->transport};
  TUTTI_TRY(tutti_job_publish(job, "host", theirs, sizeof theirs));
  for (int process = 0; process < job->exchange.processes; process++) {
    if (process == peer_info->process) continue;
    TUTTI_TRY(tutti_job_look_up(job, "host", process, job->timeout_seconds, theirs, sizeof theirs));
    if (theirs[2] != job->transport) /* It decides which rounds follow. */
      return tutti_invalid("processes %d and %d differ in their transports (--transport)",
                           MIN(process, peer_info->process), MAX(process, peer_info->process));
    job->processes_on_host += theirs[1] == peer_info->host;
    if (theirs[1] != peer_info->host && job->transport == TUTTI_SHM)
      return tutti_invalid("the transport shm needs one host, but processes %d and %d are on different hosts",
                           peer_info->process, process);
  }
  return NULL;
}

/* The heartbeat interval must suit the shortest timeout of any process. */
static tutti_error *exchange_peer_infos(tutti_job *job, const tutti_peer_info *own) {
  TUTTI_TRY(tutti_job_publish(job, "peer_info", own, sizeof *own));
  double least_timeout = own->timeout_seconds;
  for (int process = 0; process < job->exchange.processes; process++) {
    if (process == own->process) continue;
    tutti_peer_info peer_info;
    TUTTI_TRY(look_up_peer_info(job, process, job->timeout_seconds, &peer_info));
    tutti_peer_add(job, &peer_info);
    least_timeout = MIN(least_timeout, peer_info.timeout_seconds);
  }
  job->heartbeat_us =
      (int64_t)CLAMP(least_timeout * G_USEC_PER_SEC / HEARTBEATS_PER_TIMEOUT, MIN_HEARTBEAT_US, G_USEC_PER_SEC);
  return NULL;
}

static tutti_error *open_exchange(tutti_job *job, const tutti_job_options *options) {
  const tutti_exchange *exchange = &job->exchange;
  TUTTI_TRY(read_options(job, options));
  job->has_launcher = !options->exchange;
  if (job->has_launcher)
    TUTTI_TRY(tutti_launcher_open(&job->exchange));
  else
    job->exchange = *options->exchange;
  if (exchange->processes > MAX_PROCESSES || exchange->process < 0 || exchange->process >= exchange->processes)
    return tutti_invalid("expected a process from 0 and below a count of at most %d, found %d of %d", MAX_PROCESSES,
                         exchange->process, exchange->processes);
  if (exchange->processes > 1 && (!exchange->put || !exchange->get))
    return tutti_invalid("the exchange lacks put or get");
  return NULL;
}

tutti_error *tutti_job_find_hosts(tutti_job *job, const tutti_runtime_options *options) {
  if (options->job) TUTTI_TRY(open_exchange(job, options->job));
  tutti_peer_info peer_info;
  TUTTI_TRY(fill_peer_info(job, options, &peer_info));
  job->peers = g_new0(tutti_peer *, job->exchange.processes);
  job->self = tutti_peer_add(job, &peer_info);
  return job->exchange.processes > 1 ? exchange_hosts(job) : NULL;
}

/* The launcher is closed at once: nothing more is needed from it, and finalizing it later could hang. */
tutti_error *tutti_job_join(tutti_job *job, const char *interfaces) {
  tutti_peer_info *peer_info = &job->self->peer_info;
  const bool has_peers = job->exchange.processes > 1;
  if (has_peers) {
    TUTTI_TRY(tutti_choose_address(interfaces, job->processes_on_host == job->exchange.processes, &peer_info->address));
    TUTTI_TRY(tutti_listen(&peer_info->address, &job->listener));
    TUTTI_TRY(exchange_peer_infos(job, peer_info));
  }
  if (job->has_launcher) tutti_launcher_close(&job->exchange);
  return has_peers ? tutti_control_thread_start(job) : NULL;
}

tutti_job *tutti_job_create(double timeout_seconds) {
  tutti_job *job = g_new(tutti_job, 1);
  *job = (tutti_job){.exchange.processes = 1,
                     .timeout_seconds = timeout_seconds,
                     .processes_on_host = 1,
                     .listener = -1,
                     .wakeup_fd = -1,
                     .incarnations = g_ptr_array_new_with_free_func(tutti_peer_free),
                     .last_epochs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
  job->epoch.job = job;
  job->last_report = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  job->lasting_epochs = g_ptr_array_new();
  tutti_cond_init_monotonic(&job->changed);
  pthread_mutex_init(&job->lock, NULL);
  job->is_own = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (job->is_own == MAP_FAILED) job->is_own = NULL;
  if (job->is_own) *job->is_own = true, madvise(job->is_own, 1, MADV_WIPEONFORK);
  return job;
}

tutti_error *tutti_check_not_inherited(const tutti_job *job) {
  return tutti_job_is_inherited(job) ? tutti_invalid("a forked child cannot use its parent's runtime or communicators")
                                     : NULL;
}

void tutti_job_check_restarted(tutti_job *job, int process) {
  pthread_mutex_lock(&job->lock);
  const bool is_lost = job->peers[process]->why_lost != NULL;
  pthread_mutex_unlock(&job->lock);
  if (!is_lost || !job->exchange.get) return;
  tutti_peer_info peer_info;
  g_autoptr(tutti_error) error =
      look_up_peer_info(job, process, (double)job->heartbeat_us / G_USEC_PER_SEC, &peer_info);
  pthread_mutex_lock(&job->lock);
  if (!error && job->peers[process]->why_lost && !tutti_peer_find(job, peer_info.incarnation))
    tutti_peer_add(job, &peer_info);
  pthread_mutex_unlock(&job->lock);
}

void tutti_job_leave(tutti_job *job) {
  if (job->has_launcher) tutti_launcher_close(&job->exchange);
  tutti_control_thread_stop(job);
  if (job->is_own) munmap(job->is_own, 1);
  tutti_close(&job->listener);
  tutti_close(&job->wakeup_fd);
  tutti_error_free(job->epoch.failure);
  g_array_unref(job->last_report);
  g_ptr_array_unref(job->lasting_epochs);
  g_hash_table_unref(job->last_epochs);
  g_ptr_array_unref(job->incarnations);
  g_free(job->peers);
  pthread_cond_destroy(&job->changed);
  pthread_mutex_destroy(&job->lock);
  g_free(job);
}
