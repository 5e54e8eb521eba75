#!/usr/bin/env bash
# Builds the wheel, runs it on Linux, on Windows through Wine and on ARM through qemu, and compares the levels.
# This is `make test-platforms`. See docs/platforms.md.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$PWD/.platforms
unset PYTHONPATH

if [ ! -x "$folder/tools/bin/uv" ]; then
    "${PYTHON:-python3}" -m venv "$folder/tools"
    "$folder/tools/bin/pip" install --quiet --constraint constraints.txt uv
fi
rm -rf "$folder/wheel" "$folder/output"
"$folder/tools/bin/uv" build --quiet --cache-dir "$folder/downloads/uv" --python "$folder/tools/bin/python" \
    --wheel --out-dir "$folder/wheel"
scripts/set-up-platforms.sh "$folder" "$folder"/wheel/*.whl

on_linux() {
    PYTHONPATH=$folder/linux/packages "$folder/tools/bin/python" -S "$@"
}

on_arm() {
    local root=$folder/arm/root
    NUMBA_CACHE_DIR=$folder/arm/kernels PYTHONPATH=$folder/arm/packages PYTHONHOME=$root/usr \
        qemu-aarch64 -cpu neoverse-n1 -L "$root" "$root/usr/bin/python3.11" -S "$@"
}

# Its kernels go to the usual cache, which lies inside Wine's folder. Torch's OpenMP aborts if it asks Wine about cores.
on_windows() {
    # Under Wine, Python starts only if its standard streams are pipes or a terminal.
    : | env -u NUMBA_CACHE_DIR -u XDG_CACHE_HOME PYTHONPATH="Z:$folder/windows/packages" KMP_AFFINITY=disabled \
        wine "$folder/windows/python/python.exe" "$@" 2>&1 | cat
}

export WINEPREFIX=$folder/windows/wine WINEDEBUG=-all
# Microsoft's own C library, since Wine's lacks functions that NumPy calls. Mono and Gecko are not needed.
export WINEDLLOVERRIDES='ucrtbase,msvcp140,vcruntime140,vcruntime140_1,vcomp140=n,b;mscoree,mshtml='
mkdir -p "$WINEPREFIX" "$folder"/output/{linux,windows,arm}
# A run that was killed may have left this folder's server behind.
wineserver --kill || true
wineserver --wait
# Wine's services would keep the first command's output open, so they start here.
wineserver --persistent >"$folder/windows/wine.log" 2>&1
trap 'wineserver --kill' EXIT
winecfg -v win10 >>"$folder/windows/wine.log" 2>&1

# `pcgrl_on PLATFORM NAME ARGUMENTS...` runs pcgrl in that platform's output folder, and logs to NAME.log there.
pcgrl_on() {
    local platform=$1 log=$folder/output/$1/$2.log
    shift 2
    echo "$platform: pcgrl $*"
    if ! (cd "$folder/output/$platform" && "on_$platform" -m pcgrl "$@") >"$log" 2>&1; then
        cat "$log" >&2
        exit 1
    fi
}

differing=0

# `compare PLATFORMS NAME ARGUMENTS...` makes levels on Linux and on those platforms, and compares the files.
compare() {
    local others=$1 name=$2 platform
    shift 2
    for platform in linux $others; do
        # Emulation is slow, and a timeout would cut the work short at different points.
        pcgrl_on "$platform" "$name" generate "$@" -n 10 --seed 1 --timeout 3600 --out "$name.jsonl"
    done
    for platform in $others; do
        if ! cmp "$folder/output/linux/$name.jsonl" "$folder/output/$platform/$name.jsonl"; then
            differing=$((differing + 1))
        fi
    done
}

compare "windows arm" policy --game zelda_ctrl --target path-length=40..60
compare "windows arm" style --like rooms
compare "windows arm" rules --game ice_ctrl
# Now the kernels come from the cache, and have to link without numba.
compare "windows arm" cached --game zelda_ctrl --target path-length=20..30

# Windows has its own rules for replacing files, and leaves wildcards to the program.
pcgrl_on windows folder generate -n 3 --timeout 3600 --out levels
pcgrl_on windows overwrite generate -n 2 --timeout 3600 --out levels --overwrite --format tmx
pcgrl_on windows check check 'levels/level_*.tmx'

pcgrl_on windows train train --game zelda_ctrl --frames 8192 --threads 1 --run run
cp -r "$folder/output/windows/run" "$folder/output/linux/run"
compare windows trained --run run

if [ "$differing" -gt 0 ]; then
    echo "$differing files of levels differ from Linux's. They are in $folder/output." >&2
    exit 1
fi
echo "Every file of levels is the same as Linux's."
