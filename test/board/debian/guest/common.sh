# What every step shares. A check that fails does not end the step, since a boot takes minutes.
failures=0
trap '[ $? = 0 ] && [ $failures = 0 ] && echo "The step passed."' EXIT

# check NAME PATTERN COMMAND...: what the command prints must match.
check() {
  local printed
  printed=$("${@:3}" 2>&1)
  if grep -qE "$2" <<< "$printed"; then echo "ok    $1 ($SECONDS s)"; else
    echo "FAIL  $1 ($SECONDS s)" && failures=$((failures + 1))
  fi
  cut -c 1-400 <<< "$printed" | sed 's/^/        /'
}

# soon PATTERN COMMAND...: runs the command until what it prints matches, for up to five minutes.
soon() {
  local deadline=$((SECONDS + 300))
  until "${@:2}" 2>&1 | grep -qE "$1" || [ $SECONDS -gt $deadline ]; do sleep 3; done
  "${@:2}"
}

eventually() { check "$1" "$2" soon "${@:2}"; }
pin() { sed -n 's/.*setting output 0 to //p' /mnt/share/pins | tail -1; }
unit() { systemctl show bridle --value --property "$1"; }
journal() { sudo journalctl --unit bridle --boot --since "@${since:-0}" --output cat --grep "$1"; }
api() { curl -sS -H "Authorization: Bearer $(cat ~/site/data/token)" "http://127.0.0.1:8787/v1/$1" "${@:2}"; }
ask() { api ask -H 'content-type: application/json' --data "{\"text\": \"$1\"}"; }
say() { espeak-ng -v en-us -s 140 -w /tmp/said.wav "$1" && api "voice?speak=${2:-true}" --data-binary @/tmp/said.wav; }

memory() {
  local pid
  for pid in $(pgrep -f 'bridle/dist/'); do
    echo "$(sudo awk '/^Pss:/ { printf "%d", $2 * 1024 / 1e6 }' "/proc/$pid/smaps_rollup") MB $(grep -aoE '[a-z-]+\.js' "/proc/$pid/cmdline")"
  done
  free --mega
}

# configure LINE...: a relay on the first pin of QEMU's chip, and those lines. Emulation needs a longer time for a turn.
configure() {
  printf '%s\n' 'name: site' 'data: ./data' 'admission: { turn_timeout: 10m }' \
    'links: { pi: { type: board, chip: 9030000.pl061 } }' \
    'devices: { pump: { kind: switch, name: Water Pump, purpose: waters the tomatoes, board: { pin: 0 }, safety: { max_on: 30m } } }' \
    "$@" > ~/site/bridle.yaml
}
