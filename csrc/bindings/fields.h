// Binds a plain struct from one list of its fields.
#pragma once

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

}  // namespace detg
