#include "formats/sidecars.hpp"

#include <fstream>
#include <set>

#include "common/errors.hpp"
#include "formats/base/text.hpp"
#include "formats/dataset.hpp"
#include "formats/raster/raster_module.hpp"
#include "formats/text/text_grid.hpp"

namespace computectl {
namespace {

namespace fs = std::filesystem;
using Endings = std::set<std::string>;

const Endings after_whole_name{"*.aux.xml", "*.aux",         "*.ovr",     "*.ovr.aux.xml", "*.msk",
                               "*.msk.ovr", "*.msk.aux.xml", "*.vat.dbf", "*.vat.cpg"};
const Endings tiff_worlds{".tfw", ".tifw", ".tiffw", ".wld", ".tab"};
const Endings png_worlds{".pgw", ".pngw", ".wld"};
const Endings imagine_files{".aux", ".rrd"};

std::string start_of(const fs::path& file) {
  std::string bytes(1 << 16, '\0');
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return "";
  bytes.resize(std::ifstream(file, std::ios::binary).read(bytes.data(), 1 << 16).gcount());
  return bytes;
}

// Whether a file with the same stem makes use of a sidecar with this ending.
bool uses(const fs::path& file, const std::string& ending) {
  const std::string extension = extension_of(file);
  if (ending == ".prj") {
    const Endings placed{".shp", ".bil", ".bip", ".bsq", ".flt", ".dem", ".sdat", ".bt"};
    return placed.contains(extension) || has_grid_header(start_of(file));
  }
  if (extension == ".tif" || extension == ".tiff")
    return tiff_worlds.contains(ending) || imagine_files.contains(ending);
  if (extension == ".png") return png_worlds.contains(ending) || imagine_files.contains(ending);
  if (ending == ".tab" && (extension == ".map" || extension == ".dat")) return true;
  const Endings images{".jpg", ".jpeg", ".jp2", ".gif", ".bmp", ".img", ".bil", ".asc"};
  return images.contains(extension) &&
         (ending == ".wld" || ending == ".tab" || imagine_files.contains(ending));
}

// The endings of the files that place a raster of this format.
Endings placing_files(const OutputFile& raster) {
  const std::string extension = extension_of(raster.path());
  return extension == ".asc" ? Endings{".prj"} : extension == ".png" ? png_worlds : tiff_worlds;
}

// What lies beside one name of a raster. GDAL finds a sidecar in any case.
class Neighbours {
 public:
  Neighbours(const fs::path& name, const OutputFile& raster)
      : name_(name), raster_(raster), placing_(placing_files(raster)) {
    const std::string whole = name.filename();
    const std::string stem = lower_case(name.stem().string());
    std::error_code unreadable;
    for (const auto& entry : fs::directory_iterator(name.parent_path(), unreadable)) {
      const fs::path& file = entry.path();
      const std::string own = file.filename();
      const std::string ending =
          own.starts_with(whole) ? fmt::format("*{}", lower_case(own.substr(whole.size()))) : "";
      if (after_whole_name.contains(ending)) {
        sidecars_.emplace(ending, file);
      } else if (own != whole && lower_case(file.stem().string()) == stem) {
        note(file);
      }
    }
  }

  // Gives the files to write, and with nothing to write, those to remove.
  [[nodiscard]] std::map<fs::path, std::optional<std::string>> changes(
      const Place& place, const Sidecars& fresh) const {
    std::map<fs::path, std::optional<std::string>> changes;
    Endings present;
    for (const auto& [ending, file] : sidecars_) {
      if (const auto owner = other_owner(ending, file)) {
        if (!does_no_harm(ending, file, place, fresh)) refuse(file, *owner);
        present.insert(ending);
      } else {
        changes[file] = std::nullopt;
      }
    }
    for (const auto& [ending, bytes] : fresh) {
      if (present.contains(ending)) continue;
      const fs::path file = ending.starts_with('*') ? fs::path(name_.string() + ending.substr(1))
                                                    : fs::path(name_).replace_extension(ending);
      if (const auto owner = other_owner(ending, file)) refuse(file, *owner);
      changes[file] = bytes;
    }
    return changes;
  }

 private:
  void note(const fs::path& file) {
    const std::string extension = extension_of(file);
    std::error_code error;
    if (imagine_files.contains(extension) || placing_.contains(extension)) {
      sidecars_.emplace(extension, file);
    } else if (!fs::equivalent(file, name_, error)) {
      others_.push_back(file);
    }
  }

  [[nodiscard]] std::optional<std::string> other_owner(const std::string& ending,
                                                       const fs::path& file) const {
    if (!ending.starts_with('*')) {
      // Before there is a raster, a file with such a common ending is anyone's.
      const bool is_anyones = !fs::exists(name_) && fs::exists(file) &&
                              (ending == ".prj" || imagine_files.contains(ending));
      for (const fs::path& other : others_) {
        if (is_anyones || uses(other, ending)) return other.filename();
      }
    }
    if (Ledger::uses_apart_from(file, raster_.path())) return "another file of this command";
    return std::nullopt;
  }

  // A GeoTIFF's own transform goes before a world file, a plot is no map, and Imagine's files name
  // their raster.
  [[nodiscard]] bool does_no_harm(const std::string& ending, const fs::path& file,
                                  const Place& place, const Sidecars& fresh) const {
    if (ending == ".prj") {
      return !place.crs.empty() &&
             raster_module(raster_.path()).same_crs(start_of(file), place.crs);
    }
    return !fresh.contains(ending) &&
           (imagine_files.contains(ending) ||
            (placing_.contains(ending) && (place.transform || placing_ == png_worlds)));
  }

  [[noreturn]] void refuse(const fs::path& file, const std::string& owner) const {
    reject("cannot write {}: it would share {} with {}; give the output another name",
           raster_.path(), file.filename().string(), owner);
  }

  fs::path name_;
  const OutputFile& raster_;
  Endings placing_;
  std::multimap<std::string, fs::path> sidecars_;  // By ending.
  std::vector<fs::path> others_;                   // With the same stem.
};

// Readers look beside the name that they are given, so a link and its target each have sidecars.
auto changes_beside(const OutputFile& raster, const Place& place, const Sidecars& fresh) {
  std::map<fs::path, std::optional<std::string>> changes;
  if (!raster.is_regular()) return changes;
  for (const fs::path& name : std::set{fs::absolute(raster.path()), raster.target()}) {
    const fs::path plain = fs::canonical(name.parent_path()) / name.filename();
    changes.merge(Neighbours(plain, raster).changes(place, fresh));
  }
  return changes;
}

}  // namespace

void require_own_sidecars(const OutputFile& raster, const Place& place, const Sidecars& fresh) {
  changes_beside(raster, place, fresh);
}

void replace_sidecars(OutputGroup& group, const OutputFile& raster, const Place& place,
                      const Sidecars& fresh) {
  for (const auto& [file, bytes] : changes_beside(raster, place, fresh)) {
    bytes ? group.add_sidecar(file, raster, *bytes) : group.remove(file);
  }
}

}  // namespace computectl
