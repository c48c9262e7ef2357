/* Non-cryptographic hashes, used to identify things and to detect differences. */
#ifndef TUTTI_BASE_HASH_H
#define TUTTI_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t tutti_hash_int(uint64_t hash, uint64_t value) {
  hash = ((hash ^ value) + 0x9E3779B97F4A7C15) * 0xD6E8FEB86659FD93;
  return hash ^ hash >> 32;
}

static inline uint64_t tutti_hash_bytes(uint64_t hash, const void *data, size_t bytes) {
  const unsigned char *at = data, *end = at + bytes;
  uint64_t word;
  for (; (size_t)(end - at) >= sizeof word; at += sizeof word) {
    memcpy(&word, at, sizeof word);
    hash = tutti_hash_int(hash, word);
  }
  if (at == end) return tutti_hash_int(hash, bytes);
  if (bytes > sizeof word) { /* Load the tail as one overlapping word. */
    memcpy(&word, end - sizeof word, sizeof word);
    word >>= 8 * (sizeof word - (size_t)(end - at));
  } else {
    for (word = 0; end > at;) word = word << 8 | *--end;
  }
  return tutti_hash_int(tutti_hash_int(hash, word), bytes);
}

static inline uint64_t tutti_hash_text(uint64_t hash, const char *text) {
  return tutti_hash_bytes(hash, text, strlen(text));
}

#endif
