/* Sorts instructions and computations into post order, without recursion, which a long chain would overflow. */
#include "hlo_json/readers.h"

typedef enum visit_state { UNVISITED, VISITING, VISITED } visit_state;

typedef struct graph {
  /* Returns the dependency of `node` at *position and advances it. Returns NULL after the last. */
  void *(*next_dependency)(void *node, int64_t *position);
  int *(*index_of)(void *node);
} graph;

typedef struct frame {
  void *node;
  int64_t position;
} frame;

/* Sorts `nodes` so that each follows its dependencies. If there is a cycle, returns a node on it instead. */
static void *sort_nodes(void **nodes, guint count, graph graph) {
  g_autofree visit_state *states = g_new0(visit_state, count);
  g_autofree void **sorted = g_new0(void *, count);
  g_autofree frame *stack = g_new(frame, count);
  guint placed = 0;
  for (guint first = 0; first < count; first++) {
    if (states[first] != UNVISITED) continue;
    states[first] = VISITING;
    stack[0] = (frame){nodes[first], 0};
    for (int top = 0; top >= 0;) {
      void *dependency = graph.next_dependency(stack[top].node, &stack[top].position);
      if (!dependency) {
        states[*graph.index_of(stack[top].node)] = VISITED;
        sorted[placed++] = stack[top--].node;
      } else if (states[*graph.index_of(dependency)] == VISITING) {
        return dependency;
      } else if (states[*graph.index_of(dependency)] == UNVISITED) {
        states[*graph.index_of(dependency)] = VISITING;
        stack[++top] = (frame){dependency, 0};
      }
    }
  }
  for (guint i = 0; i < placed; i++) {
    nodes[i] = sorted[i];
    *graph.index_of(sorted[i]) = (int)i;
  }
  return NULL;
}

static void *next_operand(void *node, int64_t *position) {
  const tutti_instruction *instruction = node;
  return *position < instruction->operand_count + instruction->predecessor_count ? instruction->operands[(*position)++]
                                                                                 : NULL;
}

static int *instruction_index(void *node) { return &((tutti_instruction *)node)->index; }

/* The position is an instruction's index in the high half, and a callee's in the low half. */
static void *next_callee(void *node, int64_t *position) {
  const tutti_computation *computation = node;
  for (; *position >> 32 < computation->instructions->len; *position = (*position | UINT32_MAX) + 1) {
    const tutti_instruction *instruction = tutti_instruction_at(computation, (guint)(*position >> 32));
    if ((int)(*position & INT32_MAX) < instruction->callee_count)
      return instruction->callees[(*position)++ & INT32_MAX].computation;
  }
  return NULL;
}

static int *computation_index(void *node) { return &((tutti_computation *)node)->index; }

static tutti_error *check_call_depth(const tutti_module *module) {
  g_autofree int *depths = g_new0(int, module->computations->len);
  for (guint i = 0; i < module->computations->len; i++) {
    tutti_computation *computation = module->computations->pdata[i];
    int64_t position = 0;
    for (const tutti_computation *callee; (callee = next_callee(computation, &position));)
      depths[i] = MAX(depths[i], depths[callee->index] + 1);
    if (depths[i] > TUTTI_MAX_NESTING)
      return tutti_invalid("%s: %s: calls nest deeper than the limit of %d levels", module->file, computation->name,
                           TUTTI_MAX_NESTING);
  }
  return NULL;
}

/* HLO text is always in order. */
static bool is_in_order(const tutti_computation *computation) {
  for (guint i = 0; i < computation->instructions->len; i++) {
    const tutti_instruction *each = tutti_instruction_at(computation, i);
    for (int k = 0; k < each->operand_count + each->predecessor_count; k++)
      if (each->operands[k]->index >= each->index) return false;
  }
  return true;
}

tutti_error *tutti_module_sort(tutti_module *module) {
  for (guint i = 0; i < module->computations->len; i++) {
    const tutti_computation *computation = module->computations->pdata[i];
    if (is_in_order(computation)) continue;
    const tutti_instruction *cyclic = sort_nodes(computation->instructions->items, computation->instructions->len,
                                                 (graph){next_operand, instruction_index});
    if (cyclic) return tutti_instruction_locate(cyclic, tutti_invalid("the instruction depends on its own result"));
  }
  const tutti_computation *recursive =
      sort_nodes(module->computations->pdata, module->computations->len, (graph){next_callee, computation_index});
  if (recursive)
    return tutti_invalid("%s: %s: the computation calls itself, directly or through others", module->file,
                         recursive->name);
  return check_call_depth(module);
}
