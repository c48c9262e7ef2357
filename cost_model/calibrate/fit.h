/* Robust least squares by Levenberg-Marquardt steps. The loss is Cauchy's, so a far-off point pulls less than a near
 * one. */
#ifndef TUTTI_COST_MODEL_CALIBRATE_FIT_H
#define TUTTI_COST_MODEL_CALIBRATE_FIT_H

typedef struct tutti_fit {
  int unknowns, residuals;
  /* A residual of 1 is where a point begins to count as an outlier. */
  void (*evaluate)(void *context, const double *values, double *out_residuals);
  void *context;
  int plain_from;             /* The residuals from this one on are priors, whose loss is their square. */
  const double *least, *most; /* Of each unknown. */
} tutti_fit;

/* Moves `values` downhill until the loss stops falling, or for `most_steps`, and gives that loss. */
double tutti_fit_run(const tutti_fit *fit, double *values, int most_steps);

#endif
