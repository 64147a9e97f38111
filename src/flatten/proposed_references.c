/*
 * proposed_references.c
 *	  Proposes the keys that flat tables may have, and the foreign keys between them.
 *
 * The search for references pairs fields of the source.  A field may be a column of many tables, as
 * an "id" of every kind is, so one scan then rules out the tables that lack a referring value.
 *
 * That search never pairs a field with itself.  But customer_id is one field of the source, whether
 * it is the key of a customer or a purchase's reference to it.  So those pairs are added by name.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "flatten/path_column.h"
#include "flatten/proposed_references.h"
#include "flatten/remainder.h"
#include "flatten/scalar_sql.h"
#include "references/comparison.h"
#include "references/reference_search.h"
#include "reports/report.h"
#include "support/flat_copy.h"

/* A constraint refuses later rows, so it takes more evidence than a line in a report does. */
#define MIN_CONSTRAINT_SCORE 0.7

typedef struct ExampleSearch
{
	const FlatPlan *plan;
	List *references; /* that are not yet known to be plausible */
} ExampleSearch;

/* Paths of different trees are the same if their steps are. */
static bool
same_path(const PathNode *a, const PathNode *b)
{
	if (a->step != b->step)
		return false;
	if (a->step == STEP_COLUMN)
		return a->column->attnum == b->column->attnum;
	return (a->step != STEP_KEY || path_has_key(a, b->key)) && same_path(a->parent, b->parent);
}

/* Returns false if the table has no column for the path that could be part of a key. */
bool
table_columns_add(TableColumns *columns, const PathNode *path)
{
	const ScopeColumn *source = path->column;
	ListCell *document;
	ListCell *cell;

	if (!source->is_document)
	{
		columns->last = NULL;
		if (source->collation != DEFAULT_COLLATION_OID)
			columns->collations[columns->size] = source->collation;
		columns->columns[columns->size++] = (Operand){quote_identifier(source->name), source->type};
		return path->step == STEP_COLUMN && columns->table->parent == NULL;
	}
	foreach(document, columns->table->documents)
		foreach(cell, ((const FlatDocument *) lfirst(document))->columns)
		{
			const FlatColumn *column = lfirst(cell);

			if (!same_path(column->path, path_outside_wrappers(path)))
				continue;
			columns->columns[columns->size++] = (Operand){
				quote_identifier(column->name), typed_scalar_sql("", NIL, &column->format).type};
			columns->last = column;
			return !column->has_long_values;
		}
	return false;
}

static bool
is_integer_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

static bool
have_like_types(const TableColumns *from, const TableColumns *to)
{
	for (int i = 0; i < from->size; i++)
	{
		if (from->columns[i].type != to->columns[i].type &&
			!(is_integer_type(from->columns[i].type) && is_integer_type(to->columns[i].type)))
			return false;
		if (from->collations[i] != to->collations[i])
			return false;
	}
	return true;
}

static bool
has_key_type(const FlatColumn *column)
{
	HiddenType type = column->format.type;

	return type == HIDDEN_NONE || type == HIDDEN_UUID ||
		   (type == HIDDEN_INTEGER && !column->format.is_huge);
}

/* The search has seen the prefix in the whole source, and this table may never have it. */
static bool
may_hold_behind_prefix(const FlatColumn *text, const char *prefix, const FlatColumn *key)
{
	return text != NULL && key != NULL && text->format.type == HIDDEN_NONE && has_key_type(key) &&
		   text->example != NULL && strncmp(text->example, prefix, strlen(prefix)) == 0;
}

static List *
add_proposal(List *proposals, const ProposedReference *proposal)
{
	const TableColumns *from = proposal->from;
	const TableColumns *to = proposal->to;

	if (from->table == to->table && from->last != NULL && from->last == to->last)
		return proposals;
	if (proposal->prefix != NULL ? !may_hold_behind_prefix(from->last, proposal->prefix, to->last)
								 : !have_like_types(from, to))
		return proposals;
	return lappend(proposals, flat_copy(proposal));
}

