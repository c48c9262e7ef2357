/* The readers of measured times. Each appends to an array of tutti_measurement. */
#ifndef TUTTI_COST_MODEL_CALIBRATE_MEASUREMENTS_H
#define TUTTI_COST_MODEL_CALIBRATE_MEASUREMENTS_H

#include "base/error.h"
#include "tutti/calibrate.h"

typedef tutti_error *tutti_line_reader(char **lines, const tutti_measurement_options *options, GArray *measurements);
tutti_line_reader tutti_read_timings_csv, tutti_read_timings_log, tutti_read_bench_json_in_log;
bool tutti_is_timings_csv(char **lines);
bool tutti_is_timings_json(const char *text);
TUTTI_MUST_USE tutti_error *tutti_read_timings_json(const char *text, const tutti_measurement_options *options,
                                                    GArray *measurements);

/* Also accepts nccl-tests' names, such as all_reduce, alltoall and sendrecv. */
TUTTI_MUST_USE tutti_error *tutti_measured_op_parse(const char *name, tutti_op *out_op);
/* Validates and appends a measurement. It drops one of zero bytes. */
TUTTI_MUST_USE tutti_error *tutti_add_measurement(GArray *measurements, tutti_measurement measurement);

#endif
