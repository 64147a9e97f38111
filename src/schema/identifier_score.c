/*
 * identifier_score.c
 *	  Scores unique combinations of fields by how much they look like an identifier.
 *
 * The score is the mean of the five traits of IRIS-DS, each from 0 to 1:
 *
 * cardinality	1 / the number of fields.
 * name			The share of fields whose name begins or ends with a marker, such as "id".
 * depth		The mean of 1 / depth, where a column has depth 1.
 * type			The share of fields that hold integers, UUIDs or plain strings, and no amounts.
 *				The date that leads a time series counts too.
 * length		1 / (the mean of the fields' longest strings - SHORT_VALUE), but at most 1.
 *
 * Those look only at the fields.  cod3 then lowers the score for what the rows and the table say
 * against the combination.  The constants below are all that it adds to the method.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "schema/cliff.h"
#include "schema/identifier_score.h"

/* The length trait is there to find prose, so values of up to this many characters lose nothing. */
#define SHORT_VALUE 16

/*
 * What is left of a score with any duplicate, so that an exact key of the same traits comes first.
 * The share of duplicates, at most a thousandth, times the second costs up to a hundredth more.
 */
#define WITH_DUPLICATES 0.95
#define DUPLICATE_COST 10

/* Copies of whole records say nothing against their key, however many there are. */
#define WITH_COPIES 0.9

/*
 * Records that share a key and differ may be versions of one, or else parts that a second field
 * numbers.  Such a pair of fields scores 0.8, and should come first.  The more versions there are,
 * the less the key says about a row, so the score falls further by half their share.
 */
#define WITH_VERSIONS 0.8

/*
 * Designers put a table's key first, or name it after the table.  A single column that has neither
 * sign scores as if it had no marker, and so under a pair of marked columns, which has 0.9.  So
 * does one side of a link table.
 */
#define WITHOUT_SIGN_OF_DESIGN 0.8

/*
 * The most that a combination with an amount loses because chance alone would have made it unique.
 * Others lose nothing, since true keys of references and times are as sparse as accidents are.
 */
#define CHANCE_COST 0.2

/* The usual level of significance.  An amount that does not reach it is never selected. */
#define MAX_CHANCE_OF_AMOUNT 0.05

/* What is left of the score of an identifier of elements, so that those of rows come first. */
#define OF_ELEMENTS 0.4

/* A serial number with gaps has one in so many of its range, or more.  An amount has fewer. */
#define SERIAL_SPARSENESS 10

/* Scores are rounded, so that equal ones tie whatever order their traits were added in. */
#define SCORE_PRECISION 1e6

/* Tools that lack a null integer write 7 as 7.0, where an amount would be 7.00 or have others. */
static bool
spells_fractions(const Field *field, const FieldFormat *format)
{
	return format->is_hidden && format->type == HIDDEN_FLOAT &&
		   spelling_tally_sum(&field->tally.spellings, SORT_NUMBER,
							  AMOUNT_WHOLE_BY_POINT | AMOUNT_ONE_DECIMAL,
							  AMOUNT_ORNATE) < format->values;
}

/*
 * Does it hold integers, UUIDs, or strings that do not spell a time, a float or a boolean?  A date
 * such as 20240501 counts as an integer, since it is written so in order to be a calendar's key.
 */
bool
field_has_key_type(const Field *field)
{
	ValueKind kind = field->base.rows > 0 ? field_usual_kind(field) : field->type.kind;
	FieldFormat format = field_format(field);

	if (kind != VALUE_STRING && kind != VALUE_INTEGER && kind != VALUE_UUID)
		return false;
	if (is_number_type(format.type))
		return !spells_fractions(field, &format);
	return !format.is_hidden || format.type == HIDDEN_UUID ||
		   (format.type == HIDDEN_DATE && format_has_digit_times(&format));
}

/* A table that begins with a date, and has one row for each, is a time series with that key. */
static bool
is_calendar(const Identifier *identifier)
{
	const Field *field = identifier->fields[0];

	return identifier->size == 1 && !field_in_document(field) && field->base.column->attnum == 1 &&
		   (field->type.id == DATEOID || field_hidden_type(field) == HIDDEN_DATE);
}

/* The length score is there to find prose, so generated identifiers count as short. */
static int
value_length(const Field *field)
{
	if (field_is_object_id(field) || field_hidden_type(field) != HIDDEN_NONE)
		return Min(field->tally.longest, SHORT_VALUE);
	return field->tally.longest;
}

