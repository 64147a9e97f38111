/*
 * sample.h
 *	  A sample of the panes' distinct combinations of dimension values, and what it tells.
 */
#ifndef COD3_SAMPLE_H
#define COD3_SAMPLE_H

#include "overseer/distinct_rows.h"
#include "overseer/known_fields.h"

typedef struct Sample
{
	DistinctRows *distinct;
	uint32 greatest_hash; /* of the rows that are kept */
} Sample;

extern Sample sample_create(Budget *budget);
extern void sample_add(Sample *sample, const KnownFields *known, FlatRow *row);
extern void sample_forget(Sample *sample, PaneRange range);
extern bool sample_is_too_sparse(const Sample *sample);

/* The sample of one window, arranged by field.  It lives in the current memory context. */
typedef struct SampleView SampleView;

extern SampleView *sample_view(const Sample *sample, const KnownFields *known, PaneRange window);
extern bool sample_view_is_whole(const SampleView *view);
extern bool sample_shows_variety(const SampleView *view, FieldId field);
extern double sample_strength(SampleView *view, FieldId lhs, FieldId rhs);
extern double sample_groups(SampleView *view, const FieldId *fields, int nfields);

#endif
