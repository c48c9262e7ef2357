/* Looks over JSON without parsing it, which is tens of times quicker. The text need not be valid. */
#ifndef TUTTI_BASE_JSON_SKIM_H
#define TUTTI_BASE_JSON_SKIM_H

#include "base/error.h"

/* Just after the string that opens at `quote`, or else `end`. */
const char *tutti_json_after_string(const char *quote, const char *end);
const char *tutti_json_after_spaces(const char *at, const char *end);

/* Whether a user's file is a JSON object with this key at its top level. */
bool tutti_json_has_key(const char *bytes, size_t size, const char *key);

typedef struct tutti_hollowing {
  int depth;            /* Keys count only inside at least this many brackets. */
  const char *list_key; /* Each object of such a list gives way to its serial number. */
  /* The object of such a key gives way to 0 if it repeats an earlier one, which vouches for it. Ends with NULL. */
  const char *const *unread_keys;
} tutti_hollowing;
/* The text without those objects. `offsets`, of size_t, gets where the numbered ones begin. NULL if there are none, or
 * such a list holds anything else. The caller frees the text. */
char *tutti_json_hollow(const char *text, size_t size, tutti_hollowing how, GArray *offsets);

#endif
