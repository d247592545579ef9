# shellcheck shell=bash
# Set-up that the scripts in this folder share. It leaves them in the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q "$@"
}

# Installs those of the Debian packages that are missing. Other systems must bring their own.
install_packages() {
  command -v dpkg-query >/dev/null || return 0
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  # --no-remove, because a CUDA toolkit may otherwise replace the driver.
  apt_get update >&2 && apt_get install -y --no-install-recommends --no-remove "${missing[@]}" >&2
}

find_nvcc() { PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin command -v "${CUDACXX:-nvcc}"; }

prepare_cuda() {
  if ci/with-gpu true; then
    find_nvcc >/dev/null || install_packages nvidia-cuda-toolkit || true
    find_nvcc >/dev/null || cat >&2 <<END
This machine has an NVIDIA GPU but no CUDA compiler, so Cairn will run on the CPU. To use the GPU, install the
package nvidia-cuda-toolkit (in Debian's non-free and Ubuntu's multiverse) or NVIDIA's CUDA Toolkit, then run this again.
END
  elif [[ $("$(find_nvcc)" --list-gpu-arch 2>/dev/null) == *compute_90* ]]; then
    export CUDAARCHS=${CUDAARCHS:-90} # no GPU will run the code here, so one architecture is enough
  fi
}

# PETSc is a large download, which the demo does without.
prepare_petsc() { [[ -n ${PETSC_DIR:-} || ${CAIRN_PETSC:-} == OFF ]] || install_packages petsc-dev; }

# The Fortran compiler, and a Python in build/ with the libraries that the package's tests use.
prepare_bindings() {
  local python=$PWD/build/python/bin/python
  install_packages gfortran python3-venv || return
  if [[ ! -e build/python/ready ]]; then
    python3 -m venv build/python &&
      "$python" -m pip install --quiet --disable-pip-version-check --no-compile --retries 1 scipy matplotlib mpi4py &&
      touch build/python/ready || return
  fi
  binding_options=("-DPython3_EXECUTABLE=$python")
}
binding_options=()

# configure FOLDER [CMAKE OPTION]...
configure() {
  install_packages build-essential cmake ninja-build pkg-config python3 \
    libgtest-dev libjansson-dev libopenblas-dev libopenmpi-dev openmpi-bin zlib1g-dev
  # The environment, unlike -G, yields to a folder that is configured already.
  CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B "$@" ${CAIRN_PETSC:+"-DCAIRN_PETSC=$CAIRN_PETSC"} >&2
}

configure_build() {
  prepare_cuda
  configure build -DCAIRN_TESTS=ON ${CAIRN_WERROR:+"-DCAIRN_WERROR=$CAIRN_WERROR"} "${binding_options[@]}"
}

# compile FOLDER [CMAKE OPTION]...
compile() { cmake --build "$@" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2; }

# run_tests FOLDER [CTEST OPTION]...
run_tests() { ctest --output-on-failure --no-tests=error --test-dir "$@"; }
