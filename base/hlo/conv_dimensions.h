/* A convolution's dimension numbers: HLO text's dim_labels, or protobuf's convolution_dimension_numbers. */
#ifndef TUTTI_BASE_HLO_CONV_DIMENSIONS_H
#define TUTTI_BASE_HLO_CONV_DIMENSIONS_H

#include "base/hlo/attribute.h"

enum { TUTTI_CONV_INPUT, TUTTI_CONV_KERNEL, TUTTI_CONV_OUTPUT, TUTTI_CONV_ARRAYS };

/* The dimension numbers of one array. For the kernel, `batch` is the output feature and `feature` the input feature. */
typedef struct tutti_conv_dimensions {
  int64_t batch, feature;
  tutti_dims spatial;
} tutti_conv_dimensions;

/* Fills one item for each array, and checks it against that array's rank. All have as many spatial dimensions. */
TUTTI_MUST_USE tutti_error *tutti_attribute_conv_dimensions(const tutti_attribute *attributes, int count,
                                                            const int *ranks, tutti_conv_dimensions *out_dimensions);

#endif
