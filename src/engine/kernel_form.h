/*
 * kernel_form.h
 *	  Which vector instructions the inner loops may use.
 *
 * A function that uses them carries a target attribute and is chosen at run time.  So no file needs
 * a special compiler flag, and the library loads on any processor.
 */
#ifndef COD3_KERNEL_FORM_H
#define COD3_KERNEL_FORM_H

#if defined(__x86_64__) && defined(__GNUC__)
#define HAVE_VECTOR_KERNELS
#define AVX2 __attribute__((target("avx2,popcnt")))
#define AVX512 __attribute__((target("avx512f,popcnt")))
#endif

typedef enum KernelForm
{
	KERNELS_PORTABLE,
	KERNELS_AVX2,
	KERNELS_AVX512
} KernelForm;

/* This processor runs the result, and every form before it. */
static inline KernelForm
kernel_form_fastest(void)
{
#ifdef HAVE_VECTOR_KERNELS
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt"))
		return __builtin_cpu_supports("avx512f") ? KERNELS_AVX512 : KERNELS_AVX2;
#endif
	return KERNELS_PORTABLE;
}

#endif
