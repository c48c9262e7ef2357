/* Loads and stores tiles. A tile is the few vectors that one thread holds in registers at a time.
 *
 * Every index into a tile must be a constant once loops are unrolled, or the tile would spill to scratch memory. So all
 * functions are inlined, and callers pass constants for `unroll` and similar parameters. */
#ifndef TUTTI_KERNELS_GPU_TILE_H
#define TUTTI_KERNELS_GPU_TILE_H

#include "kernels/gpu/target.h"

enum { VECTOR_BYTES = TUTTI_GPU_VECTOR_BYTES, TILE_VECTORS = 8, TILE_WORDS = TILE_VECTORS * VECTOR_WORDS };

typedef struct tile {
  uint32_t words[TILE_WORDS];
} tile;

/* Where a thread's vectors lie in a slice. They come in pairs, because of LL128. */
typedef struct tile_layout {
  int first, to_second, to_next_pair; /* In bytes. */
  int end;                            /* Of the data. */
} tile_layout;

TUTTI_INLINE int distance_to(tile_layout layout, int vector) {
  return vector / 2 * layout.to_next_pair + vector % 2 * layout.to_second;
}

TUTTI_INLINE int offset_of(tile_layout layout, int vector) { return layout.first + distance_to(layout, vector); }

TUTTI_INLINE gpu_vector vector_at(const tile *data, int vector) {
  const uint32_t *words = &data->words[(size_t)vector * VECTOR_WORDS];
  const gpu_vector result = {{words[0], words[1], words[2], words[3]}};
  return result;
}

TUTTI_INLINE void set_vector(tile *data, int vector, gpu_vector value) {
  GPU_UNROLL for (int i = 0; i < VECTOR_WORDS; i++) data->words[vector * VECTOR_WORDS + i] = value.words[i];
}

TUTTI_INLINE bool is_aligned(const char *address, int bytes) { return (uintptr_t)address % (uintptr_t)bytes == 0; }

/* A word that may alias any data. */
typedef uint32_t __attribute__((may_alias)) any_word;

/* Reads up to 16 bytes at any address, from the last to the first, shifting them in at the bottom. */
TUTTI_INLINE gpu_vector gather(const char *from, int bytes) {
  const int unit = is_aligned(from, 4) && bytes % 4 == 0 ? 4 : 1;
  uint64_t low = 0, high = 0;
  GPU_ROLLED for (int i = bytes - unit; i >= 0; i -= unit) {
    high = high << 8 * unit | low >> (64 - 8 * unit);
    low = low << 8 * unit | (unit == 4 ? *GPU_GLOBAL(const any_word, from + i) : *GPU_GLOBAL(const uint8_t, from + i));
  }
  return vector_of(low, high);
}

TUTTI_INLINE void scatter(char *to, int bytes, gpu_vector vector) {
  const int unit = is_aligned(to, 4) && bytes % 4 == 0 ? 4 : 1;
  uint64_t low = low_half(vector), high = high_half(vector);
  GPU_ROLLED for (int i = 0; i < bytes; i += unit) {
    if (unit == 4)
      *GPU_GLOBAL(any_word, to + i) = (uint32_t)low;
    else
      *GPU_GLOBAL(char, to + i) = (char)low;
    low = low >> 8 * unit | high << (64 - 8 * unit);
    high >>= 8 * unit;
  }
}

/* These take the first 16 of the `left` bytes at an address, or all that there are. */
TUTTI_INLINE gpu_vector load_some(const char *from, int left) {
  if (left >= VECTOR_BYTES && is_aligned(from, VECTOR_BYTES)) return gpu_load(from);
  return gather(from, left < VECTOR_BYTES ? left : VECTOR_BYTES);
}

TUTTI_INLINE void store_some(char *to, int left, gpu_vector vector) {
  if (left >= VECTOR_BYTES && is_aligned(to, VECTOR_BYTES))
    gpu_store(to, vector);
  else
    scatter(to, left < VECTOR_BYTES ? left : VECTOR_BYTES, vector);
}

TUTTI_INLINE bool is_whole(const char *slice, tile_layout layout, int unroll) {
  return offset_of(layout, unroll - 1) + VECTOR_BYTES <= layout.end && is_aligned(slice + layout.first, VECTOR_BYTES);
}

/* The usual case has no branch between its accesses, so that all are in flight together. Their distances from the
 * first are added to its address, not to its offset, so that constant ones cost no instruction. */
TUTTI_INLINE void load_whole_tile(tile *data, const char *slice, tile_layout layout, int unroll) {
  const char *first = slice + layout.first;
  GPU_UNROLL for (int i = 0; i < unroll; i++) set_vector(data, i, gpu_load(first + (uint32_t)distance_to(layout, i)));
}

TUTTI_INLINE void store_whole_tile(const tile *data, char *slice, tile_layout layout, int unroll) {
  char *first = slice + layout.first;
  GPU_UNROLL for (int i = 0; i < unroll; i++) gpu_store(first + (uint32_t)distance_to(layout, i), vector_at(data, i));
}

TUTTI_INLINE void load_tile(tile *data, const char *slice, tile_layout layout, int unroll) {
  if (is_whole(slice, layout, unroll)) {
    load_whole_tile(data, slice, layout, unroll);
    return;
  }
  GPU_UNROLL for (int i = 0; i < unroll; i++) {
    const int offset = offset_of(layout, i);
    set_vector(data, i, offset < layout.end ? load_some(slice + offset, layout.end - offset) : vector_of(0, 0));
  }
}

TUTTI_INLINE void store_tile(const tile *data, char *slice, tile_layout layout, int unroll) {
  if (is_whole(slice, layout, unroll)) {
    store_whole_tile(data, slice, layout, unroll);
    return;
  }
  GPU_UNROLL for (int i = 0; i < unroll; i++) {
    const int offset = offset_of(layout, i);
    if (offset < layout.end) store_some(slice + offset, layout.end - offset, vector_at(data, i));
  }
}

#endif
