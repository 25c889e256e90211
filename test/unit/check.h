/* A small harness for the unit tests: counted checks, seeded randomness and padded text. */
#ifndef CSV_TEST_CHECK_H
#define CSV_TEST_CHECK_H

#include <stdio.h>
#include <stdlib.h>

#include "parser/dialect.h"

static int passed, failed;
static uint64_t random_state = 20240229;

static inline void check(bool ok, const char *name)
{
    if (!ok)
        printf("FAILED: %s\n", name);
    passed += ok;
    failed += !ok;
}

static inline int report(void)
{
    printf("%d passed, %d failed\n", passed, failed);
    return failed > 0;
}

static inline uint32_t random_below(uint32_t limit)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t) ((random_state >> 32) * limit >> 32);
}

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PICK(array) ((array)[random_below(COUNT(array))])

/* A copy with exactly the promised padding, so that ASan sees a read past it. */
static inline char *padded_copy(const char *data, size_t size, char filler)
{
    char *copy = malloc(CSV_PADDING + size + CSV_PADDING);

    memset(copy, filler, CSV_PADDING + size + CSV_PADDING);
    return memcpy(copy + CSV_PADDING, data, size);
}

static inline void padded_free(const char *copy)
{
    free((char *) copy - CSV_PADDING);
}

#endif
