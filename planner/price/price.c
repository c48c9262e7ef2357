/* Prices each thunk with the roofline model, and simulates the step. */
#include "planner/price/price.h"

#include "base/hash_set.h"
#include "cost_model/compute/power.h"
#include "cost_model/compute/roofline.h"
#include "planner/price/cpu_module.h"
#include "planner/price/device_paths.h"
#include "planner/price/fusion.h"
#include "planner/price/host_link.h"

/* Once XLA has fused and scheduled a module, each remaining instruction is one kernel. */
static bool is_compiled(const tutti_plan *plan) {
  if (plan->is_compiled_for_cpu) return true;
  for (int i = 0; plan->is_scheduled && i < plan->thunk_count; i++)
    if (plan->thunks[i].kind == TUTTI_THUNK_COMPUTE &&
        tutti_compute_op_is(plan->thunks[i].compute_op, TUTTI_OPCODE_FUSION))
      return true;
  return false;
}

static tutti_error *kernel_of(const tutti_thunk *thunk, tutti_fused fused, tutti_kernel *out_kernel) {
  if (fused.role == TUTTI_NOT_FUSED) return tutti_kernel_of(thunk, fused.operand_type, out_kernel);
  *out_kernel = fused.role == TUTTI_FUSED_ROOT ? tutti_memory_bound_kernel(fused.bytes) : (tutti_kernel){0};
  out_kernel->reduces =
      thunk->kind == TUTTI_THUNK_COMPUTE && tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_REDUCE);
  return NULL;
}

/* A product, which the thunks that share its op price only once. */
typedef struct matrix_kernel {
  const tutti_compute_op *op;
  tutti_type operand_type;
  tutti_kernel kernel;
  tutti_compute_cost cost;
  double power_load; /* At which it has that cost. */
} matrix_kernel;

static bool is_same_kernel(const void *left, const void *right) {
  const matrix_kernel *a = left, *b = right;
  return a->op == b->op && a->operand_type == b->operand_type;
}

static uint64_t hash_of(const tutti_thunk *thunk) { return tutti_hash_int(0, (uintptr_t)thunk->compute_op); }

static matrix_kernel *find_kernel(const tutti_hash_set *kernels, const tutti_thunk *thunk, tutti_fused fused) {
  if (fused.role != TUTTI_NOT_FUSED || !tutti_thunk_has_compute_op(thunk)) return NULL;
  return tutti_hash_set_find(kernels, hash_of(thunk), is_same_kernel,
                             &(matrix_kernel){thunk->compute_op, .operand_type = fused.operand_type});
}

/* Prices the kernels at the burst clock. Their times give the clock of the step, at which products are priced again. */
static tutti_error *price_kernels(tutti_plan *plan, const tutti_topology *topology) {
  g_autofree tutti_fused *fused =
      is_compiled(plan) ? g_new0(tutti_fused, plan->thunk_count + 1) : tutti_fuse_thunks(plan);
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_auto(tutti_hash_set) kernels = {0};
  tutti_thunk *thunks = (tutti_thunk *)plan->thunks;
  for (int i = 0; i < plan->thunk_count; i++) {
    const matrix_kernel *known = find_kernel(&kernels, &thunks[i], fused[i]);
    tutti_kernel kernel;
    if (!known) TUTTI_TRY(kernel_of(&thunks[i], fused[i], &kernel));
    thunks[i].compute_cost = known ? known->cost : tutti_price_kernel(topology, &kernel, 0);
    if (known || !tutti_uses_matrix_units(kernel.flops.kind)) continue;
    const matrix_kernel added = {thunks[i].compute_op, fused[i].operand_type, kernel, thunks[i].compute_cost, 0};
    tutti_hash_set_add(&kernels, hash_of(&thunks[i]), tutti_arena_copy(arena, &added, 1, sizeof added));
  }
  const double power_load = tutti_power_load(plan, topology);
  for (int i = 0; i < plan->thunk_count && power_load > 0; i++) {
    if (!tutti_uses_matrix_units(thunks[i].compute_cost.kind)) continue;
    matrix_kernel *known = find_kernel(&kernels, &thunks[i], fused[i]);
    if (known->power_load < power_load)
      known->cost = tutti_price_kernel(topology, &known->kernel, known->power_load = power_load);
    thunks[i].compute_cost = known->cost;
  }
  return NULL;
}

static tutti_error *price_cpu_kernels(tutti_plan *plan, const tutti_topology *topology) {
  g_autoptr(tutti_plan) narrowed = tutti_undo_widening(plan);
  TUTTI_TRY(price_kernels(narrowed, topology));
  for (int i = 0; i < plan->thunk_count; i++)
    ((tutti_thunk *)plan->thunks)[i].compute_cost = narrowed->thunks[i].compute_cost;
  return NULL;
}

tutti_error *tutti_price_step(tutti_plan *plan, const tutti_topology *topology) {
  TUTTI_TRY(plan->is_compiled_for_cpu ? price_cpu_kernels(plan, topology) : price_kernels(plan, topology));
  plan->memory_bytes = (int64_t)MIN(topology->memory_gib * 0x1p30, (double)TUTTI_MAX_SHAPE_BYTES);
  tutti_price_host_copies(plan, topology);
  plan->contention = topology->overlap;
  tutti_simulate_devices(plan);
  return NULL;
}
