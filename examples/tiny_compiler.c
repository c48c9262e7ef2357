/* A tiny compiler. It builds one data-parallel training step, plans it with tutti, and lowers one device's thunks to
 * its own assembly language. It links only the planner. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tutti/tutti.h"

enum { DEVICES = 4, LAYERS = 2, OUR_DEVICE = 1 };

static void check(tutti_error *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tutti_error_message(error));
  exit(1);
}

/* The opcode "compute" represents one of our kernels. Its FLOP count lets tutti overlap communication with it. */
static tutti_ref kernel(tutti_builder *builder, const char *name, int layer, tutti_ref a, tutti_ref b, double flops) {
  char numbered[32];
  snprintf(numbered, sizeof numbered, "%s%d", name, layer);
  const tutti_ref result = tutti_build(builder, numbered, "compute", "f32[1024,1024]", (tutti_ref[]){a, b}, 2);
  tutti_builder_set_number(builder, result, "flops", flops);
  return result;
}

static tutti_module *build_step(void) {
  tutti_builder *builder = tutti_builder_create("step", DEVICES, 1);
  tutti_ref weights[LAYERS], activations[LAYERS + 1], updated[LAYERS];
  activations[0] = tutti_build(builder, "batch", "parameter", "f32[1024,1024]", NULL, 0);
  for (int layer = 0; layer < LAYERS; layer++) {
    weights[layer] = tutti_build(builder, NULL, "parameter", "f32[1024,1024]", NULL, 0);
    activations[layer + 1] = kernel(builder, "forward", layer, activations[layer], weights[layer], 2e10);
  }
  tutti_ref error = activations[LAYERS];
  for (int layer = LAYERS - 1; layer >= 0; layer--) {
    const tutti_ref gradient = kernel(builder, "gradient", layer, activations[layer], error, 2e10);
    const tutti_ref sum = tutti_build_collective(builder, NULL, TUTTI_ALL_REDUCE, &gradient, 1, NULL);
    updated[layer] = kernel(builder, "update", layer, weights[layer], sum, 2e6);
    if (layer > 0) error = kernel(builder, "backward", layer, error, weights[layer], 2e10);
  }
  tutti_build(builder, "new_weights", "tuple", NULL, updated, LAYERS);
  tutti_module *module;
  check(tutti_builder_finish(builder, &module));
  tutti_builder_free(builder);
  return module;
}

static void emit_slices(const char *before, const tutti_slice *slices, int count) {
  for (int i = 0; i < count; i++) printf("%sm%d+%" PRId64, i ? ", " : before, slices[i].allocation, slices[i].offset);
}

static void emit_ends(const char *before, const tutti_end *ends, int count, const int *devices) {
  static const char *const buffers[] = {"in", "out", "scratch"};
  for (const tutti_end *end = ends; end < ends + count; end++)
    if (end->kind == TUTTI_END_FIFO)
      printf("%slink%d", end == ends ? before : ", ", devices[end->peer]);
    else
      printf("%s%s[%d]", end == ends ? before : ", ", buffers[end->buffer], end->chunk);
}

/* Our machine has links but no shared memory, so every step uses only local buffers and FIFOs. */
static void emit_collective(const tutti_plan *plan, int thunk) {
  tutti_clique_key *key;
  tutti_steps *steps;
  check(tutti_plan_clique_key(plan, thunk, OUR_DEVICE, &key));
  check(tutti_plan_steps(plan, tutti_plan_thunk(plan, thunk).collective, OUR_DEVICE, NULL, &steps));
  const tutti_steps_info info = tutti_steps_describe(steps);
  printf(" on stream %d, as rank %d of %d\n", key->stream_id, info.rank, key->size);
  for (int lane = 0; lane < info.lanes; lane++)
    for (int i = 0; i < info.step_counts[lane]; i++) {
      const tutti_step_info step = tutti_steps_at(steps, lane, i);
      emit_ends(step.source_count > 1 ? "    add  " : "    move ", step.sources, step.source_count, info.devices);
      emit_ends(" -> ", step.targets, step.target_count, info.devices);
      putchar('\n');
    }
  tutti_steps_free(steps);
  tutti_clique_key_free(key);
}

static void emit_program(const tutti_plan *plan) {
  const tutti_plan_info info = tutti_plan_describe(plan);
  printf("; %s on device %d, predicted to take %s\n", info.name, OUR_DEVICE, tutti_time_label(info.step_time_us).text);
  for (int i = 0; i < info.allocations; i++)
    printf("reserve m%d, %" PRId64 "\n", i, tutti_plan_allocation_bytes(plan, i));
  for (int i = 0; i < info.thunks; i = tutti_plan_thunk(plan, i).next) {
    const tutti_thunk_info thunk = tutti_plan_thunk(plan, i);
    printf("%-7s %s", thunk.kind == TUTTI_THUNK_COMPUTE ? "launch" : tutti_thunk_kind_name(thunk.kind), thunk.name);
    emit_slices(" ", thunk.inputs, thunk.input_count);
    emit_slices(" -> ", thunk.outputs, thunk.output_count);
    if (thunk.kind == TUTTI_THUNK_START)
      emit_collective(plan, i);
    else
      putchar('\n');
  }
}

int main(void) {
  tutti_module *module = build_step();
  tutti_topology *machine;
  tutti_plan *plan;
  check(tutti_topology_load("h100", &machine));
  const tutti_plan_options options = {
      .topology = machine, .algorithm = TUTTI_RING, .optimize = true, .memory_limit = 1 << 30};
  check(tutti_plan_create(module, &options, &plan));
  tutti_topology_free(machine);
  tutti_module_free(module);

  tutti_findings *findings = tutti_plan_find_hangs(plan);
  const bool is_safe = tutti_findings_verdict(findings) == TUTTI_VERDICT_CLEAN;
  for (int i = 0; i < tutti_findings_count(findings); i++)
    fprintf(stderr, "%s\n", tutti_findings_at(findings, i).message);
  if (is_safe) emit_program(plan);
  tutti_findings_free(findings);
  tutti_plan_free(plan);
  return !is_safe;
}
