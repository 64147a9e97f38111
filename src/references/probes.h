/*
 * probes.h
 *	  Estimates how many of a field's values a key has, without reading a table.
 */
#ifndef COD3_PROBES_H
#define COD3_PROBES_H

#include "references/reference.h"

/* How many made-up integers are looked up beside a field's own. */
#define MAX_DECOYS 32

/* The sampled values of a field, as they are or less a prefix. */
typedef struct Probes
{
	ValueSpread spread;
	const SampledValue *values;
	int count;
	Code codes[MAX_SAMPLED_VALUES];
	int ndecoys;
	Code decoys[MAX_DECOYS];
} Probes;

/* The probes of all fields, and which of them one key has. */
typedef struct ProbeIndex
{
	Budget *budget;
	Dictionary *hashes;
	const Attribute **found_in; /* by code, the last field that had it */
	const Attribute *loaded;
} ProbeIndex;

extern ProbeIndex probe_index_create(Budget *budget);
extern void probe_index_add(ProbeIndex *index, Probes *probes, ValueSpread spread,
							const SampledValue *values, int count);
extern void probe_index_load(ProbeIndex *index, const Attribute *key);
extern void probe_index_match(const ProbeIndex *index, const Probes *probes, Evidence *evidence);
extern void probe_index_free(ProbeIndex *index);

#endif
