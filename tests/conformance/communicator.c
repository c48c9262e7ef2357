/* Drives the public communicator directly. Each seed draws the ranks, the options, and a sequence of calls. */
#include "runtime/eager/comm.h"
#include "tests/conformance/conformance.h"
#include "tests/support/random_calls.h"
#include "tests/support/ranks.h"

enum { ROUNDS = 12 };

typedef struct scenario scenario;
typedef void scenario_work(const scenario *drawn, tutti_comm *comm, guint32 seed);

struct scenario {
  const subject *subject;
  guint32 seed;
  int size;
  bool is_gpu;
  tutti_comm_options options;
  const char *backend_options;
  int64_t most_bytes;
  uint64_t hosts[MAX_PROCESSES]; /* For the transport "auto". */
  scenario_work *work;
  tutti_comm *comms[MAX_PROCESSES];
};

static int below(GRand *random, int end) { return g_rand_int_range(random, 0, end); }

static caller open_caller(const scenario *drawn, tutti_comm *comm, tutti_region **out_region) {
  assert_ok(tutti_comm_allocate(comm, shared_bytes(drawn->most_bytes), out_region));
  return (caller){comm, drawn->options.reproducible, drawn->is_gpu, drawn->most_bytes,
                  .shared = tutti_region_address(*out_region)};
}

static void call_at_random(const scenario *drawn, tutti_comm *comm, guint32 seed, int rounds) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  g_autoptr(tutti_region) region = NULL, registered = NULL;
  caller self = open_caller(drawn, comm, &region);
  if (below(random, 2)) assert_ok(tutti_comm_register(comm, self.shared, shared_bytes(self.most_bytes), &registered));
  for (int round = 0; round < rounds; round++) assert_ok(make_random_calls(&self, random));
}

static void call_in_halves(const scenario *drawn, tutti_comm *comm, GRand *random) {
  const int own = tutti_comm_rank(comm);
  int colors[MAX_PROCESSES] = {0}, keys[MAX_PROCESSES] = {0}, size = 0, rank = 0;
  for (int i = 0; i < drawn->size; i++)
    colors[i] = below(random, 5) - 1, colors[i] %= 2, keys[i] = below(random, 4) - 2;
  for (int i = 0; i < drawn->size; i++) {
    size += colors[i] == colors[own];
    rank += colors[i] == colors[own] && (keys[i] < keys[own] || (keys[i] == keys[own] && i < own));
  }
  const guint32 seed = g_rand_int(random);
  g_autoptr(tutti_comm) half = NULL;
  assert_ok(tutti_comm_split(comm, colors[own], keys[own], &half));
  g_assert_true(!half == (colors[own] == TUTTI_NO_COLOR));
  if (!half) return;
  g_assert_cmpint(tutti_comm_size(half), ==, size);
  g_assert_cmpint(tutti_comm_rank(half), ==, rank);
  g_assert_cmpint(tutti_comm_parent_rank(half, rank), ==, own);
  call_at_random(drawn, half, seed + (guint32)colors[own], ROUNDS / 3);
}

typedef struct other_thread {
  const scenario *drawn;
  tutti_comm *comm;
  guint32 seed;
} other_thread;

static void *call_on_other_thread(void *data) {
  const other_thread *self = data;
  call_at_random(self->drawn, self->comm, self->seed, ROUNDS / 3);
  return NULL;
}

/* Even ranks begin with one communicator, and odd ranks with the other. */
static void call_on_two(const scenario *drawn, tutti_comm *comm, GRand *random) {
  const int rank = tutti_comm_rank(comm), first = rank % 2;
  g_autoptr(tutti_comm) reversed = NULL;
  assert_ok(tutti_comm_split(comm, 0, -rank, &reversed));
  other_thread both[] = {{drawn, comm, g_rand_int(random)}, {drawn, reversed, 0}};
  both[1].seed = g_rand_int(random);
  tutti_request *request;
  int counts[] = {1, 2};
  for (int i = 0; i < 2; i++)
    assert_ok(tutti_comm_all_reduce(both[first ^ i].comm, &counts[first ^ i], &counts[first ^ i], 1, TUTTI_S32,
                                    TUTTI_SUM, NULL, i ? NULL : &request));
  assert_ok(tutti_request_wait(request));
  g_assert_true(counts[0] == drawn->size && counts[1] == 2 * drawn->size);
  pthread_t thread;
  g_assert_cmpint(pthread_create(&thread, NULL, call_on_other_thread, &both[first]), ==, 0);
  call_on_other_thread(&both[!first]);
  pthread_join(thread, NULL);
}

