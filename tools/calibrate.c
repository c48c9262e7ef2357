/* tutti calibrate */
#include <math.h>

#include "tools/common/paths.h"
#include "tools/common/planning.h"
#include "tools/common/profiled.h"
#include "tools/common/save.h"

static const GOptionEntry own_options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, NULL, "Save the fitted topology", "FILE"},
    CLI_VALUE("system", "NAME", "Name of the fitted topology; also selects the rows of a CSV"),
    CLI_LIST("topology", "PRESET|FILE", "Topology to start from: the one most like your machine (required)"),
    CLI_LIST("set", "KEY=VALUE", "Change one value of the topology before the fit; may be repeated"),
    CLI_VALUE("profile", "FILE", "A profile, as among the operands"),
    CLI_VALUE("module", "NAME", "Fit only this module of the profiles (default: all that ran)"),
    CLI_VALUE("replicas", "R", "Number of replicas of a program, if it does not say"),
    CLI_VALUE("partitions", "P", "Number of partitions of a program, if it does not say"),
    CLI_VALUE("max-program-bytes", "SIZE", "Largest file to read, after unzipping (default 512M)"),
    CLI_VALUE("op", "OP", "Collective that was timed, if the timings do not say"),
    CLI_VALUE("nodes", "N", "Number of nodes, if the timings do not say"),
    CLI_VALUE("devices-per-node", "D", "Ranks on each node, if the timings do not say"),
    CLI_LIST("algorithm", "NAME", "Algorithm that NCCL_ALGO forced, if the timings do not say"),
    {0},
};

static const cli_syntax syntax = {
    "PROFILE|TIMINGS...",
    "Fits a topology to measured times, and prints the errors of the fit. PROFILE is an .xplane.pb, the folder\n"
    "of jax.profiler.trace, or a program and its PGLE profile. It gives the constants of compute and of collectives.\n"
    "TIMINGS is a CSV, a log or the JSON of nccl-tests or rccl-tests, or what tutti bench prints; - is standard input.",
    "  tutti calibrate trace/ --topology h100 -o ours.json\n"
    "  tutti calibrate all_reduce.log all_gather.log --topology h100 --system ours -o ours.json\n"
    "  tutti calibrate timings.csv --system ours --topology h100 -o ours.json\n",
    {own_options},
};

/* An operand that is no profile. */
typedef struct other_file {
  const char *name;
  char *text;
  size_t size;
} other_file;

static void clear_file(void *file) { tutti_text_free(((other_file *)file)->text); }

static cli_status read_file(const char *path, uint64_t max_bytes, bool is_profile, cli_profiled *profiled,
                            GArray *others) {
  tutti_profile *profile;
  if (is_profile || g_file_test(path, G_FILE_TEST_IS_DIR)) {
    CLI_TRY(cli_check(tutti_profile_load(path, max_bytes, &profile), NULL));
    return cli_profiled_add_profile(profiled, profile), CLI_OK;
  }
  other_file file = {.name = cli_file_name(path)};
  CLI_TRY(cli_check(tutti_text_read(path, max_bytes, &file.text, &file.size), NULL));
  g_array_append_val(others, file);
  if (!tutti_is_profile(file.text, file.size)) return CLI_OK;
  CLI_TRY(cli_check(tutti_profile_parse(file.text, file.size, file.name, &profile), NULL));
  cli_profiled_add_profile(profiled, profile);
  g_array_set_size(others, others->len - 1);
  return CLI_OK;
}

static cli_status read_timings(const cli_options *options, const other_file *file, GArray *all) {
  tutti_plan_options choices = {0};
  CLI_TRY(cli_choices(options, &choices));
  tutti_measurement_options reading = {file->name, cli_value(options, "system"), cli_value(options, "op"),
                                       .algorithm = choices.algorithm};
  CLI_TRY(cli_count(options, "nodes", &reading.nodes));
  CLI_TRY(cli_count(options, "devices-per-node", &reading.devices_per_node));
  tutti_measurement *measurements;
  int count;
  CLI_TRY(cli_check(tutti_measurements_parse(file->text, file->size, &reading, &measurements, &count), NULL));
  g_array_append_vals(all, measurements, (guint)count);
  tutti_measurements_free(measurements);
  return CLI_OK;
}

