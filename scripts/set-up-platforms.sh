#!/usr/bin/env bash
# Puts a Python for Windows and one for ARM Linux into a folder, each with the dependencies of a wheel of pcgrl.
# test-platforms.sh runs this. It needs x86 Debian 12, and skips whatever an earlier run has finished.
set -euo pipefail
folder=$1 wheel=$2
constraints=$(dirname "$0")/../constraints.txt

install_programs() {
    local packages=(binutils qemu-user wine wine64) as_root=()
    if [ "$(dpkg-query --show --showformat '${Status}\n' "${packages[@]}" 2>/dev/null | grep -c 'ok installed')" = ${#packages[@]} ]; then
        return
    fi
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing ${packages[*]}."
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
}

windows_python() {
    local python=$1
    micromamba create --yes --quiet --root-prefix "$folder/downloads/conda" --prefix "$python" --platform win-64 \
        --override-channels --channel conda-forge python=3.11 ucrt
    # Windows ignores case, so Wine would take this folder for Lib.
    rm -rf "$python/lib"
    # Wine 8 lacks this DLL, from which pydantic takes random numbers. An older function does the same job.
    printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$python/bcryptprimitives.def"
    ld -m i386pep --shared -e 0 -o "$python/bcryptprimitives.dll" "$python/bcryptprimitives.def"
}

arm_python() {
    local root=$1 apt=$folder/downloads/apt
    # With lists of its own and no package installed, apt downloads all that Python needs, and leaves the system alone.
    local options=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::State=$apt" -o "Dir::State::Status=$apt/status" -o "Dir::Cache=$apt")
    rm -rf "$apt"
    mkdir -p "$root" "$apt/lists/partial" "$apt/archives/partial"
    touch "$apt/status"
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --yes --download-only --no-install-recommends python3.11 libstdc++6
    for package in "$apt"/archives/*.deb; do
        dpkg --extract "$package" "$root"
    done
}

# Runs `COMMAND FOLDER`, unless that has been done to the end before.
once() {
    if [ ! -e "$2/finished" ]; then
        echo "Setting up $2."
        rm -rf "$2"
        "$1" "$2"
        touch "$2/finished"
    fi
}

# Unlike pip, uv reads a dependency's markers as those of the platform that it installs for.
install_wheel() {
    local name=$1
    shift
    "$folder/tools/bin/uv" pip install --quiet --cache-dir "$folder/downloads/uv" --python "$folder/tools/bin/python" \
        --target "$folder/$name/packages" --constraints "$constraints" --reinstall-package pcgrl "$@" "$wheel"
}

if ! command -v micromamba >/dev/null; then
    echo "Install micromamba first. Python for Windows comes from conda-forge." >&2
    exit 2
fi
install_programs
once windows_python "$folder/windows/python"
once arm_python "$folder/arm/root"

printf '%s\n' torch stable-baselines3 tensorboard >"$folder/only-for-training.txt"
without_torch=(--excludes "$folder/only-for-training.txt")
install_wheel linux "${without_torch[@]}"
install_wheel arm "${without_torch[@]}" --python-version 3.11 --python-platform aarch64-manylinux_2_36
install_wheel windows --python-version 3.11 --python-platform windows
