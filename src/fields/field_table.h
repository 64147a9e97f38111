/*
 * field_table.h
 *	  Numbers the fields that some rows have, and counts their values as the rows come and go.
 *
 * An ordinary column is a field from the start.  A path becomes one when it is first entered, and
 * takes the next number.  All counts are sums over the rows, so a row is taken away by counting it
 * with negative copies, also before it has been added.
 *
 * Whatever consumes rows has a table of its own, since consumers start at different times and need
 * not see the same rows.  Their tables share a PathTree, so that a row's paths are found only once.
 */
#ifndef COD3_FIELD_TABLE_H
#define COD3_FIELD_TABLE_H

#include "fields/document.h"
#include "fields/path_tree.h"
#include "fields/value.h"

/* The most fields that a monitor follows at one time. */
#define MAX_FOLLOWED_FIELDS 10000

#define NO_FIELD (-1)

/*
 * The first member of a struct in which the table's owner keeps what is its own.  It never moves.
 */
typedef struct TableField
{
	PathNode *path;
	const ScopeColumn *column;
	char
		*name; /* NULL until field_table_name is called, since names can be far larger than paths */
	int number;

	int64 kinds[NUM_VALUE_KINDS]; /* occurrences, of which a row may have many inside an array */
	int64 rows;					  /* that have at least one value; objects and nulls are none */
	uint64 last_row;			  /* the last one that counted towards "rows" */
} TableField;

typedef struct FieldTable FieldTable;

typedef struct FieldOwner
{
	Size field_size; /* of its struct, which starts as zeros */

	/* Called for a field that is new, and for one that is being dropped.  Each may be NULL. */
	void (*begin)(void *arg, FieldTable *table, TableField *field);
	void (*end)(void *arg, FieldTable *table, TableField *field);
	void *arg;
} FieldOwner;

struct FieldTable
{
	Budget *budget;
	PathTree *tree;
	TableField **fields; /* by number */
	int nfields;
	uint64 version; /* grows whenever a field gains or loses a kind of value */
	bool arranged;	/* false if field_table_arrange may have something to do */

	/* The row that is being counted. */
	uint64 row_number;
	int64 copies;

	/* Private to field_table.c and the functions below. */
	FieldOwner owner;
	Size capacity;
	TableField **by_path;
	Size npaths;
	MemoryContextCallback on_free;
};

extern FieldTable *field_table_create(Budget *budget, PathTree *tree, FieldOwner owner);
extern TableField *field_table_add(FieldTable *table, PathNode *path);
extern void field_table_drop(FieldTable *table, TableField *field);
extern int field_table_explain_width(const FieldTable *table, const char *other_ways);
extern void field_table_check_limit(const FieldTable *table, const TableField *field);
extern void field_table_note_change(FieldTable *table, const TableField *field);
extern void field_table_reset_counts(FieldTable *table);
extern char *field_table_name(const FieldTable *table, TableField *field);
extern TableField **field_table_in_order(const FieldTable *table);
extern int *field_table_arrange(FieldTable *table);

extern bool field_is_absent(const TableField *field);
extern int64 field_count_occurrences(const TableField *field);
extern int field_compare(const TableField *a, const TableField *b);

/* Returns NULL if the table has no field at the path. */
static inline TableField *
field_table_find(const FieldTable *table, const PathNode *path)
{
	return path->number < table->npaths ? table->by_path[path->number] : NULL;
}

static inline TableField *
field_table_enter(FieldTable *table, PathNode *path)
{
	TableField *field = field_table_find(table, path);

	return likely(field != NULL) ? field : field_table_add(table, path);
}

/* The values that are counted next belong to one row, which is added so many times. */
static inline void
field_table_begin_row(FieldTable *table, int64 copies)
{
	table->row_number++;
	table->copies = copies;
}

/* Counts one occurrence in that row. */
static inline void
field_table_count(FieldTable *table, TableField *field, ValueKind kind)
{
	int64 before = field->kinds[kind];

	field->kinds[kind] += table->copies;
	if (kind < VALUE_OBJECT && field->last_row != table->row_number)
	{
		field->last_row = table->row_number;
		field->rows += table->copies;
	}
	if (unlikely(before == 0 || field->kinds[kind] == 0))
		field_table_note_change(table, field);
}

/* For a caller that does not read numbers, and so counts whole ones as decimals too. */
static inline ValueKind
kind_of_json_type(JsonType type)
{
	return type == JSON_TYPE_STRING	   ? VALUE_STRING
		   : type == JSON_TYPE_NUMBER  ? VALUE_DECIMAL
		   : type == JSON_TYPE_BOOLEAN ? VALUE_BOOLEAN
									   : VALUE_ARRAY;
}

/* What such a caller has counted of one type. */
static inline int64
field_count_type(const TableField *field, JsonType type)
{
	return field->kinds[kind_of_json_type(type)];
}

#endif
