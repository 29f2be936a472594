#!/usr/bin/env bash
# Posts a run's summary to the incoming webhook at $CHAT_HOOK. Takes `curl` and `jq`.
set -euo pipefail

# The address is a secret, so it stays off the command line, which other users can read.
jq '{text}' | curl --fail --silent --show-error --header 'Content-Type: application/json' \
  --data-binary @- --config <(printf 'url = "%s"\n' "${CHAT_HOOK:?set it to the address of your hook}")
