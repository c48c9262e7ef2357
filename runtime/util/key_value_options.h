/* A back end's own options, given as KEY=VALUE. */
#ifndef TUTTI_RUNTIME_UTIL_KEY_VALUE_OPTIONS_H
#define TUTTI_RUNTIME_UTIL_KEY_VALUE_OPTIONS_H

#include "base/error.h"

enum { TUTTI_POWERS_OF_TWO = 0 }; /* In place of a step. */

/* It fills an int: with a number in the range that is a multiple of `step`, or with the index of a choice. */
typedef struct tutti_setting {
  const char *key;
  int *value;
  int least, most, step;
  const char *const *choices;
} tutti_setting;

/* `texts` may be NULL, or ends with NULL. */
TUTTI_MUST_USE tutti_error *tutti_settings_read(const char *const *texts, const tutti_setting *settings, size_t count);

#endif
