/* What is particular to a communicator on GPUs: streams, matching on the device, windows and the choice of GPU. */
#include "runtime/eager/comm.h"
#include "tests/support/gpu_spy.h"
#include "tests/support/team.h"

enum { SIZE = 3, COUNT = 2000 };
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_simt_stream, tutti_simt_stream_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_region, tutti_region_free)

typedef struct member {
  team *team;
  int rank;
  tutti_comm *comm;
  gpu_spy *spy; /* Threads share it. */
  tutti_simt_stream *stream;
} member;

typedef struct stream_case {
  const char *path, *transport, *options;
  void (*work)(member *self);
  tutti_algorithm algorithm;
} stream_case;

typedef struct run {
  const stream_case *c;
  team *team;
  tutti_comm *comms[SIZE];
  gpu_spy *spy;
} run;

static tutti_comm_options options_of(const stream_case *c) {
  return (tutti_comm_options){.algorithm = c->algorithm, .protocol = c->algorithm ? TUTTI_SIMPLE : 0};
}

static void run_member(int rank, const void *data) {
  const run *all = data;
  member self = {all->team, rank, all->comms[rank], all->spy, NULL};
  if (!self.comm) {
    const tutti_comm_options options = options_of(all->c);
    g_autoptr(tutti_runtime) runtime = NULL;
    assert_ok(open_runtime("simt", all->c->options, 60, &runtime));
    self.spy = spy_on(runtime);
    assert_ok(tutti_comm_create(runtime, &options, &self.comm));
  }
  assert_ok(tutti_simt_stream_create(&self.stream));
  all->c->work(&self);
  tutti_simt_stream_free(self.stream);
  team_count(all->team, 3);
  team_await_count(all->team, 3, SIZE);
  tutti_comm_free(self.comm);
}

static void test_case(gconstpointer data) {
  run all = {data, .spy = NULL};
  if (g_str_equal(all.c->transport, "threads")) {
    const tutti_comm_options options = options_of(all.c);
    g_autoptr(tutti_runtime) runtime = NULL;
    assert_ok(open_runtime("simt", all.c->options, 60, &runtime));
    all.spy = spy_on(runtime);
    assert_ok(tutti_comm_create_local(runtime, SIZE, &options, all.comms));
  }
  g_autoptr(team) team = all.team = team_create(SIZE, all.c->transport, NULL);
  team_run(team, run_member, &all);
}

static void meet(const member *self, int counter) {
  team_count(self->team, counter);
  team_await_count(self->team, counter, SIZE);
}

static void add_one(void *values) {
  for (int i = 0; i < COUNT; i++) ((int32_t *)values)[i]++;
}

/* Two streams, which only the communicator orders. */
static void enqueue_step(const member *self, tutti_simt_stream *second, int32_t *values, int32_t *received) {
  tutti_simt_stream_call(self->stream, add_one, values);
  assert_ok(tutti_comm_all_reduce(self->comm, values, values, COUNT, TUTTI_S32, TUTTI_SUM, self->stream, NULL));
  tutti_comm_group_start(self->comm);
  assert_ok(tutti_comm_send(self->comm, values, COUNT, TUTTI_S32, (self->rank + 1) % SIZE, 7, NULL, NULL));
  assert_ok(tutti_comm_recv(self->comm, received, COUNT, TUTTI_S32, (self->rank + 2) % SIZE, 7, NULL, NULL, NULL));
  assert_ok(tutti_comm_group_end(self->comm, second, NULL));
  tutti_simt_stream_call(second, add_one, received);
}

/* The first step connects the links. For the second, the ranks enqueue one after another, behind gates. So no call can
 * have waited for a peer or for its GPU. */
static void enqueue_and_return(member *self) {
  int32_t values[COUNT] = {0}, received[COUNT] = {0};
  g_autoptr(tutti_simt_stream) second = NULL;
  atomic_bool is_open;
  assert_ok(tutti_simt_stream_create(&second));
  enqueue_step(self, second, values, received);
  tutti_simt_stream_synchronize(second);
  meet(self, 0);
  const int queries = self->spy->queries;
  close_gate(self->stream, &is_open);
  team_await_count(self->team, 1, self->rank);
  enqueue_step(self, second, values, received);
  g_assert_cmpint(received[0], ==, SIZE + 1);
  meet(self, 1);
  is_open = true;
  tutti_simt_stream_synchronize(second);
  g_assert_cmpint(self->spy->queries, ==, queries);
  for (int i = 0; i < COUNT; i++) g_assert_cmpint(received[i], ==, SIZE * (SIZE + 1) + 1);
  meet(self, 2);
}

