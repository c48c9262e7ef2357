/* Visits the module in program order, and adds each collective, send and receive to the plan. cost_model/ ranks the
 * algorithms. */
#include "planner/select/select_algorithm.h"

#include "base/names.h"
#include "cost_model/compute/roofline.h"
#include "hlo_json/opcode_spelling.h"
#include "planner/analysis/locator.h"
#include "planner/emit/signature.h"
#include "planner/select/groups.h"
#include "planner/select/reducer.h"

/* Each distinct set of groups is resolved once, however many collectives use it. */
typedef struct group_set {
  int index;
  const tutti_groups *groups;
} group_set;

typedef struct selector {
  const tutti_plan_options *options;
  tutti_cost_cache *cost_cache;
  tutti_plan *plan;
  GHashTable *by_written_groups[TUTTI_FLATTENED_ID + 1], *by_content;
  GPtrArray *group_lists;
  GArray *collectives, *transfers;
  const tutti_call_graph_info *call_graph;
  bool *visited;
  tutti_locator *locator;
} selector;

static guint hash_groups(gconstpointer groups) { return tutti_groups_hash(groups); }
static gboolean same_groups(gconstpointer a, gconstpointer b) { return tutti_groups_compare(a, b) == 0; }

static const group_set *intern_groups(selector *selector, const tutti_groups *written, tutti_group_mode mode) {
  group_set *set = g_hash_table_lookup(selector->by_written_groups[mode], written);
  if (set) return set;
  g_autoptr(tutti_arena) scratch = tutti_arena_create();
  const tutti_groups *groups = tutti_resolve_groups(scratch, written, mode, selector->options->assignment);
  set = g_hash_table_lookup(selector->by_content, groups);
  if (!set) {
    set = g_new(group_set, 1);
    *set = (group_set){(int)selector->group_lists->len, tutti_groups_clone(selector->plan->arena, groups)};
    g_ptr_array_add(selector->group_lists, (void *)set->groups);
    g_hash_table_insert(selector->by_content, (void *)set->groups, set);
  }
  g_hash_table_insert(selector->by_written_groups[mode], (void *)written, set);
  return set;
}

/* Counts the larger of one rank's input and output. `ranks` is the size of the largest group. */
static tutti_error *count_bytes(const tutti_instruction *instruction, int ranks, tutti_collective *collective) {
  const tutti_shape *result = tutti_result_shape(instruction);
  const int count = tutti_shape_is_tuple(result) ? result->rank : 1;
  const bool reduces = tutti_op_reduces(collective->op), has_flag = reduces && collective->is_gathered;
  const int64_t copies = collective->is_gathered && collective->op != TUTTI_ALL_TO_ALL ? ranks : 1;
  int64_t room = TUTTI_MAX_SHAPE_BYTES;
  for (int i = 0; i < count; i++) {
    const tutti_shape *input = instruction->operands[i]->shape,
                      *output = tutti_shape_is_tuple(result) ? result->members[i] : result;
    /* The data may be sent unpacked, and in the wider of the two types. */
    const tutti_type wider = tutti_type_bits(output->type) > tutti_type_bits(input->type) ? output->type : input->type,
                     type = reduces && !collective->is_gathered && ranks > 1 ? tutti_reduction_type(wider) : wider;
    const int64_t elements = MAX(input->elements, output->elements);
    if (elements >
        room / copies / MAX(tutti_type_size(type), tutti_type_size(reduces ? tutti_reduction_type(type) : type)) -
            has_flag)
      return tutti_invalid("the operands are larger than the limit of 2^62 bytes");
    const int64_t bytes = copies * (elements * tutti_type_size(type) + has_flag);
    room -= bytes;
    collective->bytes += type == input->type && type == output->type && !collective->is_gathered
                             ? MAX(input->bytes, output->bytes)
                             : bytes;
  }
  return NULL;
}

