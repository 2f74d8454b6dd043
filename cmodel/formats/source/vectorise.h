// Marks a function whose loops are compiled for several instruction sets and chosen at load time.
#ifndef WEFT_FORMATS_SOURCE_VECTORISE_H
#define WEFT_FORMATS_SOURCE_VECTORISE_H

#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define VECTORISED
#endif

// For its helpers, which would otherwise be compiled for the baseline alone.
#define INLINED static inline __attribute__((always_inline))

#endif
