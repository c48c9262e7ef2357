/* Builds an attribute's text piece by piece, and appends the attribute to the instruction's. */
#ifndef TUTTI_HLO_JSON_PROTO_ATTRIBUTE_WRITER_H
#define TUTTI_HLO_JSON_PROTO_ATTRIBUTE_WRITER_H

#include <string.h>

#include "hlo_json/proto/proto.h"

typedef tutti_proto_reader writer;

/* For a repeated field: its items and their count. */
#define LIST(message, field) (message)->field, (message)->n_##field

static inline void put(writer *writer, const char *text) { g_string_append(writer->text, text); }

/* Puts `before` and the number. printf is several times slower. */
static inline void put_int(writer *writer, const char *before, int64_t value) {
  char digits[24], *at = digits + sizeof digits;
  uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
  do *--at = (char)('0' + rest % 10);
  while (rest /= 10);
  if (value < 0) *--at = '-';
  g_string_append_len(g_string_append(writer->text, before), at, digits + sizeof digits - at);
}

static inline void put_ints(writer *writer, const int64_t *values, size_t count) {
  put(writer, "{");
  for (size_t i = 0; i < count; i++) put_int(writer, i ? "," : "", values[i]);
  put(writer, "}");
}

static inline void put_quoted(writer *writer, const char *before, const char *text) {
  g_autofree char *escaped = strpbrk(text, "\"\\\n") ? g_strescape(text, NULL) : NULL;
  g_string_append_c(g_string_append(writer->text, before), '"');
  g_string_append_c(g_string_append(writer->text, escaped ? escaped : text), '"');
}

/* Puts the enumerator's name in lower or upper case, without its first `skipped` letters. */
static inline void put_enum(writer *writer, const ProtobufCEnumDescriptor *type, int value, size_t skipped,
                            bool is_lower) {
  const ProtobufCEnumValue *known = protobuf_c_enum_descriptor_get_value(type, value);
  for (const char *at = known ? known->name + skipped : "UNKNOWN"; *at; at++)
    g_string_append_c(writer->text, is_lower ? g_ascii_tolower(*at) : *at);
}

static inline tutti_span take_text(writer *writer) {
  const tutti_span text = tutti_module_intern(writer->module, (tutti_span){writer->text->str, writer->text->len});
  g_string_truncate(writer->text, 0);
  return text;
}

static inline void add_span(writer *writer, const char *name, tutti_span value) {
  const tutti_attribute attribute = {{name, strlen(name)}, value};
  g_array_append_val(writer->attributes, attribute);
}

/* Makes an attribute of the text that was put. */
static inline void add(writer *writer, const char *name) { add_span(writer, name, take_text(writer)); }

static inline void add_int(writer *writer, const char *name, int64_t value) {
  put_int(writer, "", value);
  add(writer, name);
}

static inline void add_word(writer *writer, const char *name, const char *word) {
  if (!*word) return;
  put(writer, word);
  add(writer, name);
}

static inline void add_flag(writer *writer, const char *name, bool is_set) {
  if (is_set) add_word(writer, name, "true");
}

static inline void add_list(writer *writer, const char *name, const int64_t *values, size_t count, bool even_if_empty) {
  if (!count && !even_if_empty) return;
  put_ints(writer, values, count);
  add(writer, name);
}

static inline void add_enum(writer *writer, const char *name, const ProtobufCEnumDescriptor *type, int value,
                            bool is_lower) {
  put_enum(writer, type, value, 0, is_lower);
  add(writer, name);
}

/* Adds those of operations on arrays, such as dimensions, windows and directions. */
void tutti_proto_add_op_attributes(writer *writer, const Tutti__Instruction *proto,
                                   const tutti_instruction *instruction);

#endif
