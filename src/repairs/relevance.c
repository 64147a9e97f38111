/*
 * relevance.c
 *	  The COD3 paper's ranking of single fields as left sides.
 *
 * The relevance of A to B is the sum of 1 / |X| over the minimal X -> B that have A in X.
 */
#include "compat.h"

#include "repairs/relevance.h"
#include "search/file_discovery.h"

#define RULES_PER_FIELD 2

#define BLOCK_SHARE 64
#define MAX_BLOCK_SIZE ((Size) 256 << 10)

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

static SetList *
discover_in_memory(Budget *budget, CodedTable *table, const DiscoveryOptions *options)
{
	int nfields = table->columns.nfields;
	Engine *engine = discovery_create_engine(budget, nfields, options);
	SetList *left_sides = palloc((nfields + 1) * sizeof(SetList));
	Code *row = palloc0((nfields + ROW_SLACK) * sizeof(Code));

	for (RowId number = 0; number < table->columns.nrows; number++)
	{
		coded_table_get_row(table, number, row);
		engine_change(engine, row, 1);
	}
	if (engine_settle(engine) != ENGINE_SETTLED)
		budget_too_many_results(table->budget);
	for (int rhs = 0; rhs < nfields; rhs++)
		left_sides[rhs] = *engine_left_sides(engine, rhs);
	return left_sides;
}

/* The search decides by what the budget has left, so the table's pages make way for it. */
static SetList *
discover_in_file(Budget *budget, CodedTable *table, const DiscoveryOptions *options)
{
	Size limit = budget_limit(budget);
	RowFile *rows = row_file_create(budget, table->columns.nfields, false,
									Min(limit / BLOCK_SHARE, MAX_BLOCK_SIZE), limit / BLOCK_SHARE);
	Code row[MAX_FIELDS];
	SetList *left_sides;

	for (RowId number = 0; number < table->columns.nrows; number++)
	{
		coded_table_get_row(table, number, row);
		row_file_append(rows, row);
		spend(&table->runtime, 10 + table->columns.nfields);
	}
	row_file_finish(rows);
	pager_give_way(table->pager, SIZE_MAX);
	left_sides = file_left_sides(budget, rows, options);
	row_file_close(rows);
	return left_sides;
}

/* Returns CodedRules, from the two most relevant fields for each right side. */
List *
relevant_rules(CodedTable *table, const DiscoveryOptions *options)
{
	int nfields = table->columns.nfields;
	DiscoveryOptions wanted = {options->max_lhs, options->distinct_nulls, .dependencies = true,
							   .max_error = options->max_error};
	Budget *budget = budget_within(table->budget);
	SetList *left_sides = table->pager->may_page ? discover_in_file(budget, table, &wanted)
												 : discover_in_memory(budget, table, &wanted);
	Relevance *ranked = palloc((nfields + 1) * sizeof(Relevance));
	List *rules = NIL;

	for (int rhs = 0; rhs < nfields; rhs++)
	{
		int count = rank_by_relevance(table->budget, &left_sides[rhs], nfields, ranked);

		for (int i = 0; i < Min(count, RULES_PER_FIELD); i++)
		{
			CodedRule *rule = palloc(sizeof(CodedRule));

			*rule = coded_rule_copy(table->budget, &(CodedRule){1, &ranked[i].field, rhs});
			rules = lappend(rules, rule);
		}
	}
	budget_release(budget);
	return rules;
}
