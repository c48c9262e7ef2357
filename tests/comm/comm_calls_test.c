/* comm_calls_test [--simt OPTIONS] [TRANSPORT]: what each call of a communicator computes. */
#include <fenv.h>

#include "runtime/eager/comm.h"
#include "tests/support/ranks.h"

#define SMALL_SLOTS "slot_bytes=1024"

static int32_t value_of(int rank, int64_t index) { return (int32_t)(index * 7 % 1009) + 10000 * (rank + 1); }

/* A rank's buffers. They are misaligned, and are in a region or not. */
typedef struct buffers {
  tutti_comm *comm;
  int rank, size;
  int64_t count;
  char *input, *output;
} buffers;

static int32_t element(const char *buffer, int64_t index) {
  int32_t value;
  memcpy(&value, buffer + 4 * index, sizeof value);
  return value;
}

static void fill(const buffers *self, char *buffer, int64_t count) {
  for (int64_t i = 0; i < count; i++) memcpy(buffer + 4 * i, &(int32_t){value_of(self->rank, i)}, 4);
}

static void assert_part(const buffers *self, const char *buffer, int64_t part, int rank, int64_t first) {
  for (int64_t i = 0; i < self->count; i++)
    g_assert_cmpint(element(buffer, part * self->count + i), ==, value_of(rank, first + i));
}

static void assert_sums(const buffers *self, const char *buffer, int64_t first) {
  for (int64_t i = 0; i < self->count; i++)
    g_assert_cmpint(element(buffer, i), ==,
                    self->size * value_of(-1, first + i) + 5000 * self->size * (self->size + 1));
}

static void try_reductions(const buffers *b, bool in_place, int root) {
  char *output = in_place ? b->input : b->output, *own_part = in_place ? b->input + 4 * b->count * b->rank : b->output;
  fill(b, b->input, b->count);
  assert_ok(tutti_comm_all_reduce(b->comm, b->input, output, b->count, TUTTI_S32, TUTTI_SUM, NULL, NULL));
  assert_sums(b, output, 0);
  fill(b, b->input, b->count);
  assert_ok(tutti_comm_reduce(b->comm, b->input, b->rank == root ? output : b->input, b->count, TUTTI_S32, TUTTI_SUM,
                              root, NULL, NULL));
  if (b->rank == root)
    assert_sums(b, output, 0);
  else
    assert_part(b, b->input, 0, b->rank, 0);
  fill(b, b->input, b->count * b->size);
  assert_ok(tutti_comm_reduce_scatter(b->comm, b->input, own_part, b->count, TUTTI_S32, TUTTI_SUM, NULL, NULL));
  assert_sums(b, own_part, b->count * b->rank);
}

static void try_copies(const buffers *b, bool in_place, int root) {
  const int64_t count = b->count, own = 4 * count * b->rank;
  char *output = in_place ? b->input : b->output, *own_input = in_place ? b->output + own : b->input;
  fill(b, b->input, count);
  assert_ok(
      tutti_comm_broadcast(b->comm, b->rank == root ? b->input : NULL, output, count, TUTTI_S32, root, NULL, NULL));
  assert_part(b, output, 0, root, 0);
  fill(b, own_input, count);
  assert_ok(tutti_comm_all_gather(b->comm, own_input, b->output, count, TUTTI_S32, NULL, NULL));
  for (int rank = 0; rank < b->size; rank++) assert_part(b, b->output, rank, rank, 0);
  memset(b->output, 0, 4 * (size_t)(count * b->size));
  fill(b, own_input, count);
  assert_ok(
      tutti_comm_gather(b->comm, own_input, b->rank == root ? b->output : NULL, count, TUTTI_S32, root, NULL, NULL));
  for (int rank = 0; b->rank == root && rank < b->size; rank++) assert_part(b, b->output, rank, rank, 0);
  fill(b, b->input, count * b->size);
  assert_ok(
      tutti_comm_scatter(b->comm, b->input, in_place ? b->input + own : b->output, count, TUTTI_S32, root, NULL, NULL));
  assert_part(b, output, in_place ? b->rank : 0, root, count * b->rank);
  fill(b, b->input, count * b->size);
  tutti_request *request;
  assert_ok(tutti_comm_all_to_all(b->comm, b->input, output, count, TUTTI_S32, NULL, &request));
  assert_ok(tutti_request_wait(request));
  for (int rank = 0; rank < b->size; rank++) assert_part(b, output, rank, rank, count * b->rank);
}

