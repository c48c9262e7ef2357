/* Input beyond these is refused with a message that names the limit. */
#ifndef TUTTI_BASE_LIMITS_H
#define TUTTI_BASE_LIMITS_H

#include <stdint.h>

#define TUTTI_MAX_DEVICES (1 << 20)
#define TUTTI_MAX_PROGRAM_BYTES (INT64_C(512) << 20)
#define TUTTI_MAX_CONSTANT_BYTES (INT64_C(256) << 20) /* Of those that one number may fill. */
#define TUTTI_MAX_GROUP_IDS (1 << 26)                 /* In all distinct groups, which a few bytes each may spell. */
#define TUTTI_MAX_INSTRUCTIONS (1 << 24)              /* With calls written out, as is the next. */
#define TUTTI_MAX_MOVED_MEMBERS (1 << 26)             /* Of the tuples that instructions take and give. */
#define TUTTI_MAX_NESTING 256
#define TUTTI_MAX_SHAPE_BYTES (INT64_C(1) << 62)
#define TUTTI_MAX_RANK 64
#define TUTTI_MAX_LEAVES (1 << 24) /* Members of one tuple, at all depths. */
#define TUTTI_MAX_CHANNELS 32

/* For a message about a number out of range, where the range is that of device counts or ids. */
static inline const char *tutti_limit_note(int64_t most) {
  return most == TUTTI_MAX_DEVICES || most == TUTTI_MAX_DEVICES - 1 ? " (the limit is 2^20 devices)" : "";
}

#endif
