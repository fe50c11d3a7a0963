// Runs doctest. A suite with no test fails, and one that left a test out shows as skipped.
#define DOCTEST_CONFIG_IMPLEMENT
#include "support/support.hpp"

namespace {

unsigned tests_run = 0;
bool left_out = false;

struct Counter : doctest::IReporter {
  explicit Counter(const doctest::ContextOptions& /*options*/) {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override { ++tests_run; }
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}
  void report_query(const doctest::QueryData& /*query*/) override { ++tests_run; }
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*error*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
};

}  // namespace

DOCTEST_REGISTER_LISTENER("counter", 1, Counter);

bool tests::have_or_skip(bool present, const std::string& otherwise) {
  if (!present) MESSAGE("skipped: " << otherwise);
  left_out |= !present;
  return present;
}

bool tests::have_data() {
  return have_or_skip(std::filesystem::is_directory(DATA_FOLDER),
                      "there is no folder " DATA_FOLDER);
}

int main(int argc, char** argv) {
  constexpr int skipped = 77;
  if (doctest::Context(argc, argv).run() != 0 || tests_run == 0) return 1;
  return left_out ? skipped : 0;
}
