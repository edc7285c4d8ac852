#include "modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>

namespace hyla::bridge {

std::vector<Module> Module::loaded() {
  std::vector<Module> modules;
  const auto add = [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
    if (*info->dlpi_name != '\0') {
      static_cast<std::vector<Module>*>(list)->emplace_back(info->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(add, &modules);
  return modules;
}

void* Module::pin() const {
  return dlopen(path_.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

void* Module::definition(const char* name) const {
  void* const handle = pin();
  if (handle == nullptr) {
    return nullptr;
  }
  void* const address = dlsym(handle, name);
  Dl_info owner{};
  const bool own = address != nullptr && dladdr(address, &owner) != 0 && path_ == owner.dli_fname;
  dlclose(handle);
  return own ? address : nullptr;
}

std::filesystem::path own_folder() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&own_folder), &self) == 0) {
    return {};
  }
  // The name may be relative to a directory that the program has since left; the origin is not.
  const std::filesystem::path name = self.dli_fname;
  void* const handle = Module(name).pin();
  link_map* map = nullptr;
  std::array<char, PATH_MAX> origin{};
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0 || *map->l_name == '\0' ||
      dlinfo(handle, RTLD_DI_ORIGIN, origin.data()) != 0) {
    return {};
  }
  std::error_code missing;
  return std::filesystem::canonical(origin.data() / name.filename(), missing).parent_path();
}

}  // namespace hyla::bridge
