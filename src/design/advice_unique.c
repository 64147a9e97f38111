/*
 * advice_unique.c
 *	  Advises unique constraints on the fields that are meant to be unique.
 *
 * Most sets of fields that are unique are so by accident, and a constraint on one would refuse a
 * good row some day.  So there must be a sign of design, which is one of these:
 *
 * - The field is named as its table's own identifier.
 * - It is the table's best identifier, and its values avoid each other far more than luck would.
 * - It holds codes that a program made, such as UUIDs, slugs or e-mail addresses.
 *
 * A reference to another table needs the first.  That everyone has had one phone so far does not
 * make the person the key of the phones.
 */
#include "compat.h"

#include "parser/scansup.h"

#include "design/advice_unique.h"
#include "design/advice_weights.h"
#include "design/declared_keys.h"
#include "design/key_columns.h"
#include "rows/coded_value.h"
#include "schema/identifiers.h"

#define MAX_KEY_FIELDS 3

/* What being unique in many rows would prove about some fields; see advice_weights.h. */
typedef struct SignOfDesign
{
	double doubt;
	double ceiling;
} SignOfDesign;

static const SignOfDesign own_name = {DOUBT_OF_OWN_NAME, 1};
static const SignOfDesign best_identifier = {DOUBT_OF_BEST, CEILING_OF_BEST};
static const SignOfDesign other_identifier = {DOUBT_OF_OTHER, CEILING_OF_OTHER};

/* Returns 0 if too few rows have been seen. */
static double
score_for(const Identifier *identifier, SignOfDesign sign)
{
	double trust = (double) identifier->rows / ((double) identifier->rows + sign.doubt);

	return trust >= MIN_UNIQUE_TRUST ? trust * sign.ceiling : 0;
}

/* A code mixes letters with digits or punctuation, which a word in any script does not. */
static bool
is_code(const char *text)
{
	bool has_letter = false;
	bool has_other = false;

	for (const char *at = text; *at != '\0'; at++)
	{
		bool is_letter = pg_ascii_tolower(*at) >= 'a' && pg_ascii_tolower(*at) <= 'z';

		if (scanner_isspace(*at))
			return false;
		has_letter |= is_letter;
		has_other |= !is_letter && !IS_HIGHBIT_SET(*at);
	}
	return has_letter && has_other;
}

/* Amounts with units and times have letters and digits too, but are of other sorts. */
static bool
holds_codes(const CodedTable *table, const Field *field)
{
	const SpellingTally *tally = &field->tally.spellings;
	double most = MIN_CODE_SHARE * (double) field_count_scalars(field);
	int number = encoder_find(table->encoder, path_copy_name(field->base.path));
	Code nvalues;
	int ncodes = 0;

	if ((double) spelling_tally_sum(tally, SORT_UUID, 0, 0) >= most || field_is_object_id(field))
		return true;
	if ((double) spelling_tally_sum(tally, SORT_WORDS, 0, 0) < most || number == NO_FIELD)
		return false;
	nvalues = Min(encoder_count_values(table->encoder, number), CODES_EXAMINED);
	for (Code code = 1; code <= nvalues; code++)
	{
		CodedValue value = coded_value_of(table->encoder, number, code);

		ncodes += is_code(coded_value_text(&value));
	}
	return ncodes >= MIN_CODE_SHARE * nvalues;
}

/* How many pairs of rows would agree if the integers were drawn at random from their range? */
static double
expected_pairs_of_integers(const Identifier *identifier)
{
	const Field *field = identifier->fields[0];
	double rows = (double) identifier->rows;

	if (field_usual_kind(field) != VALUE_INTEGER)
		return 0;
	return rows * (rows - 1) / 2 /
		   ((double) field->tally.greatest - (double) field->tally.least + 1);
}

static bool
has_own_name(const Identifier *identifier)
{
	return identifier->size == 1 && identifier->traits[TRAIT_NAME] > 0 &&
		   identifier->ownership >= MIN_OWN_NAME;
}

static double
score_single_field(const CodedTable *table, const Identifier *identifier, bool is_best)
{
	const Field *field = identifier->fields[0];
	bool is_marked = identifier->traits[TRAIT_NAME] > 0;
	bool has_codes;

	if (!field_has_key_type(field) || identifier->is_side_of_link)
		return 0;
	if (has_own_name(identifier))
		return score_for(identifier, is_best ? own_name : other_identifier);
	has_codes = holds_codes(table, field);
	if (is_best &&
		((is_marked && has_codes) || expected_pairs_of_integers(identifier) >= MIN_AVOIDED_PAIRS))
		return score_for(identifier, best_identifier);

	/* Beside the best identifier, an "id" that is not the table's own is that of something else. */
	if (is_best ? is_marked || has_codes : has_codes && (!is_marked || identifier->nlabelled > 0))
		return score_for(identifier, other_identifier);
	return 0;
}

/* From 0 to 1: how surely it is meant to be unique.  The table has its first values. */
double
score_unique_identifier(const CodedTable *table, const Identifier *identifier, bool is_best)
{
	/* No index can keep the members of an array or a map apart. */
	if (identifier->group != NULL || identifier->duplicates > 0 || identifier->has_amount)
		return 0;
	for (int i = 0; i < identifier->size; i++)
		if (identifier->fields[i]->tally.longest > MAX_IDENTIFIER_LENGTH)
			return 0;
	if (identifier->size == 1)
		return score_single_field(table, identifier, is_best);
	return is_best && identifier->expected_pairs >= MIN_AVOIDED_PAIRS
			   ? score_for(identifier, best_identifier)
			   : 0;
}

static void
consider_identifier(Adviser *adviser, const Identifier *identifier, double score)
{
	Relation rel = adviser->rel;
	KeyColumns side = {0};
	char *name;

	for (int i = 0; i < identifier->size; i++)
		key_columns_add(&side, rel, identifier->fields[i]);
	if (!side.has_paths && will_have_foreign_key(adviser, side.attnums) &&
		!has_own_name(identifier))
		return;
	if (!side.indexable || side.has_placeholders || has_unique_index(rel, side.fields, false) ||
		!key_columns_could_be_unique(adviser->source->budget, rel, &side))
		return;
	name = key_columns_index_name(rel, &side);
	add_advice(
		adviser, "unique", score,
		psprintf(
			"No two rows have the same %s, which looks like an identifier, but nothing keeps it so.",
			join_names(side.names)),
		key_columns_index_sql(rel, &side, name_set_claim(adviser->names, name) ? name : NULL));
}

void
advise_unique(Adviser *adviser, const CodedTable *table)
{
	ListCell *cell;

	foreach(cell, find_identifiers(adviser->source,
								   &(IdentifierOptions){MIN_KEY_SUPPORT, MAX_KEY_FIELDS}))
	{
		const Identifier *identifier = lfirst(cell);
		double score = score_unique_identifier(table, identifier, foreach_current_index(cell) == 0);

		if (score > 0)
			consider_identifier(adviser, identifier, score);
	}
}