/* Even the first send needs no receiver on the host. */
static void send_before_receive(member *self) {
  int32_t value = self->rank + 5;
  tutti_status status;
  if (self->rank == 0) {
    assert_ok(tutti_comm_send(self->comm, &value, 1, TUTTI_S32, 1, 3, self->stream, NULL));
    assert_ok(tutti_comm_send(self->comm, NULL, 0, TUTTI_S32, 1, 4, NULL, NULL));
  }
  meet(self, 0);
  if (self->rank != 1) return;
  assert_fails(tutti_comm_recv(self->comm, &value, 1, TUTTI_S32, TUTTI_ANY_SOURCE, 3, NULL, NULL, NULL),
               "must name its source");
  assert_ok(tutti_comm_recv(self->comm, &value, 1, TUTTI_S32, 0, 3, &status, NULL, NULL));
  assert_ok(tutti_comm_recv(self->comm, NULL, 0, TUTTI_S32, 0, 4, NULL, NULL, NULL));
  g_assert_cmpint(value, ==, 5);
  g_assert_cmpint(status.count, ==, 1);
}

enum { MESSAGES = 2 * TUTTI_FIFO_SLOTS + 4 };

/* Rank 1 receives only the first. The others fill its FIFO and the connection, and the last few stay with rank 0. */
static void send_more_than_leaves(const member *self) {
  int32_t values[MESSAGES];
  for (int i = 0; i < MESSAGES && self->rank == 0; i++) {
    values[i] = i;
    assert_ok(tutti_comm_send(self->comm, &values[i], 1, TUTTI_S32, 1, 0, self->stream, NULL));
  }
  if (self->rank == 1) assert_ok(tutti_comm_recv(self->comm, values, 1, TUTTI_S32, 0, 0, NULL, NULL, NULL));
  tutti_simt_stream_synchronize(self->stream);
  meet(self, 0);
}

static void free_before_the_receive(member *self) {
  enum { LATE_US = 200000 };
  send_more_than_leaves(self);
  if (self->rank == 0) g_clear_pointer(&self->comm, tutti_comm_free);
  if (self->rank != 1) return;
  g_usleep(LATE_US);
  for (int32_t i = 1, value; i < MESSAGES; i++) {
    assert_ok(tutti_comm_recv(self->comm, &value, 1, TUTTI_S32, 0, 0, NULL, NULL, NULL));
    g_assert_cmpint(value, ==, i);
  }
}

static void free_in_place_of_the_receive(member *self) {
  send_more_than_leaves(self);
  if (self->rank == 1) g_clear_pointer(&self->comm, tutti_comm_free);
  if (self->rank == 0) assert_fails(tutti_comm_synchronize(self->comm), "rank 0 was in send of 1 x s32 to rank 1");
}

/* A later call, which cannot complete yet, has the request's entry in the queue of 8. */
static void poll_an_old_request(member *self) {
  tutti_request *request;
  atomic_bool is_open;
  bool is_done;
  assert_ok(tutti_comm_barrier(self->comm, self->stream, &request));
  for (int i = 0; i < 7; i++) assert_ok(tutti_comm_barrier(self->comm, self->stream, NULL));
  tutti_simt_stream_synchronize(self->stream);
  close_gate(self->stream, &is_open);
  assert_ok(tutti_comm_barrier(self->comm, self->stream, NULL));
  assert_ok(tutti_request_test(request, &is_done));
  g_assert_true(is_done);
  is_open = true;
  assert_ok(tutti_comm_synchronize(self->comm));
}

static tutti_error *await_failure(tutti_comm *comm) {
  while (!comm->clique->limits.aborted) g_usleep(1000);
  return tutti_comm_check(comm);
}

