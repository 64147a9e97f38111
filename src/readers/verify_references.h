/*
 * verify_references.h
 *	  Compares the published references of one table with those that a call would find.
 */
#ifndef COD3_VERIFY_REFERENCES_H
#define COD3_VERIFY_REFERENCES_H

#include "store/definition.h"

extern List *verify_references(const Definition *definition);

#endif
