/*
 * pinned_settings.h
 *	  Fixes the settings that change what an expression means or how it prints.
 */
#ifndef COD3_PINNED_SETTINGS_H
#define COD3_PINNED_SETTINGS_H

extern void set_nested_option(const char *name, const char *value);

/* The caller undoes each of these by passing its result to AtEOXact_GUC. */
extern int pin_output_settings(void);
extern int pin_expression_settings(void);
extern int pin_filter_settings(void);

#endif
