#include "infer/frame.h"

#define MOST_TITLES 100
#define MOST_DENSE_TITLES 2
#define MOST_PAIRS 20
#define JUDGED_ROWS 100
#define LONGEST_USUAL_NAME 120

/* Fewer rows than this do not overrule their header's width. */
#define CONVINCING_ROWS 5

/* What the cells below one cell of a possible header are like. */
typedef struct Below {
    uint32_t looks[CSV_LOOKS];
    uint32_t filled;
    uint32_t years;
    uint32_t equal;
    uint32_t alike; /* as codes of one series are */
} Below;

static bool is_year(const CsvSampleCell *cell)
{
    CsvSpan text = csv_span_trim(cell->text);

    return text.size == 4 && csv_count_digits(text.data, text.data + 4) == 4 &&
           (csv_starts_with_word(text, "19") || csv_starts_with_word(text, "20"));
}

static bool are_like_codes(CsvSpan a, CsvSpan b)
{
    uint32_t digits = 0;

    if (a.size != b.size || a.size < 5 || a.size > LONGEST_USUAL_NAME)
        return false;
    for (uint32_t i = 0; i < a.size; i++) {
        if (csv_is_digit(a.data[i]) != csv_is_digit(b.data[i]))
            return false;
        digits += csv_is_digit(a.data[i]);
    }
    return digits >= 3 || (a.size >= 8 && memcmp(a.data, b.data, 4) == 0);
}

static Below look_below(const CsvSample *sample, uint32_t top, uint32_t column)
{
    const CsvSampleRecord *first = &sample->records[top];
    CsvSpan name = csv_sample_cells(sample, first)[column].text;
    Below below = {0};

    for (uint32_t i = top + 1; i < sample->count && i <= top + JUDGED_ROWS; i++) {
        const CsvSampleRecord *record = &sample->records[i];
        const CsvSampleCell *cell = csv_sample_cells(sample, record) + column;

        /* Files that were joined repeat their header. */
        if (column >= record->cell_count || cell->look < CSV_LOOK_TEXT ||
            (record->remark && record->width != sample->width) ||
            (first->width > 1 &&
             csv_span_equal(csv_sample_line(sample, first), csv_sample_line(sample, record))))
            continue;
        below.looks[cell->look]++;
        below.filled++;
        below.years += is_year(cell);
        below.equal += csv_span_equal(cell->text, name);
        below.alike += are_like_codes(cell->text, name);
    }
    return below;
}

static CsvLook usual_look(const Below *below)
{
    for (CsvLook look = CSV_LOOK_NUMBER; look < CSV_LOOKS; look++)
        if (2 * below->looks[look] > below->filled)
            return look;
    return CSV_LOOK_TEXT;
}

/* A wide table names its columns by years, in a row. */
static bool is_in_run_of_years(const CsvSampleCell *cells, uint32_t count, uint32_t i)
{
    return is_year(&cells[i]) && ((i > 0 && is_year(&cells[i - 1]) &&
                                   !csv_span_equal(cells[i].text, cells[i - 1].text)) ||
                                  (i + 1 < count && is_year(&cells[i + 1]) &&
                                   !csv_span_equal(cells[i].text, cells[i + 1].text)));
}

typedef enum Verdict {
    IS_DATA,
    MAY_BE_DATA,   /* as the next, but with a NULL where a name would be */
    MAY_BE_HEADER, /* text above text */
    IS_HEADER
} Verdict;

