/* What the files that read HLO text share. */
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
  GHashTable *elements;     /* The get-tuple-elements that the compact form stands for; NULL before the first. */
  GArray *unprinted;        /* Of spans: control predecessors that have no line. */
  tutti_instruction *follows_tuples; /* The last instruction that had one. */
} scope;

typedef struct reader {
  tutti_module *module;
  tutti_scanner scanner;
  tutti_shape_reader shapes;
  GHashTable *computations, *groups; /* By name, and by spelling. */
  GArray *references;
  scope scope;
  tutti_computation *last; /* Of those with names: the entry, unless one is marked. */
  GPtrArray *operands;     /* A stack, since operands nest. */
  int nested_count;
  const char *entry_layout; /* The value of the header's entry_computation_layout, or NULL. */
  bool has_header, has_signatures, has_whole_entry;
  bool is_compact; /* Known to be so. */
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
/* Positions must come in the order of the text. */
void tutti_text_note_position(reader *reader, const char *at, tutti_instruction *instruction);

/* From the opening parenthesis to the closing one. */
TUTTI_MUST_USE tutti_error *tutti_text_scan_arguments(reader *reader, tutti_instruction *instruction);
TUTTI_MUST_USE tutti_error *tutti_text_scan_predecessors(reader *reader, tutti_instruction *instruction);
/* Moves an instruction behind those that were made while it was read. */
void tutti_text_follow_operands(tutti_instruction *instruction);
/* At the end of a body: could each control predecessor that has no line have been a get-tuple-element? */
TUTTI_MUST_USE tutti_error *tutti_text_check_unprinted(reader *reader, const tutti_computation *computation);

/* Adds to an error that the file looks cut off, if it arose in an unfinished last line. Success passes through. */
TUTTI_MUST_USE tutti_error *tutti_text_explain_end(reader *reader, tutti_error *error);
/* With no ENTRY the last computation is the entry, unless the text is a dump that has lost its end. */
TUTTI_MUST_USE tutti_error *tutti_text_check_unmarked_entry(reader *reader);

/* All that follows an instruction's closing parenthesis. */
TUTTI_MUST_USE tutti_error *tutti_text_scan_attributes(reader *reader, tutti_instruction *instruction);

#endif
