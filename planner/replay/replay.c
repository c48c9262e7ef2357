/* Makes a replay: a plan with only the communication of another. It keeps the control flow, and the backward slice of
 * the predicates, dynamic roots and ragged tables. Every other collective gets its own buffers, which are live only
 * from its start to its done. */
#include <math.h>

#include "base/float_mode.h"
#include "base/names.h"
#include "cost_model/compute/roofline.h"
#include "planner/buffers/buffer_assignment.h"
#include "planner/price/price.h"
#include "planner/replay/loop_bounds.h"
#include "planner/select/cost_cache.h"
#include "thunks/comm/matching.h"
#include "thunks/def_use.h"
#include "thunks/eval/eval.h"

/* A larger value is taken to be model data rather than control data, and is not computed. */
enum { MAX_EVALUATED = 4 << 20 };

typedef enum action { DROPPED, KEPT, ZEROED } action;

typedef struct replayer {
  const tutti_plan *source;
  tutti_replay_options options;
  tutti_plan_builder *builder;
  tutti_evaluator *evaluator;
  const tutti_matching *matching;
  tutti_def_use *slice; /* The backward slice of the predicates, roots and tables. */
  action *actions;      /* By thunk. Communication thunks are always emitted; for them this applies to the data. */
  int64_t *starts;      /* The offset of each buffer in its allocation. */
} replayer;

static bool can_evaluate(const replayer *replayer, const tutti_thunk *thunk) {
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++)
    if (tutti_thunk_slice(thunk, i)->size > MAX_EVALUATED) return false;
  if (!tutti_thunk_has_compute_op(thunk)) return thunk->kind != TUTTI_THUNK_CONSTANT || thunk->data;
  tutti_compiled_op routine;
  g_autoptr(tutti_error) error = tutti_eval_compile(replayer->evaluator, thunk->compute_op, &routine);
  return !error && routine.scratch_bytes <= (int64_t)16 * MAX_EVALUATED;
}

static bool is_ragged(const tutti_plan *plan, const tutti_thunk *thunk) {
  return thunk->kind == TUTTI_THUNK_START && plan->collectives[thunk->start.collective].op == TUTTI_RAGGED_ALL_TO_ALL;
}

/* Both ends of a channel must be kept together, so the slice treats the channel as a buffer that both write and read.
 * Returns -1 for a thunk that moves no data over a channel. */
static int buffer_of_channel(const replayer *replayer, const tutti_thunk *thunk) {
  if (thunk->kind != TUTTI_THUNK_SEND && thunk->kind != TUTTI_THUNK_RECV_DONE) return -1;
  return replayer->source->buffer_count + replayer->matching->component_of[thunk->transfer];
}

static void decide_actions(const replayer *replayer) {
  const tutti_plan *plan = replayer->source;
  tutti_def_use *slice = replayer->slice;
  for (int i = 0; i < plan->thunk_count; i++) {
    const int channel = buffer_of_channel(replayer, &plan->thunks[i]);
    tutti_def_use_add_outputs(slice, &plan->thunks[i], i);
    if (channel >= 0) tutti_def_use_add_writer(slice, channel, i);
    if (plan->thunks[i].sequence_count) tutti_def_use_reach(slice, i);
  }
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++) {
    if (is_ragged(plan, thunk))
      tutti_def_use_need_slices(slice, thunk->inputs + TUTTI_RAGGED_INPUT_OFFSETS, TUTTI_RAGGED_INPUTS - 1);
    if (tutti_thunk_has_roots(thunk, plan->collectives)) tutti_def_use_need(slice, tutti_start_roots(thunk).buffer);
  }
  for (int i; (i = tutti_def_use_next(slice)) >= 0;) {
    const tutti_thunk *thunk = &plan->thunks[i];
    const int channel = buffer_of_channel(replayer, thunk);
    replayer->actions[i] = channel >= 0 || can_evaluate(replayer, thunk) ? KEPT : ZEROED;
    if (channel >= 0) tutti_def_use_need(slice, channel);
    if (replayer->actions[i] == KEPT) tutti_def_use_need_slices(slice, thunk->inputs, thunk->input_count);
  }
}

