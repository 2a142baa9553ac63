# shellcheck shell=bash
# The manual: its links and anchors, its generated pages, and the commands and code that it shows.

echo "--- links"
install_once "$TOOLS/lychee-0.23" from_conda "$TOOLS/lychee-0.23" lychee=0.23
git ls-files -z --cached --others --exclude-standard '*.md' |
  must_run_tests ' [1-9][0-9]* OK' xargs -0 "$TOOLS/lychee-0.23/bin/lychee" --offline --include-fragments --no-progress

echo "--- the generated pages"
need_command python3 python3
# is_current SCRIPT PAGE
is_current() {
  local script=tests/docs/$1 page=docs/reference/$2
  python3 "$script" | diff "$page" - && return
  echo "$page is stale. Renew it with: python3 $script >$page" >&2
  return 1
}
is_current limits.py limits.md
is_current cases.py conformance-cases.md

echo "--- the console blocks"
need_binaries
need_command curl curl
python3 tests/docs/sessions.py "$DECKWIRE_BIN_DIR"

echo "--- the tutorial"
need_command ss iproute2
scratch=$(mktemp -d)
# The tutorial's `mktemp -d` lands in here too.
export TMPDIR=$scratch
unset DECKWIRE_URL DECKWIRE_TOKEN
clean_up() {
  [[ -z ${TERMINAL_PID:-} ]] || kill "$TERMINAL_PID"
  find "$scratch" -name daemon.json -execdir "$DECKWIRE_BIN" down --data-dir . \;
  rm -rf "$scratch"
}
trap clean_up EXIT

# A clone in which the first block, the daemon's build, has been run.
mkdir -p "$scratch/deckwire/target"
for entry in "$ROOT"/*; do [[ $entry == */target ]] || ln -s "$entry" "$scratch/deckwire"; done
ln -s "$DECKWIRE_BIN_DIR" "$scratch/deckwire/target/debug"
awk -v script="$scratch/script" -v shown="$scratch/shown" '
  /^```$/ { if (kind == "rust") print "END_OF_FILE" >script; kind = ""; next }
  /^```/ { kind = blocks++ ? substr($0, 4) : ""; if (kind == "rust") print "cat >src/main.rs <<\\END_OF_FILE" >script; next }
  kind == "sh" || kind == "rust" { print >script }
  kind == "text" { print >shown }
' docs/tutorial.md

coproc TERMINAL { cd "$scratch/deckwire" && exec bash -e "$scratch/script" 2>&1; }
exec {screen}<&"${TERMINAL[0]}" {keyboard}>&"${TERMINAL[1]}"
terminal=$TERMINAL_PID

# wait_for TEXT: reads the terminal up to a line that holds the text.
wait_for() {
  local line
  while IFS= read -r -t 1200 -u "$screen" line; do
    tee -a "$scratch/printed" <<<"$line"
    [[ $line != *"$1"* ]] || return 0
  done
  echo "The tutorial never printed: $1" >&2
  return 1
}

# A script types sooner than a person, so it could answer before the surface has heard the news.
# The daemon serves its sockets in turn: once it has served a new one, the news has been sent.
wait_until_heard() {
  find "$scratch" -name daemon.json -execdir "$DECKWIRE_BIN" status --data-dir . \; >/dev/null
  while ss -Htnp state established | grep '^[1-9].*"gatekeeper"' >/dev/null; do :; done
}

# The screen takes no answer from a person who has had no time to read.
read_and_type() { sleep 0.5 && echo "$1" >&"$keyboard"; }

wait_for '[y/N]'
read_and_type y
wait_for '[y/N]'
wait_for 'Nobody answered'
wait_until_heard
read_and_type y
wait_for '[y/N]'
read_and_type n
tee -a "$scratch/printed" <&"$screen"
wait "$terminal"

[[ -s $scratch/shown ]] || { echo "The tutorial shows no output to check." >&2 && exit 1; }
printed=$'\n'$(<"$scratch/printed")
while IFS= read -r line; do
  [[ $printed == *$'\n'"$line"* ]] || { echo "The tutorial shows what was not printed: $line" >&2 && exit 1; }
done <"$scratch/shown"

echo "--- the pairings' and the scripts' first commands, and the status bars"
need_command tmux tmux
need_command jq jq
export PATH=$DECKWIRE_BIN_DIR:$PATH DECKWIRE_HOME=$scratch/bars
block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" docs/scripts.md; }
deckwire up --port 0
deckwire session create --project shop
PAIRING_URL=$(deckwire pair --json | jq -r '.urls[0]') DECKWIRE_HOME=$scratch/laptop \
  bash -ec "$(first_example sh pairings)" | grep '^session .*shop'
bash -ec "$(first_example sh scripts)" | grep 'Run the tests'
deckwire ask shop "Allow Bash: make" --timeout 120 &

# A status line is drawn only for a client, so one tmux runs inside another.
block tmux >"$scratch/tmux.conf"
outer=(tmux -S "$scratch/outer" -f /dev/null)
"${outer[@]}" new-session -d "tmux -S $scratch/inner -f $scratch/tmux.conf new-session 'read -r line'"
for ((tries = 0; tries < 600; tries++)); do
  "${outer[@]}" capture-pane -p | grep 'approval: 1 waiting' && break
  sleep 0.1
done
tmux -S "$scratch/inner" kill-server
((tries < 600)) || { echo "tmux never showed the gate." >&2 && exit 1; }

exec {bar}< <(exec sh -c "exec $(block json | jq -r '."custom/agents".exec')")
watcher=$!
for wanted in '{text: "1/1", class: "approval"}' '{text: "0/0", class: "offline"}'; do
  until read -r -t 60 -u "$bar" line && jq -e ". == $wanted" <<<"$line" >/dev/null; do jq -e .class <<<"$line"; [[ -n $line ]]; done
  deckwire down
done
kill "$watcher"
