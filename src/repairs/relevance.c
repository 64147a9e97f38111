/*
 * relevance.c
 *	  The COD3 paper's ranking of single fields as left sides.
 *
 * The relevance of A to B is the sum of 1 / |X| over the minimal X -> B that have A in X.
 */
#include "compat.h"

#include "repairs/relevance.h"

#define RULES_PER_FIELD 2

static int
compare_relevance(const void *a, const void *b)
{
	const Relevance *left = a;
	const Relevance *right = b;

	if (left->relevance != right->relevance)
		return left->relevance > right->relevance ? -1 : 1;
	return left->field - right->field;
}

/* Ranks all fields by one right side's left sides, and returns how many are relevant at all. */
int
rank_by_relevance(Budget *budget, const SetList *left_sides, int nfields, Relevance *ranked)
{
	int count = 0;

	for (int field = 0; field < nfields; field++)
		ranked[field] = (Relevance){field, 0};
	for (size_t i = 0; i < left_sides->count; i++)
	{
		const FieldWord *lhs = set_list_at(left_sides, i);
		int size = set_size(left_sides->words, lhs);

		if (i % WORK_PIECE == 0)
			budget_poll(budget);
		foreach_field(field, left_sides->words, lhs)
		{
			count += ranked[field].relevance == 0;
			ranked[field].relevance += 1.0 / size;
		}
	}
	qsort(ranked, nfields, sizeof(Relevance), compare_relevance);
	return count;
}

/* Returns CodedRules, from the two most relevant fields for each right side. */
List *
relevant_rules(CodedTable *table, const DiscoveryOptions *options)
{
	int nfields = table->columns.nfields;
	Engine *engine = engine_create(&table->runtime.host,
								   &(EngineOptions){.nfields = nfields,
													.max_lhs = options->max_lhs,
													.max_results = table->budget->max_results,
													.dependencies = true,
													.distinct_nulls = options->distinct_nulls,
													.max_error = options->max_error});
	Relevance *ranked = palloc((nfields + 1) * sizeof(Relevance));
	Code *row = palloc0((nfields + ROW_SLACK) * sizeof(Code));
	List *rules = NIL;

	for (RowId number = 0; number < table->columns.nrows; number++)
	{
		coded_table_get_row(table, number, row);
		engine_change(engine, row, 1);
	}
	if (engine_settle(engine) != ENGINE_SETTLED)
		budget_too_many_results(table->budget);

	for (int rhs = 0; rhs < nfields; rhs++)
	{
		int count =
			rank_by_relevance(table->budget, engine_left_sides(engine, rhs), nfields, ranked);

		for (int i = 0; i < Min(count, RULES_PER_FIELD); i++)
		{
			CodedRule *rule = palloc(sizeof(CodedRule));

			*rule = coded_rule_copy(table->budget, &(CodedRule){1, &ranked[i].field, rhs});
			rules = lappend(rules, rule);
		}
	}
	return rules;
}
