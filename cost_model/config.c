#include "cost_model/config.h"

#include <string.h>

char *tutti_config_of(const tutti_term *term, const char *attribute) {
  const tutti_span *value = tutti_term_attribute(term, attribute);
  char *config = g_malloc(value ? value->length + 1 : 1), *next = config;
  for (size_t i = 0; value && i < value->length; i++)
    if (!strchr("\"\\_ \n\t", value->start[i])) *next++ = g_ascii_tolower(value->start[i]);
  *next = '\0';
  return config;
}

const char *tutti_config_value(const char *config, const char *key) {
  const size_t length = strlen(key);
  for (const char *at = config; at && (at = strstr(at, key)); at++)
    if ((at == config || !g_ascii_isalnum(at[-1])) && (at[length] == ':' || at[length] == '=')) return at + length + 1;
  return NULL;
}

double tutti_config_number(const char *config, const char *key, double absent) {
  const char *value = tutti_config_value(config, key);
  return value && g_ascii_isdigit(value[*value == '-']) ? g_ascii_strtod(value, NULL) : absent;
}

tutti_int_list tutti_int_list_of(const char *text) {
  tutti_int_list list = {0};
  if (!text || (*text != '[' && *text != '{')) return list;
  for (char *at = (char *)text; (at == text || *at == ',') && list.count < TUTTI_MAX_RANK;) {
    const char *number = at + 1;
    list.items[list.count] = g_ascii_strtoll(number, &at, 10);
    if (at == number) break;
    list.count++;
  }
  return list;
}
