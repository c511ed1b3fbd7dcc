// Binds the joint models' look-ups.
#include "bindings/bindings.h"
#include "neural/joint_network.h"

namespace detg {

void bind_neural(py::module_& module) {
  module.def("kernel_names", &kernel_names);
  // For checking and timing look-ups outside search. "queries" has six numbers for each.
  module.def(
      "look_up",
      [](const Arrays& model, const Arrays& sentence, const Arrays& batch) {
        const auto numbers = batch.get<int32_t>("queries");
        std::vector<JointNetwork::Query> queries(numbers.size() / 6);
        for (size_t index = 0; index < queries.size(); ++index) {
          const int32_t* row = &numbers[6 * index];
          queries[index] = {{row[0], row[1], row[2]}, row[3], row[4], row[5]};
        }
        const JointNetwork network(model);
        std::vector<float> scores;
        JointNetwork::Lookup(network, sentence).score(queries, scores);
        return scores;
      },
      WithoutGil());
}

}  // namespace detg
