// Converts between the arrays of base/array.h and NumPy's, without copying.
//
// An argument must have the right dtype and number of dimensions, and be contiguous. A struct can
// be an element once PYBIND11_NUMPY_DTYPE has registered it. An array of a file that is not
// verified yet comes as a pair, with the file's Blocks: a LazyArray verifies what it reads later,
// and the other types verify everything at once.
#pragma once

#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <string>

#include "base/array.h"

namespace pybind11::detail {

template <typename T>
struct numpy_border {
  static constexpr auto name =
      const_name("numpy.typing.NDArray[") +
      const_name<std::is_arithmetic_v<T>>(
          npy_format_descriptor<std::conditional_t<std::is_arithmetic_v<T>, T, int>>::name,
          const_name("numpy.void")) +
      const_name("]");

  // The deleter of an owner that came from Python. The core may drop it without holding the GIL.
  struct Release {
    PyObject* values;
    PyObject* source;  // the same array, or its pair
    void operator()(const void*) const {
      gil_scoped_acquire lock;
      Py_DECREF(values);
      Py_DECREF(source);
    }
  };

  struct Loaded {
    detg::LazyArray<T> items;
    const ssize_t* shape;
  };

  static std::optional<Loaded> load(handle source, ssize_t dimensions) {
    const bool is_pair = isinstance<tuple>(source) && len(source) == 2;
    const handle first = is_pair ? PyTuple_GET_ITEM(source.ptr(), 0) : source;
    const handle second = is_pair ? PyTuple_GET_ITEM(source.ptr(), 1) : nullptr;
    if (!isinstance<array_t<T, 0>>(first)) return {};
    if (is_pair && !isinstance<detg::Blocks>(second)) return {};
    const auto values = reinterpret_borrow<array>(first);
    if (values.ndim() != dimensions) {
      throw value_error("expected an array with " + std::to_string(dimensions) +
                        " dimension(s), found " + std::to_string(values.ndim()));
    }
    if (!check_flags(first.ptr(), array::c_style | npy_api::NPY_ARRAY_ALIGNED_)) {
      throw value_error("an array is not contiguous and aligned");
    }
    const auto* data = static_cast<const T*>(values.data());
    const detg::Owner owner(data, Release{first.inc_ref().ptr(), source.inc_ref().ptr()});
    return Loaded{{{{data, static_cast<size_t>(values.size())}, owner},
                   is_pair ? second.cast<const detg::Blocks*>() : nullptr},
                  values.shape()};
  }

  // A view of an array from Python takes that array as its base, so a mapped file stays read-only.
  static handle cast(const detg::Array<T>& items, array::ShapeContainer shape) {
    const auto* given = std::get_deleter<Release>(items.owner());
    const auto drop = [](void* owner) { delete static_cast<detg::Owner*>(owner); };
    const object base = given ? reinterpret_borrow<object>(given->values)
                              : object(capsule(new detg::Owner(items.owner()), drop));
    return array(dtype::of<T>(), std::move(shape), items.begin(), base).release();
  }
};

template <typename T>
struct type_caster<detg::Array<T>> {
  PYBIND11_TYPE_CASTER(detg::Array<T>, numpy_border<T>::name);

  bool load(handle source, bool) {
    const auto loaded = numpy_border<T>::load(source, 1);
    if (loaded) value = loaded->items.verified();
    return loaded.has_value();
  }

  static handle cast(const detg::Array<T>& items, return_value_policy, handle) {
    return numpy_border<T>::cast(items, {items.size()});
  }
};

template <typename T>
struct type_caster<detg::Array2D<T>> {
  PYBIND11_TYPE_CASTER(detg::Array2D<T>, numpy_border<T>::name);

  bool load(handle source, bool) {
    const auto loaded = numpy_border<T>::load(source, 2);
    if (loaded)
      value = {loaded->items.verified(), size_t(loaded->shape[0]), size_t(loaded->shape[1])};
    return loaded.has_value();
  }

  static handle cast(const detg::Array2D<T>& items, return_value_policy, handle) {
    return numpy_border<T>::cast(items.flat(), {items.rows(), items.columns()});
  }
};

template <typename T>
struct type_caster<detg::LazyArray<T>> {
  // In a signature, "@A@B@" is A for an argument and B for a result.
  PYBIND11_TYPE_CASTER(detg::LazyArray<T>, const_name("@") + numpy_border<T>::name +
                                               const_name(" | tuple[") + numpy_border<T>::name +
                                               const_name(", fairseq_detg._core.Blocks]@") +
                                               numpy_border<T>::name + const_name("@"));

  bool load(handle source, bool) {
    const auto loaded = numpy_border<T>::load(source, 1);
    if (loaded) value = loaded->items;
    return loaded.has_value();
  }

  static handle cast(const detg::LazyArray<T>& items, return_value_policy, handle) {
    return numpy_border<T>::cast(items.verified(), {items.size()});
  }
};

}  // namespace pybind11::detail
