/* Robust least squares with Levenberg-Marquardt steps. It uses the Cauchy loss, so outliers have little influence. */
#ifndef TUTTI_COST_MODEL_CALIBRATE_FIT_H
#define TUTTI_COST_MODEL_CALIBRATE_FIT_H

typedef struct tutti_fit {
  int unknowns, residuals;
  /* A residual above 1 counts as an outlier. */
  void (*evaluate)(void *context, const double *values, double *out_residuals);
  void *context;
  int first_prior;         /* The residuals from here on are priors, with a squared loss. */
  const double *min, *max; /* The bounds of each unknown. */
} tutti_fit;

/* Improves `values` until the loss stops falling, or for a limited number of steps. Returns the loss. */
double tutti_fit_run(const tutti_fit *fit, double *values);

#endif
