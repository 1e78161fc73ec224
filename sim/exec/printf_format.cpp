#include "sim/exec/printf_format.h"

#include <fmt/printf.h>

#include <algorithm>
#include <optional>

namespace warpsim {
namespace {

constexpr s64 kWidestField = 4096;

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<s64> take_count(std::string_view& text, const PrintfArguments& arguments) {
  if (text.starts_with('*')) {
    text.remove_prefix(1);
    return std::clamp<s64>(static_cast<s32>(arguments.next(4)), -kWidestField, kWidestField);
  }
  std::optional<s64> count;
  for (const char digit : take_while(text, "0123456789"))
    count = std::min(count.value_or(0) * 10 + (digit - '0'), kWidestField);
  return count;
}

// Takes one conversion from just after its '%'.
std::optional<std::string> convert(std::string_view& text, const PrintfArguments& arguments) {
  std::string spec = '%' + std::string(take_while(text, "#0- +"));
  if (const auto width = take_count(text, arguments); width && *width != 0) spec += std::to_string(*width);
  s64 precision = -1;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    precision = take_count(text, arguments).value_or(0);
  }
  const std::string padding = spec;
  if (precision >= 0) spec += '.' + std::to_string(precision);
  const std::string_view length = take_while(text, "hlzjtL");
  if (text.empty()) return std::nullopt;
  const char conversion = text.front();
  text.remove_prefix(1);

  if (conversion == '%') return "%";
  if (conversion == 'c') return fmt::sprintf(padding + 's', std::string(1, static_cast<char>(arguments.next(4))));
  if (conversion == 's' || conversion == 'p') {
    const u64 address = arguments.next(8);
    if (address == 0) return fmt::sprintf(padding + 's', conversion == 's' ? "(null)" : "(nil)");
    return fmt::sprintf(padding + 's', conversion == 's' ? arguments.string_at(address, static_cast<size_t>(precision))
                                                         : fmt::sprintf("%#llx", address));
  }
  if (std::string_view("aAeEfFgG").find(conversion) != std::string_view::npos) {
    return fmt::sprintf(spec + conversion, std::bit_cast<double>(arguments.next(8)));
  }
  if (std::string_view("diouxX").find(conversion) == std::string_view::npos) return std::nullopt;
  const u32 bits = length == "hh" ? 8 : length == "h" ? 16 : length.empty() ? 32 : 64;
  const u64 high = arguments.next(bits == 64 ? 8 : 4) << (64 - bits);
  spec += std::string("ll") + conversion;
  if (conversion == 'd' || conversion == 'i') return fmt::sprintf(spec, static_cast<s64>(high) >> (64 - bits));
  return fmt::sprintf(spec, high >> (64 - bits));
}

}  // namespace

std::string format_printf(std::string_view format, const PrintfArguments& arguments) {
  std::string printed;
  for (size_t percent = format.find('%'); percent != std::string_view::npos; percent = format.find('%')) {
    printed += format.substr(0, percent);
    const std::string_view from = format.substr(percent);
    format = from.substr(1);
    const auto converted = convert(format, arguments);
    printed += converted ? *converted : std::string(from.substr(0, from.size() - format.size()));
  }
  return printed.append(format);
}

}  // namespace warpsim
