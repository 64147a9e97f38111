/*
 * advice_references.c
 *	  Advises foreign keys for the references that a constraint can enforce.
 *
 * The search for references forgives placeholders and other spellings of a value, and a constraint
 * does not.  So its count of orphans can rule a pair out, but only the server's equality can show
 * that the statement will succeed.
 */
#include "compat.h"

#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "design/advice_references.h"
#include "design/advice_weights.h"
#include "design/declared_keys.h"
#include "design/key_check.h"
#include "design/key_columns.h"
#include "references/reference_search.h"
#include "rows/filter.h"
#include "support/pinned_settings.h"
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

static void
add_foreign_key(Adviser *adviser, const Reference *reference, const KeyColumns *from,
				const KeyColumns *to, double score)
{
	Source *source = reference->key->collection->source;
	Relation target = source->rel;
	StringInfo statement = makeStringInfo();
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
	if (!has_key)
		appendStringInfo(statement, "%s; ",
						 key_columns_index_sql(target, to, key_columns_index_name(target, to)));
	appendStringInfo(statement, "ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s)%s",
					 adviser->table, join_names(from->expressions), relation_sql(target),
					 join_names(to->expressions), orphans > 0 ? " NOT VALID" : "");
	add_advice(adviser, "foreign key", score, reason->data, statement->data);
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
static double
score_foreign_key(const Reference *reference)
{
	if (!reference_suits_constraint(reference) || reference->nvalues == 0 ||
		could_be_reversed(reference) || could_be_siblings(reference))
		return 0;
	return reference->score *
		   (1 - ORPHAN_COST * (double) reference->orphans / (double) reference->nvalues);
}

static void
consider_reference(Adviser *adviser, const Reference *reference)
{
	Relation target = reference->key->collection->source->rel;
	KeyColumns from = {0};
	KeyColumns to = {0};
	double score = score_foreign_key(reference);

	if (score < MIN_REFERENCE_SCORE)
		return;
	for (int i = 0; i < reference->key->size; i++)
	{
		const Field *own = reference->from[i]->field;
		const Field *other = reference->key->parts[i]->field;

		if (!columns_compare(own->base.column, other->base.column) ||
			scope_find_field(adviser->source->scope, &(FieldName){own->base.column->name}) == NULL)
			return;
		key_columns_add(&from, adviser->rel, own);
		key_columns_add(&to, target, other);
	}
	if (from.indexable && to.indexable && !from.has_paths && !to.has_paths &&
		!from.has_placeholders && may_refer(adviser->rel, target) &&
		!will_have_foreign_key(adviser, from.attnums))
		add_foreign_key(adviser, reference, &from, &to, score);
}

/* Looks for keys in the tables on the search path, and in the table's own schema. */
static ReferenceSearch *
search_near(Relation rel, const Budget *budget)
{
	const char *schema = quote_identifier(get_namespace_name_or_temp(RelationGetNamespace(rel)));
	int level = NewGUCNestLevel();
	ReferenceSearch *search;

	set_nested_option("search_path", namespace_search_path[0] != '\0'
										 ? psprintf("%s, %s", namespace_search_path, schema)
										 : schema);
	search = find_references(&(ReferenceOptions){.from_rels = list_make1_oid(RelationGetRelid(rel)),
												 .compare_values = true,
												 .keeps_implied = true,
												 .min_score = MIN_REFERENCE_SCORE,
												 .min_support = MIN_KEY_SUPPORT,
												 .within = budget});
	AtEOXact_GUC(true, level);
	return search;
}

void
advise_foreign_keys(Adviser *adviser)
{
	Scope *whole = scope_create(adviser->rel, &(ScopeOptions){0});
	ReferenceSearch *search;
	ListCell *cell;

	if (!columns_are_readable(whole->relid, scope_attnums(whole)))
	{
		ereport(NOTICE, errmsg("cannot advise on foreign keys without reading every column"),
				errhint("Call this as a role that has SELECT on the whole table."));
		return;
	}
	search = search_near(adviser->rel, adviser->source->budget);
	foreach(cell, search->references)
		consider_reference(adviser, lfirst(cell));
	reference_search_end(search);
}
