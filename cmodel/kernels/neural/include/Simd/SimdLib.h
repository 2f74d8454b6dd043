// Takes the place of the Simd Library's header, for its neural functions.
#include "weft/neural.h"
