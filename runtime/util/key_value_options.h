/* The options of a back end or a transport, given as KEY=VALUE. */
#ifndef TUTTI_RUNTIME_UTIL_KEY_VALUE_OPTIONS_H
#define TUTTI_RUNTIME_UTIL_KEY_VALUE_OPTIONS_H

#include "base/error.h"

enum { TUTTI_POWERS_OF_TWO = 0 }; /* In place of a step. */

/* Sets an int to a multiple of `step` within the range, or to the index of one of the choices. */
typedef struct tutti_setting {
  const char *key;
  int *value;
  int least, most, step;
  const char *const *choices;
} tutti_setting;

/* `texts` may be NULL, or ends with NULL. */
TUTTI_MUST_USE tutti_error *tutti_settings_read(const char *const *texts, const tutti_setting *settings, size_t count);

#endif
