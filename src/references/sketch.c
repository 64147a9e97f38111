/*
 * sketch.c
 *	  Sums up the hashes of a field's values in bounded memory.
 *
 * This is distinct sampling (Gibbons, 2001): the hashes below a limit are kept with their counts,
 * and whenever they are too many the limit is halved.
 */
#include "compat.h"

#include <math.h>

#include "references/reference_weights.h"
#include "references/sketch.h"

#define MAX_KEPT 1024
#define MAX_SAMPLE 256

/* After each so many values, a field stops being spooled if it is plainly no key. */
#define CHECK_INTERVAL 4096

struct Sketch
{
	Budget *scratch;
	Budget *lasting;
	ByteFile *spool_file; /* NULL if no spool is wanted, or no longer */
	RecordSpool *spool;	  /* NULL while every hash is kept */
	Dictionary *kept;
	SampledValue *values; /* by code */
	Size capacity;
	int halvings;
	int64 nvalues;
};

Sketch *
sketch_create(Budget *scratch, Budget *lasting, ByteFile *spool_file)
{
	Sketch *sketch = budget_resize(scratch, NULL, sizeof(Sketch));

	*sketch = (Sketch){scratch, lasting, spool_file, NULL,
					   dictionary_create(scratch, DICTIONARY_WORDS, NULL, NULL)};
	return sketch;
}

/* Starts with a limit that has been halved so often, for so many values in all. */
Sketch *
sketch_resume(Budget *scratch, Budget *lasting, int halvings, int64 nvalues)
{
	Sketch *sketch = sketch_create(scratch, lasting, NULL);

	sketch->halvings = halvings;
	sketch->nvalues = nvalues;
	return sketch;
}

int
sketch_halvings(const Sketch *sketch)
{
	return sketch->halvings;
}

static inline uint64
limit_of(const Sketch *sketch)
{
	return PG_UINT64_MAX >> sketch->halvings;
}

bool
sketch_wants(const Sketch *sketch, uint64 hash)
{
	return hash <= limit_of(sketch);
}

static double
estimate_distinct(const Sketch *sketch)
{
	return Min(ldexp(dictionary_size(sketch->kept), sketch->halvings), (double) sketch->nvalues);
}

/* The counts show any repetition that is widespread, and the estimate that of a few values. */
static double
estimate_uniqueness(const Sketch *sketch)
{
	Code nkept = dictionary_size(sketch->kept);
	double occurrences = 0;

	if (nkept == 0)
		return 0;
	for (Code code = 1; code <= nkept; code++)
		occurrences += (double) sketch->values[code].count;
	return Min(nkept / occurrences,
			   ESTIMATE_SLACK * estimate_distinct(sketch) / (double) sketch->nvalues);
}

static inline void
write_hash(Sketch *sketch, uint64 hash)
{
	record_spool_add(sketch->spool, &hash, sizeof(hash));
}

/* Writes out the hashes so far, which must all have been kept. */
static void
start_spool(Sketch *sketch)
{
	sketch->spool = record_spool_create(sketch->lasting, sketch->spool_file);
	for (Code code = 1; code <= dictionary_size(sketch->kept); code++)
		write_hash(sketch, dictionary_word(sketch->kept, code));
}

static void
stop_spooling_if_no_key(Sketch *sketch)
{
	if (estimate_uniqueness(sketch) >= MIN_SPOOLED_UNIQUENESS)
		return;
	if (sketch->spool != NULL)
		record_spool_flush(sketch->spool);
	sketch->spool_file = NULL;
	sketch->spool = NULL;
}

static void
halve(Sketch *sketch)
{
	Code new_codes[MAX_KEPT + 1] = {NULL_CODE};
	Code nkept = 0;

	stop_spooling_if_no_key(sketch);
	if (sketch->halvings++ == 0 && sketch->spool_file != NULL)
		start_spool(sketch);
	for (Code code = 1; code <= MAX_KEPT; code++)
		if (dictionary_word(sketch->kept, code) <= limit_of(sketch))
		{
			new_codes[code] = ++nkept;
			sketch->values[nkept] = sketch->values[code];
		}
		else if (sketch->values[code].text != NULL)
			pfree(unconstify(char *, sketch->values[code].text));
	dictionary_recode(sketch->kept, new_codes, lengthof(new_codes));
}

