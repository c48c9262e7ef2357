/* AMD GPUs, through clang's builtins. HIP's own header would need device libraries for each architecture. */
#ifndef TUTTI_KERNELS_GPU_TARGET_AMD_H
#define TUTTI_KERNELS_GPU_TARGET_AMD_H

#define GPU_KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, TUTTI_GPU_MOST_THREADS)))
#define GPU_SHARED(type, name)                 \
  __attribute__((shared)) type name##_storage; \
  type *const name = &name##_storage
#define GPU_UNROLL _Pragma("unroll")
#define GPU_ROLLED _Pragma("nounroll")
enum { GPU_TURNS_PER_LOOK = 4096, GPU_ROW_LANES = 32 };

/* A pointer read from memory could be to anywhere, which would make for slower flat accesses. */
#define GLOBAL(type, pointer) ((__attribute__((address_space(1))) type *)(pointer))
#define SYSTEM __HIP_MEMORY_SCOPE_SYSTEM

typedef uint32_t native_vector __attribute__((ext_vector_type(VECTOR_WORDS)));

TUTTI_INLINE native_vector to_native(gpu_vector vector) {
  return native_vector{vector.words[0], vector.words[1], vector.words[2], vector.words[3]};
}
TUTTI_INLINE gpu_vector from_native(native_vector vector) { return {{vector.x, vector.y, vector.z, vector.w}}; }

TUTTI_INLINE int gpu_thread(void) {
  int id = (int)__builtin_amdgcn_workitem_id_x();
  __asm__ volatile("" : "+v"(id));
  return id;
}
TUTTI_INLINE int gpu_block(void) { return (int)__builtin_amdgcn_workgroup_id_x(); }

/* A branch on a scalar needs no saved mask of lanes. The empty assembly keeps comparisons from being hoisted out of
 * loops. Either would use up the scalar registers. */
TUTTI_INLINE int gpu_uniform(int value) {
  value = __builtin_amdgcn_readfirstlane(value);
  __asm__ volatile("" : "+s"(value));
  return value;
}

/* One wave's release waits only for that wave's stores, so each wave drains its own here. */
TUTTI_INLINE void gpu_barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_waitcnt(0);
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#ifdef __GFX9__
TUTTI_INLINE bool gpu_wave_any(bool vote) { return __builtin_amdgcn_ballot_w64(vote) != 0; }
#else
TUTTI_INLINE bool gpu_wave_any(bool vote) { return __builtin_amdgcn_ballot_w32(vote) != 0; }
#endif

TUTTI_INLINE void gpu_pause(void) { __builtin_amdgcn_s_sleep(1); }

/* The counter runs at 100 MHz at most. */
TUTTI_INLINE uint64_t gpu_nanoseconds(void) {
#if defined(__GFX9__) || defined(__GFX10__)
  return __builtin_amdgcn_s_memrealtime() * 10;
#else
  enum { GET_REALTIME = 0x83 };
  return __builtin_amdgcn_s_sendmsg_rtnl(GET_REALTIME) * 10;
#endif
}

TUTTI_INLINE gpu_vector gpu_load(const char *from) {
  return from_native(__builtin_nontemporal_load(GLOBAL(const native_vector, from)));
}
TUTTI_INLINE void gpu_store(char *to, gpu_vector vector) {
  __builtin_nontemporal_store(to_native(vector), GLOBAL(native_vector, to));
}

TUTTI_INLINE uint64_t gpu_peek(const uint64_t *word) {
  return __hip_atomic_load(GLOBAL(const uint64_t, word), __ATOMIC_RELAXED, SYSTEM);
}
TUTTI_INLINE uint32_t gpu_peek32(const uint32_t *word) {
  return __hip_atomic_load(GLOBAL(const uint32_t, word), __ATOMIC_RELAXED, SYSTEM);
}
TUTTI_INLINE uint64_t gpu_acquire(const uint64_t *word) {
  return __hip_atomic_load(GLOBAL(const uint64_t, word), __ATOMIC_ACQUIRE, SYSTEM);
}
TUTTI_INLINE void gpu_poke(uint64_t *word, uint64_t value) {
  __hip_atomic_store(GLOBAL(uint64_t, word), value, __ATOMIC_RELAXED, SYSTEM);
}
TUTTI_INLINE void gpu_poke32(uint32_t *word, uint32_t value) {
  __hip_atomic_store(GLOBAL(uint32_t, word), value, __ATOMIC_RELAXED, SYSTEM);
}

/* A releasing store would do, but clang 19 may then leave out the wait for the write-back of the cache. */
#define RELEASE_TO(scope) (__builtin_amdgcn_fence(__ATOMIC_RELEASE, scope), __builtin_amdgcn_s_waitcnt(0))
#define WHOLE_SYSTEM ""

TUTTI_INLINE void gpu_release(uint64_t *word, uint64_t value) {
  RELEASE_TO(WHOLE_SYSTEM);
  gpu_poke(word, value);
}
TUTTI_INLINE void gpu_flush(uint32_t *hdp) {
  RELEASE_TO(WHOLE_SYSTEM);
  gpu_poke32(hdp, 1);
}

/* Two atomics rather than one volatile access, after each of which the compiler would wait. */
TUTTI_INLINE gpu_vector gpu_load_words(const char *from) {
  return vector_of(gpu_peek((const uint64_t *)from), gpu_peek((const uint64_t *)from + 1));
}
TUTTI_INLINE void gpu_store_words(char *to, gpu_vector vector) {
  gpu_poke((uint64_t *)to, low_half(vector));
  gpu_poke((uint64_t *)to + 1, high_half(vector));
}

TUTTI_INLINE gpu_vector gpu_load_line(const char *from, bool is_active, bool) {
  __builtin_amdgcn_wave_barrier();
  return is_active ? from_native(*GLOBAL(const volatile native_vector, from)) : vector_of(0, 0);
}
TUTTI_INLINE void gpu_store_line(char *to, gpu_vector vector, bool is_active, bool) {
  __builtin_amdgcn_wave_barrier();
  if (is_active) *GLOBAL(volatile native_vector, to) = to_native(vector);
}

TUTTI_INLINE uint32_t gpu_arrive(uint32_t *counter, uint32_t amount) {
  RELEASE_TO("agent");
  return __hip_atomic_fetch_add(GLOBAL(uint32_t, counter), amount, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
TUTTI_INLINE void gpu_acquire_arrivals(const uint32_t *counter) {
  (void)__hip_atomic_load(GLOBAL(const uint32_t, counter), __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
}

TUTTI_INLINE void gpu_note(uint32_t *word, uint32_t value) { *word = value; }

TUTTI_INLINE void gpu_merge_bits(char *byte, uint32_t mask, uint32_t bits) {
  const uintptr_t place = (uintptr_t)byte % 4;
  __hip_atomic_fetch_and(GLOBAL(uint32_t, byte - place), ~(mask << 8 * place), __ATOMIC_RELAXED,
                         __HIP_MEMORY_SCOPE_AGENT);
  __hip_atomic_fetch_or(GLOBAL(uint32_t, byte - place), bits << 8 * place, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

TUTTI_INLINE float gpu_widen_f16(uint32_t code) { return (float)__builtin_bit_cast(_Float16, (uint16_t)code); }

/* The empty assembly keeps an earlier multiplication from being fused in, which would round once, not twice. */
TUTTI_INLINE uint32_t gpu_narrow_f16(float value) {
  __asm__("" : "+v"(value));
  return value != value ? TUTTI_F16_NAN : __builtin_bit_cast(uint16_t, (_Float16)value);
}

#endif
