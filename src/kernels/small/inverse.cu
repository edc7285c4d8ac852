// Small inverses, each in the registers of a team. A block's run of members and their inverses take
// turns in the same shared memory.
#include "kernels/small/small.hpp"

#include "kernels/small/team_rows.cuh"

namespace hyla::kernels::small {
namespace {

template <typename T>
struct Inversion {
  Stage<const T> a;
  Stage<T> out;
  int order;
  bool conjugated;
  int* info;
  int scratch_offset = 0;
};

template <typename T, typename Team>
__global__ void __launch_bounds__(team_threads<Team>) inverse_kernel(Inversion<T> v, Runs runs) {
  const MemberRun run = runs.begin();
  v.a.start_load(run);
  const int member = static_cast<int>(threadIdx.x / Team::lanes);
  const bool exists = member < run.members;
  int* const scratch = reinterpret_cast<int*>(ptx::shared_memory<T>() + v.scratch_offset);
  finish_loads();
  Team team(v.a.staged(run).member(exists ? member : 0), exists ? v.order : 0, v.order, 0);
  __syncthreads();
  const int info = team.invert(v.order, v.conjugated, v.out.staged(run).member(member),
                               scratch + member * v.order);
  if (exists && Team::rank() == 0) {
    v.info[run.first + member] = info;
  }
  __syncthreads();
  v.out.store(run);
}

template <typename T, int Order>
void launch(runtime::Queue& queue, In<T> a, Matrix<T> out, int* info) {
  using Team = TeamFor<T, Order>;
  const Runs runs = Runs::of(queue.device, out.count, team_threads<Team> / Team::lanes);
  Inversion<T> v{Stage<const T>::mirror(a), Stage<T>::mirror(out), static_cast<int>(a.rows),
                 a.conjugated, info};
  v.scratch_offset = std::max(v.a.place(0, runs), v.out.place(0, runs));
  const int entries = v.scratch_offset + entries_for_ints<T>(runs.members * v.order);
  runtime::launch<inverse_kernel<T, Team>>(
      queue, runs.launch<T>(runs.members * Team::lanes, entries), v, runs);
}

}  // namespace

template <typename T>
void inverse(runtime::Queue& queue, In<T> a, Matrix<T> out, int* info) {
  const auto chosen = a.rows <= 4    ? launch<T, 4>
                      : a.rows <= 8  ? launch<T, 8>
                      : a.rows <= 16 ? launch<T, 16>
                                     : launch<T, largest_inverse>;
  chosen(queue, a, out, info);
}

#define HYLA_INSTANTIATE(T) template void inverse(runtime::Queue&, In<T>, Matrix<T>, int*);
HYLA_FOR_EACH_PRECISION(HYLA_INSTANTIATE)

}  // namespace hyla::kernels::small
