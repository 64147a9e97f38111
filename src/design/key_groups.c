/*
 * key_groups.c
 *	  The rows of a table in groups that agree on a key, and how well rules hold among them.
 *
 * rule_search.c weighs every rule of a table.  A plan of lookup tables needs few of them, and needs
 * to know how many of the original rows each would turn into exceptions.  So here rules are
 * measured one at a time, on demand, with the same rates of disagreement.
 */
#include "compat.h"

#include <math.h>

#include "design/key_groups.h"

#define NO_PARTNER UINT32_MAX

static void
list_keyless_rows(KeyGroups *groups)
{
	EntityTable *table = groups->table;
	bool has_nulls = false;
	ListCell *cell;

	groups->keyless = paged_array_create(table->pager, sizeof(RowId), 0);
	foreach(cell, groups->key)
		has_nulls |= table->spreads[lfirst_int(cell)].nnulls > 0;
	for (RowId row = 0; has_nulls && row < table->columns.nrows; row++)
	{
		bool has_null = false;

		foreach(cell, groups->key)
			has_null |= entity_code(table, lfirst_int(cell), row) == NULL_CODE;
		if (has_null)
			paged_append_word(groups->keyless, row);
		spend(&table->runtime, 4);
	}
	groups->nkeyless = (int64) groups->keyless->count;
}

/* Neighbours tend to agree in a sorted table, so a row's partner is half its group away. */
static inline RowId
partner_within(const Clusters *clusters, Size start, Size end, Size place)
{
	Size other = place + (end - start) / 2;

	return clusters_row(clusters, other < end ? other : other - (end - start));
}

/* That of the row at a place in the clusters. */
RowId
key_groups_partner(const KeyGroups *groups, Size place)
{
	const Clusters *clusters = &groups->clusters;
	Size low = 0;

	for (Size high = clusters->count - 1; low < high;)
	{
		Size middle = (low + high) / 2;

		if (clusters_end(clusters, middle) > place)
			high = middle;
		else
			low = middle + 1;
	}
	return partner_within(clusters, low > 0 ? clusters_end(clusters, low - 1) : 0,
						  clusters_end(clusters, low), place);
}

static void
choose_partners(KeyGroups *groups)
{
	EntityTable *table = groups->table;
	const Clusters *clusters = &groups->clusters;
	Code nrare = dictionary_size(table->rare_rows);
	RowId *partners = runtime_resize(&table->runtime, NULL, (Size) nrare + 1, sizeof(RowId));

	for (Code number = 1; number <= nrare; number++)
		partners[number] = (RowId) dictionary_word(table->rare_rows, number);
	for (Size i = 0, start = 0, end; i < clusters->count; i++, start = end)
	{
		end = clusters_end(clusters, i);
		for (Size place = start; place < end; place++)
		{
			Code number = dictionary_find_word(table->rare_rows, clusters_row(clusters, place));

			if (number != NULL_CODE)
				partners[number] = partner_within(clusters, start, end, place);
			spend(&table->runtime, 4);
		}
	}
	for (int64 i = 0; i < groups->nkeyless; i++)
	{
		partners[dictionary_find_word(table->rare_rows, paged_word(groups->keyless, i))] =
			NO_PARTNER;
		spend(&table->runtime, 4);
	}
	groups->rare_partners = partners;

	for (Size place = 0; place < clusters->nrows; place += clusters->nrows / PROBES + 1)
	{
		groups->partners[groups->probes.count] = key_groups_partner(groups, place);
		groups->probes.rows[groups->probes.count++] = clusters_row(clusters, place);
	}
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
	runtime_free(&table->runtime, groups->rare_partners);
	paged_array_free(groups->keyless);
	runtime_free(&table->runtime, groups);
}

/* A value that has no key counts as a disagreement if "needs_key". */
static bool
passes_probes(EntityTable *table, const Probes *probes, const RowId *partners, int field,
			  double max_share, bool needs_key)
{
	int hopeless = Max(MIN_FAILED_PROBES, (int) (max_share * probes->count) + 1);
	int ntried = 0;
	int nfailed = 0;

	for (int i = 0; i < probes->count && nfailed < hopeless; i++)
	{
		RowId row = probes->rows[i];
		RowId partner = partners[i];
		Code code = entity_code(table, field, row);
		bool fails = partner != NO_PARTNER ? entity_code(table, field, partner) != code
										   : needs_key && code != NULL_CODE;

		ntried += fails || (partner != NO_PARTNER && partner != row);
		nfailed += fails;
	}
	spend(&table->runtime, 4 * PROBES);
	return nfailed < MIN_FAILED_PROBES || nfailed <= max_share * ntried;
}

/*
 * A quick test, which is false if the rule's rate of disagreement is far above "rate", or if it
 * explains little.  A field that is nearly constant would pass on any rows but its rare ones.
 */
bool
key_groups_may_determine(const KeyGroups *groups, int field, double rate, bool needs_key)
{
	const FieldSpread *spread = &groups->table->spreads[field];
	RowId partners[PROBES];

	if (!passes_probes(groups->table, &groups->probes, groups->partners, field,
					   MAX_FAILED_SHARE + Min(2 * rate, MAX_FAILED_SHARE), needs_key))
		return false;
	for (int i = 0; i < spread->rare.count; i++)
		partners[i] = groups->rare_partners[spread->rare_numbers[i]];
	return passes_probes(groups->table, &spread->rare, partners, field, MAX_FAILED_SHARE_OF_RARE,
						 needs_key);
}