/* No thread of the caller waits, and all ranks learn of it. */
static void receive_another_tag(member *self) {
  int32_t value = self->rank;
  if (self->rank == 0) assert_ok(tutti_comm_send(self->comm, &value, 1, TUTTI_S32, 1, 3, self->stream, NULL));
  if (self->rank == 1) assert_ok(tutti_comm_recv(self->comm, &value, 1, TUTTI_S32, 0, 4, NULL, self->stream, NULL));
  tutti_simt_stream_synchronize(self->stream);
  assert_fails(await_failure(self->comm), "rank 0 sends 4 bytes with tag 3, but rank 1 receives 4 bytes with tag 4");
  g_assert_cmpint(value, ==, self->rank);
}

/* The two calls have the same steps and links, so only the signatures tell them apart. */
static void disagree_on_reducer(member *self) {
  int32_t input = 1, output = 0;
  assert_ok(tutti_comm_all_reduce(self->comm, &input, &output, 1, TUTTI_S32, TUTTI_SUM, NULL, NULL));
  assert_ok(tutti_comm_all_reduce(self->comm, &input, &output, 1, TUTTI_S32, TUTTI_MAX, NULL, NULL));
  meet(self, 0);
  output = -1;
  assert_fails(
      tutti_comm_all_reduce(self->comm, &input, &output, 1, TUTTI_S32, self->rank ? TUTTI_SUM : TUTTI_MAX, NULL, NULL),
      "rank 0 calls all-reduce (max) of 1 x s32, but rank");
  g_assert_cmpint(output, ==, -1);
}

static void disagree_at_first_use(member *self) {
  int32_t values[SIZE] = {0};
  assert_fails(self->rank ? tutti_comm_broadcast(self->comm, values, values, 1, TUTTI_S32, 1, NULL, NULL)
                          : tutti_comm_gather(self->comm, values, values, 1, TUTTI_S32, 0, NULL, NULL),
               "rank 0 calls gather of 1 x s32 with root 0, but rank");
}

static void abort_a_stream(member *self) {
  int32_t value;
  if (self->rank) assert_ok(tutti_comm_recv(self->comm, &value, 1, TUTTI_S32, 0, 0, NULL, self->stream, NULL));
  meet(self, 0);
  if (!self->rank) tutti_comm_abort(self->comm);
  tutti_simt_stream_synchronize(self->stream);
  assert_fails(await_failure(self->comm), "has aborted the communicator");
}

static void time_out_in_a_stream(member *self) {
  int32_t value;
  assert_ok(tutti_comm_set_timeout(self->comm, 0.01));
  if (self->rank == 1) assert_ok(tutti_comm_recv(self->comm, &value, 1, TUTTI_S32, 2, 0, NULL, self->stream, NULL));
  tutti_simt_stream_synchronize(self->stream);
  assert_fails(await_failure(self->comm), "rank 1 has waited for rank 2 in a receive on its GPU");
}

static void gather_and_sum(const member *self, int32_t *input, int32_t *output, int round) {
  for (int i = 0; i < COUNT; i++) input[i] = i + round * self->rank;
  assert_ok(tutti_comm_all_gather(self->comm, input, output, COUNT, TUTTI_S32, NULL, NULL));
  for (int i = 0; i < SIZE * COUNT; i++) g_assert_cmpint(output[i], ==, i % COUNT + round * (i / COUNT));
  assert_ok(tutti_comm_all_reduce(self->comm, input, output, COUNT, TUTTI_S32, TUTTI_SUM, NULL, NULL));
  for (int i = 0; i < COUNT; i++) g_assert_cmpint(output[i], ==, SIZE * i + round * 3);
}

/* Only direct steps can use DMA engines, so their copies tell which way the data took. Each rank has its buffers at
 * another offset. */
