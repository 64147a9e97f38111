/*
 * support_spool.h
 *	  Sets rows aside until it is known which fields have enough support.
 */
#ifndef COD3_SUPPORT_SPOOL_H
#define COD3_SUPPORT_SPOOL_H

#include "rows/encoder.h"

typedef struct SupportSpool SupportSpool;

extern SupportSpool *support_spool_create(Encoder *encoder);
extern RowSink support_spool_sink(SupportSpool *spool);
extern void support_spool_drain(SupportSpool *spool, RowSink sink);

#endif
