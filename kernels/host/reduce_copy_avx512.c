/* The sum of bf16 where the processor can round to it. With AVX2 that takes longer than moving the data, whereas the
 * other kernels gain nothing from wider registers. Only this file is compiled for AVX-512. */
#include <immintrin.h>

#include "kernels/host/kernel_table.h"
#include "kernels/inline.h"

enum { BLOCK_BYTES = sizeof(__m512i) };

typedef struct block {
  __m512 even, odd;
} block;

TUTTI_INLINE block widen(const char *from) {
  const __m512i pairs = _mm512_loadu_si512(from);
  return (block){(__m512)_mm512_slli_epi32(pairs, 16), (__m512)_mm512_and_si512(pairs, _mm512_set1_epi32(-0x10000))};
}

/* It stops before a total that is subnormal, which the instruction would flush, or a NaN, which it would keep. */
TUTTI_INLINE size_t sum_blocks(tutti_reduce_copy_args args, size_t offset) {
  enum { QUIET_NAN = 0x01, SUBNORMAL = 0x20, SIGNALLING_NAN = 0x80, UNUSUAL = QUIET_NAN | SUBNORMAL | SIGNALLING_NAN };
  const __m512i places = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  const __m512i interleaving = places | _mm512_slli_epi32(_mm512_add_epi32(places, _mm512_set1_epi32(16)), 16);
  const char *first = args.sources[0], *second = args.sources[1];
  char *target = args.targets[0], *second_target = args.targets[args.target_count > 1];
  for (; offset + BLOCK_BYTES <= args.bytes; offset += BLOCK_BYTES) {
    block total = widen(first + offset);
    for (int s = 1; s < args.source_count; s++) {
      const block next = widen((s == 1 ? second : args.sources[s]) + offset);
      total = (block){total.even + next.even, total.odd + next.odd};
    }
    if (!_kortestz_mask16_u8(_mm512_fpclass_ps_mask(total.even, UNUSUAL), _mm512_fpclass_ps_mask(total.odd, UNUSUAL)))
      break;
    const __m512i rounded = _mm512_permutexvar_epi16(interleaving, (__m512i)_mm512_cvtne2ps_pbh(total.odd, total.even));
    _mm512_storeu_si512(target + offset, rounded);
    if (args.target_count > 1) _mm512_storeu_si512(second_target + offset, rounded);
    for (int t = 2; t < args.target_count; t++) _mm512_storeu_si512(args.targets[t] + offset, rounded);
  }
  return offset;
}

void tutti_avx512_bf16_sum(const tutti_reduce_copy_args *args, size_t offset) {
  if (args->source_count == 2 && args->target_count <= 2 && !args->bypass_cache)
    offset = sum_blocks(
        (tutti_reduce_copy_args){args->sources, args->targets, 2, args->target_count == 2 ? 2 : 1, args->bytes, false},
        offset);
  else if (args->source_count > 1 && !args->bypass_cache)
    offset = sum_blocks(*args, offset);
  if (offset < args->bytes) tutti_avx2_kernels.bf16_sum(args, offset);
}
