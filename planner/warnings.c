/* Detects modules that are not partitioned yet, or were compiled for other hardware. */
#include "planner/warnings.h"

#include <string.h>

#include "base/names.h"
#include "cost_model/topology/topology.h"
#include "hlo_json/replication.h"

static bool mentions(const tutti_instruction *instruction, const char *attribute, const char *text) {
  const tutti_span *value = tutti_instruction_attribute(instruction, attribute);
  return value && g_strstr_len(value->start, (gssize)value->length, text);
}

/* XLA's SPMD partitioner removes the sharding custom calls, and adds "_spmd" to the entry's name. */
static bool is_not_partitioned(const tutti_plan *plan, const tutti_module *module) {
  const bool may_be_unpartitioned = !plan->collective_count && !strstr(module->entry->name, "_spmd");
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++) {
      const tutti_instruction *each = tutti_instruction_at(computation, i);
      if (tutti_instruction_is(each, TUTTI_OPCODE_CUSTOM_CALL) &&
          (mentions(each, "custom_call_target", "Sharding") || mentions(each, "custom_call_target", "SPMDFull") ||
           mentions(each, "custom_call_target", "xla.sdy.")))
        return true;
      if (may_be_unpartitioned &&
          (tutti_has_tiled_sharding(each) ||
           tutti_attribute_has(tutti_instruction_attribute(each, "frontend_attributes"), "*xla.sdy.sharding")))
        return true;
    }
  }
  return false;
}

/* A module does not name its target hardware. But each compiler has its own custom calls, and TPUs use tiled
 * layouts. */
static const char *other_hardware(const tutti_module *module) {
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

const char *tutti_module_warning(const tutti_plan *plan, const tutti_module *module) {
  const char *unpartitioned =
      is_not_partitioned(plan, module)
          ? "the module is not partitioned yet, so it lacks the collectives that its shardings imply; "
            "use the dump's *after_optimizations.txt file, or compile().as_text() in JAX"
          : NULL;
  const char *target = tutti_name_index(tutti_preset_names, plan->topology) >= 0 ? other_hardware(module) : NULL;
  if (!target) return unpartitioned;
  return tutti_arena_printf(
      plan->arena,
      "%s%sthe module was compiled for %s, which no preset fits: its groups and bytes are right, but "
      "the times are those of %s",
      unpartitioned ? unpartitioned : "", unpartitioned ? "; also, " : "", target, plan->topology);
}
