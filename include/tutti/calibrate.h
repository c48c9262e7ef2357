/* Fitting a topology to measured times. All calls are thread-safe. */
#ifndef TUTTI_CALIBRATE_H
#define TUTTI_CALIBRATE_H

#include "tutti/cost.h"

typedef struct tutti_measurement {
  tutti_cost_query query; /* Its algorithm and protocol are set where they are known. */
  double time_us;         /* Needed. */
  uint64_t reserved[4];
} tutti_measurement;

typedef struct tutti_measurement_options {
  const char *file;   /* What errors call the text. It may also tell the operation of a log. */
  const char *system; /* Whose rows to take from a CSV that has several. */
  /* For a log that does not tell. NULL, or 0, leaves each to the log. */
  const char *op;
  int nodes, devices_per_node;
  tutti_algorithm algorithm;
  uint64_t reserved[8];
} tutti_measurement_options;

/* Reads a CSV of timings, a log or the JSON of nccl-tests or rccl-tests, or what tutti bench prints. A run that
 * failed is an error. There is at least one measurement. Release the list with tutti_measurements_free(); on failure it
 * is NULL. */
TUTTI_API tutti_error *tutti_measurements_parse(const char *text, size_t size, const tutti_measurement_options *options,
                                                tutti_measurement **out_measurements, int *out_count);
TUTTI_API void tutti_measurements_free(tutti_measurement *measurements);

/* A copy of `base` with its constants fitted. A NULL `base` is the mi300x preset, and a NULL `name` keeps the base's.
 * What the measurements say nothing about stays as it is, and equal input gives an equal result. Release *out_topology
 * with tutti_topology_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_calibrate(const tutti_topology *base, const char *name,
                                       const tutti_measurement *measurements, int count, tutti_topology **out_topology);

#endif
