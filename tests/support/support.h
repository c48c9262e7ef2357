/* What the tests share. */
#ifndef TUTTI_TESTS_SUPPORT_SUPPORT_H
#define TUTTI_TESTS_SUPPORT_SUPPORT_H

#include <string.h>

#include "cost_model/topology/topology.h"
#include "hlo_json/module.h"
#include "runtime/executor/executable.h"
#include "runtime/host/backend.h"
#include "tutti/tutti.h"

#define assert_ok(call) check_outcome((call), NULL, __FILE__, __LINE__)
/* The call must fail with a message that contains `text`; or succeed, if that is NULL. */
#define assert_fails(call, text) check_outcome((call), (text), __FILE__, __LINE__)
void check_outcome(tutti_error *error, const char *wanted, const char *file, int line);
#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

#define assert_same_bytes(got, got_size, wanted, wanted_size) \
  check_bytes((got), (got_size), (wanted), (wanted_size), __FILE__, __LINE__)
void check_bytes(const void *got, size_t got_size, const void *wanted, size_t wanted_size, const char *file, int line);

/* Registers each row of a table, whose first member is its path. */
#define ADD_CASES(table, test) \
  for (size_t row = 0; row < G_N_ELEMENTS(table); row++) g_test_add_data_func((table)[row].path, &(table)[row], test)

/* To keep JSON readable in C, ` stands for ". Errors call the text "t". */
tutti_error *parse_program(const char *text, int replicas, int partitions, tutti_module **out_module);
/* These must succeed. A NULL `options` plans for the host. */
tutti_plan *plan_program(const char *text, int replicas, int partitions, const tutti_plan_options *options);
tutti_topology *load_topology(const char *name);
/* A copy by way of the plan file. */
tutti_plan *save_and_load(const tutti_plan *plan);
/* `options` are separated by spaces, or NULL. */
tutti_error *open_runtime(const char *backend, const char *options, double timeout_seconds,
                          tutti_runtime **out_runtime);
tutti_executable *load_plan(tutti_runtime *runtime, const tutti_plan *plan);
#define assert_output(executable, output, device, ...) \
  check_output((executable), (output), (device), (__VA_ARGS__), __FILE__, __LINE__)
void check_output(tutti_executable *executable, int output, int device, const void *wanted, const char *file, int line);
/* "start done copy". The caller frees the text. */
char *thunk_kinds(const tutti_plan *plan);
/* The nearest value that the type has. */
double rounded(tutti_type type, double value);
/* In a folder. */
int count_entries(const char *path);

/* The reducers of f32 that HLO text in tests may name: add, max. */
#define REDUCERS                                                                  \
  "add { x = f32[] parameter(0)  y = f32[] parameter(1)  z = f32[] add(x, y) }\n" \
  "max { x = f32[] parameter(0)  y = f32[] parameter(1)  z = f32[] maximum(x, y) }\n"

#endif
