#include "blas/gemm_plan.hpp"
#include "blas/level3.hpp"
#include "kernels/elementwise.hpp"

namespace hyla::blas {

template <typename T>
void gemm(Queue& queue, T alpha, In<T> a, In<T> b, T beta, Matrix<T> c, Fill fill) {
  if (c.empty() || alpha == 0 || a.cols == 0) {
    kernels::scale(queue, beta, c, fill);
    return;
  }
  const kernels::Product<T> product = kernels::product(alpha, a, b, beta, c, fill);
  for (const Workspace workspace : {Workspace::allowed, Workspace::none}) {
    const GemmPlan<T> plan = plan_gemm(queue.device, queue.math, product, workspace);
    if (kernels::gemm(queue, *plan.variant, product, plan.slices)) {
      return;
    }
  }
}

template void gemm(Queue&, float, In<float>, In<float>, float, Matrix<float>, Fill);
template void gemm(Queue&, double, In<double>, In<double>, double, Matrix<double>, Fill);

}  // namespace hyla::blas
