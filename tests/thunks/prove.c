/* Runs one slice of every rank's schedule over bounded FIFOs, with symbols for data and vector clocks for time. */
#include "tests/thunks/prove.h"

#include <string.h>

#include "base/hlo/collective.h"
#include "tests/thunks/symbolic_memory.h"

/* An actor's vector clock and longest path. Messages and signals carry it, but credits do not, so that no conclusion
 * depends on how many slots a FIFO has. */
typedef struct history {
  int *clock;
  tutti_path path;
} history;

typedef struct message {
  tutti_symbol value;
  history sent;
  struct message *next;
} message;

typedef struct fifo {
  message *first, *last;
  int length;
  int users[2]; /* The sending and the receiving lane, plus one. */
} fifo;

enum phase { BEFORE, AFTER, PHASES };

typedef struct rank_state {
  enum { AWAITING_BEFORE, IN_LANES, AWAITING_AFTER, RETURNED } stage;
  history actors[1 + TUTTI_MAX_LANES]; /* The caller, then the lanes. */
  guint next_step[TUTTI_MAX_LANES];
  history signalled[PHASES];
  int signals[PHASES][TUTTI_MAX_PROVED_RANKS]; /* Arrived from each rank and not yet awaited. */
} rank_state;

typedef struct run {
  tutti_arena *arena;
  const tutti_pattern *pattern;
  const tutti_schedules *schedules;
  int fifo_slots, actor_count;
  tutti_symbolic_memory *memory;
  rank_state *ranks;
  fifo *fifos;
  message *spare_messages; /* Received ones, whose clocks can be used again. */
  bool made_progress;
} run;

static history copy_history(const run *run, history from) {
  return (history){tutti_arena_copy(run->arena, from.clock, (size_t)run->actor_count, sizeof(int)), from.path};
}

static tutti_path longer(tutti_path a, tutti_path b) {
  if (a.hops_between != b.hops_between) return a.hops_between > b.hops_between ? a : b;
  return a.hops_inside > b.hops_inside ? a : b;
}

static void merge_history(const run *run, history *own, int rank, history other, int other_rank) {
  int *clock = own->clock;
  for (int actor = 0, count = run->actor_count; actor < count; actor++) {
    const int time = other.clock[actor];
    if (time > clock[actor]) clock[actor] = time;
  }
  const int *node_of = run->pattern->node_of;
  if (node_of && node_of[rank] != node_of[other_rank])
    other.path.hops_between++;
  else if (rank != other_rank)
    other.path.hops_inside++;
  own->path = longer(own->path, other.path);
}

/* Starts a new action of the rank's caller (0) or of a lane (1 and up). */
static tutti_actor begin_action(run *run, int rank, int which) {
  const tutti_actor actor = {which * run->pattern->size + rank, rank, run->ranks[rank].actors[which].clock};
  actor.clock[actor.id]++;
  run->made_progress = true;
  return actor;
}

static const tutti_handshake *handshake_of(const run *run, int rank, enum phase phase) {
  return phase == BEFORE ? &run->schedules->ranks[rank].before : &run->schedules->ranks[rank].after;
}

static void send_signals(run *run, int rank, enum phase phase) {
  const GArray *peers = handshake_of(run, rank, phase)->signal;
  run->ranks[rank].signalled[phase] = copy_history(run, run->ranks[rank].actors[0]);
  for (guint i = 0; i < peers->len; i++) run->ranks[g_array_index(peers, int, i)].signals[phase][rank]++;
}

/* A rank whose signal has not come, or -1. */
static int missing_signal(const run *run, int rank, enum phase phase) {
  const GArray *peers = handshake_of(run, rank, phase)->await;
  for (guint i = 0; i < peers->len; i++)
    if (run->ranks[rank].signals[phase][g_array_index(peers, int, i)] == 0) return g_array_index(peers, int, i);
  return -1;
}

