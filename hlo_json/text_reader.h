/* What the two files that read HLO text share. */
#ifndef TUTTI_HLO_JSON_TEXT_READER_H
#define TUTTI_HLO_JSON_TEXT_READER_H

#include <string.h>

#include "hlo_json/module.h"

/* A computation may be named before it is defined. */
typedef struct reference {
  tutti_instruction *user;
  int callee;
  tutti_span name;
} reference;

/* The computation being read. Another may be written inline in one of its attributes. */
typedef struct scope {
  int depth;
  GHashTable *instructions; /* By name. */
  GArray *attributes;       /* Of the current instruction. */
} scope;

typedef struct reader {
  tutti_module *module;
  tutti_scanner scanner;
  tutti_shape_reader shapes;
  GHashTable *computations, *groups; /* By name, and by spelling. */
  GArray *references;
  scope scope;
  tutti_computation *last; /* Of those with names: the entry, unless one is marked. */
  GPtrArray *operands;
  GString *word;
  const char *counted_to, *line_start; /* Lines are counted as the scanner goes. */
  int line;
} reader;

/* Valid until the next call. */
static inline const char *word_of(reader *reader, tutti_span span) {
  if (span.length >= reader->word->allocated_len) g_string_set_size(reader->word, span.length);
  reader->word->str[reader->word->len = span.length] = '\0';
  return memcpy(reader->word->str, span.start, span.length);
}

static inline const char *keep(const reader *reader, tutti_span span) {
  return tutti_arena_strndup(reader->module->arena, span.start, span.length);
}

static inline tutti_error *scan_name(reader *reader, const char *what, tutti_span *out_name) {
  *out_name = tutti_scan_name(&reader->scanner);
  return out_name->length ? NULL : tutti_scan_expected(&reader->scanner, what);
}

static inline tutti_error *scan_count(tutti_scanner *scanner, int least, int most, int *out_value) {
  int64_t value;
  TUTTI_TRY(tutti_scan_int(scanner, least, most, &value));
  *out_value = (int)value;
  return NULL;
}

/* From the opening brace to the closing one. */
TUTTI_MUST_USE tutti_error *tutti_text_scan_body(reader *reader, tutti_computation *computation);
TUTTI_MUST_USE tutti_error *tutti_text_scan_earlier_instruction(reader *reader, tutti_instruction **out_instruction);
/* All that follows an instruction's closing parenthesis. */
TUTTI_MUST_USE tutti_error *tutti_text_scan_attributes(reader *reader, tutti_instruction *instruction);

#endif
