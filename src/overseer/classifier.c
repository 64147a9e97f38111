/*
 * classifier.c
 *	  Finds the cluster of a profile that is nearest to a document.
 *
 * A field that no cluster has, such as one that the monitor leaves out, says nothing about which
 * is nearest, and is passed over.
 */
#include "compat.h"

#include "miscadmin.h"

#include "fields/dictionary.h"
#include "fields/document.h"
#include "overseer/classifier.h"
#include "overseer/clustering.h"
#include "overseer/record.h"

typedef struct KnownName
{
	bool is_field;
	bool has_fields_inside;
	bool is_document; /* or a path in one */
	double support[MAX_CLUSTERS];
} KnownName;

struct Classifier
{
	Budget *budget;
	char *column; /* the one document column, or NULL to classify whole rows */
	Dictionary *codes;
	KnownName *names; /* by code */
	Size capacity;
	int nclusters;
	int numbers[MAX_CLUSTERS];
	double masses[MAX_CLUSTERS];

	/* About the document at hand. */
	StringInfoData name;
	int nfields;
	double shared[MAX_CLUSTERS];
};

static KnownName *
enter_name(Classifier *classifier, const FieldName *name)
{
	const char *text = field_name_format(name);
	Code known = dictionary_size(classifier->codes);
	Code code = dictionary_code_bytes(classifier->codes, (Image){text, strlen(text)});

	classifier->names = budget_reserve(classifier->budget, classifier->names, &classifier->capacity,
									   (Size) code + 1, sizeof(KnownName));
	if (code > known)
		classifier->names[code] = (KnownName){0};
	return &classifier->names[code];
}

static void
learn_field(Classifier *classifier, const Scope *scope, int cluster, const char *text,
			double support)
{
	const ScopeColumn *column;
	KnownName *known;
	FieldName name;

	column = field_name_parse(text, &name) ? scope_find_field(scope, &name) : NULL;
	if (column == NULL || (classifier->column != NULL && !column->is_document))
		return;
	known = enter_name(classifier, &name);
	known->is_field = true;
	known->is_document = column->is_document;
	known->support[cluster] = support;
	classifier->masses[cluster] += support;
	while (name.steps != NIL)
	{
		name.steps = list_delete_last(name.steps);
		known = enter_name(classifier, &name);
		known->has_fields_inside = known->is_document = true;
	}
}

static char *
only_document_column(const Scope *scope)
{
	char *name = NULL;

	for (int i = 0; i < scope->ncolumns; i++)
	{
		if (scope->columns[i].is_document && name != NULL)
			return NULL;
		if (scope->columns[i].is_document)
			name = field_name_format(&(FieldName){scope->columns[i].name, NIL});
	}
	return name;
}

/* Takes ClusterLines.  It lives in the current memory context, and keeps neither argument. */
Classifier *
classifier_create(const Scope *scope, const List *clusters)
{
	Classifier *classifier = palloc0(sizeof(Classifier));
	ListCell *cell;

	classifier->budget = budget_for_call();
	classifier->column = only_document_column(scope);
	classifier->codes = dictionary_create(classifier->budget, DICTIONARY_HASHED, NULL, NULL);
	initStringInfo(&classifier->name);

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

static void visit_value(Classifier *classifier, const JsonbValue *value);

static void
visit_members(Classifier *classifier, const JsonbValue *object)
{
	JsonbIterator *iterator = JsonbIteratorInit(object->val.binary.data);
	StringInfo name = &classifier->name;
	int length = name->len;
	JsonbIteratorToken token;
	JsonbValue inner;

	while ((token = JsonbIteratorNext(&iterator, &inner, true)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY)
		{
			name->len = length;
			field_name_append_step(name, pnstrdup(inner.val.string.val, inner.val.string.len));
		}
		else if (token == WJB_VALUE)
			visit_value(classifier, &inner);
	}
}

/* The recursion goes no deeper than the known fields, whose depth is limited. */
static void
visit_value(Classifier *classifier, const JsonbValue *value)
{
	Code code = dictionary_find_bytes(classifier->codes,
									  (Image){classifier->name.data, classifier->name.len});
	const KnownName *known;

	if (code == NULL_CODE || value->type == jbvNull)
		return;
	known = &classifier->names[code];
	if (known->is_document && is_json_object(value))
	{
		if (known->has_fields_inside)
			visit_members(classifier, value);
	}
	else if (known->is_field)
	{
		classifier->nfields++;
		for (int i = 0; i < classifier->nclusters; i++)
			classifier->shared[i] += known->support[i];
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
	resetStringInfo(&classifier->name);
	jsonb_as_value(document, &value);
	if (classifier->column != NULL)
	{
		appendStringInfoString(&classifier->name, classifier->column);
		visit_value(classifier, &value);
	}
	else if (is_json_object(&value))
		visit_members(classifier, &value);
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
