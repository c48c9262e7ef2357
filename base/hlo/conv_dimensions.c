/* Parses a convolution's dimension numbers. */
#include "base/hlo/conv_dimensions.h"

#include <string.h>

/* Reads one part of b01f_01io->b01f. `letters` has the labels of `batch` and `feature`. XLA prints '?' for a dimension
 * that has no role, such as cuDNN's vector dimension. */
static tutti_error *read_labels(const char *labels, const char *letters, int rank, tutti_conv_dimensions *out) {
  *out = (tutti_conv_dimensions){-1, -1, {0}};
  if (strlen(labels) != (size_t)rank)
    return tutti_invalid("expected a label for each dimension of the operands and the result");
  for (int i = 0; i < rank; i++) out->spatial.count += g_ascii_isdigit(labels[i]);
  for (int i = 0; i < rank; i++) {
    const int digit = g_ascii_digit_value(labels[i]);
    if (labels[i] == '?') continue;
    if (strchr(labels + i + 1, labels[i]) || digit >= out->spatial.count || (digit < 0 && !strchr(letters, labels[i])))
      return tutti_invalid("found a stray label '%c'", labels[i]);
    *(digit >= 0 ? &out->spatial.at[digit] : labels[i] == letters[0] ? &out->batch : &out->feature) = i;
  }
  return MIN(out->batch, out->feature) < 0
             ? tutti_invalid("expected the labels %c and %c in %s", letters[0], letters[1], labels)
             : NULL;
}

static tutti_error *read_message(const tutti_span *message, int array, int rank, tutti_conv_dimensions *out) {
  static const char *const fields[TUTTI_CONV_ARRAYS][3] = {
      {"input_batch_dimension", "input_feature_dimension", "input_spatial_dimensions"},
      {"kernel_output_feature_dimension", "kernel_input_feature_dimension", "kernel_spatial_dimensions"},
      {"output_batch_dimension", "output_feature_dimension", "output_spatial_dimensions"}};
  *out = (tutti_conv_dimensions){0}; /* Protobuf leaves a zero out. */
  TUTTI_TRY(tutti_attribute_int(message, fields[array][0], 0, rank - 1, &out->batch));
  TUTTI_TRY(tutti_attribute_int(message, fields[array][1], 0, rank - 1, &out->feature));
  return tutti_attribute_dimensions(message, fields[array][2], fields[array][2], rank, &out->spatial);
}

static tutti_error *read_arrays(const char *text, const tutti_span *message, const int *ranks,
                                tutti_conv_dimensions *out) {
  g_autoptr(GString) parts = g_string_new(text);
  g_string_replace(parts, "->", "_", 1);
  g_auto(GStrv) labels = g_strsplit(parts->str, "_", TUTTI_CONV_ARRAYS);
  const bool has_labels = g_strv_length(labels) == TUTTI_CONV_ARRAYS;
  for (int i = 0; i < TUTTI_CONV_ARRAYS; i++) {
    if (ranks[i] < 2 || (!has_labels && !message))
      return tutti_invalid("expected a label for each dimension of the operands and the result");
    TUTTI_TRY(has_labels ? read_labels(labels[i], i == TUTTI_CONV_KERNEL ? "oi" : "bf", ranks[i], &out[i])
                         : read_message(message, i, ranks[i], &out[i]));
    if (out[i].spatial.count != out->spatial.count)
      return tutti_invalid("expected the same spatial dimensions in the operands and the result");
  }
  return NULL;
}

tutti_error *tutti_attribute_conv_dimensions(const tutti_attribute *attributes, int count, const int *ranks,
                                             tutti_conv_dimensions *out_dimensions) {
  g_autofree char *text = tutti_attribute_text(tutti_attribute_find(attributes, count, "dim_labels"));
  const tutti_span *message = tutti_attribute_find(attributes, count, "convolution_dimension_numbers");
  return tutti_within(read_arrays(text, message, ranks, out_dimensions), "dim_labels");
}
