/* The shapes that a collective, a send or a receive has in the program. Its thunks see only bytes. */
#ifndef TUTTI_PLANNER_EMIT_SIGNATURE_H
#define TUTTI_PLANNER_EMIT_SIGNATURE_H

#include "hlo_json/module.h"

/* As in "(f32[2,4]{0,1}) -> f32[4,4]{0,1}, dimensions={0}". That of a send or a receive is the shape of its data. */
const char *tutti_signature_of(tutti_arena *arena, const tutti_instruction *instruction);

#endif
