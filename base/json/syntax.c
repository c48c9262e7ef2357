/* Parses JSON with jansson, and explains syntax errors. */
#include "base/json/syntax.h"

#include <string.h>

#include "base/c_locale.h"
#include "base/io/encoding.h"
#include "base/json/skim.h"
#include "base/limits.h"
#include "base/machine.h"

typedef struct syntax_hint {
  const char *at, *cause;
} syntax_hint;

static const char *hint_at(const char *at, const char *end) {
  static const char comment[] = "a comment, which JSON does not allow; remove it",
                    python[] = "Python's spelling; write true, false or null",
                    not_finite[] = "a number that is not finite; where one is allowed, write it as a string",
                    curly[] = "a curly quote; write \"";
  static const char *const hints[][2] = {{"//", comment},
                                         {"/*", comment},
                                         {"#", comment},
                                         {"True", python},
                                         {"False", python},
                                         {"None", python},
                                         {"NaN", not_finite},
                                         {"Infinity", not_finite},
                                         {"-Infinity", not_finite},
                                         {"'", "a single quote; write \""},
                                         {"\xE2\x80\x9C", curly},
                                         {"\xE2\x80\x9D", curly},
                                         {"\xC2\xA0", "a no-break space; write a plain one"}};
  for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
    if ((size_t)(end - at) >= strlen(hints[i][0]) && memcmp(at, hints[i][0], strlen(hints[i][0])) == 0)
      return hints[i][1];
  const char *next = *at == ',' ? tutti_after_spaces(at + 1, end) : end;
  return next < end && (*next == ']' || *next == '}') ? "a trailing comma; remove it" : NULL;
}

/* jansson only names the token at which it stopped. A hint names syntax from another language, such as a comment. */
static syntax_hint find_hint(const char *at, const char *stop, const char *end) {
  for (; at < stop; at = *at == '"' ? tutti_after_string(at, end) : at + 1) {
    const char *cause = *at == '"' || g_ascii_isspace(*at) || g_ascii_isdigit(*at) ? NULL : hint_at(at, end);
    if (cause) return (syntax_hint){at, cause};
  }
  return (syntax_hint){stop, NULL};
}

static const char *last_string(const char *at, const char *stop) {
  const char *last = at;
  for (; at < stop; at = *at == '"' ? tutti_after_string(at, stop) : at + 1)
    if (*at == '"') last = at;
  return last;
}

static tutti_error *locate(const char *file, const char *text, const char *at, tutti_error *error) {
  int64_t line = 1, column = 1;
  for (; text < at; text++) {
    line += *text == '\n';
    column = *text == '\n' ? 1 : column + ((*text & 0xC0) != 0x80);
  }
  return tutti_error_prefix(error, "%s:%" PRId64 ":%" PRId64, file, line, column);
}

/* *out_at receives the position of the error. */
static tutti_error *explain(const char *start, const char *end, const json_error_t *problem, const char **out_at) {
  const char *stop = start + CLAMP(problem->position, 0, end - start);
  const enum json_error_code code = json_error_code(problem);
  *out_at = stop - (stop > start);
  if (code == json_error_stack_overflow)
    return tutti_invalid("the JSON nests deeper than the limit of %d levels", TUTTI_MAX_NESTING);
  if (code == json_error_numeric_overflow) return tutti_invalid("%s; write it as a string", problem->text);
  if (code == json_error_null_character) return tutti_invalid("a string cannot hold \\u0000");
  if (code == json_error_invalid_utf8 && stop < end)
    return *out_at = stop, tutti_invalid("expected UTF-8, found the byte 0x%02X; save it as UTF-8", (guchar)*stop);
  if (code == json_error_duplicate_key) {
    *out_at = last_string(start, stop);
    return tutti_invalid("duplicate key %.*s; keep one", (int)MIN(stop - *out_at, 80), *out_at);
  }
  const syntax_hint hint = find_hint(start, stop, end);
  if (hint.cause) return *out_at = hint.at, tutti_invalid("not valid JSON: found %s", hint.cause);
  if (tutti_after_spaces(start, end) == end) return tutti_invalid("expected JSON, found nothing");
  if (memchr(start, '\0', (size_t)MIN(stop + 1 - start, end - start)))
    return tutti_invalid("expected JSON, found a zero byte; if this is UTF-16, it needs a byte-order mark");
  const bool ends_in_token = stop == end && code != json_error_end_of_input_expected && !strchr("}]", end[-1]);
  return tutti_invalid("not valid JSON: %s%s", problem->text,
                       code == json_error_premature_end_of_input || ends_in_token ? "; it looks cut off" : "");
}

/* A slight underestimate of jansson's memory for a document. Two bytes of text can allocate hundreds. */
static double tree_bytes(const char *at, const char *end) {
  enum { OBJECT = 200, LIST = 100, STRING = 64, NEXT_VALUE = 16 };
  int64_t bytes = 0;
  for (bool is_in_string = false; at < end; at++) {
    if (*at == '"') is_in_string = !is_in_string;
    if (is_in_string)
      bytes += *at == '"' ? STRING : 1, at += *at == '\\' && at + 1 < end;
    else
      bytes += *at == '{' ? OBJECT : *at == '[' ? LIST : *at == ',' ? NEXT_VALUE : 0;
  }
  return (double)bytes;
}

tutti_error *tutti_json_parse(const char *text, size_t size, const char *file, size_t *offset, json_t **out_json) {
  TUTTI_IN_C_LOCALE;
  json_error_t problem;
  const char *start = offset ? text + *offset : text, *end = text + size, *at;
  *out_json = NULL;
  if (!offset && size > 1 << 20 && (int64_t)size > tutti_machine_memory() / 128)
    TUTTI_TRY(tutti_within(tutti_check_memory("reading the JSON", tree_bytes(start, end)), file));
  *out_json = json_loadb(start, (size_t)(end - start), JSON_REJECT_DUPLICATES | (offset ? JSON_DISABLE_EOF_CHECK : 0),
                         &problem);
  if (*out_json && offset) *offset += (size_t)problem.position;
  if (*out_json) return NULL;
  if (!*problem.text)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "%s: out of memory", file); /* jansson sets no text then. */
  tutti_error *error = explain(start, end, &problem, &at);
  return locate(file, text, at, error);
}

tutti_error *tutti_json_load(const char *bytes, size_t size, const char *file, json_t **out_json) {
  *out_json = NULL;
  g_auto(tutti_decoded) decoded = {0};
  TUTTI_TRY(tutti_decode(bytes, size, file, &decoded));
  return tutti_json_parse(decoded.text, decoded.size, file, NULL, out_json);
}

json_t *tutti_json_try(const char *text, size_t size) {
  TUTTI_IN_C_LOCALE;
  return json_loadb(text, size, JSON_DECODE_ANY, NULL);
}
