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

/* Adds to each source's record what it claims about one subject. */
static void
record_claims(Splitter *splitter, const RowId *rows, Size nrows, int source, int claim,
			  SourceRecord *records)
{
	Code *const *codes = splitter->columns->codes;
	Size ndistinct = splitter_tally(splitter, rows, nrows, claim);
	Code leader = NULL_CODE;
	uint32 leading = 0;

	for (Size i = 0; i < ndistinct; i++)
	{
		Code code = splitter->distinct[i];

		if (code != NULL_CODE && splitter->tally[code] > leading)
		{
			leader = code;
			leading = splitter->tally[code];
		}
		splitter->tally[code] = 0;
	}
	for (Size i = 0; i < nrows; i++)
	{
		SourceRecord *record = &records[codes[source][rows[i]]];
		Code value = codes[claim][rows[i]];

		record->claims += value != NULL_CODE;
		record->disagreements += value != NULL_CODE && value != leader;
	}
}

/* Are some sources outvoted more often than others?  This is an analysis of variance. */
static bool
sources_differ(Splitter *splitter, const Clusters *subjects, int source, Code nsources,
			   const Bitmapset *claims)
{
	SourceRecord *records =
		runtime_zeroed(splitter->runtime, (Size) nsources + 1, sizeof(SourceRecord));
	SourceRecord all = {0};
	double squares = 0;
	double mean;

	for (int claim = -1; (claim = bms_next_member(claims, claim)) >= 0;)
		for (Size i = 0, start = 0; i < subjects->count; start = subjects->ends[i++])
			record_claims(splitter, subjects->rows + start, subjects->ends[i] - start, source,
						  claim, records);
	for (const SourceRecord *record = records; record <= records + nsources; record++)
	{
		all.claims += record->claims;
		all.disagreements += record->disagreements;
		squares += record->disagreements * record->disagreements / Max(record->claims, 1);
	}
	pfree(records);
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
	splitter_init(&splitter, &table->runtime, &table->columns, true);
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
