/* The state and functions that the files of the HLO text reader share. */
#ifndef TUTTI_HLO_JSON_TEXT_READER_H
#define TUTTI_HLO_JSON_TEXT_READER_H

#include <string.h>

#include "hlo_json/module.h"

/* A use of a computation. It is resolved at the end, since it may precede the definition. */
typedef struct reference {
  tutti_instruction *user;
  int callee;
  tutti_span name;
} reference;

/* The computation being read. Another may be written inline in one of its attributes. */
typedef struct scope {
  int depth;
  tutti_hash_set instructions;         /* By name. */
  GHashTable *elements;                /* The get-tuple-elements made for tuple#index; NULL until the first. */
  GArray *elided_predecessors;         /* Spans: control predecessors that the text does not define; or NULL. */
  tutti_instruction *last_elided_user; /* The last instruction that had such a predecessor. */
} scope;

/* Layers repeat, so most of a line has been read before. A cache maps a piece of a line to an instruction that has it.
 */
enum { CACHED_PIECES = 2048 };
typedef struct cached_piece {
  tutti_span text;
  const tutti_instruction *model;
} cached_piece;

typedef struct reader {
  tutti_module *module;
  tutti_scanner scanner;
  tutti_shape_reader shapes;
  GHashTable *computations, *groups; /* Keyed by name, and by text. */
  cached_piece *heads, *tails;       /* What is between the '=' and the operands, and what follows the operands. */
  GArray *references;
  scope scope;
  tutti_computation *last; /* The last named one. It is the entry unless one is marked. */
  GPtrArray *operands;     /* A stack, since operands nest. */
  GArray *attributes;      /* Likewise. */
  int nested_count;
  const char *entry_layout; /* The value of the header's entry_computation_layout, or NULL. */
  bool has_header, has_signatures, has_whole_entry;
  bool is_compact; /* The text is known to use tuple#index. */
  GString *word;
  const char *counted_to, *line_start; /* Lines are counted as the scanner goes. */
  int line;
} reader;

/* Returns the span as a C string, which is valid until the next call. */
static inline const char *span_string(reader *reader, tutti_span span) {
  if (span.length >= reader->word->allocated_len) g_string_set_size(reader->word, span.length);
  reader->word->str[reader->word->len = span.length] = '\0';
  return memcpy(reader->word->str, span.start, span.length);
}

static inline const char *copy_span(const reader *reader, tutti_span span) {
  return tutti_arena_strndup(reader->module->arena, span.start, span.length);
}

static inline uint64_t hash_span(tutti_span span) { return tutti_hash_bytes(0, span.start, span.length); }

/* The entry that has this text, or else the one that it would replace. */
static inline cached_piece *cache_entry(cached_piece *cache, tutti_span text) {
  return &cache[hash_span(text) % CACHED_PIECES];
}

static inline bool is_named(const void *instruction, const void *name) {
  const char *own = ((const tutti_instruction *)instruction)->name;
  const tutti_span *wanted = name;
  return strncmp(own, wanted->start, wanted->length) == 0 && !own[wanted->length];
}

/* Returns NULL if the computation that is being read has no such instruction yet. */
static inline tutti_instruction *find_instruction(const reader *reader, tutti_span name) {
  return tutti_hash_set_find(&reader->scope.instructions, hash_span(name), is_named, &name);
}

static inline tutti_error *scan_name(reader *reader, const char *what, tutti_span *out_name) {
  *out_name = tutti_scan_name(&reader->scanner);
  return out_name->length ? NULL : tutti_assume_error(tutti_scan_expected(&reader->scanner, what));
}

static inline tutti_error *scan_count(tutti_scanner *scanner, int min, int max, int *out_value) {
  int64_t value;
  TUTTI_TRY(tutti_scan_int(scanner, min, max, &value));
  *out_value = (int)value;
  return NULL;
}

/* Scans from the opening brace to the closing one. */
TUTTI_MUST_USE tutti_error *tutti_text_scan_body(reader *reader, tutti_computation *computation);
/* Sets the instruction's line and column. Calls must come in text order. */
void tutti_text_set_position(reader *reader, const char *at, tutti_instruction *instruction);

/* Scans from the opening parenthesis to the closing one. */
TUTTI_MUST_USE tutti_error *tutti_text_scan_arguments(reader *reader, tutti_instruction *instruction);
TUTTI_MUST_USE tutti_error *tutti_text_scan_predecessors(reader *reader, tutti_instruction *instruction);
/* Moves an instruction after the nested operands and tuple elements that were created while it was read. */
void tutti_text_move_after_operands(tutti_instruction *instruction);
/* At the end of a body, checks that each undefined control predecessor could be an elided get-tuple-element. */
TUTTI_MUST_USE tutti_error *tutti_text_check_elided_predecessors(reader *reader, const tutti_computation *computation);

/* If the error is in an unfinished last line, adds that the file looks cut off. NULL passes through. */
TUTTI_MUST_USE tutti_error *tutti_text_report_truncation(reader *reader, tutti_error *error);
/* Without ENTRY, the last computation is the entry. Fails if the text looks like a truncated dump instead. */
TUTTI_MUST_USE tutti_error *tutti_text_check_unmarked_entry(reader *reader);

/* Scans everything after an instruction's closing parenthesis. */
TUTTI_MUST_USE tutti_error *tutti_text_scan_attributes(reader *reader, tutti_instruction *instruction);

#endif
