#include "parser/kernels.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define KERNEL csv_kernel_neon
#define KERNEL_NAME "neon"
#define KERNEL_TARGET
#define KERNEL_LEAST(a, b) vminq_s8((int8x16_t) (a), (int8x16_t) (b))
#define VECTOR_SIZE 16

static bool supported(void)
{
    return true;
}

/* NEON has no movemask: give each lane its own bit, then add neighbours until 8 bytes are left. */
CSV_INLINE uint8x16_t equal_quarter(const char *at, char byte)
{
    const uint8x16_t bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};

    return vandq_u8(vceqq_u8(vld1q_u8((const uint8_t *) at), vdupq_n_u8((uint8_t) byte)), bits);
}

CSV_INLINE uint64_t equal(const char *at, char byte)
{
    uint8x16_t sums =
        vpaddq_u8(vpaddq_u8(equal_quarter(at, byte), equal_quarter(at + 16, byte)),
                  vpaddq_u8(equal_quarter(at + 32, byte), equal_quarter(at + 48, byte)));

    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

#define prefix_xor csv_prefix_xor_by_shifts

#include "parser/kernel_body.h"
#endif
