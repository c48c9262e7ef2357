/* Validates a benchmark run, and infers its collective and placement. */
#include "cost_model/calibrate/benchmark_run.h"

#include <math.h>
#include <string.h>

#include "cost_model/calibrate/measurements.h"

typedef struct listed_rank {
  int64_t group, pid;
  char host[];
} listed_rank;

char *tutti_regex_capture(const char *pattern, const char *text) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

tutti_error *tutti_benchmark_failed(const char *cause) {
  return tutti_invalid("the benchmark failed, so its times cannot be trusted: %.200s", cause);
}

tutti_error *tutti_benchmark_ran_alone(const char *evidence) {
  return tutti_invalid(
      "%s, so the ranks each ran alone; time two devices or more in one job, which across processes takes a benchmark "
      "built with MPI=1",
      evidence);
}

tutti_error *tutti_benchmark_has_cpu_times(void) {
  return tutti_invalid("expected the times of collectives, found those of the CPU that issues them; run without -C 1");
}

tutti_error *tutti_benchmark_check_wrong(double count) {
  if (count == 0) return NULL;
  g_autofree char *cause = g_strdup_printf("its results have %.0f wrong element%s", count, count == 1 ? "" : "s");
  return tutti_benchmark_failed(cause);
}

/* With two ranks or more, busbw is at least half of algbw. Both are printed with two decimals. */
tutti_error *tutti_benchmark_check_busbw(double algbw, double busbw) {
  return algbw >= 0.05 && busbw == 0 ? tutti_benchmark_ran_alone("the bus bandwidth is 0") : NULL;
}

/* The pattern is strict, because NCCL's harmless warnings also say "failed". */
tutti_error *tutti_benchmark_check_line(const char *line) {
  static const char pattern[] =
      "\\b((?-i:FAILED)\\b|out of bounds values\\s*:\\s*[1-9]|test (?:\\w+ )?failure\\b|test timeout \\()";
  if (!strcasestr(line, "fail") && !strcasestr(line, "timeout") && !strcasestr(line, "bounds")) return NULL;
  g_autofree char *report = tutti_regex_capture(pattern, line);
  if (!report) return NULL;
  g_autofree char *cause = g_strdup_printf("it says \"%.160s\"", line + strspn(line, "# \t"));
  return tutti_benchmark_failed(cause);
}

void tutti_benchmark_setup_clear(tutti_benchmark_setup *setup) {
  g_free(setup->op);
  *setup = (tutti_benchmark_setup){.library = TUTTI_LIBRARY_NCCL};
}

void tutti_benchmark_read_name(tutti_benchmark_setup *setup, const char *text) {
  char *name = strstr(text, "_perf") ? tutti_regex_capture("(?<![a-z_])([a-z_]+)_perf(_mpi)?(\\s|$)", text) : NULL;
  if (!name) return;
  g_free(setup->op);
  setup->op = name;
}

void tutti_benchmark_read_environment(tutti_benchmark_setup *setup, const char *text) {
#define SET_TO "(?:=| set by environment to )[\"']?"
#define ALONE "[\"']?(?:\\s|$)"
  if (!strstr(text, "NCCL_ALGO") && !strstr(text, "NCCL_PROTO")) return;
  g_autofree char *algorithm =
      tutti_regex_capture("NCCL_ALGO" SET_TO "(ring|tree|nvls|collnet)(?:chain|direct)?" ALONE, text);
  g_autofree char *protocol = tutti_regex_capture("NCCL_PROTO" SET_TO "(simple|ll|ll128)" ALONE, text);
  if (algorithm) tutti_error_free(tutti_algorithm_parse(algorithm, &setup->algorithm));
  if (protocol) tutti_error_free(tutti_protocol_parse(protocol, &setup->protocol));
}

tutti_benchmark_run tutti_benchmark_run_create(void) {
  return (tutti_benchmark_run){{.library = TUTTI_LIBRARY_NCCL},
                               g_hash_table_new_full(NULL, NULL, NULL, g_free),
                               g_array_new(FALSE, FALSE, sizeof(tutti_benchmark_row))};
}

void tutti_benchmark_run_clear(tutti_benchmark_run *run) {
  tutti_benchmark_setup_clear(&run->setup);
  g_hash_table_unref(run->ranks);
  g_array_unref(run->rows);
}

static const listed_rank *rank_of(const tutti_benchmark_run *run, int rank) {
  return g_hash_table_lookup(run->ranks, GINT_TO_POINTER(rank));
}

static bool is_process(const listed_rank *rank, const char *host, int64_t pid) {
  return rank->pid == pid && strcmp(rank->host, host) == 0;
}

tutti_error *tutti_benchmark_add_rank(const tutti_benchmark_run *run, int rank, int64_t group, const char *host,
                                      int64_t pid) {
  const listed_rank *known = rank_of(run, rank);
  if (known && !is_process(known, host, pid)) {
    const listed_rank *last = rank_of(run, (int)g_hash_table_size(run->ranks) - 1);
    if (last && !is_process(last, known->host, known->pid))
      return tutti_benchmark_failed("the run before this one was aborted before its first row");
    g_autofree char *evidence =
        g_strdup_printf("two processes are rank %d, on %.80s and on %.80s", rank, known->host, host);
    return tutti_benchmark_ran_alone(evidence);
  }
  listed_rank *own = g_malloc(sizeof *own + strlen(host) + 1);
  *own = (listed_rank){group, pid};
  memcpy(own->host, host, strlen(host) + 1);
  g_hash_table_insert(run->ranks, GINT_TO_POINTER(rank), own);
  return NULL;
}

typedef struct rank_counts {
  int ranks, nodes, groups;
} rank_counts;

