/*
 * rulebook.h
 *	  The rules that rows are repaired by, each with its counts and the trust it has earned.
 */
#ifndef COD3_RULEBOOK_H
#define COD3_RULEBOOK_H

#include "repairs/sheet.h"
#include "rules/rule_choice.h"

typedef enum RuleOrigin
{
	RULE_GIVEN,		 /* whatever breaks it is wrong */
	RULE_DISCOVERED, /* only what breaks it the way that accidents do is wrong */
	RULE_OF_REPORTS	 /* its groups are reports of one thing, by sources that share mistakes */
} RuleOrigin;

/* A thing, such as a customer, to whose rows a rule does not apply. */
typedef struct Exemption
{
	int field;
	Code value;
} Exemption;

#define MAX_EXEMPTIONS 32

typedef struct RepairRule
{
	CodedRule rule;
	RuleOrigin kind;
	double strength; /* from 0 to 1: how well it predicts */
	double scatter;	 /* from 0 to 1: how much its exceptions look like accidents */
	GroupCounter *counter;

	/* As of the rulebook's making.  Only the rows of groups that have a leader count. */
	double rows;
	double dissent_rate;
	Size nvalues;
	uint32 *dissent; /* by value: its rows in groups that another value leads */
	uint32 *led;	 /* and those in groups that it leads */
	double gaps;	 /* from 0 to 1: how much its NULLs look like omissions */
	double habit;	 /* from 0 to 1: how much it looks like a mere tendency */
	Exemption exemptions[MAX_EXEMPTIONS];
	int nexemptions;
} RepairRule;

/* What a repair may do to a field. */
typedef enum Latitude
{
	LATITUDE_NONE,
	LATITUDE_REPLACE,
	LATITUDE_FILL /* as well as replace */
} Latitude;

typedef struct Rulebook
{
	Budget *budget;
	const Encoder *encoder;
	int nfields;
	Latitude *latitudes;
	RepairRule *rules; /* in the order of their right sides */
	int nrules;
	bool *suspects; /* by row of the sheet, and as short-lived: does it break any rule? */
} Rulebook;

typedef struct RulebookOptions
{
	RuleChoice choice;
	DiscoveryOptions discovery;		/* for the paper's choice */
	const Bitmapset *fixed_columns; /* by attribute number: those that no repair may change */
} RulebookOptions;

extern Rulebook *rulebook_create(Budget *budget, Sheet *sheet, const RulebookOptions *options);
extern void rulebook_count(Rulebook *book, const Code *row, int64 copies);

/* audit.c */
extern void audit_rules(Rulebook *book, Sheet *sheet);
extern double rule_isolation(const RepairRule *rule, Code value, const Vote *vote);
extern bool rule_exempts(const RepairRule *rule, const Code *row);

/* selection.c */
extern List *select_rules(Sheet *sheet);

/* Does it lead some group of several rows? */
static inline bool
value_is_established(const RepairRule *rule, Code value)
{
	return value < rule->nvalues && rule->led[value] > 0;
}

#endif
