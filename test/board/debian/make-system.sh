#!/bin/bash
# Makes a bare Debian 12 for arm64 in the folder given: a kernel, systemd, the user pi, and no Node.
set -euo pipefail
root=$1
packages=(linux-image-arm64 systemd-sysv udev dbus sudo procps curl xz-utils alsa-utils espeak-ng)
arch-test arm64 > /dev/null || {
  echo "This machine cannot start arm64 programs. Run: /usr/lib/systemd/systemd-binfmt qemu-aarch64.conf" >&2
  exit 1
}
# shellcheck disable=SC2016 # mmdebstrap gives each hook the folder as $1.
mmdebstrap --arch=arm64 --variant=apt --include="${packages[*]}" \
  --setup-hook='mkdir -p "$1/etc/initramfs-tools/conf.d" "$1/usr/share/initramfs-tools/modules.d"
    printf "MODULES=list\nCOMPRESS=gzip\nCOMPRESSLEVEL=1\n" > "$1/etc/initramfs-tools/conf.d/small"
    printf "%s\n" virtio_pci virtio_blk ext4 crc32c_generic 9pnet_virtio 9p > "$1/usr/share/initramfs-tools/modules.d/qemu"' \
  --customize-hook='chroot "$1" useradd --create-home --shell /bin/bash --groups dialout,audio pi
    echo "pi ALL=(ALL) NOPASSWD: ALL" > "$1/etc/sudoers.d/pi"
    echo board > "$1/etc/hostname"
    echo "127.0.0.1 localhost board" > "$1/etc/hosts"' \
  bookworm "$root.partial"
mv "$root.partial" "$root"
