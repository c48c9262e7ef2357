/* Fuzzes the topology reader. An accepted topology must predict a finite time for every query. */
#include <math.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autoptr(tutti_topology) topology = NULL, again = NULL;
  if (!succeeds(tutti_topology_parse((const char *)data, size, "topology", &topology))) return 0;
  g_autoptr(cli_text) saved = tutti_topology_to_json(topology);
  g_assert_true(succeeds(tutti_topology_parse(saved, strlen(saved), "saved", &again)));
  for (tutti_op op = TUTTI_ALL_REDUCE; op <= TUTTI_REDUCE; op++) {
    const tutti_cost_query query = {op, INT64_C(1) << size % 40, 1 + (int)size % 3, 2, 1, .library = size / 2 % 2};
    tutti_estimate estimate;
    if (succeeds(tutti_cost_estimate(topology, &query, &estimate)))
      g_assert_true(isfinite(estimate.candidates->time_us));
  }
  return 0;
}
