/* Rewrites the special forms of XLA's clients and back ends as ordinary instructions, before they are verified. */
#include "hlo_json/opcode_spelling.h"
#include "hlo_json/readers.h"

/* The instruction keeps its name, position, operands and users. */
static void change_opcode(tutti_instruction *instruction, tutti_opcode code) {
  instruction->opcode = tutti_opcode_name(code);
  instruction->code = instruction->stem = code;
  instruction->kind = tutti_opcode_classify(instruction->opcode, &(tutti_op){0});
  instruction->callee_count = instruction->attribute_count = 0;
  instruction->reducer = TUTTI_OPCODE_UNKNOWN;
  instruction->has_unknown_attributes = false;
}

/* Appends an instruction. tutti_module_sort() later moves it before its first user. */
static tutti_instruction *append_instruction(const tutti_instruction *model, const char *name, tutti_opcode code,
                                             void *const *operands, guint count) {
  tutti_instruction *added = tutti_computation_add(model->parent, name, tutti_opcode_name(code));
  added->line = model->line;
  added->column = model->column;
  tutti_instruction_set_operands(added, operands, count);
  return added;
}

static bool has_ordering_operand(const tutti_instruction *instruction) {
  if (!tutti_is_collective(instruction)) return false;
  if (instruction->stem != TUTTI_OPCODE_ALL_GATHER && instruction->stem != TUTTI_OPCODE_REDUCE_SCATTER) return false;
  const int count = instruction->operand_count;
  const tutti_shape *result = tutti_result_shape(instruction);
  if (count < 2 || !result || !tutti_shape_is_tuple(result) || result->rank != count) return false;
  return !tutti_shape_is_tuple(result->members[count - 1]) && result->members[count - 1]->rank == 0;
}

/* PyTorch/XLA orders its collectives through a last scalar operand, which has no dimension to gather or scatter. The
 * scalar becomes a control predecessor, and passes through an opt-barrier together with the results. */
static tutti_error *split_off_ordering_operand(tutti_instruction *written) {
  tutti_arena *arena = tutti_arena_of(written);
  const int count = written->operand_count - 1;
  tutti_instruction *collective = append_instruction(written, written->name, written->code, NULL, 0);
  const int index = collective->index;
  *collective = *written;
  collective->index = index;
  collective->operand_count--;
  collective->predecessor_count++;
  collective->shape = written->shape->members[0];
  if (count > 1) TUTTI_TRY(tutti_shape_tuple(arena, written->shape->members, count, &collective->shape));
  g_autoptr(GPtrArray) members = g_ptr_array_new();
  for (int i = 0; count > 1 && i < count; i++) {
    tutti_instruction *element = append_instruction(written, tutti_arena_printf(arena, "%.200s#%d", written->name, i),
                                                    TUTTI_OPCODE_GET_TUPLE_ELEMENT, (void **)&collective, 1);
    element->number = i;
    g_ptr_array_add(members, element);
  }
  if (count == 1) g_ptr_array_add(members, collective);
  g_ptr_array_add(members, written->operands[count]);
  void *tuple = append_instruction(written, written->name, TUTTI_OPCODE_TUPLE, members->pdata, members->len);
  change_opcode(written, TUTTI_OPCODE_OPT_BARRIER);
  tutti_instruction_set_operands(written, &tuple, 1);
  written->predecessor_count = 0;
  return NULL;
}

/* XLA's mixed precision lets an instruction also convert between float types. TPU programs do that. */
static bool changes_precision(const tutti_instruction *instruction) {
  const tutti_shape *from = instruction->operand_count == 1 ? instruction->operands[0]->shape : NULL,
                    *to = instruction->shape;
  return from && to && from->type != to->type && tutti_kind_of(from->type) == TUTTI_KIND_FLOAT &&
         tutti_kind_of(to->type) == TUTTI_KIND_FLOAT;
}

