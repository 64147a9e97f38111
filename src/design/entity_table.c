/*
 * entity_table.c
 *	  Coded rows, or the entities that a key stands for, and how well rules hold among them.
 *
 * rule_search.c weighs every rule of a table.  A plan of lookup tables needs few of them, and needs
 * to know how many of the original rows each would turn into exceptions.  So here rules are
 * measured one at a time, on demand, with the same rates of disagreement.
 */
#include "compat.h"

#include <math.h>

#include "design/entity_table.h"
#include "rows/engine_host.h"

#define NO_PARTNER UINT32_MAX

static uint32
weight_of(const EntityTable *table, RowId row)
{
	return table->weights != NULL ? table->weights[row] : 1;
}

static void
choose_rare_probes(EntityTable *table, int field, Code commonest)
{
	const Code *codes = table->columns.codes[field];
	FieldSpread *spread = &table->spreads[field];
	int64 step = spread->nrare / PROBES + 1;
	int64 wait = 1;

	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		wait -= codes[row] != commonest;
		if (wait == 0)
		{
			spread->rare.rows[spread->rare.count++] = row;
			wait = step;
		}
		spend(&table->runtime, 1);
	}
}

static void
survey_field(EntityTable *table, int field)
{
	Splitter *splitter = &table->splitter;
	FieldSpread *spread = &table->spreads[field];
	Size ndistinct = splitter_tally(splitter, table->all.rows, table->all.nrows, field);
	double nrows = (double) table->all.nrows;
	Code commonest = NULL_CODE;
	uint32 most = 0;

	spread->nnulls = splitter->tally[NULL_CODE];
	spread->nvalues = (int64) ndistinct - (spread->nnulls > 0);
	for (Size i = 0; i < ndistinct; i++)
	{
		Code code = splitter->distinct[i];
		uint32 count = splitter->tally[code];

		spread->agreement += (count / nrows) * (count / nrows);
		commonest = count > most ? code : commonest;
		most = Max(most, count);
		splitter->tally[code] = 0;
		spend(&table->runtime, 4);
	}
	spread->nrare = (int64) table->all.nrows - most;
	if (spread->nrare > 0)
		choose_rare_probes(table, field, commonest);
}

static EntityTable *
begin_table(const Budget *parent, const Columns *like, const List *fields)
{
	Budget *budget = budget_within(parent);
	EntityTable *table = budget_resize(budget, NULL, sizeof(EntityTable));

	*table = (EntityTable){budget, {.host = budget_engine_host(budget)}, *like, list_copy(fields)};
	table->spreads = runtime_zeroed(&table->runtime, like->nfields + 1, sizeof(FieldSpread));
	table->mode_weights = runtime_zeroed(&table->runtime, like->ncodes, sizeof(double));
	table->modes = runtime_resize(&table->runtime, NULL, like->ncodes, sizeof(Code));
	splitter_init(&table->splitter, &table->runtime, &table->columns, true);
	return table;
}

static EntityTable *
finish_table(EntityTable *table)
{
	ListCell *cell;

	clusters_of_all(&table->splitter, &table->all);
	foreach(cell, table->fields)
		survey_field(table, lfirst_int(cell));
	return table;
}

/* The result shares the coded table's columns. */
EntityTable *
entity_table_of_rows(const CodedTable *coded, const List *fields)
{
	return finish_table(begin_table(coded->budget, &coded->columns, fields));
}

void
entity_table_free(EntityTable *table)
{
	budget_release(table->budget);
}

static int
compare_fineness(const void *a, const void *b, void *arg)
{
	const FieldSpread *spreads = arg;
	int left = lfirst_int((const ListCell *) a);
	int right = lfirst_int((const ListCell *) b);

	if (spreads[left].agreement != spreads[right].agreement)
		return spreads[left].agreement < spreads[right].agreement ? -1 : 1;
	return left - right;
}

/* Unlike a count of distinct values, the agreement of rows is hardly changed by misspellings. */
List *
entity_table_finest_first(const EntityTable *table, const List *fields)
{
	List *sorted = list_copy(fields);

	if (sorted != NIL)
		qsort_arg(sorted->elements, sorted->length, sizeof(ListCell), compare_fineness,
				  table->spreads);
	return sorted;
}

