/* The order, caching and splitting of cliques, seen from a back end that only takes notes. */
#include "hlo_json/group_forms.h"
#include "tests/support/support.h"

typedef struct notary {
  tutti_backend base;
  GString *notes;
  int alive;
} notary;

typedef struct note {
  notary *notary;
  char name[16];
} note;

/* "01" is a new clique of devices 0 and 1, and "01<0123" one split from that parent. */
static tutti_error *connect_on_paper(tutti_backend *backend, const tutti_clique_key *key,
                                     G_GNUC_UNUSED tutti_conn_set *conn_set, tutti_communicator *parent,
                                     tutti_communicator **out_communicator) {
  note *made = g_new0(note, 1);
  made->notary = (notary *)backend;
  made->notary->alive++;
  for (int rank = 0; rank < key->size; rank++) made->name[rank] = (char)('0' + key->devices[rank]);
  g_string_append_printf(made->notary->notes, "%s%s%s ", made->name, parent ? "<" : "",
                         parent ? ((note *)parent)->name : "");
  *out_communicator = (tutti_communicator *)made;
  return NULL;
}

static void disconnect_on_paper(tutti_communicator *communicator) {
  ((note *)communicator)->notary->alive--;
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
  tutti_peer *const driver_of[] = {job->self, job->self, job->self, job->self, job->self, job->self};
  assert_ok(tutti_cliques_acquire(cache, driver_of, requests, count));
  for (int i = 0; i < count; i++) {
    g_assert_cmpint(requests[i].cliques->len, ==, requests[i].groups->count);
    for (guint k = 0; fails && k < requests[i].cliques->len; k++)
      tutti_clique_break(cache, requests[i].cliques->pdata[k]);
    g_ptr_array_unref(requests[i].cliques);
  }
}

static const struct story {
  const char *path, *plans[3], *notes;
} stories[] = {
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

static void test_story(gconstpointer data) {
  const struct story *story = data;
  static const tutti_backend_ops ops = {.connect = connect_on_paper, .disconnect = disconnect_on_paper};
  g_autoptr(GString) notes = g_string_new(NULL);
  notary notary = {{.ops = &ops}, notes, 0};
  tutti_job *job = tutti_job_create(1);
  assert_ok(tutti_job_find_hosts(job, &(tutti_runtime_options){0}));
  assert_ok(tutti_job_join(job, NULL));
  static const tutti_logger silence = {0};
  tutti_clique_cache *cache = tutti_clique_cache_create(&notary.base, job, &silence);
  for (size_t i = 0; i < G_N_ELEMENTS(story->plans) && story->plans[i]; i++) load(cache, job, story->plans[i]);
  g_assert_cmpstr(notes->str, ==, story->notes);
  tutti_clique_cache_free(cache);
  tutti_job_leave(job);
  g_assert_cmpint(notary.alive, ==, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(stories, test_story);
  return g_test_run();
}
