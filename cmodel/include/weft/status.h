// How library calls fail. The library never prints, exits or aborts on bad input.
#ifndef WEFT_STATUS_H
#define WEFT_STATUS_H

#include "weft/api.h"

WEFT_BEGIN_DECLS

typedef enum {
  WEFT_OK = 0,
  WEFT_ERR_ARGUMENT,     // the caller asked for something contradictory
  WEFT_ERR_FORMAT,       // a file or stream is damaged, or of another kind
  WEFT_ERR_UNSUPPORTED,  // valid, but weft or the chosen hardware cannot do it
  WEFT_ERR_LIMIT,        // past a limit of limits.h
  WEFT_ERR_MEMORY,
  WEFT_ERR_IO,
  WEFT_ERR_MISMATCH,  // a check failed: two models of the same thing disagree
} weft_status;

// One line that names the cause. Every `weft_error *` parameter may be NULL.
typedef struct {
  char message[1024];
} weft_error;

// Sets the message. Control characters, which names from users' files may hold, become '?'.
void weft_error_set(weft_error *error, const char *format, ...) WEFT_PRINTF(2);

// Puts "context: " before the message.
void weft_error_prefix(weft_error *error, const char *format, ...) WEFT_PRINTF(2);

// Sets the message and evaluates to `status`: `return WEFT_FAIL(error, WEFT_ERR_IO, "...")`.
#define WEFT_FAIL(error, status, ...) (weft_error_set(error, __VA_ARGS__), (status))
#define WEFT_OUT_OF_MEMORY(error) WEFT_FAIL(error, WEFT_ERR_MEMORY, "out of memory")

// Returns from the calling function if `call` fails.
#define WEFT_TRY(call)                      \
  do {                                      \
    const weft_status try_status_ = (call); \
    if (try_status_ != WEFT_OK) {           \
      return try_status_;                   \
    }                                       \
  } while (0)

WEFT_END_DECLS

#endif