static tutti_error *convert_before(tutti_instruction *instruction) {
  tutti_arena *arena = tutti_arena_of(instruction);
  tutti_instruction *convert =
      append_instruction(instruction, instruction->name, TUTTI_OPCODE_CONVERT, (void **)instruction->operands, 1);
  tutti_array_spec spec = tutti_shape_spec(instruction->operands[0]->shape);
  spec.type = instruction->shape->type;
  spec.element_bits = 0;
  instruction->operands[0] = convert;
  return tutti_shape_array(arena, spec, &convert->shape);
}

static tutti_error *normalize(tutti_instruction *instruction) {
  if (!tutti_is_start(instruction) && has_ordering_operand(instruction)) return split_off_ordering_operand(instruction);
  /* XLA's parser takes a send's shape from its operand, whatever the text says. */
  if (instruction->code == TUTTI_OPCODE_SEND && !instruction->parent->json_path) instruction->shape = NULL;
  if (!changes_precision(instruction)) return NULL;
  if (instruction->kind == TUTTI_HLO_COPY && tutti_same_dims(instruction->shape, instruction->operands[0]->shape))
    change_opcode(instruction, TUTTI_OPCODE_CONVERT);
  /* Without a TPU's tiled layout, a different type here is more likely a mistake. */
  const bool only_moves = instruction->kind == TUTTI_HLO_RESHAPE || instruction->code == TUTTI_OPCODE_ALL_GATHER ||
                          instruction->code == TUTTI_OPCODE_ALL_TO_ALL ||
                          instruction->code == TUTTI_OPCODE_COLLECTIVE_PERMUTE;
  return only_moves && instruction->shape->tiled ? convert_before(instruction) : NULL;
}

static bool is_empty_tuple(const tutti_shape *shape) { return shape && tutti_shape_is_tuple(shape) && !shape->rank; }

/* Moves the start to the last update that binds operands, since it cannot begin earlier. `chain` runs from that update
 * back to the start. */
static void start_at_last_binding(tutti_instruction *const *chain, guint length) {
  tutti_instruction *binder = chain[0], *start = chain[length - 1];
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  for (guint link = length; link--;)
    for (int i = chain[link] != start; i < chain[link]->operand_count; i++)
      g_ptr_array_add(operands, chain[link]->operands[i]);
  const tutti_instruction update = *binder;
  const int count = (int)operands->len;
  for (int i = 0; i < update.predecessor_count; i++)
    g_ptr_array_add(operands, update.operands[update.operand_count + i]);
  for (int i = 0; i < start->predecessor_count; i++)
    g_ptr_array_add(operands, start->operands[start->operand_count + i]);
  *binder = *start;
  binder->index = update.index;
  tutti_instruction_set_operands(binder, operands->pdata, operands->len);
  binder->operand_count = count;
  binder->predecessor_count = (int)operands->len - count;
  for (guint link = 1; link < length; link++) {
    change_opcode(chain[link], TUTTI_OPCODE_AFTER_ALL);
    chain[link]->shape = NULL;
  }
}

/* Late binding: updates may supply the operands that a start lacks, and an update or the done its result's shape. */
static tutti_error *bind_at_start(const tutti_instruction *done, GHashTable *seen) {
  if (done->operand_count != 1 || !done->shape || !done->operands[0]->shape) return NULL;
  g_autoptr(GPtrArray) chain = g_ptr_array_new();
  guint binder = G_MAXUINT;
  tutti_instruction *link = done->operands[0];
  for (; link->kind == TUTTI_HLO_ASYNC_UPDATE && link->operand_count; link = link->operands[0]) {
    if (!g_hash_table_add(seen, link)) return NULL; /* It has two dones, which the verifier refuses. */
    if (link->operand_count > 1) binder = MIN(binder, chain->len);
    g_ptr_array_add(chain, link);
  }
  g_ptr_array_add(chain, link);
  const tutti_shape *state = done->operands[0]->shape;
  if (!tutti_is_start(link) || !tutti_shape_is_tuple(state) || state->rank < 2) return NULL;
  if (binder == G_MAXUINT && (!is_empty_tuple(tutti_result_shape(link)) || is_empty_tuple(done->shape))) return NULL;
  tutti_instruction **links = (tutti_instruction **)chain->pdata;
  binder = MIN(binder, chain->len - 1);
  if (binder < chain->len - 1) start_at_last_binding(links + binder, chain->len - binder);
  for (guint i = 0; i < binder; i++) links[i]->shape = NULL;
  const tutti_shape **members =
      tutti_arena_copy(tutti_arena_of(done), state->members, (size_t)state->rank, sizeof(void *));
  members[1] = done->shape;
  return tutti_shape_tuple(tutti_arena_of(done), members, state->rank, &links[binder]->shape);
}

