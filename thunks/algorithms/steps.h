/* The steps of one rank in one collective, independent of any transport.
 *
 * Buffers are cut into chunks. An end is a source or a target: a local chunk, a peer's chunk or a FIFO. A step reduces
 * its sources in order and writes the result to all its targets; with no source it writes zeros. A lane is a list of
 * steps that is repeated for each slice of a chunk that fits a FIFO slot, so a schedule does not grow with the data.
 * Lanes run independently. A step moves as many bytes as the chunk of its first local end has in that slice, and is
 * skipped if there are none. */
#ifndef TUTTI_THUNKS_ALGORITHMS_STEPS_H
#define TUTTI_THUNKS_ALGORITHMS_STEPS_H

#include <glib.h>
#include <stdbool.h>

#include "tutti/step_end.h"

typedef struct tutti_step {
  int first_end; /* In the lane's `ends`: the sources, then the targets. */
  int sources, targets;
} tutti_step;

typedef struct tutti_lane {
  GArray *steps, *ends;
} tutti_lane;

/* A rank signals the ranks in `signal`, and then waits for those in `await`. */
typedef struct tutti_handshake {
  GArray *signal, *await;
} tutti_handshake;

/* `before` tells peers that they may access our buffers. `after` waits until they have finished. */
typedef struct tutti_schedule {
  tutti_handshake before;
  int lane_count;
  tutti_lane lanes[TUTTI_MAX_LANES];
  tutti_handshake after;
} tutti_schedule;

static inline tutti_end tutti_local(tutti_buffer buffer, int chunk) {
  return (tutti_end){TUTTI_END_LOCAL, -1, buffer, .chunk = chunk};
}
static inline tutti_end tutti_input(int chunk) { return tutti_local(TUTTI_INPUT, chunk); }
static inline tutti_end tutti_output(int chunk) { return tutti_local(TUTTI_OUTPUT, chunk); }
static inline tutti_end tutti_fifo_on(int link, int peer) { return (tutti_end){TUTTI_END_FIFO, peer, .link = link}; }
static inline tutti_end tutti_fifo(int peer) { return tutti_fifo_on(0, peer); }

static inline tutti_step *tutti_lane_step(const tutti_lane *lane, guint index) {
  return &g_array_index(lane->steps, tutti_step, index);
}
static inline tutti_end *tutti_step_ends(const tutti_lane *lane, const tutti_step *step) {
  return &g_array_index(lane->ends, tutti_end, step->first_end);
}

/* The local end that gives a step its length. */
tutti_end tutti_step_length_end(const tutti_lane *lane, const tutti_step *step);
/* Whether it reads an input or scratch and writes an output, which makes it the last step of a reduction. */
bool tutti_step_completes(const tutti_lane *lane, const tutti_step *step);
bool tutti_lane_uses_scratch(const tutti_lane *lane);

void tutti_schedule_init(tutti_schedule *schedule);
void tutti_schedule_clear(tutti_schedule *schedule);
tutti_lane *tutti_schedule_add_lane(tutti_schedule *schedule);
void tutti_lane_clear(const tutti_lane *lane);

/* A step is built in order: begin, its sources, its targets. */
void tutti_step_begin(tutti_lane *lane);
void tutti_step_from(tutti_lane *lane, tutti_end source);
void tutti_step_to(tutti_lane *lane, tutti_end target);
/* A step with no source. */
void tutti_step_zero(tutti_lane *lane, tutti_end target);

/* Or at once: tutti_step_add(lane, FROM(previous, tutti_input(3)), TO(next)). */
void tutti_step_add(tutti_lane *lane, const tutti_end *sources, int source_count, const tutti_end *targets,
                    int target_count);
#define FROM(...) (tutti_end[]){__VA_ARGS__}, (int)(sizeof((tutti_end[]){__VA_ARGS__}) / sizeof(tutti_end))
#define TO FROM

#endif
