#include "tests/support/team.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_KEYS = 2, PATIENCE_SECONDS = 120 };

typedef struct entry {
  atomic_bool is_put;
  char key[32], value[TUTTI_EXCHANGE_VALUE_BYTES];
} entry;

typedef struct seat {
  team *team;
  int member, fences;
  team_work *work;
  const void *context;
  pid_t pid;
  bool is_restarted;
  entry entries[MOST_KEYS];
} seat;

struct team {
  int size;
  const char *transport;
  char **options;
  atomic_int fenced, counters[4];
  seat seats[MOST_MEMBERS];
};

static _Thread_local const tutti_job_options *job;

const tutti_job_options *current_job(void) { return job; }

static bool reaches(const atomic_int *counter, int count, double seconds) {
  for (const int64_t deadline = tutti_deadline_us(seconds); atomic_load(counter) < count; g_usleep(100))
    if (g_get_monotonic_time() > deadline) return false;
  return true;
}

static entry *entry_for(seat *owner, const char *key) {
  entry *each = owner->entries;
  while (atomic_load(&each->is_put) && strcmp(each->key, key) != 0) each++;
  return each;
}

static tutti_error *put(void *context, const char *key, const char *value) {
  entry *place = entry_for(context, key);
  if (!place->is_put) g_strlcpy(place->key, key, sizeof place->key);
  g_strlcpy(place->value, value, sizeof place->value);
  atomic_store(&place->is_put, true);
  return NULL;
}

static tutti_error *get(void *context, int process, const char *key, G_GNUC_UNUSED double seconds, char *out_value) {
  const entry *place = entry_for(&((seat *)context)->team->seats[process], key);
  g_assert_true(place->is_put);
  g_strlcpy(out_value, place->value, TUTTI_EXCHANGE_VALUE_BYTES);
  return NULL;
}

static tutti_error *fence(void *context, double seconds) {
  seat *self = context;
  if (self->is_restarted) return NULL;
  atomic_fetch_add(&self->team->fenced, 1);
  return reaches(&self->team->fenced, ++self->fences * self->team->size, seconds)
             ? NULL
             : tutti_error_create(TUTTI_ERROR_TIMEOUT, "not all came to the fence");
}

team *team_create(int size, const char *transport, const char *options) {
  team *self = mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  g_assert_true(self != MAP_FAILED && size <= MOST_MEMBERS);
  self->size = size;
  self->transport = transport;
  self->options = options ? g_strsplit(options, " ", -1) : NULL;
  for (int member = 0; member < size; member++) self->seats[member].team = self, self->seats[member].member = member;
  return self;
}

void team_free(team *team) {
  for (int member = 0; member < team->size; member++)
    if (team->seats[member].pid && kill(team->seats[member].pid, SIGKILL) == 0)
      team_await(team, member, PATIENCE_SECONDS);
  g_strfreev(team->options);
  munmap(team, sizeof *team);
}

static void *sit(void *data) {
  seat *self = data;
  const tutti_exchange exchange = {self->member, self->team->size, self, put, get, .fence = fence};
  const tutti_job_options options = {&exchange, self->team->transport,
                                     .transport_options = (const char **)self->team->options};
  job = &options;
  self->work(self->member, self->context);
  job = NULL;
  return NULL;
}

static seat *assign(team *team, int member, team_work *work, const void *context) {
  seat *place = &team->seats[member];
  place->work = work;
  place->context = context;
  return place;
}

/* GLib sets some things up at their first use, with locks that the thread sanitizer cannot see. */
void team_run(team *team, team_work *work, const void *context) {
  g_get_host_name();
  pthread_t threads[MOST_MEMBERS];
  const int size = team->size;
  for (int member = 0; member < size; member++)
    g_assert_cmpint(pthread_create(&threads[member], NULL, sit, assign(team, member, work, context)), ==, 0);
  for (int member = 0; member < size; member++) pthread_join(threads[member], NULL);
}

pid_t team_fork(team *team, int member, team_work *work, const void *context) {
  team->seats[member].is_restarted = team->seats[member].work != NULL;
  seat *place = assign(team, member, work, context);
  const pid_t pid = fork();
  g_assert_cmpint(pid, >=, 0);
  if (pid) return place->pid = pid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sit(place);
  _exit(0);
}

int team_await(team *team, int member, double seconds) {
  int status;
  for (const int64_t deadline = tutti_deadline_us(seconds); !waitpid(team->seats[member].pid, &status, WNOHANG);
       g_usleep(500))
    if (g_get_monotonic_time() > deadline) g_error("member %d hangs", member);
  team->seats[member].pid = 0;
  return status;
}

void team_count(team *team, int counter) { atomic_fetch_add(&team->counters[counter], 1); }

void team_await_count(team *team, int counter, int count) {
  g_assert_true(reaches(&team->counters[counter], count, PATIENCE_SECONDS));
}

int assert_transport(const tutti_executable *executable) {
  int pairs = 0;
  for (int device = 0; device < tutti_grid_size(executable->plan->grid); device++)
    for (int other = 0; other < device; other++) {
      const char *used = tutti_executable_transport(executable, device, other);
      if (used) g_assert_cmpstr(used, ==, job->transport);
      pairs += used != NULL;
    }
  return pairs;
}