static bool evaluates_dynamic_sizes(const replayer *replayer) {
  for (int i = 0; i < replayer->source->thunk_count; i++)
    if (replayer->actions[i] == KEPT && replayer->source->thunks[i].kind == TUTTI_THUNK_SLICE_TO_DYNAMIC) return true;
  return false;
}

static int64_t scaled(const replayer *replayer, int64_t count) {
  return count ? MAX(llround((double)count * replayer->options.scale), 1) : 0;
}

static tutti_slice *rebased(const replayer *replayer, const tutti_slice *slices, int count) {
  tutti_slice *copies = tutti_arena_copy(replayer->builder->plan->arena, slices, (size_t)count, sizeof *slices);
  for (int i = 0; i < count; i++) copies[i].offset -= replayer->starts[copies[i].buffer];
  return copies;
}

static void assign_new_buffers(const replayer *replayer, tutti_thunk *start) {
  const tutti_collective *collective = &replayer->source->collectives[start->start.collective];
  const tutti_op op = collective->op;
  const int64_t ranks = op == TUTTI_ALL_GATHER || op == TUTTI_REDUCE_SCATTER || op == TUTTI_ALL_TO_ALL
                            ? tutti_group_size(replayer->source->group_sets[collective->groups], 0)
                            : 1;
  const int64_t row = start->start.row_bytes;
  start->start.row_bytes = scaled(replayer, row);
  for (int i = 0; i < start->output_count; i++) {
    const int64_t size = tutti_type_size(start->start.types[i]),
                  whole = MAX(start->inputs[i].size, start->outputs[i].size);
    const int64_t piece = scaled(replayer, whole / ranks / size) * size;
    for (int side = 0; side < 2; side++) {
      tutti_slice *slice = side ? &start->outputs[i] : &start->inputs[i];
      *slice = tutti_plan_builder_add_buffer(replayer->builder, row ? slice->size / row * start->start.row_bytes
                                                                : slice->size == whole ? piece * ranks
                                                                                       : piece);
    }
  }
}

static void add_thunk(const replayer *replayer, int index) {
  const tutti_thunk *old = &replayer->source->thunks[index];
  const bool communicates = old->kind == TUTTI_THUNK_START || old->kind == TUTTI_THUNK_SEND ||
                            old->kind == TUTTI_THUNK_RECV || tutti_thunk_is_done(old);
  tutti_thunk thunk = *old;
  thunk.records_event = thunk.awaits_event =
      0; /* Its times are compared with a run, which waits where the plan does. */
  thunk.inputs = rebased(replayer, old->inputs, old->input_count);
  thunk.outputs = rebased(replayer, old->outputs, old->output_count);
  thunk.sequence_ends =
      tutti_arena_copy(replayer->builder->plan->arena, old->sequence_ends, (size_t)old->sequence_count, sizeof(int));
  if (replayer->actions[index] != KEPT && thunk.kind == TUTTI_THUNK_START) assign_new_buffers(replayer, &thunk);
  for (int i = 0; replayer->actions[index] != KEPT && communicates && thunk.kind != TUTTI_THUNK_START &&
                  i < thunk.input_count + thunk.output_count;
       i++)
    *tutti_thunk_slice(&thunk, i) =
        tutti_plan_builder_add_buffer(replayer->builder, scaled(replayer, tutti_thunk_slice(&thunk, i)->size));
  const int64_t most = replayer->options.most_trips;
  if (thunk.kind == TUTTI_THUNK_WHILE && most)
    thunk.most_trips = thunk.most_trips < 0 ? most : MIN(thunk.most_trips, most);
  if (communicates || replayer->actions[index] == KEPT) g_array_append_val(replayer->builder->thunks, thunk);
  for (int i = 0; replayer->actions[index] == ZEROED && i < old->output_count; i++)
    if (replayer->slice->is_needed[old->outputs[i].buffer])
      tutti_plan_builder_add(replayer->builder, TUTTI_THUNK_ZERO, old->name, NULL, 0,
                             rebased(replayer, &old->outputs[i], 1), 1);
}

/* Recreates the source's buffers. Each spans from the first to the last byte of its slices. Needed inputs remain
 * inputs. */
