#include "parser/kernels.h"

#define KERNEL csv_kernel_portable
#define KERNEL_NAME "portable"
#define KERNEL_TARGET
#define VECTOR_SIZE 16

static bool supported(void)
{
    return true;
}

CSV_INLINE uint64_t equal(const char *at, char byte)
{
    uint64_t bits = 0;

    for (int i = 0; i < CSV_BLOCK; i += 8)
        bits |= (uint64_t) csv_top_bits(
                    csv_zero_bytes(csv_load_word(at + i) ^ CSV_BYTES((uint8_t) byte)))
                << i;
    return bits;
}

#define prefix_xor csv_prefix_xor_by_shifts

#include "parser/kernel_body.h"
