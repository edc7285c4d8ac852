// lattice_boltzmann [WIDTH]: D3Q19 flow between two plates, driven by a uniform force.
//
// A cell's 19 populations, its six products uᵃuᵇ and a constant make up one row of a tall matrix,
// in which BGK collision is linear: it is a skinny gemm. Streaming is this program's own kernel.
// The two share a stream, and a hundred steps of both are captured in one CUDA graph.
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>

#include "example.hpp"

namespace {

using example::HostMatrix;
using hyla::Index;

constexpr int directions = 19;
constexpr int products = 6;
constexpr int features = directions + products + 1;
constexpr int steps_per_graph = 100;
constexpr double tau = 0.9330127018922193;  // ½ + √(3/16) puts a wall exactly half a cell away
constexpr double viscosity = (tau - 0.5) / 3;
constexpr double force = 1e-6;  // along x; the plates are normal to z

struct Lattice {
  /// Rest, then nine pairs of opposites.
  int velocity[directions][3] = {{0, 0, 0},  {1, 0, 0},   {-1, 0, 0},  {0, 1, 0},   {0, -1, 0},
                                 {0, 0, 1},  {0, 0, -1},  {1, 1, 0},   {-1, -1, 0}, {1, -1, 0},
                                 {-1, 1, 0}, {1, 0, 1},   {-1, 0, -1}, {1, 0, -1},  {-1, 0, 1},
                                 {0, 1, 1},  {0, -1, -1}, {0, 1, -1},  {0, -1, 1}};
  int factors[products][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
};

double weight(int q) {
  return q == 0 ? 1.0 / 3 : q <= 6 ? 1.0 / 18 : 1.0 / 36;
}

/// Gathers the populations that arrive at each cell of a cube, and adds the products uᵃuᵇ.
__global__ void stream_kernel(Lattice lattice, int width, const double* collided, double* arrived) {
  const Index cells = Index{width} * width * width;
  const int cell = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (cell >= cells) {
    return;
  }
  double u[3] = {};
  for (int q = 0; q < directions; ++q) {
    const int* const c = lattice.velocity[q];
    const int x = (cell % width - c[0] + width) % width;
    const int y = (cell / width % width - c[1] + width) % width;
    const int z = cell / width / width - c[2];
    const int opposite = q % 2 == 1 ? q + 1 : q - 1;
    const int source = x + width * (y + width * z);
    const bool bounced = z < 0 || z == width;
    const double f = collided[bounced ? cell + opposite * cells : source + q * cells];
    arrived[cell + q * cells] = f;
    for (int axis = 0; axis < 3; ++axis) {
      u[axis] += f * c[axis];
    }
  }
  for (int p = 0; p < products; ++p) {
    arrived[cell + (directions + p) * cells] = u[lattice.factors[p][0]] * u[lattice.factors[p][1]];
  }
  arrived[cell + (features - 1) * cells] = 1;
}

/// The matrix that takes a cell's features to f + (f_eq − f) / τ + 3 w c·force, where
/// f_eq = w (ρ + 3 c·u + 4.5 (c·u)² − 1.5 u·u).
HostMatrix<double> collision_matrix(const Lattice& lattice) {
  HostMatrix<double> m(features, directions);
  for (int q = 0; q < directions; ++q) {
    const int* const c = lattice.velocity[q];
    for (int from = 0; from < directions; ++from) {
      const int* const e = lattice.velocity[from];
      m(from, q) = weight(q) * (1 + 3 * (c[0] * e[0] + c[1] * e[1] + c[2] * e[2])) / tau;
    }
    m(q, q) += 1 - 1 / tau;
    for (int p = 0; p < products; ++p) {
      const auto [a, b] = lattice.factors[p];
      m(directions + p, q) = weight(q) * (a == b ? 4.5 * c[a] * c[a] - 1.5 : 9 * c[a] * c[b]) / tau;
    }
    m(features - 1, q) = 3 * weight(q) * c[0] * force;
  }
  return m;
}

/// The largest departure from Poiseuille's parabola, as a fraction of its peak.
double profile_error(const Lattice& lattice, int width, HostMatrix<double>& collided) {
  const int layer = width * width;
  const auto parabola = [&](double z) { return force / (2 * viscosity) * z * (width - z); };
  double worst = 0;
  for (int cell = 0; cell < layer * width; ++cell) {
    double speed = -force / 2;  // at mid-step, and the collision has added a whole step's force
    for (int q = 0; q < directions; ++q) {
      speed += collided(cell, q) * lattice.velocity[q][0];
    }
    const int z = cell / layer;
    const double error = std::fabs(speed - parabola(z + 0.5));
    worst = error > worst || std::isnan(error) ? error : worst;
  }
  return worst / parabola(width / 2.0);
}

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(cudaGetErrorString(status));
  }
}

/// Captures what `work` queues on the stream as a graph, runs that `replays` times, and waits.
template <typename Work>
void replay(cudaStream_t stream, int replays, Work work) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&runnable, graph, 0));
  for (int i = 0; i < replays; ++i) {
    check(cudaGraphLaunch(runnable, stream));
  }
  check(cudaStreamSynchronize(stream));
  check(cudaGraphExecDestroy(runnable));
  check(cudaGraphDestroy(graph));
}

int simulate(int argc, char** argv) {
  const auto width = static_cast<int>(example::size_argument(argc, argv, 32, 2, 128));
  const int cells = width * width * width;
  hyla::Context ctx;
  if (!ctx.has_gpu()) {
    return example::skip_without_gpu(ctx);
  }
  const Lattice lattice;
  HostMatrix<double> f(cells, directions);
  for (int q = 0; q < directions; ++q) {
    std::fill_n(&f(0, q), cells, weight(q));
  }
  const auto collision = example::upload(ctx, collision_matrix(lattice).view());
  auto collided = example::upload(ctx, f.view());
  hyla::DeviceMatrix<double> arrived(ctx, cells, features);

  constexpr unsigned threads = 128;
  cudaLaunchConfig_t launch{};
  launch.gridDim = (cells + threads - 1) / threads;
  launch.blockDim = threads;
  launch.stream = ctx.stream();
  const auto step = [&] {
    check(cudaLaunchKernelEx(&launch, stream_kernel, lattice, width, collided.data(),
                             arrived.data()));
    hyla::gemm(ctx, 1, arrived.view(), collision.view(), 0, collided.view());
  };

  step();  // sizes hyla's workspace, so that nothing is allocated during the capture
  // The start-up flow decays by a factor e every width² / (π² viscosity) steps.
  const int replays = 10 * width * width / steps_per_graph + 1;
  replay(ctx.stream(), replays, [&] {
    for (int i = 0; i < steps_per_graph; ++i) {
      step();
    }
  });
  hyla::copy(ctx, collided.view(), f.view());
  std::printf("%d cells, %d steps\n", cells, 1 + replays * steps_per_graph);
  return example::verdict("departure from Poiseuille's profile", profile_error(lattice, width, f),
                          1e-4);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(simulate, argc, argv);
}
