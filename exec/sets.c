#include "postgres.h"

#include "exec/sets.h"

CsvKeySets *csv_key_sets_create(List *sets, List *clauses, CsvExpr *const *keys, int capacity)
{
    CsvKeySets *created = palloc(sizeof *created);

    *created = (CsvKeySets){sets, clauses, keys, palloc(list_length(clauses) * sizeof(CsvVector))};
    csv_vector_init(&created->number, csv_type_of(INT4OID), capacity);
    for (int i = 0; i < list_length(clauses); i++) {
        csv_vector_init(&created->absent[i], keys[i]->result.type, capacity);
        for (int row = 0; row < capacity; row++)
            csv_vector_set_null(&created->absent[i], row);
    }
    return created;
}

void csv_key_sets_choose(CsvKeySets *sets, int set, const CsvVector **vectors)
{
    const CsvVector number = sets->number;
    int count = list_length(sets->clauses);

    for (int i = 0; i < count; i++) {
        Index reference = list_nth_node(SortGroupClause, sets->clauses, i)->tleSortGroupRef;

        vectors[i] = list_member_int(list_nth(sets->sets, set), (int) reference)
                         ? &sets->keys[i]->result
                         : &sets->absent[i];
    }
    for (int row = 0; row < number.capacity; row++)
        number.values[row].integer = set;
    vectors[count] = &sets->number;
}

int32 csv_key_sets_grouping(const CsvKeySets *sets, int set, const GroupingFunc *function)
{
    int32 absent = 0;
    ListCell *cell;

    foreach (cell, function->refs)
        absent = absent << 1 | !list_member_int(list_nth(sets->sets, set), lfirst_int(cell));
    return absent;
}
