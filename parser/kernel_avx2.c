#include "parser/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL csv_kernel_avx2
#define KERNEL_NAME "avx2"
#define KERNEL_TARGET __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,pclmul")))
#define KERNEL_LOWEST_BIT _tzcnt_u64
#define KERNEL_LEAST(a, b) _mm256_min_epi8((__m256i) (a), (__m256i) (b))
#define VECTOR_SIZE 32

static bool supported(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
}

KERNEL_TARGET CSV_INLINE uint64_t equal_half(const char *at, char byte)
{
    __m256i bytes = _mm256_loadu_si256((const __m256i *) at);

    return (uint32_t) _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)));
}

KERNEL_TARGET CSV_INLINE uint64_t equal(const char *at, char byte)
{
    return equal_half(at, byte) | equal_half(at + 32, byte) << 32;
}

#define prefix_xor csv_prefix_xor_by_multiply

#include "parser/kernel_body.h"
#endif
