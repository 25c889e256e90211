#include "postgres.h"

#include "miscadmin.h"

#include "table/access.h"
#include "table/overlay.h"
#include "table/staging.h"

/* A list's name, split where its wildcards begin. */
typedef struct Reach {
    char *base;
    const char *real_base;
    const char *pattern;
} Reach;

static Reach reach_of(const CsvFileList *list)
{
    const char *pattern =
        list->kind == CSV_NAME_GLOB ? csv_glob_start(list->name) : strchr(list->name, '\0');
    char *base = pnstrdup(list->name, pattern - list->name);

    return (Reach){base, csv_access_real_path(list->root, base), pattern};
}

/* The path by which the list would find a file, or NULL if it would not. */
static const char *listed_path(const Reach *reach, const char *real_path)
{
    const char *below = csv_path_below(reach->real_base, real_path);

    if (!*reach->pattern && strcmp(real_path, reach->real_base) == 0)
        return reach->base;
    return below && csv_glob_matches(reach->pattern, below) ? csv_path_join(reach->base, below)
                                                            : NULL;
}

static bool is_emptied(const CsvFileList *list, const Reach *reach, const char *path)
{
    const char *below = csv_path_below(reach->base, path);
    const char *real_path =
        below ? csv_path_join(reach->real_base, below) : csv_access_real_path(list->root, path);
    const CsvStaged *staged = csv_staging_find(real_path);

    return (staged && staged->kind == CSV_STAGED_REPLACE) || csv_staging_cleared(real_path);
}

/* Rows that are to be appended follow their file. */
static int compare_files(const void *left, const void *right)
{
    const CsvFile *a = left, *b = right;
    int order = strcmp(a->path, b->path);

    return order != 0 ? order : (a->stored != NULL) - (b->stored != NULL);
}

void csv_overlay_apply(CsvFileList *list)
{
    List *all;
    ListCell *cell;
    Reach reach;
    int count = 0;

    csv_staging_flush();
    all = csv_staging_list();
    if (all == NIL)
        return;
    reach = reach_of(list);
    for (int i = 0; i < list->count; i++) {
        CHECK_FOR_INTERRUPTS();
        if (!is_emptied(list, &reach, list->files[i].path))
            list->files[count++] = list->files[i];
    }
    list->has_own_writes = count < list->count;
    list->files = repalloc_huge(list->files, (count + list_length(all)) * sizeof(CsvFile));
    foreach (cell, all) {
        const CsvStaged *staged = lfirst(cell);
        const char *path = listed_path(&reach, csv_staged_real_path(staged));

        CHECK_FOR_INTERRUPTS();
        list->has_own_writes |= path != NULL;
        if (path && staged->kind != CSV_STAGED_CLEAR)
            list->files[count++] = csv_staged_file(staged, path);
    }
    list->count = count;
    qsort(list->files, count, sizeof(CsvFile), compare_files);
}