/* The first rank's group represents all groups. */
static tutti_error *count_ranks(const tutti_benchmark_run *run, rank_counts *out_counts) {
  const listed_rank *first = rank_of(run, 0);
  g_autoptr(GHashTable) hosts = g_hash_table_new(g_str_hash, g_str_equal);
  int ranks = 0, on_first_host = 0, in_group_on_first_host = 0;
  for (int i = 0; i < (int)g_hash_table_size(run->ranks); i++) {
    const listed_rank *each = rank_of(run, i);
    if (!each) return tutti_invalid("the list of ranks lacks rank %d; give --nodes and --devices-per-node", i);
    const bool is_on_first_host = strcmp(each->host, first->host) == 0;
    on_first_host += is_on_first_host;
    if (each->group != first->group) continue;
    ranks++;
    in_group_on_first_host += is_on_first_host;
    g_hash_table_add(hosts, (void *)each->host);
  }
  if (ranks)
    *out_counts = (rank_counts){ranks, (int)g_hash_table_size(hosts), on_first_host / MAX(in_group_on_first_host, 1)};
  return NULL;
}

static tutti_error *find_placement(const tutti_benchmark_run *run, const tutti_measurement_options *options,
                                   tutti_cost_query *query) {
  const bool is_given = options->nodes && options->devices_per_node;
  rank_counts found = {run->setup.ranks, MAX(run->setup.nodes, 1), 1};
  tutti_error *missing_rank = found.ranks ? NULL : count_ranks(run, &found);
  if (missing_rank && !is_given) return missing_rank;
  tutti_error_free(missing_rank);
  if (!found.ranks && !is_given)
    return tutti_invalid("the log does not list its ranks; give --nodes and --devices-per-node");
  if (found.ranks == 1 && g_hash_table_size(run->ranks) > 1) return tutti_invalid("every rank is alone in its group");
  query->nodes = query->devices_per_node = query->groups = 1;
  if (found.ranks == 1) return NULL;
  query->nodes = options->nodes ? options->nodes : found.nodes;
  query->devices_per_node = options->devices_per_node ? options->devices_per_node : found.ranks / query->nodes;
  query->groups = found.groups;
  return options->devices_per_node || found.ranks % query->nodes == 0
             ? NULL
             : tutti_invalid(
                   "expected the same number of ranks on each node, found %d on %d; --devices-per-node overrules that",
                   found.ranks, query->nodes);
}

/* The fastest row's bandwidths have the most significant digits. */
static const tutti_benchmark_row *fastest_row(const GArray *rows) {
  const tutti_benchmark_row *first = (const tutti_benchmark_row *)rows->data, *fastest = first;
  for (const tutti_benchmark_row *each = first; each < first + rows->len; each++)
    if (each->algbw >= fastest->algbw) fastest = each;
  return fastest;
}

/* Older logs do not name their test, but the reduction, the root and the bus bandwidth nearly always identify it. */
static tutti_error *find_op(const tutti_benchmark_run *run, const tutti_measurement_options *options,
                            const tutti_benchmark_row *row, tutti_cost_query *query) {
  g_autofree char *base = g_path_get_basename(options->file);
  g_autofree char *in_name = tutti_regex_capture(
      "(all[-_]?reduce|all[-_]?gather|reduce[-_]?scatter|all[-_]?to[-_]?all|send[-_]?recv|broadcast|"
      "collective[-_]?reduce|reduce(?=[-_]perf))",
      base);
  const char *name = options->op ? options->op : run->setup.op ? run->setup.op : in_name;
  if (name) return tutti_measured_op_parse(name, &query->op);
  const double bus_factor = row->algbw > 0 ? row->busbw / row->algbw : 0;
  const double ranks = (double)query->nodes * query->devices_per_node, ring_passes = bus_factor * ranks / (ranks - 1);
  query->op = TUTTI_REDUCE;
  if (row->reduces && row->is_rooted && fabs(bus_factor - 1) < 0.05) return NULL;
  query->op = ring_passes > 1.5 ? TUTTI_ALL_REDUCE : TUTTI_REDUCE_SCATTER;
  if (row->reduces && !row->is_rooted && fabs(ring_passes - (ring_passes > 1.5 ? 2 : 1)) < 0.05) return NULL;
  return tutti_invalid("the log does not say which collective it timed; give --op");
}

tutti_error *tutti_benchmark_finish(const tutti_benchmark_run *run, const tutti_measurement_options *options,
                                    GArray *measurements) {
  if (!run->rows->len) return NULL;
  const tutti_benchmark_row *fastest = fastest_row(run->rows);
  tutti_cost_query common = {.library = run->setup.library, .has_dynamic_root = run->setup.has_dynamic_root};
  TUTTI_TRY(find_placement(run, options, &common));
  if (common.nodes > 1 || common.devices_per_node > 1) {
    TUTTI_TRY(tutti_benchmark_check_busbw(fastest->algbw, fastest->busbw));
    TUTTI_TRY(find_op(run, options, fastest, &common));
  }
  const tutti_algorithm forced = options->algorithm ? options->algorithm : run->setup.algorithm;
  for (guint i = 0; i < run->rows->len; i++) {
    const tutti_measurement *own = &g_array_index(run->rows, tutti_benchmark_row, i).measurement;
    tutti_measurement row = {common, .time_us = own->time_us};
    row.query.bytes = own->query.bytes;
    row.query.algorithm = own->query.algorithm ? own->query.algorithm : forced;
    row.query.protocol = own->query.protocol ? own->query.protocol : run->setup.protocol;
    TUTTI_TRY(tutti_add_measurement(measurements, row));
  }
  return NULL;
}
