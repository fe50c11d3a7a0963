// What calls keep for later ones: plans, with their spectra and scratch memory, and idle buffers.
//
// A thing is either in use or here, never both, so nothing here can change a result. All handles on
// one device share a bound, and the things that were used longest ago go first.
#pragma once

#include <functional>

#include "base/error.hpp"
#include "devices/device.hpp"

namespace libcompute::core::cache {

// Only the devices of an open handle keep anything. Closing one drops what it kept.
void open(const Device& device);
void close(const Device& device);

// Null if there is none.
std::shared_ptr<void> take(const Device& device, std::string_view key);
void keep(const std::shared_ptr<Device>& device, std::string key, int64_t bytes,
          std::shared_ptr<void> thing) noexcept;

// Drops all, and gives how many bytes that was.
int64_t clear();

// Calls `body` once more if it runs out of memory while some is kept here.
template <class Body>
void with_room(const Body& body) {
  try {
    return body();
  } catch (const Failure& failure) {
    if (failure.status() != COMPUTE_OUT_OF_MEMORY || clear() == 0) throw;
  }
  body();
}

}  // namespace libcompute::core::cache
