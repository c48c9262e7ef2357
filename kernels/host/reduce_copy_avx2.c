/* Kernels for AVX2 and F16C. Only this file is compiled for them. Tails go to the portable kernels. */
#include <immintrin.h>

#include "kernels/host/kernel_table.h"
#include "kernels/narrow_float.h"

typedef __m256i vector;
enum { VECTOR_BYTES = sizeof(vector), UNROLL = 4 };

typedef vector operation(vector a, vector b);

/* How a type moves between memory and a register, where narrow floats are f32. */
typedef struct codec {
  size_t bytes; /* In memory, of one register's elements. */
  vector (*load)(const char *from);
  vector (*narrow)(vector totals); /* Leaves the stored form in the low `bytes`. */
  /* NULL, or quicker ways for UNROLL registers at once. The second leaves the stored form in whole registers. */
  vector (*load_nth)(const char *block, int nth);
  void (*narrow_all)(vector *totals);
  operation *scale; /* NULL, or what multiplies each total by `factor` before it is narrowed. */
  vector factor;
} codec;

TUTTI_INLINE void store(char *to, vector value, size_t bytes, bool streaming) {
  if (streaming && bytes == VECTOR_BYTES)
    _mm256_stream_si256((vector *)to, value);
  else if (streaming && bytes == VECTOR_BYTES / 2)
    _mm_stream_si128((__m128i *)to, _mm256_castsi256_si128(value));
  else if (bytes == VECTOR_BYTES)
    _mm256_storeu_si256((vector *)to, value);
  else if (bytes == VECTOR_BYTES / 2)
    _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(value));
  else
    _mm_storel_epi64((__m128i *)to, _mm256_castsi256_si128(value));
}

TUTTI_INLINE void accumulate(vector *totals, const char *block, codec codec, operation *combine, int registers,
                             bool streaming) {
  enum { AHEAD_BYTES = 2048, LINE_BYTES = 64 };
  for (size_t at = 0; streaming && at < (size_t)registers * codec.bytes; at += LINE_BYTES)
    _mm_prefetch((const char *)((uintptr_t)block + AHEAD_BYTES + at), _MM_HINT_T0);
  for (int r = 0; r < registers; r++) {
    const vector next =
        registers == UNROLL && codec.load_nth ? codec.load_nth(block, r) : codec.load(block + (size_t)r * codec.bytes);
    totals[r] = combine ? combine(totals[r], next) : next;
  }
}

TUTTI_INLINE void store_block(char *block, const vector *totals, size_t each, size_t bytes, bool streaming) {
  for (size_t r = 0; r < bytes / each; r++) store(block + r * each, totals[r], each, streaming);
}

/* Processes `registers` at a time while that many are left, and returns where it stopped. The addresses of the first
 * two sources and targets stay in registers, since most steps have no more. */
TUTTI_INLINE size_t reduce_copy_blocks(tutti_reduce_copy_args args, size_t offset, codec codec, operation *combine,
                                       int registers, bool streaming) {
  const size_t block = (size_t)registers * codec.bytes;
  const bool narrows_all = registers == UNROLL && codec.narrow_all;
  const size_t each = narrows_all ? VECTOR_BYTES : codec.bytes;
  const char *first = args.sources[0], *second = args.sources[args.source_count > 1];
  char *target = args.targets[0], *second_target = args.targets[args.target_count > 1];
  for (; offset + block <= args.bytes; offset += block) {
    vector totals[UNROLL];
    accumulate(totals, first + offset, codec, NULL, registers, streaming);
    if (combine && args.source_count > 1) accumulate(totals, second + offset, codec, combine, registers, streaming);
    for (int s = 2; combine && s < args.source_count; s++)
      accumulate(totals, args.sources[s] + offset, codec, combine, registers, streaming);
    for (int r = 0; codec.scale && r < registers; r++) totals[r] = codec.scale(totals[r], codec.factor);
    if (narrows_all) codec.narrow_all(totals);
    for (int r = 0; !narrows_all && r < registers; r++) totals[r] = codec.narrow(totals[r]);
    store_block(target + offset, totals, each, block, streaming);
    if (args.target_count > 1) store_block(second_target + offset, totals, each, block, streaming);
    for (int t = 2; t < args.target_count; t++) store_block(args.targets[t] + offset, totals, each, block, streaming);
  }
  return offset;
}

