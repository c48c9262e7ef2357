/* Plays the scripts of all kinds until none can go on.
 *
 * A lenient rehearsal waits only for data that cannot be done without, so its stall is any runtime's. A staged one
 * buffers only as many sends as tutti does. In a strict one nothing is buffered and each stream keeps its order, so
 * what finishes there finishes anywhere. */
#ifndef TUTTI_PLANNER_CHECK_DEADLOCK_SIM_H
#define TUTTI_PLANNER_CHECK_DEADLOCK_SIM_H

#include "planner/check/rank_traces.h"

typedef struct tutti_rehearsal tutti_rehearsal;
typedef enum tutti_rigour { TUTTI_LENIENT, TUTTI_STAGED_SENDS, TUTTI_STRICT } tutti_rigour;

/* A device has a lane for its program, and one for each stream of collectives. */
enum { TUTTI_PROGRAM_LANE, TUTTI_FIRST_STREAM_LANE, TUTTI_LANES = TUTTI_FIRST_STREAM_LANE + 1 + TUTTI_STREAM_KINDS };
typedef struct tutti_actor {
  int device, lane;
} tutti_actor;

tutti_rehearsal *tutti_rehearse(const tutti_hearing *hearing, const tutti_cast *cast, tutti_rigour rigour);
void tutti_rehearsal_free(tutti_rehearsal *rehearsal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_rehearsal, tutti_rehearsal_free)

/* The cue that the actor is at, or NULL if it has finished. */
const tutti_cue *tutti_cue_of(const tutti_rehearsal *rehearsal, tutti_actor actor);
/* Whom it waits for there. The device is TUTTI_NOBODY if it can go on. */
tutti_actor tutti_awaited_by(tutti_rehearsal *rehearsal, tutti_actor actor);

#endif
