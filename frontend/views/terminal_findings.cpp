#include <fmt/core.h>

#include "frontend/views/terminal.h"

namespace warpsim {
namespace {

constexpr size_t kTextColumns = 100;
constexpr std::string_view kIndent = "     ";

std::string wrapped(std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    const size_t room = kTextColumns - kIndent.size();
    const size_t end = text.size() <= room ? text.size() : std::min(text.rfind(' ', room), text.size());
    lines.append(kIndent).append(text.substr(0, end)).append("\n");
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string place_of(const Finding& finding) {
  if (finding.sites.empty()) return "";
  const auto& [ptx_line, source, share] = finding.sites.front();
  std::string place = finding.ptx_file.ends_with(".ptx") ? fmt::format("{}:{}", last_part(finding.ptx_file), ptx_line)
                                                         : fmt::format("PTX line {}", ptx_line);
  if (source) place = ptx_line == 0 ? line_text(*source) : fmt::format("{} ({})", line_text(*source), place);
  return "  " + printable(place) + (share < 0.9 ? " and elsewhere" : "");
}

}  // namespace

std::string render_findings(const std::vector<Finding>& findings, const Style& style) {
  std::string text;
  size_t number = 0;
  for (const Finding& finding : findings) {
    text +=
        fmt::format("\n  {}. {}{}\n", ++number, style.yellow(printable(finding.rule)), style.cyan(place_of(finding)));
    std::string evidence = printable(finding.evidence) + '.';
    evidence[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(evidence[0])));
    if (!finding.what_if) evidence += fmt::format(" It costs about {:.0f}% of the time.", 100 * finding.cost);
    text += wrapped(evidence);
    if (const auto& what_if = finding.what_if) {
      const std::string gain = fmt::format("{:.2f}x", what_if->speedup);
      text += fmt::format("{}What if: {} {}, to {}.\n", kIndent, what_if->speedup >= 1.05 ? style.green(gain) : gain,
                          printable(what_if->change), style.time(what_if->ns));
    }
    text += style.dim(wrapped(printable(finding.advice)));
  }
  return text;
}

}  // namespace warpsim
