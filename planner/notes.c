#include "planner/notes.h"

#include "base/names.h"

/* A count of instructions, and their first few distinct opcodes. */
enum { MOST_NAMED = 4 };
typedef struct tally {
  int count, named;
  const char *opcodes[MOST_NAMED + 2];
} tally;

static void count_in(tally *tally, const char *opcode) {
  tally->count++;
  if (tally->named > MOST_NAMED || tutti_name_index(tally->opcodes, opcode) >= 0) return;
  tally->opcodes[tally->named] = tally->named < MOST_NAMED ? opcode : "...";
  tally->named++;
}

static void note_tally(GPtrArray *notes, tutti_arena *arena, tally *tally, const char *what) {
  if (tally->count == 0) return;
  g_autofree char *opcodes = g_strjoinv(", ", (char **)tally->opcodes);
  g_ptr_array_add(notes, tutti_arena_printf(arena, "the total leaves out %d %s instruction%s: %s", tally->count, what,
                                            tutti_plural(tally->count), opcodes));
}

static bool talks_unseen(const tutti_instruction *instruction) {
  return !tutti_is_collective(instruction) &&
         (tutti_name_index((const char *[]){"send", "recv", NULL}, instruction->opcode) >= 0 ||
          tutti_instruction_attribute(instruction, "replica_groups") ||
          tutti_instruction_attribute(instruction, "source_target_pairs"));
}

static void note_what_is_left_out(GPtrArray *notes, const tutti_plan *plan, const tutti_module *module) {
  tally kept = {0}, talking = {0};
  for (int i = 0; i < plan->thunk_count; i++)
    if (plan->thunks[i].kind == TUTTI_THUNK_COMPUTE) count_in(&kept, plan->thunks[i].opcode);
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++)
      if (talks_unseen(tutti_instruction_at(computation, i)))
        count_in(&talking, tutti_instruction_at(computation, i)->opcode);
  }
  note_tally(notes, plan->arena, &kept, "uninterpreted");
  note_tally(notes, plan->arena, &talking, "communicating");
}

void tutti_write_notes(tutti_plan *plan, const tutti_module *module, bool topology_is_assumed, tutti_algorithm wanted) {
  tutti_arena *arena = plan->arena;
  g_autoptr(GPtrArray) notes = g_ptr_array_new();
  int unknown = 0, free_choices = 0;
  for (int i = 0; i < plan->collective_count; i++) {
    const tutti_collective *collective = &plan->collectives[i];
    unknown += collective->executions == TUTTI_UNKNOWN_COUNT;
    free_choices += wanted && collective->algorithm != wanted && collective->algorithm != TUTTI_COPY;
  }
  if (topology_is_assumed)
    g_ptr_array_add(notes,
                    tutti_arena_printf(arena, "times assume the %s preset; --topology picks another", plan->topology));
  if (module->grid_is_inferred)
    g_ptr_array_add(notes, "the device counts are inferred from the collectives; --replicas and --partitions set them");
  if (free_choices)
    g_ptr_array_add(notes, tutti_arena_printf(arena, "%s does not apply to %d collective%s, which chose freely",
                                              tutti_algorithm_name(wanted), free_choices, tutti_plural(free_choices)));
  if (unknown)
    g_ptr_array_add(notes,
                    tutti_arena_printf(arena, "the total counts once %d collective%s in loops that state no trip count",
                                       unknown, tutti_plural(unknown)));
  note_what_is_left_out(notes, plan, module);
  plan->note_count = (int)notes->len;
  plan->notes = tutti_arena_copy(arena, notes->pdata, notes->len, sizeof(char *));
}
