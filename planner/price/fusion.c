/* A model of XLA's loop fusion. An elementwise result is written to memory only if a user cannot fuse with it, or if
 * storing it moves fewer bytes than recomputing it in each user. A kernel reads each stored value once, however many
 * paths lead to it. */
#include "planner/price/fusion.h"

#include "cost_model/compute/memory_traffic.h"
#include "thunks/sim/simulation.h"

enum { MAX_SOURCES = 6, SCALAR_BYTES = 16 };

typedef enum fusibility {
  OPAQUE,    /* Needs its operands in memory. */
  LOOP,      /* Fuses with its operands and its users. */
  ROOT_ONLY, /* Fuses only with its operands. */
  ELIDED,    /* A copy or transpose that XLA will remove when it assigns buffers and layouts. */
} fusibility;

/* The stored values that are read to compute one value. Those that do not fit the list count only in `total`. */
typedef struct sources {
  double total;
  int count;
  struct source {
    int value;
    double bytes;
  } list[MAX_SOURCES];
} sources;

/* The result of a LOOP thunk. */
typedef struct result {
  int sequence, users, last_user;
  bool is_stored, is_scalar;
  uint8_t widened_from;   /* The 8-bit float type that it was converted and scaled from, or 0. */
  const sources *sources; /* Unless it is stored. The unused end of its list is left out. */
} result;

/* A value is identified by the index of the LOOP thunk that computes it, or else by -1 minus its buffer. */
typedef struct fuser {
  const tutti_plan *plan;
  tutti_arena *arena;
  uint8_t *fusibilities;
  result *results;
  int *value_in, *first_touch; /* By buffer. */
  bool *is_output;             /* By allocation. */
} fuser;

static fusibility fusibility_of(const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind == TUTTI_THUNK_COPY || thunk->kind == TUTTI_THUNK_TRANSPOSE)
    return plan->is_scheduled ? LOOP : ELIDED;
  if (thunk->kind != TUTTI_THUNK_COMPUTE || thunk->input_count != thunk->compute_op->operand_count) return OPAQUE;
  if (thunk->output_count != 1 || !tutti_opcode_has(thunk->compute_op->code, TUTTI_TRAIT_FUSIBLE))
    return tutti_opcode_has(thunk->compute_op->code, TUTTI_TRAIT_ENDS_FUSION) ? ROOT_ONLY : OPAQUE;
  return !plan->is_scheduled && thunk->input_count == 1 &&
                 tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_TRANSPOSE)
             ? ELIDED
             : LOOP;
}

static void forget_values(const fuser *fuser) {
  for (int buffer = 0; buffer < fuser->plan->buffer_count; buffer++) fuser->value_in[buffer] = -1 - buffer;
}

static void write_values(const fuser *fuser, int index) {
  const tutti_thunk *thunk = &fuser->plan->thunks[index];
  for (const tutti_slice *output = thunk->outputs; output < thunk->outputs + thunk->output_count; output++)
    fuser->value_in[output->buffer] = fuser->fusibilities[index] == LOOP     ? index
                                      : fuser->fusibilities[index] == ELIDED ? fuser->value_in[thunk->inputs->buffer]
                                                                             : -1 - output->buffer;
}

/* `sequence` is the first thunk of the enclosing loop body or branch. A value that is used outside it must be
 * stored. */
static void count_uses(const fuser *fuser, int index, int sequence) {
  const tutti_thunk *thunk = &fuser->plan->thunks[index];
  fuser->results[index].sequence = sequence;
  for (int i = 0; i < thunk->input_count && fuser->fusibilities[index] != ELIDED; i++) {
    const int value = fuser->value_in[thunk->inputs[i].buffer];
    if (value < 0) continue;
    result *used = &fuser->results[value];
    used->users += used->last_user != index;
    used->last_user = index;
    used->is_stored |= fuser->fusibilities[index] == OPAQUE || used->sequence != sequence;
  }
  write_values(fuser, index);
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++) {
    const tutti_slice *slice = tutti_thunk_slice(thunk, i);
    int *first_touch = &fuser->first_touch[slice->buffer];
    if (!*first_touch) *first_touch = index + 1;
    if (i >= thunk->input_count && fuser->value_in[slice->buffer] >= 0)
      fuser->results[fuser->value_in[slice->buffer]].is_stored |=
          *first_touch <= sequence || fuser->is_output[slice->allocation];
  }
}

static void count_all_uses(const fuser *fuser, int first, int end) {
  const tutti_thunk *thunks = fuser->plan->thunks;
  for (int i = first; i < end; i = tutti_thunk_is_loop_or_branch(&thunks[i]) ? tutti_thunk_after(thunks, i) : i + 1) {
    count_uses(fuser, i, first);
    for (int k = 0; tutti_thunk_is_loop_or_branch(&thunks[i]) && k < thunks[i].sequence_count; k++)
      count_all_uses(fuser, tutti_sequence_start(thunks, i, k), thunks[i].sequence_ends[k]);
  }
}

static void add_source(sources *all, int value, double bytes) {
  int place = 0;
  while (place < all->count && all->list[place].value != value) place++;
  const double before = place < all->count ? all->list[place].bytes : 0;
  all->total += MAX(bytes - before, 0);
  if (place == MAX_SOURCES) return;
  all->list[place] = (struct source){value, MAX(bytes, before)};
  all->count = MAX(all->count, place + 1);
}

