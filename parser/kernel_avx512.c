#include "parser/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNEL csv_kernel_avx512
#define KERNEL_NAME "avx512"
#define KERNEL_TARGET __attribute__((target("avx512f,avx512bw,bmi,bmi2,lzcnt,popcnt,pclmul")))
#define KERNEL_LOWEST_BIT _tzcnt_u64
#define KERNEL_LEAST(a, b) _mm512_min_epi8((__m512i) (a), (__m512i) (b))
#define VECTOR_SIZE 64

static bool supported(void)
{
    return __builtin_cpu_supports("avx512bw") && csv_kernel_avx2.supported();
}

KERNEL_TARGET CSV_INLINE uint64_t equal(const char *at, char byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(at), _mm512_set1_epi8(byte));
}

#define prefix_xor csv_prefix_xor_by_multiply

#include "parser/kernel_body.h"
#endif
