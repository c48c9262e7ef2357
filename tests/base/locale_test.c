/* An embedder may have called setlocale(). Nothing that tutti reads or writes may depend on that. */
#include <locale.h>

#include "tests/support/support.h"

static const char program[] =
    "{`replicas`: 2, `instructions`: [{`name`: `p`, `op`: `parameter`, `shape`: `f32[1000]`},"
    "{`name`: `w`, `op`: `compute`, `shape`: `f32[1000]`, `operands`: [`p`], `time_us`: 2.5},"
    "{`name`: `c`, `op`: `constant`, `shape`: `f32[1000]`, `value`: `0.25`},"
    "{`name`: `s`, `op`: `all-reduce`, `operands`: [`w`, `c`], `reduce`: `sum`, `prescale`: 0.5}]}";

static void append_text(GString *all, char *text) {
  g_string_append(all, text);
  tutti_text_free(text);
}

static void append_error(GString *all, tutti_error *error) {
  g_string_append(all, tutti_error_message(error));
  tutti_error_free(error);
}

static char *all_output(void) {
  static const char timings[] = "op,nodes,devices_per_node,bytes,time_us\nall-reduce,1,8,64,5.5\n";
  GString *all = g_string_new(NULL);
  g_autoptr(tutti_topology) topology = load_topology("h100");
  assert_ok(tutti_topology_set(topology, "nic_gb_per_s", "12.5"));
  append_error(all, tutti_topology_set(topology, "nic_gb_per_s", "12,5"));
  g_autoptr(tutti_plan) plan = plan_program(program, 0, 0, &(tutti_plan_options){.topology = topology}), loaded = NULL,
                        replay = NULL;
  g_autofree char *saved = tutti_plan_to_json(plan);
  assert_ok(tutti_plan_parse(saved, strlen(saved), NULL, &loaded));
  assert_ok(tutti_plan_create_replay(loaded, &(tutti_replay_options){.topology = topology, .scale = 0.5}, &replay));
  append_text(all, tutti_topology_to_json(topology));
  append_text(all, tutti_plan_to_json(replay));
  append_text(all, tutti_plan_to_table(loaded));
  append_text(all, tutti_plan_to_listing(loaded));
  append_text(all, tutti_plan_to_trace(loaded, &(int64_t){0}));
  append_text(all, tutti_plan_to_report(loaded, topology));
  tutti_measurement *list;
  assert_ok(tutti_measurements_parse(timings, strlen(timings), NULL, &list, &(int){0}));
  g_assert_cmpfloat(list->time_us, ==, 5.5);
  list->time_us = -1.5;
  append_error(all, tutti_calibrate(topology, "", list, 1, &(tutti_topology *){NULL}));
  tutti_measurements_free(list);
  return g_string_free(g_string_append(all, saved), FALSE);
}

static void run(const char *const *words) {
  g_spawn_sync(NULL, (char **)words, NULL,
               G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL,
               NULL, NULL);
}

/* Few machines have such a locale installed, so the test compiles its own. */
static bool set_numeric_locale(const char *name) {
  g_autofree char *folder = g_dir_make_tmp(NULL, NULL), *compiled = g_build_filename(folder, name, NULL);
  g_autofree char *source = g_strdup_printf("data/locale/%s", name);
  run((const char *[]){"localedef", "-c", "-f", "data/locale/charmap", "-i", source, compiled, NULL});
  g_setenv("LOCPATH", folder, TRUE);
  const bool is_set = setlocale(LC_NUMERIC, name);
  g_unsetenv("LOCPATH");
  run((const char *[]){"rm", "-r", folder, NULL});
  return is_set;
}

static const struct locale_case {
  const char *path, *name, *point;
} cases[] = {{"/comma", "comma", ","}, {"/point-of-two-bytes", "arabic", "\xD9\xAB"}};

static void test_locale(gconstpointer data) {
  const struct locale_case *c = data;
  g_autofree char *plain = all_output();
  if (!set_numeric_locale(c->name)) {
    g_test_skip("localedef cannot make a locale here");
    return;
  }
  g_autofree char *local = all_output();
  g_assert_cmpstr(localeconv()->decimal_point, ==, c->point);
  setlocale(LC_NUMERIC, "C");
  g_assert_cmpstr(local, ==, plain);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(cases, test_locale);
  return g_test_run();
}
