/*
 * sample.c
 *	  A sample of the panes' distinct combinations of dimension values, and what it tells.
 *
 * A row is kept if its hash is small enough, so a delete finds exactly what its insert left.  Until
 * the sample first fills, all are kept, and the counts of distinct values are exact.  After that
 * they are scaled up with the estimator of Haas and Stokes that ANALYZE uses, under which an exact
 * dependency still has a strength of exactly 1.
 *
 * The counts are exact for at least 4,096 rows with 131,072 dimension values among them.  Rows of a
 * pane that agree in all dimensions count once, and the panes around the window count too.
 */
#include "compat.h"

#include <math.h>

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "overseer/sample.h"
#include "support/scramble.h"

/* A word is a field's number, above the hash of its value. */
#define HASH_BITS 48

/* A full sample is thinned until it is no fuller than this. */
#define THINNED_LOAD 0.85

Sample
sample_create(Budget *budget)
{
	return (Sample){distinct_rows_create(budget), PG_UINT32_MAX};
}

static double
sampled_share(const Sample *sample)
{
	return (sample->greatest_hash + 1.0) / (PG_UINT32_MAX + 1.0);
}

static void
thin(Sample *sample)
{
	distinct_rows_filter(sample->distinct, NO_PANES, sample->greatest_hash);
	while (distinct_rows_load(sample->distinct) > THINNED_LOAD)
	{
		sample->greatest_hash = sample->greatest_hash / 4 * 3;
		distinct_rows_filter(sample->distinct, NO_PANES, sample->greatest_hash);
	}
}

void
sample_add(Sample *sample, const KnownFields *known, FlatRow *row)
{
	int nwords = 0;
	DistinctKey key;

	for (FieldLeaf *leaf = row->leaves; leaf < row->leaves + row->nleaves; leaf++)
	{
		const KnownField *field = known_field(known, leaf->field);

		if (!field->orders_window && (field->samples_all || leaf->kind == JSON_TYPE_STRING ||
									  leaf->kind == JSON_TYPE_BOOLEAN))
			row->words[nwords++] = (uint64) leaf->field << HASH_BITS |
								   scramble(leaf_key(leaf)->hash) >> (64 - HASH_BITS);
	}

	key = distinct_key(row->pane, row->words, nwords);
	while (key.hash <= sample->greatest_hash)
	{
		DistinctRow *kept = distinct_rows_enter(sample->distinct, &key);

		if (kept != NULL)
		{
			kept->copies += row->copies;
			return;
		}
		thin(sample);
	}
}

void
sample_forget(Sample *sample, PaneRange range)
{
	distinct_rows_filter(sample->distinct, range, sample->greatest_hash);
}

/* Was the sample thinned for many more rows than there are now, or would all of those fit? */
bool
sample_is_too_sparse(const Sample *sample)
{
	double load = distinct_rows_load(sample->distinct);

	return sample->greatest_hash < PG_UINT32_MAX &&
		   (load < 0.125 || load / sampled_share(sample) < 0.7);
}

typedef struct SampleCell
{
	uint64 word;
	int row;
	int code; /* the value's number within its field, from 1 */
} SampleCell;

#define ST_SORT sort_cells
#define ST_ELEMENT_TYPE SampleCell
#define ST_COMPARE(a, b) (((a)->word > (b)->word) - ((a)->word < (b)->word))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* What the estimator needs to know about a sample of values. */
typedef struct Frequencies
{
	int size;
	int distinct;
	int singletons;
} Frequencies;

typedef struct Occurrences
{
	uint64 key;
	int count;
} Occurrences;

struct SampleView
{
	double share;
	int nrows;
	int npanes;
	int *panes;		   /* each row's, counted from the window's first */
	SampleCell *cells; /* by field, and then value */
	int *starts;	   /* of each field's cells */

	/* Scratch space. */
	FieldId loaded; /* the field whose codes are in "codes" */
	int *codes;		/* by row */
	uint64 *keys;	/* by row */
	Occurrences *seen;
	uint32 nseen;
	Frequencies *by_pane;
};

#define foreach_cell(cell, view, field) \
	for (SampleCell *cell = (view)->cells + (view)->starts[field]; \
		 cell < (view)->cells + (view)->starts[(field) + 1]; cell++)

static void
arrange_cells(SampleView *view, int ncells, int nfields)
{
	int at = 0;

	sort_cells(view->cells, ncells);
	for (FieldId field = 0; field <= nfields; field++)
	{
		int code = 0;

		view->starts[field] = at;
		for (; at < ncells && view->cells[at].word >> HASH_BITS == (uint64) field; at++)
		{
			code += code == 0 || view->cells[at].word != view->cells[at - 1].word;
			view->cells[at].code = code;
		}
	}
}