/* Returns whether every device's result is its own input. */
static bool is_copy(const tutti_collective *collective, const tutti_groups *groups, tutti_grid grid) {
  if (collective->scale || collective->has_dynamic_root) return false;
  if (!collective->pairs) return collective->op != TUTTI_RAGGED_ALL_TO_ALL && groups->count == tutti_grid_size(grid);
  for (int pair = 0; pair < collective->pairs->count; pair++)
    if (tutti_group(collective->pairs, pair)[0] != tutti_group(collective->pairs, pair)[1]) return false;
  return collective->pairs->count == tutti_group_size(groups, 0);
}

static tutti_candidate fastest(tutti_cost_cache *cost_cache, const tutti_plan_options *options,
                               const tutti_collective *collective, const tutti_groups *groups) {
  if (is_copy(collective, groups, options->assignment->grid))
    return tutti_price_copy(options->topology, collective->bytes);
  const tutti_cost_query query = {.op = collective->op,
                                  .bytes = collective->bytes,
                                  .library = options->library,
                                  .algorithm = options->algorithm,
                                  .protocol = options->protocol,
                                  .reproducible = options->reproducible,
                                  .has_dynamic_root = collective->has_dynamic_root};
  return tutti_fastest_candidate(cost_cache, groups, collective->pairs, query);
}

static void apply_candidate(tutti_collective *collective, tutti_candidate choice) {
  collective->algorithm = choice.algorithm;
  collective->protocol = choice.protocol;
  collective->channels = choice.channels;
  collective->time_us = choice.time_us;
  collective->traffic = (tutti_traffic_bytes){choice.bytes_inside, choice.bytes_between};
}

void tutti_reselect_algorithm(const tutti_plan *plan, const tutti_plan_options *options, tutti_cost_cache *cost_cache,
                              tutti_collective *collective) {
  apply_candidate(collective, fastest(cost_cache, options, collective, plan->group_sets[collective->groups]));
  if (collective->is_packed) collective->time_us += tutti_packing_us(options->topology, collective->bytes);
}

static const tutti_forced_algorithm *find_forced(const tutti_plan_options *options, const char *name) {
  for (int i = options->forced_count - 1; i >= 0; i--)
    if (g_strcmp0(options->forced[i].collective, name) == 0) return &options->forced[i];
  return NULL;
}

tutti_algorithm tutti_requested_algorithm(const tutti_plan_options *options, const char *name) {
  const tutti_forced_algorithm *forced = find_forced(options, name);
  return forced ? forced->algorithm : options->algorithm;
}

static tutti_error *check_forced_names(const tutti_plan_options *options, const tutti_plan *plan) {
  g_autofree const char **names = g_new0(const char *, plan->collective_count + 1);
  for (int i = 0; i < plan->collective_count; i++) names[i] = plan->collectives[i].name;
  for (const tutti_forced_algorithm *each = options->forced; each < options->forced + options->forced_count; each++)
    TUTTI_TRY(tutti_find_name("collective", names, each->collective ? each->collective : "", &(int){0}));
  return NULL;
}

static bool asks_for_nvshmem(const tutti_instruction *instruction) {
  return tutti_attribute_is(tutti_instruction_attribute(instruction, "backend_config"),
                            "collective_backend_config/backend", "NVSHMEM");
}

/* XLA's NVSHMEM back end writes directly to peers' memory, so a collective that asks for it gets one-shot or
 * two-shot. */
static tutti_candidate select_candidate(const selector *selector, const tutti_instruction *instruction,
                                        const tutti_collective *collective, const group_set *set) {
  tutti_plan_options own = *selector->options;
  own.algorithm = tutti_requested_algorithm(selector->options, collective->name);
  if (!asks_for_nvshmem(instruction) || own.algorithm)
    return fastest(selector->cost_cache, &own, collective, set->groups);
  tutti_plan_options overrides = {own.topology, own.assignment, .protocol = TUTTI_SIMPLE, .algorithm = TUTTI_ONE_SHOT};
  const tutti_candidate one_shot = fastest(selector->cost_cache, &overrides, collective, set->groups);
  if (!tutti_algorithm_supports(overrides.algorithm = TUTTI_TWO_SHOT, collective->op)) return one_shot;
  const tutti_candidate two_shot = fastest(selector->cost_cache, &overrides, collective, set->groups);
  return two_shot.time_us < one_shot.time_us ? two_shot : one_shot;
}

