#!/usr/bin/env bash
# Unpacks the tarball somewhere else, and uses it as a new host would.
# Usage: package_test.sh BUILD_FOLDER
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cpack --config "$1/CPackConfig.cmake" -B "$scratch" >/dev/null
cd "$scratch"
root="$scratch/moved here"
mkdir "$root"
tar xzf libcompute-*.tar.gz -C "$root" --strip-components=1

expect() {
  grep -qF -- "$1" <<<"$2" || { printf 'expected "%s" in:\n%s\n' "$1" "$2"; exit 1; }
}

expect PASSED "$("$root/bin/computectl" selftest --device cpu --only scale-tail)"
loaded=$(LD_DEBUG=libs "$root/bin/computectl" record --device cpu --only scale/empty -o cpu.npz 2>&1 |
  sed -n 's|/bin/\.\./|/|; s|.*calling init: ||p')
for library in compute-backend-cpu.so libOpenCL.so libclFFT.so libclblast.so libxxhash.so libzip.so \
  libpng; do
  expect "$root/lib/libcompute/$library" "$loaded"
done

# A host whose loader is unusable, on a copy of the tree.
cp -r "$root" broken
: >broken/lib/libcompute/libOpenCL.so.1
expect ocl-icd-libopencl1 "$(broken/bin/computectl doctor || true)"

if [[ -e $1/lib/libcompute/computectl-raster.so ]]; then
  echo "1 2" >grid.txt
  expect "grid.tif: int32" "$("$root/bin/computectl" stencil grid.txt -o grid.tif --device reference)"
fi
