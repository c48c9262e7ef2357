/* The tables of opcode names and traits, and the mapping between opcodes and reducers. */
#include "base/hlo/opcode.h"

#include <stdlib.h>

#include "base/names.h"

enum {
  P = TUTTI_TRAIT_FIRST_KIND << TUTTI_KIND_PRED,
  Z = TUTTI_TRAIT_FIRST_KIND << TUTTI_KIND_SIGNED | TUTTI_TRAIT_FIRST_KIND << TUTTI_KIND_UNSIGNED,
  F = TUTTI_TRAIT_FIRST_KIND << TUTTI_KIND_FLOAT,
  C = TUTTI_TRAIT_FIRST_KIND << TUTTI_KIND_COMPLEX,
  SAME_SHAPE = TUTTI_TRAIT_SAME_SHAPE,
  FUSIBLE = TUTTI_TRAIT_FUSIBLE,
  ENDS_FUSION = TUTTI_TRAIT_ENDS_FUSION,
  MEMORY_BOUND = TUTTI_TRAIT_MEMORY_BOUND,
  MATMUL = TUTTI_TRAIT_MATMUL,
  IMPURE = TUTTI_TRAIT_IMPURE,
  OWN_THUNK = TUTTI_TRAIT_OWN_THUNK,
  PLAN_ONLY = TUTTI_TRAIT_PLAN_ONLY,
};
#define UNARY(kinds) (TUTTI_TRAIT_UNARY | (kinds))
#define BINARY(kinds) (TUTTI_TRAIT_BINARY | (kinds))

#define TRAITS(code, name, traits) traits,
#define NAME(code, name, traits) name,
/* An unknown opcode is impure, because it may be a new collective. */
const unsigned tutti_opcode_traits[] = {IMPURE, TUTTI_OPCODES(TRAITS)};
const char *const tutti_opcode_names[] = {TUTTI_OPCODES(NAME) NULL};

static int by_name(const void *name, const void *item) { return strcmp(name, *(const char *const *)item); }

tutti_opcode tutti_opcode_named(const char *name) {
  const char *const *found = bsearch(name, tutti_opcode_names, TUTTI_OPCODE_COUNT - 1, sizeof *found, by_name);
  return found ? (tutti_opcode)(found - tutti_opcode_names + 1) : TUTTI_OPCODE_UNKNOWN;
}

tutti_opcode tutti_opcode_spelled(const char *name) {
  return (tutti_opcode)(tutti_spelling_index(tutti_opcode_names, name) + 1);
}

static const tutti_opcode reducers[TUTTI_OTHER_REDUCER + 1] = {
    [TUTTI_SUM] = TUTTI_OPCODE_ADD,     [TUTTI_PRODUCT] = TUTTI_OPCODE_MULTIPLY, [TUTTI_MIN] = TUTTI_OPCODE_MINIMUM,
    [TUTTI_MAX] = TUTTI_OPCODE_MAXIMUM, [TUTTI_AND] = TUTTI_OPCODE_AND,          [TUTTI_OR] = TUTTI_OPCODE_OR,
    [TUTTI_XOR] = TUTTI_OPCODE_XOR};

tutti_reducer tutti_reducer_of_opcode(tutti_opcode code) {
  int reducer = TUTTI_SUM;
  while (reducer < TUTTI_OTHER_REDUCER && reducers[reducer] != code) reducer++;
  return (tutti_reducer)reducer;
}

tutti_opcode tutti_opcode_of_reducer(tutti_reducer reducer) { return reducers[reducer]; }
