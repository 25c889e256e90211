#include "postgres.h"

#include "access/transam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "exec/expr_nodes.h"
#include "exec/operation.h"
#include "exec/order.h"
#include "exec/traits.h"

static bool has_unsupported_node(Node *node, void *context)
{
    if (!node)
        return false;
    if (IsA(node, Var))
        return ((Var *) node)->varattno <= 0 || ((Var *) node)->varlevelsup > 0;
    if (IsA(node, Param))
        return ((Param *) node)->paramkind != PARAM_EXTERN &&
               ((Param *) node)->paramkind != PARAM_EXEC;
    if (IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, SubLink) ||
        IsA(node, PlaceHolderVar) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
        IsA(node, WindowFunc) || IsA(node, CurrentOfExpr))
        return true;
    return expression_tree_walker(node, has_unsupported_node, context);
}

bool csv_expr_is_supported(Node *expr)
{
    return !has_unsupported_node(expr, NULL) && !contain_volatile_functions(expr) &&
           !expression_returns_set(expr);
}

static void add_argument(CsvExpr *node, void *source)
{
    CsvExpr *arg = csv_expr_compile(node->evaluator, source);

    node->args = node->args ? repalloc(node->args, (node->arg_count + 1) * sizeof(CsvExpr *))
                            : palloc(sizeof(CsvExpr *));
    node->args[node->arg_count++] = arg;
    node->columns = list_concat_unique_int(node->columns, arg->columns);
    node->can_fail |= arg->can_fail;
    node->by_postgres |= arg->by_postgres;
}

static void add_arguments(CsvExpr *node, List *sources)
{
    ListCell *cell;

    foreach (cell, sources)
        add_argument(node, lfirst(cell));
}

/* What stands for an argument in the expression that PostgreSQL evaluates. */
static Expr *argument_reference(const CsvExpr *node, int arg)
{
    Node *source = (Node *) node->args[arg]->source;

    if (node->args[arg]->constant)
        return (Expr *) source;
    return (Expr *) makeVar(1, (AttrNumber) (arg + 1), exprType(source), exprTypmod(source),
                            exprCollation(source), 0);
}

/* This also checks the right to run each function. */
static void prepare_general(CsvExpr *node, Expr *over_arguments)
{
    TupleDesc descriptor;

    if (!node->evaluator->cursor)
        return;
    node->general = ExecInitExpr(over_arguments, NULL);
    if (node->arg_count == 0)
        return;
    descriptor = CreateTemplateTupleDesc(node->arg_count);
    for (int i = 0; i < node->arg_count; i++)
        TupleDescInitEntry(descriptor, (AttrNumber) (i + 1), NULL,
                           exprType((Node *) node->args[i]->source), -1, 0);
    node->arguments = ExecStoreAllNullTuple(MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual));
}

static Node *columns_to_arguments(Node *expr, CsvExpr *node)
{
    if (!expr || !IsA(expr, Var))
        return expression_tree_mutator(expr, columns_to_arguments, node);
    for (int i = 0; i < node->arg_count; i++)
        if (equal(node->args[i]->source, expr))
            return (Node *) argument_reference(node, i);
    add_argument(node, expr);
    return (Node *) argument_reference(node, node->arg_count - 1);
}

static void compile_general(CsvExpr *node)
{
    node->arg_count = 0;
    prepare_general(node, (Expr *) columns_to_arguments((Node *) node->source, node));
    node->run = csv_run_general;
    node->can_fail = node->by_postgres = true;
}

static void compile_constant(CsvExpr *node)
{
    const Param *parameter = (Param *) node->source;

    node->constant = true;
    node->can_fail = !IsA(node->source, Const) &&
                     !(IsA(parameter, Param) && parameter->paramkind == PARAM_EXTERN);
    node->run = csv_run_constant;
    prepare_general(node, node->source);
    if (node->evaluator->cursor && !node->result.type.by_value) {
        node->state = palloc(sizeof(CsvArena));
        csv_arena_init(node->state);
    }
}

static void compile_column(CsvExpr *node, const Var *var)
{
    node->variant = var->varattno - 1;
    node->run = csv_run_column;
    if (node->variant >= node->evaluator->table->column_count)
        return;
    node->columns = list_make1_int(node->variant);
    node->can_fail = node->by_postgres =
        csv_column_traits(&node->evaluator->table->columns[node->variant]) & CSV_TRAIT_IMPURE;
}

bool csv_expr_is_unbounded(const CsvExpr *expr)
{
    if (expr->run == csv_run_relabel)
        return csv_expr_is_unbounded(expr->args[0]);
    return expr->run == csv_run_general && expr->result.type.kind >= CSV_KIND_TEXT &&
           expr->result.type.length < 0;
}

