/* The unknowns are the logarithms of a topology's constants. A residual is the logarithm of predicted over measured
 * time, or else how far a constant has moved from the base, which settles all that the measurements leave open. */
#include "tutti/calibrate.h"

#include <math.h>
#include <string.h>

#include "base/float_mode.h"
#include "base/names.h"
#include "cost_model/calibrate/fit.h"
#include "cost_model/model.h"
#include "cost_model/topology/keys.h"

enum { STARTS = 8, MOST_STEPS = 40, MOST_MEASUREMENTS = 20000 };

/* The loss has many hollows, since the cheapest candidate changes. So each start first sees the data from afar. */
static const double tolerances[] = {0.5, 0.1};
/* Disturbances only ever slow a run, so a measurement above the model says less than one below it. */
static const double slow_weight = 0.7;
static const double prior_weight = 0.55;

typedef struct problem {
  tutti_topology topology;
  const tutti_measurement *measurements;
  int count;
  GArray *ways;    /* The candidates of all measurements in a row. */
  int *way_ends;   /* By measurement. */
  GPtrArray *keys; /* The unknowns. */
  double *base;    /* Their values in the base topology. */
  double tolerance;
} problem;

static void adopt(problem *problem, const double *values) {
  for (guint i = 0; i < problem->keys->len; i++)
    *tutti_key_real(problem->keys->pdata[i], &problem->topology) = exp(values[i]);
}

/* Its square soon grows only in proportion, so one constant that moves far is preferred to many that move a little. */
static double prior(double spreads) { return spreads * sqrt(prior_weight / (0.2 + hypot(spreads, 0.2))); }

static void evaluate(void *context, const double *values, double *out_residuals) {
  problem *problem = context;
  const tutti_way *ways = (tutti_way *)problem->ways->data;
  adopt(problem, values);
  for (int row = 0, way = 0; row < problem->count; row++) {
    double best = INFINITY;
    for (; way < problem->way_ends[row]; way++)
      best = fmin(best, tutti_price(&problem->topology, &ways[way], problem->measurements[row].query.bytes).time_us);
    const double off = log(MAX(best, 1e-9) / problem->measurements[row].time_us);
    *out_residuals++ = off * (off < 0 ? slow_weight : 1) / problem->tolerance;
  }
  for (guint i = 0; i < problem->keys->len; i++)
    *out_residuals++ = prior((values[i] - problem->base[i]) / ((const tutti_key *)problem->keys->pdata[i])->spread);
}

static void list_ways(problem *problem) {
  g_array_set_size(problem->ways, 0);
  for (int row = 0; row < problem->count; row++) {
    const tutti_cost_query *query = &problem->measurements[row].query;
    const tutti_group_placement site = tutti_group_placement_of(query);
    const tutti_estimate estimate = tutti_rank_candidates(&problem->topology, query, &site, 1);
    for (const tutti_candidate *each = estimate.candidates; each < estimate.candidates + estimate.count; each++) {
      const tutti_way way = tutti_way_of(&problem->topology, query, each->algorithm, each->protocol, site);
      g_array_append_val(problem->ways, way);
    }
    problem->way_ends[row] = (int)problem->ways->len;
  }
}

/* A constant is an unknown if making it much larger or smaller changes the price of some candidate. */
static bool matters(problem *problem, const tutti_key *key) {
  double *value = tutti_key_real(key, &problem->topology);
  const double own = *value;
  bool changes = false;
  for (int row = 0, way = 0; key->spread > 0 && own > 0 && row < problem->count; row++)
    for (; way < problem->way_ends[row] && !changes; way++) {
      double times[2];
      for (int side = 0; side < 2; side++) {
        *value = side ? own * 8 : own / 8;
        times[side] = tutti_price(&problem->topology, &g_array_index(problem->ways, tutti_way, way),
                                  problem->measurements[row].query.bytes)
                          .time_us;
      }
      changes = times[0] != times[1];
    }
  if (key->spread > 0) *value = own;
  return changes;
}

static double fit_from_several_starts(problem *problem, const tutti_fit *fit) {
  const size_t size = (size_t)fit->unknowns;
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autofree double *values = g_new0(double, size), *best = g_memdup2(problem->base, size * sizeof *best);
  double least_loss = INFINITY;
  for (int start = 0; start < STARTS; start++) {
    double loss = 0;
    for (size_t i = 0; i < size; i++) {
      const double jolt =
          start ? g_rand_double_range(random, -1, 1) * ((const tutti_key *)problem->keys->pdata[i])->spread : 0;
      values[i] = CLAMP(best[i] + jolt, fit->least[i], fit->most[i]);
    }
    for (size_t stage = 0; stage < G_N_ELEMENTS(tolerances); stage++) {
      problem->tolerance = tolerances[stage];
      loss = tutti_fit_run(fit, values, MOST_STEPS);
    }
    if (loss >= least_loss) continue;
    least_loss = loss;
    memcpy(best, values, size * sizeof *best);
  }
  adopt(problem, best);
  return least_loss;
}

