/*
 * foreign_key_rule.h
 *	  The rule "foreign key": another table has every value of some fields.
 */
#ifndef COD3_FOREIGN_KEY_RULE_H
#define COD3_FOREIGN_KEY_RULE_H

#include "references/orphan_spill.h"

typedef struct ForeignKeyChecker
{
	RuleChecker base;
	OrphanCounter *counter;
	OrphanSpill *spill; /* NULL unless the counts may spill */
	bool has_parent;	/* has the counter got the parent's rows? */
	Code first_shown;	/* less one, in the last evidence */
} ForeignKeyChecker;

extern void foreign_key_read_parent(ForeignKeyChecker *checker);

#endif