/* A name above values speaks for a header, and a value among its like against one. */
static Verdict judge_header(const CsvSample *sample, uint32_t top)
{
    const CsvSampleRecord *record = &sample->records[top];
    const CsvSampleCell *cells = csv_sample_cells(sample, record);
    uint32_t names = 0, values = 0, doubts = 0, nulls = 0;

    for (uint32_t i = 0; i < record->cell_count; i++) {
        Below below = look_below(sample, top, i);
        CsvLook usual = usual_look(&below), look = cells[i].look;

        if (look == CSV_LOOK_NULL_MARKER)
            nulls += usual != CSV_LOOK_TEXT || csv_null_marker_find(cells[i].text);
        /* An index may have no name, but stands first. */
        if (look == CSV_LOOK_BLANK)
            nulls += usual != CSV_LOOK_TEXT && i > 0 && cells[i - 1].look != CSV_LOOK_BLANK;
        if (look < CSV_LOOK_TEXT)
            continue;
        if (usual != CSV_LOOK_TEXT && look != usual)
            names += look == CSV_LOOK_TEXT || look == CSV_LOOK_MOMENT;
        else if (is_in_run_of_years(cells, record->cell_count, i) && 2 * below.years < below.filled)
            names++;
        else if (look != CSV_LOOK_TEXT)
            values++;
        else
            doubts += below.equal > 0 || 2 * below.alike > below.filled ||
                      cells[i].text.size > LONGEST_USUAL_NAME;
        values += usual != CSV_LOOK_TEXT && look != usual && look == CSV_LOOK_NUMBER;
    }
    if (names > 0 && names >= values)
        return IS_HEADER;
    if (values > 0 || 3 * doubts >= record->filled + (doubts == 0))
        return IS_DATA;
    for (uint32_t i = 0; i < record->cell_count; i++)
        if (cells[i].look == CSV_LOOK_TEXT)
            return nulls > 0 ? MAY_BE_DATA : MAY_BE_HEADER;
    return IS_DATA;
}

static bool ends_blank(const CsvSample *sample, const CsvSampleRecord *record)
{
    const CsvSampleCell *last = csv_sample_cells(sample, record) + record->cell_count - 1;

    return last->look == CSV_LOOK_BLANK && !last->quoted;
}

static bool is_sparse(const CsvSample *sample, const CsvSampleRecord *record)
{
    return record->filled <= 1 || 2 * record->filled < sample->width;
}

/* Whether a record has the table's width, give or take a final delimiter. */
static bool has_table_width(const CsvSample *sample, uint32_t i)
{
    const CsvSampleRecord *record = &sample->records[i];

    if (record->width == sample->width + 1)
        return ends_blank(sample, record);
    if (record->width + 1 == sample->width && i + 1 < sample->count)
        return record[1].width == sample->width && ends_blank(sample, record + 1);
    return record->width == sample->width;
}

/* A remark may be the header, if it is the last; or a row, if rows start so: "#ff0000,red". */
static bool remark_is_in_table(const CsvSample *sample, uint32_t i)
{
    const CsvSampleRecord *record = &sample->records[i];

    if (i + 1 == sample->count)
        return true;
    if (!record[1].remark)
        return judge_header(sample, i + 1) != IS_HEADER;
    return record[1].width == sample->width && !strchr(" #", sample->text.data[record->start + 1]);
}

/* The first record that fills the table's width, if little stands above it; else the count. */
static uint32_t first_full(const CsvSample *sample)
{
    uint32_t titles = 0, dense = 0;

    for (uint32_t i = 0; i < sample->count && titles < MOST_TITLES && dense <= MOST_DENSE_TITLES;
         i++) {
        const CsvSampleRecord *record = &sample->records[i];
        bool sparse = is_sparse(sample, record);

        if (has_table_width(sample, i) && !sparse &&
            (!record->remark || remark_is_in_table(sample, i)))
            return i;
        titles += !record->remark;
        dense += !record->remark && !sparse && (record->width > 2 || sample->width == 2);
    }
    return sample->count;
}

/* Whether a record is a title even though no sure header follows. `full` is the first full one. */
static bool is_plain_title(const CsvSample *sample, uint32_t i, uint32_t full, Verdict verdict)
{
    const CsvSampleRecord *record = &sample->records[i];
    const CsvSampleCell *first = csv_sample_cells(sample, record);

    if (record->remark &&
        (record->width != sample->width || first->text.size == 1 || first->text.data[1] == ' '))
        return true;
    if (record->filled == 0)
        return verdict == MAY_BE_HEADER;
    if (first->look != CSV_LOOK_TEXT)
        return false;
    if (record->width != sample->width)
        return record->width == 1 || (is_sparse(sample, record) && verdict == MAY_BE_HEADER);
    return record->filled == 1 && verdict == MAY_BE_HEADER &&
           (sample->width > 3 || sample->records[full].filled == sample->width) &&
           (sample->width > 2 || full > 1);
}

/*
 * A full header below lines of a key and a value, as in a bank's statement; else 0. The table's
 * first column must hold values, so that no key could be one of its rows.
 */
