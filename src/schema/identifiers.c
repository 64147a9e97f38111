/*
 * identifiers.c
 *	  Finds the identifiers of a relation's rows, and of the members of its arrays and maps.
 *
 * As in IRIS-DS, the candidates are the minimal unique combinations of required scalar fields.  For
 * rows there are four more sources, since what is unique today is not always what was meant:
 *
 * - the keys that are declared, minimal or not;
 * - the pair of fields that a link table consists of, even if one of them is unique so far;
 * - the table's first columns, if they are exactly unique and all but one of them nearly so;
 * - the keys of records that were loaded more than once; see repeated_records.c.
 *
 * Nothing here depends on the order of the rows.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"

#include "schema/distinct_values.h"
#include "schema/identifiers.h"
#include "schema/repeated_records.h"
#include "schema/scanned_columns.h"
#include "schema/unique_indexes.h"

typedef struct IdentifierSearch
{
	const Shape *shape;
	const IdentifierOptions *options;
	FieldCoder coder;
	Vocabulary *vocabulary;
	Words table_name;
} IdentifierSearch;

static bool
group_encloses(const Field *outer, const Field *inner)
{
	while (inner != outer && inner != NULL)
		inner = inner->outer_group;
	return inner == outer;
}

/* Codes some Fields, each once for every row or for every member of the group. */
static KeyFields
code_fields(const IdentifierSearch *search, const List *fields, const Field *group)
{
	const Shape *shape = search->shape;
	KeyFields none = {search->coder(shape, fields, group), .group = group};
	List *coded = NIL;
	ListCell *cell;

	foreach(cell, fields)
	{
		KeyField *field = palloc(sizeof(KeyField));

		*field = (KeyField){
			lfirst(cell), name_field(search->vocabulary, shape, lfirst(cell), &search->table_name),
			none.request.columns[foreach_current_index(cell)]};
		coded = lappend(coded, field);
	}
	none.request.max_size = search->options->max_size;
	return key_fields_subset(&none, coded);
}

static void
free_fields(KeyFields *fields)
{
	unique_request_free_columns(&fields->request);
	list_free_deep(fields->fields);
}

static bool
is_time(const Field *field)
{
	HiddenType hidden = field_hidden_type(field);

	return hidden == HIDDEN_DATE || hidden == HIDDEN_TIMESTAMP ||
		   (!field_in_document(field) && TypeCategory(field->type.id) == TYPCATEGORY_DATETIME);
}

/*
 * A link table, such as film_category, has two marked fields that each give it a part of its name,
 * and otherwise only times.  If the first repeats, the names do not matter, since a table about the
 * second alone would begin with that.  Returns a combination of size 0 for any other table.
 */
static Combination
find_link(const KeyFields *fields)
{
	Combination link = {0};
	bool first_repeats = false;

	for (int column = 0; column < fields->request.ncolumns; column++)
	{
		const KeyField *field = key_field(fields, column);
		double ownership = field->naming.ownership;

		if (is_time(field->field))
			continue;
		if (link.size == 0)
			first_repeats = !field_in_document(field->field) &&
							field->coded.ncodes < fields->request.nrows - field->coded.nmissing;
		if (link.size == 2 || !field->naming.affixed || (ownership == 0 && !first_repeats) ||
			ownership == 1)
			return (Combination){0};
		link.columns[link.size++] = column;
	}
	return link.size == 2 && fields->request.max_size >= 2 ? link : (Combination){0};
}

/* Does the combination have a field of the group itself, and not only those around it? */
static bool
has_own_field(const KeyFields *fields, const Combination *combination)
{
	for (int i = 0; i < combination->size; i++)
		if (key_field(fields, combination->columns[i])->field->group == fields->group)
			return true;
	return false;
}

/* Does a nearly unique combination skip just one of the table's first columns? */
static bool
skips_one_column(const KeyFields *fields, const Combination *combination)
{
	int size = combination->size;

	return fields->group == NULL && combination->duplicates > 0 && size > 1 &&
		   size < fields->request.max_size && combination->columns[size - 1] == size &&
		   !field_in_document(key_field(fields, size)->field) &&
		   key_field(fields, size)->field->base.column->attnum == size + 1;
}

/* Adds that column, if it tells all the duplicates apart. */
static List *
add_completed(const KeyFields *fields, List *identifiers, const Identifier *narrow)
{
	Combination leading = {narrow->size + 1};

	for (int i = 0; i < leading.size; i++)
		leading.columns[i] = i;
	measure_combination(&fields->request, &leading);
	if (leading.duplicates > 0 || leading.rows < narrow->rows)
		return identifiers;
	return lappend(identifiers,
				   key_fields_identifier(fields, &leading, &(Identifier){.completes = narrow}));
}

