/*
 * table_signature.c
 *	  Sums up what the catalog says of a table, as far as that bears on what is kept.
 *
 * Names, declared keys and foreign keys are evidence, and change with no change to any row.  So do
 * the names in an answer's SQL, among them the schema of cod3's own functions.  A worker judges
 * again when a signature differs from the last, and a reader takes a published answer only if it
 * has the signature that the reader sees.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_enum.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "extension.h"
#include "fields/safe_sql.h"
#include "kept/table_signature.h"
#include "schema/unique_indexes.h"
#include "settings.h"

static uint64
add_number(uint64 hash, uint32 number)
{
	return hash_bytes_uint32_extended(number, hash + 1);
}

static uint64
add_name(uint64 hash, const char *name)
{
	return hash_bytes_extended((const unsigned char *) name, (int) strlen(name), hash + 1);
}

static uint64 add_labels_of_columns(uint64 hash, TupleDesc columns);

static uint64
add_labels(uint64 hash, Oid type)
{
	CatCList *labels;

	check_stack_depth();
	type = getBaseType(type);
	if (type_is_array(type))
		return add_labels(hash, get_element_type(type));
	if (type_is_multirange(type))
		return add_labels(hash, get_multirange_range(type));
	if (type_is_range(type))
		return add_labels(hash, get_range_subtype(type));
	if (type_is_rowtype(type))
		return add_labels_of_columns(hash, lookup_rowtype_tupdesc_copy(type, -1));
	if (!type_is_enum(type))
		return hash;
	labels = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
	for (int i = 0; i < labels->n_members; i++)
	{
		Form_pg_enum label = (Form_pg_enum) GETSTRUCT(&labels->members[i]->tuple);

		/* The list is in no certain order. */
		hash += add_name(label->oid, NameStr(label->enumlabel));
	}
	ReleaseSysCacheList(labels);
	return hash;
}

static uint64
add_labels_of_columns(uint64 hash, TupleDesc columns)
{
	for (int i = 0; i < columns->natts; i++)
		if (!TupleDescAttr(columns, i)->attisdropped)
			hash = add_labels(hash, TupleDescAttr(columns, i)->atttypid);
	return hash;
}

/* Of the labels of its enums, by which values read differently although no row has changed. */
uint64
label_signature(Relation rel)
{
	return add_labels_of_columns(0, RelationGetDescr(rel));
}

static uint64
add_columns(uint64 hash, Relation rel)
{
	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(rel), i);

		hash = add_name(hash, NameStr(column->attname));
		if (column->attisdropped)
			continue;
		hash = add_name(hash, format_type_be_qualified(column->atttypid));
		hash = add_name(hash, format_type_be_qualified(getBaseType(column->atttypid)));
		if (OidIsValid(column->attcollation))
			hash = add_name(hash, collation_sql(column->attcollation));
		hash = add_number(hash, column->attnotnull);
	}
	return hash;
}

static uint64
add_constraints(uint64 hash, Relation rel)
{
	ListCell *cell;

	foreach(cell, list_unique_columns(rel))
	{
		const UniqueColumns *key = lfirst(cell);

		hash = add_number(add_number(hash, bms_hash_value(key->attnums)), key->is_primary);
	}
	foreach(cell, RelationGetFKeyList(rel))
		hash += add_number(0, ((const ForeignKeyCacheInfo *) lfirst(cell))->conoid);
	return hash;
}

/* It is the same on a standby.  The only setting in it is the one that says what names mean. */
uint64
table_signature(Relation rel)
{
	uint64 hash = add_number(label_signature(rel), RelationGetRelid(rel));

	hash = add_name(hash, cod3_wordnet_directory);
	hash = add_name(hash, get_namespace_name(extension_require().schema));
	hash = add_name(hash, RelationGetRelationName(rel));
	hash = add_name(hash, get_namespace_name(RelationGetNamespace(rel)));
	hash = add_number(hash, rel->rd_rel->relispartition);
	return add_constraints(add_columns(hash, rel), rel);
}
