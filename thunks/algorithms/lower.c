/* From "touch any peer's buffer" to what the ranks can really do.
 *
 * A rank first sends all that distant peers would read from it, then does its own steps, then receives all that they
 * would write to it. Sends go first so that no rank's latency adds to another's. */
#include <string.h>

#include "thunks/algorithms/generator.h"

/* An access to an owner's buffer that the owner must serve through a FIFO. */
typedef struct request {
  int distance; /* From the owner on to the peer: serving in this order spreads the load. */
  int peer;
  tutti_end local;
} request;

typedef struct owner {
  GArray *reads, *writes;
} owner;

/* Accesses are visited rank by rank, so a repeat can only be the last entry. */
static void add_handshakes(tutti_schedules *schedules, int guest, int host) {
  tutti_schedule *visited = &schedules->ranks[host], *visitor = &schedules->ranks[guest];
  const GArray *guests = visited->before.signal;
  if (guests->len && g_array_index(guests, int, guests->len - 1) == guest) return;
  g_array_append_val(visited->before.signal, guest);
  g_array_append_val(visitor->before.await, host);
  g_array_append_val(visitor->after.signal, host);
  g_array_append_val(visited->after.await, guest);
}

static void lower_accesses_of(tutti_schedules *schedules, int rank, const int *memory_of, int wanted,
                              const owner *owners) {
  const tutti_lane *lane = &schedules->ranks[rank].lanes[0];
  for (guint s = 0; s < lane->steps->len; s++) {
    const tutti_step *step = tutti_lane_step(lane, s);
    for (int i = 0; i < step->sources + step->targets; i++) {
      tutti_end *end = &tutti_step_ends(lane, step)[i];
      if (end->kind != TUTTI_END_PEER || !(tutti_is_wanted(rank, wanted) || end->peer == wanted)) continue;
      if (memory_of && memory_of[rank] == memory_of[end->peer]) {
        add_handshakes(schedules, rank, end->peer);
        continue;
      }
      const request request = {tutti_wrap(rank - end->peer, schedules->size), rank,
                               tutti_local(end->buffer, end->chunk)};
      g_array_append_val(i < step->sources ? owners[end->peer].reads : owners[end->peer].writes, request);
      *end = tutti_fifo(end->peer);
    }
  }
}

static int by_distance(gconstpointer a, gconstpointer b) {
  return ((const request *)a)->distance - ((const request *)b)->distance;
}

static void serve_requests(tutti_schedule *schedule, const owner *owner) {
  const tutti_lane own = schedule->lanes[0];
  schedule->lane_count = 0;
  tutti_lane *lane = tutti_schedule_add_lane(schedule);
  g_array_sort(owner->reads, by_distance); /* Stable, so two requests of one peer keep their order. */
  g_array_sort(owner->writes, by_distance);
  for (guint i = 0; i < owner->reads->len; i++) {
    const request *read = &g_array_index(owner->reads, request, i);
    if (i == 0 || read[-1].peer == read->peer || memcmp(&read[-1].local, &read->local, sizeof read->local) != 0) {
      tutti_step_begin(lane);
      tutti_step_from(lane, read->local);
    }
    tutti_step_to(lane, tutti_fifo(read->peer));
  }
  for (guint s = 0; s < own.steps->len; s++) {
    const tutti_step *step = tutti_lane_step(&own, s);
    const tutti_end *ends = tutti_step_ends(&own, step);
    tutti_step_add(lane, ends, step->sources, ends + step->sources, step->targets);
  }
  for (guint i = 0; i < owner->writes->len; i++) {
    const request *write = &g_array_index(owner->writes, request, i);
    tutti_step_add(lane, FROM(tutti_fifo(write->peer)), TO(write->local));
  }
  tutti_lane_clear(&own);
}

static void drop_lane(tutti_schedule *schedule) {
  tutti_lane_clear(&schedule->lanes[0]);
  schedule->lane_count = 0;
}

/* Even one rank's steps depend on what all others ask of it, so each is generated, but kept only if it is wanted. */
void tutti_generate_lowered(tutti_generator *generator, const tutti_team *team, const int *memory_of, int wanted,
                            tutti_schedules *schedules) {
  const int size = schedules->size;
  g_autofree owner *owners = g_new0(owner, size);
  g_autofree int *position_of = g_new0(int, size);
  for (int i = 0; i < size; i++) {
    owners[i] = (owner){g_array_new(FALSE, FALSE, sizeof(request)), g_array_new(FALSE, FALSE, sizeof(request))};
    position_of[team->order[i]] = i;
  }
  for (int rank = 0; rank < size; rank++) {
    generator(team, position_of[rank], &schedules->ranks[rank]);
    lower_accesses_of(schedules, rank, memory_of, wanted, owners);
    if (!tutti_is_wanted(rank, wanted)) drop_lane(&schedules->ranks[rank]);
  }
  for (int rank = 0; rank < size; rank++) {
    if (tutti_is_wanted(rank, wanted)) serve_requests(&schedules->ranks[rank], &owners[rank]);
    g_array_unref(owners[rank].reads);
    g_array_unref(owners[rank].writes);
  }
}
