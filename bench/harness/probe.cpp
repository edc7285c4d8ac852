#include "harness/probe.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "harness/parallel.hpp"

namespace hyla::bench {
namespace {

template <typename T>
Probe times_on_host(Matrix<const T> a, Part part, const Probe& x) {
  // A band of rows goes through a few columns at a time, which suits either layout.
  constexpr Index band = 256;
  const Index width = runs_down(a) ? 8 : a.cols;
  Probe y(a.rows);
  parallel_for(ceil_div(a.rows, band), a.rows * a.cols, [&](Index index) {
    for (Index left = 0; left < a.cols; left += width) {
      for (Index row = index * band; row < std::min(a.rows, (index + 1) * band); ++row) {
        const Index first = first_column(part, row);
        const Index end = std::min({left + width, a.cols, end_column(part, row, a.cols)});
        if (first < end && left < end) {
          long double sum = 0;
          for (Index col = std::max(first, left); col < end; ++col) {
            sum += a(row, col) * x[col];
          }
          y[row] += sum;
        }
      }
    }
  });
  return y;
}

template <typename T>
Probe times_on_device(Bench& bench, Matrix<const T> a, Part part, const Probe& x) {
  std::vector<Wide> wide(x.size());
  std::ranges::transform(x, wide.begin(), [](long double value) {
    const auto high = static_cast<double>(value);
    return Wide{high, static_cast<double>(value - high)};
  });
  const runtime::Scratch vectors(bench.queue(), (a.cols + a.rows) * sizeof(Wide));
  Wide* const device_x = vectors.as<Wide>();
  Wide* const device_y = device_x + a.cols;
  runtime::copy_bytes(bench.queue().stream(), wide.data(), device_x, a.cols * sizeof(Wide));
  multiply_on_device(bench.queue(), a, part, device_x, device_y);
  Probe y(a.rows);
  std::ranges::transform(download(bench, device_y, a.rows), y.begin(), [](Wide value) {
    return static_cast<long double>(value.high) + value.low;
  });
  return y;
}

Probe every_other(const Probe& x, std::size_t first) {
  Probe half(x.size() / 2);
  for (std::size_t i = 0; i < half.size(); ++i) {
    half[i] = x[first + 2 * i];
  }
  return half;
}

}  // namespace

Probe random_probe(Index size) {
  // No entry is near zero, where it would hide a column.
  const Pattern pattern = Pattern::uniform();
  Probe x(size);
  for (Index i = 0; i < size; ++i) {
    const double value = pattern(i, 0);
    x[i] = value + std::copysign(1.0, value);
  }
  return x;
}

double norm(const Probe& x) {
  return static_cast<double>(std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0L)));
}

double relative_error(const Probe& found, const Probe& expected) {
  return norm(found - expected) / norm(expected);
}

Probe operator+(Probe x, const Probe& y) {
  std::ranges::transform(x, y, x.begin(), std::plus());
  return x;
}

Probe operator-(Probe x, const Probe& y) {
  std::ranges::transform(x, y, x.begin(), std::minus());
  return x;
}

template <typename T>
Probe times(Bench& bench, Memory memory, Matrix<const T> a, Part part, const Probe& x) {
  return memory == Memory::device ? times_on_device(bench, a, part, x) : times_on_host(a, part, x);
}

template <typename R>
Probe times(Bench& bench, Memory memory, Matrix<const Complex<R>> a, Part part, const Probe& x) {
  const auto [a_re, a_im] = parts_of(a);
  const Probe x_re = every_other(x, 0);
  const Probe x_im = every_other(x, 1);
  const Probe re_re = times(bench, memory, a_re, part, x_re);
  const Probe re_im = times(bench, memory, a_re, part, x_im);
  const Probe im_re = times(bench, memory, a_im, part, x_re);
  const Probe im_im = times(bench, memory, a_im, part, x_im);
  const int sign = a.conjugated ? -1 : 1;
  Probe y(2 * a.rows);
  for (Index row = 0; row < a.rows; ++row) {
    y[2 * row] = re_re[row] - sign * im_im[row];
    y[2 * row + 1] = re_im[row] + sign * im_re[row];
  }
  return y;
}

template Probe times(Bench&, Memory, Matrix<const float>, Part, const Probe&);
template Probe times(Bench&, Memory, Matrix<const double>, Part, const Probe&);
template Probe times(Bench&, Memory, Matrix<const Complex<float>>, Part, const Probe&);
template Probe times(Bench&, Memory, Matrix<const Complex<double>>, Part, const Probe&);

}  // namespace hyla::bench
