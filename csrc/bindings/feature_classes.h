// The pybind11 classes with which a feature and its annotation are bound.
#pragma once

#include "bindings/bindings.h"
#include "search/feature.h"

namespace detg {

template <typename Type>
using FeatureClass = py::class_<Type, Feature, std::shared_ptr<Type>>;

template <typename Type>
using AnnotationClass = py::class_<Type, Annotation, std::shared_ptr<Type>>;

}  // namespace detg
