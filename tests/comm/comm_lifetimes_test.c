/* Who may still touch a communicator and its buffers: late peers, ranks that are left out, forks and signal handlers.
 */
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "runtime/eager/comm.h"
#include "runtime/host/operation.h"
#include "runtime/transport/shared_heap.h"
#include "tests/support/random_calls.h"
#include "tests/support/ranks.h"

enum { BYTES = 1 << 20, MARGIN = 100 };

static void assert_filled(const char *data, int64_t bytes, char value) {
  for (int64_t i = 0; i < bytes; i++)
    if (data[i] != value) g_error("byte %" PRId64 " is %d, not %d", i, data[i], value);
}

/* Rank 1 acts as if it were stopped in the middle of a write to rank 0's output, until that call has failed. */
static void write_late(tutti_comm **parent, const void *is_message) {
  const int rank = tutti_comm_rank(*parent);
  g_autoptr(tutti_region) region = NULL;
  g_autoptr(tutti_comm) comm = NULL;
  assert_ok(tutti_comm_split(*parent, 0, 0, &comm));
  assert_ok(tutti_comm_allocate(comm, shared_bytes(BYTES), &region));
  char *start = memset(tutti_region_address(region), 7, BYTES + 2 * MARGIN), *data = start + MARGIN, *theirs;
  assert_ok(tutti_comm_broadcast(*parent, &data, &theirs, sizeof data, TUTTI_U8, 0, NULL, NULL));
  tutti_host_rank *own = tutti_host_rank_of(comm->clique->communicators[0], rank);
  g_autofree char *private = g_malloc0(BYTES);
  tutti_request *request = NULL;
  /* A send goes no further than its offer unless it is polled, or left to the progress thread. */
  tutti_endpoint_ops ops = *comm->planes->ops;
  ops.leave = NULL;
  comm->planes->ops = &ops;
  assert_ok(
      tutti_comm_all_to_all_v(comm, NULL, (int64_t[2]){0}, NULL, NULL, (int64_t[2]){0}, NULL, TUTTI_U8, NULL, NULL));
  if (is_message)
    assert_ok(rank ? tutti_comm_send(comm, private, BYTES, TUTTI_U8, 0, 0, NULL, &request)
                   : tutti_comm_recv(comm, data, BYTES, TUTTI_U8, 1, 0, NULL, NULL, &request));
  else if (rank == 0)
    assert_ok(tutti_comm_all_reduce(comm, data, data, BYTES, TUTTI_U8, TUTTI_SUM, NULL, &request));
  for (int turn = 1; turn >= 0; turn--) {
    if (rank == turn) assert_ok(tutti_request_test(request, &(bool){0}));
    if (rank == turn && rank) g_assert_true(tutti_host_begin_access(own));
    assert_ok(tutti_comm_barrier(*parent, NULL, NULL));
  }
  if (rank == 0) {
    tutti_comm_abort(comm);
    assert_fails(tutti_request_wait(request), "has aborted");
    memset(data, 7, BYTES);
  }
  assert_ok(tutti_comm_barrier(*parent, NULL, NULL));
  if (rank) memset(theirs + tutti_heap_shift(tutti_comm_peer(comm->clique, 0)), 9, BYTES), tutti_host_end_access(own);
  assert_ok(tutti_comm_barrier(*parent, NULL, NULL));
  assert_filled(start, BYTES + 2 * MARGIN, 7);
  g_clear_pointer(&comm, tutti_comm_free);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  caller self = {*parent, .most_bytes = BYTES, .shared = start};
  for (int round = 0; round < 30; round++) assert_ok(make_random_calls(&self, random));
}

static void test_late_write(gconstpointer is_message) {
  run_ranks((ranks_setup){"shm", 2, .options = {.algorithm = TUTTI_TWO_SHOT, .protocol = TUTTI_SIMPLE}}, write_late,
            is_message);
}

static void exclude_rank_2(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  const int rank = tutti_comm_rank(*comm);
  g_autoptr(tutti_comm) rest = NULL;
  assert_fails(tutti_comm_shrink(*comm, NULL, 1, &rest), "shrink: expected 0 or more excluded ranks and their list");
  assert_fails(tutti_comm_shrink(*comm, (int[]){2}, rank == 0, &rest), rank == 2 ? "have left out rank 2" : NULL);
  if (rest) g_assert_cmpint(tutti_comm_size(rest), ==, 2);
}

static void test_excluded_rank(void) { run_ranks((ranks_setup){"tcp", .size = 3}, exclude_rank_2, NULL); }

/* Rank 0 shrinks the result of a shrink, as it would if that were broken. Rank 1 acts as if that result had not reached
 * it, and so goes on with the old communicator. */
static void shrink_from_two_generations(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  g_autoptr(tutti_comm) first = NULL, second = NULL;
  assert_ok(tutti_comm_shrink(*comm, NULL, 0, &first));
  (*comm)->clique->shrink_id = first->clique->shrink_id;
  (*comm)->clique->shrink_round = first->clique->shrink_round;
  assert_ok(tutti_comm_shrink(tutti_comm_rank(*comm) ? *comm : first, NULL, 0, &second));
  g_assert_cmpint(tutti_comm_size(second), ==, 2);
  assert_ok(tutti_comm_barrier(second, NULL, NULL));
}

