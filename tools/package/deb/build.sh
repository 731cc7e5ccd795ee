#!/usr/bin/env bash
# usage: build.sh VERSION OUTPUT FOLDER...
# Packs the installed tree's folders as a .deb. They go under a prefix of their own, off the loader's
# path, because their libraries have the names of Debian's MPIs.
set -euo pipefail
umask 022

version=$1 output=$2 prefix=/usr/lib/dunlin here=$(dirname "$0")
shift 2
if ! command -v dpkg-deb >/dev/null; then
  echo "A .deb needs dpkg-deb: install dpkg, or run 'make tarball' alone." >&2
  exit 1
fi
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

mkdir -p "$root"{$prefix,/DEBIAN,/usr/{bin,lib/{cmake,pkgconfig},share/{doc,modules/modulefiles/dunlin}}} "$(dirname "$output")"
cp -RP "$@" "$root$prefix"

expose() { ln -sr "$root$prefix/$1" "$root$2"; }
for program in "$root$prefix"/bin/mpi*; do
  expose "bin/${program##*/}" "/usr/bin/${program##*/}.dunlin"
done
expose bin/dunlin /usr/bin/dunlin
expose lib/cmake/Dunlin /usr/lib/cmake/Dunlin
expose share/doc/dunlin /usr/share/doc/dunlin
expose "share/modulefiles/dunlin/$version" "/usr/share/modules/modulefiles/dunlin/$version"
# pkg-config would take a link's folder for the file's.
sed "s,^prefix=.*,prefix=$prefix," "$root$prefix/lib/pkgconfig/dunlin.pc" >"$root/usr/lib/pkgconfig/dunlin.pc"

glibc=$(objdump -p "$root$prefix"/lib/*.so* | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -n 1)
size=$(du -sk "$root/usr" | cut -f 1)
sed "s/@VERSION@/$version/; s/@GLIBC@/$glibc/; s/@SIZE@/$size/" "$here/control" >"$root/DEBIAN/control"
install "$here/postinst" "$here/prerm" "$root/DEBIAN"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

chmod -R u+rw,go=rX,g-s "$root"
dpkg-deb --root-owner-group -Zgzip --build "$root" "$output"