/* No rank, the even ranks or all ranks use a region, and likewise work in place. */
static void try_collectives(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  static const int64_t counts[] = {0, 1, 37, 4500};
  const int rank = tutti_comm_rank(*comm), size = tutti_comm_size(*comm);
  const int64_t room = 4 * counts[3] * size + 2;
  g_autoptr(tutti_region) region = NULL;
  assert_ok(tutti_comm_allocate(*comm, 2 * room, &region));
  g_autoptr(tutti_region) window = NULL;
  assert_ok(tutti_comm_register(*comm, tutti_region_address(region), 2 * room, &window));
  g_autofree char *private = g_malloc0(2 * (size_t)room);
  for (int round = 0; round < 7; round++)
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
      char *memory = round % 3 > rank % 2 ? tutti_region_address(region) : private;
      const buffers own = {*comm, rank, size, counts[i], memory + 1, memory + room};
      const bool in_place = round < 6 ? round >= 3 : rank % 2;
      try_reductions(&own, in_place, round % size);
      try_copies(&own, in_place, (round + 1) % size);
    }
}

static void test_collectives(gconstpointer transport) {
  for (int size = 1; size <= 5; size++)
    run_ranks((ranks_setup){transport, size, .backend_options = SMALL_SLOTS}, try_collectives, NULL);
}

/* All that an emulated GPU has time for. */
static void test_collectives_of_two(gconstpointer transport) {
  run_ranks((ranks_setup){transport, .size = 2}, try_collectives, NULL);
}

static void test_every_algorithm(gconstpointer transport) {
  const bool has_protocols = g_str_equal(transport, "threads") || g_str_equal(transport, "shm");
  TUTTI_FOR_EACH_ALGORITHM (algorithm)
    for (tutti_protocol protocol = TUTTI_SIMPLE;
         tutti_algorithm_is_executable(algorithm) && protocol <= (has_protocols ? TUTTI_LL128 : TUTTI_SIMPLE);
         protocol++)
      run_ranks((ranks_setup){transport,
                              algorithm == TUTTI_PIVOT ? 4 : 3,
                              {.algorithm = algorithm, .protocol = protocol},
                              .backend_options = SMALL_SLOTS},
                try_collectives, NULL);
}

/* Rank r sends 700 * (r + t) % 2100 elements to rank t, some of which are 0. The output's parts are in reverse. */
static void exchange_unevenly(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  enum { SIZE = 3, ROOM = 2100 };
  const int rank = tutti_comm_rank(*comm);
  int64_t counts[SIZE], offsets[SIZE];
  for (int peer = 0; peer < SIZE; peer++)
    counts[peer] = 700 * (rank + peer) % ROOM, offsets[peer] = (int64_t)ROOM * (SIZE - 1 - peer);
  for (int in_place = 0; in_place < 2; in_place++) {
    int32_t input[SIZE * ROOM], other[SIZE * ROOM], *output = in_place ? input : other;
    for (int i = 0; i < SIZE * ROOM; i++) input[i] = value_of(rank, i);
    assert_ok(tutti_comm_all_to_all_v(*comm, input, counts, NULL, output, counts, offsets, TUTTI_S32, NULL, NULL));
    for (int peer = 0; peer < SIZE; peer++) {
      int64_t first = 0;
      for (int before = 0; before < rank; before++) first += 700 * (peer + before) % ROOM;
      for (int i = 0; i < counts[peer]; i++) g_assert_cmpint(output[offsets[peer] + i], ==, value_of(peer, first + i));
    }
  }
}

static void test_uneven_all_to_all(gconstpointer transport) {
  run_ranks((ranks_setup){transport, 3, .backend_options = SMALL_SLOTS}, exchange_unevenly, NULL);
}

