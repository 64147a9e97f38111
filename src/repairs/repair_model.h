/*
 * repair_model.h
 *	  All that is known for repairing a table: its rules, their counts, and what may change.
 */
#ifndef COD3_REPAIR_MODEL_H
#define COD3_REPAIR_MODEL_H

#include "repairs/rule_exceptions.h"
#include "rules/rule_choice.h"

/* What a repair may do to a field. */
typedef enum AllowedChange
{
	ALLOW_NOTHING,
	ALLOW_REPLACE, /* change a value */
	ALLOW_FILL	   /* that, or put one in place of a NULL */
} AllowedChange;

typedef struct RepairModel
{
	Budget *budget;
	const Encoder *encoder;
	int nfields;
	AllowedChange *allowed_changes; /* by field */
	RepairRule *rules;				/* in the order of their right sides */
	int nrules;
	FieldSurvey *survey;
	Conflicts conflicts;
} RepairModel;

typedef struct RepairModelOptions
{
	RuleChoice choice;
	DiscoveryOptions discovery;		/* for the choice by relevance */
	const Bitmapset *fixed_columns; /* by attribute number: those that no repair may change */
} RepairModelOptions;

extern RepairModel *repair_model_create(Budget *budget, CodedTable *table,
										const RepairModelOptions *options);
extern void repair_model_count(RepairModel *model, const Code *row, int64 copies);

#endif
