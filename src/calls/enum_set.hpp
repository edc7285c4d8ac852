#pragma once

#include <cstdint>
#include <initializer_list>

namespace hyla::calls {

/// A constant set of enumerators. One that is past the 64th does not compile.
template <typename Enum>
class EnumSet {
 public:
  constexpr EnumSet() = default;
  constexpr EnumSet(std::initializer_list<Enum> members) {
    for (const Enum member : members) {
      bits_ |= bit(member);
    }
  }

  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  [[nodiscard]] constexpr bool contains(Enum member) const { return (bits_ & bit(member)) != 0; }
  constexpr EnumSet operator|(EnumSet other) const {
    other.bits_ |= bits_;
    return other;
  }

 private:
  static constexpr std::uint64_t bit(Enum member) {
    return std::uint64_t{1} << static_cast<int>(member);
  }

  std::uint64_t bits_ = 0;
};

}  // namespace hyla::calls
