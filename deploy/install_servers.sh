#!/bin/sh
# Installs the servers that the tests start, Redis and Prometheus, where they are missing.
set -eu

has() { command -v "$1" > /dev/null; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# provide PROGRAM FORMULA: apt's package has the program's name.
provide() {
    has "$1" && return
    echo "Installing $1, which the tests need."
    if has apt-get && { [ "$(id -u)" = 0 ] || has sudo; }; then
        as_root apt-get update -qq
        # Prometheus's recommended packages would start a node exporter on every interface.
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$1"
        # apt starts a server at once. The tests start their own, and Compose needs port 9090.
        if [ -d /run/systemd/system ] && [ "$1" != promtool ]; then
            as_root systemctl disable --now "$1"
        fi
    elif has brew; then
        brew install "$2"
    else
        echo "Error: Installing needs apt-get, with root or sudo, or brew. Put $1 on PATH and try again." >&2
        exit 1
    fi
}

provide redis-server redis
provide prometheus prometheus
provide promtool prometheus # most systems ship it with Prometheus
