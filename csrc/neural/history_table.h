// What each target word adds to a layer from each place in the history.
//
// The whole table would take 150 MB for 20,000 words, on disk or at the start. So a row is computed
// when it is first read, and the operating system provides only the memory that is written to.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "neural/matrix.h"

namespace detg {

constexpr int kHistory = 3;
using History = std::array<int32_t, kHistory>;  // the model's own numbers, oldest first

// Safe to share between threads.
class HistoryTable {
 public:
  // `layer` takes kHistory embeddings, and its bias is the share that each of them brings.
  HistoryTable(Array2D<float> embeddings, Matrix layer, const Kernels& kernels)
      : embeddings_(std::move(embeddings)), layer_(std::move(layer)), kernels_(kernels) {
    layer_.require_shape(kHistory * embeddings_.columns() + 1, width(), "history");
    is_ready_ = std::vector<std::atomic<bool>>(kHistory * words());
    rows_.reset(new float[is_ready_.size() * width()]);  // left uninitialised on purpose
  }

  size_t words() const { return embeddings_.rows(); }
  size_t width() const { return layer_.width(); }

  const float* row(int place, size_t word) const {
    if (word >= words()) throw std::out_of_range("a history word lies outside the shortlist");
    const size_t index = place * words() + word;
    if (!is_ready_[index].load(std::memory_order_acquire)) compute(place, word, index);
    return &rows_[index * width()];
  }

 private:
  [[gnu::noinline]] void compute(int place, size_t word, size_t index) const {
    const std::lock_guard lock(mutex_);
    if (is_ready_[index].load(std::memory_order_relaxed)) return;
    const size_t size = embeddings_.columns();
    kernels_.multiply(embeddings_[word].begin(), size, 1, size, layer_.row(place * size),
                      layer_.bias(), width(), &rows_[index * width()]);
    is_ready_[index].store(true, std::memory_order_release);
  }

  const Array2D<float> embeddings_;
  const Matrix layer_;
  const Kernels& kernels_;
  std::unique_ptr<float[]> rows_;
  mutable std::vector<std::atomic<bool>> is_ready_;
  mutable std::mutex mutex_;
};

}  // namespace detg
