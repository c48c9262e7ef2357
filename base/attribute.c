#include "base/attribute.h"

#include <string.h>

const tutti_span *tutti_attribute_find(const tutti_attribute *attributes, int count, const char *name) {
  const size_t length = count ? strlen(name) : 0; /* It mostly spares a look at the text, which has left the caches. */
  for (int i = 0; i < count; i++)
    if (attributes[i].name.length == length && tutti_span_is(attributes[i].name, name)) return &attributes[i].value;
  return NULL;
}

char *tutti_attribute_text(const tutti_span *value) {
  if (!value) return NULL;
  const bool is_quoted = value->length >= 2 && value->start[0] == '"' && value->start[value->length - 1] == '"';
  g_autofree char *text = g_strndup(value->start + is_quoted, value->length - 2 * (size_t)is_quoted);
  return is_quoted && !g_str_has_suffix(text, "\\") ? g_strcompress(text) : g_steal_pointer(&text);
}

static const char *after_string(const char *at, const char *end) {
  for (at++; at < end && *at != '"'; at++) at += *at == '\\' && at + 1 < end;
  return MIN(at + 1, end);
}

static const char *after_value(const char *at, const char *end) {
  for (int depth = 0; at < end && (depth || !strchr(", }", *at));) {
    depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    at = *at == '"' ? after_string(at, end) : at + 1;
  }
  return at;
}

/* Whether the word is the key, taking opName for op_name. */
static bool spells(const char *word, const char *end, const char *key) {
  for (; word < end && *key; word++, key++) {
    key += g_ascii_isupper(*word) && *key == '_';
    if (g_ascii_tolower(*word) != *key) return false;
  }
  return word == end && !*key;
}

char *tutti_attribute_member(const tutti_span *value, const char *key) {
  const char *end = value ? value->start + value->length : NULL;
  for (const char *at = value ? value->start : NULL, *after; at < end; at = after) {
    const bool is_quoted = *at == '"';
    for (after = is_quoted ? after_string(at, end) : at;
         !is_quoted && after < end && (g_ascii_isalnum(*after) || *after == '_');)
      after++;
    if (after + 1 < end && (*after == '=' || *after == ':') && spells(at + is_quoted, after - is_quoted, key))
      return tutti_attribute_text(&(tutti_span){after + 1, (size_t)(after_value(after + 1, end) - after - 1)});
    after = MAX(after, at + 1);
  }
  return NULL;
}
