/*
 * number_sample.h
 *	  Tells whether a number is like some others in size.
 */
#ifndef COD3_NUMBER_SAMPLE_H
#define COD3_NUMBER_SAMPLE_H

typedef struct NumberSample
{
	double *numbers;
	int count;
} NumberSample;

/* The other functions need a sample that is sorted. */
extern void sample_sort(NumberSample *sample);
extern double sample_median(const NumberSample *sample);
extern bool is_near_sample(const NumberSample *sample, double number);
extern bool is_typical_of_sample(const NumberSample *sample, double number);

#endif
