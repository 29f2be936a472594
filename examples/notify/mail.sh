#!/usr/bin/env bash
# Mails a run's summary to $MAIL_TO, with a line for each failure. Takes `mail` and `jq`.
set -euo pipefail

jq -r '.text, "", "\(.host):\(.dir)", (.failures[] | "task \(.id) (\(.task)): \(.reason)")' |
  mail -s "$MUSTER_TEXT" "${MAIL_TO:?set it to your address}"
