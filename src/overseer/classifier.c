/*
 * classifier.c
 *	  Finds the cluster of a profile that is nearest to a document.
 *
 * A field that no cluster has, such as one that the monitor leaves out, says nothing about which
 * is nearest, and is passed over.
 */
#include "compat.h"

#include "miscadmin.h"

#include "fields/field_table.h"
#include "fields/path_walk.h"
#include "overseer/classifier.h"
#include "overseer/clustering.h"
#include "overseer/record.h"

typedef struct ClusteredField
{
	TableField base;
	bool is_known; /* has some cluster the field?  An ordinary column is in the table regardless */
	double support[MAX_CLUSTERS];
} ClusteredField;

struct Classifier
{
	PathWalk walk;
	FieldTable *table;
	PathNode *document; /* the one document column, or NULL to classify whole rows */
	int nclusters;
	int numbers[MAX_CLUSTERS];
	double masses[MAX_CLUSTERS];

	/* About the document at hand. */
	int nfields;
	double shared[MAX_CLUSTERS];
};

static void
learn_field(Classifier *classifier, const Scope *scope, int cluster, const char *text,
			double support)
{
	FieldTable *table = classifier->table;
	const ScopeColumn *column;
	ClusteredField *field;
	FieldName name;

	column = field_name_parse(text, &name) ? scope_find_field(scope, &name) : NULL;
	if (column == NULL || (classifier->document != NULL && !column->is_document))
		return;
	field =
		(ClusteredField *) field_table_enter(table, path_enter(table->tree, column, name.steps));
	field->is_known = true;
	field->support[cluster] = support;
	classifier->masses[cluster] += support;
}

static PathNode *
only_document_column(const PathTree *tree)
{
	PathNode *document = NULL;

	for (int i = 0; i < tree->ncolumns; i++)
	{
		if (tree->roots[i]->column->is_document && document != NULL)
			return NULL;
		if (tree->roots[i]->column->is_document)
			document = tree->roots[i];
	}
	return document;
}

/* An object is a value only in an ordinary column, such as one of a composite type. */
static bool
visit_value(PathWalk *walk, PathNode *path, const JsonbValue *value)
{
	Classifier *classifier = (Classifier *) walk;
	const ClusteredField *field = (ClusteredField *) field_table_find(classifier->table, path);

	if (path->column->is_document && is_json_object(value))
		return path->nmembers > 0;
	if (field != NULL && field->is_known && value->type != jbvNull)
	{
		classifier->nfields++;
		for (int i = 0; i < classifier->nclusters; i++)
			classifier->shared[i] += field->support[i];
	}
	return false;
}

/* A tree for the scope's columns that outlasts the scope, and leaves no path out. */
static PathTree *
make_tree(const Scope *scope)
{
	ScopeColumn *columns = palloc(scope->ncolumns * sizeof(ScopeColumn));

	for (int i = 0; i < scope->ncolumns; i++)
		columns[i] = (ScopeColumn){.position = i,
								   .name = pstrdup(scope->columns[i].name),
								   .is_document = scope->columns[i].is_document,
								   .kept = list_make1(NIL)};
	return path_tree_create(budget_for_call(), columns, scope->ncolumns);
}

/* Takes ClusterLines.  It lives in the current memory context, and keeps neither argument. */
Classifier *
classifier_create(const Scope *scope, const List *clusters)
{
	Classifier *classifier = palloc0(sizeof(Classifier));
	PathTree *tree = make_tree(scope);
	ListCell *cell;

	classifier->walk = (PathWalk){.tree = tree, .visit = visit_value};
	classifier->table =
		field_table_create(tree->budget, tree, (FieldOwner){sizeof(ClusteredField)});
	classifier->document = only_document_column(tree);

	classifier->nclusters = Min(list_length(clusters), MAX_CLUSTERS);
	for (int i = 0; i < classifier->nclusters; i++)
	{
		const ClusterLine *cluster = list_nth(clusters, i);

		classifier->numbers[i] = cluster->number;
		foreach(cell, cluster->support)
		{
			const NamedShare *field = lfirst(cell);

			CHECK_FOR_INTERRUPTS();
			learn_field(classifier, scope, i, field->name, field->share);
		}
	}
	return classifier;
}

static void
visit_columns(Classifier *classifier, JsonbContainer *row)
{
	const PathTree *tree = classifier->walk.tree;

	for (int i = 0; i < tree->ncolumns; i++)
	{
		const char *name = tree->roots[i]->column->name;
		JsonbValue value;

		if (getKeyJsonValueFromContainer(row, name, (int) strlen(name), &value) != NULL)
			path_walk(&classifier->walk, tree->roots[i], &value);
	}
}

/* Returns the cluster's number, or 0 if there are none.  Leaks into the current memory context. */
int
classifier_nearest(Classifier *classifier, Jsonb *document)
{
	double best = -1;
	int number = 0;
	JsonbValue value;

	classifier->nfields = 0;
	memset(classifier->shared, 0, sizeof(classifier->shared));
	jsonb_as_value(document, &value);
	if (classifier->document != NULL)
		path_walk(&classifier->walk, classifier->document, &value);
	else if (is_json_object(&value))
		visit_columns(classifier, value.val.binary.data);
	else
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("argument \"doc\" must be an object"),
			errhint(
				"Unless the relation has just one json or jsonb column, pass a whole row, as to_jsonb() gives it."));

	for (int i = 0; i < classifier->nclusters; i++)
	{
		double similarity =
			weighted_jaccard(classifier->shared[i], classifier->nfields, classifier->masses[i]);

		if (similarity > best)
		{
			best = similarity;
			number = classifier->numbers[i];
		}
	}
	return number;
}
