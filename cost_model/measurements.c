/* Tells the form of measured times from their content, and reads the JSON of tutti bench. */
#include "cost_model/measurements.h"

#include <math.h>
#include <string.h>

#include "base/encoding.h"
#include "base/float_mode.h"
#include "base/json.h"
#include "cost_model/model.h"

tutti_error *tutti_measured_op_parse(const char *name, tutti_op *out_op) {
  static const struct {
    const char *name;
    tutti_op op;
  } spellings[] = {
      {"allreduce", TUTTI_ALL_REDUCE}, {"allgather", TUTTI_ALL_GATHER}, {"reducescatter", TUTTI_REDUCE_SCATTER},
      {"alltoall", TUTTI_ALL_TO_ALL},  {"sendrecv", TUTTI_PERMUTE},     {"broadcast", TUTTI_BROADCAST},
      {"reduce", TUTTI_REDUCE}};
  g_autoptr(GString) letters = g_string_new(NULL);
  for (const char *at = name; *at; at++)
    if (!strchr("-_ ", *at)) g_string_append_c(letters, g_ascii_tolower(*at));
  for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
    if (strcmp(letters->str, spellings[i].name) == 0) return *out_op = spellings[i].op, NULL;
  return tutti_op_parse(name, out_op);
}

tutti_error *tutti_add_measurement(GArray *measurements, tutti_measurement measurement) {
  TUTTI_TRY(tutti_cost_query_check(&measurement.query));
  if (!measurement.query.bytes || measurement.query.nodes * measurement.query.devices_per_node == 1) return NULL;
  if (!(measurement.time_us > 0 && isfinite(measurement.time_us)))
    return tutti_invalid("expected a time above 0, found %g", measurement.time_us);
  g_array_append_val(measurements, measurement);
  return NULL;
}

static tutti_error *read_bench_row(const tutti_node *row, tutti_measurement *measurement) {
  const tutti_node algorithm = tutti_node_key(row, "algorithm"), protocol = tutti_node_key(row, "protocol");
  const char *name;
  TUTTI_TRY(tutti_node_int(tutti_node_key(row, "bytes"), 0, TUTTI_MAX_SHAPE_BYTES, &measurement->query.bytes));
  TUTTI_TRY(tutti_node_number(tutti_node_key(row, "time_us"), &measurement->time_us));
  TUTTI_TRY(tutti_node_string(algorithm, &name));
  TUTTI_TRY(tutti_node_locate(algorithm, tutti_algorithm_parse(name, &measurement->query.algorithm)));
  TUTTI_TRY(tutti_node_string(protocol, &name));
  return tutti_node_locate(protocol, tutti_protocol_parse(name, &measurement->query.protocol));
}

static tutti_error *read_bench(json_t *json, const tutti_measurement_options *options, GArray *measurements) {
  const tutti_node root = tutti_node_root(json, options->file), op = tutti_node_key(&root, "op"),
                   rows = tutti_node_key(&root, "rows");
  tutti_measurement measurement = {{.nodes = MAX(options->nodes, 1), .groups = 1, .library = TUTTI_LIBRARY_TUTTI},
                                   .time_us = 0};
  const char *name;
  size_t count;
  TUTTI_TRY(tutti_node_string(op, &name));
  TUTTI_TRY(tutti_node_locate(op, tutti_op_parse(name, &measurement.query.op)));
  TUTTI_TRY(
      tutti_node_int32(tutti_node_key(&root, "ranks"), 2, TUTTI_MAX_DEVICES, &measurement.query.devices_per_node));
  measurement.query.has_dynamic_root = tutti_node_key(&root, "root").json != NULL;
  measurement.query.devices_per_node /= measurement.query.nodes;
  TUTTI_TRY(tutti_node_list(rows, &count));
  for (size_t i = 0; i < count; i++) {
    const tutti_node row = tutti_node_item(&rows, i);
    TUTTI_TRY(read_bench_row(&row, &measurement));
    TUTTI_TRY(tutti_node_locate(row, tutti_add_measurement(measurements, measurement)));
  }
  return NULL;
}

/* Several runs may have been appended to one file. */
static tutti_error *read_benches(const char *text, const tutti_measurement_options *options, GArray *measurements) {
  const size_t size = strlen(text);
  for (size_t offset = 0; text[offset += strspn(text + offset, " \t\n")];) {
    g_autoptr(json_t) json = NULL;
    TUTTI_TRY(tutti_json_parse(text, size, options->file, &offset, &json));
    TUTTI_TRY(read_bench(json, options, measurements));
  }
  return NULL;
}

static tutti_error *read_any(const char *text, const tutti_measurement_options *options, GArray *measurements) {
  if (text[strspn(text, " \t\n")] == '{') return read_benches(text, options, measurements);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  return (tutti_is_timings_csv(lines) ? tutti_read_timings_csv : tutti_read_timings_log)(lines, options, measurements);
}

/* Spreadsheets on Windows save in its code page 1252, whose bytes from 0xA0 on, such as that of µ, are Unicode's. */
static char *as_utf8(const char *bytes, size_t size) {
  enum { FIRST_SHARED = 0xA0, REPLACEMENT = 0xFFFD };
  GString *text = g_string_sized_new(size);
  const char *end = bytes + size;
  for (const char *odd; !g_utf8_validate_len(bytes, (gsize)(end - bytes), &odd); bytes = odd + 1) {
    g_string_append_len(text, bytes, odd - bytes);
    g_string_append_unichar(text, (guchar)*odd >= FIRST_SHARED ? (guchar)*odd : REPLACEMENT);
  }
  return g_string_free(g_string_append_len(text, bytes, end - bytes), FALSE);
}

tutti_error *tutti_measurements_parse(const char *text, size_t size, const tutti_measurement_options *options,
                                      tutti_measurement **out_measurements, int *out_count) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  *out_measurements = NULL;
  if (options) TUTTI_TRY(TUTTI_CHECK_RESERVED(options));
  tutti_measurement_options given = options ? *options : (tutti_measurement_options){0};
  if (!given.file) given.file = "timings";
  g_auto(tutti_decoded) decoded = {0};
  TUTTI_TRY(tutti_decode(text, size, given.file, &decoded));
  g_autofree char *valid = as_utf8(decoded.text, decoded.size);
  tutti_tidy(valid);
  g_autoptr(GArray) measurements = g_array_new(FALSE, FALSE, sizeof(tutti_measurement));
  TUTTI_TRY(read_any(valid, &given, measurements));
  if (!measurements->len)
    return tutti_invalid(
        "%s: expected timings of two devices or more, as a CSV with a column time_us, a log of nccl-tests, or what "
        "tutti bench prints; found none",
        given.file);
  *out_count = (int)measurements->len;
  *out_measurements = g_array_steal(measurements, NULL);
  return NULL;
}

void tutti_measurements_free(tutti_measurement *measurements) { g_free(measurements); }