static void gather_sources(const fuser *fuser, const tutti_thunk *thunk, sources *all) {
  all->total = all->count = 0;
  for (int i = 0; i < thunk->input_count; i++) {
    const int value = fuser->value_in[thunk->inputs[i].buffer];
    const double whole = (double)thunk->inputs[i].size,
                 read = thunk->kind == TUTTI_THUNK_COMPUTE ? tutti_bytes_read(thunk->compute_op, i) : whole;
    if (value < 0 || fuser->results[value].is_stored) {
      add_source(all, value, read);
      continue;
    }
    const sources *inner = fuser->results[value].sources;
    const double share = read / MAX(whole, 1);
    double unlisted = inner->total;
    for (int k = 0; k < inner->count; unlisted -= inner->list[k++].bytes)
      add_source(all, inner->list[k].value, share * inner->list[k].bytes);
    all->total += share * MAX(unlisted, 0);
  }
}

static tutti_type narrow_type(const fuser *fuser, const tutti_thunk *thunk, int operand) {
  const tutti_type type = thunk->compute_op->operand_shapes[operand]->type;
  const int value = fuser->value_in[thunk->inputs[operand].buffer];
  if (tutti_kind_of(type) == TUTTI_KIND_FLOAT && tutti_type_bits(type) == 8) return type;
  return value < 0 ? 0 : (tutti_type)fuser->results[value].widened_from;
}

static bool is_scalar(const fuser *fuser, tutti_slice slice) {
  const int value = fuser->value_in[slice.buffer];
  return value >= 0 && fuser->results[value].is_scalar;
}

/* XLA turns a dot of two widened and scaled 8-bit floats into one 8-bit matmul. */
static tutti_type widened_from(const fuser *fuser, const tutti_thunk *thunk) {
  if (thunk->kind != TUTTI_THUNK_COMPUTE) return 0;
  if (thunk->input_count == 1)
    return tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_CONVERT) ||
                   tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_TRANSPOSE)
               ? narrow_type(fuser, thunk, 0)
               : 0;
  if (thunk->input_count != 2 || (!tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_MULTIPLY) &&
                                  !tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_DIVIDE)))
    return 0;
  if (is_scalar(fuser, thunk->inputs[1])) return narrow_type(fuser, thunk, 0);
  return is_scalar(fuser, thunk->inputs[0]) ? narrow_type(fuser, thunk, 1) : 0;
}

static tutti_fused fuse(const fuser *fuser, int index) {
  const tutti_thunk *thunk = &fuser->plan->thunks[index];
  if (fuser->fusibilities[index] == ELIDED) return (tutti_fused){.role = TUTTI_FUSED_AWAY};
  if (fuser->fusibilities[index] == OPAQUE) {
    const bool is_dot = thunk->kind == TUTTI_THUNK_COMPUTE && thunk->input_count == 2 &&
                        thunk->compute_op->operand_count == 2 &&
                        tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_DOT);
    return (tutti_fused){.operand_type = is_dot && narrow_type(fuser, thunk, 0) ? narrow_type(fuser, thunk, 1) : 0};
  }
  result *own = &fuser->results[index];
  sources all;
  gather_sources(fuser, thunk, &all);
  own->is_scalar = all.total <= SCALAR_BYTES;
  own->widened_from = (uint8_t)widened_from(fuser, thunk);
  const double read = all.total, written = thunk->kind == TUTTI_THUNK_COMPUTE ? tutti_bytes_written(thunk->compute_op)
                                                                              : (double)thunk->outputs->size;
  own->is_stored |= !own->users || own->users * read > read + (own->users + 1) * written;
  if (!own->is_stored)
    own->sources =
        tutti_arena_copy(fuser->arena, &all, 1, offsetof(sources, list) + (size_t)all.count * sizeof *all.list);
  return (tutti_fused){own->is_stored ? TUTTI_FUSED_ROOT : TUTTI_FUSED_AWAY, .bytes = read + written};
}

tutti_fused *tutti_fuse_thunks(const tutti_plan *plan) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autofree uint8_t *fusibilities = g_new(uint8_t, plan->thunk_count + 1);
  g_autofree result *results = g_new0(result, plan->thunk_count + 1);
  g_autofree int *value_in = g_new(int, plan->buffer_count + 1), *first_touch = g_new0(int, plan->buffer_count + 1);
  g_autofree bool *is_output = g_new0(bool, plan->allocation_count + 1);
  const fuser fuser = {plan, arena, fusibilities, results, value_in, first_touch, is_output};
  for (int i = 0; i < plan->thunk_count; i++) fusibilities[i] = (uint8_t)fusibility_of(plan, &plan->thunks[i]);
  for (int i = 0; i < plan->output_count; i++) is_output[plan->outputs[i].allocation] = true;
  forget_values(&fuser);
  count_all_uses(&fuser, 0, plan->thunk_count);
  forget_values(&fuser);
  tutti_fused *fused = g_new(tutti_fused, plan->thunk_count + 1);
  for (int i = 0; i < plan->thunk_count; i++) {
    fused[i] = fuse(&fuser, i);
    write_values(&fuser, i);
  }
  return fused;
}
