// For each stage of this set, the widest word and the most words in a file.
localparam int WEFT_BIG_ENDIAN = 0;
localparam int WEFT_IMAGE_BITS = 8, WEFT_IMAGE_WORDS = 4800;
localparam int WEFT_DESCRIPTOR_BITS = 32, WEFT_DESCRIPTOR_WORDS = 16;
localparam int WEFT_DELTAS_BITS = 8, WEFT_DELTAS_WORDS = 2544;
localparam int WEFT_EMPTY_BITS = 1, WEFT_EMPTY_WORDS = 224;
localparam int WEFT_STATUS_BITS = 8, WEFT_STATUS_WORDS = 1;
localparam int WEFT_INPUT_BITS = 8, WEFT_INPUT_WORDS = 200;
localparam int WEFT_FILTERS_BITS = 32, WEFT_FILTERS_WORDS = 64;
localparam int WEFT_ACCUMULATORS_BITS = 32, WEFT_ACCUMULATORS_WORDS = 324;
localparam int WEFT_OUTPUTS_BITS = 8, WEFT_OUTPUTS_WORDS = 324;
