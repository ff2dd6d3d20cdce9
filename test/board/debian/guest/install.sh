# The install of docs/getting-started.md, up to a first rule in a running service.
. /mnt/share/common.sh
check "the processor is a Cortex-A72" 'CPU part.*0xd08' grep -E 'Features|CPU part' /proc/cpuinfo
if ! command -v bridle; then
  cp /mnt/share/{node-*.tar.xz,bridle-*.tgz} .
  sudo tar -xf node-v*-linux-arm64.tar.xz -C /usr/local --strip-components=1 --no-same-owner
  check "Node runs" '^v24' node --version
  check "npm installs Bridle" '^added' sudo npm install -g --allow-scripts=better-sqlite3 ./bridle-*.tgz
fi
du -sm /usr/local/lib/node_modules/bridle || exit

mkdir ~/site && cd ~/site || exit
check "init" 'Wrote' bridle init
check "models pull finds the model" 'is ready' bridle models pull
check "doctor" 'ok +sqlite' bridle doctor
check "a sentence on the simulated pump" 'Turned on Water Pump' bridle ask "run the pump for 5 seconds"

configure 'model: none'
check "doctor finds the pin" 'ok +site +The board link' bridle doctor
check "service" 'Wrote' bridle service
sudo cp bridle.service /etc/systemd/system/bridle.service
sudo systemctl enable --now bridle
check "the unit runs" '^active' systemctl is-active bridle
check "a first rule" 'Say yes' bridle ask "water the tomatoes for two minutes every morning at seven"
check "is stored" 'Set up' bridle ask yes
check "and listed" 'Every day at 7:00' bridle automations
check "the clock" '20[0-9]{2}' bridle clock
check "stop" 'Sent safe: Water Pump' bridle stop
check "resume" 'is off' bridle resume
configure 'model: none' 'http: { host: 0.0.0.0, port: 8787 }'
bridle reload
check "a reload opens the port to other machines" ' 0+:2253 ' cat /proc/net/tcp
check "pair" '#pair=' bridle pair mine --role owner