static void take_means(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  const int rank = tutti_comm_rank(*comm);
  int8_t bytes[] = {(int8_t)(125 + rank), (int8_t)(rank ? -128 : -127), (int8_t)(-rank / 2)};
  uint64_t words[] = {UINT64_MAX - (uint64_t)rank, 1, 2, 3 * (uint64_t)rank}, word;
  int64_t least = INT64_MIN + rank;
  float real = (float)rank + 0.5F;
  assert_ok(tutti_comm_all_reduce(*comm, bytes, bytes, 3, TUTTI_S8, TUTTI_MEAN, NULL, NULL));
  assert_same_bytes(bytes, 3, ((int8_t[]){126, -127, 0}), 3);
  assert_ok(tutti_comm_reduce_scatter(*comm, words, &word, 1, TUTTI_U64, TUTTI_MEAN, NULL, NULL));
  g_assert_cmpuint(word, ==, rank ? (uint64_t)rank : UINT64_MAX - 1);
  assert_ok(tutti_comm_reduce(*comm, &least, &least, 1, TUTTI_S64, TUTTI_MEAN, 2, NULL, NULL));
  g_assert_cmpint(least, ==, INT64_MIN + (rank == 2 ? 1 : rank));
  assert_ok(tutti_comm_all_reduce(*comm, &real, &real, 1, TUTTI_F32, TUTTI_MEAN, NULL, NULL));
  g_assert_cmpfloat(real, ==, 1.5);
}

static void reduce_rare_types(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  static const struct {
    tutti_type type;
    tutti_reducer reducer;
    double inputs[3], result;
  } cases[] = {{TUTTI_S4, TUTTI_SUM, {7, 7, -1}, -3},
               {TUTTI_S4, TUTTI_MIN, {1, -8, 7}, -8},
               {TUTTI_S4, TUTTI_MEAN, {-8, -8, -7}, -7},
               {TUTTI_U2, TUTTI_PRODUCT, {3, 3, 2}, 2},
               {TUTTI_U32, TUTTI_MEAN, {4e9, 4e9, 1e9}, 3e9},
               {TUTTI_F4E2M1FN, TUTTI_MEAN, {6, 6, 0}, 4},
               {TUTTI_F8E4M3FNUZ, TUTTI_MAX, {-2, 0.5, 0.25}, 0.5}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    uint32_t value;
    tutti_type_store(cases[i].type, cases[i].inputs[tutti_comm_rank(*comm)], &value);
    assert_ok(tutti_comm_all_reduce(*comm, &value, &value, 1, cases[i].type, cases[i].reducer, NULL, NULL));
    g_assert_cmpfloat(tutti_type_load(cases[i].type, &value), ==, cases[i].result);
  }
}

static void test_rare_types(gconstpointer transport) {
  run_ranks((ranks_setup){transport, .size = 3}, reduce_rare_types, NULL);
}

static void test_means(gconstpointer transport) { run_ranks((ranks_setup){transport, .size = 3}, take_means, NULL); }

/* In rank order, each 1 is lost beside 2^24. The caller's rounding mode must not change that. */
static void sum_in_order(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  for (int count = 1; count < 300000; count *= 64) {
    g_autofree float *values = g_new(float, count);
    for (int i = 0; i < count; i++) values[i] = tutti_comm_rank(*comm) ? 1 : 0x1p24F;
    fesetround(FE_UPWARD);
    assert_ok(tutti_comm_all_reduce(*comm, values, values, count, TUTTI_F32, TUTTI_SUM, NULL, NULL));
    g_assert_cmpint(fegetround(), ==, FE_UPWARD);
    fesetround(FE_TONEAREST);
    for (int i = 0; i < count; i++) g_assert_cmpfloat(values[i], ==, 0x1p24F);
  }
}

static void test_reproducible(gconstpointer transport) {
  run_ranks((ranks_setup){transport, 4, .options.reproducible = true}, sum_in_order, NULL);
}

enum { LONG = 20000 };

static void send_tagged(tutti_comm *comm, int rank) {
  g_autofree int32_t *data = g_new(int32_t, LONG);
  for (int i = 0; i < LONG; i++) data[i] = value_of(rank, i);
  tutti_request *requests[4];
  for (int i = 0; i < 4; i++)
    assert_ok(tutti_comm_send(comm, data + i, i % 2 ? LONG - i : i, TUTTI_S32, 0, i / 2, NULL, &requests[i]));
  for (int i = 0; i < 4; i++) assert_ok(tutti_request_wait(requests[i]));
}

/* The later tag is received first, and each tag's messages in order. */
static void match_tags(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  if (tutti_comm_rank(*comm)) {
    send_tagged(*comm, tutti_comm_rank(*comm));
    return;
  }
  g_autofree int32_t *data = g_new(int32_t, LONG);
  int next[3] = {0, 2, 2};
  for (int i = 0; i < 8; i++) {
    tutti_status status;
    assert_ok(tutti_comm_recv(*comm, data, LONG, TUTTI_S32, i < 4 ? TUTTI_ANY_SOURCE : 1 + i % 2,
                              i < 4 ? 1 : TUTTI_ANY_TAG, &status, NULL, NULL));
    const int message = next[status.source]++ % 4;
    g_assert_cmpint(status.tag, ==, message / 2);
    g_assert_cmpint(status.count, ==, message % 2 ? LONG - message : message);
    for (int k = 0; k < status.count; k++) g_assert_cmpint(data[k], ==, value_of(status.source, message + k));
  }
}

