/* Skips over JSON tokens and finds keys without building a tree. */
#include "base/json/skim.h"

#include <string.h>

#include "base/io/encoding.h"

const char *tutti_json_after_brackets(const char *bracket, const char *end) {
  const char *at = bracket;
  int64_t depth = 0;
  do {
    depth += tutti_json_nesting_change(*at);
    at = tutti_json_after_token(at, end);
  } while (depth > 0 && at < end);
  return at;
}

const char *tutti_json_value_of(const char *token, const char *end, const char *key) {
  if (*token != '"') return NULL;
  const size_t length = strlen(key);
  if ((size_t)(end - token) < length + 2 || token[length + 1] != '"' || memcmp(token + 1, key, length) != 0)
    return NULL;
  const char *colon = tutti_after_spaces(token + length + 2, end);
  const char *value = colon < end && *colon == ':' ? tutti_after_spaces(colon + 1, end) : end;
  return value < end ? value : NULL;
}

const char *tutti_json_member(const char *brace, const char *end, const char *key) {
  for (const char *at = brace + 1; at < end && *at != '}';) {
    const char *value = tutti_json_value_of(at, end, key);
    if (value) return value;
    at = tutti_json_nesting_change(*at) > 0 ? tutti_json_after_brackets(at, end) : tutti_json_after_token(at, end);
  }
  return NULL;
}

bool tutti_json_has_key(const char *bytes, size_t size, const char *key) {
  g_auto(tutti_decoded) decoded = {0};
  g_autoptr(tutti_error) unreadable = tutti_decode(bytes, size, "", &decoded);
  const char *end = decoded.text + decoded.size, *at = unreadable ? end : tutti_after_spaces(decoded.text, end);
  return at < end && *at == '{' && tutti_json_member(at, end, key);
}
