/* These search bytes, which is right in UTF-8 and in single-byte encodings. */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/formatting.h"

#include "exec/operation.h"
#include "exec/order.h"

#define MAX_PIECES 8

CSV_INLINE CsvSpan text_of(CsvCell cell)
{
    return (CsvSpan){cell.value.text, cell.extra};
}

/* A LIKE pattern as the literal pieces between its percent signs. */
typedef struct Pattern {
    CsvSpan pieces[MAX_PIECES];
    int count;
} Pattern;

/* False for a pattern with an underscore, a final escape or many pieces. */
static bool split_pattern(const CsvExpr *node, CsvCell text, Pattern *pattern)
{
    CsvSpan source = text_of(text), *piece = pattern->pieces;
    char *storage = csv_arena_take(csv_expr_arena(node), source.size);

    *piece = (CsvSpan){storage, 0};
    for (uint32 at = 0; at < source.size; at++) {
        char byte = source.data[at];

        if (byte == '_' || (byte == '\\' && ++at == source.size) ||
            (byte == '%' && ++piece == pattern->pieces + MAX_PIECES))
            return false;
        if (byte == '%') {
            *piece = (CsvSpan){storage, 0};
        } else {
            *storage++ = source.data[at];
            piece->size++;
        }
    }
    pattern->count = (int) (piece - pattern->pieces) + 1;
    return true;
}

CSV_INLINE bool stands_at(const char *at, CsvSpan piece)
{
    return piece.size == 0 || (at[0] == piece.data[0] && memcmp(at, piece.data, piece.size) == 0);
}

CSV_INLINE bool matches(const CsvCall *call, CsvSpan text)
{
    const Pattern *pattern = call->state;
    CsvSpan first = pattern->pieces[0], last = pattern->pieces[pattern->count - 1];
    const char *at = text.data + first.size, *end;

    if (pattern->count == 1)
        return csv_span_equal(text, first);
    if (text.size < first.size + last.size)
        return false;
    end = text.data + text.size - last.size;
    if (!stands_at(text.data, first) || !stands_at(end, last))
        return false;
    for (int i = 1; i < pattern->count - 1; i++) {
        at = call->kernel->find((CsvSpan){at, (uint32) (end - at)}, pattern->pieces[i]);
        if (!at)
            return false;
        at += pattern->pieces[i].size;
    }
    return true;
}

/* A variant of 1 is NOT LIKE. */
CSV_ROW_OPERATION(like)
{
    out->value.integer = matches(call, text_of(a)) ^ call->variant;
    return true;
}

static CsvRows like(CsvExpr *node, CsvRows rows, uint16 *declined)
{
    Pattern pattern;

    if (!split_pattern(node, csv_vector_cell(&node->args[1]->result, 0), &pattern))
        return rows;
    return csv_operation_apply(node, &pattern, rows, declined, like_row);
}

CSV_OPERATION(starts_with)
{
    out->value.integer = a.extra >= b.extra && stands_at(a.value.text, text_of(b));
    return true;
}

CSV_INLINE bool is_ascii(CsvSpan text)
{
    uint64 bits = 0;
    uint32 at = 0;

    for (; text.size - at >= 8; at += 8)
        bits |= csv_load_word(text.data + at);
    bits |= csv_load_word(text.data + at) & csv_bits_below(8 * (text.size - at));
    return !(bits & CSV_BYTES(0x80));
}

CSV_INLINE uint32 characters_in(CsvSpan text)
{
    return GetDatabaseEncoding() == PG_UTF8 ? csv_count_characters(text) : text.size;
}

CSV_OPERATION(count_characters)
{
    out->value.integer = characters_in(text_of(a));
    return true;
}

CSV_INLINE bool take_characters(CsvCell text, int64 skipped, int64 count, CsvCell *out)
{
    int64 end = Min(skipped + count, text.extra);

    if (skipped < 0 || count < 0 || !is_ascii((CsvSpan){text.value.text, (uint32) end}))
        return false;
    skipped = Min(skipped, end);
    *out = (CsvCell){{.text = text.value.text + skipped}, (int32) (end - skipped)};
    return true;
}

CSV_OPERATION(take_left)
{
    return take_characters(a, 0, b.value.integer, out);
}

CSV_OPERATION(take_right)
{
    return b.value.integer >= 0 &&
           take_characters(a, Max(a.extra - b.value.integer, 0), b.value.integer, out);
}

CSV_OPERATION(find_position)
{
    const char *found = call->kernel->find(text_of(a), text_of(b));

    if (found)
        out->value.integer = characters_in((CsvSpan){a.value.text, found - a.value.text}) + 1;
    return true;
}

