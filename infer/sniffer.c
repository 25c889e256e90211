/*
 * A dialect's score is the product of how evenly it splits the records, how plausible the cells
 * are that it leaves, and how usual it is. Reading whole lines as one column competes with them.
 */
#include "infer/sniffer.h"

/* A delimiter that is not usual is also common in text, so it has more to prove. */
static const struct {
    const char *bytes;
    double prior;
    bool usual;
} delimiters[] = {
    {",", 1, true},       {";", 1, true},       {"\t", 1.05, true}, {"|", 0.98, true},
    {"\x01", 1.05, true}, {"\x1F", 1.05, true}, {"||", 1.1, false}, {"~|~", 1.1, false},
    {"|~|", 1.1, false},  {"::", 0.9, false},   {"~", 0.9, false},  {"^", 0.9, false},
    {"#", 0.8, false},    {":", 0.75, false},   {" ", 0.75, false},
};

/* A rarer way of quoting has to do better than the plain one. */
#define RARE_QUOTING 0.995

#define LONGEST_JUDGED 2000

static double least(double a, double b)
{
    return a < b ? a : b;
}

/* Text is implausible if it holds what a wrong delimiter leaves behind. */
static double text_plausibility(CsvSpan text)
{
    double score = 0.95;
    int brackets = 0, quotes = 0;
    bool doubled = false;

    text = csv_span_trim(text);
    for (uint32_t i = 0; i < text.size && i < LONGEST_JUDGED; i++) {
        char byte = text.data[i];
        bool prose = i + 1 < text.size && text.data[i + 1] == ' ';

        if (byte == '\t' || byte == '\x01' || byte == '\x1F')
            score = least(score, 0.2);
        else if (byte == ',' || byte == ';' || byte == '|')
            score = least(score, !prose ? 0.45 : byte == ',' ? 0.85 : 0.65);
        brackets += (byte == '(' || byte == '[' || byte == '{') -
                    (byte == ')' || byte == ']' || byte == '}');
        quotes += byte == '"';
        doubled |= byte == '"' && i > 0 && text.data[i - 1] == '"';
    }
    if (text.data[0] == '"' || doubled || (quotes % 2 == 1 && text.data[text.size - 1] == '"'))
        score *= 0.4;
    else if (csv_is_enclosed(text, '\''))
        score *= 0.7;
    return brackets != 0 ? score * 0.6 : score;
}

typedef struct Tally {
    double records;
    double even; /* records of the commonest width; others get part of the credit */
    double exact;
    double cells;
    double plausible;
    double telling; /* values and quoted cells, which do not arise by chance */
    double quoted;
    double enclosed; /* in double quotes that the dialect takes for data */
    double spaced;   /* cells after a delimiter that start with a space */
    double blank;
    double remnants; /* cells that hold the delimiter's first byte */
    double broken;
    bool lone_top; /* the first record is not split */
} Tally;

static void tally_cells(Tally *tally, const CsvSample *sample, const CsvSampleRecord *record)
{
    const CsvSampleCell *cells = csv_sample_cells(sample, record);

    for (uint32_t i = 0; i < record->cell_count; i++) {
        const CsvSampleCell *cell = &cells[i];
        bool plain = cell->look == CSV_LOOK_TEXT && !cell->quoted;

        tally->plausible += plain ? text_plausibility(cell->text)
                            : cell->look == CSV_LOOK_BLANK && !cell->quoted ? 0.9
                                                                            : 1;
        tally->telling += cell->quoted || csv_look_is_value(cell->look);
        tally->quoted += cell->quoted;
        tally->blank += cell->look == CSV_LOOK_BLANK;
        tally->remnants +=
            plain && memchr(cell->text.data, sample->dialect.delimiter.bytes[0], cell->text.size);
        tally->enclosed += plain && csv_is_enclosed(cell->text, '"');
        tally->spaced += i > 0 && cell->padded;
    }
    tally->cells += record->cell_count;
}

static Tally tally_sample(const CsvSample *sample)
{
    Tally tally = {0};
    bool in_table = false;

    for (uint32_t i = 0; i < sample->count; i++) {
        const CsvSampleRecord *record = &sample->records[i];
        bool fits = record->width == sample->width;
        bool broken = record->kind != CSV_RECORD_FIELDS;
        /* Lines above the table may be titles, so they count for less. */
        double weight = in_table || fits ? 1 : 0.5;

        if (record->remark && !fits)
            continue;
        tally.lone_top |= tally.records == 0 && record->width == 1;
        in_table |= fits;
        tally.records += weight;
        tally.exact += fits;
        tally.broken += broken;
        tally.even += weight * (broken ? 0.7 : 1) * (fits ? 1 : record->width > 1 ? 0.6 : 0);
        tally_cells(&tally, sample, record);
    }
    return tally;
}

