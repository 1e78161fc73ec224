// Catch2, whichever of versions 2 and 3 the system has.
#pragma once

#ifdef WARPSIM_CATCH3
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include <string>

// For CHECK_THROWS_WITH and CHECK_THAT.
inline auto says(const std::string& words) {
#ifdef WARPSIM_CATCH3
  return Catch::Matchers::ContainsSubstring(words);
#else
  return Catch::Matchers::Contains(words);
#endif
}
