// The report as one page that needs no other file and runs no script.
#include <fmt/format.h>

#include "common/commands.hpp"
#include "common/markup.hpp"
#include "compare/compare.hpp"
#include "formats/base/output_file.hpp"

namespace computectl {
namespace {

constexpr const char* head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>computectl compare</title><style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem } h2 { font-size: 1.1rem; margin: 0 0 .5rem }
table { border-collapse: collapse } th, td { text-align: left; vertical-align: top; padding: .12rem 1.2rem .12rem 0 }
th { color: #566173; font-weight: 500; white-space: nowrap }
section { border-top: 1px solid #d5dae2; margin-top: 1.4rem; padding-top: 1rem }
.v0, .v1, .v2, .v3 { padding: 0 .5rem; border-radius: .3rem; white-space: nowrap; font-size: .9rem; font-weight: 500 }
.v0 { background: #d5f2dc } .v1 { background: #fdf0c2 } .v2 { background: #fbd0d0 } .v3 { background: #e6e9ee }
.figures { display: flex; flex-wrap: wrap; gap: 1rem; margin-top: .8rem } figure { margin: 0; width: 15.5rem }
.map { width: 100%; height: 11rem; image-rendering: pixelated; border: 1px solid #d5dae2; display: block }
.scale { display: flex; gap: .4rem; align-items: center; font-size: .8rem; white-space: nowrap }
.ramp { flex: 1; height: .6rem; min-width: 0 } small { color: #566173 }
.bins { font-size: .8rem; width: 100% } .bins td, .bins th { padding-right: .5rem; white-space: nowrap }
.bar { height: .9rem; background: #5b7db1 } summary { cursor: pointer; margin-top: 1rem }
</style></head><body>
)";

std::string badge(const Findings& findings, Verdict verdict) {
  const auto index = static_cast<size_t>(verdict);
  return fmt::format(R"(<span class="v{}">{}</span>)", index, findings.verdicts.at(index));
}

std::string row(const std::string& label, const std::string& text) {
  return fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", label, escaped(text));
}

std::string histogram(const libcompute::Comparison& figures) {
  const int64_t most = std::ranges::max(figures.ulp_histogram);
  std::string html = R"(<figure><figcaption>ULPs apart</figcaption><table class="bins">)";
  for (size_t bin = 0; bin < ulp_bin_names.size(); ++bin) {
    const int64_t count = figures.ulp_histogram[bin];
    html += fmt::format(
        R"(<tr><th>{}</th><td style="width:100%"><div class="bar" style="width:{}%"></div></td><td>{}</td></tr>)",
        ulp_bin_names[bin], (100 * count + most - 1) / most, count);
  }
  return html + "</table></figure>";
}

std::string section(const Findings& findings, size_t index) {
  const Finding& finding = findings.cases[index];
  std::string html = fmt::format("<section id=\"case{}\"><h2>{} {}</h2><table>", index,
                                 escaped(finding.name), badge(findings, finding.verdict));
  for (const auto& [label, value] : finding.facts()) html += row(label, value);
  html += "</table>";
  if (!finding.account.empty())
    html += R"(<pre style="white-space:pre-wrap">)" + escaped(finding.account) + "</pre>";
  if (finding.a && finding.figures && finding.figures->differing > 0) {
    html +=
        fmt::format(R"(<div class="figures">{}{}{}{}</div>)", heat_map(*finding.a, "|A|"),
                    heat_map(*finding.b, "|B|"), heat_map(*finding.a, *finding.b, "|A &minus; B|"),
                    histogram(*finding.figures));
  }
  return html + "</section>\n";
}

}  // namespace

void withdraw_page(const OutputFile& file) {
  file.withdraw_report(
      head, fmt::format("{}<h1>The comparison did not finish</h1></body></html>\n", head));
}

std::string findings_html(const Findings& findings) {
  std::string html = head + fmt::format("<h1>Comparison: {}</h1><table>", findings.summary());
  html += row("A", findings.sides[0]) + row("B", findings.sides[1]);
  for (const auto& [mode, summary] : findings.by_mode()) html += row(mode, summary);
  for (const std::string& note : findings.notes) html += row("Note", note);
  html += "</table>\n";

  std::string index;
  std::string sections;
  std::string identical;
  for (const Verdict verdict :
       {Verdict::different, Verdict::within_bound, Verdict::not_compared, Verdict::identical}) {
    for (size_t i = 0; i < findings.cases.size(); ++i) {
      const Finding& finding = findings.cases[i];
      if (finding.verdict != verdict) continue;
      if (verdict == Verdict::identical) {
        identical += fmt::format("<li>{}</li>", escaped(finding.name));
        continue;
      }
      index += fmt::format(
          "<tr><td><a href=\"#case{}\">{}</a></td><td>{}</td><td>{}</td><td>{}</td></tr>\n", i,
          escaped(finding.name), badge(findings, verdict),
          finding.figures ? fmt::format("{:.1e}", finding.figures->relative_difference) : "",
          finding.nearer());
      sections += section(findings, i);
    }
  }
  if (findings.cases.size() > 1 && !index.empty()) {
    html +=
        "<section><table><tr><th>Case</th><th>Verdict</th><th>Relative L2 difference</th>"
        "<th>Nearer the reference</th></tr>" +
        index + "</table></section>";
  }
  if (!identical.empty()) {
    html += fmt::format("<details><summary>{} {}</summary><ul>{}</ul></details>",
                        findings.count(Verdict::identical), badge(findings, Verdict::identical),
                        identical);
  }
  if (!sections.empty()) {
    html +=
        "<p><small>In the maps, each pixel shows the largest of the elements that it covers. "
        "Grey is zero, and blue is a NaN or an infinity.</small></p>";
  }
  return html + sections + "</body></html>\n";
}

}  // namespace computectl
