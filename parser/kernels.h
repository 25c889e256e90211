/* The kernel of each instruction set. Only parser/ includes this. */
#ifndef CSV_PARSER_KERNELS_H
#define CSV_PARSER_KERNELS_H

#include "parser/bits.h"
#include "parser/index.h"

extern const CsvKernel csv_kernel_avx512;
extern const CsvKernel csv_kernel_avx2;
extern const CsvKernel csv_kernel_sse2;
extern const CsvKernel csv_kernel_neon;
extern const CsvKernel csv_kernel_portable;

typedef uint16_t CsvPlaces __attribute__((vector_size(16)));

/* For each byte, the places of its set bits. */
extern CsvPlaces csv_bit_places[256];

#ifdef __x86_64__
#include <wmmintrin.h>

/* A carry-less product with all ones is the running parity. */
__attribute__((target("pclmul"))) CSV_INLINE uint64_t csv_prefix_xor_by_multiply(uint64_t bits)
{
    return (uint64_t) _mm_cvtsi128_si64(
        _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t) bits), _mm_set1_epi8(-1), 0));
}
#endif

#endif
