/* Every thunk has a location, so the metadata that XLA prints as text is read here without a general parse. */
#include "planner/analysis/locator.h"

#include <string.h>

#include "hlo_json/metadata.h"

enum { MAX_FUSED_SEARCH = 16, MAX_ID_DIGITS = 9 };

tutti_locator tutti_locator_init(const tutti_module *module, tutti_arena *arena) {
  const guint frames = module->source_tables[TUTTI_STACK_FRAMES]->len;
  return (tutti_locator){arena, frames, .source_of_frame = g_new0(const char *, frames + 1)};
}

void tutti_locator_clear(tutti_locator *locator) {
  g_free(locator->source_of_frame);
  tutti_hash_set_clear(&locator->known);
}

static const char *keep(const tutti_locator *locator, char *text) {
  g_autofree char *given = text;
  return given ? tutti_arena_strdup(locator->arena, given) : NULL;
}

static const char *op_name_of(const tutti_locator *locator, const tutti_instruction *instruction, tutti_span metadata) {
  static const char opening[] = "{op_name=\"";
  if (metadata.length > strlen(opening) && memcmp(metadata.start, opening, strlen(opening)) == 0) {
    const char *name = metadata.start + strlen(opening), *end = memchr(name, '"', metadata.length - strlen(opening));
    if (end && !memchr(name, '\\', (size_t)(end - name)))
      return tutti_arena_strndup(locator->arena, name, (size_t)(end - name));
  }
  return keep(locator, tutti_instruction_op_name(instruction));
}

static int64_t stack_frame_of(tutti_span metadata) {
  static const char key[] = " stack_frame_id=";
  size_t first = metadata.length ? metadata.length - 1 : 0; /* The text ends in a brace. */
  int64_t id = 0;
  for (int64_t digits = 0, scale = 1; digits < MAX_ID_DIGITS && first && g_ascii_isdigit(metadata.start[first - 1]);
       digits++, scale *= 10)
    id += scale * (metadata.start[--first] - '0');
  return first > strlen(key) && memcmp(metadata.start + first - strlen(key), key, strlen(key)) == 0 ? id : 0;
}

static const char *source_of(const tutti_locator *locator, const tutti_instruction *instruction, tutti_span metadata) {
  const int64_t frame = stack_frame_of(metadata);
  if (frame >= 1 && frame <= locator->frame_count) {
    const char **source = &locator->source_of_frame[frame];
    return *source ? *source : (*source = keep(locator, tutti_instruction_source(instruction)));
  }
  const bool may_have_one = memmem(metadata.start, metadata.length, "stack", strlen("stack")) ||
                            memmem(metadata.start, metadata.length, "source", strlen("source"));
  return may_have_one ? keep(locator, tutti_instruction_source(instruction)) : NULL;
}

typedef struct known_metadata {
  const char *text;
  tutti_op_metadata metadata;
} known_metadata;

static bool is_read_from(const void *known, const void *text) { return ((const known_metadata *)known)->text == text; }

static const tutti_op_metadata *own_metadata(tutti_locator *locator, const tutti_instruction *instruction) {
  static const tutti_op_metadata none;
  const tutti_span *text = tutti_instruction_attribute(instruction, "metadata");
  if (!text) return &none;
  const uint64_t hash = tutti_hash_int(0, (uintptr_t)text->start);
  known_metadata *known = tutti_hash_set_find(&locator->known, hash, is_read_from, text->start);
  if (known) return &known->metadata;
  known = tutti_arena_new(locator->arena, known_metadata, 1);
  *known =
      (known_metadata){text->start, {op_name_of(locator, instruction, *text), source_of(locator, instruction, *text)}};
  tutti_hash_set_add(&locator->known, hash, known);
  return &known->metadata;
}

const tutti_op_metadata *tutti_metadata_of(tutti_locator *locator, const tutti_instruction *instruction) {
  const tutti_op_metadata *own = own_metadata(locator, instruction);
  if (own->source || instruction->stem != TUTTI_OPCODE_FUSION || !instruction->callee_count) return own;
  const tutti_computation *fused = instruction->callees->computation;
  for (guint i = 1; i <= MIN(fused->instructions->len, MAX_FUSED_SEARCH); i++) {
    const tutti_instruction *inner = tutti_instruction_at(fused, fused->instructions->len - i);
    const tutti_span *text = tutti_instruction_attribute(inner, "metadata");
    if (text && source_of(locator, inner, *text)) return own_metadata(locator, inner);
  }
  return own;
}

tutti_source_location tutti_locate(tutti_locator *locator, const tutti_instruction *instruction) {
  const tutti_op_metadata *metadata = tutti_metadata_of(locator, instruction);
  return (tutti_source_location){metadata->op_name, metadata->source, tutti_line_of(instruction)};
}
