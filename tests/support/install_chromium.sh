#!/bin/sh
# Makes sure that the tests have a Chromium: the machine's, Debian's package, or Playwright's own.
# Usage: install_chromium.sh PYTHON
set -eu

for name in chromium chromium-browser google-chrome google-chrome-stable; do
    if command -v "$name" >/dev/null; then
        exit 0
    fi
done

if [ "$(id -u)" != 0 ]; then
    "$1" -m playwright install chromium && exit 0
# Ubuntu's package is only a pointer to a snap.
elif grep -qs '^ID=debian' /etc/os-release; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update -qq && apt-get install -qq -y --no-install-recommends chromium && exit 0
    "$1" -m playwright install chromium && exit 0
else
    "$1" -m playwright install --with-deps chromium && exit 0
fi

echo "Could not install Chromium. Install it with your package manager, then run this again." >&2
exit 1
