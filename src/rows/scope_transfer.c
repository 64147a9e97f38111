/*
 * scope_transfer.c
 *	  Hands a scope's fields to a parallel worker, if it may code them.
 */
#include "compat.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/value.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "rows/scope_transfer.h"

/* The members of the list that stands for a column. */
enum
{
	COLUMN_NAME,
	COLUMN_NUMBERS,
	COLUMN_KEPT,
	COLUMN_DROPPED,
	COLUMN_EACH
};

static bool type_is_parallel_safe(Oid type);

static bool
function_is_parallel_safe(Oid function)
{
	return !OidIsValid(function) || func_parallel(function) == PROPARALLEL_SAFE;
}

bool
types_are_parallel_safe(TupleDesc descriptor)
{
	for (int i = 0; i < descriptor->natts; i++)
		if (!TupleDescAttr(descriptor, i)->attisdropped &&
			!type_is_parallel_safe(TupleDescAttr(descriptor, i)->atttypid))
			return false;
	return true;
}

/* The server's functions for containers are marked as safe, but call those of their contents. */
static bool
contents_are_parallel_safe(const TypeCacheEntry *entry)
{
	switch (entry->typtype)
	{
		case TYPTYPE_COMPOSITE:
			return types_are_parallel_safe(lookup_rowtype_tupdesc_copy(entry->type_id, -1));
		case TYPTYPE_RANGE:
			return function_is_parallel_safe(entry->rng_cmp_proc_finfo.fn_oid) &&
				   type_is_parallel_safe(entry->rngelemtype->type_id);
		case TYPTYPE_MULTIRANGE:
			return type_is_parallel_safe(get_multirange_range(entry->type_id));
		case TYPTYPE_PSEUDO:
			return false;
		default:
			return !OidIsValid(get_element_type(entry->type_id)) ||
				   type_is_parallel_safe(get_element_type(entry->type_id));
	}
}

/* Is every function safe that fields/equality may call for the type? */
static bool
type_is_parallel_safe(Oid type)
{
	const TypeCacheEntry *entry =
		lookup_type_cache(getBaseType(type), TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC |
												 TYPECACHE_CMP_PROC | TYPECACHE_RANGE_INFO);
	Oid output;
	bool is_varlena;

	check_stack_depth();
	getTypeOutputInfo(entry->type_id, &output, &is_varlena);
	return function_is_parallel_safe(get_opcode(entry->eq_opr)) &&
		   function_is_parallel_safe(entry->hash_proc) &&
		   function_is_parallel_safe(entry->cmp_proc) && function_is_parallel_safe(output) &&
		   contents_are_parallel_safe(entry);
}

static void *
key_to_node(void *key)
{
	return makeString(key);
}

static void *
key_from_node(void *node)
{
	return strVal(node);
}

static List *
convert_steps(const List *steps, void *(*convert)(void *key))
{
	List *converted = NIL;
	ListCell *cell;

	foreach(cell, steps)
		converted = lappend(converted, lfirst(cell) != NULL ? convert(lfirst(cell)) : NULL);
	return converted;
}

static List *
convert_paths(const List *paths, void *(*convert)(void *key))
{
	List *converted = NIL;
	ListCell *cell;

	foreach(cell, paths)
		converted = lappend(converted, convert_steps(lfirst(cell), convert));
	return converted;
}

/* All that an encoder needs of a scope, in a form that nodeToString takes. */
List *
scope_fields_to_node(const Scope *scope)
{
	List *columns = NIL;

	for (const ScopeColumn *column = scope->columns; column < scope->columns + scope->ncolumns;
		 column++)
		columns = lappend(columns,
						  list_make5(makeString(column->name),
									 list_make5_oid(column->attnum, column->type, column->collation,
													column->has_domain, column->is_document),
									 convert_paths(column->kept, key_to_node),
									 convert_paths(column->dropped, key_to_node),
									 convert_steps(column->each, key_to_node)));
	return columns;
}

/* The scope has no relation, filter or extras. */
Scope *
scope_fields_from_node(const List *node)
{
	Scope *scope = palloc0(sizeof(Scope));

	scope->ncolumns = list_length(node);
	scope->columns = palloc(scope->ncolumns * sizeof(ScopeColumn));
	for (int i = 0; i < scope->ncolumns; i++)
	{
		const List *members = list_nth(node, i);
		const List *numbers = list_nth(members, COLUMN_NUMBERS);
		ScopeColumn *column = &scope->columns[i];

		*column = (ScopeColumn){
			.attnum = (AttrNumber) list_nth_oid(numbers, 0),
			.position = i,
			.name = strVal(list_nth(members, COLUMN_NAME)),
			.type = list_nth_oid(numbers, 1),
			.collation = list_nth_oid(numbers, 2),
			.has_domain = list_nth_oid(numbers, 3),
			.is_document = list_nth_oid(numbers, 4),
			.kept = convert_paths(list_nth(members, COLUMN_KEPT), key_from_node),
			.dropped = convert_paths(list_nth(members, COLUMN_DROPPED), key_from_node),
			.each = convert_steps(list_nth(members, COLUMN_EACH), key_from_node),
		};
		if (column->each != NIL)
		{
			FieldName *each = palloc(sizeof(FieldName));

			*each = (FieldName){column->name, column->each};
			scope->each = each;
		}
	}
	return scope;
}