static void copy_buffers(const replayer *replayer) {
  const tutti_plan *source = replayer->source;
  tutti_plan *plan = replayer->builder->plan;
  g_autofree int64_t *ends = g_new0(int64_t, source->buffer_count + 1);
  /* By allocation: the first buffer that a thunk has there, plus one. Later ones only borrow a port's allocation. */
  g_autofree int *first_in = g_new0(int, source->allocation_count + 1);
  for (int i = 0; i < source->buffer_count; i++) replayer->starts[i] = INT64_MAX;
  for (const tutti_thunk *thunk = source->thunks; thunk < source->thunks + source->thunk_count; thunk++)
    for (int i = 0; i < thunk->input_count + thunk->output_count; i++) {
      const tutti_slice *slice = tutti_thunk_slice(thunk, i);
      replayer->starts[slice->buffer] = MIN(replayer->starts[slice->buffer], slice->offset);
      ends[slice->buffer] = MAX(ends[slice->buffer], slice->offset + slice->size);
      if (!first_in[slice->allocation]) first_in[slice->allocation] = slice->buffer + 1;
    }
  for (int i = 0; i < source->buffer_count; i++)
    tutti_plan_builder_add_buffer(replayer->builder, MAX(ends[i] - replayer->starts[i], 0));
  tutti_port *ports = tutti_arena_copy(plan->arena, source->inputs, (size_t)source->input_count, sizeof *ports);
  for (tutti_port *port = ports; port < ports + source->input_count; port++) {
    const int own = port->allocation == TUTTI_UNUSED_PORT ? -1 : first_in[port->allocation] - 1,
              buffer = own >= 0 && replayer->slice->is_needed[own] ? own : -1;
    if (buffer >= 0) replayer->starts[buffer] = 0;
    if (buffer >= 0) tutti_plan_builder_buffer(replayer->builder, buffer)->size = MAX(ends[buffer], port->shape->bytes);
    port->allocation = buffer < 0 ? TUTTI_UNUSED_PORT : tutti_plan_builder_pin(replayer->builder, buffer);
  }
  plan->inputs = ports;
  plan->output_count = 0;
}

/* Predicts the times for the new sizes. Each collective keeps its algorithm and protocol. */
static void reprice(tutti_plan *plan, const tutti_topology *topology) {
  tutti_collective *collectives =
      tutti_arena_copy(plan->arena, plan->collectives, (size_t)plan->collective_count, sizeof *collectives);
  tutti_transfer *transfers =
      tutti_arena_copy(plan->arena, plan->transfers, (size_t)plan->transfer_count, sizeof *transfers);
  g_autoptr(tutti_cost_cache) cost_cache = tutti_cost_cache_create(topology);
  plan->collectives = collectives;
  plan->transfers = transfers;
  plan->topology = tutti_arena_strdup(plan->arena, topology->name);
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++) {
    if (thunk->kind == TUTTI_THUNK_SEND) {
      tutti_transfer *send = &transfers[thunk->transfer];
      send->bytes = thunk->inputs->size;
      const tutti_candidate priced =
          tutti_fastest_candidate(cost_cache, plan->group_sets[send->groups], send->pairs,
                                  (tutti_cost_query){.op = TUTTI_PERMUTE, .bytes = send->bytes});
      send->time_us = priced.time_us;
      send->traffic = (tutti_traffic_bytes){priced.bytes_inside, priced.bytes_between};
    }
    if (thunk->kind != TUTTI_THUNK_START) continue;
    tutti_collective *each = &collectives[thunk->start.collective];
    each->bytes = 0;
    for (int i = 0; i < thunk->output_count; i++) each->bytes += MAX(thunk->inputs[i].size, thunk->outputs[i].size);
    const tutti_candidate priced =
        tutti_fastest_candidate(cost_cache, plan->group_sets[each->groups], each->pairs,
                                (tutti_cost_query){.op = each->op,
                                                   .bytes = each->bytes,
                                                   .algorithm = each->algorithm,
                                                   .protocol = each->protocol,
                                                   .has_dynamic_root = each->has_dynamic_root});
    each->channels = priced.channels;
    each->time_us = priced.time_us + (each->is_packed ? tutti_packing_us(topology, each->bytes) : 0);
    each->traffic = (tutti_traffic_bytes){priced.bytes_inside, priced.bytes_between};
  }
}

