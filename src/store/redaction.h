/*
 * redaction.h
 *	  Keeps from a reader what a stored record holds of columns that have since been dropped.
 *
 * No privilege covers a dropped column, and a role may have been granted the table precisely
 * because the column is gone.  So its values are withheld, and so are the paths inside it, since
 * the keys of a document are data too.  Its own name is not.  Superusers, who can read the private
 * tables, see everything.
 */
#ifndef COD3_REDACTION_H
#define COD3_REDACTION_H

#include "nodes/bitmapset.h"
#include "utils/jsonb.h"

#include "rows/answer.h"

/* NULL stands for one that withholds nothing. */
typedef struct Redaction Redaction;

extern List *column_names(Oid relid, const Bitmapset *attnums);
extern bool columns_were_dropped(Oid relid, const Bitmapset *attnums);

/* These speak for the current user, and so need a closed catalog. */
extern bool record_is_withheld(Oid relid, const Bitmapset *attnums);
extern Redaction *redaction_create(Oid relid, const Bitmapset *attnums, const List *names);

#define REDACTED_FIELDS "the values and paths of dropped columns"

extern void redaction_mention(const char *what);
extern bool redaction_hides_values(const Redaction *redaction, const char *field);
extern bool redaction_hides_name(const Redaction *redaction, const char *field);
extern void redaction_hidden_fields(const Redaction *redaction, const Answer *answer,
									FieldWord *hidden);
extern void redact_answer(const Redaction *redaction, Answer *answer);
extern Jsonb *redact_object(const Redaction *redaction, Jsonb *object);
extern Jsonb *redact_objects(const Redaction *redaction, Jsonb *array, const Bitmapset *positions);

#endif
