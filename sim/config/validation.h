// What a config has been checked against.
#pragma once

#include <array>
#include <string_view>

#include "sim/config/config.h"

namespace warpsim {

enum class Validation : u8 { none, published, card };
constexpr auto kValidationNames = std::to_array<std::string_view>({"none", "published", "card"});
constexpr auto kValidationPhrases =
    std::to_array<std::string_view>({"not validated", "checked against published figures", "validated on a card"});

// Only a built-in config with none of its values changed has any.
Validation validation_of(const Config& config);

}  // namespace warpsim
