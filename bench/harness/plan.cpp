#include "harness/plan.hpp"

#include <regex.h>

#include <algorithm>
#include <set>

#include "harness/text.hpp"

namespace hyla::bench {
namespace {

std::vector<Family>& registry() {
  static std::vector<Family> registered;
  return registered;
}

class Filter {
 public:
  explicit Filter(const std::string& pattern) {
    if (regcomp(&compiled_, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
      throw UsageError("--filter takes an extended regular expression, not '" + pattern + "'");
    }
  }
  ~Filter() { regfree(&compiled_); }
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;

  [[nodiscard]] bool accepts(const std::string& name) const {
    return regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t compiled_{};
};

template <typename T>
bool allows(const std::vector<T>& chosen, T value) {
  return chosen.empty() || std::ranges::count(chosen, value) > 0;
}

/// The families of that name, or else those of the group that it names.
std::set<const Family*> families_called(const std::string& name) {
  std::set<const Family*> named;
  std::set<const Family*> group;
  std::vector<std::string> known;
  for (const Family& family : families()) {
    if (family.name == name) {
      named.insert(&family);
    } else if (name == "device" ? family.operands == Operands::device
                                : family.name.starts_with(name + "_")) {
      group.insert(&family);
    }
    if (std::ranges::count(known, family.name) == 0) {
      known.push_back(family.name);
    }
  }
  if (named.empty() && group.empty()) {
    throw UsageError("unknown routine '" + name + "'; the routines are " + join(known, ", "));
  }
  return named.empty() ? group : named;
}

/// Whether the options leave the choice of rows to the short table.
bool wants_quick(const Options& options) {
  return !options.full && options.routines.empty() && !options.filter;
}

std::set<const Family*> chosen_families(const Options& options) {
  std::set<const Family*> chosen;
  for (const std::string& name : options.routines) {
    chosen.merge(families_called(name));
  }
  for (const Family& family : families()) {
    if (options.routines.empty() && !(wants_quick(options) && family.quick.empty())) {
      chosen.insert(&family);
    }
  }
  return chosen;
}

bool fits(const Shape& shape, const Family& family) {
  return shape.size() == 1 || shape.size() == family.dimensions.size();
}

std::vector<Case> chosen_cases(const Family& family, const Options& options) {
  const std::vector<Case>& usual = wants_quick(options) ? family.quick : family.cases;
  if (options.sizes.empty()) {
    return usual;
  }
  std::vector<Case> resized;
  for (Shape shape : options.sizes) {
    if (!fits(shape, family)) {
      continue;
    }
    shape.resize(family.dimensions.size(), Index{shape.front()});
    for (const Case& model : usual) {
      const auto same = [&](const Case& c) { return c.shape == shape && c.form == model.form; };
      if (std::ranges::none_of(resized, same)) {
        resized.push_back({shape, model.form, model.variants});
      }
    }
  }
  return resized;
}

std::vector<Variant> chosen_variants(const Job& job, const Options& options, const Filter& filter) {
  std::vector<Variant> chosen;
  const Case& problem = job.problem;
  for (Variant variant : problem.variants.empty() ? job.family->variants : problem.variants) {
    if (is_double(job.precision) && variant.math == Math::accurate) {
      variant.math.reset();
    }
    const bool in_mode =
        !variant.math || (!is_double(job.precision) && allows(options.modes, *variant.math));
    if (in_mode && filter.accepts(job.row_name(variant))) {
      chosen.push_back(variant);
    }
  }
  return chosen;
}

}  // namespace

std::vector<Variant> each_math(const std::string& label, int id) {
  return {{label, Math::ieee, id}, {label, Math::accurate, id}, {label, Math::fast, id}};
}

Register::Register(Family family) {
  const auto place = std::ranges::upper_bound(registry(), family.operands, {}, &Family::operands);
  registry().insert(place, std::move(family));
}

const std::vector<Family>& families() {
  return registry();
}

std::string Job::tags(const Variant& variant, const std::string& separator) const {
  return join({problem.form, variant.label, variant.math ? name_of(*variant.math) : ""}, separator);
}

std::string Job::row_name(const Variant& variant) const {
  return join({family->name, name_of(precision), name_of(problem.shape), tags(variant, "/")}, "/");
}

std::vector<Job> plan(const Options& options) {
  const Filter filter(options.filter.value_or("."));
  const std::set<const Family*> chosen = chosen_families(options);
  for (const Shape& shape : options.sizes) {
    if (std::ranges::none_of(chosen, [&](const Family* family) { return fits(shape, *family); })) {
      throw UsageError("none of the chosen routines takes a size like " + name_of(shape));
    }
  }
  std::vector<Job> jobs;
  for (const Family* family : chosen) {
    for (const Precision precision : every_precision) {
      if (family->in(precision) == nullptr || !allows(options.precisions, precision)) {
        continue;
      }
      for (const Case& problem : chosen_cases(*family, options)) {
        Job job{family, precision, problem};
        job.problem.variants = chosen_variants(job, options, filter);
        if (!job.problem.variants.empty()) {
          jobs.push_back(std::move(job));
        }
      }
    }
  }
  if (jobs.empty()) {
    throw UsageError("no row meets all these options; --full --list names every row");
  }
  return jobs;
}

}  // namespace hyla::bench
