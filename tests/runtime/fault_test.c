/* fault_test [--first-seed N] [--seeds N] [--transport NAME]
 *
 * Jobs of real processes, one of which is killed, stopped or delayed. */
#include <math.h>
#include <signal.h>

#include "tests/conformance/programs.h"

enum { JOINED, LOADED, FAILED, RECOVERED };
static const double timeout_seconds = 1.5;

static guint32 first_seed, seed_count = 12;
static char *only_transport;

static const char *options_for(const char *transport) {
  return g_str_equal(transport, "verbs") ? "ack_timeout=14 retries=6" : NULL;
}

/* An all-reduce, and then each device passes the sum plus its own data on around a ring. */
static tutti_plan *plan_round(int devices, int elements, tutti_algorithm algorithm, tutti_protocol protocol) {
  g_autoptr(GString) pairs = g_string_new(", channel_id=0, source_target_pairs={");
  for (int i = 0; i < devices; i++)
    g_string_append_printf(pairs, "{%d,%d}%s", i, (i + 1) % devices, i + 1 < devices ? "," : "}\n");
  g_autofree char *text =
      g_strdup_printf(SUM
                      "e { p = s32[%d] parameter(0) total = all-reduce(p), to_apply=sum m = add(total, p)\n"
                      "r = s32[%d] recv()%s s = send(m)%s d = recv-done(r) f = send-done(s) ROOT x = copy(d) }",
                      elements, elements, pairs->str, pairs->str);
  return plan_by(text, devices, algorithm, protocol, 1);
}

/* The data differs from round to round, so that stale bytes would show. A wrong result ends the process. */
static tutti_error *do_round(tutti_executable *executable, int round, int64_t repeat) {
  g_assert_nonnull(executable);
  const int devices = tutti_grid_size(executable->plan->grid),
            elements = (int)tutti_plan_input(executable->plan, 0).elements;
  g_autofree int32_t *data = g_new(int32_t, elements);
  for (int device = executable->local.first; device < executable->local.end; device++) {
    for (int i = 0; i < elements; i++) data[i] = i + round * device;
    assert_ok(tutti_executable_write(executable, 0, device, data));
  }
  TUTTI_TRY(tutti_executable_run(executable, repeat, NULL));
  for (int device = executable->local.first; device < executable->local.end; device++) {
    for (int i = 0; i < elements; i++)
      data[i] = (devices + 1) * i + round * (devices * (devices - 1) / 2 + (device + devices - 1) % devices);
    assert_output(executable, 0, device, data);
  }
  return NULL;
}

typedef struct trial {
  team *team;
  const char *backend;
  int devices, elements, victim;
  tutti_algorithm algorithm;
  tutti_protocol protocol;
  enum { KILL, STOP, DELAY } fault;
  int last_round;
} trial;

static tutti_error *run_rounds(const trial *trial, tutti_runtime *runtime, const tutti_plan *plan) {
  for (int round = 0; round <= trial->last_round;) {
    g_autoptr(tutti_executable) executable = NULL;
    TUTTI_TRY(tutti_executable_load(runtime, plan, &executable));
    g_assert_cmpint(assert_transport(executable), >, 0);
    for (int runs = 0; runs < 4; runs++) TUTTI_TRY(do_round(executable, round++, 3));
  }
  return NULL;
}

/* After a stop the victim resumes among processes that have declared it lost, so it must fail too. */
static void run_trial(int process, const void *context) {
  const trial *trial = context;
  g_autoptr(tutti_plan) plan = plan_round(trial->devices, trial->elements, trial->algorithm, trial->protocol);
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime(trial->backend, NULL, trial->fault == DELAY ? 60 : timeout_seconds, &runtime));
  team_count(trial->team, JOINED);
  tutti_error *error = run_rounds(trial, runtime, plan);
  g_autofree char *culprit = g_strdup_printf("process %d (pid ", trial->victim);
  if (trial->fault == DELAY)
    assert_ok(error);
  else
    assert_fails(error, process == trial->victim ? "" : culprit);
}

/* Returns how many seconds the last survivor took to end after a kill or a stop. */
static double try_seed(guint32 seed) {
  static const tutti_algorithm algorithms[] = {TUTTI_RING, TUTTI_TREE, TUTTI_ONE_SHOT, TUTTI_TWO_SHOT};
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  const int size = g_rand_int_range(random, 2, 7);
  const char *transport = only_transport ? only_transport : seed / 3 % 2 ? "tcp" : "shm";
  const bool is_gpu = size < 4 && g_rand_int_range(random, 0, 3) == 0;
  g_autoptr(team) team = team_create(size, transport, options_for(transport));
  trial trial = {team, is_gpu ? "simt" : "host", .fault = seed % 3};
  trial.devices = size + g_rand_int_range(random, 0, 3);
  trial.elements = 1 << g_rand_int_range(random, 0, is_gpu ? 10 : 18);
  trial.victim = g_rand_int_range(random, 0, size);
  trial.algorithm = algorithms[g_rand_int_range(random, 0, G_N_ELEMENTS(algorithms))];
  trial.protocol = (tutti_protocol)g_rand_int_range(random, TUTTI_SIMPLE, TUTTI_NO_PROTOCOL);
  trial.last_round = trial.fault == DELAY ? 40 : INT_MAX;
  g_test_message("seed %u: fault %d of process %d of %d, on %s over %s", seed, trial.fault, trial.victim, size,
                 trial.backend, transport);
  pid_t pids[MAX_PROCESSES];
  for (int process = 0; process < size; process++) pids[process] = team_fork(team, process, run_trial, &trial);
  team_await_count(team, JOINED, size);
  g_usleep(1UL << g_rand_int_range(random, 0, 17) | (gulong)g_rand_int_range(random, 0, 256));
  const int64_t fault_us = g_get_monotonic_time();
  kill(pids[trial.victim], trial.fault == KILL ? SIGKILL : SIGSTOP);
  if (trial.fault == DELAY) {
    g_usleep((gulong)g_rand_int_range(random, 1000, 400000));
    kill(pids[trial.victim], SIGCONT);
  }
  for (int process = 0; process < size; process++)
    if (process != trial.victim) g_assert_cmphex(team_await(team, process, 120), ==, 0);
  const double seconds = (double)(g_get_monotonic_time() - fault_us) / G_USEC_PER_SEC;
  kill(pids[trial.victim], SIGCONT);
  g_assert_cmphex(team_await(team, trial.victim, 120), ==, trial.fault == KILL ? SIGKILL : 0);
  return trial.fault == DELAY ? 0 : seconds;
}

