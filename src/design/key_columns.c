/*
 * key_columns.c
 *	  The fields of a key or of a reference, as a constraint would name them.
 */
#include "compat.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"

#include "design/adviser.h"
#include "design/declared_keys.h"
#include "design/key_check.h"
#include "design/key_columns.h"
#include "fields/field_sql.h"
#include "rows/filter.h"

void
key_columns_add(KeyColumns *side, Relation rel, const Field *field)
{
	bool is_path = field_in_document(field);

	side->indexable = (side->names == NIL || side->indexable) && field->group == NULL &&
					  is_path == (field->base.path->parent != NULL) &&
					  column_is_sortable(rel, field->base.column->attnum);
	side->names = lappend(side->names, pstrdup(field->base.name));
	side->columns = lappend(side->columns, unconstify(ScopeColumn *, field->base.column));
	side->attnums = bms_add_member(side->attnums, field->base.column->attnum);
	side->has_paths |= is_path;
	side->has_placeholders |= field_format(field).placeholders > 0;
	if (side->indexable)
	{
		FieldName *name = path_copy_name(field->base.path);

		side->fields = lappend(side->fields, name);
		side->expressions =
			lappend(side->expressions, field_index_sql(field->base.column, name->steps));
	}
}

/* A unique index on a partitioned table needs the columns of every level's partition key. */
bool
key_columns_suit_partitions(Relation rel, const KeyColumns *side)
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

/* Would a unique index on them succeed?  This reads all rows. */
bool
key_columns_could_be_unique(const Budget *budget, Relation rel, const KeyColumns *side)
{
	return key_columns_suit_partitions(rel, side) && could_be_key(budget, rel, side->fields);
}

/*
 * The advice on a table and that on each table that refers to it may all call for one index.  They
 * agree on its name, so that it is built once, in whatever order they are followed.  No other
 * key may get that name, or IF NOT EXISTS would skip its index.  A stem omits the column of a path.
 */
char *
key_columns_index_name(Relation rel, const KeyColumns *side)
{
	const char *label = side->has_paths ? hashed_label(rel, side->fields, "key")
										: name_label(rel, side->fields, "key");

	return ChooseRelationName(RelationGetRelationName(rel), name_stem(side->fields), label,
							  RelationGetNamespace(rel), false);
}

/* The statement that makes them unique.  A NULL name leaves the choice to the server. */
char *
key_columns_index_sql(Relation rel, const KeyColumns *side, const char *name)
{
	return psprintf("CREATE UNIQUE INDEX %sON %s (%s)",
					name != NULL ? psprintf("IF NOT EXISTS %s ", quote_identifier(name)) : "",
					relation_sql(rel), join_names(side->expressions));
}
