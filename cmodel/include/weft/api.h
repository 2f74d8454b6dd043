// Linkage macros that let C++ include the public headers.
#ifndef WEFT_API_H
#define WEFT_API_H

#ifdef __cplusplus
#define WEFT_BEGIN_DECLS extern "C" {
#define WEFT_END_DECLS }
#else
#define WEFT_BEGIN_DECLS
#define WEFT_END_DECLS
#endif

#ifdef __GNUC__
#define WEFT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define WEFT_PRINTF(format_index)
#endif

#define WEFT_VERSION "0.1.0"

#endif
