/* Tables of the valid keys for each opcode. */
#include "hlo_json/json/keys.h"

/* clang-format off */
#define COMMON \
    "name", "op", "shape", "operands", "metadata", "backend_config", "frontend_attributes", "sharding", \
    "control-predecessors"
#define GROUPED COMMON, "channel_id", "replica_groups", "constrain_layout"
#define REDUCING GROUPED, "use_global_device_ids", "reduce", "to_apply", "prescale", "postscale"

static const char *const *const collective_keys[] = {
    [TUTTI_ALL_REDUCE] = (const char *const[]){REDUCING, NULL},
    [TUTTI_ALL_GATHER] = (const char *const[]){GROUPED, "use_global_device_ids", "dimensions", NULL},
    [TUTTI_REDUCE_SCATTER] = (const char *const[]){REDUCING, "dimensions", NULL},
    [TUTTI_ALL_TO_ALL] = (const char *const[]){GROUPED, "dimensions", NULL},
    [TUTTI_RAGGED_ALL_TO_ALL] = (const char *const[]){GROUPED, NULL},
    [TUTTI_PERMUTE] = (const char *const[]){COMMON, "channel_id", "source_target_pairs", NULL},
    [TUTTI_BROADCAST] = (const char *const[]){GROUPED, "has_dynamic_root", NULL},
    [TUTTI_REDUCE] = (const char *const[]){REDUCING, "has_dynamic_root", NULL},
};

/* The attributes of all opcodes that the reader does not interpret, and tutti JSON's keys for loops and compute. */
static const char *const uninterpreted_keys[] = {
    COMMON, "algorithm", "api_version", "async_execution_thread", "batch_group_count", "body", "branch_computations",
    "bytes", "called_computations", "calls", "channel_id", "collapsed_slice_dims", "condition",
    "custom_call_has_side_effect", "custom_call_target", "delta", "dim_labels", "dimensions", "direction",
    "distribution", "dynamic_slice_sizes", "epsilon", "exponent_bits", "false_computation", "feature_group_count",
    "feature_index", "fft_length", "fft_type", "flops", "index_vector_dim", "indices_are_sorted", "infeed_config",
    "input_batching_dims", "inserted_window_dims", "iota_dimension", "is_host_transfer", "is_stable", "k", "kind",
    "largest", "left_side", "lhs_batch_dims", "lhs_contracting_dims", "lhs_ragged_dims", "lower", "mantissa_bits",
    "offset_dims", "operand_batching_dims", "operand_layout_constraints", "operand_precision", "outfeed_config",
    "outfeed_shape", "output_to_operand_aliasing", "padding", "reduce", "rhs_batch_dims", "rhs_contracting_dims",
    "rhs_group_dims", "scatter", "scatter_dims_to_operand_dims", "scatter_indices_batching_dims", "select", "slice",
    "slice_sizes", "source_target_pairs", "start_index_map", "start_indices_batching_dims", "time_us", "to_apply",
    "transpose_a", "trip_count", "true_computation", "type", "unique_indices", "unit_diagonal", "update_window_dims",
    "validation", "window", NULL};
/* clang-format on */

tutti_error *tutti_check_instruction_keys(tutti_node node, const tutti_instruction *instruction) {
  if (tutti_is_collective(instruction)) return tutti_node_only_keys(node, collective_keys[instruction->collective->op]);
  switch (instruction->kind) {
    case TUTTI_HLO_OTHER:
    case TUTTI_HLO_ASYNC_START: return tutti_node_only_keys(node, uninterpreted_keys);
    case TUTTI_HLO_PARAMETER: return tutti_node_only_keys(node, (const char *[]){COMMON, "parameter_number", NULL});
    case TUTTI_HLO_CONSTANT: return tutti_node_only_keys(node, (const char *[]){COMMON, "value", NULL});
    case TUTTI_HLO_GET_TUPLE_ELEMENT: return tutti_node_only_keys(node, (const char *[]){COMMON, "index", NULL});
    default: return tutti_node_only_keys(node, (const char *[]){COMMON, NULL});
  }
}
