/* Reads the JSON of tutti bench, nccl-tests (-J) and rccl-tests (-Z json). A file may hold several runs. */
#include <math.h>
#include <string.h>

#include "base/json/json.h"
#include "cost_model/calibrate/benchmark_run.h"
#include "cost_model/calibrate/log_label.h"
#include "cost_model/calibrate/measurements.h"

typedef struct reader {
  const tutti_measurement_options *options;
  GArray *measurements;
  GArray *out_of_place; /* rccl-tests' out-of-place rows. Used only if there are no in-place rows. */
  bool has_in_place;
} reader;

static bool says(tutti_node node, const char *word) {
  return json_is_string(node.json) && g_ascii_strcasecmp(json_string_value(node.json), word) == 0;
}

/* Results that were not checked have null, or "N/A". */
static tutti_error *check_wrong(tutti_node node) {
  double count;
  if (!node.json || says(node, "N/A")) return NULL;
  TUTTI_TRY(tutti_node_number(node, &count));
  return tutti_node_locate(node, tutti_benchmark_check_wrong(count));
}

static tutti_error *read_count(tutti_node node, int *out_count) {
  *out_count = 1;
  return node.json ? tutti_node_int32(node, 1, TUTTI_MAX_DEVICES, out_count) : NULL;
}

static tutti_error *read_bytes(tutti_node node, tutti_benchmark_row *row) {
  return tutti_node_int(node, 0, TUTTI_MAX_SHAPE_BYTES, &row->measurement.query.bytes);
}

/* A row of zero bytes has "nan". */
static tutti_error *read_bandwidths(tutti_node algbw, tutti_node busbw, tutti_benchmark_row *row) {
  if (!algbw.json || !busbw.json || says(algbw, "nan") || says(busbw, "nan")) return NULL;
  TUTTI_TRY(tutti_node_number(algbw, &row->algbw));
  return tutti_node_number(busbw, &row->busbw);
}

static tutti_error *read_op(tutti_node node, tutti_benchmark_setup *setup) {
  const char *name;
  TUTTI_TRY(tutti_node_string(node, &name));
  setup->op = g_strdup(name);
  return tutti_node_locate(node, tutti_measured_op_parse(name, &(tutti_op){0}));
}

static tutti_error *read_bench_row(const tutti_node *node, GArray *rows) {
  const tutti_node algorithm = tutti_node_key(node, "algorithm"), protocol = tutti_node_key(node, "protocol");
  tutti_benchmark_row row = {0};
  const char *name;
  TUTTI_TRY(check_wrong(tutti_node_key(node, "wrong")));
  TUTTI_TRY(read_bytes(tutti_node_key(node, "bytes"), &row));
  TUTTI_TRY(tutti_node_number(tutti_node_key(node, "time_us"), &row.measurement.time_us));
  TUTTI_TRY(tutti_node_string(algorithm, &name));
  if (strcmp(name, "copy") != 0) { /* A single rank only copies. */
    TUTTI_TRY(tutti_node_locate(algorithm, tutti_algorithm_parse(name, &row.measurement.query.algorithm)));
    TUTTI_TRY(tutti_node_string(protocol, &name));
    TUTTI_TRY(tutti_node_locate(protocol, tutti_protocol_parse(name, &row.measurement.query.protocol)));
  }
  g_array_append_val(rows, row);
  return NULL;
}

static tutti_error *read_bench(const reader *reader, const tutti_node *root) {
  const tutti_node rows = tutti_node_key(root, "rows");
  g_auto(tutti_benchmark_run) run = tutti_benchmark_run_create();
  size_t count;
  run.setup.library = TUTTI_LIBRARY_TUTTI;
  run.setup.has_dynamic_root = tutti_node_key(root, "root").json != NULL;
  TUTTI_TRY(read_op(tutti_node_key(root, "op"), &run.setup));
  TUTTI_TRY(tutti_node_int32(tutti_node_key(root, "ranks"), 1, TUTTI_MAX_DEVICES, &run.setup.ranks));
  TUTTI_TRY(tutti_node_list(rows, &count));
  for (size_t i = 0; i < count; i++) {
    const tutti_node row = tutti_node_item(&rows, i);
    TUTTI_TRY(read_bench_row(&row, run.rows));
  }
  const tutti_measurement_options only_nodes = {reader->options->file, .nodes = reader->options->nodes};
  return tutti_node_locate(*root, tutti_benchmark_finish(&run, &only_nodes, reader->measurements));
}

/* nccl-tests writes a flag as a string, and "unchecked" if it was given no bandwidth to reach. */
static tutti_error *check_okay(tutti_node verdict, const char *cause) {
  bool is_okay = true;
  const json_t *flag = tutti_node_key(&verdict, "okay").json;
  return flag && tutti_json_flag(flag, &is_okay) && !is_okay ? tutti_node_locate(verdict, tutti_benchmark_failed(cause))
                                                             : NULL;
}