static cli_status read_program(const cli_options *options, const other_file *file, cli_profiled *profiled) {
  tutti_module_options counts = {.file = file->name};
  CLI_TRY(cli_count(options, "replicas", &counts.replicas));
  CLI_TRY(cli_count(options, "partitions", &counts.partitions));
  tutti_module *module;
  CLI_TRY(cli_check(tutti_module_parse(file->text, file->size, &counts, &module), NULL));
  cli_profiled_add_program(profiled, module);
  return CLI_OK;
}

static cli_status read_operands(const cli_options *options, cli_profiled *profiled, GArray *all) {
  g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(other_file));
  g_array_set_clear_func(others, clear_file);
  int64_t max_bytes = 0;
  CLI_TRY(cli_bytes(options, "max-program-bytes", &max_bytes));
  for (char *const *path = cli_operands(options); *path; path++)
    CLI_TRY(read_file(*path, (uint64_t)max_bytes, false, profiled, others));
  if (cli_is_given(options, "profile"))
    CLI_TRY(read_file(cli_value(options, "profile"), (uint64_t)max_bytes, true, profiled, others));
  for (guint i = 0; i < others->len; i++) {
    const other_file *file = &g_array_index(others, other_file, i);
    CLI_TRY(cli_profiled_needs_program(profiled) && tutti_is_program(file->text, file->size)
                ? read_program(options, file, profiled)
                : read_timings(options, file, all));
  }
  return CLI_OK;
}

static double predicted_us(const tutti_topology *topology, const tutti_measurement *measurement) {
  tutti_estimate estimate = {0};
  tutti_error_free(tutti_cost_estimate(topology, &measurement->query, &estimate)); /* The reader has checked it. */
  return estimate.candidates->time_us;
}

static bool is_same_configuration(const tutti_cost_query *a, const tutti_cost_query *b) {
  return a->op == b->op && a->nodes == b->nodes && a->devices_per_node == b->devices_per_node &&
         a->groups == b->groups && a->algorithm == b->algorithm;
}

typedef struct error_summary {
  int count;
  double median, p90;
} error_summary;

/* Of the relative errors in one configuration, or in all if `like` is NULL. */
static error_summary errors_of(const tutti_topology *topology, const GArray *all, const tutti_cost_query *like) {
  g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(double));
  for (const tutti_measurement *each = (void *)all->data; each < (tutti_measurement *)all->data + all->len; each++)
    if (!like || is_same_configuration(like, &each->query))
      g_array_append_vals(errors, &(double){fabs(predicted_us(topology, each) / each->time_us - 1)}, 1);
  g_array_sort(errors, cli_compare_doubles);
  const double *sorted = (double *)errors->data;
  return (error_summary){(int)errors->len, (sorted[errors->len / 2] + sorted[(errors->len - 1) / 2]) / 2,
                         sorted[(errors->len * 9 + 9) / 10 - 1]};
}

static void add_row(tutti_table *table, const tutti_topology *base, const tutti_topology *fitted, const GArray *all,
                    const tutti_cost_query *like) {
  const error_summary errors[] = {errors_of(base, all, like), errors_of(fitted, all, like)};
  tutti_table_cell(table, "%s", like ? tutti_op_name(like->op) : "all");
  if (like) {
    tutti_table_cell(table, "%d", like->nodes);
    tutti_table_cell(table, "%d", like->devices_per_node);
    tutti_table_cell(table, "%d", like->groups);
    tutti_table_cell(table, "%s", tutti_algorithm_name(like->algorithm));
  }
  for (int column = 0; !like && column < 4; column++) tutti_table_cell(table, "%s", "");
  tutti_table_cell(table, "%d", errors->count);
  for (size_t i = 0; i < G_N_ELEMENTS(errors); i++) {
    tutti_table_cell(table, "%.1f%%", 100 * errors[i].median);
    tutti_table_cell(table, "%.1f%%", 100 * errors[i].p90);
  }
}

