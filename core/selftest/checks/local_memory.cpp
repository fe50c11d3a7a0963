// Local memory and barriers, at the group sizes at which lock-step assumptions break.
#include "base/random.hpp"
#include "selftest/check.hpp"

namespace libcompute::core {
namespace {

constexpr int64_t word_count = 1 << 14;

Array words() { return Random(1).array(COMPUTE_UINT32, {word_count}, 0, 4e9); }

Finding sums(const Subject& subject) {
  constexpr int64_t group = 128;
  const Array in = words();
  const Array expected(Layout::dense(COMPUTE_UINT32, {word_count / group, 2}));
  const auto totals = expected.values<uint32_t>();
  std::fill(totals.begin(), totals.end(), 0);
  for (int64_t i = 0; i < word_count; ++i) {
    totals[i / group * 2 + 1] = totals[i / group * 2] += in.values<uint32_t>()[i];
  }
  require_agreement(
      run_probe(subject, {"probe_local", "sums", "", word_count, group}, {in}, expected.layout()),
      expected, {}, "Column 0 is by a tree, and column 1 by atomics");
  return {"a tree and atomics both give the host's sums"};
}

}  // namespace

Finding check_local_exchange(const Subject& subject, int64_t group, const std::string& options) {
  const Array expected = words();
  const auto values = expected.values<uint32_t>();
  for (int64_t turn = 0; turn < 8; ++turn) {
    const std::vector<uint32_t> shared(values.begin(), values.end());
    for (int64_t i = 0; i < word_count; ++i) {
      const int64_t item = i % group;
      values[i] = 3 * shared[i - item + (37 * item + 11 * turn + 5) % group] + item;
    }
  }
  require_agreement(run_probe(subject, {"probe_local", "exchange", options, word_count, group},
                              {words()}, expected.layout()),
                    expected, {}, fmt::format("After exchanges in groups of {}", group));
  return {"eight exchanges between barriers"};
}

std::vector<Check> local_memory_checks() {
  std::vector<Check> checks;
  for (const int64_t group : {32, 64, 128, 256}) {
    checks.push_back({fmt::format("local-memory/exchange-{}", group), [=](const Subject& subject) {
                        return check_local_exchange(subject, group, "");
                      }});
  }
  checks.push_back({"local-memory/sums", sums});
  return checks;
}

}  // namespace libcompute::core
