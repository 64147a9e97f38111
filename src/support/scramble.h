/*
 * scramble.h
 *	  Turns a 64-bit word into a hash.
 */
#ifndef COD3_SCRAMBLE_H
#define COD3_SCRAMBLE_H

/* SplitMix64's finalizer: a bijection in which each output bit depends on all input bits. */
static inline uint64
scramble(uint64 word)
{
	word = (word ^ (word >> 30)) * UINT64CONST(0xBF58476D1CE4E5B9);
	word = (word ^ (word >> 27)) * UINT64CONST(0x94D049BB133111EB);
	return word ^ (word >> 31);
}

#endif
