/* Finds where instructions are in the user's program. */
#ifndef TUTTI_PLANNER_ANALYSIS_LOCATOR_H
#define TUTTI_PLANNER_ANALYSIS_LOCATOR_H

#include "hlo_json/module.h"
#include "thunks/plan.h"

typedef struct tutti_locator {
  tutti_arena *arena; /* Holds the texts. */
  int64_t frame_count;
  const char **source_of_frame; /* By stack frame id, since many instructions share one. */
  tutti_hash_set known;         /* The metadata that has been read, by the address of its text. */
} tutti_locator;

tutti_locator tutti_locator_init(const tutti_module *module, tutti_arena *arena);
void tutti_locator_clear(tutti_locator *locator);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_locator, tutti_locator_clear)

/* Never NULL. A fusion with no source of its own takes that of one of its last instructions. */
const tutti_op_metadata *tutti_metadata_of(tutti_locator *locator, const tutti_instruction *instruction);
static inline int tutti_line_of(const tutti_instruction *instruction) {
  return instruction->parent->json_path ? 0 : instruction->line;
}
/* Both together. */
tutti_source_location tutti_locate(tutti_locator *locator, const tutti_instruction *instruction);

#endif
