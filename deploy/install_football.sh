#!/bin/sh
# Usage: install_football.sh PYTHON FOLDER
# Makes a virtual environment with Google Research Football, whose engine pip compiles.
# PYTHON must be the one that the system's Boost.Python was built for.
set -eu

python=$1
folder=$2
packages="cmake g++ make python3-dev python3-venv libgl1-mesa-dev libegl1-mesa-dev
    libsdl2-dev libsdl2-image-dev libsdl2-ttf-dev libsdl2-gfx-dev
    libboost-python-dev libboost-thread-dev libboost-system-dev libboost-filesystem-dev"

has() { command -v "$1" > /dev/null; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# shellcheck disable=SC2086  # the list is meant to be split
if ! has apt-get; then
    echo "The build needs your system's equivalents of these Debian packages:" $packages
elif ! dpkg --status $packages > /dev/null 2>&1; then
    if [ "$(id -u)" != 0 ] && ! has sudo; then
        echo "Error: Install these packages as root and try again:" $packages >&2
        exit 1
    fi
    echo "Installing the engine's compiler and libraries."
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $packages
fi

"$python" -m venv "$folder"
# The engine's build looks for Python on PATH, and for psutil in it.
VIRTUAL_ENV=$(cd "$folder" && pwd)
export VIRTUAL_ENV PATH="$VIRTUAL_ENV/bin:$PATH"
# gfootball's Python layer, which `make check-football` compares with, needs six and fails under later Gyms.
pip install --quiet psutil wheel 'setuptools<70' six gym==0.25.2 pytest

# The engine adds -O3 -g. These let GCC inline across files and leave out the debugging information.
flags=""
case $(${CXX:-c++} --version) in
*"Free Software Foundation"*) flags="-flto -fno-semantic-interposition -ftls-model=initial-exec -gtoggle" ;;
esac
echo "Compiling the engine, which takes several minutes."
CXXFLAGS="$flags ${CXXFLAGS:-}" pip install --quiet --no-build-isolation --no-cache-dir gfootball==2.10.2
python -c 'import gfootball_engine'
