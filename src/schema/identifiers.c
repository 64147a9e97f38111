/*
 * identifiers.c
 *	  Scores unique combinations of fields by how much they look like an identifier.
 */
#include "compat.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "schema/cliff.h"
#include "schema/distinct_values.h"
#include "schema/identifiers.h"

/*
 * The score is the mean of the five traits of IRIS-DS.  These are all of the constants that cod3
 * adds to it.
 */

/* The length trait is there to find prose, so values of up to this many characters lose nothing. */
#define SHORT_VALUE 16

/*
 * What is left of a score with any duplicate, so that an exact key of the same traits comes first.
 * The share of duplicates, at most a thousandth, times the second costs up to a hundredth more.
 */
#define WITH_DUPLICATES 0.95
#define DUPLICATE_COST 10

/* What is left of the score of an identifier of elements, so that those of rows come first. */
#define OF_ELEMENTS 0.4

/* A serial number with gaps has one in so many of its range, or more.  An amount has fewer. */
#define SERIAL_SPARSENESS 10

/* Scores are rounded, so that equal ones tie whatever order their traits were added in. */
#define SCORE_PRECISION 1e6

/* Does it hold integers, UUIDs, or strings that do not spell a time, a float or a boolean? */
bool
field_has_key_type(const Field *field)
{
	ValueKind kind = field->base.rows > 0 ? field_usual_kind(field) : field->type.kind;
	HiddenType hidden = field_hidden_type(field);

	if (kind != VALUE_STRING && kind != VALUE_INTEGER && kind != VALUE_UUID)
		return false;
	return hidden == HIDDEN_NONE || hidden == HIDDEN_INTEGER || hidden == HIDDEN_UUID;
}

/* The length score is there to find prose, so generated identifiers count as short. */
static int
value_length(const Field *field)
{
	if (field_is_object_id(field) || field_hidden_type(field) != HIDDEN_NONE)
		return Min(field->tally.longest, SHORT_VALUE);
	return field->tally.longest;
}

/* Numbers that identify are marked as such, or count up, or have a fixed number of digits. */
static bool
is_amount(const Field *field, const Naming *naming, double distinct)
{
	double least = (double) field->tally.least;
	double greatest = (double) field->tally.greatest;

	return field_usual_kind(field) == VALUE_INTEGER && naming->role == ROLE_CONTENT &&
		   !naming->affixed && naming->ownership == 0 &&
		   greatest - least > SERIAL_SPARSENESS * distinct &&
		   (least <= 0 || floor(log10(least)) < floor(log10(greatest)));
}

/* Sets the traits and the score, given each field's naming and its number of distinct values. */
void
identifier_score(Identifier *identifier, const Naming *const *namings, const double *distinct)
{
	double *traits = identifier->traits;
	double share = 1.0 / identifier->size;
	double length = 0;
	double score = 0;

	identifier->domain_size = 1;
	for (int i = 0; i < identifier->size; i++)
	{
		const Field *field = identifier->fields[i];

		traits[TRAIT_NAME] += share * namings[i]->affixed;
		traits[TRAIT_DEPTH] += share / Max(field_depth(field), 1);
		traits[TRAIT_TYPE] +=
			share * (field_has_key_type(field) && !is_amount(field, namings[i], distinct[i]));
		length += share * value_length(field);
		identifier->ownership += share * namings[i]->ownership;
		identifier->nwordy += field->tally.wordy_strings * 2 > field_count_scalars(field);
		identifier->nlabelled += namings[i]->role == ROLE_LABEL;
		identifier->domain_size *= distinct[i];
	}
	traits[TRAIT_CARDINALITY] = share;
	traits[TRAIT_LENGTH] = 1 / Max(1, length - SHORT_VALUE);

	for (Trait trait = 0; trait < NUM_TRAITS; trait++)
		score += traits[trait] / NUM_TRAITS;
	if (identifier->duplicates > 0)
		score *= WITH_DUPLICATES -
				 DUPLICATE_COST * (double) identifier->duplicates / (double) identifier->rows;
	if (identifier->group != NULL)
		score *= OF_ELEMENTS;
	identifier->score = rint(score * SCORE_PRECISION) / SCORE_PRECISION;
}

