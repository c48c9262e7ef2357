/* Ordering, canonical forms, subsets and sub-keys of clique keys. */
#include "thunks/clique_key.h"

#include "tests/support/support.h"

static const int devices[] = {3, 1, 2, 0, 7, 5, 6};
static const uint64_t incarnations[] = {0xA, 0xB};
static const tutti_groups halves = {2, (const int[]){0, 2, 4}, (const int[]){0, 2, 1, 3}},
                          whole = {1, (const int[]){0, 4}, (const int[]){0, 1, 2, 3}};
static const tutti_clique_key base = {
    2, devices, 2, 1, TUTTI_STREAM_COLLECTIVE, &halves, .incarnation_count = 1, .incarnations = incarnations};

static void test_order_agrees_with_equality(void) {
  enum { COUNT = 12 };
  tutti_clique_key keys[COUNT];
  for (int i = 0; i < COUNT; i++) keys[i] = base;
  keys[1].size = 3;
  keys[2].devices = (const int[]){1, 3};
  keys[3].local_count = 1;
  keys[4].stream_id = 0;
  keys[5].stream_kind = TUTTI_STREAM_MEMCPY;
  keys[6].participants = &whole;
  keys[7].participants = NULL;
  keys[8].has_root = true;
  keys[8].root = 3;
  keys[9].incarnation_count = 2;
  keys[10].incarnations = incarnations + 1;
  keys[11].devices = devices + 2;
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  for (int a = 0; a < COUNT; a++)
    for (int b = 0; b < COUNT; b++) {
      const tutti_clique_key clone = tutti_clique_key_clone(arena, &keys[b]);
      const int order = tutti_clique_key_compare(&keys[a], &clone);
      g_assert_cmpint(order == 0, ==, a == b);
      g_assert_cmpint(tutti_clique_key_equal(&keys[a], &clone), ==, a == b);
      g_assert_cmpint(tutti_clique_key_hash(&keys[a]) == tutti_clique_key_hash(&clone), ==, a == b);
      g_assert_cmpint(order, ==, -tutti_clique_key_compare(&clone, &keys[a]));
      for (int c = 0; c < COUNT; c++)
        if (order < 0 && tutti_clique_key_compare(&clone, &keys[c]) < 0)
          g_assert_cmpint(tutti_clique_key_compare(&keys[a], &keys[c]), <, 0);
    }
}

static void test_canonical_forms(void) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  tutti_clique_key key = base;
  key.participants = tutti_canonical_groups(arena, &(tutti_groups){2, halves.starts, devices});
  key.incarnation_count = 3;
  key.incarnations = (const uint64_t[]){0xB, 0xA, 0xB};
  key.has_root = true;
  key.root = 1;
  key = tutti_clique_key_clone(arena, &key);
  g_autofree char *text = tutti_clique_key_to_text(&key);
  g_assert_cmpstr(text, ==, "devices=[3,1] local=2 stream=1:collective groups={{0,2},{1,3}} root=1 incarnations=a,b");
}

static void test_subset(void) {
  tutti_clique_key large = base;
  large.size = 3;
  large.devices = (const int[]){1, 9, 3};
  large.incarnation_count = 2;
  g_assert_true(tutti_clique_key_is_subset(&base, &large));
  g_assert_true(tutti_clique_key_is_subset(&base, &base));
  g_assert_false(tutti_clique_key_is_subset(&large, &base));
  tutti_clique_key other_stream = large, other_devices = large, restarted = base;
  other_stream.stream_id = 2;
  other_devices.devices = devices + 1;
  restarted.incarnations = (const uint64_t[]){0xC};
  g_assert_false(tutti_clique_key_is_subset(&base, &other_stream));
  g_assert_false(tutti_clique_key_is_subset(&base, &other_devices));
  g_assert_false(tutti_clique_key_is_subset(&restarted, &large));
}

static void test_sub_keys(void) {
  tutti_clique_key key = base;
  key.size = 7;
  const int roots[] = {devices[0], devices[3], devices[5]}; /* Parts of 3, 2 and 2 ranks. */
  for (int i = 0; i < 3; i++) {
    tutti_clique_key sub_key = tutti_clique_key_sub_key(&key, i, 3);
    g_assert_cmpint(sub_key.root, ==, roots[i]);
    sub_key.has_root = false;
    g_assert_true(tutti_clique_key_equal(&sub_key, &key));
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/order-agrees-with-equality", test_order_agrees_with_equality);
  g_test_add_func("/canonical-forms", test_canonical_forms);
  g_test_add_func("/subset", test_subset);
  g_test_add_func("/sub-keys", test_sub_keys);
  return g_test_run();
}
