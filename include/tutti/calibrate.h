/* Fits the constants of a topology to measured collective times. All calls are thread-safe. */
#ifndef TUTTI_CALIBRATE_H
#define TUTTI_CALIBRATE_H

#include "tutti/cost.h"

typedef struct tutti_measurement {
  tutti_cost_query query; /* What was measured. Set its algorithm and protocol if they are known. */
  double time_us;         /* The measured time. Required. */
  uint64_t reserved[4];
} tutti_measurement;

typedef struct tutti_measurement_options {
  const char *file;   /* The name of the text in error messages. A log's file name may also identify its collective. */
  const char *system; /* Selects the rows of one system, if a CSV has several. */
  /* What was measured, for a log that does not say. With NULL or 0, the value comes from the log. */
  const char *op;
  int nodes, devices_per_node;
  tutti_algorithm algorithm;
  uint64_t reserved[8];
} tutti_measurement_options;

/* Reads measurements from a CSV of timings, from the log or JSON output of nccl-tests or rccl-tests, or from the output
 * of `tutti bench`. The output of a failed benchmark is an error. On success, *out_count is at least 1. Release the
 * list with tutti_measurements_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_measurements_parse(const char *text, size_t size, const tutti_measurement_options *options,
                                                tutti_measurement **out_measurements, int *out_count);
TUTTI_API void tutti_measurements_free(tutti_measurement *measurements);

/* Makes a copy of `base` whose constants are fitted to the measurements. Constants that no measurement affects keep
 * their values. The fit is deterministic.
 *
 * If `base` is NULL, the mi300x preset is used. If `name` is NULL, the copy keeps the name of `base`. Release
 * *out_topology with tutti_topology_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_calibrate(const tutti_topology *base, const char *name,
                                       const tutti_measurement *measurements, int count, tutti_topology **out_topology);

#endif
