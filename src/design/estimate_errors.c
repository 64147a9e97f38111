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
#include "lib/binaryheap.h"

#include "coded/cluster_tally.h"
#include "design/advice_weights.h"
#include "design/estimate_errors.h"

struct EstimateModel
{
	CodedTable *table;
	Splitter splitter; /* to which NULL is a value, as it is to ANALYZE */
	Clusters all;
	Clusters split[2];
	PagedArray **counts; /* by field, then by code, with none for NULL; NULL until needed */
};

EstimateModel *
estimate_model_create(CodedTable *table)
{
	EstimateModel *model = palloc0(sizeof(EstimateModel));

	model->table = table;
	model->counts = palloc0((table->columns.nfields + 1) * sizeof(PagedArray *));
	coded_table_splitter(table, &model->splitter, false, 1 + lengthof(model->split));
	clusters_of_all(&model->splitter, &model->all);
	return model;
}

void
estimate_model_free(EstimateModel *model)
{
	for (int field = 0; field < model->table->columns.nfields; field++)
		paged_array_free(model->counts[field]);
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

/*
 * Returns how many rows have the value of each of some rows in a field, or 0 where there is none.
 */
static PagedArray *
count_values_of(EstimateModel *model, int field, PagedArray *rows)
{
	PagedArray *codes = paged_gather(model->table->columns.arrays[field], rows, 0, rows->count);
	PagedArray *counts;

	if (model->counts[field] == NULL)
	{
		model->counts[field] = coded_table_count_rows(model->table, field, model->table->pager);
		paged_set_word(model->counts[field], NULL_CODE, 0);
	}
	counts = paged_gather(model->counts[field], codes, 0, codes->count);
	paged_array_free(codes);
	return counts;
}

/* The "f" above, given the groups of the left side. */
static double
dependency_degree(EstimateModel *model, const Clusters *groups, int rhs)
{
	ClusterTally *tally = cluster_tally_create(&model->splitter);
	Size in_conflict = 0;

	for (cluster_tally_start(tally, groups, rhs); cluster_tally_next(tally);)
		if (Max(tally->most, tally->nulls) < tally->size)
			in_conflict += tally->size;
	cluster_tally_free(tally);
	return 1 - (double) in_conflict / model->table->columns.nrows;
}

static inline Size
cluster_start(const Clusters *clusters, Size cluster)
{
	return cluster > 0 ? clusters_end(clusters, cluster - 1) : 0;
}

/* For a heap with the least on top. */
static int
compare_sizes(Datum a, Datum b, void *arg)
{
	return (DatumGetUInt32(a) < DatumGetUInt32(b)) - (DatumGetUInt32(a) > DatumGetUInt32(b));
}

/* Would a list of the commonest combinations, of the default length, cover nearly all rows? */
static bool
fits_in_list(EstimateModel *model, const Clusters *clusters)
{
	binaryheap *largest = binaryheap_allocate(default_statistics_target + 1, compare_sizes, NULL);
	Size covered = 0;

	for (Size i = 0; i < clusters->count; i++)
	{
		uint32 size = (uint32) (clusters_end(clusters, i) - cluster_start(clusters, i));
		bool is_full = i >= (Size) default_statistics_target;

		spend(&model->table->runtime, 4);
		if (is_full && size <= DatumGetUInt32(binaryheap_first(largest)))
			continue;
		binaryheap_add(largest, UInt32GetDatum(size));
		covered += size;
		if (is_full)
			covered -= DatumGetUInt32(binaryheap_remove_first(largest));
	}
	binaryheap_free(largest);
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

/* Returns for each of a rule's fields, the right side last, how common each cluster's value is. */
static List *
count_values_of_clusters(EstimateModel *model, const CodedRule *rule, const Clusters *clusters)
{
	PagedArray *firsts = paged_array_create(model->table->pager, sizeof(RowId), clusters->count);
	List *counts = NIL;

	for (Size i = 0; i < clusters->count; i++)
		paged_set_word(firsts, i, clusters_row(clusters, cluster_start(clusters, i)));
	for (int i = 0; i <= rule->nlhs; i++)
		counts = lappend(counts,
						 count_values_of(model, i < rule->nlhs ? rule->lhs[i] : rule->rhs, firsts));
	paged_array_free(firsts);
	return counts;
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
	List *counts;
	ListCell *cell;

	for (int i = 0; i < rule->nlhs; i++)
		clusters = split_by(model, clusters, rule->lhs[i]);
	degree = dependency_degree(model, clusters, rule->rhs);
	clusters = split_by(model, clusters, rule->rhs);
	nvalued = nrows - (double) clusters->nrows;
	counts = count_values_of_clusters(model, rule, clusters);
	for (Size i = 0; i < clusters->count; i++)
	{
		double size = (double) (clusters_end(clusters, i) - cluster_start(clusters, i));
		double right = paged_word(llast(counts), i) / nrows;
		double left = nrows;

		for (int j = 0; j < rule->nlhs; j++)
			left *= paged_word(list_nth(counts, j), i) / nrows;
		spend(&model->table->runtime, 20);
		if (left * right == 0)
			continue;
		nvalued += size;
		before += size * log_error(left * right, size);
		after += size * log_error(left * (degree + (1 - degree) * right), size);
	}
	foreach(cell, counts)
		paged_array_free(lfirst(cell));
	nvalued = Max(nvalued, 1);
	return (EstimateGains){exp((before - after) / nvalued),
						   fits_in_list(model, clusters) ? exp(before / nvalued) : 1};
}
