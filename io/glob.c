#include "io/glob.h"

#include <fnmatch.h>
#include <limits.h>

#include "io/names.h"

CsvGlobPart csv_glob_first_part(const char *pattern)
{
    CsvSpan text = {pattern, (uint32_t) strcspn(pattern, "/")};
    const char *end = pattern + text.size;

    return (CsvGlobPart){text, end + strspn(end, "/"), *end == '\0',
                         text.size == 0 || csv_span_equal(text, csv_span_of("**"))};
}

static const char *terminate(CsvSpan text, char *out)
{
    *(char *) mempcpy(out, text.data, text.size) = '\0';
    return out;
}

/* In UTF-8 and by code point, whatever the server's locale. */
bool csv_glob_part_takes(const CsvGlobPart *part, CsvSpan name)
{
    char pattern[PATH_MAX], text[PATH_MAX];
    locale_t previous;
    bool takes;

    if (csv_name_is_hidden(name.data) && part->text.data[0] != name.data[0])
        return false;
    if (part->any_depth || csv_span_equal(part->text, name))
        return true;
    if (part->text.size >= PATH_MAX || name.size >= PATH_MAX)
        return false;
    previous = uselocale(csv_unicode_locale());
    takes = fnmatch(terminate(part->text, pattern), terminate(name, text), 0) == 0;
    uselocale(previous);
    return takes;
}

/* It follows every way to match at once, since trying each in turn takes exponential time. */
bool csv_glob_matches(const char *pattern, const char *path)
{
    size_t size = strlen(path);
    bool reached[PATH_MAX]; /* the names in the path that the next part may meet */

    if (size >= PATH_MAX)
        return false;
    memset(reached, false, size + 1);
    reached[0] = true;
    for (CsvGlobPart part = csv_glob_first_part(pattern);; part = csv_glob_first_part(part.rest)) {
        CsvGlobPart name = {.rest = path};
        bool taken = false;

        while (!name.last) {
            bool *here = &reached[name.rest - path];
            bool meets = *here || (part.any_depth && taken);

            name = csv_glob_first_part(name.rest);
            *here = part.any_depth ? meets : taken;
            taken = meets && csv_glob_part_takes(&part, name.text);
        }
        /* A directory that matches stands for its files: the empty pattern comes next. */
        if (part.last && (taken || part.any_depth))
            return taken;
    }
}

const char *csv_glob_start(const char *pattern)
{
    const char *start = strpbrk(pattern, "*?[");

    while (start && start > pattern && start[-1] != '/')
        start--;
    return start;
}
