// What both libraries say of themselves. They answer as the cuBLAS of CUDA 12.9 and 13.0 do.
#pragma once

#include <cublasLt.h>

namespace warpsim::cublas {

int version();
int runtime_version();
cublasStatus_t get_property(libraryPropertyType type, int* value);

struct StatusWords {
  const char* name;
  const char* meaning;
};
StatusWords words_for(cublasStatus_t status);

}  // namespace warpsim::cublas
