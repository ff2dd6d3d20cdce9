#!/bin/bash
# Cross-compiles the better-sqlite3 in FOLDER for the arm64 Node in NODE_HOME. Unoptimised, which compiles several times faster.
set -euo pipefail
cd "${1:?FOLDER}"
CC="ccache aarch64-linux-gnu-gcc" CXX="ccache aarch64-linux-gnu-g++" CFLAGS=-O0 CXXFLAGS=-O0 npm_config_nodedir="${2:?NODE_HOME}" \
  npm exec -c 'node-gyp rebuild --release --arch=arm64' > build.log 2>&1 || { tail -30 build.log; exit 1; }
