#!/bin/bash
# Runs the built board link on Debian's arm64 kernel under QEMU, and watches the GPIO chip from outside.
# On Debian, with qemu-system-arm and cpio: npm run build && test/board/qemu/run.sh CACHE_FOLDER
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
project=$here/../../..
mkdir -p "${1:?give a folder for about 100 MB of downloads}"
cd "$1"

if ! compgen -G 'node-linux-arm64-*.tgz' >/dev/null; then
  mkdir -p apt/lists/partial apt/cache/archives/partial
  touch apt/status
  arm64=(-o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$PWD/apt/lists"
    -o "Dir::Cache=$PWD/apt/cache" -o "Dir::State::status=$PWD/apt/status")
  apt-get "${arm64[@]}" update -qq
  kernel=$(apt-cache "${arm64[@]}" depends linux-image-arm64 | awk '/Depends/ { print $2; exit }')
  apt-get "${arm64[@]}" download "$kernel" busybox-static libc6 libstdc++6 libgcc-s1 libatomic1
  koffi=$(node -p "require('$project/package-lock.json').packages['node_modules/koffi'].version")
  npm pack --silent "@koromix/koffi-linux-arm64@$koffi" node-linux-arm64@20
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
mkdir -p "$root"/{dev,proc,app/dist,app/node_modules/@koromix/koffi-linux-arm64}
for package in busybox*.deb lib*.deb; do dpkg-deb -x "$package" "$root"; done
dpkg-deb --fsys-tarfile linux-image-*.deb | tar x -C "$work" --wildcards './boot/vmlinuz*'
tar xzf node-linux-arm64-*.tgz -C "$root" --strip-components=1 package/bin/node
tar xzf koromix-*.tgz -C "$root/app/node_modules/@koromix/koffi-linux-arm64" --strip-components=1
cp -r "$project"/node_modules/{koffi,zod} "$root/app/node_modules"
cp -r "$project"/dist/{core,devices} "$root/app/dist"
cp "$project/package.json" "$here/guest.mjs" "$root/app"
cat >"$root/init" <<'INIT'
#!/bin/busybox sh
busybox mount -t devtmpfs dev /dev
busybox mount -t proc proc /proc
node /app/guest.mjs first
node /app/guest.mjs second
busybox poweroff -f
INIT
chmod +x "$root/init"
(cd "$root" && find . | cpio -o -H newc --quiet) >"$work/initrd"

# The power button is wired to line 3 of the chip, and the trace logs what the chip drives.
touch "$work/console"
for _ in {1..900}; do
  if grep -qE "Power down|Kernel panic" "$work/console"; then break; fi
  if grep -q 'press it' "$work/console" && ! grep -q pressed "$work/console"; then echo system_powerdown; fi
  sleep 1
done | timeout 900 qemu-system-aarch64 -M virt -cpu cortex-a53 -m 1024 -nic none -display none -no-reboot \
  -kernel "$work"/boot/vmlinuz* -initrd "$work/initrd" -append 'quiet panic=-1' -monitor stdio \
  -serial "file:$work/console" -trace pl061_set_output -D "$work/trace" >/dev/null
cat "$work/console"
levels() { sed -n "s/.*setting output $1 to //p" "$work/trace" | tr -d '\n'; }
echo "Line 0 was driven to $(levels 0), and line 1 to $(levels 1)."
grep -q "guest passed" "$work/console"
# Each starts at 0, where the machine's reset leaves it. Line 1 is active low.
[ "$(levels 0) $(levels 1)" = "01010 0101" ]
echo Passed.