/* `args` is the list in `call`, a copy of the node's source. */
static void compile_call(CsvExpr *node, Expr *call, List *args, Oid function, const char *operator)
{
    add_arguments(node, args);
    for (int i = 0; i < node->arg_count; i++)
        if (csv_expr_is_unbounded(node->args[i]))
            return;
    for (int i = 0; i < node->arg_count; i++)
        lfirst(list_nth_cell(args, i)) = argument_reference(node, i);
    prepare_general(node, call);
    node->infallible = get_func_leakproof(function);
    if (function < FirstGenbkiObjectId && func_strict(function))
        csv_operation_choose(node, operator ? operator : get_func_name(function));
    node->run = node->operation ? csv_run_operation : csv_run_general;
    node->can_fail |= !node->infallible;
    node->by_postgres |= !node->operation && !node->infallible;
}

static const char *builtin_operator_name(Oid id)
{
    return id < FirstGenbkiObjectId ? get_opname(id) : "";
}

static void compile_operator(CsvExpr *node, const OpExpr *source)
{
    OpExpr *call = makeNode(OpExpr);

    *call = *source;
    call->args = list_copy(source->args);
    set_opfuncid(call);
    node->collation = call->inputcollid;
    compile_call(node, (Expr *) call, call->args, call->opfuncid,
                 builtin_operator_name(call->opno));
}

static void compile_function(CsvExpr *node, const FuncExpr *source)
{
    FuncExpr *call = makeNode(FuncExpr);

    *call = *source;
    call->args = list_copy(source->args);
    node->collation = call->inputcollid;
    compile_call(node, (Expr *) call, call->args, call->funcid, NULL);
}

static void compile_relabel(CsvExpr *node, const RelabelType *relabel)
{
    add_argument(node, relabel->arg);
    if (node->args[0]->result.type.kind == node->result.type.kind)
        node->run = csv_run_relabel;
}

static void compile_logic(CsvExpr *node, const BoolExpr *logic)
{
    add_arguments(node, logic->args);
    node->variant = logic->boolop == OR_EXPR;
    node->operation = csv_operation_not;
    node->run = logic->boolop == NOT_EXPR ? csv_run_operation : csv_run_junction;
}

static void compile_test(CsvExpr *node, Expr *arg, int holds, bool negated)
{
    add_argument(node, arg);
    node->variant = negated ? ~holds : holds;
    node->run = csv_run_test;
}

static void compile_boolean_test(CsvExpr *node, const BooleanTest *test)
{
    BoolTestType type = test->booltesttype;

    if (type == IS_TRUE || type == IS_NOT_TRUE)
        compile_test(node, test->arg, CSV_HOLDS_IF_TRUE, type == IS_NOT_TRUE);
    else if (type == IS_FALSE || type == IS_NOT_FALSE)
        compile_test(node, test->arg, CSV_HOLDS_IF_FALSE, type == IS_NOT_FALSE);
    else
        compile_test(node, test->arg, CSV_HOLDS_IF_NULL, type == IS_NOT_UNKNOWN);
}

typedef struct Subject {
    Expr *expr;
    bool refused;
} Subject;

/*
 * Turns CASE x WHEN v into CASE WHEN x = v. Other nodes use the same placeholder for their own
 * ends.
 */
static Node *insert_subject(Node *node, Subject *subject)
{
    if (node && IsA(node, CaseTestExpr))
        return (Node *) subject->expr;
    if (node && !IsA(node, OpExpr) && !IsA(node, FuncExpr) && !IsA(node, RelabelType) &&
        !IsA(node, List) && !IsA(node, Const) && !IsA(node, Var) && !IsA(node, Param))
        subject->refused = true;
    return expression_tree_mutator(node, insert_subject, subject);
}

static void compile_case(CsvExpr *node, const CaseExpr *choice)
{
    Subject subject = {choice->arg};
    List *args = NIL;
    ListCell *cell;

    foreach (cell, choice->args) {
        CaseWhen *when = lfirst(cell);

        args = lappend(args, choice->arg ? insert_subject((Node *) when->expr, &subject)
                                         : (Node *) when->expr);
        args = lappend(args, when->result);
    }
    if (subject.refused)
        return;
    add_arguments(node, lappend(args, choice->defresult));
    node->run = csv_run_case;
}

static void compile_membership(CsvExpr *node, const ScalarArrayOpExpr *test)
{
    CsvType element = csv_type_of(get_base_element_type(exprType(lsecond(test->args))));

    add_argument(node, linitial(test->args));
    add_argument(node, lsecond(test->args));
    node->variant = test->useOr;
    node->collation = test->inputcollid;
    if (node->args[1]->constant &&
        strcmp(builtin_operator_name(test->opno), test->useOr ? "=" : "<>") == 0 &&
        csv_types_compare_directly(&node->args[0]->result.type, &element) &&
        (element.kind != CSV_KIND_TEXT || csv_collation_is_bytewise(node->collation)))
        node->run = csv_run_membership;
}

