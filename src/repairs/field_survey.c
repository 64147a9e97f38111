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

#include "fields/spelling.h"
#include "repairs/field_survey.h"
#include "repairs/repair_weights.h"

/* So many values tell what a field holds. */
#define CONTENT_SAMPLE 50

typedef struct SurveyedField
{
	uint32 *rows; /* by code; these follow the rows as they change */
	Size ncodes;
	Size capacity;
	FieldContent content;
	double explained[ODD_NULL + 1]; /* by oddity: how far the average odd cell is */
} SurveyedField;

struct FieldSurvey
{
	Budget *budget;
	int nfields;
	int64 nrows;
	SurveyedField *fields;

	Dictionary *explanations; /* numbers the keys of explanation_key */
	float *shares;			  /* by that number: how many of the value's rows are odd */
	Size shares_capacity;
};

static uint32 *
count_of(FieldSurvey *survey, int field, Code value)
{
	SurveyedField *counts = &survey->fields[field];

	if (value >= counts->ncodes)
	{
		counts->rows = budget_reserve(survey->budget, counts->rows, &counts->capacity,
									  (Size) value + 1, sizeof(uint32));
		memset(counts->rows + counts->ncodes, 0, (value + 1 - counts->ncodes) * sizeof(uint32));
		counts->ncodes = (Size) value + 1;
	}
	return &counts->rows[value];
}

FieldSurvey *
field_survey_create(Budget *budget, CodedTable *table)
{
	const Columns *columns = &table->columns;
	FieldSurvey *survey = budget_resize(budget, NULL, sizeof(FieldSurvey));

	*survey = (FieldSurvey){budget, columns->nfields, columns->nrows};
	survey->explanations = dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL);
	survey->fields = budget_resize(budget, NULL, (survey->nfields + 1) * sizeof(SurveyedField));
	for (int field = 0; field < survey->nfields; field++)
	{
		survey->fields[field] = (SurveyedField){.content = sample_content(table->encoder, field)};
		count_of(survey, field, encoder_count_values(table->encoder, field));
		for (RowId row = 0; row < columns->nrows; row++)
		{
			survey->fields[field].rows[columns->codes[field][row]]++;
			spend(&table->runtime, 2);
		}
	}
	return survey;
}

/* Adds copies of a row, or takes away some that were added. */
void
field_survey_count(FieldSurvey *survey, const Code *row, int64 copies)
{
	survey->nrows += copies;
	for (int field = 0; field < survey->nfields; field++)
		*count_of(survey, field, row[field]) += copies;
}

int64
rows_with_value(const FieldSurvey *survey, int field, Code value)
{
	return value < survey->fields[field].ncodes ? survey->fields[field].rows[value] : 0;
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

/*
 * Takes all the rows in which a field is odd, and remembers the values that explain them.
 */
void
explain_oddities(FieldSurvey *survey, Splitter *splitter, int field, Oddity oddity,
				 const RowId *rows, Size nrows)
{
	float *explained = runtime_zeroed(splitter->runtime, nrows + 1, sizeof(float));
	double usual_rate = ((double) nrows - 1) / (double) survey->nrows;
	double needed = log(survey->nfields) + MIN_SURPRISE;
	double sum = 0;

	for (int other = 0; other < survey->nfields && nrows > 1; other++)
	{
		const Code *codes = splitter->columns->codes[other];
		Size ndistinct;
		bool explains = false;

		if (other == field)
			continue;
		ndistinct = splitter_tally(splitter, rows, nrows, other);
		for (Size i = 0; i < ndistinct; i++)
		{
			Code value = splitter->distinct[i];
			double peers = splitter->tally[value] - 1; /* a row is no evidence for itself */
			double all = (double) rows_with_value(survey, other, value);
			Code number;

			splitter->tally[value] = 0;
			if (peers < MIN_EXPLAINED_SHARE * all || surprise(peers, all - 1, usual_rate) < needed)
				continue;
			number = dictionary_code_word(survey->explanations,
										  explanation_key(field, oddity, other, value));
			survey->shares = budget_reserve(survey->budget, survey->shares,
											&survey->shares_capacity, number + 1, sizeof(float));
			survey->shares[number] = (float) (peers / all);
			explains = true;
		}
		for (Size i = 0; explains && i < nrows; i++)
		{
			Code number = dictionary_find_word(
				survey->explanations, explanation_key(field, oddity, other, codes[rows[i]]));

			if (number != NULL_CODE)
				explained[i] = Max(explained[i], survey->shares[number]);
			spend(splitter->runtime, 10);
		}
	}
	for (Size i = 0; i < nrows; i++)
		sum += explained[i];
	pfree(explained);
	survey->fields[field].explained[oddity] = sum / (double) Max(nrows, 1);
}

/* Returns the greatest share of odd rows among those that have one of this row's other values. */
double
oddity_explained(const FieldSurvey *survey, int field, Oddity oddity, const Code *row)
{
	double share = 0;

	for (int other = 0; other < survey->nfields; other++)
	{
		Code number = dictionary_find_word(survey->explanations,
										   explanation_key(field, oddity, other, row[other]));

		if (number != NULL_CODE)
			share = Max(share, survey->shares[number]);
	}
	return share;
}

/* Returns the average of that over the field's odd cells. */
double
field_explained(const FieldSurvey *survey, int field, Oddity oddity)
{
	return survey->fields[field].explained[oddity];
}