/* Only the synchronous forms of these are verified and planned. A custom call's start is planned as it is written. */
static bool needs_wrapping(const tutti_instruction *start) {
  if (!tutti_is_start(start) || !tutti_result_shape(start)) return false;
  return has_ordering_operand(start) ||
         (tutti_opcode_has(start->stem, TUTTI_TRAIT_OWN_THUNK) && start->stem != TUTTI_OPCODE_CUSTOM_CALL);
}

/* Expands a shorthand such as while-start into an async-start around the synchronous instruction, as XLA's parser does.
 * The start keeps its spelling, so that its done still matches it. */
static tutti_error *wrap_in_async_start(tutti_instruction *start) {
  const tutti_shape *inputs = start->shape->members[0];
  if (!tutti_shape_is_tuple(inputs) || inputs->rank != start->operand_count)
    return tutti_invalid("shape: expected it to begin with a tuple of the %d operands", start->operand_count);
  tutti_computation *body = tutti_module_add(start->parent->module, start->name);
  body->json_path = start->parent->json_path;
  for (int i = 0; i < start->operand_count; i++) {
    tutti_instruction *parameter = tutti_computation_add(body, start->operands[i]->name, "parameter");
    parameter->number = i;
    parameter->shape = inputs->members[i];
  }
  tutti_instruction *wrapped = body->root = tutti_computation_add(body, start->name, tutti_opcode_name(start->stem));
  const tutti_instruction blank = *wrapped;
  *wrapped = *start;
  wrapped->opcode = blank.opcode;
  wrapped->code = blank.code;
  wrapped->kind = blank.kind;
  wrapped->parent = body;
  wrapped->index = blank.index;
  wrapped->shape = tutti_result_shape(start);
  wrapped->predecessor_count = 0;
  tutti_instruction_set_operands(wrapped, body->instructions->items, (guint)start->operand_count);
  const char *spelling = start->opcode;
  change_opcode(start, TUTTI_OPCODE_ASYNC_START);
  start->opcode = spelling;
  tutti_instruction_add_callee(start, "calls", body);
  return NULL;
}

tutti_error *tutti_module_normalize(tutti_module *module) {
  g_autoptr(GHashTable) updates = g_hash_table_new(NULL, NULL);
  bool has_grown = false;
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    const guint written = computation->instructions->len;
    for (guint i = 0; i < written; i++) {
      tutti_instruction *each = tutti_instruction_at(computation, i);
      TUTTI_TRY(tutti_instruction_locate(
          each, each->kind == TUTTI_HLO_DONE ? bind_at_start(each, updates) : normalize(each)));
    }
    for (guint i = 0; i < written; i++) { /* Late binding has given each start all of its operands by now. */
      tutti_instruction *each = tutti_instruction_at(computation, i);
      if (!needs_wrapping(each)) continue;
      TUTTI_TRY(tutti_instruction_locate(each, wrap_in_async_start(each)));
      has_grown = true;
    }
    has_grown |= computation->instructions->len > written;
  }
  return has_grown ? tutti_module_sort(module) : NULL;
}
