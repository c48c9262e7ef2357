#include "runtime/host/flat_schedule.h"

#include <string.h>

#include "runtime/util/wait.h"

enum { MOST_ENDS = 128 /* Of all steps together. */ };

/* The base is read when the move is made, since buffers are bound anew for each execution. */
typedef struct place {
  char *const *base;
  int64_t offset;
} place;

struct tutti_move {
  enum { SIGNAL, AWAIT, SEND, RECEIVE, COPY, FOLD, END } kind;
  int phase;            /* Of a signal. */
  int sources, targets; /* How many places there are of each. */
  size_t bytes;
  const tutti_bound_end *link;
  const place *places;
};

typedef struct builder {
  tutti_arena *arena;
  tutti_cursor *cursor;
  const tutti_pass *pass;
  GArray *moves;
} builder;

static void add_move(const builder *builder, tutti_move move) {
  move.places =
      tutti_arena_copy(builder->arena, move.places, (size_t)move.sources + (size_t)move.targets, sizeof(place));
  g_array_append_val(builder->moves, move);
}

static void add_handshake(const builder *builder, int phase) {
  const tutti_bound_handshake *handshake = &builder->cursor->handshakes[phase];
  for (int i = 0; i < handshake->signal_count; i++)
    add_move(builder, (tutti_move){SIGNAL, phase, .link = &handshake->signal[i]});
  for (int i = 0; i < handshake->await_count; i++)
    add_move(builder, (tutti_move){AWAIT, phase, .link = &handshake->await[i]});
}

static place place_of(const builder *builder, const tutti_bound_end *bound) {
  const tutti_end end = bound->end;
  if (end.buffer == TUTTI_SCRATCH) return (place){&bound->scratch, 0};
  char *const *buffers = end.kind == TUTTI_END_LOCAL ? builder->cursor->buffers : bound->mailbox->known_buffers;
  return (place){&buffers[end.buffer], end.chunk * builder->pass->chunk_bytes};
}

/* Receives, then reduces, then sends. A lone source is received right into its first target, and copied from there. */
static void add_step(const builder *builder, const tutti_bound_step *step, size_t bytes) {
  const tutti_bound_end *first_target = step->ends + step->sources, *end = first_target + step->targets;
  g_autofree place *sources = g_new(place, step->sources + step->targets + 1);
  place *targets = sources + step->sources, spare = {&builder->cursor->spare, 0};
  int count = 0;
  for (const tutti_bound_end *bound = first_target; bound < end; bound++)
    if (!tutti_is_fifo(bound)) targets[count++] = place_of(builder, bound);
  for (int i = 0; i < step->sources; i++) {
    const tutti_bound_end *bound = &step->ends[i];
    if (!tutti_is_fifo(bound)) {
      sources[i] = place_of(builder, bound);
      continue;
    }
    sources[i] = step->sources == 1 && count ? targets[0] : (place){spare.base, i * builder->cursor->slice_bytes};
    if (step->sources == 1 && count) targets[0] = targets[--count];
    add_move(builder, (tutti_move){RECEIVE, .targets = 1, bytes, bound, &sources[i]});
  }
  if (step->sources > 1 && !count) targets[count++] = spare;
  const tutti_move fold = {step->sources + count == 2 ? COPY : FOLD, 0, step->sources, count, bytes, NULL, sources};
  if (step->sources > 1) add_move(builder, fold);
  for (const tutti_bound_end *bound = first_target; bound < end; bound++)
    if (tutti_is_fifo(bound))
      add_move(builder, (tutti_move){SEND, .sources = 1, 0, bytes, bound, step->sources > 1 ? targets : sources});
  if (step->sources == 1 && count) add_move(builder, fold); /* After the sends, which peers are waiting for. */
}

static bool suits(const tutti_cursor *cursor, const tutti_bound_step *step) {
  for (int i = 0; i < step->sources + step->targets; i++)
    if (tutti_is_fifo(&step->ends[i]) && (step->ends[i].is_wire || cursor->format.protocol != TUTTI_LL128))
      return false;
  return step->sources > 0;
}

