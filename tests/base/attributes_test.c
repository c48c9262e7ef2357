/* The typed getters, on each way in which a value is written. */
#include <string.h>

#include "base/hlo/attribute.h"

#define SPAN(text) (&(tutti_span){text, strlen(text)})

/* clang-format off */
static const struct member_case { const char *name, *value, *path, *wanted; } cases[] = {
    {"/member/hlo", "{op_name=`a b` line=3}", "line", "3"},
    {"/member/hlo-empty", "{size= stride=2}", "size", ""},
    {"/member/hlo-lines", "{a={{0,1},\n{1,2}},\nb=4\n}", "b", "4"},
    {"/member/dotted-key", "{xla.sdy.sharding=`x`}", "sharding", NULL},
    {"/member/mlir", "{a = 1 : i64, mask_type = 2 : i64}", "mask_type", "2"},
    {"/member/json", "{`a`: {`is_sync` : true}}", "a/is_sync", "true"},
    {"/member/camel-case", "{`collectiveBackendConfig`:{`isSync`:true}}", "collective_backend_config/is_sync", "true"},
    {"/member/quoted", "`{\\`a\\`:\\n {\\`n\\`: \\`7\\`}}`", "a/n", "7"},
    {"/member/null", "{`a`:null}", "a", NULL},
    {"/member/only-its-own", "{`other`:{`n`:1},`n`:2}", "n", "2"},
    {"/member/not-nested", "{`other`:{`n`:1}}", "n", NULL},
    {"/member/any-depth", "{`x`:[{`a`:{`n`:1}}]}", "*a/n", "1"},
    {"/member/not-a-later-one", "{`a`:{},`b`:{`n`:1}}", "*a/n", NULL},
    {"/member/not-in-a-string", "{`note`:`\\`n\\`:1 n=1 \\\\`,`n`:2}", "*n", "2"},
    {"/member/not-a-suffix", "{`bmm1_numbers`:1}", "*numbers", NULL},
    {"/member/cut", "{`a`:{`n", "a/n", NULL},
};
/* clang-format on */

static void test_member(gconstpointer data) {
  const struct member_case *c = data;
  g_autofree char *value = g_strdelimit(g_strdup(c->value), "`", '"');
  g_autofree char *found = tutti_attribute_member(SPAN(value), c->path);
  g_assert_cmpstr(found, ==, c->wanted);
}

static void test_numbers(void) {
  g_assert_cmpint(tutti_attribute_int_or(SPAN("{n=\"9007199254740993\"}"), "n", -1), ==, 9007199254740993);
  g_assert_cmpint(tutti_attribute_int_or(SPAN("4e3"), NULL, -1), ==, 4000);
  const char *const others[] = {"4.5", "4x", "", "nan", "1e30"};
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
    g_assert_cmpint(tutti_attribute_int_or(SPAN(others[i]), NULL, -1), ==, -1);
  tutti_dims list;
  g_assert_null(tutti_attribute_list(SPAN("{\"d\": [\"3\", 1]}"), "d", &list));
  g_assert_cmpmem(list.at, list.count * 8, ((int64_t[]){3, 1}), 16);
}

static void test_window(void) {
  tutti_window found[2];
  const tutti_window wanted[] = {{3, 1, -1, 2, 1, 4}, {5, 1, 0, 7, 1, 6}};
  g_assert_null(tutti_attribute_window(SPAN("{size=3x5 pad=-1_2x0_7 rhs_dilate=4x6}"), 2, found));
  g_assert_cmpmem(found, sizeof found, wanted, sizeof wanted);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) g_test_add_data_func(cases[i].name, &cases[i], test_member);
  g_test_add_func("/numbers", test_numbers);
  g_test_add_func("/window", test_window);
  return g_test_run();
}
