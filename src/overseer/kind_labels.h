/*
 * kind_labels.h
 *	  Numbers the values of the field that tells a stream's kinds of row apart.
 */
#ifndef COD3_KIND_LABELS_H
#define COD3_KIND_LABELS_H

#include "overseer/known_fields.h"
#include "overseer/sparse_counts.h"

typedef struct KindLabels
{
	KnownFields *known;
	FieldId field;	   /* NO_FIELD if there is none, or it has had too many values */
	Dictionary *codes; /* by the hash of a value */
	List *values;	   /* as JSON, by their code less one */
} KindLabels;

extern KindLabels kind_labels_create(KnownFields *known, const char *name);
extern Code kind_labels_code(KindLabels *labels, const FlatRow *row);
extern char *kind_labels_json(const KindLabels *labels, const SparseCounts *counts);

#endif