/* NULLIF(a, b) is CASE WHEN a = b THEN NULL ELSE a END. */
static void compile_null_if(CsvExpr *node, NullIfExpr *source)
{
    OpExpr *equality =
        (OpExpr *) make_opclause(source->opno, BOOLOID, false, linitial(source->args),
                                 lsecond(source->args), InvalidOid, source->inputcollid);

    set_opfuncid(equality);
    add_arguments(node,
                  list_make3(equality, makeNullConst(source->opresulttype, -1, source->opcollid),
                             linitial(source->args)));
    node->run = csv_run_case;
}

static void compile_extreme(CsvExpr *node, const MinMaxExpr *source)
{
    CsvOrdering *ordering;

    if (node->result.type.kind == CSV_KIND_DATUM ||
        (node->result.type.kind == CSV_KIND_TEXT && !OidIsValid(source->inputcollid)))
        return;
    node->state = ordering = palloc(sizeof *ordering);
    *ordering = csv_ordering(node->result.type, source->inputcollid);
    add_arguments(node, source->args);
    node->variant = source->op == IS_GREATEST ? 1 : -1;
    node->run = csv_run_extreme;
}

/* Leaves `run` unset for what only PostgreSQL can evaluate. */
static void compile_node(CsvExpr *node, void *source)
{
    const NullTest *null_test = source;

    switch (nodeTag(source)) {
    case T_Var:
        compile_column(node, source);
        break;
    case T_OpExpr:
        compile_operator(node, source);
        break;
    case T_FuncExpr:
        compile_function(node, source);
        break;
    case T_RelabelType:
        compile_relabel(node, source);
        break;
    case T_BoolExpr:
        compile_logic(node, source);
        break;
    case T_NullTest:
        if (!null_test->argisrow)
            compile_test(node, null_test->arg, CSV_HOLDS_IF_NULL,
                         null_test->nulltesttype == IS_NOT_NULL);
        break;
    case T_BooleanTest:
        compile_boolean_test(node, source);
        break;
    case T_CaseExpr:
        compile_case(node, source);
        break;
    case T_NullIfExpr:
        compile_null_if(node, source);
        break;
    case T_MinMaxExpr:
        compile_extreme(node, source);
        break;
    case T_CoalesceExpr:
        add_arguments(node, ((CoalesceExpr *) source)->args);
        node->run = csv_run_coalesce;
        break;
    case T_ScalarArrayOpExpr:
        compile_membership(node, source);
        break;
    default:
        break;
    }
}

/* No function here is volatile, and a scan that reads every row does so under the same settings. */
static CsvMemo *create_memo(const CsvExpr *node)
{
    CsvBatch *batch = &node->evaluator->cursor->batch;
    const CsvVector **varying = palloc(node->arg_count * sizeof(CsvVector *));
    int count = 0;

    for (int i = 0; i < node->arg_count; i++)
        if (!node->args[i]->constant)
            varying[count++] = &node->args[i]->result;
    return csv_memo_create(varying, count, batch->capacity, &batch->arena);
}

static void allocate_arrays(CsvExpr *node, int capacity)
{
    if (node->run == csv_run_column || node->run == csv_run_relabel)
        return;
    csv_vector_init(&node->result, node->result.type, capacity);
    for (int i = 0; i < (int) lengthof(node->scratch) && !node->constant; i++)
        node->scratch[i] = csv_rows_make(capacity).ids;
    if (node->evaluator->may_raise && (node->run == csv_run_general || node->leaves_many))
        node->memo = create_memo(node);
}

CsvExpr *csv_expr_compile(CsvEvaluator *evaluator, Expr *expr)
{
    CsvExpr *node;
    ListCell *cell;

    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    foreach (cell, evaluator->nodes)
        if (equal(((CsvExpr *) lfirst(cell))->source, expr))
            return lfirst(cell);
    node = palloc(sizeof *node);
    *node = (CsvExpr){expr, evaluator, {csv_type_of(exprType((Node *) expr))}};
    if (contain_var_clause((Node *) expr))
        compile_node(node, expr);
    else
        compile_constant(node);
    if (!node->run)
        compile_general(node);
    if (evaluator->cursor)
        allocate_arrays(node, evaluator->cursor->batch.capacity);
    evaluator->nodes = lappend(evaluator->nodes, node);
    return node;
}

const CsvExpr *csv_expr_describe(const CsvTable *table, Expr *expr)
{
    CsvEvaluator *evaluator = palloc0(sizeof *evaluator);

    evaluator->table = table;
    return csv_expr_compile(evaluator, expr);
}