/* Counts the executions from the first in which any pair transfers to the last. */
static int64_t executions_within_bounds(const tutti_hlo_transfer *transfer, int64_t executions) {
  if (!transfer->bounds || executions == TUTTI_UNKNOWN_COUNT) return executions;
  int64_t first = executions, last = -1;
  for (const int64_t *pair = transfer->bounds; pair < transfer->bounds + 2 * (size_t)transfer->permute.pairs->count;
       pair += 2) {
    if (pair[0] > MIN(pair[1], executions - 1)) continue;
    first = MIN(first, pair[0]);
    last = MAX(last, MIN(pair[1], executions - 1));
  }
  return MAX(last - first + 1, 0);
}

static void add_transfer(selector *selector, const tutti_instruction *instruction) {
  const tutti_hlo_transfer *hlo = instruction->transfer;
  const group_set *set = intern_groups(selector, NULL, tutti_collective_mode(&hlo->permute));
  const tutti_shape *data = tutti_transferred_shape(instruction);
  const tutti_collective permute = {
      .op = TUTTI_PERMUTE, .pairs = hlo->permute.pairs, .bytes = data->elements * tutti_type_size(data->type)};
  const bool is_send = instruction->kind == TUTTI_HLO_SEND;
  const tutti_candidate priced =
      is_send ? fastest(selector->cost_cache, selector->options, &permute, set->groups) : (tutti_candidate){0};
  const tutti_transfer transfer = {
      instruction->name,
      is_send,
      hlo->channel,
      tutti_stream_kind_of(instruction),
      set->index,
      permute.pairs,
      hlo->bounds,
      permute.bytes,
      executions_within_bounds(hlo, selector->call_graph->executions[instruction->parent->index]),
      priced.time_us,
      tutti_locate(selector->locator, instruction),
      {priced.bytes_inside, priced.bytes_between},
      (int)selector->transfers->len,
      .signature = tutti_signature_of(selector->plan->arena, instruction, TUTTI_NO_REDUCER)};
  g_hash_table_insert(selector->call_graph->index_of, (void *)instruction,
                      GUINT_TO_POINTER(g_array_append_val(selector->transfers, transfer)->len));
}

static tutti_error *add_collective(selector *selector, const tutti_instruction *instruction, const char *name) {
  const tutti_hlo_collective *hlo = instruction->collective;
  tutti_arena *arena = selector->plan->arena;
  const tutti_group_mode mode = tutti_collective_mode(hlo);
  const group_set *set = intern_groups(selector, hlo->groups, mode);
  tutti_collective collective = {
      .name = name,
      .opcode = tutti_has_dedicated_async_opcode(hlo->op) ? instruction->opcode : tutti_op_name(hlo->op),
      .op = hlo->op,
      .mode = mode,
      .groups = set->index,
      .has_dynamic_root = hlo->has_dynamic_root,
      .pairs = hlo->pairs ? tutti_groups_clone(arena, hlo->pairs) : NULL,
      .executions = selector->call_graph->executions[instruction->parent->index],
      .channel_id = hlo->channel_id};
  if (tutti_op_reduces(hlo->op))
    collective.reducer = tutti_recognise_reducer(tutti_instruction_callee(instruction, "to_apply"));
  if (hlo->scale) collective.scale = tutti_arena_copy(arena, hlo->scale, 1, sizeof *hlo->scale);
  for (int i = 0; hlo->scale && i < instruction->operand_count - hlo->has_dynamic_root; i++)
    TUTTI_TRY(tutti_instruction_locate(
        instruction, tutti_check_scalable(collective.reducer, instruction->operands[i]->shape->type)));
  if (name != instruction->name) collective.wrapped_name = instruction->name;
  collective.signature = tutti_signature_of(arena, instruction, collective.reducer);
  if (collective.reducer == TUTTI_OTHER_REDUCER && !is_copy(&collective, set->groups, selector->plan->grid))
    tutti_gather_instead(&collective, set->groups);
  TUTTI_TRY(
      tutti_instruction_locate(instruction, count_bytes(instruction, tutti_groups_largest(set->groups), &collective)));
  apply_candidate(&collective, select_candidate(selector, instruction, &collective, set));
  collective.has_own_algorithm = asks_for_nvshmem(instruction) || find_forced(selector->options, name);
  collective.location = tutti_locate(selector->locator, instruction);
  g_array_append_val(selector->collectives, collective);
  g_hash_table_insert(selector->call_graph->index_of, (void *)instruction,
                      GUINT_TO_POINTER(selector->collectives->len));
  return NULL;
}

