/* The LL and LL128 protocols, in which data carries its own flag, so that a receiver need not also poll a counter.
 *
 * LL: each 8-byte word is 4 bytes of data and a 4-byte flag, stored at once, so it needs no ordering.
 * LL128: each cache line is 56 bytes of data and an 8-byte flag. A CPU does not store a whole line at once, so the flag
 * goes last, with release. */
#ifndef TUTTI_KERNELS_HOST_LL_PROTOCOL_H
#define TUTTI_KERNELS_HOST_LL_PROTOCOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TUTTI_LL_DATA = 4, TUTTI_LL128_DATA = 56 };

typedef _Atomic uint64_t tutti_ll_word;

typedef struct tutti_ll128_line {
  char data[TUTTI_LL128_DATA];
  _Atomic uint64_t flag;
} tutti_ll128_line;

/* `bytes` is at least 1. Words up to `flagged_words` get the flag too, even if they carry nothing. */
void tutti_ll_pack(tutti_ll_word *words, const char *data, size_t bytes, uint32_t flag, size_t flagged_words);
void tutti_ll128_pack(tutti_ll128_line *lines, const char *data, size_t bytes, uint64_t flag);

/* These return false, with `data` partly written, if some of the message has not arrived. */
bool tutti_ll_unpack(const tutti_ll_word *words, char *data, size_t bytes, uint32_t flag);
bool tutti_ll128_unpack(const tutti_ll128_line *lines, char *data, size_t bytes, uint64_t flag);

/* Whether the end of a message has arrived: the cheap test to spin on. */
static inline bool tutti_ll_end_arrived(const tutti_ll_word *words, size_t bytes, uint32_t flag) {
  return atomic_load_explicit(&words[(bytes - 1) / TUTTI_LL_DATA], memory_order_relaxed) >> 32 == flag;
}
static inline bool tutti_ll128_end_arrived(const tutti_ll128_line *lines, size_t bytes, uint64_t flag) {
  return atomic_load_explicit(&lines[(bytes - 1) / TUTTI_LL128_DATA].flag, memory_order_relaxed) == flag;
}

#endif
