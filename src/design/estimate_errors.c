/*
 * estimate_errors.c
 *	  How far the planner misjudges conditions on the fields of a rule.
 *
 * This does the planner's arithmetic on the coded rows.  Without extended statistics it
 * multiplies the shares of the values.  With "dependencies" it takes P(b | a) to be
 * f + (1 - f) P(b), where f is the share of rows in groups that have no exception at all, so a
 * little dirt spoils large groups.  With "mcv" it knows the commonest combinations exactly, and
 * stays as wrong as before about the others.
 */
#include "compat.h"

#include <math.h>

#include "commands/vacuum.h"

#include "design/advice_weights.h"
#include "design/estimate_errors.h"

struct EstimateModel
{
	CodedTable *table;
	Splitter splitter; /* to which NULL is a value, as it is to ANALYZE */
	Clusters all;
	Clusters split[2];
	uint32 **counts; /* by field, then by code; NULL until needed */
};

EstimateModel *
estimate_model_create(CodedTable *table)
{
	EstimateModel *model = palloc0(sizeof(EstimateModel));

	model->table = table;
	model->counts = palloc0((table->columns.nfields + 1) * sizeof(uint32 *));
	splitter_init(&model->splitter, &table->runtime, &table->columns, false);
	clusters_of_all(&model->splitter, &model->all);
	return model;
}

void
estimate_model_free(EstimateModel *model)
{
	for (int field = 0; field < model->table->columns.nfields; field++)
		runtime_free(&model->table->runtime, model->counts[field]);
	clusters_free(&model->splitter, &model->all);
	clusters_free(&model->splitter, &model->split[0]);
	clusters_free(&model->splitter, &model->split[1]);
	splitter_free(&model->splitter);
}

/* The result lasts until the split after the next. */
static const Clusters *
split_by(EstimateModel *model, const Clusters *clusters, int field)
{
	Clusters *result = &model->split[clusters == &model->split[0]];

	clusters_split(&model->splitter, clusters, ALL_ROWS, field, result);
	return result;
}

/* The share of all rows that have one row's value in a field, or 0 if it has none. */
static double
share_of_value(EstimateModel *model, int field, RowId row)
{
	const Columns *columns = &model->table->columns;
	Code code = columns->codes[field][row];

	if (model->counts[field] == NULL)
		model->counts[field] = coded_table_count_values(model->table, field);
	return code != NULL_CODE ? (double) model->counts[field][code] / columns->nrows : 0;
}

/* The "f" above, given the groups of the left side. */
static double
dependency_degree(EstimateModel *model, const Clusters *groups, int rhs)
{
	Splitter *splitter = &model->splitter;
	Size in_conflict = 0;

	for (Size i = 0, start = 0; i < groups->count; start = groups->ends[i++])
	{
		Size size = groups->ends[i] - start;

		if (splitter_take_most(splitter,
							   splitter_tally(splitter, groups->rows + start, size, rhs)) < size)
			in_conflict += size;
	}
	return 1 - (double) in_conflict / model->table->columns.nrows;
}

static int
compare_sizes(const void *a, const void *b, void *arg)
{
	uint32 left = *(const uint32 *) a;
	uint32 right = *(const uint32 *) b;

	return (left < right) - (left > right);
}

/* Would a list of the commonest combinations, of the default length, cover nearly all rows? */
static bool
fits_in_list(EstimateModel *model, const Clusters *clusters)
{
	Runtime *runtime = &model->table->runtime;
	uint32 *sizes = runtime_resize(runtime, NULL, clusters->count + 1, sizeof(uint32));
	Size covered = 0;

	for (Size i = 0, start = 0; i < clusters->count; start = clusters->ends[i++])
		sizes[i] = (uint32) (clusters->ends[i] - start);
	qsort_interruptible(sizes, clusters->count, sizeof(uint32), compare_sizes, NULL);
	for (Size i = 0; i < Min(clusters->count, (Size) default_statistics_target); i++)
		covered += sizes[i];
	runtime_free(runtime, sizes);
	return (double) covered >= MIN_LIST_COVERAGE * model->table->columns.nrows;
}

bool
common_values_suffice(EstimateModel *model, const List *fields)
{
	const Clusters *clusters = &model->all;
	ListCell *cell;

	foreach(cell, fields)
		clusters = split_by(model, clusters, lfirst_int(cell));
	return fits_in_list(model, clusters);
}

/* The planner never expects less than one row. */
static double
log_error(double estimate, double rows)
{
	return fabs(log(Max(estimate, 1) / rows));
}

/* A row that shares its values with no other is taken to be estimated rightly either way. */
EstimateGains
estimate_gains(EstimateModel *model, const CodedRule *rule)
{
	const Clusters *clusters = &model->all;
	double nrows = model->table->columns.nrows;
	double nvalued;
	double degree;
	double before = 0;
	double after = 0;

	for (int i = 0; i < rule->nlhs; i++)
		clusters = split_by(model, clusters, rule->lhs[i]);
	degree = dependency_degree(model, clusters, rule->rhs);
	clusters = split_by(model, clusters, rule->rhs);
	nvalued = nrows - (double) clusters->nrows;
	for (Size i = 0, start = 0; i < clusters->count; start = clusters->ends[i++])
	{
		double size = (double) (clusters->ends[i] - start);
		double right = share_of_value(model, rule->rhs, clusters->rows[start]);
		double left = nrows;

		for (int j = 0; j < rule->nlhs; j++)
			left *= share_of_value(model, rule->lhs[j], clusters->rows[start]);
		spend(&model->table->runtime, 20);
		if (left * right == 0)
			continue;
		nvalued += size;
		before += size * log_error(left * right, size);
		after += size * log_error(left * (degree + (1 - degree) * right), size);
	}
	nvalued = Max(nvalued, 1);
	return (EstimateGains){exp((before - after) / nvalued),
						   fits_in_list(model, clusters) ? exp(before / nvalued) : 1};
}