static bool take_signals(run *run, int rank, enum phase phase) {
  if (missing_signal(run, rank, phase) >= 0) return false;
  const GArray *peers = handshake_of(run, rank, phase)->await;
  for (guint i = 0; i < peers->len; i++) {
    const int peer = g_array_index(peers, int, i);
    run->ranks[rank].signals[phase][peer]--;
    merge_history(run, &run->ranks[rank].actors[0], rank, run->ranks[peer].signalled[phase], peer);
  }
  return true;
}

static fifo *fifo_of(const run *run, int rank, tutti_end end, bool receiving) {
  const int from = receiving ? end.peer : rank, to = receiving ? rank : end.peer;
  return &run->fifos[(from * run->pattern->size + to) * TUTTI_MAX_LINKS + end.link];
}

/* The index of an end whose FIFO is empty or full, or -1. */
static int blocked_end(const run *run, int rank, const tutti_lane *lane, const tutti_step *step) {
  for (int i = 0; i < step->sources + step->targets; i++) {
    const tutti_end end = tutti_step_ends(lane, step)[i];
    const bool receiving = i < step->sources;
    if (end.kind == TUTTI_END_FIFO && fifo_of(run, rank, end, receiving)->length == (receiving ? 0 : run->fifo_slots))
      return i;
  }
  return -1;
}

/* These rules make the outcome the same in every interleaving, and give each step a length. */
static tutti_error *check_form(const run *run, int rank, int lane_index, const tutti_step *step) {
  const tutti_lane *lane = &run->schedules->ranks[rank].lanes[lane_index];
  const tutti_end *ends = tutti_step_ends(lane, step);
  bool has_local_end = false, used[2][TUTTI_MAX_PROVED_RANKS] = {0};
  for (int i = 0; i < step->sources + step->targets; i++) {
    has_local_end |= ends[i].kind == TUTTI_END_LOCAL;
    if (ends[i].kind == TUTTI_END_PEER && ends[i].buffer == TUTTI_SCRATCH)
      return tutti_invalid("touches the scratch of rank %d", ends[i].peer);
    if (ends[i].kind != TUTTI_END_FIFO) continue;
    const bool receiving = i < step->sources;
    int *user = &fifo_of(run, rank, ends[i], receiving)->users[receiving];
    if (*user && *user != lane_index + 1)
      return tutti_invalid("shares its FIFO with rank %d with another lane", ends[i].peer);
    if (used[receiving][ends[i].peer]) return tutti_invalid("uses its FIFO with rank %d twice", ends[i].peer);
    *user = lane_index + 1;
    used[receiving][ends[i].peer] = true;
  }
  return has_local_end ? NULL : tutti_invalid("has no local end to give it a length");
}

static tutti_error *check_forms(const run *run, int rank) {
  const tutti_schedule *schedule = &run->schedules->ranks[rank];
  int scratch_users = 0; /* Slices share the scratch, and only a lane's own order keeps them apart. */
  for (int i = 0; i < schedule->lane_count; i++) scratch_users += tutti_lane_uses_scratch(&schedule->lanes[i]);
  if (scratch_users > 1) return tutti_invalid("rank %d uses its scratch in %d lanes", rank, scratch_users);
  for (int i = 0; i < schedule->lane_count; i++)
    for (guint s = 0; s < schedule->lanes[i].steps->len; s++) {
      tutti_error *error = check_form(run, rank, i, tutti_lane_step(&schedule->lanes[i], s));
      if (error) return tutti_error_prefix(error, "rank %d, lane %d, step %u", rank, i, s);
    }
  return NULL;
}

static tutti_symbol receive(run *run, fifo *fifo, history *own, int rank, int sender) {
  message *first = fifo->first;
  fifo->first = first->next;
  fifo->length--;
  merge_history(run, own, rank, first->sent, sender);
  first->next = run->spare_messages;
  run->spare_messages = first;
  return first->value;
}

static void send(run *run, fifo *fifo, tutti_symbol value, history sent) {
  message *last = run->spare_messages;
  if (last) {
    run->spare_messages = last->next;
  } else {
    last = tutti_arena_new(run->arena, message, 1);
    last->sent.clock = tutti_arena_new(run->arena, int, (size_t)run->actor_count);
  }
  memcpy(last->sent.clock, sent.clock, (size_t)run->actor_count * sizeof(int));
  last->sent.path = sent.path;
  last->value = value;
  *(fifo->length++ ? &fifo->last->next : &fifo->first) = last;
  fifo->last = last;
}

