// Taking a model file through everything that the commands do with one.
#ifndef WEFT_SIGNOFF_FUZZ_MODEL_H
#define WEFT_SIGNOFF_FUZZ_MODEL_H

#include "fuzz/promises.h"

namespace weft_test::fuzz {

// Each returns whether the file was accepted. `choice` picks among options.

// Reads its weights, packs and unpacks them, and writes them back.
bool UseWeights(const std::string &path, size_t choice);
// Imports its graph and, if that is small, runs it on each engine and rewrites the file.
bool UseNetwork(const std::string &path, size_t choice);

// Both, on the first file of a bundle.
bool UseModel(const std::string &input);

}  // namespace weft_test::fuzz

#endif
