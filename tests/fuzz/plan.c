/* Fuzzes the reader of saved plans. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static tutti_topology *host;
  if (!host) g_assert_true(succeeds(tutti_topology_load("host", &host)));
  g_autoptr(tutti_plan) plan = NULL, replay = NULL;
  tutti_plan_is_saved((const char *)data, size);
  if (!succeeds(tutti_plan_parse((const char *)data, size, "plan", &plan))) return 0;
  exercise_plan(plan);
  succeeds(tutti_plan_create_replay(plan, &(tutti_replay_options){host, .scale = 0.5}, &replay));
  return 0;
}
