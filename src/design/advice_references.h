/*
 * advice_references.h
 *	  Advises foreign keys for the references that a constraint can enforce.
 */
#ifndef COD3_ADVICE_REFERENCES_H
#define COD3_ADVICE_REFERENCES_H

#include "design/adviser.h"
#include "design/key_columns.h"
#include "references/reference.h"

extern double score_as_foreign_key(const Reference *reference);
extern bool foreign_key_columns(const Reference *reference, Relation rel, KeyColumns *from,
								KeyColumns *to);
extern char *foreign_key_sql(Relation rel, const KeyColumns *from, Relation target,
							 const KeyColumns *to, bool has_key, bool has_orphans);
extern bool may_read_every_column(Relation rel);
extern ReferenceSearch *find_references_to_advise(List *rels, const Budget *within);
extern void advise_foreign_keys(Adviser *adviser);

#endif
