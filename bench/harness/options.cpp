#include "harness/options.hpp"

#include <array>
#include <cctype>
#include <charconv>
#include <map>
#include <set>

#include "harness/text.hpp"

namespace hyla::bench {
namespace {

constexpr const char* summary = R"(Usage: hyla-bench [OPTION]...
Verifies and times hyla's routines beside cuBLAS, cuSOLVER, NVBLAS and OpenBLAS.
With no options it prints a short table.

  --routines LIST    run these routines (see below), at all their usual sizes
  --full             run every routine at all its usual sizes; takes minutes
  --sizes LIST       use these sizes instead, such as 4096,16384x16384x256
  --precision LIST   float, double, cfloat, cdouble; or BLAS's letters s, d, c, z
  --math LIST        ieee, accurate, fast: the modes of the float and cfloat rows that have one
  --filter REGEX     only the rows whose name matches
  --repetitions N    timed samples a row; by default fewer for longer calls
  --json FILE        also write the results as JSON; - is standard output
  --list             print the names of the chosen rows and run nothing
  --help             print this

Exit status: 0 if every result is right, 1 if a row is wrong or fails, 2 for bad usage.

Routines, with the form of their sizes. `device` names all that work on GPU memory, and the start
of a name, such as `host` or `batched`, all that share it.
)";

Index parse_count(const std::string& flag, const std::string& text, const std::string& whole) {
  int value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last || value < 1) {
    throw UsageError(flag + " takes whole numbers from 1 to 2147483647, not '" + whole + "'");
  }
  return value;
}

template <typename Choice, std::size_t Count>
Choice parse_choice(const std::string& flag, const std::string& word,
                    const std::array<Choice, Count>& choices) {
  std::vector<std::string> names;
  for (const Choice choice : choices) {
    if (names.emplace_back(name_of(choice)) == word) {
      return choice;
    }
  }
  throw UsageError(flag + " takes " + join(names, ", ") + "; not '" + word + "'");
}

Precision parse_precision(const std::string& flag, const std::string& word) {
  for (const Precision precision : every_precision) {
    if (word == std::string(1, letter_of(precision))) {
      return precision;
    }
  }
  return parse_choice(flag, word, every_precision);
}

void add_item(Options& options, const std::string& flag, const std::string& item) {
  if (flag == "--routines") {
    options.routines.push_back(item);
  } else if (flag == "--precision") {
    options.precisions.push_back(parse_precision(flag, item));
  } else if (flag == "--math") {
    options.modes.push_back(
        parse_choice(flag, item, std::array{Math::ieee, Math::accurate, Math::fast}));
  } else {
    Shape& shape = options.sizes.emplace_back();
    for (const std::string& number : split(item, 'x')) {
      shape.push_back(parse_count(flag, number, item));
    }
  }
}

}  // namespace

const char* name_of(Precision precision) {
  constexpr std::array names = {"float", "double", "cfloat", "cdouble"};
  return names.at(static_cast<std::size_t>(precision));
}

const char* name_of(Math math) {
  if (math == Math::ieee) {
    return "ieee";
  }
  return math == Math::accurate ? "accurate" : "fast";
}

std::string name_of(const Shape& shape) {
  std::vector<std::string> numbers;
  for (const Index size : shape) {
    numbers.push_back(std::to_string(size));
  }
  return join(numbers, "x");
}

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  const std::map<std::string, bool*> switches = {{"--help", &options.help},
                                                 {"-h", &options.help},
                                                 {"--list", &options.list},
                                                 {"--full", &options.full}};
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& argument = *next++;
    const std::string flag = argument.substr(0, argument.find('='));
    const auto value = [&] {
      std::string text;
      if (flag != argument) {
        text = argument.substr(flag.size() + 1);
      } else if (next != arguments.end() && !next->starts_with("--")) {
        text = *next++;
      }
      if (text.empty()) {
        throw UsageError(flag + " needs a value");
      }
      return text;
    };
    if (switches.contains(argument)) {
      *switches.at(argument) = true;
    } else if (flag == "--routines" || flag == "--precision" || flag == "--math" ||
               flag == "--sizes") {
      for (const std::string& item : split(value(), ',')) {
        add_item(options, flag, item);
      }
    } else if (flag == "--filter") {
      options.filter = value();
    } else if (flag == "--repetitions") {
      const std::string count = value();
      options.repetitions = parse_count(flag, count, count);
    } else if (flag == "--json") {
      options.json = value();
    } else {
      throw UsageError("unknown option '" + argument + "'");
    }
  }
  return options;
}

std::string usage(const std::vector<Family>& families) {
  std::string text = summary;
  std::set<std::string> listed;
  for (const Family& family : families) {
    if (listed.insert(family.name).second) {
      text += format("  %-18s %-6s %s\n", family.name.c_str(), shape_legend(family).c_str(),
                     family.about.c_str());
    }
  }
  return text;
}

std::string shape_legend(const Family& family) {
  std::vector<std::string> letters;
  for (const char letter : family.dimensions) {
    letters.emplace_back(1, static_cast<char>(std::toupper(letter)));
  }
  return join(letters, "x");
}

}  // namespace hyla::bench