static void agree(const scenario *drawn, tutti_comm *comm, guint32 seed) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  call_at_random(drawn, comm, g_rand_int(random), drawn->is_gpu ? ROUNDS / 3 : ROUNDS);
  if (below(random, 2)) call_in_halves(drawn, comm, random);
  if (below(random, 2) && !drawn->is_gpu) call_on_two(drawn, comm, random);
}

/* A collective that differs from `usual` in one respect, or in all. */
static random_call draw_other(caller *self, GRand *random, const random_call *usual) {
  g_autofree char *usual_text = describe_random_call(usual);
  for (;;) {
    const random_call source = draw_call(self, random);
    random_call other = *usual;
    switch (below(random, 6)) {
      case 0: other.count = usual->count - 1; break;
      case 1: other.count = MIN(source.count, self->most_bytes / MAX_PROCESSES / MOST_ELEMENT_BYTES); break;
      case 2:
        other.type = tutti_type_size(source.type) <= tutti_type_size(usual->type) ? source.type : usual->type;
        break;
      case 3: other.reducer = usual->reducer && source.reducer ? source.reducer : usual->reducer; break;
      case 4: other.root = source.root; break;
      default: other = source;
    }
    g_autofree char *text = describe_random_call(&other);
    if (other.kind != MESSAGE && other.count >= 0 && can_reduce(self, other.type, other.reducer) &&
        !g_str_equal(text, usual_text))
      return other;
  }
}

/* Some ranks make another call, or make two calls in the other order. The calls before them are right. */
static void disagree_once(const scenario *drawn, tutti_comm *parent, GRand *random) {
  g_autoptr(tutti_comm) comm = NULL;
  g_autoptr(tutti_region) region = NULL;
  assert_ok(tutti_comm_split(parent, 0, 0, &comm));
  caller self = open_caller(drawn, comm, &region);
  if (below(random, 2)) assert_ok(make_random_calls(&self, random));
  assert_ok(tutti_comm_barrier(parent, NULL, NULL));
  random_call calls[3];
  do calls[0] = draw_call(&self, random);
  while (calls[0].kind == MESSAGE);
  calls[1] = draw_other(&self, random, calls);
  calls[2] = calls[0];
  const int differs = (1 + below(random, (1 << drawn->size) - 2)) >> tutti_comm_rank(comm) & 1;
  const int count = 1 + below(random, 2);
  g_autoptr(tutti_error) error = make_calls(&self, calls + differs, count, (call_mode)below(random, CALL_MODES));
  g_autofree char *one = describe_random_call(calls), *other = describe_random_call(calls + 1);
  if (!error) g_error("%s beside %s succeeded", one, other);
  assert_contains(tutti_error_message(error), "the ranks disagree");
  assert_contains(tutti_error_message(error), one);
  assert_contains(tutti_error_message(error), other);
  g_assert_cmpint(tutti_error_code(error), ==, TUTTI_ERROR_INVALID);
}

static void disagree(const scenario *drawn, tutti_comm *comm, guint32 seed) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  for (int round = 0; round < ROUNDS / 3; round++) disagree_once(drawn, comm, random);
}

/* Makes the processes believe that they are on several hosts, so that one communicator mixes shm and TCP. */
static void spread_over_hosts(const scenario *drawn, tutti_job *job) {
  pthread_mutex_lock(&job->lock);
  for (int process = 0; process < drawn->size; process++) job->peers[process]->peer_info.host = drawn->hosts[process];
  pthread_mutex_unlock(&job->lock);
}

