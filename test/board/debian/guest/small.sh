# What fits on a board with 512 MB and no swap. Whatever does not fit, the gate must outlive it.
. /mnt/share/common.sh
cd ~/site || exit
restart_with() {
  configure "$@"
  sudo systemctl restart bridle
  pid=$(unit MainPID)
}
report() {
  memory
  sudo dmesg --read-clear | grep 'Killed process'
  check "the gate has outlived that" "^$pid$" unit MainPID
}

eventually "the unit starts at boot" '^active' systemctl is-active bridle
restart_with 'model: none'
check "the reader" '"route":"matcher".*"status":"confirmed"' ask "the tomatoes could do with a drink for 10 minutes"
report

restart_with 'pipeline: { layers: { matcher: false } }'
check "the llama.cpp model" '"route":"model".*"status":"confirmed"' ask "could you get the water pump going for 10 minutes"
report

restart_with 'model: none' 'voice: { microphone: none, speaker: none }'
check "a WAV, with no spoken reply" '"status":"confirmed"' say "turn on the water pump for ten minutes" false
report
echo "With a spoken reply: $(say "turn off the water pump" | cut -c 1-600)"
report
configure 'model: none'