/* Do all of a table's rows lie in a subset? */
static bool
lies_in_subset(const FlatPlan *plan, const FlatRelation *table, const Subset *subset)
{
	const Kind *kind = flat_topmost(table)->kind;

	return subset->attribute == NULL ||
		   (kind != NULL && subset->test == SUBSET_EQUAL &&
			strcmp(kind->label, subset->text) == 0 &&
			same_path(subset->attribute->field->base.path, plan->kinds->discriminator->base.path));
}

/* Returns TableColumns for each table that lies in a subset and has all of some attributes. */
static List *
find_columns(const FlatPlan *plan, Attribute *const *attributes, int size, const Subset *subset)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, plan->relations)
	{
		TableColumns columns = {lfirst(cell), foreach_current_index(cell)};
		bool has_all = lies_in_subset(plan, columns.table, subset);

		budget_poll(plan->source->budget);
		for (int i = 0; i < size && has_all; i++)
			has_all = table_columns_add(&columns, attributes[i]->field->base.path);
		if (has_all)
			found = lappend(found, flat_copy(&columns));
	}
	return found;
}

static List *
add_found_reference(List *proposals, const FlatPlan *plan, const Reference *reference)
{
	const Key *key = reference->key;
	List *targets = find_columns(plan, key->parts, key->size, &key->subset);
	const char *prefix = reference->prefix != NULL ? pstrdup(reference->prefix) : NULL;
	ListCell *from;
	ListCell *to;

	foreach(from, find_columns(plan, reference->from, key->size, &reference->subset))
	{
		budget_check(plan->source->budget, 0);
		foreach(to, targets)
			proposals =
				add_proposal(proposals, &(ProposedReference){lfirst(from), lfirst(to), prefix});
	}
	return proposals;
}

/*
 * Documents were written before a landing table numbered its rows, and those numbers would pass for
 * the key of any small integers in them.  So ordinary columns count only where one tells the kind.
 */
static List *
fields_to_search(const FlatPlan *plan)
{
	const Scope *scope = plan->source->scope;
	List *fields = NIL;

	if (plan->kinds != NULL && !field_in_document(plan->kinds->discriminator))
		return NIL;
	for (int i = 0; i < scope->ncolumns; i++)
		if (scope->columns[i].is_document)
			fields = lappend(fields, field_name_format(&(FieldName){scope->columns[i].name, NIL}));
	return fields;
}

static List *
add_found_references(List *proposals, const FlatPlan *plan)
{
	ReferenceOptions options = {
		.rels = list_make1_oid(RelationGetRelid(plan->source->rel)),
		.scope = {.fields = fields_to_search(plan), .filter = plan->options.filter},
		.compare_values = true,
		.min_score = MIN_CONSTRAINT_SCORE,
		.min_support = DEFAULT_MIN_SUPPORT,
		.within = plan->source->budget,
	};
	ReferenceSearch *search = find_references(&options);
	ListCell *cell;

	foreach(cell, search->references)
	{
		const Reference *reference = lfirst(cell);

		if (reference->kind != REFERENCE_SIBLING)
			proposals = add_found_reference(proposals, plan, reference);
	}
	reference_search_end(search);
	return proposals;
}

/* Is it named as customer_id is among customers?  A plain "id" is not. */
static bool
is_named_after_rows(const FlatPlan *plan, Vocabulary *vocabulary, const Kind *kind,
					const FlatColumn *column)
{
	const Shape *shape = kind != NULL ? kind->shape : plan->shape;
	Words name = name_table(vocabulary, kind != NULL ? kind->label
													 : RelationGetRelationName(plan->source->rel));
	Naming naming = name_field(vocabulary, shape, field_at(shape, column->field), &name);

	return naming.affixed && naming.ownership >= MIN_OWN_NAME &&
		   naming.variants[VARIANT_WHOLE].count > 0;
}