static int
compare_identifiers(const ListCell *a, const ListCell *b)
{
	const Identifier *left = lfirst(a);
	const Identifier *right = lfirst(b);

	CHECK_FOR_INTERRUPTS();
	if (left->score != right->score)
		return left->score > right->score ? -1 : 1;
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

/* Sorts identifiers of the same things, best first, and selects those above the cliff. */
void
identifiers_rank(List *identifiers)
{
	double *scores = palloc((list_length(identifiers) + 1) * sizeof(double));
	ListCell *cell;
	int above;

	list_sort(identifiers, compare_identifiers);
	foreach(cell, identifiers)
		scores[foreach_current_index(cell)] = ((Identifier *) lfirst(cell))->score;
	above = scores_above_cliff(scores, list_length(identifiers));
	foreach(cell, identifiers)
		((Identifier *) lfirst(cell))->selected = foreach_current_index(cell) < above;
	pfree(scores);
}

/* A required field of scalars. */
typedef struct CandidateField
{
	Field *field;
	Naming naming;
} CandidateField;

static bool
group_encloses(const Field *outer, const Field *inner)
{
	while (inner != outer && inner != NULL)
		inner = inner->outer_group;
	return inner == outer;
}

/* Returns NULL if none of the combination's fields is the group's own. */
static Identifier *
make_identifier(Budget *budget, const Combination *combination, const List *candidates,
				const Field *group)
{
	Identifier identifier = {.size = combination->size,
							 .group = group,
							 .rows = combination->rows,
							 .duplicates = combination->duplicates};
	const Naming *namings[MAX_KEY_SIZE];
	double distinct[MAX_KEY_SIZE];
	bool own = false;

	budget_poll(budget);
	for (int i = 0; i < combination->size; i++)
	{
		const CandidateField *candidate = list_nth(candidates, combination->columns[i]);

		identifier.fields[i] = candidate->field;
		namings[i] = &candidate->naming;
		distinct[i] = (double) distinct_values_of(candidate->field);
		own |= candidate->field->group == group;
	}
	if (!own)
		return NULL;
	identifier_score(&identifier, namings, distinct);
	return memcpy(budget_resize(budget, NULL, sizeof(Identifier)), &identifier, sizeof(Identifier));
}

/* The members of a group are told apart by their own fields and by those of what holds them. */
static List *
identify_group(const Shape *shape, const List *all, const Field *group, int max_size)
{
	CodedColumn *columns = palloc(list_length(all) * sizeof(CodedColumn));
	UniqueRequest request = {shape->budget, columns, 0, (uint32) shape_position(shape, group) + 1,
							 max_size};
	List *candidates = NIL;
	List *identifiers = NIL;
	ListCell *cell;

	foreach(cell, all)
	{
		CandidateField *candidate = lfirst(cell);

		if (!group_encloses(candidate->field->group, group))
			continue;
		candidates = lappend(candidates, candidate);
		columns[request.ncolumns++] = distinct_values_codes(shape, candidate->field, group);
	}
	foreach(cell, find_unique_combinations(&request))
	{
		Identifier *identifier = make_identifier(shape->budget, lfirst(cell), candidates, group);

		if (identifier != NULL)
			identifiers = lappend(identifiers, identifier);
		pfree(lfirst(cell));
	}
	for (int i = 0; i < request.ncolumns; i++)
		pfree(columns[i].codes);
	pfree(columns);
	identifiers_rank(identifiers);
	return identifiers;
}

/* Returns Identifiers, best first, which last as long as the source. */
List *
find_identifiers(Source *source, const IdentifierOptions *options)
{
	Shape *shape = distinct_values_count(source, true);
	Vocabulary *vocabulary = vocabulary_create(source->budget, false);
	Words table = name_table(vocabulary, RelationGetRelationName(source->rel));
	List *candidates = NIL;
	List *groups = NIL;
	List *identifiers = NIL;
	ListCell *cell;

	foreach(cell, shape->fields)
	{
		Field *field = lfirst(cell);
		CandidateField *candidate;

		if (shape_support(shape, field) < options->min_support ||
			field_usual_kind(field) >= VALUE_ARRAY || type_is_array(field->type.id))
			continue;
		candidate = palloc(sizeof(CandidateField));
		*candidate = (CandidateField){field, name_field(vocabulary, shape, field, &table)};
		candidates = lappend(candidates, candidate);
		groups = list_append_unique_ptr(groups, field->group);
	}
	foreach(cell, groups)
		identifiers = list_concat(
			identifiers, identify_group(shape, candidates, lfirst(cell), options->max_size));
	list_sort(identifiers, compare_identifiers);
	return identifiers;
}
