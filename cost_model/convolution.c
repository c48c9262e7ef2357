/* The FLOPs of a convolution, leaving out the taps that fall on padding or between dilated elements. That matters: TPU
 * compilers write batched products as convolutions in which nearly all taps do. */
#include <string.h>

#include "cost_model/config.h"
#include "cost_model/flops.h"

enum { INPUT, KERNEL, OUTPUT, ARRAYS, MOST_SPATIAL = 10, MOST_TAPS_TRIED = 1 << 16 };

typedef struct labels {
  tutti_int_list spatial[ARRAYS];
  int64_t kernel_output;
} labels;

/* Such as b01f_01io->b01f. */
static labels labels_from_text(const char *text) {
  labels found = {.kernel_output = -1};
  for (int array = INPUT, dim = 0; *text && array < ARRAYS; text++, dim++) {
    if (*text == '_' || *text == '>') array++, dim = -1;
    if (*text == 'o' && array == KERNEL) found.kernel_output = dim;
    if (!g_ascii_isdigit(*text)) continue;
    found.spatial[array].items[*text - '0'] = dim;
    found.spatial[array].count++;
  }
  return found;
}

static labels labels_of(const tutti_term *term) {
  static const char *const keys[] = {"inputspatialdimensions", "kernelspatialdimensions", "outputspatialdimensions"};
  g_autofree char *text = tutti_attribute_text(tutti_term_attribute(term, "dim_labels"));
  if (text) return labels_from_text(text);
  g_autofree char *numbers = tutti_config_of(term, "convolution_dimension_numbers");
  const double output = tutti_config_number(numbers, "kerneloutputfeaturedimension", *numbers ? 0 : -1);
  labels found = {.kernel_output = (int64_t)CLAMP(output, -1, TUTTI_MAX_RANK)};
  for (int array = INPUT; array < ARRAYS; array++)
    found.spatial[array] = tutti_int_list_of(tutti_config_value(numbers, keys[array]));
  return found;
}

/* The first number for one dimension in a part of {size=3x3 stride=2x2 pad=1_1x1_1}. */
static int64_t window_part(const char *window, const char *key, int dim, int64_t least, int64_t absent) {
  const char *at = window ? strstr(window, key) : NULL;
  if (!at) return absent;
  for (at += strlen(key); dim > 0 && *at && *at != ' '; at++) dim -= *at == 'x';
  const int64_t value = dim ? absent : g_ascii_strtoll(at, NULL, 10);
  return CLAMP(value, least, INT32_MAX);
}

/* The share of one dimension's taps that meet an element of the input. */
static double share_of_taps(const char *window, int dim, const int64_t *sizes) {
  const double taps = (double)sizes[OUTPUT] * (double)sizes[KERNEL];
  if (taps > MOST_TAPS_TRIED) /* An input meets each output and each weight at most once. */
    return MIN(1, (double)sizes[INPUT] / (double)MAX(sizes[OUTPUT], sizes[KERNEL]));
  const int64_t stride = window_part(window, "stride=", dim, 1, 1),
                padding = window_part(window, "pad=", dim, INT32_MIN, 0),
                input_step = window_part(window, "lhs_dilate=", dim, 1, 1),
                kernel_step = window_part(window, "rhs_dilate=", dim, 1, 1);
  int met = 0;
  for (int64_t out = 0; out < sizes[OUTPUT]; out++)
    for (int64_t tap = 0; tap < sizes[KERNEL]; tap++) {
      const int64_t place = out * stride + tap * kernel_step - padding;
      met += place >= 0 && place % input_step == 0 && place / input_step < sizes[INPUT];
    }
  return met / taps;
}

tutti_flops tutti_convolution_flops(const tutti_term *term, const char *target) {
  const tutti_shape *first = tutti_array_operand(term, 0), *second = tutti_array_operand(term, 1),
                    *result = tutti_first_array(term->shape);
  if (!first || !second || !result) return TUTTI_UNKNOWN_FLOPS;
  if (!first->elements || !second->elements || !result->elements) return tutti_products(0, first, second);
  /* cuDNN describes a gradient by the forward convolution, whose output is then an operand. */
  const bool makes_input = strstr(target, "BackwardInput"), makes_kernel = strstr(target, "BackwardFilter");
  const tutti_shape *arrays[ARRAYS] = {makes_input ? result : first, makes_kernel ? result : second,
                                       makes_input    ? first
                                       : makes_kernel ? second
                                                      : result};
  const labels dims = labels_of(term);
  if (dims.kernel_output < 0 || dims.kernel_output >= arrays[KERNEL]->rank || dims.spatial[KERNEL].count > MOST_SPATIAL)
    return TUTTI_UNKNOWN_FLOPS;
  g_autofree char *window = tutti_attribute_text(tutti_term_attribute(term, "window"));
  double count = (double)arrays[OUTPUT]->elements * (double)arrays[KERNEL]->elements /
                 (double)arrays[KERNEL]->dims[dims.kernel_output];
  for (int dim = 0; dim < dims.spatial[KERNEL].count; dim++) {
    int64_t sizes[ARRAYS];
    for (int array = INPUT; array < ARRAYS; array++) {
      const int64_t axis = dims.spatial[array].items[dim];
      if (dim >= dims.spatial[array].count || axis < 0 || axis >= arrays[array]->rank) return TUTTI_UNKNOWN_FLOPS;
      sizes[array] = arrays[array]->dims[axis];
    }
    count *= share_of_taps(window, dim, sizes);
  }
  return tutti_products(count, first, second);
}