const tutti_move *tutti_sprint_create(tutti_arena *arena, tutti_cursor *cursor, const tutti_pass *pass) {
  if (cursor->lane_count != 1 || pass->chunk_bytes > cursor->slice_bytes) return NULL;
  int ends = 0;
  for (const tutti_bound_step *step = cursor->lanes->steps; step < cursor->lanes->end; step++)
    if ((ends += step->sources + step->targets) > MOST_ENDS || !suits(cursor, step)) return NULL;
  g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(tutti_move));
  const builder builder = {arena, cursor, pass, moves};
  add_handshake(&builder, TUTTI_BEFORE);
  for (const tutti_bound_step *step = cursor->lanes->steps; step < cursor->lanes->end; step++)
    if (tutti_chunk_length(pass, step->measure) > 0)
      add_step(&builder, step, (size_t)tutti_chunk_length(pass, step->measure));
  add_handshake(&builder, TUTTI_AFTER);
  add_move(&builder, (tutti_move){.kind = END});
  return tutti_arena_keep(arena, moves);
}

static inline char *address_of(place at) { return *at.base + at.offset; }

static void fold(const tutti_cursor *cursor, const tutti_pass *pass, const tutti_move *move) {
  for (int i = 0; i < move->sources; i++) cursor->sources[i] = address_of(move->places[i]);
  for (int i = 0; i < move->targets; i++) cursor->targets[i] = address_of(move->places[move->sources + i]);
  const tutti_fold all = {cursor->sources, cursor->targets, move->sources, move->targets, move->bytes, false};
  (move->sources == 1 ? pass->copy : pass->reduce)(&all, 0);
}

static inline bool receive(const tutti_cursor *cursor, const tutti_move *move) {
  tutti_host_fifo *fifo = move->link->fifo;
  const tutti_ll128_line *lines = tutti_fifo_slot(fifo, &cursor->format, fifo->received);
  if (!tutti_ll128_has_ended(lines, move->bytes, fifo->received + 1) ||
      !tutti_ll128_unpack(lines, address_of(*move->places), move->bytes, fifo->received + 1))
    return false;
  tutti_fifo_release(fifo);
  return true;
}

static inline bool try_move(tutti_cursor *cursor, const tutti_pass *pass, const tutti_move *move) {
  switch (move->kind) {
    case SIGNAL: tutti_mailbox_signal(move->link->mailbox, move->phase, cursor->buffers, pass->mark); return true;
    case AWAIT:
      return tutti_mailbox_take(move->link->mailbox, move->phase) &&
             (move->phase == TUTTI_AFTER || tutti_cursor_agrees(cursor, pass, move->link->mailbox->mark));
    case SEND:
      if (!tutti_fifo_has_room(move->link->fifo)) return false;
      tutti_fifo_send(move->link->fifo, &cursor->format, address_of(*move->places), move->bytes, pass->mark);
      return true;
    case RECEIVE: return receive(cursor, move);
    case COPY:
      if (address_of(move->places[1]) != address_of(move->places[0]))
        memcpy(address_of(move->places[1]), address_of(move->places[0]), move->bytes);
      return true;
    default: fold(cursor, pass, move); return true;
  }
}

void tutti_sprint_begin(tutti_cursor *cursor, const tutti_pass *pass) {
  memcpy(cursor->buffers, pass->buffers, sizeof cursor->buffers);
  cursor->next_move = pass->sprint;
  cursor->stage = TUTTI_CURSOR_STEPPING;
}

bool tutti_sprint_advance(tutti_cursor *cursor, const tutti_pass *pass, int patience) {
  const tutti_move *const first = cursor->next_move, *move = first;
  while (move->kind != END) {
    if (try_move(cursor, pass, move))
      move++;
    else if (patience-- > 0 && !cursor->other_mark)
      tutti_cpu_relax();
    else
      break;
  }
  if (move->kind == END)
    cursor->stage = TUTTI_CURSOR_DONE;
  else
    cursor->awaited_rank = move->link->end.peer;
  cursor->next_move = move;
  return move > first || move->kind == END;
}