CSV_OPERATION(take_substring)
{
    return take_characters(a, b.value.integer - 1, c.value.integer, out);
}

CSV_OPERATION(take_part)
{
    const char *at = a.value.text, *end = at + a.extra, *stop;

    if (b.extra != 1 || c.value.integer < 1)
        return false;
    for (int64 part = 1; part < c.value.integer && at < end; part++) {
        stop = memchr(at, *b.value.text, end - at);
        at = stop ? stop + 1 : end;
    }
    stop = memchr(at, *b.value.text, end - at);
    *out = (CsvCell){{.text = at}, (int32) ((stop ? stop : end) - at)};
    return true;
}

CSV_INLINE CsvCell with_case(CsvCell text, bool upper, CsvArena *arena)
{
    char *changed = csv_arena_take(arena, text.extra);
    const uint8 first = upper ? 'a' : 'A';

    for (int32 i = 0; i < text.extra; i += 8) {
        uint64 word, low;

        memcpy(&word, text.value.text + i, sizeof word);
        low = word & CSV_BYTES(0x7F); /* so that no byte carries into the next */
        word ^= ((low + CSV_BYTES(0x80 - first)) & ~(low + CSV_BYTES(0x80 - first - 26)) & ~word &
                 CSV_BYTES(0x80)) >>
                2;
        memcpy(changed + i, &word, sizeof word);
    }
    return (CsvCell){{.text = changed}, text.extra};
}

/* A variant of 1 is upper. */
CSV_OPERATION(change_case)
{
    *out = with_case(a, call->variant, call->arena);
    return is_ascii(text_of(a));
}

/* Of other letters, just K (Kelvin), İ and, in Lithuanian, Ì, Í and Ĩ have an ASCII small form. */
CSV_INLINE bool may_lower_to_ascii(CsvSpan text)
{
    uint64 found = 0;

    if (GetDatabaseEncoding() != PG_UTF8)
        return !is_ascii(text);
    for (uint32 at = 0; at < text.size; at += 8) {
        uint64 word = csv_load_word(text.data + at);

        found |= csv_zero_bytes((word | CSV_BYTES(0x40)) ^ CSV_BYTES(0xC4)) & word;
        found |= csv_zero_bytes((word | CSV_BYTES(0x01)) ^ CSV_BYTES(0x8D));
    }
    return found;
}

CSV_ROW_OPERATION(like_any_case)
{
    return !may_lower_to_ascii(text_of(a)) &&
           like_row(call, with_case(a, false, call->arena), b, c, out);
}

static CsvRows like_any_case(CsvExpr *node, CsvRows rows, uint16 *declined)
{
    CsvCell source = csv_vector_cell(&node->args[1]->result, 0);
    Pattern pattern;

    if (!is_ascii(text_of(source)) ||
        !split_pattern(node, with_case(source, false, csv_expr_arena(node)), &pattern))
        return rows;
    return csv_operation_apply(node, &pattern, rows, declined, like_any_case_row);
}

/* The longest run of plain characters that every match of a regular expression holds. */
static CsvSpan required_text(CsvSpan regex)
{
    const char *end = regex.data + regex.size;
    CsvSpan best = {regex.data, 0}, run = best;

    /* Each of these may make any part optional, or change what it means. */
    if (memchr(regex.data, '|', regex.size) || memmem(regex.data, regex.size, "***", 3))
        return best;
    for (const char *at = regex.data; at < end && !strchr("([{\\", *at); at++) {
        bool plain = !IS_HIGHBIT_SET(*at) && !strchr("^$.*+?)]}", *at) &&
                     (at + 1 == end || !strchr("*?{(", at[1]));

        run = plain ? (CsvSpan){run.data, run.size + 1} : (CsvSpan){at + 1, 0};
        best = run.size > best.size ? run : best;
    }
    return best;
}

/* Settles the texts that cannot match. A variant of 1 is the negation. */
CSV_ROW_OPERATION(sift)
{
    out->value.integer = call->variant;
    return !call->kernel->find(text_of(a), *(const CsvSpan *) call->state);
}

/* PostgreSQL always gets the first row, so that it reports a bad expression. */
static CsvRows sift(CsvExpr *node, CsvRows rows, uint16 *declined)
{
    CsvSpan required = required_text(csv_vector_text(&node->args[1]->result, 0));

    declined[0] = rows.ids[0];
    rows = (CsvRows){rows.ids + 1, rows.count - 1};
    return (CsvRows){declined,
                     1 + csv_operation_apply(node, &required, rows, declined + 1, sift_row).count};
}

