#include "frontend/cli/flags.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cmath>

namespace warpsim {
namespace {

class HelpFormatter final : public CLI::Formatter {
 public:
  explicit HelpFormatter(const bool& takes_program) : takes_program_(takes_program) { column_width(30); }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_type_name().empty() ? "" : ' ' + option->get_type_name();
  }

  std::string make_group(std::string group, bool is_positional,
                         std::vector<const CLI::Option*> options) const override {
    std::string text = CLI::Formatter::make_group(group, is_positional, std::move(options));
    return is_positional || group == "Options" ? text : text.erase(0, 1);  // CLI11 leaves two blank lines
  }

  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = CLI::Formatter::make_usage(app, std::move(name));
    return takes_program_ ? usage.insert(usage.find_last_not_of('\n') + 1, " [-- PROGRAM ARGS...]") : usage;
  }

 private:
  const bool& takes_program_;
};

}  // namespace

Yaml flag_value(const std::string& names, const std::string& text) {
  return parse_yaml_argument(yaml_scalar(text), names.substr(names.rfind(',') + 1) + ' ' + text);
}

struct Flags::Parser {
  CLI::App app;
  std::string group = "Options";
  std::vector<std::pair<CLI::Option*, std::function<void(const std::string&)>>> takers;
  std::vector<std::string>* program = nullptr;
  bool takes_program = false;

  CLI::Option* add(const std::string& names, const std::string& help, std::function<void(const std::string&)> take) {
    CLI::Option* option = app.add_option(names)->description(help)->take_all();
    takers.emplace_back(option, std::move(take));
    return option;
  }

  InputError unexpected(const std::string& argument, const std::string& see_help) const {
    if (!argument.starts_with('-')) return InputError(fmt::format("unexpected argument '{}'", argument), see_help);
    std::vector<std::string> known;
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    const std::string name = argument.substr(0, argument.find('=')), hint = did_you_mean(name, known);
    return InputError(fmt::format("{} has no option '{}'", app.get_name(), name), hint.empty() ? see_help : hint);
  }
};

Flags::Flags(const std::string& command, const std::string& summary) : parser_(std::make_unique<Parser>()) {
  parser_->app.name("warpsim " + command)->description(summary + ".\n")->allow_extras();
  parser_->app.formatter(std::make_shared<HelpFormatter>(parser_->takes_program));
  parser_->app.set_help_flag("-h,--help", "Show this help")->group("Options");
}

Flags::~Flags() = default;

void Flags::group(const std::string& heading) { parser_->group = heading; }

void Flags::examples(const std::string& text) { parser_->app.footer("Examples:\n" + text); }

void Flags::toggle(const std::string& names, bool& target, const std::string& help) {
  parser_->app.add_flag_callback(names, [&target] { target = true; }, help)->group(parser_->group);
}

void Flags::option(const std::string& names, const std::string& placeholder, const std::string& help,
                   std::function<void(const std::string&)> take) {
  parser_->add(names, help, std::move(take))->type_name(placeholder)->group(parser_->group);
}

void Flags::text(const std::string& names, std::string& target, const std::string& placeholder,
                 const std::string& help) {
  option(names, placeholder, help, [&target, names](const std::string& text) {
    if (text.empty()) throw InputError(names + " needs a value");
    target = text;
  });
}

void Flags::repeated(const std::string& names, std::vector<std::string>& target, const std::string& placeholder,
                     const std::string& help) {
  option(names, placeholder, help, [&target](const std::string& text) { target.push_back(text); });
}

void Flags::whole(const std::string& names, std::optional<u64>& target, const std::string& help, u64 least, u64 most) {
  option(names, "N", help,
         [=, &target](const std::string& text) { target = flag_value(names, text).whole(least, most); });
}

void Flags::real(const std::string& names, std::optional<double>& target, const std::string& placeholder,
                 const std::string& help) {
  option(names, placeholder, help, [=, &target](const std::string& text) {
    target = flag_value(names, text).number().real;
    if (std::isnan(*target)) throw flag_value(names, text).error("expected a number");
  });
}

void Flags::choice(const std::string& names, std::string& target, const std::vector<std::string>& choices,
                   const std::string& help) {
  option(names, "NAME", help, [=, &target](const std::string& text) {
    target = choices[flag_value(names, text).choice(choices, "choice")];
  });
}

void Flags::positional(const std::string& name, std::string& target, const std::string& help, bool required) {
  CLI::Option* option = parser_->add(name, help, [&target](const std::string& text) { target = text; });
  option->required(required)->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

void Flags::positionals(const std::string& name, std::vector<std::string>& target, const std::string& help,
                        bool required) {
  CLI::Option* option = parser_->add(name, help, [&target](const std::string& text) { target.push_back(text); });
  option->required(required)->expected(1, -1)->allow_extra_args();
}

void Flags::program(std::vector<std::string>& target) {
  parser_->program = &target;
  parser_->takes_program = true;
}

bool Flags::parse(std::vector<std::string> arguments) {
  CLI::App& app = parser_->app;
  const std::string see_help = fmt::format("see '{} --help'", app.get_name());
  if (const auto dashes = std::ranges::find(arguments, "--"); parser_->takes_program && dashes != arguments.end()) {
    parser_->program->assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  std::ranges::reverse(arguments);
  std::string problem;
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    return false;
  } catch (const CLI::ParseError& error) {
    problem = error.what();
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") throw parser_->unexpected(extra, see_help);
  }
  if (!problem.empty()) throw InputError(problem, see_help);
  for (const auto& [option, take] : parser_->takers) std::ranges::for_each(option->results(), take);
  return true;
}

}  // namespace warpsim