/* Elementwise collectives have chunks of unequal length, so a chunk may only ever lie in its own place. Then both ends
 * of a FIFO agree on the length of each message, and on which to skip. */
static tutti_error *check_lengths(const run *run, const tutti_end *ends, const tutti_step *step, tutti_symbol value) {
  if (!tutti_op_is_elementwise(run->pattern->op)) return NULL;
  if (!step->sources)
    return step->targets == 1 ? NULL : tutti_invalid("writes zeros to several places, whose lengths may differ");
  for (int i = 0; i < step->sources + step->targets; i++)
    if (ends[i].kind != TUTTI_END_FIFO && ends[i].chunk != value.chunk)
      return tutti_invalid("keeps chunk %d in the place of chunk %d, whose length may differ", value.chunk,
                           ends[i].chunk);
  return NULL;
}

static tutti_error *take_step(run *run, int rank, int lane_index, const tutti_step *step) {
  const tutti_lane *lane = &run->schedules->ranks[rank].lanes[lane_index];
  const tutti_end *ends = tutti_step_ends(lane, step);
  const tutti_actor actor = begin_action(run, rank, 1 + lane_index);
  history *own = &run->ranks[rank].actors[1 + lane_index];
  tutti_symbol total = {0}, value = {0};
  for (int i = 0; i < step->sources; i++) {
    if (ends[i].kind == TUTTI_END_FIFO)
      value = receive(run, fifo_of(run, rank, ends[i], true), own, rank, ends[i].peer);
    else
      TUTTI_TRY(tutti_symbolic_read(run->memory, actor, ends[i], &value));
    if (value.completions && step->sources > 1) return tutti_invalid("reduces a result that would be scaled already");
    if (i == 0) total.chunk = value.chunk;
    total.is_out_of_order |= step->sources > 1 && !tutti_symbol_is_input_of(value, i);
    TUTTI_TRY(tutti_symbol_reduce(&total, value));
  }
  TUTTI_TRY(check_lengths(run, ends, step, total));
  total.completions += tutti_step_completes(lane, step);
  for (int i = step->sources; i < step->sources + step->targets; i++) {
    if (ends[i].kind == TUTTI_END_FIFO)
      send(run, fifo_of(run, rank, ends[i], false), total, *own);
    else
      TUTTI_TRY(tutti_symbolic_write(run->memory, actor, ends[i], total));
  }
  return NULL;
}

static tutti_error *advance_lanes(run *run, int rank, bool *out_finished) {
  const tutti_schedule *schedule = &run->schedules->ranks[rank];
  *out_finished = true;
  for (int i = 0; i < schedule->lane_count; i++) {
    const tutti_lane *lane = &schedule->lanes[i];
    guint *next = &run->ranks[rank].next_step[i];
    for (; *next < lane->steps->len && blocked_end(run, rank, lane, tutti_lane_step(lane, *next)) < 0; ++*next) {
      tutti_error *error = take_step(run, rank, i, tutti_lane_step(lane, *next));
      if (error) return tutti_error_prefix(error, "rank %d, lane %d, step %u", rank, i, *next);
    }
    *out_finished &= *next == lane->steps->len;
  }
  return NULL;
}

static tutti_error *advance_rank(run *run, int rank) {
  rank_state *state = &run->ranks[rank];
  const int lanes = run->schedules->ranks[rank].lane_count;
  if (state->stage == AWAITING_BEFORE && take_signals(run, rank, BEFORE)) {
    for (int i = 1; i <= lanes; i++) state->actors[i] = copy_history(run, state->actors[0]);
    state->stage = IN_LANES;
  }
  bool finished = false;
  if (state->stage == IN_LANES) TUTTI_TRY(advance_lanes(run, rank, &finished));
  if (finished) {
    for (int i = 1; i <= lanes; i++) merge_history(run, &state->actors[0], rank, state->actors[i], rank);
    begin_action(run, rank, 0);
    send_signals(run, rank, AFTER);
    state->stage = AWAITING_AFTER;
  }
  if (state->stage != AWAITING_AFTER || !take_signals(run, rank, AFTER)) return NULL;
  state->stage = RETURNED;
  tutti_error *error = tutti_symbolic_leave(run->memory, begin_action(run, rank, 0));
  return error ? tutti_error_prefix(error, "rank %d, on return", rank) : NULL;
}

