#pragma once

namespace hyla::host {

constexpr int potrf_frame = 128;

/// Factors the lower triangle of the leading n×n block of a column-major frame of `potrf_frame`
/// squared values, using the rest of the frame as it likes. Returns LAPACK's info.
///
/// At this size a threaded LAPACK loses more to its threads than it gains, and the thread count is
/// the application's to set; so the hybrid factorization has this routine, on the calling thread.
template <typename T>
int potrf_block(T* frame, int n);

}  // namespace hyla::host
