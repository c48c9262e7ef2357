/* Lists of lists of ids: replica groups, source-target pairs, and groups of devices. Order is rank order. */
#ifndef TUTTI_BASE_HLO_GROUPS_H
#define TUTTI_BASE_HLO_GROUPS_H

#include "base/arena.h"
#include "base/error.h"
#include "base/numeric.h"
#include "tutti/groups.h"

static inline int tutti_groups_total(const tutti_groups *groups) { return groups->starts[groups->count]; }

/* `count` groups of `size` over `ids`, which must live in `arena`. */
const tutti_groups *tutti_groups_even(tutti_arena *arena, int count, int size, const int *ids);
const tutti_groups *tutti_groups_clone(tutti_arena *arena, const tutti_groups *groups);
int tutti_groups_largest(const tutti_groups *groups);
bool tutti_groups_are_even(const tutti_groups *groups);
/* Validates a caller's groups: none is empty, and every id is a possible device id. */
TUTTI_MUST_USE tutti_error *tutti_groups_check_view(const tutti_groups *groups);
/* A total order; 0 means equal lists in equal order. */
int tutti_groups_compare(const tutti_groups *a, const tutti_groups *b);
guint tutti_groups_hash(const tutti_groups *groups);

/* Source-target pairs, as "0->1 1->2", cut short near `width` characters. The caller frees the text. */
char *tutti_pairs_to_text(const tutti_groups *pairs, size_t width);
/* Checks that each pair is two ids below `id_count`, and that no id is a source twice or a target twice. Errors call
 * the list `attribute`, and an id a `noun`. */
TUTTI_MUST_USE tutti_error *tutti_pairs_check(const tutti_groups *pairs, int id_count, const char *attribute,
                                              const char *noun);

/* Builds groups one id at a time. */
typedef struct tutti_groups_builder {
  GArray *starts, *ids;
} tutti_groups_builder;

tutti_groups_builder tutti_groups_begin(void);
void tutti_groups_add(tutti_groups_builder *builder, int id);
void tutti_groups_end_group(tutti_groups_builder *builder);
const tutti_groups *tutti_groups_finish(tutti_groups_builder *builder, tutti_arena *arena);
void tutti_groups_builder_clear(tutti_groups_builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_groups_builder, tutti_groups_builder_clear)

/* Lexicographic order and hash of plain lists of ints. */
int tutti_ints_compare(const int *a, const int *b, int count);
guint tutti_ints_hash(guint seed, const int *values, int count);

#endif