/*
 * Numbers that identify are marked as such, or count up, or have a fixed number of digits.  A pair
 * of coordinates is two amounts.  A table may be named after its key or after its measure, and
 * only the key would come first.
 */
static bool
is_amount(const Field *field, const Naming *naming, double distinct)
{
	double least = (double) field->tally.least;
	double greatest = (double) field->tally.greatest;
	bool holds_integers =
		field_usual_kind(field) == VALUE_INTEGER || field_hidden_type(field) == HIDDEN_INTEGER;
	bool is_named_key =
		naming->ownership > 0 && (field_in_document(field) || field->base.column->attnum == 1);

	if (field->tally.point_strings * 2 > field_count_scalars(field))
		return !naming->affixed;
	return holds_integers && naming->role == ROLE_CONTENT && !naming->affixed && !is_named_key &&
		   greatest - least > SERIAL_SPARSENESS * distinct &&
		   (least <= 0 || floor(log10(least)) < floor(log10(greatest)));
}

static bool
has_fractions(const Field *field)
{
	FieldFormat format = field_format(field);

	return field_usual_kind(field) == VALUE_DECIMAL || spells_fractions(field, &format);
}

static void
find_traits(Identifier *identifier, const Naming *const *namings, const double *distinct)
{
	double *traits = identifier->traits;
	double share = 1.0 / identifier->size;
	double length = 0;

	identifier->domain_size = 1;
	for (int i = 0; i < identifier->size; i++)
	{
		const Field *field = identifier->fields[i];
		bool amount = is_amount(field, namings[i], distinct[i]);

		traits[TRAIT_NAME] += share * namings[i]->affixed;
		traits[TRAIT_DEPTH] += share / Max(field_depth(field), 1);
		traits[TRAIT_TYPE] +=
			share * ((field_has_key_type(field) && !amount) || is_calendar(identifier));
		identifier->has_amount |= amount || (has_fractions(field) && !namings[i]->affixed);
		length += share * value_length(field);
		identifier->ownership += share * namings[i]->ownership;
		identifier->nwordy += field->tally.wordy_strings * 2 > field_count_scalars(field);
		identifier->nlabelled += namings[i]->role == ROLE_LABEL;
		identifier->domain_size *= distinct[i];
	}
	traits[TRAIT_CARDINALITY] = share;
	traits[TRAIT_LENGTH] = 1 / Max(1, length - SHORT_VALUE);
}

static double
weight_of_duplicates(const Identifier *identifier)
{
	double share;

	if (identifier->duplicates == 0)
		return 1;
	share = (double) identifier->duplicates / (double) identifier->rows;
	switch (identifier->repeats)
	{
		case REPEATS_COPIES:
			return WITH_COPIES;
		case REPEATS_VERSIONS:
			return WITH_VERSIONS * (1 - share / 2);
		default:
			return Max(WITH_DUPLICATES - DUPLICATE_COST * share, WITH_VERSIONS * (1 - share / 2));
	}
}

/*
 * This takes back what markers gave, so it concerns only fields that have them.  The fields
 * of a document have no order, so only columns can be out of place.
 */
static bool
lacks_sign_of_design(const Identifier *identifier)
{
	if (identifier->is_side_of_link)
		return true;
	return identifier->follows_other_columns && identifier->ownership < MIN_OWN_NAME &&
		   identifier->traits[TRAIT_NAME] > 1 - 1 / SCORE_PRECISION &&
		   !field_in_document(identifier->fields[0]);
}

/*
 * The probability that the fields, if they were unrelated, would have no duplicate.  To have only a
 * few is what amounts do anyway, and so is no evidence at all.
 */
static double
chance_of_being_unique(const Identifier *identifier)
{
	if (identifier->duplicates > 0 && identifier->repeats == REPEATS_STRAY)
		return 1;
	return exp(-identifier->expected_pairs);
}

/* Is it one column of amounts, which does not even come first? */
bool
identifier_is_measure(const Identifier *identifier)
{
	const Field *field = identifier->fields[0];

	return identifier->size == 1 && identifier->has_amount && !field_in_document(field) &&
		   field->base.column->attnum > 1;
}

