#include "engine/screening.hpp"

#include <bit>
#include <cmath>

namespace libcompute::core {
namespace {

class SurveyJob final : public Job {
 public:
  explicit SurveyJob(const compute_survey_work& work) : work_(work) {}

  [[nodiscard]] int32_t workload() const override { return COMPUTE_WORK_SURVEY; }
  [[nodiscard]] std::shared_ptr<const void> descriptor(int32_t /*mode*/) const override {
    return std::make_shared<compute_survey_work>(work_);
  }
  void check_inputs(Inputs /*inputs*/) const override {}
  void reference(Inputs /*inputs*/, const Array& /*out*/, const Array* /*tally*/) const override {
    fail(COMPUTE_INTERNAL_ERROR, "the host needs no survey");
  }

 private:
  compute_survey_work work_;
};

// A float64's key stands for a range of values, and this gives its upper or its lower end.
double size_of_key(uint32_t key, Dtype real, bool upper = true) {
  if (real == COMPUTE_FLOAT32) return std::bit_cast<float>(key);
  const uint64_t bits = uint64_t{key} << 32;
  return std::bit_cast<double>(key % 2 == 0 ? bits : upper ? bits | UINT32_MAX : bits - UINT32_MAX);
}

// Every value under `size` has a key under this.
uint32_t key_above(double size, Dtype real) {
  if (real == COMPUTE_FLOAT32) return std::bit_cast<uint32_t>(static_cast<float>(size)) + 1;
  return static_cast<uint32_t>(std::bit_cast<uint64_t>(size) >> 32) + 2;
}

}  // namespace

std::unique_ptr<Screening> Screening::of(const std::shared_ptr<Device>& device, Screen screen,
                                         std::span<const Placement> operands,
                                         const Settings& settings) try {
  if (device->is_reference()) return nullptr;
  auto made = std::make_unique<Screening>();
  made->screen_ = std::move(screen);
  const Settings plain{.profile = settings.profile};
  for (const Placement& input : operands.first(operands.size() - 1))
    made->add(device, input, Screen::one_unit(input.layout), plain);
  if (made->needs_output()) made->add(device, operands.back(), *made->screen_.units, plain);
  for (auto* buffer : {&made->cleared_, &made->found_})
    *buffer = std::make_unique<Buffer>(device, 4 * std::ssize(made->words_));
  return made;
} catch (const Failure& failure) {
  if (failure.status() != COMPUTE_UNSUPPORTED) throw;
  return nullptr;
}

void Screening::add(const std::shared_ptr<Device>& device, const Placement& operand,
                    const compute_survey_work& units, const Settings& settings) {
  const Dtype real = is_double(operand.layout.dtype) ? COMPUTE_FLOAT64 : COMPUTE_FLOAT32;
  Survey survey{nullptr, real, std::ssize(words_), units.batch};
  int64_t cells = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    survey.units *= divide_up(units.shape[axis], units.grain[axis]);
    cells *= units.grain[axis];
  }
  if (std::max(cells, std::ranges::max(units.shape)) > INT32_MAX)
    fail(COMPUTE_UNSUPPORTED, "a survey counts in 32 bits");
  words_.resize(words_.size() + 1 + 4 * survey.units);
  const std::array places{
      Placement{Layout::dense(real, {operand.layout.bytes() / element_bytes(real)}),
                operand.offset},
      Placement{Layout::dense(COMPUTE_UINT32, {1 + 4 * survey.units}), 4 * survey.first}};
  if (survey.units > 0)
    survey.executable = device->prepare(std::make_shared<SurveyJob>(units), places, settings);
  surveys_.push_back(std::move(survey));
}

void Screening::run(size_t survey, Buffer& operand) {
  is_clear_ = false;
  if (surveys_[survey].executable)
    surveys_[survey].executable->run(std::array{&operand, found_.get()}, {});
}

void Screening::clear() {
  if (has_new_bound_) {
    std::vector<uint32_t> words(words_.size());
    // Of an input, the zeros are counted.
    for (const Survey& survey : surveys_) words[survey.first] = 1;
    if (needs_output()) words[surveys_.back().first] = key_above(bound_, surveys_.back().real);
    cleared_->write(0, words.data(), cleared_->bytes());
  }
  if (has_new_bound_ || !is_clear_) cleared_->copy_to(0, *found_, 0, found_->bytes());
  has_new_bound_ = false;
  is_clear_ = true;
}

void Screening::begin(std::span<Buffer* const> operands) {
  clear();
  for (size_t n = 0; n + (needs_output() ? 1 : 0) < surveys_.size(); ++n) run(n, *operands[n]);
}

std::vector<Extremes> Screening::units_of(const Survey& survey) const {
  std::vector<Extremes> units;
  for (int64_t n = 0; n < survey.units; ++n) {
    const uint32_t* words = &words_[survey.first + 1 + 4 * n];
    const double greatest = size_of_key(words[0], survey.real);
    const double least = -size_of_key(words[1], survey.real);
    units.push_back({least, greatest, std::isfinite(least) && std::isfinite(greatest), words[3],
                     words[2] == 0 ? INFINITY : size_of_key(~words[2] + 1, survey.real, false)});
  }
  return units;
}

bool Screening::passes(std::span<Buffer* const> operands) {
  const size_t count = surveys_.size() - (needs_output() ? 1 : 0);
  const auto survey_output = [&] {
    if (needs_output()) run(count, *operands[count]);
    found_->read(0, words_.data(), found_->bytes());
    clear();  // Now, while the device is idle anyway.
    return needs_output() ? units_of(surveys_.back()) : std::vector<Extremes>();
  };
  std::vector<Extremes> units = survey_output();
  std::vector<Extremes> inputs(count);
  for (size_t n = 0; n < count; ++n) {
    for (const Extremes& unit : units_of(surveys_[n])) inputs[n].add(unit);
  }
  Extremes output;
  for (const Extremes& unit : units) output.add(unit);
  if (!output.finite || !std::ranges::all_of(inputs, &Extremes::finite)) return false;
  const double needed = screen_.bound ? screen_.bound(inputs, output) : 0;
  if (needed <= bound_ && screen_.passes(inputs, units, needed)) return true;
  // A margin spares most runs this second survey.
  constexpr double margin = 1.25;
  if (needed <= bound_ && bound_ <= 2 * needed) return false;
  bound_ = margin * needed;
  has_new_bound_ = true;
  clear();
  units = survey_output();
  return screen_.passes(inputs, units, needed);
}

}  // namespace libcompute::core