/* Streaming stores need aligned targets, and are fastest on whole lines. So they begin at the next line, if the targets
 * agree on it and no element is split. *out_head ends there. */
static bool can_stream(const tutti_reduce_copy_args *args, size_t offset, tutti_reduce_copy_args *out_head) {
  enum { LINE_BYTES = 64, LARGEST_ELEMENT = 16 };
  *out_head = *args;
  out_head->bytes = offset + -((uintptr_t)args->targets[0] + offset) % LINE_BYTES;
  uintptr_t addresses = 0;
  for (int t = 0; t < args->target_count; t++) addresses |= (uintptr_t)args->targets[t] + out_head->bytes;
  return addresses % VECTOR_BYTES == 0 && out_head->bytes % LARGEST_ELEMENT == 0 && out_head->bytes <= args->bytes;
}

TUTTI_INLINE size_t stream_blocks(const tutti_reduce_copy_args *args, size_t offset, codec codec, operation *combine) {
  offset = reduce_copy_blocks(*args, offset, codec, combine, UNROLL, true);
  _mm_sfence(); /* Streaming stores are not ordered by the release that will announce them. */
  return offset;
}

TUTTI_INLINE tutti_reduce_copy_args two_into(const tutti_reduce_copy_args *args, int targets) {
  return (tutti_reduce_copy_args){args->sources, args->targets, 2, targets, args->bytes, false};
}

TUTTI_INLINE void reduce_copy(const tutti_reduce_copy_args *args, size_t offset, codec codec, operation *combine,
                              tutti_reduce_copy_fn *tail) {
  tutti_reduce_copy_args head;
  if (args->bypass_cache && can_stream(args, offset, &head)) {
    tail(&head, offset);
    offset = stream_blocks(args, head.bytes, codec, combine);
  }
  /* Constant counts make a loop with no other branch, for the commonest steps of the commonest types. */
  if (codec.narrow_all && args->source_count == 2 && args->target_count == 1)
    offset = reduce_copy_blocks(two_into(args, 1), offset, codec, combine, UNROLL, false);
  if (codec.narrow_all && args->source_count == 2 && args->target_count == 2)
    offset = reduce_copy_blocks(two_into(args, 2), offset, codec, combine, UNROLL, false);
  if (combine || args->target_count > 1) {
    offset = reduce_copy_blocks(*args, offset, codec, combine, UNROLL, false);
    offset = reduce_copy_blocks(*args, offset, codec, combine, 1, false);
  }
  if (offset < args->bytes) tail(args, offset);
}

TUTTI_INLINE __m256 as_f32(vector value) { return _mm256_castsi256_ps(value); }
TUTTI_INLINE __m256d as_f64(vector value) { return _mm256_castsi256_pd(value); }
TUTTI_INLINE vector all(int32_t value) { return _mm256_set1_epi32(value); }
TUTTI_INLINE vector choose(vector mask, vector yes, vector no) { return _mm256_blendv_epi8(no, yes, mask); }
TUTTI_INLINE vector nan_mask(vector value) { return (vector)_mm256_cmp_ps(as_f32(value), as_f32(value), _CMP_UNORD_Q); }

TUTTI_INLINE vector load_whole(const char *from) { return _mm256_loadu_si256((const vector *)from); }
TUTTI_INLINE __m128i load_half(const char *from) { return _mm_loadu_si128((const __m128i *)from); }
TUTTI_INLINE __m128i load_bytes_as_words(const char *from) {
  return _mm_cvtepu8_epi16(_mm_loadl_epi64((const __m128i *)from));
}
TUTTI_INLINE vector load_bf16(const char *from) {
  return _mm256_slli_epi32(_mm256_cvtepu16_epi32(load_half(from)), 16);
}
/* The even elements, then the odd ones, which takes no shuffle. */
TUTTI_INLINE vector load_nth_bf16(const char *block, int nth) {
  const vector pairs = load_whole(block + (size_t)(nth / 2) * VECTOR_BYTES);
  return nth % 2 ? _mm256_and_si256(pairs, all((int32_t)0xFFFF0000)) : _mm256_slli_epi32(pairs, 16);
}
TUTTI_INLINE vector load_f16(const char *from) { return (vector)_mm256_cvtph_ps(load_half(from)); }
TUTTI_INLINE vector load_f8e5m2(const char *from) {
  return (vector)_mm256_cvtph_ps(_mm_slli_epi16(load_bytes_as_words(from), 8));
}