/* Returns TableColumns for each column at the top of a document that is named as its identifier. */
List *
propose_keys(const FlatPlan *plan)
{
	Vocabulary *vocabulary = vocabulary_create(plan->source->budget, false);
	List *keys = NIL;
	ListCell *table;
	ListCell *document;
	ListCell *cell;

	foreach(table, plan->relations)
	{
		const FlatRelation *relation = lfirst(table);

		if (relation->parent != NULL || (relation->kind == NULL && plan->kinds != NULL))
			continue;
		foreach(document, relation->documents)
			foreach(cell, ((const FlatDocument *) lfirst(document))->columns)
			{
				const FlatColumn *column = lfirst(cell);
				TableColumns key = {lfirst(table), foreach_current_index(table)};

				if (list_length(column->keys) == 1 && has_key_type(column) &&
					(is_id_key(linitial(column->keys)) ||
					 is_named_after_rows(plan, vocabulary, relation->kind, column)) &&
					table_columns_add(&key, column->path))
					keys = lappend(keys, flat_copy(&key));
			}
	}
	return keys;
}

/* Adds the references to a key from the same field in other kinds. */
static List *
add_namesakes(List *proposals, const FlatPlan *plan, const TableColumns *key)
{
	ListCell *cell;

	foreach(cell, plan->relations)
	{
		TableColumns from = {lfirst(cell), foreach_current_index(cell)};

		budget_poll(plan->source->budget);
		if (from.table != key->table && table_columns_add(&from, key->last->path))
			proposals = add_proposal(proposals, &(ProposedReference){flat_copy(&from), key});
	}
	return proposals;
}

/* Every kind may have an "id" of its own. */
static List *
propose_namesakes(const FlatPlan *plan, const List *keys)
{
	List *proposals = NIL;
	ListCell *cell;

	foreach(cell, keys)
	{
		const TableColumns *key = lfirst(cell);

		if (!is_id_key(linitial(key->last->keys)))
			proposals = add_namesakes(proposals, plan, key);
	}
	return proposals;
}

static Image
example_of(const ProposedReference *reference)
{
	Image text = cstring_image(reference->from->last->example);

	return reference->prefix != NULL ? text_less_prefix(text, reference->prefix) : text;
}

static bool
has_value(Row *row, const FlatColumn *column, Image example)
{
	const ScopeColumn *source = column->path->column;
	JsonbValue value;
	Image text;

	return !row->nulls[source->position] && row_find(row, source, column->keys, &value) &&
		   json_scalar_text(&value, &text) && text.length == example.length &&
		   pg_strncasecmp(text.bytes, example.bytes, text.length) == 0;
}

static void
look_for_examples(void *arg, Row *row, int64 copies)
{
	const ExampleSearch *search = arg;
	const Kind *kind = kind_of_row(search->plan->kinds, row);
	ListCell *cell;

	foreach(cell, search->references)
	{
		ProposedReference *reference = lfirst(cell);

		if (reference->to->table->kind == kind && !reference->is_plausible)
			reference->is_plausible = has_value(row, reference->to->last, example_of(reference));
	}
}

/* Drops the references to kinds that lack the example of the referring column. */
static List *
keep_plausible(const FlatPlan *plan, List *proposals)
{
	ExampleSearch search = {plan};
	List *plausible = NIL;
	ListCell *cell;

	foreach(cell, proposals)
	{
		ProposedReference *reference = lfirst(cell);

		reference->is_plausible = reference->to->table->kind == NULL ||
								  reference->to->last == NULL || reference->from->last == NULL ||
								  reference->from->last->example == NULL;
		if (!reference->is_plausible)
			search.references = lappend(search.references, reference);
	}
	if (list_length(search.references) <= 1)
		return proposals;
	source_scan(plan->source, (RowSink){look_for_examples, &search});
	foreach(cell, proposals)
		if (((const ProposedReference *) lfirst(cell))->is_plausible)
			plausible = lappend(plausible, lfirst(cell));
	return plausible;
}

/* Returns ProposedReferences, best first.  It takes the keys that propose_keys gave. */
List *
propose_references(const FlatPlan *plan, const List *keys)
{
	return keep_plausible(plan, add_found_references(propose_namesakes(plan, keys), plan));
}