/* What is left of the score of a delimiter that is common in text too. */
static double credit_unusual(const CsvMarker *delimiter, const Tally *tally)
{
    double telling = tally->telling / tally->cells;

    if (tally->exact < 2 || tally->exact < 0.9 * tally->records)
        return 0;
    /* "||" may be two delimiters around an empty field. */
    if (delimiter->size > 1)
        return tally->remnants > 0 || 2 * tally->blank >= tally->cells ? 0 : 1;
    if (delimiter->bytes[0] != ' ' && delimiter->bytes[0] != ':')
        return 1;
    return (tally->lone_top ? 0.6 : 1) *
           least(1, (delimiter->bytes[0] == ' ' ? 0.5 : 0.7) + telling);
}

static double score_tally(const CsvSample *sample, const Tally *tally, bool usual)
{
    double score, telling;

    if (tally->cells == 0)
        return 0;
    score = tally->even / tally->records * tally->plausible / tally->cells;
    telling = tally->telling / tally->cells;
    if (sample->width == 1)
        return score * (0.55 + 0.33 * telling * telling);
    score *= 1 - 0.06 / (sample->width - 1);
    /* Between words, and with a space after it, a delimiter may be punctuation. */
    score *= 1 - 0.4 * tally->spaced / tally->cells * (1 - telling);
    /* One name above "Smith, John" or "1,5" is the header of one column. */
    if (tally->lone_top)
        score *= sample->width == 2 && tally->spaced >= tally->exact ? 0.5 : 0.85;
    return usual ? score : score * credit_unusual(&sample->dialect.delimiter, tally);
}

typedef struct Choice {
    CsvDialect dialect;
    Tally tally;
    uint32_t width;
    double score;
} Choice;

static Choice judge(CsvSample *sample, const CsvDialect *dialect, bool usual)
{
    Choice choice = {*dialect};

    csv_sample_split(sample, dialect);
    choice.width = sample->width;
    choice.tally = tally_sample(sample);
    choice.score = score_tally(sample, &choice.tally, usual);
    return choice;
}

static bool holds(const CsvSample *sample, const char *bytes, size_t size)
{
    return memmem(sample->text.data + sample->start, sample->text.size - sample->start, bytes,
                  size);
}

static bool is_sound(const CsvDialect *dialect)
{
    const CsvMarker *delimiter = &dialect->delimiter;

    return !memchr(delimiter->bytes, dialect->quote, delimiter->size) &&
           !memchr(delimiter->bytes, dialect->escape, delimiter->size);
}

static double faults(const Tally *tally)
{
    return tally->records - tally->exact + tally->broken;
}

/* Backslashes are data, as in "C:\temp", unless some record makes sense only if they escape. */
static void try_escape(CsvSample *sample, Choice *best, CsvOpenParts open, bool usual)
{
    CsvDialect dialect = best->dialect;

    if (open.escape && dialect.quote != '\\')
        dialect.escape = '\\';
    if (dialect.escape == CSV_NO_BYTE || !is_sound(&dialect))
        return;
    for (int outside = !open.escape; outside <= open.escape_unquoted; outside++) {
        char pair[] = {(char) dialect.escape,
                       outside ? dialect.delimiter.bytes[0] : (char) dialect.quote};
        Choice choice;

        if (faults(&best->tally) == 0 || !holds(sample, pair, 2))
            continue;
        dialect.escape_unquoted |= outside;
        choice = judge(sample, &dialect, usual);
        if (faults(&choice.tally) < faults(&best->tally) && choice.score > best->score)
            *best = choice;
    }
}

/* Apostrophes are data unless they hold records together, or enclose about a column's cells. */
static bool apostrophes_quote(const Choice *single, const Choice *plain)
{
    const Tally *tally = &single->tally;

    return single->score * RARE_QUOTING > plain->score && tally->quoted > tally->enclosed &&
           (faults(tally) < faults(&plain->tally) ||
            (tally->enclosed == 0 && tally->quoted >= 2 && tally->quoted >= tally->records - 1));
}

