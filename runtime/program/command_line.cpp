#include "runtime/program/command_line.h"

#include "runtime/core/error.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>

namespace sdlc::program {
namespace {

/// The insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`, ignoring case.
size_t editDistance(const std::string &a, const std::string &b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) == std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  for (size_t i = 0; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    for (size_t j = 0; j <= b.size(); ++j) {
      row[j] = i == 0 || j == 0 ? i + j : std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j))
        row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

} // namespace

int exitStatusOf(const std::string &program, const std::function<void()> &body) {
  const auto report = [&](const char *message, int status) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s: %s\n", program.c_str(), message);
    return status;
  };
  try {
    body();
    if (std::fflush(stdout) != 0)
      rt::fail("cannot write to standard output: {}", std::strerror(errno));
    return 0;
  } catch (const UsageError &failure) {
    return report(failure.what(), 2);
  } catch (const std::bad_alloc &) {
    return report("out of memory; use a smaller problem or free some memory", 1);
  } catch (const std::exception &failure) {
    return report(failure.what(), 1);
  }
}

std::string suggest(const std::string &word, std::span<const std::string> known, const std::string &kinds) {
  if (known.empty())
    return fmt::format("there are no {}", kinds);
  const size_t letters = word.size() - std::min(word.find_first_not_of('-'), word.size());
  const size_t tolerance = (letters + 1) / 3;
  const auto distance = [&](const std::string &name) {
    const bool abbreviates = std::min(letters, name.size()) >= 3 && (name.starts_with(word) || word.starts_with(name));
    return std::min(editDistance(word, name), abbreviates ? tolerance : SIZE_MAX);
  };
  const std::string &nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= tolerance)
    return fmt::format("did you mean {}?", nearest);
  return fmt::format("the {} are {}", kinds, fmt::join(known, ", "));
}

CommandLine::CommandLine(std::string command, std::string operands, std::string description)
    : command(std::move(command)), operands(std::move(operands)), description(std::move(description)),
      app(std::make_unique<CLI::App>()) {
  app->set_help_flag();
  app->allow_extras();
  flag("-h,--help", helpWanted, "Show this help");
}

CommandLine::~CommandLine() = default;

void CommandLine::flag(const std::string &name, bool &value, const std::string &help) {
  app->add_flag(name, value, help);
}

void CommandLine::text(const std::string &name, const std::string &kind, std::string &value, const std::string &help) {
  const auto set = [this, name, &value](const CLI::results_t &given) {
    if (given.back().empty())
      reject(name + " has an empty value");
    value = given.back();
    return true;
  };
  app->add_option(name, set, help)->type_name(kind)->take_last();
}

void CommandLine::texts(const std::string &name, const std::string &kind, std::vector<std::string> &values,
                        const std::string &help) {
  const auto set = [&values](const CLI::results_t &given) {
    values = given;
    return true;
  };
  app->add_option(name, set, help)->type_name(kind)->take_all();
}

void CommandLine::count(const std::string &name, int &value, int most, const std::string &help) {
  const auto set = [this, name, &value, most](const CLI::results_t &given) {
    const std::string &word = given.back();
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size() || value < 1 || value > most)
      reject(fmt::format("{} needs a whole number from 1 to {}, not '{}'", name, most, word));
    return true;
  };
  app->add_option(name, set, help)->type_name("N")->take_last();
}

void CommandLine::choice(const std::string &name, std::string &value, std::vector<std::string> choices,
                         const std::string &help) {
  const auto set = [this, name, &value, choices = std::move(choices)](const CLI::results_t &given) {
    value = given.back();
    if (std::ranges::find(choices, value) == choices.end())
      reject(fmt::format("{} cannot be '{}'; {}", name, value, suggest(value, choices, "choices")));
    return true;
  };
  app->add_option(name, set, help)->type_name("NAME")->take_last();
}

void CommandLine::unavailable(const std::string &name, const std::string &feature, std::vector<std::string> harmless) {
  const auto check = [name, feature, harmless = std::move(harmless)](const CLI::results_t &given) {
    if (given.empty() || std::ranges::find(harmless, given.back()) == harmless.end())
      rt::fail("{}: {} is not available in this version; leave the option out", name, feature);
    return true;
  };
  app->add_option(name, check)->expected(0, 1)->take_last()->group("");
}

std::vector<std::string> CommandLine::parse(std::span<char *const> words) {
  try {
    app->parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Error &failure) {
    reject(failure.what());
  }
  std::vector<std::string> others;
  bool literal = false;
  for (const std::string &word : app->remaining()) {
    if (!literal && word == "--") {
      literal = true;
    } else if (literal || !word.starts_with('-')) {
      others.push_back(word);
    } else {
      std::vector<std::string> known;
      for (const CLI::Option *option : app->get_options())
        if (!option->get_group().empty())
          known.push_back(option->get_name());
      const std::string name = word.substr(0, word.find('='));
      reject(fmt::format("there is no option {}; {}", name, suggest(name, known, "options")));
    }
  }
  return others;
}

std::string CommandLine::help() const {
  std::string text = fmt::format("Usage: {} {} [OPTIONS]\n\n{}\n\nOptions:\n", command, operands, description);
  for (const CLI::Option *option : app->get_options())
    if (!option->get_group().empty())
      text += fmt::format("  {:<18} {}\n", option->get_name(false, true) + " " + option->get_type_name(),
                          option->get_description());
  return text;
}

void CommandLine::reject(const std::string &problem) const {
  throw UsageError(fmt::format("{}\nSee `{} --help`.", problem, command));
}

} // namespace sdlc::program
