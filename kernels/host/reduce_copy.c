/* Picks the kernel for a processor, a type and a reducer. */
#include "kernels/host/reduce_copy.h"

#include "base/hlo/type.h"
#include "kernels/host/kernel_table.h"

#ifdef TUTTI_HAVE_AVX2
#include <cpuid.h>

tutti_isa tutti_best_isa(void) {
  unsigned a = 0, b = 0, c = 0, d = 0;
  const bool has_f16c = __get_cpuid(1, &a, &b, &c, &d) && c & bit_F16C;
  if (!has_f16c || !__builtin_cpu_supports("avx2")) return TUTTI_ISA_PORTABLE;
  return __builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512bw") &&
                 __builtin_cpu_supports("avx512dq")
             ? TUTTI_ISA_AVX512_BF16
             : TUTTI_ISA_AVX2;
}

static const tutti_kernel_table *table_of(tutti_isa isa) {
  return isa >= TUTTI_ISA_AVX2 ? &tutti_avx2_kernels : &tutti_portable_kernels;
}
#else
tutti_isa tutti_best_isa(void) { return TUTTI_ISA_PORTABLE; }

static const tutti_kernel_table *table_of(G_GNUC_UNUSED tutti_isa isa) { return &tutti_portable_kernels; }
#endif

tutti_reduce_copy_fn *tutti_copy_kernel(tutti_isa isa) { return table_of(isa)->any_copy; }

/* Rows are in the order of tutti_reducer. Sums and products of signed integers wrap as those of unsigned ones do. */
#define FLOAT_ROW(type) \
  { NULL, all->type##_sum, all->type##_product, all->type##_min, all->type##_max }
#define INTEGER_ROW(sign, bits)                                                                                      \
  {                                                                                                                  \
    NULL, all->u##bits##_sum, all->u##bits##_product, all->sign##bits##_min, all->sign##bits##_max, all->u8_bit_and, \
        all->u8_bit_or, all->u8_bit_xor                                                                              \
  }

tutti_reduce_copy_fn *tutti_reduce_kernel(tutti_isa isa, tutti_type type, tutti_reducer reducer) {
#ifdef TUTTI_HAVE_AVX2
  if (isa == TUTTI_ISA_AVX512_BF16 && type == TUTTI_BF16 && reducer == TUTTI_SUM) return tutti_avx512_bf16_sum;
#endif
  const tutti_kernel_table *all = table_of(isa);
  tutti_reduce_copy_fn *const kernels[TUTTI_TYPE_COUNT][TUTTI_OTHER_REDUCER + 1] = {
      [TUTTI_PRED] = {NULL, all->u8_max, all->u8_min, all->u8_min, all->u8_max, all->u8_min, all->u8_max,
                      all->u8_bit_xor},
      [TUTTI_S8] = INTEGER_ROW(s, 8),
      [TUTTI_S16] = INTEGER_ROW(s, 16),
      [TUTTI_S32] = INTEGER_ROW(s, 32),
      [TUTTI_S64] = INTEGER_ROW(s, 64),
      [TUTTI_U8] = INTEGER_ROW(u, 8),
      [TUTTI_U16] = INTEGER_ROW(u, 16),
      [TUTTI_U32] = INTEGER_ROW(u, 32),
      [TUTTI_U64] = INTEGER_ROW(u, 64),
      [TUTTI_F8E4M3FN] = FLOAT_ROW(f8e4m3fn),
      [TUTTI_F8E5M2] = FLOAT_ROW(f8e5m2),
      [TUTTI_F16] = FLOAT_ROW(f16),
      [TUTTI_BF16] = FLOAT_ROW(bf16),
      [TUTTI_F32] = FLOAT_ROW(f32),
      [TUTTI_F64] = FLOAT_ROW(f64),
      [TUTTI_C64] = {NULL, all->f32_sum, all->c64_product},
      [TUTTI_C128] = {NULL, all->f64_sum, all->c128_product},
  };
  return kernels[type][reducer];
}

tutti_scaled_sum_fn *tutti_scaled_sum_kernel(tutti_isa isa, tutti_type type) {
  const tutti_kernel_table *all = table_of(isa);
  switch (type) {
    case TUTTI_F64:
    case TUTTI_C128: return all->f64_scaled_sum;
    case TUTTI_F32:
    case TUTTI_C64: return all->f32_scaled_sum;
    case TUTTI_F16: return all->f16_scaled_sum;
    case TUTTI_BF16: return all->bf16_scaled_sum;
    case TUTTI_F8E4M3FN: return all->f8e4m3fn_scaled_sum;
    case TUTTI_F8E5M2: return all->f8e5m2_scaled_sum;
    default: return NULL;
  }
}
