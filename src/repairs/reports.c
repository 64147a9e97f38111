/*
 * reports.c
 *	  Recognizes a table in which several sources report on the same things.
 *
 * Sources copy from each other, so their mistakes come in blocks, and may be many.  Anywhere else
 * that would be the mark of a false rule.  The table must therefore show all of this:
 *
 * - one field, the subject, predicts most others, the claims;
 * - another, the source, holds names, each of which speaks once about each of many subjects;
 * - some sources disagree with the majority far more often than others.
 *
 * Dates and numbers are no sources: in a series of snapshots, a value that changes is not wrong.
 */
#include "compat.h"

#include <ctype.h>

#include "repairs/reports.h"

#define MIN_CLAIMS 3
#define MIN_CLAIMED_SHARE 0.66
#define MIN_SOURCES 3
#define MIN_REPORTS_PER_SOURCE 10
#define MAX_REPEATED_SHARE 0.02

/* The share of the variance in disagreeing that the source must explain, beyond chance. */
#define MIN_EXPLAINED 0.05

/* Are most values more letters than digits? */
static bool
holds_names(const Sheet *sheet, int field)
{
	const Coder *coder = sheet->encoder->fields[field].coder;
	Code sampled = Min(encoder_count_values(sheet->encoder, field), 100);
	Code names = 0;
	bool is_json;

	for (Code code = 1; code <= sampled; code++)
	{
		const char *text = coder_text(coder, code, &is_json);
		int letters = 0;
		int digits = 0;

		for (const unsigned char *c = (const unsigned char *) text; *c != '\0'; c++)
		{
			letters += isalpha(*c) || IS_HIGHBIT_SET(*c);
			digits += isdigit(*c) != 0;
		}
		names += !is_json && letters > digits;
	}
	return names * 2 > sampled;
}

static bool
speaks_once(Splitter *splitter, const Clusters *subjects, int source)
{
	Clusters repeated = {0};
	Size repeats;

	clusters_split(splitter, subjects, ALL_ROWS, source, &repeated);
	repeats = repeated.nrows - repeated.count;
	clusters_free(splitter, &repeated);
	return (double) repeats <= MAX_REPEATED_SHARE * (double) subjects->nrows;
}

typedef struct Record
{
	double claims;
	double disagreements;
} Record;

/* Adds to each source's record what it claims about one subject. */
static void
record_claims(Splitter *splitter, const RowId *rows, Size nrows, int source, int claim,
			  Record *records)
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
		Record *record = &records[codes[source][rows[i]]];
		Code value = codes[claim][rows[i]];

		record->claims += value != NULL_CODE;
		record->disagreements += value != NULL_CODE && value != leader;
	}
}

static bool
sources_differ(Splitter *splitter, const Clusters *subjects, int source, Code nsources,
			   const Bitmapset *claims)
{
	Record *records = runtime_zeroed(splitter->runtime, (Size) nsources + 1, sizeof(Record));
	Record all = {0};
	double squares = 0;
	double mean;

	for (int claim = -1; (claim = bms_next_member(claims, claim)) >= 0;)
		for (Size i = 0, start = 0; i < subjects->count; start = subjects->ends[i++])
			record_claims(splitter, subjects->rows + start, subjects->ends[i] - start, source,
						  claim, records);
	for (const Record *record = records; record <= records + nsources; record++)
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

/* Fields with one value, or a new one in nearly every row, say nothing about any subject. */
static bool
claims_cover_the_row(const Sheet *sheet, const Bitmapset *claims)
{
	int informative = 0;

	for (int field = 0; field < sheet->columns.nfields; field++)
		informative += encoder_count_values(sheet->encoder, field) > 1 &&
					   encoder_count_values(sheet->encoder, field) < 0.9 * sheet->columns.nrows;
	return bms_num_members(claims) >= Max(MIN_CLAIMS, MIN_CLAIMED_SHARE * (informative - 2));
}

/* "claims" are the fields that the subject predicts, however loosely. */
bool
rows_are_reports(Sheet *sheet, int subject, const Bitmapset *claims)
{
	Clusters all = {0};
	Clusters subjects = {0};
	Splitter splitter;
	bool found = false;

	if (!claims_cover_the_row(sheet, claims))
		return false;
	splitter_init(&splitter, &sheet->runtime, &sheet->columns, true);
	clusters_of_all(&splitter, &all);
	clusters_split(&splitter, &all, ALL_ROWS, subject, &subjects);
	for (int source = 0; source < sheet->columns.nfields && !found; source++)
	{
		Code nsources = encoder_count_values(sheet->encoder, source);

		found = source != subject && !bms_is_member(source, claims) && nsources >= MIN_SOURCES &&
				(Size) nsources * MIN_REPORTS_PER_SOURCE <= subjects.nrows &&
				speaks_once(&splitter, &subjects, source) && holds_names(sheet, source) &&
				sources_differ(&splitter, &subjects, source, nsources, claims);
	}
	clusters_free(&splitter, &all);
	clusters_free(&splitter, &subjects);
	splitter_free(&splitter);
	return found;
}
