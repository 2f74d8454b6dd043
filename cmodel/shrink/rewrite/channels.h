// Channel pruning, apart from what a file allows.
#ifndef WEFT_SHRINK_REWRITE_CHANNELS_H
#define WEFT_SHRINK_REWRITE_CHANNELS_H

#include "weft/rewrite.h"

// As weft_prune_channels(). The tensors marked in `rigid` keep their channels.
weft_status prune_channels(weft_graph *graph, const bool *rigid, weft_channels *kept,
                           weft_error *error);

#endif
