#include "postgres.h"

#include "executor/tuptable.h"
#include "optimizer/optimizer.h"

#include "exec/generator.h"

struct CsvGenerator {
    const CsvTable *table;
    List *inputs; /* of CsvColumnReader */
    TupleTableSlot *slot;
};

CsvGenerator *csv_generator_create(const CsvColumn *column, CsvBatch *batch)
{
    const CsvTable *table = batch->source->table;
    List *numbers = csv_columns_of((Node *) column->default_value, 1, table->column_count);
    CsvGenerator *generator = palloc(sizeof *generator);
    ListCell *cell;

    *generator =
        (CsvGenerator){table, NIL, MakeSingleTupleTableSlot(table->descriptor, &TTSOpsVirtual)};
    ExecStoreAllNullTuple(generator->slot);
    generator->slot->tts_tableOid = table->relid;
    foreach (cell, numbers) {
        const CsvColumn *input = &table->columns[lfirst_int(cell)];

        /* The query's own reader of that column would get another value. */
        if (contain_volatile_functions((Node *) input->default_value))
            ereport(
                ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot generate column \"%s\" from the volatile default of column \"%s\"",
                       column->name, input->name),
                errhint("Drop option \"default\", or compute the value in a view."));
        generator->inputs = lappend(generator->inputs, csv_column_reader_create(input, batch));
    }
    return generator;
}

void csv_generator_read(CsvGenerator *generator, CsvRows rows)
{
    ListCell *cell;

    foreach (cell, generator->inputs)
        csv_column_read(lfirst(cell), rows);
}

TupleTableSlot *csv_generator_row(CsvGenerator *generator, size_t row)
{
    ListCell *cell;

    foreach (cell, generator->inputs) {
        const CsvColumnReader *input = lfirst(cell);
        NullableDatum value = csv_column_value(input, row);
        ptrdiff_t number = input->column - generator->table->columns;

        generator->slot->tts_values[number] = value.value;
        generator->slot->tts_isnull[number] = value.isnull;
    }
    return generator->slot;
}
