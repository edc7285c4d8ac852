// The shared libraries that the process has loaded.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace hyla::bridge {

class Module {
 public:
  /// All of them, in the order in which they were loaded.
  static std::vector<Module> loaded();

  explicit Module(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The module's own definition of `name`, not one of a dependency; null if there is none.
  [[nodiscard]] void* definition(const char* name) const;
  /// A handle that keeps the module loaded for good.
  [[nodiscard]] void* pin() const;

 private:
  std::string path_;
};

/// The folder that holds this library's file, behind any links; empty if it cannot be told.
std::filesystem::path own_folder();

}  // namespace hyla::bridge
