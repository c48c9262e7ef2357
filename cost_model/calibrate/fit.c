#include "cost_model/calibrate/fit.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

/* The loss near one point, as a quadratic. */
typedef struct bowl {
  double *gradient, *curvature; /* The latter is a square, of which the lower half is used. */
} bowl;

static double loss_at(const tutti_fit *fit, const double *values, double *out_residuals) {
  double loss = 0;
  fit->evaluate(fit->context, values, out_residuals);
  for (int i = 0; i < fit->residuals; i++) {
    const double square = out_residuals[i] * out_residuals[i];
    loss += i < fit->plain_from ? log1p(square) : square;
  }
  return loss;
}

static void measure_bowl(const tutti_fit *fit, double *values, const double *residuals, bowl bowl) {
  const double nudge = 1e-4;
  const size_t count = (size_t)fit->residuals, size = (size_t)fit->unknowns;
  g_autofree double *slopes = g_new(double, size *count), *pulls = g_new(double, count);
  for (size_t i = 0; i < count; i++)
    pulls[i] = i < (size_t)fit->plain_from ? 1 / sqrt(1 + residuals[i] * residuals[i]) : 1;
  for (size_t a = 0; a < size; a++) {
    double *row = slopes + a * count;
    const double before = values[a];
    values[a] -= nudge;
    fit->evaluate(fit->context, values, row);
    values[a] = before;
    bowl.gradient[a] = 0;
    for (size_t i = 0; i < count; i++) {
      row[i] = pulls[i] * (residuals[i] - row[i]) / nudge;
      bowl.gradient[a] += row[i] * pulls[i] * residuals[i];
    }
    for (size_t b = 0; b <= a; b++) {
      double sum = 0;
      for (size_t i = 0; i < count; i++) sum += row[i] * slopes[b * count + i];
      bowl.curvature[a * size + b] = sum;
    }
  }
}

/* An unknown that presses against its bound is held there, or it would spoil the others' step. */
static bool is_held(const tutti_fit *fit, const double *values, bowl bowl, size_t index) {
  return bowl.gradient[index] < 0 ? values[index] >= fit->most[index] : values[index] <= fit->least[index];
}

/* Solves (curvature + damping) step = -gradient by Cholesky's method. */
static void take_step(const tutti_fit *fit, const double *values, bowl bowl, double damping, double *out_values) {
  const size_t size = (size_t)fit->unknowns;
  g_autofree double *factor = g_new0(double, size *size), *step = g_new0(double, size);
  for (size_t a = 0; a < size; a++) {
    double *row = factor + a * size;
    step[a] = -bowl.gradient[a];
    for (size_t b = 0; b <= a; b++) {
      double sum = bowl.curvature[a * size + b];
      for (size_t k = 0; k < b; k++) sum -= row[k] * factor[b * size + k];
      row[b] =
          b < a ? sum / factor[b * size + b] : sqrt(MAX(sum, 0) + (is_held(fit, values, bowl, a) ? 1e18 : damping));
      step[a] = b < a ? step[a] - row[b] * step[b] : step[a] / row[b];
    }
  }
  for (size_t a = size; a-- > 0;) {
    for (size_t b = a + 1; b < size; b++) step[a] -= factor[b * size + a] * step[b];
    step[a] /= factor[a * size + a];
    out_values[a] = CLAMP(values[a] + step[a], fit->least[a], fit->most[a]);
  }
}

double tutti_fit_run(const tutti_fit *fit, double *values, int most_steps) {
  const double least_gain = 3e-4, most_damping = 1e6;
  const size_t size = (size_t)fit->unknowns;
  g_autofree double *gradient = g_new0(double, size), *curvature = g_new0(double, size *size),
                    *tried = g_new0(double, size);
  g_autofree double *residuals = g_new0(double, fit->residuals);
  const bowl bowl = {gradient, curvature};
  double loss = loss_at(fit, values, residuals), damping = 10;
  for (int step = 0; step < most_steps; step++) {
    const double before = loss;
    measure_bowl(fit, values, residuals, bowl);
    for (damping /= 16; loss >= before && damping < most_damping;) {
      take_step(fit, values, bowl, damping *= 4, tried);
      loss = loss_at(fit, tried, residuals);
    }
    if (loss >= before) return before;
    memcpy(values, tried, size * sizeof *values);
    if (before - loss < least_gain * before) break;
  }
  return loss;
}