static void test_random_faults(void) {
  double longest = 0;
  for (guint32 seed = first_seed; seed < first_seed + seed_count; seed++) longest = fmax(longest, try_seed(seed));
  g_test_message("with a timeout of %g s, the survivors took at most %.2f s to end", timeout_seconds, longest);
}

static int count_cliques(tutti_runtime *runtime) {
  g_autofree char *text = tutti_runtime_list_cliques(runtime);
  int lines = 0;
  for (const char *at = text; *at; at++) lines += *at == '\n';
  return lines;
}

static void rejoin(G_GNUC_UNUSED int process, const void *context) {
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  team_count((team *)context, RECOVERED);
  g_autoptr(tutti_plan) plan = plan_round(3, 1000, TUTTI_RING, TUTTI_SIMPLE);
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  assert_ok(do_round(executable, 4, 2));
}

/* Process 2 is killed in the middle of a run, and later started again. */
static void survive_a_kill(int process, const void *context) {
  team *team = (struct team *)context;
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  g_autoptr(tutti_plan) of_three = plan_round(3, 1000, TUTTI_RING, TUTTI_SIMPLE),
                        of_two = plan_round(2, 1000, TUTTI_RING, TUTTI_SIMPLE);
  g_autoptr(tutti_executable) interrupted = load_plan(runtime, of_three), idle = load_plan(runtime, of_three),
                              pair = NULL, fresh = NULL;
  if (process < 2) assert_ok(tutti_executable_load_on(runtime, of_two, (int[]){0, 1}, 2, &pair));
  assert_ok(do_round(interrupted, 1, 1));
  g_assert_cmpint(assert_transport(interrupted), ==, 3);
  const uint64_t dead = interrupted->process_group->peers[2]->peer_info.incarnation;
  team_count(team, LOADED);
  tutti_error *error = do_round(interrupted, 2, INT64_MAX);
  g_assert_cmpint(tutti_error_code(error), ==, TUTTI_ERROR_LOST);
  assert_fails(error, ") has died");
  g_autofree char *why = tutti_runtime_why_lost(runtime, 2);
  assert_contains(why, "process 2 (pid ");
  g_assert_cmpint(count_cliques(runtime), ==, 1);
  assert_ok(do_round(pair, 3, 2));
  assert_fails(tutti_executable_load(runtime, of_three, &fresh), ") has died");
  team_count(team, FAILED);
  team_await_count(team, RECOVERED, 1);
  assert_fails(tutti_executable_run(idle, 1, NULL), ") has died");
  fresh = load_plan(runtime, of_three);
  g_assert_cmphex(fresh->process_group->peers[2]->peer_info.incarnation, !=, dead);
  assert_ok(do_round(fresh, 4, 2));
  g_assert_cmpint(count_cliques(runtime), >=, 1);
  assert_ok(do_round(pair, 5, 2));
}

static void test_survivors_go_on(gconstpointer transport) {
  g_autoptr(team) team = team_create(3, transport, options_for(transport));
  team_fork(team, 0, survive_a_kill, team);
  team_fork(team, 1, survive_a_kill, team);
  const pid_t victim = team_fork(team, 2, survive_a_kill, team);
  team_await_count(team, LOADED, 3);
  g_usleep(100000);
  kill(victim, SIGKILL);
  g_assert_cmphex(team_await(team, 2, 120), ==, SIGKILL);
  team_await_count(team, FAILED, 2);
  team_fork(team, 2, rejoin, team);
  for (int process = 0; process < 3; process++) g_assert_cmphex(team_await(team, process, 120), ==, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  const GOptionEntry entries[] = {
      {"first-seed", .arg = G_OPTION_ARG_INT, &first_seed},
      {"seeds", .arg = G_OPTION_ARG_INT, &seed_count},
      {"transport", .arg = G_OPTION_ARG_STRING, &only_transport},
      {0},
  };
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_option_context_add_main_entries(context, entries, NULL);
  g_assert_true(g_option_context_parse(context, &argc, &argv, NULL) && argc == 1);
  if (only_transport) {
    g_test_add_data_func("/survivors-go-on", only_transport, test_survivors_go_on);
  } else {
    g_test_add_data_func("/survivors-go-on/shm", "shm", test_survivors_go_on);
    g_test_add_data_func("/survivors-go-on/tcp", "tcp", test_survivors_go_on);
  }
  g_test_add_func("/random-faults", test_random_faults);
  return g_test_run();
}
