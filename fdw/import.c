#include "postgres.h"

#include "fdw/callbacks.h"

void csv_import_register(FdwRoutine *routine)
{
}
