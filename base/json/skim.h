/* Scans JSON without parsing it, which is tens of times faster. The text need not be valid. */
#ifndef TUTTI_BASE_JSON_SKIM_H
#define TUTTI_BASE_JSON_SKIM_H

#include "base/error.h"
#include "base/skip.h"

static inline const char *tutti_json_after_token(const char *at, const char *end) {
  return *at == '"' ? tutti_after_string(at, end) : at + 1;
}
static inline int tutti_json_nesting_change(char character) {
  return (character == '{' || character == '[') - (character == '}' || character == ']');
}
/* Just after the list or object that opens at `bracket`, or else `end`. */
const char *tutti_json_after_brackets(const char *bracket, const char *end);

/* If the token is `key`, returns the start of its value. Otherwise returns NULL. */
const char *tutti_json_value_of(const char *token, const char *end, const char *key);
/* The same for any key of the object that opens at `brace`. */
const char *tutti_json_member(const char *brace, const char *end, const char *key);
/* Whether a user's file is a JSON object with this key at its top level. */
bool tutti_json_has_key(const char *bytes, size_t size, const char *key);

#endif
