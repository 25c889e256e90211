/*
 * numeric.c keeps its format private, but the format is also what tables hold, so pg_upgrade fixes
 * it: a 16-bit header, then base-10000 digits without leading or trailing zeros.
 */
#include "postgres.h"

#include "exec/decimal.h"
#include "table/compat.h"

#define BASE 10000
#define MAX_DIGITS 12
#define SMALL INT64CONST(10000000000000)

#define FORM_MASK 0xC000
#define FORM_SHORT 0x8000
#define SHORT_NEGATIVE 0x2000
#define SHORT_SCALE_SHIFT 7
#define SHORT_WEIGHT_MASK 0x7F

/* Takes the places that only partly fill the last base-10000 digit. */
CSV_INLINE uint16 take_partial_digit(uint128 *magnitude, uint32 unit)
{
    uint128 whole = *magnitude >> 64 ? *magnitude / unit : (uint64) *magnitude / unit;
    uint32 rest = (uint32) (*magnitude - whole * unit);

    *magnitude = whole;
    return rest * (BASE / unit);
}

CSV_INLINE void write_header(char *out, bool negative, int32 scale, int weight, size_t count)
{
    uint16 header = FORM_SHORT | (negative ? SHORT_NEGATIVE : 0) | scale << SHORT_SCALE_SHIFT |
                    (weight & SHORT_WEIGHT_MASK);

    SET_VARSIZE(out, VARHDRSZ + (1 + count) * sizeof header);
    memcpy(VARDATA(out), &header, sizeof header);
}

/* Four base-10000 digits fit in a word, where zeros are dropped without a branch. */
CSV_INLINE void write_small(int64 digits, int32 scale, char *out)
{
    uint64 padded = llabs(digits) * csv_powers_of_ten[-scale & 3];
    uint32 high = padded / (BASE * BASE), low = padded % (BASE * BASE);
    uint64 groups = high / BASE | (uint64) (high % BASE) << 16 | (uint64) (low / BASE) << 32 |
                    (uint64) (low % BASE) << 48;
    int leading = __builtin_ctzll(groups | UINT64CONST(1) << 63) / 16;
    int used = groups ? 4 - __builtin_clzll(groups) / 16 - leading : 0;

    groups >>= 16 * leading;
    for (int i = 0; i < 4; i++)
        ((uint16 *) VARDATA(out))[1 + i] = (uint16) (groups >> 16 * i);
    write_header(out, digits < 0, scale, used ? 3 - leading - (scale + 3) / 4 : 0, used);
}

static pg_noinline void write_large(int128 digits, int32 scale, char *out)
{
    uint128 magnitude = digits < 0 ? -(uint128) digits : (uint128) digits;
    uint16 groups[MAX_DIGITS];
    uint16 *end = groups + MAX_DIGITS, *first = end;
    int weight;

    if (scale % 4 == 1)
        *--first = take_partial_digit(&magnitude, 10);
    else if (scale % 4 == 2)
        *--first = take_partial_digit(&magnitude, 100);
    else if (scale % 4 == 3)
        *--first = take_partial_digit(&magnitude, 1000);
    for (; magnitude >> 64; magnitude /= BASE)
        *--first = (uint16) (magnitude % BASE);
    for (uint64 rest = (uint64) magnitude; rest > 0; rest /= BASE)
        *--first = (uint16) (rest % BASE);
    weight = (int) (end - first) - (scale + 3) / 4 - 1;
    while (end > first && end[-1] == 0)
        end--;
    write_header(out, digits < 0, scale, weight, end - first);
    memcpy(VARDATA(out) + sizeof *first, first, (end - first) * sizeof *first);
}

Datum csv_decimal_to_numeric(int128 digits, int32 scale, char *out)
{
    if (CSV_LIKELY(digits > -SMALL && digits < SMALL))
        write_small((int64) digits, scale, out);
    else
        write_large(digits, scale, out);
    return PointerGetDatum(out);
}

bool csv_long_decimal_from_numeric(Datum numeric, CsvLongDecimal *decimal)
{
    const uint16 *words = (const uint16 *) VARDATA(DatumGetPointer(numeric));
    int count = (int) (VARSIZE(DatumGetPointer(numeric)) - VARHDRSZ) / 2 - 1;
    int weight = ((words[0] & SHORT_WEIGHT_MASK) ^ 0x40) - 0x40;
    int32 scale = words[0] >> SHORT_SCALE_SHIFT & CSV_MAX_SCALE;
    int places = scale + 4 * (weight + 1 - count);
    int128 digits = 0;

    if ((words[0] & FORM_MASK) != FORM_SHORT || count > 9 || places < -3)
        return false;
    for (int i = 1; i <= count - (places < 0); i++)
        digits = digits * BASE + words[i];
    /* The last group may run past the scale, with zeros. */
    if (places < 0 && count > 0)
        digits = digits * csv_powers_of_ten[4 + places] +
                 words[count] / (uint32) csv_powers_of_ten[-places];
    *decimal = (CsvLongDecimal){words[0] & SHORT_NEGATIVE ? -digits : digits, scale};
    return csv_long_decimal_shift(&decimal->digits, places);
}

bool csv_decimal_from_numeric(Datum numeric, CsvDecimal *decimal)
{
    CsvLongDecimal whole;

    if (!csv_long_decimal_from_numeric(numeric, &whole) || !csv_decimal_fits(whole.digits))
        return false;
    *decimal = (CsvDecimal){(int64) whole.digits, whole.scale};
    return true;
}
