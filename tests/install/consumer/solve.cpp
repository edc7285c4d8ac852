// Solves a real and a complex system through the C++ API, and catches an error across the
// library's boundary.
#include <hyla/hyla.hpp>

#include <array>
#include <complex>
#include <cstdio>

int main() {
  hyla::Context ctx;
  std::array a{4.0, 2.0, 2.0, 10.0};
  std::array b{8.0, 22.0};
  const hyla::HostView<double> matrix(a.data(), 2, 2, 2);
  const hyla::HostView<double> right(b.data(), 2, 1, 2);
  const hyla::Result result = hyla::posv(ctx, hyla::Uplo::lower, matrix, right);
  std::printf("info %d, x = %g %g\n", static_cast<int>(result.info), b[0], b[1]);

  using Z = std::complex<float>;
  Z pivot(1, 2);
  Z z(5, 0);
  hyla::trsv(ctx, hyla::Uplo::lower, hyla::Diag::non_unit, adjoint(hyla::HostView<Z>(&pivot, 1, 1)),
             hyla::HostVectorView<Z>(&z, 1));
  std::printf("z = %.3f %.3f\n", z.real(), z.imag());

  try {
    static_cast<void>(hyla::potrf(ctx, hyla::Uplo::lower, right));
  } catch (const hyla::Error& error) {
    std::printf("caught %s\n", error.what());
  }
}
