/* Changing the type of the elements of an array in host memory. */
#ifndef TUTTI_EVAL_CONVERT_H
#define TUTTI_EVAL_CONVERT_H

#include "thunks/plan.h"

/* Between float types, rounding to nearest even. */
void tutti_eval_convert(tutti_conversion conversion, const char *from, char *to, int64_t to_bytes);

#endif
