/* A scanner for HLO text. Every call first skips white space and comments. */
#ifndef TUTTI_BASE_HLO_SCANNER_H
#define TUTTI_BASE_HLO_SCANNER_H

#include <string.h>

#include "base/error.h"

typedef struct tutti_span {
  const char *start;
  size_t length;
} tutti_span;

typedef struct tutti_scanner {
  const char *text;      /* Ends with NUL. */
  const char *at;        /* The next character. */
  const char *file;      /* NULL for a string inside JSON, whose errors give only a column. */
  const char *subject;   /* The instruction being read, or NULL. */
  bool has_reported_end; /* An error has reported an unexpected end of the text. */
} tutti_scanner;

static inline tutti_scanner tutti_scan_string(const char *text) { return (tutti_scanner){.text = text, .at = text}; }
static inline bool tutti_span_is(tutti_span span, const char *word) {
  size_t same = 0;
  while (same < span.length && word[same] && word[same] == span.start[same]) same++;
  return same == span.length && !word[same];
}
static inline bool tutti_spans_equal(tutti_span a, tutti_span b) {
  return a.length == b.length && memcmp(a.start, b.start, b.length) == 0;
}

extern const bool tutti_name_characters[];
static inline bool tutti_is_name_character(char character) { return tutti_name_characters[(unsigned char)character]; }

void tutti_scan_blanks(tutti_scanner *scanner);
/* Returns the next character without consuming it, or NUL at the end. */
static inline char tutti_scan_peek(tutti_scanner *scanner) {
  if (*scanner->at == ' ') scanner->at++;
  if ((unsigned char)*scanner->at <= ' ' || *scanner->at == '/') tutti_scan_blanks(scanner);
  return *scanner->at;
}
/* These two consume what they match. */
static inline bool tutti_scan_accept(tutti_scanner *scanner, char character) {
  const bool matches = tutti_scan_peek(scanner) == character;
  scanner->at += matches;
  return matches;
}
static inline bool tutti_scan_keyword(tutti_scanner *scanner, const char *word) {
  tutti_scan_peek(scanner);
  const char *at = scanner->at;
  while (*word && *word == *at) word++, at++;
  if (*word || tutti_is_name_character(*at)) return false;
  scanner->at = at;
  return true;
}
/* A name without its leading %. Its length is 0 if there is none. */
static inline tutti_span tutti_scan_name(tutti_scanner *scanner) {
  const bool marked = tutti_scan_peek(scanner) == '%';
  const char *start = scanner->at + marked, *end = start;
  while (tutti_is_name_character(*end)) end++;
  if (end > start) scanner->at = end;
  return (tutti_span){start, (size_t)(end - start)};
}

TUTTI_ALWAYS_FAILS tutti_error *tutti_scan_missing(tutti_scanner *scanner, char character);
TUTTI_MUST_USE static inline tutti_error *tutti_scan_expect(tutti_scanner *scanner, char character) {
  return tutti_scan_accept(scanner, character) ? NULL : tutti_scan_missing(scanner, character);
}
TUTTI_MUST_USE tutti_error *tutti_scan_end(tutti_scanner *scanner);
TUTTI_MUST_USE tutti_error *tutti_scan_int(tutti_scanner *scanner, int64_t min, int64_t max, int64_t *out_value);
/* A list such as [2,4] of at most `capacity` integers; `brackets` is "[]", "{}" or "()". */
TUTTI_MUST_USE tutti_error *tutti_scan_ints(tutti_scanner *scanner, const char *brackets, int64_t min, int64_t max,
                                            int capacity, int64_t *out_values, int *out_count);
/* Skips from an opening bracket to just after the matching closing bracket. */
TUTTI_MUST_USE tutti_error *tutti_scan_brackets(tutti_scanner *scanner);
/* Scans an attribute's raw value, up to a comma or space outside all brackets and strings. */
TUTTI_MUST_USE tutti_error *tutti_scan_value(tutti_scanner *scanner, tutti_span *out_value);

/* Drives a comma-separated list whose opening bracket is read. Call it before each item:
 *   for (int i = 0; tutti_scan_item(scanner, i, '}'); i++) read_item();
 *   TUTTI_TRY(tutti_scan_close(scanner, '}')); */
static inline bool tutti_scan_item(tutti_scanner *scanner, int64_t index, char closer) {
  return index == 0 ? tutti_scan_peek(scanner) != closer : tutti_scan_accept(scanner, ',');
}
TUTTI_MUST_USE tutti_error *tutti_scan_close(tutti_scanner *scanner, char closer);

/* "net.hlo:3:14: ar.1: expected WHAT, found ...", at the next token. */
TUTTI_ALWAYS_FAILS tutti_error *tutti_scan_expected(tutti_scanner *scanner, const char *what);
/* Prefixes `error` with the position `at`. NULL passes through. */
TUTTI_MUST_USE tutti_error *tutti_scan_locate(const tutti_scanner *scanner, const char *at, tutti_error *error);
TUTTI_ALWAYS_FAILS tutti_error *tutti_scan_fail(const tutti_scanner *scanner, const char *at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
