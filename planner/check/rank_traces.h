/* What each kind of device does in a trace. */
#ifndef TUTTI_PLANNER_CHECK_RANK_TRACES_H
#define TUTTI_PLANNER_CHECK_RANK_TRACES_H

#include "planner/check/interpret/seq_nums.h"
#include "planner/check/messages.h"

typedef struct tutti_cue {
  int event;
  int link; /* For a transfer, the one that stands for its end of the pipe. */
  int number;
} tutti_cue;

typedef struct tutti_cues {
  const tutti_cue *all;
  int count;
} tutti_cues;

static inline int64_t tutti_times_of_cue(const tutti_hearing *hearing, tutti_cues cues, int place) {
  return tutti_event_at(hearing->trace, cues.all[place].event).times;
}
/* With those in skipped trips. */
int64_t tutti_count_executions(const tutti_hearing *hearing, tutti_cues cues);

typedef struct tutti_script {
  tutti_cues in_order;
  const tutti_cues *begun, *finished; /* By link. The first are in the order of their numbers. */
} tutti_script;

typedef struct tutti_cast {
  tutti_arena *arena;
  const tutti_classes *kinds;
  const tutti_script *scripts; /* By kind. */
} tutti_cast;

/* They leave out the settled channels. `scripts` is NULL if they would be too much work. */
tutti_cast tutti_cast_create(const tutti_hearing *hearing, const tutti_classes *kinds, bool with_possible_events);
void tutti_cast_clear(tutti_cast *cast);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_cast, tutti_cast_clear)

static inline const tutti_script *tutti_script_of(const tutti_cast *cast, int device) {
  return &cast->scripts[cast->kinds->class_of[device]];
}

#endif
