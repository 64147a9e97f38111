/*
 * repair.h
 *	  A suggested repair as text, the way that it is returned and logged.
 */
#ifndef COD3_REPAIR_H
#define COD3_REPAIR_H

typedef enum RepairKind
{
	REPAIR_SPELLING,	/* the same word, spelt as other rows spell it */
	REPAIR_FORMAT,		/* the same value, written as its field writes values */
	REPAIR_PLACEHOLDER, /* NULL for what stands for no value */
	REPAIR_MISSING,		/* a value where there is none */
	REPAIR_VALUE,		/* another value */
	NUM_REPAIR_KINDS
} RepairKind;

/* Their names, and then NULL. */
extern const char *const repair_kind_names[NUM_REPAIR_KINDS + 1];

/* A set of kinds has the bit 1 << kind for each. */
typedef int RepairKinds;

/* The user has named no kinds.  This has more bits than the set of all five. */
#define ANY_REPAIR_KIND (~0)

typedef struct Repair
{
	char *row_key; /* JSON */
	char *field;
	char *found;
	char *suggested;
	double confidence;
	char *rule;	  /* NULL if it needs none */
	char *change; /* the UPDATE, from SET on */
	char *kind;
} Repair;

#endif
