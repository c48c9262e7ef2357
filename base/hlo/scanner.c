/* The lexer for HLO text, and errors with a line and column. */
#include "base/hlo/scanner.h"

#include <string.h>

#include "base/limits.h"

__extension__ const bool tutti_name_characters[UCHAR_MAX + 1] = {
    ['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['0' ... '9'] = true,  ['_'] = true,
    ['.'] = true,         ['-'] = true,         [0x80 ... 0xFF] = true};

static const char *after_comment(const char *at) {
  if (at[1] == '/') return at + strcspn(at, "\n");
  const char *end = strstr(at + 2, "*/");
  return end ? end + 2 : at + strlen(at);
}

static bool starts_comment(const char *at) { return at[0] == '/' && (at[1] == '/' || at[1] == '*'); }

void tutti_scan_blanks(tutti_scanner *scanner) {
  const char *at = scanner->at;
  for (;;) {
    while (g_ascii_isspace(*at)) at++;
    if (!starts_comment(at)) break;
    at = after_comment(at);
  }
  scanner->at = at;
}

tutti_error *tutti_scan_missing(tutti_scanner *scanner, char character) {
  return tutti_scan_expected(scanner, (char[]){'\'', character, '\'', '\0'});
}

tutti_error *tutti_scan_end(tutti_scanner *scanner) {
  return tutti_scan_peek(scanner) ? tutti_scan_expected(scanner, "nothing more") : NULL;
}

tutti_error *tutti_scan_int(tutti_scanner *scanner, int64_t min, int64_t max, int64_t *out_value) {
  *out_value = min;
  const bool negative = tutti_scan_peek(scanner) == '-';
  const char *start = scanner->at, *at = start + negative;
  if (!g_ascii_isdigit(*at)) return tutti_scan_expected(scanner, "an integer");
  int64_t value = 0;
  bool overflow = false;
  for (; g_ascii_isdigit(*at); at++)
    overflow |= __builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, *at - '0', &value);
  if (negative && !overflow) value = -value;
  if (overflow || value < min || value > max)
    return tutti_scan_fail(scanner, start, "expected %" PRId64 "..%" PRId64 ", found %.*s%s", min, max,
                           (int)MIN(at - start, 40), start, !negative && value ? tutti_limit_note(max) : "");
  scanner->at = at;
  *out_value = value;
  return NULL;
}

tutti_error *tutti_scan_close(tutti_scanner *scanner, char closer) {
  if (tutti_scan_accept(scanner, closer)) return NULL;
  char what[] = "',' or '?'";
  *strchr(what, '?') = closer;
  return tutti_scan_expected(scanner, what);
}

tutti_error *tutti_scan_ints(tutti_scanner *scanner, const char *brackets, int64_t min, int64_t max, int capacity,
                             int64_t *out_values, int *out_count) {
  *out_count = 0;
  TUTTI_TRY(tutti_scan_expect(scanner, brackets[0]));
  for (; tutti_scan_item(scanner, *out_count, brackets[1]); ++*out_count) {
    if (*out_count == capacity)
      return tutti_scan_fail(scanner, scanner->at, "expected at most %d numbers, found more", capacity);
    TUTTI_TRY(tutti_scan_int(scanner, min, max, &out_values[*out_count]));
  }
  return tutti_scan_close(scanner, brackets[1]);
}

static tutti_error *skip_string(tutti_scanner *scanner) {
  const char *at = scanner->at + 1;
  for (at += strcspn(at, "\"\\"); at[0] == '\\' && at[1]; at += strcspn(at, "\"\\")) at += 2;
  scanner->at = at + (*at != '\0');
  return *at == '"' ? NULL : tutti_scan_expected(scanner, "a closing '\"'");
}

/* NUL unless it is an opening bracket. */
static char closer_of(char character) {
  switch (character) {
    case '{': return '}';
    case '[': return ']';
    case '(': return ')';
    default: return '\0';
  }
}

tutti_error *tutti_scan_brackets(tutti_scanner *scanner) {
  char open_brackets[TUTTI_MAX_NESTING];
  int depth = 0;
  do {
    scanner->at += strcspn(scanner->at, "{}[]()\"/");
    const char character = *scanner->at, closer = closer_of(character);
    if (character == '"') {
      TUTTI_TRY(skip_string(scanner));
    } else if (character == '/') {
      scanner->at = starts_comment(scanner->at) ? after_comment(scanner->at) : scanner->at + 1;
    } else if (closer) {
      if (depth == TUTTI_MAX_NESTING)
        return tutti_scan_fail(scanner, scanner->at, "brackets nest deeper than the limit of %d levels", depth);
      open_brackets[depth++] = closer;
      scanner->at++;
    } else if (depth > 0) {
      TUTTI_TRY(tutti_scan_expect(scanner, open_brackets[--depth]));
    }
  } while (depth > 0);
  return NULL;
}

tutti_error *tutti_scan_value(tutti_scanner *scanner, tutti_span *out_value) {
  tutti_scan_peek(scanner);
  *out_value = (tutti_span){scanner->at, 0};
  for (;;) {
    scanner->at += strcspn(scanner->at, "{}[]()\", \t\r\n");
    if (*scanner->at == '"')
      TUTTI_TRY(skip_string(scanner));
    else if (closer_of(*scanner->at))
      TUTTI_TRY(tutti_scan_brackets(scanner));
    else
      break;
  }
  out_value->length = (size_t)(scanner->at - out_value->start);
  return out_value->length ? NULL : tutti_scan_expected(scanner, "a value");
}

static __attribute__((returns_nonnull)) tutti_error *add_position(const tutti_scanner *scanner, const char *at,
                                                                  tutti_error *error) {
  if (!scanner->file) return tutti_error_prefix(error, "character %td", at - scanner->text + 1);
  int line = 1;
  const char *line_start = scanner->text;
  for (const char *end; (end = memchr(line_start, '\n', (size_t)(at - line_start))); line_start = end + 1) line++;
  if (scanner->subject) error = tutti_error_prefix(error, "%s", scanner->subject);
  return tutti_error_prefix(error, "%s:%d:%td", scanner->file, line, at - line_start + 1);
}

tutti_error *tutti_scan_locate(const tutti_scanner *scanner, const char *at, tutti_error *error) {
  return error ? add_position(scanner, at, error) : NULL;
}

tutti_error *tutti_scan_fail(const tutti_scanner *scanner, const char *at, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tutti_error *error = tutti_fail_v(TUTTI_ERROR_INVALID, format, arguments);
  va_end(arguments);
  return add_position(scanner, at, error);
}

tutti_error *tutti_scan_expected(tutti_scanner *scanner, const char *what) {
  scanner->has_reported_end = !tutti_scan_peek(scanner);
  if (scanner->has_reported_end)
    return tutti_scan_fail(scanner, scanner->at, "expected %s, found %s", what,
                           scanner->file ? "the end of the file; it looks cut off" : "the end");
  int length = 1;
  while (length < 40 && tutti_is_name_character(scanner->at[0]) && tutti_is_name_character(scanner->at[length]))
    length++;
  return tutti_scan_fail(scanner, scanner->at, "expected %s, found \"%.*s\"", what, length, scanner->at);
}
