/*
 * source_reports.c
 *	  Recognizes a table in which several sources report on the same things.
 *
 * Sources copy from each other, so their mistakes come in blocks, and may be many.  Anywhere else
 * that would be the mark of a false rule.  The table must therefore show all of this:
 *
 * - one field, the subject, predicts most others, the claims;
 * - another, the source, holds names, each of which reports once on each of many subjects;
 * - some sources disagree with the majority far more often than others.
 *
 * Dates and numbers are no sources: in a series of snapshots, a value that changes is not wrong.
 */
#include "compat.h"

#include "coded/cluster_tally.h"
#include "repairs/field_survey.h"
#include "repairs/repair_weights.h"
#include "repairs/source_reports.h"

/* Does each value of the field occur at most once with nearly every subject? */
static bool
reports_once(Splitter *splitter, const Clusters *subjects, int source)
{
	Clusters repeated = {0};
	Size repeats;

	clusters_split(splitter, subjects, ALL_ROWS, source, &repeated);
	repeats = repeated.nrows - repeated.count;
	clusters_free(splitter, &repeated);
	return (double) repeats <= MAX_REPEATED_SHARE * (double) subjects->nrows;
}

typedef struct SourceRecord
{
	double claims;
	double disagreements;
} SourceRecord;

/* Of the commonest values of a tally's cluster, returns the one that came first in the table. */
static Code
leader_of(ClusterTally *tally)
{
	Code leader = NULL_CODE;
	ValueCount count;

	while (cluster_tally_value(tally, &count))
		if (count.rows == tally->most && (leader == NULL_CODE || count.value < leader))
			leader = count.value;
	return leader;
}

/* Adds to each source's record what it claims in one field.  "sources" are by place. */
static void
record_claims(Splitter *splitter, const Clusters *subjects, PagedArray *sources, int claim,
			  PagedArray *records)
{
	PagedArray *values = clusters_gather(splitter, subjects, claim);
	ClusterTally *tally = cluster_tally_create(splitter);

	for (cluster_tally_start(tally, subjects, claim); cluster_tally_next(tally);)
	{
		Code leader = leader_of(tally);

		for (Size place = tally->start; place < tally->start + tally->size; place++)
		{
			Code value = paged_word(values, place);
			SourceRecord *record = paged_edit(records, paged_word(sources, place));

			record->claims += value != NULL_CODE;
			record->disagreements += value != NULL_CODE && value != leader;
		}
	}
	cluster_tally_free(tally);
	paged_array_free(values);
}

/* Are some sources outvoted more often than others?  This is an analysis of variance. */
static bool
sources_differ(Splitter *splitter, const Clusters *subjects, int source, Code nsources,
			   const Bitmapset *claims)
{
	PagedArray *sources = clusters_gather(splitter, subjects, source);
	PagedArray *records =
		paged_array_create(sources->pager, sizeof(SourceRecord), (Size) nsources + 1);
	SourceRecord all = {0};
	double squares = 0;
	double mean;

	for (int claim = -1; (claim = bms_next_member(claims, claim)) >= 0;)
		record_claims(splitter, subjects, sources, claim, records);
	for (Size i = 0; i < records->count; i++)
	{
		const SourceRecord *record = paged_get(records, i);

		all.claims += record->claims;
		all.disagreements += record->disagreements;
		squares += record->disagreements * record->disagreements / Max(record->claims, 1);
	}
	paged_array_free(records);
	paged_array_free(sources);
	mean = all.disagreements / Max(all.claims, 1);
	return squares - mean * all.disagreements >
		   mean * (1 - mean) * (MIN_EXPLAINED * all.claims + nsources);
}

/*
 * Does the subject predict most fields?  Those with one value, or with a new one in nearly every
 * row, say nothing about any subject and are left out, as are the subject and the source.
 */
static bool
claims_cover_the_row(const CodedTable *table, const Bitmapset *claims)
{
	int informative = 0;

	for (int field = 0; field < table->columns.nfields; field++)
		informative +=
			encoder_count_values(table->encoder, field) > 1 &&
			encoder_count_values(table->encoder, field) < IDENTIFIER_SHARE * table->columns.nrows;
	return bms_num_members(claims) >= Max(MIN_CLAIMS, MIN_CLAIMED_SHARE * (informative - 2));
}

/*
 * Are the rows reports on this subject?  "claims" are the fields that it predicts, however loosely.
 */
bool
rows_are_reports(CodedTable *table, int subject, const Bitmapset *claims)
{
	Clusters all = {0};
	Clusters subjects = {0};
	Splitter splitter;
	bool found = false;

	if (!claims_cover_the_row(table, claims))
		return false;
	coded_table_splitter(table, &splitter, true, 4);
	clusters_of_all(&splitter, &all);
	clusters_split(&splitter, &all, ALL_ROWS, subject, &subjects);
	for (int source = 0; source < table->columns.nfields && !found; source++)
	{
		Code nsources = encoder_count_values(table->encoder, source);

		found = source != subject && !bms_is_member(source, claims) && nsources >= MIN_SOURCES &&
				(Size) nsources * MIN_REPORTS_PER_SOURCE <= subjects.nrows &&
				reports_once(&splitter, &subjects, source) &&
				sample_content(table->encoder, source) == CONTENT_NAMES &&
				sources_differ(&splitter, &subjects, source, nsources, claims);
	}
	clusters_free(&splitter, &all);
	clusters_free(&splitter, &subjects);
	splitter_free(&splitter);
	return found;
}
