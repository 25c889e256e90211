/* Inference without a server: names, dialects, and the short cuts that evidence takes. */
#include "infer/evidence.h"
#include "infer/frame.h"
#include "infer/snake.h"
#include "infer/sniffer.h"
#include "test/unit/check.h"
#include "test/unit/host.h"

static void test_snake_case(void)
{
    static const char *const cases[][2] = {
        {" Unit  Price ($) ", "unit_price"},
        {"HTTPStatus", "http_status"},
        {"userID", "user_id"},
        {"pH", "ph"},
        {"IDs", "ids"},
        {"Номер Счёта", "номер_счёта"},
        {"名前", "名前"},
        {"?!", ""},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        char out[64];
        CsvSpan name = {out, csv_snake_case(csv_span_of(cases[i][0]), out, sizeof out)};

        check(csv_span_equal(name, csv_span_of(cases[i][1])), cases[i][0]);
    }
}

static void test_dialects(void)
{
    static const struct {
        const char *text, *delimiter;
        uint32_t width, titles;
        bool has_header;
    } cases[] = {
        {"a,b\n1,2\n", ",", 2, 0, true},
        {"1,5;2,5\n3,5;4,5\n", ";", 2, 0, false},
        {"Smith, Ann;30\nLee, Bo;41\n", ";", 2, 0, false},
        {"key,Total; Men\nK1,Sum; All\n", ",", 2, 0, true},
        {"a||c\n1||3\n1|2|3\n", "|", 3, 0, true},
        {"root:x:0:0\nbin:x:1:1\n", ":", 4, 0, false},
        {"http://a.example/x\nhttp://b.example/y\n", ",", 1, 0, false},
        {"Report\nMay\na\tb\n1\t2\n", "\t", 2, 2, true},
    };

    for (size_t i = 0; i < COUNT(cases); i++) {
        TestHost *host = test_host_create();
        CsvSample sample = {&host->host};
        CsvDialect dialect;
        CsvFrame frame;
        CsvReader reader;

        memory_reader_open(&reader, &host->host, csv_span_of(cases[i].text));
        csv_sample_take(&sample, &reader);
        dialect =
            csv_sniff_dialect(&sample, &reader.dialect, (CsvOpenParts){true, true, true, true});
        csv_sample_split(&sample, &dialect);
        frame = csv_frame_find(&sample, &(CsvFrameRules){.find_titles = true});
        check(strcmp(dialect.delimiter.bytes, cases[i].delimiter) == 0 &&
                  frame.width == cases[i].width && frame.top == cases[i].titles &&
                  frame.has_header == cases[i].has_header,
              cases[i].text);
        test_host_free(host);
    }
}

static bool same_verdict(const CsvEvidence *a, const CsvEvidence *b)
{
    CsvVerdict x = csv_evidence_verdict(a, false), y = csv_evidence_verdict(b, false);

    return x.type == y.type && x.doubt == y.doubt && x.null == y.null &&
           x.decimal_separator == y.decimal_separator &&
           x.thousands_separator == y.thousands_separator && x.date_order == y.date_order &&
           x.date_format == y.date_format;
}

/* Batches skip the values that teach nothing, so their verdict must be that of any order. */
static void test_order_does_not_matter(void)
{
    static const char *const values[] = {"0",
                                         "7",
                                         "-0",
                                         "07",
                                         "0.5",
                                         "-0.0",
                                         "00.5",
                                         "1.200",
                                         "1,200",
                                         "1,5",
                                         "12.25",
                                         "1234.567",
                                         "1,234.5",
                                         "1.234,5",
                                         "1 234",
                                         "1e5",
                                         "1e-5",
                                         "NaN",
                                         "NA",
                                         "",
                                         "9007199254740993",
                                         "99999999999999999999",
                                         "2024-01-02",
                                         "13/01/2024",
                                         "01/02/2024",
                                         "2024-01-02 03:04",
                                         "2024-01-02T03:04Z"};
    CsvValueRules rules = {csv_number_rules(NULL, NULL, print_double), .find_null = true};
    const char *texts[COUNT(values)];
    int32_t sizes[COUNT(values)];
    bool agree = true;

    csv_moment_rules_init(&rules.moments, CSV_DATE_ORDER_NONE, NULL, false);
    for (size_t i = 0; i < COUNT(values); i++) {
        sizes[i] = (int32_t) strlen(values[i]);
        texts[i] = padded_copy(values[i], sizes[i], '.');
    }
    for (int round = 0; round < 200000 && agree; round++) {
        CsvEvidence forward = csv_evidence_begin(&rules), backward = forward;
        int count = 2 + (int) random_below(3);
        uint16_t places[4];

        for (int i = 0; i < count; i++)
            places[i] = (uint16_t) random_below(COUNT(values));
        csv_evidence_add_all(&forward, texts, sizes, places, count);
        for (int i = count - 1; i >= 0; i--)
            csv_evidence_add(&backward, (CsvSpan){texts[places[i]], sizes[places[i]]});
        agree = same_verdict(&forward, &backward);
        for (int i = 0; i < count && !agree; i++)
            printf("  %s\n", values[places[i]]);
    }
    check(agree, "the order of values does not change a verdict");
    for (size_t i = 0; i < COUNT(values); i++)
        padded_free(texts[i]);
}

int main(void)
{
    test_snake_case();
    test_dialects();
    test_order_does_not_matter();
    return report();
}
