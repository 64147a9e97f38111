/*
 * shard_values.c
 *	  Has the nodes of a distributed table count the values of a shape's columns.
 *
 * A profile needs each distinct value once, with its count.  So for a column whose values repeat,
 * only those come back.  Any other would have about as many counts as values, and the paths of
 * documents are not known beforehand, so all these are read together in one scan.
 *
 * The table may change between the queries.  Each field is counted in one of them, and its support
 * is its share of the rows that this one saw.
 */
#include "compat.h"

#include "fields/equality.h"
#include "schema/shard_values.h"
#include "shards/shard_query.h"
#include "shards/shard_sample.h"
#include "support/flat_copy.h"
#include "support/progress.h"

typedef struct ShardValues
{
	Shards *shards;
	Shape *shape;
	List *counted; /* ShardFields */
	Scope others;  /* the remaining columns, which keep their positions in the shape's rows */

	/* A row for the shape, in which all but the columns at hand are NULL. */
	RowSink sink;
	Datum *values;
	bool *nulls;
	int position;
} ShardValues;

static void
accept_count(void *arg, Row *row, int64 copies)
{
	const ShardValues *self = arg;

	self->values[self->position] = row->values[0];
	self->nulls[self->position] = row->nulls[0];
	sink_accept(self->sink, &(Row){self->values, self->nulls}, DatumGetInt64(row->values[2]));
}

/* Equal values with different texts, as 1.5 and 1.50, are counted apart. */
static void
count_column(ShardValues *self, const ShardField *field)
{
	EqualityMethod method = equality_method(field->column->type, field->column->collation);
	char *form = method == EQUAL_BITS || method == EQUAL_BYTES ? psprintf("%s IS NULL", field->sql)
															   : psprintf("%s::text", field->sql);
	char *sql = shards_grouped_sql(self->shards, list_make2(pstrdup(field->sql), form),
								   list_make1("count(*)"), NULL);

	self->position = field->column->position;
	self->shape->nrows = 0;
	shards_run(self->shards, psprintf("%s ORDER BY 1, 2", sql), (RowSink){accept_count, self});
	self->shape->columns[self->position]->rows_apart = self->shape->nrows;
	self->nulls[self->position] = true;
}

static void
accept_others(void *arg, Row *row, int64 copies)
{
	const ShardValues *self = arg;

	for (int i = 0; i < self->others.ncolumns; i++)
	{
		self->values[self->others.columns[i].position] = row->values[i];
		self->nulls[self->others.columns[i].position] = row->nulls[i];
	}
	sink_accept(self->sink, &(Row){self->values, self->nulls}, copies);
}

static void
scan_values(void *arg, RowSink sink)
{
	ShardValues *self = arg;
	Source others = *self->shards->source;
	ListCell *cell;

	self->sink = sink;
	memset(self->nulls, true, others.scope->ncolumns);
	progress_phase("counting on the shards", list_length(self->counted));
	foreach(cell, self->counted)
	{
		count_column(self, lfirst(cell));
		progress_advance(1);
	}
	if (self->others.ncolumns == 0)
		return;
	self->shape->nrows = 0;
	others.scope = &self->others;
	source_scan_table(&others, (RowSink){accept_others, self});
}

/*
 * Replaces a new shape's scanner, or returns false if its source has no nodes that can count.  Its
 * visitor must only count each field's values, which come with their copies.
 */
bool
shape_count_on_shards(Shape *shape)
{
	const Scope *scope = shape->source->scope;
	ShardValues self = {shards_find(shape->source), shape, NIL, *scope};
	const ShardSample *sample;

	if (self.shards == NULL || !self.shards->is_distributed || scope->ncolumns == 0 ||
		scope->extras != NIL || !shards_have_many_rows(self.shards))
		return false;
	sample = shard_sample_take(self.shards, (RowSink){0});
	self.others.ncolumns = 0;
	self.others.columns = palloc(scope->ncolumns * sizeof(ScopeColumn));
	for (const ScopeColumn *column = scope->columns; column < scope->columns + scope->ncolumns;
		 column++)
	{
		ShardField *field =
			column->is_document ? NULL : shard_field(self.shards, &(FieldName){column->name});

		if (field != NULL && shard_sample_values_repeat(sample, field))
			self.counted = lappend(self.counted, field);
		else
			self.others.columns[self.others.ncolumns++] = *column;
	}
	self.values = palloc0(scope->ncolumns * sizeof(Datum));
	self.nulls = palloc(scope->ncolumns);
	shape->scanner = (ShapeScanner){scan_values, flat_copy(&self)};
	return true;
}
