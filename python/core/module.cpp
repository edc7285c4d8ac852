// hyla._core: the C++ API on untyped views. _core.pyi documents it.
#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <unistd.h>
#include <hyla/hyla.hpp>

#include <cstddef>
#include <tuple>

#include "api/scanner.hpp"
#include "api/unpublished.hpp"
#include "view.hpp"

namespace hyla::python {
namespace {

namespace nb = nanobind;

/// Releases the GIL. Before 3.14, Python unwinds a daemon thread that wants it back during exit,
/// which would abort the process here, so that thread sleeps instead.
class Unlocked {
 public:
  Unlocked() = default;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() {
    try {
      PyEval_RestoreThread(state_);
    } catch (const abi::__forced_unwind&) {
      while (true) {
        pause();
      }
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

using Buffer = DeviceMatrix<std::byte>;

Uplo uplo(bool lower) {
  return lower ? Uplo::lower : Uplo::upper;
}

/// A, its transpose or its adjoint, as `trans` is 0, 1 or 2.
template <typename T>
Batch<DeviceView<const T>> applied(int trans, Batch<DeviceView<const T>> a) {
  return trans == 0 ? a : trans == 1 ? transposed(a) : adjoint(a);
}

/// An unconsumed DLPack capsule's address, type and strides. The capsule keeps the memory.
nb::tuple inspect(const nb::capsule& capsule) {
  const auto& tensor = *static_cast<const nb::dlpack::dltensor*>(capsule.data("dltensor"));
  const auto axes = [&](const std::int64_t* values) {
    nb::list list;
    for (int axis = 0; values != nullptr && axis < tensor.ndim; ++axis) {
      list.append(values[axis]);
    }
    return list;
  };
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(tensor.data) + tensor.byte_offset,
                        nb::make_tuple(tensor.dtype.code, tensor.dtype.bits), axes(tensor.strides));
}

template <Memory From, Memory To>
void copy_first(Context& ctx, View from, View to) {
  typed<true>(to,
              [&]<typename T>(T) { copy(ctx, from.first<const T, From>(), to.first<T, To>()); });
}

void convert_all(Context& ctx, View from, View to) {
  typed<true>(from, [&]<typename S>(S) {
    typed<true>(to, [&]<typename T>(T) {
      if constexpr (std::is_integral_v<S> == std::is_integral_v<T> &&
                    detail::ComplexNumber<S> == detail::ComplexNumber<T>) {
        unpublished::convert(ctx, from.beside<S>(to), to.all<T>());
      } else {
        throw Error("hyla converts only between precisions");
      }
    });
  });
}

template <typename Class, typename Function>
void define(nb::class_<Class>& owner, const char* name, Function function) {
  owner.def(name, function, nb::call_guard<Unlocked>());
}

void define_memory(nb::class_<Context>& context) {
  define(context, "allocate", [](Context& ctx, Index bytes) { return Buffer(ctx, bytes, 1); });
  define(context, "upload", copy_first<Memory::host, Memory::device>);
  define(context, "download", copy_first<Memory::device, Memory::host>);
  define(context, "convert", convert_all);
  define(context, "keep_triangle", [](Context& ctx, bool lower, View a) {
    typed(a, [&]<typename T>(T) { unpublished::keep_triangle(ctx, uplo(lower), a.all<T>()); });
  });
  define(context, "norm", [](Context& ctx, View a) {
    return typed(a, [&]<typename T>(T) { return norm(ctx, Norm::one, a.first<T>()); });
  });
  define(context, "hermitian_norm", [](Context& ctx, bool lower, View a) {
    return typed(a, [&]<typename T>(T) { return norm(ctx, uplo(lower), a.first<T>()); });
  });
}

void define_blas(nb::class_<Context>& context) {
  define(context, "gemm", [](Context& ctx, int trans_a, View a, int trans_b, View b, View c) {
    typed(c, [&]<typename T>(T) {
      const auto left = applied(trans_a, a.beside<T>(c));
      const auto right = applied(trans_b, b.beside<T>(c));
      if (c.count == 1) {
        gemm(ctx, 1, left.first(), right.first(), 0, c.first<T>());
      } else {
        gemm(ctx, 1, left, right, 0, c.all<T>());
      }
    });
  });
  define(context, "trsm", [](Context& ctx, bool lower, int trans, bool unit, View a, View b) {
    typed(b, [&]<typename T>(T) {
      const auto left = applied(trans, a.beside<T>(b));
      const Uplo triangle = uplo(lower == (trans == 0));
      const Diag diag = unit ? Diag::unit : Diag::non_unit;
      if (b.count == 1) {
        trsm(ctx, Side::left, triangle, diag, 1, left.first(), b.first<T>());
      } else {
        trsm(ctx, Side::left, triangle, diag, 1, left, b.all<T>());
      }
    });
  });
}

void define_cholesky(nb::class_<Context>& context) {
  define(context, "potrf", [](Context& ctx, bool lower, View a) {
    return typed(a, [&]<typename T>(T) { return potrf(ctx, uplo(lower), a.first<T>()).info; });
  });
  define(context, "potrf_batch", [](Context& ctx, bool lower, View a, View info) {
    typed(a, [&]<typename T>(T) { potrf(ctx, uplo(lower), a.all<T>(), info.data<int>()); });
  });
  define(context, "potrs", [](Context& ctx, bool lower, View factor, View b) {
    typed(b, [&]<typename T>(T) {
      if (b.count == 1) {
        potrs(ctx, uplo(lower), factor.first<T>(), b.first<T>());
      } else {
        potrs(ctx, uplo(lower), factor.beside<T>(b), b.all<T>());
      }
    });
  });
  define(context, "pocon", [](Context& ctx, bool lower, View factor, double a_norm) {
    return typed(factor, [&]<typename T>(T) -> double {
      return pocon(ctx, uplo(lower), factor.first<T>(), static_cast<Real<T>>(a_norm));
    });
  });
}

void define_lu(nb::class_<Context>& context) {
  define(context, "getrf", [](Context& ctx, View a, View pivots) {
    return typed(a,
                 [&]<typename T>(T) { return getrf(ctx, a.first<T>(), pivots.data<int>()).info; });
  });
  define(context, "getrf_batch", [](Context& ctx, View a, View pivots, View info) {
    typed(a, [&]<typename T>(T) { getrf(ctx, a.all<T>(), pivots.data<int>(), info.data<int>()); });
  });
  define(context, "getrs", [](Context& ctx, int trans, View lu, View pivots, View b) {
    typed(b, [&]<typename T>(T) {
      if (b.count == 1) {
        getrs(ctx, static_cast<Op>(trans), lu.first<T>(), pivots.data<int>(), b.first<T>());
      } else {
        getrs(ctx, static_cast<Op>(trans), lu.beside<T>(b), pivots.data<int>(), b.all<T>());
      }
    });
  });
  define(context, "getri", [](Context& ctx, View lu, View pivots) {
    return typed(lu,
                 [&]<typename T>(T) { return getri(ctx, lu.first<T>(), pivots.data<int>()).info; });
  });
  define(context, "inverse_batch", [](Context& ctx, View a, View out, View info) {
    typed(out,
          [&]<typename T>(T) { inverse(ctx, a.beside<T>(out), out.all<T>(), info.data<int>()); });
  });
  define(context, "gecon", [](Context& ctx, View lu, double a_norm) {
    return typed(lu, [&]<typename T>(T) -> double {
      return gecon(ctx, Norm::one, lu.first<T>(), static_cast<Real<T>>(a_norm));
    });
  });
  define(context, "det", [](Context& ctx, View lu, View pivots, View values) {
    typed(lu, [&]<typename T>(T) {
      unpublished::det(ctx, lu.all<const T>(), pivots.data<int>(), values.data<T>());
    });
  });
  define(context, "slogdet", [](Context& ctx, View lu, View pivots, View signs, View logs) {
    typed(lu, [&]<typename T>(T) {
      unpublished::det(ctx, lu.all<const T>(), pivots.data<int>(), signs.data<T>(),
                       logs.data<double>());
    });
  });
}

void define_qr(nb::class_<Context>& context) {
  define(context, "geqrf", [](Context& ctx, View a, View tau) {
    typed(a, [&]<typename T>(T) { geqrf(ctx, a.first<T>(), tau.vector<T>()); });
  });
  define(context, "ungqr", [](Context& ctx, View a, View tau) {
    typed(a, [&]<typename T>(T) { ungqr(ctx, a.first<T>(), tau.vector<T>()); });
  });
}

/// `Z` is a view for the vectors, or nothing.
template <typename... Z>
void define_eigen(nb::class_<Context>& context) {
  define(context, "heev", [](Context& ctx, bool lower, View a, View w, Z... z) {
    return typed(a, [&]<typename T>(T) {
      return heev(ctx, uplo(lower), a.first<T>(), w.vector<Real<T>>(), z.template first<T>()...)
          .info;
    });
  });
  define(context, "heev_batch", [](Context& ctx, bool lower, View info, View a, View w, Z... z) {
    typed(a, [&]<typename T>(T) {
      const auto values = batch(w.vector<Real<T>>(), w.stride, w.count);
      heev(ctx, uplo(lower), a.all<T>(), values, z.template all<T>()..., info.data<int>());
    });
  });
  define(context, "hegv", [](Context& ctx, bool lower, View a, View b, View w, Z... z) {
    return typed(a, [&]<typename T>(T) {
      const auto values = w.vector<Real<T>>();
      return hegv(ctx, uplo(lower), a.first<T>(), b.first<T>(), values, z.template first<T>()...)
          .info;
    });
  });
}

/// `Bases` are views for U and Vᴴ, or nothing.
template <typename... Bases>
Index singular_values(Context& ctx, View a, View s, Bases... bases) {
  return typed(a, [&]<typename T>(T) {
    return svd(ctx, a.first<T>(), s.vector<Real<T>>(), bases.template first<T>()...).info;
  });
}

void define_svd(nb::class_<Context>& context) {
  define(context, "svd", singular_values<>);
  define(context, "svd", singular_values<View, View>);
  define(context, "lstsq", [](Context& ctx, View a, View b, View s, double rcond) {
    return typed(a, [&]<typename T>(T) {
      const auto [info, rank] = lstsq(ctx, a.first<T>(), b.first<T>(), s.vector<Real<T>>(), rcond);
      return std::tuple(info, rank);
    });
  });
}

void define_scanner(nb::module_& module) {
  using unpublished::Scanner;
  nb::class_<Scanner> type(module, "Scanner");
  type.def(nb::init<Context&>(), nb::keep_alive<1, 2>());
  define(type, "scan_for_non_finite", [](Scanner& scanner, View x) {
    typed(x, [&]<typename T>(T) { scanner.scan_for_non_finite(x.vector<const T>()); });
  });
  define(type, "scan_diagonal_for_zero", [](Scanner& scanner, View a) {
    typed(a, [&]<typename T>(T) { scanner.scan_diagonal_for_zero(a.all<const T>()); });
  });
  define(type, "findings", [](Scanner& scanner) {
    const auto [not_finite, first_zero] = scanner.findings();
    return std::tuple(not_finite, first_zero);
  });
}

void define_all(nb::module_& module) {
  nb::set_leak_warnings(false);  // a daemon thread's context outlives the interpreter
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  module.def("inspect", inspect);

  nb::class_<Buffer>(module, "Buffer", nb::is_weak_referenceable())
      .def_prop_ro("size", [](const Buffer& buffer) { return buffer.rows(); })
      .def_prop_ro("address", [](const Buffer& buffer) {
        return reinterpret_cast<std::uintptr_t>(buffer.data());
      });

  nb::class_<Context> context(module, "Context");
  context.def(nb::init<>());
  define(context, "has_gpu", [](Context& ctx) { return ctx.has_gpu(); });
  define(context, "synchronize", [](Context& ctx) { ctx.synchronize(); });
  define(context, "stream",
         [](Context& ctx) { return reinterpret_cast<std::uintptr_t>(ctx.stream()); });
  define(context, "set_stream", [](Context& ctx, std::uintptr_t stream) {
    ctx.set_stream(reinterpret_cast<CUstream_st*>(stream));  // NOLINT(performance-no-int-to-ptr)
  });
  define_memory(context);
  define_blas(context);
  define_cholesky(context);
  define_lu(context);
  define_qr(context);
  define_eigen<>(context);
  define_eigen<View>(context);
  define_svd(context);
  define_scanner(module);
}

}  // namespace
}  // namespace hyla::python

NB_MODULE(_core, module) {
  hyla::python::define_all(module);
}
