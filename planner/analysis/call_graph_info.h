/* The first pass: which computations need thunks, how often loops turn, and so how often everything runs. */
#ifndef TUTTI_PLANNER_ANALYSIS_CALL_GRAPH_INFO_H
#define TUTTI_PLANNER_ANALYSIS_CALL_GRAPH_INFO_H

#include "hlo_json/module.h"
#include "thunks/plan.h"

typedef struct tutti_loop {
  const tutti_instruction *instruction;
  int64_t trips; /* Or TUTTI_UNKNOWN_COUNT. */
  enum { TUTTI_TRIPS_STATED, TUTTI_TRIPS_DERIVED, TUTTI_TRIPS_GIVEN, TUTTI_TRIPS_UNKNOWN } source;
} tutti_loop;

/* The arrays go by computation index. */
typedef struct tutti_survey {
  bool *needs_thunks;     /* It or a callee talks, or has control flow or an effect, so no compute thunk can hold it. */
  int64_t *executions;    /* TUTTI_UNKNOWN_COUNT under a loop of unknown length. Every branch counts as taken. */
  GArray *loops;          /* Callees' first. */
  GHashTable *loop_of;    /* From an instruction to its index in those. */
  GHashTable *index_of;   /* The next pass maps each collective, send and receive to its index in the plan, plus one. */
  GPtrArray *early_waits; /* The emitter adds the names of the starts that it waits for before their dones. */
} tutti_survey;

/* The caller clears the survey even on failure. */
TUTTI_MUST_USE tutti_error *tutti_survey_module(const tutti_module *module, const tutti_plan_options *options,
                                                tutti_survey *survey);
void tutti_survey_clear(tutti_survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_survey, tutti_survey_clear)

/* The stream that XLA gives a collective, a send or a receive when it is asynchronous. */
tutti_stream_kind tutti_stream_kind_of(const tutti_instruction *instruction);

static inline int64_t tutti_trips_of(const tutti_survey *survey, const tutti_instruction *loop) {
  return g_array_index(survey->loops, tutti_loop, GPOINTER_TO_UINT(g_hash_table_lookup(survey->loop_of, loop))).trips;
}

static inline int tutti_index_in_plan(const tutti_survey *survey, const tutti_instruction *instruction) {
  return GPOINTER_TO_INT(g_hash_table_lookup(survey->index_of, instruction)) - 1;
}

#endif
