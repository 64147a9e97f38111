/*
 * key_aptitude.h
 *	  What a field's name, type and values say about its fitness to be a key.
 */
#ifndef COD3_KEY_APTITUDE_H
#define COD3_KEY_APTITUDE_H

#include "repairs/coded_reading.h"

typedef struct KeyJudge KeyJudge;

/* How well a field would serve as a key, the worst first. */
typedef enum KeyAptitude
{
	APT_NONE,	/* a measurement, a moment, a truth value or prose names nothing */
	APT_PERIOD, /* a day of the month or the like, which comes round again */
	APT_DATE,
	APT_PLAIN,
	APT_SERIAL,	   /* it counts from about one */
	APT_LABEL,	   /* it is called a code or a number */
	APT_IDENTIFIER /* it is called an identifier or a key */
} KeyAptitude;

extern KeyJudge *key_judge_create(const CodedTable *table, const CodedReading *reading);
extern KeyAptitude key_aptitude(KeyJudge *judge, int field);
extern bool key_is_named(const KeyJudge *judge, const List *key);
extern bool suggests_entity(KeyJudge *judge, const List *key, int field);
extern bool values_read_alike(const KeyJudge *judge, int field, Code code, int other_field,
							  Code other_code);
extern bool is_named_after(const KeyJudge *judge, int field, const List *key);
extern char *name_of_entity(const KeyJudge *judge, int field);

#endif
