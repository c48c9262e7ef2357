/* Packs and unpacks LL words and LL128 lines on the host. */
#include "kernels/host/ll_protocol.h"

#include <string.h>

static inline void store_word(tutti_ll_word *word, const char *data, size_t bytes, uint32_t flag) {
  uint32_t value = 0;
  memcpy(&value, data, bytes);
  atomic_store_explicit(word, (uint64_t)flag << 32 | value, memory_order_relaxed);
}

void tutti_ll_pack(tutti_ll_word *words, const char *data, size_t bytes, uint32_t flag, size_t flagged_words) {
  size_t i = 0;
  for (; bytes >= TUTTI_LL_DATA; bytes -= TUTTI_LL_DATA, data += TUTTI_LL_DATA)
    store_word(&words[i++], data, TUTTI_LL_DATA, flag);
  if (bytes) store_word(&words[i++], data, bytes, flag);
  for (; i < flagged_words; i++) store_word(&words[i], data, 0, flag);
}

static inline bool load_word(const tutti_ll_word *word, char *data, size_t bytes, uint32_t flag) {
  const uint64_t both = atomic_load_explicit(word, memory_order_relaxed);
  const uint32_t value = (uint32_t)both;
  memcpy(data, &value, bytes);
  return both >> 32 == flag;
}

bool tutti_ll_unpack(const tutti_ll_word *words, char *data, size_t bytes, uint32_t flag) {
  for (; bytes >= TUTTI_LL_DATA; bytes -= TUTTI_LL_DATA, data += TUTTI_LL_DATA)
    if (!load_word(words++, data, TUTTI_LL_DATA, flag)) return false;
  return !bytes || load_word(words, data, bytes, flag);
}

static inline void store_line(tutti_ll128_line *line, const char *data, size_t bytes, uint64_t flag) {
  memcpy(line->data, data, bytes);
  atomic_store_explicit(&line->flag, flag, memory_order_release);
}

void tutti_ll128_pack(tutti_ll128_line *lines, const char *data, size_t bytes, uint64_t flag) {
  for (; bytes >= TUTTI_LL128_DATA; bytes -= TUTTI_LL128_DATA, data += TUTTI_LL128_DATA)
    store_line(lines++, data, TUTTI_LL128_DATA, flag);
  if (bytes) store_line(lines, data, bytes, flag);
}

static inline bool load_line(const tutti_ll128_line *line, char *data, size_t bytes, uint64_t flag) {
  if (atomic_load_explicit(&line->flag, memory_order_acquire) != flag) return false;
  memcpy(data, line->data, bytes);
  return true;
}

bool tutti_ll128_unpack(const tutti_ll128_line *lines, char *data, size_t bytes, uint64_t flag) {
  for (; bytes >= TUTTI_LL128_DATA; bytes -= TUTTI_LL128_DATA, data += TUTTI_LL128_DATA)
    if (!load_line(lines++, data, TUTTI_LL128_DATA, flag)) return false;
  return !bytes || load_line(lines, data, bytes, flag);
}
