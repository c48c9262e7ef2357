/* Simulates the rank traces of all symmetry classes until none can advance. */
#ifndef TUTTI_PLANNER_CHECK_DEADLOCK_SIM_H
#define TUTTI_PLANNER_CHECK_DEADLOCK_SIM_H

#include "planner/check/rank_traces.h"

typedef struct tutti_deadlock_sim tutti_deadlock_sim;
typedef enum tutti_sim_mode {
  TUTTI_SIM_BUFFERED, /* Waits only for data that is needed, so a stall here is a stall on any runtime. */
  TUTTI_SIM_STAGED,   /* Buffers only as many sends as tutti does. */
  TUTTI_SIM_STRICT,   /* Buffers nothing and keeps each stream in order, so what finishes here finishes anywhere. */
} tutti_sim_mode;

/* A device has a main stream that runs its program, and one stream for each kind of collective. */
enum {
  TUTTI_SIM_MAIN_STREAM,
  TUTTI_SIM_FIRST_COMM_STREAM,
  TUTTI_SIM_STREAMS = TUTTI_SIM_FIRST_COMM_STREAM + 1 + TUTTI_STREAM_KINDS
};
typedef struct tutti_sim_agent {
  int device, stream;
} tutti_sim_agent;

tutti_deadlock_sim *tutti_deadlock_sim_run(const tutti_check_context *context, const tutti_rank_traces *ranks,
                                           tutti_sim_mode mode);
void tutti_deadlock_sim_free(tutti_deadlock_sim *sim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_deadlock_sim, tutti_deadlock_sim_free)

/* The event that the agent has reached, or NULL if it has finished. */
const tutti_rank_event *tutti_current_event(const tutti_deadlock_sim *sim, tutti_sim_agent agent);
/* The agent that it waits for there. The device is TUTTI_NONE if it can advance. */
tutti_sim_agent tutti_awaited_by(tutti_deadlock_sim *sim, tutti_sim_agent agent);

#endif
