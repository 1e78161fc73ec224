#include "frontend/debug/adapter_messages.h"

#include <fmt/core.h>

#include <utility>

namespace warpsim::debug {

std::optional<json::value> take_message(std::string& unread) {
  constexpr u64 kLongest = 1U << 24U;
  constexpr std::string_view kField = "Content-Length:", kHeaderEnd = "\r\n\r\n";
  const size_t end = unread.find(kHeaderEnd), field = unread.find(kField);
  if (end == std::string::npos && unread.size() < kLongest) return std::nullopt;
  const bool has_length = end != std::string::npos && field < end;
  const u64 length = has_length ? std::strtoull(&unread[field + kField.size()], nullptr, 10) : 0;
  if (length == 0 || length > kLongest)
    throw InputError("a request of the Debug Adapter Protocol has no usable Content-Length");
  const size_t body = end + kHeaderEnd.size();
  if (unread.size() < body + length) return std::nullopt;
  return parse_json({"the request", std::exchange(unread, unread.substr(body + length)).substr(body, length)});
}

std::string framed(const json::object& message) {
  const std::string text = compact_json(message);
  return fmt::format("Content-Length: {}\r\n\r\n{}", text.size(), text);
}

}  // namespace warpsim::debug
