/*
 * proposed_references.c
 *	  Proposes the keys that flat tables may have, and the foreign keys between them.
 *
 * The search for references pairs fields of the source.  A field may be a column of many tables, as
 * an "id" of every kind is, and each of those is proposed.
 *
 * That search never pairs a field with itself.  But customer_id is one field of the source, whether
 * it is the key of a customer or a purchase's reference to it.  So those pairs are added by name.
 */
#include "compat.h"

#include "catalog/pg_am.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"

#include "fields/equality.h"
#include "fields/lenient.h"
#include "flatten/path_column.h"
#include "flatten/proposed_references.h"
#include "references/reference_search.h"
#include "reports/report.h"
#include "support/flat_copy.h"

/* A constraint refuses later rows, so it takes more evidence than a line in a report does. */
#define MIN_CONSTRAINT_SCORE 0.7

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

/* The trials compare values by their bytes, which will not do for a type such as citext. */
static bool
can_be_tried(const ScopeColumn *column)
{
	EqualityMethod method = equality_method(column->type, column->collation);

	return (images_are_canonical(method) || method == EQUAL_NUMERIC) &&
		   OidIsValid(GetDefaultOpClass(column->type, BTREE_AM_OID));
}

/* Returns false if the table has no column for the path that could be part of a key. */
bool
table_columns_add(const FlatPlan *plan, TableColumns *columns, const PathNode *path)
{
	const ScopeColumn *source = path->column;
	ListCell *document;
	ListCell *cell;

	if (!source->is_document)
	{
		if (path->step != STEP_COLUMN || columns->table->parent != NULL || !can_be_tried(source))
			return false;

		/* The path may come from a search for references, which has a scope of its own. */
		source = scope_find_field(plan->source->scope, &(FieldName){pstrdup(source->name), NIL});
		columns->parts[columns->size++] = (KeyPart){source->name, source->type, source};
		return true;
	}
	foreach(document, columns->table->documents)
		foreach(cell, ((const FlatDocument *) lfirst(document))->columns)
		{
			const FlatColumn *column = lfirst(cell);

			if (!same_path(column->path, path_outside_wrappers(path)))
				continue;
			columns->parts[columns->size++] = (KeyPart){
				column->name, format_sql_type(&column->format), column->path->column, column};
			return true;
		}
	return false;
}

static bool
is_integer_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* InvalidOid but for a column of the source that has its own. */
static Oid
own_collation(const KeyPart *part)
{
	return part->path == NULL && part->source->collation != DEFAULT_COLLATION_OID
			   ? part->source->collation
			   : InvalidOid;
}

static bool
have_like_types(const TableColumns *from, const TableColumns *to)
{
	for (int i = 0; i < from->size; i++)
	{
		const KeyPart *a = &from->parts[i];
		const KeyPart *b = &to->parts[i];

		if ((a->type != b->type && !(is_integer_type(a->type) && is_integer_type(b->type))) ||
			own_collation(a) != own_collation(b))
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

static bool
may_hold_behind_prefix(const FlatColumn *text, const FlatColumn *key)
{
	return text != NULL && key != NULL && text->format.type == HIDDEN_NONE && has_key_type(key);
}

static List *
add_proposal(List *proposals, const ProposedReference *proposal)
{
	const TableColumns *from = proposal->from;
	const TableColumns *to = proposal->to;

	if (proposal->prefix != NULL ? !may_hold_behind_prefix(from->parts[0].path, to->parts[0].path)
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
			has_all = table_columns_add(plan, &columns, attributes[i]->field->base.path);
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
					table_columns_add(plan, &key, column->path))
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
		if (from.table != key->table && table_columns_add(plan, &from, key->parts[0].path->path))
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

		if (!is_id_key(linitial(key->parts[0].path->keys)))
			proposals = add_namesakes(proposals, plan, key);
	}
	return proposals;
}

/* Returns ProposedReferences, best first.  It takes the keys that propose_keys gave. */
List *
propose_references(const FlatPlan *plan, const List *keys)
{
	return add_found_references(propose_namesakes(plan, keys), plan);
}
