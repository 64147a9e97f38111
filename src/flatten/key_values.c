/*
 * key_values.c
 *	  Reads the values that some columns of flat tables will have, all in one scan of the source.
 *
 * This must agree with the queries of flat_sql.c on every value.  It does because it opens the same
 * members and, like remainder.c, calls what their SQL functions call.
 *
 * The scan also measures the source's primary key, with which that of each child begins.
 */
#include "compat.h"

#include "access/detoast.h"
#include "miscadmin.h"
#include "utils/date.h"
#include "utils/memutils.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "design/key_check.h"
#include "design/query.h"
#include "fields/equality.h"
#include "flatten/flat_sql.h"
#include "flatten/key_values.h"
#include "flatten/remainder.h"
#include "references/comparison.h"

typedef struct ColumnReader
{
	FieldFormat format; /* of a path, as its SQL function gets it */
	ColumnType type;
	Equality equality;
} ColumnReader;

typedef struct KeyReader
{
	KeyReading *reading;
	ColumnReader columns[FLEXIBLE_ARRAY_MEMBER];
} KeyReader;

typedef struct TableReader
{
	const FlatRelation *table;
	List *keys;			   /* KeyReaders */
	List *children;		   /* the TableReaders that have anything to read */
	List *except_keys;	   /* of a map */
	MemoryContext scratch; /* for one member of a child */
} TableReader;

typedef struct KeyScan
{
	const FlatPlan *plan;
	KeySink sink;
	List *topmost; /* TableReaders */
	Row *row;
	int64 number; /* of that row */
	StringInfoData image;
} KeyScan;

static const ColumnType no_column = {0};

static bool
has_links_to_measure(const FlatRelation *table)
{
	ListCell *cell;

	if (table->parent != NULL)
		return false;
	foreach(cell, table->links)
		if (((const Link *) lfirst(cell))->is_varlena)
			return true;
	return false;
}

static KeyReader *
create_key_reader(KeyReading *reading)
{
	const TableColumns *columns = reading->columns;
	KeyReader *reader =
		palloc0(offsetof(KeyReader, columns) + columns->size * sizeof(ColumnReader));

	reader->reading = reading;
	for (int i = 0; i < columns->size; i++)
	{
		const KeyPart *part = &columns->parts[i];
		ColumnReader *column = &reader->columns[i];
		Oid collation = part->path != NULL ? InvalidOid : part->source->collation;
		Oid type = part->type;

		if (part->path != NULL)
		{
			const FieldFormat *format =
				reading->prefix != NULL ? &(FieldFormat){reading->type} : &part->path->format;

			if (format->type != HIDDEN_NONE)
				column->format = format_from_argument(format->is_huge ? HIDDEN_FLOAT : format->type,
													  format_argument_text(format));
			type = format_sql_type(format);
		}
		column->type = column_type(type, collation);
		equality_init(&column->equality, CurrentMemoryContext, type, collation, false);
	}
	return reader;
}

/* Returns NULL if neither the table nor any below it has anything to read. */
static TableReader *
create_table_reader(const FlatRelation *table, const List *readings)
{
	TableReader *reader = palloc0(sizeof(TableReader));
	ListCell *document;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	reader->table = table;
	foreach(cell, readings)
		if (((KeyReading *) lfirst(cell))->columns->table == table)
			reader->keys = lappend(reader->keys, create_key_reader(lfirst(cell)));
	foreach(document, table->documents)
		foreach(cell, ((const FlatDocument *) lfirst(document))->children)
		{
			TableReader *child = create_table_reader(lfirst(cell), readings);

			if (child != NULL)
				reader->children = lappend(reader->children, child);
		}
	if (flat_is_map(table))
		reader->except_keys = keys_of_parent(table);
	if (reader->keys == NIL && reader->children == NIL && !has_links_to_measure(table))
		return NULL;
	reader->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 member", ALLOCSET_SMALL_SIZES);
	return reader;
}

/* A child's row has its member, and any other has NULL. */
static bool
find_in_row(const KeyScan *scan, const JsonbValue *member, const ScopeColumn *column,
			const List *keys, JsonbValue *value)
{
	if (member == NULL)
		return row_find(scan->row, column, keys, value);
	*value = *member;
	return json_follow_keys(value, keys, 0, list_length(keys));
}

/* Returns false where the column will be NULL. */
static bool
read_path(KeyReading *reading, const FieldFormat *format, const JsonbValue *json, Value *value)
{
	TypedValue typed;

	*value = (Value){.kind = VALUE_STRING};
	if (format_needs_json(format))
		value_of_json(value, json);
	else if (!json_scalar_text(json, &value->text))
		return false;
	if (reading->prefix != NULL)
	{
		Image key = text_less_prefix(value->text, reading->prefix);

		reading->has_prefix |= key.bytes != value->text.bytes;
		value->text = key;
	}
	if (format->type == HIDDEN_NONE)
		return true;
	if (lenient_read(format, value, &no_column, &typed) != READ_VALUE)
		return false;
	*value = typed.value;
	if (is_time_type(format->type))
		*value = (Value){.kind = VALUE_OTHER,
						 .datum = format->type == HIDDEN_DATE
									  ? DateADTGetDatum((DateADT) (typed.instant / USECS_PER_DAY))
									  : TimestampTzGetDatum(typed.instant)};
	return true;
}

