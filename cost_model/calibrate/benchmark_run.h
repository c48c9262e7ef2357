/* One run of nccl-tests, rccl-tests or tutti bench, as its log or its JSON describes it. */
#ifndef TUTTI_COST_MODEL_CALIBRATE_BENCHMARK_RUN_H
#define TUTTI_COST_MODEL_CALIBRATE_BENCHMARK_RUN_H

#include "base/error.h"
#include "tutti/calibrate.h"

typedef struct tutti_benchmark_setup {
  char *op; /* NULL if the run does not name it. */
  tutti_algorithm algorithm;
  tutti_protocol protocol;
  tutti_library library;
  int ranks, nodes; /* Set if the run does not list its ranks; else 0. */
  bool has_dynamic_root;
} tutti_benchmark_setup;

void tutti_benchmark_setup_clear(tutti_benchmark_setup *setup);
/* Sets the collective from a program name in the text, such as all_reduce_perf, if there is one. */
void tutti_benchmark_read_name(tutti_benchmark_setup *setup, const char *text);
/* Sets the algorithm and protocol from NCCL_ALGO and NCCL_PROTO, if those name a single one. */
void tutti_benchmark_read_environment(tutti_benchmark_setup *setup, const char *text);

typedef struct tutti_benchmark_row {
  tutti_measurement measurement; /* Its bytes, time, algorithm and protocol. */
  double algbw, busbw;           /* 0 if they are not given. */
  bool reduces, is_rooted;
} tutti_benchmark_row;

typedef struct tutti_benchmark_run {
  tutti_benchmark_setup setup;
  GHashTable *ranks; /* By number. */
  GArray *rows;      /* Of tutti_benchmark_row. */
} tutti_benchmark_run;

tutti_benchmark_run tutti_benchmark_run_create(void);
void tutti_benchmark_run_clear(tutti_benchmark_run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_benchmark_run, tutti_benchmark_run_clear)

/* Fails if another process has that rank. */
TUTTI_MUST_USE tutti_error *tutti_benchmark_add_rank(const tutti_benchmark_run *run, int rank, int64_t group,
                                                     const char *host, int64_t pid);
/* Completes each row with the run's collective and placement, and appends it to an array of tutti_measurement. */
TUTTI_MUST_USE tutti_error *tutti_benchmark_finish(const tutti_benchmark_run *run,
                                                   const tutti_measurement_options *options, GArray *measurements);

/* These fail if the run's results are invalid. The first takes the count of wrong elements. */
TUTTI_MUST_USE tutti_error *tutti_benchmark_check_wrong(double count);
TUTTI_MUST_USE tutti_error *tutti_benchmark_check_busbw(double algbw, double busbw);
/* Fails if the line is a benchmark's report of its own failure. */
TUTTI_MUST_USE tutti_error *tutti_benchmark_check_line(const char *line);
TUTTI_ALWAYS_FAILS tutti_error *tutti_benchmark_failed(const char *cause);
TUTTI_ALWAYS_FAILS tutti_error *tutti_benchmark_ran_alone(const char *evidence);
TUTTI_ALWAYS_FAILS tutti_error *tutti_benchmark_has_cpu_times(void);

/* Returns the first capture group of a case-insensitive match, or NULL. The caller frees it. */
char *tutti_regex_capture(const char *pattern, const char *text);

#endif
