/*
 * hint.h
 *	  Hints that name only the arguments that the user can give.
 */
#ifndef COD3_HINT_H
#define COD3_HINT_H

/* Stands for the function where the work is a monitor's, which cod3_alter narrows. */
#define MONITOR_WORK InvalidOid

extern void hint_note_call(Oid function);
extern Oid hint_called_function(void);

extern bool hint_can_name(Oid function, const char *argument);
extern int hint_ways_out(Oid function, const char *action, const char *ways, const char *setting);
extern int hint_left_out(void);

#endif
