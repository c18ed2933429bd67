# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash disable=SC2034
# Installing and building, for the scripts that source this with $root set.

build_packages=(gcc libc6-dev meson ninja-build pkg-config libglib2.0-dev libgstreamer1.0-dev
  libgstreamer-plugins-base1.0-dev ocl-icd-opencl-dev gstreamer1.0-tools
  gstreamer1.0-plugins-base gstreamer1.0-plugins-good libjson-glib-dev libsqlite3-dev libavformat-dev
  libpango1.0-dev fonts-dejavu-core python3-numpy)
demo_packages=("${build_packages[@]}" gstreamer1.0-plugins-bad gstreamer1.0-plugins-ugly
  gstreamer1.0-libav python3-gst-1.0)
bench_packages=("${demo_packages[@]}" ffmpeg python3-pil python3-opencv gstreamer1.0-opencv
  chromium chromium-driver python3-selenium)
test_packages=("${demo_packages[@]}" python3-opencv python3-pytest gir1.2-gst-plugins-base-1.0
  gir1.2-gst-rtsp-server-1.0 gobject-introspection libgirepository1.0-dev git locales
  ffmpeg python3-pil python3-scipy opencv-doc mesa-opencl-icd glib-networking openssl mosquitto
  mosquitto-clients curl jq systemd python3-onnx chromium chromium-driver python3-selenium faketime)

# The distribution's Python is the one that sees its bindings.
python=/usr/bin/python3

# The drivers but Mesa's, which have no device unless they are asked for one.
opencl_drivers() {
  compgen -G '/etc/OpenCL/vendors/*.icd' | grep -vE '/(mesa|rusticl)\.icd$'
}

has_opencl_driver() {
  [[ -n ${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-}${RUSTICL_ENABLE:-} ]] || opencl_drivers >/dev/null
}

# hide_mesa DIR: leaves Mesa out of the tests that do not ask for it. Its Clover
# can abort Python, and its compiler leaks.
hide_mesa() {
  [[ -z ${OCL_ICD_VENDORS:-}${RUSTICL_ENABLE:-} ]] || return 0
  rm -rf "$1"
  mkdir -p "$1"
  opencl_drivers | xargs -r cp -t "$1" || true
  export OCL_ICD_VENDORS=$1
}

install_packages() {
  local wanted=("$@") missing=() sudo=() package

  has_opencl_driver || wanted+=(pocl-opencl-icd)
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If something is missing, install your system's equivalents of:"
    echo "  ${wanted[*]}"
    return
  fi

  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0

  echo "Installing ${missing[*]}"
  [[ $EUID -eq 0 ]] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  # On a machine that has just started, automatic updates often hold the lock.
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 \
    install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs ONNX Runtime, and sets onnx_options to what Meson needs to find it.
install_onnx_runtime() {
  local conda=${root:?}/build-conda/onnx

  onnx_options=()
  if pkg-config --exists libonnxruntime; then
    return
  elif apt-cache show libonnxruntime-dev &>/dev/null; then
    install_packages libonnxruntime-dev
  elif command -v micromamba >/dev/null; then
    # Later builds need a newer C++ library than the one that Debian 12's programs have loaded.
    [[ -e $conda/lib/libonnxruntime.so ]] ||
      micromamba create -y -q -p "$conda" --override-channels -c conda-forge 'onnxruntime-cpp=1.20.*=*cpu*'
    onnx_options=(-Donnx=enabled -Donnx_prefix="$conda")
  else
    echo "clclassify and --model are left out: this system has no ONNX Runtime, and no micromamba to fetch it."
  fi
}

# compile DIR [MESON OPTION...]: quiet unless it fails.
compile() {
  local dir=$1 again=() log

  echo "Building in $dir"
  [[ ! -f $dir/build.ninja ]] || again=(--reconfigure)
  log=$(meson setup "${again[@]}" "$dir" "${root:?}" "${onnx_options[@]}" "${@:2}" 2>&1 && meson compile -C "$dir" 2>&1) || {
    echo "$log" >&2
    return 1
  }
}
