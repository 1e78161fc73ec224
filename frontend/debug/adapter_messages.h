// How the Debug Adapter Protocol frames its JSON: a header with the length, and a blank line.
#pragma once

#include <optional>
#include <string>

#include "support/json.h"

namespace warpsim::debug {

// Takes the first message off the text, if all of it has come. Throws InputError.
std::optional<json::value> take_message(std::string& unread);
std::string framed(const json::object& message);

}  // namespace warpsim::debug
