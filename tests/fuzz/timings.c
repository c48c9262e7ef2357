/* Fuzzes the readers of timings: CSV, and the logs and JSON of nccl-tests, rccl-tests and tutti bench. */
#include <math.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const tutti_measurement_options told = {"all_reduce.log", .nodes = 1, .devices_per_node = 8};
  tutti_measurement *measurements;
  int count;
  if (!succeeds(tutti_measurements_parse((const char *)data, size, size % 2 ? &told : NULL, &measurements, &count)))
    return 0;
  g_assert_cmpint(count, >, 0);
  for (int i = 0; i < count; i++) g_assert_true(measurements[i].time_us > 0 && isfinite(measurements[i].time_us));
  tutti_measurements_free(measurements);
  return 0;
}
