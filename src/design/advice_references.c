/*
 * advice_references.c
 *	  Advises foreign keys for the references that a constraint can enforce.
 *
 * The search for references forgives placeholders and other spellings of a value, and a constraint
 * does not.  So its count of orphans can rule a pair out, but only the server's equality can show
 * that the statement will succeed.
 */
#include "compat.h"

#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "design/advice_references.h"
#include "design/advice_weights.h"
#include "design/declared_keys.h"
#include "design/key_check.h"
#include "design/key_columns.h"
#include "references/reference_search.h"
#include "rows/filter.h"
#include "support/storage.h"

static bool
is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

/* Is the server sure to find an equality for a foreign key between these columns? */
static bool
columns_compare(const ScopeColumn *from, const ScopeColumn *to)
{
	bool are_text = (from->type == TEXTOID || from->type == VARCHAROID) &&
					(to->type == TEXTOID || to->type == VARCHAROID);

	/* An enum's operators do not take a domain over it. */
	if (type_is_enum(from->type) && (from->has_domain || to->has_domain))
		return false;
	return from->collation == to->collation &&
		   (from->type == to->type || are_text ||
			(is_integer(from->type) && (is_integer(to->type) || to->type == NUMERICOID)));
}

/*
 * A foreign key's triggers find rows by ctid, in every partition.  The key does not extend to
 * inheritance children.
 */
static bool
suits_foreign_key(Relation rel)
{
	Oid relid = RelationGetRelid(rel);

	if (!relation_has_ctids(relid))
		return false;
	return rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ||
		   (rel->rd_rel->relkind == RELKIND_RELATION &&
			find_inheritance_children(relid, NoLock) == NIL);
}

static bool
may_refer(Relation from, Relation to)
{
	char own = from->rd_rel->relpersistence;
	char other = to->rd_rel->relpersistence;

	return suits_foreign_key(from) && suits_foreign_key(to) &&
		   !row_security_applies(RelationGetRelid(to)) &&
		   (own == other || (own == RELPERSISTENCE_UNLOGGED && other == RELPERSISTENCE_PERMANENT));
}

/*
 * Has the target a key to refer to, or could it have?  Reading the definition of an index or of a
 * partition key runs code as planning does, so this takes on the role of the target's scans.
 */
static bool
can_be_referred_to(const Adviser *adviser, const Source *target, const KeyColumns *to,
				   bool *has_key)
{
	Identity identity = {0};
	bool hides_rows;
	bool can;

	source_begin_scans(target, &identity);
	*has_key = has_unique_index(target->rel, to->fields, true);
	hides_rows = row_security_applies(RelationGetRelid(target->rel));
	can = *has_key || (!hides_rows && !to->has_placeholders &&
					   key_columns_could_be_unique(adviser->source->budget, target->rel, to));
	source_end_scans(target, &identity);
	if (!*has_key && hides_rows)
		ereport(
			NOTICE,
			errmsg(
				"cannot advise on a new key of table \"%s\", whose row security is forced on its owner",
				RelationGetRelationName(target->rel)),
			errhint("Declare the key on %s first.", join_names(to->names)));
	return can;
}

/* Fills in the two ends, and returns whether a constraint could join them. */
bool
foreign_key_columns(const Reference *reference, Relation rel, KeyColumns *from, KeyColumns *to)
{
	Relation target = reference->key->collection->source->rel;

	if (!reference_suits_constraint(reference))
		return false;
	for (int i = 0; i < reference->key->size; i++)
	{
		const Field *own = reference->from[i]->field;
		const Field *other = reference->key->parts[i]->field;

		if (!columns_compare(own->base.column, other->base.column))
			return false;
		key_columns_add(from, rel, own);
		key_columns_add(to, target, other);
	}
	return from->indexable && to->indexable && !from->has_paths && !to->has_paths &&
		   !from->has_placeholders && may_refer(rel, target);
}

/* It first declares the target's key if that is missing, and spares any orphans. */
char *
foreign_key_sql(Relation rel, const KeyColumns *from, Relation target, const KeyColumns *to,
				bool has_key, bool has_orphans)
{
	StringInfo statement = makeStringInfo();

	if (!has_key)
		appendStringInfo(statement, "%s; ",
						 key_columns_index_sql(target, to, key_columns_index_name(target, to)));
	appendStringInfo(statement, "ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s)%s",
					 relation_sql(rel), join_names(from->expressions), relation_sql(target),
					 join_names(to->expressions), has_orphans ? " NOT VALID" : "");
	return statement->data;
}

