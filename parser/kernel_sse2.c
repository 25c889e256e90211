#include "parser/kernels.h"

#ifdef __x86_64__
#include <emmintrin.h>

#define KERNEL csv_kernel_sse2
#define KERNEL_NAME "sse2"
#define KERNEL_TARGET
#define VECTOR_SIZE 16

static bool supported(void)
{
    return true;
}

CSV_INLINE uint64_t equal_quarter(const char *at, char byte)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *) at);

    return (uint32_t) _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte)));
}

CSV_INLINE uint64_t equal(const char *at, char byte)
{
    return equal_quarter(at, byte) | equal_quarter(at + 16, byte) << 16 |
           equal_quarter(at + 32, byte) << 32 | equal_quarter(at + 48, byte) << 48;
}

#define prefix_xor csv_prefix_xor_by_shifts

#include "parser/kernel_body.h"
#endif