/* Fits *topology in place, and gives the loss. */
static double fit_constants(tutti_topology *topology, const tutti_measurement *measurements, int count) {
  g_autoptr(GArray) ways = g_array_new(FALSE, FALSE, sizeof(tutti_way));
  g_autoptr(GPtrArray) keys = g_ptr_array_new();
  g_autofree int *way_ends = g_new0(int, count);
  g_autofree double *base = g_new0(double, tutti_key_count), *least = g_new0(double, tutti_key_count),
                    *most = g_new0(double, tutti_key_count);
  problem problem = {*topology, measurements, count, ways, way_ends, keys, base, 0};
  list_ways(&problem);
  for (const tutti_key *key = tutti_keys; key < tutti_keys + tutti_key_count; key++) {
    if (key->spread == 0 || !matters(&problem, key)) continue;
    base[keys->len] = log(*tutti_key_real(key, topology));
    least[keys->len] = log(2e-6);
    most[keys->len] = log(tutti_key_most(key));
    g_ptr_array_add(keys, (void *)key);
  }
  const tutti_fit fit = {(int)keys->len, count + (int)keys->len, evaluate, &problem, count, least, most};
  const double loss = fit_from_several_starts(&problem, &fit);
  *topology = problem.topology;
  for (guint i = 0; i < keys->len; i++) { /* More digits would only be noise in the file. */
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double *value = tutti_key_real(keys->pdata[i], topology);
    *value = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.4g", *value), NULL);
  }
  return loss;
}

/* A smaller node keeps the NICs of each device, and as a mesh the speed of each link. A larger one keeps the totals,
 * as when GPUs are split into partitions. Threads have no node to fill. */
static void resize_node(tutti_topology *topology, const tutti_measurement *measurements, int count) {
  const int before = topology->devices_per_node;
  int devices = 1;
  for (int i = 0; i < count; i++)
    devices = MAX(devices, measurements[i].query.devices_per_node * measurements[i].query.groups);
  if (topology->cores) return;
  topology->devices_per_node = devices;
  if (devices >= before) return;
  topology->nics_per_node = (int)MAX((int64_t)topology->nics_per_node * devices / before, 1);
  if (topology->fabric == TUTTI_FABRIC_MESH) topology->link_gb_per_s *= MAX(devices - 1.0, 1) / (before - 1);
}

/* The caller frees *out_copies, also on failure. */
static tutti_error *complete_measurements(const tutti_measurement *measurements, int count,
                                          tutti_measurement **out_copies) {
  if (count < 1 || count > MOST_MEASUREMENTS)
    return tutti_invalid("expected from 1 measurement to the limit of %d, found %d", MOST_MEASUREMENTS, count);
  *out_copies = g_memdup2(measurements, (gsize)count * sizeof *measurements);
  for (int i = 0; i < count; i++) {
    tutti_measurement *each = &(*out_copies)[i];
    each->query = tutti_cost_query_complete(each->query);
    tutti_error *error = TUTTI_CHECK_RESERVED(each);
    if (!error) error = tutti_cost_query_check(&each->query);
    if (!error &&
        !(each->time_us > 0 && isfinite(each->time_us) && each->query.nodes * each->query.devices_per_node > 1))
      error = tutti_invalid("expected a time above 0, of two devices or more");
    if (error) return tutti_error_prefix(error, "measurement %d", i);
  }
  return NULL;
}

tutti_error *tutti_calibrate(const tutti_topology *base, const char *name, const tutti_measurement *measurements,
                             int count, tutti_topology **out_topology) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  *out_topology = NULL;
  g_autoptr(tutti_topology) assumed = NULL;
  g_autofree tutti_measurement *complete = NULL;
  TUTTI_TRY(tutti_topology_or_default(&base, &assumed));
  TUTTI_TRY(complete_measurements(measurements, count, &complete));
  measurements = complete;
  tutti_topology with = *base;
  resize_node(&with, measurements, count);
  /* Whether a cluster has in-switch reduction turned on shows only in its timings. */
  tutti_topology without = with;
  without.algorithms &= ~(1 << TUTTI_NVLS | 1 << TUTTI_COLLNET);
  const double loss = fit_constants(&with, measurements, count);
  const bool is_off =
      without.algorithms != with.algorithms && fit_constants(&without, measurements, count) < 0.95 * loss;
  tutti_topology *fitted = *out_topology = g_memdup2(is_off ? &without : &with, sizeof with);
  fitted->name = tutti_printable(name ? name : base->name);
  fitted->description = g_strdup_printf("%s, fitted to %d measurement%s.", base->name, count, tutti_plural(count));
  return NULL;
}
