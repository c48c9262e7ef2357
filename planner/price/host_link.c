/* Finds the bytes that cross the host link. A compiled module has host memory in its layouts. Before XLA's offloading
 * pass, custom calls mark the copies: first JAX's annotations, and then MoveToHost and MoveToDevice. */
#include "planner/price/host_link.h"

#include <math.h>

#include "cost_model/compute/memory_traffic.h"

enum { SCALAR_BYTES = 16 };

typedef struct crossing {
  double to_host, from_host;
} crossing;

static bool is_custom_call(const tutti_thunk *thunk) {
  return thunk->kind == TUTTI_THUNK_COMPUTE && tutti_compute_op_is(thunk->compute_op, TUTTI_OPCODE_CUSTOM_CALL);
}

static bool calls(const tutti_thunk *thunk, const char *target) {
  return is_custom_call(thunk) &&
         tutti_attribute_is(tutti_compute_op_attribute(thunk->compute_op, "custom_call_target"), NULL, target);
}

static bool places_in(const tutti_thunk *thunk, const char *memory_kind) {
  return calls(thunk, "annotate_device_placement") &&
         tutti_attribute_is(tutti_compute_op_attribute(thunk->compute_op, "frontend_attributes"),
                            "_xla_buffer_placement", memory_kind);
}

static bool moves_to_host(const tutti_thunk *thunk) {
  return calls(thunk, "MoveToHost") || places_in(thunk, "pinned_host") || places_in(thunk, "unpinned_host");
}

static bool uses_host_memory(const tutti_plan *plan) {
  for (int i = 0; !plan->is_on_host && i < plan->thunk_count; i++)
    if (is_custom_call(&plan->thunks[i]) && moves_to_host(&plan->thunks[i])) return true;
  return plan->is_on_host;
}

/* The bytes of the slices in one memory. Indices and other scalars do not count. */
static double bytes_in(const tutti_plan *plan, const tutti_slice *slices, int count, bool is_on_host) {
  double bytes = 0;
  for (int i = 0; i < count; i++)
    if (tutti_slice_is_on_host(plan, slices[i]) == is_on_host && (is_on_host || slices[i].size > SCALAR_BYTES))
      bytes += (double)slices[i].size;
  return bytes;
}

/* JAX also places values on the device that are there already. Without `offloads`, all of them are. */
static crossing crossing_of(const tutti_plan *plan, const tutti_thunk *thunk, bool offloads) {
  if (!plan->is_on_host && !is_custom_call(thunk)) return (crossing){0};
  if (moves_to_host(thunk))
    return (crossing){.to_host = (double)tutti_slices_bytes(thunk->outputs, thunk->output_count)};
  if (calls(thunk, "MoveToDevice") || (offloads && places_in(thunk, "device")))
    return (crossing){.from_host = (double)tutti_slices_bytes(thunk->outputs, thunk->output_count)};
  const bool is_copy = thunk->kind == TUTTI_THUNK_COPY || thunk->kind == TUTTI_THUNK_TRANSPOSE;
  if (!plan->is_on_host || (!is_copy && thunk->kind != TUTTI_THUNK_COMPUTE) || calls(thunk, "AllocateBuffer") ||
      (!is_copy && tutti_compute_op_is_bitcast(thunk->compute_op)))
    return (crossing){0};
  const double read = bytes_in(plan, thunk->inputs, thunk->input_count, true),
               written = bytes_in(plan, thunk->outputs, thunk->output_count, true),
               device_read = bytes_in(plan, thunk->inputs, thunk->input_count, false),
               device_written = bytes_in(plan, thunk->outputs, thunk->output_count, false);
  if (read == 0 && written == 0) return (crossing){0};
  /* A slice or an update touches a part of the host's array, and as many bytes on the other side. */
  const double whole = read + written + device_read + device_written,
               traffic = is_copy ? whole : tutti_compute_op_traffic(thunk->compute_op),
               most = traffic < whole ? floor(traffic / 2) : whole;
  return (crossing){device_read > 0 || read == 0 ? MIN(written, most) : 0,
                    device_written > 0 || written == 0 ? MIN(read, most) : 0};
}

void tutti_price_host_copies(tutti_plan *plan, const tutti_topology *topology) {
  const bool offloads = uses_host_memory(plan);
  for (tutti_thunk *thunk = (tutti_thunk *)plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++) {
    const crossing crossing = crossing_of(plan, thunk, offloads);
    const double bytes = MAX(crossing.to_host, crossing.from_host); /* The link is full duplex. */
    const double bytes_per_us = topology->host_link_gb_per_s * topology->host_link_efficiency * 1e3;
    tutti_compute_cost *cost = &thunk->compute_cost;
    if (bytes > 0 && bytes_per_us > 0) {
      const double time_us = MIN(topology->compute.launch_us + bytes / bytes_per_us, TUTTI_MAX_COMPUTE_COST);
      if (cost->flops > 0 || cost->kind == TUTTI_COMPUTE_COST_STATED)
        cost->time_us = MAX(cost->time_us, time_us);
      else
        *cost = (tutti_compute_cost){
            crossing.to_host > crossing.from_host ? TUTTI_COMPUTE_COST_TO_HOST : TUTTI_COMPUTE_COST_FROM_HOST, time_us,
            .bytes = bytes};
    } else if (bytes > 0) {
      cost->kind = TUTTI_COMPUTE_COST_UNPRICED;
    }
    if (thunk->kind != TUTTI_THUNK_DONE && !tutti_thunk_crosses_host_link(thunk)) thunk->records_event = 0;
  }
}
