/*
 * history_log.h
 *	  What changed at each of a monitor's publications: the table cod3.history.
 *
 * An entry holds only differences.  The present answer is published whole, and the past is found
 * by undoing entries from the newest back.  That is why old entries can simply be dropped; the
 * last to go is kept as a stub, which marks how far back the history reaches.
 */
#ifndef COD3_HISTORY_LOG_H
#define COD3_HISTORY_LOG_H

#include "datatype/timestamp.h"
#include "lib/stringinfo.h"

#include "store/published_answer.h"

/* Stored, so never renumbered.  In the order of change_names. */
typedef enum Change
{
	CHANGE_GAINED,
	CHANGE_VIOLATED,
	CHANGE_GENERALIZED,
	CHANGE_REMOVED,
	NUM_CHANGES
} Change;

extern const char *const change_names[];

/* A change of schema is stored as so many strings: field, change, old type and new type. */
#define SCHEMA_CHANGE_PARTS 4

/* An entry being written. */
typedef struct Draft
{
	StringInfoData changes;
	int64 nchanges;
	StringInfoData evidence; /* the elements of a JSON array */
	uint32 nevidence;
	List *schema_changes; /* SCHEMA_CHANGE_PARTS C strings for each */
} Draft;

extern void draft_begin(Draft *draft);
extern uint32 draft_add_evidence(Draft *draft, const char *json);
extern void draft_add_change(Draft *draft, Change change, const Answer *answer, bool former_fields,
							 const FieldWord *lhs, int rhs, uint32 evidence);
extern void draft_add_schema_change(Draft *draft, const char *field, const char *old_type,
									const char *new_type);

/* These need an open catalog. */
extern int64 history_append(const Definition *definition, Draft *draft,
							const PublishedAnswer *before, PublishedAnswer *after);
extern void history_prune(const Definition *definition);
extern void history_delete_all(const Definition *definition);

#endif