static tutti_error *check_nccl_verdicts(const tutti_node *root) {
  static const char too_slow[] = "the bus bandwidth is below the benchmark's required minimum";
  const tutti_node bounds = tutti_node_key(root, "out_of_bounds"), count = tutti_node_key(&bounds, "count");
  int64_t errors = 0;
  if (!bounds.json && tutti_node_key(root, "start_time").json && !tutti_node_key(root, "end_time").json)
    return tutti_node_locate(*root, tutti_benchmark_failed("it was aborted before it wrote its verdict"));
  if (count.json) TUTTI_TRY(tutti_node_int(count, 0, INT64_MAX, &errors));
  if (errors) return tutti_node_locate(bounds, tutti_benchmark_failed("values are out of bounds"));
  TUTTI_TRY(check_okay(bounds, "values are out of bounds"));
  TUTTI_TRY(check_okay(tutti_node_key(root, "average_bus_bandwidith"), too_slow)); /* Early versions' typo. */
  return check_okay(tutti_node_key(root, "average_bus_bandwidth"), too_slow);
}

/* A process lists only the first of its ranks. */
static tutti_error *read_nccl_process(const tutti_benchmark_run *run, const tutti_node *device, int own_ranks) {
  const tutti_node group = tutti_node_key(device, "group"), pid = tutti_node_key(device, "pid");
  int64_t group_id = 0, process_id = 0;
  const char *host;
  int rank;
  TUTTI_TRY(tutti_node_int32(tutti_node_key(device, "rank"), 0, TUTTI_MAX_DEVICES, &rank));
  TUTTI_TRY(tutti_node_string(tutti_node_key(device, "hostname"), &host));
  if (group.json) TUTTI_TRY(tutti_node_int(group, INT32_MIN, INT32_MAX, &group_id));
  if (pid.json) TUTTI_TRY(tutti_node_int(pid, 0, INT64_MAX, &process_id));
  for (int i = 0; i < (rank % own_ranks ? 1 : own_ranks); i++)
    TUTTI_TRY(tutti_node_locate(
        *device, tutti_benchmark_add_rank(run, rank + i, group_id, host, own_ranks > 1 ? 0 : process_id)));
  return NULL;
}

static tutti_error *read_nccl_ranks(const tutti_benchmark_run *run, tutti_node config) {
  enum { MAX_RANKS_OF_A_PROCESS = 256 };
  const tutti_node devices = tutti_node_key(&config, "devices");
  int threads, gpus;
  size_t count = 0;
  TUTTI_TRY(read_count(tutti_node_key(&config, "nthreads"), &threads));
  TUTTI_TRY(read_count(tutti_node_key(&config, "ngpus"), &gpus));
  if ((int64_t)threads * gpus > MAX_RANKS_OF_A_PROCESS)
    return tutti_node_locate(config, tutti_invalid("%d threads x %d GPUs is more than the limit of %d for a process",
                                                   threads, gpus, MAX_RANKS_OF_A_PROCESS));
  if (devices.json) TUTTI_TRY(tutti_node_list(devices, &count));
  for (size_t i = 0; i < count; i++) {
    const tutti_node device = tutti_node_item(&devices, i);
    TUTTI_TRY(read_nccl_process(run, &device, threads * gpus));
  }
  return NULL;
}

static tutti_error *read_nccl_row(const tutti_node *node, GArray *rows) {
  const tutti_node in_place = tutti_node_key(node, "in_place"), out_of_place = tutti_node_key(node, "out_of_place"),
                   redop = tutti_node_key(node, "redop");
  const tutti_node *timed = in_place.json || !out_of_place.json ? &in_place : &out_of_place;
  const char *root = json_string_value(tutti_node_key(node, "root").json);
  tutti_benchmark_row row = {.reduces = redop.json && !says(redop, "none"), .is_rooted = root && !strchr(root, '-')};
  TUTTI_TRY(check_wrong(tutti_node_key(&out_of_place, "nwrong")));
  TUTTI_TRY(check_wrong(tutti_node_key(&in_place, "nwrong")));
  TUTTI_TRY(tutti_node_object(*timed));
  if (tutti_node_key(timed, "cpu_time").json) return tutti_node_locate(*timed, tutti_benchmark_has_cpu_times());
  TUTTI_TRY(read_bytes(tutti_node_key(node, "size"), &row));
  TUTTI_TRY(tutti_node_number(tutti_node_key(timed, "time"), &row.measurement.time_us));
  TUTTI_TRY(read_bandwidths(tutti_node_key(timed, "alg_bw"), tutti_node_key(timed, "bus_bw"), &row));
  g_array_append_val(rows, row);
  return NULL;
}