static List *
list_unique(const KeyFields *fields)
{
	Combination link = fields->group == NULL ? find_link(fields) : (Combination){0};
	bool has_unique_side = false;
	const Identifier *incomplete = NULL;
	List *identifiers = NIL;
	ListCell *cell;

	foreach(cell, find_unique_combinations(&fields->request))
	{
		Combination *combination = lfirst(cell);
		int first = combination->columns[0];
		Identifier facts = {
			.follows_other_columns = first > 0,
			.is_side_of_link = link.size > 0 && combination->size == 1 &&
							   (first == link.columns[0] || first == link.columns[1]),
		};

		has_unique_side |= facts.is_side_of_link;
		if (has_own_field(fields, combination))
			identifiers = lappend(identifiers, key_fields_identifier(fields, combination, &facts));
		if (incomplete == NULL && skips_one_column(fields, combination))
			incomplete = llast(identifiers);
		pfree(combination);
	}
	if (incomplete != NULL)
		identifiers = add_completed(fields, identifiers, incomplete);
	if (has_unique_side)
	{
		measure_combination(&fields->request, &link);
		identifiers = lappend(identifiers, key_fields_identifier(fields, &link, &(Identifier){0}));
	}
	return identifiers;
}

/* Returns the Fields of these columns, or NIL if the caller's scope lacks one. */
static List *
fields_of_columns(const Shape *shape, const Bitmapset *attnums)
{
	List *fields = NIL;

	for (int position = 0; position < shape->source->scope->ncolumns; position++)
	{
		Field *field = shape->columns[position];

		if (bms_is_member(field->base.column->attnum, attnums) && !field_in_document(field))
			fields = lappend(fields, field);
	}
	return list_length(fields) == bms_num_members(attnums) ? fields : NIL;
}

/* Puts a declared key among the identifiers, in place of one that has the same fields. */
static List *
add_declared(const IdentifierSearch *search, List *identifiers, const UniqueColumns *key)
{
	KeyFields fields = code_fields(search, fields_of_columns(search->shape, key->attnums), NULL);
	Combination all = {fields.request.ncolumns};
	Identifier facts = {.declared = key->is_primary ? DECLARED_PRIMARY : DECLARED_UNIQUE};
	ListCell *cell;

	if (all.size == 0)
		return identifiers;
	for (int i = 0; i < all.size; i++)
		all.columns[i] = i;
	foreach(cell, identifiers)
	{
		const Identifier *other = lfirst(cell);
		bool is_same = other->size == all.size;

		for (int i = 0; i < all.size && is_same; i++)
			is_same = identifier_has_field(other, key_field(&fields, i)->field);
		if (!is_same)
			continue;
		facts.declared = Max(facts.declared, other->declared);
		identifiers = foreach_delete_current(identifiers, cell);
	}

	measure_combination(&fields.request, &all);
	identifiers = lappend(identifiers, key_fields_identifier(&fields, &all, &facts));
	free_fields(&fields);
	return identifiers;
}

/* The members of a group are told apart by their own fields and by those of what holds them. */
static List *
identify_group(const IdentifierSearch *search, const List *required, const Field *group)
{
	List *visible = NIL;
	List *identifiers;
	KeyFields fields;
	ListCell *cell;

	foreach(cell, required)
		if (group_encloses(((Field *) lfirst(cell))->group, group))
			visible = lappend(visible, lfirst(cell));
	fields = code_fields(search, visible, group);
	identifiers = list_unique(&fields);
	if (group == NULL)
		identifiers = add_keys_of_repeated_records(&fields, identifiers);
	free_fields(&fields);

	if (group == NULL)
		foreach(cell, list_unique_columns(search->shape->source->rel))
			identifiers = add_declared(search, identifiers, lfirst(cell));
	identifiers_rank(identifiers);
	return identifiers;
}

/*
 * The share of rows that have a value other than a placeholder.  That is exact unless a row can
 * have several values, where it assumes that the placeholders are in rows of their own.
 */
static double
support_of_values(const Shape *shape, const Field *field)
{
	FieldFormat format = field_format(field);
	double values = (double) (format.values + format.misfits);

	if (format.placeholders == 0)
		return shape_support(shape, field);
	return (double) field->base.rows * values / (values + (double) format.placeholders) /
		   (double) shape->nrows;
}

/* Returns Identifiers, best first, in the shape's budget. */
List *
identifiers_of(const Shape *shape, const IdentifierOptions *options, FieldCoder coder)
{
	IdentifierSearch search = {shape, options, coder, vocabulary_create(shape->budget, false)};
	List *required = NIL;
	List *groups = list_make1(NULL);
	List *identifiers = NIL;
	ListCell *cell;

	search.table_name = name_table(search.vocabulary, RelationGetRelationName(shape->source->rel));
	foreach(cell, search.shape->fields)
	{
		Field *field = lfirst(cell);

		if (support_of_values(shape, field) < options->min_support ||
			field_usual_kind(field) >= VALUE_ARRAY || type_is_array(field->type.id))
			continue;
		required = lappend(required, field);
		groups = list_append_unique_ptr(groups, field->group);
	}
	foreach(cell, groups)
		identifiers = list_concat(identifiers, identify_group(&search, required, lfirst(cell)));
	identifiers_sort(identifiers);
	return identifiers;
}

/* For a shape from distinct_values_count, which has kept its codes.  This drops them. */
List *
identifiers_of_counts(const Shape *shape, const IdentifierOptions *options)
{
	List *identifiers = identifiers_of(shape, options, code_scanned_fields);

	distinct_values_drop_codes(shape);
	return identifiers;
}

/* Returns Identifiers, best first, which last as long as the source. */
List *
find_identifiers(Source *source, const IdentifierOptions *options)
{
	return identifiers_of_counts(distinct_values_count(source, KEEP_CODES), options);
}
