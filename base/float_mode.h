/* An embedder may round otherwise or flush subnormals to zero, as -ffast-math does, and new threads inherit that. */
#ifndef TUTTI_BASE_FLOAT_MODE_H
#define TUTTI_BASE_FLOAT_MODE_H

#include <fenv.h>

/* In glibc and musl this clears flush-to-zero and denormals-are-zero too. */
static inline void tutti_reset_float_mode(void) { fesetenv(FE_DFL_ENV); }

static inline fenv_t tutti_enter_default_float_mode(void) {
  fenv_t former;
  fegetenv(&former);
  tutti_reset_float_mode();
  return former;
}

static inline void tutti_restore_float_mode(const fenv_t *former) { fesetenv(former); }

/* Until the end of the block, and for this thread alone. */
#define TUTTI_IN_DEFAULT_FLOAT_MODE \
  __attribute__((cleanup(tutti_restore_float_mode), unused)) const fenv_t float_mode = tutti_enter_default_float_mode()

#endif
