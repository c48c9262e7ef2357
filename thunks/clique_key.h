/* Internal helpers for clique keys. */
#ifndef TUTTI_THUNKS_CLIQUE_KEY_H
#define TUTTI_THUNKS_CLIQUE_KEY_H

#include "base/hlo/groups.h"
#include "tutti/clique_key.h"

enum { TUTTI_STREAM_KINDS = TUTTI_STREAM_MEMCPY + 1 };
extern const char *const tutti_stream_kind_names[];

/* Sorts each group, then the groups by their first members, so that equivalent groups compare equal. */
const tutti_groups *tutti_canonical_groups(tutti_arena *arena, const tutti_groups *groups);
/* A copy in `arena`, with its incarnations sorted and made distinct. */
tutti_clique_key tutti_clique_key_clone(tutti_arena *arena, const tutti_clique_key *key);

#endif