/* Sets the traits and the score, given each field's naming and its number of distinct values. */
void
identifier_score(Identifier *identifier, const Naming *const *namings, const double *distinct)
{
	double score = 0;

	find_traits(identifier, namings, distinct);
	for (Trait trait = 0; trait < NUM_TRAITS; trait++)
		score += identifier->traits[trait] / NUM_TRAITS;

	if (identifier->declared == DECLARED_PRIMARY)
		score = 1;
	else if (identifier->declared == NOT_DECLARED)
	{
		score *= weight_of_duplicates(identifier);
		if (lacks_sign_of_design(identifier))
			score *= WITHOUT_SIGN_OF_DESIGN;
		if ((identifier->size > 1 && identifier->has_amount) || identifier_is_measure(identifier))
			score *= 1 - CHANCE_COST * chance_of_being_unique(identifier);
		if (identifier->completes != NULL && !identifier->has_amount)
			score = Max(score, identifier->completes->score / WITH_DUPLICATES);
	}
	if (identifier->group != NULL)
		score *= OF_ELEMENTS;
	identifier->score = rint(score * SCORE_PRECISION) / SCORE_PRECISION;
}

/* Is it unique only because an amount happens to differ? */
static bool
is_accident(const Identifier *identifier)
{
	return identifier->has_amount && chance_of_being_unique(identifier) > MAX_CHANCE_OF_AMOUNT;
}

/* Is it made of the table's first columns, and is not just a title that stands there? */
static bool
leads_columns(const Identifier *identifier)
{
	for (int i = 0; i < identifier->size; i++)
		if (field_in_document(identifier->fields[i]) ||
			identifier->fields[i]->base.column->attnum != i + 1)
			return false;
	return identifier->nwordy < identifier->size;
}

static bool
has_own_name(const Identifier *identifier)
{
	return identifier->ownership >= MIN_OWN_NAME && identifier->traits[TRAIT_NAME] > 0;
}

static int
compare_identifiers(const ListCell *a, const ListCell *b)
{
	const Identifier *left = lfirst(a);
	const Identifier *right = lfirst(b);

	CHECK_FOR_INTERRUPTS();
	if (left->score != right->score)
		return left->score > right->score ? -1 : 1;
	if (left->declared != right->declared)
		return left->declared > right->declared ? -1 : 1;
	if (has_own_name(left) != has_own_name(right))
		return has_own_name(left) ? -1 : 1;
	if (leads_columns(left) != leads_columns(right))
		return leads_columns(left) ? -1 : 1;
	if (left->ownership != right->ownership)
		return left->ownership > right->ownership ? -1 : 1;
	if (left->nwordy != right->nwordy)
		return left->nwordy - right->nwordy;
	if (left->nlabelled != right->nlabelled)
		return left->nlabelled - right->nlabelled;
	if (left->rows != right->rows)
		return left->rows > right->rows ? -1 : 1;

	/* Keys tend to be declared first.  The fields of a document have no order. */
	for (int i = 0; i < Min(left->size, right->size); i++)
		if (left->fields[i]->base.column != right->fields[i]->base.column)
			return left->fields[i]->base.column->attnum - right->fields[i]->base.column->attnum;
	if (left->size != right->size)
		return left->size - right->size;

	/* The more combinations there could be, the more likely it is chance that no two rows agree. */
	if (left->domain_size != right->domain_size)
		return left->domain_size < right->domain_size ? -1 : 1;
	for (int i = 0; i < left->size; i++)
		if (left->fields[i] != right->fields[i])
			return strcmp(left->fields[i]->base.name, right->fields[i]->base.name);
	return 0;
}

/* Sorts identifiers, best first. */
void
identifiers_sort(List *identifiers)
{
	list_sort(identifiers, compare_identifiers);
}

/* Sorts identifiers of the same things, best first, and selects those above the cliff. */
void
identifiers_rank(List *identifiers)
{
	double *scores = palloc((list_length(identifiers) + 1) * sizeof(double));
	ListCell *cell;
	int above;

	identifiers_sort(identifiers);
	foreach(cell, identifiers)
		scores[foreach_current_index(cell)] = ((Identifier *) lfirst(cell))->score;
	above = scores_above_cliff(scores, list_length(identifiers));
	foreach(cell, identifiers)
	{
		Identifier *identifier = lfirst(cell);

		identifier->selected = identifier->declared != NOT_DECLARED ||
							   (foreach_current_index(cell) < above && !is_accident(identifier));
	}
	pfree(scores);
}
