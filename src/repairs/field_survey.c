/*
 * field_survey.c
 *	  Counts the rows that have each value, and finds the values that explain odd cells.
 *
 * Mistakes strike rows at random.  So if the rows in which a field is odd tend to share a value of
 * another field, something other than a mistake is at work: retired cars have no position, one
 * customer has prices of its own, a sensor was down for a day.  That value "explains" them.  A run
 * of odd rows is found in the same way, by the day or the visit that they share.  The order in
 * which rows are read is no guide, since an UPDATE that spoils some rows also moves them together.
 */
#include "compat.h"

#include <ctype.h>
#include <math.h>

#include "utils/memutils.h"

#include "coded/cluster_tally.h"
#include "fields/spelling.h"
#include "repairs/field_survey.h"
#include "repairs/repair_weights.h"

/* So many values tell what a field holds. */
#define CONTENT_SAMPLE 50

#define EXPLANATIONS_PER_CHECK 256

typedef struct SurveyedField
{
	PagedArray *rows; /* by code; these follow the rows as they change */
	FieldContent content;
	double explained[ODD_NULL + 1]; /* by oddity: how far the average odd cell is */
} SurveyedField;

struct FieldSurvey
{
	Pager *pager;
	int nfields;
	int64 nrows;
	SurveyedField *fields;

	Dictionary *explanations; /* numbers the keys of explanation_key */
	PagedArray *shares;		  /* by that number: how many of the value's rows are odd, as a float */
};

FieldSurvey *
field_survey_create(Budget *budget, CodedTable *table)
{
	const Columns *columns = &table->columns;
	FieldSurvey *survey = budget_resize(budget, NULL, sizeof(FieldSurvey));

	*survey = (FieldSurvey){pager_lasting(table->pager, budget), columns->nfields, columns->nrows};
	survey->explanations = dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL);
	survey->shares = paged_array_create(survey->pager, sizeof(float), 1);
	survey->fields = budget_resize(budget, NULL, (survey->nfields + 1) * sizeof(SurveyedField));
	for (int field = 0; field < survey->nfields; field++)
		survey->fields[field] = (SurveyedField){coded_table_count_rows(table, field, survey->pager),
												sample_content(table->encoder, field)};
	return survey;
}

/* Adds copies of a row, or takes away some that were added. */
void
field_survey_count(FieldSurvey *survey, const Code *row, int64 copies)
{
	survey->nrows += copies;
	for (int field = 0; field < survey->nfields; field++)
	{
		paged_array_resize(survey->fields[field].rows, row[field] + (Size) 1);
		paged_add(survey->fields[field].rows, row[field], copies);
	}
}

int64
rows_with_value(const FieldSurvey *survey, int field, Code value)
{
	PagedArray *rows = survey->fields[field].rows;

	return value < rows->count ? paged_word(rows, value) : 0;
}

double
share_with_value(const FieldSurvey *survey, int field, Code value)
{
	return (double) rows_with_value(survey, field, value) / (double) Max(survey->nrows, 1);
}

FieldContent
field_content(const FieldSurvey *survey, int field)
{
	return survey->fields[field].content;
}

int64
rows_surveyed(const FieldSurvey *survey)
{
	return survey->nrows;
}

static FieldContent
content_of(const char *text)
{
	int letters = 0;
	int digits = 0;

	for (const unsigned char *c = (const unsigned char *) text; *c != '\0'; c++)
	{
		letters += isalpha(*c) || IS_HIGHBIT_SET(*c);
		digits += isdigit(*c) != 0;
	}
	if (digits > 0 && spelling_of_text((Image){text, strlen(text)}).sort == SORT_TIME)
		return CONTENT_TIMES;
	return letters > digits ? CONTENT_NAMES : CONTENT_NUMBERS;
}