static uint32_t header_below_pairs(const CsvSample *sample)
{
    for (uint32_t i = 0; i < sample->count && i <= MOST_PAIRS && sample->width > 2; i++) {
        const CsvSampleRecord *record = &sample->records[i];
        Below below;

        if (record->filled > 0 && csv_sample_cells(sample, record)->look != CSV_LOOK_TEXT)
            break;
        if (record->filled <= 2)
            continue;
        if (i == 0 || record->filled != sample->width || !has_table_width(sample, i) ||
            record->remark)
            break;
        below = look_below(sample, i, 0);
        if (below.filled == 0 || below.looks[CSV_LOOK_TEXT] > 0)
            break;
        return judge_header(sample, i) == IS_HEADER ? i : 0;
    }
    return 0;
}

static uint32_t count_titles(const CsvSample *sample, const CsvFrameRules *rules)
{
    uint32_t full = sample->width > 1 ? first_full(sample) : 0;
    uint32_t titles = rules->header == CSV_HEADER_FALSE ? 0 : header_below_pairs(sample);
    Verdict verdict;

    if (titles > 0)
        return titles;
    if (full == 0 || full == sample->count ||
        (rules->header == CSV_HEADER_FALSE && rules->short_rows))
        return 0;
    verdict = rules->header == CSV_HEADER_FALSE ? IS_DATA : judge_header(sample, full);
    if (verdict == IS_HEADER)
        return full;
    while (titles < full && is_plain_title(sample, titles, full, verdict))
        titles++;
    return titles;
}

/* R quotes its names and its row names, unless told not to; row names never repeat. */
static bool has_row_names(const CsvSample *sample, uint32_t top, bool convincing)
{
    const CsvSampleRecord *header = &sample->records[top];
    bool quoted = true;

    for (uint32_t i = top; i < sample->count; i++)
        quoted &= csv_sample_cells(sample, &sample->records[i])->quoted;
    for (uint32_t i = 0; i < header->cell_count; i++)
        quoted &= csv_sample_cells(sample, header)[i].quoted;
    for (uint32_t i = top + 1; i < sample->count; i++) {
        CsvSpan name = csv_sample_cells(sample, &sample->records[i])->text;

        for (uint32_t j = top + 1; j < i; j++)
            if (csv_span_equal(name, csv_sample_cells(sample, &sample->records[j])->text))
                return false;
    }
    return quoted || (convincing && strchr("\t ", sample->dialect.delimiter.bytes[0]));
}

/*
 * The header sets the width, unless the rows all agree on another and it is plain why. Where long
 * rows would be cut, and every row is long, it is the header that is taken to be at fault.
 */
static CsvHeaderFit fit_header(const CsvSample *sample, const CsvFrameRules *rules, uint32_t top,
                               uint32_t *width)
{
    const CsvSampleRecord *header = &sample->records[top];
    uint32_t rows = 0, agreeing = 0, trailing = 0;
    CsvHeaderFit fit = CSV_FIT_EXACT;
    uint32_t own = 0;

    *width = header->width;
    for (const CsvSampleRecord *row = header + 1; row < sample->records + sample->count; row++) {
        if (row->width == header->width)
            return CSV_FIT_EXACT;
        if (row->remark)
            continue;
        own = rows++ == 0 ? row->width : own;
        agreeing += row->width == own;
        trailing += row->width == own && ends_blank(sample, row);
    }
    if (rows == 0 || 10 * agreeing < 9 * rows)
        return CSV_FIT_EXACT;
    if (own + 1 == header->width && ends_blank(sample, header))
        fit = CSV_FIT_TRAILING;
    else if (own == header->filled && agreeing >= CONVINCING_ROWS && !rules->short_rows)
        fit = CSV_FIT_BLANKS;
    else if (own == header->width + 1 && trailing == agreeing)
        fit = CSV_FIT_EXACT;
    else if (own == header->width + 1 && has_row_names(sample, top, agreeing >= CONVINCING_ROWS))
        fit = CSV_FIT_ROW_NAMES;
    else if (own > header->width && agreeing >= CONVINCING_ROWS && rules->long_rows)
        fit = CSV_FIT_SHORT;
    *width = fit == CSV_FIT_EXACT ? header->width : own;
    return fit;
}