/* Shifted into an f16, the value is 2^8 too small, subnormals too. */
TUTTI_INLINE vector load_f8e4m3fn(const char *from) {
  const __m128i codes = load_bytes_as_words(from), last = _mm_set1_epi16(0x7F), magnitudes = _mm_and_si128(codes, last);
  const __m128i halves = _mm_slli_epi16(_mm_add_epi16(codes, _mm_xor_si128(codes, magnitudes)), 7);
  return (vector)(_mm256_cvtph_ps(_mm_or_si128(halves, _mm_cmpeq_epi16(magnitudes, last))) * 256.0F);
}

TUTTI_INLINE vector keep(vector value) { return value; }
TUTTI_INLINE vector narrow_f32(vector value) { return choose(nan_mask(value), all(TUTTI_F32_NAN), value); }

/* One comparison finds a NaN in either of two registers, and mostly there is none. */
TUTTI_INLINE void narrow_all_f32(vector *totals) {
  const __m256 nans = _mm256_or_ps(_mm256_cmp_ps(as_f32(totals[0]), as_f32(totals[1]), _CMP_UNORD_Q),
                                   _mm256_cmp_ps(as_f32(totals[2]), as_f32(totals[3]), _CMP_UNORD_Q));
  if (__builtin_expect(_mm256_movemask_ps(nans), 0))
    for (int r = 0; r < UNROLL; r++) totals[r] = narrow_f32(totals[r]);
}

TUTTI_INLINE vector narrow_f64(vector value) {
  return choose((vector)_mm256_cmp_pd(as_f64(value), as_f64(value), _CMP_UNORD_Q),
                _mm256_set1_epi64x(0x7FF8000000000000), value);
}

TUTTI_INLINE vector narrow_f16(vector value) {
  return _mm256_castsi128_si256(_mm256_cvtps_ph(as_f32(narrow_f32(value)), _MM_FROUND_TO_NEAREST_INT));
}

TUTTI_INLINE __m128i pack_words(vector codes) {
  return _mm_packus_epi32(_mm256_castsi256_si128(codes), _mm256_extracti128_si256(codes, 1));
}

TUTTI_INLINE vector round_off(vector bits, int dropped) {
  const vector half = _mm256_add_epi32(all((1 << (dropped - 1)) - 1), _mm256_srli_epi32(bits, dropped) & all(1));
  return _mm256_srli_epi32(_mm256_add_epi32(bits, half), dropped);
}

TUTTI_INLINE vector narrow_bf16(vector value) {
  return _mm256_castsi128_si256(pack_words(round_off(narrow_f32(value), 16)));
}

/* Rounds 16 at a time: the dropped low halves carry into the kept high halves. The top bit of an average gives that
 * carry. */
TUTTI_INLINE void narrow_all_bf16(vector *totals) {
  enum { ODD_WORDS = 0xAA };
  narrow_all_f32(totals);
  for (size_t r = 0; r < UNROLL / 2; r++) {
    const vector even = totals[2 * r], odd = totals[2 * r + 1];
    const vector kept = _mm256_blend_epi16(_mm256_srli_epi32(even, 16), odd, ODD_WORDS);
    const vector dropped = _mm256_blend_epi16(even, _mm256_slli_epi32(odd, 16), ODD_WORDS);
    const vector half = (kept & _mm256_set1_epi16(1)) | _mm256_set1_epi16(0x7FFE);
    totals[r] = _mm256_add_epi16(kept, _mm256_srli_epi16(_mm256_avg_epu16(dropped, half), 15));
  }
}

