/* The unknowns are the logarithms of the constants. Each measurement has the residual log(predicted / measured). Each
 * constant has a prior on its distance from the base, which decides whatever the measurements leave open. */
#include "cost_model/calibrate/fit_keys.h"

#include <math.h>
#include <string.h>

#include "cost_model/calibrate/fit.h"
#include "cost_model/topology/keys.h"

/* The loss has many local minima, since the cheapest candidate changes. So each start runs with this tolerance first.
 */
static const double loose_tolerance = 0.5;
static const double prior_weight = 0.55;

typedef struct problem {
  tutti_topology topology;
  const tutti_timings *timings;
  GPtrArray *keys; /* The unknowns. */
  double *base;    /* Their values in the base topology. */
  double tolerance;
} problem;

static int candidates_end(const tutti_timings *timings, int row) {
  return timings->candidate_ends ? timings->candidate_ends[row] : row + 1;
}

static double predict_us(const problem *problem, int row, int candidate) {
  return problem->timings->predict_us(problem->timings->context, &problem->topology, row, candidate);
}

static void set_constants(problem *problem, const double *values) {
  for (guint i = 0; i < problem->keys->len; i++)
    *tutti_key_real(problem->keys->pdata[i], &problem->topology) = exp(values[i]);
}

/* The square of this residual grows linearly far from 0. So the fit prefers one large change to many small ones. */
static double prior(double sigmas) { return sigmas * sqrt(prior_weight / (0.2 + hypot(sigmas, 0.2))); }

static void evaluate(void *context, const double *values, double *out_residuals) {
  problem *problem = context;
  const tutti_timings *timings = problem->timings;
  set_constants(problem, values);
  for (int row = 0, candidate = 0; row < timings->count; row++) {
    double best = INFINITY;
    for (; candidate < candidates_end(timings, row); candidate++)
      best = fmin(best, predict_us(problem, row, candidate));
    const double off = log(MAX(best, 1e-9) / timings->times_us[row]);
    *out_residuals++ = off * (off < 0 ? timings->slow_weight : 1) / problem->tolerance;
  }
  for (guint i = 0; i < problem->keys->len; i++)
    *out_residuals++ =
        prior((values[i] - problem->base[i]) / ((const tutti_key *)problem->keys->pdata[i])->prior_sigma);
}

/* A constant is an unknown if making it much larger or smaller changes the time of some candidate. */
static bool affects_prediction(problem *problem, const tutti_key *key) {
  double *value = tutti_key_real(key, &problem->topology);
  const double own = *value;
  bool changes = false;
  for (int row = 0, candidate = 0; own > 0 && row < problem->timings->count && !changes; row++)
    for (; candidate < candidates_end(problem->timings, row) && !changes; candidate++) {
      *value = own / 8;
      const double time_us = predict_us(problem, row, candidate);
      *value = own * 8;
      changes = predict_us(problem, row, candidate) != time_us;
    }
  *value = own;
  return changes;
}

static double fit_from_several_starts(problem *problem, const tutti_fit *fit) {
  const size_t size = (size_t)fit->unknowns;
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autofree double *values = g_new0(double, size), *best = g_memdup2(problem->base, size * sizeof *best);
  double min_loss = INFINITY;
  for (int start = 0; start < problem->timings->starts; start++) {
    for (size_t i = 0; i < size; i++) {
      const double perturbation =
          start ? g_rand_double_range(random, -1, 1) * ((const tutti_key *)problem->keys->pdata[i])->prior_sigma : 0;
      values[i] = CLAMP(best[i] + perturbation, fit->min[i], fit->max[i]);
    }
    problem->tolerance = loose_tolerance;
    tutti_fit_run(fit, values);
    problem->tolerance = problem->timings->tolerance;
    const double loss = tutti_fit_run(fit, values);
    if (loss >= min_loss) continue;
    min_loss = loss;
    memcpy(best, values, size * sizeof *best);
  }
  set_constants(problem, best);
  return min_loss;
}

double tutti_round_constant(double value) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.4g", value), NULL);
}

double tutti_fit_keys(tutti_topology *topology, const tutti_timings *timings) {
  const int count = timings->count;
  g_autoptr(GPtrArray) keys = g_ptr_array_new();
  g_autofree double *base = g_new0(double, tutti_key_count), *min = g_new0(double, tutti_key_count),
                    *max = g_new0(double, tutti_key_count);
  problem problem = {*topology, timings, keys, base, 0};
  for (const tutti_key *key = tutti_keys; key < tutti_keys + tutti_key_count; key++) {
    if (key->prior_sigma == 0 || !affects_prediction(&problem, key)) continue;
    base[keys->len] = log(*tutti_key_real(key, topology));
    min[keys->len] = log(2e-6);
    max[keys->len] = log(tutti_key_max(key));
    g_ptr_array_add(keys, (void *)key);
  }
  const tutti_fit fit = {(int)keys->len, count + (int)keys->len, evaluate, &problem, count, min, max};
  const double loss = fit_from_several_starts(&problem, &fit);
  *topology = problem.topology;
  for (guint i = 0; i < keys->len; i++) {
    double *value = tutti_key_real(keys->pdata[i], topology);
    *value = tutti_round_constant(*value);
  }
  return loss;
}
