/* Levenberg-Marquardt with a finite-difference Jacobian and box constraints. */
#include "cost_model/calibrate/fit.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

/* The Gauss-Newton approximation of the loss near one point. */
typedef struct quadratic {
  double *gradient, *hessian; /* `hessian` is square. Only its lower triangle is used. */
} quadratic;

static double loss_at(const tutti_fit *fit, const double *values, double *out_residuals) {
  double loss = 0;
  fit->evaluate(fit->context, values, out_residuals);
  for (int i = 0; i < fit->residuals; i++) {
    const double square = out_residuals[i] * out_residuals[i];
    loss += i < fit->first_prior ? log1p(square) : square;
  }
  return loss;
}

static void approximate_loss(const tutti_fit *fit, double *values, const double *residuals, quadratic quadratic) {
  const double epsilon = 1e-4;
  const size_t count = (size_t)fit->residuals, size = (size_t)fit->unknowns;
  g_autofree double *jacobian = g_new(double, size *count), *weights = g_new(double, count);
  for (size_t i = 0; i < count; i++)
    weights[i] = i < (size_t)fit->first_prior ? 1 / sqrt(1 + residuals[i] * residuals[i]) : 1;
  for (size_t a = 0; a < size; a++) {
    double *row = jacobian + a * count;
    const double before = values[a];
    values[a] -= epsilon;
    fit->evaluate(fit->context, values, row);
    values[a] = before;
    quadratic.gradient[a] = 0;
    for (size_t i = 0; i < count; i++) {
      row[i] = weights[i] * (residuals[i] - row[i]) / epsilon;
      quadratic.gradient[a] += row[i] * weights[i] * residuals[i];
    }
    for (size_t b = 0; b <= a; b++) {
      double sum = 0;
      for (size_t i = 0; i < count; i++) sum += row[i] * jacobian[b * count + i];
      quadratic.hessian[a * size + b] = sum;
    }
  }
}

/* An unknown whose gradient points past its bound stays fixed, or it would distort the step of the others. */
static bool is_at_bound(const tutti_fit *fit, const double *values, quadratic quadratic, size_t index) {
  return quadratic.gradient[index] < 0 ? values[index] >= fit->max[index] : values[index] <= fit->min[index];
}

/* Solves (hessian + damping) step = -gradient by Cholesky factorization. */
static void take_step(const tutti_fit *fit, const double *values, quadratic quadratic, double damping,
                      double *out_values) {
  const size_t size = (size_t)fit->unknowns;
  g_autofree double *factor = g_new0(double, size *size), *step = g_new0(double, size);
  for (size_t a = 0; a < size; a++) {
    double *row = factor + a * size;
    step[a] = -quadratic.gradient[a];
    for (size_t b = 0; b <= a; b++) {
      double sum = quadratic.hessian[a * size + b];
      for (size_t k = 0; k < b; k++) sum -= row[k] * factor[b * size + k];
      row[b] = b < a ? sum / factor[b * size + b]
                     : sqrt(MAX(sum, 0) + (is_at_bound(fit, values, quadratic, a) ? 1e18 : damping));
      step[a] = b < a ? step[a] - row[b] * step[b] : step[a] / row[b];
    }
  }
  for (size_t a = size; a-- > 0;) {
    for (size_t b = a + 1; b < size; b++) step[a] -= factor[b * size + a] * step[b];
    step[a] /= factor[a * size + a];
    out_values[a] = CLAMP(values[a] + step[a], fit->min[a], fit->max[a]);
  }
}

double tutti_fit_run(const tutti_fit *fit, double *values) {
  enum { MAX_STEPS = 40 };
  const double min_gain = 3e-4, max_damping = 1e6;
  const size_t size = (size_t)fit->unknowns;
  g_autofree double *gradient = g_new0(double, size), *hessian = g_new0(double, size *size),
                    *tried = g_new0(double, size);
  g_autofree double *residuals = g_new0(double, fit->residuals);
  const quadratic quadratic = {gradient, hessian};
  double loss = loss_at(fit, values, residuals), damping = 10;
  for (int step = 0; step < MAX_STEPS; step++) {
    const double before = loss;
    approximate_loss(fit, values, residuals, quadratic);
    for (damping /= 16; loss >= before && damping < max_damping;) {
      take_step(fit, values, quadratic, damping *= 4, tried);
      loss = loss_at(fit, tried, residuals);
    }
    if (loss >= before) return before;
    memcpy(values, tried, size * sizeof *values);
    if (before - loss < min_gain * before) break;
  }
  return loss;
}
