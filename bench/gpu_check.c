/* The conformance suite and the benchmark in one program, for whatever GPU is present. */
#include <stdio.h>

#include "bench/gpu_speed.h"
#include "tests/conformance/conformance.h"

enum { VENDORS = 2 };

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_autofree char *only = NULL;
  gboolean skips_tests = FALSE, skips_speed = FALSE;
  gint64 most_bytes = 256 << 20;
  subject wanted = {.seeds = 200, .most_ranks = 16, .large_bytes = 32 << 20};
  const GOptionEntry entries[] = {
      {"backend", .arg = G_OPTION_ARG_STRING, &only, "Only this one; simt tries the check itself", "NAME"},
      {"no-tests", .arg = G_OPTION_ARG_NONE, &skips_tests, "Leave out the conformance suite"},
      {"no-speed", .arg = G_OPTION_ARG_NONE, &skips_speed, "Leave out the benchmark"},
      {"seeds", .arg = G_OPTION_ARG_INT, &wanted.seeds, "How many random programs to run", "N"},
      {"most-bytes", .arg = G_OPTION_ARG_INT64, &most_bytes, "The largest size to try", "N"},
      {0},
  };
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_autoptr(GError) misuse = NULL;
  g_option_context_add_main_entries(context, entries, NULL);
  if (!g_option_context_parse(context, &argc, &argv, &misuse) || argc > 1 || most_bytes < 1024 ||
      g_strcmp0(only, "host") == 0) {
    fprintf(stderr, "gpu-check: %s\n%s", misuse ? misuse->message : "bad arguments",
            g_option_context_get_help(context, TRUE, NULL));
    return 2;
  }
  wanted.large_bytes = MIN(wanted.large_bytes, most_bytes);

  /* These stay open, so that a driver is not started anew for every case. */
  g_autoptr(GPtrArray) runtimes = g_ptr_array_new_with_free_func((GDestroyNotify)tutti_runtime_free);
  subject subjects[VENDORS] = {0};
  for (const char *const *name = only ? (const char *const[]){only, NULL} : (const char *const[]){"hip", "cuda", NULL};
       *name; name++) {
    tutti_runtime *runtime;
    g_autoptr(tutti_error) absent = open_runtime(*name, NULL, 0, &runtime);
    printf("# %s: %s\n", *name, absent ? tutti_error_message(absent) : tutti_runtime_processor(runtime, 0).name);
    if (absent) continue;
    subjects[runtimes->len] = wanted;
    subjects[runtimes->len].backend = tutti_runtime_backend(runtime);
    add_conformance_tests(&subjects[runtimes->len]);
    g_ptr_array_add(runtimes, runtime);
  }
  fflush(stdout);
  if (!runtimes->len) fputs("gpu-check: there is no GPU to check\n", stderr);
  bool passed = runtimes->len && (skips_tests || g_test_run() == 0);
  for (guint i = 0; i < runtimes->len && passed && !skips_speed; i++)
    passed = measure_gpu_speed(subjects[i].backend, most_bytes);
  return !passed;
}