static void test_tags_and_any_source(gconstpointer transport) {
  run_ranks((ranks_setup){transport, 3, .backend_options = SMALL_SLOTS}, match_tags, NULL);
  run_ranks((ranks_setup){transport, .size = 3}, match_tags, NULL);
}

static void shift_in_a_group(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  const int rank = tutti_comm_rank(*comm), size = tutti_comm_size(*comm);
  g_autofree int32_t *input = g_new(int32_t, LONG), *output = g_new(int32_t, LONG);
  for (int i = 0; i < LONG; i++) input[i] = value_of(rank, i);
  for (int distance = 0; distance < size; distance++) {
    int32_t most = rank;
    tutti_request *request;
    tutti_comm_group_start(*comm);
    assert_ok(tutti_comm_send(*comm, input, LONG, TUTTI_S32, (rank + distance) % size, 0, NULL, NULL));
    tutti_comm_group_start(*comm);
    assert_ok(tutti_comm_all_reduce(*comm, &most, &most, 1, TUTTI_S32, TUTTI_MAX, NULL, NULL));
    assert_ok(tutti_comm_group_end(*comm, NULL, NULL));
    assert_ok(tutti_comm_recv(*comm, output, LONG, TUTTI_S32, (rank + size - distance) % size, 0, NULL, NULL, NULL));
    assert_ok(tutti_comm_group_end(*comm, NULL, &request));
    for (bool is_done = false; !is_done; sched_yield()) assert_ok(tutti_request_test(request, &is_done));
    g_assert_cmpint(most, ==, size - 1);
    for (int i = 0; i < LONG; i++) g_assert_cmpint(output[i], ==, value_of((rank + size - distance) % size, i));
  }
}

static void test_groups(gconstpointer transport) {
  run_ranks((ranks_setup){transport, .size = 3}, shift_in_a_group, NULL);
}

/* Each rank blocks in one communicator, while only the progress thread can advance the other. */
static void cross_communicators(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  enum { COUNT = 300000 };
  const int rank = tutti_comm_rank(*comm);
  g_autoptr(tutti_comm) other = NULL;
  assert_ok(tutti_comm_split(*comm, 0, 0, &other));
  g_autofree int32_t *data = g_new(int32_t, COUNT);
  for (int i = 0; i < COUNT; i++) data[i] = i;
  tutti_request *request = NULL;
  assert_ok(tutti_comm_all_reduce(*comm, data, data, COUNT, TUTTI_S32, TUTTI_SUM, NULL, rank ? NULL : &request));
  assert_ok(tutti_comm_barrier(other, NULL, NULL));
  assert_ok(tutti_comm_synchronize(*comm));
  for (int i = 0; i < COUNT; i++) g_assert_cmpint(data[i], ==, 2 * (int64_t)i);
  assert_ok(tutti_request_wait(request));
}

static void test_progress_thread(gconstpointer transport) {
  run_ranks((ranks_setup){transport, .size = 2}, cross_communicators, NULL);
}

static void split_by_parity(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  const int rank = tutti_comm_rank(*comm);
  g_autoptr(tutti_comm) half = NULL;
  assert_ok(tutti_comm_split(*comm, rank == 4 ? TUTTI_NO_COLOR : rank % 2, -rank, &half));
  g_clear_pointer(comm, tutti_comm_free);
  g_assert_true((half == NULL) == (rank == 4));
  if (!half) return;
  int ranks[2];
  assert_ok(tutti_comm_all_gather(half, &rank, ranks, 1, TUTTI_S32, NULL, NULL));
  for (int i = 0; i < 2; i++) {
    g_assert_cmpint(ranks[i], ==, rank % 2 + 2 * (1 - i));
    g_assert_cmpint(tutti_comm_parent_rank(half, i), ==, ranks[i]);
  }
}

static void test_split(gconstpointer transport) {
  run_ranks((ranks_setup){transport, .size = 5}, split_by_parity, NULL);
}

