/*
 * migration.h
 *	  The steps that bring a relation's rows into a normal form, in order and with their reasons.
 */
#ifndef COD3_MIGRATION_H
#define COD3_MIGRATION_H

#include "design/normal_form.h"

typedef struct MigrationStep
{
	const char *name; /* as SQL */
	const char *role;
	const char *reason;
	const char *statement;
} MigrationStep;

extern List *plan_migration(Source *source, const char *target, double max_error);

#endif
