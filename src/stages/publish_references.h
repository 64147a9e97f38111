/*
 * publish_references.h
 *	  Judges and publishes the references among tables whose stages are at one snapshot.
 */
#ifndef COD3_PUBLISH_REFERENCES_H
#define COD3_PUBLISH_REFERENCES_H

#include "kept/kept_table.h"
#include "store/definition.h"

typedef struct ReferenceMember
{
	const Definition *definition;
	KeptTable *table;
} ReferenceMember;

typedef struct ReferenceRound
{
	Budget *budget;
	List *members;					/* their tables and definitions are locked */
	const bytea *exported_snapshot; /* their snapshot, if cod3_verify wants it */
	int64 written;					/* the result: about how many bytes */
} ReferenceRound;

extern bool publish_references(ReferenceRound *round);
extern void references_committed(void);
extern void references_follow_settings(void);

#endif
