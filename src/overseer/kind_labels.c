/*
 * kind_labels.c
 *	  Numbers the values of the field that tells a stream's kinds of row apart.
 */
#include "compat.h"

#include "overseer/kind_labels.h"

/* The overseer's memory must not grow with its rows, so past these no kinds are reported. */
#define MAX_LABELS 2000
#define MAX_LABEL_BYTES 1000

typedef struct LabelCount
{
	const char *value;
	int64 count;
} LabelCount;

/* The field's name may be NULL.  No row may have come yet. */
KindLabels
kind_labels_create(KnownFields *known, const char *name)
{
	FieldName parsed;

	if (name == NULL || !field_name_parse(name, &parsed))
		return (KindLabels){known, NO_FIELD};
	return (KindLabels){known, known_fields_enter(known, &parsed),
						dictionary_create(known->budget, DICTIONARY_WORDS, NULL, NULL)};
}

static void
add_label(KindLabels *labels, const FieldLeaf *leaf)
{
	StringInfo json = makeStringInfo();
	MemoryContext caller;

	leaf_append_json(json, leaf);
	if (list_length(labels->values) == MAX_LABELS || json->len > MAX_LABEL_BYTES)
	{
		labels->field = NO_FIELD;
		return;
	}
	caller = MemoryContextSwitchTo(labels->known->budget->context);
	labels->values = lappend(labels->values, pstrdup(json->data));
	MemoryContextSwitchTo(caller);
}

/* NULL_CODE if the row has no value.  May leak into the current memory context. */
Code
kind_labels_code(KindLabels *labels, const FlatRow *row)
{
	FieldLeaf *leaf = flat_row_leaf(row, labels->field);
	Code code;

	if (leaf == NULL)
		return NULL_CODE;
	code = dictionary_code_word(labels->codes, leaf_key(leaf)->hash);
	if (code > (Code) list_length(labels->values))
		add_label(labels, leaf);
	return code;
}

static int
compare_counts(const void *a, const void *b)
{
	const LabelCount *left = a;
	const LabelCount *right = b;

	if (left->count != right->count)
		return left->count < right->count ? 1 : -1;
	return strcmp(left->value, right->value);
}

/* Writes counts of codes as cod3_schema writes top_values, the commonest first. */
char *
kind_labels_json(const KindLabels *labels, const SparseCounts *counts)
{
	LabelCount *order = palloc((counts->size + 1) * sizeof(LabelCount));
	StringInfo json = makeStringInfo();
	int size = 0;

	foreach_count(entry, counts)
		if (entry->count > 0)
			order[size++] = (LabelCount){
				entry->key != NULL_CODE ? list_nth(labels->values, (int) entry->key - 1) : "null",
				entry->count};
	qsort(order, size, sizeof(LabelCount), compare_counts);
	appendStringInfoChar(json, '[');
	for (int i = 0; i < size; i++)
		appendStringInfo(json, "%s{\"value\":%s,\"count\":%lld}", i > 0 ? "," : "", order[i].value,
						 (long long) order[i].count);
	appendStringInfoChar(json, ']');
	return json->data;
}
