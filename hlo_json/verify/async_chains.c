/* Traces asynchronous state back to its start, and checks that each start has exactly one done. */
#include "hlo_json/verify/async_chains.h"

bool tutti_is_control_dependency(const tutti_instruction *instruction) {
  if (instruction->code != TUTTI_OPCODE_CUSTOM_CALL || !instruction->shape || instruction->shape->leaves) return false;
  g_autofree char *target = tutti_attribute_text(tutti_instruction_attribute(instruction, "custom_call_target"));
  return g_strcmp0(target, "control_dep") == 0;
}

bool tutti_forwards_state(const tutti_instruction *instruction) {
  switch (instruction->code) {
    case TUTTI_OPCODE_TUPLE:
    case TUTTI_OPCODE_GET_TUPLE_ELEMENT:
    case TUTTI_OPCODE_OPT_BARRIER:
    case TUTTI_OPCODE_ADD_DEPENDENCY:
    case TUTTI_OPCODE_DOMAIN:
    case TUTTI_OPCODE_COPY: return true;
    default: return false;
  }
}

void tutti_module_find_loops(tutti_module *module) {
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++) {
      const tutti_instruction *loop = tutti_instruction_at(computation, i);
      for (int k = 0; loop->code == TUTTI_OPCODE_WHILE && k < loop->callee_count; k++)
        if (strcmp(loop->callees[k].role, "body") == 0) loop->callees[k].computation->loop = loop;
    }
  }
}

/* XLA also lets the state pass a custom call that only annotates it, such as Sharding. */
static bool may_carry_state(const tutti_instruction *instruction) {
  return tutti_forwards_state(instruction) || instruction->code == TUTTI_OPCODE_WHILE ||
         (instruction->code == TUTTI_OPCODE_CUSTOM_CALL && instruction->operand_count == 1);
}

const tutti_instruction *tutti_async_producer(const tutti_instruction *continuation) {
  int path[TUTTI_MAX_NESTING], depth = 0; /* The shape index of the state in `at`, innermost first. */
  const tutti_instruction *at = continuation->operands[0];
  for (;;) {
    if (at->kind == TUTTI_HLO_PARAMETER && at->parent->loop) at = at->parent->loop;
    if (depth && (tutti_is_start(at) || at->kind == TUTTI_HLO_ASYNC_UPDATE)) return continuation->operands[0];
    if (!may_carry_state(at)) return at;
    if (at->kind == TUTTI_HLO_TUPLE ? depth == 0 : depth == TUTTI_MAX_NESTING) return at;
    if (at->kind == TUTTI_HLO_GET_TUPLE_ELEMENT) path[depth++] = at->number;
    const int operand = at->kind == TUTTI_HLO_TUPLE ? path[--depth] : 0;
    if (operand >= at->operand_count) return at;
    at = at->operands[operand];
  }
}

static bool is_in_flight(const tutti_instruction *instruction) {
  return tutti_is_start(instruction) || instruction->kind == TUTTI_HLO_ASYNC_UPDATE;
}

static bool has_indirect_done(const tutti_module *module) {
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++) {
      const tutti_instruction *each = tutti_instruction_at(computation, i);
      if (tutti_is_update_or_done(each) && !is_in_flight(each->operands[0])) return true;
    }
  }
  return false;
}

typedef struct chain_link {
  tutti_instruction *start; /* NULL if the chain began in another computation, or passed other instructions. */
  int continuations;
  bool is_carried;
} chain_link;

/* Records that `user` reads `value`, as an operand or as the root. A collective's result cannot be read before its
 * done. */
static tutti_error *record_use(const tutti_instruction *user, const tutti_instruction *value, bool may_carry,
                               chain_link *links) {
  chain_link *link = &links[value->index];
  if (!is_in_flight(value)) return NULL;
  link->is_carried |= may_carry && !link->continuations;
  if (!link->start) return NULL;
  link->start->is_read_in_flight = true;
  if (link->start->kind != TUTTI_HLO_COLLECTIVE_START || (may_carry && !link->continuations) ||
      tutti_is_control_dependency(user))
    return NULL;
  return tutti_instruction_locate(user,
                                  tutti_invalid("expected the done of %s, found the start itself", link->start->name));
}

static tutti_error *check_computation(const tutti_computation *computation, bool has_indirect_dones) {
  const guint count = computation->instructions->len;
  guint first = 0;
  while (first < count && !is_in_flight(tutti_instruction_at(computation, first))) first++;
  if (first == count) return NULL;
  g_autofree chain_link *links = g_new0(chain_link, count);
  for (guint i = 0; i < count; i++) {
    tutti_instruction *each = tutti_instruction_at(computation, i);
    if (tutti_is_start(each)) links[i].start = each;
    if (!tutti_is_update_or_done(each)) continue;
    links[i].start = links[each->operands[0]->index].start;
    links[each->operands[0]->index].continuations++;
  }
  for (guint i = 0; i < count; i++) {
    const tutti_instruction *user = tutti_instruction_at(computation, i);
    for (int k = 0; !tutti_is_update_or_done(user) && k < user->operand_count; k++)
      TUTTI_TRY(record_use(user, user->operands[k], has_indirect_dones && may_carry_state(user), links));
  }
  const tutti_instruction *root = computation->root;
  g_autoptr(tutti_error) returned = record_use(root, root, has_indirect_dones && computation->loop, links);
  for (guint i = 0; i < count; i++) {
    const tutti_instruction *each = tutti_instruction_at(computation, i);
    if (is_in_flight(each) && links[i].continuations != 1 && !links[i].is_carried)
      return tutti_instruction_locate(
          each, tutti_invalid("expected one done for this %s, found %d", each->opcode, links[i].continuations));
  }
  return g_steal_pointer(&returned);
}

tutti_error *tutti_check_async_chains(const tutti_module *module) {
  const bool has_indirect_dones = has_indirect_done(module);
  for (guint c = 0; c < module->computations->len; c++)
    TUTTI_TRY(check_computation(module->computations->pdata[c], has_indirect_dones));
  return NULL;
}