/* Returns the commonest value of some rows, and sets how many differ from it.  NULL loses a tie. */
static Code
commonest_value(EntityTable *table, const RowId *rows, Size nrows, int field, Size *ndiffering)
{
	Splitter *splitter = &table->splitter;
	Size ndistinct = splitter_tally(splitter, rows, nrows, field);
	Code commonest = NULL_CODE;
	uint32 most = 0;

	for (Size i = 0; i < ndistinct; i++)
	{
		Code code = splitter->distinct[i];

		if (splitter->tally[code] > most ||
			(splitter->tally[code] == most && commonest == NULL_CODE))
		{
			commonest = code;
			most = splitter->tally[code];
		}
		splitter->tally[code] = 0;
	}
	*ndiffering = nrows - most;
	return commonest;
}

/* Lists the rows whose key no other has, and returns how many coded rows they stand for. */
static int64
list_single_rows(const KeyGroups *groups, RowId *singles)
{
	EntityTable *table = groups->table;
	int64 weight = 0;

	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		if (groups->partners[row] == row)
		{
			*singles++ = row;
			weight += weight_of(table, row);
		}
		spend(&table->runtime, 2);
	}
	return weight;
}

/* Gives each group its commonest value in a field. */
static void
project_field(const KeyGroups *groups, int field, Code *result)
{
	const Clusters *clusters = &groups->clusters;
	Size ndiffering;

	for (Size i = 0, start = 0; i < clusters->count; start = clusters->ends[i++])
		result[i] = commonest_value(groups->table, clusters->rows + start,
									clusters->ends[i] - start, field, &ndiffering);
}

/*
 * Makes a table with a row for each value of the key.
 *
 * A misspelt key is a value that one row has.  It would pass for a second entity that has all in
 * common with the first, and so bear out any rule.  Such rows are therefore left out if they are
 * few enough to be dirt, which is at most "max_strays".
 */
EntityTable *
entity_table_project(const KeyGroups *groups, const List *fields, int64 max_strays)
{
	EntityTable *table = groups->table;
	const Clusters *clusters = &groups->clusters;
	EntityTable *result = begin_table(table->budget, &table->columns, fields);
	Runtime *runtime = &result->runtime;
	Size nsingles = groups->nvalues - clusters->count;
	RowId *singles = runtime_resize(runtime, NULL, nsingles + 1, sizeof(RowId));
	ListCell *cell;

	if (list_single_rows(groups, singles) <= max_strays)
		nsingles = 0;
	result->columns.nrows = (RowId) (clusters->count + nsingles);
	result->columns.codes = runtime_zeroed(runtime, table->columns.nfields, sizeof(Code *));
	foreach(cell, fields)
	{
		int field = lfirst_int(cell);
		Code *codes = runtime_resize(runtime, NULL, result->columns.nrows, sizeof(Code));

		project_field(groups, field, codes);
		for (Size i = 0; i < nsingles; i++)
			codes[clusters->count + i] = table->columns.codes[field][singles[i]];
		result->columns.codes[field] = codes;
	}

	result->weights = runtime_zeroed(runtime, result->columns.nrows, sizeof(uint32));
	for (Size i = 0, at = 0; i < clusters->count; i++)
		for (; at < clusters->ends[i]; at++)
		{
			result->weights[i] += weight_of(table, clusters->rows[at]);
			spend(runtime, 2);
		}
	for (Size i = 0; i < nsingles; i++)
		result->weights[clusters->count + i] = weight_of(table, singles[i]);
	runtime_free(runtime, singles);
	return finish_table(result);
}

static void
list_keyless_rows(KeyGroups *groups)
{
	EntityTable *table = groups->table;
	int64 most = 0;
	ListCell *cell;

	foreach(cell, groups->key)
		most += table->spreads[lfirst_int(cell)].nnulls;
	if (most == 0)
		return;
	groups->keyless = runtime_resize(&table->runtime, NULL, most, sizeof(RowId));
	for (RowId row = 0; row < table->columns.nrows; row++)
	{
		bool has_null = false;

		foreach(cell, groups->key)
			has_null |= table->columns.codes[lfirst_int(cell)][row] == NULL_CODE;
		if (has_null)
			groups->keyless[groups->nkeyless++] = row;
		spend(&table->runtime, 4);
	}
}

