/* What the FIFOs of host threads and of GPUs have in common. A step counts the slots that a FIFO has carried. */
#ifndef TUTTI_KERNELS_FIFO_H
#define TUTTI_KERNELS_FIFO_H

#include "kernels/inline.h"

enum { TUTTI_FIFO_SLOTS = 8 };

TUTTI_INLINE uint32_t tutti_ll_flag(uint64_t step, uint32_t mask) { return (uint32_t)(step + 1) & mask; }

/* Short messages leave old words at the end of a slot, and their flags would match again after a wrap. So twice in each
 * cycle of flags, the sender writes the current flag to the whole of every slot. */
TUTTI_INLINE bool tutti_ll_needs_cleanup(uint64_t step, uint32_t mask) { return (~step & mask / 2) < TUTTI_FIFO_SLOTS; }

#endif
