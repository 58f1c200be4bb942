#!/usr/bin/env bash
# Sets up .venv, for the Makefile: `run` installs what the nodes need, `test` adds the test tools.
# It uses the sourced ROS 2 if there is one, else ROS wheels, and can be repeated safely.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=$PWD/.venv
python=$venv/bin/python

fail() { echo "error: $*" >&2; exit 1; }
install() { echo "Installing $*"; "$python" -m pip install --quiet "$@"; }
has() { "$python" -c "import $1" 2>/dev/null; }

create() {
    [ -x "$python" ] || "${PYTHON:-python3}" -m venv "$@" "$venv" ||
        fail "Could not create .venv. On Debian and Ubuntu: apt install python3-venv"
    touch "$venv/COLCON_IGNORE"
}

use_sourced_ros() {
    create --system-site-packages
    "$python" -c "import rclpy" || fail "ROS $ROS_DISTRO is sourced, but .venv cannot import its rclpy." \
        "Remove .venv, then run make with PYTHON=/usr/bin/python3, or whichever Python ROS was built for."
    # ROS's messages were compiled against the distribution's NumPy: keep that one, if it is new enough.
    local numpy=()
    if "$python" -c "import numpy; assert numpy.lib.NumpyVersion(numpy.__version__) >= '1.26.0'" 2>/dev/null; then
        numpy=("numpy==$("$python" -c "import numpy; print(numpy.__version__)")")
    fi
    install --editable . "${numpy[@]}"
}

use_ros_wheels() {
    [ "$(uname -sm)" = "Linux x86_64" ] || fail "The ROS wheels exist for x86-64 Linux only. Source a ROS 2 installation."
    create
    install --editable . --requirement dev/requirements-ros.txt
    has tf2_msgs.msg || build_tf2_msgs
}

build_tf2_msgs() (
    echo "Generating tf2_msgs, which has no wheel"
    command -v c++ >/dev/null || fail "No C++ compiler. On Debian and Ubuntu: apt install build-essential python3-dev"
    export PATH=$venv/bin:$PATH AMENT_PREFIX_PATH=$venv
    command -v cmake >/dev/null || install "cmake<4"

    # The wheels' CMake files name the Python and NumPy headers of the machine that built them.
    python_headers=$("$python" -c "import sysconfig; print(sysconfig.get_path('include'))")
    numpy_headers=$("$python" -c "import numpy; print(numpy.get_include())")
    sed -i -E -e "s|/opt/python/[^;\"]*/numpy/[^;\"]*|$numpy_headers|g" \
        -e "s|/opt/python/[^;\"]*/include/python[0-9.]*|$python_headers|g" "$venv"/share/*/cmake/*_pyExport.cmake

    build=$(mktemp -d)
    trap 'rm -rf "$build"' EXIT
    {
        cmake -S dev/tf2_msgs -B "$build" -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF \
            -DCMAKE_PREFIX_PATH="$venv" -DCMAKE_INSTALL_PREFIX="$venv" -DPython3_EXECUTABLE="$python" &&
            cmake --build "$build" --parallel "$(nproc)" --target install
    } >"$build/log" 2>&1 || { tail -n 40 "$build/log" >&2; fail "Generating tf2_msgs failed; CMake's words are above."; }
)

case ${1:-} in
run)
    if [ "${ROS_VERSION:-}" != 2 ]; then
        use_ros_wheels
    elif compgen -G "$venv/lib/*/site-packages/ros_wheels_bootstrapper.pth" >/dev/null; then
        fail ".venv holds ROS wheels, which clash with the sourced ROS $ROS_DISTRO. Remove .venv, or use a shell without ROS."
    else
        use_sourced_ros
    fi
    ;;
test)
    install torch==2.13.0  # alone and first, or pytorch-kinematics picks the newest
    install --requirement dev/requirements-test.txt
    ;;
*) fail "Usage: $0 run|test" ;;
esac
