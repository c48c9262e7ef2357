/* Skipping spaces and quoted strings, in HLO or JSON text that need not be valid. */
#ifndef TUTTI_BASE_SKIP_H
#define TUTTI_BASE_SKIP_H

#include <glib.h>
#include <string.h>

static inline const char *tutti_after_spaces(const char *at, const char *end) {
  while (at < end && g_ascii_isspace(*at)) at++;
  return at;
}

/* Just after the string that opens at `quote`, or else `end`. */
static inline const char *tutti_after_string(const char *quote, const char *end) {
  for (const char *at = quote + 1; at < end && (at = memchr(at, '"', (size_t)(end - at))); at++) {
    const char *backslashes = at;
    while (backslashes[-1] == '\\') backslashes--;
    if ((at - backslashes) % 2 == 0) return at + 1;
  }
  return end;
}

#endif
