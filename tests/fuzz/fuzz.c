/* Helpers that the fuzz targets share. */
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool succeeds(tutti_error *error) {
  if (!error) return true;
  const char *message = tutti_error_message(error);
  g_assert_true(*message && g_utf8_validate(message, -1, NULL));
  for (const char *each = message; *each; each++) g_assert_false(g_ascii_iscntrl(*each));
  tutti_error_free(error);
  return false;
}

void exercise_plan(const tutti_plan *plan) {
  /* Larger plans are legitimately slow, and would waste the fuzzer's time. */
  enum { MAX_DEVICES = 512, MAX_THUNKS = 2000 };
  const tutti_plan_info info = tutti_plan_describe(plan);
  if (info.replicas * info.partitions > MAX_DEVICES || info.thunks > MAX_THUNKS) return;
  tutti_text_free(tutti_plan_to_summary(plan));
  tutti_text_free(tutti_plan_to_listing(plan));
  tutti_findings *findings = tutti_plan_find_hangs(plan);
  tutti_text_free(tutti_findings_to_text(findings));
  tutti_findings_free(findings);
  g_autoptr(cli_text) saved = tutti_plan_to_json(plan);
  g_autoptr(tutti_plan) loaded = NULL;
  tutti_error *error = tutti_plan_parse(saved, strlen(saved), "saved", &loaded);
  if (error) g_error("%s", tutti_error_message(error));
  g_autoptr(cli_text) again = tutti_plan_to_json(loaded);
  g_assert_true(strcmp(saved, again) == 0);
}

const char *as_file(const uint8_t *data, size_t size) {
  static int file = -1;
  static char path[32];
  if (file < 0) g_snprintf(path, sizeof path, "/proc/self/fd/%d", file = memfd_create("input", 0));
  g_assert_true(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
  return path;
}
