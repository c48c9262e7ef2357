#include "cost_model/compute/roofline.h"

#include "base/names.h"
#include "cost_model/compute/flops.h"
#include "cost_model/compute/memory_traffic.h"

static double peak_tflop_per_s(const tutti_compute_costs *compute, tutti_type type) {
  const tutti_type_kind kind = tutti_kind_of(type);
  const int bits = tutti_type_bits(type) / (kind == TUTTI_KIND_COMPLEX ? 2 : 1);
  if (bits > 32) return compute->f64_tflop_per_s;
  if (bits > 16 || kind == TUTTI_KIND_NONE) return compute->f32_tflop_per_s;
  if (bits > 8) return type == TUTTI_F16 ? compute->f16_tflop_per_s : compute->bf16_tflop_per_s;
  const double narrow = kind != TUTTI_KIND_FLOAT ? compute->s8_tflop_per_s
                        : bits > 4               ? compute->f8_tflop_per_s
                                                 : compute->f4_tflop_per_s;
  return narrow > 0 ? narrow : compute->bf16_tflop_per_s; /* A device without the type widens it. */
}

static double arithmetic_us(const tutti_topology *topology, double flops, tutti_type type) {
  const tutti_compute_costs *compute = &topology->compute;
  return flops > 0 ? flops / (peak_tflop_per_s(compute, type) * compute->flop_efficiency * 1e6) : 0;
}

static double kernel_us(const tutti_topology *topology, double arithmetic, double bytes) {
  const double memory = bytes / (topology->memory_gb_per_s * topology->compute.memory_efficiency * 1e3);
  return MIN(topology->compute.launch_us + MAX(arithmetic, memory), TUTTI_MAX_EFFORT);
}

tutti_effort tutti_roofline(const tutti_topology *topology, tutti_effort effort, tutti_type type) {
  effort.time_us = kernel_us(topology, arithmetic_us(topology, effort.flops, type), effort.bytes);
  return effort;
}

double tutti_packing_us(const tutti_topology *topology, int64_t bytes) {
  return kernel_us(topology, 0, 4 * (double)bytes) - kernel_us(topology, 0, 0);
}

/* Leaves *value as it is if the term has no such attribute. */
static tutti_error *read_stated(const tutti_term *term, const char *name, double *value) {
  return tutti_within(
      tutti_within(tutti_attribute_real(tutti_term_attribute(term, name), NULL, TUTTI_MAX_EFFORT, value), name),
      term->name);
}

/* tutti JSON's own opcode. */
static tutti_error *price_stated(const tutti_topology *topology, const tutti_term *term, tutti_effort *out_effort) {
  const bool is_timed = tutti_term_attribute(term, "time_us"),
             is_sized = tutti_term_attribute(term, "flops") || tutti_term_attribute(term, "bytes");
  tutti_effort effort = {is_timed || is_sized ? TUTTI_EFFORT_STATED : TUTTI_EFFORT_UNPRICED,
                         .bytes = is_timed ? 0 : tutti_term_traffic(term)};
  TUTTI_TRY(read_stated(term, "flops", &effort.flops));
  TUTTI_TRY(read_stated(term, "bytes", &effort.bytes));
  const tutti_shape *typed = term->operand_count ? tutti_first_array(term->operand_shapes[0]) : NULL;
  if (!typed) typed = tutti_first_array(term->shape);
  *out_effort = tutti_roofline(topology, effort, typed ? typed->type : TUTTI_F32);
  return read_stated(term, "time_us", &out_effort->time_us);
}

/* Marks for the compiler, which launch nothing. */
static bool is_annotation(const tutti_term *term) {
  static const char *const targets[] = {"Sharding",
                                        "SPMDFullToShardShape",
                                        "SPMDShardToFullShape",
                                        "LayoutConstraint",
                                        "annotate_device_placement",
                                        "AllocateBuffer",
                                        "AssumeGatherIndicesInBound",
                                        "ConcatBitcast",
                                        "NopReturnToken",
                                        "Noop",
                                        "PrepareAsyncCallStart",
                                        "PrepareAsyncCallDone",
                                        NULL};
  if (!tutti_term_is(term, TUTTI_OPCODE_CUSTOM_CALL)) return tutti_term_is_bitcast(term);
  g_autofree char *target = tutti_attribute_text(tutti_term_attribute(term, "custom_call_target"));
  return target && (tutti_name_index(targets, target) >= 0 || g_str_has_prefix(target, "xla.sdy."));
}

/* The effort's time is that of the arithmetic alone. Fusions may share graphs, so each is added up once. */
static tutti_effort add_arithmetic(const tutti_topology *topology, const tutti_term *term, tutti_type operand_type,
                                   GHashTable *known) {
  if (!tutti_term_is(term, TUTTI_OPCODE_FUSION) && !tutti_term_is(term, TUTTI_OPCODE_CALL)) {
    const tutti_flops own = tutti_term_flops(term);
    return (tutti_effort){own.kind, arithmetic_us(topology, own.count, operand_type ? operand_type : own.type),
                          .flops = own.count};
  }
  const tutti_graph *graph = term->callee_count ? term->callees[0] : NULL;
  if (!graph) return (tutti_effort){.kind = TUTTI_EFFORT_UNPRICED};
  const tutti_effort *earlier = g_hash_table_lookup(known, graph);
  if (earlier) return *earlier;
  tutti_effort sum = {.kind = TUTTI_EFFORT_MEMORY};
  for (int i = 0; i < graph->term_count; i++) {
    const tutti_effort part = add_arithmetic(topology, &graph->terms[i], 0, known);
    sum = (tutti_effort){MAX(sum.kind, part.kind), sum.time_us + part.time_us, .flops = sum.flops + part.flops};
  }
  g_hash_table_insert(known, (void *)graph, g_memdup2(&sum, sizeof sum));
  return sum;
}

tutti_error *tutti_price_term(const tutti_topology *topology, const tutti_term *term, tutti_type operand_type,
                              tutti_effort *out_effort) {
  *out_effort = (tutti_effort){0};
  if (tutti_term_is(term, TUTTI_OPCODE_COMPUTE)) return price_stated(topology, term, out_effort);
  if (is_annotation(term)) return NULL;
  g_autoptr(GHashTable) known = term->callee_count ? g_hash_table_new_full(NULL, NULL, NULL, g_free) : NULL;
  tutti_effort effort = add_arithmetic(topology, term, operand_type, known);
  effort.flops = MIN(effort.flops, TUTTI_MAX_EFFORT);
  effort.bytes = tutti_term_traffic(term);
  effort.time_us = kernel_us(topology, effort.time_us, effort.bytes);
  *out_effort = effort;
  return NULL;
}