/* Neighbours tend to agree in a sorted table, so a row's partner is half its group away. */
static void
choose_partners(KeyGroups *groups)
{
	EntityTable *table = groups->table;
	const Clusters *clusters = &groups->clusters;
	Size step = clusters->nrows / PROBES + 1;

	groups->partners =
		runtime_resize(&table->runtime, NULL, table->columns.nrows + 1, sizeof(RowId));
	if (table->all.nrows > 0)
		memcpy(groups->partners, table->all.rows, table->all.nrows * sizeof(RowId));
	for (Size i = 0, start = 0; i < clusters->count; start = clusters->ends[i++])
	{
		Size end = clusters->ends[i];

		for (Size at = start, other = (start + end) / 2; at < end; at++)
		{
			groups->partners[clusters->rows[at]] = clusters->rows[other];
			other = other + 1 < end ? other + 1 : start;
		}
		spend(&table->runtime, 2 * (end - start));
	}
	for (int64 i = 0; i < groups->nkeyless; i++)
		groups->partners[groups->keyless[i]] = NO_PARTNER;
	for (Size at = 0; at < clusters->nrows; at += step)
		groups->probes.rows[groups->probes.count++] = clusters->rows[at];
}

/* The table must have two rows or more. */
KeyGroups *
key_groups_create(EntityTable *table, List *key)
{
	KeyGroups *groups = runtime_zeroed(&table->runtime, 1, sizeof(KeyGroups));
	ListCell *cell;

	groups->table = table;
	groups->key = key;
	foreach(cell, key)
	{
		Clusters coarser = groups->clusters;

		groups->clusters = (Clusters){0};
		clusters_split(&table->splitter, foreach_current_index(cell) > 0 ? &coarser : &table->all,
					   ALL_ROWS, lfirst_int(cell), &groups->clusters);
		clusters_free(&table->splitter, &coarser);
	}
	list_keyless_rows(groups);
	choose_partners(groups);
	groups->nvalues = key_groups_rows(groups) - key_groups_repeats(groups);
	return groups;
}

/* The groups of a composite key less one of its fields.  They are freed with the key's own. */
const KeyGroups *
key_groups_without(KeyGroups *groups, int position)
{
	if (groups->parts[position] == NULL)
		groups->parts[position] = key_groups_create(
			groups->table, list_delete_nth_cell(list_copy(groups->key), position));
	return groups->parts[position];
}

void
key_groups_free(KeyGroups *groups)
{
	EntityTable *table = groups->table;

	for (int i = 0; i < MAX_KEY_PARTS; i++)
		if (groups->parts[i] != NULL)
			key_groups_free(groups->parts[i]);
	clusters_free(&table->splitter, &groups->clusters);
	runtime_free(&table->runtime, groups->partners);
	runtime_free(&table->runtime, groups->keyless);
	runtime_free(&table->runtime, groups);
}

/* A value that has no key counts as a disagreement if "needs_key". */
static bool
passes_probes(const KeyGroups *groups, const Probes *probes, int field, double max_share,
			  bool needs_key)
{
	const Code *codes = groups->table->columns.codes[field];
	int hopeless = Max(MIN_FAILED_PROBES, (int) (max_share * probes->count) + 1);
	int ntried = 0;
	int nfailed = 0;

	for (int i = 0; i < probes->count && nfailed < hopeless; i++)
	{
		RowId row = probes->rows[i];
		RowId partner = groups->partners[row];
		bool fails = partner != NO_PARTNER ? codes[partner] != codes[row]
										   : needs_key && codes[row] != NULL_CODE;

		ntried += fails || (partner != NO_PARTNER && partner != row);
		nfailed += fails;
	}
	spend(&groups->table->runtime, 4 * PROBES);
	return nfailed < MIN_FAILED_PROBES || nfailed <= max_share * ntried;
}

/*
 * A quick test, which is false if the rule's rate of disagreement is far above "rate", or if it
 * explains little.  A field that is nearly constant would pass on any rows but its rare ones.
 */