static Choice best_quoting(CsvSample *sample, CsvDialect dialect, CsvOpenParts open, bool usual)
{
    Choice best = judge(sample, &dialect, usual);
    Choice single;

    try_escape(sample, &best, open, usual);
    dialect.quote = '\'';
    if (!open.quote || dialect.escape == '\'' || !is_sound(&dialect) || !holds(sample, "'", 1))
        return best;
    single = judge(sample, &dialect, usual);
    try_escape(sample, &single, open, usual);
    return apostrophes_quote(&single, &best) ? single : best;
}

/* Whole lines are one column under the first usual delimiter that leaves most of them whole. */
static Choice one_column(CsvSample *sample, CsvDialect dialect, CsvOpenParts open)
{
    for (int i = 0; delimiters[i].usual; i++) {
        dialect.delimiter = csv_marker_make(delimiters[i].bytes);
        if (!is_sound(&dialect))
            continue;
        csv_sample_split(sample, &dialect);
        if (sample->width <= 1)
            return best_quoting(sample, dialect, open, true);
    }
    return (Choice){dialect, .score = -1};
}

static Choice best_delimiter(CsvSample *sample, CsvDialect dialect, CsvOpenParts open)
{
    Choice best = {dialect, .score = -1};
    bool top_is_split = false;
    Choice lines;

    for (int i = 0; i < CSV_COUNT_OF(delimiters); i++) {
        Choice choice;
        bool splits_top;

        dialect.delimiter = csv_marker_make(delimiters[i].bytes);
        if (delimiters[i].prior <= best.score || !is_sound(&dialect) ||
            !holds(sample, dialect.delimiter.bytes, dialect.delimiter.size))
            continue;
        choice = best_quoting(sample, dialect, open, delimiters[i].usual);
        choice.score *= delimiters[i].prior;
        splits_top = delimiters[i].usual && choice.tally.records > 0 && !choice.tally.lone_top;
        if (choice.score <= best.score ||
            !(choice.width > 1 || (splits_top && choice.tally.spaced == 0)))
            continue;
        best = choice;
        top_is_split = splits_top;
    }
    /* However ragged the rest, they are bad records and not the values of one column. */
    if (top_is_split)
        return best;
    lines = one_column(sample, dialect, open);
    return lines.score >= best.score && lines.score >= 0 ? lines : best;
}

bool csv_quotes_are_data(const CsvDialect *dialect, CsvQuoteTally tally)
{
    /* Tab-separated files often know no quoting, and then hold quotations of every kind. */
    if (strcmp(dialect->delimiter.bytes, "\t") == 0)
        return tally.stray + tally.unclosed > 0 && tally.enclosed <= tally.stray + tally.unclosed;
    return tally.stray > 0 && tally.enclosed == 0;
}

static void try_no_quoting(CsvSample *sample, Choice *best)
{
    CsvDialect dialect = best->dialect;
    CsvQuoteTally quotes = {0};
    Choice choice;

    csv_sample_split(sample, &dialect);
    for (uint32_t i = 0; i < sample->count; i++) {
        const CsvSampleRecord *record = &sample->records[i];

        if (record->width != sample->width)
            continue;
        quotes.stray += record->kind == CSV_RECORD_STRAY_QUOTE;
        quotes.unclosed += record->kind == CSV_RECORD_UNCLOSED_QUOTE && i + 1 < sample->count;
    }
    dialect.quote = CSV_NO_BYTE;
    choice = judge(sample, &dialect, true);
    quotes.enclosed = (uint64_t) choice.tally.enclosed;
    if (csv_quotes_are_data(&dialect, quotes) &&
        faults(&choice.tally) <= faults(&best->tally) - best->tally.broken)
        *best = choice;
}

CsvDialect csv_sniff_dialect(CsvSample *sample, const CsvDialect *given, CsvOpenParts open)
{
    CsvDialect strict = *given;
    Choice best;

    /* Leniency would hide the faults that tell dialects apart. */
    strict.keep_stray_quotes = false;
    best = open.delimiter ? best_delimiter(sample, strict, open)
                          : best_quoting(sample, strict, open, true);
    if (open.quote && !given->keep_stray_quotes && best.tally.broken > 0)
        try_no_quoting(sample, &best);
    best.dialect.keep_stray_quotes = given->keep_stray_quotes;
    return best.dialect;
}
