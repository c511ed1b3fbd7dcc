// Arrays is a dict of flat NumPy arrays in Python. No data is copied in either direction.
// An array that is not verified yet comes as a pair, with the Blocks of its file.
#pragma once

#include <pybind11/functional.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "base/arrays.h"

namespace pybind11::detail {

template <>
struct type_caster<detg::Arrays> {
  PYBIND11_TYPE_CASTER(detg::Arrays, const_name("dict[str, numpy.ndarray]"));

  bool load(handle source, bool) {
    if (!isinstance<dict>(source)) return false;
    for (const auto [name, item] : reinterpret_borrow<dict>(source)) {
      const bool is_lazy = isinstance<tuple>(item);
      const tuple given = is_lazy ? reinterpret_borrow<tuple>(item) : pybind11::make_tuple(item);
      const array values = array::ensure(object(given[0]), array::c_style);
      if (!values) return false;
      detg::Arrays::Array entry{values.data(), static_cast<size_t>(values.nbytes()),
                                values.dtype().kind() + std::to_string(values.itemsize()), nullptr};
      if (is_lazy) entry.blocks = given[1].cast<const detg::Blocks*>();
      tuple owners = pybind11::make_tuple(values, given);
      entry.owner = std::shared_ptr<PyObject>(owners.release().ptr(), [](PyObject* owner) {
        gil_scoped_acquire lock;
        Py_DECREF(owner);
      });
      value.put(name.cast<std::string>(), std::move(entry));
    }
    return true;
  }

  static handle cast(const detg::Arrays& arrays, return_value_policy, handle) {
    using Owner = std::shared_ptr<const void>;
    dict result;
    for (const auto& [name, entry] : arrays.all()) {
      const dtype type(entry.type);
      const capsule owner(new Owner(entry.owner), [](void* p) { delete static_cast<Owner*>(p); });
      const auto size = static_cast<ssize_t>(entry.bytes) / type.itemsize();
      result[name.c_str()] = array(type, array::ShapeContainer{size}, entry.data, owner);
    }
    return result.release();
  }
};

}  // namespace pybind11::detail
