/*
 * key_probe.h
 *	  Gathers some keys, and reads the rows that have them through an index.
 */
#ifndef COD3_KEY_PROBE_H
#define COD3_KEY_PROBE_H

#include "rules/key_index.h"
#include "window/window.h"

typedef struct KeyProbe
{
	const KeyIndex *index;
	int nkeys;
	Size bytes;

	/* The index's only key and the values sought there, where those can form an array. */
	int sole_field;
	List *values;

	List *alternatives; /* a condition for each other key */
} KeyProbe;

/* These leak into the current memory context, where the values must lie too. */
extern KeyProbe key_probe_begin(const KeyIndex *index);
extern void key_probe_add(KeyProbe *probe, List *const *values);
extern bool key_probe_is_full(const KeyProbe *probe);
extern void key_probe_read(const KeyProbe *probe, const TableReader *reader);

extern Const *key_constant(const KeyIndex *index, int field, Datum value);

#endif