static tutti_error *read_nccl(const reader *reader, const tutti_node *root) {
  const tutti_node results = tutti_node_key(root, "results");
  const json_t *environment = tutti_node_key(root, "env").json;
  const char *program = json_string_value(json_array_get(tutti_node_key(root, "args").json, 0));
  g_auto(tutti_benchmark_run) run = tutti_benchmark_run_create();
  size_t count;
  TUTTI_TRY(check_nccl_verdicts(root));
  if (program) tutti_benchmark_read_name(&run.setup, program);
  for (size_t i = 0; i < json_array_size(environment); i++) {
    const char *variable = json_string_value(json_array_get(environment, i));
    if (variable && g_str_has_prefix(variable, "NCCL_")) tutti_benchmark_read_environment(&run.setup, variable);
  }
  TUTTI_TRY(read_nccl_ranks(&run, tutti_node_key(root, "config")));
  TUTTI_TRY(tutti_node_list(results, &count));
  for (size_t i = 0; i < count; i++) {
    const tutti_node row = tutti_node_item(&results, i);
    TUTTI_TRY(read_nccl_row(&row, run.rows));
  }
  return tutti_node_locate(*root, tutti_benchmark_finish(&run, reader->options, reader->measurements));
}

/* Whether the ratio of busbw to algbw fits `ranks` ranks better than `other_ranks`. */
static bool busbw_fits_better(const tutti_benchmark_row *row, tutti_op op, double ranks, double other_ranks) {
  if (row->algbw <= 0 || op == TUTTI_PERMUTE || op == TUTTI_BROADCAST || op == TUTTI_REDUCE) return false;
  const double share = row->busbw / row->algbw / (op == TUTTI_ALL_REDUCE ? 2 : 1);
  return fabs(share - (ranks - 1) / ranks) < fabs(share - (other_ranks - 1) / other_ranks);
}

/* Under MPI, rccl-tests' "ranksPerNode" counts a communicator's processes on all nodes. So "nodes" is 1 for a job of
 * any size, or the number of groups in a split job. Both cases are refused where they would change the result. */
static tutti_error *read_rccl_placement(const tutti_node *node, const tutti_measurement_options *options,
                                        const tutti_benchmark_row *row, tutti_benchmark_setup *setup) {
  enum { USUAL_NODE = 8 };
  const tutti_node all = tutti_node_key(node, "ranks"), per_node = tutti_node_key(node, "ranksPerNode");
  if (!all.json) return tutti_node_int32(tutti_node_key(node, "gpus"), 1, TUTTI_MAX_DEVICES, &setup->ranks);
  int processes, processes_per_node, gpus;
  TUTTI_TRY(read_count(all, &processes));
  TUTTI_TRY(read_count(per_node.json ? per_node : all, &processes_per_node));
  TUTTI_TRY(read_count(tutti_node_key(node, "gpusPerRank"), &gpus));
  if ((int64_t)processes * gpus > TUTTI_MAX_DEVICES || processes % processes_per_node)
    return tutti_node_expected(all, "a multiple of ranksPerNode, with at most 2^20 devices in all");
  setup->ranks = processes * gpus;
  setup->nodes = processes / processes_per_node;
  tutti_op op;
  TUTTI_TRY(tutti_measured_op_parse(setup->op, &op));
  if (setup->nodes > 1 && processes_per_node * gpus > 1 &&
      busbw_fits_better(row, op, processes_per_node * gpus, setup->ranks))
    return tutti_node_locate(
        *node, tutti_invalid("the job was split into groups, which only its log shows; give that instead"));
  if (!options->nodes && options->devices_per_node) setup->nodes = MAX(setup->ranks / options->devices_per_node, 1);
  if (options->nodes || options->devices_per_node || setup->nodes > 1 || processes == 1 || setup->ranks <= USUAL_NODE)
    return NULL;
  return tutti_node_locate(
      *node,
      tutti_invalid("rccl-tests does not record on how many nodes its %d ranks were; give --nodes", setup->ranks));
}

