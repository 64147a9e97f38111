/*
 * advice_keys.c
 *	  The advice that follows from keys: unique constraints and foreign keys.
 */
#include "compat.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"

#include "design/advice_keys.h"
#include "design/advice_weights.h"
#include "design/declared_keys.h"
#include "design/key_check.h"
#include "fields/field_sql.h"
#include "references/reference_search.h"
#include "rows/filter.h"
#include "support/pinned_settings.h"
#include "support/storage.h"

#define MAX_KEY_FIELDS 3

/* The columns or paths of a key, or of a reference to one. */
typedef struct KeyColumns
{
	List *names;
	List *fields;  /* FieldNames, if it is indexable */
	List *columns; /* ScopeColumns */
	List *expressions;
	Bitmapset *attnums;
	bool has_paths;
	bool indexable;
} KeyColumns;

static void
add_to_side(KeyColumns *side, Relation rel, const Field *field)
{
	bool is_path = field_in_document(field);

	side->indexable = (side->names == NIL || side->indexable) && field->group == NULL &&
					  is_path == (field->base.path->parent != NULL) &&
					  column_is_sortable(rel, field->base.column->attnum);
	side->names = lappend(side->names, pstrdup(field->base.name));
	side->columns = lappend(side->columns, unconstify(ScopeColumn *, field->base.column));
	side->attnums = bms_add_member(side->attnums, field->base.column->attnum);
	side->has_paths |= is_path;
	if (side->indexable)
	{
		FieldName *name = path_copy_name(field->base.path);

		side->fields = lappend(side->fields, name);
		side->expressions =
			lappend(side->expressions, field_index_sql(field->base.column, name->steps));
	}
}

/* A unique index on a partitioned table needs the columns of every level's partition key. */
static bool
suits_partitions(Relation rel, const KeyColumns *side)
{
	bool suits = true;
	ListCell *cell;

	if (rel->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		return true;
	foreach(cell, find_all_inheritors(RelationGetRelid(rel), AccessShareLock, NULL))
	{
		Relation member = table_open(lfirst_oid(cell), NoLock);
		PartitionKey key = RelationGetPartitionKey(member);

		suits &= member->rd_rel->relkind != RELKIND_FOREIGN_TABLE;
		for (int i = 0; key != NULL && i < key->partnatts; i++)
			suits &=
				key->partattrs[i] != InvalidAttrNumber &&
				bms_is_member(get_attnum(RelationGetRelid(rel),
										 get_attname(lfirst_oid(cell), key->partattrs[i], false)),
							  side->attnums);
		table_close(member, NoLock);
	}
	return suits;
}

static bool
could_be_unique(const Adviser *adviser, Relation rel, const KeyColumns *side)
{
	return suits_partitions(rel, side) &&
		   could_be_key(adviser->source->budget, rel, side->fields, NULL);
}

static char *
unique_statement(Relation rel, const KeyColumns *side)
{
	return psprintf(side->has_paths || rel->rd_rel->relkind == RELKIND_MATVIEW
						? "CREATE UNIQUE INDEX ON %s (%s)"
						: "ALTER TABLE %s ADD UNIQUE (%s)",
					relation_sql(rel), join_names(side->expressions));
}

/* Several references may need one key.  It gets the name that ADD UNIQUE would give it. */
static char *
target_key_statement(Relation rel, const KeyColumns *side)
{
	const char *name = ChooseRelationName(RelationGetRelationName(rel), name_stem(side->fields),
										  "key", RelationGetNamespace(rel), false);

	return psprintf("CREATE UNIQUE INDEX IF NOT EXISTS %s ON %s (%s)", quote_identifier(name),
					relation_sql(rel), join_names(side->expressions));
}

/*
 * Most sets of fields that are unique are so by accident.  Beside the best identifier, only a
 * single short string that is not made of words is likely to be meant as one.
 */
static bool
is_meant_unique(const Identifier *identifier)
{
	const Field *field = identifier->fields[0];

	if (identifier->duplicates > 0 || identifier->rows < MIN_UNIQUE_ROWS)
		return false;
	return identifier->selected ||
		   (identifier->size == 1 && identifier->rows >= MIN_UNIQUE_ROWS_UNSELECTED &&
			field_has_key_type(field) && field_usual_kind(field) == VALUE_STRING &&
			identifier->nwordy == 0 && field->tally.longest <= MAX_IDENTIFIER_LENGTH);
}

void
advise_unique(Adviser *adviser)
{
	ListCell *cell;

	foreach(cell, find_identifiers(adviser->source,
								   &(IdentifierOptions){MIN_KEY_SUPPORT, MAX_KEY_FIELDS}))
	{
		const Identifier *identifier = lfirst(cell);
		KeyColumns side = {0};

		if (!is_meant_unique(identifier))
			continue;
		for (int i = 0; i < identifier->size; i++)
			add_to_side(&side, adviser->rel, identifier->fields[i]);
		if (side.indexable && !has_unique_index(adviser->rel, side.fields, false) &&
			could_be_unique(adviser, adviser->rel, &side))
			add_advice(
				adviser, "unique",
				psprintf(
					"No two rows have the same %s, which looks like an identifier, but nothing keeps it so.",
					join_names(side.names)),
				unique_statement(adviser->rel, &side));
	}
}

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
	can = *has_key || (!hides_rows && could_be_unique(adviser, target->rel, to));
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
add_foreign_key(Adviser *adviser, const KeyColumns *from, Source *source, const KeyColumns *to,
				int64 nvalues)
{
	Relation target = source->rel;
	StringInfo statement = makeStringInfo();
	StringInfo reason = makeStringInfo();
	bool has_key;
	int64 orphans;

	if (!can_be_referred_to(adviser, source, to, &has_key))
		return;
	orphans = count_orphans(adviser->rel, from->columns, source, to->columns);
	if ((double) orphans > MAX_ORPHAN_SHARE * (double) nvalues ||
		(orphans > 0 && adviser->rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE))
		return;

	appendStringInfo(reason, "The values of %s are those of %s in %s", join_names(from->names),
					 join_names(to->names), relation_sql(target));
	if (orphans > 0)
		appendStringInfo(reason, ", but for %lld %s. NOT VALID checks only new rows",
						 (long long) orphans, orphans == 1 ? "row" : "rows");
	appendStringInfoString(reason, has_key ? "." : ". That key must be declared first.");
	if (!has_key)
		appendStringInfo(statement, "%s; ", target_key_statement(target, to));
	appendStringInfo(statement, "ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s)%s",
					 adviser->table, join_names(from->expressions), relation_sql(target),
					 join_names(to->expressions), orphans > 0 ? " NOT VALID" : "");
	add_advice(adviser, "foreign key", reason->data, statement->data);
}

static void
consider_reference(Adviser *adviser, const Reference *reference)
{
	Relation target = reference->key->collection->source->rel;
	KeyColumns from = {0};
	KeyColumns to = {0};

	for (int i = 0; i < reference->key->size; i++)
	{
		const Field *own = reference->from[i]->field;
		const Field *other = reference->key->parts[i]->field;

		if (!columns_compare(own->base.column, other->base.column) ||
			scope_find_field(adviser->source->scope, &(FieldName){own->base.column->name}) == NULL)
			return;
		add_to_side(&from, adviser->rel, own);
		add_to_side(&to, target, other);
	}
	if (from.indexable && to.indexable && !from.has_paths && !to.has_paths &&
		reference->nvalues > 0 && may_refer(adviser->rel, target) &&
		!has_foreign_key(adviser->rel, from.attnums))
		add_foreign_key(adviser, &from, reference->key->collection->source, &to,
						reference->nvalues);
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
