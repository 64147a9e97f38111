/*
 * channel.h
 *	  Names the stream of changes that one worker takes from one table.
 */
#ifndef COD3_CHANNEL_H
#define COD3_CHANNEL_H

/* A table of the current database, and how its changes are captured.  It may have both kinds. */
typedef struct Channel
{
	Oid relid;
	bool logical;
} Channel;

#endif