static void create_subgroup(tutti_comm **comm, const void *transport) {
  const int rank = tutti_comm_rank(*comm);
  g_assert_cmpstr(tutti_comm_transport(*comm, (rank + 1) % 3), ==, transport);
  if (rank == 1) return;
  g_autoptr(tutti_comm) pair = NULL;
  const tutti_comm_options options = {(int[]){2, 0}, 2, .name = "pair"};
  assert_ok(tutti_comm_create((*comm)->clique->runtime, &options, &pair));
  g_assert_cmpint(tutti_comm_process_of(pair, tutti_comm_rank(pair)), ==, rank);
  int root = rank;
  assert_ok(tutti_comm_broadcast(pair, &root, &root, 1, TUTTI_S32, 0, NULL, NULL));
  g_assert_cmpint(root, ==, 2);
}

static void test_only_members_create(gconstpointer transport) {
  if (!g_str_equal(transport, "threads")) run_ranks((ranks_setup){transport, .size = 3}, create_subgroup, transport);
}

static void vary_sizes(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  static float data[2][3000];
  const tutti_host *host = (tutti_host *)(*comm)->clique->runtime->host;
  int64_t mapped_bytes = 0;
  for (int step = 7; step > 0; step -= 4) {
    float *own = data[tutti_comm_rank(*comm)];
    assert_ok(tutti_comm_barrier(*comm, NULL, NULL));
    mapped_bytes = host->mapped_bytes;
    for (int count = 1; count < 3000; count += step)
      assert_ok(tutti_comm_all_reduce(*comm, own, own, count, TUTTI_F32, TUTTI_SUM, NULL, NULL));
  }
  g_assert_cmpint(host->mapped_bytes, ==, mapped_bytes);
}

static void test_sizes_take_no_memory(gconstpointer transport) {
  run_ranks((ranks_setup){transport, .size = 2}, vary_sizes, NULL);
}

static void test_selections(void) {
  tutti_selection *rows, found;
  int count;
  g_autoptr(tutti_topology) topology = load_topology("host");
  assert_ok(tutti_topology_set(topology, "algorithms", "tree, direct, ring"));
  assert_ok(tutti_cost_selections(topology, &rows, &count));
  tutti_comm *comms[4];
  assert_ok(
      tutti_comm_create_local(NULL, 4, &(tutti_comm_options){.selections = rows, .selection_count = count}, comms));
  tutti_selections_free(rows);
  for (int64_t bytes = 16; bytes < 1 << 30; bytes *= 4) {
    tutti_estimate estimate;
    assert_ok(
        tutti_cost_estimate(topology, &(tutti_cost_query){TUTTI_ALL_REDUCE, bytes, .devices_per_node = 4}, &estimate));
    assert_ok(tutti_comm_selection(comms[0], TUTTI_ALL_REDUCE, bytes, true, &found));
    g_assert_cmpint(found.algorithm, ==, estimate.candidates->algorithm);
    g_assert_cmpint(found.protocol, ==, estimate.candidates->protocol);
  }
  for (int rank = 0; rank < 4; rank++) tutti_comm_free(comms[rank]);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  if (argc > 2 && g_str_equal(argv[1], "--simt")) {
    run_ranks_on_simt(argv[2]);
    argc -= 2, argv += 2;
  }
  static const struct {
    const char *name;
    GTestDataFunc run;
  } tests[] = {{"collectives", test_collectives},
               {"collectives-of-two", test_collectives_of_two},
               {"every-algorithm", test_every_algorithm},
               {"uneven-all-to-all", test_uneven_all_to_all},
               {"means", test_means},
               {"rare-types", test_rare_types},
               {"reproducible", test_reproducible},
               {"tags-and-any-source", test_tags_and_any_source},
               {"groups", test_groups},
               {"progress-thread", test_progress_thread},
               {"split", test_split},
               {"only-members-create", test_only_members_create},
               {"sizes-take-no-memory", test_sizes_take_no_memory}};
  static const char *const usual[] = {"threads", "shm", "tcp", NULL};
  for (const char *const *transport = argc > 1 ? (const char *const *)argv + 1 : usual; *transport; transport++)
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
      g_autofree char *path = g_strdup_printf("/%s/%s", *transport, tests[i].name);
      g_test_add_data_func(path, *transport, tests[i].run);
    }
  g_test_add_func("/selections", test_selections);
  return g_test_run();
}
