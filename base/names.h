/* Looking up a word in a list of names, with suggestions for typos. Every list ends with NULL. */
#ifndef TUTTI_BASE_NAMES_H
#define TUTTI_BASE_NAMES_H

#include <string.h>

#include "base/error.h"

/* The position of `word`, or -1. */
int tutti_name_index(const char *const *names, const char *word);
/* The same, but ignores case and separators: allReduce and ALL_REDUCE match all-reduce. */
int tutti_spelling_index(const char *const *names, const char *word);
/* The name that `word` is probably a typo of, or NULL. */
const char *tutti_nearest_name(const char *const *names, const char *word);
/* 'unknown WHAT "word"', with the nearest name or else, if they are few, all of them. */
TUTTI_ALWAYS_FAILS tutti_error *tutti_unknown_name(const char *what, const char *const *names, const char *word);
TUTTI_MUST_USE tutti_error *tutti_find_name(const char *what, const char *const *names, const char *word,
                                            int *out_index);
/* Like tutti_find_name(), but in any spelling. It is for keywords; names from a program must match exactly. */
TUTTI_MUST_USE tutti_error *tutti_find_spelling(const char *what, const char *const *names, const char *word,
                                                int *out_index);

static inline const char *tutti_plural(int64_t count) { return count == 1 ? "" : "s"; }

#endif