static void test_two_generations(void) {
  run_ranks((ranks_setup){"shm", .size = 2}, shrink_from_two_generations, NULL);
}

static void use_in_child(tutti_runtime *runtime, tutti_comm *comm, tutti_region *region, tutti_request *request) {
  static const char refusal[] = "a forked child cannot use its parent's";
  tutti_comm *other;
  assert_fails(tutti_comm_barrier(comm, NULL, NULL), refusal);
  assert_fails(tutti_request_wait(request), refusal);
  assert_fails(tutti_comm_check(comm), refusal);
  assert_fails(tutti_comm_split(comm, 0, 0, &other), refusal);
  assert_fails(tutti_comm_shrink(comm, NULL, 0, &other), refusal);
  assert_fails(tutti_comm_create(runtime, NULL, &other), refusal);
  assert_fails(tutti_comm_allocate(comm, 1, &(tutti_region *){NULL}), refusal);
  tutti_comm_abort(comm);
  tutti_region_free(region);
  tutti_comm_free(comm);
  tutti_runtime_free(runtime);
}

/* Rank 1 dies in the end, and its child lives until rank 0 has noticed. */
static void fork_and_die(int process, const void *context) {
  team *members = (team *)context;
  g_autoptr(tutti_runtime) runtime = NULL;
  g_autoptr(tutti_comm) comm = NULL;
  g_autoptr(tutti_region) region = NULL;
  tutti_request *request;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  assert_ok(tutti_comm_create(runtime, NULL, &comm));
  assert_ok(tutti_comm_allocate(comm, BYTES, &region));
  char *data = memset(tutti_region_address(region), 1, BYTES), byte;
  assert_ok(tutti_comm_recv(comm, &byte, 1, TUTTI_U8, !process, 0, NULL, NULL, &request));
  if (process == 1 && fork() == 0) {
    use_in_child(runtime, comm, region, request);
    team_count(members, 0);
    team_await_count(members, 1, 1);
    _exit(0);
  }
  team_await_count(members, 0, 1);
  assert_ok(tutti_comm_all_reduce(comm, data, data, BYTES, TUTTI_U8, TUTTI_SUM, NULL, NULL));
  assert_filled(data, BYTES, 2);
  if (process == 1) raise(SIGKILL);
  assert_fails(tutti_request_wait(request), "has died");
  assert_fails(tutti_comm_create(runtime, NULL, &(tutti_comm *){NULL}), "rank 1 is lost: process 1");
  team_count(members, 1);
}

static void test_fork(gconstpointer transport) {
  g_autoptr(team) team = team_create(2, transport, NULL);
  for (int process = 0; process < 2; process++) team_fork(team, process, fork_and_die, team);
  g_assert_cmphex(team_await(team, 0, 100), ==, 0);
}

static tutti_comm *_Atomic signalled;

static void abort_signalled(G_GNUC_UNUSED int signal) { tutti_comm_abort(signalled); }

/* The signal may come while its thread holds any of the library's locks. */
static void abort_from_handler(int process, G_GNUC_UNUSED const void *context) {
  g_autoptr(tutti_runtime) runtime = NULL;
  g_autoptr(tutti_comm) comm = NULL;
  g_autoptr(tutti_region) region = NULL;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  assert_ok(tutti_comm_create(runtime, NULL, &comm));
  assert_ok(tutti_comm_allocate(comm, shared_bytes(BYTES / 8), &region));
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = abort_signalled}, NULL);
  for (guint32 seed = 0; seed < 10; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    signalled = comm;
    caller self = {comm, .most_bytes = BYTES / 8, .shared = tutti_region_address(region)};
    if (process == 1) setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + 700 * seed}, NULL);
    tutti_error *error = NULL;
    while (!error) error = make_random_calls(&self, random);
    assert_contains(tutti_error_message(error), "rank 1, process 1");
    assert_fails(error, "has aborted the communicator");
    assert_ok(tutti_comm_shrink(self.comm, NULL, 0, &comm));
    tutti_comm_free(self.comm);
  }
}

static void test_signal_handler(gconstpointer transport) {
  g_autoptr(team) team = team_create(3, transport, NULL);
  for (int process = 0; process < 3; process++) team_fork(team, process, abort_from_handler, NULL);
  for (int process = 0; process < 3; process++) g_assert_cmphex(team_await(team, process, 100), ==, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/fork/shm", "shm", test_fork);
  g_test_add_data_func("/fork/tcp", "tcp", test_fork);
  g_test_add_data_func("/signal-handler/shm", "shm", test_signal_handler);
  g_test_add_data_func("/signal-handler/tcp", "tcp", test_signal_handler);
  g_test_add_data_func("/late-write/collective", NULL, test_late_write);
  g_test_add_data_func("/late-write/message", "", test_late_write);
  g_test_add_func("/shrink/excluded-rank", test_excluded_rank);
  g_test_add_func("/shrink/two-generations", test_two_generations);
  return g_test_run();
}
