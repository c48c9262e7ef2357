/* Digests by which things are named, and noticed to differ. They are no defence against a forger. */
#ifndef TUTTI_BASE_HASH_H
#define TUTTI_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t tutti_mix(uint64_t hash, uint64_t value) {
  hash = ((hash ^ value) + 0x9E3779B97F4A7C15) * 0xD6E8FEB86659FD93;
  return hash ^ hash >> 32;
}

static inline uint64_t tutti_mix_bytes(uint64_t hash, const void *data, size_t bytes) {
  for (size_t i = 0; i < bytes; i += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, (const char *)data + i, bytes - i < sizeof word ? bytes - i : sizeof word);
    hash = tutti_mix(hash, word);
  }
  return tutti_mix(hash, bytes);
}

static inline uint64_t tutti_mix_text(uint64_t hash, const char *text) {
  return tutti_mix_bytes(hash, text, strlen(text));
}

#endif
