/* The FLOPs of a convolution, leaving out the taps that fall on padding or between dilated elements. That matters: TPU
 * compilers write batched products as convolutions in which nearly all taps do. */
#include <string.h>

#include "cost_model/compute/flops.h"

enum { INPUT, KERNEL, OUTPUT, ARRAYS, MOST_SPATIAL = 10, MOST_TAPS_TRIED = 1 << 16 };

typedef struct labels {
  tutti_dims spatial[ARRAYS];
  int64_t kernel_output;
} labels;

/* Such as b01f_01io->b01f. */
static labels labels_from_text(const char *text) {
  labels found = {.kernel_output = -1};
  for (int array = INPUT, dim = 0; *text && array < ARRAYS; text++, dim++) {
    if (*text == '_' || *text == '>') array++, dim = -1;
    if (*text == 'o' && array == KERNEL) found.kernel_output = dim;
    if (!g_ascii_isdigit(*text)) continue;
    found.spatial[array].at[*text - '0'] = dim;
    found.spatial[array].count++;
  }
  return found;
}

static labels labels_of(const tutti_compute_op *op) {
  static const char *const keys[] = {"input_spatial_dimensions", "kernel_spatial_dimensions",
                                     "output_spatial_dimensions"};
  g_autofree char *text = tutti_attribute_text(tutti_compute_op_attribute(op, "dim_labels"));
  if (text) return labels_from_text(text);
  const tutti_span *numbers = tutti_compute_op_attribute(op, "convolution_dimension_numbers");
  labels found = {.kernel_output =
                      tutti_attribute_int_or(numbers, "kernel_output_feature_dimension", numbers ? 0 : -1)};
  for (int array = INPUT; array < ARRAYS; array++) {
    g_autoptr(tutti_error) error = tutti_attribute_list(numbers, keys[array], &found.spatial[array]);
    if (error) found.kernel_output = -1;
  }
  return found;
}

/* The share of one dimension's taps that meet an element of the input. */
static double share_of_taps(const tutti_window *window, const int64_t *sizes) {
  const double taps = (double)sizes[OUTPUT] * (double)sizes[KERNEL];
  if (taps > MOST_TAPS_TRIED) /* An input meets each output and each weight at most once. */
    return MIN(1, (double)sizes[INPUT] / (double)MAX(sizes[OUTPUT], sizes[KERNEL]));
  int met = 0;
  for (int64_t out = 0; out < sizes[OUTPUT]; out++)
    for (int64_t tap = 0; tap < sizes[KERNEL]; tap++) {
      const int64_t place = out * window->stride + tap * window->window_dilation - window->low;
      met += place >= 0 && place % window->base_dilation == 0 && place / window->base_dilation < sizes[INPUT];
    }
  return met / taps;
}

tutti_flops tutti_convolution_flops(const tutti_compute_op *op, const char *target) {
  const tutti_shape *first = tutti_array_operand(op, 0), *second = tutti_array_operand(op, 1),
                    *result = tutti_first_array(op->shape);
  if (!first || !second || !result) return TUTTI_UNKNOWN_FLOPS;
  if (!first->elements || !second->elements || !result->elements) return tutti_products(0, first, second);
  /* cuDNN describes a gradient by the forward convolution, whose output is then an operand. */
  const bool makes_input = strstr(target, "BackwardInput"), makes_kernel = strstr(target, "BackwardFilter");
  const tutti_shape *arrays[ARRAYS] = {makes_input ? result : first, makes_kernel ? result : second,
                                       makes_input    ? first
                                       : makes_kernel ? second
                                                      : result};
  const labels dims = labels_of(op);
  if (dims.kernel_output < 0 || dims.kernel_output >= arrays[KERNEL]->rank || dims.spatial[KERNEL].count > MOST_SPATIAL)
    return TUTTI_UNKNOWN_FLOPS;
  tutti_window window[MOST_SPATIAL];
  g_autoptr(tutti_error) error =
      tutti_attribute_window(tutti_compute_op_attribute(op, "window"), dims.spatial[KERNEL].count, window);
  if (error) return TUTTI_UNKNOWN_FLOPS;
  double count = (double)arrays[OUTPUT]->elements * (double)arrays[KERNEL]->elements /
                 (double)arrays[KERNEL]->dims[dims.kernel_output];
  for (int dim = 0; dim < dims.spatial[KERNEL].count; dim++) {
    int64_t sizes[ARRAYS];
    for (int array = INPUT; array < ARRAYS; array++) {
      const int64_t axis = dims.spatial[array].at[dim];
      if (dim >= dims.spatial[array].count || axis < 0 || axis >= arrays[array]->rank) return TUTTI_UNKNOWN_FLOPS;
      sizes[array] = arrays[array]->dims[axis];
    }
    count *= share_of_taps(&window[dim], sizes);
  }
  return tutti_products(count, first, second);
}
