/* Detects the format of a timings file, and calls its reader. */
#include "cost_model/calibrate/measurements.h"

#include <math.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/io/encoding.h"
#include "cost_model/calibrate/benchmark_run.h"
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

static bool is_of_one_device(const tutti_measurement *measurement) {
  return measurement->query.nodes == 1 && measurement->query.devices_per_node == 1;
}

tutti_error *tutti_add_measurement(GArray *measurements, tutti_measurement measurement) {
  TUTTI_TRY(tutti_cost_query_check(&measurement.query));
  if (!measurement.query.bytes) return NULL;
  if (!is_of_one_device(&measurement) && !(measurement.time_us > 0 && isfinite(measurement.time_us)))
    return tutti_invalid("expected a time above 0, found %g", measurement.time_us);
  g_array_append_val(measurements, measurement);
  return NULL;
}

/* Single-device runs do not measure any link. A sweep over job sizes may begin with some. */
static tutti_error *drop_single_devices(GArray *measurements) {
  tutti_measurement *all = (tutti_measurement *)measurements->data;
  guint kept = 0;
  for (guint i = 0; i < measurements->len; i++)
    if (!is_of_one_device(&all[i])) all[kept++] = all[i];
  if (measurements->len && !kept) return tutti_benchmark_ran_alone("every run has a single rank");
  g_array_set_size(measurements, kept);
  return NULL;
}

static tutti_error *read_any(const char *text, const tutti_measurement_options *options, GArray *measurements) {
  if (tutti_is_timings_json(text)) return tutti_read_timings_json(text, options, measurements);
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  /* Under MPI its rows have one more cell than its header, so its columns cannot be found by name. */
  for (int i = 0; lines[i]; i++)
    if (g_str_has_prefix(lines[i], "numCycle,"))
      return tutti_invalid(
          "%s:%d: this is rccl-tests' CSV, whose header does not always match its rows; give its log, "
          "or its JSON (-Z json)",
          options->file, i + 1);
  if (strstr(text, "\"busbw_gb_per_s\":")) TUTTI_TRY(tutti_read_bench_json_in_log(lines, options, measurements));
  return (tutti_is_timings_csv(lines) ? tutti_read_timings_csv : tutti_read_timings_log)(lines, options, measurements);
}

/* Spreadsheets on Windows save in code page 1252. A log may have any stray bytes. */
static char *as_utf8(const char *bytes, size_t size) {
  gsize written;
  g_autofree char *converted = g_utf8_validate_len(bytes, size, NULL)
                                   ? NULL
                                   : g_convert(bytes, (gssize)size, "UTF-8", "WINDOWS-1252", NULL, &written, NULL);
  return converted ? g_utf8_make_valid(converted, (gssize)written) : g_utf8_make_valid(bytes, (gssize)size);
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
  tutti_normalize_text(valid);
  g_autoptr(GArray) measurements = g_array_new(FALSE, FALSE, sizeof(tutti_measurement));
  TUTTI_TRY(read_any(valid, &given, measurements));
  TUTTI_TRY(tutti_within(drop_single_devices(measurements), given.file));
  if (!measurements->len)
    return tutti_invalid(
        "%s: expected timings of two devices or more, as a CSV with a column time_us, a log or the JSON of nccl-tests "
        "or rccl-tests, or what tutti bench prints; found none",
        given.file);
  *out_count = (int)measurements->len;
  *out_measurements = g_array_steal(measurements, NULL);
  return NULL;
}

void tutti_measurements_free(tutti_measurement *measurements) { g_free(measurements); }
