/* comm_faults_test [--first-seed N] [--seeds N] [--timeout SECONDS]
 *
 * Processes make random calls, and one of them suffers a fault at a random moment. No result may be wrong. The others
 * must name it, shrink the communicator and go on. scripts/comm-faults runs many seeds. */
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/eager/comm.h"
#include "tests/support/random_calls.h"
#include "tests/support/ranks.h"

/* A second kill comes about when the others shrink. A stopped or absent process returns once they have. */
typedef enum fault { KILL, KILL_TWO, STOP, ABSENCE, DELAY, FAULTS } fault;
static const char *const fault_names[FAULTS] = {"kill", "kill-two", "stop", "absence", "delay"};
enum { STARTED, HAVE_FAILED, RECOVERED }; /* The team's counters. */
enum { LONG_TIMEOUT_SECONDS = 60, ROUNDS_AFTER = 6 };

static double timeout_seconds = 3;

/* In shared memory. */
typedef struct run {
  team *team;
  guint32 seed;
  fault fault;
  int size, victims, survivors, first_victim; /* The victims are consecutive processes, in a ring. */
  int64_t most_bytes;
  bool is_small;
  atomic_bool must_stay_away, may_finish;
} run;

static bool is_victim(const run *self, int process) {
  return (process - self->first_victim + self->size) % self->size < self->victims;
}

static void assert_names_victim(const run *self, const tutti_comm *comm, const tutti_error *error) {
  const char *message = tutti_error_message(error);
  for (int rank = 0; rank < tutti_comm_size(comm); rank++) {
    const int process = tutti_comm_process_of(comm, rank);
    g_autofree char *text = self->fault == ABSENCE
                                ? g_strdup_printf("not arrived: rank %d, process %d (pid", rank, process)
                                : g_strdup_printf("rank %d is lost: process %d (pid", rank, process);
    if (is_victim(self, process) && strstr(message, text) &&
        tutti_error_code(error) == (self->fault == ABSENCE ? TUTTI_ERROR_TIMEOUT : TUTTI_ERROR_LOST))
      return;
  }
  g_error("seed %u: no victim is named in: %s", self->seed, message);
}

/* Returns NULL once all ranks have seen that they may finish. */
static tutti_error *call_until_finished(const run *self, caller *own, int process) {
  const int size = tutti_comm_size(own->comm);
  g_autoptr(GRand) random = g_rand_new_with_seed(self->seed * MAX_PROCESSES + (guint32)size);
  own->messages = 0;
  for (int rounds = 0; rounds < ROUNDS_AFTER;) {
    TUTTI_TRY(make_random_calls(own, random));
    while (self->fault == ABSENCE && is_victim(self, process) && self->must_stay_away) g_usleep(1000);
    bool may_finish = self->may_finish && size == self->survivors;
    TUTTI_TRY(tutti_comm_all_reduce(own->comm, &may_finish, &may_finish, 1, TUTTI_PRED, TUTTI_AND, NULL, NULL));
    rounds += may_finish;
  }
  return NULL;
}

static void run_process(int process, const void *context) {
  const run *self = context;
  g_autoptr(tutti_runtime) runtime = NULL;
  g_autoptr(tutti_comm) comm = NULL;
  g_autoptr(tutti_region) region = NULL;
  assert_ok(open_runtime("host", self->is_small ? "slot_bytes=1024" : NULL, LONG_TIMEOUT_SECONDS, &runtime));
  assert_ok(tutti_comm_create(runtime, NULL, &comm));
  assert_ok(tutti_comm_allocate(comm, shared_bytes(self->most_bytes), &region));
  assert_ok(tutti_comm_barrier(comm, NULL, NULL));
  if (self->fault == STOP || self->fault == ABSENCE) assert_ok(tutti_comm_set_timeout(comm, timeout_seconds));
  team_count(self->team, STARTED);
  caller own = {comm, .most_bytes = self->most_bytes, .shared = tutti_region_address(region)};
  for (tutti_error *error; (error = call_until_finished(self, &own, process)); tutti_error_free(error)) {
    tutti_comm *survivors;
    if (is_victim(self, process) && self->fault >= STOP && self->fault != DELAY) {
      assert_fails(tutti_comm_shrink(comm, NULL, 0, &survivors), "left out");
      tutti_error_free(error);
      return;
    }
    assert_names_victim(self, comm, error);
    team_count(self->team, HAVE_FAILED);
    assert_ok(tutti_comm_shrink(comm, NULL, 0, &survivors));
    tutti_comm_free(comm);
    own.comm = comm = survivors;
    assert_ok(tutti_comm_set_timeout(comm, LONG_TIMEOUT_SECONDS));
    g_assert_cmpint(tutti_comm_size(comm), >=, self->survivors);
    if (tutti_comm_size(comm) == self->survivors) team_count(self->team, RECOVERED);
  }
}