static const char *
copy_text(Budget *budget, Image text)
{
	char *copy = budget_resize(budget, NULL, text.length + 1);

	copy[text.length] = '\0';
	return memcpy(copy, text.bytes, text.length);
}

void
sketch_add_sampled(Sketch *sketch, const HashedValue *value, int64 copies)
{
	uint64 hash = value->hash;
	Code fresh = dictionary_size(sketch->kept) + 1;
	Code code = dictionary_code_word(sketch->kept, hash);

	if (code == fresh)
	{
		sketch->values = budget_reserve(sketch->scratch, sketch->values, &sketch->capacity,
										code + 1, sizeof(SampledValue));
		sketch->values[code] = (SampledValue){hash, 0, value->integer, NULL, value->is_integer};
	}
	sketch->values[code].count += copies;
	if (value->text.bytes != NULL && sketch->values[code].text == NULL)
		sketch->values[code].text = copy_text(sketch->scratch, value->text);
	while (dictionary_size(sketch->kept) == MAX_KEPT)
		halve(sketch);
}

void
sketch_add(Sketch *sketch, const HashedValue *value)
{
	sketch->nvalues++;
	if (sketch->spool != NULL)
	{
		write_hash(sketch, value->hash);
		if (sketch->nvalues % CHECK_INTERVAL == 0)
			stop_spooling_if_no_key(sketch);
	}
	if (sketch_wants(sketch, value->hash))
		sketch_add_sampled(sketch, value, 1);
}

#define ST_SORT sort_by_hash
#define ST_ELEMENT_TYPE SampledValue
#define ST_COMPARE(a, b) (((a)->hash > (b)->hash) - ((a)->hash < (b)->hash))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
take_sample(const Sketch *sketch, SketchSummary *summary)
{
	int nkept = (int) dictionary_size(sketch->kept);
	SampledValue *sorted = budget_resize(sketch->scratch, NULL, (nkept + 1) * sizeof(SampledValue));

	for (int i = 0; i < nkept; i++)
		sorted[i] = sketch->values[i + 1];
	sort_by_hash(sorted, nkept);
	summary->nsample = Min(nkept, MAX_SAMPLE);
	summary->sample = budget_resize(sketch->lasting, NULL, (summary->nsample + 1) * sizeof(uint64));
	for (int i = 0; i < summary->nsample; i++)
		summary->sample[i] = sorted[i].hash;
	summary->sample_limit = nkept > MAX_SAMPLE ? sorted[MAX_SAMPLE - 1].hash : limit_of(sketch);

	summary->nvalues = Min(nkept, MAX_SAMPLED_VALUES);
	summary->values =
		budget_resize(sketch->lasting, NULL, (summary->nvalues + 1) * sizeof(SampledValue));
	for (int i = 0; i < summary->nvalues; i++)
	{
		summary->values[i] = sorted[i];
		if (sorted[i].text != NULL)
			summary->values[i].text = copy_text(sketch->lasting, cstring_image(sorted[i].text));
	}
	pfree(sorted);
}

SketchSummary
sketch_finish(Sketch *sketch)
{
	SketchSummary summary = {.distinct = estimate_distinct(sketch),
							 .uniqueness = estimate_uniqueness(sketch)};

	take_sample(sketch, &summary);
	summary.needs_all = summary.uniqueness >= FEW_REPEATS;
	if (summary.needs_all && sketch->spool_file != NULL)
	{
		if (sketch->spool == NULL)
			start_spool(sketch);
		summary.all = sketch->spool;
	}
	if (sketch->spool != NULL)
		record_spool_flush(sketch->spool);
	return summary;
}

/* Estimates the share of one field's distinct values that another has; -1 if it cannot. */
double
summary_containment(const SketchSummary *part, const SketchSummary *whole)
{
	int tried = 0;
	int found = 0;

	for (int j = 0; tried < part->nsample && part->sample[tried] <= whole->sample_limit; tried++)
	{
		while (j < whole->nsample && whole->sample[j] < part->sample[tried])
			j++;
		found += j < whole->nsample && whole->sample[j] == part->sample[tried];
	}
	return tried > 0 ? (double) found / tried : -1;
}
