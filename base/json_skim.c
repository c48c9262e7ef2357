#include "base/json_skim.h"

#include <string.h>

#include "base/encoding.h"

const char *tutti_json_after_string(const char *quote, const char *end) {
  for (const char *at = quote + 1; at < end && (at = memchr(at, '"', (size_t)(end - at))); at++) {
    const char *backslashes = at;
    while (backslashes[-1] == '\\') backslashes--;
    if ((at - backslashes) % 2 == 0) return at + 1;
  }
  return end;
}

const char *tutti_json_after_spaces(const char *at, const char *end) {
  while (at < end && g_ascii_isspace(*at)) at++;
  return at;
}

static const char *after_token(const char *at, const char *end) {
  return *at == '"' ? tutti_json_after_string(at, end) : at + 1;
}

static int nesting_change(char mark) { return (mark == '{' || mark == '[') - (mark == '}' || mark == ']'); }

/* Where the value begins if the token is this key, else NULL. */
static const char *value_of(const char *token, const char *end, const char *key) {
  const size_t length = strlen(key);
  if ((size_t)(end - token) < length + 2 || memcmp(token + 1, key, length) != 0 || token[length + 1] != '"')
    return NULL;
  const char *colon = tutti_json_after_spaces(token + length + 2, end);
  return colon < end && *colon == ':' ? tutti_json_after_spaces(colon + 1, end) : NULL;
}

static const char *after_brackets(const char *at, const char *end) {
  int64_t depth = 0;
  do {
    depth += nesting_change(*at);
    at = after_token(at, end);
  } while (depth > 0 && at < end);
  return at;
}

bool tutti_json_has_key(const char *bytes, size_t size, const char *key) {
  g_auto(tutti_decoded) decoded = {0};
  g_autoptr(tutti_error) unreadable = tutti_decode(bytes, size, "", &decoded);
  const char *end = decoded.text + decoded.size, *at = unreadable ? end : tutti_json_after_spaces(decoded.text, end);
  if (at == end || *at != '{') return false;
  for (at++; at < end && *at != '}';) {
    if (*at == '"' && value_of(at, end, key)) return true;
    at = nesting_change(*at) > 0 ? after_brackets(at, end) : after_token(at, end);
  }
  return false;
}

/* From just inside the list. Gives its closing bracket, or NULL. */
static const char *hollow_list(const char *text, const char *at, const char *end, GString *hollow, GArray *offsets) {
  while ((at = tutti_json_after_spaces(at, end)) < end && *at != ']') {
    if (*at == ',') {
      g_string_append_c(hollow, *at++);
      continue;
    }
    if (*at != '{') return NULL;
    g_string_append_printf(hollow, " %u", offsets->len);
    g_array_append_vals(offsets, &(size_t){(size_t)(at - text)}, 1);
    at = after_brackets(at, end);
  }
  return at < end ? at : NULL;
}

static const char *value_of_any(const char *token, const char *end, const char *const *keys) {
  const char *value = NULL;
  for (; *keys && !value; keys++) value = value_of(token, end, *keys);
  return value;
}

char *tutti_json_hollow(const char *text, size_t size, tutti_hollowing how, GArray *offsets) {
  g_autoptr(GString) hollow = g_string_new(NULL);
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  const char *end = text + size, *uncopied = text;
  int64_t nesting = 0;
  for (const char *at = text; at < end;) {
    nesting += nesting_change(*at);
    const bool counts = *at == '"' && nesting >= how.depth;
    const char *list = counts ? value_of(at, end, how.list_key) : NULL,
               *unread = counts ? value_of_any(at, end, how.unread_keys) : NULL;
    if (list && list < end && *list == '[') {
      g_string_append_len(hollow, uncopied, list + 1 - uncopied);
      uncopied = hollow_list(text, list + 1, end, hollow, offsets);
      if (!uncopied) return NULL;
      at = uncopied + 1;
    } else if (unread && unread < end && *unread == '{') {
      at = after_brackets(unread, end);
      if (g_hash_table_add(seen, g_bytes_new_static(unread, (gsize)(at - unread)))) continue;
      g_string_append(g_string_append_len(hollow, uncopied, unread - uncopied), "0 ");
      uncopied = at;
    } else {
      at = after_token(at, end);
    }
  }
  if (!offsets->len) return NULL;
  g_string_append_len(hollow, uncopied, end - uncopied);
  return g_string_free(g_steal_pointer(&hollow), FALSE);
}
