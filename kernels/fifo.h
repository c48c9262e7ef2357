/* What the FIFOs of host threads and of GPUs have in common. A step counts the slots that a FIFO has carried. */
#ifndef TUTTI_KERNELS_FIFO_H
#define TUTTI_KERNELS_FIFO_H

#include "kernels/inline.h"

enum { TUTTI_FIFO_SLOTS = 8 };

TUTTI_INLINE uint32_t tutti_ll_flag(uint64_t step, uint32_t mask) { return (uint32_t)(step + 1) & mask; }

/* A word that short messages leave alone would match again once the flag has wrapped. So twice in each cycle of flags,
 * every slot is flagged to its end. */
TUTTI_INLINE bool tutti_ll_cleans(uint64_t step, uint32_t mask) { return (~step & mask / 2) < TUTTI_FIFO_SLOTS; }

#endif