static void pause_up_to(GRand *random, int most_us) { g_usleep((gulong)g_rand_int_range(random, 0, most_us)); }

static void inject(run *self, const pid_t *pids, GRand *random) {
  const pid_t victim = pids[self->first_victim];
  pause_up_to(random, g_rand_boolean(random) ? 3000 : 30000);
  for (int i = 0; self->fault == DELAY && i < 3; i++) {
    const pid_t delayed = pids[g_rand_int_range(random, 0, self->size)];
    g_assert_no_errno(kill(delayed, SIGSTOP));
    pause_up_to(random, i ? 20000 : 400000);
    g_assert_no_errno(kill(delayed, SIGCONT));
    pause_up_to(random, 3000);
  }
  if (self->fault == DELAY) return;
  if (self->fault == ABSENCE)
    self->must_stay_away = true;
  else
    g_assert_no_errno(kill(victim, self->fault == STOP ? SIGSTOP : SIGKILL));
  if (self->fault == KILL_TWO) {
    team_await_count(self->team, HAVE_FAILED, 1);
    pause_up_to(random, 4000);
    g_assert_no_errno(kill(pids[(self->first_victim + 1) % self->size], SIGKILL));
  }
  team_await_count(self->team, RECOVERED, self->survivors);
  self->must_stay_away = false;
  if (self->fault == STOP) g_assert_no_errno(kill(victim, SIGCONT));
}

static void test_seed(gconstpointer data) {
  const guint32 seed = GPOINTER_TO_UINT(data);
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  run *self = mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  g_assert_true(self != MAP_FAILED);
  self->seed = seed;
  self->fault = (fault)(seed % FAULTS);
  self->victims = self->fault == DELAY ? 0 : self->fault == KILL_TWO ? 2 : 1;
  self->size = g_rand_int_range(random, MAX(self->victims + 1, 2), 7);
  self->survivors = self->size - self->victims;
  self->first_victim = g_rand_int_range(random, 0, self->size);
  self->is_small = g_rand_boolean(random);
  self->most_bytes = self->is_small ? 32 << 10 : 512 << 10;
  const char *transport = seed / FAULTS % 2 ? "tcp" : "shm";
  g_test_message("%s of process %d of %d, on %s", fault_names[self->fault], self->first_victim, self->size, transport);
  g_autoptr(team) team = self->team = team_create(self->size, transport, self->is_small ? "slot_bytes=4096" : NULL);
  pid_t pids[MAX_PROCESSES] = {0};
  for (int process = 0; process < self->size; process++) pids[process] = team_fork(team, process, run_process, self);
  team_await_count(team, STARTED, self->size);
  inject(self, pids, random);
  self->may_finish = true;
  for (int process = 0; process < self->size; process++)
    g_assert_cmphex(team_await(team, process, LONG_TIMEOUT_SECONDS / 2.0), ==,
                    is_victim(self, process) && self->fault <= KILL_TWO ? SIGKILL : 0);
  munmap(self, sizeof *self);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  int first_seed = 0, seeds = 2 * FAULTS;
  const GOptionEntry entries[] = {{"first-seed", .arg = G_OPTION_ARG_INT, &first_seed},
                                  {"seeds", .arg = G_OPTION_ARG_INT, &seeds},
                                  {"timeout", .arg = G_OPTION_ARG_DOUBLE, &timeout_seconds},
                                  {0}};
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_add_main_entries(context, entries, NULL);
  g_assert_true(g_option_context_parse(context, &argc, &argv, NULL) && argc == 1);
  for (int seed = first_seed; seed < first_seed + seeds; seed++) {
    g_autofree char *path = g_strdup_printf("/seed/%d", seed);
    g_test_add_data_func(path, GINT_TO_POINTER(seed), test_seed);
  }
  return g_test_run();
}
