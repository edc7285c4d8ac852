// The debug information of this file describes the public types. Plain ones appear by themselves;
// a new class template needs an instance here.
#include <hyla/hyla.hpp>

#include <type_traits>

using namespace hyla;

// What debug information leaves out: a type is passed as its bytes only while it copies trivially.
template <typename... Types>
constexpr bool passed_as_bytes = (std::is_trivially_copyable_v<Types> && ...);

template <typename T, Memory M>
struct Instances {
  OwnedMatrix<T, M> owned;
  Batch<MatrixView<T, M>> matrices;
  Batch<VectorView<T, M>> vectors;

  static_assert(passed_as_bytes<decltype(matrices), decltype(vectors)>);
};

template struct Instances<float, Memory::host>;
template struct Instances<const double, Memory::device>;
template struct Instances<const std::complex<float>, Memory::device>;

static_assert(passed_as_bytes<Result, MixedResult, LstsqResult, GemmOptions>);

// Nor does a mangled name hold these types.
static_assert(std::is_same_v<decltype(PotrfOptions::progress), std::function<void(Index, Index)>>);
static_assert(std::is_same_v<detail::Allocation, std::unique_ptr<void, void (*)(void*)>>);