/* tutti_narrow(), eight at a time. Going through f16 would round twice. */
TUTTI_INLINE vector narrow_f8(vector value, tutti_narrow_format format) {
  const int rebias = TUTTI_F32_BIAS - format.bias;
  const vector magnitude = value & all(INT32_MAX), anchor = all((int32_t)tutti_subnormal_anchor(format));
  const vector normal =
      _mm256_sub_epi32(round_off(magnitude, TUTTI_F32_MANTISSA - format.mantissa), all(rebias << format.mantissa));
  const vector subnormal = _mm256_sub_epi32((vector)(as_f32(magnitude) + as_f32(anchor)), anchor);
  const vector is_subnormal = _mm256_cmpgt_epi32(all((rebias + 1) << TUTTI_F32_MANTISSA), magnitude);
  const vector clamped = _mm256_min_epi32(choose(is_subnormal, subnormal, normal), all(format.overflow));
  const vector is_nan = nan_mask(value) | _mm256_cmpeq_epi32(clamped, all(format.nan));
  const __m128i words = pack_words(choose(is_nan, all(format.nan), clamped | _mm256_srli_epi32(value ^ magnitude, 24)));
  return _mm256_castsi128_si256(_mm_packus_epi16(words, words));
}

TUTTI_INLINE vector narrow_f8e5m2(vector value) { return narrow_f8(value, tutti_format_f8e5m2()); }
TUTTI_INLINE vector narrow_f8e4m3fn(vector value) { return narrow_f8(value, tutti_format_f8e4m3fn()); }

#define OPERATION(type, name, result) \
  TUTTI_INLINE vector type##_##name##_of(vector a, vector b) { return (vector)(result); }
#define CODEC(type, ...) \
  TUTTI_INLINE codec type##_codec(void) { return (codec){.bytes = __VA_ARGS__}; }