static void use_windows(member *self) {
  const int64_t bytes = (SIZE + 2) * (int64_t)sizeof(int32_t[COUNT]);
  int32_t private[COUNT];
  int imports = 0;
  for (int round = 1; round <= 3; round++) {
    g_autoptr(tutti_region) memory = NULL;
    g_autoptr(tutti_region) window = NULL;
    assert_ok(tutti_comm_allocate(self->comm, bytes, &memory));
    int32_t *input = (int32_t *)tutti_region_address(memory) + 1 + self->rank, *output = input + COUNT;
    assert_ok(tutti_comm_register(self->comm, input, bytes - 100, &window));
    if (round > 1) g_assert_cmpint(self->spy->imports, ==, imports);
    const int before = self->spy->dma_copies;
    gather_and_sum(self, self->rank == 1 ? private : input, output, round);
    assert_ok(tutti_comm_barrier(self->comm, NULL, NULL));
    g_assert_cmpint(self->spy->dma_copies, ==, before);
    assert_ok(tutti_comm_barrier(self->comm, NULL, NULL));
    gather_and_sum(self, input, output, round + 3);
    g_assert_cmpint(self->spy->dma_copies, >=, before + SIZE);
    imports = self->spy->imports;
  }
}

static void refuse_streams(member *self) {
  assert_fails(tutti_comm_barrier(self->comm, self->stream, NULL), "ranks that share a GPU");
  assert_ok(tutti_comm_barrier(self->comm, NULL, NULL));
}

static const stream_case cases[] = {
    {"/threads/enqueue-and-return", "threads", "gpus=3 delay_seed=1", .work = enqueue_and_return},
    {"/shm/enqueue-and-return", "shm", "queues=1 slot_bytes=1024", .work = enqueue_and_return},
    {"/tcp/enqueue-and-return", "tcp", "slot_bytes=1024", .work = enqueue_and_return},
    {"/threads/send-before-receive", "threads", "gpus=3", .work = send_before_receive},
    {"/shm/send-before-receive", "shm", "", .work = send_before_receive},
    {"/proxy/send-before-receive", "shm", "visible=own", .work = send_before_receive},
    {"/proxy/free-before-the-receive", "shm", "visible=own", .work = free_before_the_receive},
    {"/proxy/free-in-place-of-the-receive", "shm", "visible=own", .work = free_in_place_of_the_receive},
    {"/threads/old-request", "threads", "gpus=3 queue_length=8", .work = poll_an_old_request},
    {"/threads/another-tag", "threads", "gpus=3", .work = receive_another_tag},
    {"/tcp/another-tag", "tcp", "", .work = receive_another_tag},
    {"/one-gpu/disagreement", "threads", "", .work = disagree_on_reducer},
    {"/shm/disagreement", "shm", "", .work = disagree_on_reducer},
    {"/tcp/disagreement", "tcp", "", .work = disagree_on_reducer},
    {"/shm/disagreement-at-first-use", "shm", "", .work = disagree_at_first_use},
    {"/shm/abort", "shm", "", .work = abort_a_stream},
    {"/shm/timeout", "shm", "", .work = time_out_in_a_stream},
    {"/threads/windows", "threads", "gpus=3 dma=on", use_windows, TUTTI_ONE_SHOT},
    {"/shm/windows", "shm", "dma=on queues=1 delay_seed=2", use_windows, TUTTI_ONE_SHOT},
    {"/one-gpu/takes-no-stream", "threads", "", .work = refuse_streams},
};

static void choose_gpus(int rank, G_GNUC_UNUSED const void *context) {
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime("simt", "", 60, &runtime));
  const gpu_spy *spy = spy_on(runtime);
  tutti_comm *comm;
  assert_ok(tutti_comm_create(runtime, &(tutti_comm_options){.processors = &(int){7 - rank}}, &comm));
  g_assert_cmpuint(spy->gpus_set_up, ==, 1U << (7 - rank));
  assert_ok(tutti_comm_barrier(comm, NULL, NULL));
  tutti_comm_free(comm);
  assert_fails(tutti_comm_create(runtime, &(tutti_comm_options){.processors = &(int){rank % 2}}, &comm),
               "would share GPU 0");
}

static void test_caller_chooses_the_gpu(void) {
  g_autoptr(team) team = team_create(SIZE, "shm", NULL);
  team_run(team, choose_gpus, NULL);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(cases, test_case);
  g_test_add_func("/caller-chooses-the-gpu", test_caller_chooses_the_gpu);
  return g_test_run();
}
