/* The shapes of a collective, send or receive as text. The plan keeps them, because its thunks know only byte
 * counts. */
#ifndef TUTTI_PLANNER_EMIT_SIGNATURE_H
#define TUTTI_PLANNER_EMIT_SIGNATURE_H

#include "hlo_json/module.h"

/* Returns text such as "(f32[2,4]{0,1}) -> f32[4,4]{0,1}, dimensions={0}". For a send or receive, it is the shape of
 * the data. An unrecognised reducer is given as a digest. */
const char *tutti_signature_of(tutti_arena *arena, const tutti_instruction *instruction, tutti_reducer reducer);

#endif