static void
add_foreign_key(Adviser *adviser, const Reference *reference, const KeyColumns *from,
				const KeyColumns *to, double score)
{
	Source *source = reference->key->collection->source;
	Relation target = source->rel;
	StringInfo reason = makeStringInfo();
	bool has_key;
	int64 orphans;

	if (!can_be_referred_to(adviser, source, to, &has_key))
		return;
	orphans = count_orphans(adviser->rel, from->columns, source, to->columns);
	if (orphans > reference->orphans ||
		(orphans > 0 && adviser->rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE))
		return;

	appendStringInfo(reason, "The values of %s are those of %s in %s", join_names(from->names),
					 join_names(to->names), relation_sql(target));
	if (orphans > 0)
		appendStringInfo(reason, ", but for %lld %s. NOT VALID checks only new rows",
						 (long long) orphans, orphans == 1 ? "row" : "rows");
	appendStringInfoString(reason, has_key ? "." : ". That key must be declared first.");
	add_advice(adviser, "foreign key", score, reason->data,
			   foreign_key_sql(adviser->rel, from, target, to, has_key, orphans > 0));
	adviser->references = lappend(adviser->references, from->attnums);
}

/*
 * If two tables have the same keys, once each, then only a name can say whose rows are written
 * first.  A constraint in the wrong direction would refuse every new one.
 */
static bool
could_be_reversed(const Reference *reference)
{
	return !reference->evidence.names_table && reference->evidence.coverage >= 1 &&
		   reference->nvalues - reference->orphans == reference->key->collection->shape->nrows;
}

/*
 * Two tables about one parent, such as a shop's sales and its staff by year, share combinations
 * without either being the other's list.  The search calls them siblings only if it is sure.  A
 * constraint needs the opposite to be sure: a declared key, whose rows the other table details.
 */
static bool
could_be_siblings(const Reference *reference)
{
	const Key *key = reference->key;
	bool repeats = reference->evidence.matches < (double) (reference->nvalues - reference->orphans);

	if (key->size == 1 || (key->declared && repeats))
		return false;
	for (int i = 0; i < key->size; i++)
		if (reference->from[i]->parent != NULL || key->parts[i]->parent != NULL)
			return true;
	return false;
}

/* Whatever made the orphans may make more, which the constraint would refuse. */
double
score_as_foreign_key(const Reference *reference)
{
	if (reference->nvalues == 0 || could_be_reversed(reference) || could_be_siblings(reference))
		return 0;
	return reference->score *
		   (1 - ORPHAN_COST * (double) reference->orphans / (double) reference->nvalues);
}

static void
consider_reference(Adviser *adviser, const Reference *reference)
{
	KeyColumns from = {0};
	KeyColumns to = {0};
	double score = score_as_foreign_key(reference);

	for (int i = 0; i < reference->key->size; i++)
		if (scope_find_field(adviser->source->scope,
							 &(FieldName){reference->from[i]->field->base.column->name}) == NULL)
			return;
	if (score >= MIN_REFERENCE_SCORE && foreign_key_columns(reference, adviser->rel, &from, &to) &&
		!will_have_foreign_key(adviser, from.attnums))
		add_foreign_key(adviser, reference, &from, &to, score);
}

bool
may_read_every_column(Relation rel)
{
	return columns_are_readable(RelationGetRelid(rel),
								scope_attnums(scope_create(rel, &(ScopeOptions){0})));
}

/* Finds the references of some tables, given by OID.  The budget may be NULL. */
ReferenceSearch *
find_references_to_advise(List *rels, const Budget *within)
{
	return find_references(&(ReferenceOptions){.from_rels = rels,
											   .searches_own_schemas = true,
											   .compare_values = true,
											   .keeps_implied = true,
											   .min_score = MIN_REFERENCE_SCORE,
											   .min_support = MIN_KEY_SUPPORT,
											   .within = within});
}

void
advise_foreign_keys(Adviser *adviser)
{
	Oid relid = RelationGetRelid(adviser->rel);
	ReferenceSearch *search = adviser->shared_search;
	ListCell *cell;

	if (!may_read_every_column(adviser->rel))
	{
		ereport(NOTICE, errmsg("cannot advise on foreign keys without reading every column"),
				errhint("Call this as a role that has SELECT on the whole table."));
		return;
	}
	if (search == NULL)
		search = find_references_to_advise(list_make1_oid(relid), adviser->source->budget);
	foreach(cell, search->references)
		if (RelationGetRelid(referring_collection(lfirst(cell))->source->rel) == relid)
			consider_reference(adviser, lfirst(cell));
	if (search != adviser->shared_search)
		reference_search_end(search);
}