/* Of the tally's present cluster, with how many rows have it. */
static inline ValueCount
commonest_value(ClusterTally *tally)
{
	ValueCount commonest = {NULL_CODE, (uint32) tally->nulls};
	ValueCount count;

	while (cluster_tally_value(tally, &count))
		if (is_commoner(count, commonest))
			commonest = count;
	return commonest;
}

/* Returns the weight of the groups that have the commonest of the table's modes. */
static double
weigh_modes(EntityTable *table, Size *nvalues, bool *has_null)
{
	PagedArray *modes = table->modes = paged_sort_roughly(table->modes, 0, sizeof(double));
	double heaviest = 0;

	for (Size i = 0; i < modes->count; i++)
	{
		WordPair mode = paged_pair(modes, i);
		double *weight = paged_edit(table->mode_weights, mode.key);

		*has_null |= mode.key == NULL_CODE;
		*nvalues += mode.key != NULL_CODE && *weight == 0;
		*weight += sqrt((double) mode.value);
		heaviest = Max(heaviest, *weight);
		spend(&table->runtime, 8);
	}
	for (Size i = 0; i < modes->count; i++)
	{
		Code code = paged_pair(modes, i).key;

		*(double *) paged_edit(table->mode_weights, code) = 0;
	}
	return heaviest;
}

/* Measures a rule, but gives up and returns false once it has more removals than the limit. */
bool
key_groups_fit(const KeyGroups *groups, int field, double max_removals, LookupFit *fit)
{
	EntityTable *table = groups->table;
	ClusterTally *tally = table->tally;
	double rows = 0;
	double repeats = 0;
	double removals = 0;
	double heaviest;
	Size nvalues = 0;
	bool has_null = false;

	*fit = (LookupFit){0};
	table->modes->count = 0;
	for (cluster_tally_start(tally, &groups->clusters, field); cluster_tally_next(tally);)
	{
		double weight = 1 / sqrt((double) tally->size);
		ValueCount mode = commonest_value(tally);

		fit->removals += (int64) (tally->size - mode.rows);
		if ((double) fit->removals > max_removals)
			return false;
		paged_append_pair(table->modes, mode.value, (uint32) tally->size);
		rows += sqrt((double) tally->size);
		repeats += weight * (double) (tally->size - 1);
		removals += weight * (double) (tally->size - mode.rows);
	}

	heaviest = weigh_modes(table, &nvalues, &has_null);
	fit->has_values = nvalues >= 2;
	fit->rate = nvalues + has_null > 0 ? removals / repeats : 1;
	fit->rate_by_luck = nvalues + has_null > 1 ? 1 - heaviest / rows : 0;
	return true;
}

/* Returns the commonest value of each group in a field. */
PagedArray *
key_groups_modes(const KeyGroups *groups, int field)
{
	ClusterTally *tally = groups->table->tally;
	PagedArray *modes =
		paged_array_create(groups->table->pager, sizeof(Code), groups->clusters.count);

	cluster_tally_start(tally, &groups->clusters, field);
	for (Size i = 0; cluster_tally_next(tally); i++)
		paged_set_word(modes, i, commonest_value(tally).value);
	return modes;
}

/* Adds to a list the rows that differ in a field from the commonest value of their group. */
static void
list_differing_rows(const KeyGroups *groups, int field, PagedArray *rows)
{
	const Clusters *clusters = &groups->clusters;
	PagedArray *modes = key_groups_modes(groups, field);
	PagedArray *codes = clusters_gather(&groups->table->splitter, clusters, field);

	for (Size i = 0, place = 0; i < clusters->count; i++)
	{
		Code mode = paged_word(modes, i);

		for (Size end = clusters_end(clusters, i); place < end; place++)
			if (paged_word(codes, place) != mode)
				paged_append_word(rows, clusters_row(clusters, place));
	}
	paged_array_free(modes);
	paged_array_free(codes);
}

/* Adds to a list the rows that have a value in a field, but no key to look it up by. */
static void
list_unkeyed_rows(const KeyGroups *groups, int field, PagedArray *rows)
{
	for (int64 i = 0; i < groups->nkeyless; i++)
	{
		RowId row = paged_word(groups->keyless, i);

		if (entity_code(groups->table, field, row) != NULL_CODE)
			paged_append_word(rows, row);
		spend(&groups->table->runtime, 2);
	}
}

static int64
weigh_listed_rows(const KeyGroups *groups, int field,
				  void (*list_rows)(const KeyGroups *groups, int field, PagedArray *rows))
{
	PagedArray *rows = paged_array_create(groups->table->pager, sizeof(RowId), 0);
	int64 weight;

	list_rows(groups, field, rows);
	weight = entity_table_weigh(groups->table, rows);
	paged_array_free(rows);
	return weight;
}

/* These two count the coded table's rows that such rows stand for. */
int64
key_groups_count_differing(const KeyGroups *groups, int field)
{
	return weigh_listed_rows(groups, field, list_differing_rows);
}

int64
key_groups_count_unkeyed(const KeyGroups *groups, int field)
{
	return weigh_listed_rows(groups, field, list_unkeyed_rows);
}

/* Counts the rows that have no key for a value in some fields, or not their group's commonest. */
int64
key_groups_count_exceptions(const KeyGroups *groups, const List *fields)
{
	PagedArray *rows = paged_array_create(groups->table->pager, sizeof(RowId), 0);
	int64 count = 0;
	ListCell *cell;

	foreach(cell, fields)
	{
		list_differing_rows(groups, lfirst_int(cell), rows);
		list_unkeyed_rows(groups, lfirst_int(cell), rows);
	}
	rows = paged_sort(rows, 0);
	for (Size i = 0; i < rows->count; i++)
		count += i == 0 || paged_word(rows, i - 1) != paged_word(rows, i);
	paged_array_free(rows);
	return count;
}
