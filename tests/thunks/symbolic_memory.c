/* Tracks the symbolic contents of every chunk, and detects races with vector clocks. */
#include "tests/thunks/symbolic_memory.h"

#include "base/hlo/collective.h"

enum { BUFFERS = TUTTI_SCRATCH + 1 };

typedef struct access_record {
  int actor, rank, time;
  const struct access_record *earlier;
} access_record;

typedef struct cell {
  tutti_symbol value;
  const access_record *write; /* The last one, or NULL. */
  const access_record *reads; /* Since that write. */
} cell;

struct tutti_symbolic_memory {
  tutti_arena *arena;
  const tutti_pattern *pattern;
  bool in_place;
  int chunks, counts[BUFFERS];
  cell *cells;
};

static const char *const buffer_names[] = {"input", "output", "scratch"};

static tutti_symbol symbol_of(int chunk, int first_rank, int count) {
  tutti_symbol symbol = {.chunk = count ? chunk : 0};
  for (int rank = first_rank; rank < first_rank + count; rank++) symbol.ranks[rank / 64] |= UINT64_C(1) << rank % 64;
  return symbol;
}

static bool holds(const tutti_symbol *symbol, int rank) { return symbol->ranks[rank / 64] >> rank % 64 & 1; }

bool tutti_symbol_is_input_of(tutti_symbol symbol, int rank) {
  int count = 0;
  for (size_t word = 0; word < G_N_ELEMENTS(symbol.ranks); word++) count += __builtin_popcountll(symbol.ranks[word]);
  return count == 1 && rank < TUTTI_MAX_PROVED_RANKS && holds(&symbol, rank);
}

tutti_error *tutti_symbol_reduce(tutti_symbol *total, tutti_symbol more) {
  if (total->chunk != more.chunk) return tutti_invalid("reduces chunk %d with chunk %d", total->chunk, more.chunk);
  for (size_t word = 0; word < G_N_ELEMENTS(more.ranks); word++) {
    const uint64_t twice = total->ranks[word] & more.ranks[word];
    if (twice) return tutti_invalid("reduces the input of rank %zu twice", 64 * word + (size_t)__builtin_ctzll(twice));
    total->ranks[word] |= more.ranks[word];
  }
  total->completions += more.completions;
  total->is_out_of_order |= more.is_out_of_order;
  return NULL;
}

tutti_symbolic_memory *tutti_symbolic_memory_create(tutti_arena *arena, const tutti_pattern *pattern, int chunks,
                                                    bool in_place) {
  tutti_symbolic_memory *memory = tutti_arena_new(arena, tutti_symbolic_memory, 1);
  *memory = (tutti_symbolic_memory){
      arena,
      pattern,
      in_place,
      chunks,
      {pattern->op == TUTTI_ALL_GATHER ? 1 : chunks, pattern->op == TUTTI_REDUCE_SCATTER ? 1 : chunks, chunks},
      tutti_arena_new(arena, cell, BUFFERS * (size_t)pattern->size * (size_t)chunks)};
  return memory;
}

static int owner_of(tutti_actor actor, tutti_end end) { return end.kind == TUTTI_END_PEER ? end.peer : actor.rank; }

static cell *cell_at(const tutti_symbolic_memory *memory, int rank, tutti_end end) {
  if (end.chunk < 0 || end.chunk >= memory->counts[end.buffer]) return NULL;
  const int chunk = memory->in_place && memory->counts[end.buffer] < memory->chunks ? rank : end.chunk;
  const tutti_buffer buffer = memory->in_place && end.buffer == TUTTI_OUTPUT ? TUTTI_INPUT : end.buffer;
  return &memory->cells[(BUFFERS * rank + (int)buffer) * memory->chunks + chunk];
}

static const access_record *record(tutti_symbolic_memory *memory, tutti_actor actor, const access_record *earlier) {
  return tutti_arena_copy(memory->arena, &(access_record){actor.id, actor.rank, actor.clock[actor.id], earlier}, 1,
                          sizeof(access_record));
}

static TUTTI_ALWAYS_FAILS tutti_error *violation(tutti_actor actor, const char *verb, tutti_end end,
                                                 const char *problem) {
  return tutti_invalid("%s chunk %d of rank %d's %s, %s", verb, end.chunk, owner_of(actor, end),
                       buffer_names[end.buffer], problem);
}

static tutti_error *check_happened_before(const access_record *other, const char *doing, tutti_actor actor,
                                          const char *verb, tutti_end end) {
  for (; other; other = other->earlier) {
    if (other->time <= actor.clock[other->actor]) continue;
    g_autofree char *problem = g_strdup_printf("while rank %d may be %s it", other->rank, doing);
    return violation(actor, verb, end, problem);
  }
  return NULL;
}