static void write_notes(const replayer *replayer) {
  tutti_plan *plan = replayer->builder->plan;
  const char **notes = tutti_arena_new(plan->arena, const char *, 3), *first = NULL;
  int zeroed = 0;
  for (int i = replayer->source->thunk_count - 1; i >= 0; i--)
    if (replayer->actions[i] == ZEROED) first = replayer->source->thunks[i].name, zeroed++;
  plan->notes = notes;
  plan->first_fallback = plan->fallback_count = 0;
  plan->note_count = 0;
  if (replayer->options.scale != 1)
    notes[plan->note_count++] = tutti_arena_printf(plan->arena, "sizes are scaled by %g", replayer->options.scale);
  if (replayer->options.most_trips)
    notes[plan->note_count++] =
        tutti_arena_printf(plan->arena, "loops stop after %" PRId64 " trip%s", replayer->options.most_trips,
                           tutti_plural(replayer->options.most_trips));
  if (zeroed)
    notes[plan->note_count++] = tutti_arena_printf(
        plan->arena, "predicates or offsets depend on %d skipped result%s, such as %s; zeros are used instead", zeroed,
        tutti_plural(zeroed), first);
}

static tutti_error *complete_options(const tutti_plan *source, tutti_replay_options *options,
                                     tutti_topology **out_assumed) {
  TUTTI_TRY(TUTTI_CHECK_RESERVED(options));
  if (!(options->scale >= 0 && options->scale <= 1) || options->most_trips < 0)
    return tutti_invalid("expected a scale from 0 to 1, and no negative count of trips");
  if (options->scale == 0) options->scale = 1;
  if (!options->topology && g_strv_contains(tutti_topology_presets(), source->topology)) {
    TUTTI_TRY(tutti_topology_load(source->topology, out_assumed));
    options->topology = *out_assumed;
  }
  return tutti_topology_or_default(&options->topology, out_assumed);
}

tutti_error *tutti_plan_create_replay(const tutti_plan *source, const tutti_replay_options *options,
                                      tutti_plan **out_plan) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  *out_plan = NULL;
  tutti_replay_options given = options ? *options : (tutti_replay_options){0};
  g_autoptr(tutti_topology) assumed = NULL;
  TUTTI_TRY(complete_options(source, &given, &assumed));
  g_autoptr(tutti_plan) plan = tutti_plan_derive(source);
  plan->optimization = NULL;
  plan->measured = NULL;
  plan->tutti_step_us = 0;
  g_auto(tutti_plan_builder) builder = tutti_plan_builder_begin(plan);
  g_autoptr(tutti_evaluator) evaluator = tutti_evaluator_create();
  g_auto(tutti_matching) matching = tutti_match_transfers(source);
  g_auto(tutti_def_use) slice =
      tutti_def_use_create(source->thunk_count, source->buffer_count + source->transfer_count);
  g_autofree action *actions = g_new0(action, source->thunk_count + 1);
  g_autofree int64_t *starts = g_new0(int64_t, source->buffer_count + 1);
  g_autofree int *new_index = g_new0(int, source->thunk_count + 1);
  const replayer replayer = {source, given, &builder, evaluator, &matching, &slice, actions, starts};
  decide_actions(&replayer);
  copy_buffers(&replayer);
  if (!evaluates_dynamic_sizes(&replayer)) plan->refusal = NULL; /* A replay has no outputs that could be wrong. */
  for (int i = 0; i < source->thunk_count; new_index[++i] = (int)builder.thunks->len) add_thunk(&replayer, i);
  tutti_plan_builder_renumber(&builder, new_index);
  TUTTI_TRY(tutti_assign_buffers(&builder));
  reprice(plan, given.topology);
  write_notes(&replayer);
  TUTTI_TRY(tutti_plan_verify(plan));
  tutti_bound_replayed_loops(plan, source);
  TUTTI_TRY(tutti_price_step(plan, given.topology));
  *out_plan = g_steal_pointer(&plan);
  return NULL;
}
