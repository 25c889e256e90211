/*
 * The one body of every kernel. A kernel_*.c file defines the following, then includes this:
 *
 *   KERNEL, KERNEL_NAME   the CsvKernel's symbol and name
 *   KERNEL_TARGET         the attribute that enables the instruction set
 *   VECTOR_SIZE           bytes in a register
 *   supported()           whether this CPU has the instruction set
 *   equal(at, byte)       a bit for each of 64 bytes that equals `byte`
 *   prefix_xor(bits)      the running parity of the bits
 *
 * It may also define KERNEL_LEAST and KERNEL_LOWEST_BIT, where one instruction does those jobs.
 */
#define KERNEL_INLINE KERNEL_TARGET CSV_INLINE
#define KERNEL_FUNCTION KERNEL_TARGET static

#define UNROLLED _Pragma("GCC unroll 8")
#define UNROLLED_TWICE _Pragma("GCC unroll 2")

typedef int8_t Vector __attribute__((vector_size(VECTOR_SIZE)));
typedef uint64_t VectorWords __attribute__((vector_size(VECTOR_SIZE)));

KERNEL_INLINE Vector load(const char *at)
{
    Vector vector;

    memcpy(&vector, at, sizeof vector);
    return vector;
}

KERNEL_INLINE bool any_set(Vector vector)
{
    uint64_t all = 0;

    UNROLLED
    for (int i = 0; i < VECTOR_SIZE / 8; i++)
        all |= ((VectorWords) vector)[i];
    return all != 0;
}

KERNEL_INLINE Vector least(Vector a, Vector b)
{
#ifdef KERNEL_LEAST
    return (Vector) KERNEL_LEAST(a, b);
#else
    return b ^ ((a ^ b) & (b > a));
#endif
}

KERNEL_INLINE Vector least_of_block(const char *block)
{
    Vector lowest = load(block);

    UNROLLED
    for (int i = VECTOR_SIZE; i < CSV_BLOCK; i += VECTOR_SIZE)
        lowest = least(lowest, load(block + i));
    return lowest;
}

/* As signed numbers, NUL and the bytes above ASCII are the ones below 1. */
KERNEL_INLINE bool any_below_one(Vector bytes)
{
    return any_set(bytes < 1);
}

KERNEL_INLINE uint32_t count_bits(uint64_t bits)
{
    return (uint32_t) __builtin_popcountll(bits);
}

/* Of no bits it gives 64, so that unrolled loops can run past the last one. */
KERNEL_INLINE uint32_t lowest_bit(uint64_t bits)
{
#ifdef KERNEL_LOWEST_BIT
    return (uint32_t) KERNEL_LOWEST_BIT(bits);
#else
    return bits ? (uint32_t) __builtin_ctzll(bits) : CSV_BLOCK;
#endif
}

/* Writes the positions of the next `count` bits and returns the bits that are left. */
KERNEL_INLINE uint64_t write_positions(uint32_t *out, uint32_t base, uint64_t bits, int count)
{
    UNROLLED
    for (int i = 0; i < count; i++) {
        out[i] = base + lowest_bit(bits);
        bits &= bits - 1;
    }
    return bits;
}

#include "parser/kernel_locate.h"
#include "parser/kernel_split.h"
#include "parser/kernel_text.h"

const CsvKernel KERNEL = {
    .name = KERNEL_NAME,
    .supported = supported,
    .split = split,
    .rank = rank,
    .flatten = flatten,
    .locate = locate,
    .count_lines = count_lines,
    .valid_prefix = valid_prefix,
    .unescape = unescape,
    .find = find,
};
