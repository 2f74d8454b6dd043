// The names that vector files, manifests and the command line use. Stored sets depend on them.
#include "weft/vectors.h"

const char *const weft_stage_names[] = {
    [WEFT_STAGE_IMAGE] = "image",
    [WEFT_STAGE_DESCRIPTOR] = "descriptor",
    [WEFT_STAGE_REGISTERS] = "registers",
    [WEFT_STAGE_UNPRUNED] = "unpruned",
    [WEFT_STAGE_MASK] = "mask",
    [WEFT_STAGE_HEADERS] = "headers",
    [WEFT_STAGE_BODIES] = "bodies",
    [WEFT_STAGE_GROUPS] = "groups",
    [WEFT_STAGE_NONZERO] = "nonzero",
    [WEFT_STAGE_CLASSES] = "classes",
    [WEFT_STAGE_OFFSETS] = "offsets",
    [WEFT_STAGE_DELTAS] = "deltas",
    [WEFT_STAGE_EMPTY] = "empty",
    [WEFT_STAGE_STATUS] = "status",
    [WEFT_STAGE_WEIGHTS] = "weights",
    [WEFT_STAGE_INPUT] = "input",
    [WEFT_STAGE_FILTERS] = "filters",
    [WEFT_STAGE_JOB] = "job",
    [WEFT_STAGE_LOADS] = "loads",
    [WEFT_STAGE_COMMANDS] = "commands",
    [WEFT_STAGE_ACCUMULATORS] = "accumulators",
    [WEFT_STAGE_OUTPUTS] = "outputs",
    [WEFT_STAGE_COUNT] = NULL,
};

const char *const weft_form_names[] = {
    [WEFT_FORM_HEX] = "hex", [WEFT_FORM_BIN] = "bin", [WEFT_FORM_NPY] = "npy", [WEFT_FORM_C] = "c",
    [WEFT_FORM_COE] = "coe", [WEFT_FORM_MIF] = "mif", [WEFT_FORM_COUNT] = NULL};

const char *const weft_error_level_names[] = {
    [WEFT_ERRORS_NONE] = "none", [WEFT_ERRORS_FORMAT] = "format", [WEFT_ERRORS_ALL] = "all", NULL};

const char *const weft_rounding_names[] = {[WEFT_ROUND_DOUBLE] = "double",
                                           [WEFT_ROUND_SINGLE] = "single",
                                           [WEFT_ROUND_EVEN] = "even",
                                           NULL};

const char *const weft_byte_order_names[] = {"little", "big", NULL};
