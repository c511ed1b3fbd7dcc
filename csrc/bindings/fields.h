// Binds a plain struct from one list of its fields.
#pragma once

#include <pybind11/typing.h>

#include <optional>
#include <type_traits>

#include "bindings/casters.h"

namespace detg {

template <typename Struct, typename Value>
struct Field {
  const char* name;
  Value Struct::* member;
};

template <typename Struct, typename Value>
Field(const char*, Value Struct::*) -> Field<Struct, Value>;

template <typename Struct, typename = void>
constexpr bool kHasCheck = false;
template <typename Struct>
constexpr bool kHasCheck<Struct, std::void_t<decltype(&Struct::check)>> = true;

// The class gets a constructor with a named argument for each field, and a read-only attribute for
// each. If the struct has a method `check()`, the constructor calls it. For example:
//
//   bind_fields<Pairs>(module, "Pairs", Field{"left", &Pairs::left}, Field{"right", &Pairs::right})
template <typename Struct, typename... Bases, typename... Values>
pybind11::class_<Struct> bind_fields(pybind11::module_& module, const char* name,
                                     Field<Bases, Values>... fields) {
  pybind11::class_<Struct> bound(module, name);
  bound.def(pybind11::init([fields...](Values... values) {
              Struct made{};
              ((made.*fields.member = std::move(values)), ...);
              if constexpr (kHasCheck<Struct>) made.check();
              return made;
            }),
            pybind11::arg(fields.name)...);
  (bound.def_readonly(fields.name, fields.member), ...);
  return bound;
}

// The dtype of an array field, or the class of a field that is a bound struct.
template <typename Struct>
pybind11::object kind_of(const Struct*) {
  return pybind11::type::of<Struct>();
}
template <typename T>
pybind11::object kind_of(const Array<T>*) {
  return pybind11::dtype::of<T>();
}
template <typename T>
pybind11::object kind_of(const Array2D<T>*) {
  return pybind11::dtype::of<T>();
}
template <typename T>
pybind11::object kind_of(const LazyArray<T>*) {
  return pybind11::dtype::of<T>();
}
template <typename Value>
pybind11::object kind_of(const std::optional<Value>*) {
  return kind_of(static_cast<const Value*>(nullptr));
}

// Like bind_fields, for a struct that holds only arrays and other such structs. It adds `fields()`,
// from which fairseq_detg/storage/structs.py saves and loads it. It also adds pickling, which a
// data loader's workers need where processes do not fork.
template <typename Struct, typename... Bases, typename... Values>
pybind11::class_<Struct> bind_stored(pybind11::module_& module, const char* name,
                                     Field<Bases, Values>... fields) {
  namespace py = pybind11;
  const auto kinds = [fields...] {
    py::typing::Dict<py::str, py::object> by_name;
    ((by_name[fields.name] = kind_of(static_cast<const Values*>(nullptr))), ...);
    return by_name;
  };
  const auto reduce = [fields...](const Struct& self) -> py::object {
    return py::make_tuple(py::type::of<Struct>(), py::make_tuple(self.*fields.member...));
  };
  return bind_fields<Struct>(module, name, fields...)
      .def_static("fields", kinds)
      .def("__reduce__", reduce);
}

}  // namespace detg
