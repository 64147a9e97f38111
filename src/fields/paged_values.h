/*
 * paged_values.h
 *	  Strings of bytes numbered from 1, in paged arrays, which can be found again by their hashes.
 */
#ifndef COD3_PAGED_VALUES_H
#define COD3_PAGED_VALUES_H

#include "fields/image.h"
#include "spill/pager.h"

typedef struct PagedValues PagedValues;

typedef bool (*ImageTest)(void *arg, Image stored);

extern PagedValues *paged_values_create(Pager *pager);
extern uint32 paged_values_count(const PagedValues *values);
extern uint32 paged_values_add(PagedValues *values, Image image, uint32 hash);
extern Image paged_values_get(PagedValues *values, uint32 number);
extern uint32 paged_values_find(PagedValues *values, uint32 hash, ImageTest matches, void *arg);

#endif
