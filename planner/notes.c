#include "planner/notes.h"

#include <string.h>

#include "base/names.h"

/* A count of things, and the first few distinct names among them. */
enum { MOST_NAMED = 4 };
typedef struct tally {
  int count, named;
  const char *names[MOST_NAMED + 2];
} tally;

static void count_in(tally *tally, const char *name) {
  tally->count++;
  if (tally->named > MOST_NAMED || tutti_name_index(tally->names, name) >= 0) return;
  tally->names[tally->named] = tally->named < MOST_NAMED ? name : "...";
  tally->named++;
}

/* `format` takes the count, a plural s and the names. */
static void note_tally(GPtrArray *notes, tutti_arena *arena, tally *tally, const char *format) {
  g_autofree char *names = g_strjoinv(", ", (char **)tally->names);
  if (tally->count)
    g_ptr_array_add(notes, tutti_arena_printf(arena, format, tally->count, tutti_plural(tally->count), names));
}

static bool talks_unseen(const tutti_instruction *instruction) {
  return !tutti_is_collective(instruction) && !tutti_is_transfer(instruction) && !tutti_is_host_transfer(instruction) &&
         (tutti_name_index((const char *[]){"send", "recv", NULL}, instruction->opcode) >= 0 ||
          tutti_instruction_attribute(instruction, "replica_groups") ||
          tutti_instruction_attribute(instruction, "source_target_pairs"));
}

static void note_what_is_left_out(GPtrArray *notes, const tutti_plan *plan, const tutti_module *module) {
  tally computed = {0}, talking = {0};
  for (int i = 0; i < plan->thunk_count; i++)
    if (plan->thunks[i].kind == TUTTI_THUNK_COMPUTE) count_in(&computed, plan->thunks[i].term->opcode);
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++)
      if (talks_unseen(tutti_instruction_at(computation, i)))
        count_in(&talking, tutti_instruction_at(computation, i)->opcode);
  }
  note_tally(notes, plan->arena, &computed, "the total leaves out %d compute thunk%s: %s");
  note_tally(notes, plan->arena, &talking, "the total leaves out %d communicating instruction%s: %s");
}

/* Loops that do not talk do not change the total. */
static void note_loops(GPtrArray *notes, tutti_arena *arena, const tutti_survey *survey) {
  tally by_source[TUTTI_TRIPS_UNKNOWN + 1] = {0};
  for (guint i = 0; i < survey->loops->len; i++) {
    const tutti_loop *loop = &g_array_index(survey->loops, tutti_loop, i);
    const tutti_instruction *instruction = loop->instruction;
    bool talks = loop->source == TUTTI_TRIPS_GIVEN;
    for (int k = 0; k < instruction->callee_count; k++)
      talks |= survey->talks[instruction->callees[k].computation->index];
    if (talks)
      count_in(&by_source[loop->source],
               loop->trips < 0 ? instruction->name
                               : tutti_arena_printf(arena, "%s x %" PRId64, instruction->name, loop->trips));
  }
  note_tally(notes, arena, &by_source[TUTTI_TRIPS_DERIVED],
             "trip counts are derived from the counters of %d loop%s: %s");
  note_tally(notes, arena, &by_source[TUTTI_TRIPS_GIVEN], "trip counts are as given for %d loop%s: %s");
  note_tally(notes, arena, &by_source[TUTTI_TRIPS_UNKNOWN],
             "the total counts one trip of %d loop%s of unknown length, which --trip-count supplies: %s");
}

static bool mentions(const tutti_instruction *instruction, const char *attribute, const char *text) {
  const tutti_span *value = tutti_instruction_attribute(instruction, attribute);
  return value && g_strstr_len(value->start, (gssize)value->length, text);
}

/* The partitioner removes the calls that ask for a sharding, and renames the entry. */
static bool is_not_partitioned(const tutti_plan *plan, const tutti_module *module) {
  const bool may_be_whole = !plan->collective_count && !strstr(module->entry->name, "_spmd");
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++) {
      const tutti_instruction *each = tutti_instruction_at(computation, i);
      if (mentions(each, "custom_call_target", "Sharding") || mentions(each, "custom_call_target", "SPMDFull") ||
          mentions(each, "custom_call_target", "xla.sdy."))
        return true;
      if (may_be_whole && (mentions(each, "sharding", "devices=") || mentions(each, "sharding", "OTHER") ||
                           mentions(each, "frontend_attributes", "xla.sdy.sharding")))
        return true;
    }
  }
  return false;
}

void tutti_write_notes(tutti_plan *plan, const tutti_module *module, const tutti_survey *survey,
                       bool topology_is_assumed, tutti_algorithm wanted) {
  tutti_arena *arena = plan->arena;
  g_autoptr(GPtrArray) notes = g_ptr_array_new();
  int free_choices = 0;
  for (int i = 0; i < plan->collective_count; i++)
    free_choices += wanted && plan->collectives[i].algorithm != wanted && plan->collectives[i].algorithm != TUTTI_COPY;
  if (topology_is_assumed)
    g_ptr_array_add(notes,
                    tutti_arena_printf(arena, "times assume the %s preset; --topology picks another", plan->topology));
  if (module->grid_is_inferred)
    g_ptr_array_add(notes, "the device counts are inferred from the collectives; --replicas and --partitions set them");
  if (free_choices)
    g_ptr_array_add(notes, tutti_arena_printf(arena, "%s does not apply to %d collective%s, which chose freely",
                                              tutti_algorithm_name(wanted), free_choices, tutti_plural(free_choices)));
  note_loops(notes, arena, survey);
  note_what_is_left_out(notes, plan, module);
  plan->note_count = (int)notes->len;
  plan->notes = tutti_arena_copy(arena, notes->pdata, notes->len, sizeof(char *));
  if (is_not_partitioned(plan, module))
    plan->warning =
        "the module is not partitioned yet, so it lacks the collectives that its shardings imply; use the dump's "
        "*after_optimizations.txt file, or compile().as_text() in JAX";
}