tutti_error *tutti_symbolic_read(tutti_symbolic_memory *memory, tutti_actor actor, tutti_end end,
                                 tutti_symbol *out_value) {
  cell *cell = cell_at(memory, owner_of(actor, end), end);
  if (!cell || !cell->write)
    return violation(actor, "reads", end, cell ? "which nobody has written" : "which does not exist");
  TUTTI_TRY(check_happened_before(cell->write, "writing", actor, "reads", end));
  cell->reads = record(memory, actor, cell->reads);
  *out_value = cell->value;
  return NULL;
}

static tutti_error *overwrite(tutti_symbolic_memory *memory, tutti_actor actor, tutti_end end, tutti_symbol value) {
  cell *target = cell_at(memory, owner_of(actor, end), end);
  if (!target) return violation(actor, "writes", end, "which does not exist");
  TUTTI_TRY(check_happened_before(target->write, "writing", actor, "overwrites", end));
  TUTTI_TRY(check_happened_before(target->reads, "reading", actor, "overwrites", end));
  *target = (cell){value, record(memory, actor, NULL), NULL};
  return NULL;
}

tutti_error *tutti_symbolic_write(tutti_symbolic_memory *memory, tutti_actor actor, tutti_end end, tutti_symbol value) {
  if (end.buffer == TUTTI_INPUT) return violation(actor, "writes", end, "which is the caller's");
  return overwrite(memory, actor, end, value);
}

void tutti_symbolic_enter(tutti_symbolic_memory *memory, tutti_actor caller) {
  const int rank = caller.rank;
  for (int chunk = 0; chunk < memory->counts[TUTTI_INPUT]; chunk++)
    *cell_at(memory, rank, tutti_input(chunk)) = (cell){symbol_of(chunk, rank, 1), record(memory, caller, NULL), NULL};
  /* Until now the output was the caller's too, so a peer that writes it too early is caught. */
  for (int chunk = 0; chunk < memory->counts[TUTTI_OUTPUT]; chunk++) {
    cell *output = cell_at(memory, rank, tutti_output(chunk));
    output->reads = record(memory, caller, NULL);
  }
}

/* The definition of each collective. */
static tutti_symbol wanted(const tutti_pattern *pattern, int rank, int chunk) {
  switch (pattern->op) {
    case TUTTI_ALL_REDUCE: return symbol_of(chunk, 0, pattern->size);
    case TUTTI_ALL_GATHER: return symbol_of(0, chunk, 1);
    case TUTTI_REDUCE_SCATTER: return symbol_of(rank, 0, pattern->size);
    case TUTTI_PERMUTE: return symbol_of(0, pattern->source_of[rank], pattern->source_of[rank] >= 0);
    case TUTTI_BROADCAST: return symbol_of(chunk, pattern->root, 1);
    case TUTTI_REDUCE: return symbol_of(chunk, 0, rank == pattern->root ? pattern->size : 0);
    default: return symbol_of(rank, chunk, 1);
  }
}

static tutti_error *check_output(tutti_symbolic_memory *memory, tutti_actor caller, int chunk) {
  const tutti_symbol want = wanted(memory->pattern, caller.rank, chunk);
  tutti_symbol got = {0};
  TUTTI_TRY(tutti_symbolic_read(memory, caller, tutti_output(chunk), &got));
  for (int rank = 0; rank < memory->pattern->size; rank++)
    if (holds(&got, rank) != holds(&want, rank))
      return tutti_invalid("output chunk %d %s the input of rank %d", chunk,
                           holds(&got, rank) ? "wrongly holds" : "lacks", rank);
  if (got.chunk != want.chunk)
    return tutti_invalid("output chunk %d is made of input chunk %d, not %d", chunk, got.chunk, want.chunk);
  const bool is_zeros = memory->pattern->op == TUTTI_REDUCE && caller.rank != memory->pattern->root;
  if (tutti_op_reduces(memory->pattern->op) && !is_zeros && got.completions != 1)
    return tutti_invalid("output chunk %d would be scaled %d times", chunk, got.completions);
  if (got.is_out_of_order && tutti_algorithm_is_reproducible(memory->pattern->algorithm, memory->pattern->op))
    return tutti_invalid("output chunk %d is not one reduction of the inputs in rank order", chunk);
  return NULL;
}

tutti_error *tutti_symbolic_leave(tutti_symbolic_memory *memory, tutti_actor caller) {
  const tutti_symbol other_data = {.chunk = -1};
  for (int chunk = 0; chunk < memory->counts[TUTTI_OUTPUT]; chunk++) {
    TUTTI_TRY(check_output(memory, caller, chunk));
    TUTTI_TRY(overwrite(memory, caller, tutti_output(chunk), other_data));
  }
  for (int chunk = 0; chunk < memory->counts[TUTTI_INPUT]; chunk++)
    TUTTI_TRY(overwrite(memory, caller, tutti_input(chunk), other_data));
  return NULL;
}
