/*
 * verdict_expiry.h
 *	  Withdraws the published verdicts of tables whose rounds have stopped concluding.
 */
#ifndef COD3_VERDICT_EXPIRY_H
#define COD3_VERDICT_EXPIRY_H

extern void withdraw_expired_verdicts(void);

#endif
