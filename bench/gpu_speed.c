/* Times all-reduces of several sizes on one GPU, and prints them beside its copy bandwidth. */
#include "bench/gpu_speed.h"

#include <string.h>

#include "bench/gpu_copy.h"
#include "tools/common/bench_case.h"
#include "tools/common/signals.h"

enum { RANKS = 8, SMALL_BYTES = 1 << 10, LARGE_BYTES = 256 << 20, BATCH_US = 50000 };
static const double small_target_us = 8, large_target_share = 0.85;

static cli_status measure_size(tutti_runtime *runtime, const tutti_topology *topology, int64_t bytes,
                               double copy_gb_per_s) {
  const bench_case each = bench_case_within(TUTTI_ALL_REDUCE, TUTTI_F32, RANKS, bytes);
  bench_result result;
  g_autoptr(json_t) transports = json_array();
  CLI_TRY(bench_run(&each, runtime, &(tutti_plan_options){.topology = topology}, BATCH_US, transports, &result));
  const double gb_per_s = 2.0 * RANKS * (double)bytes / result.time_us / 1000, share = gb_per_s / copy_gb_per_s;
  printf("%10s %10s %9s %12.2f %9.1f %7.1f%%", tutti_bytes_label(bytes).text,
         tutti_algorithm_name(result.collective.algorithm), tutti_protocol_name(result.collective.protocol),
         result.time_us, gb_per_s, 100 * share);
  if (strcmp(tutti_runtime_processor(runtime, 0).architecture, "sm_90") == 0) {
    if (bytes == SMALL_BYTES)
      printf("   target %g us: %s", small_target_us, result.time_us <= small_target_us ? "met" : "missed");
    if (bytes == LARGE_BYTES)
      printf("   target %g%%: %s", 100 * large_target_share, share >= large_target_share ? "met" : "missed");
  }
  putchar('\n');
  return result.wrong ? cli_fail(CLI_FAILED, "%" PRId64 " elements are wrong", result.wrong) : CLI_OK;
}

static cli_status measure_all(const char *backend, int64_t most_bytes) {
  cli_catch_signals();
  g_autoptr(tutti_runtime) runtime = NULL;
  g_autoptr(tutti_topology) topology = NULL;
  CLI_TRY(cli_check(
      tutti_runtime_create(
          &(tutti_runtime_options){backend, 60, true, .backend_options = (const char *[]){"gpus=1", NULL}}, &runtime),
      backend));
  g_autofree char *text = tutti_runtime_topology(runtime, RANKS);
  CLI_TRY(cli_check(tutti_topology_parse(text, strlen(text), NULL, &topology), NULL));
  const tutti_processor_info gpu = tutti_runtime_processor(runtime, 0);
  while (most_bytes * RANKS * 4 > gpu.memory_bytes) most_bytes /= 4;
  double copy_gb_per_s;
  CLI_TRY(cli_check(measure_gpu_copy(runtime, RANKS * most_bytes, &copy_gb_per_s), "copy"));
  printf("\nf32 all-reduce, %d ranks on one %s (%s, %s), whose own copy reads and writes %.1f GB/s\n", RANKS, gpu.name,
         backend, gpu.architecture, copy_gb_per_s);
  printf("%10s %10s %9s %12s %9s %8s\n", "size", "algorithm", "protocol", "time (us)", "GB/s", "of copy");
  for (int64_t bytes = SMALL_BYTES; bytes <= most_bytes; bytes *= 4)
    CLI_TRY(measure_size(runtime, topology, bytes, copy_gb_per_s));
  return CLI_OK;
}

bool measure_gpu_speed(const char *backend, int64_t most_bytes) { return measure_all(backend, most_bytes) == CLI_OK; }
