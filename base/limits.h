/* Limits on input. Anything beyond one is refused with a message that names it. */
#ifndef TUTTI_BASE_LIMITS_H
#define TUTTI_BASE_LIMITS_H

#include <stdint.h>

#define TUTTI_MAX_DEVICES (1 << 20)
#define TUTTI_MAX_PROGRAM_BYTES (INT64_C(512) << 20)
#define TUTTI_MAX_CONSTANT_BYTES (INT64_C(256) << 20) /* Total of constants that may be splats. */
#define TUTTI_MAX_GROUP_IDS (1 << 26)                 /* Total over distinct groups; iota forms are short. */
#define TUTTI_MAX_INSTRUCTIONS (1 << 24)              /* After inlining calls, as is the next. */
#define TUTTI_MAX_MOVED_MEMBERS (1 << 26)             /* Tuple elements in operands and results. */
#define TUTTI_MAX_NESTING 256
#define TUTTI_MAX_SHAPE_BYTES (INT64_C(1) << 62)
#define TUTTI_MAX_RANK 64
#define TUTTI_MAX_LEAVES (1 << 24) /* Members of one tuple, at all depths. */
#define TUTTI_MAX_CHANNELS 32

/* A suffix for an out-of-range message. It names the device limit if that is the upper bound. */
static inline const char *tutti_limit_note(int64_t max) {
  return max == TUTTI_MAX_DEVICES || max == TUTTI_MAX_DEVICES - 1 ? " (the limit is 2^20 devices)" : "";
}

#endif
