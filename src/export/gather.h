/*
 * gather.h
 *	  Gathers the model of some tables.
 */
#ifndef COD3_GATHER_H
#define COD3_GATHER_H

#include "export/model.h"

extern Model *gather_model(List *relids, int parts, Budget *budget);

#endif
