#pragma once

#include <hyla/hyla.hpp>

#include <vector>

/// Both triangles of a dense symmetric matrix.
class SymmetricMatrix {
 public:
  /// A matrix of zeros. Throws std::runtime_error if this machine cannot hold it.
  explicit SymmetricMatrix(hyla::Index order);

  [[nodiscard]] hyla::Index order() const { return order_; }
  hyla::HostView<double> view() { return {entries_.data(), order_, order_}; }
  double& operator()(hyla::Index row, hyla::Index col) { return entries_[row + col * order_]; }

 private:
  hyla::Index order_;
  std::vector<double> entries_;
};

/// The five-point Laplacian of `side` × `side` points inside a fixed border.
SymmetricMatrix grid_laplacian(hyla::Index side);
