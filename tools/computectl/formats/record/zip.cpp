#include "formats/record/zip.hpp"

#include <dlfcn.h>
#include <zip.h>

#include <filesystem>

#include "common/errors.hpp"
#include "formats/base/input_file.hpp"

namespace computectl {
namespace {

// libzip needs OpenSSL, which a bare GPU host may lack. Loading it on first use keeps every other
// command working there.
void* zip_symbol(const char* name) {
  void* library = dlopen(LIBZIP_SONAME, RTLD_NOW | RTLD_NODELETE);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) reject("records need libzip, which does not load: {}", dlerror());
  return symbol;
}

#define ZIP(function) reinterpret_cast<decltype(&(zip_##function))>(zip_symbol("zip_" #function))

zip_source_t* in_memory(const std::string& bytes) {
  return ZIP(source_buffer_create)(bytes.data(), bytes.size(), 0, nullptr);
}

zip_source_t* in_file(const std::string& path) {
  return ZIP(source_file_create)(path.c_str(), 0, -1, nullptr);
}

}  // namespace

// It keeps its source, from which a written archive is read back.
struct Archive {
  std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> source;
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip{nullptr, ZIP(discard)};
  std::string failure;

  Archive(zip_source_t* from, int flags) : source(from, ZIP(source_free)) {
    zip_error_t error;
    ZIP(error_init)(&error);
    zip.reset(ZIP(open_from_source)(source.get(), flags, &error));
    if (zip) ZIP(source_keep)(source.get());
    if (!zip) failure = ZIP(error_strerror)(&error);
    ZIP(error_fini)(&error);
  }

  void require(bool holds) const {
    if (!holds) reject("the record cannot be packed: {}", zip ? ZIP(strerror)(zip.get()) : failure);
  }

  void add(const std::string& name, zip_source_t* from) const {
    require(zip != nullptr);
    const int64_t index = ZIP(file_add)(zip.get(), name.c_str(), from, ZIP_FL_ENC_UTF_8);
    // Floats hardly shrink, so the quickest level serves.
    require(index >= 0 && ZIP(set_file_compression)(zip.get(), index, ZIP_CM_DEFLATE, 1) == 0);
  }

  void close() {
    require(ZIP(close)(zip.get()) == 0);
    static_cast<void>(zip.release());
  }
};

std::string zip_archive(const ZipEntries& entries) {
  const std::string nothing;
  Archive archive(in_memory(nothing), ZIP_TRUNCATE);
  for (const auto& [name, bytes] : entries) archive.add(name, in_memory(bytes));
  archive.close();

  zip_stat_t status;
  archive.require(ZIP(source_stat)(archive.source.get(), &status) == 0 &&
                  ZIP(source_open)(archive.source.get()) == 0);
  std::string bytes(status.size, '\0');
  archive.require(ZIP(source_read)(archive.source.get(), bytes.data(), bytes.size()) ==
                  std::ssize(bytes));
  return bytes;
}

void zip_files(const std::string& folder, const std::vector<std::string>& names,
               const std::string& path) {
  Archive archive(in_file(path), ZIP_CREATE | ZIP_TRUNCATE);
  for (const std::string& name : names)
    archive.add(name, in_file(std::filesystem::path(folder) / name));
  archive.close();
}

bool is_zip_file(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::ifstream file(path, std::ios::binary);
  return file.get() == 'P' && file.get() == 'K';
}

ZipReader::ZipReader(const std::string& path) : name_(path) {
  const InputFile file(path);
  if (!file.is_regular() || !file.start().starts_with("PK"))
    reject("{} is no record, which is a zip archive in a regular file", path);
  archive_ = std::make_shared<Archive>(in_file(path), ZIP_RDONLY);
  list();
}

ZipReader::ZipReader(std::string bytes, std::string name)
    : name_(std::move(name)),
      bytes_(std::make_shared<std::string>(std::move(bytes))),
      archive_(std::make_shared<Archive>(in_memory(*bytes_), ZIP_RDONLY)) {
  list();
}

void ZipReader::list() {
  zip_t* zip = archive_->zip.get();
  if (zip == nullptr)
    reject("{} is truncated or damaged: its table of contents cannot be read ({})", name_,
           archive_->failure);
  const auto stat_of = ZIP(stat_index);
  for (int64_t index = ZIP(get_num_entries)(zip, 0); index-- > 0;) {
    zip_stat_t status;
    if (stat_of(zip, index, 0, &status) != 0)
      reject("{} is damaged: {}", name_, ZIP(strerror)(zip));
    sizes_[status.name] = std::min<uint64_t>(status.size, max_archive_bytes + 1);
  }
  require_at_most(max_archive_bytes);
}

void ZipReader::require_at_most(int64_t unpacked_bytes) const {
  for (int64_t room = unpacked_bytes; const auto& entry : sizes_) {
    room -= entry.second;
    if (room < 0) reject("{} unpacks to more than {} MiB, the limit", name_, unpacked_bytes >> 20);
  }
}

std::string ZipReader::read(const std::string& entry) const {
  zip_t* zip = archive_->zip.get();
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(ZIP(fopen)(zip, entry.c_str(), 0),
                                                               ZIP(fclose));
  if (!file) reject("{} is damaged: {}", name_, ZIP(strerror)(zip));
  // In steps, so that a false size claims no memory. The last one reaches the checksum.
  const auto size = static_cast<size_t>(sizes_.at(entry));
  std::string contents;
  int64_t got = 1;
  while (got > 0 && contents.size() <= size) {
    const size_t at = contents.size();
    contents.resize(at + std::min<size_t>(size - at + 1, 1 << 24));
    got = ZIP(fread)(file.get(), &contents[at], contents.size() - at);
    contents.resize(at + std::max<int64_t>(got, 0));
  }
  if (got < 0 || contents.size() != size)
    reject("{} is damaged: its entry {} does not unpack ({})", name_, entry,
           ZIP(file_strerror)(file.get()));
  return contents;
}

}  // namespace computectl
