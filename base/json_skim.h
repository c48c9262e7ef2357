/* Looks over JSON without parsing it, which is tens of times quicker. The text need not be valid. */
#ifndef TUTTI_BASE_JSON_SKIM_H
#define TUTTI_BASE_JSON_SKIM_H

#include "base/error.h"

/* Just after the string that opens at `quote`, or else `end`. */
const char *tutti_json_after_string(const char *quote, const char *end);
const char *tutti_json_after_spaces(const char *at, const char *end);

/* Whether a user's file is a JSON object with this key at its top level. */
bool tutti_json_has_key(const char *bytes, size_t size, const char *key);

/* The text, with a serial number in place of each object of each list that has this key and lies in at least `depth`
 * brackets. `offsets`, of size_t, gets where those objects begin. NULL if there are none, or such a list holds anything
 * else. The caller frees the text. */
char *tutti_json_hollow(const char *text, size_t size, const char *key, int depth, GArray *offsets);

#endif
