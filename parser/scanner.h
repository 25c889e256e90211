/* Steps through a date, a time or an interval. Only parser/ includes this. */
#ifndef CSV_PARSER_SCANNER_H
#define CSV_PARSER_SCANNER_H

#include "parser/number.h"

typedef struct Input {
    const char *at;
    const char *end;
} Input;

CSV_INLINE bool at_digit(const Input *in)
{
    return in->at < in->end && (unsigned) (*in->at - '0') <= 9;
}

CSV_INLINE bool take(Input *in, char byte)
{
    bool found = in->at < in->end && *in->at == byte;

    in->at += found;
    return found;
}

CSV_INLINE bool take_number(Input *in, int least, int most, uint32_t *value)
{
    int count = 0;

    for (*value = 0; count < most && at_digit(in); count++)
        *value = *value * 10 + (uint32_t) (*in->at++ - '0');
    return count >= least;
}

/* One to six digits after a point, as microseconds. */
CSV_INLINE bool take_fraction(Input *in, uint32_t *micros)
{
    uint64_t digits = csv_load_word(in->at) ^ CSV_BYTES('0');
    uint64_t others = ((digits + CSV_BYTES(0x76)) | digits) & CSV_BYTES(0x80);
    int64_t count = __builtin_ctzll(others | UINT64_C(1) << 63) / 8;

    count = count < in->end - in->at ? count : in->end - in->at;
    *micros = (uint32_t) csv_digits_value((digits & csv_bits_below(8 * count)) << 16);
    in->at += count;
    return count >= 1 && count <= 6;
}

#endif
