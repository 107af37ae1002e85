#!/bin/sh
# install_toolchain.sh FOLDER gcc|cmake VERSION: installs conda-forge's build of a tool that the
# distribution lacks, with its commands in FOLDER/bin. Nothing outside FOLDER is used afterwards.
set -eu
folder=$1
tool=$2
version=$3
prefix=$folder/$tool

install() {
    echo "Installing $tool $version from conda-forge, into $folder"
    micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@"
    mkdir -p "$folder/bin"
}

# wrap DRIVER FLAGS NAME...: conda's compilers would use conda's C library, not the system's.
wrap() {
    driver=$(echo "$prefix"/bin/*-conda-linux-gnu-"$1")
    flags=$2
    shift 2
    for name; do
        printf '#!/bin/sh\nexec "%s" --sysroot=/ %s "$@"\n' "$driver" "$flags" >"$folder/bin/$name"
        chmod +x "$folder/bin/$name"
    done
}

install_gcc() {
    platform=linux-$(uname -m | sed 's/^x86_64$/64/')
    install "gcc_impl_$platform=$version" "gxx_impl_$platform=$version"
    specs=$(echo "$prefix"/lib/gcc/*/*/specs)
    # An installed program, above all one with capabilities, must load no library from a checkout.
    # So only sanitized programs and those in C++ get the run path, which conda gives to all.
    sed -i 's/%{!static:-rpath /%{fsanitize=*:-rpath /' "$specs"
    # Debian keeps headers and libraries in a folder that is named for the architecture.
    printf '*multilib:\n.:../lib:%s-linux-gnu ;\n\n' "$(uname -m)" >"${specs%/*}/conda.specs"
    wrap gcc '' cc gcc
    wrap g++ "-Wl,-rpath,\"$prefix/lib\"" c++ g++
}

install_cmake() {
    install "cmake=$version"
    ln -sf "$prefix/bin/cmake" "$prefix/bin/ctest" "$folder/bin"
}

if ! command -v micromamba >/dev/null; then
    echo "This needs $tool $version or later. Put that on PATH, or else micromamba, which can fetch it."
    exit 1
fi
case $tool in
gcc) install_gcc ;;
cmake) install_cmake ;;
esac
