/*
 * loss.h
 *	  Tells users why changes were dropped.
 */
#ifndef COD3_LOSS_H
#define COD3_LOSS_H

#include "pool/shared.h"

extern const char *loss_message(Loss loss);
extern const char *loss_hint(Loss loss);

#endif