/* A collective that is the only work of an async-start takes the start's name. */
static tutti_error *visit(selector *selector, const tutti_computation *computation, const tutti_instruction *caller) {
  if (selector->visited[computation->index]) return NULL;
  selector->visited[computation->index] = true;
  for (guint i = 0; i < computation->instructions->len; i++) {
    const tutti_instruction *instruction = tutti_instruction_at(computation, i);
    const bool is_wrapped = caller && tutti_wrapped_collective(caller) == instruction;
    if (tutti_is_collective(instruction))
      TUTTI_TRY(add_collective(selector, instruction, is_wrapped ? caller->name : instruction->name));
    if (tutti_is_transfer(instruction)) add_transfer(selector, instruction);
    for (int k = 0; k < instruction->callee_count; k++)
      TUTTI_TRY(visit(selector, instruction->callees[k].computation, instruction));
  }
  return NULL;
}

tutti_error *tutti_select_algorithms(const tutti_module *module, const tutti_plan_options *options,
                                     const tutti_call_graph_info *call_graph, tutti_plan *plan) {
  g_autoptr(GHashTable) by_content = g_hash_table_new_full(hash_groups, same_groups, NULL, g_free);
  g_autoptr(GPtrArray) group_lists = g_ptr_array_new();
  g_autoptr(GArray) collectives = g_array_new(FALSE, FALSE, sizeof(tutti_collective));
  g_autoptr(GArray) transfers = g_array_new(FALSE, FALSE, sizeof(tutti_transfer));
  g_autofree bool *visited = g_new0(bool, module->computations->len);
  g_autoptr(tutti_cost_cache) cost_cache = tutti_cost_cache_create(options->topology);
  g_auto(tutti_locator) locator = tutti_locator_init(module, plan->arena);
  selector selector = {options,     cost_cache, plan,       {0},     by_content, group_lists,
                       collectives, transfers,  call_graph, visited, &locator};
  for (size_t mode = 0; mode < G_N_ELEMENTS(selector.by_written_groups); mode++)
    selector.by_written_groups[mode] = g_hash_table_new(NULL, NULL);
  tutti_error *error = visit(&selector, module->entry, NULL);
  for (size_t mode = 0; mode < G_N_ELEMENTS(selector.by_written_groups); mode++)
    g_hash_table_unref(selector.by_written_groups[mode]);
  plan->group_set_count = (int)group_lists->len;
  plan->group_sets = tutti_arena_copy(plan->arena, group_lists->pdata, group_lists->len, sizeof(void *));
  plan->collective_count = (int)collectives->len;
  plan->collectives = tutti_arena_keep(plan->arena, collectives);
  plan->transfer_count = (int)transfers->len;
  plan->transfers = tutti_arena_keep(plan->arena, transfers);
  return error || !options->forced_count ? error : tutti_within(check_forced_names(options, plan), module->file);
}
