#include "formats/record/zip.hpp"

#include <dlfcn.h>
#include <zip.h>

#include "common/errors.hpp"

namespace computectl {
namespace {

constexpr uint64_t max_unpacked_bytes = 256 << 20;

// libzip needs OpenSSL, which a bare GPU host may lack. Loading it on first use keeps every other
// command working there.
void* zip_symbol(const char* name) {
  void* library = dlopen(LIBZIP_SONAME, RTLD_NOW | RTLD_NODELETE);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) reject("records need libzip, which does not load: {}", dlerror());
  return symbol;
}

#define ZIP(function) reinterpret_cast<decltype(&(zip_##function))>(zip_symbol("zip_" #function))

// An archive over memory. It keeps its source, from which a written archive is read back.
struct Archive {
  std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> source;
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip{nullptr, ZIP(discard)};
  std::string failure;

  Archive(const std::string& bytes, int flags)
      : source(ZIP(source_buffer_create)(bytes.data(), bytes.size(), 0, nullptr),
               ZIP(source_free)) {
    zip_error_t error;
    ZIP(error_init)(&error);
    zip.reset(ZIP(open_from_source)(source.get(), flags, &error));
    if (zip) ZIP(source_keep)(source.get());
    if (!zip) failure = ZIP(error_strerror)(&error);
    ZIP(error_fini)(&error);
  }
};

}  // namespace

std::string zip_archive(const ZipEntries& entries) {
  const std::string nothing;
  Archive archive(nothing, ZIP_TRUNCATE);
  const auto require = [&](bool holds) {
    if (!holds) throw std::runtime_error("libzip could not build the archive");
  };
  require(archive.zip != nullptr);
  for (const auto& [name, bytes] : entries) {
    zip_source_t* source = ZIP(source_buffer)(archive.zip.get(), bytes.data(), bytes.size(), 0);
    require(ZIP(file_add)(archive.zip.get(), name.c_str(), source, ZIP_FL_ENC_UTF_8) >= 0);
  }
  require(ZIP(close)(archive.zip.get()) == 0);
  static_cast<void>(archive.zip.release());

  zip_stat_t status;
  require(ZIP(source_stat)(archive.source.get(), &status) == 0 &&
          ZIP(source_open)(archive.source.get()) == 0);
  std::string bytes(status.size, '\0');
  require(ZIP(source_read)(archive.source.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  return bytes;
}

ZipEntries unzip_archive(const std::string& bytes, const std::string& name) {
  const Archive archive(bytes, ZIP_RDONLY);
  zip_t* zip = archive.zip.get();
  if (zip == nullptr)
    reject("{} is truncated or damaged: its table of contents cannot be read ({})", name,
           archive.failure);
  ZipEntries entries;
  uint64_t room = max_unpacked_bytes;
  const int64_t count = ZIP(get_num_entries)(zip, 0);
  for (int64_t index = 0; index < count; ++index) {
    zip_stat_t status;
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(ZIP(fopen_index)(zip, index, 0),
                                                                 ZIP(fclose));
    if (!file || ZIP(stat_index)(zip, index, 0, &status) != 0)
      reject("{} is damaged: {}", name, ZIP(strerror)(zip));
    if (status.size > room)
      reject("{} unpacks to more than {} MiB, the limit", name, max_unpacked_bytes >> 20);
    room -= status.size;
    // The second read reaches the end, where the checksum is tested.
    std::string& contents = entries[status.name];
    contents.resize(status.size);
    char extra = 0;
    if (ZIP(fread)(file.get(), contents.data(), status.size) != std::ssize(contents) ||
        ZIP(fread)(file.get(), &extra, 1) != 0) {
      reject("{} is damaged: its entry {} does not unpack ({})", name, status.name,
             ZIP(file_strerror)(file.get()));
    }
  }
  return entries;
}

}  // namespace computectl
