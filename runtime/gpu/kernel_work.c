/* Encodes a type, a reducer and a chunking in the form that the GPU kernel takes. */
#include "runtime/gpu/kernel_work.h"

static tutti_gpu_format format_of(tutti_type type) {
  switch (type) {
    case TUTTI_F8E4M3FN: return TUTTI_GPU_F8E4M3FN;
    case TUTTI_F8E5M2: return TUTTI_GPU_F8E5M2;
    case TUTTI_F16: return TUTTI_GPU_F16;
    case TUTTI_BF16: return TUTTI_GPU_BF16;
    case TUTTI_F32:
    case TUTTI_C64: return TUTTI_GPU_F32;
    case TUTTI_F64:
    case TUTTI_C128: return TUTTI_GPU_F64;
    default: return (tutti_gpu_format)(TUTTI_GPU_U8 + g_bit_nth_lsf((gulong)tutti_type_size(type), -1));
  }
}

/* The sign bit of each element as the kernel holds it. It holds narrow floats as f32. */
static uint64_t sign_bits(tutti_gpu_format format) {
  const int bits = format == TUTTI_GPU_F64 ? 64 : format >= TUTTI_GPU_F32 ? 32 : 8 << format;
  return UINT64_MAX / (UINT64_MAX >> (64 - bits)) << (bits - 1);
}

/* The kernel has only min. The max of floats is the min with their signs flipped. Integers are compared as unsigned:
 * flipping the sign bit orders signed ones, and flipping all bits reverses the order. */
static uint64_t xor_mask_for(tutti_type type, tutti_reducer reducer) {
  const uint64_t signs = sign_bits(format_of(type));
  if (tutti_kind_of(type) == TUTTI_KIND_FLOAT) return reducer == TUTTI_MAX ? signs : 0;
  return (tutti_kind_of(type) == TUTTI_KIND_SIGNED ? signs : 0) ^ (reducer == TUTTI_MAX ? UINT64_MAX : 0);
}

tutti_gpu_arithmetic tutti_gpu_arithmetic_for(tutti_type type, tutti_reducer reducer, tutti_scale scale) {
  static const uint8_t operations[] = {
      [TUTTI_SUM] = TUTTI_GPU_SUM, [TUTTI_PRODUCT] = TUTTI_GPU_PRODUCT, [TUTTI_MIN] = TUTTI_GPU_MIN,
      [TUTTI_MAX] = TUTTI_GPU_MIN, [TUTTI_AND] = TUTTI_GPU_AND,         [TUTTI_OR] = TUTTI_GPU_OR,
      [TUTTI_XOR] = TUTTI_GPU_XOR};
  if (!reducer) return (tutti_gpu_arithmetic){.element_bytes = 1};
  if (type == TUTTI_PRED && reducer != TUTTI_XOR)
    reducer = reducer == TUTTI_SUM || reducer == TUTTI_OR || reducer == TUTTI_MAX ? TUTTI_MAX : TUTTI_MIN;
  const bool is_complex_product = reducer == TUTTI_PRODUCT && tutti_kind_of(type) == TUTTI_KIND_COMPLEX;
  return (tutti_gpu_arithmetic){.format = (uint8_t)format_of(type),
                                .operation = is_complex_product ? TUTTI_GPU_COMPLEX_PRODUCT : operations[reducer],
                                .element_bytes = (uint8_t)tutti_type_size(type),
                                .scales_before = scale.before != 1,
                                .scales_after = scale.after != 1,
                                .xor_mask = xor_mask_for(type, reducer),
                                .scale_before = scale.before,
                                .scale_after = scale.after};
}

tutti_gpu_work tutti_gpu_schedule_work(tutti_gpu_schedule format, tutti_chunking chunking, int channels,
                                       int max_slice_bytes) {
  enum { SLICE_STEP = 512 /* What a row of lanes moves at once. */ };
  const int64_t per_channel = tutti_round_up(tutti_divide_up(MAX(chunking.chunk_bytes, 1), channels), SLICE_STEP);
  format.chunk_bytes = chunking.chunk_bytes;
  format.total_bytes = chunking.total_bytes;
  format.slice_bytes = (int32_t)MIN(per_channel, max_slice_bytes);
  format.updates = 1;
  return (tutti_gpu_work){TUTTI_GPU_SCHEDULE,
                          (uint8_t)CLAMP(tutti_divide_up(chunking.chunk_bytes, format.slice_bytes), 1, channels),
                          .schedule = format};
}
