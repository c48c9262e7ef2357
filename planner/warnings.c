#include "planner/warnings.h"

#include <string.h>

#include "base/names.h"
#include "cost_model/topology/topology.h"
#include "hlo_json/replication.h"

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
      if (tutti_instruction_is(each, TUTTI_OPCODE_CUSTOM_CALL) &&
          (mentions(each, "custom_call_target", "Sharding") || mentions(each, "custom_call_target", "SPMDFull") ||
           mentions(each, "custom_call_target", "xla.sdy.")))
        return true;
      if (may_be_whole &&
          (tutti_has_tiled_sharding(each) ||
           tutti_attribute_has(tutti_instruction_attribute(each, "frontend_attributes"), "*xla.sdy.sharding")))
        return true;
    }
  }
  return false;
}

/* A module does not name its target. But each compiler has custom calls of its own, and TPUs tile their arrays. */
static const char *foreign_target(const tutti_module *module) {
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++) {
      const tutti_instruction *each = tutti_instruction_at(computation, i);
      if (each->shape->tiled) return "a TPU";
      if (!tutti_instruction_is(each, TUTTI_OPCODE_CUSTOM_CALL)) continue;
      if (mentions(each, "custom_call_target", "AwsNeuron")) return "Trainium";
      if (mentions(each, "custom_call_target", "tpu_custom_call")) return "a TPU";
    }
  }
  return NULL;
}

const char *tutti_warn_of_module(const tutti_plan *plan, const tutti_module *module) {
  const char *whole = is_not_partitioned(plan, module)
                          ? "the module is not partitioned yet, so it lacks the collectives that its shardings imply; "
                            "use the dump's *after_optimizations.txt file, or compile().as_text() in JAX"
                          : NULL;
  const char *target = tutti_name_index(tutti_preset_names, plan->topology) >= 0 ? foreign_target(module) : NULL;
  if (!target) return whole;
  return tutti_arena_printf(plan->arena,
                            "%s%sthe module was compiled for %s, which no preset fits: its groups and bytes hold, but "
                            "the times are those of %s",
                            whole ? whole : "", whole ? "; also, " : "", target, plan->topology);
}
