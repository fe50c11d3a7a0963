// A dataset's place and metadata.
#include <ogr_spatialref.h>

#include <numbers>
#include <set>

#include "formats/raster/gdal/gdal.hpp"

namespace computectl::gdal {
namespace {

// GDAL makes this one up for a GeoTIFF that names none. Written out, it would gain a unit, metres.
bool is_placeholder(const OGRSpatialReference& crs) {
  const char* unit = nullptr;
  crs.GetLinearUnits(&unit);
  return crs.IsLocal() != 0 && EQUAL(unit, "unknown") && EQUAL(crs.GetName(), "unnamed");
}

std::string wkt_of(const OGRSpatialReference& crs, const char* format) {
  const std::array<const char*, 2> options{format};
  char* wkt = nullptr;
  std::string text = crs.exportToWkt(&wkt, options.data()) == OGRERR_NONE ? wkt : "";
  CPLFree(wkt);
  return text;
}

OGRSpatialReference parsed_crs(const std::string& text) {
  OGRSpatialReference crs;
  if (crs.importFromWkt(text.c_str()) != OGRERR_NONE) {
    crs.importFromESRI(CPLStringList(CSLTokenizeString2(text.c_str(), "\r\n", 0)).List());
  }
  return crs;
}

// Those that describe the stored numbers are left out, since an output has other numbers. NetCDF's
// names start with their variable: height#scale_factor.
Items lasting_items(GDALMajorObjectH object) {
  const std::set<std::string> passing{
      "scale_factor",          "add_offset",    "_FillValue",    "_Unsigned",
      "missing_value",         "valid_range",   "valid_min",     "valid_max",
      "actual_range",          "NODATA_VALUES", "AREA_OR_POINT", "TIFFTAG_MINSAMPLEVALUE",
      "TIFFTAG_MAXSAMPLEVALUE"};
  Items items = items_in(GDALGetMetadata(object, nullptr));
  std::erase_if(items, [&](const std::string& item) {
    const std::string name = item.substr(0, item.find('='));
    return name.starts_with("STATISTICS_") || passing.contains(name.substr(name.find('#') + 1));
  });
  return items;
}

}  // namespace

Place place_of(GDALDatasetH dataset) {
  Place place;
  if (const char* word = GDALGetMetadataItem(dataset, GDALMD_AREA_OR_POINT, nullptr)) {
    place.area_or_point = word;
  }
  OGRSpatialReferenceH system = GDALGetSpatialRef(dataset);
  std::array<double, 6> transform{};
  const bool has_transform = GDALGetGeoTransform(dataset, transform.data()) == CE_None;
  // Formats that must have a transform give this one for none. A TIFF need not have any.
  const bool is_made_up = transform == std::array<double, 6>{0, 1, 0, 0, 0, 1} &&
                          system == nullptr && driver_of(dataset) != "GTiff";
  if (has_transform && !is_made_up) {
    place.transform = transform;
  } else if (const int count = GDALGetGCPCount(dataset); count > 0) {
    for (const GDAL_GCP& p : std::span(GDALGetGCPs(dataset), count)) {
      place.control_points.push_back({p.dfGCPLine, p.dfGCPPixel, p.dfGCPX, p.dfGCPY, p.dfGCPZ});
    }
    system = GDALGetGCPSpatialRef(dataset);
  }
  const OGRSpatialReference* crs = OGRSpatialReference::FromHandle(system);
  if (crs == nullptr || crs->IsEmpty() || is_placeholder(*crs)) {
    // A NetCDF file may say no more than that its axes are in degrees. WGS 84 is near enough.
    const auto is_latitude = [](const std::string& item) {
      return item.find("#units=degrees_n") != std::string::npos;
    };
    if (place.transform &&
        std::ranges::any_of(items_in(GDALGetMetadata(dataset, nullptr)), is_latitude)) {
      place.globe = {SRS_WGS84_SEMIMAJOR, 1 / SRS_WGS84_INVFLATTENING, std::numbers::pi / 180};
    }
    return place;
  }
  place.crs = wkt_of(*crs, "FORMAT=WKT2_2019");
  // Coordinates far beyond a pole are those of a map that has been given the wrong system.
  if (crs->IsGeographic() != 0 && place.transform &&
      std::abs((*place.transform)[3] * crs->GetAngularUnits()) < std::numbers::pi) {
    const double radius = crs->GetSemiMajor();
    place.globe = {radius, 1 - crs->GetSemiMinor() / radius, crs->GetAngularUnits()};
  }
  return place;
}

Page page_of(GDALDatasetH dataset, const std::vector<GDALRasterBandH>& bands) {
  Page page{lasting_items(dataset)};
  for (GDALRasterBandH band : bands) {
    page.bands.push_back(
        {GDALGetRasterUnitType(band), GDALGetDescription(band), lasting_items(band)});
  }
  page.is_rgb = bands.size() >= 3 && GDALGetRasterColorInterpretation(bands[0]) == GCI_RedBand &&
                GDALGetRasterColorInterpretation(bands[2]) == GCI_BlueBand;
  return page;
}

std::string esri_wkt(const std::string& crs) { return wkt_of(parsed_crs(crs), "FORMAT=WKT1_ESRI"); }

// A .prj keeps neither a system's code nor the order of its axes, so ESRI's dialect is the common
// ground. A vertical system counts only if both have one.
bool same_crs(const std::string& a, const std::string& b) {
  if (a == b) return true;
  std::array systems{parsed_crs(a), parsed_crs(b)};
  const bool has_heights = systems[0].IsCompound() != 0 && systems[1].IsCompound() != 0;
  const std::array<const char*, 3> options{"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                                           "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS"};
  if (systems[0].IsEmpty() || systems[1].IsEmpty()) return false;
  for (OGRSpatialReference& system : systems) {
    if (!has_heights) system.DemoteTo2D(nullptr);
    const std::string plain = wkt_of(system, "FORMAT=WKT1_ESRI");
    if (!plain.empty()) system = parsed_crs(plain);
  }
  return systems[0].IsSame(&systems[1], options.data()) != 0;
}

}  // namespace computectl::gdal
