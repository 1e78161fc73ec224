#include "frontend/debug/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "isa/syntax/lexer.h"

namespace warpsim::debug {
namespace {

constexpr size_t kLongestExpression = 1000;  // which bounds the nesting too

// The longer first, so that << is not taken for <.
constexpr std::pair<std::string_view, int> kOperators[] = {
    {"||", 1}, {"&&", 2}, {"==", 6}, {"!=", 6}, {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"|", 3}, {"^", 4},
    {"&", 5},  {"<", 7},  {">", 7},  {"@", 9},  {"+", 10}, {"-", 10}, {"*", 11}, {"/", 11}, {"%", 11}};

Value truth(bool holds) { return Value::of_integer(holds ? 1 : 0, boolean_type()); }

template <class Number>
std::optional<Value> compare(std::string_view op, Number a, Number b) {
  if (op == "==" || op == "!=") return truth((a == b) == (op == "=="));
  if (op == "<" || op == ">") return truth(op == "<" ? a < b : a > b);
  if (op == "<=" || op == ">=") return truth(op == "<=" ? a <= b : a >= b);
  return std::nullopt;
}

Value combine_reals(std::string_view op, double a, double b) {
  if (const auto result = compare(op, a, b)) return *result;
  if (op == "+" || op == "-") return Value::of_real(op == "+" ? a + b : a - b);
  if (op == "*" || op == "/") return Value::of_real(op == "*" ? a * b : a / b);
  throw InputError(fmt::format("{} needs integers", op));
}

Value combine_integers(std::string_view op, s64 a, s64 b) {
  if (const auto result = compare(op, a, b)) return *result;
  const auto x = static_cast<u64>(a), y = static_cast<u64>(b);
  const auto wrapped = [](u64 bits) { return Value::of_integer(static_cast<s64>(bits)); };
  switch (op[0]) {
    case '+': return wrapped(x + y);
    case '-': return wrapped(x - y);
    case '*': return wrapped(x * y);
    case '&': return wrapped(x & y);
    case '|': return wrapped(x | y);
    case '^': return wrapped(x ^ y);
    case '<': return wrapped(x << y % 64);
    case '>': return Value::of_integer(a >> y % 64);
    default:
      if (b == 0) throw InputError("division by zero");
      return b == -1 ? wrapped(op == "/" ? -x : 0) : Value::of_integer(op == "/" ? a / b : a % b);
  }
}

class Evaluator {
 public:
  Evaluator(std::string_view text, const ThreadView& thread) : rest_(text), thread_(thread) {}

  Value run() {
    const Value value = binary(1);
    if (!peek().empty()) fail();
    return thread_.loaded(value);
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError(rest_.empty() ? "the expression is unfinished"
                                   : "cannot read the expression from " + ptx::in_quotes(rest_));
  }
  std::string_view peek() { return rest_ = rest_.substr(std::min(rest_.find_first_not_of(" \t"), rest_.size())); }
  bool accept(std::string_view text) {
    const bool is_next = peek().starts_with(text);
    if (is_next) rest_.remove_prefix(text.size());
    return is_next;
  }
  void expect(std::string_view text) {
    if (!accept(text)) fail();
  }
  std::string_view word() {
    const auto length =
        std::find_if_not(peek().begin() + (rest_.starts_with('%') ? 1 : 0), rest_.end(), ptx::is_word_character) -
        rest_.begin();
    if (length == 0) fail();
    return std::exchange(rest_, rest_.substr(length)).substr(0, length);
  }

  // A number, a boolean or a pointer, which an array becomes.
  Value scalar(const Value& value) const {
    if (value.type->kind == Type::Kind::array && value.address)
      return Value::of_integer(static_cast<s64>(*value.address), pointer_to(value.type->target()));
    Value own = thread_.loaded(value);
    own.address.reset();
    return own;
  }

  Value element(const Value& whole, s64 index) const {
    const TypeRef type = whole.type->target();
    if (type == nullptr || type->bytes == 0)
      throw InputError(fmt::format("a {} has no elements", whole.type->name),
                       "cast an address to say what is there, as in *(float *)ADDRESS");
    const u64 offset = static_cast<u64>(index) * type->bytes;
    if (whole.type->kind == Type::Kind::pointer) return {type, scalar(whole).integer() + offset};
    if (!whole.address && offset >= whole.bytes.size()) throw InputError("that is past the end of the array");
    return whole.part(type, offset);
  }

  Value combine(std::string_view op, const Value& left, const Value& right) const {
    const Value b = scalar(right);
    if (op == "@") {
      if (!left.address || b.integer() < 1 || b.integer() > ~0U)
        throw InputError("@ needs a value in memory, and a count");
      return {array_of(left.type, b.integer()), left.address};
    }
    const Value a = scalar(left);
    if (op == "&&" || op == "||") return truth(b.real() != 0);
    if (a.type->kind == Type::Kind::pointer && b.type->kind != Type::Kind::pointer && (op == "+" || op == "-"))
      return Value::of_integer(static_cast<s64>(*element(a, op == "+" ? b.integer() : -b.integer()).address), a.type);
    if (a.type->is_float() || b.type->is_float()) return combine_reals(op, a.real(), b.real());
    return combine_integers(op, a.integer(), b.integer());
  }