CSV_OPERATION(concatenate)
{
    char *joined;

    if ((int64) a.extra + b.extra > PG_INT16_MAX)
        return false;
    joined = csv_arena_take(call->arena, a.extra + b.extra);
    memcpy(joined, a.value.text, a.extra);
    memcpy(joined + a.extra, b.value.text, b.extra);
    *out = (CsvCell){{.text = joined}, a.extra + b.extra};
    return true;
}

/* From both ends with a variant of 1, else as the cast from char(n) does. */
CSV_OPERATION(trim_blanks)
{
    CsvSpan text = call->variant ? csv_span_trim(text_of(a)) : csv_significant_text(BPCHAROID, a);

    *out = (CsvCell){{.text = text.data}, (int32) text.size};
    return true;
}

static const struct {
    const char *name;
    Oid types[3];
    CsvOperation operation;
    int variant;
    bool total; /* it cannot fail */
} operations[] = {
    {"~~", {TEXTOID, TEXTOID}, like},
    {"!~~", {TEXTOID, TEXTOID}, like, 1},
    {"~~", {BPCHAROID, TEXTOID}, like},
    {"!~~", {BPCHAROID, TEXTOID}, like, 1},
    {"~~*", {TEXTOID, TEXTOID}, like_any_case},
    {"!~~*", {TEXTOID, TEXTOID}, like_any_case, 1},
    {"~", {TEXTOID, TEXTOID}, sift},
    {"!~", {TEXTOID, TEXTOID}, sift, 1},
    {"||", {TEXTOID, TEXTOID}, concatenate},
    {"^@", {TEXTOID, TEXTOID}, starts_with, 0, true},
    {"starts_with", {TEXTOID, TEXTOID}, starts_with, 0, true},
    {"length", {TEXTOID}, count_characters, 0, true},
    {"char_length", {TEXTOID}, count_characters, 0, true},
    {"left", {TEXTOID, INT4OID}, take_left, 0, true},
    {"right", {TEXTOID, INT4OID}, take_right, 0, true},
    {"strpos", {TEXTOID, TEXTOID}, find_position, 0, true},
    {"position", {TEXTOID, TEXTOID}, find_position, 0, true},
    {"substr", {TEXTOID, INT4OID, INT4OID}, take_substring},
    {"substring", {TEXTOID, INT4OID, INT4OID}, take_substring},
    {"split_part", {TEXTOID, TEXTOID, INT4OID}, take_part},
    {"lower", {TEXTOID}, change_case, 0, true},
    {"upper", {TEXTOID}, change_case, 1, true},
    {"btrim", {TEXTOID}, trim_blanks, 1, true},
    {"text", {BPCHAROID}, trim_blanks, 0, true},
};

/* In Turkish, I and i are not a pair. */
static bool has_english_case(Oid collation)
{
    return strcmp(str_tolower("I", 1, collation), "i") == 0 &&
           strcmp(str_toupper("i", 1, collation), "I") == 0;
}

static bool is_like(CsvOperation operation)
{
    return operation == like || operation == like_any_case;
}

static bool can_run(const CsvExpr *node, CsvOperation operation)
{
    if (GetDatabaseEncoding() != PG_UTF8 && pg_database_encoding_max_length() > 1)
        return false;
    if (operation == trim_blanks)
        return true;
    /* It leaves some rows to PostgreSQL, which a scan that may not raise would do for all. */
    if (operation == sift && (!node->evaluator->may_raise || !node->args[1]->constant))
        return false;
    return csv_collation_is_bytewise(node->collation) &&
           (!is_like(operation) || node->args[1]->constant) &&
           ((operation != change_case && operation != like_any_case) ||
            has_english_case(node->collation));
}

/* Only a final backslash makes a pattern fail. */
static bool is_sound_pattern(const CsvExpr *pattern)
{
    const Const *constant = (const Const *) pattern->source;

    return IsA(constant, Const) && !constant->constisnull &&
           !strchr(TextDatumGetCString(constant->constvalue), '\\');
}

void csv_text_choose(CsvExpr *node, const char *name)
{
    for (size_t i = 0; i < lengthof(operations) && node->arg_count <= 3; i++) {
        bool same = strcmp(operations[i].name, name) == 0;

        for (int arg = 0; arg < 3; arg++)
            same &= operations[i].types[arg] == csv_argument_type(node, arg);
        if (!same || !can_run(node, operations[i].operation))
            continue;
        node->operation = operations[i].operation;
        node->variant = operations[i].variant;
        node->leaves_many =
            node->operation == sift || node->operation == like || node->operation == change_case;
        node->infallible |=
            operations[i].total || (is_like(node->operation) && is_sound_pattern(node->args[1]));
    }
}
