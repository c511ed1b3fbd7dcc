#include "neural/kernels.h"

#include <stdexcept>

namespace detg {
namespace {

// What every processor of the build's architecture has: SSE2 on x86-64, NEON on Arm.
namespace portable {
constexpr char kName[] = "portable";
constexpr size_t kLanes = 4, kTileColumns = 2;
namespace narrow = portable;
#define KERNEL
#include "neural/kernel_bodies.h"
#undef KERNEL
}  // namespace portable

#ifdef __x86_64__
namespace avx2 {
constexpr char kName[] = "avx2";
constexpr size_t kLanes = 8, kTileColumns = 2;
namespace narrow = avx2;
#define KERNEL [[gnu::target("avx2,fma")]]
#include "neural/kernel_bodies.h"
#undef KERNEL
}  // namespace avx2

namespace avx512 {
constexpr char kName[] = "avx512";
constexpr size_t kLanes = 16, kTileColumns = 4;
namespace narrow = avx2;
#define KERNEL [[gnu::target("avx512f,avx2,fma")]]
#include "neural/kernel_bodies.h"
#undef KERNEL
}  // namespace avx512
#endif

std::vector<const Kernels*> supported() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (!__builtin_cpu_supports("avx512f")) return {&avx2::kKernels, &portable::kKernels};
    return {&avx512::kKernels, &avx2::kKernels, &portable::kKernels};
  }
#endif
  return {&portable::kKernels};
}

}  // namespace

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  for (const Kernels* kernels : supported()) names.push_back(kernels->name);
  return names;
}

const Kernels& kernels_named(const std::string& name) {
  for (const Kernels* kernels : supported()) {
    if (name == kernels->name) return *kernels;
  }
  throw std::invalid_argument("this processor cannot run the kernels '" + name + "'");
}

}  // namespace detg
