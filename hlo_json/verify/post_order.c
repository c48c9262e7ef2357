/* Depth-first orders of instructions and of computations. There is no recursion, so long chains need no stack. */
#include "hlo_json/readers.h"

typedef enum mark { UNSEEN, OPEN, PLACED } mark;

typedef struct graph {
  /* The node that `node` needs at *position, which it advances; NULL after the last. */
  void *(*next_need)(void *node, int64_t *position);
  int *(*index_of)(void *node);
} graph;

typedef struct frame {
  void *node;
  int64_t position;
} frame;

/* Reorders `nodes` so that each follows all that it needs. Returns a node on a cycle instead, if there is one. */
static void *sort_nodes(GPtrArray *nodes, graph graph) {
  g_autofree mark *marks = g_new0(mark, nodes->len);
  g_autofree void **sorted = g_new0(void *, nodes->len);
  g_autofree frame *stack = g_new(frame, nodes->len);
  guint placed = 0;
  for (guint first = 0; first < nodes->len; first++) {
    if (marks[first] != UNSEEN) continue;
    marks[first] = OPEN;
    stack[0] = (frame){nodes->pdata[first], 0};
    for (int top = 0; top >= 0;) {
      void *need = graph.next_need(stack[top].node, &stack[top].position);
      if (!need) {
        marks[*graph.index_of(stack[top].node)] = PLACED;
        sorted[placed++] = stack[top--].node;
      } else if (marks[*graph.index_of(need)] == OPEN) {
        return need;
      } else if (marks[*graph.index_of(need)] == UNSEEN) {
        marks[*graph.index_of(need)] = OPEN;
        stack[++top] = (frame){need, 0};
      }
    }
  }
  for (guint i = 0; i < placed; i++) {
    nodes->pdata[i] = sorted[i];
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

/* As HLO text always is. */
static bool is_in_order(const tutti_computation *computation) {
  for (guint i = 0; i < computation->instructions->len; i++) {
    const tutti_instruction *each = tutti_instruction_at(computation, i);
    for (int k = 0; k < each->operand_count + each->predecessor_count; k++)
      if (each->operands[k]->index >= each->index) return false;
  }
  return true;
}

tutti_error *tutti_module_order(tutti_module *module) {
  for (guint i = 0; i < module->computations->len; i++) {
    const tutti_computation *computation = module->computations->pdata[i];
    if (is_in_order(computation)) continue;
    const tutti_instruction *cyclic = sort_nodes(computation->instructions, (graph){next_operand, instruction_index});
    if (cyclic) return tutti_instruction_locate(cyclic, tutti_invalid("the instruction depends on its own result"));
  }
  const tutti_computation *recursive = sort_nodes(module->computations, (graph){next_callee, computation_index});
  if (recursive)
    return tutti_invalid("%s: %s: the computation calls itself, directly or through others", module->file,
                         recursive->name);
  return check_call_depth(module);
}