/* Numbers go by their shortest text, whatever their width or their scale. */
static Image
image_of(ColumnReader *column, const Value *value, uint64 *space)
{
	if (column->type.kind == VALUE_STRING)
		return value->text;
	if (column->type.kind != VALUE_INTEGER && column->type.kind != VALUE_DECIMAL)
		return datum_image(&column->equality, value->datum, space).image;
	if (value->kind == VALUE_INTEGER)
		return value_text(&(Value){VALUE_INTEGER, value->integer}, &no_column);
	return cstring_image(numeric_normalize(DatumGetNumeric(value->datum)));
}

static void
read_key(KeyScan *scan, KeyReader *reader, const JsonbValue *member)
{
	KeyReading *reading = reader->reading;

	resetStringInfo(&scan->image);
	for (int i = 0; i < reading->columns->size; i++)
	{
		const KeyPart *part = &reading->columns->parts[i];
		ColumnReader *column = &reader->columns[i];
		JsonbValue json;
		Value value;
		uint64 space;
		Image image;
		uint16 length;

		if (scan->row->nulls[part->source->position])
			return;
		if (part->path == NULL)
			value_of_datum(&value, &column->type, scan->row->values[part->source->position]);
		else if (!find_in_row(scan, member, part->source, part->path->keys, &json) ||
				 !read_path(reading, &column->format, &json, &value))
			return;
		image = image_of(column, &value, &space);
		reading->has_long_values |= scan->image.len + image.length > MAX_KEY_BYTES;
		if (reading->has_long_values)
			return;
		length = (uint16) image.length;
		appendBinaryStringInfo(&scan->image, (const char *) &length, sizeof(length));
		appendBinaryStringInfo(&scan->image, image.bytes, length);
	}
	scan->sink.accept(scan->sink.arg, reading, (Image){scan->image.data, scan->image.len},
					  scan->number);
}

static void read_members(KeyScan *scan, const TableReader *reader, const JsonbValue *container);

/* Recursion is bounded by MAX_PATH_DEPTH. */
static void
read_table_row(KeyScan *scan, const TableReader *reader, const JsonbValue *member)
{
	ListCell *cell;

	foreach(cell, reader->keys)
		read_key(scan, lfirst(cell), member);
	foreach(cell, reader->children)
	{
		const FlatRelation *child = ((const TableReader *) lfirst(cell))->table;
		JsonbValue value;

		if (find_in_row(scan, member, child->group->column, child->keys, &value))
			read_members(scan, lfirst(cell), &value);
	}
}

static void
read_members(KeyScan *scan, const TableReader *reader, const JsonbValue *container)
{
	Members members = members_open(container, flat_is_map(reader->table), reader->except_keys);
	JsonbValue member;

	while (members_next(&members, &member))
	{
		MemoryContext caller = MemoryContextSwitchTo(reader->scratch);

		read_table_row(scan, reader, &member);
		MemoryContextReset(MemoryContextSwitchTo(caller));
	}
}

static void
measure_row_links(const FlatPlan *plan, const Row *row)
{
	ListCell *cell;

	foreach(cell, plan->row_links)
	{
		Link *link = lfirst(cell);

		if (link->is_varlena)
			link->longest =
				Max(link->longest, toast_raw_datum_size(row->values[link->column->position]));
	}
}

static void
read_row(void *arg, Row *row, int64 copies)
{
	KeyScan *scan = arg;
	const Kind *kind = scan->plan->kinds != NULL ? kind_of_row(scan->plan->kinds, row) : NULL;
	ListCell *cell;

	if (kind != NULL && kind->value == NULL)
		kind = NULL;
	scan->row = row;
	scan->number++;
	measure_row_links(scan->plan, row);
	foreach(cell, scan->topmost)
		if (((const TableReader *) lfirst(cell))->table->kind == kind)
		{
			read_table_row(scan, lfirst(cell), NULL);
			break;
		}
}

/* Only the server can tell which rows are the latest.  A key that spans kinds takes one query. */
static void
read_latest_rows(KeyScan *scan)
{
	FlatPlan plan = *scan->plan;
	ListCell *cell;

	if (plan.key_spans_kinds)
		plan.kinds = NULL;
	foreach(cell, scan->topmost)
	{
		query_scan(flat_source_rows_sql(&plan, ((const TableReader *) lfirst(cell))->table),
				   (RowSink){read_row, scan});
		if (plan.key_spans_kinds)
			break;
	}
}

/* Takes KeyReadings. */
void
read_key_values(const FlatPlan *plan, const List *readings, KeySink sink)
{
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "cod3 key values", ALLOCSET_DEFAULT_SIZES));
	KeyScan scan = {plan, sink};
	ListCell *cell;

	initStringInfo(&scan.image);
	foreach(cell, plan->relations)
	{
		const FlatRelation *table = lfirst(cell);
		TableReader *reader = table->parent == NULL ? create_table_reader(table, readings) : NULL;

		if (reader != NULL)
			scan.topmost = lappend(scan.topmost, reader);
	}
	if (plan->options.latest_by != NULL)
		read_latest_rows(&scan);
	else if (scan.topmost != NIL)
		source_scan(plan->source, (RowSink){read_row, &scan});
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}
