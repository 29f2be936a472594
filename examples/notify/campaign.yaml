# One of these tasks fails, so you are told twice: of that failure, and of the end.
#
#   MAIL_TO=you@example.org muster run campaign.yaml
#
# For a chat, put ./chat.sh in place of ./mail.sh, and export CHAT_HOOK.
notify: ./mail.sh
params:
  n: [4, 2, 0]
run: echo "loss=$((100 / {{n}}))"
metrics:
  loss: 'loss=(\d+)'