  // Passes over the rest of an operand that is not to be evaluated.
  void skip_operand(std::string_view op) {
    for (int depth = 0; !rest_.empty(); rest_.remove_prefix(1)) {
      depth += rest_[0] == '(' || rest_[0] == '[' ? 1 : rest_[0] == ')' || rest_[0] == ']' ? -1 : 0;
      if (depth < 0 || (depth == 0 && op == "&&" && rest_.starts_with("||"))) return;
    }
  }

  Value binary(int least) {
    Value left = unary();
    for (;;) {
      const auto* const next =
          std::ranges::find_if(kOperators, [&](const auto& op) { return peek().starts_with(op.first); });
      if (next == std::end(kOperators) || next->second < least) return left;
      const std::string_view op = next->first;
      accept(op);
      if ((op == "&&" || op == "||") && (scalar(left).real() != 0) == (op == "||")) {
        skip_operand(op);
        left = truth(op == "||");
      } else {
        left = combine(op, left, binary(next->second + 1));
      }
    }
  }

  TypeRef accept_cast() {
    const size_t close = peek().find(')'), stars = rest_.find_first_of("*)");
    if (!rest_.starts_with('(') || close == std::string_view::npos) return nullptr;
    const std::string_view name = rest_.substr(1, rest_.find_last_not_of(' ', stars - 1)),
                           tail = rest_.substr(stars, close - stars);
    TypeRef type = tail.find_first_not_of("* ") == std::string_view::npos ? type_named(name) : nullptr;
    if (type == nullptr) return nullptr;
    for (auto count = std::ranges::count(tail, '*'); count > 0; --count) type = pointer_to(type);
    rest_.remove_prefix(close + 1);
    return type;
  }

  Value unary() {
    if (const TypeRef type = accept_cast()) {
      const Value value = scalar(unary());
      return type->is_float() ? Value::of_real(value.real()) : Value::of_integer(value.integer(), type);
    }
    if (accept("-")) return combine("-", Value::of_integer(0), unary());
    if (accept("!")) return truth(scalar(unary()).real() == 0);
    if (accept("~")) return Value::of_integer(~scalar(unary()).integer());
    if (accept("*")) {
      // As in gdb, a plain number points at an int.
      const Value value = scalar(unary());
      return value.type->kind == Type::Kind::number ? Value{type_named("int"), value.integer()} : element(value, 0);
    }
    if (!accept("&")) return postfix();
    const Value value = unary();
    if (!value.address) throw InputError("that is in a register, and has no address");
    return Value::of_integer(static_cast<s64>(*value.address), pointer_to(value.type));
  }

  Value postfix() {
    Value value = primary();
    for (;;) {
      if (accept("[")) {
        value = element(value, scalar(binary(1)).integer());
        expect("]");
      } else if (accept(".") || accept("->")) {
        if (value.type->kind == Type::Kind::pointer) value = element(value, 0);
        const std::string_view name = word();
        const auto member = std::ranges::find(value.type->members, name, &Member::name);
        if (member == value.type->members.end())
          throw InputError(fmt::format("a {} has no member '{}'", value.type->name, name));
        value = value.part(member->type, member->offset);
      } else {
        return value;
      }
    }
  }

  Value number() {
    const bool is_hex = accept("0x");
    const char* const last = rest_.data() + rest_.size();
    u64 whole = 0;
    double real = 0;
    const char* const whole_end = std::from_chars(rest_.data(), last, whole, is_hex ? 16 : 10).ptr;
    const char* const real_end = is_hex ? whole_end : std::from_chars(rest_.data(), last, real).ptr;
    rest_ = {real_end, last};
    const bool is_single = real_end != whole_end && rest_.starts_with('f');
    rest_ = rest_.substr(std::min(rest_.find_first_not_of("fuUlL"), rest_.size()));
    return real_end == whole_end ? Value::of_integer(static_cast<s64>(whole))
                                 : Value::of_real(is_single ? static_cast<float>(real) : real);
  }

  Value primary() {
    if (accept("(")) {
      Value value = binary(1);
      expect(")");
      return value;
    }
    if (!rest_.empty() && std::isdigit(static_cast<u8>(rest_[0])) != 0) return number();
    const std::string_view name = word();
    return name == "true" || name == "false" ? truth(name == "true") : thread_.named(name);
  }

  std::string_view rest_;
  const ThreadView& thread_;
};

}  // namespace

Value evaluate(std::string_view text, const ThreadView& thread) {
  if (text.size() > kLongestExpression)
    throw InputError(fmt::format("an expression may have {} characters", kLongestExpression));
  return Evaluator(text, thread).run();
}

}  // namespace warpsim::debug
