/* A short pass, worked out beforehand as a flat list of moves. The cursor decides anew at each step how long it is and
 * where its ends are, which takes longer than a cache line does to reach a peer. Both do the same to the links, so
 * each rank chooses for itself. */
#ifndef TUTTI_RUNTIME_HOST_FLAT_SCHEDULE_H
#define TUTTI_RUNTIME_HOST_FLAT_SCHEDULE_H

#include "base/arena.h"
#include "runtime/host/coll_task.h"

/* NULL unless the pass is one slice of one lane, has few steps, writes no zeros, and uses direct access or LL128.
 * The list serves all passes of this cursor that are cut alike, scale nothing and have no chunk table. */
const tutti_move *tutti_sprint_create(tutti_arena *arena, tutti_cursor *cursor, const tutti_pass *pass);

void tutti_sprint_begin(tutti_cursor *cursor, const tutti_pass *pass);
/* As tutti_cursor_advance(), but it looks that many more times for a peer before it gives up. */
bool tutti_sprint_advance(tutti_cursor *cursor, const tutti_pass *pass, int patience);

#endif
