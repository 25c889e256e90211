#include "postgres.h"

#include "fdw/callbacks.h"

void csv_modify_register(FdwRoutine *routine)
{
}
