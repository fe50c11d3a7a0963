// An OpenCL context, and the programs built in it for one device.
#pragma once

#include <boost/compute/context.hpp>
#include <boost/compute/program.hpp>
#include <map>
#include <mutex>

#include "opencl/runtime/discovery.hpp"

namespace libcompute::opencl {

class Context {
 public:
  // The one that all our own queues on a device share. It is never destroyed: drivers may be gone
  // by the time static destructors run.
  static std::shared_ptr<Context> of(const Hardware& hardware);
  // An application's context may have other devices too, and `device` may be a part of `hardware`.
  Context(const Hardware& hardware, boost::compute::context context,
          const boost::compute::device& device);

  [[nodiscard]] const boost::compute::context& get() const { return context_; }
  // From memory, else from the disk cache, else from the compiler.
  boost::compute::program program(const std::string& source, const std::string& options);
  // The same program's binary, for which the disk cache may spare the making of a context.
  static std::vector<unsigned char> binary(const Hardware& hardware, const std::string& source,
                                           const std::string& options);

 private:
  void build(const boost::compute::program& program, const std::string& options) const;
  [[nodiscard]] std::vector<unsigned char> binary_of(const boost::compute::program& program) const;
  [[nodiscard]] boost::compute::program compile(const std::string& source,
                                                const std::string& options) const;
  [[nodiscard]] boost::compute::program load(const std::vector<unsigned char>& binary,
                                             const std::string& options) const;
  [[nodiscard]] boost::compute::program load_or_compile(const std::string& source,
                                                        const std::string& options) const;

  const Hardware& hardware_;
  boost::compute::context context_;
  cl_device_id device_;
  std::mutex mutex_;
  std::map<std::string, boost::compute::program> programs_;
};

}  // namespace libcompute::opencl