static void run_rank(int rank, const void *context) {
  const scenario *drawn = context;
  g_autoptr(tutti_comm) comm = drawn->comms[rank];
  if (!comm) {
    g_autoptr(tutti_runtime) runtime = open_subject(drawn->subject, drawn->backend_options);
    const char *transport = drawn->subject->transport;
    if (g_str_equal(transport, "auto")) {
      spread_over_hosts(drawn, runtime->job);
      transport = drawn->hosts[rank] == drawn->hosts[0] ? "shm" : "tcp";
    }
    assert_ok(tutti_comm_create(runtime, &drawn->options, &comm));
    if (rank) g_assert_cmpstr(tutti_comm_transport(comm, 0), ==, transport);
  }
  drawn->work(drawn, comm, drawn->seed);
}

static void draw_options(scenario *drawn, GRand *random) {
  tutti_comm_options *options = &drawn->options;
  options->reproducible = !below(random, 4);
  if (below(random, 2)) options->protocol = (tutti_protocol)below(random, TUTTI_NO_PROTOCOL);
  if (below(random, 2))
    options->algorithm = options->reproducible ? (tutti_algorithm)(TUTTI_ONE_SHOT + below(random, 2))
                                               : (tutti_algorithm)below(random, TUTTI_NVLS);
  /* After the first, small thresholds make short calls take every path. */
  static const char *const tunings[] = {NULL, "slot_bytes=512 ll_flag_bits=5",
                                        "slot_bytes=1024 flat_schedule=off cache_bytes=0", "slot_bytes=2048 simd=off"};
  const int tuning = below(random, G_N_ELEMENTS(tunings));
  drawn->backend_options = drawn->is_gpu ? "slot_bytes=8192" : tunings[tuning];
  drawn->most_bytes = MIN(drawn->subject->large_bytes, tuning ? 24 << 10 : (4 << 20) / drawn->size);
  const int on_host = below(random, 4);
  for (int rank = 0; rank < drawn->size; rank++)
    drawn->hosts[rank] = (uint64_t)(on_host > 1 ? rank / on_host : below(random, 3));
}

static void run_scenarios(const subject *subject, scenario_work *work, int least_ranks) {
  const bool is_job = subject->processes > 1;
  for (guint32 seed = subject->first_seed; seed < subject->first_seed + subject->seeds; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const int most_ranks = MIN(subject->most_ranks, MAX_PROCESSES);
    scenario drawn = {subject, seed, g_rand_int_range(random, MAX(least_ranks, 1 + is_job), most_ranks + 1),
                      !g_str_equal(subject->backend, "host"), .work = work};
    draw_options(&drawn, random);
    g_test_message("seed %u: %d ranks, %s, %s, %s", seed, drawn.size, tutti_algorithm_name(drawn.options.algorithm),
                   tutti_protocol_name(drawn.options.protocol), drawn.backend_options);
    if (!is_job) {
      g_autoptr(tutti_runtime) runtime = open_subject(subject, drawn.backend_options);
      assert_ok(tutti_comm_create_local(runtime, drawn.size, &drawn.options, drawn.comms));
    }
    g_autoptr(team) team = team_create(drawn.size, subject->transport, subject->transport_options);
    team_run(team, run_rank, &drawn);
  }
}

static void test_random_calls(gconstpointer subject) { run_scenarios(subject, agree, 1); }

static void test_random_disagreements(gconstpointer subject) { run_scenarios(subject, disagree, 2); }

/* The reference reads and writes the buffers, so it needs a back end whose memory is the host's. */
void add_communicator_tests(const subject *subject) {
  g_assert_true(g_str_equal(subject->backend, "host") || g_str_equal(subject->backend, "simt"));
  g_autofree char *calls = g_strdup_printf("/%s/communicator/random-calls", subject->backend),
                  *disagreements = g_strdup_printf("/%s/communicator/random-disagreements", subject->backend);
  g_test_add_data_func(calls, subject, test_random_calls);
  g_test_add_data_func(disagreements, subject, test_random_disagreements);
}
