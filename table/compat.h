/* The differences between PostgreSQL 14 and 18, in the newest version's terms. */
#ifndef CSV_TABLE_COMPAT_H
#define CSV_TABLE_COMPAT_H

#include "postgres.h"

#include <fcntl.h>

#if PG_VERSION_NUM < 140000
#error "csv_fdw needs PostgreSQL 14 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM >= 170000
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved EmitWarningsOnPlaceholders
#define csv_sampler_fraction(reservoir) sampler_random_fract((reservoir)->randstate)
#define csv_file_set_create(set, name) SharedFileSetCreate(set, name)
#define csv_file_set_open(set, name) SharedFileSetOpen(set, name, O_RDONLY)
#else
#define csv_file_set_create(set, name) FileSetCreate(&(set)->fs, name)
#define csv_file_set_open(set, name) FileSetOpen(&(set)->fs, name, O_RDONLY)
#define csv_sampler_fraction(reservoir) sampler_random_fract(&(reservoir)->randstate)
#endif

#if PG_VERSION_NUM < 160000
#define csv_server_aclcheck pg_foreign_server_aclcheck
#define csv_function_aclcheck pg_proc_aclcheck
#else
#define csv_function_aclcheck(function, role, mode)                                                \
    object_aclcheck(ProcedureRelationId, function, role, mode)
#define csv_server_aclcheck(server, role, mode)                                                    \
    object_aclcheck(ForeignServerRelationId, server, role, mode)
#endif

/* The OpExprs past which an outer query wants no more of a window function. */
#if PG_VERSION_NUM < 150000
#define csv_run_conditions(window, function) ((void) (window), (void) (function), NIL)
#elif PG_VERSION_NUM < 170000
#define csv_run_conditions(window, function) ((void) (function), (window)->runCondition)
#else
static inline List *csv_run_conditions(const WindowClause *window, WindowFunc *function)
{
    List *conditions = NIL;

    foreach_node (WindowFuncRunCondition, given, function->runCondition) {
        Expr *sides[] = {given->arg, (Expr *) function};

        conditions = lappend(
            conditions, make_opclause(given->opno, BOOLOID, false, sides[given->wfunc_left],
                                      sides[!given->wfunc_left], InvalidOid, given->inputcollid));
    }
    return conditions;
}
#endif

/* The arguments of create_foreignscan_path and create_foreign_upper_path that came later. */
#if PG_VERSION_NUM < 170000
#define CSV_PATH_PRIVATE(private) private
#else
#define CSV_PATH_PRIVATE(private) NIL, private
#endif

#if PG_VERSION_NUM < 180000
#define CSV_PATH_ROWS(rows) rows
#define csv_analyze_delay_point() vacuum_delay_point()
#define csv_collation_is_c(collation) lc_collate_is_c(collation)
#define csv_pathkey_operator(key, type)                                                            \
    get_opfamily_member((key)->pk_opfamily, type, type, (int16) (key)->pk_strategy)
#else
#define CSV_PATH_ROWS(rows) rows, 0
#define csv_analyze_delay_point() vacuum_delay_point(true)
#define csv_collation_is_c(collation) (pg_newlocale_from_collation(collation)->collate_is_c)
#define csv_pathkey_operator(key, type)                                                            \
    get_opfamily_member_for_cmptype((key)->pk_opfamily, type, type, (key)->pk_cmptype)
#endif

#endif
