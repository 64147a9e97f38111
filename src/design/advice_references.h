/*
 * advice_references.h
 *	  Advises foreign keys for the references that a constraint can enforce.
 */
#ifndef COD3_ADVICE_REFERENCES_H
#define COD3_ADVICE_REFERENCES_H

#include "design/adviser.h"

extern void advise_foreign_keys(Adviser *adviser);

#endif
