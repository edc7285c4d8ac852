#include "target.hpp"

#include "boundary.hpp"
#include "runtime/error.hpp"
#include "runtime/settings.hpp"

namespace hyla::bridge {
namespace {

using host::Integers;
using host::Library;
using host::Part;

/// The configured library, if the settings name one for this part and there is any to be had.
const Library* named_by_settings(Part part) {
  const runtime::Settings& settings = runtime::settings();
  if (settings.host_blas.empty() && (part == Part::blas || settings.host_lapack.empty())) {
    return nullptr;
  }
  try {
    return &Library::configured();
  } catch (const Error& error) {
    runtime::warn(error.what());
    return nullptr;
  }
}

bool has_rescuers(const Library& library, const Form& form, Integers integers) {
  const Precision precision = form.kind.precision;
  for (std::size_t index = 0; index < calls::routine_count; ++index) {
    const auto routine = static_cast<calls::Routine>(index);
    if (!form.routine().rescuers.contains(routine)) {
      continue;
    }
    const calls::Kind kind{is_complex(precision) ? routine : symmetric_form(routine), precision};
    const Part part = entry(routine).part;
    if (library.find(part, kind.name() + '_') == nullptr || library.integers(part) != integers) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::string Form::name() const {
  return cblas ? "cblas_" + kind.name() : kind.name() + '_';
}

void Target::aim(const Form& form, void* definition, const Library& owner) {
  form_ = &form;
  owner_ = &owner;
  original = definition;
  integers = Integers::not_probed;
}

void Target::probe() {
  at_boundary([this] {
    const Library& owner = *owner_;
    const Part part = form().routine().part;
    const Integers found = owner.integers(part);
    const bool ordinary = owner.naming().plain() && found == Integers::narrow;
    const Library* const named = ordinary ? named_by_settings(part) : nullptr;
    void* const theirs = named != nullptr ? named->find(part, form().name()) : nullptr;
    function = theirs != nullptr ? theirs : original.load();
    library = named != nullptr ? named : &owner;
    can_rescue = has_rescuers(*library, form(), found);
    integers = found;
  });
}

}  // namespace hyla::bridge
