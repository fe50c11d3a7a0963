// The grammar is Python's, cut down:
//
//   whole       = comparison | ("sum" | "min" | "max") "(" comparison ")"
//   comparison  = terms [("<" | "<=" | ">" | ">=" | "==" | "!=") terms]
//   terms       = factors {("+" | "-") factors}
//   factors     = signed {("*" | "/") signed}
//   signed      = ("-" | "+") signed | atom ["**" signed]
//   atom        = number | name | function "(" comparison {"," comparison} ")" | "(" comparison ")"
#include "workloads/evaluate/expression.hpp"

#include <charconv>
#include <numbers>
#include <set>

#include "workloads/evaluate/steps.hpp"

namespace libcompute::core {
namespace {

constexpr size_t longest_text = 4096;
constexpr int deepest_nesting = 64;
constexpr size_t most_arrays = 16;

struct Function {
  std::string_view name;
  int32_t operation;
  size_t operands = 1;
};

constexpr std::array functions{Function{"where", COMPUTE_STEP_WHERE, 3},
                               Function{"minimum", COMPUTE_STEP_MINIMUM, 2},
                               Function{"maximum", COMPUTE_STEP_MAXIMUM, 2},
                               Function{"abs", COMPUTE_STEP_ABS},
                               Function{"sqrt", COMPUTE_STEP_SQRT},
                               Function{"real", COMPUTE_STEP_REAL},
                               Function{"imag", COMPUTE_STEP_IMAG},
                               Function{"conj", COMPUTE_STEP_CONJ},
                               Function{"exp", COMPUTE_STEP_EXP},
                               Function{"log", COMPUTE_STEP_LOG},
                               Function{"sin", COMPUTE_STEP_SIN},
                               Function{"cos", COMPUTE_STEP_COS}};

int32_t reduction_named(std::string_view name) {
  return name == "sum"   ? COMPUTE_REDUCE_SUM
         : name == "min" ? COMPUTE_REDUCE_MIN
         : name == "max" ? COMPUTE_REDUCE_MAX
                         : COMPUTE_REDUCE_NONE;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_in_name(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

using Terms = std::map<std::string, Term, std::less<>>;

class Parser {
 public:
  // `title` names the text in messages.
  Parser(std::string title, std::string_view text, Steps& steps, const Terms& names)
      : title_(std::move(title)), text_(text), steps_(steps), names_(names) {
    if (text.size() > longest_text)
      reject("{} has {} characters; the most is {}", title_, text.size(), longest_text);
  }

  Term whole(int32_t& reduction) {
    reduction = reduction_named(word());
    if (reduction == COMPUTE_REDUCE_NONE || !take("(")) {
      reduction = COMPUTE_REDUCE_NONE;
      at_ = 0;
    }
    const Term result = comparison();
    if (reduction != COMPUTE_REDUCE_NONE) {
      if (take(","))
        refuse(at_ - 1,
               "sum, min and max cover all cells of one operand, and take no axis; minimum and "
               "maximum take two");
      expect(")");
      if (next() < text_.size()) refuse(at_, outermost);
    }
    if (next() < text_.size()) refuse_next("an operator");
    return result;
  }

  std::set<std::string_view> used;

 private:
  static constexpr const char* outermost =
      "sum, min and max must enclose the whole expression; evaluate them first, and pass the "
      "result by name";

  [[noreturn]] void refuse(size_t at, std::string_view why) const {
    const size_t first = at - std::min<size_t>(at, 40);
    std::string shown(text_.substr(first, 72));
    std::ranges::replace_if(
        shown, [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
    std::ranges::replace_if(
        shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    reject("{}, column {}: {}\n  {}\n  {}^", title_, at + 1, why, shown,
           std::string(at - first, ' '));
  }

  [[noreturn]] void refuse_next(std::string_view wanted) const {
    const char letter = at_ < text_.size() ? text_[at_] : ' ';
    refuse(at_, static_cast<unsigned char>(letter) > '~' ? "an expression is written in ASCII"
                : letter == '^'                          ? "a power is written **"
                : letter == '&' || letter == '|' ? "join comparisons with * for and, or + for or"
                : letter == '<' || letter == '>' ? "a comparison has two sides; join two with *"
                                                 : fmt::format("{} must come here", wanted));
  }

  // Puts the column on a refusal of types.
  template <class Body>
  Term located(size_t at, const Body& body) {
    try {
      return body();
    } catch (const Failure& failure) {
      refuse(at, failure.what());
    }
  }
  Term apply(size_t at, int32_t operation, const std::vector<Term>& operands) {
    return located(at, [&] { return steps_.apply(operation, operands); });
  }

  size_t next() { return at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool take(std::string_view token) {
    const bool is_there = text_.substr(next()).starts_with(token);
    at_ += is_there ? token.size() : 0;
    return is_there;
  }

  void expect(std::string_view token) {
    if (!take(token)) refuse_next(fmt::format("'{}'", token));
  }

  std::string_view word() {
    const size_t first = next();
    while (at_ < text_.size() && is_in_name(text_[at_])) ++at_;
    return text_.substr(first, at_ - first);
  }

  Term comparison() {
    const Term left = terms();
    const size_t at = next();
    if (take("<=")) return apply(at, COMPUTE_STEP_LESS_EQUAL, {left, terms()});
    if (take(">=")) return apply(at, COMPUTE_STEP_LESS_EQUAL, {terms(), left});
    if (take("<")) return apply(at, COMPUTE_STEP_LESS, {left, terms()});
    if (take(">")) return apply(at, COMPUTE_STEP_LESS, {terms(), left});
    if (take("==")) return apply(at, COMPUTE_STEP_EQUAL, {left, terms()});
    return take("!=") ? apply(at, COMPUTE_STEP_NOT_EQUAL, {left, terms()}) : left;
  }

  Term terms() {
    Term left = factors();
    for (size_t at = next(); take("+") || take("-"); at = next())
      left =
          apply(at, text_[at] == '+' ? COMPUTE_STEP_ADD : COMPUTE_STEP_SUBTRACT, {left, factors()});
    return left;
  }

  Term factors() {
    Term left = signed_power();
    for (size_t at = next(); take("*") || take("/"); at = next())
      left = apply(at, text_[at] == '*' ? COMPUTE_STEP_MULTIPLY : COMPUTE_STEP_DIVIDE,
                   {left, signed_power()});
    return left;
  }

  // Every recursion passes through here.
  Term signed_power() {
    size_t at = next();
    if (++depth_ > deepest_nesting)
      refuse(at, fmt::format("it nests more than {} deep", deepest_nesting));
    Term term = take("-")   ? apply(at, COMPUTE_STEP_NEGATE, {signed_power()})
                : take("+") ? signed_power()
                            : atom();
    if (at = next(); take("**")) {
      const Term exponent = signed_power();
      term = located(at, [&] { return steps_.power(term, exponent); });
    }
    --depth_;
    return term;
  }

  Term atom() {
    const size_t at = next();
    if (take("(")) {
      const Term inner = comparison();
      expect(")");
      return inner;
    }
    if (at < text_.size() && (is_digit(text_[at]) || text_[at] == '.')) return number();
    const std::string_view name = word();
    if (name.empty()) refuse_next("a name, a number or '('");
    if (take("(")) return call(at, name);
    if (const auto found = names_.find(name); found != names_.end()) {
      used.insert(name);
      return found->second;
    }
    if (name == "pi") return {-1, std::numbers::pi};
    if (name == "inf" || name == "nan") return {-1, name == "inf" ? INFINITY : NAN};
    refuse(at, fmt::format("nothing is given as {}", name));
  }

  Term number() {
    const size_t at = at_;
    double value = 0;
    const auto [end, error] = std::from_chars(&text_[at], text_.data() + text_.size(), value);
    if (error != std::errc()) refuse(at, "this is no number within the range of float64");
    at_ = end - text_.data();
    const std::string_view suffix = at_ < text_.size() && is_in_name(text_[at_]) ? word() : "";
    if (suffix == "j" || suffix == "i") return {-1, {0, value}, true};
    if (!suffix.empty()) refuse(at_ - suffix.size(), "an operator must come here");
    return {-1, value};
  }

  Term call(size_t at, std::string_view name) {
    if (reduction_named(name) != COMPUTE_REDUCE_NONE) refuse(at, outermost);
    const auto* function = std::ranges::find(functions, name, &Function::name);
    if (function == functions.end()) {
      std::string known;
      for (const Function& one : functions) known += fmt::format("{}, ", one.name);
      refuse(at, fmt::format("there is no function {}; there are {}sum, min and max", name, known));
    }
    std::vector<Term> operands{comparison()};
    while (operands.size() < function->operands && take(",")) operands.push_back(comparison());
    if (operands.size() < function->operands || take(","))
      refuse(at, fmt::format("{} takes {} operand{}", name, function->operands,
                             function->operands > 1 ? "s" : ""));
    expect(")");
    if (function->operation == COMPUTE_STEP_WHERE)
      std::rotate(operands.begin(), operands.begin() + 1, operands.end());
    return apply(at, function->operation, operands);
  }

  std::string title_;
  std::string_view text_;
  Steps& steps_;
  const Terms& names_;
  size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text, const Names& names, int32_t precision) {
  if (names.arrays.size() > most_arrays)
    reject("the expression has {} arrays; the most is {}", names.arrays.size(), most_arrays);
  std::optional<Dtype> usual;
  for (const auto& [name, dtype] : names.arrays) {
    if (!is_integer(dtype)) usual = compute_type(precision, {usual.value_or(dtype), dtype});
  }
  Steps steps(precision, usual.value_or(compute_type(precision, {COMPUTE_FLOAT64})));
  Terms terms;
  for (const auto& [name, dtype] : names.arrays) {
    const Dtype real = compute_type(precision, {dtype});
    terms[name] = steps.input(is_integer(dtype)   ? dtype
                              : is_complex(dtype) ? complex_of(real)
                                                  : real);
  }
  Expression expression;
  for (const auto& [name, number] : names.numbers) {
    terms[name] = Parser(name, number, steps, {}).whole(expression.reduction);
    if (!terms[name].is_number() || expression.reduction != COMPUTE_REDUCE_NONE)
      reject("{} must be an array, or a number such as 3 or 1+2j", name);
  }
  Parser parser("the expression", text, steps, terms);
  const Term result = parser.whole(expression.reduction);
  for (const auto& [name, term] : terms) {
    if (!parser.used.contains(name))
      reject("{} is given, but the expression does not use it", name);
  }
  if (result.is_complex && expression.reduction > COMPUTE_REDUCE_SUM)
    reject("complex numbers have no least or greatest; take abs or real first");
  expression.steps = steps.finish(result, expression.reduction == COMPUTE_REDUCE_NONE);
  return expression;
}

}  // namespace libcompute::core