bool
key_groups_may_determine(const KeyGroups *groups, int field, double rate, bool needs_key)
{
	return passes_probes(groups, &groups->probes, field,
						 MAX_FAILED_SHARE + Min(2 * rate, MAX_FAILED_SHARE), needs_key) &&
		   passes_probes(groups, &groups->table->spreads[field].rare, field,
						 MAX_FAILED_SHARE_OF_RARE, needs_key);
}

static int64
weigh_differing_rows(const EntityTable *table, const RowId *rows, Size nrows, int field, Code code)
{
	int64 weight = 0;

	for (Size i = 0; i < nrows; i++)
		weight += table->columns.codes[field][rows[i]] != code ? weight_of(table, rows[i]) : 0;
	return weight;
}

/* Measures a rule, but gives up and returns false once it has more removals than the limit. */
bool
key_groups_fit(const KeyGroups *groups, int field, double max_removals, LookupFit *fit)
{
	EntityTable *table = groups->table;
	const Clusters *clusters = &groups->clusters;
	double rows = 0;
	double repeats = 0;
	double removals = 0;
	double commonest = 0;
	Size nmodes = 0;

	*fit = (LookupFit){0};
	for (Size i = 0, start = 0; i < clusters->count && (double) fit->removals <= max_removals;
		 start = clusters->ends[i++])
	{
		Size size = clusters->ends[i] - start;
		double weight = 1 / sqrt((double) size);
		Size ndiffering;
		Code mode = commonest_value(table, clusters->rows + start, size, field, &ndiffering);

		if (table->mode_weights[mode] == 0)
			table->modes[nmodes++] = mode;
		table->mode_weights[mode] += weight * (double) size;
		rows += weight * (double) size;
		repeats += weight * (double) (size - 1);
		removals += weight * (double) ndiffering;
		fit->removals += (int64) ndiffering;
		if (ndiffering > 0)
			fit->exceptions +=
				weigh_differing_rows(table, clusters->rows + start, size, field, mode);
	}

	fit->has_values = nmodes >= 2 + (table->mode_weights[NULL_CODE] > 0);
	for (Size i = 0; i < nmodes; i++)
	{
		commonest = Max(commonest, table->mode_weights[table->modes[i]]);
		table->mode_weights[table->modes[i]] = 0;
	}
	fit->rate = nmodes > 0 ? removals / repeats : 1;
	fit->rate_by_luck = nmodes > 1 ? 1 - commonest / rows : 0;
	return (double) fit->removals <= max_removals;
}

/* Counts the coded table's rows that have a value in a field, but no key to look it up by. */
int64
key_groups_count_unkeyed(const KeyGroups *groups, int field)
{
	spend(&groups->table->runtime, 2 * groups->nkeyless);
	return weigh_differing_rows(groups->table, groups->keyless, groups->nkeyless, field, NULL_CODE);
}

/* Counts the rows that have no key for a value in some fields, or not their group's commonest. */
int64
key_groups_count_exceptions(const KeyGroups *groups, const List *fields)
{
	EntityTable *table = groups->table;
	const Clusters *clusters = &groups->clusters;
	bool *differs = runtime_zeroed(&table->runtime, table->columns.nrows, sizeof(bool));
	int64 count = 0;
	ListCell *cell;

	foreach(cell, fields)
	{
		const Code *codes = table->columns.codes[lfirst_int(cell)];

		for (Size i = 0, start = 0; i < clusters->count; start = clusters->ends[i++])
		{
			Size ndiffering;
			Code commonest =
				commonest_value(table, clusters->rows + start, clusters->ends[i] - start,
								lfirst_int(cell), &ndiffering);

			for (Size at = start; ndiffering > 0 && at < clusters->ends[i]; at++)
				differs[clusters->rows[at]] |= codes[clusters->rows[at]] != commonest;
		}
		for (int64 i = 0; i < groups->nkeyless; i++)
			differs[groups->keyless[i]] |= codes[groups->keyless[i]] != NULL_CODE;
		spend(&table->runtime, groups->nkeyless);
	}
	for (RowId row = 0; row < table->columns.nrows; row++)
		count += differs[row];
	runtime_free(&table->runtime, differs);
	return count;
}
