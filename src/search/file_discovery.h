/*
 * file_discovery.h
 *	  Finds the dependencies and keys of a source's rows, however many there are.
 */
#ifndef COD3_FILE_DISCOVERY_H
#define COD3_FILE_DISCOVERY_H

#include "coded/row_file.h"
#include "rows/source.h"

extern SetList *file_left_sides(Budget *budget, RowFile *rows, const DiscoveryOptions *options);
extern Answer *source_discover(Source *source, const DiscoveryOptions *options);

#endif
