/*
 * business_key.c
 *	  Finds the field by which documents are versions of one record.
 *
 * A wrong key drops rows, and almost any field is unique together with a time.  So a key counts
 * only if it is a single field that is marked as an identifier, and one of these holds:
 *
 * - The rows that share it are copies of one document.
 * - It is named after its relation or its kind, as "id" is and as order_id is among orders.
 *   It must then also be an identifier, alone or with the time of a version, and have few rows
 *   for each value.
 */
#include "compat.h"

#include "flatten/business_key.h"
#include "flatten/path_column.h"
#include "reports/identifier_report.h"
#include "rows/filter.h"
#include "schema/distinct_values.h"
#include "schema/repeated_records.h"
#include "support/flat_copy.h"

/* So few repeats may as well be rows of different kinds whose keys are the same by chance. */
#define FEW_REPEATS 0.1

/* A key, and the time of a version. */
#define MAX_IDENTIFIER_SIZE 2

typedef struct KeySearch
{
	const Shape *shape;
	const FieldName *recency;
	Vocabulary *vocabulary;
	Words rows_name;
} KeySearch;

typedef struct Candidate
{
	const Field *field;
	double weight;
} Candidate;

static FieldName *
name_of(const Field *field)
{
	return path_copy_name(path_outside_wrappers(field->base.path));
}

static bool
is_recency(const KeySearch *search, const Field *field)
{
	return field->group == NULL && field_name_equals(name_of(field), search->recency);
}

static bool
may_be_key(const KeySearch *search, const Field *field)
{
	return field_in_document(field) && field->group == NULL && field_count_scalars(field) > 0 &&
		   !is_recency(search, field);
}

static Naming
naming_of(const KeySearch *search, const Field *field)
{
	return name_field(search->vocabulary, search->shape, field, &search->rows_name);
}

/* Returns NULL unless the identifier has just one field besides the time of a version. */
static const Field *
only_field_of(const KeySearch *search, const Identifier *identifier)
{
	const Field *field = identifier->fields[0];

	if (identifier->group != NULL || identifier->size > MAX_IDENTIFIER_SIZE)
		return NULL;
	if (identifier->size == 2)
	{
		if (is_recency(search, field))
			field = identifier->fields[1];
		else if (!is_recency(search, identifier->fields[1]))
			return NULL;
	}
	return may_be_key(search, field) ? field : NULL;
}

static bool
is_convincing(const KeySearch *search, const Identifier *identifier, const Field *field)
{
	Naming naming = naming_of(search, field);

	if (!naming.affixed)
		return false;
	if (identifier->size == 1 && identifier->repeats == REPEATS_COPIES)
		return true;
	return naming.ownership >= MIN_OWN_NAME &&
		   distinct_values_of(field)->count * MAX_ROWS_PER_VERSIONED_RECORD >= field->base.rows;
}

/* One that repeats comes before one that does not, by which no row would be dropped. */
static const Identifier *
choose_key(const KeySearch *search, const List *identifiers)
{
	const Identifier *key = NULL;
	ListCell *cell;

	foreach(cell, identifiers)
	{
		const Identifier *identifier = lfirst(cell);
		const Field *field = only_field_of(search, identifier);

		if (field == NULL || !is_convincing(search, identifier, field))
			continue;
		if (identifier->repeats != REPEATS_STRAY || identifier->size > 1)
			return identifier;
		if (key == NULL)
			key = identifier;
	}
	return key;
}

static int
compare_candidates(const ListCell *a, const ListCell *b)
{
	const Candidate *left = lfirst(a);
	const Candidate *right = lfirst(b);

	if (left->weight != right->weight)
		return left->weight > right->weight ? -1 : 1;
	return strcmp(left->field->base.name, right->field->base.name);
}

/*
 * A field that is marked as an identifier comes first, and then the one with the most values.  Any
 * other must have few rows for each value.
 */
static List *
list_candidates(const KeySearch *search)
{
	List *candidates = NIL;
	List *names = NIL;
	ListCell *cell;

	foreach(cell, search->shape->fields)
	{
		const Field *field = lfirst(cell);
		int64 distinct = may_be_key(search, field) ? distinct_values_of(field)->count : 0;
		Candidate candidate = {field, (double) distinct / (double) Max(search->shape->nrows, 1)};

		if (distinct < 2 || !field_has_key_type(field))
			continue;
		if (naming_of(search, field).affixed)
			candidate.weight += 1;
		else if (distinct * MAX_ROWS_PER_VERSIONED_RECORD < search->shape->nrows)
			continue;
		candidates = lappend(candidates, flat_copy(&candidate));
	}
	list_sort(candidates, compare_candidates);
	foreach(cell, candidates)
		names = lappend(names, name_of(((const Candidate *) lfirst(cell))->field));
	return names;
}

/* Among the rows of a kind, or all rows for NULL.  "recency" is the field that orders versions. */
BusinessKey
find_business_key(const FlatPlan *plan, const Kind *kind, const FieldName *recency)
{
	Source rows = *plan->source;
	KeySearch search = {.recency = recency};
	IdentifierOptions options = {DEFAULT_MIN_SUPPORT, MAX_IDENTIFIER_SIZE};
	BusinessKey key = {0};
	const Identifier *chosen;

	rows.budget = budget_within(plan->source->budget);
	if (kind != NULL)
		rows.condition = filter_parse(rows.rel, kind->filter);
	search.shape = distinct_values_count(&rows, KEEP_CODES);
	search.vocabulary = vocabulary_create(rows.budget, false);
	search.rows_name = name_table(search.vocabulary,
								  kind != NULL ? kind->label : RelationGetRelationName(rows.rel));
	chosen = choose_key(&search, identifiers_of_counts(search.shape, &options));
	if (chosen != NULL)
	{
		key.field = name_of(only_field_of(&search, chosen));
		key.repeats_often = (double) chosen->duplicates > FEW_REPEATS * (double) chosen->rows;
	}
	else
		key.candidates = list_candidates(&search);
	budget_release(rows.budget);
	return key;
}
