// A program passes by printing PASS and returning 0.
#pragma once

#include <cstdio>
#include <cstdlib>

#define CHECK(...)                                               \
  do {                                                           \
    if (!(__VA_ARGS__)) {                                        \
      std::printf("FAIL line %d: %s\n", __LINE__, #__VA_ARGS__); \
      std::exit(1);                                              \
    }                                                            \
  } while (0)

// For calls of either API, whose codes are zero on success.
#define CUDA(...)                                                                     \
  do {                                                                                \
    if (const int code_ = (__VA_ARGS__)) {                                            \
      std::printf("FAIL line %d: error %d from %s\n", __LINE__, code_, #__VA_ARGS__); \
      std::exit(1);                                                                   \
    }                                                                                 \
  } while (0)
