/* Globs, against a matcher that tries every way in turn. The input is a pattern, LF and a path. */
#include "io/glob.h"
#include "test/fuzz/input.h"

#define MAX_PLAIN_STEPS 2000

/* Spends *steps, and its answer counts only if some are left. */
static bool plainly_matches(const char *pattern, const char *path, int *steps)
{
    CsvGlobPart part = csv_glob_first_part(pattern), name = csv_glob_first_part(path);

    if (--*steps <= 0)
        return false;
    if (part.any_depth && !part.last && plainly_matches(part.rest, path, steps))
        return true;
    if (!csv_glob_part_takes(&part, name.text))
        return false;
    return name.last ? part.last
                     : plainly_matches(part.any_depth ? pattern : part.rest, name.rest, steps);
}

/* A part without wildcards takes just its own text, and no wildcard takes a hidden name. */
static void check_part(const char *pattern, const char *path)
{
    CsvGlobPart part = csv_glob_first_part(pattern);
    CsvSpan name = csv_glob_first_part(path).text;
    bool takes = csv_glob_part_takes(&part, name);

    if (part.text.size > 0 && strcspn(pattern, "*?[\\") >= part.text.size && name.size < 256)
        assert(takes == csv_span_equal(part.text, name));
    if (csv_name_is_hidden(path) && !csv_name_is_hidden(pattern))
        assert(!takes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *pattern = strndup((const char *) data, size);
    char *cut = strchrnul(pattern, '\n');
    char *path = strdup(*cut ? cut + 1 : cut);
    const char *start;
    int steps = MAX_PLAIN_STEPS;
    bool matches, expected;

    *cut = '\0';
    matches = csv_glob_matches(pattern, path);
    expected = plainly_matches(pattern, path, &steps);
    assert(matches == expected || steps <= 0 || strlen(path) >= 4096);
    check_part(pattern, path);

    start = csv_glob_start(pattern);
    assert(start ? strcspn(start, "*?[") < strcspn(start, "/") : !strpbrk(pattern, "*?["));
    free(path);
    free(pattern);
    return 0;
}
