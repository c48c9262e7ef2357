/* Rounding and comparing numbers. */
#ifndef TUTTI_BASE_NUMERIC_H
#define TUTTI_BASE_NUMERIC_H

#include <stdint.h>

static inline int64_t tutti_divide_up(int64_t value, int64_t step) { return (value + step - 1) / step; }
static inline int64_t tutti_round_up(int64_t value, int64_t step) { return tutti_divide_up(value, step) * step; }

#define TUTTI_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
/* For qsort() and bsearch(). */
static inline int tutti_ascending_ints(const void *a, const void *b) {
  return TUTTI_COMPARE(*(const int *)a, *(const int *)b);
}

#endif