/* The hardware's min and max keep their second operand on a tie or a NaN, so both orders are merged. */
#define FLOAT(type, as, suffix, ...)                                                                          \
  CODEC(type, __VA_ARGS__)                                                                                    \
  TUTTI_INLINE vector type##_all(double value) {                                                              \
    return (vector)_mm256_set1_##suffix((__typeof__(as(all(0))[0]))value);                                    \
  }                                                                                                           \
  OPERATION(type, sum, as(a) + as(b))                                                                         \
  OPERATION(type, product, as(a) * as(b))                                                                     \
  OPERATION(type, min, (vector)_mm256_min_##suffix(as(a), as(b)) | (vector)_mm256_min_##suffix(as(b), as(a))) \
  OPERATION(type, max, -as(type##_min_of((vector)-as(a), (vector)-as(b))))
FLOAT(f64, as_f64, pd, 32, load_whole, narrow_f64)
FLOAT(f32, as_f32, ps, 32, load_whole, narrow_f32, NULL, narrow_all_f32)
FLOAT(f16, as_f32, ps, 16, load_f16, narrow_f16)
FLOAT(bf16, as_f32, ps, 16, load_bf16, narrow_bf16, load_nth_bf16, narrow_all_bf16)
FLOAT(f8e5m2, as_f32, ps, 8, load_f8e5m2, narrow_f8e5m2)
FLOAT(f8e4m3fn, as_f32, ps, 8, load_f8e4m3fn, narrow_f8e4m3fn)

/* The compiler's own vector types supply what AVX2 has no single instruction for, such as 64-bit products. */
#define INTEGER(type, c_type)                                                     \
  typedef c_type type##_lanes __attribute__((vector_size(VECTOR_BYTES)));         \
  CODEC(type, VECTOR_BYTES, load_whole, keep)                                     \
  OPERATION(type, min, choose((vector)((type##_lanes)a < (type##_lanes)b), a, b)) \
  OPERATION(type, max, choose((vector)((type##_lanes)a > (type##_lanes)b), a, b))
#define INTEGERS(bits)                                             \
  INTEGER(s##bits, int##bits##_t)                                  \
  INTEGER(u##bits, uint##bits##_t)                                 \
  OPERATION(u##bits, sum, (u##bits##_lanes)a + (u##bits##_lanes)b) \
  OPERATION(u##bits, product, (u##bits##_lanes)a *(u##bits##_lanes)b)
INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)
OPERATION(u8, bit_and, (a & b))
OPERATION(u8, bit_or, (a | b))
OPERATION(u8, bit_xor, (a ^ b))

/* (re, re) * (re, im) -+ (im, im) * (im, re) */
CODEC(c64, VECTOR_BYTES, load_whole, narrow_f32)
CODEC(c128, VECTOR_BYTES, load_whole, narrow_f64)
OPERATION(c64, product,
          _mm256_addsub_ps(_mm256_moveldup_ps(as_f32(a)) * as_f32(b),
                           _mm256_movehdup_ps(as_f32(a)) * _mm256_permute_ps(as_f32(b), 0xB1)))
OPERATION(c128, product,
          _mm256_addsub_pd(_mm256_movedup_pd(as_f64(a)) * as_f64(b),
                           _mm256_permute_pd(as_f64(a), 0xF) * _mm256_permute_pd(as_f64(b), 0x5)))

#define KERNEL(type, name)                                                                               \
  static void type##_##name(const tutti_reduce_copy_args *args, size_t offset) {                         \
    reduce_copy(args, offset, type##_codec(), type##_##name##_of, tutti_portable_kernels.type##_##name); \
  }
TUTTI_FLOAT_KERNELS(KERNEL)
TUTTI_INTEGER_KERNELS(KERNEL)
KERNEL(c64, product)
KERNEL(c128, product)

/* A mean scales only the total. To scale inputs is rare, and is left to the portable kernels. */
TUTTI_INLINE void scaled_sum(const tutti_reduce_copy_args *args, const tutti_reduce_scale *scale, size_t offset,
                             codec codec, operation *add, tutti_scaled_sum_fn *tail) {
  tutti_reduce_copy_args head;
  if (scale->before == 1 && args->bypass_cache && can_stream(args, offset, &head)) {
    tail(&head, scale, offset);
    offset = stream_blocks(args, head.bytes, codec, add);
  }
  if (scale->before == 1) offset = reduce_copy_blocks(*args, offset, codec, add, UNROLL, false);
  if (offset < args->bytes) tail(args, scale, offset);
}

#define SCALED_KERNEL(type, name)                                                                                 \
  static void type##_##name(const tutti_reduce_copy_args *args, const tutti_reduce_scale *scale, size_t offset) { \
    codec codec = type##_codec();                                                                                 \
    codec.scale = type##_product_of;                                                                              \
    codec.factor = type##_all(scale->after);                                                                      \
    scaled_sum(args, scale, offset, codec, type##_sum_of, tutti_portable_kernels.type##_##name);                  \
  }
TUTTI_SCALED_KERNELS(SCALED_KERNEL)

/* The C library copies with x86's string instruction. That can take ten times as long if the target's offset in its
 * page is just above the source's, as for two blocks from malloc(). */
static bool string_copy_is_slow(const void *to, const void *from) {
  enum { PAGE_BYTES = 4096 };
  return ((uintptr_t)to - (uintptr_t)from - 1) % PAGE_BYTES < VECTOR_BYTES - 1;
}

/* For one target the C library's copy is mostly as fast as any. But it sees only one slice, so it never uses streaming
 * stores. */
static void any_copy(const tutti_reduce_copy_args *args, size_t offset) {
  if (!args->bypass_cache && string_copy_is_slow(args->targets[0], args->sources[0]))
    offset = reduce_copy_blocks(*args, offset, u8_codec(), NULL, UNROLL, false);
  reduce_copy(args, offset, u8_codec(), NULL, tutti_portable_kernels.any_copy);
}

#define ENTRY(type, name) .type##_##name = type##_##name,
const tutti_kernel_table tutti_avx2_kernels = {TUTTI_ALL_KERNELS(ENTRY) TUTTI_SCALED_KERNELS(ENTRY)};
