/* What a communicator costs its process: memory, threads, descriptors and system calls. */
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/eager/comm.h"
#include "tests/support/random_calls.h"
#include "tests/support/ranks.h"
#include "tests/support/system_calls.h"

typedef struct usage {
  int64_t threads, descriptors, mappings, allocated_bytes, mapped_bytes, shared_bytes;
} usage;

static usage measure(const tutti_comm *comm) {
  const tutti_runtime *runtime = comm->clique->runtime;
  const struct mallinfo2 heap = mallinfo2();
  struct stat shared = {0};
  if (runtime->job->heap) g_assert_no_errno(fstat(runtime->job->self->peer_info.heap_file, &shared));
  g_autofree char *maps = NULL;
  g_assert_true(g_file_get_contents("/proc/self/maps", &maps, NULL, NULL));
  int64_t mappings = 0;
  for (const char *each = maps; *each; each++) mappings += *each == '\n';
  return (usage){count_entries("/proc/self/task"),
                 count_entries("/proc/self/fd"),
                 mappings,
                 (int64_t)(heap.uordblks + heap.hblkhd),
                 ((tutti_host *)runtime->host)->mapped_bytes,
                 shared.st_blocks * 512};
}

typedef struct workload {
  const char *path, *transport;
  void (*repeat)(tutti_comm *comm, int round);
  int rounds;
} workload;

enum { RANKS = 3, MOST_BYTES = 16 << 10, LATE_ROUNDS = 4 };

/* The first rounds span all sizes, and so take every algorithm's FIFOs. */
static void call_with_new_size(tutti_comm *comm, int round) {
  caller self = {comm, .most_bytes = MOST_BYTES};
  for (call_kind kind = ALL_REDUCE; kind < CALL_KINDS; kind++) {
    const random_call call = {kind, TUTTI_S32,
                              kind <= REDUCE_SCATTER ? (round % 2 ? TUTTI_SUM : TUTTI_MEAN) : TUTTI_NO_REDUCER,
                              .target = 1, .count = kind == BARRIER ? 0 : (round * 613 % 1361) >> round % 3 * 4};
    assert_ok(make_calls(&self, &call, 1, (call_mode)(round / 2 % CALL_MODES)));
  }
}

static void make_and_free(tutti_comm *parent, int round) {
  g_autoptr(tutti_comm) comm = NULL;
  g_autoptr(tutti_region) region = NULL;
  assert_ok(round % 2 ? tutti_comm_split(parent, 0, 0, &comm) : tutti_comm_shrink(parent, NULL, 0, &comm));
  assert_ok(tutti_comm_allocate(comm, 100000, &region));
  tutti_request *request;
  char *data = tutti_region_address(region);
  assert_ok(tutti_comm_all_reduce(comm, data, data, 100000, TUTTI_U8, TUTTI_SUM, NULL, &request));
  assert_ok(tutti_request_wait(request));
  /* This offers links for all roots, and takes only those of one. */
  assert_ok(tutti_comm_broadcast(comm, data, data, 10, TUTTI_U8, round % RANKS, NULL, NULL));
}

/* One rank has freed the communicator before the others' messages and abort notices arrive. */
static void make_and_break(tutti_comm *parent, G_GNUC_UNUSED int round) {
  g_autoptr(tutti_comm) comm = NULL;
  tutti_request *request;
  assert_ok(tutti_comm_split(parent, 0, 0, &comm));
  if (tutti_comm_rank(comm) == 0) g_clear_pointer(&comm, tutti_comm_free);
  assert_ok(tutti_comm_barrier(parent, NULL, NULL));
  if (!comm) return;
  tutti_error_free(tutti_comm_send(comm, "", 1, TUTTI_U8, 0, 0, NULL, &request));
  tutti_comm_abort(comm);
  tutti_error_free(tutti_request_wait(request));
}

/* What the last few rounds hold may be freed only later. */
static void repeat_workload(int process, const void *context) {
  const workload *wanted = context;
  g_autoptr(tutti_runtime) runtime = NULL;
  g_autoptr(tutti_comm) comm = NULL;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  assert_ok(tutti_comm_create(runtime, NULL, &comm));
  usage after[2] = {0};
  for (int round = 0; round < 2 * wanted->rounds; round++) {
    wanted->repeat(comm, round);
    assert_ok(tutti_comm_barrier(comm, NULL, NULL));
    if ((round + 1) % wanted->rounds == 0) after[round / wanted->rounds] = measure(comm);
  }
  g_test_message("process %d: %" PRId64 " bytes more", process, after[1].allocated_bytes - after[0].allocated_bytes);
  /* The progress thread starts with the first request that does not complete at once, which may come late. */
  g_assert_cmpint(after[1].threads, <=, after[0].threads + 1);
  g_assert_cmpint(after[1].descriptors, <=, after[0].descriptors + (int64_t)RANKS * LATE_ROUNDS);
  g_assert_cmpint(after[1].mappings, <=, after[0].mappings + LATE_ROUNDS);
  g_assert_cmpint(after[1].mapped_bytes, ==, after[0].mapped_bytes);
  g_assert_cmpint(after[1].shared_bytes, <=, after[0].shared_bytes + (3 << 20));
  g_assert_cmpint(after[1].allocated_bytes, <=, after[0].allocated_bytes + (16 << 10));
  assert_ok(tutti_comm_barrier(comm, NULL, NULL));
}

