/* Figures inside an attribute, whether it is JSON in either key spelling, JSON in a string, or an MLIR dictionary. */
#ifndef TUTTI_COST_MODEL_CONFIG_H
#define TUTTI_COST_MODEL_CONFIG_H

#include "thunks/term.h"

/* The attribute in small letters, without quotes, spaces and underscores; empty if the term lacks it. Keys below are
 * spelled that way too. The caller frees the text. */
char *tutti_config_of(const tutti_term *term, const char *attribute);
/* The text from the value of the first such key on, at any depth; or NULL. `config` may be NULL. */
const char *tutti_config_value(const char *config, const char *key);
double tutti_config_number(const char *config, const char *key, double absent);

typedef struct tutti_int_list {
  int count;
  int64_t items[TUTTI_MAX_RANK];
} tutti_int_list;
/* The numbers of the [1,2] or {1,2} that `text` begins with. It is empty for NULL. */
tutti_int_list tutti_int_list_of(const char *text);

#endif
