#include "isa/syntax/directives.h"

#include <algorithm>
#include <charconv>

namespace warpsim::ptx {
namespace {

void parse_target(Lexer& lexer, Module& module) {
  do {
    const Token word = lexer.expect(Token::Kind::name, "a target such as sm_90");
    if (word.text.starts_with("sm_") || word.text.starts_with("compute_")) {
      const char* last = word.text.data() + word.text.size();
      u32 target = 0;
      const auto [end, error] = std::from_chars(word.text.data() + word.text.find('_') + 1, last, target);
      const std::string_view suffix(end, last);
      if (error != std::errc{} || !(suffix.empty() || suffix == "a" || suffix == "f")) {
        lexer.fail(word.where, "unknown target " + in_quotes(word.text));
      }
      module.units.back().target = module.target = std::max(module.target, target);
      if (!suffix.empty()) module.units.back().target_suffix = module.target_suffix = suffix;
    } else if (word.text == "debug") {
      module.debug = true;
    } else if (word.text == "map_f64_to_f32") {
      module.units.back().maps_f64_to_f32 = true;
    } else if (word.text != "texmode_unified" && word.text != "texmode_independent") {
      lexer.fail(word.where, "unknown target " + in_quotes(word.text));
    }
  } while (lexer.accept(","));
}

SourceFile parse_file(Lexer& lexer) {
  SourceFile file{.number = lexer.expect_number("a file's number")};
  file.path = lexer.expect_string("a file's name");
  if (lexer.at(Token::Kind::string)) {  // clang gives the directory apart
    const std::string name = lexer.expect_string("a file's name");
    file.path = name.starts_with('/') || file.path.empty() ? name : file.path + '/' + name;
  }
  while (lexer.accept(",")) lexer.expect(Token::Kind::integer, "a time or a size");
  return file;
}

}  // namespace

bool parse_pragma(Lexer& lexer) {
  bool no_unroll = false;
  do {
    no_unroll |= lexer.expect_string("a string") == "nounroll";
  } while (lexer.accept(","));
  lexer.expect(";");
  return no_unroll;
}

bool parse_shared_directive(const ParseContext& context) {
  Lexer& lexer = context.lexer;
  if (lexer.accept(".target")) {
    if (context.growing != nullptr) {
      parse_target(lexer, *context.growing);
    } else {
      do {
        lexer.expect(Token::Kind::name, "a target such as sm_90");
      } while (lexer.accept(","));
    }
  } else if (lexer.accept(".file")) {
    SourceFile file = parse_file(lexer);
    if (context.growing != nullptr) context.growing->files.push_back(std::move(file));
  } else if (lexer.accept(".section")) {
    lexer.next();
    if (!lexer.try_skip_block()) lexer.skip_between("{", "}");
  } else if (lexer.at("@@")) {
    lexer.skip_line();
  } else {
    return false;
  }
  return true;
}

void fail_unknown_directive(const Lexer& lexer, std::string_view expected) {
  // clang-format off
  static const std::vector<std::string> known{
      ".address_size", ".alias", ".blocksareclusters", ".common", ".const", ".entry", ".explicitcluster", ".extern",
      ".file", ".func", ".global", ".loc", ".local", ".maxclusterrank", ".maxnreg", ".maxntid", ".minnctapersm",
      ".noreturn", ".param", ".pragma", ".reg", ".reqnctapercluster", ".reqntid", ".section", ".shared", ".target",
      ".version", ".visible", ".weak"};
  // clang-format on
  const Token& token = lexer.peek();
  if (token.kind != Token::Kind::dotted) lexer.fail_expecting(expected);
  if (std::ranges::find(known, token.text) != known.end()) {
    lexer.fail(token.where, in_quotes(token.text) + " is not allowed here");
  }
  lexer.fail(token.where, "unknown directive " + in_quotes(token.text), did_you_mean(token.text, known));
}

}  // namespace warpsim::ptx