SampleView *
sample_view(const Sample *sample, const KnownFields *known, PaneRange window)
{
	const DistinctRows *distinct = sample->distinct;
	SampleView *view = palloc(sizeof(SampleView));
	int ncells = 0;

	*view = (SampleView){
		.share = sampled_share(sample),
		.npanes = (int) (window.to - window.from),
		.panes = palloc((distinct->nrows + 1) * sizeof(int)),
		.cells = palloc((distinct->nwords + 1) * sizeof(SampleCell)),
		.starts = palloc((known_fields_count(known) + 1) * sizeof(int)),
		.loaded = NO_FIELD,
		.codes = palloc0((distinct->nrows + 1) * sizeof(int)),
		.keys = palloc((distinct->nrows + 1) * sizeof(uint64)),
		.nseen = pg_nextpower2_32(distinct->nrows * 2 + 2),
	};
	view->seen = palloc(view->nseen * sizeof(Occurrences));
	view->by_pane = palloc((view->npanes + 1) * sizeof(Frequencies));

	for (const DistinctRow *row = distinct->rows; row < distinct->rows + distinct->nrows; row++)
	{
		if (row->copies <= 0 || !range_has_pane(window, row->key.pane))
			continue;
		for (int i = 0; i < row->key.nwords; i++)
			view->cells[ncells++] = (SampleCell){row->key.words[i], view->nrows};
		view->panes[view->nrows++] = (int) (row->key.pane - window.from);
	}
	arrange_cells(view, ncells, known_fields_count(known));
	return view;
}

/* Does the sample have all rows, so that its figures are exact? */
bool
sample_view_is_whole(const SampleView *view)
{
	return view->share == 1;
}

/* Does a field have at least two values, not counting NULL? */
bool
sample_shows_variety(const SampleView *view, FieldId field)
{
	int end = view->starts[field + 1];

	return end > view->starts[field] && view->cells[end - 1].code > 1;
}

/* Notes a value that has now been seen "count" times. */
static inline void
note_occurrence(Frequencies *frequencies, int count)
{
	frequencies->size++;
	frequencies->distinct += count == 1;
	frequencies->singletons += (count == 1) - (count == 2);
}

static double
estimate_distinct(const SampleView *view, const Frequencies *frequencies)
{
	if (frequencies->size == 0)
		return 0;
	return frequencies->distinct /
		   (1 - (1 - view->share) * frequencies->singletons / frequencies->size);
}

static void
load_codes(SampleView *view, FieldId field)
{
	if (view->loaded == field)
		return;
	if (view->loaded != NO_FIELD)
		foreach_cell(cell, view, view->loaded)
			view->codes[cell->row] = 0;
	foreach_cell(cell, view, field)
		view->codes[cell->row] = cell->code;
	view->loaded = field;
}

/*
 * Returns distinct(lhs) / distinct(lhs, rhs) over the rows that have both fields, or 0 if none has.
 * Calls are quickest when those with the same right side come one after another.
 */
double
sample_strength(SampleView *view, FieldId lhs, FieldId rhs)
{
	Frequencies values = {0};
	Frequencies pairs = {0};
	Occurrences left = {0};

	load_codes(view, rhs);
	foreach_cell(cell, view, lhs)
		view->seen[view->codes[cell->row]].key = 0;
	foreach_cell(cell, view, lhs)
	{
		Occurrences *right = &view->seen[view->codes[cell->row]];

		if (view->codes[cell->row] == 0)
			continue;
		if (left.key != (uint64) cell->code)
			left = (Occurrences){cell->code};
		if (right->key != left.key)
			*right = (Occurrences){left.key};
		note_occurrence(&values, ++left.count);
		note_occurrence(&pairs, ++right->count);
	}
	return pairs.size > 0
			   ? fmin(1, estimate_distinct(view, &values) / estimate_distinct(view, &pairs))
			   : 0;
}

static int
count_occurrence(SampleView *view, uint64 key)
{
	uint32 at = (uint32) key & (view->nseen - 1);

	while (view->seen[at].count != 0 && view->seen[at].key != key)
		at = (at + 1) & (view->nseen - 1);
	view->seen[at].key = key;
	return ++view->seen[at].count;
}

/* Returns how many groups the fields form in the pane that has most. */
double
sample_groups(SampleView *view, const FieldId *fields, int nfields)
{
	Frequencies all = {0};
	double most = 0;

	memset(view->keys, 0, view->nrows * sizeof(uint64));
	for (int i = 0; i < nfields; i++)
		foreach_cell(cell, view, fields[i])
			view->keys[cell->row] += scramble(cell->word);

	memset(view->seen, 0, view->nseen * sizeof(Occurrences));
	memset(view->by_pane, 0, view->npanes * sizeof(Frequencies));
	for (int row = 0; row < view->nrows; row++)
		note_occurrence(&view->by_pane[view->panes[row]],
						count_occurrence(view, view->keys[row] + scramble(view->panes[row])));
	for (int pane = 0; pane < view->npanes; pane++)
		most = fmax(most, estimate_distinct(view, &view->by_pane[pane]));
	if (sample_view_is_whole(view))
		return most;

	/* One pane's part of the sample may be too small to show that its values repeat. */
	memset(view->seen, 0, view->nseen * sizeof(Occurrences));
	for (int row = 0; row < view->nrows; row++)
		note_occurrence(&all, count_occurrence(view, view->keys[row]));
	return ceil(fmin(most, estimate_distinct(view, &all)));
}
