/*
 * repair.h
 *	  A suggested repair as text, the way that it is returned and logged.
 */
#ifndef COD3_REPAIR_H
#define COD3_REPAIR_H

typedef struct Repair
{
	char *row_key; /* JSON */
	char *field;
	char *found;
	char *suggested;
	double confidence;
	char *rule;
	char *change; /* the UPDATE, from SET on */
} Repair;

#endif