static void print_errors(const tutti_topology *base, const tutti_topology *fitted, const GArray *all) {
  const tutti_measurement *rows = (void *)all->data;
  g_autoptr(tutti_table) table = tutti_table_create("lrrrlrrrrr");
  tutti_table_row(table, (const char *[]){"", "", "", "", "", "", "error before", "", "error after", ""});
  tutti_table_row(table, (const char *[]){"op", "nodes", "devices per node", "groups", "algorithm", "rows", "median",
                                          "90%", "median", "90%"});
  int outliers = 0;
  for (guint i = 0; i < all->len; i++) {
    guint first = 0;
    while (!is_same_configuration(&rows[first].query, &rows[i].query)) first++;
    if (first == i) add_row(table, base, fitted, all, &rows[i].query);
    outliers += fabs(log2(predicted_us(fitted, &rows[i]) / rows[i].time_us)) > 1;
  }
  add_row(table, base, fitted, all, NULL);
  putchar('\n');
  cli_print_table(table);
  if (outliers) printf("\nOff by more than a factor of 2, and so nearly ignored: %d of %u.\n", outliers, all->len);
}

static json_t *fit_json(const tutti_topology *fitted, const GArray *all) {
  if (!all->len) return json_pack("{sss[]}", "name", tutti_topology_name(fitted), "rows");
  json_t *rows = json_array();
  for (const tutti_measurement *each = (void *)all->data; each < (tutti_measurement *)all->data + all->len; each++)
    json_array_append_new(
        rows, json_pack("{sssisisisIsssfsf}", "op", tutti_op_name(each->query.op), "nodes", each->query.nodes,
                        "devices_per_node", each->query.devices_per_node, "groups", each->query.groups, "bytes",
                        (json_int_t)each->query.bytes, "algorithm", tutti_algorithm_name(each->query.algorithm),
                        "measured_us", each->time_us, "predicted_us", predicted_us(fitted, each)));
  const error_summary errors = errors_of(fitted, all, NULL);
  return json_pack("{sssfsfso}", "name", tutti_topology_name(fitted), "median_error", errors.median, "p90_error",
                   errors.p90, "rows", rows);
}

cli_status cli_calibrate(char **arguments) {
  g_autoptr(cli_options) options = NULL;
  g_autoptr(tutti_topology) base = NULL;
  g_autoptr(tutti_topology) fitted = NULL;
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(tutti_measurement));
  CLI_TRY(cli_parse(&syntax, arguments, &options));
  const char *system = cli_value(options, "system"), *output = cli_value(options, "output");
  if (!cli_is_given(options, "topology"))
    return cli_fail(CLI_BAD_INPUT,
                    "expected --topology, with the preset most like your machine; tutti topology lists them");
  CLI_TRY(cli_check_paths(options, 0, 0));
  CLI_TRY(cli_topology(options, NULL, 0, &base));
  g_autoptr(cli_profiled) profiled = cli_profiled_create();
  g_autoptr(GPtrArray) before = g_ptr_array_new_with_free_func((GDestroyNotify)tutti_plan_free),
                       after = g_ptr_array_new_with_free_func((GDestroyNotify)tutti_plan_free);
  CLI_TRY(read_operands(options, profiled, all));
  CLI_TRY(cli_profiled_plan(profiled, options, base, before));
  CLI_TRY(cli_check(tutti_calibrate_with_profiles(base, system ? system : "calibrated", (void *)before->pdata,
                                                  (int)before->len, (void *)all->data, (int)all->len, &fitted),
                    NULL));
  g_autoptr(cli_text) text = tutti_topology_to_json(fitted);
  if (g_strcmp0(output, "-") == 0) return fputs(text, stdout), CLI_OK;
  if (output) CLI_TRY(cli_save(output, text));
  CLI_TRY(cli_profiled_plan(profiled, options, fitted, after));
  if (cli_wants_json(options)) {
    json_t *json = fit_json(fitted, all);
    if (before->len) json_object_set_new(json, "profiles", cli_profile_errors_json(before, after));
    return cli_print_json(json), CLI_OK;
  }
  cli_print_line("%s: %s", tutti_topology_name(fitted), tutti_topology_description(fitted));
  if (before->len) cli_print_profile_errors(before, after);
  if (all->len) print_errors(base, fitted, all);
  return CLI_OK;
}