static void test_no_growth(gconstpointer data) {
  g_autoptr(team) team = team_create(RANKS, ((const workload *)data)->transport, NULL);
  for (int process = 0; process < RANKS; process++) team_fork(team, process, repeat_workload, data);
  for (int process = 0; process < RANKS; process++) g_assert_cmphex(team_await(team, process, 300), ==, 0);
}

typedef struct pair {
  tutti_comm *comms[2];
  char *buffers[2];
} pair;

static void create_rank(int process, const void *context) {
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  assert_ok(tutti_comm_create(runtime, NULL, &((pair *)context)->comms[process]));
}

static tutti_error *start_call(const pair *self, int rank, call_kind kind, int64_t count, tutti_request **request) {
  tutti_comm *comm = self->comms[rank];
  char *in = self->buffers[rank], *out = in + MOST_BYTES;
  switch (kind) {
    case ALL_REDUCE: return tutti_comm_all_reduce(comm, in, out, count, TUTTI_F32, TUTTI_SUM, NULL, request);
    case REDUCE: return tutti_comm_reduce(comm, in, out, count, TUTTI_F32, TUTTI_SUM, 1, NULL, request);
    case REDUCE_SCATTER: return tutti_comm_reduce_scatter(comm, in, out, count, TUTTI_F32, TUTTI_SUM, NULL, request);
    case BROADCAST: return tutti_comm_broadcast(comm, in, out, count, TUTTI_F32, 1, NULL, request);
    case GATHER: return tutti_comm_gather(comm, in, out, count, TUTTI_F32, 0, NULL, request);
    case SCATTER: return tutti_comm_scatter(comm, in, out, count, TUTTI_F32, 0, NULL, request);
    case ALL_GATHER: return tutti_comm_all_gather(comm, in, out, count, TUTTI_F32, NULL, request);
    case ALL_TO_ALL: return tutti_comm_all_to_all(comm, in, out, count, TUTTI_F32, NULL, request);
    case MESSAGE:
      return rank ? tutti_comm_send(comm, in, count, TUTTI_F32, 0, 0, NULL, request)
                  : tutti_comm_recv(comm, out, count, TUTTI_F32, 1, 0, NULL, NULL, request);
    default: return tutti_comm_barrier(comm, NULL, request);
  }
}

/* One thread drives both ranks, so neither ever waits for the scheduler. */
static void make_short_calls(const pair *self) {
  for (call_kind kind = ALL_REDUCE; kind < CALL_KINDS; kind++)
    for (int64_t count = 1; count <= 1024; count *= 4) {
      tutti_request *requests[2];
      for (int rank = 0; rank < 2; rank++) assert_ok(start_call(self, rank, kind, count, &requests[rank]));
      for (int rank = 0; requests[0] || requests[1]; rank = !rank) {
        bool is_done;
        assert_ok(tutti_request_test(requests[rank], &is_done));
        if (is_done) requests[rank] = NULL;
      }
    }
}

static void call_without_the_system(G_GNUC_UNUSED int process, const void *transport) {
  static char private[2 * MOST_BYTES];
  pair self = {.buffers = {private}};
  if (g_str_equal(transport, "threads"))
    assert_ok(tutti_comm_create_local(NULL, 2, NULL, self.comms));
  else
    team_run(team_create(2, transport, NULL), create_rank, &self);
  tutti_region *region;
  assert_ok(tutti_comm_allocate(self.comms[1], sizeof private, &region));
  self.buffers[1] = tutti_region_address(region);
  /* As for blocking calls, no progress thread takes part. */
  tutti_endpoint_ops ops = *self.comms[0]->planes->ops;
  ops.leave = NULL;
  for (int rank = 0; rank < 2; rank++) self.comms[rank]->planes->ops = &ops;
  for (int round = 0; round < 3; round++) make_short_calls(&self);
  forbid_system_calls();
  for (int round = 0; round < 20; round++) make_short_calls(&self);
  _exit(0);
}

static void test_no_system_calls(gconstpointer transport) {
  g_autoptr(team) team = team_create(1, NULL, NULL);
  team_fork(team, 0, call_without_the_system, transport);
  g_assert_cmphex(team_await(team, 0, 60), ==, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  static const workload workloads[] = {{"/sizes/shm", "shm", call_with_new_size, 150},
                                       {"/sizes/tcp", "tcp", call_with_new_size, 60},
                                       {"/communicators/shm", "shm", make_and_free, 50},
                                       {"/communicators/tcp", "tcp", make_and_free, 50},
                                       {"/broken-communicators/shm", "shm", make_and_break, 100},
                                       {"/broken-communicators/tcp", "tcp", make_and_break, 100}};
  ADD_CASES(workloads, test_no_growth);
  g_test_add_data_func("/no-system-calls/threads", "threads", test_no_system_calls);
  g_test_add_data_func("/no-system-calls/shm", "shm", test_no_system_calls);
  return g_test_run();
}
