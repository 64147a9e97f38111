/*
 * coreset.h
 *	  Gathers rows with similar schemas in a bounded number of buckets, with counts for each pane.
 */
#ifndef COD3_CORESET_H
#define COD3_CORESET_H

#include "overseer/distinct_rows.h"
#include "overseer/kind_labels.h"

#define MAX_BUCKETS 200
#define SIGNATURE_SIZE 16

/* The MinHash values of a schema. */
typedef struct Signature
{
	uint16 least[SIGNATURE_SIZE];
} Signature;

typedef struct Bucket
{
	PaneMap parts;		/* of SparseCounts of fields */
	PaneMap labels;		/* the same for the codes of KindLabels, if they have a field */
	int cluster;		/* the number of the one that it was last put in, or 0 */
	int former_cluster; /* the same at the end of the last slide */
} Bucket;

typedef struct Coreset
{
	Budget *budget;
	KindLabels labels;
	bool has_new_bucket; /* the caller clears it */
	int nbuckets;
	Bucket *buckets[MAX_BUCKETS];
	Signature signatures[MAX_BUCKETS];

	/* The distinct schemas, each tagged with its bucket, and the panes that have others too. */
	DistinctRows *schemas;
	PaneMap overflowed;
} Coreset;

extern Coreset *coreset_create(Budget *budget, KindLabels labels);
extern bool coreset_add(Coreset *coreset, const KnownFields *known, FlatRow *row);
extern void coreset_forget(Coreset *coreset, PaneRange range);
extern SparseCounts bucket_counts(const Bucket *bucket, PaneRange range);

/* Tells which fields go together in one window.  It lives in the current memory context. */
typedef struct Coverage Coverage;

extern Coverage *coverage_create(const Coreset *coreset, const KnownFields *known,
								 PaneRange window);
extern double coverage_rows(const Coverage *coverage, const FieldId *fields, int nfields);

#endif