/* Returns what most of a field's first values are. */
FieldContent
sample_content(const Encoder *encoder, int field)
{
	const Coder *coder = encoder_coder(encoder, field);
	Code sampled = Min(encoder_count_values(encoder, field), CONTENT_SAMPLE);
	Code counts[CONTENT_TIMES + 1] = {0};
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 value", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (Code code = 1; code <= sampled; code++)
	{
		bool is_json;
		const char *text = coder_text(coder, code, &is_json);

		counts[is_json ? CONTENT_NUMBERS : content_of(text)]++;
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	if (counts[CONTENT_TIMES] * 2 > sampled)
		return CONTENT_TIMES;
	return counts[CONTENT_NAMES] * 2 > sampled ? CONTENT_NAMES : CONTENT_NUMBERS;
}

static uint64
explanation_key(int field, Oddity oddity, int other, Code value)
{
	return (((uint64) field * 2 + oddity) * MAX_FIELDS + other) << 32 | value;
}

/*
 * Returns the logarithm of how much better their own rate explains so many odd rows than the rate
 * of the whole table does.
 */
static double
surprise(double odd, double rows, double usual_rate)
{
	double rate = odd / rows;

	if (rate <= usual_rate)
		return 0;
	return odd * log(rate / usual_rate) +
		   (odd < rows ? (rows - odd) * log((1 - rate) / (1 - usual_rate)) : 0);
}

static float
share_explained(const FieldSurvey *survey, uint64 key)
{
	return *(const float *) paged_get(survey->shares,
									  dictionary_find_word(survey->explanations, key));
}

/* The rows in which one field is odd, as they are compared with another field. */
typedef struct OddRows
{
	int field;
	Oddity oddity;
	int other;
	double usual_rate;
} OddRows;

/*
 * Remembers a value of the other field, and returns true, if it explains the odd rows that have it.
 */
static bool
consider_value(FieldSurvey *survey, const OddRows *odd, ValueCount count)
{
	double peers = (double) count.rows - 1; /* a row is no evidence for itself */
	double all = peers > 0 ? (double) rows_with_value(survey, odd->other, count.value) : 0;
	Code number;

	if (peers <= 0 || peers < MIN_EXPLAINED_SHARE * all ||
		surprise(peers, all - 1, odd->usual_rate) < log(survey->nfields) + MIN_SURPRISE)
		return false;
	number = dictionary_code_word(
		survey->explanations, explanation_key(odd->field, odd->oddity, odd->other, count.value));
	paged_array_resize(survey->shares, number + (Size) 1);
	*(float *) paged_edit(survey->shares, number) = (float) (peers / all);
	if (number % EXPLANATIONS_PER_CHECK == 0 &&
		!pager_make_room(survey->pager, 2 * dictionary_bytes(survey->explanations)))
		dictionary_move_to_pages(survey->explanations, survey->pager);
	return true;
}

static bool
find_explanations(FieldSurvey *survey, const OddRows *odd, Splitter *splitter, const Clusters *rows)
{
	ClusterTally *tally = cluster_tally_create(splitter);
	ValueCount count;
	bool explains;

	cluster_tally_start(tally, rows, odd->other);
	cluster_tally_next(tally);
	explains = consider_value(survey, odd, (ValueCount){NULL_CODE, (uint32) tally->nulls});
	while (cluster_tally_value(tally, &count))
	{
		explains |= consider_value(survey, odd, count);
		spend(splitter->runtime, 10);
	}
	cluster_tally_free(tally);
	return explains;
}

/* Takes all the rows in which a field is odd, and remembers the values that explain them. */
void
explain_oddities(FieldSurvey *survey, CodedTable *table, int field, Oddity oddity, PagedArray *rows)
{
	OddRows odd = {field, oddity, 0, ((double) rows->count - 1) / (double) survey->nrows};
	PagedArray *explained; /* by place among the rows */
	Clusters cluster = {0};
	Splitter splitter;
	double sum = 0;

	if (rows->count < 2)
		return;
	explained = paged_array_create(table->pager, sizeof(float), rows->count);
	coded_table_splitter(table, &splitter, false, 1);
	clusters_of_rows(&splitter, rows, &cluster);
	for (; odd.other < survey->nfields; odd.other++)
	{
		if (odd.other == field || !find_explanations(survey, &odd, &splitter, &cluster))
			continue;
		for (Size i = 0; i < rows->count; i++)
		{
			Code value = coded_table_code(table, odd.other, paged_word(rows, i));
			float share = share_explained(survey, explanation_key(field, oddity, odd.other, value));
			float *greatest = paged_edit(explained, i);

			*greatest = Max(*greatest, share);
			spend(&table->runtime, 10);
		}
	}
	for (Size i = 0; i < rows->count; i++)
		sum += *(const float *) paged_get(explained, i);
	survey->fields[field].explained[oddity] = sum / (double) rows->count;
	paged_array_free(explained);
	clusters_free(&splitter, &cluster);
	splitter_free(&splitter);
}

/* Returns the greatest share of odd rows among those that have one of this row's other values. */
double
oddity_explained(const FieldSurvey *survey, int field, Oddity oddity, const Code *row)
{
	double share = 0;

	for (int other = 0; other < survey->nfields; other++)
		share =
			fmax(share, share_explained(survey, explanation_key(field, oddity, other, row[other])));
	return share;
}

/* Returns the average of that over the field's odd cells. */
double
field_explained(const FieldSurvey *survey, int field, Oddity oddity)
{
	return survey->fields[field].explained[oddity];
}
