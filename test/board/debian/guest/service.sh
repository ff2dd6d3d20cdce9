# The unit under a live systemd, with the pump's pin watched from outside. Then each model, inside the unit's sandbox.
. /mnt/share/common.sh
cd ~/site || exit
start_pump() {
  eventually "the unit runs" '^active' systemctl is-active bridle
  check "a plain command" '"status":"confirmed"' ask "turn on the pump for 20 minutes"
  check "the pin is high" '^1' pin
}

eventually "the unit starts at boot" '^active' systemctl is-active bridle
configure 'model: none'
sudo systemctl restart bridle
start_pump
pid=$(unit MainPID)
configure 'model: none' 'location: { timezone: Europe/Lisbon }'
check "reload" '^0$' bash -c 'sudo systemctl reload bridle > /dev/null; echo $?'
configure 'modle: none'
check "a broken config is refused" '^1$' bash -c 'sudo systemctl reload bridle 2> /dev/null; echo $?'
check "and the journal says why" 'modle' journal modle
configure 'model: none'
sleep 45
check "the watchdog is fed, and the process and its run outlast the reloads" "^$pid 1$" echo "$(unit MainPID) $(pin)"
check "safe refuses while Bridle runs" 'bridle stop' bridle safe

since=$EPOCHSECONDS
sudo kill -KILL "$pid"
eventually "after a crash the pin goes low" '^0' pin
eventually "and bridle safe did that" 'Sent safe: pump' journal 'Sent safe: pump'
eventually "and the unit restarts" '^1$' unit NRestarts

start_pump
sudo kill -STOP "$(unit MainPID)"
eventually "after a hang the pin goes low" '^0' pin
eventually "and the unit restarts" '^2$' unit NRestarts
check "and the watchdog did that" 'Watchdog timeout' journal Watchdog

start_pump
sudo systemctl stop bridle
check "a stop sends the pin low" '^0 success' echo "$(pin) $(unit Result)"

configure 'modle: none'
sudo systemctl start bridle
check "with a broken config it starts on the last good one" 'last good one' api status

configure 'voice: { microphone: none, speaker: none }'
sudo systemctl restart bridle
check "the reader" '"route":"matcher".*"status":"confirmed"' ask "the tomatoes could do with a drink for 10 minutes"
check "a WAV" '"status":"confirmed".*"audio":"UklGR' say "turn off the water pump"
check "the pin is low" '^0' pin
configure 'voice: { microphone: none, speaker: none }' 'pipeline: { layers: { matcher: false } }'
sudo systemctl reload bridle
check "the llama.cpp model" '"route":"model".*"status":"confirmed"' ask "could you get the water pump going for 10 minutes"
check "the pin is high" '^1' pin
check "on the build for ARMv8.0" 'armv8.0' sudo grep -ohm 1 'libggml-cpu.*' "/proc/$(pgrep -f act-child | head -1)/maps"
memory

configure
sudo systemctl restart bridle
check "doctor --speed, beside the service" 'needs the model takes.*Hearing a short' bash -c 'bridle doctor --speed | xargs -d "\n"'
configure 'model: none'