static tutti_error *check_returned(const run *run, int rank) {
  const rank_state *state = &run->ranks[rank];
  if (state->stage == RETURNED) return NULL;
  if (state->stage != IN_LANES)
    return tutti_invalid("rank %d waits forever for a signal from rank %d", rank,
                         missing_signal(run, rank, state->stage == AWAITING_BEFORE ? BEFORE : AFTER));
  const tutti_lane *lanes = run->schedules->ranks[rank].lanes;
  int i = 0;
  while (state->next_step[i] == lanes[i].steps->len) i++;
  const tutti_step *step = tutti_lane_step(&lanes[i], state->next_step[i]);
  const int end = blocked_end(run, rank, &lanes[i], step);
  return tutti_invalid("rank %d, lane %d, step %u: waits forever to %s rank %d", rank, i, state->next_step[i],
                       end < step->sources ? "receive from" : "send to", tutti_step_ends(&lanes[i], step)[end].peer);
}

static tutti_error *check_nothing_left(const run *run, int from, int to) {
  const fifo *links = &run->fifos[(size_t)(from * run->pattern->size + to) * TUTTI_MAX_LINKS];
  for (int link = 0; link < TUTTI_MAX_LINKS; link++)
    if (links[link].length) return tutti_invalid("rank %d never receives a message from rank %d", to, from);
  if (run->ranks[to].signals[BEFORE][from] || run->ranks[to].signals[AFTER][from])
    return tutti_invalid("rank %d never awaits a signal from rank %d", to, from);
  return NULL;
}

static int max_lanes(const tutti_schedules *schedules) {
  int max = 0;
  for (int rank = 0; rank < schedules->size; rank++) max = MAX(max, schedules->ranks[rank].lane_count);
  return max;
}

tutti_error *tutti_prove(const tutti_pattern *pattern, const tutti_schedules *schedules, tutti_proof_options options,
                         tutti_path *out_path) {
  const int size = pattern->size;
  if (size > TUTTI_MAX_PROVED_RANKS) return tutti_invalid("the checker takes at most %d ranks", TUTTI_MAX_PROVED_RANKS);
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  run run = {.arena = arena,
             .pattern = pattern,
             .schedules = schedules,
             .fifo_slots = options.fifo_slots,
             .actor_count = size * (1 + max_lanes(schedules)),
             .memory = tutti_symbolic_memory_create(arena, pattern, schedules->chunks, options.in_place),
             .ranks = tutti_arena_new(arena, rank_state, (size_t)size),
             .fifos = tutti_arena_new(arena, fifo, (size_t)size * (size_t)size * TUTTI_MAX_LINKS)};
  for (int rank = 0; rank < size; rank++) {
    TUTTI_TRY(check_forms(&run, rank));
    run.ranks[rank].actors[0].clock = tutti_arena_new(arena, int, (size_t)run.actor_count);
    tutti_symbolic_enter(run.memory, begin_action(&run, rank, 0));
    send_signals(&run, rank, BEFORE);
  }
  while (run.made_progress) {
    run.made_progress = false;
    for (int rank = 0; rank < size; rank++) TUTTI_TRY(advance_rank(&run, rank));
  }
  for (int rank = 0; rank < size; rank++) TUTTI_TRY(check_returned(&run, rank));
  tutti_path path = {0};
  for (int rank = 0; rank < size; rank++) {
    for (int peer = 0; peer < size; peer++) TUTTI_TRY(check_nothing_left(&run, peer, rank));
    path = longer(path, run.ranks[rank].actors[0].path);
  }
  if (out_path) *out_path = path;
  return NULL;
}