static tutti_error *read_rccl_row(reader *reader, const tutti_node *node) {
  const tutti_node place = tutti_node_key(node, "inPlace");
  g_auto(tutti_benchmark_run) run = tutti_benchmark_run_create();
  tutti_benchmark_row row = {0};
  bool is_in_place = !json_is_false(place.json);
  if (place.json && !json_is_boolean(place.json)) {
    int flag;
    TUTTI_TRY(tutti_node_int32(place, 0, 1, &flag));
    is_in_place = flag;
  }
  TUTTI_TRY(check_wrong(tutti_node_key(node, "wrong")));
  TUTTI_TRY(check_wrong(tutti_node_key(node, "#wrong")));
  TUTTI_TRY(read_op(tutti_node_key(node, "name"), &run.setup));
  TUTTI_TRY(read_bytes(tutti_node_key(node, "size"), &row));
  TUTTI_TRY(tutti_node_number(tutti_node_key(node, "time"), &row.measurement.time_us));
  TUTTI_TRY(read_bandwidths(tutti_node_key(node, "algBw"), tutti_node_key(node, "busBw"), &row));
  TUTTI_TRY(read_rccl_placement(node, reader->options, &row, &run.setup));
  g_array_append_val(run.rows, row);
  reader->has_in_place |= is_in_place;
  tutti_measurement_options options = *reader->options;
  options.op = NULL;
  return tutti_node_locate(
      *node, tutti_benchmark_finish(&run, &options, is_in_place ? reader->measurements : reader->out_of_place));
}

static tutti_error *read_object(reader *reader, const tutti_node *node) {
  TUTTI_TRY(tutti_node_object(*node));
  if (tutti_node_key(node, "results").json || tutti_node_key(node, "nccl_version").json) return read_nccl(reader, node);
  if (tutti_node_key(node, "size").json) return read_rccl_row(reader, node);
  if (tutti_node_key(node, "op").json || tutti_node_key(node, "rows").json) return read_bench(reader, node);
  return tutti_node_locate(*node,
                           tutti_invalid("expected the JSON of nccl-tests (with \"results\"), of rccl-tests (with "
                                         "\"size\") or of tutti bench (with \"rows\")"));
}

static tutti_error *read_value(reader *reader, json_t *json, const char *place) {
  const tutti_node root = tutti_node_root(json, place);
  for (size_t i = 0; i < json_array_size(json); i++) {
    const tutti_node item = tutti_node_item(&root, i);
    TUTTI_TRY(read_object(reader, &item));
  }
  return json_is_array(json) ? NULL : read_object(reader, &root);
}

static const char *skip_spaces(const char *text) { return text + strspn(text, " \t\n"); }

/* A log may begin with a launcher's label, [0]. Comments are skipped so that the JSON parser reports them. */
bool tutti_is_timings_json(const char *text) {
  for (text = skip_spaces(text); strncmp(text, "//", 2) == 0;) text = skip_spaces(text + strcspn(text, "\n"));
  return *(*text == '[' ? skip_spaces(text + 1) : text) == '{';
}

tutti_error *tutti_read_timings_json(const char *text, const tutti_measurement_options *options, GArray *measurements) {
  g_autoptr(GArray) out_of_place = g_array_new(FALSE, FALSE, sizeof(tutti_measurement));
  reader reader = {options, measurements, out_of_place, false};
  const size_t size = strlen(text);
  int line = 1;
  for (size_t offset = 0, counted = 0; text[offset = (size_t)(skip_spaces(text + offset) - text)];) {
    for (; counted < offset; counted++) line += text[counted] == '\n';
    g_autofree char *place = g_strdup_printf("%s:%d", options->file, line);
    g_autoptr(json_t) json = NULL;
    TUTTI_TRY(tutti_json_parse(text, size, options->file, &offset, &json));
    TUTTI_TRY(read_value(&reader, json, place));
  }
  if (!reader.has_in_place) g_array_append_vals(measurements, out_of_place->data, out_of_place->len);
  return NULL;
}

/* tutti bench prints its JSON on standard output, so a job's log has it among other lines, perhaps behind labels. */
tutti_error *tutti_read_bench_json_in_log(char **lines, const tutti_measurement_options *options,
                                          GArray *measurements) {
  g_auto(tutti_log_labels) labels = tutti_log_labels_create();
  g_autoptr(GString) bare = g_string_new(NULL);
  for (char **line = lines; *line; line++) g_string_append_printf(bare, "%s\n", tutti_skip_label(&labels, *line));
  size_t offset = 0;
  for (int i = 0; lines[i]; i++, offset += strcspn(bare->str + offset, "\n") + 1) {
    static const char start[] = "{\n\"backend\":";
    if (strncmp(bare->str + offset, start, strlen(start)) != 0) continue;
    g_autofree char *place = g_strdup_printf("%s:%d", options->file, i + 1);
    g_autoptr(json_t) json = NULL;
    TUTTI_TRY(tutti_json_parse(bare->str, bare->len, options->file, &(size_t){offset}, &json));
    const tutti_node root = tutti_node_root(json, place);
    if (tutti_node_key(&root, "rows").json) TUTTI_TRY(read_bench(&(reader){options, measurements, NULL, false}, &root));
  }
  return NULL;
}
