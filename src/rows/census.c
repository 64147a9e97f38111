/*
 * census.c
 *	  Keeps track of which fields a scope's rows have, and of what types.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "fields/path_tree.h"
#include "rows/census.h"

/* A tree is rebuilt when it has this many more paths than twice what it had then. */
#define MIN_STALE_PATHS 256

/*
 * Every path's name spells out those above it, so the names can be far larger than their tree.  On
 * its way into the published schema, the answer, history and a verdict, each is copied this often.
 */
#define NAME_COPIES 32

static const char *const json_types[NUM_JSON_TYPES] = {"array", "boolean", "number", "string"};

typedef struct PathCounts
{
	int64 rows[NUM_JSON_TYPES];
} PathCounts;

typedef struct ColumnCensus
{
	Census *census;
	const ScopeColumn *column;
	char *type;		/* of an ordinary column */
	PathTree *tree; /* of a document column */
	PathCounts *counts;
	Size capacity;
	PathNumber stale_at;
} ColumnCensus;

struct Census
{
	Budget *budget;
	int ncolumns;
	ColumnCensus *columns;
	int nfields;
	uint64 version;
	int64 copies; /* of the row being counted */
};

/* The scope must outlast the census, which is freed with the budget. */
Census *
census_create(Budget *budget, const Scope *scope)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Census *census = palloc(sizeof(Census));

	*census = (Census){budget, scope->ncolumns,
					   palloc((scope->ncolumns + 1) * sizeof(ColumnCensus)), .version = 1};
	for (int i = 0; i < scope->ncolumns; i++)
	{
		ColumnCensus *column = &census->columns[i];
		Oid type;
		int32 typmod;
		Oid collation;

		*column = (ColumnCensus){census, &scope->columns[i], .stale_at = MIN_STALE_PATHS};
		get_atttypetypmodcoll(scope->relid, column->column->attnum, &type, &typmod, &collation);
		if (column->column->is_document)
			column->tree = path_tree_create(budget, column->column);
		else
			column->type = format_type_with_typemod(type, typmod);
		census->nfields += column->tree == NULL;
	}
	MemoryContextSwitchTo(caller);
	return census;
}

static PathCounts *
counts_of(ColumnCensus *column, PathNumber path)
{
	Size known = column->capacity;

	if (path >= known)
	{
		column->counts = budget_reserve(column->census->budget, column->counts, &column->capacity,
										(Size) path + 1, sizeof(PathCounts));
		memset(column->counts + known, 0, (column->capacity - known) * sizeof(PathCounts));
	}
	return &column->counts[path];
}

static bool
is_present(const PathCounts *counts)
{
	return memcmp(counts, &(PathCounts){{0}}, sizeof(PathCounts)) != 0;
}

void
refuse_more_paths(const Budget *budget, const char *column)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("cannot follow more than %d paths in column \"%s\"", MAX_PATHS, column),
			hint_ways_out(budget->function, "Leave out",
						  "an object whose keys are data with exclude,"
						  " all but the paths you want with fields",
						  NULL));
}

/* Notes that a path has become a field, or with -1 that it has ceased to be one. */
static void
count_field(const ColumnCensus *column, PathNumber path, int change)
{
	Census *census = column->census;

	census->nfields += change;
	if (census->nfields > MAX_PATHS)
		refuse_more_paths(census->budget, column->column->name);
	budget_set_aside(census->budget,
					 (int64) path_tree_name_length(column->tree, path) * NAME_COPIES * change);
}

static inline void
count_values(ColumnCensus *column, PathNumber path, JsonType type, int64 copies)
{
	PathCounts *counts = counts_of(column, path);
	int64 *rows = &counts->rows[type];
	bool was_present;

	if (*rows != 0 && *rows + copies != 0)
	{
		*rows += copies;
		return;
	}
	was_present = is_present(counts);
	*rows += copies;
	column->census->version++;
	if (is_present(counts) != was_present)
		count_field(column, path, was_present ? -1 : 1);
}

static void
count_leaf(void *arg, PathNumber path, const JsonbValue *value)
{
	ColumnCensus *column = arg;

	count_values(column, path, json_type_of(value), column->census->copies);
}

/* Forgets the paths that no row has, so that keys which come and go leave nothing behind. */
static void
replant_tree(ColumnCensus *column)
{
	ColumnCensus old = *column;

	column->tree = path_tree_create(column->census->budget, column->column);
	column->counts = NULL;
	column->capacity = 0;
	for (PathNumber path = 0; path < old.capacity; path++)
		if (is_present(&old.counts[path]))
			*counts_of(column, path_tree_find(column->tree, path_tree_steps(old.tree, path))) =
				old.counts[path];
	column->stale_at = path_tree_size(column->tree) * 2 + MIN_STALE_PATHS;
	path_tree_free(old.tree);
	budget_resize(column->census->budget, old.counts, 0);
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	Census *census = arg;

	census->copies = copies;
	for (int i = 0; i < census->ncolumns; i++)
	{
		ColumnCensus *column = &census->columns[i];

		if (column->tree == NULL || row->nulls[i])
			continue;
		path_tree_walk(column->tree, row_document(row, column->column), count_leaf, column);
		if (path_tree_size(column->tree) > column->stale_at)
			replant_tree(column);
	}
}

RowSink
census_sink(Census *census)
{
	return (RowSink){accept_row, census};
}

/* Forgets all paths. */
void
census_clear(Census *census)
{
	for (ColumnCensus *column = census->columns; column < census->columns + census->ncolumns;
		 column++)
	{
		if (column->tree == NULL)
			continue;
		for (PathNumber path = 0; path < column->capacity; path++)
		{
			if (is_present(&column->counts[path]))
				count_field(column, path, -1);
			column->counts[path] = (PathCounts){{0}};
		}
		replant_tree(column);
	}
	census->version++;
}

/* Notes that some row has a value of a type at a path.  An ordinary column is always a field. */
void
census_add(Census *census, int column, const List *steps, JsonType type)
{
	ColumnCensus *counted = &census->columns[column];

	if (counted->tree != NULL)
		count_values(counted, path_tree_find(counted->tree, steps), type, 1);
}

/* A positive number that stays the same only while the fields and their types do. */
uint64
census_version(const Census *census)
{
	return census->version;
}

int
census_size(const Census *census)
{
	return census->nfields;
}

static int
compare_fields(const ListCell *a, const ListCell *b)
{
	return strcmp(((const CensusField *) lfirst(a))->name, ((const CensusField *) lfirst(b))->name);
}

static CensusField *
make_field(const ColumnCensus *column, List *steps, List *types)
{
	CensusField *field = palloc(sizeof(CensusField));

	*field = (CensusField){field_name_format(&(FieldName){column->column->name, steps}), types};
	return field;
}

static List *
column_fields(const ColumnCensus *column)
{
	List *fields = NIL;

	if (column->tree == NULL)
		return list_make1(make_field(column, NIL, list_make1(column->type)));
	for (PathNumber path = 0; path < column->capacity; path++)
	{
		List *types = NIL;

		for (size_t type = 0; type < lengthof(json_types); type++)
			if (column->counts[path].rows[type] != 0)
				types = lappend(types, pstrdup(json_types[type]));
		if (types != NIL)
			fields =
				lappend(fields, make_field(column, path_tree_steps(column->tree, path), types));
	}
	list_sort(fields, compare_fields);
	return fields;
}

/* The CensusFields, in field order. */
List *
census_fields(const Census *census)
{
	List *fields = NIL;

	for (int i = 0; i < census->ncolumns; i++)
		fields = list_concat(fields, column_fields(&census->columns[i]));
	return fields;
}
