// A device's OpenCL context and the programs built in it. All queues on a device share one.
#pragma once

#include <boost/compute/context.hpp>
#include <boost/compute/program.hpp>
#include <map>
#include <mutex>

#include "opencl/discovery.hpp"

namespace libcompute::opencl {

class Context {
 public:
  // Made on first use, and never destroyed: drivers may be gone by the time static destructors run.
  static Context& of(const Hardware& hardware);

  [[nodiscard]] const boost::compute::context& get() const { return context_; }
  // From memory, else from the disk cache, else from the compiler.
  boost::compute::program program(const std::string& source, const std::string& options);

 private:
  explicit Context(const Hardware& hardware);
  [[nodiscard]] boost::compute::program compile(const std::string& source,
                                                const std::string& options) const;
  [[nodiscard]] boost::compute::program load(const std::vector<unsigned char>& binary,
                                             const std::string& options) const;
  [[nodiscard]] boost::compute::program load_or_compile(const std::string& source,
                                                        const std::string& options) const;

  const Hardware& hardware_;
  boost::compute::context context_;
  std::mutex mutex_;
  std::map<std::string, boost::compute::program> programs_;
};

}  // namespace libcompute::opencl
