/*
 * careful_checker.c
 *	  Feeds a checker whose filter or predicate raises an error for some rows.
 *
 * A checker's extras are usually computed with those of all others, as a row is read, and then one
 * error ends the reading for all.  Here the rows bring only the columns, and the extras are
 * computed from those in a subtransaction.  That costs microseconds for each row, so it is only
 * for a checker that has been seen to need it.
 *
 * The expressions are immutable, so a row that raised an error when it came does so when it goes.
 * Such rows are counted like any others, and the verdict is back as soon as the last has gone.
 */
#include "compat.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/memutils.h"

#include "rules/careful_checker.h"
#include "rules/verifier.h"
#include "support/flat_copy.h"
#include "support/subtransaction.h"

struct CarefulChecker
{
	RuleChecker *checker;
	int nshared;	   /* the values that a row has for the checker as they are */
	List *inputs;	   /* the Vars that follow those in a row */
	List *expressions; /* the checker's extras, with a parameter for each input */
	ParamListInfo parameters;

	/* The row that the checker gets. */
	Datum *values;
	bool *nulls;
	MemoryContext row_context;

	/* Functions may keep state that lasts neither past an error nor past the transaction. */
	MemoryContext state_context;
	ExprContext *executor; /* or NULL */
	List *states;
};

/* Is it an error that would recur for the same values, and says nothing about other rows? */
bool
is_fault_of_row(const ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	return category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_PLPGSQL_ERROR ||
		   category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION;
}

static Node *
replace_inputs(Node *node, CarefulChecker *careful)
{
	Param *parameter;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, replace_inputs, (void *) careful);
	careful->inputs = list_append_unique(careful->inputs, node);
	parameter = makeNode(Param);
	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = 1;
	while (!equal(list_nth(careful->inputs, parameter->paramid - 1), node))
		parameter->paramid++;
	parameter->paramtype = exprType(node);
	parameter->paramtypmod = exprTypmod(node);
	parameter->paramcollid = exprCollation(node);
	parameter->location = -1;
	return (Node *) parameter;
}

/*
 * The checker was made on a copy of the scope "rows", and has added its extras to that copy.  The
 * original gains the columns that they read.  The current memory context must outlast the checker.
 */
static CarefulChecker *
careful_checker_create(RuleChecker *checker, Scope *rows)
{
	CarefulChecker *careful = palloc0(sizeof(CarefulChecker));
	List *extras = list_copy_tail(checker->scope->extras, checker->first_extra);
	ListCell *cell;

	careful->checker = checker;
	careful->nshared = scope_width(rows);
	careful->expressions = (List *) replace_inputs((Node *) extras, careful);
	foreach(cell, careful->inputs)
		rows->extras = lappend(rows->extras, lfirst(cell));
	careful->parameters = makeParamList(list_length(careful->inputs));
	careful->values = palloc(scope_width(checker->scope) * sizeof(Datum));
	careful->nulls = palloc(scope_width(checker->scope) * sizeof(bool));
	careful->state_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 expressions", ALLOCSET_SMALL_SIZES);
	return careful;
}

/*
 * Makes a checker for the rows that pass a filter, which may be NULL.  With "careful", it must be
 * fed through *careful, unless that is set to NULL since nothing of the checker's can raise errors.
 */
RuleChecker *
checker_create_filtered(Budget *budget, Scope *scope, const Rule *rule, const CheckOptions *options,
						Expr *filter, CarefulChecker **careful)
{
	bool is_careful = careful != NULL && (filter != NULL || rule->predicate != NULL);
	Scope *own = is_careful ? flat_copy(scope) : scope;
	RuleChecker *checker;

	if (is_careful)
		own->extras = list_copy(own->extras);
	checker = checker_create(budget, own, rule, options);
	if (filter != NULL)
		checker_set_filter(checker, filter);
	if (careful != NULL)
		*careful = is_careful ? careful_checker_create(checker, scope) : NULL;
	return checker;
}

static void
prepare_expressions(CarefulChecker *careful)
{
	MemoryContext caller = MemoryContextSwitchTo(careful->state_context);
	ListCell *cell;

	careful->executor = CreateStandaloneExprContext();
	careful->executor->ecxt_param_list_info = careful->parameters;
	foreach(cell, careful->expressions)
		careful->states =
			lappend(careful->states, ExecInitExpr(expression_planner(lfirst(cell)), NULL));
	MemoryContextSwitchTo(caller);
}

static void
drop_states(CarefulChecker *careful, bool are_sound)
{
	if (careful->executor != NULL)
		FreeExprContext(careful->executor, are_sound);
	careful->executor = NULL;
	careful->states = NIL;
	MemoryContextReset(careful->state_context);
}

static void
compute_extras(void *arg)
{
	CarefulChecker *careful = arg;
	int position = careful->nshared;
	ListCell *cell;

	MemoryContextSwitchTo(careful->row_context);
	ResetExprContext(careful->executor);
	foreach(cell, careful->states)
	{
		careful->values[position] =
			ExecEvalExpr(lfirst(cell), careful->executor, &careful->nulls[position]);
		position++;
	}
}

/* A message may quote its row, and so is forgotten when any such row goes. */
static void
count_failure(RuleChecker *checker, const ErrorData *error, int64 copies)
{
	checker->failed_rows += copies;
	checker->failures++;
	if (checker->failure != NULL)
		pfree(checker->failure);
	checker->failure =
		copies > 0 ? MemoryContextStrdup(checker->budget->context, error->message) : NULL;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	CarefulChecker *careful = arg;
	const Datum *values = row->values;
	const bool *nulls = row->nulls;
	ErrorData *error;

	for (int i = 0; i < list_length(careful->inputs); i++)
		careful->parameters->params[i] =
			(ParamExternData){values[careful->nshared + i], nulls[careful->nshared + i],
							  PARAM_FLAG_CONST, exprType(list_nth(careful->inputs, i))};
	if (careful->executor == NULL)
		prepare_expressions(careful);
	careful->row_context = CurrentMemoryContext;
	error = subtransaction_try(compute_extras, careful, CurrentMemoryContext);
	if (error != NULL)
	{
		drop_states(careful, false);
		if (!is_fault_of_row(error))
			ReThrowError(error);
		count_failure(careful->checker, error, copies);
		return;
	}

	/* It stays the same Row, so that the checker shares what has been decoded. */
	row->values = memcpy(careful->values, values, careful->nshared * sizeof(Datum));
	row->nulls = memcpy(careful->nulls, nulls, careful->nshared * sizeof(bool));
	sink_accept(checker_sink(careful->checker), row, copies);
	row->values = values;
	row->nulls = nulls;
}

/* It needs a transaction. */
RowSink
careful_checker_sink(CarefulChecker *careful)
{
	return (RowSink){accept_row, careful};
}

/* To be called before the transaction that fed it ends. */
void
careful_checker_end_batch(CarefulChecker *careful)
{
	drop_states(careful, true);
}
