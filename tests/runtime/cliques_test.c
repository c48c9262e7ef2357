/* The order, caching and splitting of cliques, seen from a mock back end that logs each connect. */
#include "hlo_json/group_forms.h"
#include "tests/support/support.h"

typedef struct mock_backend {
  tutti_backend base;
  GString *calls;
  int alive;
} mock_backend;

typedef struct mock_communicator {
  mock_backend *backend;
  char name[16];
} mock_communicator;

/* "01" is a new clique of devices 0 and 1, and "01<0123" one split from that parent. */
static tutti_error *mock_connect(tutti_backend *backend, const tutti_clique_key *key,
                                 G_GNUC_UNUSED tutti_conn_set *conn_set, tutti_communicator *parent,
                                 tutti_communicator **out_communicator) {
  mock_communicator *made = g_new0(mock_communicator, 1);
  made->backend = (mock_backend *)backend;
  made->backend->alive++;
  for (int rank = 0; rank < key->size; rank++) made->name[rank] = (char)('0' + key->devices[rank]);
  g_string_append_printf(made->backend->calls, "%s%s%s ", made->name, parent ? "<" : "",
                         parent ? ((mock_communicator *)parent)->name : "");
  *out_communicator = (tutti_communicator *)made;
  return NULL;
}

static void mock_disconnect(tutti_communicator *communicator) {
  ((mock_communicator *)communicator)->backend->alive--;
  g_free(communicator);
}

/* A plan is its groups, each perhaps followed by @ and a stream id. A leading ! says that its run fails. */
static void load(tutti_clique_cache *cache, const tutti_job *job, const char *plan) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  tutti_scanner scanner = tutti_scan_string(plan);
  const bool fails = tutti_scan_accept(&scanner, '!');
  tutti_clique_request requests[4] = {0};
  int count = 0;
  for (; tutti_scan_peek(&scanner); count++) {
    assert_ok(tutti_groups_scan(&scanner, arena, &requests[count].groups));
    if (tutti_scan_accept(&scanner, '@')) requests[count].stream_id = *scanner.at++ - '0';
  }
  tutti_peer *const owner_of[] = {job->self, job->self, job->self, job->self, job->self, job->self};
  assert_ok(tutti_cliques_acquire(cache, owner_of, requests, count));
  for (int i = 0; i < count; i++) {
    g_assert_cmpint(requests[i].cliques->len, ==, requests[i].groups->count);
    for (guint k = 0; fails && k < requests[i].cliques->len; k++)
      tutti_clique_break(cache, requests[i].cliques->pdata[k]);
    g_ptr_array_unref(requests[i].cliques);
  }
}

static const struct clique_case {
  const char *path, *plans[3], *calls;
} cases[] = {
    {"/largest-first", {"{{0,1},{2,3}} {{0,1,2,3}}"}, "0123 01<0123 23<0123 "},
    {"/lower-stream-first", {"{{1,0}}@2 {{0,1}}@1"}, "01 10 "},
    {"/cached", {"{{0,1},{2,3}}", "{{0,1},{2,3}}"}, "01 23 "},
    {"/split/from-an-earlier-plan", {"{{3,2,1,0}}", "{{0,2},{1,3}}"}, "3210 02<3210 13<3210 "},
    {"/split/least-key-wins", {"{{3,2,1,0}} {{0,1,2,3}}", "{{0,1},{2,3}}"}, "3210 0123<3210 01<0123 23<0123 "},
    {"/no-split/other-stream", {"{{0,1,2,3}} {{0,1},{2,3}}@1"}, "0123 01 23 "},
    {"/no-split/a-rank-would-not-join", {"{{0,1,2,3}} {{0,1,2}}"}, "0123 012 "},
    {"/no-split/ranks-see-different-parents", {"{{0,1,2},{3,4,5}} {{0,1},{2,3},{4,5}}"}, "012 345 01 23 45 "},
    {"/no-split/a-sibling-is-cached", {"{{0,1,2,3}} {{0,1},{2,3}}", "{{0,1},{3,2}}"}, "0123 01<0123 23<0123 32 "},
    {"/broken-is-dropped", {"! {{0,1,2,3}}", "{{0,1},{2,3}}", "{{0,1,2,3}}"}, "0123 01 23 0123 "},
};

static void test_case(gconstpointer data) {
  const struct clique_case *c = data;
  static const tutti_backend_ops ops = {.connect = mock_connect, .disconnect = mock_disconnect};
  g_autoptr(GString) calls = g_string_new(NULL);
  mock_backend backend = {{.ops = &ops}, calls, 0};
  tutti_job *job = tutti_job_create(1);
  assert_ok(tutti_job_find_hosts(job, &(tutti_runtime_options){0}));
  assert_ok(tutti_job_join(job, NULL));
  static const tutti_logger no_logger = {0};
  tutti_clique_cache *cache = tutti_clique_cache_create(&backend.base, job, &no_logger);
  for (size_t i = 0; i < G_N_ELEMENTS(c->plans) && c->plans[i]; i++) load(cache, job, c->plans[i]);
  g_assert_cmpstr(calls->str, ==, c->calls);
  tutti_clique_cache_free(cache);
  tutti_job_leave(job);
  g_assert_cmpint(backend.alive, ==, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(cases, test_case);
  return g_test_run();
}
