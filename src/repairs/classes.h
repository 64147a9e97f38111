/*
 * classes.h
 *	  Bleach's equivalence classes: the cells of a field that its rules, together, want equal.
 */
#ifndef COD3_CLASSES_H
#define COD3_CLASSES_H

#include "repairs/rulebook.h"

typedef struct Classes Classes;

extern Classes *classes_create(Sheet *sheet, const Rulebook *book);
extern Vote classes_vote(const Classes *classes, int field, RowId row);

#endif