static uint32_t widest(const CsvSample *sample, uint32_t top)
{
    uint32_t width = sample->width;

    for (uint32_t i = top; i < sample->count; i++)
        if (sample->records[i].width > width && !sample->records[i].remark)
            width = sample->records[i].width;
    return width;
}

/* Whether a space follows each delimiter that anything follows. */
static bool are_padded(const CsvSample *sample, uint32_t first, uint32_t last)
{
    uint32_t padded = 0, tight = 0, records = 0;

    for (uint32_t i = first; i < last; i++) {
        const CsvSampleRecord *record = &sample->records[i];
        const CsvSampleCell *cells = csv_sample_cells(sample, record);

        records += !record->remark;
        for (uint32_t j = 1; j < record->cell_count && !record->remark; j++) {
            padded += cells[j].padded;
            tight += !cells[j].padded && cells[j].look != CSV_LOOK_BLANK;
        }
    }
    return padded >= records && padded > 0 && tight == 0;
}

/* Whether numbers are aligned with spaces, as in a report. */
static bool are_aligned(const CsvSample *sample, uint32_t first)
{
    uint32_t numbers = 0, aligned = 0;

    for (uint32_t i = sample->records[first].first_cell; i < sample->cell_count; i++) {
        const CsvSampleCell *cell = &sample->cells[i];
        bool number = cell->look == CSV_LOOK_NUMBER && !cell->quoted;

        numbers += number;
        aligned += number && (cell->padded || cell->text.data[cell->text.size - 1] == ' ');
    }
    return aligned >= CONVINCING_ROWS && 2 * aligned > numbers;
}

bool csv_remark_may_be_row(const CsvDialect *dialect, CsvText line, uint32_t width, bool short_rows)
{
    CsvDialect plain = *dialect;
    CsvRecord record;

    plain.comment.size = 0;
    line.end = CSV_TEXT_ENDS;
    record = csv_grammar_record(&plain, &line, 0, NULL, NULL);
    /* "#12,red" is a row that has gone wrong, sooner than a comment. */
    if (line.size > 1 && line.data[1] != ' ' && line.data[1] != line.data[0] &&
        (short_rows || record.fields > 1 || record.kind != CSV_RECORD_FIELDS))
        return true;
    return record.kind == CSV_RECORD_FIELDS && record.fields == width;
}

static bool has_comments(const CsvSample *sample, const CsvFrame *frame, bool short_rows)
{
    if (sample->remarks == 0 || sample->records[frame->top].remark)
        return false;
    for (uint32_t i = frame->top; i < sample->count; i++) {
        CsvSpan line = csv_sample_line(sample, &sample->records[i]);
        CsvText text = {line.data, line.size, .poll = sample->text.poll};

        if (sample->records[i].remark &&
            csv_remark_may_be_row(&sample->dialect, text, frame->width, short_rows))
            return false;
    }
    return true;
}

CsvFrame csv_frame_find(const CsvSample *sample, const CsvFrameRules *rules)
{
    CsvFrame frame = {.top = rules->find_titles ? count_titles(sample, rules) : 0};
    Verdict verdict = rules->header == CSV_HEADER_FALSE ? IS_DATA : judge_header(sample, frame.top);

    frame.header_is_sure = verdict == IS_HEADER;
    frame.may_hide_header = verdict == MAY_BE_DATA && rules->header == CSV_HEADER_UNSET;
    if (rules->header == CSV_HEADER_UNSET)
        frame.has_header = verdict >= MAY_BE_HEADER;
    else
        frame.has_header = rules->header != CSV_HEADER_FALSE;
    if (frame.has_header)
        frame.fit = fit_header(sample, rules, frame.top, &frame.width);
    else
        frame.width =
            rules->short_rows && !rules->long_rows ? widest(sample, frame.top) : sample->width;
    frame.padded = are_aligned(sample, frame.top) ||
                   (frame.has_header && are_padded(sample, frame.top, frame.top + 1)) ||
                   (sample->count > frame.top + 2 &&
                    are_padded(sample, frame.top + frame.has_header, sample->count));
    frame.has_comments = has_comments(sample, &frame, rules->short_rows);
    return frame;
}
